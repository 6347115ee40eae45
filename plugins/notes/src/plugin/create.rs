//! Creating notes.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, json, settings, tool};
use serde_json::Value;

use super::{given, with_change, with_notices};
use crate::canvas;
use crate::edit::{Edit, apply};
use crate::ids::{self, Kind};
use crate::markdown::front_matter;
use crate::text::{Placeholders, version};
use crate::vault::{NEED, Vault};

/// Create a note, a .canvas or a .base, and its folders. Never overwrites.
#[tool(title = "Create a note", when = settings::writable(NEED))]
pub fn create_note(
    /// Its path in the vault, without .md.
    id: String,
    text: Option<String>,
    /// A note to start from, with {{title}}, {{date}} and {{time}} filled in. `text` is added to it.
    template: Option<String>,
) -> Result<Value> {
    let vault = Vault::open()?;
    let (path, day) = (vault.place(&id, None)?, Vault::daily_day(&id));
    let start = match (given(&template), &text, day) {
        (Some(name), ..) => vault.filled_template(name, &path, day)?,
        (None, None, Some(day)) => vault.new_daily_text(&path, day)?,
        (None, None, None) => {
            return Err(Error::invalid_argument(
                "create_note needs `text` or `template`",
            ));
        }
        (None, Some(_), _) => String::new(),
    };
    let refused = |cause| Error::invalid_argument(format!("{cause}. Nothing was written"));
    let text = text.unwrap_or_default();
    if let Some(placeholder) = Placeholders::within(&text).next() {
        return Err(refused(format!(
            "`data:…{placeholder}` stands for a file that is embedded in another note. Leave it out, or give that note as `template`"
        )));
    }
    let bytes = if start.is_empty() || text.is_empty() {
        (start + &text).into_bytes()
    } else {
        apply(
            start.as_bytes(),
            &Edit::Append {
                text: &text,
                section: None,
            },
        )
        .map_err(refused)?
        .bytes
    };
    check_format(&path, &String::from_utf8_lossy(&bytes)).map_err(refused)?;
    vault.folder.write(&path, &bytes, Expect::Absent)?;
    let reply = json!({"id": vault.id(&path), "uri": vault.uri(&path), "version": version(&bytes)});
    Ok(with_notices(
        with_change(reply),
        unlinkable(&path).as_slice(),
    ))
}

/// Refuses a canvas or a base that Obsidian could not open.
pub fn check_format(path: &str, text: &str) -> Result<(), String> {
    let checked = match ids::kind(path) {
        Kind::Canvas => canvas::check(text),
        Kind::Base => front_matter::parse(text)
            .map(drop)
            .map_err(|cause| format!("a base is YAML, and this is not ({cause})")),
        _ => Ok(()),
    };
    checked.map_err(|cause| format!("{path} would not open: {cause}"))
}

/// A notice if `path` has a mark that means something else in a link.
pub fn unlinkable(path: &str) -> Option<String> {
    let mark = ["#", "|", "^", ":", "[", "]", "%%"]
        .into_iter()
        .find(|mark| path.contains(mark))?;
    Some(format!(
        "Obsidian cannot link to a name with `{mark}` in it. Rename it with {} if it needs links.",
        settings::public_name("move_note")
    ))
}
