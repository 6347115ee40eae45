//! Files that are open elsewhere too. The fuzzer includes this file, so it needs only `std`.

use std::{
    fs::File,
    io,
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_millis(1500);
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Renames or removes a file. Windows refuses while an editor, a sync client or a virus scanner
/// holds it, and most let go at once.
pub fn retry_change<T>(change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(&[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED], change)
}

/// Opens a file that such a program may have to itself for a moment.
pub fn retry_open<T>(open: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(&[ERROR_SHARING_VIOLATION], open)
}

fn retry<T>(codes: &[i32], mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let is_held = |error: &io::Error| {
        cfg!(windows)
            && error
                .raw_os_error()
                .is_some_and(|code| codes.contains(&code))
    };
    let mut since = None;
    loop {
        match attempt() {
            Err(error) if is_held(&error) => {
                if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    let cause = format!("another program may have it open. {error}");
                    return Err(io::Error::new(error.kind(), cause));
                }
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
}

/// Several threads may read one file at once.
#[cfg(unix)]
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut filled = 0;
    while filled < bytes.len() {
        match read_at(file, &mut bytes[filled..], offset + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
    }
    Ok(())
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, bytes, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, bytes, offset);
}
