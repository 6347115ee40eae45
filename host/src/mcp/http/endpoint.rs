//! `/mcp`: admits a request and bounds it, then hands it to rmcp.

use super::{LogStream, Server, access, address_of, refusal::Refusal};
use crate::{
    config::Config,
    mcp::{
        handler::Handler,
        session::{Link, Session},
        wire,
    },
    scope::Bearer,
};
use axum::{
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use http::{Method, StatusCode, header, request::Parts};
use http_body_util::{BodyExt, LengthLimitError};
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use std::{sync::Arc, time::Duration};

const SESSION_ID: &str = "mcp-session-id";
const BODY_TIME: Duration = Duration::from_secs(30);
const MAX_OPEN_REQUESTS: usize = 10_000;

pub(super) async fn handle(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<Response, Refusal> {
    let (config, headers) = (
        server.dispatcher.registry.now().config.clone(),
        request.headers().clone(),
    );
    let fitted = |refusal: Refusal| refusal.fitted(&headers);
    let (head, body) = request.into_parts();
    server.check_source(&config, &head).map_err(fitted)?;
    let mut response = match head.method {
        // A browser asks this first, and without the token.
        Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => admit(server, &config, head, body)
            .await
            .map_err(fitted)
            .into_response(),
    };
    access::allow_page(&headers, response.headers_mut());
    Ok(response)
}

async fn admit(
    server: Arc<Server>,
    config: &Config,
    head: Parts,
    body: Body,
) -> Result<Response, Refusal> {
    let token = server.authenticate(config, &head).await?;
    let message = match head.method {
        Method::POST => read(body, config).await?,
        _ => Value::Null,
    };
    match message {
        Value::Array(batch) => answer_batch(server, config, token, head, batch).await,
        message => answer(server, config, token, head, message).await,
    }
}

/// Answers each message as if it had come alone, all on one stream.
async fn answer_batch(
    server: Arc<Server>,
    config: &Config,
    token: Option<Arc<Bearer>>,
    head: Parts,
    batch: Vec<Value>,
) -> Result<Response, Refusal> {
    let id = head.headers.get(SESSION_ID).and_then(|id| id.to_str().ok());
    let session = id
        .map(|id| find_session(&server, id, token.as_ref(), &head))
        .transpose()?;
    let batch = wire::unbatch(
        batch,
        &session.map(|session| session.version()).unwrap_or_default(),
    );
    let mut bodies = vec![];
    for message in batch.map_err(|error| Refusal::with(StatusCode::BAD_REQUEST, error))? {
        let response = answer(server.clone(), config, token.clone(), head.clone(), message)
            .await
            .into_response();
        let body = match streams(&response) {
            true => response.into_body(),
            false => match axum::body::to_bytes(response.into_body(), usize::MAX).await {
                Ok(json) if !json.is_empty() => [b"data: ", &json[..], b"\n\n"].concat().into(),
                _ => continue,
            },
        };
        bodies.push(body.into_data_stream());
    }
    if bodies.is_empty() {
        return Ok(StatusCode::ACCEPTED.into_response());
    }
    let events = Body::from_stream(futures::stream::select_all(bodies));
    Ok(([(header::CONTENT_TYPE, "text/event-stream")], events).into_response())
}

fn find_session(
    server: &Server,
    id: &str,
    token: Option<&Arc<Bearer>>,
    head: &Parts,
) -> Result<Arc<Session>, Refusal> {
    let why = "there is no such session. Initialize again.";
    server
        .sessions
        .find(id, token, address_of(head))
        .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, why))
}

/// `message` is null for any method but POST.
async fn answer(
    server: Arc<Server>,
    config: &Config,
    token: Option<Arc<Bearer>>,
    head: Parts,
    message: Value,
) -> Result<Response, Refusal> {
    if head.method == Method::POST {
        wire::typed(&message).map_err(|error| Refusal::with(StatusCode::BAD_REQUEST, error))?;
    }
    let awaited_tool = wire::called_tool(&message).filter(|tool| !server.dispatcher.has_tool(tool));
    let address = address_of(&head);
    let authorize = || {
        let allowed = server.authorize(token.as_ref(), address, &message);
        allowed.map_err(|refusal| refusal.of(&message))
    };
    authorize()?;
    let is_request = is_request(&message);
    let under_way = (is_request && !listens(&message)).then(|| server.requests.token());
    let unavailable = |why| Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why).of(&message));
    if is_request && server.requests.is_closed() {
        return unavailable("the server is shutting down. Try again.");
    }
    if is_request && server.requests.len() > MAX_OPEN_REQUESTS {
        return unavailable("the server is too busy. Try again.");
    }
    // rmcp checks the headers of 2026-07-28 against the tool. Such a client cancels by hanging up.
    if let Some(tool) = awaited_tool.filter(|_| wire::is_stateless(&message)) {
        server.dispatcher.with_tool(tool).await;
    }
    let response = dispatch(&server, config, token.clone(), head, &message)
        .await
        .map_err(|refusal| refusal.of(&message))?;
    // Only the tool tells which scope is lacking. A session's call must be with rmcp meanwhile, so that it
    // can be cancelled. It does not run without that scope.
    let has_scopes = token.as_ref().is_some_and(|token| token.claims().is_some());
    if let Some(tool) = awaited_tool.filter(|_| has_scopes) {
        server.dispatcher.with_tool(tool).await;
        authorize()?;
    }
    let streams = streams(&response);
    Ok(response.map(|body| {
        let body = match streams {
            true => Body::from_stream(
                body.into_data_stream()
                    .take_until(server.revoked(token, under_way.is_some())),
            ),
            false => body,
        };
        // The request is under way until its body has been sent, and dropped.
        Body::new(body.inspect_err(move |_| drop(under_way.clone())))
    }))
}

