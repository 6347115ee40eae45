//! `index`: brings every source up to date, says what it skipped, and cleans the caches.

use super::{
    Options,
    output::{self, Waiting},
    serve::counted,
};
use crate::{
    dispatch::{Dispatcher, await_index},
    index_status::PROGRESS_INTERVAL,
    invoke::Caller,
    messages::Notice,
    runtime::Purpose,
    scope::Roots,
    sources::{Retry, Source},
    text::one_line,
};
use anyhow::Result;
use clap::Args;
use std::{path::PathBuf, process::ExitCode, sync::Arc};
use tokio::time::timeout;

#[derive(Args, Default)]
pub struct Index {
    /// Try the skipped files again, though they have not changed
    #[arg(long)]
    retry: bool,
    /// Say that this folder is meant to be empty, and is not a drive that is not mounted
    #[arg(long, value_name = "DIR", value_parser = crate::launch::path)]
    emptied: Option<PathBuf>,
}

impl Index {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        let dispatcher = options.start(Purpose::Command)?;
        if let Some(folder) = &self.emptied {
            let presence = dispatcher.registry.runtime.services.snapshots.presence();
            presence.forget(&crate::disk::resolve(folder))?;
        }
        let loaded = Waiting::new()
            .on(Some(&dispatcher), None, dispatcher.registry.loaded())
            .await;
        crate::cli::mention_samples(&loaded.config);
        let mut failed = false;
        let broken = loaded
            .problems
            .iter()
            .filter(|one| !one.ungranted || one.entry.origin.file().is_some());
        for problem in broken {
            failed |= !problem.ungranted;
            output::note(&one_line(&format!(
                "{} is not offered: {}",
                problem.entry.name, problem.why
            )));
        }
        let plugins: Vec<_> = loaded
            .plugins
            .iter()
            .filter(|plugin| plugin.is_source())
            .collect();
        if plugins.is_empty() {
            output::say(
                "There is no source to index. Give --notes or --documents, or add a plugin.",
            );
        }
        let mut indexed_sources = vec![];
        for plugin in plugins {
            let (sender, notices) = tokio::sync::mpsc::channel(256);
            let caller = Caller {
                notices: Some(sender),
                ..Caller::local(Roots::Any)
            };
            let (name, waiting) = (plugin.name(), Waiting::new());
            let Some(source) = dispatcher.sources.unlimited(plugin, &caller.roots) else {
                // It indexes when it is first searched.
                let searched = dispatcher.search_source(&caller, plugin, "");
                match waiting.on(Some(&dispatcher), Some(notices), searched).await {
                    Ok(_) => output::say(&format!(
                        "{name}: up to date. It keeps an index of its own."
                    )),
                    Err(failure) => {
                        failed = true;
                        output::error(&one_line(&failure.into_text()));
                    }
                }
                continue;
            };
            source.retry(if self.retry {
                Retry::All
            } else {
                Retry::Hindered
            });
            let indexed = await_index(&caller, plugin, &*source);
            let indexed = match waiting.on(Some(&dispatcher), Some(notices), indexed).await {
                Ok(indexed) => indexed,
                Err(error) => {
                    failed = true;
                    output::error(&one_line(&error.into_text()));
                    continue;
                }
            };
            let documents = counted(indexed.snapshot.documents(), "document");
            let (parsed, skipped) = (source.parsed(), indexed.skipped.len());
            output::say(&format!(
                "{name}: {documents}; {parsed} parsed now, {skipped} skipped"
            ));
            for (path, why) in &indexed.skipped {
                output::say(&format!(
                    "  skipped {}",
                    one_line(&format!("{path}: {why}"))
                ));
            }
            if let Some(notice) = indexed.cloud_notice() {
                output::say(&format!("  {notice}"));
            }
            if let Some(why) = &indexed.outdated {
                failed = true;
                output::error(&one_line(&format!(
                    "{name} could not be updated, and is as it was: {why}"
                )));
            }
            indexed_sources.push((name, source));
        }
        // Last, so that every source can be searched by words meanwhile.
        for (name, source) in indexed_sources {
            failed |= !embed(&dispatcher, name, &source).await;
        }
        let finish = async {
            dispatcher.sources.sweep().await;
            dispatcher.finish().await;
        };
        Waiting::new().on(Some(&dispatcher), None, finish).await;
        Ok(ExitCode::from(u8::from(failed)))
    }
}

/// Gives the source's documents their vectors, if there is a model. False if that failed.
async fn embed(dispatcher: &Arc<Dispatcher>, name: &str, source: &Source) -> bool {
    let (sender, notices) = tokio::sync::mpsc::channel(256);
    let work = async {
        let mut status = source.start_embedding().await?;
        while timeout(PROGRESS_INTERVAL, status.wait_for(|now| !now.is_working()))
            .await
            .is_err()
        {
            let now = status.borrow();
            let (done, total) = ((now.total - now.missing) as f64, Some(now.total as f64));
            sender
                .try_send(Notice::Progress {
                    done,
                    total,
                    message: Some(format!("Embedding {name}")),
                })
                .ok();
        }
        Some(status.borrow().clone())
    };
    let Some(status) = Waiting::new()
        .on(Some(dispatcher), Some(notices), work)
        .await
    else {
        return true;
    };
    match &status.error {
        Some(why) => output::error(&one_line(&format!(
            "{name} cannot be searched by meaning: {why}"
        ))),
        None => output::say(&format!(
            "{name}: ready for search by meaning; {} embedded now",
            counted(status.embedded, "passage")
        )),
    }
    status.error.is_none()
}
