//! Editing one note.

use std::time::Duration;

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, ErrorKind, Result, clock, json, settings, tool};
use serde_json::Value;

use super::create::check_format;
use super::read::PART;
use super::{check_version, given, with_change, with_encoding};
use crate::edit::{Edit, apply};
use crate::ids::{self, Kind};
use crate::obsidian::{TYPES, as_type, property_type};
use crate::text::{self, digest, readable};
use crate::vault::{NEED, Vault};

/// Ends a version to say that a rewrite is meant to drop much of a long note.
const WHOLE: &str = "-whole";
/// Each conflict means that another write landed, so this many writers at once all succeed.
const ATTEMPTS: u32 = 1000;

/// Change a note and nothing else in it. Gives a diff and the new version. Operations:
/// append, prepend (text, section?); replace (old, text; old must be unique unless all); replace_section (section, text);
/// set_property (key, value); remove_property (key); add_tag, remove_tag (tag); rewrite (text, version; the whole note).
/// Adding to daily:today, daily:yesterday or daily:YYYY-MM-DD makes that note if it is missing.
#[tool(title = "Edit a note", destructive, when = settings::writable(NEED))]
#[expect(
    clippy::too_many_arguments,
    reason = "one flat schema, which every client accepts"
)]
pub fn edit_note(
    id: String,
    #[arg(extra = json!({"enum": ["append", "prepend", "replace", "replace_section", "set_property", "remove_property", "add_tag", "remove_tag", "rewrite"]}))]
    operation: String,
    text: Option<String>,
    /// A heading, or "Parent > Heading".
    section: Option<String>,
    old: Option<String>,
    /// Replace every occurrence.
    #[arg(default = false)]
    all: bool,
    tag: Option<String>,
    key: Option<String>,
    #[arg(extra = json!({"anyOf": [
        {"type": "string"}, {"type": "number"}, {"type": "boolean"},
        {"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}},
    ]}))]
    value: Option<Value>,
    /// From reading the note. If the note has changed since, nothing is written.
    version: Option<String>,
    /// Only show the diff.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    let vault = Vault::open()?;
    let typed = |(key, value)| as_type(value, property_type(&vault.settings(TYPES), key)?);
    let value = given(&key).zip(value.as_ref()).and_then(typed).or(value);
    let arguments = Arguments {
        all,
        tag: &tag,
        operation: &operation,
        text: &text,
        section: &section,
        old: &old,
        key: &key,
        value: &value,
    };
    let (edit, version) = (arguments.edit()?, given(&version));
    let is_rewrite = matches!(edit, Edit::Rewrite { .. });
    if is_rewrite && version.is_none() {
        return Err(Error::invalid_argument(
            "rewrite needs `version`. Read the note, and pass the version that comes with it",
        ));
    }
    if is_rewrite && version.is_some_and(|version| version.ends_with(PART)) {
        return Err(Error::invalid_argument(
            "that `version` came with one section, and rewrite replaces the whole note. Use replace_section, or read the whole note",
        ));
    }
    let is_addition = matches!(edit, Edit::Append { .. } | Edit::Prepend { .. });
    let day = Vault::daily_day(&id).filter(|_| is_addition && version.is_none());
    let path = match vault.look_up(&id, false)? {
        Some(path) => path,
        None if day.is_some() => match vault.place(&id, None) {
            // Another call has just made it.
            Err(error) if error.kind() == ErrorKind::Conflict => vault.find(&id)?,
            placed => placed?,
        },
        None => return Err(vault.not_found(&id)),
    };
    let is_textual = matches!(
        edit,
        Edit::Replace { .. } | Edit::ReplaceAll { .. } | Edit::Rewrite { .. }
    );
    if ids::kind(&path) != Kind::Markdown && !is_textual {
        return Err(Error::invalid_argument(format!(
            "{operation} is for Markdown notes. Change {path} with replace or rewrite"
        )));
    }
    retrying(|| {
        let (bytes, is_new) = match (vault.folder.read(&path), day) {
            (Err(error), Some(day)) if error.kind() == ErrorKind::NotFound => {
                (vault.new_daily_text(&path, day)?.into_bytes(), true)
            }
            (bytes, _) => (bytes?, false),
        };
        let current = text::version(&bytes);
        if let Some(Err(stale)) = version.map(|version| check_version(version, &current)) {
            return Ok(Err(stale));
        }
        let edited = apply(&bytes, &edit)
            .map_err(|cause| Error::invalid_argument(format!("{cause}. Nothing was written")))?;
        if let Some(page) = edited
            .lost_page
            .filter(|_| is_rewrite && !version.is_some_and(|version| version.ends_with(WHOLE)))
        {
            return Err(Error::invalid_argument(format!(
                "this note is read in pages, and `text` lacks most of page {page}, so nothing was written. To change a part, \
                 use replace or replace_section. Only to discard all that `text` lacks, pass the version \"{current}{WHOLE}\""
            )));
        }
        // A file that is broken already may be repaired in steps.
        if ids::kind(&path) != Kind::Markdown && check_format(&path, &readable(&bytes)).is_ok() {
            check_format(&path, &readable(&edited.bytes)).map_err(|cause| {
                Error::invalid_argument(format!("{cause}. Nothing was written"))
            })?;
        }
        let is_changed = edited.bytes != bytes;
        if is_changed && !dry_run {
            let hash = digest(&bytes);
            match vault.folder.write(
                &path,
                &edited.bytes,
                if is_new {
                    Expect::Absent
                } else {
                    Expect::Sha256(&hash)
                },
            ) {
                // What is in the way is no note, such as iCloud's placeholder, so trying again is futile.
                Err(error) if is_new && vault.folder.stat(&path).is_err() => return Ok(Err(error)),
                written => written?,
            };
        }
        let version = if dry_run {
            current
        } else {
            text::version(&edited.bytes)
        };
        let mut reply = json!({
            "id": vault.id(&path), "uri": vault.uri(&path), "version": version, "diff": edited.diff, "written": is_changed && !dry_run,
        });
        if is_new {
            reply["created"] = (!dry_run).into();
        }
        Ok(Ok(with_change(with_encoding(reply, &bytes))))
    })?
}

