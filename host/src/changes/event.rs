//! What a client is told.

use crate::messages::List;
use std::{collections::HashSet, sync::Arc};
use unicode_normalization::UnicodeNormalization;

#[derive(Clone)]
pub enum Event {
    ListChanged(List),
    Updated(Arc<Updated>),
}

/// The resources that changed, in one spelling.
#[derive(Default)]
pub struct Updated {
    exact: HashSet<String>,
    prefixes: Vec<String>,
}

fn spelling(uri: &str) -> String {
    let path = uri.split_once('?').map_or(uri, |(path, _)| path);
    percent_encoding::percent_decode_str(path)
        .decode_utf8_lossy()
        .nfc()
        .collect()
}

impl Event {
    pub fn updated(uris: &[String]) -> Self {
        let mut updated = Updated::default();
        for uri in uris {
            match uri.strip_suffix('*') {
                Some(stem) => updated.prefixes.push(spelling(stem)),
                None => drop(updated.exact.insert(spelling(uri))),
            }
        }
        Self::Updated(Arc::new(updated))
    }
}

impl Updated {
    pub fn covers(&self, subscription: &str) -> bool {
        let uri = spelling(subscription);
        self.exact.contains(&uri) || self.prefixes.iter().any(|prefix| uri.starts_with(prefix))
    }
}
