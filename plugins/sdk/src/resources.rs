//! Data that clients read by URI.

use crate::bindings::resources;
use crate::{Document, Link, Result};

/// A plugin's resources. Every URI starts with one of its `uri_prefixes`.
///
/// Where the operator gave the plugin another scheme, the host translates the URIs of links and
/// documents both ways. For a URI inside text or JSON, use [`crate::settings::public_uri`].
pub trait Resources {
    /// One page. `cursor` is `None`, or the `next` of the page before. This may run with no folders
    /// or databases, when the client's roots are unknown or leave them out: list what you can.
    fn list(cursor: Option<&str>) -> Result<Page> {
        let _ = cursor;
        Ok(Page::new([]))
    }

    /// The templates. This runs with settings, but with no folders, databases or network.
    fn templates() -> Vec<Link> {
        Vec::new()
    }

    /// The contents of one resource.
    fn read(uri: &str) -> Result<Vec<Document>>;
}

/// A part of the list of resources.
#[derive(Clone, Debug)]
pub struct Page(pub(crate) resources::Page);

impl Page {
    /// The last page, unless [`next`](Self::next) is set.
    pub fn new(items: impl IntoIterator<Item = Link>) -> Self {
        let items = items.into_iter().map(|link| link.0).collect();
        Self(resources::Page { items, next: None })
    }

    /// The cursor of the page after this one, if there is one.
    pub fn next(mut self, cursor: impl Into<Option<String>>) -> Self {
        self.0.next = cursor.into();
        self
    }
}
