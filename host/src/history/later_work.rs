//! Finds files that were edited after a change and build on it, such as notes that link to a new name.
//!
//! The host knows no file format, so it looks for the words that the change brought in.

use super::{Action, Change, History, step::Step};
use crate::{
    config::fold_path,
    folder::{Top, open_file},
    wit::Error,
};
use std::{
    collections::{BTreeSet, HashSet},
    io::Read,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

const BYTES_READ: u64 = 16 << 20;

/// A file builds on a step if it has all of these words.
type Words = BTreeSet<String>;

fn words(bytes: &[u8]) -> Words {
    let text = fold_path(&percent_encoding::percent_decode(bytes).decode_utf8_lossy());
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// What a link must say to lead to a moved file now, but not once it is moved back.
fn new_name(step: &Step) -> Option<Words> {
    let to = Path::new(step.to.as_ref().filter(|_| step.action == Action::Moved)?);
    let name = match to.file_stem()? {
        stem if Some(stem) == Path::new(&step.path).file_stem() => to.with_extension(""),
        stem => stem.into(),
    };
    Some(words(name.as_os_str().as_encoded_bytes()))
}

impl History {
    /// Whether a file that the change did not touch has since been given a name or text that it brought in.
    pub(super) fn was_built_on(&self, change: &Change) -> Result<bool, Error> {
        let mut signs = BTreeSet::from_iter(change.steps.iter().filter_map(new_name));
        for step in change
            .steps
            .iter()
            .filter(|step| step.action == Action::Modified)
        {
            let splice = self.with_store(|store| store.splice(step))?;
            signs.insert(&words(&splice.inserted) - &words(&splice.removed));
        }
        // An edit that brought in no word would match every file, so it counts only as the sole sign.
        if signs.len() > 1 {
            signs.remove(&Words::new());
        }
        Ok(!files_with(std::slice::from_ref(change), &signs).is_empty())
    }
}

/// The files that have since been given the new name of a file that these changes moved.
pub fn possible_new_links(changes: &[Change]) -> Vec<PathBuf> {
    let steps = changes.iter().flat_map(|change| &change.steps);
    let names = steps.filter_map(new_name).filter(|name| !name.is_empty());
    files_with(changes, &names.collect())
}

/// The text files that were modified after the changes began, and not by them, and have one of the signs.
fn files_with(changes: &[Change], signs: &BTreeSet<Words>) -> Vec<PathBuf> {
    let start = changes.iter().map(|change| change.time).min();
    let Some(start) = start.filter(|_| !signs.is_empty()) else {
        return vec![];
    };
    let start = UNIX_EPOCH + Duration::from_millis(start as u64);
    let steps = || changes.iter().flat_map(|change| &change.steps);
    let own: HashSet<_> = steps()
        .flat_map(|step| step.paths().map(|path| step.top.join(path)))
        .collect();
    let mut found = vec![];
    for top in BTreeSet::from_iter(steps().map(|step| &step.top)) {
        let Ok(top) = Top::open(top) else { continue };
        let mut waiting = vec![String::new()];
        while let Some(folder) = waiting.pop() {
            let Ok(dir) = top.enter(&folder) else {
                continue;
            };
            for entry in dir.entries().into_iter().flatten().flatten() {
                let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata())
                else {
                    continue;
                };
                // An editor's own files, such as its list of open notes, name every new file.
                if name.starts_with('.') {
                    continue;
                }
                let (path, mut bytes) = (top.path.join(&folder).join(&name), vec![]);
                if metadata.is_dir() {
                    waiting.push(format!("{folder}{name}/"));
                } else if metadata
                    .modified()
                    .is_ok_and(|time| time.into_std() > start)
                    && !own.contains(&path)
                    && let Ok((file, _)) = open_file(&dir, &name)
                    && file.take(BYTES_READ).read_to_end(&mut bytes).is_ok()
                    && !bytes.contains(&0)
                {
                    let present = words(&bytes);
                    found.extend(
                        signs
                            .iter()
                            .any(|sign| sign.is_subset(&present))
                            .then_some(path),
                    );
                }
            }
        }
    }
    found.sort();
    found
}
