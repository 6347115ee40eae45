//! What one client is told of changes: only those to its own plugins, in its own scope.

use super::{Caller, Catalog, Failure, Lineup, feed::Feed};
use crate::{capability::client::List, config::Token, scope::Roots, text};
use std::{collections::HashSet, sync::Arc};
use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio_util::task::AbortOnDropHandle;
use unicode_normalization::UnicodeNormalization;

#[derive(Clone)]
pub enum Event {
    ListChanged(List),
    Updated(Arc<Updated>),
}

/// The resources that changed, in one spelling.
#[derive(Default)]
pub struct Updated {
    exact: HashSet<String>,
    prefixes: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Signal {
    pub audience: Audience,
    pub event: Event,
}

#[derive(Clone)]
pub(super) enum Audience {
    /// Those who hold the feed with this key.
    Feed(String),
    /// Those with this token, for whom this plugin has this scope.
    Peers {
        token: Option<String>,
        plugin: String,
        scope: String,
    },
}

/// Follows the catalog for one client, until it is dropped.
pub struct Follower {
    events: broadcast::Sender<Event>,
    checks: mpsc::Sender<oneshot::Sender<Vec<Arc<Feed>>>>,
    _task: AbortOnDropHandle<()>,
}

fn spelling(uri: &str) -> String {
    let path = uri.split_once('?').map_or(uri, |(path, _)| path);
    percent_encoding::percent_decode_str(path)
        .decode_utf8_lossy()
        .nfc()
        .collect()
}

impl Event {
    pub(super) fn updated(uris: &[String]) -> Self {
        let mut updated = Updated::default();
        for uri in uris {
            match uri.strip_suffix('*') {
                Some(stem) => updated.prefixes.push(spelling(stem)),
                None => drop(updated.exact.insert(spelling(uri))),
            }
        }
        Self::Updated(Arc::new(updated))
    }
}

impl Updated {
    pub fn covers(&self, subscription: &str) -> bool {
        let uri = spelling(subscription);
        self.exact.contains(&uri) || self.prefixes.iter().any(|prefix| uri.starts_with(prefix))
    }
}

impl Follower {
    pub fn events(&self) -> broadcast::Receiver<Event> {
        self.events.subscribe()
    }

    /// Waits until no change from now on can be missed.
    pub async fn armed(&self) {
        let (reply, feeds) = oneshot::channel();
        self.checks.send(reply).await.ok();
        for feed in feeds.await.unwrap_or_default() {
            feed.arming.wait().await;
        }
    }
}

impl Catalog {
    /// Starts the watchers of the caller's plugins, for each value of `roots` in turn.
    pub fn follow(
        self: &Arc<Self>,
        token: Option<Arc<Token>>,
        roots: watch::Receiver<Roots>,
    ) -> Follower {
        let (events, (checks, checked)) = (broadcast::Sender::new(64), mpsc::channel(8));
        let caller = Caller {
            token,
            ..Caller::local(Roots::Unknown)
        };
        let state = State {
            catalog: self.clone(),
            caller,
            events: events.clone(),
            feeds: vec![],
            lists: None,
            scopes: None,
        };
        Follower {
            events,
            checks,
            _task: AbortOnDropHandle::new(tokio::spawn(state.run(roots, checked))),
        }
    }

    /// Checks that the caller may subscribe to a URI.
    pub async fn may_subscribe(
        self: &Arc<Self>,
        caller: &Caller,
        uri: &str,
    ) -> Result<(), Failure> {
        let lineup = self.with(|lineup| lineup.uri_owner(uri).is_some()).await;
        match self
            .owner_of(&lineup.view(caller), caller, uri)?
            .awaits_roots(caller)
        {
            true => Err(Failure::NeedsRoots),
            false => Ok(()),
        }
    }
}

struct State {
    catalog: Arc<Catalog>,
    caller: Caller,
    events: broadcast::Sender<Event>,
    feeds: Vec<Arc<Feed>>,
    /// What the tool, prompt and resource lists were made of when the client could last have read them.
    lists: Option<[String; 3]>,
    /// The last roots that were known.
    scopes: Option<Roots>,
}

impl State {
    async fn run(
        mut self,
        mut roots: watch::Receiver<Roots>,
        mut checks: mpsc::Receiver<oneshot::Sender<Vec<Arc<Feed>>>>,
    ) {
        let (mut lineups, mut signals) = (
            self.catalog.lineup.subscribe(),
            self.catalog.signals.subscribe(),
        );
        let mut check: Option<oneshot::Sender<_>> = None;
        // Until then no list has been answered, so none has changed.
        self.catalog.to_list().await;
        loop {
            let lineup = lineups.borrow_and_update().clone();
            self.caller.roots = roots.borrow_and_update().clone();
            self.refresh(&lineup);
            check.take().map(|reply| reply.send(self.feeds.clone()));
            loop {
                tokio::select! {
                    biased;
                    Ok(()) = roots.changed() => break,
                    Ok(()) = lineups.changed() => break,
                    Some(reply) = checks.recv() => break check = Some(reply),
                    signal = signals.recv() => match signal {
                        Ok(signal) if self.hears(&lineup, &signal.audience) => self.tell(signal.event),
                        Ok(_) => {}
                        Err(_) => {
                            self.tell(Event::updated(&["*".into()]));
                            self.tell(Event::ListChanged(List::Resources));
                        }
                    },
                }
            }
        }
    }

    fn refresh(&mut self, lineup: &Lineup) {
        let (view, roots) = (lineup.view(&self.caller), &self.caller.roots);
        let watching = view.plugins().filter(|plugin| plugin.code.exports.watcher);
        self.feeds = watching
            .map(|plugin| self.catalog.feed(plugin, roots))
            .collect();

        let listing = || {
            view.plugins()
                .filter(|plugin| plugin.code.exports.resources)
        };
        let resources: Vec<_> = listing().map(|plugin| plugin.list_key(false)).collect();
        let digest = |items: Vec<&serde_json::Value>| text::key(serde_json::to_string(&items).ok());
        let lists = [
            digest(view.tools()),
            digest(view.prompts()),
            text::key((resources, digest(view.templates()))),
        ];
        let before = self
            .lists
            .replace(lists.clone())
            .unwrap_or_else(|| lists.clone());
        let mut changed = [0, 1, 2].map(|index| before[index] != lists[index]);
        if *roots != Roots::Unknown
            && let Some(old) = self.scopes.replace(roots.clone())
        {
            changed[2] |= listing()
                .any(|plugin| plugin.scope(&old, true).key() != plugin.scope(roots, true).key());
        }
        for (list, _) in [List::Tools, List::Prompts, List::Resources]
            .into_iter()
            .zip(changed)
            .filter(|(_, changed)| *changed)
        {
            self.tell(Event::ListChanged(list));
        }
    }

    fn hears(&self, lineup: &Lineup, audience: &Audience) -> bool {
        match audience {
            Audience::Feed(key) => self.feeds.iter().any(|feed| feed.key == *key),
            Audience::Peers {
                token,
                plugin,
                scope,
            } => {
                let view = lineup.view(&self.caller);
                token.as_ref() == self.caller.token.as_ref().map(|token| &token.sha256)
                    && view.plugins().any(|own| {
                        own.name() == plugin && own.scope(&self.caller.roots, true).key() == *scope
                    })
            }
        }
    }

    fn tell(&self, event: Event) {
        self.events.send(event).ok();
    }
}
