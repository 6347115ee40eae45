//! Finds the folder that a step was taken in, after it was renamed, mounted again or restored.
//!
//! A path does not say which folder is there, and neither do the names of its files. So a folder is
//! known by its inode and its creation time. A restored copy has neither, and is known by holding the
//! very bytes that the history saw written. The first place is never forgotten: a folder that comes
//! back takes its history back from any copy.

use super::{
    Change, History,
    step::{Hash, Step, hash, is_in_trash},
    undo::Disk,
};
use crate::{
    folder::{Top, has_visible_entry},
    platform, text,
    wit::Error,
};
use cap_fs_ext::MetadataExt;
use std::{
    collections::{BTreeSet, HashMap, hash_map::Entry},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

/// How many of the files that were changed last are compared with those of a possible copy.
const FILES_COMPARED: usize = 32;

/// One particular folder, at one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub path: PathBuf,
    /// `INODE`, or `INODE@CREATED` where the file system keeps that time. The device is left out, since
    /// its number changes between mounts. Empty if the first format's folder was away at the migration.
    pub identity: String,
}

/// A folder that has steps in the history.
pub struct Folder {
    pub id: i64,
    pub first: Place,
    /// Where it, or a copy of it, was found while it was not in its first place.
    pub later: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Here,
    /// Only a copy at another path is known. The folder itself may still come back.
    Copy,
    Away,
}

impl Place {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = platform::metadata(path)
            .ok()
            .filter(|found| found.is_dir())?;
        let created = metadata.created().ok();
        let created = created.and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
        let identity = match created.filter(|time| !time.is_zero()) {
            Some(time) => format!("{}@{}", metadata.ino(), time.as_nanos()),
            None => metadata.ino().to_string(),
        };
        Some(Self {
            path: path.into(),
            identity,
        })
    }

    /// An unmounted drive leaves an empty folder behind.
    pub fn has_entries(&self) -> bool {
        Top::open(&self.path).is_ok_and(|top| has_visible_entry(&top.dir))
    }

    fn is_present(&self) -> bool {
        match self.identity.as_str() {
            "" => self.has_entries(),
            _ => Self::of(&self.path).as_ref() == Some(self),
        }
    }

    /// An inode alone proves nothing at another path, since inodes are used again.
    fn is_renamed(&self, earlier: &Self) -> bool {
        self.identity == earlier.identity && self.identity.contains('@')
    }
}

impl Folder {
    fn last_place(&self) -> &Place {
        self.later.as_ref().unwrap_or(&self.first)
    }

    fn whereabouts(&self) -> (&Path, Presence) {
        if self.first.is_present() {
            return (&self.first.path, Presence::Here);
        }
        match self.later.as_ref().filter(|later| later.is_present()) {
            Some(later) if later.is_renamed(&self.first) || later.path == self.first.path => {
                (&later.path, Presence::Here)
            }
            Some(later) => (&later.path, Presence::Copy),
            None => (&self.last_place().path, Presence::Away),
        }
    }
}

/// Gives the steps that come from the store their folder's present path. It looks for each folder once.
#[derive(Default)]
pub(super) struct Locator(HashMap<i64, (PathBuf, Presence)>);

impl Locator {
    pub fn locate(&mut self, history: &History, mut change: Change) -> Result<Change, Error> {
        for step in &mut change.steps {
            if let Entry::Vacant(unknown) = self.0.entry(step.folder) {
                unknown.insert(history.find_folder(step.folder)?);
            }
            (step.top, step.presence) = self.0[&step.folder].clone();
        }
        Ok(change)
    }
}

impl History {
    fn find_folder(&self, id: i64) -> Result<(PathBuf, Presence), Error> {
        let look = || {
            let folders = self.with_store(|store| store.folders())?;
            let folder = folders.iter().find(|folder| folder.id == id);
            // It is missing only if its changes were cleared just now.
            let (path, presence) =
                folder.map_or((Path::new(""), Presence::Away), Folder::whereabouts);
            Ok((path.to_owned(), presence))
        };
        match look()? {
            (path, Presence::Away) => self.recognize(&path).and_then(|()| look()),
            found => Ok(found),
        }
    }

