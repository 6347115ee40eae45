//! Renaming a tag in the whole vault.

use notedock_sdk::files::Expect;
use notedock_sdk::index::Filter;
use notedock_sdk::{Error, Result, history, json, settings, tool};
use serde_json::Value;

use super::bulk::{Progress, rewrite_file};
use super::{LIST_BYTES, fitting, with_change, with_notices};
use crate::edit::tags;
use crate::ids::{self, kind};
use crate::links::{Files, name_key};
use crate::markdown::dialect;
use crate::text::shortened;
use crate::vault::{NEED, Vault};

/// Rename a tag and those nested under it, in properties and text but not in code. An existing `to` is merged with it.
#[tool(title = "Rename a tag", destructive, when = settings::writable(NEED))]
pub fn rename_tag(
    tag: String,
    to: String,
    /// Only show what would change.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    history::all_or_nothing();
    let (tag, to) = (
        tags::bare(&tag),
        tags::valid(&to).map_err(Error::invalid_argument)?,
    );
    if tag.is_empty() || tag == to {
        return Err(Error::invalid_argument(
            "`tag` and `to` must be two different tags",
        ));
    }
    let vault = Vault::open()?;
    let mut paths = Vec::new();
    vault.scan(
        Filter {
            tag: Some(tag.clone()),
            ..Filter::default()
        },
        |note| paths.push(note.id),
    )?;
    let files = vault.files()?;
    let mut pages = Vec::new();
    if dialect::is_logseq() {
        pages = self::pages(&files, &tag, &to);
        let names = pages.iter().map(|(page, ..)| page.as_str()).chain([&*tag]);
        paths.extend(vault.linking_to(names.map(name_key).collect())?);
    }
    paths.extend(vault.bases(&files)?);
    paths.sort_unstable();
    paths.dedup();

    // Nothing is written unless every note can follow.
    let (mut planned, mut progress) = (Vec::new(), Progress::of(2 * paths.len()));
    let failed = |path: &str, error: Error| {
        error.context(format!(
            "nothing was renamed, since {path} cannot be changed"
        ))
    };
    for path in &paths {
        let renamed = vault.folder.read(path).and_then(|bytes| {
            tags::rename(kind(path), &bytes, &tag, &to).map_err(Error::invalid_argument)
        });
        planned.extend(
            renamed
                .map_err(|error| failed(path, error))?
                .map(|renamed| (path, renamed.count)),
        );
        progress.step("Reading notes");
    }
    if planned.is_empty() {
        return Err(Error::not_found(format!(
            "no note has the tag {:?}. See how it is spelled with {}",
            shortened(&tag, 100),
            settings::public_name("list_tags")
        )));
    }
    for (path, count) in planned.iter_mut().filter(|_| !dry_run) {
        *count = rewrite_file(&vault, path, |bytes| {
            tags::rename(kind(path), bytes, &tag, &to)
        })
        .map_err(|error| failed(path, error))?;
        progress.step("Renaming the tag");
    }
    let mut notices = vault.notices()?;
    notices.extend(
        vault
            .folder
            .has_exclusions()
            .then(|| "Notes that are excluded keep the old tag.".to_owned()),
    );
    for (_, old, new) in pages {
        if files.stored(&new).is_some_and(|other| other != old) {
            notices.push(format!(
                "The tag's page {old} stays, since {new} exists. Merge them with {}.",
                settings::public_name("move_section")
            ));
            continue;
        }
        if !dry_run {
            vault.folder.rename(&old, &new, Expect::Anything)?;
        }
        notices.push(format!(
            "In Logseq a tag is its page, so {old} becomes {new}."
        ));
    }
    let updated = planned
        .iter()
        .map(|(path, count)| json!({"id": vault.id(path), "tags": count}));
    let reply = json!({
        "tag": tag, "to": to, "renamed": !dry_run, "tags": planned.iter().map(|(_, count)| count).sum::<usize>(),
        "notes": planned.len(), "updated": fitting(updated, LIST_BYTES / 2),
    });
    Ok(with_notices(with_change(reply), &notices))
}

/// The name, the path and the new path of the Logseq pages that are `tag` or are nested under it.
fn pages(files: &Files, tag: &str, to: &str) -> Vec<(String, String, String)> {
    let renamed = |path: &str| {
        let page = ids::page_name(path).unwrap_or_else(|| ids::display_name(path).to_owned());
        ids::under(&ids::key(&page), &ids::key(tag))?;
        let steps = to
            .split('/')
            .chain(page.split('/').skip(tag.split('/').count()));
        let folder = &path[..path.len() - ids::file_name(path).len()];
        let new = format!("{folder}{}.md", Vec::from_iter(steps).join("___"));
        Some((page, path.to_owned(), new))
    };
    files
        .paths()
        .filter(|path| kind(path) == ids::Kind::Markdown && ids::is_note(path))
        .filter_map(renamed)
        .collect()
}
