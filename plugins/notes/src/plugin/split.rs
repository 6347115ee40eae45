//! Moving a section to another note, and merging two notes.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, history, json, settings, tool};
use serde_json::Value;

use super::backlinks::{all_keys, links_and_aliases};
use super::bulk::Batch;
use super::create::name_notices;
use super::{given, refused, with_change, with_notices};
use crate::edit::section::{cut, with_free_labels};
use crate::edit::{Edit, apply, merged, unified, with_text};
use crate::ids::{self, Kind};
use crate::links::MovedPart;
use crate::markdown::Structure;
use crate::text::{Decoded, View, digest};
use crate::vault::{NEED, Vault};

/// Move a section to the end of a new or existing note. Links, embeds, block ids and footnotes follow.
#[tool(title = "Move a section, or merge notes", destructive, when = settings::writable(NEED))]
pub fn move_section(
    id: String,
    /// Without it, the whole note is merged into `to`, and goes to the trash.
    section: Option<String>,
    to: String,
    /// Only show what would change.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    history::all_or_nothing();
    let (vault, section) = (Vault::open()?, given(&section));
    let files = vault.files()?;
    let stored = |path: String| {
        files
            .stored(&path)
            .map_or_else(|| path.clone(), String::from)
    };
    let from = stored(vault.find(&id)?);
    // A path is taken as it stands, even if a note in another folder has that name.
    let path = (ids::stem(&to).is_some() || to.starts_with("./"))
        .then(|| ids::path_key(to.trim_start_matches("./")));
    let is_meant = |found: &String| {
        to.contains("://")
            || path
                .as_ref()
                .is_none_or(|path| *path == ids::path_key(found))
    };
    let existing = vault.look_up(&to, false)?.filter(is_meant).map(stored);
    let is_new = existing.is_none();
    let start = vault
        .periodic_note(&to)
        .filter(|_| is_new)
        .map(|note| vault.new_periodic_text(&note))
        .transpose()?;
    let to = existing.map_or_else(|| vault.place(&to, None), Ok)?;
    if from == to || ids::kind(&from) != Kind::Markdown || ids::kind(&to) != Kind::Markdown {
        return Err(Error::invalid_argument(
            "`id` and `to` must be two different Markdown notes",
        ));
    }
    let source_bytes = vault.folder.read(&from)?;
    let target_bytes = if is_new {
        start.unwrap_or_default().into_bytes()
    } else {
        vault.folder.read(&to)?
    };
    let (source, target) = (View::new(&source_bytes), View::new(&target_bytes));
    // Text that was decoded wrongly must not be saved in another encoding.
    let doubt = Decoded::new(&source_bytes).notice;
    if let Some(doubt) = doubt.as_ref().filter(|_| source.text.contains('\u{fffd}')) {
        return Err(refused(format!(
            "{from} cannot be read whole. {}",
            doubt.trim_end_matches('.')
        )));
    }
    let part = cut(&source.text, section).map_err(refused)?;
    let moving = MovedPart::new(
        &files,
        (&from, &source.text),
        section.map(|_| part.range.clone()),
        (&to, &target.text),
    );

    let mut batch = Batch::new(&vault);
    let mut relinked = |source: &str, home: &str, bytes: &[u8]| {
        let new = moving.relink(source, home, bytes).map_err(refused)?;
        batch.count_links(home, new.as_ref().map_or(0, |new| new.count));
        Ok::<_, Error>(new.map_or_else(|| bytes.to_vec(), |new| new.bytes))
    };
    let (mut notices, mut arrived) = (Vec::from_iter(doubt), relinked(&to, &to, &target_bytes)?);
    // A section starts with its heading, so no part of it is taken for front matter.
    let moved = relinked(
        &from,
        &to,
        if section.is_some() {
            &part.text
        } else {
            &source.text
        }
        .as_bytes(),
    )?;
    let mut moved = String::from_utf8_lossy(&moved).into_owned();
    let rest = section
        .map(|_| {
            relinked(
                &from,
                &from,
                &with_text(&source, part.rest).map_err(refused)?,
            )
        })
        .transpose()?;
    if section.is_none() {
        let view = View::new(&arrived);
        let text = merged(&view.text, &moved, true).map_err(refused)?;
        notices.extend(dropped_properties(&moved, &text));
        (arrived, moved) = (
            with_text(&view, text).map_err(refused)?,
            cut(&moved, None).map_err(refused)?.text,
        );
    }
    if arrived.is_empty() {
        arrived = moved.into_bytes();
    } else if !moved.trim().is_empty() {
        let there = View::new(&arrived).text;
        let is_apart = there.ends_with("\n\n") || Structure::parse(&there).body == there.len();
        let text = if is_apart { "" } else { "\n" }.to_owned() + &with_free_labels(&moved, &there);
        let edited = apply(
            &arrived,
            &Edit::Append {
                text: &text,
                section: None,
            },
        )
        .map_err(refused)?;
        notices.extend(edited.notices);
        arrived = edited.bytes;
    }

    let mut diff = format!(
        "--- {}\n{}",
        vault.id(&to),
        unified(&target.text, &View::new(&arrived).text)
    );
    batch.add(&to, (!is_new).then_some(&target_bytes), arrived)?;
    if let Some(rest) = rest {
        diff += &format!(
            "--- {}\n{}",
            vault.id(&from),
            unified(&source.text, &View::new(&rest).text)
        );
        batch.add(&from, Some(&source_bytes), rest)?;
    }
    let mut others = [
        vault.linking_to(
            [
                all_keys(&from, &links_and_aliases(&from, &source.text).1),
                all_keys(&to, &[]),
            ]
            .concat(),
        )?,
        vault.bases(&files)?,
    ]
    .concat();
    others.sort_unstable();
    others.dedup();
    batch.relink(
        others
            .into_iter()
            .filter(|path| *path != from && *path != to),
        |path, bytes| moving.relink(path, path, bytes),
    )?;
    notices.extend(batch.finish(dry_run)?);

    let mut reply = json!({"id": vault.id(&to), "uri": vault.uri(&to), "from": vault.id(&from), "moved": !dry_run, "created": is_new && !dry_run, "diff": diff});
    if section.is_none() && !dry_run {
        reply["trash"] = vault
            .folder
            .trash(&from, Expect::Sha256(&digest(&source_bytes)))?
            .into();
    }
    notices.extend(
        name_notices(&to)
            .into_iter()
            .filter(|_| is_new)
            .chain(vault.unseen_links())
            .chain(vault.index()?.notice()),
    );
    Ok(with_notices(with_change(batch.with_links(reply)), &notices))
}

/// Names the values in `source` for which the note that it was merged into has kept its own.
fn dropped_properties(source: &str, merged: &str) -> Option<String> {
    let (mut dropped, kept) = (
        Structure::parse(source).properties,
        Structure::parse(merged).properties,
    );
    let has = |key: &str, value: &String| {
        kept.iter().any(|own| {
            own.key == key
                && own
                    .values
                    .iter()
                    .any(|own| ids::key(own) == ids::key(value))
        })
    };
    dropped.retain(|property| {
        !property
            .values
            .iter()
            .all(|value| has(&property.key, value))
    });
    let named = Vec::from_iter(dropped.iter().map(|property| {
        format!(
            "{}: {}",
            property.key,
            crate::text::shortened(&property.values.join(", "), 80)
        )
    }));
    (!named.is_empty()).then(|| {
        format!(
            "`to` keeps its own values, so these are only in the trashed note: {}.",
            named.join("; ")
        )
    })
}
