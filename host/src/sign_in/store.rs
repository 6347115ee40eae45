//! The file in which each sign-in is kept.

use super::{Provider, Tokens};
use crate::{disk, text};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

/// Changes whenever [`SignIn`] does, and then needs a migration.
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct SignIn {
    format: u64,
    /// Differs for each `plugin login`, which may have been to another account.
    pub id: String,
    /// The only one that is sent the token.
    pub origin: String,
    pub provider: Provider,
    pub tokens: Tokens,
}

/// The place of one credential's sign-in.
#[derive(Clone)]
pub struct Store(PathBuf);

impl SignIn {
    pub fn new(origin: &str, provider: Provider, tokens: Tokens) -> Self {
        Self {
            format: FORMAT,
            id: text::random(8),
            origin: origin.into(),
            provider,
            tokens,
        }
    }
}

impl Store {
    /// Holds all the sign-ins of one config entry.
    pub fn folder(state_dir: &Path, plugin: &str) -> PathBuf {
        state_dir.join("sign-ins").join(plugin)
    }

    pub fn of(state_dir: &Path, plugin: &str, need: &str) -> Self {
        Self(Self::folder(state_dir, plugin).join(format!("{need}.json")))
    }

    /// Holds off other refreshes, in any process, since a refresh token may work only once.
    pub fn lock(&self) -> Result<std::fs::File> {
        let folder = self.0.parent().context("it has no folder")?;
        disk::private_folder(folder)?;
        let lock = crate::platform::private_file()
            .append(true)
            .read(true)
            .create(true)
            .open(folder.join("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    pub fn read(&self) -> Result<Option<SignIn>> {
        let damaged = || format!("the sign-in in {} is damaged", text::path(&self.0));
        let stored: serde_json::Value = match disk::read_text(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => serde_json::from_str(&text?).ok().with_context(damaged)?,
        };
        ensure!(
            stored["format"]
                .as_u64()
                .is_none_or(|format| format <= FORMAT),
            "a later notedock wrote the sign-in in {}. Upgrade this one",
            text::path(&self.0)
        );
        // The parser's message could quote a token.
        serde_json::from_value(stored).ok().with_context(damaged)
    }

    pub fn write(&self, sign_in: &SignIn) -> Result<()> {
        Ok(disk::replace(
            &self.0,
            &serde_json::to_vec_pretty(sign_in)?,
        )?)
    }
}
