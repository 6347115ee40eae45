//! Which plugins a caller may use, and whether it may write.

use crate::config::{Config, Token};
use std::sync::Arc;

/// Hashes are compared, so the time that takes tells nothing of a token.
pub fn find_token(config: &Config, sha256: &str) -> Option<Arc<Token>> {
    config
        .tokens
        .iter()
        .find(|token| token.sha256 == sha256)
        .cloned()
}

/// A caller's rights under the current config, which may be newer than the request.
pub enum Rights {
    All,
    /// The host's own background runs, which only read.
    Background,
    Token(Arc<Token>),
    Revoked,
}

impl Rights {
    /// With no token, the caller is the local user.
    pub fn of(token: Option<&Arc<Token>>, config: &Config) -> Self {
        token.map_or(Self::All, |token| {
            find_token(config, &token.sha256).map_or(Self::Revoked, Self::Token)
        })
    }

    pub fn may_use(&self, plugin: &str) -> bool {
        match self {
            Self::All | Self::Background => true,
            Self::Token(token) => token
                .plugins
                .iter()
                .any(|name| name == plugin || name == "*"),
            Self::Revoked => false,
        }
    }

    pub fn read_only(&self) -> bool {
        match self {
            Self::All => false,
            Self::Token(token) => !token.write,
            Self::Background | Self::Revoked => true,
        }
    }
}
