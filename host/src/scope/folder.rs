//! What a call may reach of one granted folder.

use crate::{
    config::{FolderGrant, fold_path},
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
    /// What the roots leave, relative to the grant. `""` is all of it.
    parts: Vec<String>,
    /// notedock's own paths inside the grant, folded.
    protected: Vec<String>,
    /// Why nothing may be written.
    read_only: Option<&'static str>,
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

/// Whether `path` is `folder` or lies under it.
fn under(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl FolderScope {
    pub(super) fn new(
        grant: Arc<FolderGrant>,
        parts: Vec<String>,
        protected: &[PathBuf],
        read_only: Option<&'static str>,
    ) -> Self {
        let inside = (protected.iter().map(PathBuf::as_path))
            .chain(platform::PROCESS_FOLDER.map(Path::new))
            .filter_map(|own| own.strip_prefix(&grant.path).ok());
        let protected = inside
            .map(|own| fold_path(&platform::slashed(own)))
            .collect();
        Self {
            grant,
            parts,
            protected,
            read_only,
        }
    }

    /// Refuses roots that lie only where the grant does not reach, which would pass for an empty folder.
    pub(super) fn reachable(self, need: &str) -> Result<Self, Error> {
        if !self.narrowed() || self.parts.iter().any(|part| self.folder(part).is_ok()) {
            return Ok(self);
        }
        Err(Error::Denied(format!(
            "the client's roots ({}) include only hidden or excluded parts of the folder `{need}` ({}). \
             Add it as a root, or start notedock with --roots ignore.",
            text::clip(&self.parts.join(", "), 300),
            text::path(&self.grant.path),
        )))
    }

    pub fn grant(&self) -> &FolderGrant {
        &self.grant
    }

    pub fn narrowed(&self) -> bool {
        self.parts != [""]
    }

    /// Equal for two scopes only if they can read the same files.
    pub fn key(&self) -> String {
        let grant = &self.grant;
        text::key((
            &grant.path,
            &grant.exclude.patterns,
            &grant.hidden,
            &self.parts,
            &self.protected,
        ))
    }

    /// Allows a file.
    pub fn file(&self, path: &str) -> Result<Inside, Error> {
        let inside = self.folder(path)?;
        if inside.0.is_empty() {
            return Err(Error::InvalidArgument("the path names no file".into()));
        }
        if !self.parts.iter().any(|part| under(&inside.0, part)) {
            return Err(self.outside_roots(path));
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
        if !clean.is_empty() && self.grant.exclude.cover(&clean) {
            return denied("is excluded from the grant.");
        }
        if !self
            .parts
            .iter()
            .any(|part| under(&clean, part) || under(part, &clean))
        {
            return Err(self.outside_roots(path));
        }
        Ok(Inside(clean))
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
        let is_only_shown = self.is_hidden(path) && self.leads_to_shown_file(path);
        let why =
            self.read_only.or(is_only_shown
                .then_some("a hidden file that the grant names by its path is read-only"));
        why.map_or(Ok(()), |why| {
            Err(Error::Denied(format!(
                "cannot change `{}`: {why}.",
                text::clip(path, 200)
            )))
        })
    }

    fn outside_roots(&self, path: &str) -> Error {
        Error::Denied(format!(
            "`{}` is outside the client's roots, which cover only {} in this folder. Add it as a \
             root, or start notedock with --roots ignore.",
            text::clip(path, 200),
            text::clip(&self.parts.join(", "), 300),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Excludes;
    use proptest::prelude::*;

    #[cfg(unix)]
    #[test]
    fn a_grant_of_the_whole_disk_leaves_out_the_processes() {
        let grant = FolderGrant {
            path: "/".into(),
            ..FolderGrant::default()
        };
        let area = FolderScope::new(Arc::new(grant), vec![String::new()], &[], None);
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
                exclude: Excludes::new(vec!["no".into()]).unwrap(),
                ..FolderGrant::default()
            };
            let area = FolderScope::new(Arc::new(grant), vec!["a".into()], &["/v/a/own".into()], None);
            let names: Vec<_> = path.split('/').filter(|name| !["", "."].contains(name)).collect();
            let allowed = !path.starts_with('/')
                && names[0] == "a"
                && !matches!(names.get(1), Some(&"own" | &"OWN"))
                && !names.iter().any(|name| ["..", ".git", ".env", "no"].contains(name));
            prop_assert_eq!(area.file(&path).ok(), allowed.then(|| Inside(names.join("/"))));
        }
    }
}
