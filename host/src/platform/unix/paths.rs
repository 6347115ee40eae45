//! How paths are written, and where programs keep their files.

use etcetera::BaseStrategy;
use std::{
    borrow::Cow,
    ffi::OsString,
    io,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

/// Reads as an empty file.
pub const NULL_FILE: &str = "/dev/null";
/// Shows the host's environment and memory, and so every plugin's secrets, as files.
pub const PROCESS_FOLDER: Option<&str> = Some("/proc");

/// The absolute path with every link followed.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// The path with `/` between its names.
pub fn slashed(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

/// From `OsStr::as_encoded_bytes`.
pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// A client's path, if it is absolute and on this computer.
pub fn local_path(path: &Path) -> Option<PathBuf> {
    path.is_absolute().then(|| path.into())
}

/// Why a folder, by its real path, cannot be granted.
pub fn folder_refusal(_: &Path) -> Option<&'static str> {
    None
}

/// Why the system would take a name for something else.
pub fn name_refusal(_: &str) -> Option<&'static str> {
    None
}

/// A path inside `top` with each name as the disk has it, as far as it exists and up to its first link.
pub fn spelling<'a>(top: &Path, path: &'a str) -> io::Result<Cow<'a, str>> {
    if !cfg!(target_os = "macos") {
        return Ok(path.into());
    }
    let (mut names, mut real): (Vec<_>, _) =
        (path.split('/').map(String::from).collect(), top.to_owned());
    for name in names.iter_mut().filter(|name| !name.is_empty()) {
        real.push(&name);
        if !real
            .symlink_metadata()
            .is_ok_and(|metadata| !metadata.is_symlink())
        {
            break;
        }
        if let Some(own) = real
            .canonicalize()
            .ok()
            .as_deref()
            .and_then(Path::file_name)
        {
            *name = own.to_string_lossy().into();
        }
    }
    Ok(names.join("/").into())
}

/// The part of an event's path that is sure to have the files' own names.
pub fn above_short_names(path: &str) -> &str {
    path
}

/// A word as a POSIX shell must be given it.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), String::from)
}

pub fn state_folder(base: &impl BaseStrategy) -> PathBuf {
    let state = base.state_dir().map(|state| state.join("notedock"));
    state.unwrap_or(base.data_dir().join("notedock/state"))
}

/// The folder in which a desktop application keeps its settings.
pub fn application_folder(base: &impl BaseStrategy, name: &str) -> PathBuf {
    match cfg!(target_os = "macos") {
        true => base.data_dir().join(name),
        false => base.config_dir().join(name),
    }
}
