//! Editing one note.

use std::time::Duration;

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, ErrorKind, Result, clock, history, json, settings, tool};
use serde_json::Value;

use super::backlinks::{all_keys, links_and_aliases};
use super::bulk::Batch;
use super::create::check_format;
use super::expand::{EXPANDED, MARK};
use super::operation::{Arguments, typed_value, value_schema};
use super::read::PART;
use super::{breakage, check_version, given, refused, with_change, with_encoding, with_notices};
use crate::edit::{Edit, Edited, apply, apply_to_data, unified};
use crate::ids::{self, Kind};
use crate::links::RenamedHeading;
use crate::template::unrun_code;
use crate::text::{self, View, digest, readable};
use crate::vault::{NEED, Vault};

/// Ends a version to say that a rewrite is meant to drop much of a long note.
const WHOLE: &str = "-whole";
/// Each conflict means that another write landed, so this many writers at once all succeed.
const ATTEMPTS: u32 = 1000;

/// Change a note and nothing else in it. Gives a diff and the new version. Operations:
/// append, prepend (text, section?); replace (old, text; old must be unique unless all); replace_section (section, text);
/// rename_heading (section, text; links follow); set_property, add_to_list, remove_from_list (key, value); remove_property (key);
/// add_tag, remove_tag (tag); rewrite (text, version; the whole note). Adding to a missing daily:, weekly: or monthly: note makes it.
#[tool(title = "Edit a note", destructive, when = settings::writable(NEED))]
#[expect(
    clippy::too_many_arguments,
    reason = "one flat schema, which every client accepts"
)]
pub fn edit_note(
    id: String,
    #[arg(extra = json!({"enum": [
        "append", "prepend", "replace", "replace_section", "rename_heading", "set_property", "remove_property",
        "add_to_list", "remove_from_list", "add_tag", "remove_tag", "rewrite",
    ]}))]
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
    #[arg(extra = value_schema())] value: Option<Value>,
    /// From reading the note. If the note has changed since, nothing is written.
    version: Option<String>,
    /// Only show the diff.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    if operation == "rename_heading" {
        history::all_or_nothing();
    }
    let vault = Vault::open()?;
    let value = typed_value(&vault, &key, value);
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
    match edit {
        Edit::RenameHeading { .. } => return rename_heading(&vault, &id, &edit, version, dry_run),
        Edit::Rewrite { .. } => check_rewritable(version)?,
        _ => {}
    }
    edit_one(&vault, &id, &edit, version, dry_run)
}

fn check_rewritable(version: Option<&str>) -> Result<()> {
    Err(Error::invalid_argument(match version {
        None => "rewrite needs `version`. Read the note, and pass the version that comes with it",
        Some(version) if version.ends_with(PART) => {
            "that `version` came with one section, and rewrite replaces the whole note. Use replace_section, or read the whole note"
        }
        Some(version) if version.ends_with(EXPANDED) => {
            "that `version` came with other notes' text in place of the embeds, which a rewrite would copy into this one. Read the note without `expand`"
        }
        Some(_) => return Ok(()),
    }))
}

/// What `edit` makes of the file at `path`.
pub fn edited(path: &str, bytes: &[u8], edit: &Edit) -> Result<Edited, String> {
    if ids::kind(path) == Kind::Markdown {
        let edited = apply(bytes, edit)?;
        let marks = |bytes| memchr::memmem::find_iter(bytes, MARK).count();
        if marks(&edited.bytes) > marks(bytes) {
            return Err(
                "`text` has embeds as `expand` shows them. Write each as its `![[link]]`".into(),
            );
        }
        return Ok(edited);
    }
    if !matches!(
        edit,
        Edit::Replace { .. } | Edit::ReplaceAll { .. } | Edit::Rewrite { .. }
    ) {
        return Err(format!(
            "that operation is for Markdown notes. Change {path} with replace or rewrite"
        ));
    }
    let edited = apply_to_data(bytes, edit)?;
    // A file that is broken already may be repaired in steps.
    if check_format(path, &readable(bytes)).is_ok() {
        check_format(path, &readable(&edited.bytes))?;
    }
    Ok(edited)
}

