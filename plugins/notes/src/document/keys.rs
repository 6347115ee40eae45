//! The kinds of key that a note is filed under. They answer questions about the whole vault.

use notedock_sdk::source::Task;

use crate::text::{composed, shortened};

const TASK_CHARS: usize = 1000;

/// Its `ids::path_key`.
pub const PATH: &str = "path";
/// Its path as it is stored.
pub const FILE: &str = "file";
/// Its `links::name_key`. Its links are filed under theirs.
pub const NAME: &str = "name";
/// The `ids::key` of each alias.
pub const ALIAS: &str = "alias";
/// Its `PATH`, `NAME` and aliases with straight quotes, if they have others.
pub const TYPED: &str = "typed";
/// The same for every note, to count them by.
pub const ANY: &str = "any";
/// Its folder, with a slash in front.
pub const FOLDER: &str = "folder";
pub const TITLE: &str = "title";
/// Its own day.
pub const DATE: &str = "date";
/// For each property, its type, a space and the `ids::key` of its name.
pub const TYPE: &str = "type";
/// The `links::Target` of each link. The document's `extra` has their lines, in the same order.
pub const TARGET: &str = "target";
/// `anchor` for each heading and block id.
pub const ANCHOR: &str = "anchor";

/// What a task with no day is filed under. It sorts after every day.
pub const NEVER_DUE: &str = "never";

/// For each task that is open, done or either: when it is due, a space, and a number that differs
/// among the note's tasks of that day, so that counting notes counts tasks.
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

/// A kind of its own for the tasks of the note at `uri`, which are thus read without its text.
pub fn tasks_of(uri: &str) -> String {
    format!("tasks {uri}")
}

pub fn task_value(task: &Task) -> String {
    let (due, text) = (
        task.due.as_deref().unwrap_or(NEVER_DUE),
        shortened(&task.text, TASK_CHARS),
    );
    format!("{} {} {due} {text}", task.line, task.done)
}

pub fn task_from(value: &str) -> Option<Task> {
    let mut parts = value.splitn(4, ' ');
    Some(Task {
        line: parts.next()?.parse().ok()?,
        done: parts.next()?.parse().ok()?,
        due: parts
            .next()
            .filter(|due| *due != NEVER_DUE)
            .map(String::from),
        text: parts.next().unwrap_or_default().to_owned(),
    })
}
