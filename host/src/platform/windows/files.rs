//! A file's identity, and the calls for replacing it.

use super::{check, paths::state_folder, wide};
use crate::platform::retry_change;
use cap_std::fs::{Dir, Metadata, MetadataExt};
use std::{
    fs::{self, File},
    io,
    os::windows::{
        fs::OpenOptionsExt,
        io::{AsHandle, AsRawHandle, HandleOrInvalid, OwnedHandle},
    },
    path::{Path, PathBuf},
};
use windows_sys::Win32::{
    Foundation::{ERROR_SHARING_VIOLATION, GENERIC_READ},
    Storage::FileSystem::{
        DELETE, FILE_ADD_FILE, FILE_FLAG_BACKUP_SEMANTICS, FILE_SHARE_DELETE, FILE_SHARE_READ,
        MOVEFILE_WRITE_THROUGH, MoveFileExW, ReOpenFile,
    },
};

/// Opens a file or a folder with only these rights.
pub(super) fn open(path: &Path, rights: u32) -> io::Result<File> {
    File::options()
        .access_mode(rights)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
}

pub(super) fn reopen(file: &File, rights: u32, sharing: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is open for as long as `file` is, and the new one is nobody else's.
    let handle = unsafe {
        HandleOrInvalid::from_raw_handle(ReOpenFile(file.as_raw_handle(), rights, sharing, 0))
    };
    handle.try_into().map_err(|_| io::Error::last_os_error())
}

/// A `Dir` keeps its folder from being renamed, so the path holds for as long as it does.
fn path_of(dir: &Dir) -> io::Result<PathBuf> {
    winx::file::get_file_path(&dir.as_handle().try_clone_to_owned()?.into())
}

/// Only an open file tells its volume and index.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    Metadata::from_file(&open(path, 0)?)
}

/// A folder's listing has neither a file's index nor the time of its last change.
pub fn version(metadata: &Metadata) -> crate::platform::Version {
    (metadata.creation_time(), 0, 0)
}

/// Whether the system marks a file as being only in the cloud. Asking does not download it.
pub fn is_online_only(_: &Path, _: &str, metadata: &Metadata) -> bool {
    crate::platform::is_recalled(metadata.file_attributes())
}

pub fn status_changed(metadata: &Metadata) -> io::Result<cap_std::time::SystemTime> {
    metadata.modified()
}

/// `ReplaceFile` comes close, but a crash in the middle of it leaves no file under the name.
pub fn swap(_: &Dir, _: &str, _: &str) -> io::Result<bool> {
    Ok(false)
}

/// Renames, and fails rather than replace. A new name may differ only in case.
pub fn rename_new(from: &Dir, name: &str, to: &Dir, new_name: &str) -> io::Result<()> {
    let (from, to) = (
        wide(&path_of(from)?.join(name)),
        wide(&path_of(to)?.join(new_name)),
    );
    // SAFETY: both paths end with a NUL.
    retry_change(|| {
        check(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), MOVEFILE_WRITE_THROUGH) })
    })
}

pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Not every file system can.
pub fn sync_folder(dir: &Dir) -> io::Result<()> {
    open(&path_of(dir)?, FILE_ADD_FILE)
        .and_then(|folder| folder.sync_all())
        .ok();
    Ok(())
}

/// A folder cannot be locked, so all of this user's servers agree on an empty file for it.
pub fn folder_lock(dir: &Dir) -> io::Result<File> {
    let base = etcetera::base_strategy::choose_native_strategy().map_err(io::Error::other)?;
    let locks = state_folder(&base).join("locks");
    fs::create_dir_all(&locks)?;
    File::create(locks.join(crate::text::key(path_of(dir)?)))
}

/// Opens the file again on terms that allow no writer. None where the file system cannot do that.
fn without_writers(file: &File, rights: u32) -> io::Result<Option<OwnedHandle>> {
    match reopen(file, rights, FILE_SHARE_READ | FILE_SHARE_DELETE) {
        Err(error) if error.raw_os_error() != Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        reopened => reopened.map(Some),
    }
}

/// Keeps every program from opening the file to write, for as long as the handle lives. It fails if
/// one has done so already, or holds the file so that it cannot be replaced.
pub fn bar_writers(file: &File) -> io::Result<Option<OwnedHandle>> {
    without_writers(file, GENERIC_READ | DELETE)
}

pub fn has_writer(file: &File) -> Option<bool> {
    without_writers(file, GENERIC_READ).map_or(Some(true), |handle| handle.map(|_| false))
}
