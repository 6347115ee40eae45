//! Files in granted folders, as far as the client's roots allow.
//!
//! Paths are relative to the grant, with `/`, however far roots narrow it. They are taken as they
//! are, with no Unicode normalisation.

use crate::bindings::files as host;
use crate::{Error, Result, text};

/// A regular file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Relative to the grant.
    pub path: String,
    /// In bytes.
    pub size: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified_ns: i64,
    /// Differs when the file was written or replaced, even with its size and time kept.
    pub revision: u64,
}

/// Something that a walk passed over, such as an unreadable folder or a link that leads out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Relative to the grant.
    pub path: String,
    /// Why it was passed over.
    pub reason: String,
}

/// The files that a walk found, in the byte order of their paths.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The files.
    pub entries: Vec<Entry>,
    /// What was passed over.
    pub skipped: Vec<Skipped>,
    /// Pass this as `after` to [`Folder::walk_page`] for more.
    pub next: Option<String>,
}

/// What a file must be for a change to go ahead, or else the error is a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expect<'a> {
    /// It may be anything, or absent.
    Anything,
    /// It must not exist.
    Absent,
    /// Its bytes must have this SHA-256.
    Sha256(&'a [u8]),
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// It came.
    Added,
    /// It was written or replaced.
    Modified,
    /// It went.
    Removed,
}

/// One changed file. A moved folder is a removal and an addition for each file in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Relative to the grant.
    pub path: String,
    /// What happened to it.
    pub kind: ChangeKind,
}

/// What changed after a position in the journal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeSet {
    /// Pass this as `since` next time.
    pub position: u64,
    /// Each path once. `None` when the host cannot tell, as on first use: walk again.
    pub changes: Option<Vec<Change>>,
}

pub use host::Details;

/// A granted folder.
#[derive(Debug)]
pub struct Folder(host::Folder);

impl Folder {
    /// Denied without a grant, and when the client's roots leave out all of the folder.
    pub fn open(need: &str) -> Result<Self> {
        host::Folder::open(need).map(Self).map_err(Error::lift)
    }

    /// Whether the client's roots leave out a part of the grant.
    pub fn narrowed(&self) -> bool {
        self.0.narrowed()
    }

    /// Whether the operator has excluded anything that may lie in the folder.
    pub fn has_exclusions(&self) -> bool {
        self.0.has_exclusions()
    }

    /// When a file was made, and how many hard links it has.
    pub fn details(&self, path: &str) -> Result<Details> {
        self.0.details_of(path).map_err(Error::lift)
    }

    /// An address with which a person opens the file, if it has one for this client.
    pub fn link(&self, path: &str) -> Option<String> {
        self.0.link(path)
    }

    /// All files under `path` (`""` for the whole folder), at any depth. Links are not listed.
    pub fn walk(&self, path: &str) -> Result<Listing> {
        let mut all = self.walk_page(path, None)?;
        while let Some(after) = all.next.take() {
            let page = self.walk_page(path, Some(&after))?;
            all.entries.extend(page.entries);
            all.skipped.extend(page.skipped);
            all.next = page.next;
        }
        Ok(all)
    }

    /// One page of [`walk`](Self::walk), for folders too large to hold in memory.
    pub fn walk_page(&self, path: &str, after: Option<&str>) -> Result<Listing> {
        let page = self.0.walk(path, after).map_err(Error::lift)?;
        let skip = |host::Skipped { path, reason }| Skipped { path, reason };
        Ok(Listing {
            entries: page.entries.into_iter().map(Entry::lift).collect(),
            skipped: page.skipped.into_iter().map(skip).collect(),
            next: page.next,
        })
    }

    /// A file's size and time.
    pub fn stat(&self, path: &str) -> Result<Entry> {
        self.0.stat(path).map(Entry::lift).map_err(Error::lift)
    }

    /// The whole file.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.0.read(path).map_err(Error::lift)
    }

    /// `length` bytes from `offset` on, or fewer where the file ends. The file may be of any size.
    pub fn read_range(&self, path: &str, offset: u64, length: u32) -> Result<Vec<u8>> {
        self.0.read_range(path, offset, length).map_err(Error::lift)
    }

    /// The whole file as text, in whichever encoding it has. To learn that encoding, and whether it
    /// was guessed, use [`text::decode`].
    pub fn read_text(&self, path: &str) -> Result<String> {
        let bytes = self.read(path)?;
        let decoded = text::decode(&bytes, None).map_err(|error| error.context(path))?;
        Ok(decoded.text.into_owned())
    }

    /// Writes atomically and durably. Keeps the file's mode, and makes parent folders.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>, expect: Expect<'_>) -> Result<Entry> {
        let written = self.0.write(path, bytes.as_ref(), expect.lower());
        written.map(Entry::lift).map_err(Error::lift)
    }

    /// Moves one file, and makes parent folders. A conflict if `to` exists.
    pub fn rename(&self, path: &str, to: &str, expect: Expect<'_>) -> Result<()> {
        self.0.rename(path, to, expect.lower()).map_err(Error::lift)
    }

    /// Moves one file into `.trash` at the top of the grant, and gives its new path.
    pub fn trash(&self, path: &str, expect: Expect<'_>) -> Result<String> {
        self.0.trash(path, expect.lower()).map_err(Error::lift)
    }

    /// Removes a folder, and the folders in it, as far as they hold no file. False if it stays.
    pub fn remove_empty_folder(&self, path: &str) -> Result<bool> {
        self.0.remove_empty_folder(path).map_err(Error::lift)
    }

    /// The name of the journal that [`changes`](Self::changes) reads. Each running server has its
    /// own, and several may share one cache: store a position for each journal, in the same
    /// transaction as the index that it describes.
    pub fn journal(&self) -> String {
        self.0.journal()
    }

    /// What changed after the position `since`. Writes through this server show at once.
    pub fn changes(&self, since: Option<u64>) -> ChangeSet {
        let set = self.0.changes(since);
        ChangeSet {
            position: set.position,
            changes: set.changes.map(Change::lift_all),
        }
    }
}

impl Entry {
    fn lift(entry: host::Entry) -> Self {
        Self {
            path: entry.path,
            size: entry.size,
            modified_ns: entry.modified_ns,
            revision: entry.revision,
        }
    }
}

impl<'a> Expect<'a> {
    fn lower(self) -> host::Expect<'a> {
        match self {
            Self::Anything => host::Expect::Anything,
            Self::Absent => host::Expect::Absent,
            Self::Sha256(hash) => host::Expect::Sha256(hash),
        }
    }
}

impl Change {
    pub(crate) fn lift_all(changes: Vec<host::Change>) -> Vec<Self> {
        let lift = |change: host::Change| Self {
            path: change.path,
            kind: match change.kind {
                host::ChangeKind::Added => ChangeKind::Added,
                host::ChangeKind::Modified => ChangeKind::Modified,
                host::ChangeKind::Removed => ChangeKind::Removed,
            },
        };
        changes.into_iter().map(lift).collect()
    }
}
