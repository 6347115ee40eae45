//! What one client is told of changes: only those to its own plugins, in its own scope.

use super::{Changes, Event, watcher_task::WatcherTask};
use crate::{
    invoke::Caller,
    messages::List,
    registry::{Announcement, Plugin, Snapshot},
    scope::{Bearer, Roots},
    text,
};
use std::sync::Arc;
use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio_util::task::AbortOnDropHandle;

/// Follows the changes for one client, until it is dropped.
pub struct Subscription {
    events: broadcast::Sender<Event>,
    checks: mpsc::Sender<oneshot::Sender<Vec<Arc<WatcherTask>>>>,
    _task: AbortOnDropHandle<()>,
}

impl Subscription {
    pub fn events(&self) -> broadcast::Receiver<Event> {
        self.events.subscribe()
    }

    /// Waits until no change from now on can be missed.
    pub async fn armed(&self) {
        let (reply, tasks) = oneshot::channel();
        self.checks.send(reply).await.ok();
        for task in tasks.await.unwrap_or_default() {
            task.arming.wait().await;
        }
    }
}

impl Changes {
    /// Starts the watchers of the caller's plugins, for each value of `roots` in turn.
    pub fn subscribe(
        self: &Arc<Self>,
        token: Option<Arc<Bearer>>,
        roots: watch::Receiver<Roots>,
    ) -> Subscription {
        let (events, (checks, checked)) = (broadcast::Sender::new(64), mpsc::channel(8));
        let caller = Caller {
            token,
            ..Caller::local(Roots::Unknown)
        };
        let state = State {
            changes: self.clone(),
            caller,
            events: events.clone(),
            tasks: vec![],
            lists: None,
            scopes: None,
        };
        Subscription {
            events,
            checks,
            _task: AbortOnDropHandle::new(tokio::spawn(state.run(roots, checked))),
        }
    }
}

struct State {
    changes: Arc<Changes>,
    caller: Caller,
    events: broadcast::Sender<Event>,
    tasks: Vec<Arc<WatcherTask>>,
    /// What the tool, prompt and resource lists were made of when the client could last have read them.
    lists: Option<[String; 3]>,
    /// The keys of the scopes that it had when its roots were last known.
    scopes: Option<Vec<String>>,
}

impl State {
    async fn run(
        mut self,
        mut roots: watch::Receiver<Roots>,
        mut checks: mpsc::Receiver<oneshot::Sender<Vec<Arc<WatcherTask>>>>,
    ) {
        let registry = self.changes.invoker.registry.clone();
        let (mut snapshots, mut announcements) = (registry.snapshots(), registry.announcements());
        let mut signals = self.changes.signals.subscribe();
        let mut check: Option<oneshot::Sender<_>> = None;
        // Until then no list has been answered, so none has changed.
        registry.to_list().await;
        loop {
            let snapshot = snapshots.borrow_and_update().clone();
            self.caller.roots = roots.borrow_and_update().clone();
            self.refresh(&snapshot);
            check.take().map(|reply| reply.send(self.tasks.clone()));
            loop {
                tokio::select! {
                    biased;
                    Ok(()) = roots.changed() => break,
                    Ok(()) = snapshots.changed() => break,
                    Some(reply) = checks.recv() => break check = Some(reply),
                    signal = signals.recv() => match signal {
                        Ok((key, event)) if self.tasks.iter().any(|task| task.key == key) => self.tell(event),
                        Ok(_) => {}
                        Err(_) => self.tell_everything(),
                    },
                    announcement = announcements.recv() => match announcement {
                        Ok(one) if self.hears(&snapshot, &one) => self.tell(Event::ListChanged(one.list)),
                        Ok(_) => {}
                        Err(_) => self.tell_everything(),
                    },
                }
            }
        }
    }

    fn refresh(&mut self, snapshot: &Snapshot) {
        let (view, roots) = (snapshot.view(&self.caller.token), &self.caller.roots);
        let watching = view
            .plugins()
            .filter(|plugin| plugin.code.exports.watcher || plugin.code.exports.document_source);
        self.tasks = watching
            .map(|plugin| {
                self.changes
                    .task(plugin, &view.rights.reach(plugin.name(), roots))
            })
            .collect();

        let listing = || view.plugins().filter(|plugin| plugin.has_resources());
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
        if *roots != Roots::Unknown {
            let scope =
                |plugin: &Arc<Plugin>| plugin.scope(&view.rights.reach(plugin.name(), roots)).key();
            let scopes: Vec<_> = listing().map(scope).collect();
            changed[2] |= self
                .scopes
                .replace(scopes.clone())
                .is_some_and(|old| old != scopes);
        }
        for (list, _) in [List::Tools, List::Prompts, List::Resources]
            .into_iter()
            .zip(changed)
            .filter(|(_, changed)| *changed)
        {
            self.tell(Event::ListChanged(list));
        }
    }

    fn hears(&self, snapshot: &Snapshot, announcement: &Announcement) -> bool {
        let Caller { token, roots, .. } = &self.caller;
        let view = snapshot.view(token);
        announcement.token.as_ref() == token.as_ref().map(|token| &token.key)
            && view.plugins().any(|own| {
                own.name() == announcement.plugin
                    && own.scope(&view.rights.reach(own.name(), roots)).key() == announcement.scope
            })
    }

    /// For a client that fell behind, and may have missed any change.
    fn tell_everything(&self) {
        self.tell(Event::updated(&["*".into()]));
        self.tell(Event::ListChanged(List::Resources));
    }

    fn tell(&self, event: Event) {
        self.events.send(event).ok();
    }
}
