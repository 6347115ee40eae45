//! Compiles in a child process: a small module can take minutes, and a thread cannot be stopped.

use super::{engine, screen};
use crate::{config::Limits, text};
use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{Resource, Rlimit, setrlimit};
use std::{
    io::{Read, Write},
    process::Stdio,
};
use tokio::{io::AsyncWriteExt, process::Command};

const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

pub(super) async fn compile(wasm: &[u8], cramped: bool, limits: &Limits) -> Result<Vec<u8>> {
    ensure!(
        wasm.starts_with(b"\0asm"),
        "it is not a WebAssembly component"
    );
    // This is the running binary even after an upgrade has replaced its file.
    let program = if cfg!(target_os = "linux") {
        "/proc/self/exe".into()
    } else {
        std::env::current_exe()?
    };
    let mut child = Command::new(program)
        .args(["compile", &limits.compile_memory.to_string()])
        .args(cramped.then_some("--cramped"))
        .env("RUST_BACKTRACE", "0")
        // Each thread reserves address space for a heap of its own, and many cores would use it all.
        .envs(cramped.then_some(("RAYON_NUM_THREADS", "4")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("cannot start the compiler")?;
    let mut input = child.stdin.take().expect("it is piped");
    let work = async {
        // If the compiler has died, its status says why.
        input.write_all(wasm).await.ok();
        drop(input);
        child.wait_with_output().await
    };
    let output = tokio::time::timeout(limits.compile_time, work)
        .await
        .map_err(|_| {
            anyhow!(
                "compiling it was stopped after {:?} (limits.compile_time)",
                limits.compile_time
            )
        })??;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(1) => bail!(
            "{}",
            text::clip(
                &text::one_line(&String::from_utf8_lossy(&output.stderr)),
                500
            )
        ),
        _ => bail!(
            "the compiler died ({}), most likely at its memory limit of {} (limits.compile_memory)",
            output.status,
            text::size(limits.compile_memory)
        ),
    }
}

/// The child's side: a component on stdin, compiled code on stdout.
pub fn compile_child(memory: u64, cramped: bool) -> Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    // It fails where a lower limit is already set, and that one then holds.
    setrlimit(
        Resource::Data,
        Rlimit {
            current: Some(memory),
            maximum: Some(memory),
        },
    )
    .ok();
    let mut wasm = vec![];
    std::io::stdin().read_to_end(&mut wasm)?;
    if wasm.starts_with(MODULE_HEADER) {
        screen::check_module(&wasm)?;
        // Rust's wasm32-unknown-unknown target gives a module that only describes its component.
        wasm = (wit_component::ComponentEncoder::default().module(&wasm))
            .and_then(|mut encoder| encoder.encode())
            .context("it is a WebAssembly module, not a component, and cannot be made into one")?;
    }
    screen::check_component(&wasm)?;
    let engine = wasmtime::Engine::new(&engine::config(cramped))?;
    let compiled = engine
        .precompile_component(&wasm)
        .map_err(screen::invalid)?;
    Ok(std::io::stdout().write_all(&compiled)?)
}
