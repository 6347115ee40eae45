//! Compiles one plugin to a component, and notes what went into it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::js_glue;
use crate::toolchain::{TARGET, Toolchain};
use crate::workspace::{Plugin, Workspace};

pub const PROFILE: &str = "guest";
/// The stack is a quarter of the default, as it counts against each instance's memory.
pub const FLAGS: [&str; 2] = [
    "-Ctarget-feature=+simd128",
    "-Clink-arg=-zstack-size=262144",
];

#[derive(Default)]
pub struct Built {
    pub component: Vec<u8>,
    /// The workspace's files that the compiler read.
    pub sources: BTreeSet<String>,
    /// The crates from registries, as `name@version`.
    pub crates: BTreeSet<String>,
}

pub fn compile(workspace: &Workspace, toolchain: &Toolchain, plugin: &Plugin) -> Result<Built> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let target = workspace.root.join(target).join("plugins");
    // Where two prefixes match, the later one wins.
    let mut local = vec![
        (&workspace.root, "."),
        (&target, "/target"),
        (&toolchain.sysroot, "/rust"),
    ];
    local.extend(cargo_home.as_ref().map(|home| (home, "/cargo")));
    let remaps = local
        .iter()
        .map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display()));
    let flags: Vec<String> = FLAGS.map(String::from).into_iter().chain(remaps).collect();

    // One package at a time, or each would get the features that the others ask for.
    let output = toolchain
        .cargo()?
        .current_dir(&workspace.root)
        .args(["build", "--lib", "--package", &plugin.package])
        .args(["--profile", PROFILE, "--target", TARGET])
        .args([
            "--message-format",
            "json-render-diagnostics",
            "--target-dir",
        ])
        .arg(&target)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "{} did not compile", plugin.name);

    let mut built = Built::default();
    let module = built.read_messages(workspace, &String::from_utf8_lossy(&output.stdout))?;
    let rule = fs::read_to_string(module.with_extension("d")).context("cargo left no dep-info")?;
    let read = prerequisites(&rule).into_iter().map(PathBuf::from);
    let read = read.filter(|path| path.is_file() && !path.starts_with(&target));
    built
        .sources
        .extend(read.filter_map(|path| workspace.relative(&path)));
    built.component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&js_glue::remove(fs::read(&module)?)?)
        .and_then(|encoder| encoder.encode())
        .with_context(|| format!("cannot make a component of {}", plugin.name))?;
    Ok(built)
}

impl Built {
    /// Notes the packages that cargo reported, and gives the path of the core module.
    fn read_messages(&mut self, workspace: &Workspace, messages: &str) -> Result<PathBuf> {
        let mut module = None;
        for message in messages
            .lines()
            .filter_map(|line| line.parse::<Value>().ok())
        {
            if message["reason"] != "compiler-artifact" {
                continue;
            }
            let id = message["package_id"].as_str().unwrap_or_default();
            if id.starts_with("path+") {
                let manifest = message["manifest_path"].as_str().unwrap_or_default();
                self.sources.extend(workspace.relative(Path::new(manifest)));
            } else if let Some((_, package)) = id.rsplit_once('#') {
                self.crates.insert(package.into());
            }
            let files = message["filenames"].as_array().into_iter().flatten();
            let wasm = files
                .filter_map(Value::as_str)
                .find(|file| file.ends_with(".wasm"));
            module = wasm.map(PathBuf::from).or(module);
        }
        module.context("cargo built no .wasm file")
    }
}

/// The paths after the colon in a Makefile rule, where a backslash escapes a space.
fn prerequisites(rule: &str) -> Vec<String> {
    let (_, paths) = rule
        .lines()
        .next()
        .and_then(|line| line.split_once(": "))
        .unwrap_or_default();
    let paths = paths.replace("\\ ", "\0");
    paths
        .split_whitespace()
        .map(|path| path.replace('\0', " "))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn dep_info_paths_may_hold_spaces_and_drives() {
        let rule = "C:\\t\\a.wasm: C:\\My\\ Code\\lib.rs /b.wit\r\n";
        assert_eq!(
            super::prerequisites(rule),
            ["C:\\My Code\\lib.rs", "/b.wit"]
        );
    }
}
