//! All that one call changed, and how much of that a caller may see and undo.

use super::{
    folders::Presence,
    step::{Step, is_in_trash},
};
use crate::{platform, scope::FolderScope, text, wit::Error};
use std::path::Path;

#[derive(Clone, Debug)]
pub struct Change {
    pub id: i64,
    /// Milliseconds since the Unix epoch.
    pub time: i64,
    /// A token's name, or [`LOCAL`](super::LOCAL).
    pub who: String,
    /// See [`Author::client`](super::Author::client).
    pub client: Option<String>,
    pub plugin: String,
    pub tool: String,
    pub undone: bool,
    /// Its call did not end well, and these steps stand all the same.
    pub interrupted: bool,
    pub undoes: Vec<i64>,
    pub steps: Vec<Step>,
}

impl Change {
    /// Whether it is neither undone nor an undo, and so is taken back when no change is named.
    pub fn is_standing_edit(&self) -> bool {
        !self.undone && self.undoes.is_empty()
    }

    /// Its steps on files, or those on folders if it has no others.
    pub fn shown_steps(&self) -> impl Iterator<Item = &Step> {
        let has_files = self.steps.iter().any(|step| step.action.is_on_file());
        self.steps
            .iter()
            .filter(move |step| step.action.is_on_file() || !has_files)
    }

    /// Fails, and says what to do, unless each of its folders is present enough.
    pub(super) fn check_folders(&self, is_enough: impl Fn(Presence) -> bool) -> Result<(), Error> {
        let Some(step) = self.steps.iter().find(|step| !is_enough(step.presence)) else {
            return Ok(());
        };
        let (shown, word) = (
            text::path(&step.top),
            platform::shell_word(&step.top.to_string_lossy()),
        );
        Err(Error::Other(match step.presence {
            Presence::Away => format!(
                "the folder of change {} is no longer at {shown}. Mount it or move it back. If it has moved for \
                 good, run `notedock history relocate {word} NEW_FOLDER`",
                self.id
            ),
            _ => format!(
                "{shown} is a copy of the folder of change {}, and that folder may still come back. If the copy \
                 replaces it, run `notedock history relocate {word} {word}`",
                self.id
            ),
        }))
    }

    /// This change with its paths relative to the scope's grant, if it lies wholly in the scope.
    pub fn within(mut self, scope: &FolderScope) -> Option<Self> {
        let top = &scope.grant().path;
        for step in &mut self.steps {
            if step.presence == Presence::Away {
                return None;
            }
            // The trash is hidden. A file there counts as being where it came from, or went to.
            let is_on_file = step.action.is_on_file();
            let is_anchored = !is_on_file || !step.paths().all(is_in_trash);
            for path in std::iter::once(&mut step.path).chain(&mut step.to) {
                let is_exempt = is_anchored && is_in_trash(path);
                *path = platform::slashed(step.top.join(&path).strip_prefix(top).ok()?).into();
                let allowed = if is_on_file {
                    scope.file(path)
                } else {
                    scope.folder(path)
                };
                if allowed.is_err() && !is_exempt {
                    return None;
                }
            }
            step.top.clone_from(top);
        }
        self.steps
            .iter()
            .any(|step| step.action.is_on_file())
            .then_some(self)
    }

    /// Whether the caller may write every path of a change that is [`within`](Self::within) its scope. The
    /// trash, and the folders above its files, come and go with those files.
    pub fn check_writable(&self, scope: &FolderScope) -> Result<(), Error> {
        let files = || self.shown_steps().flat_map(Step::paths);
        for step in &self.steps {
            let is_anchored = !step.action.is_on_file() || !step.paths().all(is_in_trash);
            let is_above_a_file = |path| {
                !step.action.is_on_file() && files().any(|file| Path::new(file).starts_with(path))
            };
            for path in step.paths() {
                let is_trash = is_anchored && path.split('/').any(is_in_trash);
                if !is_trash && !is_above_a_file(path) {
                    scope.writable(path)?;
                }
            }
        }
        Ok(())
    }
}
