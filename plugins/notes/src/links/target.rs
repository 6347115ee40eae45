//! A link as the index keeps it, so that a whole vault's links are checked without reading a note.

use super::name_key;
use crate::ids::folder;
use crate::markdown::Link;

/// What decides where a link leads. A link by name alone is the same in every folder, so a vault
/// has about as many targets as it has notes.
pub struct Target {
    pub link: Link,
    /// A path in the linking note's folder. None for a link by name alone.
    pub source: Option<String>,
}

impl Target {
    /// The key for `link` in the note at `source`.
    pub fn key(source: &str, link: &Link) -> String {
        let is_wiki = link.kind.is_by_name();
        // The whole path tells a note's links to itself from others' links to it.
        let place = if link.path.is_empty() || name_key(&link.path) == name_key(source) {
            source.to_owned()
        } else if is_wiki && !link.path.contains('/') {
            String::new()
        } else if folder(source).is_empty() {
            "*".to_owned()
        } else {
            format!("{}/*", folder(source))
        };
        let path = link
            .literal()
            .map_or_else(|| link.path.clone(), |whole| whole.path);
        let kind = if is_wiki && link.may_be_prose {
            "t"
        } else if is_wiki {
            "w"
        } else if link.may_be_prose {
            "p"
        } else {
            "m"
        };
        format!(
            "{}\n{}\n{kind}\n{place}",
            path.replace('\n', " "),
            link.fragment.replace('\n', " ")
        )
    }

    pub fn from_key(key: &str) -> Option<Self> {
        let mut parts = key.splitn(4, '\n');
        let (path, fragment, kind, place) =
            (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        let mut link = if matches!(kind, "w" | "t") {
            Link::wiki(path, fragment)
        } else {
            Link::markdown(path, fragment)
        };
        link.may_be_prose = matches!(kind, "p" | "t");
        Some(Self {
            link,
            source: (!place.is_empty()).then(|| place.to_owned()),
        })
    }
}
