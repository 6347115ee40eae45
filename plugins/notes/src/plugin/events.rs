//! Completions while the user types, and notifications when notes change.

use notedock_sdk::files::ChangeKind;
use notedock_sdk::{Changed, Completion, Effects, ErrorKind, Result, Target, client, uri};

use super::resources::TEMPLATE;
use crate::ids::{self, FIXED, SCHEME, key};
use crate::index::Selection;
use crate::text::composed;
use crate::vault::Vault;

const SUGGESTIONS: usize = 100;

pub fn complete(request: &Completion) -> Result<Vec<String>> {
    let vault = match Vault::open() {
        Err(error) if error.kind() == ErrorKind::Denied => return Ok(Vec::new()),
        vault => vault?,
    };
    let is_id = matches!(request.target, Target::Template(template) if template.ends_with(&TEMPLATE[SCHEME.len()..]));
    if request.target == Target::Tags {
        let typed = key(request.typed.trim_start_matches('#'));
        let tags = vault.index()?.tags()?.into_iter().map(|(tag, _)| tag);
        let (starting, others): (Vec<_>, Vec<_>) = tags
            .filter(|tag| key(tag).contains(&typed))
            .partition(|tag| key(tag).starts_with(&typed));
        return Ok([starting, others].concat());
    }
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
    let index = vault.index()?;
    let notes = index.get(&index.list(&Selection::default(), None, 0, count)?)?;
    Ok(notes.iter().map(|note| vault.id(&note.path)).collect())
}

pub fn changed(event: &Changed) -> Result<Effects> {
    // Subscribers must hear of a change even if it cannot be indexed now.
    if let Err(error) = Vault::open().and_then(|vault| vault.index().map(drop)) {
        client::log(client::Level::Warning, error.message());
    }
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
    for change in &notes {
        for path in [change.path.as_str(), &composed(&change.path)] {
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
