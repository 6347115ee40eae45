//! `/mcp`: authenticates a request and bounds it, then hands it to rmcp.

use super::Server;
use crate::{
    config::{Config, Token},
    mcp::{STATELESS, handler::Handler, session::Session, wire},
    text,
};
use axum::{
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
};
use http::{HeaderMap, Method, StatusCode, header};
use http_body_util::BodyExt;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

const SESSION_ID: &str = "mcp-session-id";
const BODY_TIME: Duration = Duration::from_secs(30);
const MAX_OPEN_REQUESTS: usize = 10_000;

/// A status, and a JSON-RPC error for the body.
pub struct Refusal(StatusCode, Value);

impl Refusal {
    fn new(status: StatusCode, why: &str) -> Self {
        Self(status, wire::error(Value::Null, wire::INVALID_REQUEST, why))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (
            self.0,
            [(header::CONTENT_TYPE, "application/json")],
            self.1.to_string(),
        )
            .into_response();
        if self.0 == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(
                header::WWW_AUTHENTICATE,
                header::HeaderValue::from_static("Bearer"),
            );
        }
        response
    }
}

pub(super) async fn handle(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<Response, Refusal> {
    let config = server.catalog.now().config.clone();
    let (mut head, body) = request.into_parts();
    let token = server.authenticate(&config, &head.headers)?;
    let message = match head.method {
        Method::POST => read(body, &config).await?,
        _ => Value::Null,
    };
    let listens = message["method"] == "subscriptions/listen";
    let is_request = message.get("method").and(message.get("id")).is_some();
    let under_way = (is_request && !listens).then(|| server.requests.token());
    if is_request && (server.requests.is_closed() || server.requests.len() > MAX_OPEN_REQUESTS) {
        return Err(Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the server is shutting down, or is too busy",
        ));
    }

    // A 2026-07-28 request has no session, whatever it sends.
    if message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str()
        >= Some(STATELESS)
    {
        head.headers.remove(SESSION_ID);
    }
    let id = head
        .headers
        .get(SESSION_ID)
        .map(|id| id.to_str().unwrap_or_default().to_string());
    let session = match &id {
        Some(id) => (server.sessions.find(id, token.as_ref())).ok_or_else(|| {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "there is no such session. Initialize again.",
            )
        })?,
        None => Session::new(server.catalog.clone(), token, server.closing.clone()),
    };
    let lasts = id.is_none() && (listens || message["method"] == "initialize");
    let limit = config.http.max_sessions;
    let full = || {
        Refusal::new(
            StatusCode::TOO_MANY_REQUESTS,
            &format!("{limit} sessions are already open (http.max_sessions)"),
        )
    };
    let reserved = lasts
        .then(|| server.sessions.reserve(&session, limit).ok_or_else(full))
        .transpose()?;
    session.observe(&message);
    // rmcp acknowledges a subscription before the handler hears of it.
    if listens {
        session.follower().armed().await;
    }

    let ends = head.method == Method::DELETE;
    head.headers.remove(header::CONTENT_LENGTH);
    let body = if message.is_null() {
        Body::empty()
    } else {
        message.to_string().into()
    };
    let handler = move || Ok(Handler(session.clone()));
    let service = StreamableHttpService::new(
        handler,
        server.sessions.manager.clone(),
        server.transport(&config),
    );
    let response = service.handle(Request::from_parts(head, body)).await;
    if let Some((reserved, id)) = reserved.zip(response.headers().get(SESSION_ID)) {
        server
            .sessions
            .rename(&reserved, id.to_str().unwrap_or_default());
    }
    if let Some(id) = id.filter(|_| ends && response.status().is_success()) {
        server.sessions.forget(&id);
    }
    // The request is under way until its body has been sent, and dropped.
    Ok(response.map(|body| Body::new(body.inspect_err(move |_| drop(under_way.clone())))))
}

async fn read(body: Body, config: &Config) -> Result<Value, Refusal> {
    let limits = &config.limits;
    let bytes = tokio::time::timeout(
        BODY_TIME,
        axum::body::to_bytes(body, limits.message_size as usize),
    )
    .await;
    let bytes = bytes.map_err(|_| {
        Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "the body took too long to arrive",
        )
    })?;
    let bytes = bytes.map_err(|_| {
        Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            wire::too_large(b"", b"", limits),
        )
    })?;
    wire::parse(&bytes, limits).map_err(|error| Refusal(StatusCode::BAD_REQUEST, error))
}

impl Server {
    fn authenticate(
        &self,
        config: &Config,
        headers: &HeaderMap,
    ) -> Result<Option<Arc<Token>>, Refusal> {
        let has_tokens = !config.tokens.is_empty();
        if !self.needs_token.fetch_or(has_tokens, Ordering::Relaxed) && !has_tokens {
            return Ok(None);
        }
        let given = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        // Hashes are compared, so the time that takes tells nothing of a token.
        let hash = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| text::sha256(token.trim()));
        let token = config
            .tokens
            .iter()
            .find(|token| Some(&token.sha256) == hash.as_ref());
        token.cloned().map(Some).ok_or_else(|| {
            let why = if hash.is_some() {
                "the bearer token is not known"
            } else {
                "a bearer token is needed"
            };
            self.catalog.audit.denied(None, why);
            Refusal::new(StatusCode::UNAUTHORIZED, why)
        })
    }

    fn transport(&self, config: &Config) -> StreamableHttpServerConfig {
        let own = ["localhost", "127.0.0.1", "[::1]"];
        let hosts = own
            .map(String::from)
            .into_iter()
            .chain([self.address.to_string()])
            .chain(config.http.hosts.clone());
        // rmcp takes an origin with no port to mean any port.
        let with_port = |origin: &String| {
            let url = url::Url::parse(origin).ok()?;
            Some(format!(
                "{}://{}:{}",
                url.scheme(),
                url.host_str()?,
                url.port_or_known_default()?
            ))
        };
        let origins = own.map(|host| format!("http://{host}:{}", self.address.port()));
        StreamableHttpServerConfig::default()
            .with_allowed_hosts(hosts)
            .with_allowed_origins(
                origins
                    .into_iter()
                    .chain(config.http.origins.iter().filter_map(with_port)),
            )
            .with_json_response(true)
            .with_max_request_body_bytes(usize::MAX)
            .with_cancellation_token(self.stopped.clone())
    }
}