/// Runs `attempt` again for as long as another writer gets in between its read and its write.
pub fn retrying<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    for round in 1..ATTEMPTS {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                let jitter = clock::monotonic().subsec_nanos() % 1000;
                clock::sleep(Duration::from_micros(u64::from(jitter * round.min(20))));
            }
            outcome => return outcome,
        }
    }
    attempt()
}

struct Arguments<'a> {
    operation: &'a str,
    all: bool,
    tag: &'a Option<String>,
    text: &'a Option<String>,
    section: &'a Option<String>,
    old: &'a Option<String>,
    key: &'a Option<String>,
    value: &'a Option<Value>,
}

impl<'a> Arguments<'a> {
    /// An argument that the operation does not take is refused: `rewrite` with a `section` would
    /// otherwise replace far more than was meant.
    fn edit(&self) -> Result<Edit<'a>> {
        let operation = self.operation;
        let lacks = |name: &str| Error::invalid_argument(format!("{operation} needs `{name}`"));
        let needed =
            |name: &str, text: &'a Option<String>| text.as_deref().ok_or_else(|| lacks(name));
        let (text, section) = (needed("text", self.text), given(self.section));
        let (edit, takes): (Edit, &[&str]) = match operation {
            "append" => (
                Edit::Append {
                    text: text?,
                    section,
                },
                &["text", "section"],
            ),
            "prepend" => (
                Edit::Prepend {
                    text: text?,
                    section,
                },
                &["text", "section"],
            ),
            "add_tag" | "remove_tag" => {
                // Models also send the tag under the names that other operations use.
                let places = [
                    ("tag", given(self.tag)),
                    ("text", given(self.text)),
                    ("value", self.value.as_ref().and_then(Value::as_str)),
                ];
                let (name, tag) = places
                    .into_iter()
                    .find_map(|(name, tag)| Some((name, tag?)))
                    .ok_or_else(|| lacks("tag"))?;
                let edit = if operation == "add_tag" {
                    Edit::AddTag { tag }
                } else {
                    Edit::RemoveTag { tag }
                };
                (
                    edit,
                    match name {
                        "tag" => &["tag"],
                        "text" => &["text"],
                        _ => &["value"],
                    },
                )
            }
            "replace" if self.all => (
                Edit::ReplaceAll {
                    old: needed("old", self.old)?,
                    text: text?,
                },
                &["old", "text", "all"],
            ),
            "replace" => (
                Edit::Replace {
                    old: needed("old", self.old)?,
                    text: text?,
                },
                &["old", "text"],
            ),
            "replace_section" => (
                Edit::ReplaceSection {
                    section: section.ok_or_else(|| lacks("section"))?,
                    text: text?,
                },
                &["section", "text"],
            ),
            "set_property" => {
                let value = self.value.as_ref().ok_or_else(|| lacks("value"))?;
                (
                    Edit::SetProperty {
                        key: needed("key", self.key)?,
                        value,
                    },
                    &["key", "value"],
                )
            }
            "remove_property" => (
                Edit::RemoveProperty {
                    key: needed("key", self.key)?,
                },
                &["key"],
            ),
            "rewrite" => (Edit::Rewrite { text: text? }, &["text"]),
            _ => {
                return Err(Error::invalid_argument(format!(
                    "there is no `operation` {operation:?}"
                )));
            }
        };
        let texts = [
            ("text", self.text),
            ("section", self.section),
            ("old", self.old),
            ("key", self.key),
            ("tag", self.tag),
        ];
        let mut present = texts
            .into_iter()
            .filter(|(_, text)| given(text).is_some())
            .map(|(name, _)| name)
            .chain(self.all.then_some("all"));
        let has_value = self.value.as_ref().is_some_and(|value| value != "");
        match present
            .find(|name| !takes.contains(name))
            .or((has_value && !takes.contains(&"value")).then_some("value"))
        {
            Some(name) => Err(Error::invalid_argument(format!(
                "{operation} does not take `{name}`, only: {}",
                takes.join(", ")
            ))),
            None => Ok(edit),
        }
    }
}
