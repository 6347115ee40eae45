//! Gives a plugin its entry in the config, for `plugin add` and `plugin update`.

use super::{
    ask,
    choose::{self, GrantFlags},
    inspect,
    obtain::{self, Location, Obtained},
    record,
};
use crate::{
    cli::{
        Options,
        output::{self, Waiting},
        samples,
    },
    config::{Config, Origin},
    disk,
    install::{config_file, cosign::Key},
    runtime::{MAX_FILE, Purpose},
    text::{self, one_line},
};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use toml_edit::Item;

/// One entry's installation.
pub struct Install {
    pub location: Location,
    pub name: String,
    /// In place of the one that the entry has.
    pub key: Option<Key>,
    pub grants: GrantFlags,
    /// `prefix` and `scheme`.
    pub keys: Vec<(&'static str, String)>,
    pub yes: bool,
    /// Shows only what differs, and does nothing if nothing does.
    pub is_update: bool,
}

pub fn text_in<'a>(entry: Option<&'a Item>, key: &str) -> Option<&'a str> {
    entry?.get(key)?.as_str()
}

fn has_sha256(file: &Path, sha256: Option<&str>) -> bool {
    sha256.is_some_and(|sha256| {
        disk::read(file, MAX_FILE).is_ok_and(|wasm| text::sha256(wasm).eq_ignore_ascii_case(sha256))
    })
}

impl Install {
    pub async fn run(mut self, options: Options) -> Result<()> {
        let (config_file, state_dir, before) = (
            options.config_file()?,
            options.state_dir()?,
            options.read_config()?,
        );
        let document = config_file::read(&config_file)?;
        let old = config_file::get(&document, "plugins", &self.name);
        let (pin, old_file) = (
            text_in(old, "sha256"),
            old.and_then(|old| super::file_of(old, &config_file)),
        );

        let (obtained, key) = self.obtain(&options, old).await?;
        let (name, shown) = (&self.name, self.location.to_string());
        let origin = Origin::Configured {
            file: obtained.file.clone(),
            sha256: obtained.sha256.clone(),
        };
        let plugin = super::preview(&options, origin, &shown, false).await?;
        let sha256 = &plugin.code.sha256;
        let is_same_file = old.is_some_and(|old| super::is_for(old, &config_file, &obtained.file));
        let is_same_code = pin.map_or(is_same_file, |pin| pin.eq_ignore_ascii_case(sha256));
        if self.is_update
            && is_same_code
            && !self.grants.are_given()
            && old_file.is_some_and(|file| has_sha256(&file, Some(sha256)))
        {
            output::say(&format!("`{name}` is up to date."));
            return Ok(());
        }
        match self.is_update && pin.is_some_and(|pin| record::exists(&state_dir, pin)) {
            true => output::say(&format!("{shown}, {}", obtain::signer(key.as_ref()))),
            false => inspect::show(&plugin, &shown, key.as_ref()),
        }

        let needs = self.grants.needs(&plugin.code.manifest)?;
        let mut grants = self.grants.parse(&needs, &before.protected)?;
        if let Some(old) = old.filter(|_| !is_same_code) {
            output::say(&format!(
                "\nThis is not the file that `{name}` was added with."
            ));
            record::show_changes(&state_dir, pin, &plugin);
            self.confirm_handover(old)?;
        }
        choose::complete(
            &mut grants,
            &needs,
            old,
            &before.protected,
            !self.yes && ask::is_possible(),
        )?;

        record::keep(&state_dir, &plugin).context("cannot write to the state folder")?;
        config_file::change(&config_file, |document| {
            ensure!(
                config_file::get(document, "plugins", name).map(settings) == old.map(settings),
                "[plugins.{name}] was changed meanwhile. Run this again"
            );
            let entry = config_file::table(document, "plugins", name)?;
            if !is_same_file {
                config_file::set(entry, "file", config_file::path_text(&obtained.file)?);
                let download = obtained.download.as_ref();
                for (key, value) in [
                    ("origin", download.map(|_| &shown)),
                    ("digest", download.and_then(|one| one.digest.as_ref())),
                ] {
                    match value {
                        Some(value) => config_file::set(entry, key, value),
                        None => drop(entry.remove(key)),
                    }
                }
            }
            config_file::set(entry, "sha256", sha256);
            for (key, value) in self
                .keys
                .iter()
                .chain(&key.as_ref().map(|key| ("key", key.to_base64())))
            {
                config_file::set(entry, key, value);
            }
            (grants.values()).try_for_each(|(need, grant)| grant.write(need, entry))
        })?;
        if let Some(download) = obtained.download {
            download.keep()?;
            if key.is_none() {
                output::note(
                    "warning: it is unsigned, so nothing shows who made it. --key FILE requires a signature.",
                );
            }
        }
        old.map(|old| super::delete_download(&options, old))
            .transpose()?;
        let verb = if old.is_some() { "Updated" } else { "Added" };
        output::say(&format!(
            "\n{verb} `{name}` in {}.",
            text::path(&config_file)
        ));
        report(options, name, &before).await
    }

    /// Also gives the key that signed it. An entry's key holds for all its later files.
    async fn obtain(
        &mut self,
        options: &Options,
        old: Option<&Item>,
    ) -> Result<(Obtained, Option<Key>)> {
        let (given, pin) = (self.key.take(), text_in(old, "sha256"));
        // The pinned file was checked when it was added, and its signature need not be at hand.
        let pinned = match &self.location {
            Location::File(file) if given.is_none() && !self.is_update && has_sha256(file, pin) => {
                Some(file.clone())
            }
            _ => None,
        };
        if given
            .as_ref()
            .zip(text_in(old, "key"))
            .is_some_and(|(new, old)| new.to_base64() != old)
        {
            output::note("This key takes the place of another that the entry has.");
        }
        let key = given
            .map(Ok)
            .or(text_in(old, "key").map(Key::parse))
            .transpose()?;
        let obtained = match pinned {
            Some(file) => Obtained {
                file,
                sha256: pin.map(str::to_lowercase),
                download: None,
            },
            None => self.location.obtain(options, key.as_ref()).await?,
        };
        Ok((obtained, key))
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
            "nothing was changed. If you trust the new file, {} it with --yes",
            if self.is_update { "update" } else { "add" }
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
