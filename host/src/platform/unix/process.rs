//! Signals, limits and standard streams.

use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};
use std::{io, os::fd::AsFd, time::Duration};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::UnixStream,
    process::{Child, Command},
    signal::unix::{SignalKind, signal},
};

pub const NEEDS_UNWIND_INFO: bool = false;
pub const MAPS_CODE: bool = true;
pub const POOLS_INSTANCES: bool = true;

/// Sets the process up, and runs it.
pub fn enter<T: Send>(main: impl FnOnce() -> T + Send) -> T {
    // glibc otherwise learns to keep ever larger freed blocks, in a heap for each thread.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the allocator has no safe interface")]
    // SAFETY: these only set numbers, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_ARENA_MAX, 4);
    }
    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.unwrap_or(u64::MAX).min(10_240);
    let current = files.current.map(|now| now.max(wanted));
    setrlimit(Resource::Nofile, Rlimit { current, ..files }).ok();
    main()
}

/// Past `ulimit -f` a write should fail, as on a full disk, and not end the process.
pub fn survive_full_files() -> io::Result<()> {
    // tokio's handler stays for good.
    signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map(drop)
}

pub fn terminations() -> io::Result<tokio::signal::unix::Signal> {
    signal(SignalKind::terminate())
}

pub fn interrupts() -> io::Result<tokio::signal::unix::Signal> {
    signal(SignalKind::interrupt())
}

/// As under `ulimit -v`.
pub fn is_address_space_limited() -> bool {
    getrlimit(Resource::As).current.is_some()
}

/// Runs this program again.
pub fn own_command() -> io::Result<Command> {
    // This is the running binary even after an upgrade has replaced its file.
    Ok(Command::new(match cfg!(target_os = "linux") {
        true => "/proc/self/exe".into(),
        false => std::env::current_exe()?,
    }))
}

/// The parent's side of a child's limits. Here the child sets them.
pub fn limit_child(_: &Child, _memory: u64) -> io::Result<impl Sized + use<>> {
    Ok(())
}

pub fn command(program: std::path::PathBuf) -> Command {
    Command::new(program)
}

/// Limits another program that has just started. Only Linux can set another process's memory and time.
pub fn limit_program(
    child: &Child,
    memory: u64,
    time: Duration,
    gives_way: bool,
) -> io::Result<impl Sized + use<>> {
    let process = child
        .id()
        .and_then(|id| Pid::from_raw(id as i32))
        .ok_or(io::ErrorKind::NotFound)?;
    #[cfg(target_os = "linux")]
    for (resource, most) in [(Resource::Data, memory), (Resource::Cpu, time.as_secs())] {
        let most = Some(
            getrlimit(resource)
                .maximum
                .map_or(most, |own| own.min(most)),
        );
        rustix::process::prlimit(
            Some(process),
            resource,
            Rlimit {
                current: most,
                maximum: most,
            },
        )?;
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (memory, time);
    if gives_way {
        rustix::process::setpriority_process(Some(process), 19)?;
    }
    Ok(())
}

/// The child's side: it has this much memory, and on Linux ends with its parent.
pub fn limit_self(memory: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    let (current, maximum) = (Some(memory), Some(memory));
    // It fails where a lower limit is already set, and that one then holds.
    setrlimit(Resource::Data, Rlimit { current, maximum }).ok();
    Ok(())
}

/// How many bytes the calling thread has written. Only Linux counts them.
pub fn written_by_this_thread() -> Option<u64> {
    let counts = std::fs::read_to_string("/proc/thread-self/io").ok()?;
    counts
        .lines()
        .find_map(|line| line.strip_prefix("wchar: ")?.parse().ok())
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

/// Standard input and output on the event loop where possible, since tokio's own hop between threads.
pub fn standard_streams() -> (
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
) {
    // Node starts its children on socket pairs, and most other clients on pipes.
    let socket = |stream: &dyn AsFd| {
        let socket =
            std::os::unix::net::UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
        socket
            .local_addr()
            .and_then(|_| socket.set_nonblocking(true))
            .ok()?;
        UnixStream::from_std(socket).ok()
    };
    let is_socket = |stream: &dyn AsFd| {
        rustix::fs::fstat(stream.as_fd())
            .is_ok_and(|stat| rustix::fs::FileType::from_raw_mode(stat.st_mode).is_socket())
    };
    if is_socket(&io::stdin())
        && is_socket(&io::stdout())
        && let Some((input, output)) = socket(&io::stdin()).zip(socket(&io::stdout()))
    {
        return (Box::new(input), Box::new(output));
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    (Box::new(input), Box::new(output))
}
