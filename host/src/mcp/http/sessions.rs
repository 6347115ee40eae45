//! The sessions and subscription streams that are open, each with the token that owns it.

use crate::{mcp::session::Session, scope::Bearer, text};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Arc, Weak},
    time::Duration,
};

/// A session with no open stream and no request ends after this long.
const IDLE: Duration = Duration::from_secs(30 * 60);

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    /// By id. rmcp's handler holds each for as long as it lives.
    open: Mutex<HashMap<String, Weak<Session>>>,
}

impl Default for Sessions {
    fn default() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE);
        // rmcp would keep each answer for a minute, in case the client asks to resume its stream.
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Self {
            manager: Arc::new(manager),
            open: Mutex::default(),
        }
    }
}

fn owned_by(session: &Session, token: Option<&Arc<Bearer>>) -> bool {
    session.token.as_ref().map(|own| &own.key) == token.map(|token| &token.key)
}

impl Sessions {
    /// Another token's session is as absent as one that never was.
    pub fn find(
        &self,
        id: &str,
        token: Option<&Arc<Bearer>>,
        address: Option<IpAddr>,
    ) -> Option<Arc<Session>> {
        let session = self.open.lock().get(id)?.upgrade()?;
        if !owned_by(&session, token) {
            let audit = &session.dispatcher.invoker.audit;
            audit.denied_to(token, address, "the session is another token's");
            return None;
        }
        Some(session)
    }

    /// Counts a new session under a provisional id, unless its token has `limit` already.
    pub fn reserve(&self, session: &Arc<Session>, limit: usize) -> Option<String> {
        let mut open = self.open.lock();
        open.retain(|_, other| other.strong_count() > 0);
        let held = open
            .values()
            .filter_map(Weak::upgrade)
            .filter(|other| owned_by(other, session.token.as_ref()));
        let id = (held.count() < limit).then(|| text::random(16))?;
        open.insert(id.clone(), Arc::downgrade(session));
        Some(id)
    }

    pub fn rename(&self, provisional: &str, id: &str) {
        let mut open = self.open.lock();
        if let Some(session) = open.remove(provisional) {
            open.insert(id.into(), session);
        }
    }

    pub fn forget(&self, id: &str) {
        self.open.lock().remove(id);
    }
}
