//! `history` and `undo`: what plugins have changed in your files, and taking it back.

mod narrowing;
mod show;

use super::{Options, ask, output, serve::counted};
use crate::{
    config, disk,
    history::{self, Change, Filter, History, Undo},
    install::bundled,
    launch,
    text::{self, one_line},
    wit::Error,
};
use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, Subcommand};
use narrowing::Only;
use show::show;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

const CHANGES_LISTED: usize = 20;

const HISTORY: &str = "\
--notes DIR chooses the changes in that folder, and --config FILE those in the folders that it grants.

Examples:
  notedock history work/plan.md
  notedock history show 42
  notedock history clear --notes ~/work";

const UNDO: &str = "\
With --since or --who it takes back all the changes that match, and otherwise only the latest.
--notes DIR chooses the changes in that folder, and --config FILE those in the folders that it grants.

Examples:
  notedock undo 42
  notedock undo --plugin notes --since 2h
  notedock undo --who ana --dry-run";

#[derive(Args)]
#[command(after_help = HISTORY)]
pub struct HistoryArgs {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only the changes to this file or folder, with their diffs. It may be relative to the vault
    path: Option<PathBuf>,
    #[command(flatten)]
    only: Only,
    /// Show each change's diff
    #[arg(long)]
    diff: bool,
    /// The most changes to list [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    /// Show one change, with all its files and its diff
    Show { change: i64 },
    /// Forget the changes that match, so that they can no longer be undone
    Clear {
        /// Only the changes to this file or folder
        path: Option<PathBuf>,
        /// Only this change, even if it was cut off and still waits to be rolled back
        #[arg(long, value_name = "NUMBER")]
        change: Option<i64>,
        /// Do not ask. Without a terminal this is required
        #[arg(long, short)]
        yes: bool,
    },
    /// Write a complete copy of the history to a new file, even while servers run
    Backup {
        #[arg(value_parser = launch::path)]
        file: PathBuf,
    },
    /// Say that a folder has moved, where notedock cannot tell by itself
    Relocate {
        #[arg(value_parser = launch::path)]
        from: PathBuf,
        #[arg(value_parser = launch::path)]
        to: PathBuf,
    },
    /// Move a damaged history out of the way, so that writing works again
    SetAside,
}

#[derive(Args)]
#[command(after_help = UNDO)]
pub struct UndoArgs {
    /// The change's number, as `notedock history` shows it [default: the latest that is neither undone nor an undo]
    change: Option<i64>,
    #[command(flatten)]
    only: Only,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
}

fn failed(error: Error) -> anyhow::Error {
    anyhow!(error.into_text())
}

/// The folders that the flags and the config name, whatever else is wrong with the config.
pub fn folders_in_use(options: &Options) -> Vec<PathBuf> {
    [
        narrowing::flagged_sources(options),
        narrowing::configured_folders(options).0,
    ]
    .concat()
}

/// Also gives the changes that were cut off and cannot be rolled back yet.
fn open(options: &Options) -> Result<(Arc<History>, Vec<history::Waiting>)> {
    let (history, folders) = (
        History::new(&options.state_dir()?, |_| {}),
        folders_in_use(options),
    );
    folders
        .iter()
        .try_for_each(|folder| history.recognize(folder))
        .map_err(failed)?;
    let waiting = history.recover_abandoned(&[]);
    Ok((history, waiting))
}

/// Words that say which folders a command kept to, if it did.
fn in_folders(filter: &Filter) -> String {
    let folders: Vec<_> = filter
        .folders
        .iter()
        .map(|folder| text::path(folder))
        .collect();
    match folders.is_empty() {
        true => String::new(),
        false => format!(" in {}", folders.join(" and ")),
    }
}

fn no_such_change(id: i64, filter: &Filter) -> String {
    let by_number = Filter {
        change: Some(id),
        ..Filter::default()
    };
    let matching = if *filter == by_number {
        ""
    } else {
        " that matches"
    };
    format!(
        "there is no change {id}{}{matching}. `notedock history` lists them",
        in_folders(filter)
    )
}

