//! What the tests do differently on Windows.

use std::{
    collections::BTreeMap,
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

/// Makes a symbolic link. False where there are none: under Wine, or on Windows without the right to.
pub fn symlink(target: &Path, path: &Path) -> bool {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, path).unwrap();
    #[cfg(windows)]
    {
        use std::os::windows::fs::{symlink_dir, symlink_file};
        let target: std::path::PathBuf = target.components().collect();
        match path.parent().unwrap().join(&target).is_dir() {
            true => symlink_dir(target, path).ok(),
            false => symlink_file(target, path).ok(),
        };
    }
    path.is_symlink()
}

#[cfg(unix)]
pub fn mode(path: &Path) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777
}

#[cfg(unix)]
pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

pub fn set_read_only(path: &Path) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
}

/// The text with this system's separator, as a path is shown.
pub fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// On Windows, a file that the server is reading can refuse another program for a moment. And
/// now and then Wine fails to start a process.
#[track_caller]
pub fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(_) if cfg!(windows) && start.elapsed() < Duration::from_secs(5) => {
                std::thread::sleep(Duration::from_millis(1))
            }
            outcome => return outcome.unwrap(),
        }
    }
}

/// In place of a link to a folder: gives `to` the files of `from` that it lacks.
pub(super) fn share_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).into_iter().flatten().flatten() {
        let name = file.file_name().into_string().unwrap();
        if !name.starts_with('.') && !name.ends_with(".lock") {
            fs::hard_link(file.path(), to.join(name)).ok();
        }
    }
}

/// Every file with its bytes and every folder, hidden ones too.
pub fn tree(top: &Path) -> BTreeMap<String, Option<Vec<u8>>> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            found.insert(
                path.strip_prefix(top).unwrap().display().to_string(),
                fs::read(&path).ok(),
            );
            waiting.extend(path.is_dir().then_some(path));
        }
    }
    found
}
