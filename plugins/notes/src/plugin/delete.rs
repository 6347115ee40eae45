//! Moving a note to the vault's trash.

use notedock_sdk::client::{self, Answer, Capability, Question};
use notedock_sdk::files::Expect;
use notedock_sdk::settings::{self, localized};
use notedock_sdk::{ErrorKind, Result, json, tool};
use serde::Deserialize;
use serde_json::Value;

use super::{breakage, with_change, with_notices};
use crate::text::{composed_line, digest, first_chars, readable, shortened, version};
use crate::vault::{NEED, Vault};

#[derive(Deserialize)]
struct Confirmation {
    #[serde(default)]
    confirm: bool,
}

/// Move a note to the vault's .trash folder. Asks the user first, where the client can.
#[tool(title = "Delete a note", destructive, when = settings::writable(NEED))]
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
    let broken = breakage::of_deletion(&vault, &path, bytes.as_deref().unwrap_or_default())?;
    let hash = bytes.as_deref().map(digest);
    let trashed = vault.folder.trash(
        &path,
        hash.as_deref().map_or(Expect::Anything, Expect::Sha256),
    )?;
    let notice = format!(
        "To get it back, call {}, or move {trashed} to {path}.",
        settings::public_name("undo_change")
    );
    let reply = json!({"id": id, "deleted": true, "trash": trashed, "notice": notice});
    Ok(with_notices(with_change(reply), &broken))
}

/// The question's key holds the note's path and version, so an answer counts for no other.
fn is_confirmed(vault: &Vault, path: &str, id: &str, bytes: Option<&[u8]>) -> Result<bool> {
    let state = match bytes {
        Some(bytes) => version(bytes),
        None => vault.folder.stat(path)?.revision.to_string(),
    };
    let opening = shortened(
        &composed_line(first_chars(&readable(bytes.unwrap_or_default()), 400)),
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
