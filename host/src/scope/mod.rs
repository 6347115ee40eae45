//! Every access decision: needs, grants, tokens, roots and protected paths.
//!
//! A plugin's [`EffectiveGrants`] are what the operator granted of the [`Need`]s that it declared. A
//! caller's [`Rights`] say which plugins it may use, and whether it may write. A [`Scope`] is one
//! plugin's grants under one caller's [`Roots`], and is all that a capability is given.

mod folder;
mod grants;
mod protected;
mod rights;
mod roots;
mod secrets;

pub use folder::{FolderScope, Inside};
pub use grants::{EffectiveGrants, Need, ThroughWasi, Ungranted};
pub use protected::protected_paths;
pub use rights::{Bearer, Claims, Rights};
pub use roots::Roots;

use crate::{
    config::{Ask, DatabaseGrant, Grants, RootsMode},
    text,
    wit::Error,
};
use std::sync::Arc;

/// What one call may reach.
#[derive(Clone)]
pub struct Scope {
    effective: Arc<EffectiveGrants>,
    /// None while listing tools and prompts, which reaches no folder, database or origin.
    roots: Option<Roots>,
    read_only: bool,
}

impl Scope {
    pub fn new(effective: Arc<EffectiveGrants>, roots: Roots, read_only: bool) -> Self {
        Self {
            effective,
            roots: Some(roots),
            read_only,
        }
    }

    pub fn for_listing(effective: Arc<EffectiveGrants>, read_only: bool) -> Self {
        Self {
            effective,
            roots: None,
            read_only,
        }
    }

    pub fn effective(&self) -> &EffectiveGrants {
        &self.effective
    }

    pub fn folder(&self, need: &str) -> Result<FolderScope, Error> {
        let grant = self
            .grants()
            .folders
            .get(need)
            .ok_or_else(|| ungranted("folder", need))?;
        let parts = self.overlap(&grant.path, grant.roots, grant.sample, "folder", need)?;
        let read_only = match (grant.write, self.read_only) {
            (false, _) => {
                Some("the grant is read-only. The operator can add `write = true` or --write")
            }
            (true, true) => Some("this caller may only read"),
            (true, false) => None,
        };
        FolderScope::new(grant.clone(), parts, &self.effective.protected, read_only).reachable(need)
    }

    pub fn database(&self, need: &str) -> Result<&DatabaseGrant, Error> {
        let grant = self
            .grants()
            .databases
            .get(need)
            .ok_or_else(|| ungranted("database", need))?;
        let parts = self.overlap(&grant.path, grant.roots, grant.sample, "database", need)?;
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
        own: Option<RootsMode>,
        sample: bool,
        kind: &str,
        need: &str,
    ) -> Result<Vec<String>, Error> {
        let roots = self.roots.as_ref().ok_or_else(while_listing)?;
        if !sample
            && self
                .effective
                .protected
                .iter()
                .any(|own| path.starts_with(own))
        {
            return Err(Error::Denied(format!(
                "the {kind} `{need}` is inside notedock's own config, plugins or state, which no \
                 plugin may reach. Move it elsewhere."
            )));
        }
        roots
            .overlap(
                path,
                self.effective.roots_mode(own, sample),
                &format!("the {kind} `{need}`"),
            )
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

    /// Whether the roots leave out a part of a granted folder, or all of one.
    pub fn is_narrowed(&self) -> bool {
        self.grants().folders.keys().any(|need| {
            self.folder(need)
                .ok()
                .is_none_or(|folder| folder.narrowed())
        })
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
            (&self.effective.name, &self.effective.sha256),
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
        &self.effective.grants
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
