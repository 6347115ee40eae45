//! The cases file.

use crate::{disk, text};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cases {
    #[serde(skip)]
    pub file: PathBuf,
    /// The keys of a config entry.
    pub grants: Map<String, Value>,
    pub copy: BTreeMap<ScratchPath, PathBuf>,
    pub files: BTreeMap<ScratchPath, String>,
    pub databases: BTreeMap<ScratchPath, String>,
    pub case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    call: Option<String>,
    read: Option<String>,
    prompt: Option<String>,
    search: Option<String>,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    pub roots: Option<Vec<ScratchPath>>,
    pub answers: Option<Vec<Answer>>,
    #[serde(default)]
    pub expect: Expect,
}

pub enum Request<'a> {
    Call(&'a str),
    Read(&'a str),
    Prompt(&'a str),
    Search(&'a str),
}

/// The user's `action` and `content`, or the model's `text`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub action: Option<String>,
    pub content: Option<Value>,
    pub text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub text: Option<String>,
    pub contains: Vec<String>,
    pub lacks: Vec<String>,
    pub structured: Option<Value>,
    pub error: Option<String>,
    pub files: BTreeMap<ScratchPath, String>,
}

/// A path that stays inside the scratch folder.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "PathBuf")]
pub struct ScratchPath(pub PathBuf);

impl TryFrom<PathBuf> for ScratchPath {
    type Error = String;

    fn try_from(path: PathBuf) -> Result<Self, String> {
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if path.starts_with("~") || !path.components().all(stays) {
            return Err(format!(
                "`{}` leaves the scratch folder. Use a relative path with no `..`, and bring files in with [copy]",
                path.display()
            ));
        }
        Ok(Self(path))
    }
}

impl Cases {
    pub fn read(file: &Path) -> Result<Self> {
        let shown = text::path(file);
        let toml = disk::read_text(file).with_context(|| format!("cannot read {shown}"))?;
        let mut cases: Self = toml_edit::de::from_str(&toml).map_err(|error| {
            let before = toml.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            anyhow!("{shown}:{line}: {}", text::one_line(error.message()))
        })?;
        for case in &mut cases.case {
            case.check()
                .with_context(|| format!("{shown}: the case `{}`", case.name))?;
            let contents = case.answers.iter_mut().flatten();
            (case.arguments.values_mut())
                .chain(&mut case.expect.structured)
                .chain(contents.filter_map(|answer| answer.content.as_mut()))
                .for_each(dates_as_text);
        }
        cases.file = file.into();
        Ok(cases)
    }
}

impl Case {
    pub fn request(&self) -> Result<Request<'_>> {
        Ok(match (&self.call, &self.read, &self.prompt, &self.search) {
            (Some(tool), None, None, None) => Request::Call(tool),
            (None, Some(uri), None, None) => Request::Read(uri),
            (None, None, Some(name), None) => Request::Prompt(name),
            (None, None, None, Some(query)) => Request::Search(query),
            _ => bail!("it needs exactly one of `call`, `read`, `prompt` and `search`"),
        })
    }

    fn check(&self) -> Result<()> {
        let takes_arguments = matches!(self.request()?, Request::Call(_) | Request::Prompt(_));
        ensure!(
            takes_arguments || self.arguments.is_empty(),
            "only `call` and `prompt` take `arguments`"
        );
        for answer in self.answers.iter().flatten() {
            ensure!(
                matches!(
                    (answer.action.as_deref(), &answer.content, &answer.text),
                    (Some("accept"), _, None)
                        | (Some("decline" | "cancel"), None, None)
                        | (None, None, Some(_))
                ),
                "an answer is {{ action = \"accept\", content = {{ ... }} }}, {{ action = \"decline\" }}, \
                 {{ action = \"cancel\" }}, or the model's {{ text = \"...\" }}"
            );
        }
        Ok(())
    }
}

/// JSON has no dates, and TOML's come through serde as a table with one private key.
fn dates_as_text(value: &mut Value) {
    if let Some(date) = value.get_mut("$__toml_private_datetime") {
        *value = date.take();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(dates_as_text),
        Value::Object(fields) => fields.values_mut().for_each(dates_as_text),
        _ => {}
    }
}
