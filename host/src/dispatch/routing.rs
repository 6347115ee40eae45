//! Finds the plugin that a request is for, and pages the lists that the host holds.

use super::Dispatcher;
use crate::{
    invoke::{Caller, Failure, Reply},
    registry::{Plugin, Problem, View, convert::wrap},
    text,
};
use serde_json::Value;
use std::sync::Arc;

const CAUSES_GIVEN: usize = 5;

impl Dispatcher {
    /// The plugin, if there is one and the caller may use it. Otherwise the same error either way, so
    /// that a token learns nothing of the others.
    pub fn permitted<'a>(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: Option<&'a Arc<Plugin>>,
    ) -> Option<&'a Plugin> {
        let plugin = plugin?;
        if !view.rights.may_use(plugin.name()) {
            self.invoker.audit.denied(
                caller,
                &format!("the token may not use the plugin `{}`", plugin.name()),
            );
            return None;
        }
        Some(plugin)
    }
}

impl View<'_> {
    /// The caller's plugins that should serve and could not start.
    pub fn unstarted(&self) -> impl Iterator<Item = &Problem> {
        self.snapshot.problems.iter().filter(|problem| {
            let name = &problem.entry.name;
            !problem.ungranted
                && self.rights.may_use(name)
                && self.plugins().all(|plugin| plugin.name() != name)
        })
    }

    /// The names of the caller's plugins that are still being loaded for the first time.
    pub fn loading(&self) -> impl Iterator<Item = &String> {
        self.snapshot.pending.iter().filter(|name| {
            self.rights.may_use(name) && self.plugins().all(|plugin| plugin.name() != *name)
        })
    }

    /// Why those plugins are not there, as sentences to add to an error.
    pub fn causes(&self) -> String {
        let cause = |problem: &Problem| {
            format!(
                " `{}` could not start: {}.",
                problem.entry.name,
                text::clip(&text::one_line(&problem.why), 600).trim_end_matches('.')
            )
        };
        let loading = self
            .loading()
            .map(|name| format!(" {}", still_compiling(name)));
        loading
            .chain(self.unstarted().map(cause))
            .take(CAUSES_GIVEN)
            .collect()
    }

    /// The error for a name that no plugin of the caller's has.
    pub fn unknown<'a>(
        &self,
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> String {
        if self.loading().next().is_some() {
            return format!(
                "the {kind} `{}` is not offered yet.{}",
                text::clip(name, 200),
                self.causes()
            );
        }
        let mut message = format!(
            "there is no {kind} `{}`.{}",
            text::clip(name, 200),
            text::suggest(name, known)
        );
        let could_write = |plugin: &&Arc<Plugin>| {
            let folders = &plugin.effective.grants.folders;
            let mut needs = plugin.code.manifest.needs.iter();
            needs.any(|need| {
                need.writes && folders.get(&need.name).is_some_and(|grant| !grant.write)
            })
        };
        let causes = self.causes();
        if !causes.is_empty() {
            message += &causes;
        } else if kind == "tool" && matches!(name, "search" | "fetch") {
            message += " It is offered with a second source, or with `search_and_fetch = true` in the config.";
        } else if let Some(plugin) = self.plugins().find(could_write).filter(|_| kind == "tool") {
            message += &format!(
                " `{}` has more tools where it may write: add --write, or `write = true` to its grant.",
                plugin.name()
            );
        } else if !self.snapshot.problems.is_empty() {
            message += " `notedock list` says which plugins are not offered, and why.";
        }
        message
    }
}

pub fn still_compiling(plugin: &str) -> String {
    format!(
        "The plugin `{plugin}` is still being compiled, which happens once. Try again in a minute."
    )
}

/// One page of a list that the host holds whole. Pages are large, since some clients read only the first.
pub fn page(key: &str, items: Vec<&Value>, cursor: Option<&str>) -> Reply {
    const PAGE: usize = 1000;
    let start = cursor.map_or(Some(0), |cursor| {
        cursor.parse().ok().filter(|start| *start <= items.len())
    });
    let start: usize = start.ok_or_else(bad_cursor)?;
    let mut page = wrap(
        key,
        items[start..]
            .iter()
            .take(PAGE)
            .map(|&item| item.clone())
            .collect::<Value>(),
    );
    if start + PAGE < items.len() {
        page["nextCursor"] = (start + PAGE).to_string().into();
    }
    Ok(page)
}

pub fn bad_cursor() -> Failure {
    Failure::Unknown(
        "the cursor is not one that this server gave. List again from the start.".into(),
    )
}
