//! What a plugin says of itself.

use super::functions::Plain;
use crate::{
    config::{Ask, FolderGrant, Limits},
    scope::{Need, ThroughWasi},
    text, wit,
};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const NAMED_KINDS: [&str; 7] = [
    "folder",
    "database",
    "http",
    "query",
    "credential",
    "setting",
    "secret",
];

/// All of its text is the plugin's: pass it through `text::one_line` on the way to a terminal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub description: String,
    /// One line for the assistant, or nothing.
    pub instructions: String,
    pub uri_prefixes: Vec<String>,
    pub needs: Vec<Need>,
    pub through_wasi: ThroughWasi,
    /// For a component that says nothing of itself, and whose functions are its tools.
    pub plain: Option<Plain>,
}

impl Manifest {
    pub(super) fn new(info: wit::manifest::Info) -> Result<Self> {
        let short = |text: &str| text::clip(text, 2000).into_owned();
        ensure!(
            text::is_name(&info.name),
            "its manifest's name is not {}",
            text::NAME_RULE
        );
        ensure!(
            info.needs.len() <= 100 && info.uri_prefixes.len() <= 100,
            "its manifest has more than 100 needs or URI prefixes"
        );
        for prefix in &info.uri_prefixes {
            let scheme = prefix.split_once(':').map_or("", |(scheme, _)| scheme);
            ensure!(
                prefix.len() <= 200
                    && url::Url::parse(&format!("{scheme}://x"))
                        .is_ok_and(|url| url.scheme() == scheme),
                "its URI prefix `{}` does not start with a scheme in lower case, such as `note://`",
                short(prefix)
            );
        }
        let mut needs: Vec<Need> = vec![];
        for need in info.needs {
            let wit::manifest::Need {
                kind,
                name,
                reason,
                required,
                writes,
                suggestion,
            } = need;
            let name = Ask::named(&kind).map_or(name, |ask| ask.name().into());
            ensure!(
                text::is_name(&name),
                "a need's name is not {}",
                text::NAME_RULE
            );
            ensure!(
                needs.iter().all(|other| other.name != name),
                "two of its needs are named `{name}`"
            );
            let asked = suggestion.as_deref().unwrap_or_default();
            let is_extra = match kind.as_str() {
                "limit" => Limits::default().with_asked(&name, asked).is_some(),
                "hidden" => FolderGrant::can_show(asked) && asked.contains('/'),
                _ => false,
            };
            ensure!(
                is_extra || !matches!(kind.as_str(), "limit" | "hidden"),
                "its need `{name}` must suggest a value for a key of `limits`, or the path of one \
                 hidden file, such as `.obsidian/app.json`"
            );
            // An optional need of a later kind is one that this host never grants.
            if is_extra || NAMED_KINDS.contains(&kind.as_str()) || Ask::named(&kind).is_some() {
                let suggestion = suggestion.as_deref().map(short);
                needs.push(Need {
                    kind,
                    name,
                    reason: short(&reason),
                    required: required && !is_extra,
                    writes,
                    suggestion,
                });
            } else {
                ensure!(
                    !required,
                    "it needs a `{}`, which this notedock does not know",
                    short(&kind)
                );
            }
        }
        let (version, description) = (short(&info.version), short(&info.description));
        let extra = info
            .extra
            .and_then(|extra| crate::json::parse(&extra, 64).ok());
        let extra = extra.unwrap_or_default();
        let folders = extra["preopens"] == true;
        Ok(Self {
            instructions: short(extra["instructions"].as_str().unwrap_or_default()),
            through_wasi: ThroughWasi {
                folders,
                variables: false,
            },
            plain: None,
            name: info.name,
            version,
            description,
            uri_prefixes: info.uri_prefixes,
            needs,
        })
    }
}
