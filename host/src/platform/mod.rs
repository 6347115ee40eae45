//! All that differs between Linux, macOS and Windows. `unix` and `windows` offer the same names.
//!
//! - `access`: who may read and write the host's own files.
//! - `files`: a file's identity, and the system's calls for replacing it.
//! - `paths`: how paths are written, and which names are the same.
//! - `process`: signals, limits and standard streams.
//! - `volumes`: what a file system can tell of changes.

mod open_files;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
#[cfg(any(windows, test))]
mod windows_names;

pub use open_files::*;
#[cfg(unix)]
pub use unix::{access::*, files::*, paths::*, process::*, volumes::*};
#[cfg(windows)]
pub use windows::{access::*, files::*, paths::*, process::*, volumes::*};

/// Part of a command line, to show to the user.
pub fn shell_words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted = words.into_iter().map(|word| shell_word(word.as_ref()));
    quoted.collect::<Vec<_>>().join(" ")
}

/// Whether a file's attributes, as Windows has them, say that reading it would download it: it is
/// offline, or is recalled when it is opened or read.
fn is_recalled(attributes: u32) -> bool {
    attributes & (0x1000 | 0x4_0000 | 0x40_0000) != 0
}

/// What tells two states of a file apart, besides its size and time.
pub type Version = (u64, i64, i64);
