//! Notices about what a change breaks outside the text that it is made to.

use notedock_sdk::Result;

use super::backlinks::{incoming, links_and_aliases, written_target};
use crate::edit::Edited;
use crate::markdown::{Link, Structure, anchors};
use crate::text::{line_at, readable};
use crate::vault::Vault;
use crate::vault::graph::Graph;

const NAMED: usize = 20;

/// The links to the headings and blocks that an edit of the note at `path` takes away.
pub fn of_edit(vault: &Vault, path: &str, edited: &Edited) -> Result<Vec<String>> {
    if edited.lost_anchors.is_empty() {
        return Ok(Vec::new());
    }
    let is_lost = |link: &Link| {
        anchors::wanted(&link.fragment).is_some_and(|anchor| edited.lost_anchors.contains(&anchor))
    };
    let (graph, text) = (Graph::of_notes(vault)?, readable(&edited.bytes));
    let (note, mut broken) = (Structure::parse(&text), Vec::new());
    for link in note.all_links().filter(|link| is_lost(link)) {
        if graph.destination(path, link)?.as_deref() == graph.files.stored(path) {
            broken.push(described(vault, path, &text, link));
        }
    }
    incoming(
        vault,
        &graph,
        path,
        &note.aliases(&text),
        |source, text, links| {
            broken.extend(
                links
                    .iter()
                    .filter(|link| is_lost(link))
                    .map(|link| described(vault, source, text, link)),
            );
        },
    )?;
    Ok(notices(vault, &broken))
}

/// The links to a note that is deleted.
pub fn of_deletion(vault: &Vault, path: &str, bytes: &[u8]) -> Result<Vec<String>> {
    let ((_, aliases), mut broken) = (links_and_aliases(path, &readable(bytes)), Vec::new());
    incoming(
        vault,
        &Graph::new(vault)?,
        path,
        &aliases,
        |source, text, links| {
            broken.extend(
                links
                    .iter()
                    .map(|link| described(vault, source, text, link)),
            );
        },
    )?;
    Ok(notices(vault, &broken))
}

fn described(vault: &Vault, source: &str, text: &str, link: &Link) -> String {
    format!(
        "{:?} in {} (line {})",
        written_target(link),
        vault.id(source),
        line_at(text, link.whole.start)
    )
}

fn notices(vault: &Vault, broken: &[String]) -> Vec<String> {
    let more = broken
        .get(NAMED..)
        .filter(|rest| !rest.is_empty())
        .map(|rest| format!(", and {} more", rest.len()));
    let named = format!(
        "This breaks these links: {}{}.",
        broken[..broken.len().min(NAMED)].join(", "),
        more.unwrap_or_default()
    );
    (!broken.is_empty())
        .then_some(named)
        .into_iter()
        .chain(vault.unseen_links())
        .collect()
}

/// A write puts a new file in the old one's place, so that a crash cannot leave half of it.
pub fn of_hard_link(vault: &Vault, path: &str) -> Option<String> {
    vault
        .folder
        .details(path)
        .ok()
        .filter(|file| file.names > 1)?;
    Some(format!(
        "{path} is a hard link. Only this name gets the change, and the file's other names keep the old text."
    ))
}
