//! Grants ∩ roots: the one place that decides what a call may reach.

mod area;
mod excludes;
mod roots;
mod secrets;

pub use area::{Area, Inside};
pub use excludes::Excludes;
pub use roots::Roots;

use crate::{
    config::{Ask, DatabaseGrant, Grants},
    text,
    wit::Error,
};
use std::{path::PathBuf, sync::Arc};

/// What one plugin holds, whoever calls it.
#[derive(Debug, Default, PartialEq)]
pub struct Holdings {
    /// The config entry's name.
    pub name: String,
    pub sha256: String,
    /// Only those that the plugin declared a need for.
    pub grants: Grants,
    pub ignore_roots: bool,
    pub protected: Vec<PathBuf>,
}

/// What one call may reach.
#[derive(Clone)]
pub struct Scope {
    holdings: Arc<Holdings>,
    /// None while listing tools and prompts, which reaches no folder, database or origin.
    roots: Option<Roots>,
    read_only: bool,
}

impl Holdings {
    fn follows_roots(&self, ignore: Option<bool>, sample: bool) -> bool {
        !sample && !ignore.unwrap_or(self.ignore_roots)
    }

    /// Whether the client's roots matter to this plugin at all.
    pub fn needs_roots(&self) -> bool {
        let folders = self
            .grants
            .folders
            .values()
            .map(|grant| (grant.ignore_roots, grant.sample));
        let databases = self
            .grants
            .databases
            .values()
            .map(|grant| (grant.ignore_roots, grant.sample));
        folders
            .chain(databases)
            .any(|(ignore, sample)| self.follows_roots(ignore, sample))
    }

    /// The text with each of the plugin's secrets blanked out.
    pub fn redact(&self, text: &mut String) {
        secrets::blank(text, self.grants.secrets.values().map(|secret| &*secret.0));
    }
}

impl Scope {
    pub fn new(holdings: Arc<Holdings>, roots: Roots, read_only: bool) -> Self {
        Self {
            holdings,
            roots: Some(roots),
            read_only,
        }
    }

    pub fn for_listing(holdings: Arc<Holdings>, read_only: bool) -> Self {
        Self {
            holdings,
            roots: None,
            read_only,
        }
    }

    pub fn holdings(&self) -> &Holdings {
        &self.holdings
    }

    pub fn folder(&self, need: &str) -> Result<Area, Error> {
        let grant = self
            .grants()
            .folders
            .get(need)
            .ok_or_else(|| ungranted("folder", need))?;
        let parts = self.overlap(
            &grant.path,
            grant.ignore_roots,
            grant.sample,
            "folder",
            need,
        )?;
        let read_only = match (grant.write, self.read_only) {
            (false, _) => {
                Some("the grant is read-only. The operator can add `write = true` or --write")
            }
            (true, true) => Some("this caller may only read"),
            (true, false) => None,
        };
        Area::new(grant.clone(), parts, &self.holdings.protected, read_only).reachable(need)
    }

    pub fn database(&self, need: &str) -> Result<&DatabaseGrant, Error> {
        let grant = self
            .grants()
            .databases
            .get(need)
            .ok_or_else(|| ungranted("database", need))?;
        let parts = self.overlap(
            &grant.path,
            grant.ignore_roots,
            grant.sample,
            "database",
            need,
        )?;
        // Only a root below the file, which cannot exist, gives a part other than the whole.
        if parts != [""] {
            return Err(Error::Denied(format!(
                "the client's roots leave out the database `{need}`"
            )));
        }
        Ok(grant)
    }

    /// The parts of a granted path that the roots leave, relative to it.
    fn overlap(
        &self,
        path: &std::path::Path,
        ignore: Option<bool>,
        sample: bool,
        kind: &str,
        need: &str,
    ) -> Result<Vec<String>, Error> {
        let roots = self.roots.as_ref().ok_or_else(while_listing)?;
        if !sample
            && self
                .holdings
                .protected
                .iter()
                .any(|own| path.starts_with(own))
        {
            return Err(Error::Denied(format!(
                "the {kind} `{need}` is inside notedock's own config, plugins or state, which no \
                 plugin may reach. Move it elsewhere."
            )));
        }
        let roots = if self.holdings.follows_roots(ignore, sample) {
            roots
        } else {
            &Roots::Any
        };
        roots
            .overlap(path, &format!("the {kind} `{need}`"))
            .map_err(Error::Denied)
    }

    /// Allows a request to an origin. `changes` is for every method but GET and HEAD.
    pub fn origin(&self, origin: &str, changes: bool) -> Result<(), Error> {
        self.roots.as_ref().ok_or_else(while_listing)?;
        if !self
            .grants()
            .origins
            .values()
            .flatten()
            .any(|granted| granted == origin)
        {
            return Err(ungranted("origin", origin));
        }
        if changes && self.read_only {
            return Err(Error::Denied(
                "this caller may only read, so only GET and HEAD are sent".into(),
            ));
        }
        Ok(())
    }

    pub fn ask(&self, ask: Ask) -> Result<(), Error> {
        let granted = self.grants().asks.contains(&ask);
        granted
            .then_some(())
            .ok_or_else(|| ungranted("question kind", ask.name()))
    }

    /// Whether a need was granted, whatever the roots.
    pub fn granted(&self, need: &str, write: bool) -> bool {
        let grants = self.grants();
        if !write {
            return grants.names().any(|(_, name)| name == need);
        }
        let writable = grants.folders.get(need).is_some_and(|grant| grant.write);
        !self.read_only && (writable || grants.origins.contains_key(need))
    }

    /// Why each folder or database that this call cannot reach is out of reach.
    pub fn refusals(&self) -> impl Iterator<Item = String> {
        let folders = self
            .grants()
            .folders
            .keys()
            .map(|need| self.folder(need).err());
        let databases = self
            .grants()
            .databases
            .keys()
            .map(|need| self.database(need).err());
        folders.chain(databases).flatten().map(Error::into_text)
    }

    /// Equal for two calls only if they run the same code and can read the same things.
    pub fn key(&self) -> String {
        let grants = self.grants();
        let folders = grants
            .folders
            .keys()
            .map(|need| (need, self.folder(need).ok().map(|a| a.key())));
        let databases = (grants.databases.keys())
            .map(|need| (need, self.database(need).ok().map(|grant| &grant.path)));
        text::key((
            (&self.holdings.name, &self.holdings.sha256),
            folders.collect::<Vec<_>>(),
            databases.collect::<Vec<_>>(),
            &grants.origins,
            // A plugin could keep a secret in its cache, where it would outlive the grant.
            grants
                .secrets
                .values()
                .map(|secret| &secret.0)
                .collect::<Vec<_>>(),
        ))
    }

    fn grants(&self) -> &Grants {
        &self.holdings.grants
    }
}

fn ungranted(kind: &str, name: &str) -> Error {
    Error::Denied(format!(
        "the {kind} `{}` is not granted to this plugin. Only the operator can grant it, in the config.",
        text::clip(name, 200)
    ))
}

fn while_listing() -> Error {
    Error::Denied("folders, databases and the network are out of reach while listing".into())
}

/// Makes a property test try the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
