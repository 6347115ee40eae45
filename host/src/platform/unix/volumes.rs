//! What only some systems can do for a file, a folder or a thread.

use std::{fs::File, os::unix::fs::MetadataExt, path::Path};

/// Whether some process has the file open for writing. None where that cannot be told.
#[cfg(target_os = "linux")]
pub fn has_writer(file: &File) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    #[expect(unsafe_code, reason = "no safe wrapper has leases")]
    // SAFETY: the descriptor is open for as long as `file` is, and these commands take an integer.
    let control =
        |command, value: libc::c_int| match unsafe { libc::fcntl(descriptor, command, value) } {
            -1 => Err(std::io::Error::last_os_error()),
            _ => Ok(()),
        };
    // A writer that arrives during the lease signals this process, by default with one that ends it.
    control(F_SETSIG, libc::SIGURG).ok()?;
    match control(libc::F_SETLEASE, libc::F_RDLCK) {
        Ok(()) => control(libc::F_SETLEASE, libc::F_UNLCK)
            .ok()
            .map(|()| false),
        // A network file system refuses a lease for reasons of its own.
        Err(error) => (error.raw_os_error() == Some(libc::EAGAIN)
            && remote_kind(rustix::fs::fstatfs(file).ok()?).is_none())
        .then_some(true),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn has_writer(_: &File) -> Option<bool> {
    None
}

/// Gives a new file an old one's creation time. Linux has no way to set it.
pub fn keep_creation_time(new: &File, old: &File) {
    #[cfg(target_os = "macos")]
    if let Ok(created) = old.metadata().and_then(|old| old.created()) {
        use std::os::macos::fs::FileTimesExt;
        new.set_times(std::fs::FileTimes::new().set_created(created))
            .ok();
    }
    let _ = (new, old);
}

/// The name of the folder's file system, if changes made elsewhere raise no event on it.
pub fn without_events(folder: &Path) -> Option<&'static str> {
    remote_kind(rustix::fs::statfs(folder).ok()?)
}

#[cfg(target_os = "linux")]
fn remote_kind(system: rustix::fs::StatFs) -> Option<&'static str> {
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
fn remote_kind(system: rustix::fs::StatFs) -> Option<&'static str> {
    (system.f_flags & libc::MNT_LOCAL as u32 == 0).then_some("a network file system")
}

/// Differs once a folder was replaced, or a drive mounted on it, even the same drive again.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity(u64, u64, u64);

impl Identity {
    pub fn of(folder: &Path) -> Option<Self> {
        let metadata = folder.metadata().ok()?;
        Some(Self(
            metadata.dev(),
            metadata.ino(),
            mount(folder).unwrap_or_default(),
        ))
    }
}

#[cfg(target_os = "linux")]
fn mount(folder: &Path) -> Option<u64> {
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
fn mount(_: &Path) -> Option<u64> {
    None
}

/// Tells when something was mounted or unmounted, which raises no event in any folder.
pub struct Mounts(#[cfg(target_os = "linux")] Option<tokio::io::unix::AsyncFd<File>>);

#[cfg(target_os = "linux")]
impl Mounts {
    pub fn watch() -> Self {
        use tokio::io::{Interest, unix::AsyncFd};
        #[expect(unsafe_code, reason = "tokio has no safe way to wait for this")]
        // SAFETY: a `File` keeps its one descriptor open for as long as it lives, and is never replaced.
        let register = |table: File| {
            unsafe { AsyncFd::register_with_interest(table, Interest::PRIORITY) }.ok()
        };
        Self(File::open("/proc/self/mounts").ok().and_then(register))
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

/// Has the calling thread, and those that it starts, give way to other work.
pub fn lower_thread_priority() {
    // Linux keeps the niceness for each thread.
    #[cfg(target_os = "linux")]
    rustix::process::setpriority_process(None, 19).ok();
    #[cfg(target_os = "macos")]
    #[expect(unsafe_code, reason = "no safe wrapper has it")]
    // SAFETY: it takes only numbers.
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0);
    }
}
