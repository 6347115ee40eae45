//! The client's roots, and what they leave of a grant.

use super::parts::Parts;
use crate::{config::RootsMode, disk, platform, text};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Roots {
    /// The client has no roots capability, so the grants stand.
    Any,
    /// The client has roots, and has not been asked for them.
    Unknown,
    /// Resolved, and never empty.
    Named(Arc<[PathBuf]>),
    /// The client has roots and has not named them, or cannot be asked. The text says why.
    Unanswered(Arc<str>),
    /// The client answered that it has none on this computer. The text says so.
    Empty(&'static str),
}

impl Roots {
    /// From the client's answer to `roots/list`.
    pub fn from_answer(answer: &Value) -> Self {
        let Some(roots) = answer["roots"].as_array() else {
            return Self::Unanswered(
                "the client's answer about its roots was not a list of roots".into(),
            );
        };
        let paths = roots
            .iter()
            .filter_map(|root| local_path(root["uri"].as_str()?));
        match paths.map(|path| disk::resolve(&path)).collect::<Arc<[_]>>() {
            _ if roots.is_empty() => Self::Empty("the client named no roots"),
            paths if paths.is_empty() => Self::Empty(
                "none of the client's roots is a path or a file:// URI on this computer",
            ),
            paths => Self::Named(paths),
        }
    }

    /// The parts of `grant` under a root. The error explains why there are none, calling the grant
    /// `what`.
    pub(super) fn overlap(
        &self,
        grant: &Path,
        mode: RootsMode,
        what: &str,
    ) -> Result<Parts, String> {
        let refusal = |cause: String, or: &str| {
            let path = text::path(grant);
            Err(format!(
                "{cause} ({path}). Add it as a root, or start notedock with --roots ignore{or}."
            ))
        };
        let elsewhere = |cause| match mode {
            RootsMode::Narrow => Ok(Parts::whole()),
            _ => refusal(
                cause,
                ", or with --roots narrow, under which only a root inside it limits it",
            ),
        };
        let lacking = |cause: &str| format!("{cause}, and its roots must include {what}");
        let roots = match self {
            _ if mode == RootsMode::Ignore => return Ok(Parts::whole()),
            Self::Any => return Ok(Parts::whole()),
            Self::Named(roots) => roots,
            // One of them may lie inside the grant, so even `narrow` has to refuse.
            Self::Unknown => {
                return refusal(
                    format!("the client's roots are not known yet, and must include {what}"),
                    "",
                );
            }
            Self::Unanswered(cause) => return refusal(lacking(cause), ""),
            Self::Empty(cause) => return elsewhere(lacking(cause)),
        };
        let parts = Parts::under(grant, roots);
        if parts.is_empty() {
            let shown = roots
                .iter()
                .map(|root| text::path(root))
                .collect::<Vec<_>>()
                .join(", ");
            let shown = text::clip(&shown, 300);
            let cause = format!("the client's roots ({shown}) do not include {what}");
            // A root inside the grant gives no part if its name is not UTF-8.
            return match roots.iter().any(|root| root.starts_with(grant)) {
                true => refusal(cause, ""),
                false => elsewhere(cause),
            };
        }
        Ok(parts)
    }
}

fn local_path(uri: &str) -> Option<PathBuf> {
    // Cursor sends paths in place of URIs.
    if let Some(path) = platform::local_path(uri.as_ref()) {
        return Some(path);
    }
    // Some clients do not encode `#` and `?`. Cutting the path there would name another folder.
    let url = url::Url::parse(&uri.replace('#', "%23").replace('?', "%3F")).ok()?;
    let is_file = url.scheme() == "file" && uri.len() > "file://".len();
    platform::local_path(&url.to_file_path().ok().filter(|_| is_file)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    #[cfg(unix)]
    use proptest::prelude::*;
    use serde_json::json;

    fn overlap(grant: &str, uris: &[&str]) -> Option<Vec<String>> {
        let top = if cfg!(windows) {
            "C:/nowhere"
        } else {
            "/nowhere"
        };
        let grant = &grant.replace("/nowhere", top);
        let place =
            |uri: &&str| uri.replace("///nowhere", &format!("///{}", top.trim_start_matches('/')));
        let roots: Vec<_> = uris.iter().map(|uri| json!({"uri": place(uri)})).collect();
        Roots::from_answer(&json!({"roots": roots}))
            .overlap(Path::new(grant), RootsMode::Enforce, "it")
            .ok()
            .map(|parts| parts.iter().map(String::from).collect())
    }

    #[test]
    fn roots_narrow_a_grant_and_never_widen_it() {
        let grant = "/nowhere/notes";
        assert_eq!(overlap(grant, &["file:///nowhere/"]), Some(vec!["".into()]));
        assert_eq!(overlap(grant, &["file:///nowhere/notes-old"]), None);
        assert_eq!(overlap(grant, &["file:///nowhere/notes/../other"]), None);
        assert_eq!(
            overlap(grant, &["https://example.com/nowhere", "file://"]),
            None
        );
        assert_eq!(
            overlap(grant, &["file:///nowhere/notes/c#"]),
            Some(vec!["c#".into()])
        );
        let nested = [
            "file:///nowhere/notes/a/b",
            "file:///nowhere/notes/a-b",
            "file:///nowhere/notes/a",
        ];
        assert_eq!(
            overlap(grant, &nested),
            Some(vec!["a".into(), "a-b".into()])
        );
    }

    #[cfg(unix)]
    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn an_encoded_root_names_its_folder(name in "[a-z가-힣%#? +&]{1,12}", slash in "/?") {
            let url = url::Url::from_file_path(format!("/nowhere/{name}")).unwrap();
            prop_assert_eq!(overlap("/nowhere", &[&format!("{url}{slash}")]), Some(vec![name]));
        }
    }
}
