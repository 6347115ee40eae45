//! Moving a note, an attachment or a folder.

use notedock_sdk::files::Expect;
use notedock_sdk::{Error, Result, history, json, settings, tool};
use serde_json::Value;

use super::bulk::{Progress, add_links, rewrite_file};
use super::create::name_notices;
use super::{with_change, with_notices};
use crate::ids::{self, Kind, extension, file_name, key, under};
use crate::links::{Files, Move, link_keys, name_key};
use crate::vault::{NEED, Vault};

/// Move or rename a note, an attachment or a folder, and fix the links in notes and canvases. Never overwrites.
#[tool(title = "Move or rename", destructive, when = settings::writable(NEED))]
pub fn move_note(
    /// End a folder with /.
    id: String,
    /// The new id, or a folder ending in /.
    to: String,
    /// Only show what would change.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    history::all_or_nothing();
    let vault = Vault::open()?;
    let files = vault.files()?;
    let Route {
        from,
        to,
        is_folder,
        mut notices,
    } = Route::new(&vault, &files, &id, &to)?;
    let moving = Move::new(&files, &from, &to, vault.folder.narrowed());
    let mut moved: Vec<(&str, String)> = files
        .paths()
        .filter(|path| under(path, &from).is_some())
        .map(|path| (path, moving.moved(path)))
        .collect();
    moved.sort_unstable();
    for (old, new) in &moved {
        if let Some(other) = files.stored(new).filter(|other| other != old) {
            return Err(Error::conflict(format!(
                "{other} already exists, and is never overwritten. Choose another `to`"
            )));
        }
    }

    // Nothing moves unless every link can follow.
    let sources = sources(&vault, &files, &from, &moved)?;
    let (mut planned, mut progress) = (Vec::new(), Progress::of(2 * sources.len() + moved.len()));
    let failed = |source: &str, error: Error| {
        error.context(format!(
            "nothing was moved, since a link in {source} cannot follow"
        ))
    };
    for source in sources {
        let relinked = vault.folder.read(&source).and_then(|bytes| {
            moving
                .relink(&source, &bytes)
                .map_err(Error::invalid_argument)
        });
        if let Some(relinked) = relinked.map_err(|error| failed(&source, error))? {
            planned.push((source, relinked.count));
        }
        progress.step("Reading links");
    }
    let old_id = vault.id(&from);
    if !dry_run {
        for (old, new) in &moved {
            vault.folder.rename(old, new, Expect::Anything)?;
            progress.step("Moving files");
        }
        for (source, count) in &mut planned {
            *count = rewrite_file(&vault, &moving.moved(source), |bytes| {
                moving.relink(source, bytes)
            })
            .map_err(|error| failed(source, error))?;
            progress.step("Fixing links");
        }
        if is_folder && !vault.folder.remove_empty_folder(&from).unwrap_or(false) {
            notices.push(format!(
                "The folder {from:?} stays, with files that are hidden or out of reach."
            ));
        }
    }

    let mut reply = json!({"id": vault.id(&to)});
    if is_folder {
        reply["files"] = moved.len().into();
    } else if ids::is_text(&to) {
        reply["uri"] = vault.uri(&to).into();
    }
    reply["from"] = old_id.into();
    reply["moved"] = (!dry_run).into();
    let links = planned
        .iter()
        .map(|(source, count)| (moving.moved(source), *count));
    add_links(&vault, &mut reply, &Vec::from_iter(links));
    notices.extend(name_notices(&to));
    notices.extend(vault.named_in_settings(&from));
    notices.extend(vault.unseen_links());
    notices.extend(
        vault
            .index()?
            .notice()
            .map(|skipped| skipped + " Links there are not fixed."),
    );
    Ok(with_notices(with_change(reply), &notices))
}

/// The notes whose links may have to change: those that move, then those that name what moves.
fn sources(
    vault: &Vault,
    files: &Files,
    from: &str,
    moved: &[(&str, String)],
) -> Result<Vec<String>> {
    // A link with a new name may lead to another note now, and must go on doing so.
    let paths = moved
        .iter()
        .flat_map(|(old, new)| [*old, new])
        .chain([from]);
    let mut names: Vec<String> = paths.flat_map(link_keys).collect();
    names.extend(ids::page_name(from).map(|page| name_key(&page)));
    names.sort_unstable();
    names.dedup();
    let mut others = [vault.linking_to(names)?, vault.bases(files)?].concat();
    others.retain(|source| under(source, from).is_none());
    others.sort_unstable();
    others.dedup();
    let own = moved
        .iter()
        .filter(|(old, _)| ids::is_text(old))
        .map(|(old, _)| old.to_string());
    Ok(own.chain(others).collect())
}

