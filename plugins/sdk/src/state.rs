//! A small store that lasts, also through a new version of the plugin and a new secret.
//!
//! Each set of folders, databases and origins that a caller can reach has its own.

use crate::bindings::state as host;
use crate::{Error, Result};

/// The value that was last set.
pub fn get(key: &str) -> Result<Option<String>> {
    host::get(key).map_err(Error::lift)
}

/// It is on disk when this returns. It fails for a caller who may only read, and past the limit `state_size`.
pub fn set(key: &str, value: &str) -> Result<()> {
    host::set(key, Some(value)).map_err(Error::lift)
}

/// Does nothing if there is no such key.
pub fn remove(key: &str) -> Result<()> {
    host::set(key, None).map_err(Error::lift)
}
