//! What a file system can tell of changes, and its free space.

use std::path::Path;

/// inotify watches one folder at a time.
pub const WATCHES_TREES: bool = !cfg!(target_os = "linux");

/// One of inotify's limits for this user.
pub fn watch_limit(name: &str) -> Option<usize> {
    let text = std::fs::read_to_string(format!("/proc/sys/fs/inotify/{name}")).ok()?;
    text.trim().parse().ok()
}

pub fn free_space(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail * disk.f_frsize)
}

/// The name of the folder's file system, if changes made elsewhere raise no event on it.
pub fn without_events(folder: &Path) -> Option<&'static str> {
    remote_kind(rustix::fs::statfs(folder).ok()?)
}

#[cfg(target_os = "linux")]
pub(super) fn remote_kind(system: rustix::fs::StatFs) -> Option<&'static str> {
    Some(match system.f_type as u32 {
        0x0102_1997 => "9p",
        0x6969 => "NFS",
        0xff53_4d42 | 0xfe53_4d42 | 0x517b => "CIFS",
        0x6573_5546 => "FUSE",
        0x00c3_6400 => "Ceph",
        0x786f_4256 => "vboxsf",
        _ => return None,
    })
}

#[cfg(not(target_os = "linux"))]
pub(super) fn remote_kind(system: rustix::fs::StatFs) -> Option<&'static str> {
    (system.f_flags & libc::MNT_LOCAL as u32 == 0).then_some("a network file system")
}

/// Differs each time a drive is mounted, even the same one again.
#[cfg(target_os = "linux")]
pub fn mount(folder: &Path) -> Option<u64> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    // Before Linux 6.8 the other number is given, which a later mount may get again.
    const NEVER_REUSED: StatxFlags = StatxFlags::from_bits_retain(0x4000);
    Some(
        statx(
            CWD,
            folder,
            AtFlags::empty(),
            StatxFlags::MNT_ID | NEVER_REUSED,
        )
        .ok()?
        .stx_mnt_id,
    )
}

#[cfg(not(target_os = "linux"))]
pub fn mount(_: &Path) -> Option<u64> {
    None
}

/// Tells when something was mounted or unmounted, which raises no event in any folder.
pub struct Mounts(#[cfg(target_os = "linux")] Option<tokio::io::unix::AsyncFd<std::fs::File>>);

#[cfg(target_os = "linux")]
impl Mounts {
    pub fn watch() -> Self {
        use tokio::io::{Interest, unix::AsyncFd};
        #[expect(unsafe_code, reason = "tokio has no safe way to wait for this")]
        // SAFETY: a `File` keeps its one descriptor open for as long as it lives, and is never replaced.
        let register = |table: std::fs::File| {
            unsafe { AsyncFd::register_with_interest(table, Interest::PRIORITY) }.ok()
        };
        Self(
            std::fs::File::open("/proc/self/mounts")
                .ok()
                .and_then(register),
        )
    }

    pub async fn changed(&self) {
        if let Some(table) = &self.0
            && let Ok(mut ready) = table.ready(tokio::io::Interest::PRIORITY).await
        {
            return ready.clear_ready();
        }
        std::future::pending().await
    }
}

#[cfg(not(target_os = "linux"))]
impl Mounts {
    pub fn watch() -> Self {
        Self()
    }

    pub async fn changed(&self) {
        std::future::pending().await
    }
}
