//! Finds a Rust compiler that has the wasm target, or installs one from conda-forge.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";

pub struct Toolchain {
    rustc: PathBuf,
    pub sysroot: PathBuf,
}

impl Toolchain {
    pub fn find() -> Result<Self> {
        let installed = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        if let Some(toolchain) = Self::with_target(installed.into()) {
            return Ok(toolchain);
        }
        let prefix = cache_folder()?.join("notedock").join("rust-wasm");
        let bin = if cfg!(windows) { "Library/bin" } else { "bin" };
        let rustc = prefix.join(bin).join("rustc");
        if let Some(toolchain) = Self::with_target(rustc.clone()) {
            return Ok(toolchain);
        }
        install(&prefix)?;
        Self::with_target(rustc).with_context(|| {
            format!(
                "{} has no {TARGET} target. Delete it and try again.",
                prefix.display()
            )
        })
    }

    fn with_target(rustc: PathBuf) -> Option<Self> {
        let output = Command::new(&rustc)
            .args(["--print", "sysroot"])
            .output()
            .ok()?;
        let sysroot = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end());
        let has_target = sysroot
            .join("lib/rustlib")
            .join(TARGET)
            .join("lib")
            .is_dir();
        has_target.then_some(Self { rustc, sysroot })
    }

    /// The cargo that is running us, set to use this compiler.
    pub fn cargo(&self) -> Result<Command> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        // conda-forge's compiler links build scripts with the C compiler that lies beside it.
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::split_paths(&path).chain([self.sysroot.join("bin")]);
        cargo
            .env("RUSTC", &self.rustc)
            .env("PATH", env::join_paths(path)?);
        Ok(cargo)
    }
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    chosen
        .filter(|path| path.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("there is no home folder for a toolchain. Set XDG_CACHE_HOME.")
}

fn install(prefix: &Path) -> Result<()> {
    let advice = format!("Run `rustup target add {TARGET}`, or install micromamba.");
    eprintln!(
        "Rust has no {TARGET} target here. Installing one in {}.",
        prefix.display()
    );
    let status = Command::new("micromamba")
        .args(["create", "--yes", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args([
            format!("rust={CONDA_RUST}"),
            format!("rust-std-{TARGET}={CONDA_RUST}"),
        ])
        .status()
        .with_context(|| format!("cannot run micromamba. {advice}"))?;
    ensure!(
        status.success(),
        "micromamba could not install Rust. {advice}"
    );
    Ok(())
}
