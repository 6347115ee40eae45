//! Walks a granted folder in the byte order of its paths.

use crate::{
    folder::{self, ScopedDir},
    platform,
    scope::Inside,
    wit::{
        Error,
        files::{Entry, Page, Skipped},
    },
};
use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::{Dir, DirEntry, FileType, Metadata};
use rayon::prelude::*;
use std::{io, ops::ControlFlow};

pub const PAGE: usize = 2000;
/// Asking the system about each file takes most of a walk, so a large folder's files are asked about on all cores.
const FEWEST_IN_PARALLEL: usize = 256;
const LOOKED_UP_AT_ONCE: usize = 1024;
const MAX_DEPTH: usize = 100;
/// The folder that makes its parent an Obsidian vault.
pub const OBSIDIAN: &str = ".obsidian";
const IN_ICLOUD: &str = "it is in iCloud, and not on this computer";

pub enum Found<'a> {
    /// Comes before the folder is read, so that a watch on it misses nothing.
    Folder(&'a str),
    /// A folder that has Obsidian's settings.
    Vault(&'a str),
    File {
        entry: Entry,
        is_online_only: bool,
    },
    /// Something that no plugin could read.
    Skipped(Skipped),
    /// A file or folder that cannot be read now. What it held may still be there.
    Unreadable(Skipped),
}

pub struct Walk<'a> {
    pub scoped: &'a ScopedDir,
    /// Only paths after this one are found.
    pub after: &'a str,
    pub visit: &'a mut dyn FnMut(Found<'_>) -> ControlFlow<()>,
}

pub fn page(scoped: &ScopedDir, top: &Inside, after: &str) -> Result<Page, Error> {
    let mut page = Page {
        entries: vec![],
        skipped: vec![],
        next: None,
    };
    let visit = &mut |found: Found<'_>| {
        let last = page.entries.len() + page.skipped.len() + 1 >= PAGE;
        match found {
            Found::Folder(_) | Found::Vault(_) => {}
            Found::Skipped(skipped) | Found::Unreadable(skipped) => page.skipped.push(skipped),
            Found::File { entry, .. } => {
                page.next = last.then(|| entry.path.clone());
                page.entries.push(entry);
            }
        }
        page.next
            .as_ref()
            .map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    };
    let top = top.as_str();
    let dir = scoped
        .top
        .enter(top)
        .map_err(|error| folder::failure(top, &error))?;
    let _ = Walk {
        scoped,
        after,
        visit,
    }
    .folder(Ok(dir), top);
    Ok(page)
}

