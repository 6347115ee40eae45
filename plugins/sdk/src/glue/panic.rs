//! Gets a panic's message to the host, which shows it with the trap.

/// On WASI targets the standard library does this itself.
pub fn report_to_stderr() {
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        std::panic::set_hook(Box::new(|panic| write(&format!("{panic}\n"))));
    }
}

fn write(message: &str) {
    const MOST_BYTES_PER_WRITE: usize = 4096;
    // The instance is about to trap. Leaking the handles spares every plugin two imports, which
    // each instantiation would pay for.
    let stderr = std::mem::ManuallyDrop::new(wasip2::cli::stderr::get_stderr());
    for chunk in message.as_bytes().chunks(MOST_BYTES_PER_WRITE) {
        std::mem::forget(stderr.blocking_write_and_flush(chunk));
    }
}
