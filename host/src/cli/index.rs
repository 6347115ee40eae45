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
    ocr,
    runtime::Purpose,
    scope::Roots,
    sources::{Recognised, Retry, Source},
    text::one_line,
    wit::Error,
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
            let indexed = async {
                await_index(&caller, plugin, &*source, None).await?;
                let recognised = source
                    .recognise(&|done, total| {
                        report(
                            &caller,
                            done,
                            total,
                            &format!("Reading the scans of {name}"),
                        )
                    })
                    .await;
                Ok::<_, Error>((
                    await_index(&caller, plugin, &*source, None).await?,
                    recognised,
                ))
            };
            let (indexed, recognised) =
                match waiting.on(Some(&dispatcher), Some(notices), indexed).await {
                    Ok(both) => both,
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
            match recognised {
                Ok(Recognised {
                    read: 0,
                    kept: 0,
                    failures,
                }) if failures.is_empty() => {}
                Ok(Recognised {
                    read,
                    kept,
                    failures,
                }) => {
                    output::say(&format!(
                        "  OCR: {} read now, {kept} known from before",
                        counted(read, "page")
                    ));
                    failures.iter().for_each(|why| {
                        output::say(&format!("  OCR could not read {}", one_line(why)))
                    });
                }
                Err(error) => {
                    failed = true;
                    output::error(&one_line(&format!(
                        "{name}: {}. {}",
                        error.into_text(),
                        ocr::INSTALLING
                    )));
                }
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
            indexed_sources.push((plugin, source));
        }
        for (plugin, _) in &indexed_sources {
            let unread = dispatcher.sources.unread_files(plugin);
            unread
                .inspect(|unread| output::say(&one_line(&format!("{}: {unread}", plugin.name()))));
        }
        // Last, so that every source can be searched by words meanwhile.
        for (plugin, source) in indexed_sources {
            failed |= !embed(&dispatcher, plugin.name(), &source).await;
        }
        let finish = async {
            dispatcher.sources.sweep().await;
            dispatcher.finish().await;
        };
        Waiting::new().on(Some(&dispatcher), None, finish).await;
        Ok(ExitCode::from(u8::from(failed)))
    }
}

fn report(caller: &Caller, done: usize, total: usize, message: &str) {
    let progress = Notice::Progress {
        done: done as f64,
        total: Some(total as f64),
        message: Some(message.into()),
    };
    caller
        .notices
        .as_ref()
        .map(|notices| notices.try_send(progress));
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
