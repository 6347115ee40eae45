//! notedock on Streamable HTTP: starting it, and a blocking MCP client of either protocol era.

use crate::{
    inputs::{self, SESSIONS, tool_answer},
    process::Process,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use std::{path::Path, process::Command, thread, time::Duration};
use ureq::Agent;

const STATELESS: &str = "2026-07-28";
const SESSION_ID: &str = "mcp-session-id";
/// Twice a call's default time limit, so a request that outlasts it is lost.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    Sessions,
    Stateless,
}

pub struct Client {
    agent: Agent,
    url: String,
    token: Option<String>,
    era: Era,
    session: Option<String>,
    last_id: u64,
}

fn info() -> Value {
    json!({"name": "soak", "version": "1"})
}

/// Starts a server with the config and the state in `home`, and gives it with its port.
pub fn serve(binary: &Path, home: &Path, life: Duration) -> Result<(Process, u16)> {
    // Unlike one on stdio, an HTTP server would outlive a run that is killed. util-linux ties it to us.
    let mut command = Command::new("setpriv");
    command.args(["--pdeathsig", "KILL"]).arg(binary);
    inputs::confine(&mut command, home);
    command.args(["serve", "--http", "127.0.0.1:0"]);
    let (process, ..) = Process::start(command, life)?;
    for _ in 0..500 {
        let log = process.log();
        let port = (log.split_once("listening on http://127.0.0.1:"))
            .and_then(|(_, rest)| rest.split_once('/')?.0.parse().ok());
        if let Some(port) = port {
            return Ok((process, port));
        }
        thread::sleep(Duration::from_millis(20));
    }
    bail!("the server did not listen within 10 s: {}", process.log())
}

impl Client {
    pub fn connect(port: u16, era: Era, token: Option<&str>) -> Result<Self> {
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        let mut client = Self {
            agent: config.http_status_as_error(false).build().into(),
            url: format!("http://127.0.0.1:{port}/mcp"),
            token: token.map(|token| format!("Bearer {token}")),
            era,
            session: None,
            last_id: 0,
        };
        if era == Era::Sessions {
            let hello =
                json!({"protocolVersion": SESSIONS, "capabilities": {}, "clientInfo": info()});
            client.request("initialize", hello)??;
            client.notify("notifications/initialized", json!({}))?;
        }
        Ok(client)
    }

    /// The outer error is a request that got no answer; the inner one is an answer that is an error.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Result<Value>> {
        self.request_within(PATIENCE, method, params)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Result<Value>> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        Ok(result.and_then(tool_answer))
    }

    /// Makes a call, and cancels it if it has no answer `after` that long. Says whether it did.
    pub fn cancel(&mut self, tool: &str, arguments: Value, after: Duration) -> Result<bool> {
        let params = json!({"name": tool, "arguments": arguments});
        let Err(error) = self.request_within(after, "tools/call", params) else {
            return Ok(false);
        };
        if !matches!(error.downcast_ref(), Some(ureq::Error::Timeout(_))) {
            return Err(error);
        }
        // The connection is now closed, which is all that a stateless client does to cancel.
        if self.era == Era::Sessions {
            self.notify(
                "notifications/cancelled",
                json!({"requestId": self.last_id}),
            )?;
        }
        Ok(true)
    }

    fn request_within(
        &mut self,
        time: Duration,
        method: &str,
        mut params: Value,
    ) -> Result<Result<Value>> {
        if self.era == Era::Stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": info(),
            });
        }
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let body = self.post(&request, time)?;
        // The body is one JSON message, or events with one each.
        let mut answer = (body.lines())
            .filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok())
            .find(|message| message["id"] == id && message.get("method").is_none())
            .with_context(|| format!("the response holds no answer: {body:?}"))?;
        let result = answer.get_mut("result").map(Value::take);
        Ok(result.ok_or_else(|| anyhow!("{}", answer["error"])))
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        let body = self.post(&message, PATIENCE)?;
        ensure!(body.is_empty(), "{method} was refused: {body}");
        Ok(())
    }

    fn post(&mut self, message: &Value, time: Duration) -> Result<String> {
        let mut request = (self.agent.post(&self.url))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        let params = &message["params"];
        let headers = match self.era {
            Era::Sessions => [
                ("mcp-protocol-version", Some(SESSIONS)),
                (SESSION_ID, self.session.as_deref()),
                ("mcp-method", None),
            ],
            Era::Stateless => [
                ("mcp-protocol-version", Some(STATELESS)),
                (
                    "mcp-name",
                    params["name"].as_str().or(params["uri"].as_str()),
                ),
                ("mcp-method", message["method"].as_str()),
            ],
        };
        for (name, value) in headers
            .into_iter()
            .chain([("authorization", self.token.as_deref())])
        {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        // The clock starts once the request is out, so one that is given up was whole.
        let request = (request.config())
            .timeout_global(Some(PATIENCE))
            .timeout_recv_response(Some(time))
            .timeout_recv_body(Some(time));
        let mut response = request.build().send(message.to_string())?;
        if let Some(id) = response.headers().get(SESSION_ID) {
            self.session = Some(id.to_str()?.into());
        }
        let body = response.body_mut().read_to_string()?;
        if !response.status().is_success() && body.is_empty() {
            bail!("HTTP {}", response.status());
        }
        Ok(body)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(id) = &self.session {
            let mut request = (self.agent.delete(&self.url))
                .header("mcp-protocol-version", SESSIONS)
                .header(SESSION_ID, id);
            if let Some(token) = &self.token {
                request = request.header("authorization", token);
            }
            request
                .config()
                .timeout_global(Some(PATIENCE))
                .build()
                .call()
                .ok();
        }
    }
}
