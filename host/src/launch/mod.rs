//! From the flags and the config file to a running server.
//!
//! [`Options`] are the flags that every command takes. `places` finds notedock's own files, `bundled`
//! turns the flags into grants for the bundled plugins, or gives those the `samples`, and `start` puts
//! it all together as a config and a dispatcher.

mod bundled;
mod places;
pub mod samples;
mod start;
mod vaults;

use crate::config;
use clap::Args;
use std::path::PathBuf;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sources and settings")]
pub struct Options {
    /// A folder of Markdown notes, read-only unless --write is given. Repeat it for several vaults
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub notes: Vec<PathBuf>,
    /// Let the assistant create, edit, move and delete notes
    #[arg(long, global = true, action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(
        default_value = "false",
        default_missing_value = "true",
        hide_default_value = true,
        hide_possible_values = true,
        value_name = "true|false"
    )]
    pub write: bool,
    /// A folder of PDF, Office, Hangul and other documents, always read-only. It may be the notes' folder. Repeat it for several
    #[arg(long, global = true, value_name = "DIR", value_parser = path_or_empty)]
    pub documents: Vec<PathBuf>,
    /// Read scanned pages and image files with Tesseract
    #[arg(long, global = true)]
    pub ocr: bool,
    /// A SQLite sales database, a CSV or Excel file, or a folder of those files. It is always read-only
    #[arg(long, global = true, value_name = "PATH", value_parser = path)]
    pub sales: Option<PathBuf>,
    /// A text file to use as the sales report template
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub report_template: Option<PathBuf>,
    /// The folder whose .wasm files are loaded, with no grants [default: notedock/plugins in your data folder]
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub plugins: Option<PathBuf>,
    /// A sentence-transformers model, to search by meaning too. `model add` gets one
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub model: Option<PathBuf>,
    /// The config file [default: notedock/config.toml in your config folder]
    #[arg(long, global = true, value_name = "FILE", value_parser = path)]
    pub config: Option<PathBuf>,
    /// Where the history for undo, indexes and compiled plugins are kept [default: notedock in your state folder]
    #[arg(long, global = true, value_name = "DIR", value_parser = path)]
    pub state_dir: Option<PathBuf>,
    /// What the client's roots do to the grants. With narrow, only a root inside a grant limits it [default: enforce]
    #[arg(long, global = true, value_parser = config::RootsMode::NAMES)]
    pub roots: Option<String>,
    /// The language of prompts [default: the locale's, else en]
    #[arg(long, global = true, value_parser = ["en", "ko"])]
    pub lang: Option<String>,
}

/// An absolute path, with `~` expanded.
pub fn path(text: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(config::expand_home(text.as_ref()))
}

/// A bundle's form gives every flag, even one whose field was left empty.
fn path_or_empty(text: &str) -> std::io::Result<PathBuf> {
    if text.is_empty() {
        Ok(PathBuf::new())
    } else {
        path(text)
    }
}
