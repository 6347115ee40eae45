//! Windows.

#![expect(unsafe_code, reason = "the standard library wraps few of these calls")]

pub mod access;
pub mod files;
pub mod paths;
pub mod process;
pub mod volumes;

use std::{io, os::windows::ffi::OsStrExt, path::Path};

/// A path as the system takes it with no limit on its length, and changes none of its names.
fn wide(path: &Path) -> Vec<u16> {
    let is_plain = !path.as_os_str().as_encoded_bytes().starts_with(br"\\");
    let prefix = if is_plain { r"\\?\" } else { "" };
    let backslash = |unit| {
        if unit == u16::from(b'/') {
            u16::from(b'\\')
        } else {
            unit
        }
    };
    let units = path.as_os_str().encode_wide().map(backslash);
    prefix.encode_utf16().chain(units).chain([0]).collect()
}

/// For the calls that give zero when they fail.
fn check(outcome: windows_sys::core::BOOL) -> io::Result<()> {
    match outcome {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
