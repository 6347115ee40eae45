//! Which plugins a caller may use, in which folders, and where it may write.

use super::Roots;
use crate::{
    config::{Access, Config, Folders, Rule, Token},
    text,
};
use parking_lot::Mutex;
use std::sync::Arc;

/// Who presented a valid token. It does not hold the token.
#[derive(Debug)]
pub struct Bearer {
    /// For the audit log and the history.
    pub name: String,
    /// Equal for two requests only if they are the same caller's.
    pub key: String,
    /// None for a token that the operator made.
    claims: Option<Mutex<Claims>>,
}

/// What a verified OAuth access token says.
#[derive(Clone, Debug)]
pub struct Claims {
    pub issuer: String,
    pub subject: String,
    pub groups: Vec<String>,
    /// The user has so many groups that the issuer left them out.
    pub omits_groups: bool,
    pub scopes: Vec<String>,
    /// Its issuer writes scopes without the API's URI, with which a client must ask for them.
    pub shortens_scopes: bool,
    /// In Unix seconds.
    pub expires: u64,
}

impl Claims {
    fn are_named_by(&self, rule: &Rule) -> bool {
        has_one(std::slice::from_ref(&self.subject), &rule.subjects)
            && has_one(&self.groups, &rule.groups)
    }
}

fn has_one(held: &[String], wanted: &[String]) -> bool {
    wanted.is_empty() || wanted.iter().any(|one| held.contains(one))
}

impl Clone for Bearer {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            key: self.key.clone(),
            claims: self.claims().map(Mutex::new),
        }
    }
}

impl Bearer {
    pub fn of_token(token: &Token) -> Self {
        Self {
            name: token.name.clone(),
            key: token.sha256.clone(),
            claims: None,
        }
    }

    pub fn of_claims(claims: Claims) -> Self {
        Self {
            // No token's name has a colon.
            name: format!("oauth:{}", claims.subject),
            key: text::key((&claims.issuer, &claims.subject)),
            claims: Some(claims.into()),
        }
    }

    pub fn claims(&self) -> Option<Claims> {
        Some(self.claims.as_ref()?.lock().clone())
    }

    /// Takes on the claims of the same caller's later token. True if its rights may have changed.
    pub fn refresh(&self, later: &Self) -> bool {
        let Some((own, new)) = self.claims.as_ref().zip(later.claims()) else {
            return false;
        };
        let old = std::mem::replace(&mut *own.lock(), new.clone());
        (old.groups, old.scopes) != (new.groups, new.scopes)
    }

    /// For each rule that it lacks only a scope for: that scope, and the rights that it gives.
    pub fn further_scopes<'a>(&self, config: &'a Config) -> Vec<(&'a str, Rights)> {
        let Some((oauth, claims)) = config.oauth.as_ref().zip(self.claims()) else {
            return vec![];
        };
        let mut rules: Vec<_> = oauth
            .rules
            .iter()
            .filter(|rule| claims.are_named_by(rule) && !has_one(&claims.scopes, &rule.scopes))
            .collect();
        rules.sort_by_key(|rule| !rule.access.write.is_none());
        rules
            .into_iter()
            .map(|rule| (&*rule.scopes[0], Rights::Limited(vec![rule.access.clone()])))
            .collect()
    }
}

/// A caller's rights under the current config, which may be newer than the request.
pub enum Rights {
    All,
    /// The host's own background runs, which only read, and only in these folders.
    Background(Folders),
    /// What any of these allows.
    Limited(Vec<Arc<Access>>),
}

impl Rights {
    /// With no token, the caller is the local user.
    pub fn of(bearer: Option<&Arc<Bearer>>, config: &Config) -> Self {
        let Some(bearer) = bearer else {
            return Self::All;
        };
        let Some(claims) = bearer.claims() else {
            let token = config
                .tokens
                .iter()
                .find(|token| token.sha256 == bearer.key && !token.has_expired());
            return Self::Limited(Vec::from_iter(token.map(|token| token.access.clone())));
        };
        let oauth = config
            .oauth
            .iter()
            .filter(|oauth| oauth.issuer == claims.issuer);
        let rules = oauth
            .flat_map(|oauth| &oauth.rules)
            .filter(|rule| claims.are_named_by(rule) && has_one(&claims.scopes, &rule.scopes));
        Self::Limited(rules.map(|rule| rule.access.clone()).collect())
    }

    /// The token was revoked or has expired, or no rule is for it.
    pub fn are_none(&self) -> bool {
        matches!(self, Self::Limited(all) if all.is_empty())
    }

    pub fn may_use(&self, plugin: &str) -> bool {
        match self {
            Self::All | Self::Background(_) => true,
            Self::Limited(all) => all.iter().any(|access| access.covers(plugin)),
        }
    }

    pub fn read_only(&self, plugin: &str) -> bool {
        let reach = self.reach(plugin, &Roots::Any);
        reach.write.is_none() && !reach.changes_remote
    }

    pub fn reach(&self, plugin: &str, roots: &Roots) -> Reach {
        let reading = |folders| Reach::reading(roots.clone(), folders);
        match self {
            Self::All => Reach::local(roots.clone()),
            Self::Background(folders) => reading(folders.clone()),
            Self::Limited(all) => {
                let covering = all.iter().filter(|access| access.covers(plugin));
                covering.fold(reading(Folders::none()), |reach, access| Reach {
                    read: reach.read.union(&access.read),
                    write: reach.write.union(&access.write),
                    changes_remote: reach.changes_remote || access.changes_remote,
                    roots: reach.roots,
                })
            }
        }
    }
}

/// What limits one caller in one plugin, whatever the plugin was granted.
#[derive(Clone, PartialEq)]
pub struct Reach {
    pub roots: Roots,
    pub read: Folders,
    pub write: Folders,
    /// Whether it may send HTTP requests other than GET and HEAD.
    pub changes_remote: bool,
}

impl Reach {
    /// The local user's, whom only the roots limit.
    pub fn local(roots: Roots) -> Self {
        Self {
            roots,
            read: Folders::All,
            write: Folders::All,
            changes_remote: true,
        }
    }

    pub fn reading(roots: Roots, read: Folders) -> Self {
        Self {
            roots,
            read,
            write: Folders::none(),
            changes_remote: false,
        }
    }

    /// The same roots for a reader with no list of folders. Everyone shares that reader's index.
    pub fn unlimited(&self) -> Self {
        Self::reading(self.roots.clone(), Folders::All)
    }
}
