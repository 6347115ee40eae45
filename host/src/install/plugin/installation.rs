//! Gives a plugin its entry in the config, for `plugin add` and `plugin update`.

use super::{
    GrantRequest, Installer, Operator,
    entries::{self, text_in},
    location::{self, Location, Obtained},
    record, request, rollback,
};
use crate::{
    config::{Config, Entry, Origin},
    install::{config_file, cosign::Key},
    runtime::Runtime,
    text::{self, one_line},
};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;
use toml_edit::Item;

/// One entry's installation.
pub struct Installation {
    pub location: Location,
    pub name: String,
    /// In place of the one that the entry has.
    pub key: Option<Key>,
    pub grants: GrantRequest,
    /// `prefix` and `scheme`.
    pub keys: Vec<(&'static str, String)>,
    pub yes: bool,
    /// Shows only what differs, and does nothing if nothing does.
    pub is_update: bool,
}

impl Installation {
    /// `given` is a file, an address or an entry's name.
    pub fn adding(
        given: &str,
        name: Option<String>,
        mut key: Option<Key>,
        config: &Config,
    ) -> Result<Self> {
        let entry = location::entry_named(given, config);
        let (location, name) = match entry
            .as_ref()
            .and_then(|entry| Some((entry, entry.origin.file()?)))
        {
            Some((entry, file)) => {
                let name = name.unwrap_or(entry.name.clone());
                // A second entry, or a new key, needs the signature, which lies where the file came from.
                let address = entry
                    .address
                    .as_deref()
                    .filter(|_| name != entry.name || key.is_some());
                if name != entry.name && key.is_none() {
                    key = entry.key.as_deref().map(Key::parse).transpose()?;
                }
                let location = address.map_or(Ok(Location::File(file.into())), Location::parse)?;
                (location, Some(name))
            }
            None => (Location::parse(given)?, name),
        };
        let name = entries::entry_name(&location, name, &config.file)?;
        Ok(Self {
            key,
            ..Self::new(location, name)
        })
    }

    /// The entry's file again, from where it came.
    pub fn updating(entry: &Entry) -> Result<Self> {
        let location = match &entry.address {
            Some(address) => Location::parse(address)?,
            None => Location::File(entry.origin.file().map(Into::into).unwrap_or_default()),
        };
        Ok(Self {
            is_update: true,
            ..Self::new(location, entry.name.clone())
        })
    }

    /// The entries that `plugin add` made, or the one of them that has this name.
    pub fn updatable(config: Config, name: Option<&str>) -> Result<Vec<Entry>> {
        let mut entries = config.entries;
        entries.retain(|entry| entry.origin.file().is_some() && entry.origin.pin().is_some());
        if let Some(name) = name {
            if entries.iter().all(|entry| entry.name != name) {
                let hint = text::suggest(name, entries.iter().map(|entry| entry.name.as_str()));
                bail!("`plugin add` has made no entry `{name}`.{hint}");
            }
            entries.retain(|entry| entry.name == name);
        }
        Ok(entries)
    }

