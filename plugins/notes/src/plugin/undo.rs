//! Listing and undoing the changes that the host keeps.

use std::collections::BTreeSet;

use notedock_sdk::history::{self, Action, Change, File};
use notedock_sdk::{ErrorKind, Result, json, settings, tool};
use serde_json::Value;

use super::{LIST_BYTES, fitting, given, timestamp, with_change, with_notices};
use crate::ids::{self, path_key};
use crate::vault::{NEED, Vault};

const LISTED_FILE_BYTES: usize = 1500;
/// How many changes are searched for a note that is gone and is named by less than its path.
const SEARCHED_CHANGES: u32 = 1000;

/// List the changes made through this server, newest first. Pass `next` as `cursor` for more.
#[tool(read_only)]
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
        "The client's roots narrow the vault, so this covers only the changes wholly inside them.".to_owned()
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
#[tool(destructive, when = settings::writable(NEED))]
pub fn undo_change(
    /// From a writing tool or list_changes. The default is your latest.
    change: Option<String>,
    /// Only show the diff.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    let undone = history::undo(NEED, given(&change).map(str::trim), dry_run)?;
    let mut taken_back = described(&undone.change, LIST_BYTES / 4);
    let files = taken_back.as_object_mut().and_then(|fields| {
        fields.shift_remove("undone");
        fields.shift_remove("files")
    });
    Ok(with_change(
        json!({"undone": taken_back, "written": !dry_run, "files": files, "diff": undone.diff}),
    ))
}

fn described(change: &Change, file_bytes: usize) -> Value {
    let files = fitting(change.files.iter().map(described_file), file_bytes);
    let mut entry = json!({
        "change": change.id, "time": timestamp(change.time_ms), "plugin": change.plugin, "tool": change.tool, "files": files,
    });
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
