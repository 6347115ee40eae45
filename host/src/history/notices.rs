//! Tells the next client that can see a change that it is half done.
//!
//! Any process may be the one that finds it so. It leaves an empty file beside the markers, which every
//! server lists anyway, and the server that removes the file gives the notice.

use super::{Change, History};
use crate::{scope::FolderScope, text};
use std::{fs, path::PathBuf, sync::atomic::Ordering};

const PREFIX: &str = "half-done-";
const STEPS_NAMED: usize = 10;

impl History {
    fn notice_file(&self, change: i64) -> PathBuf {
        self.markers().join(format!("{PREFIX}{change}"))
    }

    pub(super) fn leave_notice(&self, change: i64) {
        fs::write(self.notice_file(change), "").ok();
        self.may_have_notices.store(true, Ordering::Relaxed);
    }

    /// False if there is none, as when another server has just taken it.
    pub(super) fn take_notice(&self, change: i64) -> bool {
        fs::remove_file(self.notice_file(change)).is_ok()
    }

    /// Whether a file beside the markers is a notice. If so, the next reply looks at it.
    pub(super) fn is_notice(&self, name: &str) -> bool {
        let is_notice = name.starts_with(PREFIX);
        self.may_have_notices.fetch_or(is_notice, Ordering::Relaxed);
        is_notice
    }

    /// This costs no system call, so it can be asked for every reply.
    pub fn may_have_notices(&self) -> bool {
        self.may_have_notices.load(Ordering::Relaxed)
    }

    /// Takes the notices about changes that lie wholly inside one of these scopes.
    pub fn take_notices(&self, scopes: &[FolderScope]) -> Vec<String> {
        self.may_have_notices.store(false, Ordering::Relaxed);
        self.recover_abandoned(&Vec::from_iter(
            scopes.iter().map(|scope| scope.grant().path.as_path()),
        ));
        let mut notices = vec![];
        for id in self.noticed_changes() {
            match self.any_change(id) {
                Ok(Some(change)) if !change.undone => {
                    let seen = scopes.iter().find_map(|scope| change.clone().within(scope));
                    notices.extend(
                        seen.filter(|_| self.take_notice(id))
                            .as_ref()
                            .map(half_done),
                    );
                }
                Ok(_) => _ = self.take_notice(id),
                Err(_) => {}
            }
        }
        notices
    }

    /// The half-done changes that no client has been told of.
    pub fn noticed_changes(&self) -> Vec<i64> {
        let files = fs::read_dir(self.markers()).into_iter().flatten().flatten();
        files
            .filter_map(|file| {
                file.file_name()
                    .to_str()?
                    .strip_prefix(PREFIX)?
                    .parse()
                    .ok()
            })
            .collect()
    }
}

fn half_done(change: &Change) -> String {
    let steps = change.steps.iter().filter(|step| step.action.is_on_file());
    let steps = steps.map(|step| {
        let paths: Vec<_> = step.paths().map(|path| text::clip(path, 200)).collect();
        format!("{} `{}`", step.action.name(), paths.join("` to `"))
    });
    format!(
        "Change {} ({}) was cut off and is half done, because it could not be rolled back safely. It {}. \
         Check the files that it did not get to, such as notes that link to a moved one, and tell the user.",
        change.id,
        text::clip(&change.tool, 100),
        super::listed(steps.collect(), STEPS_NAMED),
    )
}
