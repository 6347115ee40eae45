//! A client's message, before rmcp sees it: bounded, and with clients' known mistakes corrected.

use super::{STATELESS, results::unplaced};
use crate::{config::Limits, json, text};
use regex::bytes::Regex;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};
use serde::Deserialize;
use serde_json::{Value, json};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;

pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
/// The one version that has batches.
const BATCHES: &str = "2025-03-26";
const MAX_BATCH: usize = 100;

pub fn error(id: Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// From 2025-11-25 an id that is not known is left out. Before, it is null.
pub fn fit_error(error: &mut Value, version: &str) {
    if version >= "2025-11-25"
        && let Some(fields) = error.as_object_mut()
    {
        fields.retain(|key, value| key != "id" || !value.is_null());
    }
}

/// The messages of a batch, or the error to send back.
pub fn unbatch(batch: Vec<Value>, version: &str) -> Result<Vec<Value>, Value> {
    let why = match batch.len() {
        _ if version != BATCHES => {
            format!("a message is one JSON object. Batches are only part of MCP {BATCHES}.")
        }
        1..=MAX_BATCH if batch.iter().all(|one| one["method"] != "initialize") => return Ok(batch),
        _ => format!("a batch has 1 to {MAX_BATCH} messages, and no `initialize`"),
    };
    Err(error(Value::Null, INVALID_REQUEST, &why))
}

/// The message or batch, or the error to send back.
pub fn parse(bytes: &[u8], limits: &Limits) -> Result<Value, Value> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if json::too_deep(bytes, limits.json_depth) {
        #[derive(Deserialize)]
        struct Head {
            id: Value,
        }
        let id = serde_json::from_slice(bytes).map_or(Value::Null, |head: Head| head.id);
        let why = format!(
            "the message nests deeper than {} levels (limits.json_depth)",
            limits.json_depth
        );
        return Err(error(id, INVALID_REQUEST, &why));
    }
    let mut message: Value = serde_json::from_slice(bytes).map_err(|why| {
        error(
            Value::Null,
            PARSE_ERROR,
            &format!("the message is not JSON: {why}"),
        )
    })?;
    match &mut message {
        Value::Array(batch) => batch.iter_mut().for_each(|one| mend(one, limits)),
        one => mend(one, limits),
    }
    Ok(message)
}

fn mend(message: &mut Value, limits: &Limits) {
    if let Some(params) = message.get_mut("params").and_then(Value::as_object_mut) {
        params.retain(|_, value| !value.is_null());
        if let Some(Value::String(arguments)) = params.get("arguments") {
            let arguments = if arguments.trim().is_empty() {
                "{}"
            } else {
                arguments
            };
            if let Ok(parsed @ Value::Object(_)) = json::parse(arguments, limits.json_depth) {
                params["arguments"] = parsed;
            }
        }
    }
}

/// Null for an answer, whose id is one of the server's.
pub fn request_id(message: &Value) -> Value {
    let id = message.get("method").and(message.get("id"));
    id.cloned().unwrap_or_default()
}

/// The name of the tool, if the message calls one.
pub fn called_tool(message: &Value) -> Option<&str> {
    let name = message["params"]["name"].as_str();
    name.filter(|_| message["method"] == "tools/call")
}

pub fn is_stateless(message: &Value) -> bool {
    let version = &message["params"]["_meta"][VERSION];
    version.as_str() >= Some(STATELESS)
}

/// The message as rmcp takes it, or the error to send back.
pub fn typed(message: &Value) -> Result<ClientJsonRpcMessage, Value> {
    let refuse = |code, why: &str| error(request_id(message), code, why);
    let typed = ClientJsonRpcMessage::deserialize(message).map_err(|_| {
        let why = "the message is not a JSON-RPC 2.0 request, notification or answer";
        refuse(INVALID_REQUEST, why)
    })?;
    // rmcp would take this for a request that skipped the handshake, and say so.
    if let ClientJsonRpcMessage::Request(envelope) = &typed
        && let ClientRequest::CustomRequest(request) = &envelope.request
        && request.method == "initialize"
        && !is_stateless(message)
    {
        let fault = unplaced(request.clone(), false);
        return Err(refuse(fault.code.0, &fault.message));
    }
    Ok(typed)
}

/// The error for a message of which only the first and last bytes were kept.
pub fn too_large(head: &[u8], tail: &[u8], limits: &Limits) -> Value {
    // Clients put the id before the params or after them. Either way it is at the top level.
    let (id, other) = (
        r#""id"\s*:\s*(-?\d+|"[^"\\]*")\s*"#,
        r#""\w+"\s*:\s*"[^"\\]*"\s*"#,
    );
    let find = |pattern: String, bytes| {
        let found = Regex::new(&pattern).ok()?.captures(bytes)?;
        serde_json::from_slice(&found[1]).ok()
    };
    let id = find(format!(r"^\s*\{{\s*(?:{other},\s*)*{id},"), head)
        .or_else(|| find(format!(r",\s*{id}(?:,\s*{other})*\}}\s*$"), tail));
    let why = format!(
        "the message is over {} (limits.message_size)",
        text::size(limits.message_size)
    );
    error(id.unwrap_or_default(), INVALID_REQUEST, &why)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oversized_request_is_refused_under_its_own_id() {
        let id = |head: &str, tail: &str| {
            too_large(head.as_bytes(), tail.as_bytes(), &Limits::default())["id"].clone()
        };
        assert_eq!(
            id(
                r#"{"jsonrpc":"2.0","id":7,"method":"x","params":{"a":"aa"#,
                r#"aa","id":9}}"#
            ),
            7
        );
        assert_eq!(
            id(
                r#"{"method":"x","params":{"id":9,"a":"aa"#,
                r#"aa"},"jsonrpc":"2.0","id":"b"}"#
            ),
            "b"
        );
        assert_eq!(
            id(
                r#"{"method":"x","params":{"id":9,"a":"aa"#,
                r#"aa","id":9}}"#
            ),
            Value::Null
        );
    }
}
