//! What is remembered of one client: a stdio connection, an HTTP session, or one stateless request.

use super::{notifier::Notifier, wire};
use crate::{
    changes::Subscription,
    config::Secret,
    dispatch::Dispatcher,
    messages::Question,
    scope::{Bearer, Roots},
    text,
};
use rmcp::{
    Peer, RoleServer, ServiceError,
    model::{CustomRequest, RequestId, RequestStateCodec, ServerRequest},
    service::PeerRequestOptions,
};
use serde_json::{Value, json};
use std::{
    net::IpAddr,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering},
    },
    time::Instant,
};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const INFO: usize = 1;

pub struct Session {
    pub dispatcher: Arc<Dispatcher>,
    pub token: Option<Arc<Bearer>>,
    pub link: Link,
    /// The roots last seen.
    pub roots: watch::Sender<Roots>,
    /// Counts the client's `roots/list_changed`.
    roots_version: AtomicU64,
    asked_for_roots: AtomicBool,
    /// Held while the client is asked for roots. It keeps a failure for those who waited meanwhile.
    asking: Mutex<Option<Failed>>,
    /// Held while a silent client is asked again, with no request waiting.
    asking_again: Arc<Mutex<()>>,
    /// The protocol version that the client last named.
    version: parking_lot::Mutex<String>,
    /// The least severe level that is sent, as an index into `LEVELS`.
    pub log_level: AtomicUsize,
    pub notifier: OnceLock<Notifier>,
    subscription: OnceLock<Subscription>,
    /// No more answers will come from the client, and its subscriptions should end.
    pub closing: CancellationToken,
}

/// How a client is connected.
pub struct Link {
    /// A name that no other client has. None for a request that stands alone.
    pub client: Option<String>,
    /// Where the first request came from, over HTTP.
    pub address: Option<IpAddr>,
}

impl Link {
    pub fn new(is_lasting: bool, address: Option<IpAddr>) -> Self {
        let client = is_lasting.then(|| text::random(8));
        Self { client, address }
    }
}

/// A question about the roots that got no answer.
struct Failed {
    at: Instant,
    roots_version: u64,
    was_silent: bool,
    roots: Roots,
}

