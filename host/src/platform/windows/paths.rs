//! How paths are written, and where programs keep their files.

use super::wide;
use crate::platform::windows_names::{self, Listed, drive_path};
pub use crate::platform::windows_names::{above_short_names, name_refusal, shell_word};
use etcetera::BaseStrategy;
use std::{
    borrow::Cow,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};
use windows_sys::Win32::{
    Foundation::INVALID_HANDLE_VALUE,
    Storage::FileSystem::{FindClose, FindFirstFileW, WIN32_FIND_DATAW},
};

pub const NULL_FILE: &str = r"\\.\NUL";
pub const PROCESS_FOLDER: Option<&str> = None;

/// With long names in their own case, and without `\\?\` on a drive, so that equal paths compare so.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    Ok(local_path(&real).unwrap_or(real))
}

pub fn slashed(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy().replace('\\', "/").into()
}

pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub fn local_path(path: &Path) -> Option<PathBuf> {
    drive_path(path.to_str()?).map(PathBuf::from)
}

/// cap-std lists, renames and removes by a path that it takes to be on a drive.
pub fn folder_refusal(real: &Path) -> Option<&'static str> {
    local_path(real).is_none().then_some(
        "is on a network share, or a volume with no drive letter. On Windows, only a folder on a drive of this \
         computer can be granted",
    )
}

/// Its names must have passed [`name_refusal`], or they would count as patterns.
pub fn spelling<'a>(top: &Path, path: &'a str) -> io::Result<Cow<'a, str>> {
    windows_names::spelling(path, |path| look_up(&top.join(path))).map(Cow::from)
}

fn look_up(path: &Path) -> io::Result<Option<Listed>> {
    let mut found = WIN32_FIND_DATAW::default();
    // SAFETY: the path ends with a NUL, and `found` is there to be written.
    let search = unsafe { FindFirstFileW(wide(path).as_ptr(), &mut found) };
    if search == INVALID_HANDLE_VALUE {
        let error = io::Error::last_os_error();
        return match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            _ if path.parent().is_some_and(Path::is_file) => Ok(None),
            _ => Err(error),
        };
    }
    // SAFETY: it was opened above, and is not used again.
    unsafe { FindClose(search) };
    let name = found.cFileName.split(|&unit| unit == 0).next();
    Ok(Some(Listed {
        name: String::from_utf16(name.unwrap_or_default()).map_err(io::Error::other)?,
        attributes: found.dwFileAttributes,
        reparse_tag: found.dwReserved0,
    }))
}

/// Not in the application data. What the child of an MSIX application such as Claude Desktop writes
/// there goes to a private copy, which `notedock undo` cannot see and which is removed with the application.
pub fn state_folder(base: &impl BaseStrategy) -> PathBuf {
    base.home_dir().join(".notedock")
}

/// An application that came as an MSIX package, as Claude Desktop does, reads a copy of its own.
pub fn application_folder(base: &impl BaseStrategy, name: &str) -> PathBuf {
    let packages = base.cache_dir().join("Packages").read_dir();
    (packages.into_iter().flatten().flatten())
        .filter(|package| {
            package
                .file_name()
                .to_string_lossy()
                .starts_with(&format!("{name}_"))
        })
        .map(|package| package.path().join(r"LocalCache\Roaming").join(name))
        .find(|folder| folder.is_dir())
        .unwrap_or(base.config_dir().join(name))
}