    /// Gives the folder at `path` the history of each folder that is away, and that it is or is a copy of.
    pub fn recognize(&self, path: &Path) -> Result<(), Error> {
        let Some(here) = Place::of(path).filter(|_| self.exists()) else {
            return Ok(());
        };
        let mut folders = self.with_store(|store| store.folders())?;
        // A folder that had a history beside another's is not a restored copy of it.
        let may_be_copy = folders.iter().all(|folder| folder.first != here);
        folders.retain(|folder| folder.whereabouts().1 != Presence::Here);
        while let Some(last) = folders.first().map(|folder| folder.last_place().clone()) {
            let group: Vec<_> = folders
                .extract_if(.., |folder| *folder.last_place() == last)
                .collect();
            // The folder itself takes its history back from a copy, but a second copy does not.
            let is_copy =
                may_be_copy && !last.is_present() && self.holds_the_work_of(&here, &group)?;
            for mut folder in group {
                if is_copy || here.is_renamed(&last) || here.is_renamed(&folder.first) {
                    folder.later = Some(here.clone());
                    self.with_store(|store| store.save_folder(&folder))?;
                }
            }
        }
        Ok(())
    }

    /// Whether files at `place` have bytes that steps gave them: half of those compared, or any one if
    /// the path is the same as before. The `folders` were all last seen in one place.
    fn holds_the_work_of(&self, place: &Place, folders: &[Folder]) -> Result<bool, Error> {
        let mut steps = vec![];
        for folder in folders {
            steps.extend(self.with_store(|store| store.latest_steps_in(folder))?);
        }
        steps.sort_unstable_by_key(|step| std::cmp::Reverse(step.id));
        let (mut disk, mut same, mut different) = (Disk::default(), 0, 0);
        for (path, versions) in written_versions(&steps) {
            match disk.hash(&place.path, path) {
                Ok(Some(found)) if versions.contains(&found) => same += 1,
                // Backups often leave the trash out.
                _ if is_in_trash(path) => {}
                _ => different += 1,
            }
        }
        Ok(same > 0 && (same >= different || folders[0].last_place().path == place.path))
    }

    /// Says which folders have changes but are not found, and what to do about that. None if all are found.
    pub fn about_lost_folders(&self) -> Option<(String, &'static str)> {
        let folders = self
            .exists()
            .then(|| self.with_store(|store| store.folders()))?;
        let lost = (folders.iter().flatten())
            .filter_map(|folder| self.find_folder(folder.id).ok())
            .filter(|(_, presence)| *presence == Presence::Away);
        let paths = BTreeSet::from_iter(lost.map(|(path, _)| text::path(&path)));
        (!paths.is_empty()).then(|| {
            let paths = super::listed(Vec::from_iter(paths), 10);
            (
                format!("the history has changes in folders that are gone or have been replaced: {paths}"),
                "If one has moved or was restored, run `notedock history relocate OLD NEW`, where the two paths may be the same. \
                 If it is gone for good, `notedock history clear OLD` forgets its changes.",
            )
        })
    }

    /// Takes the user's word that what was at or under `from` is now at `to`. Gives the number of folders.
    pub fn relocate(&self, from: &Path, to: &Path) -> Result<usize, Error> {
        if !self.exists() {
            return Ok(0);
        }
        let mut folders = self.with_store(|store| store.folders())?;
        let rest = |folder: &Folder| {
            let mut places = [&folder.first, folder.last_place()].into_iter();
            places.find_map(|place| Some(place.path.strip_prefix(from).ok()?.to_owned()))
        };
        folders.retain(|folder| rest(folder).is_some());
        // Another folder may have taken the old path, and keeps its own history.
        let is_lost = |folder: &Folder| folder.whereabouts().1 != Presence::Here;
        if folders.iter().any(is_lost) {
            folders.retain(is_lost);
        }
        for folder in &mut folders {
            let path: PathBuf = to
                .join(rest(folder).unwrap_or_default())
                .components()
                .collect();
            let missing = || Error::NotFound(format!("{} is not a folder", text::path(&path)));
            (folder.first, folder.later) = (Place::of(&path).ok_or_else(missing)?, None);
        }
        self.with_store(|store| {
            folders
                .iter()
                .try_for_each(|folder| store.save_folder(folder))
        })?;
        Ok(folders.len())
    }
}

/// The latest files that these steps, newest first, left in place, each with every version that they
/// gave it. An empty file tells nothing of its folder.
fn written_versions(steps: &[Step]) -> Vec<(&str, Vec<Hash>)> {
    let (mut files, mut vacated) = (Vec::<(&str, Vec<Hash>)>::new(), vec![]);
    let empty = hash(b"");
    for step in steps.iter().filter(|step| step.action.is_on_file()) {
        let path = step.to.as_deref().unwrap_or(&step.path);
        if let Some(version) = step.after.filter(|version| *version != empty) {
            match files.iter().position(|(known, _)| *known == path) {
                Some(at) => files[at].1.push(version),
                None if files.len() < FILES_COMPARED && !vacated.contains(&path) => {
                    files.push((path, vec![version]))
                }
                None => {}
            }
        }
        if step.to.is_some() || step.after.is_none() {
            vacated.push(step.path.as_str());
        }
    }
    files
}
