//! The links to and from one note.

use notedock_sdk::{Result, json, tool};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{LIST_BYTES, fitting, mentions, with_notices};
use crate::ids::{self, Kind, is_note, kind};
use crate::links::{link_keys, name_key};
use crate::markdown::{Link, Structure};
use crate::text::{
    LineCounter, composed_line, first_chars, line_at, line_start, readable, shortened,
};
use crate::vault::Vault;
use crate::vault::graph::{Anchor, Graph};
use crate::{canvas, document};

pub const OUT_OF_ROOTS: &str =
    "A link that leads out of the roots or the token's folders is listed as broken.";
const SNIPPET_CHARS: usize = 160;
/// How much of its line a snippet shows before the link.
const LEAD_BYTES: usize = 100;

/// List the notes that link to a note or an attachment, the files that it links to, and its broken links.
#[tool(title = "Show links and backlinks", read_only)]
pub fn note_links(
    id: String,
    /// Also give the places that name the note or an alias without a link.
    #[arg(default = false)]
    mentions: bool,
    /// Entries to skip in each list, for the next page.
    #[arg(default = 0)]
    offset: usize,
) -> Result<Value> {
    let vault = Vault::open()?;
    let found = vault.look_up(&id, true)?;
    let mut graph = Graph::new(&vault)?;
    let path = match &found {
        Some(found) => graph.files.stored(found).unwrap_or(found).to_owned(),
        None => ids::path(&vault.names(&id)?[0]),
    };
    if found.is_none() {
        // The links that would lead to it, if it were made.
        graph.files.add(path.clone());
    }
    let text = if is_note(&path) && found.is_some() {
        readable(&vault.folder.read(&path)?)
    } else {
        String::new()
    };
    let (links, aliases) = links_and_aliases(&path, &text);
    let (outgoing, broken) = outgoing(&vault, &graph, &path, &text, &links)?;
    let mut backlinks = Vec::new();
    incoming(&vault, &graph, &path, &aliases, |source, text, links| {
        backlinks.push(place(&vault, source, text, links[0].whole.start))
    })?;
    if found.is_none() && backlinks.is_empty() {
        return Err(vault.not_found(&id));
    }
    let mut lists = vec![
        ("backlinks", backlinks),
        ("outgoing", outgoing),
        ("broken", broken),
    ];
    if mentions {
        lists.push(("mentions", mentions::find(&vault, &path, &aliases)?));
    }
    let longest = lists.iter().map(|(_, list)| list.len()).max().unwrap_or(0);
    let row =
        |at: usize| Value::from_iter(lists.iter().filter_map(|(_, list)| list.get(at).cloned()));
    let rows = fitting((offset..longest).map(row), LIST_BYTES).len();
    let mut reply = json!({"id": vault.id(&path), "uri": vault.uri(&path)});
    for (name, list) in &lists {
        reply[name] = list.iter().skip(offset).take(rows).cloned().collect();
    }
    if offset.saturating_add(rows) < longest {
        reply["nextOffset"] = (offset + rows).into();
        reply["totals"] = lists
            .iter()
            .map(|(name, list)| (*name, list.len()))
            .collect();
    }
    let mut notices = vault.notices()?;
    if found.is_none() {
        reply["exists"] = false.into();
        notices.push("There is no such note, so these links to it are broken.".into());
    }
    if vault.folder.narrowed() && !lists[2].1.is_empty() {
        notices.push(OUT_OF_ROOTS.into());
    }
    Ok(with_notices(reply, &notices))
}

pub fn links_and_aliases(path: &str, text: &str) -> (Vec<Link>, Vec<String>) {
    if kind(path) == Kind::Canvas {
        let fields = canvas::fields(text).unwrap_or_default();
        return (
            fields.iter().flat_map(canvas::Field::links).collect(),
            Vec::new(),
        );
    }
    let note = Structure::parse(text);
    let aliases = document::aliases(path, text, &note);
    let mut links = note.links;
    links.extend(note.inner_links);
    (links, aliases)
}

/// What a link names, as a reply shows it.
pub fn written_target(link: &Link) -> String {
    let mark = if link.fragment.is_empty() { "" } else { "#" };
    shortened(&format!("{}{mark}{}", link.path, link.fragment), 200)
}

