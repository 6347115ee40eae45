//! Every access decision: needs, grants, tokens, roots and protected paths.
//!
//! A plugin's [`EffectiveGrants`] are what the operator granted of the [`Need`]s that it declared. A
//! caller's [`Rights`] say which plugins it may use. With the client's [`Roots`] they give its [`Reach`]
//! in one plugin: where it may read and write. A [`Scope`] is one plugin's grants within one caller's
//! reach, and is all that a capability is given.

mod folder;
mod grants;
mod parts;
mod protected;
mod rights;
mod roots;
mod secrets;

pub use folder::{FolderScope, Inside};
pub use grants::{EffectiveGrants, Need, ThroughWasi, Ungranted};
pub use protected::protected_paths;
pub use rights::{Bearer, Claims, Reach, Rights};
pub use roots::Roots;

use crate::{
    config::{Ask, DatabaseGrant, Exclusion, FolderGrant, Folders, Grants, RootsMode},
    text,
    wit::Error,
};
use parts::Parts;
use std::sync::Arc;

/// What one call may reach.
#[derive(Clone)]
pub struct Scope {
    effective: Arc<EffectiveGrants>,
    reach: Reach,
    /// Listing tools and prompts reaches no folder, database or origin.
    is_listing: bool,
}

/// What leaves out a part of a plugin's folders.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Narrowing {
    Roots,
    Token,
}

impl Scope {
    pub fn new(effective: Arc<EffectiveGrants>, reach: Reach) -> Self {
        Self {
            effective,
            reach,
            is_listing: false,
        }
    }

    pub fn for_listing(effective: Arc<EffectiveGrants>, read_only: bool) -> Self {
        let reach = match read_only {
            true => Reach::reading(Roots::Any, Folders::All),
            false => Reach::local(Roots::Any),
        };
        Self {
            is_listing: true,
            ..Self::new(effective, reach)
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
        FolderScope::new(grant.clone(), parts, &self.effective, &self.reach).reachable(need)
    }

    pub fn database(&self, need: &str) -> Result<&DatabaseGrant, Error> {
        let grant = self
            .grants()
            .databases
            .get(need)
            .ok_or_else(|| ungranted("database", need))?;
        let parts = self.overlap(&grant.path, grant.roots, grant.sample, "database", need)?;
        // Only a root below the file, which cannot exist, gives a part other than the whole.
        if !parts.is_whole() {
            return Err(Error::Denied(format!(
                "the client's roots leave out the database `{need}`"
            )));
        }
        if !self.reach.read.contain(&grant.path) {
            return Err(Error::Denied(format!(
                "this token's folders do not include the database `{need}`. Only the operator can add it."
            )));
        }
        let mut exclusions = self.effective.exclusions.iter();
        match exclusions.find(|one| one.covers(&grant.path)) {
            Some(exclusion) => Err(excluded(&format!("the database `{need}`"), exclusion)),
            None => Ok(grant),
        }
    }

    /// The parts of a granted path that the roots leave, relative to it.
    fn overlap(
        &self,
        path: &std::path::Path,
        own: Option<RootsMode>,
        sample: bool,
        kind: &str,
        need: &str,
    ) -> Result<Parts, Error> {
        self.check_not_listing()?;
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
        (self.reach.roots)
            .overlap(
                path,
                self.effective.roots_mode(own, sample),
                &format!("the {kind} `{need}`"),
            )
            .map_err(Error::Denied)
    }

    /// Whether the operator has said that a POST to this path only reads.
    pub fn is_query(&self, origin: &str, path: &str) -> bool {
        // A server could take any other character, or dots alone, for the way to another path.
        let is_plain = |part: &str| {
            part.contains(|c: char| c.is_ascii_alphanumeric())
                && part
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let covers = |own: &str| {
            own.starts_with('/')
                && own.split('/').count() == path.split('/').count()
                && own
                    .split('/')
                    .zip(path.split('/'))
                    .all(|(own, part)| own == part || own == "*" && is_plain(part))
        };
        self.grants()
            .queries
            .values()
            .flatten()
            .any(|url| url.strip_prefix(origin).is_some_and(covers))
    }

    /// Allows a request to an origin. `changes` is for all but GET, HEAD and queries.
    pub fn origin(&self, origin: &str, changes: bool) -> Result<(), Error> {
        self.check_not_listing()?;
        if !self
            .grants()
            .origins
            .values()
            .flatten()
            .any(|granted| granted == origin)
        {
            return Err(ungranted("origin", origin));
        }
        if changes && !self.reach.changes_remote {
            return Err(Error::Denied(
                "this caller may only read, so only GET and HEAD are sent, and POST to the URLs that the operator has granted under `queries`".into(),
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
        writable && !self.reach.write.is_none()
            || grants.origins.contains_key(need) && self.reach.changes_remote
    }

    /// What leaves out a part of a granted folder, or all of one, if anything does.
    pub fn narrowing(&self) -> Option<Narrowing> {
        let of = |(need, grant): (&String, &Arc<FolderGrant>)| match self.folder(need) {
            Ok(folder) if folder.is_narrowed_by_token() => Some(Narrowing::Token),
            Ok(folder) => folder.narrowed().then_some(Narrowing::Roots),
            Err(_) if self.reach.read.contain(&grant.path) => Some(Narrowing::Roots),
            Err(_) => Some(Narrowing::Token),
        };
        let all = self.grants().folders.iter().filter_map(of);
        all.max_by_key(|narrowing| *narrowing == Narrowing::Token)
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

    /// Names the durable state of this scope, and so must stay the same from one release to the next.
    /// The error is for a call that may not use the state so.
    pub fn state_key(&self, changes: bool) -> Result<String, Error> {
        self.check_not_listing()?;
        if changes && self.reach.write.is_none() && !self.reach.changes_remote {
            return Err(Error::Denied(
                "this caller may only read, so it cannot change the plugin's state".into(),
            ));
        }
        let grants = self.grants();
        let folders = grants
            .folders
            .keys()
            .filter_map(|need| Some(self.folder(need).ok()?.in_json()));
        let databases = grants
            .databases
            .keys()
            .filter_map(|need| Some(self.database(need).ok()?.path.to_string_lossy()));
        let origins = std::collections::BTreeSet::from_iter(grants.origins.values().flatten());
        Ok(
            serde_json::json!([Vec::from_iter(folders), Vec::from_iter(databases), origins])
                .to_string(),
        )
    }

    fn check_not_listing(&self) -> Result<(), Error> {
        let why = "folders, databases and the network are out of reach while listing";
        match self.is_listing {
            true => Err(Error::Denied(why.into())),
            false => Ok(()),
        }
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

fn excluded(what: &str, exclusion: &Exclusion) -> Error {
    Error::Denied(format!(
        "{what} is excluded under [plugins.{}] in the config. To let another plugin reach it, add \
         `inherit_excludes = false` to that plugin's entry.",
        exclusion.entry
    ))
}

impl std::fmt::Display for Narrowing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Roots => "client's roots",
            Self::Token => "token's folders",
        })
    }
}
