//! The steps that a change is made of, each safe against a crash.

use crate::{
    platform::{self, inherit, rename_new, retry_change, sync_folder},
    text,
};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File};
use std::{
    io::{self, ErrorKind, Read, Seek, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

const WRITER_PATIENCE: Duration = Duration::from_secs(1);

/// What writers that share a state folder agree on.
pub struct Scratch {
    /// New contents wait under this hidden name, beside their file. It is always the same, so the
    /// next write clears what a crash left, and it differs between computers that share a drive.
    pub name: String,
    /// The lock for file systems that cannot lock a folder.
    pub lock: PathBuf,
}

impl Scratch {
    pub fn new(cache: &Path) -> Self {
        let identity = platform::metadata(cache).ok().map(|metadata| {
            (
                metadata.ino(),
                metadata.created().ok().map(|time| time.into_std()),
            )
        });
        let name = format!(".notedock-{}.tmp", &text::key((cache, identity))[..12]);
        Self {
            name,
            lock: cache.join("write.lock"),
        }
    }
}

/// How a step ended that another program may have raced.
pub enum Replaced {
    Done,
    /// The other program's save stands, and the step was not taken.
    Overtaken,
}

pub fn create(
    dir: &Dir,
    scratch: &str,
    name: &str,
    bytes: &[u8],
    mode: Option<u32>,
) -> io::Result<Replaced> {
    let placed = stage(dir, scratch, bytes, mode, None);
    match placed.and_then(|()| rename_new(dir, scratch, dir, name)) {
        Ok(()) => Ok(done(dir)),
        Err(error) => {
            dir.remove_file(scratch).ok();
            if error.kind() == ErrorKind::AlreadyExists {
                Ok(Replaced::Overtaken)
            } else {
                Err(error)
            }
        }
    }
}

/// Replaces a file, or with no new bytes removes it, if it still has the old ones.
///
/// Other programs take no lock, so a look before the rename would leave a gap. Instead the two files
/// are swapped, and the one that was displaced is checked: if it is another's save, it goes back.
pub fn replace(
    dir: &Dir,
    scratch: &str,
    name: &str,
    (old, old_bytes): (File, &[u8]),
    new: Option<&[u8]>,
) -> io::Result<Replaced> {
    let mut old = Some(old.into_std());
    let (link, mut is_linked) = (scratch_link(scratch), false);
    let swap = || platform::swap(dir, scratch, name);
    let mut displace = || {
        if let Some(new) = new {
            stage(dir, scratch, new, Some(0o600), old.as_ref())?;
        }
        if !old.as_ref().is_some_and(is_closed) {
            return Err(io::Error::other(
                "another program keeps it open for writing",
            ));
        }
        // Whoever makes a try fail may be saving the file, so each starts with a look.
        retry_change(|| {
            old = open(dir, name);
            let barrier = old.as_ref().map(platform::bar_writers).transpose()?;
            if !old.as_ref().is_some_and(|old| has(old, old_bytes)) {
                return Ok(None);
            }
            match new.map(|_| swap()) {
                None => dir.rename(name, dir, scratch).map(|()| Some(true)),
                Some(Ok(false)) => {
                    let renamed = dir.rename(scratch, dir, name).or_else(|_| {
                        // Some file systems replace no file that is open, even by this process. A
                        // second name keeps the old one in reach.
                        is_linked = keep_linked(dir, name, &link);
                        drop((barrier, old.take()));
                        (dir.rename(scratch, dir, name))
                            .inspect(|()| old = open(dir, &link).filter(|_| is_linked))
                    });
                    renamed.map(|()| Some(false))
                }
                Some(Err(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
                Some(swapped) => swapped.map(Some),
            }
        })
    };
    let outcome = match displace() {
        // A program that was just opening the old file has got to it by the end of the sync.
        Ok(Some(true))
            if holds(dir, scratch, old_bytes) && {
                done(dir);
                holds(dir, scratch, old_bytes)
            } =>
        {
            Ok(Replaced::Done)
        }
        Ok(Some(true)) => {
            let is_back = match new {
                Some(new) => {
                    holds(dir, name, new) && swap().unwrap_or(false) && holds(dir, scratch, new)
                }
                None => rename_new(dir, scratch, dir, name).is_ok(),
            };
            // It saved twice, once on either side of the swap.
            if !is_back {
                keep_aside(dir, scratch, name)?;
            }
            done(dir);
            Ok(Replaced::Overtaken)
        }
        // This file system cannot swap. A save into the old file can still be read from it.
        Ok(Some(false)) => {
            let replaced = done(dir);
            let saved = old.as_ref().and_then(|old| contents(old, u64::MAX));
            if let Some(saved) = saved.filter(|saved| saved != old_bytes) {
                let kept = stage(dir, scratch, &saved, Some(0o600), old.as_ref())
                    .and_then(|()| keep_aside(dir, scratch, name));
                kept.unwrap_or_else(|error| {
                    tracing::error!(
                        "another program's save of {} was lost: {error}",
                        text::one_line(name)
                    )
                });
            }
            Ok(replaced)
        }
        other => other.map(|_| Replaced::Overtaken),
    };
    drop(old);
    for left in std::iter::once(scratch).chain(is_linked.then_some(&*link)) {
        retry_change(|| dir.remove_file(left)).ok();
    }
    outcome
}

/// Gives a file a second name, unless an earlier try has. Watchers and virus scanners open each new name,
/// so one that was made anew for every try could make every try fail.
fn keep_linked(dir: &Dir, name: &str, link: &str) -> bool {
    let identity = |name| {
        let (_, metadata) = super::open_file(dir, name).ok()?;
        Some((metadata.dev(), metadata.ino()))
    };
    if identity(link).is_some_and(|linked| Some(linked) == identity(name)) {
        return true;
    }
    dir.remove_file(link).ok();
    dir.hard_link(name, dir, link).is_ok()
}

/// The second name that a file may have while it is replaced.
pub fn scratch_link(scratch: &str) -> String {
    format!("{scratch}.old")
}

/// Keeps another program's version of `name`, which is under the scratch name, beside it.
pub fn keep_aside(dir: &Dir, scratch: &str, name: &str) -> io::Result<()> {
    let (stem, extension) = stem_and_extension(name);
    for aside in numbered(&format!("{stem} (conflict){extension}")) {
        match rename_new(dir, scratch, dir, &aside) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            kept => kept?,
        }
        tracing::warn!(
            "another program saved a file while it was changed. Its version is kept as {}",
            text::one_line(&aside)
        );
        break;
    }
    sync_folder(dir)
}

/// `a.md`, `a 2.md`, `a 3.md` and so on.
pub fn numbered(path: &str) -> impl Iterator<Item = String> {
    let name = super::split(path).1;
    let (folder, (stem, extension)) = (&path[..path.len() - name.len()], stem_and_extension(name));
    std::iter::once(path.into())
        .chain((2..).map(move |copy| format!("{folder}{stem} {copy}{extension}")))
}

/// The stem is cut to leave room for a remark in the longest name that file systems take.
fn stem_and_extension(name: &str) -> (&str, &str) {
    let (stem, extension) = name.split_at(
        name.rfind('.')
            .filter(|&dot| dot > 0 && name.len() - dot <= 12)
            .unwrap_or(name.len()),
    );
    (&stem[..stem.floor_char_boundary(225)], extension)
}

fn open(dir: &Dir, name: &str) -> Option<std::fs::File> {
    Some(super::open_file(dir, name).ok()?.0.into_std())
}

fn holds(dir: &Dir, name: &str, bytes: &[u8]) -> bool {
    open(dir, name).is_some_and(|file| has(&file, bytes))
}

/// Whether the file has these bytes, once whoever is writing it has finished.
fn has(file: &std::fs::File, bytes: &[u8]) -> bool {
    contents(file, bytes.len() as u64 + 1).is_some_and(|own| own == bytes)
}

fn contents(mut file: &std::fs::File, limit: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![];
    (is_closed(file) && file.rewind().is_ok() && file.take(limit).read_to_end(&mut bytes).is_ok())
        .then_some(bytes)
}

/// Waits a little for the programs that have the file open for writing.
fn is_closed(file: &std::fs::File) -> bool {
    let start = Instant::now();
    while platform::has_writer(file) == Some(true) {
        if start.elapsed() > WRITER_PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

/// For a step that has been taken, and so can no longer fail.
fn done(dir: &Dir) -> Replaced {
    sync_folder(dir).unwrap_or_else(|error| {
        tracing::error!("a change may not outlast a power failure: {error}")
    });
    Replaced::Done
}

/// Writes the new contents under the scratch name, with the owner and rights of an `old` file.
fn stage(
    dir: &Dir,
    scratch: &str,
    bytes: &[u8],
    mode: Option<u32>,
    old: Option<&std::fs::File>,
) -> io::Result<()> {
    retry_change(|| dir.remove_file(scratch)).ok();
    let mut file = platform::create_new(dir, scratch, mode, old)?;
    old.inspect(|old| inherit(&file, old));
    file.write_all(bytes)?;
    platform::sync_file(&file)
}

pub fn make_folder(dir: &Dir, name: &str) -> io::Result<()> {
    match dir.create_dir(name) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => sync_folder(dir),
    }
}