/// From where to where, both as the disk spells them.
struct Route {
    from: String,
    to: String,
    is_folder: bool,
    notices: Vec<String>,
}

impl Route {
    fn new(vault: &Vault, files: &Files, id: &str, to: &str) -> Result<Self> {
        let has_slash = id.ends_with('/');
        let name = vault.names(id.trim_end_matches('/'))?.swap_remove(0);
        let file = if has_slash {
            None
        } else {
            vault.look_up(id, true)?
        };
        let folder = files.stored_folder(&name);
        let inside = |from: &str| {
            (to.ends_with('/') && !to.starts_with('/')).then(|| format!("{to}{}", file_name(from)))
        };
        let route = match (file, folder) {
            (Some(file), _) => {
                let unlisted = || {
                    Error::invalid_argument(format!(
                        "{file} is reached through a symbolic link. Give the path of the file itself"
                    ))
                };
                let from = files.stored(&file).ok_or_else(unlisted)?.to_owned();
                let to = file_destination(
                    vault,
                    &from,
                    &inside(&from).unwrap_or_else(|| to.to_owned()),
                )?;
                let notice = folder.map(|folder| {
                    format!(
                        "This is about the file {from}. For the folder, give the id \"{folder}/\"."
                    )
                });
                Self {
                    to: files.in_stored_folders(&to),
                    from,
                    is_folder: false,
                    notices: Vec::from_iter(notice),
                }
            }
            (None, Some(from)) => {
                let bare = to.trim_end_matches('/');
                // `old/` to `new/` renames, unless there is a `new` to move into.
                let renames = has_slash
                    && bare != "."
                    && files.stored_folder(bare).is_none_or(|there| there == from);
                let to = inside(from)
                    .filter(|_| !renames)
                    .unwrap_or_else(|| bare.to_owned());
                let to = folder_destination(vault, files, from, &to)?;
                Self {
                    from: from.to_owned(),
                    to,
                    is_folder: true,
                    notices: Vec::new(),
                }
            }
            (None, None) if has_slash => {
                return Err(Error::not_found(format!(
                    "the folder {name:?} was not found, or has no files"
                )));
            }
            (None, None) => return Err(vault.not_found(id)),
        };
        if route.to == route.from {
            return Err(Error::invalid_argument(
                "`to` is where it already is. Give another id",
            ));
        }
        Ok(route)
    }
}

/// A file keeps its kind, so `to` may leave the extension out.
fn file_destination(vault: &Vault, from: &str, to: &str) -> Result<String> {
    let mut name =
        ids::new_name(&vault.undated(to), &vault.scheme).map_err(Error::invalid_argument)?;
    if ids::kind(from) == Kind::Markdown {
        let is_other_kind = matches!(ids::kind(&name), Kind::Canvas | Kind::Base);
        return vault.place(
            &if is_other_kind {
                name + ".md"
            } else {
                to.to_owned()
            },
            Some(from),
        );
    }
    if let Some(own) = extension(from).filter(|own| Some(own) != extension(&name).as_ref()) {
        name = format!("{name}.{own}");
    }
    Ok(name)
}

fn folder_destination(vault: &Vault, files: &Files, from: &str, to: &str) -> Result<String> {
    let typed = ids::new_name(to, &vault.scheme).map_err(Error::invalid_argument)?;
    let to = files
        .stored_folder(&typed)
        .filter(|there| *there != from)
        .map_or_else(|| files.in_stored_folders(&typed), str::to_owned);
    if under(&to, from).is_some_and(|rest| !rest.is_empty()) {
        return Err(Error::invalid_argument(
            "a folder cannot move into itself. Give another `to`",
        ));
    }
    // Moving its files one by one would leave the folder's own name as it is.
    if to != from
        && key(&to) == key(from)
        && files.stored_folder(&to) == Some(from)
        && vault.is_folder(&to)
    {
        return Err(Error::invalid_argument(
            "this disk takes both names for the same folder. Move it to a third name first",
        ));
    }
    if let Some(skipped) = vault.folder.walk(from)?.skipped.first() {
        return Err(Error::other(format!(
            "nothing was moved, since {} would stay behind: {}",
            skipped.path, skipped.reason
        )));
    }
    Ok(to)
}
