//! Creating notes.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, json, settings, tool};
use serde_json::Value;

use super::{given, refused, with_change, with_notices};
use crate::base::Base;
use crate::canvas;
use crate::edit::{Edit, apply, guard};
use crate::ids::{self, Kind};
use crate::template::unrun_code;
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
    let (path, periodic) = (vault.place(&id, None)?, vault.periodic_note(&id));
    let start = match (given(&template), &text, &periodic) {
        (Some(name), ..) => vault.filled_template(name, &path, periodic.as_ref())?,
        (None, None, Some(note)) => vault.new_periodic_text(note)?,
        (None, None, None) => {
            return Err(Error::invalid_argument(
                "create_note needs `text` or `template`",
            ));
        }
        (None, Some(_), _) => String::new(),
    };
    let mut notices = name_notices(&path);
    notices.extend(unrun_code(&start));
    let text = text.unwrap_or_default();
    if let Some(placeholder) = Placeholders::within(&text).next() {
        return Err(refused(format!(
            "`data:…{placeholder}` stands for a file that is embedded in another note. Leave it out, or give that note as `template`"
        )));
    }
    let bytes = if start.is_empty() || text.is_empty() {
        (start + &text).into_bytes()
    } else {
        let edited = apply(
            start.as_bytes(),
            &Edit::Append {
                text: &text,
                section: None,
            },
        )
        .map_err(refused)?;
        notices.extend(edited.notices);
        edited.bytes
    };
    let written = String::from_utf8_lossy(&bytes);
    check_format(&path, &written).map_err(refused)?;
    let fault = guard::yaml_fault(&written).filter(|_| ids::kind(&path) == Kind::Markdown);
    notices.extend(
        fault
            .map(|cause| guard::invalid_yaml(&cause))
            .filter(|notice| !notices.contains(notice)),
    );
    if ids::extension(ids::id(&path)).is_some_and(|own| {
        ids::is_attachment_type(&own) || ["txt", "json", "html"].contains(&&*own)
    }) {
        notices.push(format!(
            "Only notes can be made, so the file is the Markdown note {path}."
        ));
    }
    vault.folder.write(&path, &bytes, Expect::Absent)?;
    let reply = json!({"id": vault.id(&path), "path": path, "uri": vault.uri(&path), "version": version(&bytes)});
    Ok(with_notices(with_change(reply), &notices))
}

/// Refuses a canvas or a base that Obsidian could not open.
pub fn check_format(path: &str, text: &str) -> Result<(), String> {
    let checked = match ids::kind(path) {
        Kind::Canvas => canvas::check(text),
        Kind::Base => Base::read(text).map(drop),
        _ => Ok(()),
    };
    checked.map_err(|cause| format!("{path} would not open: {cause}"))
}

/// What is awkward about a new file's name.
pub fn name_notices(path: &str) -> Vec<String> {
    unlinkable(path)
        .into_iter()
        .chain(unportable(path))
        .collect()
}

fn unportable(path: &str) -> Option<String> {
    let is_device = |part: &str| {
        let name = part
            .split('.')
            .next()
            .unwrap_or_default()
            .to_ascii_uppercase();
        matches!(
            name.as_bytes(),
            b"CON"
                | b"PRN"
                | b"AUX"
                | b"NUL"
                | [b'C', b'O', b'M', b'1'..=b'9']
                | [b'L', b'P', b'T', b'1'..=b'9']
        )
    };
    let part = path.split('/').find(|part| {
        part.contains(['?', '*', '"', '<', '>', ':', '|'])
            || part.ends_with(['.', ' '])
            || is_device(part)
    })?;
    Some(format!(
        "Windows and Android cannot hold the name {part:?}, so it will not sync to them."
    ))
}

/// A notice if `path` has a mark that means something else in a link.
fn unlinkable(path: &str) -> Option<String> {
    let mark = ["#", "|", "^", ":", "[", "]", "%%"]
        .into_iter()
        .find(|mark| path.contains(mark))?;
    Some(format!(
        "Obsidian cannot link to a name with `{mark}` in it. Rename it with {} if it needs links.",
        settings::public_name("move_note")
    ))
}