impl Session {
    pub fn new(
        dispatcher: Arc<Dispatcher>,
        token: Option<Arc<Bearer>>,
        link: Link,
        closing: CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            dispatcher,
            token,
            link,
            roots: watch::Sender::new(Roots::Unknown),
            roots_version: AtomicU64::new(0),
            asked_for_roots: AtomicBool::new(false),
            asking: Mutex::default(),
            asking_again: Arc::default(),
            version: Default::default(),
            log_level: AtomicUsize::new(INFO),
            notifier: OnceLock::new(),
            subscription: OnceLock::new(),
            closing,
        })
    }

    /// Notes what a message says about the version and roots. Transports call this in the order of arrival, which
    /// rmcp's tasks do not keep, so that the request after `roots/list_changed` has the new scope.
    pub fn observe(&self, message: &Value) {
        let params = &message["params"];
        let named = match message["method"] == "initialize" {
            true => &params["protocolVersion"],
            false => &params["_meta"][wire::VERSION],
        };
        if let Some(version) = named.as_str() {
            version.clone_into(&mut self.version.lock());
        }
        let capabilities = match message["method"].as_str() {
            Some("initialize") => &params["capabilities"],
            Some("notifications/roots/list_changed") if *self.roots.borrow() != Roots::Any => {
                return self.roots.send_modify(|roots| {
                    self.roots_version.fetch_add(1, Ordering::Relaxed);
                    *roots = Roots::Unknown;
                });
            }
            _ => &params["_meta"][CAPABILITIES],
        };
        let (declared, seen) = (
            capabilities["roots"].is_object(),
            *self.roots.borrow() != Roots::Any,
        );
        if capabilities.is_object() && declared != seen {
            self.roots
                .send_replace(if declared { Roots::Unknown } else { Roots::Any });
        }
    }

    /// Has the session's notifications follow the rights of its caller's latest token.
    pub fn refresh_token(&self, latest: &Bearer) {
        if self.token.as_ref().is_some_and(|own| own.refresh(latest)) {
            // The subscription looks at its rights again whenever the roots may have changed.
            self.roots.send_modify(|_| {});
        }
    }

    /// Empty until the client names one.
    pub fn version(&self) -> String {
        self.version.lock().clone()
    }

    /// Notes a refusal in the audit log.
    pub fn deny(&self, why: &str) {
        self.dispatcher
            .invoker
            .audit
            .denied_to(self.token.as_ref(), self.link.address, why);
    }

    pub fn see_roots(&self, roots: &Roots) {
        self.roots
            .send_if_modified(|seen| std::mem::replace(seen, roots.clone()) != *roots);
    }

    /// The first use starts the watchers, and with them the indexing, for this client's scope.
    pub fn subscription(&self) -> &Subscription {
        self.subscription.get_or_init(|| {
            self.dispatcher
                .changes
                .subscribe(self.token.clone(), self.roots.subscribe())
        })
    }

    pub fn codec(&self) -> RequestStateCodec {
        static OWN_KEY: LazyLock<Secret> = LazyLock::new(|| Secret(text::random(32)));
        let snapshot = self.dispatcher.registry.now();
        RequestStateCodec::new_unchecked(
            snapshot
                .config
                .http
                .state_key
                .as_ref()
                .unwrap_or(&OWN_KEY)
                .0
                .as_bytes(),
        )
    }

    /// The roots of a client with a session. Requests that need them at once share one question.
    pub async fn ask_roots(self: &Arc<Self>, peer: &Peer<RoleServer>) -> Roots {
        let arrived = Instant::now();
        self.asked_for_roots.store(true, Ordering::Relaxed);
        let mut failure = self.asking.lock().await;
        let version = self.roots_version.load(Ordering::Relaxed);
        match (self.roots.borrow().clone(), &*failure) {
            (Roots::Unknown, Some(failed))
                if failed.roots_version == version
                    && (failed.at > arrived || failed.was_silent) =>
            {
                if failed.at <= arrived {
                    self.ask_again(peer.clone());
                }
                return failed.roots.clone();
            }
            (Roots::Unknown, _) => {}
            (known, _) => return known,
        }
        let (session, asked) = (self.clone(), peer.clone());
        let mut answer = Box::pin(async move { session.await_roots(&asked).await });
        let time = Question::roots().time;
        let (why, was_silent) = match tokio::time::timeout(time, &mut answer).await {
            Ok(Ok(roots)) => return roots,
            Ok(Err(why)) => (why, false),
            Err(_) => {
                // The question stays open, so that a slow client's answer counts when it comes.
                tokio::spawn(answer);
                let why = format!("the client did not answer roots/list within {time:?}");
                (why, true)
            }
        };
        let roots = Roots::Unanswered(why.into());
        *failure = Some(Failed {
            at: Instant::now(),
            roots_version: version,
            was_silent,
            roots: roots.clone(),
        });
        roots
    }

    /// A silent client costs its wait once. It may have missed the question, so it is asked again.
    fn ask_again(self: &Arc<Self>, peer: Peer<RoleServer>) {
        if let Ok(alone) = self.asking_again.clone().try_lock_owned() {
            let session = self.clone();
            tokio::spawn(async move {
                session.fetch_roots(&peer, &Question::roots()).await.ok();
                drop(alone);
            });
        }
    }

    pub fn has_asked_for_roots(&self) -> bool {
        self.asked_for_roots.load(Ordering::Relaxed)
    }

    /// Asks for the roots, and gives the client as long as a user would get.
    pub async fn await_roots(&self, peer: &Peer<RoleServer>) -> Result<Roots, String> {
        let question = Question {
            time: self.dispatcher.registry.limits().answer_time,
            ..Question::roots()
        };
        self.fetch_roots(peer, &question).await
    }

    /// Keeps the answer, unless the roots changed again meanwhile.
    async fn fetch_roots(
        &self,
        peer: &Peer<RoleServer>,
        question: &Question,
    ) -> Result<Roots, String> {
        let version = self.roots_version.load(Ordering::Relaxed);
        let roots = Roots::from_answer(&self.ask(peer, question).await?);
        self.roots.send_if_modified(|seen| {
            let current = version == self.roots_version.load(Ordering::Relaxed);
            if current {
                *seen = roots.clone();
            }
            current
        });
        Ok(roots)
    }

    pub async fn ask(&self, peer: &Peer<RoleServer>, question: &Question) -> Result<Value, String> {
        let method = question.method();
        let request =
            ServerRequest::CustomRequest(CustomRequest::new(method, Some(question.params.clone())));
        let exchange = async {
            let handle = peer
                .send_cancellable_request(request, PeerRequestOptions::no_options())
                .await?;
            let mut open = OpenQuestion(Some((peer.clone(), handle.id.clone())));
            let answer = handle.await_response().await;
            open.0 = None;
            answer
        };
        let answer = self
            .closing
            .run_until_cancelled(tokio::time::timeout(question.time, exchange))
            .await;
        match answer {
            Some(Ok(Ok(answer))) => serde_json::to_value(answer).map_err(|error| error.to_string()),
            Some(Ok(Err(ServiceError::McpError(error)))) => Err(format!(
                "the client refused {method}: {}",
                text::clip(&error.message, 300)
            )),
            Some(Ok(Err(error))) => Err(format!("the client could not be asked {method}: {error}")),
            Some(Err(_)) => Err(format!(
                "the client did not answer {method} within {:?}",
                question.time
            )),
            None => Err(format!(
                "the connection closed before the client answered {method}"
            )),
        }
    }
}

/// Withdraws a question that nobody waits for any more, so that its form closes.
struct OpenQuestion(Option<(Peer<RoleServer>, RequestId)>);

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        if let Some((peer, id)) = self.0.take()
            && let Ok(params) = serde_json::from_value(json!({"requestId": id}))
        {
            tokio::spawn(async move { peer.notify_cancelled(params).await });
        }
    }
}
