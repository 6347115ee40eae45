//! Console events, limits and standard streams.

use super::check;
use std::{
    io,
    os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle},
    ptr::null,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    process::{Child, Command},
    signal::windows::{CtrlC, CtrlClose, ctrl_c, ctrl_close},
};
use windows_sys::Win32::System::{
    JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
        SetInformationJobObject,
    },
    Threading::{CREATE_NO_WINDOW, GetCurrentThread, SetThreadPriority, THREAD_PRIORITY_LOWEST},
};

pub const NEEDS_UNWIND_INFO: bool = true;
/// A file that is mapped could be neither replaced nor evicted, and Wine cannot map one as code.
pub const MAPS_CODE: bool = false;
/// Windows does not overcommit, so a pool's tables alone would be charged most of a gigabyte.
pub const POOLS_INSTANCES: bool = false;

/// The first thread has a stack of 1 MiB, and the limits on nesting count on the 8 of other systems.
pub fn enter<T: Send>(main: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        let thread = thread
            .spawn_scoped(scope, main)
            .expect("a process can have two threads");
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn survive_full_files() -> io::Result<()> {
    Ok(())
}

/// The console is being closed.
pub fn terminations() -> io::Result<CtrlClose> {
    ctrl_close()
}

pub fn interrupts() -> io::Result<CtrlC> {
    ctrl_c()
}

pub fn is_address_space_limited() -> bool {
    false
}

pub fn own_command() -> io::Result<Command> {
    Ok(command(std::env::current_exe()?))
}

pub fn command(program: std::path::PathBuf) -> Command {
    let mut command = Command::new(program);
    command.creation_flags(CREATE_NO_WINDOW);
    command
}

/// Limits another program that has just started. Its time is bounded by whoever waits for it.
pub fn limit_program(
    child: &Child,
    memory: u64,
    _time: std::time::Duration,
    gives_way: bool,
) -> io::Result<impl Sized + use<>> {
    use windows_sys::Win32::System::Threading::{IDLE_PRIORITY_CLASS, SetPriorityClass};
    if let Some(process) = child.raw_handle().filter(|_| gives_way) {
        // SAFETY: the handle is open for as long as `child` is borrowed.
        unsafe { SetPriorityClass(process, IDLE_PRIORITY_CLASS) };
    }
    limit_child(child, memory)
}

/// Puts the child in a job with this much memory. It ends when what is returned is dropped, or this
/// process ends. Call it before the child has its input.
pub fn limit_child(child: &Child, memory: u64) -> io::Result<impl Sized + use<>> {
    let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
    // SAFETY: both arguments may be null, and the new handle is nobody else's.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION {
        ProcessMemoryLimit: memory as usize,
        ..Default::default()
    };
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY
        | JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: both handles are open, and the size is that of the structure that the class names.
    unsafe {
        check(SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        ))?;
        check(AssignProcessToJobObject(job.as_raw_handle(), process))?;
    }
    Ok(job)
}

pub fn limit_self(_memory: u64) -> io::Result<()> {
    Ok(())
}

pub fn written_by_this_thread() -> Option<u64> {
    None
}

pub fn lower_thread_priority() {
    // SAFETY: the current thread's handle is always valid.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST) };
}

pub fn standard_streams() -> (
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
) {
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}
