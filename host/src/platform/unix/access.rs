//! Owners and modes.

use std::{
    fs::{self, File, OpenOptions, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown},
    path::Path,
};
use xattr::FileExt;

/// Makes a folder that only this user can enter, or tightens an existing one. False if it is another's.
pub fn make_private_folder(path: &Path) -> io::Result<bool> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)?;
    let metadata = fs::metadata(path)?;
    let is_own = metadata.uid() == rustix::process::geteuid().as_raw();
    if is_own && metadata.mode() & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
    }
    Ok(is_own)
}

/// Options under which a new file is for this user alone.
pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

pub fn anyone_can_write(path: &Path) -> bool {
    allows(path, 0o002)
}

pub fn anyone_can_read(path: &Path) -> bool {
    allows(path, 0o004)
}

fn allows(path: &Path, bits: u32) -> bool {
    path.metadata()
        .is_ok_and(|it| (it.is_file() || it.is_dir()) && it.mode() & bits != 0)
}

pub fn check_writable(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?)
}

/// Without set-user-id and its kin, which a write clears too.
pub fn mode(metadata: &cap_std::fs::Metadata) -> Option<u32> {
    Some(cap_std::fs::MetadataExt::mode(metadata) & 0o777)
}

/// Makes a file, with exactly this mode where there is one and the file system keeps it.
pub fn create_new(
    dir: &cap_std::fs::Dir,
    name: &str,
    mode: Option<u32>,
    _old: Option<&File>,
) -> io::Result<File> {
    let mut options = cap_std::fs::OpenOptions::new();
    cap_std::fs::OpenOptionsExt::mode(&mut options, mode.unwrap_or(0o666));
    let file = dir
        .open_with(name, options.write(true).create_new(true))?
        .into_std();
    mode.inspect(|&mode| drop(file.set_permissions(Permissions::from_mode(mode))));
    Ok(file)
}

/// Passes on the owner, mode, attributes and creation time. Not every user or file system may set
/// these, and the contents matter more. Linux has no way to set a creation time.
pub fn inherit(file: &File, old: &File) {
    let Ok(metadata) = old.metadata() else { return };
    fchown(file, Some(metadata.uid()), Some(metadata.gid()))
        .or_else(|_| fchown(file, None, Some(metadata.gid())))
        .ok();
    let names = old.list_xattr().into_iter().flatten();
    for name in names.filter(|name| name != "security.capability") {
        if let Ok(Some(value)) = old.get_xattr(&name) {
            file.set_xattr(&name, &value).ok();
        }
    }
    file.set_permissions(Permissions::from_mode(metadata.mode() & 0o777))
        .ok();
    #[cfg(target_os = "macos")]
    if let Ok(created) = metadata.created() {
        use std::os::macos::fs::FileTimesExt;
        file.set_times(fs::FileTimes::new().set_created(created))
            .ok();
    }
}
