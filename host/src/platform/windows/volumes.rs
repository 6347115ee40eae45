//! What a file system can tell of changes, and its free space.

use super::{check, wide};
use std::{path::Path, ptr::null_mut};
use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;

pub const WATCHES_TREES: bool = true;

pub fn watch_limit(_: &str) -> Option<usize> {
    None
}

pub fn free_space(folder: &Path) -> Option<u64> {
    let mut free = 0;
    // SAFETY: the path ends with a NUL, and the totals that are not wanted may be null.
    let asked =
        unsafe { GetDiskFreeSpaceExW(wide(folder).as_ptr(), &mut free, null_mut(), null_mut()) };
    check(asked).ok().map(|()| free)
}

/// Only local drives are granted, and they report their changes.
pub fn without_events(_: &Path) -> Option<&'static str> {
    None
}

pub fn mount(_: &Path) -> Option<u64> {
    None
}

pub struct Mounts;

impl Mounts {
    pub fn watch() -> Self {
        Self
    }

    pub async fn changed(&self) {
        std::future::pending().await
    }
}
