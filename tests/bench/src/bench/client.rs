//! A blocking MCP client on stdio. It times a request from its write to the end of the answer's line.

use crate::{
    inputs::{SESSIONS, tool_answer},
    process::Process,
};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Write},
    process::{ChildStdin, ChildStdout, Command},
    time::{Duration, Instant},
};

const LIFE: Duration = Duration::from_secs(20 * 60);

pub struct Client {
    // Dropped before the process, which then ends by itself.
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    pub process: Process,
    started: Instant,
    line: String,
    last_id: u64,
}

impl Client {
    /// Starts a server, and returns once it has answered `initialize`.
    pub fn start(command: Command) -> Result<Self> {
        let started = Instant::now();
        let (process, input, output) = Process::start(command, LIFE)?;
        let mut client = Self {
            input,
            output: BufReader::with_capacity(1 << 16, output),
            process,
            started,
            line: String::new(),
            last_id: 0,
        };
        let info = json!({"name": "bench", "version": "1"});
        let hello = json!({"protocolVersion": SESSIONS, "capabilities": {}, "clientInfo": info});
        client.request("initialize", hello)?;
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        client.input.write_all(format!("{ready}\n").as_bytes())?;
        Ok(client)
    }

    /// Seconds since the server was started.
    pub fn age(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    pub fn tools(&mut self) -> Result<Vec<String>> {
        let (list, _) = self.request("tools/list", json!({}))?;
        let tools = list["tools"].as_array().into_iter().flatten();
        let names = tools.filter_map(|tool| Some(tool["name"].as_str()?.to_string()));
        Ok(names.collect())
    }

    /// A tool's answer, and the seconds it took. A tool error is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, f64)> {
        let params = json!({"name": tool, "arguments": arguments});
        (self.request("tools/call", params))
            .and_then(|(result, seconds)| Ok((tool_answer(result)?, seconds)))
            .with_context(|| format!("{tool} {arguments} failed"))
    }

    /// The number of hits, and the seconds they took, from notedock or mcpvault.
    pub fn search(&mut self, query: &str) -> Result<(usize, f64)> {
        let (answer, seconds) = self.call("search_notes", json!({"query": query, "limit": 10}))?;
        let hits = match answer.as_str() {
            Some(text) => serde_json::from_str(text)?,
            None => answer["hits"].clone(),
        };
        let hits = hits.as_array().context("a search gave no list of hits")?;
        Ok((hits.len(), seconds))
    }

    /// Seconds from the start until the whole vault is indexed, which a search for a phrase waits for.
    pub fn age_when_indexed(&mut self) -> Result<f64> {
        self.search("\"open source\"")?;
        Ok(self.age())
    }

    /// Gives its id, and when it was sent.
    pub fn send(&mut self, method: &str, params: Value) -> Result<(u64, Instant)> {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let request = format!("{request}\n");
        let sent = Instant::now();
        self.input.write_all(request.as_bytes())?;
        Ok((self.last_id, sent))
    }

    /// Reads up to the next answer, which must be no error.
    pub fn next_result(&mut self) -> Result<()> {
        loop {
            self.line.clear();
            self.output.read_line(&mut self.line)?;
            let message: Value = serde_json::from_str(&self.line)?;
            ensure!(message.get("error").is_none(), "{message}");
            if message.get("result").is_some() {
                return Ok(());
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Result<(Value, f64)> {
        let (id, sent) = self.send(method, params)?;
        loop {
            self.line.clear();
            let length = self.output.read_line(&mut self.line)?;
            let seconds = sent.elapsed().as_secs_f64();
            ensure!(length > 0, "the server ended: {}", self.process.log());
            let mut message: Value = serde_json::from_str(&self.line)?;
            if message["id"] == id && message.get("method").is_none() {
                match message.get_mut("result") {
                    Some(result) => return Ok((result.take(), seconds)),
                    None => bail!("{method} failed: {}", message["error"]),
                }
            }
        }
    }
}
