//! The steps that a change is made of, each safe against a crash.

use crate::text;
use cap_std::fs::{Dir, File, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::{
    fs::{RenameFlags, renameat_with},
    io::Errno,
};
use std::{
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt as _, PermissionsExt},
    path::{Path, PathBuf},
};
use xattr::FileExt;

/// What writers that share a state folder agree on.
pub struct Scratch {
    /// New contents wait under this hidden name, beside their file. It is always the same, so the
    /// next write clears what a crash left, and it differs between computers that share a drive.
    pub(super) name: String,
    /// The lock for file systems that cannot lock a folder.
    pub(super) lock: PathBuf,
}

impl Scratch {
    pub fn new(cache: &Path) -> Self {
        let identity = std::fs::metadata(cache)
            .ok()
            .map(|metadata| (metadata.ino(), metadata.created().ok()));
        let name = format!(".notedock-{}.tmp", &text::key((cache, identity))[..12]);
        Self {
            name,
            lock: cache.join("write.lock"),
        }
    }
}

/// Writes the new contents under the scratch name, with the old file's owner, mode and attributes.
pub fn stage(
    dir: &Dir,
    scratch: &str,
    bytes: &[u8],
    old: Option<&(File, Metadata)>,
) -> io::Result<()> {
    dir.remove_file(scratch).ok();
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    let mut file = dir
        .open_with(
            scratch,
            OpenOptions::new().write(true).create_new(true).mode(mode),
        )?
        .into_std();
    file.write_all(bytes)?;
    if let Some((old, metadata)) = old {
        // Not every user or file system may set these, and the contents matter more.
        std::os::unix::fs::fchown(&file, Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| std::os::unix::fs::fchown(&file, None, Some(metadata.gid())))
            .ok();
        let old = old.try_clone()?.into_std();
        for name in old
            .list_xattr()
            .into_iter()
            .flatten()
            .filter(|name| name != "security.capability")
        {
            if let Ok(Some(value)) = old.get_xattr(&name) {
                file.set_xattr(&name, &value).ok();
            }
        }
        // Without set-user-id and its kin, which a write clears too.
        file.set_permissions(std::fs::Permissions::from_mode(metadata.mode() & 0o777))
            .ok();
    }
    file.sync_all()
}

/// Renames, and fails rather than replace.
pub fn rename_new(from: &Dir, name: &str, to: &Dir, new_name: &str) -> io::Result<()> {
    match renameat_with(from, name, to, new_name, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            match from.hard_link(name, to, new_name) {
                Ok(()) => from.remove_file(name),
                // A file system with neither, such as exFAT through FUSE, leaves only a look first.
                Err(_) if to.symlink_metadata(new_name).is_ok() => {
                    Err(ErrorKind::AlreadyExists.into())
                }
                Err(_) => from.rename(name, to, new_name),
            }
        }
        renamed => Ok(renamed?),
    }
}

pub fn make_folder(dir: &Dir, name: &str) -> io::Result<()> {
    match dir.create_dir(name) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => sync(dir),
    }
}

/// A `Dir` cannot be synced as it is, and some file systems cannot sync a folder at all.
pub fn sync(dir: &Dir) -> io::Result<()> {
    match dir.open(".")?.sync_all() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        synced => synced,
    }
}
