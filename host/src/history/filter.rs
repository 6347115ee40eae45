//! Chooses changes by what the user said. Listing, clearing and undoing all choose in this one way.

use super::{
    Change, History,
    folders::{Place, Presence},
    step::{Step, is_in_trash},
};
use crate::{
    config::{expand_home, fold_path},
    disk, text,
    wit::Error,
};
use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

/// A change must pass every part that is given.
#[derive(Default, PartialEq)]
pub struct Filter {
    pub change: Option<i64>,
    pub plugin: Option<String>,
    pub who: Option<String>,
    /// Milliseconds since the Unix epoch.
    pub since: Option<i64>,
    /// A file or a folder that the change touched, as it was typed. It may be relative to the grant.
    pub path: Option<PathBuf>,
    /// Resolved. The change lies wholly inside these.
    pub folders: Vec<PathBuf>,
}

fn folded(path: &Path) -> PathBuf {
    fold_path(&path.to_string_lossy()).into()
}

impl Filter {
    /// The test for a change. It has looked at the disk already.
    pub fn matcher(&self) -> impl Fn(&Change) -> bool {
        let wanted = self
            .path
            .as_ref()
            .map(|path| (folded(&disk::resolve(&expand_home(path))), folded(path)));
        // The changes of a folder that is away are not those of another folder that has taken its path.
        let is_taken =
            |folder: &PathBuf| Place::of(folder).is_some_and(|place| place.has_entries());
        let folders: Vec<_> = self
            .folders
            .iter()
            .map(|folder| (folder, is_taken(folder)))
            .collect();
        move |change| {
            let is_touched = |step: &Step| {
                wanted.iter().all(|(absolute, relative)| {
                    step.paths().map(Path::new).any(|path| {
                        let own = folded(path);
                        folded(&step.top.join(path)).starts_with(absolute)
                            || own.starts_with(relative)
                            || own.with_extension("") == *relative
                    })
                })
            };
            let is_inside = |step: &Step| {
                step.paths().filter(|path| !is_in_trash(path)).all(|path| {
                    folders.iter().any(|(folder, is_taken)| {
                        step.top.join(path).starts_with(folder)
                            && !(*is_taken
                                && step.presence == Presence::Away
                                && folder.starts_with(&step.top))
                    })
                })
            };
            self.change.is_none_or(|id| id == change.id)
                && self.plugin.iter().all(|plugin| *plugin == change.plugin)
                && self.who.iter().all(|who| *who == change.who)
                && self.since.is_none_or(|since| change.time >= since)
                && change.steps.iter().any(is_touched)
                && (folders.is_empty() || change.shown_steps().all(is_inside))
        }
    }
}

impl History {
    /// The first `limit` of the finished changes that pass the filter and `also`, newest first.
    pub fn find(
        &self,
        filter: &Filter,
        limit: usize,
        also: impl Fn(&Change) -> bool,
    ) -> Result<Vec<Change>, Error> {
        let (mut found, passes) = (vec![], filter.matcher());
        self.changes(filter.change.map(|id| id.saturating_add(1)), |change| {
            found.extend((passes(&change) && also(&change)).then_some(change));
            found.len() < limit && filter.change.is_none()
        })?;
        found.truncate(limit);
        Ok(found)
    }

    /// What `notedock undo` takes back: the change with the number, all those of an author or since a
    /// time, or else the latest.
    pub fn to_undo(&self, filter: &Filter) -> Result<Vec<Change>, Error> {
        if filter.change.is_some() {
            return self.find(filter, 1, |_| true);
        }
        if filter.since.is_none() && filter.who.is_none() {
            return self.find(filter, 1, Change::is_standing_edit);
        }
        let mut changes = self.find(filter, usize::MAX, |_| true)?;
        // An undo of one of these has cancelled it out.
        let ids: HashSet<_> = changes.iter().map(|change| change.id).collect();
        changes.retain(|change| {
            change.is_standing_edit()
                || !change.undone && !change.undoes.iter().all(|id| ids.contains(id))
        });
        Ok(changes)
    }

    /// What `notedock history clear` forgets. A relative path must not stand for files in several folders.
    pub fn to_clear(&self, filter: &Filter) -> Result<Vec<Change>, Error> {
        let changes = self.find(filter, usize::MAX, |_| true)?;
        let steps = changes.iter().flat_map(|change| &change.steps);
        let tops = BTreeSet::from_iter(steps.map(|step| &step.top));
        match &filter.path {
            Some(path) if expand_home(path).is_relative() && tops.len() > 1 => {
                Err(Error::InvalidArgument(format!(
                    "nothing was cleared, because `{}` has changes in several folders: {}. Give its full path, or --notes",
                    path.display(),
                    super::listed(tops.into_iter().map(|top| text::path(top)).collect(), 10),
                )))
            }
            _ => Ok(changes),
        }
    }
}