fn streams(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE);
    kind.is_some_and(|kind| kind == "text/event-stream")
}

fn is_request(message: &Value) -> bool {
    !wire::request_id(message).is_null()
}

fn listens(message: &Value) -> bool {
    message["method"] == "subscriptions/listen"
}

/// Finds or opens the message's session, and has rmcp answer.
async fn dispatch(
    server: &Server,
    config: &Config,
    token: Option<Arc<Bearer>>,
    mut head: Parts,
    message: &Value,
) -> Result<Response, Refusal> {
    // A 2026-07-28 request has no session, whatever it sends.
    if wire::is_stateless(message) {
        head.headers.remove(SESSION_ID);
    }
    let id = head
        .headers
        .get(SESSION_ID)
        .map(|id| id.to_str().unwrap_or_default().to_string());
    let session = match &id {
        Some(id) => find_session(server, id, token.as_ref(), &head)?,
        None => Session::new(
            server.dispatcher.clone(),
            token.as_deref().cloned().map(Arc::new),
            Link::new(message["method"] == "initialize", address_of(&head)),
            server.closing.clone(),
        ),
    };
    // A request has the rights of its own token, which may be newer or narrower than the session's.
    if let Some(token) = token {
        session.refresh_token(&token);
        head.extensions.insert(token);
    }
    let lasts = id.is_none() && (listens(message) || message["method"] == "initialize");
    let limit = config.http.max_sessions;
    let full = || {
        let why = format!("{limit} sessions are already open (http.max_sessions). Close one.");
        session.deny(&why);
        Refusal::new(StatusCode::TOO_MANY_REQUESTS, &why)
    };
    let reserved = lasts
        .then(|| server.sessions.reserve(&session, limit).ok_or_else(full))
        .transpose()?;
    session.observe(message);
    // rmcp acknowledges a subscription before the handler hears of it.
    if listens(message) {
        session.subscription().armed().await;
    }

    let ends = head.method == Method::DELETE;
    let log_stream = (id.is_some() && is_request(message)).then(|| LogStream::attach(&mut head));
    head.headers.remove(header::CONTENT_LENGTH);
    let body = match message {
        Value::Null => Body::empty(),
        message => message.to_string().into(),
    };
    // The host, the origin and the size are already checked.
    let transport = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(usize::MAX)
        .with_json_response(true)
        .with_cancellation_token(server.stopped.clone());
    let handler = move || Ok(Handler(session.clone()));
    let service = StreamableHttpService::new(handler, server.sessions.manager.clone(), transport);
    let response = service.handle(Request::from_parts(head, body)).await;
    if let Some((reserved, id)) = reserved.zip(response.headers().get(SESSION_ID)) {
        server
            .sessions
            .rename(&reserved, id.to_str().unwrap_or_default());
    }
    if let Some(id) = id.filter(|_| ends && response.status().is_success()) {
        server.sessions.forget(&id);
        // rmcp says 202, which the Python client reports as a failure.
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let response = response.map(Body::new);
    Ok(match log_stream {
        Some(merge) if streams(&response) => response.map(merge),
        _ => response,
    })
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
    let bytes = bytes.map_err(|error| match error.into_inner().is::<LengthLimitError>() {
        true => Refusal::with(
            StatusCode::PAYLOAD_TOO_LARGE,
            wire::too_large(b"", b"", limits),
        ),
        false => Refusal::new(
            StatusCode::BAD_REQUEST,
            "the body is cut off, or its chunks are not valid",
        ),
    })?;
    wire::parse(&bytes, limits).map_err(|error| Refusal::with(StatusCode::BAD_REQUEST, error))
}
