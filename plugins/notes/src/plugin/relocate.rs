//! Moving notes, within the vault or to its trash.

use notedock_sdk::client::{self, Answer, Capability, Question};
use notedock_sdk::files::Expect;
use notedock_sdk::settings::{self, localized};
use notedock_sdk::{Error, ErrorKind, Result, history, json, tool};
use serde::Deserialize;
use serde_json::Value;

use super::change::retrying;
use super::{LIST_BYTES, fitting, with_change, with_notices};
use crate::ids::file_name;

use crate::links::{Move, link_keys};
use crate::text::{digest, first_chars, one_line, readable, shortened, version};
use crate::vault::{NEED, Vault};

/// Move or rename a note, and fix the links to it and from it. Never overwrites.
#[tool(destructive, when = settings::writable(NEED))]
pub fn move_note(
    id: String,
    /// The new id, or a folder ending in /.
    to: String,
    /// Only show what would change.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    history::all_or_nothing();
    let vault = Vault::open()?;
    let from = vault.find(&id)?;
    let to = if to.ends_with('/') && !to.starts_with('/') {
        format!("{to}{}", file_name(&from))
    } else {
        to
    };
    let to = vault.place(&to, Some(&from))?;
    if to == from {
        return Err(Error::invalid_argument(
            "`to` is where the note already is. Give another id",
        ));
    }
    let files = vault.files()?;
    let moving = Move::new(&files, &from, &to, vault.folder.narrowed());
    // A link with the new name may lead to another note now, and must go on doing so.
    let mut sources = vault.linking_to(link_keys(&from).chain(link_keys(&to)).collect())?;
    sources.retain(|source| *source != from);
    sources.insert(0, from.clone());

    // Nothing moves unless every link can follow.
    let mut planned = Vec::new();
    for source in &sources {
        let relinked = moving
            .relink(source, &vault.folder.read(source)?)
            .map_err(|cause| {
                Error::invalid_argument(format!(
                    "nothing was moved, since a link in {source} cannot follow: {cause}"
                ))
            })?;
        planned.extend(relinked.map(|relinked| (source, relinked.links)));
    }
    let old_id = vault.id(&from);
    if !dry_run {
        vault.folder.rename(&from, &to, Expect::Anything)?;
    }
    let (mut updated, mut links) = (Vec::new(), 0);
    for (done, &(source, planned_count)) in planned.iter().enumerate() {
        let path = if *source == from { &to } else { source };
        let count = if dry_run {
            planned_count
        } else {
            relink(&vault, &moving, source, path).map_err(|error| {
                error.context(format!(
                    "nothing was moved, since the links in {path} could not be fixed"
                ))
            })?
        };
        updated.push(json!({"id": vault.id(path), "links": count}));
        links += count;
        if done % 50 == 49 {
            client::progress(
                done as f64,
                Some(planned.len() as f64),
                Some("Fixing links"),
            );
        }
    }

    let mut notices = vault.notices()?;
    if vault.folder.narrowed() {
        notices[0] = "The client's roots narrow the vault, so only the links within that scope could be fixed.".into();
    }
    let mut reply = json!({
        "id": vault.id(&to), "uri": vault.uri(&to), "from": old_id, "moved": !dry_run, "links": links, "notes": updated.len(),
    });
    reply["updated"] = fitting(updated, LIST_BYTES / 2).into();
    if vault.index()?.notice().is_some() {
        notices.push("Links in what was skipped are not fixed.".into());
    }
    Ok(with_notices(with_change(reply), &notices))
}

/// Fixes the links of the note that was at `source` and is at `path`.
fn relink(vault: &Vault, moving: &Move, source: &str, path: &str) -> Result<usize> {
    retrying(|| {
        let bytes = vault.folder.read(path)?;
        let Some(relinked) = moving.relink(source, &bytes).map_err(Error::other)? else {
            return Ok(0);
        };
        vault
            .folder
            .write(path, &relinked.bytes, Expect::Sha256(&digest(&bytes)))?;
        Ok(relinked.links)
    })
}

#[derive(Deserialize)]
struct Confirmation {
    #[serde(default)]
    confirm: bool,
}

/// Move a note to the vault's .trash folder. Asks the user first, where the client can.
#[tool(destructive, when = settings::writable(NEED))]
pub fn delete_note(id: String) -> Result<Value> {
    let vault = Vault::open()?;
    let path = vault.find(&id)?;
    let id = vault.id(&path);
    let bytes = match vault.folder.read(&path) {
        Err(error) if error.kind() == ErrorKind::TooLarge => None,
        bytes => Some(bytes?),
    };
    if client::supports(Capability::Elicitation)
        && !is_confirmed(&vault, &path, &id, bytes.as_deref())?
    {
        return Ok(
            json!({"id": id, "deleted": false, "notice": "The user did not confirm, so the note was kept."}),
        );
    }
    let hash = bytes.as_deref().map(digest);
    let trashed = vault.folder.trash(
        &path,
        hash.as_deref().map_or(Expect::Anything, Expect::Sha256),
    )?;
    let notice = format!(
        "To get it back, call {}, or move {trashed} to {path}.",
        settings::public_name("undo_change")
    );
    Ok(with_change(
        json!({"id": id, "deleted": true, "trash": trashed, "notice": notice}),
    ))
}

/// The question's key holds the note's path and version, so an answer counts for no other.
fn is_confirmed(vault: &Vault, path: &str, id: &str, bytes: Option<&[u8]>) -> Result<bool> {
    let state = match bytes {
        Some(bytes) => version(bytes),
        None => vault.folder.stat(path)?.revision.to_string(),
    };
    let opening = shortened(
        &one_line(first_chars(&readable(bytes.unwrap_or_default()), 400)),
        160,
    );
    let message = localized(
        format!("Move the note {id:?} to the trash?\n\n{opening}"),
        format!("노트 {id:?}을(를) 휴지통으로 옮길까요?\n\n{opening}"),
    );
    let field =
        json!({"type": "boolean", "title": localized("Move it to the trash", "휴지통으로 옮기기")});
    let schema =
        json!({"type": "object", "properties": {"confirm": field}, "required": ["confirm"]});
    let key = format!("delete-{}-{state}", version(path.as_bytes()));
    Ok(matches!(
        Question::form_with_schema(&key, &message, schema).ask()?,
        Answer::Accept(Confirmation { confirm: true })
    ))
}
