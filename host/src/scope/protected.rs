//! notedock's own files, which no grant reaches.

use crate::{config::Config, disk};
use std::path::PathBuf;

/// All that decides what runs, or holds what another scope read, resolved.
pub fn protected_paths(config: &Config, own_folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let plugins = config
        .entries
        .iter()
        .filter_map(|entry| entry.origin.file())
        .map(PathBuf::from);
    // A plugin in the plugins folder may be a link to a file elsewhere.
    let dropped = config
        .plugins_dir
        .iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let linked = dropped
        .filter(|file| file.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|file| file.path());
    let named = [
        Some(config.file.clone()),
        config.plugins_dir.clone(),
        config.model.clone(),
        config.audit_log.clone(),
    ];
    let all = named
        .into_iter()
        .flatten()
        .chain(own_folders)
        .chain(plugins)
        .chain(linked)
        .chain(config.secret_files.clone());
    all.chain(std::env::current_exe())
        .map(|path| disk::resolve(&path))
        .collect()
}
