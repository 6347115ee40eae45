//! `call`, `read` and `prompt`: one request, made the way a client with no roots would make it.

use super::{
    Options,
    output::{self, Waiting},
};
use crate::{
    dispatch::Dispatcher,
    invoke::{Caller, Failure, Reply},
    registry::convert::describe,
    runtime::Purpose,
    scope::Roots,
};
use anyhow::{Result, anyhow, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Args;
use serde_json::{Map, Value, json};
use std::{io::IsTerminal, process::ExitCode, sync::Arc};

#[derive(Args)]
#[command(after_help = "Example:\n  notedock call search_notes query=\"refresh token\" limit=3")]
pub struct Call {
    /// The tool's name, as `notedock list` shows it
    tool: String,
    /// Its arguments. Numbers, booleans, arrays and objects are written as JSON
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Print MCP's whole result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  notedock read note://index")]
pub struct Read {
    /// The resource's URI
    uri: String,
    /// Print MCP's whole result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  notedock prompt weekly_notes_summary days=14")]
pub struct Prompt {
    /// The prompt's name, as `notedock list` shows it
    name: String,
    /// Its arguments
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Print MCP's whole result as JSON
    #[arg(long)]
    json: bool,
}

fn object(pairs: &[String]) -> Result<Value> {
    let mut fields = Map::new();
    for pair in pairs {
        let Some((key, value)) = pair.split_once('=') else {
            bail!("`{pair}` is not KEY=VALUE. Put quotes around a value that has spaces.");
        };
        if fields.insert(key.into(), value.into()).is_some() {
            bail!("`{key}` is given twice");
        }
    }
    Ok(fields.into())
}

async fn ask(
    options: Options,
    request: impl AsyncFnOnce(&Arc<Dispatcher>, &Caller) -> Reply,
) -> Result<Reply> {
    let dispatcher = options.start(Purpose::Command)?;
    let (sender, notices) = tokio::sync::mpsc::channel(256);
    let caller = Caller {
        notices: Some(sender),
        ..Caller::local(Roots::Any)
    };
    let reply = Waiting::new()
        .on(
            Some(&dispatcher),
            Some(notices),
            request(&dispatcher, &caller),
        )
        .await;
    // A script may take both streams for the answer.
    if std::io::stderr().is_terminal() {
        crate::cli::mention_samples(&dispatcher.registry.now().config);
    }
    dispatcher.finish().await;
    Ok(reply)
}

fn failed(failure: Failure) -> anyhow::Error {
    anyhow!(failure.into_text())
}

fn items<'a>(result: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    result[key].as_array().into_iter().flatten()
}

impl Call {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let arguments = object(&self.arguments)?;
        let result = match ask(options, async |dispatcher, caller| {
            dispatcher.call_tool(caller, &self.tool, arguments).await
        })
        .await?
        {
            Err(Failure::Error(error)) => {
                json!({"content": [{"type": "text", "text": error.into_text()}], "isError": true})
            }
            reply => reply.map_err(failed)?,
        };
        let is_error = result["isError"] == true;
        let parts = items(&result, "content").map(describe);
        if self.json {
            output::json(&result);
        } else if is_error {
            output::error(&parts.collect::<Vec<_>>().join("\n"));
        } else {
            for part in parts {
                match serde_json::from_str::<Value>(&part) {
                    Ok(structured) if result.get("structuredContent") == Some(&structured) => {
                        output::json(&structured)
                    }
                    _ => output::contents(
                        format!("{}\n", part.strip_suffix('\n').unwrap_or(&part)).as_bytes(),
                    ),
                }
            }
        }
        Ok(if is_error {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }
}

impl Read {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let result = ask(options, async |dispatcher, caller| {
            dispatcher.read_resource(caller, &self.uri).await
        })
        .await?
        .map_err(failed)?;
        if self.json {
            output::json(&result);
            return Ok(ExitCode::SUCCESS);
        }
        for document in items(&result, "contents") {
            match document["text"].as_str() {
                Some(text) => output::contents(text.as_bytes()),
                None => output::contents(
                    &BASE64_STANDARD.decode(document["blob"].as_str().unwrap_or_default())?,
                ),
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Prompt {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let arguments = object(&self.arguments)?;
        let result = ask(options, async |dispatcher, caller| {
            dispatcher.get_prompt(caller, &self.name, &arguments).await
        })
        .await?
        .map_err(failed)?;
        if self.json {
            output::json(&result);
            return Ok(ExitCode::SUCCESS);
        }
        let several = items(&result, "messages").count() > 1;
        for message in items(&result, "messages") {
            let role = if several {
                format!("[{}]\n", message["role"].as_str().unwrap_or_default())
            } else {
                String::new()
            };
            output::contents(
                format!("{role}{}\n", describe(&message["content"]).trim_end()).as_bytes(),
            );
        }
        Ok(ExitCode::SUCCESS)
    }
}
