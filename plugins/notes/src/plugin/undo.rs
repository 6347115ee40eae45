//! Listing and undoing the changes that the host keeps.

use std::collections::BTreeSet;

use notedock_sdk::history::{self, Action, Change, File};
use notedock_sdk::{ErrorKind, Result, json, settings, tool};
use serde_json::Value;

use super::{LIST_BYTES, fitting, given, timestamp, with_change, with_notices};
use crate::ids::{self, path_key};
use crate::links::{Move, link_keys};
use crate::vault::{NEED, Vault};

const LISTED_FILE_BYTES: usize = 1500;
/// How many changes are searched for a note that is gone and is named by less than its path.
const SEARCHED_CHANGES: u32 = 1000;

/// List the changes made through this server, newest first. Pass `next` as `cursor` for more.
#[tool(title = "List changes", read_only)]
pub fn list_changes(
    /// Only those to this note or folder, even if it is gone.
    id: Option<String>,
    #[arg(default = 20, min = 1, max = 200)] limit: usize,
    cursor: Option<String>,
) -> Result<Value> {
    let vault = Vault::open()?;
    let path = given(&id).map(|id| changed_path(&vault, id)).transpose()?;
    let changes = history::changes(NEED, path.as_deref(), given(&cursor), limit as u32 + 1)?;
    let entries = changes
        .iter()
        .take(limit)
        .map(|change| described(change, LISTED_FILE_BYTES));
    let entries = fitting(entries, LIST_BYTES);
    let mut reply = json!({"changes": entries});
    if entries.len() < changes.len() {
        reply["next"] = changes[entries.len() - 1].id.as_str().into();
    }
    let narrowed = vault.folder.narrowed().then(|| {
        "Only a part of the vault is in reach, so this covers only the changes wholly inside that part.".to_owned()
    });
    Ok(with_notices(reply, narrowed.as_slice()))
}

/// The path that the history knows `id` by.
fn changed_path(vault: &Vault, id: &str) -> Result<String> {
    let names = vault.names(id.trim_end_matches('/'))?;
    for path in names
        .iter()
        .flat_map(|name| [ids::path(name), name.clone()])
    {
        if history::changes(NEED, Some(&path), None, 1).is_ok_and(|changes| !changes.is_empty()) {
            return Ok(path);
        }
    }
    let missing = match vault.find_file(id) {
        Err(error) if error.kind() == ErrorKind::NotFound => error,
        found => return found,
    };
    let endings: Vec<_> = names
        .iter()
        .map(|name| format!("/{}", path_key(name)))
        .collect();
    let is_called = |path: &String| {
        let path = format!("/{}", path_key(path));
        endings.iter().any(|ending| path.ends_with(ending))
    };
    let files = history::changes(NEED, None, None, SEARCHED_CHANGES)?
        .into_iter()
        .flat_map(|change| change.files);
    let paths: BTreeSet<String> = files.map(|file| file.path).filter(is_called).collect();
    let paths = Vec::from_iter(paths);
    match &paths[..] {
        [] if vault.is_folder(&names[0]) => Ok(names[0].clone()),
        [] => Err(missing),
        [path] => Ok(path.clone()),
        paths => Err(vault.ambiguous(&names[0], paths)),
    }
}

/// Take a change back, byte for byte. Refused if one of its files was edited since.
#[tool(title = "Undo a change", destructive, when = settings::writable(NEED))]
pub fn undo_change(
    /// From a writing tool or list_changes. The default is your latest.
    change: Option<String>,
    /// Only show the diff.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    if !dry_run {
        // No other change may come between choosing this one and undoing it.
        history::all_or_nothing();
    }
    let mut undone = history::undo(NEED, given(&change).map(str::trim), true)?;
    let notices = new_links_notice(&undone.change);
    if !dry_run {
        undone = history::undo(NEED, Some(&undone.change.id), false)?;
    }
    let mut taken_back = described(&undone.change, LIST_BYTES / 4);
    let files = taken_back.as_object_mut().and_then(|fields| {
        fields.shift_remove("undone");
        fields.shift_remove("files")
    });
    let reply =
        json!({"undone": taken_back, "written": !dry_run, "files": files, "diff": undone.diff});
    Ok(with_notices(with_change(reply), notices.as_slice()))
}

/// Names the notes whose links an undo breaks. An undo must work although the index does not.
fn new_links_notice(change: &Change) -> Option<String> {
    if change.files.iter().all(|file| file.action != Action::Moved) {
        return None;
    }
    let notes = match Vault::open().and_then(|vault| notes_with_new_links(&vault, change)) {
        Ok(notes) if notes.is_empty() => return None,
        Ok(notes) => notes,
        Err(error) => {
            return Some(format!(
                "Links that were made after the move could not be checked: {error}"
            ));
        }
    };
    let named = fitting(notes.iter().map(|id| id.as_str().into()), LISTED_FILE_BYTES);
    Some(format!(
        "The undo breaks links to the new name that were made after the move. Fix them with edit_note. Notes with such links ({}): {}.",
        notes.len(),
        Value::from(named)
    ))
}

/// The ids of the notes that the change did not touch, and whose links would have to follow its files back.
fn notes_with_new_links(vault: &Vault, change: &Change) -> Result<BTreeSet<String>> {
    let files = vault.files()?;
    let restored: BTreeSet<&String> = change
        .files
        .iter()
        .flat_map(|file| file.to.iter().chain([&file.path]))
        .collect();
    let mut notes = BTreeSet::new();
    for file in change
        .files
        .iter()
        .filter(|file| file.action == Action::Moved)
    {
        let Some(to) = &file.to else { continue };
        let mut sources = vault.linking_to(link_keys(to).collect())?;
        sources.retain(|source| !restored.contains(source));
        if sources.is_empty() {
            continue;
        }
        let back = Move::new(&files, to, &file.path, vault.folder.narrowed());
        for source in sources {
            if !matches!(back.relink(&source, &vault.folder.read(&source)?), Ok(None)) {
                notes.insert(vault.id(&source));
            }
        }
    }
    Ok(notes)
}

fn described(change: &Change, file_bytes: usize) -> Value {
    let files = fitting(change.files.iter().map(described_file), file_bytes);
    let mut entry = json!({
        "change": change.id, "time": timestamp(change.time_ms), "plugin": change.plugin, "tool": change.tool, "files": files,
    });
    if let Ok(who) = history::who(NEED, &change.id) {
        entry["who"] = who.into();
    }
    if files.len() < change.files.len() {
        entry["totalFiles"] = change.files.len().into();
    }
    if !change.undoes.is_empty() {
        entry["undoes"] = json!(change.undoes);
    }
    if change.interrupted {
        entry["interrupted"] = true.into();
    }
    if change.undone {
        entry["undone"] = true.into();
    }
    entry
}

fn described_file(file: &File) -> Value {
    let action = match file.action {
        Action::Created => "created",
        Action::Modified => "modified",
        Action::Removed => "removed",
        Action::Moved => "moved",
        Action::Trashed => "trashed",
    };
    let mut entry = json!({"path": file.path, "action": action});
    if let Some(to) = &file.to {
        entry["to"] = to.as_str().into();
    }
    entry
}
