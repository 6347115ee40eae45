//! One thing done to one path, with what it takes to go back.

use super::folders::Presence;
use sha2::{Digest, Sha256};
use std::path::PathBuf;

pub const TRASH: &str = ".trash";
/// The lines on either side of a splice, which a diff shows.
const CONTEXT_LINES: usize = 3;
const LONGEST_CONTEXT: usize = 1000;
/// What a write put in is kept only to be shown.
const MOST_INSERTED: usize = 64 << 10;

pub type Hash = [u8; 32];

pub fn is_in_trash(path: &str) -> bool {
    path.split('/').next() == Some(TRASH)
}

pub fn hash(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Created,
    Modified,
    Removed,
    Moved,
    Trashed,
    MadeFolder,
    RemovedFolder,
}

impl Action {
    pub(super) const ALL: [Self; 7] = [
        Self::Created,
        Self::Modified,
        Self::Removed,
        Self::Moved,
        Self::Trashed,
        Self::MadeFolder,
        Self::RemovedFolder,
    ];

    /// The store has these, so they never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Modified => "modified",
            Self::Removed => "removed",
            Self::Moved => "moved",
            Self::Trashed => "trashed",
            Self::MadeFolder => "made folder",
            Self::RemovedFolder => "removed folder",
        }
    }

    pub fn is_on_file(self) -> bool {
        !matches!(self, Self::MadeFolder | Self::RemovedFolder)
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    /// Given by the store, as is `folder`.
    pub id: i64,
    pub folder: i64,
    /// Where the granted folder is now, or was last seen. The paths are relative to it.
    pub top: PathBuf,
    pub presence: Presence,
    pub path: String,
    pub action: Action,
    /// Where it was moved or trashed to.
    pub to: Option<String>,
    /// Of the file's bytes. None where there was no file.
    pub before: Option<Hash>,
    pub after: Option<Hash>,
    /// The file's mode before.
    pub mode: Option<u32>,
    /// The store has a splice for it. Only a move, and the trashing of a huge file, has none.
    pub has_splice: bool,
}

impl Step {
    /// Its path, and where a move took the file.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.to.as_deref())
    }
}

/// The one run of bytes in which two versions of a file differ, with some lines around it. So an
/// edit costs the history about its own size, however long the note is.
pub struct Splice {
    pub start: usize,
    /// The number of the line that starts there.
    pub line: usize,
    pub removed: Vec<u8>,
    /// At most the start of what took their place.
    pub inserted: Vec<u8>,
    pub inserted_size: usize,
}

impl Splice {
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let same = |(a, b): &(&u8, &u8)| a == b;
        let head = old.iter().zip(new).take_while(same).count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(same)
            .count();

        let earliest = head.saturating_sub(LONGEST_CONTEXT);
        let line_end = memchr::memrchr_iter(b'\n', &old[earliest..head]).nth(CONTEXT_LINES);
        let mut start = line_end.map_or(earliest, |at| earliest + at + 1);
        let after = &old[old.len() - tail..][..tail.min(LONGEST_CONTEXT)];
        let line_end = memchr::memchr_iter(b'\n', after).nth(CONTEXT_LINES);
        let mut tail = tail - line_end.map_or(after.len(), |at| at + 1);
        // Not inside a character of UTF-8.
        let continues = |at: usize| old.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
        (0..3).for_each(|_| start -= usize::from(start > 0 && continues(start)));
        (0..3).for_each(|_| tail -= usize::from(continues(old.len() - tail)));

        let inserted = &new[start..new.len() - tail];
        Self {
            start,
            line: 1 + memchr::memchr_iter(b'\n', &old[..start]).count(),
            removed: old[start..old.len() - tail].into(),
            inserted: inserted[..inserted.len().min(MOST_INSERTED)].into(),
            inserted_size: inserted.len(),
        }
    }

    /// The old version, given the new.
    pub fn revert(&self, new: &[u8]) -> Option<Vec<u8>> {
        let rest = new.get(self.start.checked_add(self.inserted_size)?..)?;
        Some([&new[..self.start], &self.removed, rest].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded::config())]
        #[test]
        fn a_splice_gives_the_old_bytes_back(parts in prop::array::uniform4("[a\n한]{0,9}|a{1100}|한{400}"), cut in 0..3_usize) {
            let [head, old, new, tail] = parts;
            let [old, new] = [old, new].map(|middle| format!("{head}{middle}{tail}").into_bytes());
            let old = &old[cut.min(old.len())..];
            prop_assert_eq!(Splice::between(old, &new).revert(&new), Some(old.to_vec()));
        }
    }
}
