//! The optional audit log, in JSON Lines. It names files, but holds no arguments and no results.

use super::{Caller, metrics::Metrics};
use crate::{
    capability::{Files, Run},
    history::LOCAL,
    registry::{Registry, Snapshot},
    scope::Bearer,
    text,
};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{
    fs::File,
    io::Write,
    net::IpAddr,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Instant,
};
use tokio::sync::watch;

/// No token can have this name.
const HOST: &str = "(host)";

pub struct Audit {
    /// The config in force names the file.
    snapshots: watch::Receiver<Arc<Snapshot>>,
    /// Only a server over HTTP has them.
    pub metrics: OnceLock<Metrics>,
}

/// One call. It is written when dropped, so a cancelled call is logged too.
pub struct Record<'a> {
    audit: &'a Audit,
    line: Value,
    run: Arc<Run>,
    start: Instant,
    pub outcome: &'static str,
}

/// Opened for each line, so that the log can be rotated by moving it.
fn append_to(path: &Path) -> std::io::Result<File> {
    crate::platform::private_file()
        .append(true)
        .create(true)
        .open(path)
}

impl Audit {
    pub fn open(registry: &Registry) -> Result<Self> {
        let audit = Self {
            snapshots: registry.snapshots(),
            metrics: OnceLock::new(),
        };
        if let Some(path) = audit.path() {
            append_to(&path)
                .with_context(|| format!("cannot open the audit log {}", path.display()))?;
        }
        Ok(audit)
    }

    fn path(&self) -> Option<PathBuf> {
        self.snapshots.borrow().config.audit_log.clone()
    }

    pub fn begin(
        &self,
        caller: &Caller,
        plugin: &str,
        call: (&str, &str),
        run: &Arc<Run>,
    ) -> Option<Record<'_>> {
        let (method, name) = call;
        let who = match method {
            "watcher" | super::INDEXING | super::LOADING_TABLES => HOST,
            _ => who(caller.token.as_ref()),
        };
        (self.path().is_some() || self.metrics.get().is_some()).then(|| Record {
            audit: self,
            line: with_address(json!({"who": who, "plugin": plugin, "call": method, "name": text::clip(name, 300)}), caller.address),
            run: run.clone(),
            start: Instant::now(),
            outcome: "cancelled",
        })
    }

    /// Documents that the host itself gave a client from a source's index, by their paths or ids.
    pub fn read_from_index(
        &self,
        caller: &Caller,
        plugin: &str,
        documents: impl IntoIterator<Item = String>,
    ) {
        let mut files = Files::default();
        documents.into_iter().for_each(|name| files.add(name));
        if !files.names.is_empty() {
            let about = json!({"who": who(caller.token.as_ref()), "plugin": plugin});
            let mut details = json!({});
            add_files(&mut details, "read", &files);
            self.write("read", &with_address(about, caller.address), details);
        }
    }

    /// A request that was refused before it reached a plugin.
    pub fn denied(&self, caller: &Caller, why: &str) {
        self.denied_to(caller.token.as_ref(), caller.address, why);
    }

    /// The same, for an admitted client whose request has no caller yet.
    pub fn denied_to(&self, token: Option<&Arc<Bearer>>, address: Option<IpAddr>, why: &str) {
        self.refusal(Some(who(token)), address, why);
    }

    /// A client that was not admitted, and so is known only by its address.
    pub fn not_admitted(&self, address: Option<IpAddr>, why: &str) {
        self.refusal(None, address, why);
    }

    fn refusal(&self, who: Option<&str>, address: Option<IpAddr>, why: &str) {
        let reason = json!({"reason": text::clip(why, 500)});
        self.write(
            "denied",
            &with_address(json!({"who": who}), address),
            reason,
        );
    }

    fn write(&self, event: &str, about: &Value, details: Value) {
        let Some(path) = self.path() else {
            return;
        };
        let mut line = json!({"time": format!("{:.3}", jiff::Timestamp::now()), "event": event});
        for (key, value) in [about, &details]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
        {
            line[key] = value.clone();
        }
        // One write for each line, so that replicas can share the file.
        if let Err(error) =
            append_to(&path).and_then(|mut log| log.write_all(format!("{line}\n").as_bytes()))
        {
            tracing::error!("cannot write to the audit log {}: {error}", path.display());
        }
    }
}

fn with_address(mut line: Value, address: Option<IpAddr>) -> Value {
    if let Some(address) = address {
        line["address"] = address.to_string().into();
    }
    line
}

fn add_files(line: &mut Value, key: &str, files: &Files) {
    if !files.names.is_empty() {
        line[key] = json!(files.names);
    }
    if files.more > 0 {
        line[format!("more_{key}")] = files.more.into();
    }
}

pub(super) fn who(token: Option<&Arc<Bearer>>) -> &str {
    token.map_or(LOCAL, |token| &token.name)
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        if let Some(metrics) = self.audit.metrics.get() {
            let field = |key: &str| self.line[key].as_str().unwrap_or_default();
            metrics.count(
                field("plugin"),
                field("call"),
                self.outcome,
                self.start.elapsed(),
            );
        }
        let (denials, further) = {
            let mut facts = self.run.facts();
            (std::mem::take(&mut facts.denials), facts.further_denials)
        };
        for reason in &denials {
            self.audit
                .write("denied", &self.line, json!({"reason": reason}));
        }
        let ms = self.start.elapsed().as_micros() as f64 / 1000.0;
        let mut details =
            json!({"ms": ms, "outcome": self.outcome, "denied": denials.len() + further});
        {
            let facts = self.run.facts();
            add_files(&mut details, "read", &facts.read);
            add_files(&mut details, "changed", &facts.changed);
            if let Some(change) = facts.change {
                details["change"] = change.to_string().into();
                if facts.is_atomic && self.outcome != "ok" {
                    details["rolled_back"] = true.into();
                }
            }
        }
        self.audit.write("call", &self.line, details);
    }
}
