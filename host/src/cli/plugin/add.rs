//! `plugin add`: a config entry with grants, pinned to the file's hash.

use super::{
    ask,
    choose::{self, GrantFlags},
    inspect, record,
};
use crate::{
    cli::{
        Options, options,
        output::{self, Waiting},
        samples,
    },
    config::Config,
    disk,
    install::bundled,
    install::config_file,
    runtime::Purpose,
    text::{self, one_line},
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};
use toml_edit::{DocumentMut, Item};

const MORE: &str = "\
On a terminal it asks about each need that has no grant yet. The file stays where it is.
If the file changes, it is not loaded until you add it again, which shows what differs.

Examples:
  notedock plugin add todo.wasm --grant lists=~/todo --grant-write lists
  notedock plugin add feed.wasm --grant api=https://example.com --grant key=env:FEED_KEY
  notedock plugin add todo.wasm --name home --prefix home_ --scheme home --grant lists=~/home";

#[derive(Args)]
#[command(after_help = MORE)]
pub struct Add {
    /// The plugin's .wasm file
    #[arg(value_parser = options::path)]
    file: PathBuf,
    #[command(flatten)]
    grants: GrantFlags,
    /// The entry's name in the config [default: the file's name]
    #[arg(long)]
    name: Option<String>,
    /// Put this before the names of its tools and prompts
    #[arg(long)]
    prefix: Option<String>,
    /// Use this URI scheme in place of its own
    #[arg(long)]
    scheme: Option<String>,
    /// Ask nothing. A changed file gets the grants of the one before it
    #[arg(long, short)]
    yes: bool,
}

impl Add {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        ensure!(
            !options.write,
            "--write is for the bundled notes. Use --grant-write NEED"
        );
        let (config_file, state_dir) = (options.config_file()?, options.state_dir()?);
        // The file's own name stays, as it may be a link that is pointed at each new version.
        let file = match (self.file.parent(), self.file.file_name()) {
            (Some(folder), Some(name)) => disk::resolve(folder).join(name),
            _ => self.file.clone(),
        };
        let before = options.read_config()?;
        let document = config_file::read(&config_file)?;
        let name = self.entry_name(&document, &config_file)?;
        let old = config_file::get(&document, "plugins", &name);

        let plugin = super::preview(&options, &file, false).await?;
        let (needs, sha256) = (&plugin.code.manifest.needs, &plugin.code.sha256);
        inspect::show(&plugin);
        let mut grants = self.grants.parse(needs, &before.protected)?;
        let is_same_file = old.is_some_and(|old| super::is_for(old, &config_file, &file));
        let pin = old.and_then(|old| old.get("sha256")?.as_str());
        let is_same_code = pin.map_or(is_same_file, |pin| pin.eq_ignore_ascii_case(sha256));
        if let Some(old) = old.filter(|_| !is_same_code) {
            output::say(&format!(
                "\nThis is not the file that `{name}` was added with."
            ));
            record::show_changes(&state_dir, pin, &plugin);
            self.confirm_handover(old)?;
        }
        choose::complete(
            &mut grants,
            needs,
            old,
            &before.protected,
            !self.yes && ask::is_possible(),
        )?;

        record::keep(&state_dir, &plugin).context("cannot write to the state folder")?;
        config_file::change(&config_file, |document| {
            ensure!(
                config_file::get(document, "plugins", &name).map(settings) == old.map(settings),
                "[plugins.{name}] was changed meanwhile. Run this again"
            );
            let entry = config_file::table(document, "plugins", &name)?;
            if !is_same_file {
                config_file::set(entry, "file", config_file::path_text(&file)?);
            }
            config_file::set(entry, "sha256", sha256);
            for (key, value) in [("prefix", &self.prefix), ("scheme", &self.scheme)] {
                if let Some(value) = value {
                    config_file::set(entry, key, value);
                }
            }
            (grants.values()).try_for_each(|(need, grant)| grant.write(need, entry))
        })?;
        let verb = if old.is_some() { "Updated" } else { "Added" };
        output::say(&format!(
            "\n{verb} `{name}` in {}.",
            text::path(&config_file)
        ));
        report(options, &name, &before).await?;
        Ok(ExitCode::SUCCESS)
    }

    /// Only the same file, or the operator's own word, leads to an entry that already holds grants.
    fn entry_name(&self, document: &DocumentMut, config_file: &Path) -> Result<String> {
        let same = super::entries_for(document, config_file, &self.file);
        let name = match (&self.name, &same[..]) {
            (Some(name), _) => name.clone(),
            (None, [name]) => return Ok(name.clone()),
            (None, []) => crate::config::name_of(&self.file),
            (None, all) => bail!(
                "this file is loaded as {}. Add it once for each, with --name",
                all.join(" and ")
            ),
        };
        ensure!(text::is_name(&name), "--name must be {}", text::NAME_RULE);
        match config_file::get(document, "plugins", &name).map(|entry| entry.get("file")) {
            Some(Some(_)) => ensure!(
                self.name.is_some(),
                "`{name}` is another file's name in the config. Give --name with a new name, or \
                 --name {name} to replace that file"
            ),
            other => ensure!(
                other.is_none() && !bundled::is_on_by_default(&name),
                "`{name}` is a bundled plugin's name. Give another with --name"
            ),
        }
        Ok(name)
    }

    fn confirm_handover(&self, old: &Item) -> Result<()> {
        output::say("The entry, whose grants pass to the new file:");
        for line in settings(old) {
            output::say(&format!("  {}", one_line(&line)));
        }
        if self.yes {
            return Ok(());
        }
        ensure!(
            ask::is_possible(),
            "nothing was changed. If you trust the new file, add it with --yes"
        );
        ensure!(ask::confirm("Trust the new file?")?, "nothing was changed");
        Ok(())
    }
}

/// An entry as `key = value` lines, however it is laid out in the file.
fn settings(entry: &Item) -> Vec<String> {
    let fields = entry.as_table_like().into_iter().flat_map(|all| all.iter());
    let lines = fields.flat_map(|(key, item)| match item.as_value() {
        Some(value) if !item.is_table_like() => {
            vec![format!("{key} = {}", value.clone().decorated("", ""))]
        }
        _ => settings(item)
            .iter()
            .map(|line| format!("{key}.{line}"))
            .collect(),
    });
    lines.collect()
}

/// Loads the config as a server would, since a clash with another plugin shows only then.
async fn report(options: Options, name: &str, before: &Config) -> Result<()> {
    let dispatcher = options.start(Purpose::Command)?;
    let waiting = Waiting::new();
    let snapshot = waiting
        .on(Some(&dispatcher), None, dispatcher.registry.settled())
        .await;
    let mut warnings = vec![];
    match snapshot.plugins.iter().find(|plugin| plugin.name() == name) {
        Some(plugin) => warnings.extend(snapshot.warnings(plugin)),
        None => {
            let problem = snapshot.problems.iter().find(|one| one.entry.name == name);
            let why = problem.map_or("its entry has `enabled = false`", |one| &one.why);
            warnings.push(format!("it is not offered yet: {why}"));
        }
    }
    for warning in warnings {
        output::note(&format!("warning: {}", one_line(&warning)));
    }
    if samples::are_served(before) && !samples::are_served(&snapshot.config) {
        output::note(
            "The built-in samples are off now. `samples = true` in the config keeps them.",
        );
    }
    Ok(())
}
