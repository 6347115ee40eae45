//! Streamable HTTP: the listener, its health endpoint, and draining.

mod access;
mod authorization;
mod endpoint;
mod log_stream;
mod metrics;
mod refusal;
mod sessions;
mod unread_body;

pub(super) use log_stream::LogStream;

use crate::{dispatch::Dispatcher, oauth::Verifier, platform};
use anyhow::{Context, Result, ensure};
use axum::{Router, extract::State, middleware, routing};
use http::StatusCode;
use hyper::service::{Service, service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use std::{
    net::{IpAddr, SocketAddr},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Under the 30 s after which service managers commonly kill.
const DRAIN: Duration = Duration::from_secs(25);

/// A connection gets this long to send a request's headers, from its start or from the last answer.
const HEADER_TIME: Duration = Duration::from_secs(20);

struct Server {
    dispatcher: Arc<Dispatcher>,
    address: SocketAddr,
    /// Once set it stays set, so that removing the last token locks everyone out and lets nobody in.
    needs_token: AtomicBool,
    verifier: Verifier,
    sessions: sessions::Sessions,
    /// Requests whose answers are not yet sent. Closed when draining.
    requests: TaskTracker,
    /// Ends subscriptions, and then every stream.
    closing: CancellationToken,
    stopped: CancellationToken,
}

pub async fn bind(dispatcher: &Arc<Dispatcher>, address: &str) -> Result<TcpListener> {
    let resolved = tokio::net::lookup_host(address).await;
    let resolved: Vec<_> = resolved
        .with_context(|| format!("--http {address} is not HOST:PORT, such as 127.0.0.1:8787"))?
        .collect();
    ensure!(
        dispatcher.registry.now().config.asks_for_tokens()
            || resolved.iter().all(|address| address.ip().is_loopback()),
        "{address} is not a loopback address, and the config has no token, so anyone could use the plugins. \
         Make one with `notedock token add NAME`, or listen on 127.0.0.1."
    );
    TcpListener::bind(resolved.as_slice())
        .await
        .with_context(|| format!("cannot listen on {address}"))
}

/// Serves until SIGTERM or SIGINT, and then until the requests under way are answered.
pub async fn serve(
    dispatcher: Arc<Dispatcher>,
    listener: TcpListener,
    ready: impl FnOnce(),
) -> Result<()> {
    let (mut terminate, mut interrupt) = (platform::terminations()?, platform::interrupts()?);
    let address = listener.local_addr()?;
    dispatcher
        .invoker
        .audit
        .metrics
        .get_or_init(Default::default);
    let server = Arc::new(Server {
        needs_token: (!address.ip().is_loopback()
            || dispatcher.registry.now().config.asks_for_tokens())
        .into(),
        dispatcher,
        address,
        verifier: Verifier::new(),
        sessions: sessions::Sessions::default(),
        requests: TaskTracker::new(),
        closing: CancellationToken::new(),
        stopped: CancellationToken::new(),
    });
    let metadata = routing::get(authorization::metadata).options(authorization::metadata);
    let routes = Router::new()
        .route("/mcp", routing::any(endpoint::handle))
        .route("/health", routing::get(health))
        .route("/metrics", routing::get(metrics::handle))
        .route(authorization::METADATA, metadata.clone())
        .route(&format!("{}/{{*path}}", authorization::METADATA), metadata)
        .fallback((StatusCode::NOT_FOUND, "MCP is served at /mcp\n"))
        .layer(middleware::from_fn(unread_body::discard));
    let serving = tokio::spawn(accept(
        listener,
        routes.with_state(server.clone()),
        server.stopped.clone(),
    ));
    ready();
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    // The listener stays open: a request under way may still be waiting for the client's answer.
    server.requests.close();
    tokio::select! {
        _ = timeout(DRAIN, server.requests.wait()) => {}
        _ = interrupt.recv() => {}
    }
    server.closing.cancel();
    tokio::time::sleep(Duration::from_millis(50)).await;
    server.stopped.cancel();
    timeout(Duration::from_secs(1), serving).await.ok();
    Ok(())
}

/// Serves connections until `stopped`, and then waits for those that are open.
async fn accept(mut listener: TcpListener, routes: Router, stopped: CancellationToken) {
    let connections = TaskTracker::new();
    // axum's `accept` pauses and goes on after an error, such as too many open files.
    while let Some((stream, peer)) = stopped
        .run_until_cancelled(axum::serve::Listener::accept(&mut listener))
        .await
    {
        stream.set_nodelay(true).ok();
        let routes = TowerToHyperService::new(routes.clone());
        let service = service_fn(move |mut request: http::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(peer.ip().to_canonical());
            routes.call(request)
        });
        let connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIME)
            .serve_connection(TokioIo::new(stream), service);
        let stopped = stopped.clone();
        connections.spawn(async move {
            let mut connection = std::pin::pin!(connection);
            if stopped
                .run_until_cancelled(connection.as_mut())
                .await
                .is_none()
            {
                connection.as_mut().graceful_shutdown();
                connection.await.ok();
            }
        });
    }
    connections.close();
    connections.wait().await;
}

/// The other end of the request's connection. Behind a proxy, that is the proxy.
pub(super) fn address_of(head: &http::request::Parts) -> Option<IpAddr> {
    head.extensions.get().copied()
}

async fn health(State(server): State<Arc<Server>>) -> (StatusCode, &'static str) {
    match server.requests.is_closed() {
        true => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        false if server.dispatcher.can_read_sources().await => (StatusCode::OK, "ok\n"),
        // Anyone can ask, so the answer names no folder.
        false => (
            StatusCode::SERVICE_UNAVAILABLE,
            "a source cannot be read. `notedock doctor` says which\n",
        ),
    }
}