/// Where the links lead, and those that lead nowhere or to no such heading or block.
fn outgoing(
    vault: &Vault,
    graph: &Graph,
    path: &str,
    text: &str,
    links: &[Link],
) -> Result<(Vec<Value>, Vec<Value>)> {
    let (mut outgoing, mut suspects, mut lines) = (Vec::new(), Vec::new(), LineCounter::new(text));
    let (mut seen, mut seen_anchors) = (FxHashSet::default(), FxHashSet::default());
    for link in links {
        let (target, line) = (
            graph.destination(path, link)?,
            lines.line_at(link.whole.start),
        );
        let anchor = target.as_ref().and_then(|file| Anchor::needed(link, file));
        if let Some(anchor) = anchor.filter(|anchor| seen_anchors.insert(anchor.clone())) {
            suspects.push((
                json!({"target": written_target(link), "line": line}),
                Some(anchor),
            ));
        }
        if link.path.is_empty() || !seen.insert(target.clone().ok_or(&link.path)) {
            continue;
        }
        match target {
            Some(file) if is_note(&file) => {
                outgoing.push(json!({"id": vault.id(&file), "uri": vault.uri(&file), "line": line}))
            }
            Some(file) => outgoing.push(json!({"path": file, "line": line})),
            None => match graph.files.unlisted(path, link) {
                Some(place) => outgoing
                    .push(json!({"path": shortened(&place, 200), "line": line, "unchecked": true})),
                None => suspects.push((
                    json!({"target": shortened(&link.path, 200), "line": line}),
                    None,
                )),
            },
        }
    }
    let missing = graph.missing(seen_anchors.into_iter())?;
    suspects.retain(|(_, anchor)| {
        anchor
            .as_ref()
            .is_none_or(|anchor| missing.contains(anchor))
    });
    Ok((
        outgoing,
        suspects.into_iter().map(|(entry, _)| entry).collect(),
    ))
}

/// What the links to a note may be filed under.
pub fn all_keys(path: &str, aliases: &[String]) -> Vec<String> {
    aliases
        .iter()
        .map(String::as_str)
        .chain([path])
        .flat_map(link_keys)
        .collect()
}

/// Calls `each` with the path and the text of every other note that links to `path`, and with those links.
pub fn incoming(
    vault: &Vault,
    graph: &Graph,
    path: &str,
    aliases: &[String],
    mut each: impl FnMut(&str, &str, &[Link]),
) -> Result<()> {
    let path = graph.files.stored(path).unwrap_or(path);
    let names = all_keys(path, aliases);
    for source in vault
        .linking_to(names.clone())?
        .iter()
        .filter(|&source| source != path)
    {
        let Ok(bytes) = vault.folder.read(source) else {
            continue;
        };
        let (text, mut found) = (readable(&bytes), Vec::new());
        for link in links_and_aliases(source, &text).0 {
            if names.contains(&name_key(&link.path))
                && graph.destination(source, &link)?.as_deref() == Some(path)
            {
                found.push(link);
            }
        }
        if !found.is_empty() {
            each(source, &text, &found);
        }
    }
    Ok(())
}

/// The offset `at` in the note at `source`, as a reply shows it.
pub fn place(vault: &Vault, source: &str, text: &str, at: usize) -> Value {
    json!({"id": vault.id(source), "uri": vault.uri(source), "line": line_at(text, at), "snippet": snippet(text, at)})
}

/// The text around the link at `at`, on one line.
fn snippet(text: &str, at: usize) -> String {
    let (line, earliest) = (
        line_start(text, at),
        text.ceil_char_boundary(at.saturating_sub(LEAD_BYTES)),
    );
    let (lead, start) = match text[earliest..at].find(' ') {
        _ if earliest <= line => ("", line),
        space => ("…", earliest + space.unwrap_or(0)),
    };
    let rest = first_chars(&text[start..], 2 * SNIPPET_CHARS);
    let section = rest.split("\n#").next().unwrap_or(rest);
    shortened(&format!("{lead}{}", composed_line(section)), SNIPPET_CHARS)
}
