//! What calls have changed in granted folders, and undoing it.
//!
//! All that one call does through [`files`](crate::files) is one change, which the host keeps.

use crate::bindings::history as host;
pub use crate::bindings::history::{Action, Change, File, Undone};
use crate::{Error, Result};

/// Makes this call's change whole or not begun. If the call then fails, panics, is cancelled or is
/// killed, the host puts every file back. Without it, the files that were written stay written.
pub fn all_or_nothing() {
    host::all_or_nothing();
}

/// The id of this call's change, once it has changed a file.
pub fn current() -> Option<String> {
    host::current()
}

/// The changes that lie wholly in the caller's scope in the folder `need`, newest first: to `path`
/// or under it, and older than the change `before`.
pub fn changes(
    need: &str,
    path: Option<&str>,
    before: Option<&str>,
    limit: u32,
) -> Result<Vec<Change>> {
    host::changes(need, path, before, limit).map_err(Error::lift)
}

/// Who made one of those changes: a token's name, `oauth:SUBJECT`, or `(local)`.
pub fn who(need: &str, id: &str) -> Result<String> {
    host::who(need, id).map_err(Error::lift)
}

/// Takes a change back. The default is the caller's latest that is neither undone nor an undo. A
/// conflict, with nothing changed, if one of its files was changed since.
pub fn undo(need: &str, id: Option<&str>, dry_run: bool) -> Result<Undone> {
    host::undo(need, id, dry_run).map_err(Error::lift)
}
