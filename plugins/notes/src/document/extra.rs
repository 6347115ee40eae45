//! What the index keeps of a note in its document's `extra`. A base runs on this alone, without the text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::markdown::{Link, LinkKind};

/// A note with more links has only the first ones in a base.
const MOST_LINKS: usize = 10_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Extra {
    /// The line of each of its `keys::TARGET`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<usize>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub properties: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Outgoing>,
}

/// The part of an `Extra` that most bases need, which is quicker to read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Described {
    pub properties: Map<String, Value>,
    pub tags: Vec<String>,
}

impl Described {
    pub fn read(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }
}

/// A link's path after a mark: `[` for a wikilink and `(` for another, or `!` and `?` if it is an embed.
#[derive(Serialize, Deserialize)]
pub struct Outgoing(String);

impl Extra {
    pub fn read(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    pub fn written(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|json| json != "{}")
    }

    /// Obsidian knows only wikilinks and Markdown links.
    pub fn add_link(&mut self, link: &Link, text: &str) {
        let mark = match (link.kind, link.is_embed(text)) {
            (LinkKind::Wiki, false) => '[',
            (LinkKind::Wiki, true) => '!',
            (LinkKind::Markdown | LinkKind::Angled, false) => '(',
            (LinkKind::Markdown | LinkKind::Angled, true) => '?',
            _ => return,
        };
        if !link.path.is_empty() && self.links.len() < MOST_LINKS {
            self.links.push(Outgoing(format!("{mark}{}", link.path)));
        }
    }
}

impl Outgoing {
    pub fn is_embed(&self) -> bool {
        self.0.starts_with(['!', '?'])
    }

    pub fn link(&self) -> Link {
        match self.0.split_at_checked(1).unwrap_or_default() {
            ("[" | "!", path) => Link::wiki(path, ""),
            (_, path) => Link::markdown(path, ""),
        }
    }
}
