//! Writes the source of a small working plugin.

use crate::{platform, text};
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use include_dir::{Dir, File, include_dir};
use std::{
    collections::BTreeMap,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

static SCAFFOLDS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/host/scaffolds");
static WIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/wit");
const SDK: &str = include_str!("../../../plugins/dist/sdk.json");

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Kind {
    /// Tools that the model calls
    Tools,
    /// Documents that notedock indexes and searches
    Source,
    /// Tables that notedock keeps and queries with SQL
    Tables,
    /// `--kind source --network`
    #[value(skip)]
    Service,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
}

type Files = BTreeMap<PathBuf, String>;

pub struct Made {
    pub name: String,
    /// The shell commands that build it.
    pub build: String,
}

/// The folder's name is the plugin's.
pub fn make(folder: &Path, language: Language, kind: Kind) -> Result<Made> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    // Cargo and npm are stricter than notedock.
    ensure!(
        text::is_name(&name) && name.starts_with(|c: char| c.is_ascii_alphabetic()),
        "`{}` cannot name a plugin. Use {}, starting with a letter.",
        folder.display(),
        text::NAME_RULE
    );
    ensure!(
        is_free(folder),
        "{} already exists, and nothing in it was changed. Pick another name.",
        folder.display()
    );
    let files = language.files(kind, &name)?;
    write(folder, &files).with_context(|| format!("cannot write {}", folder.display()))?;

    let readme = &files[Path::new("README.md")];
    let Some(build) = first_shell_block(readme) else {
        bail!("the scaffold's README has no build command");
    };
    Ok(Made {
        name: name.into(),
        build: build.into(),
    })
}

impl Language {
    fn files(self, kind: Kind, name: &str) -> Result<Files> {
        let (folder, mut files) = match self {
            Self::Rust => ("rust", serde_json::from_str(SDK)?),
            Self::Python => ("python", contract()),
            Self::Js => ("js", contract()),
        };
        // A kind's own files take the place of those of the same name.
        let own = match kind {
            Kind::Tools => None,
            Kind::Source => Some(format!("source/{folder}")),
            Kind::Service => Some(format!("service/{folder}")),
            Kind::Tables => Some(format!("tables/{folder}")),
        };
        for folder in [Some(folder.to_owned()), own].into_iter().flatten() {
            for file in descendants(SCAFFOLDS.get_dir(&folder).expect("each language has one")) {
                let path = platform::slashed(file.path().strip_prefix(&folder)?);
                let parts = contents(file).split("plugin-name");
                let parts: Vec<_> = parts
                    .map(|part| part.replace("plugin_name", &name.replace('-', "_").to_lowercase()))
                    .collect();
                files.insert(path.trim_end_matches(".tmpl").into(), parts.join(name));
            }
        }
        Ok(files)
    }
}

fn contract() -> Files {
    let place = Path::new("wit/deps/notedock");
    WIT.files()
        .map(|file| (place.join(file.path()), contents(file).into()))
        .collect()
}

fn contents<'a>(file: &'a File<'_>) -> &'a str {
    file.contents_utf8().expect("scaffolds are text")
}

fn descendants<'a>(dir: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    dir.files()
        .chain(dir.dirs().flat_map(descendants))
        .collect()
}

fn first_shell_block(markdown: &str) -> Option<&str> {
    Some(markdown.split_once("```sh\n")?.1.split_once("```")?.0)
}

fn is_free(folder: &Path) -> bool {
    match folder.symlink_metadata() {
        Ok(_) => fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()),
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

fn write(folder: &Path, files: &Files) -> std::io::Result<()> {
    for (path, contents) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::io::Write::write_all(&mut fs::File::create_new(path)?, contents.as_bytes())?;
    }
    Ok(())
}
