//! Builds the committed files in `plugins/dist` and `tests/fixtures/dist`, and tells when one is stale.

mod compile;
mod copies;
mod js_glue;
mod stamp;
mod toolchain;
mod workspace;

use std::path::Path;

use anyhow::{Result, bail};

use toolchain::Toolchain;
pub use workspace::Workspace;

/// Rebuilds the named plugins and copies, or all of them if `names` is empty.
pub fn build(workspace: &Workspace, names: &[String]) -> Result<()> {
    let mut plugins = workspace.plugins()?;
    let mut known: Vec<&str> = plugins.iter().map(|plugin| plugin.name.as_str()).collect();
    known.push(copies::SDK);
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!(
            "there is no plugin `{name}`. The names are: {}.",
            known.join(", ")
        );
    }
    let wanted = |name: &str| names.is_empty() || names.iter().any(|one| one == name);

    for copy in copies::ALL.iter().filter(|copy| wanted(copy.name)) {
        write(workspace, copy.path, (copy.text)(workspace)?.as_bytes())?;
    }
    plugins.retain(|plugin| wanted(&plugin.name));
    if plugins.is_empty() {
        return Ok(());
    }
    let toolchain = Toolchain::find()?;
    for plugin in plugins {
        let built = compile::compile(workspace, &toolchain, &plugin)?;
        write(workspace, &plugin.wasm(), &built.component)?;
        let stamp = stamp::make(workspace, &plugin, &built.sources, &built.crates)?;
        workspace.write(&plugin.stamp(), stamp.as_bytes())?;
    }
    Ok(())
}

/// A line for each built file that no longer follows from its sources. Needs no wasm target.
pub fn stale(workspace: &Workspace) -> Result<Vec<String>> {
    let line = |path: &str, why: &str, name: &str| {
        format!("{path} is stale: {why}. Run `cargo plugins {name}`.")
    };
    let mut lines = Vec::new();
    for plugin in workspace.plugins()? {
        let reasons = stamp::check(workspace, &plugin)?;
        if !reasons.is_empty() {
            lines.push(line(&plugin.wasm(), &reasons.join(", "), &plugin.name));
        }
    }
    for copy in &copies::ALL {
        if workspace.text(copy.path).ok() != Some((copy.text)(workspace)?) {
            lines.push(line(copy.path, "its sources changed", copy.name));
        }
    }
    Ok(lines)
}

/// The workspace that this crate is in.
pub fn this_workspace() -> Workspace {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    Workspace::new(here.ancestors().nth(2).unwrap_or(here))
}

fn write(workspace: &Workspace, path: &str, bytes: &[u8]) -> Result<()> {
    workspace.write(path, bytes)?;
    eprintln!("{:>12} {path} ({} KB)", "Wrote", bytes.len().div_ceil(1000));
    Ok(())
}