impl HistoryArgs {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let mut filter = Filter {
            path: self.path,
            ..self.only.filter(options)
        };
        let is_narrowed = self.limit.is_some()
            || !narrowing::flagged_sources(options).is_empty()
            || filter
                != Filter {
                    folders: filter.folders.clone(),
                    ..Filter::default()
                };
        let whole_history = || {
            ensure!(
                !is_narrowed,
                "this command is about the whole history, so it takes no filter. Nothing was changed"
            );
            Ok(History::new(&options.state_dir()?, |_| {}))
        };
        match self.command {
            None => list(&open(options)?.0, &filter, self.limit, self.diff)?,
            Some(Command::Show { change }) => {
                filter.change = Some(change);
                let history = open(options)?.0;
                let found = history.find(&filter, 1, |_| true).map_err(failed)?;
                let found = found
                    .first()
                    .with_context(|| no_such_change(change, &filter))?;
                show(&history, found, Some(false))?;
            }
            Some(Command::Clear { path, change, yes }) => {
                ensure!(
                    self.limit.is_none() && !self.diff,
                    "nothing was cleared, because --limit and --diff are only for listing"
                );
                ensure!(
                    path.is_none() || filter.path.is_none(),
                    "nothing was cleared, because two paths are given"
                );
                (filter.path, filter.change) = (filter.path.or(path), change);
                clear(options, &filter, yes)?;
            }
            Some(Command::Backup { file }) => {
                whole_history()?.back_up(&file)?;
                output::say(&format!("Copied the history to {}.", text::path(&file)));
            }
            Some(Command::Relocate { from, to }) => {
                let history = whole_history()?;
                relocate(&history, &disk::resolve(&from), &disk::resolve(&to))?;
            }
            Some(Command::SetAside) => {
                let aside = whole_history()?.set_aside()?;
                output::say(&format!(
                    "Moved the damaged history to {}. Writing works again, but earlier changes cannot be undone.",
                    text::path(&aside)
                ));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(history: &History, filter: &Filter, limit: Option<usize>, diff: bool) -> Result<()> {
    let limit = limit.unwrap_or(CHANGES_LISTED);
    let changes = history
        .find(filter, limit.saturating_add(1), |_| true)
        .map_err(failed)?;
    for change in changes.iter().take(limit) {
        show(
            history,
            change,
            (diff || filter.path.is_some()).then_some(false),
        )?;
    }
    if changes.len() > limit {
        output::say("There are older ones. --limit shows more.");
    } else if changes.is_empty() {
        output::say(&format!(
            "There are no such changes in the history{}.",
            in_folders(filter)
        ));
    }
    Ok(())
}

fn clear(options: &Options, filter: &Filter, yes: bool) -> Result<()> {
    narrowing::check_obeyed(filter, options)?;
    let (history, waiting) = open(options)?;
    let mut changes = history.to_clear(filter).map_err(failed)?;
    for change in waiting
        .into_iter()
        .map(|one| one.change)
        .filter(filter.matcher())
    {
        match filter.change {
            Some(_) => changes.push(change),
            None => output::note(&format!(
                "Change {0} stays, because it waits to be rolled back. To forget it too, give --change {0}.",
                change.id
            )),
        }
    }
    let what = format!("{}{}", counted(changes.len(), "change"), in_folders(filter));
    if !yes {
        ensure!(
            ask::is_possible(),
            "nothing was cleared. To forget {what} for good, add --yes"
        );
        ensure!(
            changes.is_empty() || ask::confirm(&format!("Forget {what} for good?"))?,
            "nothing was cleared"
        );
    }
    if !changes.is_empty() {
        history.clear(&changes).map_err(failed)?;
    }
    output::say(&format!("Forgot {what}."));
    Ok(())
}

fn relocate(history: &History, from: &Path, to: &Path) -> Result<()> {
    let count = history.relocate(from, to).map_err(failed)?;
    ensure!(
        count > 0,
        "the history has no changes in {}. `notedock history` shows their paths",
        text::path(from)
    );
    history.recover_abandoned(&[]);
    output::say(&format!(
        "The history of {} now belongs to {}.",
        text::path(from),
        text::path(to)
    ));
    Ok(())
}

impl UndoArgs {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let filter = Filter {
            change: self.change,
            ..self.only.filter(options)
        };
        narrowing::check_obeyed(&filter, options)?;
        let history = open(options)?.0;
        let changes = history.to_undo(&filter).map_err(failed)?;
        ensure!(
            !changes.is_empty(),
            match self.change {
                Some(id) => no_such_change(id, &filter),
                None => {
                    let lost = history.about_lost_folders();
                    let lost = lost.map(|(what, fix)| format!(", but {what}. {fix}"));
                    format!(
                        "there is nothing to undo{}{}",
                        in_folders(&filter),
                        lost.unwrap_or_default()
                    )
                }
            }
        );
        let _locks = history.lock_authors(&changes).map_err(failed)?;
        let undo = Undo::plan(&history, &changes).map_err(failed)?;
        for change in &changes {
            show(&history, change, self.dry_run.then_some(true))?;
        }
        let count = counted(changes.len(), "change");
        if self.dry_run {
            output::say(&format!("{count} can be undone. Nothing was changed."));
        } else {
            // An undo must work although the config does not.
            let config = options
                .config_file()
                .and_then(|file| config::read(&file, &bundled::ALL));
            let days = config
                .map(|config| config.limits)
                .unwrap_or_default()
                .history_days;
            let id = history.undo_as_user(undo, days as u32).map_err(failed)?;
            let again = id.map(|id| format!(" `notedock undo {id}` brings that back."));
            output::say(&format!("Undid {count}.{}", again.unwrap_or_default()));
        }
        name_new_links(&changes);
        Ok(ExitCode::SUCCESS)
    }
}

fn name_new_links(changes: &[Change]) {
    let files = history::possible_new_links(changes);
    if !files.is_empty() {
        output::say(
            "These files were edited after the move and mention the new name. The undo breaks any links to it in them:",
        );
    }
    for file in files {
        output::say(&format!("    {}", one_line(&text::path(&file))));
    }
}
