//! `doctor`: finds what is wrong with the set-up, and says how to fix it.

mod caches;
mod clients;
mod plugins;
mod skipped;
mod watches;

use super::{
    Options,
    output::{self, Waiting},
    token,
};
use crate::{
    config::Config,
    meaning::Model,
    oauth, platform,
    runtime::Purpose,
    text::{self, one_line},
};
use std::{path::Path, process::ExitCode};

#[derive(Default)]
struct Findings {
    faults: usize,
    warnings: usize,
}

impl Findings {
    fn ok(&self, what: &str) {
        output::say(&format!("ok       {}", one_line(what)));
    }

    /// It works, but could be safer or faster.
    fn warning(&mut self, what: &str, fix: &str) {
        self.warnings += 1;
        show("warning", what, fix);
    }

    /// Something that the operator asked for does not work.
    fn fault(&mut self, what: &str, fix: &str) {
        self.faults += 1;
        show("fault", what, fix);
    }
}

fn show(level: &str, what: &str, fix: &str) {
    let (what, fix) = (one_line(what), one_line(fix));
    output::say(&format!("{level:<8} {what}\n    fix: {fix}"));
}

fn shell_path(path: &Path) -> String {
    platform::shell_word(&path.to_string_lossy())
}

pub async fn run(options: Options) -> ExitCode {
    let mut findings = Findings::default();
    if let Err(error) = examine(options, &mut findings).await {
        for line in format!("{error:#}").lines() {
            findings.fault(
                line,
                "Correct that, then run `notedock doctor` again for the other checks.",
            );
        }
    }
    let Findings { faults, warnings } = findings;
    output::say(&format!("\nFaults: {faults}. Warnings: {warnings}."));
    ExitCode::from(u8::from(faults > 0))
}

async fn examine(options: Options, findings: &mut Findings) -> anyhow::Result<()> {
    // First, as loading the plugins fails without it.
    caches::check(&options.state_dir()?, findings)?;
    let dispatcher = options.start(Purpose::Command)?;
    let waiting = Waiting::new();
    let snapshot = waiting
        .on(Some(&dispatcher), None, dispatcher.registry.settled())
        .await;
    config(&snapshot.config, findings);
    issuer(&snapshot.config, findings).await;
    plugins::check(&snapshot, findings);
    skipped::check(&dispatcher, &snapshot, findings).await;
    watches::check(&snapshot, findings);
    model(&snapshot.config, findings);
    clients::check(findings);
    Ok(())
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
    let known = token::plugin_names(config);
    let tokens = config
        .tokens
        .iter()
        .map(|token| ("token", "tokens", &token.name, &token.access));
    let rules = config.oauth.iter().flat_map(|oauth| &oauth.rules);
    for (kind, table, own, access) in
        tokens.chain(rules.map(|rule| ("rule", "oauth.rules", &rule.name, &rule.access)))
    {
        let is_unknown = |name: &&String| *name != "*" && !known.contains(name);
        for name in access.plugins.iter().filter(is_unknown) {
            findings.warning(
                &format!("the {kind} `{own}` names `{name}`, which is no plugin"),
                &format!("Correct `plugins` under [{table}.{own}] in the config."),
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
