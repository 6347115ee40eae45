//! The record, beside each component, of what it was built from.
//!
//! It lists the crates that were compiled. Following `Cargo.lock` instead would take in optional
//! dependencies that only the host turns on.

use std::collections::BTreeSet;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::compile::{FLAGS, PROFILE};
use crate::workspace::{Plugin, Workspace};

pub fn make(
    workspace: &Workspace,
    plugin: &Plugin,
    sources: &BTreeSet<String>,
    crates: &BTreeSet<String>,
) -> Result<String> {
    let mut lines = vec!["# Written by `cargo plugins`.".to_owned()];
    lines.extend(
        fixed_lines(
            workspace,
            plugin,
            &Vec::from_iter(crates.iter().map(String::as_str)),
        )?
        .into_iter()
        .map(|(line, _)| line),
    );
    for path in sources.iter().filter(|path| !path.starts_with("wit/")) {
        lines.push(format!("file {} {path}", hash_file(workspace, path)?));
    }
    lines.extend(crates.iter().map(|package| format!("crate {package}")));
    Ok(lines.join("\n") + "\n")
}

/// Why the plugin's component is stale. Empty if it is not.
pub fn check(workspace: &Workspace, plugin: &Plugin) -> Result<Vec<String>> {
    let (Ok(stamp), Ok(_)) = (
        workspace.text(&plugin.stamp()),
        workspace.bytes(&plugin.wasm()),
    ) else {
        return Ok(vec!["it or its stamp is missing".into()]);
    };
    let mut reasons = Vec::new();
    let crates: Vec<_> = stamp
        .lines()
        .filter_map(|line| line.strip_prefix("crate "))
        .collect();
    for (line, reason) in fixed_lines(workspace, plugin, &crates)? {
        if !stamp.lines().any(|stamped| stamped == line) {
            reasons.push(reason.into());
        }
    }
    let locked = locked_crates(workspace)?;
    for line in stamp.lines() {
        if let Some((hash, path)) = line
            .strip_prefix("file ")
            .and_then(|rest| rest.split_once(' '))
        {
            if hash_file(workspace, path).ok().as_deref() != Some(hash) {
                reasons.push(format!("{path} changed"));
            }
        } else if let Some(package) = line.strip_prefix("crate ")
            && !locked.contains(package)
        {
            reasons.push(format!("{package} left Cargo.lock"));
        }
    }
    Ok(reasons)
}

