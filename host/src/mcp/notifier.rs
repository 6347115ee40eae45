//! Sends the dispatcher's events to a client, in either era's way.

use super::session::Session;
use crate::{changes::Event, messages::List};
use parking_lot::Mutex;
use rmcp::{
    Peer, RoleServer,
    model::{ResourceUpdatedNotificationParam, SubscriptionFilter},
    service::SubscriptionContext,
};
use std::{collections::BTreeSet, sync::Arc};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use tokio_util::task::AbortOnDropHandle;

pub const MAX_SUBSCRIPTIONS: usize = 10_000;

/// For a client with a session, which hears of every list and of the resources it subscribed to.
pub struct Notifier {
    pub subscriptions: Arc<Mutex<BTreeSet<String>>>,
    _task: AbortOnDropHandle<()>,
}

enum Due {
    List(List),
    Updated(String),
}

/// What to send next. A client that fell behind is told that everything changed.
async fn next(
    events: &mut Receiver<Event>,
    subscribed: impl Fn() -> Vec<String>,
) -> Option<Vec<Due>> {
    Some(match events.recv().await {
        Ok(Event::ListChanged(list)) => vec![Due::List(list)],
        Ok(Event::Updated(updated)) => subscribed()
            .into_iter()
            .filter(|uri| updated.covers(uri))
            .map(Due::Updated)
            .collect(),
        Err(RecvError::Lagged(_)) => {
            let lists = [List::Tools, List::Prompts, List::Resources].map(Due::List);
            lists
                .into_iter()
                .chain(subscribed().into_iter().map(Due::Updated))
                .collect()
        }
        Err(RecvError::Closed) => return None,
    })
}

impl Notifier {
    pub fn start(session: &Session, peer: Peer<RoleServer>) -> Self {
        let (mut events, subscriptions) = (
            session.subscription().events(),
            Arc::<Mutex<BTreeSet<String>>>::default(),
        );
        let subscribed = subscriptions.clone();
        let task = tokio::spawn(async move {
            while let Some(dues) =
                next(&mut events, || subscribed.lock().iter().cloned().collect()).await
            {
                for due in dues {
                    let sent = match due {
                        Due::List(List::Tools) => peer.notify_tool_list_changed().await,
                        Due::List(List::Prompts) => peer.notify_prompt_list_changed().await,
                        Due::List(List::Resources) => peer.notify_resource_list_changed().await,
                        Due::Updated(uri) => {
                            peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(uri))
                                .await
                        }
                    };
                    sent.ok();
                }
            }
        });
        Self {
            subscriptions,
            _task: AbortOnDropHandle::new(task),
        }
    }
}

pub fn accepted(requested: &SubscriptionFilter) -> SubscriptionFilter {
    let mut accepted = requested.clone();
    accepted
        .resource_subscriptions
        .iter_mut()
        .for_each(|uris| uris.truncate(MAX_SUBSCRIPTIONS));
    accepted
}

/// Serves one `subscriptions/listen`, until it is cancelled or the server closes.
pub async fn listen(session: &Session, context: SubscriptionContext) {
    let (mut events, sink) = (session.subscription().events(), context.sink());
    let subscribed = || {
        context
            .accepted()
            .resource_subscriptions
            .clone()
            .unwrap_or_default()
    };
    let forward = async {
        while let Some(dues) = next(&mut events, subscribed).await {
            for due in dues {
                // The sink refuses the kinds that the client did not ask for.
                let sent = match due {
                    Due::List(List::Tools) => sink.notify_tool_list_changed().await,
                    Due::List(List::Prompts) => sink.notify_prompt_list_changed().await,
                    Due::List(List::Resources) => sink.notify_resource_list_changed().await,
                    Due::Updated(uri) => sink.notify_resource_updated(uri).await,
                };
                sent.ok();
            }
        }
    };
    tokio::select! {
        () = forward => {}
        () = context.cancelled() => {}
        () = session.closing.cancelled() => {}
    }
}
