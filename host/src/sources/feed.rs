//! Reads a source's `change-feed`, and makes rows of each step.
//!
//! The cursor is stored as the key of an item with no documents, so one commit has it and its changes.

use super::{
    blocking,
    parser::{Parsed, Parser},
    plan::Job,
    revision::hash,
    scan::LONGEST_ID,
};
use crate::{
    registry::Plugin,
    runtime::Guest,
    search::{Item, Rows, Snapshot},
    sign_in::Store,
    wit::{Error, change_feed::Change},
};
use std::time::Duration;

/// No need can have this name.
const CURSOR: &str = "=cursor";

pub fn cursor_in(key: &str) -> Option<&str> {
    let (need, cursor) = Item::split(key);
    (need == Some(CURSOR)).then_some(cursor)
}

/// What one step of the feed does to the index.
pub struct Step {
    pub remove: Vec<String>,
    pub store: Vec<Parsed>,
    /// The key of the old cursor and the rows of the new, if they differ.
    pub cursor: Option<(Option<String>, Rows)>,
    pub lists_all: bool,
    /// None if there is more to read.
    pub lasts: Option<Duration>,
}

impl Parser {
    /// Another credential may see other items, which no step would mention.
    fn credentials(&self, plugin: &Plugin) -> u64 {
        let own =
            |(need, credential): (&String, &crate::config::Credential)| match &credential.secret {
                Some(secret) => Some(secret.0.clone()),
                None => Some(
                    Store::of(&self.services().state_dir, plugin.name(), need)
                        .read()
                        .ok()??
                        .id,
                ),
            };
        hash(Vec::from_iter(
            plugin.effective.grants.credentials.iter().map(own),
        ))
    }

    pub async fn next_step(&self, index: &Snapshot) -> Result<Step, Error> {
        let plugin = self.plugin()?;
        let (stored, revision) = (
            index.records().find(|one| cursor_in(one.key).is_some()),
            self.credentials(&plugin),
        );
        let cursor = stored.and_then(|own| cursor_in(own.key)).map(String::from);
        let read = move |guest: Guest| guest.read_changes(cursor);
        let step = self
            .call(&plugin, self.reach().read.clone(), "read-changes", read)
            .await?;
        if step.cursor.len() > LONGEST_ID
            || step
                .changes
                .iter()
                .any(|change| change.id.len() > LONGEST_ID)
        {
            return Err(Error::TooLarge(format!(
                "the plugin gave a cursor or an id of more than {LONGEST_ID} bytes"
            )));
        }
        let modified = jiff::Timestamp::now().as_nanosecond() as i64;
        let cursor = Item {
            key: Item::key(Some(CURSOR), &step.cursor),
            revision,
            modified,
        };
        let is_same = stored.is_some_and(|own| own.key == cursor.key && own.revision == revision);
        if is_same && step.refresh_seconds.is_none() {
            return Err(Error::Other(
                "the plugin gave the same cursor again, with more to read".into(),
            ));
        }
        let (mut remove, mut jobs) = (vec![], vec![]);
        // Of two changes to one item, the later counts.
        let latest = std::collections::HashMap::<_, _>::from_iter(
            step.changes.into_iter().map(|one| (one.id.clone(), one)),
        );
        for Change {
            id,
            revision,
            documents,
        } in latest.into_values()
        {
            let item = Item {
                key: Item::key(None, &id),
                revision: hash(revision),
                modified,
            };
            match documents.is_empty() {
                true => remove.extend([super::keys::failure_key(&item.key), item.key]),
                false => jobs.push((
                    Job {
                        has_failed: true,
                        ..Job::new(item)
                    },
                    documents,
                )),
            }
        }
        let parsed = move || {
            Ok::<_, Error>(Vec::from_iter(
                jobs.into_iter()
                    .map(|(job, documents)| Parsed::of(&plugin, job, Ok(documents))),
            ))
        };
        Ok(Step {
            remove,
            store: blocking(parsed).await?,
            cursor: (!is_same)
                .then(|| Rows::of(&cursor, vec![]))
                .transpose()?
                .map(|rows| (stored.map(|own| own.key.into()), rows)),
            lists_all: step.lists_all || stored.is_some_and(|own| own.revision != revision),
            lasts: step
                .refresh_seconds
                .map(|seconds| Duration::from_secs(seconds.into())),
        })
    }
}
