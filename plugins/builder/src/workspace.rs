//! The checkout's files and plugins. Paths are relative to its top, with `/`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::DocumentMut;

/// Each holds plugin crates, and a `dist` folder for their components.
const PLUGIN_FOLDERS: [&str; 3] = ["plugins", "plugins/examples", "tests/fixtures"];

pub struct Workspace {
    pub(crate) root: PathBuf,
}

pub(crate) struct Plugin {
    pub name: String,
    pub package: String,
    pub parent: &'static str,
}

impl Plugin {
    pub fn wasm(&self) -> String {
        format!("{}/dist/{}.wasm", self.parent, self.name)
    }

    pub fn stamp(&self) -> String {
        format!("{}/dist/{}.stamp", self.parent, self.name)
    }
}

impl Workspace {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into() }
    }

    /// Every crate that builds a `cdylib`.
    pub(crate) fn plugins(&self) -> Result<Vec<Plugin>> {
        let mut plugins = Vec::new();
        for parent in PLUGIN_FOLDERS {
            for name in self.names_in(parent)? {
                let path = format!("{parent}/{name}/Cargo.toml");
                if !self.root.join(&path).is_file() {
                    continue;
                }
                let manifest = self.toml(&path)?;
                let types = manifest
                    .get("lib")
                    .and_then(|lib| lib.get("crate-type")?.as_array());
                if types.is_some_and(|types| types.iter().any(|one| one.as_str() == Some("cdylib")))
                {
                    let package = manifest
                        .get("package")
                        .and_then(|it| it.get("name")?.as_str());
                    let package = package
                        .with_context(|| format!("{path} names no package"))?
                        .into();
                    plugins.push(Plugin {
                        name,
                        package,
                        parent,
                    });
                }
            }
        }
        Ok(plugins)
    }

    /// The files under a folder whose names end in `suffix`, at any depth, in order.
    pub(crate) fn files(&self, folder: &str, suffix: &str) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for name in self.names_in(folder)? {
            let path = format!("{folder}/{name}");
            if self.root.join(&path).is_dir() {
                files.extend(self.files(&path, suffix)?);
            } else if name.ends_with(suffix) {
                files.push(path);
            }
        }
        Ok(files)
    }

    fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let entries = fs::read_dir(self.root.join(folder));
        for entry in entries.with_context(|| format!("cannot list {folder}"))? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.sort();
        Ok(names)
    }

    /// A path as this type takes them, if it lies in the workspace.
    pub(crate) fn relative(&self, path: &Path) -> Option<String> {
        let root = self.root.canonicalize().ok()?;
        let path = root.join(path).canonicalize().ok()?;
        let parts = path
            .strip_prefix(root)
            .ok()?
            .components()
            .map(Component::as_os_str);
        Some(
            parts
                .map(|part| part.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/"),
        )
    }

    pub(crate) fn bytes(&self, path: &str) -> Result<Vec<u8>> {
        fs::read(self.root.join(path)).with_context(|| format!("cannot read {path}"))
    }

    /// A file's text with LF line ends, whichever git checked out.
    pub(crate) fn text(&self, path: &str) -> Result<String> {
        let text = String::from_utf8(self.bytes(path)?);
        Ok(text
            .with_context(|| format!("{path} is not UTF-8"))?
            .replace("\r\n", "\n"))
    }

    pub(crate) fn toml(&self, path: &str) -> Result<DocumentMut> {
        self.text(path)?
            .parse()
            .with_context(|| format!("cannot parse {path}"))
    }

    /// Leaves an unchanged file alone, so that the host, which embeds it, is not rebuilt. Replaces a
    /// changed one in one step, as a running server may be watching it.
    pub(crate) fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        if self.bytes(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        let (target, partial) = (
            self.root.join(path),
            self.root.join(format!("{path}.partial")),
        );
        fs::create_dir_all(target.parent().unwrap_or(&self.root))
            .and_then(|()| fs::write(&partial, bytes))
            .and_then(|()| fs::rename(&partial, &target))
            .with_context(|| format!("cannot write {path}"))
    }
}
