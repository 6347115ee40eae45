//! SQLite's errors, in words that say what to do.

use super::guard;
use crate::{config::Limits, text, wit::Error};
use rusqlite::ErrorCode;
use std::path::Path;

pub fn message(error: &rusqlite::Error) -> String {
    match error {
        // Its own text would quote the whole statement.
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        rusqlite::Error::MultipleStatement => "only one SQL statement is allowed at a time".into(),
        rusqlite::Error::InvalidQuery => "the SQL holds no statement, or holds a NUL".into(),
        other => other.to_string(),
    }
}

pub fn hot_journal(path: &Path) -> Error {
    Error::Other(format!(
        "cannot read {}: a program died while it wrote there, and left a hot `-journal` file. Open the \
         database once with a program that may write, such as `sqlite3`, which rolls that back. Do not \
         delete the journal.",
        text::path(path)
    ))
}

pub fn explain(error: &rusqlite::Error, path: &Path, cache: bool, limits: &Limits) -> Error {
    if error
        .sqlite_error()
        .is_some_and(|error| error.extended_code.get() == rusqlite::ffi::SQLITE_READONLY_ROLLBACK)
    {
        return hot_journal(path);
    }
    let (said, path) = (message(error), text::path(path));
    match code(error) {
        // The authorizer lets every column be read, but is not reached for a name that is not text.
        // SQLite gives both refusals the same code.
        Some(ErrorCode::AuthorizationForStatementDenied) if said.ends_with("is prohibited") => {
            Error::InvalidArgument(format!(
                "{said}, as its name is not UTF-8. Select the other columns by name."
            ))
        }
        Some(ErrorCode::AuthorizationForStatementDenied) if cache => Error::Denied(format!(
            "the statement is not allowed: `query` only reads, and the cache takes only tables (defined \
             in up to {} bytes), indexes and FTS5, with no transaction, ATTACH, VACUUM or PRAGMA",
            guard::MAX_TABLE_SQL
        )),
        Some(ErrorCode::AuthorizationForStatementDenied) => Error::Denied(
            "the statement is not allowed: the database is read-only, and takes one statement that \
             only reads, such as SELECT"
                .into(),
        ),
        Some(ErrorCode::DiskFull) => Error::TooLarge(format!(
            "the disk is full, or the cache has reached {} (limits.cache_size)",
            text::size(limits.cache_size)
        )),
        Some(ErrorCode::TooBig) => Error::TooLarge(format!(
            "the SQL is over {} bytes, or one of its values is over limits.result_size",
            guard::MAX_SQL
        )),
        // The other cause of an interrupt is a stopped run, whose answer nobody reads.
        Some(ErrorCode::OperationInterrupted) => Error::TooLarge(format!(
            "the query's temporary files grew past {} (limits.cache_size)",
            text::size(limits.cache_size)
        )),
        Some(ErrorCode::OutOfMemory) => Error::TooLarge("the SQL needs too much memory".into()),
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) if !cache => Error::Other(format!(
            "cannot read {path}: {said}. A database in WAL mode needs a folder that can be written, \
             or `immutable = true` in its grant if nothing changes it."
        )),
        Some(ErrorCode::Unknown | ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch)
        | None => Error::InvalidArgument(text::clip(&said, 1000).into()),
        Some(_) => Error::Other(format!("{path}: {said}")),
    }
}

pub fn refusal(code: i32) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(code), None)
}

pub fn code(error: &rusqlite::Error) -> Option<ErrorCode> {
    match error {
        rusqlite::Error::SqlInputError { error, .. } => Some(error.code),
        other => other.sqlite_error_code(),
    }
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(
        code(error),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}
