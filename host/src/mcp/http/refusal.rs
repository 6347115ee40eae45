//! The answer to a request that never reaches a plugin.

use crate::mcp::wire;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde_json::Value;

pub struct Refusal {
    status: StatusCode,
    /// A JSON-RPC error.
    body: Box<Value>,
    /// For `WWW-Authenticate`.
    challenge: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, why: &str) -> Self {
        Self::with(status, wire::error(Value::Null, wire::INVALID_REQUEST, why))
    }

    pub fn with(status: StatusCode, error: Value) -> Self {
        Self {
            status,
            body: error.into(),
            challenge: None,
        }
    }

    /// For a client of the version that these headers name.
    pub fn fitted(mut self, headers: &HeaderMap) -> Self {
        let version = headers
            .get("mcp-protocol-version")
            .and_then(|value| value.to_str().ok());
        wire::fit_error(&mut self.body, version.unwrap_or_default());
        self
    }

    pub fn challenging(self, challenge: String) -> Self {
        Self {
            challenge: Some(challenge),
            ..self
        }
    }

    /// Clients drop an error that has no id, and go on waiting.
    pub fn of(mut self, message: &Value) -> Self {
        self.body["id"] = wire::request_id(message);
        self
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let kind = [(header::CONTENT_TYPE, "application/json")];
        let mut response = (self.status, kind, self.body.to_string()).into_response();
        let challenge = self
            .challenge
            .and_then(|text| HeaderValue::try_from(text).ok());
        response
            .headers_mut()
            .extend(challenge.map(|value| (header::WWW_AUTHENTICATE, value)));
        response
    }
}
