//! The links to and from one note.

use notedock_sdk::{Result, json, tool};
use serde_json::Value;

use super::{LIST_BYTES, fitting, with_notices};
use crate::document::ALIAS;
use crate::ids::{is_note, key};
use crate::links::{Files, link_keys, name_key};
use crate::markdown::{Link, LinkKind, Structure};

use crate::text::{LineCounter, first_chars, line_at, line_start, one_line, readable, shortened};
use crate::vault::Vault;

const SNIPPET_CHARS: usize = 160;
/// How much of its line a snippet shows before the link.
const LEAD_BYTES: usize = 100;

/// List the notes that link to a note, the files that it links to, and its broken links.
#[tool(read_only)]
pub fn note_links(
    id: String,
    /// Entries to skip in each list, for the next page.
    #[arg(default = 0)]
    offset: usize,
) -> Result<Value> {
    let vault = Vault::open()?;
    let path = vault.find(&id)?;
    let files = vault.files()?;
    let text = readable(&vault.folder.read(&path)?);
    let note = Structure::parse(&text);

    let (mut outgoing, mut broken, mut seen) =
        (Vec::new(), Vec::new(), rustc_hash::FxHashSet::default());
    let mut lines = LineCounter::new(&text);
    for link in &note.links {
        let target = destination(&vault, &files, &path, link)?;
        if !seen.insert(target.clone().ok_or(&link.path)) {
            continue;
        }
        let line = lines.line_at(link.whole.start);
        match target {
            Some(file) if is_note(&file) => {
                outgoing.push(json!({"id": vault.id(&file), "uri": vault.uri(&file), "line": line}))
            }
            Some(file) => outgoing.push(json!({"path": file, "line": line})),
            None => match files.unlisted(&path, link) {
                Some(place) => outgoing
                    .push(json!({"path": shortened(&place, 200), "line": line, "unchecked": true})),
                None => broken.push(json!({"target": shortened(&link.path, 200), "line": line})),
            },
        }
    }

    let names: Vec<String> = note
        .aliases()
        .iter()
        .chain([&path])
        .flat_map(|name| link_keys(name))
        .collect();
    let mut backlinks = Vec::new();
    for source in vault
        .linking_to(names.clone())?
        .iter()
        .filter(|&source| *source != path)
    {
        let Ok(bytes) = vault.folder.read(source) else {
            continue;
        };
        let text = readable(&bytes);
        for link in Structure::parse(&text)
            .links
            .iter()
            .filter(|link| names.contains(&name_key(&link.path)))
        {
            if destination(&vault, &files, source, link)?.as_ref() == Some(&path) {
                let (line, snippet) = (
                    line_at(&text, link.whole.start),
                    snippet(&text, link.whole.start),
                );
                backlinks.push(json!({"id": vault.id(source), "uri": vault.uri(source), "line": line, "snippet": snippet}));
                break;
            }
        }
    }

    let lists = [
        ("backlinks", backlinks),
        ("outgoing", outgoing),
        ("broken", broken),
    ];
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
    if vault.folder.narrowed() && !lists[2].1.is_empty() {
        notices.push("A link that leads out of the roots is listed as broken.".into());
    }
    Ok(with_notices(reply, &notices))
}

/// The file that a link leads to, or the one note that has its text as an alias.
fn destination(vault: &Vault, files: &Files, source: &str, link: &Link) -> Result<Option<String>> {
    if let Some((file, _)) = files.resolve(source, link) {
        return Ok(Some(file.to_owned()));
    }
    if link.kind != LinkKind::Wiki {
        return Ok(None);
    }
    let mut aliased = vault.with_key(ALIAS, key(&link.path))?;
    Ok(aliased.pop().filter(|_| aliased.is_empty()))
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
    shortened(&format!("{lead}{}", one_line(section)), SNIPPET_CHARS)
}
