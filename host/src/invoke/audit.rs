//! The optional audit log, in JSON Lines. It holds no arguments and no results.

use super::Caller;
use crate::{
    capability::Run,
    registry::{Registry, Snapshot},
    scope::Bearer,
    text,
};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};
use tokio::sync::watch;

// No token can have these names.
pub const LOCAL: &str = "(local)";
const HOST: &str = "(host)";

pub struct Audit {
    /// The config in force names the file.
    snapshots: watch::Receiver<Arc<Snapshot>>,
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
            "watcher" | super::INDEXING => HOST,
            _ => who(caller.token.as_ref()),
        };
        self.path().is_some().then(|| Record {
            audit: self,
            line: json!({"who": who, "plugin": plugin, "call": method, "name": text::clip(name, 300)}),
            run: run.clone(),
            start: Instant::now(),
            outcome: "cancelled",
        })
    }

    /// A request that was refused before it reached a plugin. It has no caller until it is admitted.
    pub fn denied(&self, caller: Option<&Caller>, why: &str) {
        self.refusal(caller.map(|caller| who(caller.token.as_ref())), why);
    }

    /// The same, for an admitted client.
    pub fn denied_to(&self, token: Option<&Arc<Bearer>>, why: &str) {
        self.refusal(Some(who(token)), why);
    }

    fn refusal(&self, who: Option<&str>, why: &str) {
        let reason = json!({"reason": text::clip(why, 500)});
        self.write("denied", &json!({"who": who}), reason);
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

pub(super) fn who(token: Option<&Arc<Bearer>>) -> &str {
    token.map_or(LOCAL, |token| &token.name)
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        let (denials, further) = {
            let mut facts = self.run.facts();
            (std::mem::take(&mut facts.denials), facts.further_denials)
        };
        for reason in &denials {
            self.audit
                .write("denied", &self.line, json!({"reason": reason}));
        }
        let ms = self.start.elapsed().as_micros() as f64 / 1000.0;
        let details = json!({"ms": ms, "outcome": self.outcome, "denied": denials.len() + further});
        self.audit.write("call", &self.line, details);
    }
}
