//! Starts the server as the client will, and makes one call.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::{process::Stdio, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

const PATIENCE: Duration = Duration::from_secs(120);
/// The first that is offered is called. Each only reads, and needs no argument.
const TOOLS: [&str; 3] = ["search", "list_notes", "get_sales_summary"];

/// Says what came of it.
pub async fn run(program: &str, args: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let mut server = command.spawn()?;
    let mut input = server.stdin.take().expect("it is piped");
    let mut lines = BufReader::new(server.stdout.take().expect("it is piped")).lines();
    let mut request = async |method: &str, mut params: Value| {
        params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let message = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        input.write_all(format!("{message}\n").as_bytes()).await?;
        while let Some(line) = tokio::time::timeout(PATIENCE, lines.next_line()).await?? {
            let mut answer: Value = serde_json::from_str(&line)?;
            if answer["id"] == method {
                ensure!(answer["error"].is_null(), "{}", answer["error"]["message"]);
                return Ok(answer["result"].take());
            }
        }
        bail!("it ended without an answer")
    };

    let listed = request("tools/list", json!({})).await?;
    let tools = listed["tools"].as_array().context("it lists no tools")?;
    let Some(name) = TOOLS
        .into_iter()
        .find(|name| tools.iter().any(|tool| tool["name"] == *name))
    else {
        return Ok(format!("It starts, and offers {} tools.", tools.len()));
    };
    let result = request("tools/call", json!({"name": name})).await?;
    ensure!(
        result["isError"] != true,
        "{name}: {}",
        result["content"][0]["text"]
    );
    let reply = &result["structuredContent"];
    let found = reply.get("hits").unwrap_or(&reply["notes"]);
    Ok(match found[0]["title"].as_str() {
        Some(title) => format!("It works: `{name}` gives \"{title}\" as the newest."),
        None if found.is_array() => format!(
            "It starts, but `{name}` finds nothing. --notes is for Markdown, and --documents for other files."
        ),
        None => format!("It works: `{name}` answers."),
    })
}
