//! The answer to a request that never reaches a plugin.

use crate::mcp::wire;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use serde_json::Value;

/// A status, and a JSON-RPC error for the body.
pub struct Refusal(pub StatusCode, pub Value);

impl Refusal {
    pub fn new(status: StatusCode, why: &str) -> Self {
        Self(status, wire::error(Value::Null, wire::INVALID_REQUEST, why))
    }

    /// Clients drop an error that has no id, and go on waiting.
    pub fn of(mut self, message: &Value) -> Self {
        self.1["id"] = wire::request_id(message);
        self
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let kind = [(header::CONTENT_TYPE, "application/json")];
        let mut response = (self.0, kind, self.1.to_string()).into_response();
        if self.0 == StatusCode::UNAUTHORIZED {
            let scheme = HeaderValue::from_static("Bearer");
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, scheme);
        }
        response
    }
}
