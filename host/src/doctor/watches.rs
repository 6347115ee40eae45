//! Which folders are polled, and whether Linux allows enough inotify watches: a server takes one for each folder in a grant.

use super::{Findings, plugins::scope};
use crate::{
    platform::{watch_limit, without_events},
    registry::Snapshot,
    scope::FolderScope,
    text,
};
use std::{
    collections::{BTreeSet, HashSet},
    fs,
};

pub fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let grants = snapshot
        .plugins
        .iter()
        .flat_map(|plugin| plugin.effective.grants.folders.values());
    for path in grants.map(|grant| &grant.path).collect::<BTreeSet<_>>() {
        if let Some(system) = without_events(path) {
            findings.ok(&format!(
                "{} is on {system}, which does not report changes made elsewhere, so it is polled",
                text::path(path)
            ));
        }
    }
    let (Some(watches), Some(instances)) = (
        watch_limit("max_user_watches"),
        watch_limit("max_user_instances"),
    ) else {
        return;
    };
    let (mut seen, mut folders) = (HashSet::new(), 0);
    for plugin in &snapshot.plugins {
        let scope = scope(&plugin.entry, &snapshot.config);
        let needs = plugin.entry.grants.folders.keys();
        for area in needs.filter_map(|need| scope.folder(need).ok()) {
            if !area.grant().poll
                && without_events(&area.grant().path).is_none()
                && seen.insert(area.key())
            {
                folders += count(&area);
            }
        }
    }
    match shortage(folders, watches) {
        Some((what, fix)) => findings.warning(&what, &fix),
        None => findings.ok(&format!(
            "watching takes {folders} of this user's {watches} inotify watches"
        )),
    }
    // Kept until the count is done, as a server keeps one for each grant and one for the config.
    let watchers: Result<Vec<_>, _> = (0..=seen.len())
        .map(|_| notify::recommended_watcher(|_| {}))
        .collect();
    if let Err(error) = watchers {
        findings.warning(
            &format!("no more watchers can be made ({error}), so changes are found by polling"),
            &raise("max_user_instances", instances * 2),
        );
    }
}

fn count(area: &FolderScope) -> usize {
    let (mut folders, mut waiting) = (0, vec![String::new()]);
    while let Some(folder) = waiting.pop() {
        folders += 1;
        let entries = fs::read_dir(area.grant().path.join(&folder));
        let inner = (entries.into_iter().flatten().flatten())
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .filter_map(|entry| Some(format!("{folder}{}", entry.file_name().to_str()?)))
            .filter(|path| area.folder(path).is_ok());
        waiting.extend(inner.map(|path| path + "/"));
    }
    folders
}

/// Other programs share the limit, and each client starts a server of its own, so half is too much.
fn shortage(folders: usize, limit: usize) -> Option<(String, String)> {
    (folders > limit / 2).then(|| {
        let what = format!(
            "watching takes {folders} inotify watches, and this user may have {limit} in all. Past that, \
             changes are found by polling, which is slower"
        );
        let wanted = (folders * 4).next_power_of_two();
        let fix = raise("max_user_watches", wanted) + " Or `exclude` folders from the grant.";
        (what, fix)
    })
}

fn raise(name: &str, to: usize) -> String {
    format!("Run `sudo sysctl fs.inotify.{name}={to}`, and keep it in /etc/sysctl.d.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_near_the_limit_get_a_higher_one_proposed() {
        assert_eq!(shortage(4000, 8192), None);
        let (_, fix) = shortage(5000, 8192).unwrap();
        assert!(fix.contains("fs.inotify.max_user_watches=32768"), "{fix}");
    }
}
