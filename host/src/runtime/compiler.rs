//! Compiles in a child process: a small module can take minutes, and a thread cannot be stopped.

use super::{engine, limiter::AtLimit, screen};
use crate::{config::Limits, platform, text};
use anyhow::{Context, Result, bail, ensure};
use std::{
    io::{Read, Write},
    process::Stdio,
};
use tokio::io::AsyncWriteExt;

const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

pub(super) async fn compile(wasm: &[u8], cramped: bool, limits: &Limits) -> Result<Vec<u8>> {
    ensure!(
        wasm.starts_with(b"\0asm"),
        "it is not a WebAssembly component"
    );
    let mut child = platform::own_command()?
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
    let _limits = platform::limit_child(&child, limits.compile_memory)
        .context("cannot limit the compiler")?;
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
            AtLimit(format!(
                "compiling it was stopped after {:?} (limits.compile_time)",
                limits.compile_time
            ))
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
        _ => bail!(AtLimit(format!(
            "the compiler died ({}), most likely at its memory limit of {} (limits.compile_memory)",
            output.status,
            text::size(limits.compile_memory)
        ))),
    }
}

/// The child's side: a component on stdin, compiled code on stdout.
pub fn compile_child(memory: u64, cramped: bool, target: Option<&str>) -> Result<()> {
    platform::limit_self(memory)?;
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
    let config = target.map_or(Ok(engine::config(cramped)), engine::portable_config)?;
    let engine = wasmtime::Engine::new(&config)?;
    let compiled = engine
        .precompile_component(&wasm)
        .map_err(screen::invalid)?;
    let mut output = std::io::stdout();
    Ok(output.write_all(&compiled).and_then(|()| output.flush())?)
}