/// The lines that every stamp has, each with what it means if that line differs.
fn fixed_lines(
    workspace: &Workspace,
    plugin: &Plugin,
    crates: &[&str],
) -> Result<[(String, &'static str); 3]> {
    let mut wit = String::new();
    for path in workspace.files("wit", ".wit")? {
        wit += &workspace.text(&path)?;
    }
    let component = hash(&workspace.bytes(&plugin.wasm())?);
    let settings = hash(settings(workspace, crates)?.as_bytes());
    Ok([
        (
            format!("component {component}"),
            "it is not the file that was built",
        ),
        (format!("wit {}", hash(wit.as_bytes())), "the WIT changed"),
        (format!("settings {settings}"), "the build settings changed"),
    ])
}

/// The compiler's flags, and the parts of the top `Cargo.toml` that reach a plugin with these crates.
fn settings(workspace: &Workspace, crates: &[&str]) -> Result<String> {
    let manifest = workspace.toml("Cargo.toml")?;
    let mut text = FLAGS.join(" ");
    for (table, key) in [
        ("profile", "release"),
        ("profile", PROFILE),
        ("workspace", "package"),
    ] {
        let table = manifest
            .get(table)
            .and_then(|table| table.get(key)?.as_table());
        for (keys, value) in table.map(|table| table.get_values()).unwrap_or_default() {
            let keys: Vec<&str> = keys.iter().map(|key| key.get()).collect();
            text += &format!("\n{}={}", keys.join("."), value.clone().decorated("", ""));
        }
        let overrides = table.and_then(|table| table.get("package")?.as_table_like());
        for (spec, settings) in overrides.iter().flat_map(|all| all.iter()) {
            let start = if spec.contains('@') {
                spec.into()
            } else {
                format!("{spec}@")
            };
            // The release profile is the host's too.
            if key == PROFILE || spec == "*" || crates.iter().any(|name| name.starts_with(&start)) {
                text += &format!("\n{spec}={settings}");
            }
        }
    }
    Ok(text)
}

fn locked_crates(workspace: &Workspace) -> Result<BTreeSet<String>> {
    let lock = workspace.toml("Cargo.lock")?;
    let packages = lock
        .get("package")
        .and_then(|packages| packages.as_array_of_tables());
    let name = |package: &toml_edit::Table| {
        let (name, version) = (
            package.get("name")?.as_str()?,
            package.get("version")?.as_str()?,
        );
        Some(format!("{name}@{version}"))
    };
    Ok(packages.into_iter().flatten().filter_map(name).collect())
}

fn hash_file(workspace: &Workspace, path: &str) -> Result<String> {
    let text = workspace.text(path).map(String::into_bytes);
    Ok(hash(&text.or_else(|_| workspace.bytes(path))?))
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANIFEST: &str = "[dependencies]\naxum = \"1\"\n[profile.guest]\nlto = true\n";
    const LOCK: &str = "[[package]]\nname = \"serde\"\nversion = \"1.0.1\"\n\
                        [[package]]\nname = \"axum\"\nversion = \"1.0.0\"\n";
    const FILES: [(&str, &str); 5] = [
        ("Cargo.toml", MANIFEST),
        ("Cargo.lock", LOCK),
        ("wit/a.wit", "package a:b;\n"),
        ("plugins/a/src/lib.rs", "fn a() {}\n"),
        ("plugins/dist/a.wasm", "component"),
    ];

    /// Stamps a small workspace, overwrites some of its files, and gives the reasons that it is stale.
    fn after(edits: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Workspace::new(folder.path());
        let write = |(path, text): &(&str, &str)| workspace.write(path, text.as_bytes()).unwrap();
        FILES.iter().for_each(write);
        let plugin = Plugin {
            name: "a".into(),
            package: "a".into(),
            parent: "plugins",
        };
        let (sources, crates) = (["plugins/a/src/lib.rs".into()], ["serde@1.0.1".into()]);
        let stamp = make(&workspace, &plugin, &sources.into(), &crates.into()).unwrap();
        write(&(&plugin.stamp(), &stamp.replace('\n', "\r\n")));
        edits.iter().for_each(write);
        check(&workspace, &plugin).unwrap()
    }

    #[test]
    fn each_input_makes_a_component_stale() {
        for (path, text, reason) in [
            ("plugins/a/src/lib.rs", "", "plugins/a/src/lib.rs changed"),
            ("wit/new.wit", "interface c {}", "the WIT changed"),
            (
                "Cargo.lock",
                &LOCK.replace("1.0.1", "1.0.2"),
                "serde@1.0.1 left Cargo.lock",
            ),
            (
                "Cargo.toml",
                &MANIFEST.replace("true", "false"),
                "the build settings changed",
            ),
            (
                "Cargo.toml",
                &format!("{MANIFEST}[profile.guest.package.a]\nopt-level = 1\n"),
                "the build settings changed",
            ),
            (
                "plugins/dist/a.wasm",
                "another",
                "it is not the file that was built",
            ),
        ] {
            assert_eq!(after(&[(path, text)]), [reason]);
        }
    }

    #[test]
    fn the_hosts_dependencies_leave_a_component_fresh() {
        let (manifest, lock) = (
            MANIFEST.replace("\"1\"", "\"2\""),
            LOCK.replace("1.0.0", "2.0.0"),
        );
        assert_eq!(
            after(&[("Cargo.toml", &manifest), ("Cargo.lock", &lock)]),
            [""; 0]
        );
    }

    #[test]
    fn a_crlf_checkout_leaves_a_component_fresh() {
        let texts = FILES.map(|(path, text)| (path, text.replace('\n', "\r\n")));
        let edits: Vec<_> = texts
            .iter()
            .map(|(path, text)| (*path, text.as_str()))
            .collect();
        assert_eq!(after(&edits), [""; 0]);
    }
}
