//! The kinds of key that a note is filed under. They answer questions about the whole vault.

use crate::text::composed;

/// Its `ids::path_key`.
pub const PATH: &str = "path";
/// Its path as it is stored.
pub const FILE: &str = "file";
/// Its `links::name_key`. Its links are filed under theirs.
pub const NAME: &str = "name";
/// The `ids::key` of each alias.
pub const ALIAS: &str = "alias";
/// The `ids::typed_key` of its `PATH`, `NAME` and aliases, where that differs from them.
pub const TYPED: &str = "typed";
/// The same for every note, to count them by.
pub const ANY: &str = "any";
/// Its folder, with a slash in front.
pub const FOLDER: &str = "folder";
pub const TITLE: &str = "title";
/// Its own day. The host adds the one in its name or title, if it has no other.
pub const DATE: &str = "date";
/// For each property, its type, a space and the `ids::key` of its name.
pub const TYPE: &str = "type";
/// The `links::Target` of each link. The document's `extra` has their lines, in the same order.
pub const TARGET: &str = "target";
/// `anchor` for each heading and block id.
pub const ANCHOR: &str = "anchor";

/// The name of each property that has a day, if the note has no date of its own from one.
pub const DATED: &str = "dated";
/// Each of Logseq's block ids.
pub const BLOCK: &str = "block";
/// The same for every note that has a base in a code block.
pub const BASE: &str = "base";
/// The day on which each task was completed.
pub const FINISHED: &str = "finished";

/// What a task with no day is filed under. It sorts after every day.
pub const NEVER_DUE: &str = "never";

/// For each task that is open, done or either: when it is due, a space, and a number that differs
/// among the note's tasks of that day, so that counting notes counts tasks. The day for
/// which a task is scheduled is a key too, with no number.
pub fn tasks(done: Option<bool>) -> &'static str {
    match done {
        Some(false) => "open-task",
        Some(true) => "done-task",
        None => "task",
    }
}

pub fn anchor(path: &str, anchor: &str) -> String {
    format!("{}#{anchor}", composed(path))
}