pub fn edit_one(
    vault: &Vault,
    id: &str,
    edit: &Edit,
    version: Option<&str>,
    dry_run: bool,
) -> Result<Value> {
    let is_addition = matches!(edit, Edit::Append { .. } | Edit::Prepend { .. });
    let periodic = vault
        .periodic_note(id)
        .filter(|_| is_addition && version.is_none());
    let path = match vault.look_up(id, false)? {
        Some(path) => path,
        None if periodic.is_some() => match vault.place(id, None) {
            // Another call has just made it.
            Err(error) if error.kind() == ErrorKind::Conflict => vault.find(id)?,
            placed => placed?,
        },
        None => return Err(vault.not_found(id)),
    };
    retrying(|| {
        let (bytes, is_new) = match (vault.folder.read(&path), &periodic) {
            (Err(error), Some(note)) if error.kind() == ErrorKind::NotFound => {
                (vault.new_periodic_text(note)?.into_bytes(), true)
            }
            (bytes, _) => (bytes?, false),
        };
        let current = text::version(&bytes);
        if let Some(Err(stale)) = version.map(|version| check_version(version, &current)) {
            return Ok(Err(stale));
        }
        let mut edited = edited(&path, &bytes, edit).map_err(refused)?;
        let is_meant = version.is_some_and(|version| version.ends_with(WHOLE));
        if let Some(page) = edited.lost_page.filter(|_| !is_meant) {
            return Err(Error::invalid_argument(format!(
                "this note is read in pages, and `text` lacks most of page {page}, so nothing was written. To change a part, \
                 use replace or replace_section. Only to discard all that `text` lacks, pass the version \"{current}{WHOLE}\""
            )));
        }
        let is_changed = edited.bytes != bytes;
        edited
            .notices
            .extend(breakage::of_edit(vault, &path, &edited)?);
        edited.notices.extend(
            is_changed
                .then(|| breakage::of_hard_link(vault, &path))
                .flatten(),
        );
        edited
            .notices
            .extend(is_new.then(|| unrun_code(&readable(&bytes))).flatten());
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
        let mut reply = reply(vault, &path, (&bytes, &edited), dry_run);
        if is_new {
            reply["created"] = (!dry_run).into();
        }
        Ok(Ok(reply))
    })?
}

fn reply(vault: &Vault, path: &str, (before, edited): (&[u8], &Edited), dry_run: bool) -> Value {
    let version = text::version(if dry_run { before } else { &edited.bytes });
    let reply = json!({
        "id": vault.id(path), "uri": vault.uri(path), "version": version, "diff": edited.diff, "written": edited.bytes != before && !dry_run,
    });
    with_notices(with_change(with_encoding(reply, before)), &edited.notices)
}

fn rename_heading(
    vault: &Vault,
    id: &str,
    edit: &Edit,
    version: Option<&str>,
    dry_run: bool,
) -> Result<Value> {
    let (found, files) = (vault.find(id)?, vault.files()?);
    let path = files.stored(&found).unwrap_or(&found);
    let bytes = vault.folder.read(path)?;
    version
        .map(|version| check_version(version, &text::version(&bytes)))
        .transpose()?;
    let mut edited = edited(path, &bytes, edit).map_err(refused)?;
    let (before, after) = (View::new(&bytes).text, View::new(&edited.bytes).text);
    let (renamed, mut batch) = (
        RenamedHeading::new(&files, path, &before, &after),
        Batch::new(vault),
    );
    let others = vault
        .linking_to(all_keys(path, &links_and_aliases(path, &before).1))?
        .into_iter()
        .filter(|source| source != path);
    batch.relink(others, |source, bytes| renamed.relink(source, bytes))?;
    if let Some(own) = renamed.relink(path, &edited.bytes).map_err(refused)? {
        batch.count_links(path, own.count);
        edited.diff = unified(&before, &View::new(&own.bytes).text);
        edited.bytes = own.bytes;
    }
    batch.add(path, Some(&bytes), edited.bytes.clone())?;
    edited.notices.extend(
        batch
            .finish(dry_run)?
            .into_iter()
            .chain(vault.unseen_links())
            .chain(vault.index()?.notice()),
    );
    Ok(batch.with_links(reply(vault, path, (&bytes, &edited), dry_run)))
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
