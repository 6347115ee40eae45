//! Whether the history can be used, and whether a change was left half done.

use super::Findings;
use crate::history::{History, SET_ASIDE};
use std::path::{Path, PathBuf};

/// Rolls back what can be rolled back, as a server's start would.
pub fn check(state_dir: &Path, folders: &[PathBuf], findings: &mut Findings) {
    let history = History::new(state_dir, |_| {});
    match history.damage() {
        Ok(None) => findings.ok("the history is intact"),
        Ok(Some(damage)) => {
            let what =
                format!("the history is damaged ({damage}), so writing and undoing can fail");
            return findings.fault(&what, SET_ASIDE);
        }
        Err(error) => {
            return findings.fault(
                &format!("{error:#}"),
                "Correct that. Until then, no plugin can write.",
            );
        }
    }
    let folders: Vec<_> = folders.iter().map(PathBuf::as_path).collect();
    for waiting in history.recover_abandoned(&folders) {
        let (id, tool) = (waiting.change.id, &waiting.change.tool);
        findings.warning(
            &format!("change {id} ({tool}) was cut off, and is not rolled back yet: {}", waiting.why),
            &format!("It is rolled back once that is possible. To give it up, run `notedock history clear --change {id}`."),
        );
    }
    for folder in folders {
        history.recognize(folder).ok();
    }
    if let Some((what, fix)) = history.about_lost_folders() {
        findings.warning(&what, fix);
    }
    for id in history.noticed_changes() {
        if let Ok(Some(change)) = history.change(id)
            && !change.undone
        {
            findings.warning(
                &format!("change {id} ({}) was cut off, and stays half done because files were edited since", change.tool),
                &format!("Finish it by hand. `notedock history show {id}` lists what it did."),
            );
        }
    }
}
