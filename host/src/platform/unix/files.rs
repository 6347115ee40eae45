//! A file's identity, and the calls for replacing it.

use cap_std::fs::{Dir, Metadata, MetadataExt};
use cap_std::time::{SystemClock, SystemTime};
use rustix::{
    fs::{RenameFlags, renameat_with},
    io::Errno,
};
use std::{
    fs::File,
    io::{self, ErrorKind},
    path::Path,
};

/// With the file's device and inode.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    path.metadata().map(Metadata::from_just_metadata)
}

/// Differs once a file was replaced or written, even if its size and time were put back.
pub fn version(metadata: &Metadata) -> crate::platform::Version {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

/// Whether the system marks a file as being only in the cloud. Asking does not download it.
pub fn is_online_only(top: &Path, path: &str, metadata: &Metadata) -> bool {
    // Such a file takes no room, so no other file costs a further call.
    if metadata.len() == 0 || metadata.blocks() > 0 {
        return false;
    }
    let file = top.join(path);
    #[cfg(target_os = "macos")]
    {
        use std::os::macos::fs::MetadataExt;
        const SF_DATALESS: u32 = 0x4000_0000;
        if (file.symlink_metadata()).is_ok_and(|found| found.st_flags() & SF_DATALESS != 0) {
            return true;
        }
    }
    // Linux has no mark of its own. It passes on those of Windows, from SMB shares and NTFS drives.
    ["user.cifs.dosattrib", "system.ntfs_attrib"]
        .iter()
        .any(|name| {
            let value = xattr::get(&file, name).ok().flatten();
            let attributes = value.and_then(|bytes| bytes.try_into().ok());
            attributes.is_some_and(|bytes| crate::platform::is_recalled(u32::from_ne_bytes(bytes)))
        })
}

/// When its contents, name or rights last changed.
pub fn status_changed(metadata: &Metadata) -> io::Result<SystemTime> {
    let seconds = metadata.ctime().try_into().map_err(io::Error::other)?;
    Ok(SystemClock::UNIX_EPOCH + std::time::Duration::new(seconds, metadata.ctime_nsec() as u32))
}

/// Swaps two files in one step. False where the file system cannot.
pub fn swap(dir: &Dir, one: &str, other: &str) -> io::Result<bool> {
    match renameat_with(dir, one, dir, other, RenameFlags::EXCHANGE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        swapped => Ok(swapped.map(|()| true)?),
    }
}

/// Renames, and fails rather than replace.
pub fn rename_new(from: &Dir, name: &str, to: &Dir, new_name: &str) -> io::Result<()> {
    // On a disk that ignores case, a name that is only spelt anew is taken by the file itself.
    let identity = |dir: &Dir, name| {
        let file = dir.symlink_metadata(name).ok()?;
        (file.nlink() == 1).then(|| (file.dev(), file.ino()))
    };
    if name != new_name
        && identity(to, new_name).is_some_and(|file| Some(file) == identity(from, name))
    {
        return from.rename(name, to, new_name);
    }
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

/// macOS has the drive empty its cache too, which a network share refuses to do.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTSUP) => {
            Ok(rustix::fs::fsync(file)?)
        }
        synced => synced,
    }
}

/// A `Dir` cannot be synced as it is, and some file systems cannot sync a folder at all.
pub fn sync_folder(dir: &Dir) -> io::Result<()> {
    match sync_file(&dir.open(".")?.into_std()) {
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

/// What to lock for a folder: the folder itself, which puts nothing in it.
pub fn folder_lock(dir: &Dir) -> io::Result<File> {
    Ok(dir.open(".")?.into_std())
}

/// No program can be kept from opening a file.
pub fn bar_writers(_: &File) -> io::Result<Option<File>> {
    Ok(None)
}

/// Whether some process has the file open for writing. None where that cannot be told.
#[cfg(target_os = "linux")]
pub fn has_writer(file: &File) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    #[expect(unsafe_code, reason = "no safe wrapper has leases")]
    // SAFETY: the descriptor is open for as long as `file` is, and these commands take an integer.
    let control =
        |command, value: libc::c_int| match unsafe { libc::fcntl(descriptor, command, value) } {
            -1 => Err(std::io::Error::last_os_error()),
            _ => Ok(()),
        };
    // A writer that arrives during the lease signals this process, by default with one that ends it.
    control(F_SETSIG, libc::SIGURG).ok()?;
    match control(libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => control(libc::F_SETLEASE, libc::F_UNLCK)
            .ok()
            .map(|()| false),
        // A network file system refuses a lease for reasons of its own.
        Err(error) => (error.raw_os_error() == Some(libc::EAGAIN)
            && super::volumes::remote_kind(rustix::fs::fstatfs(file).ok()?).is_none())
        .then_some(true),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn has_writer(_: &File) -> Option<bool> {
    None
}
