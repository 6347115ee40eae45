//! Finds what is wrong with the set-up, and says how to fix it.
//!
//! Each module has one group of checks, and adds what it sees to the [`Findings`]. [`check_state`]
//! needs only the state folder, so it can run when the config or the plugins do not load.
//! [`check_server`] looks at the loaded plugins. The `doctor` command prints the result.

mod caches;
mod clients;
mod history;
mod plugins;
mod skipped;
mod watches;

use crate::{
    config::Config, dispatch::Dispatcher, invoke::Caller, meaning::Model, oauth, ocr, platform,
    registry::Snapshot, text,
};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Ok,
    /// It works, but could be safer or faster.
    Warning,
    /// Something that the operator asked for does not work.
    Fault,
}

pub struct Finding {
    pub level: Level,
    pub what: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn count(&self, level: Level) -> usize {
        self.0.iter().filter(|one| one.level == level).count()
    }

    fn ok(&mut self, what: &str) {
        self.add(Level::Ok, what, None);
    }

    fn warning(&mut self, what: &str, fix: &str) {
        self.add(Level::Warning, what, Some(fix));
    }

    pub fn fault(&mut self, what: &str, fix: &str) {
        self.add(Level::Fault, what, Some(fix));
    }

    fn add(&mut self, level: Level, what: &str, fix: Option<&str>) {
        let (what, fix) = (what.into(), fix.map(String::from));
        self.0.push(Finding { level, what, fix });
    }
}

fn shell_path(path: &Path) -> String {
    platform::shell_word(&path.to_string_lossy())
}

/// `folders` are the granted ones. An error means that the state folder cannot be used, so that no plugin can load.
pub fn check_state(state_dir: &Path, folders: &[PathBuf], findings: &mut Findings) -> Result<()> {
    caches::check(state_dir, findings)?;
    history::check(state_dir, folders, findings);
    Ok(())
}

/// The `caller` is told of the progress of indexing.
pub async fn check_server(dispatcher: &Dispatcher, caller: &Caller, findings: &mut Findings) {
    let snapshot = dispatcher.registry.loaded().await;
    config(&snapshot.config, findings);
    issuer(&snapshot.config, findings).await;
    plugins::check(&snapshot, findings);
    skipped::check(dispatcher, caller, &snapshot, findings).await;
    watches::check(&snapshot, findings);
    model(&snapshot.config, findings);
    scans(&snapshot, findings).await;
    clients::check(findings);
}

async fn scans(snapshot: &Snapshot, findings: &mut Findings) {
    match snapshot.config.ocr() {
        Some(languages) => match ocr::check(languages).await {
            Ok(()) => findings.ok(&format!("OCR is on, with Tesseract for {languages}")),
            Err(why) => findings.fault(&format!("OCR is on, but {why}"), ocr::INSTALLING),
        },
        None if snapshot
            .plugins
            .iter()
            .any(|plugin| plugin.code.exports.page_images) =>
        {
            findings.ok(&format!(
                "OCR is off. To search scans, add --ocr. {}",
                ocr::INSTALLING
            ));
        }
        None => {}
    }
}

fn model(config: &Config, findings: &mut Findings) {
    match config
        .model
        .as_deref()
        .map(|folder| (folder, Model::load(folder)))
    {
        None => findings.ok("search is by words. `notedock model add` turns search by meaning on"),
        Some((folder, Ok(_))) => findings.ok(&format!(
            "search by meaning is on, with the model in {}",
            text::path(folder)
        )),
        Some((_, Err(error))) => findings.fault(
            &format!("{error:#}"),
            "Run `notedock model add` to get the default one, or `notedock model remove`.",
        ),
    }
}

fn config(config: &Config, findings: &mut Findings) {
    let shown = text::path(&config.file);
    findings.ok(&match config.file.exists() {
        true => format!("the config {shown} is valid"),
        false => format!("there is no config at {shown}, and none is needed"),
    });
    let deciding = [&config.file].into_iter().chain(&config.plugins_dir);
    for path in deciding.filter(|path| platform::anyone_can_write(path)) {
        findings.warning(
            &format!("any user can change {}, and so what runs", text::path(path)),
            &format!("chmod o-w {}", shell_path(path)),
        );
    }
    for path in config
        .secret_files
        .iter()
        .filter(|path| platform::anyone_can_read(path))
    {
        findings.warning(
            &format!("any user can read the secret in {}", text::path(path)),
            &format!("chmod 600 {}", shell_path(path)),
        );
    }
    excludes(config, findings);
    let known = config.plugin_names();
    let tokens = config
        .tokens
        .iter()
        .map(|token| ("token", "tokens", &token.name, &token.access));
    let rules = config.oauth.iter().flat_map(|oauth| &oauth.rules);
    for (kind, table, own, access) in
        tokens.chain(rules.map(|rule| ("rule", "oauth.rules", &rule.name, &rule.access)))
    {
        for folder in access
            .read
            .listed()
            .iter()
            .chain(access.write.listed())
            .collect::<BTreeSet<_>>()
        {
            if !folder.exists() {
                findings.warning(
                    &format!(
                        "the {kind} `{own}` lists {}, which does not exist",
                        text::path(folder)
                    ),
                    &format!("If it was renamed, correct it under [{table}.{own}] in the config."),
                );
            }
        }
        let is_unknown = |name: &&String| *name != "*" && !known.contains(name);
        for name in access.plugins.iter().filter(is_unknown) {
            findings.warning(
                &format!("the {kind} `{own}` names `{name}`, which is no plugin"),
                &format!("Correct `plugins` under [{table}.{own}] in the config."),
            );
        }
    }
}

fn excludes(config: &Config, findings: &mut Findings) {
    let exclusions = config.exclusions();
    let all = Vec::from_iter(exclusions.iter().map(|one| (one, one.unmatched())));
    for (exclusion, unmatched) in &all {
        // A flag's folder takes over the config's patterns, which then need match in only one of the two.
        let matches_elsewhere = |pattern: &&&str| {
            all.iter().any(|(other, unmatched)| {
                other.excludes == exclusion.excludes && !unmatched.contains(pattern)
            })
        };
        for pattern in unmatched
            .iter()
            .filter(|pattern| !matches_elsewhere(pattern))
        {
            findings.warning(
                &format!(
                    "the exclude `{pattern}` matches nothing in {}",
                    text::path(&exclusion.folder)
                ),
                &format!(
                    "If it is misspelt, correct it under [plugins.{}] in the config.",
                    exclusion.entry
                ),
            );
        }
    }
}

async fn issuer(config: &Config, findings: &mut Findings) {
    let Some(oauth) = &config.oauth else { return };
    match oauth::published_keys(&oauth.issuer).await {
        Ok(_) => findings.ok(&format!("the issuer {} gives its keys", oauth.issuer)),
        Err(error) => findings.fault(
            &format!(
                "the keys of the issuer {} cannot be had: {error:#}",
                oauth.issuer
            ),
            "Correct `oauth.issuer` in the config, or start that server.",
        ),
    }
    if oauth.rules.is_empty() {
        findings.warning(
            "no rule gives OAuth users any right",
            "Add [oauth.rules.NAME] to the config.",
        );
    }
}
