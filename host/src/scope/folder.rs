//! What a call may reach of one granted folder.

use super::{
    EffectiveGrants, Reach,
    parts::{Parts, under},
};
use crate::{
    config::{Exclusion, FolderGrant, fold_path},
    platform, text,
    wit::Error,
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

const MAX_PATH: usize = 4096;

#[derive(Clone)]
pub struct FolderScope {
    grant: Arc<FolderGrant>,
    /// What the client's roots leave of the grant.
    in_roots: Parts,
    /// What the roots and the token's folders both leave.
    parts: Parts,
    /// The folder's settings files that the token's folders alone would leave out.
    settings_files: Vec<String>,
    /// Where the token may write.
    write_parts: Parts,
    exclusions: Vec<Arc<Exclusion>>,
    /// notedock's own paths inside the grant, folded.
    protected: Vec<String>,
}

/// A path that a [`FolderScope`] allowed: relative, with no empty, `.` or `..` names. It says nothing of
/// links, so open it without following any.
#[derive(Clone, Debug, PartialEq)]
pub struct Inside(String);

impl Inside {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The folder, which is `""` at the top, and the name.
    pub fn split(&self) -> (&str, &str) {
        self.0.rsplit_once('/').unwrap_or(("", &self.0))
    }
}

impl FolderScope {
    pub(super) fn new(
        grant: Arc<FolderGrant>,
        in_roots: Parts,
        effective: &EffectiveGrants,
        reach: &Reach,
    ) -> Self {
        let protected = (effective.protected.iter().map(PathBuf::as_path))
            .chain(platform::PROCESS_FOLDER.map(Path::new))
            .filter_map(|own| own.strip_prefix(&grant.path).ok())
            .map(|own| fold_path(&platform::slashed(own)));
        let parts = in_roots.intersection(&Parts::within(&grant.path, &reach.read));
        let settings_files = (effective.settings_files.iter())
            .filter(|file| in_roots.contain(file) && !parts.contain(file));
        let exclusions = (effective.exclusions.iter()).filter(|one| one.concerns(&grant.path));
        Self {
            settings_files: settings_files.cloned().collect(),
            write_parts: Parts::within(&grant.path, &reach.write),
            exclusions: exclusions.cloned().collect(),
            protected: protected.collect(),
            in_roots,
            parts,
            grant,
        }
    }

    /// Refuses a scope that has nothing in reach, which would pass for an empty folder.
    pub(super) fn reachable(self, need: &str) -> Result<Self, Error> {
        let what = || format!("the folder `{need}` ({})", text::path(&self.grant.path));
        if let Some(exclusion) = self.exclusion_of("") {
            return Err(super::excluded(&what(), exclusion));
        }
        if self.parts.is_whole() || self.parts.iter().any(|part| self.folder(part).is_ok()) {
            return Ok(self);
        }
        Err(Error::Denied(match self.parts == self.in_roots {
            true => format!(
                "the client's roots ({}) include only hidden or excluded parts of {}. Add it as a \
                 root, or start notedock with --roots ignore.",
                self.parts,
                what()
            ),
            false if self.in_roots.is_whole() => format!(
                "this token's folders include nothing of the folder `{need}`. Only the operator can add one."
            ),
            false => format!(
                "the client's roots ({}) and this token's folders have nothing in common in the folder `{need}`.",
                self.in_roots
            ),
        }))
    }

    pub fn grant(&self) -> &FolderGrant {
        &self.grant
    }

    /// Whether the roots or the token's folders leave out a part of the grant.
    pub fn narrowed(&self) -> bool {
        !self.parts.is_whole()
    }

    pub fn has_exclusions(&self) -> bool {
        !self.exclusions.is_empty()
    }

    pub(super) fn is_narrowed_by_token(&self) -> bool {
        self.parts != self.in_roots
    }

    /// Equal for two scopes only if they can read the same files.
    pub fn key(&self) -> String {
        let exclusions: Vec<_> = self.exclusions.iter().map(|one| one.key()).collect();
        text::key((
            &self.grant.path,
            exclusions,
            &self.grant.hidden,
            (&self.parts, &self.settings_files),
            &self.protected,
        ))
    }

    /// What it reaches, in a form that lasts.
    pub(super) fn in_json(&self) -> serde_json::Value {
        let exclusions = self
            .exclusions
            .iter()
            .map(|one| (one.folder.to_string_lossy(), &one.excludes.patterns));
        serde_json::json!([
            self.grant.path.to_string_lossy(),
            self.parts.as_text(),
            Vec::from_iter(exclusions),
            self.grant.hidden
        ])
    }

    /// Whether the roots and the token's folders cover a path, or it is a folder on the way to them.
    /// The path may still be hidden, excluded or invalid.
    pub fn leads_to(&self, path: &str) -> bool {
        self.parts.touch(path)
    }

    /// Allows a file.
    pub fn file(&self, path: &str) -> Result<Inside, Error> {
        let inside = self.folder(path)?;
        if inside.0.is_empty() {
            return Err(Error::InvalidArgument("the path names no file".into()));
        }
        if !self.parts.contain(&inside.0) && !self.settings_files.contains(&inside.0) {
            return Err(self.outside(path, &inside.0));
        }
        Ok(inside)
    }

    /// Allows a look into a folder, which may be one that only leads to a root.
    pub fn folder(&self, path: &str) -> Result<Inside, Error> {
        if path.len() > MAX_PATH || path.contains('\0') {
            let rule = format!("a path has at most {MAX_PATH} bytes and no NUL");
            return Err(Error::InvalidArgument(rule));
        }
        let denied = |why: &str| Err(Error::Denied(format!("`{}` {why}", text::clip(path, 200))));
        if path.starts_with('/') {
            return denied("is an absolute path. Paths are relative to the granted folder.");
        }
        let mut clean = String::with_capacity(path.len());
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                return denied("has `..`, which could lead out of the granted folder.");
            }
            if let Some(rule) = platform::name_refusal(name) {
                return Err(Error::InvalidArgument(format!(
                    "`{}`: {rule}",
                    text::clip(path, 200)
                )));
            }
            clean.push_str(if clean.is_empty() { "" } else { "/" });
            clean.push_str(name);
        }
        if self.is_hidden(&clean) && !self.leads_to_shown_file(&clean) {
            return denied("is hidden. The operator can name it in the grant's `hidden`.");
        }
        if self.is_protected(&clean) {
            return denied("is part of notedock's own config, plugins or state.");
        }
        if self.exclusion_of(&clean).is_some() {
            return denied("is excluded from the grant.");
        }
        let mut settings_files = self.settings_files.iter();
        if !self.leads_to(&clean) && !settings_files.any(|file| under(file, &clean)) {
            return Err(self.outside(path, &clean));
        }
        Ok(Inside(clean))
    }

    fn exclusion_of(&self, path: &str) -> Option<&Exclusion> {
        let covers = |one: &&Exclusion| one.covers(&self.grant.path.join(path));
        self.exclusions.iter().map(Arc::as_ref).find(covers)
    }

    fn is_hidden(&self, path: &str) -> bool {
        path.split('/').any(|name| {
            name.starts_with('.') && !self.grant.hidden.iter().any(|shown| shown == name)
        })
    }

    /// Whether it is a file that the grant's `hidden` names by its path, or a folder above one.
    fn leads_to_shown_file(&self, path: &str) -> bool {
        self.grant
            .hidden
            .iter()
            .any(|shown| shown.contains('/') && under(shown, path))
    }

    pub fn is_protected(&self, path: &str) -> bool {
        !self.protected.is_empty() && {
            let folded = fold_path(path);
            self.protected.iter().any(|own| under(&folded, own))
        }
    }

    pub fn writable(&self, path: &str) -> Result<(), Error> {
        let names = path.split('/').filter(|name| !matches!(*name, "" | "."));
        let clean = names.collect::<Vec<_>>().join("/");
        let why = if !self.grant.write {
            "the grant is read-only. The operator can add `write = true` or --write".into()
        } else if self.write_parts.is_empty() {
            "this caller may only read".into()
        } else if self.is_hidden(&clean) && self.leads_to_shown_file(&clean) {
            "a hidden file that the grant names by its path is read-only".into()
        } else if !self.parts.contain(&clean) && self.is_narrowed_by_token() {
            return Err(self.outside(path, &clean));
        } else if !self.write_parts.contain(&clean) {
            format!("this token may write only in {}", self.write_parts)
        } else {
            return Ok(());
        };
        let path = text::clip(path, 200);
        Err(Error::Denied(format!("cannot change `{path}`: {why}.")))
    }

    fn outside(&self, given: &str, clean: &str) -> Error {
        let given = text::clip(given, 200);
        let is_in_roots = self.in_roots.contain(clean);
        Error::Denied(match is_in_roots {
            true => format!(
                "`{given}` is outside this token's folders, which cover only {} in this folder.",
                self.parts
            ),
            false => format!(
                "`{given}` is outside the client's roots, which cover only {} in this folder. Add it \
                 as a root, or start notedock with --roots ignore.",
                self.in_roots
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{config, scope::Roots};
    use proptest::prelude::*;

    #[cfg(unix)]
    #[test]
    fn a_grant_of_the_whole_disk_leaves_out_the_processes() {
        let grant = FolderGrant {
            path: "/".into(),
            ..FolderGrant::default()
        };
        let area = FolderScope::new(
            Arc::new(grant),
            Parts::whole(),
            &EffectiveGrants::default(),
            &Reach::local(Roots::Any),
        );
        assert!(area.file("proc/self/environ").is_err());
        assert!(area.file("process/notes.md").is_ok());
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 4000, ..crate::seeded::config() })]

        #[test]
        fn exactly_the_plain_paths_under_a_root_are_allowed(
            path in r"/?((a|a|a|ab|own|OWN|no|\.|\.\.|\.git|\.ok|)/){0,4}(a|ab|\.env|\.\.)"
        ) {
            let grant = FolderGrant {
                path: "/v".into(),
                hidden: vec![".ok".into()],
                ..FolderGrant::default()
            };
            let excludes = config::Excludes::new(vec!["no".into()]).unwrap();
            let effective = EffectiveGrants {
                exclusions: Exclusion::new("notes", &grant.path, &excludes).into_iter().collect(),
                protected: vec!["/v/a/own".into()],
                ..EffectiveGrants::default()
            };
            let parts = Parts::under(&grant.path, &["/v/a".into()]);
            let area = FolderScope::new(Arc::new(grant), parts, &effective, &Reach::local(Roots::Any));
            let names: Vec<_> = path.split('/').filter(|name| !["", "."].contains(name)).collect();
            let allowed = !path.starts_with('/')
                && names[0] == "a"
                && !matches!(names.get(1), Some(&"own" | &"OWN"))
                && !names.iter().any(|name| ["..", ".git", ".env", "no"].contains(name));
            prop_assert_eq!(area.file(&path).ok(), allowed.then(|| Inside(names.join("/"))));
        }
    }
}