    fn new(location: Location, name: String) -> Self {
        Self {
            location,
            name,
            key: None,
            grants: GrantRequest::default(),
            keys: vec![],
            yes: false,
            is_update: false,
        }
    }
}

pub(super) fn pinned(file: &Path, sha256: &str) -> Origin {
    Origin::Configured {
        file: file.into(),
        sha256: Some(sha256.to_lowercase()),
    }
}

impl<O: Operator> Installer<O> {
    /// False if it was an update, and the entry is up to date.
    pub async fn install(&self, mut wanted: Installation, before: &Config) -> Result<bool> {
        let Self {
            config_file,
            state_dir,
            operator,
            ..
        } = self;
        let document = config_file::read(config_file)?;
        let old = config_file::get(&document, "plugins", &wanted.name);
        let (pin, old_file) = (
            text_in(old, "sha256"),
            old.and_then(|old| entries::file_of(old, config_file)),
        );

        let runtime = self.runtime()?;
        let may_stay = wanted.is_update
            && wanted.grants.is_empty()
            && match old_file.as_ref().zip(pin) {
                Some((file, pin)) => runtime.is_intact(&pinned(file, pin)).await,
                None => false,
            };
        let stay = |name: &str| {
            operator.say(&format!("`{name}` is up to date."));
            Ok(false)
        };
        if may_stay
            && let Some(digest) = text_in(old, "digest")
            && wanted.location.has_digest(digest).await?
        {
            return stay(&wanted.name);
        }
        let (obtained, key) = self.obtain_signed(&runtime, &mut wanted, old).await?;
        let (name, shown) = (&wanted.name, wanted.location.to_string());
        let origin = Origin::Configured {
            file: obtained.file.clone(),
            sha256: obtained.sha256.clone(),
        };
        let plugin = self.preview_in(&runtime, origin, &shown, false).await?;
        let sha256 = &plugin.code.sha256;
        let is_same_file = old.is_some_and(|old| entries::is_for(old, config_file, &obtained.file));
        let is_same_code = pin.map_or(is_same_file, |pin| pin.eq_ignore_ascii_case(sha256));
        if may_stay && is_same_code {
            return stay(name);
        }
        match wanted.is_update && pin.is_some_and(|pin| record::exists(state_dir, pin)) {
            true => operator.say(&format!("{shown}, {}", location::signer(key.as_ref()))),
            false => operator.show(&plugin, &shown, key.as_ref()),
        }

        let needs = wanted.grants.needs(&plugin.code.manifest, operator)?;
        let mut grants = wanted.grants.parse(&needs, &before.protected)?;
        if let Some(old) = old.filter(|_| !is_same_code) {
            operator.say(&format!(
                "\nThis is not the file that `{name}` was added with."
            ));
            for line in record::differences(state_dir, pin, &plugin) {
                operator.say(&line);
            }
            self.confirm_handover(&wanted, old)?;
        }
        request::complete(
            &mut grants,
            &needs,
            old,
            &before.protected,
            Some(operator).filter(|operator| !wanted.yes && operator.can_answer()),
        )?;

        record::keep(state_dir, &plugin).context("cannot write to the state folder")?;
        config_file::change(config_file, |document| {
            ensure!(
                config_file::get(document, "plugins", name).map(settings) == old.map(settings),
                "[plugins.{name}] was changed meanwhile. Run this again"
            );
            let entry = config_file::table(document, "plugins", name)?;
            if !is_same_file {
                if !is_same_code {
                    rollback::keep_as_previous(entry);
                }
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
            for (key, value) in wanted
                .keys
                .iter()
                .chain(&key.as_ref().map(|key| ("key", key.to_base64())))
            {
                config_file::set(entry, key, value);
            }
            // A hidden file is added to the folders, so those come first.
            let mut grants = Vec::from_iter(grants.values());
            grants.sort_by_key(|(need, _)| need.hidden_file().is_some());
            (grants.iter()).try_for_each(|(need, grant)| grant.write(need, entry))
        })?;
        if let Some(download) = obtained.download {
            download.keep()?;
            if key.is_none() {
                operator.note(
                    "warning: it is unsigned, so nothing shows who made it. --key FILE requires a signature.",
                );
            }
        }
        old.map(|old| self.delete_download(old)).transpose()?;
        let verb = if old.is_some() { "Updated" } else { "Added" };
        operator.say(&format!(
            "\n{verb} `{name}` in {}.",
            text::path(config_file)
        ));
        Ok(true)
    }

    /// Also gives the key that signed it. An entry's key holds for all its later files.
    async fn obtain_signed(
        &self,
        runtime: &Runtime,
        wanted: &mut Installation,
        old: Option<&Item>,
    ) -> Result<(Obtained, Option<Key>)> {
        let (given, pin) = (wanted.key.take(), text_in(old, "sha256"));
        // The pinned file was checked when it was added, and its signature need not be at hand.
        let intact = match (&wanted.location, pin) {
            (Location::File(file), Some(pin))
                if given.is_none()
                    && !wanted.is_update
                    && runtime.is_intact(&pinned(file, pin)).await =>
            {
                Some(file.clone())
            }
            _ => None,
        };
        if given
            .as_ref()
            .zip(text_in(old, "key"))
            .is_some_and(|(new, old)| new.to_base64() != old)
        {
            self.operator
                .note("This key takes the place of another that the entry has.");
        }
        let key = given
            .map(Ok)
            .or(text_in(old, "key").map(Key::parse))
            .transpose()?;
        let obtained = match intact {
            Some(file) => Obtained {
                file,
                sha256: pin.map(str::to_lowercase),
                download: None,
            },
            None => self.obtain(&wanted.location, key.as_ref()).await?,
        };
        Ok((obtained, key))
    }

    fn confirm_handover(&self, wanted: &Installation, old: &Item) -> Result<()> {
        let operator = &self.operator;
        operator.say("The entry, whose grants pass to the new file:");
        for line in settings(old)
            .into_iter()
            .filter(|line| !line.starts_with(rollback::PREVIOUS))
        {
            operator.say(&format!("  {}", one_line(&line)));
        }
        if wanted.yes {
            return Ok(());
        }
        ensure!(
            operator.can_answer(),
            "nothing was changed. If you trust the new file, {} it with --yes",
            if wanted.is_update { "update" } else { "add" }
        );
        ensure!(
            operator.confirm("Trust the new file?")?,
            "nothing was changed"
        );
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