impl Walk<'_> {
    /// Finds whatever is at `path` now: a file, all under a folder, or nothing.
    pub fn at(&mut self, path: &Inside) {
        let (folder, name) = path.split();
        let dir = match self.scoped.top.enter(folder) {
            Ok(dir) => dir,
            // A folder on the way has become a file or a link.
            Err(_) if self.is_no_folder(folder) => return,
            Err(error) => {
                let _ = self.failed(path.as_str(), &error);
                return;
            }
        };
        let _ = match dir.symlink_metadata(name) {
            _ if name.is_empty() => self.folder(Ok(dir), ""),
            Ok(metadata) if metadata.is_dir() => {
                self.folder(dir.open_dir_nofollow(name), path.as_str())
            }
            Err(_) if dir.symlink_metadata(folder::placeholder(name)).is_ok() => {
                self.unreadable(path.as_str(), IN_ICLOUD)
            }
            metadata => self.other(path.as_str().into(), metadata),
        };
    }

    fn folder(&mut self, dir: io::Result<Dir>, path: &str) -> ControlFlow<()> {
        if path.matches('/').count() >= MAX_DEPTH {
            return self.skip(path, &format!("it lies more than {MAX_DEPTH} folders deep"));
        }
        (self.visit)(Found::Folder(path))?;
        let listed = dir.and_then(|dir| Ok((dir.entries()?.collect::<io::Result<Vec<_>>>()?, dir)));
        let (entries, dir) = match listed {
            Ok(listed) => listed,
            Err(error) => return self.failed(path, &error),
        };
        if let Err(error) = self.check_mounted(path, &dir, &entries) {
            return self.unreadable(path, &error.into_text());
        }
        if entries.iter().any(|entry| entry.file_name() == OBSIDIAN) {
            (self.visit)(Found::Vault(path))?;
        }
        let prefix = if path.is_empty() {
            String::new()
        } else {
            format!("{path}/")
        };
        // A folder sorts as its name and a slash, which is where the paths under it belong.
        let mut children: Vec<_> = (entries.iter())
            .map(|entry| {
                let kind = entry
                    .file_type()
                    .ok()
                    .filter(|kind| *kind != FileType::unknown());
                let kind = kind.or_else(|| Some(entry.metadata().ok()?.file_type()));
                let slash = if kind.is_some_and(|kind| kind.is_dir()) {
                    "/"
                } else {
                    ""
                };
                (
                    format!("{prefix}{}{slash}", entry.file_name().to_string_lossy()),
                    entry,
                )
            })
            .filter(|(key, _)| {
                key.as_str() > self.after || key.ends_with('/') && self.after.starts_with(key)
            })
            .collect();
        children.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for chunk in children.chunks(LOOKED_UP_AT_ONCE) {
            let scope = &self.scoped.scope;
            // None for a folder.
            let look_up = |(key, entry): &(String, &DirEntry)| {
                scope.folder(key.trim_end_matches('/'))?;
                Ok((!key.ends_with('/')).then(|| entry.metadata()))
            };
            let looked_up: Vec<Result<_, Error>> = match chunk.len() < FEWEST_IN_PARALLEL {
                true => chunk.iter().map(look_up).collect(),
                false => chunk.par_iter().map(look_up).collect(),
            };
            for ((key, entry), looked_up) in chunk.iter().zip(looked_up) {
                let child = key.trim_end_matches('/');
                let name = &child[prefix.len()..];
                match looked_up {
                    Err(refusal) => self.refused(&prefix, child, &refusal)?,
                    _ if child.contains('\u{fffd}') && entry.file_name().to_str().is_none() => {
                        self.skip(child, "its name is not UTF-8")?
                    }
                    Ok(None) => self.folder(dir.open_dir_nofollow(name), child)?,
                    Ok(Some(metadata)) => self.other(key.clone(), metadata)?,
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Reports what the scope refuses, if the user would miss it.
    fn refused(&mut self, prefix: &str, child: &str, refusal: &Error) -> ControlFlow<()> {
        let name = &child[prefix.len()..];
        if let Some(file) = self.placeholder_for(prefix, name) {
            return self.unreadable(&file, IN_ICLOUD);
        }
        if matches!(refusal, Error::InvalidArgument(_))
            && !name.starts_with('.')
            && self.scoped.scope.leads_to(child)
        {
            let why = platform::name_refusal(name).unwrap_or("its path is too long");
            return self.skip(child, why);
        }
        ControlFlow::Continue(())
    }

    fn is_no_folder(&self, path: &str) -> bool {
        let top = &self.scoped.top.dir;
        let mut folders = std::path::Path::new(path).ancestors();
        folders.any(|folder| {
            top.symlink_metadata(folder)
                .is_ok_and(|found| !found.is_dir())
        })
    }

    /// Has a mount point inside the grant recorded, and refuses one whose drive is not mounted.
    fn check_mounted(&self, path: &str, dir: &Dir, entries: &[DirEntry]) -> Result<(), Error> {
        let ScopedDir { top, presence, .. } = self.scoped;
        let device = |dir: &Dir| dir.dir_metadata().map(|found| found.dev()).ok();
        let is_mount_point = || {
            let own = device(dir);
            own != device(&top.dir)
                && (top.enter(folder::split(path).0)).is_ok_and(|parent| device(&parent) != own)
        };
        let is_hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        match path {
            "" => Ok(()),
            _ if is_mount_point() => presence.confirm(&top.path.join(path), dir),
            _ if entries.iter().all(is_hidden) => presence.check(&top.path.join(path), dir),
            _ => Ok(()),
        }
    }

    /// The file in reach that iCloud has left `name` in place of.
    fn placeholder_for(&self, prefix: &str, name: &str) -> Option<String> {
        let file = format!("{prefix}{}", folder::evicted(name)?);
        self.scoped.scope.file(&file).is_ok().then_some(file)
    }

    fn other(&mut self, path: String, metadata: io::Result<Metadata>) -> ControlFlow<()> {
        if self.scoped.scope.narrowed() && self.scoped.scope.file(&path).is_err() {
            return ControlFlow::Continue(());
        }
        match metadata {
            Ok(metadata) if metadata.is_file() => (self.visit)(Found::File {
                is_online_only: platform::is_online_only(&self.scoped.top.path, &path, &metadata),
                entry: folder::entry(path, &metadata),
            }),
            // What a link in reach leads to is found under its own name.
            Ok(metadata) if metadata.is_symlink() => match self.scoped.resolve(&path) {
                Ok(_) => ControlFlow::Continue(()),
                Err(_) => self.skip(&path, "it is a link that is broken, or leads out of reach"),
            },
            Ok(_) => self.skip(&path, "it is not a regular file"),
            Err(error) => self.failed(&path, &error),
        }
    }

    fn failed(&mut self, path: &str, error: &io::Error) -> ControlFlow<()> {
        match error.kind() {
            io::ErrorKind::NotFound => ControlFlow::Continue(()),
            _ => self.unreadable(path, &error.to_string()),
        }
    }

    fn unreadable(&mut self, path: &str, reason: &str) -> ControlFlow<()> {
        (self.visit)(Found::Unreadable(Skipped {
            path: path.into(),
            reason: reason.into(),
        }))
    }

    fn skip(&mut self, path: &str, reason: &str) -> ControlFlow<()> {
        (self.visit)(Found::Skipped(Skipped {
            path: path.into(),
            reason: reason.into(),
        }))
    }
}
