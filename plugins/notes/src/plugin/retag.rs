//! Renaming a tag in the whole vault.

use notedock_sdk::index::Filter;
use notedock_sdk::{Error, Result, history, json, settings, tool};
use serde_json::Value;

use super::bulk::{Progress, rewrite_file};
use super::{LIST_BYTES, fitting, with_change, with_notices};
use crate::edit::tags;
use crate::ids::kind;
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
    paths.sort_unstable();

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
    let updated = planned
        .iter()
        .map(|(path, count)| json!({"id": vault.id(path), "tags": count}));
    let reply = json!({
        "tag": tag, "to": to, "renamed": !dry_run, "tags": planned.iter().map(|(_, count)| count).sum::<usize>(),
        "notes": planned.len(), "updated": fitting(updated, LIST_BYTES / 2),
    });
    Ok(with_notices(with_change(reply), &vault.notices()?))
}
