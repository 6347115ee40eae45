//! The dispatcher's replies and failures as rmcp's results and errors.

use crate::{
    invoke::{Failure, Reply},
    text,
    wit::Error,
};
use rmcp::{
    ErrorData,
    model::{self, CustomRequest, ErrorCode},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, ErrorData>;

pub fn protocol_error(failure: Failure) -> ErrorData {
    match failure {
        Failure::Unknown(why) | Failure::Error(Error::InvalidArgument(why)) => {
            ErrorData::invalid_params(why, None)
        }
        Failure::Error(Error::NotFound(why)) => ErrorData::resource_not_found(why, None),
        Failure::Lacks(kind, why) => {
            let required = serde_json::from_value(json!({kind.name(): {}})).unwrap_or_default();
            ErrorData {
                message: why.into(),
                ..ErrorData::missing_required_client_capability(required)
            }
        }
        other => ErrorData::internal_error(other.into_text(), None),
    }
}

pub fn typed<T: DeserializeOwned>(result: Value) -> Result<T> {
    serde_json::from_value(result).map_err(|error| {
        ErrorData::internal_error(
            format!("the plugin's answer is not one that MCP allows: {error}"),
            None,
        )
    })
}

/// Like `typed`, but the structured content is moved, and not built all over again.
pub fn tool_result(mut result: Value) -> Result<model::CallToolResult> {
    let fields = result
        .get_mut("structuredContent")
        .and_then(Value::as_object_mut);
    let structured = fields.map(std::mem::take);
    let mut typed: model::CallToolResult = typed(result)?;
    typed.structured_content = structured.map(Value::from).or(typed.structured_content);
    Ok(typed)
}

/// What a client sees depends on its token and roots, and files change at any time.
pub fn uncacheable(reply: Reply) -> Result<Value> {
    let mut result = reply.map_err(protocol_error)?;
    result["cacheScope"] = "private".into();
    result["ttlMs"] = 0.into();
    Ok(result)
}

/// A list without the items that rmcp cannot send, so that one plugin's cannot spoil the others'.
pub fn list<T: DeserializeOwned, Item: DeserializeOwned>(reply: Reply, key: &str) -> Result<T> {
    let mut result = uncacheable(reply)?;
    T::deserialize(&result).or_else(|error| {
        tracing::warn!(
            "some {key} are left out, as MCP does not allow them: {}",
            text::one_line(&error.to_string())
        );
        if let Some(items) = result[key].as_array_mut() {
            items.retain(|item| Item::deserialize(item).is_ok());
        }
        typed(result)
    })
}

/// The error for a request that rmcp could not place, which a known one with bad params is too.
pub fn unplaced(request: CustomRequest, stateless: bool) -> ErrorData {
    fn fault<T: DeserializeOwned>(params: Value) -> Option<serde_json::Error> {
        serde_json::from_value::<T>(params).err()
    }
    let (method, params) = (request.method, request.params.unwrap_or_else(|| json!({})));
    let fault = match method.as_str() {
        "tools/call" => fault::<model::CallToolRequestParams>(params),
        "prompts/get" => fault::<model::GetPromptRequestParams>(params),
        "resources/read" => fault::<model::ReadResourceRequestParams>(params),
        "subscriptions/listen" => fault::<model::SubscriptionsListenRequestParams>(params),
        "completion/complete" => fault::<model::CompleteRequestParams>(params),
        // 2026-07-28 removed the rest.
        _ if stateless => None,
        "initialize" => fault::<model::InitializeRequestParams>(params),
        "resources/subscribe" => fault::<model::SubscribeRequestParams>(params),
        "resources/unsubscribe" => fault::<model::UnsubscribeRequestParams>(params),
        "logging/setLevel" => fault::<model::SetLevelRequestParams>(params),
        _ => None,
    };
    let (code, why) = match fault {
        Some(fault) => (
            ErrorCode::INVALID_PARAMS,
            format!("the params of {method} are wrong: {fault}"),
        ),
        None => (
            ErrorCode::METHOD_NOT_FOUND,
            format!("there is no method `{method}`"),
        ),
    };
    ErrorData::new(code, text::clip(&why, 500).into_owned(), None)
}
