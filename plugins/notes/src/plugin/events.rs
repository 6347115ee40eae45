//! Completions while the user types, and notifications when notes change.

use std::collections::BTreeMap;

use notedock_sdk::files::{Change, ChangeKind};
use notedock_sdk::index::Filter;
use notedock_sdk::{Changed, Completion, Effects, Error, ErrorKind, Result, Target, client, uri};

use super::resources::TEMPLATE;
use crate::ids::{self, FIXED, SCHEME, file_name};

use crate::text::composed;
use crate::vault::Vault;

const SUGGESTIONS: usize = 100;

pub fn complete(request: &Completion) -> Result<Vec<String>> {
    let vault = match Vault::open() {
        Err(error) if error.kind() == ErrorKind::Denied => return Ok(Vec::new()),
        vault => vault?,
    };
    let is_id = matches!(request.target, Target::Template(template) if template.ends_with(&TEMPLATE[SCHEME.len()..]));

    if !is_id || request.argument != "id" {
        return Ok(Vec::new());
    }
    let typed = uri::decode(request.typed).unwrap_or_else(|_| request.typed.to_owned());
    let found = if typed.is_empty() {
        newest(&vault, SUGGESTIONS)?
    } else {
        vault.completions(&typed, SUGGESTIONS)?
    };
    // In the template, `index` would name the index rather than the note.
    Ok(found
        .into_iter()
        .map(|id| {
            if FIXED.contains(&id.as_str()) {
                ids::path(&id)
            } else {
                id
            }
        })
        .collect())
}

pub fn newest(vault: &Vault, count: usize) -> Result<Vec<String>> {
    let notes = vault.first(Filter::default(), count)?;
    Ok(notes.iter().map(|note| vault.id(&note.id)).collect())
}

pub fn changed(event: &Changed) -> Result<Effects> {
    if event.first {
        return Ok(Effects::new());
    }
    if event.changes.is_empty() {
        return Ok(Effects::new()
            .updated([format!("{SCHEME}://*")])
            .list_changed(true));
    }
    let notes: Vec<_> = event
        .changes
        .iter()
        .filter(|change| ids::is_note(&change.path))
        .collect();
    let mut uris: Vec<String> = FIXED
        .iter()
        .filter(|_| !notes.is_empty())
        .map(|name| format!("{SCHEME}://{name}"))
        .collect();
    // Subscribers must hear of a change even if it cannot be indexed now.
    let warn = |error: &Error| client::log(client::Level::Warning, error.message());
    let names = Vault::open()
        .and_then(|vault| short_names(&vault, &notes))
        .inspect_err(warn);
    let paths = notes.iter().map(|change| change.path.as_str());
    for path in paths.chain(names.unwrap_or_default()) {
        for path in [path, &composed(path)] {
            uris.extend([
                ids::uri(SCHEME, path),
                format!("{SCHEME}://{}", uri::encode_path(path)),
            ]);
        }
    }
    uris.sort_unstable();
    uris.dedup();
    Ok(Effects::new().updated(uris).list_changed(
        notes
            .iter()
            .any(|change| change.kind != ChangeKind::Modified),
    ))
}

/// The file names that by themselves name one of the changed notes, or did until it was removed.
fn short_names<'a>(vault: &Vault, changes: &[&'a Change]) -> Result<Vec<&'a str>> {
    let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for change in changes.iter().filter(|change| change.path.contains('/')) {
        let paths = by_name.entry(file_name(&change.path)).or_default();
        paths.push(&change.path);
    }
    let mut names = Vec::new();
    for (name, changed) in by_name {
        match &vault.called(ids::id(name), false)?[..] {
            [] => names.push(name),
            [path] if changed.contains(&path.as_str()) => names.push(name),
            _ => {}
        }
    }
    Ok(names)
}
