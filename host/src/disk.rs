//! The host's own dealings with the disk: its folders, stamps, and waiting for a change.

use crate::platform;
use anyhow::{Context, Result, ensure};
use cap_fs_ext::MetadataExt;
use cap_std::{fs::Dir, time::SystemTime};
use notify::{EventKind, RecursiveMode, Watcher};
use sha2::{Digest, Sha256};
use std::{
    fs,
    io::{self, Read, Seek, Write},
    path::{Component, Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tempfile::NamedTempFile;
use tokio::sync::Notify;

/// The absolute path with every link followed, even where its end does not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    if let Ok(real) = platform::real_path(&path) {
        return real;
    }
    let mut real = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
        // A drive with no slash after it stands for its working folder.
        if real.has_root() {
            real = platform::real_path(&real).unwrap_or(real);
        }
    }
    real
}

/// Makes a folder that only this user can enter, or tightens an existing one.
pub fn private_folder(path: &Path) -> Result<()> {
    let shown = path.display();
    let is_own = platform::make_private_folder(path)
        .with_context(|| format!("cannot make {shown}. Name another with --state-dir"))?;
    ensure!(
        is_own,
        "{shown} belongs to another user. Name your own with --state-dir"
    );
    Ok(())
}

/// Makes a folder if it is missing, and waits until this process has it to itself.
pub fn lock_folder(path: &Path) -> io::Result<fs::File> {
    fs::create_dir_all(path)?;
    let lock = platform::folder_lock(&open_folder(path)?)?;
    lock.lock().map(|()| lock)
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    platform::sync_folder(&open_folder(path)?)
}

fn open_folder(path: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(path, cap_std::ambient_authority())
}

/// Replaces a file so that a reader sees all of the old one or all of the new.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(bytes)?;
    persist(draft, path)
}

/// Puts a draft in a file's place.
pub fn persist(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut draft = Some(draft.into_temp_path());
    platform::retry_change(|| {
        let persisted = draft.take().expect("a failure puts it back").persist(path);
        persisted.map_err(|failure| {
            draft = Some(failure.path);
            failure.error
        })
    })
}

/// The device and the inode, which differ once a file or a folder was replaced.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    let metadata = platform::metadata(path).ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    if path == Path::new(platform::NULL_FILE) {
        return Ok(vec![]);
    }
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!(
            "it is larger than {}",
            crate::text::size(limit)
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    platform::retry_open(|| fs::File::open(path))?
        .take(limit)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The SHA-256 of all of a file, however large, wherever its cursor stands.
pub fn sha256(mut file: impl Read + Seek) -> io::Result<[u8; 32]> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
    file.rewind()?;
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().into())
}

/// Reads an operator's text file: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read(path, 1 << 20)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8. Save it as UTF-8")),
    }
}

/// Differs once a file was written, replaced, made or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp(Option<([u64; 3], Option<SystemTime>, platform::Version)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(platform::metadata(path).ok().map(|file| {
            (
                [file.dev(), file.ino(), file.len()],
                file.modified().ok(),
                platform::version(&file),
            )
        }))
    }
}

/// Differs once a SQLite database was changed, in its file or in its write-ahead log.
#[derive(Clone, PartialEq)]
pub struct DatabaseStamp(Stamp, Option<(u64, Option<std::time::SystemTime>)>);

impl DatabaseStamp {
    pub fn files(database: &Path) -> [PathBuf; 2] {
        let mut log = database.as_os_str().to_owned();
        log.push("-wal");
        [database.into(), log.into()]
    }

    pub fn of(database: &Path) -> Self {
        // A reader makes and removes an empty log, and touches the times of a full one.
        let log = Self::files(database)[1]
            .metadata()
            .ok()
            .filter(|log| log.len() > 0);
        Self(
            Stamp::of(database),
            log.map(|log| (log.len(), log.modified().ok())),
        )
    }
}

/// Whether an event may mean a change. Reading a file is an event too.
pub fn changes_something(event: &notify::Event) -> bool {
    use notify::event::{AccessKind, AccessMode};
    match event.kind {
        EventKind::Access(kind) => kind == AccessKind::Close(AccessMode::Write),
        _ => true,
    }
}

/// Tells when one of some paths, or an entry of one that is a folder, may have changed.
/// Start it before comparing stamps, or a change in between is missed. Start a new one after each
/// change, since folders come and go.
pub struct PathWatcher {
    changed: Arc<Notify>,
    watcher: Option<notify::RecommendedWatcher>,
}

impl PathWatcher {
    pub fn on(paths: &[PathBuf]) -> Self {
        let changed = Arc::new(Notify::new());
        let watcher = Self::watch(paths, changed.clone())
            .inspect_err(|error| tracing::debug!("polling, as watching failed: {error}"))
            .ok();
        Self { changed, watcher }
    }

    fn watch(
        paths: &[PathBuf],
        changed: Arc<Notify>,
    ) -> notify::Result<notify::RecommendedWatcher> {
        let targets: Vec<_> = paths
            .iter()
            .flat_map(|path| [path.clone(), resolve(path)])
            .collect();
        let mut folders: Vec<_> = (targets.iter())
            .filter_map(|path| path.ancestors().find(|above| above.is_dir()))
            .map(Path::to_path_buf)
            .collect();
        folders.sort();
        folders.dedup();
        let concerns = move |path: &PathBuf| {
            targets
                .iter()
                .any(|target| target.starts_with(path) || path.starts_with(target))
        };
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let matters = |event: notify::Event| {
                    event.need_rescan()
                        || changes_something(&event) && event.paths.iter().any(&concerns)
                };
                if event.map_or(true, matters) {
                    changed.notify_one();
                }
            })?;
        for folder in folders {
            watcher.watch(&folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }

    /// Waits for a change, and a moment more for the rest of its burst.
    pub async fn changed(self) {
        match self.watcher {
            Some(_) => self.changed.notified().await,
            None => tokio::time::sleep(Duration::from_millis(600)).await,
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
