//! Reaches the server as the client will, and makes one call.

use crate::{net, text};
use anyhow::{Context, Result, bail, ensure};
use http::{StatusCode, header};
use serde_json::{Value, json};
use std::{process::Stdio, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};
use url::Url;

const VERSION: &str = "2026-07-28";
const PATIENCE: Duration = Duration::from_secs(120);
/// The first that is offered is called. Each only reads, and needs no argument.
const TOOLS: [&str; 3] = ["search", "list_notes", "get_sales_schema"];

/// What a server over HTTP asks of a client.
#[derive(Clone, Copy, PartialEq)]
pub enum Admission {
    Open,
    Token,
    /// It takes tokens too.
    SignIn,
}

fn message(method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {}});
    json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
}

fn result_of(mut answer: Value) -> Result<Value> {
    ensure!(
        answer["error"].is_null(),
        "{}",
        text::clip(&answer["error"]["message"].to_string(), 500)
    );
    Ok(answer["result"].take())
}

fn post(url: &Url, token: Option<&str>, message: &Value) -> Result<reqwest::RequestBuilder> {
    let headers = [
        ("content-type", Some("application/json")),
        ("accept", Some("application/json, text/event-stream")),
        ("mcp-protocol-version", Some(VERSION)),
        ("mcp-method", message["method"].as_str()),
        ("mcp-name", message["params"]["name"].as_str()),
    ];
    let mut request = net::client(url)?
        .post(url.clone())
        .body(message.to_string());
    for (name, value) in headers
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
    {
        request = request.header(name, value);
    }
    Ok(token
        .into_iter()
        .fold(request, |request, token| request.bearer_auth(token)))
}

pub async fn admission(url: &Url) -> Result<Admission> {
    let response = net::send(&post(url, None, &message("tools/list", json!({})))?).await?;
    let challenge = response
        .headers()
        .get(header::WWW_AUTHENTICATE)
        .and_then(|value| value.to_str().ok());
    Ok(match response.status() {
        StatusCode::UNAUTHORIZED
            if challenge.is_some_and(|text| text.contains("resource_metadata")) =>
        {
            Admission::SignIn
        }
        StatusCode::UNAUTHORIZED => {
            if let Some(other) = challenge.filter(|text| !text.to_lowercase().contains("bearer")) {
                bail!(
                    "it asks for a login that is no token ({}), as a proxy in front of the server may. Ask its operator to let /mcp through",
                    text::one_line(&text::clip(other, 100))
                );
            }
            Admission::Token
        }
        _ => answer_in(response).await.map(|_| Admission::Open)?,
    })
}

/// The body is either JSON or a stream of events.
async fn answer_in(response: reqwest::Response) -> Result<Value> {
    let (status, body) = (
        response.status(),
        tokio::time::timeout(PATIENCE, response.text()).await??,
    );
    ensure!(
        status != StatusCode::UNAUTHORIZED,
        "it does not accept the token. Ask its operator for a new one"
    );
    let mut messages = body
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok());
    let answer = messages.find(|message| message.get("id").is_some());
    result_of(answer.with_context(|| {
        format!(
            "it answers {status}, and not as an MCP server: {}",
            text::one_line(&text::clip(&body, 100))
        )
    })?)
}

/// Says what came of it.
pub async fn over_http(url: &Url, token: Option<&str>) -> Result<String> {
    let request =
        async |message: Value| answer_in(net::send(&post(url, token, &message)?).await?).await;
    let listed = request(message("tools/list", json!({}))).await?;
    ensure!(
        listed["tools"] != json!([]),
        "it offers you no tools. Ask its operator whether its plugins have started{}",
        token.map_or("", |_| ", and whether your token names one")
    );
    one_call(&listed, request).await
}

/// Says what came of it.
pub async fn over_stdio(program: &str, args: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let mut server = command.spawn()?;
    let mut input = server.stdin.take().expect("it is piped");
    let mut lines = BufReader::new(server.stdout.take().expect("it is piped")).lines();
    let mut request = async |message: Value| {
        input.write_all(format!("{message}\n").as_bytes()).await?;
        while let Some(line) = tokio::time::timeout(PATIENCE, lines.next_line()).await?? {
            let answer: Value = serde_json::from_str(&line)?;
            if answer["id"] == message["id"] {
                return result_of(answer);
            }
        }
        bail!("it ended without an answer")
    };
    let listed = request(message("tools/list", json!({}))).await?;
    one_call(&listed, request).await
}

/// `listed` is the server's list of tools.
async fn one_call(
    listed: &Value,
    mut request: impl AsyncFnMut(Value) -> Result<Value>,
) -> Result<String> {
    let tools = listed["tools"].as_array().context("it lists no tools")?;
    let Some(name) = TOOLS
        .into_iter()
        .find(|name| tools.iter().any(|tool| tool["name"] == *name))
    else {
        return Ok(format!(
            "The server answers, and offers {} tools.",
            tools.len()
        ));
    };
    let result = request(message("tools/call", json!({"name": name}))).await?;
    ensure!(
        result["isError"] != true,
        "{name}: {}",
        result["content"][0]["text"]
    );
    let reply = &result["structuredContent"];
    let found = reply.get("hits").unwrap_or(&reply["notes"]);
    Ok(match found[0]["title"].as_str() {
        Some(title) => format!("The server works: `{name}` gives \"{title}\" as the newest."),
        None if found.is_array() => format!(
            "The server answers, but `{name}` finds nothing. --notes is for Markdown, and --documents for other files."
        ),
        None => format!("The server works: `{name}` answers."),
    })
}
