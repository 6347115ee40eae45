//! `history` and `undo`: what plugins have changed in your files, and taking it back.

use super::{Options, output, serve::counted};
use crate::{
    disk,
    history::{self, Author, Change, History, Recorder, USER, Undo},
    invoke::LOCAL,
    text::{self, one_line},
    wit::Error,
};
use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, Subcommand};
use jiff::{Span, Timestamp, ZonedDateTime, civil::DateTime, tz::TimeZone};
use std::{path::PathBuf, process::ExitCode, sync::Arc};

const FILES_LISTED: usize = 10;
const DIFF_BYTES: usize = 1 << 20;

#[derive(Args)]
#[command(after_help = "Examples:\n  notedock history work/plan.md\n  notedock history show 42")]
pub struct Log {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only the changes to this file or folder, with their diffs. It may be relative to the vault
    path: Option<PathBuf>,
    #[command(flatten)]
    only: Only,
    /// Show each change's diff
    #[arg(long)]
    diff: bool,
    /// The most changes to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
}

#[derive(Subcommand)]
enum Command {
    /// Show one change, with all its files and its diff
    Show { change: i64 },
    /// Forget the changes, so that they can no longer be undone
    Clear {
        /// Only this plugin's
        #[arg(long, value_name = "NAME")]
        plugin: Option<String>,
    },
}

#[derive(Args)]
struct Only {
    /// Only this plugin's changes
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,
    /// Only those from this time on: 2h, 3d, 2030-01-31 or "2030-01-31 14:00"
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
}

#[derive(Args)]
#[command(after_help = "Examples:\n  notedock undo 42\n  notedock undo --plugin notes --since 2h")]
pub struct TakeBack {
    /// The change's number, as `notedock history` shows it [default: the latest that is neither undone nor an undo]
    #[arg(conflicts_with_all = ["plugin", "since"])]
    change: Option<i64>,
    #[command(flatten)]
    only: Only,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
}

/// A time in the user's zone unless it names another, or so long ago.
fn time(text: &str) -> Result<Timestamp> {
    let local = || {
        text.parse::<DateTime>()?
            .to_zoned_datetime(TimeZone::system())
    };
    let ago = || ZonedDateTime::now().checked_sub(text.parse::<Span>()?.abs());
    let time = text
        .parse()
        .or_else(|_| local().or_else(|_| ago()).map(|time| time.timestamp()));
    time.map_err(|_| anyhow!("write it as 30m, 2h, 3d, 2030-01-31 or \"2030-01-31 14:00\""))
}

fn failed(error: Error) -> anyhow::Error {
    anyhow!(error.into_text())
}

fn open(options: &Options) -> Result<Arc<History>> {
    let history = History::new(&options.state_dir()?, |_| {});
    history.recover_abandoned(None, |_| Ok(false));
    Ok(history)
}

fn numbered(history: &History, id: i64) -> Result<Change> {
    let change = history.change(id).map_err(failed)?;
    change.with_context(|| format!("there is no change {id}. `notedock history` lists them"))
}

impl Only {
    /// The first `limit` of the changes that pass, newest first.
    fn find(
        &self,
        history: &History,
        limit: usize,
        passes: impl Fn(&Change) -> bool,
    ) -> Result<Vec<Change>> {
        let (mut found, since) = (
            vec![],
            self.since.map_or(i64::MIN, Timestamp::as_millisecond),
        );
        let each = |change: Change| {
            let is_chosen = change.time >= since
                && self
                    .plugin
                    .as_ref()
                    .is_none_or(|plugin| *plugin == change.plugin);
            found.extend((is_chosen && found.len() < limit && passes(&change)).then_some(change));
            found.len() < limit
        };
        history.changes(None, each).map_err(failed)?;
        Ok(found)
    }
}

impl Log {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let history = open(options)?;
        match &self.command {
            Some(Command::Show { change }) => {
                show(&history, &numbered(&history, *change)?, Some(false))?
            }
            Some(Command::Clear { plugin }) => {
                let count = history.clear(plugin.as_deref()).map_err(failed)?;
                output::say(&format!("Forgot {}.", counted(count, "change")));
            }
            None => {
                let mut changes =
                    self.only
                        .find(&history, self.limit.saturating_add(1), |change| {
                            self.is_to_path(change)
                        })?;
                let more = changes.split_off(changes.len().min(self.limit));
                for change in &changes {
                    show(
                        &history,
                        change,
                        (self.diff || self.path.is_some()).then_some(false),
                    )?;
                }
                if !more.is_empty() {
                    output::say("There are older ones. --limit shows more.");
                } else if changes.is_empty() {
                    output::say("There are no such changes in the history.");
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn is_to_path(&self, change: &Change) -> bool {
        let Some(wanted) = &self.path else {
            return true;
        };
        let fold = |path: &std::path::Path| {
            PathBuf::from(crate::config::fold_path(&path.to_string_lossy()))
        };
        let (absolute, wanted) = (
            fold(&disk::resolve(&crate::config::expand_home(wanted))),
            fold(wanted),
        );
        change.steps.iter().any(|step| {
            [Some(&step.path), step.to.as_ref()]
                .into_iter()
                .flatten()
                .any(|path| {
                    let own = fold(path.as_ref());
                    fold(&step.top.join(path)).starts_with(&absolute)
                        || own.starts_with(&wanted)
                        || own.with_extension("") == wanted
                })
        })
    }
}

impl TakeBack {
    pub fn run(self, options: &Options) -> Result<ExitCode> {
        let history = open(options)?;
        let changes = match (self.change, self.only.since) {
            (Some(id), _) => vec![numbered(&history, id)?],
            (None, None) => self.only.find(&history, 1, |change| {
                !change.undone && change.undoes.is_empty()
            })?,
            (None, Some(_)) => {
                let mut changes = self.only.find(&history, usize::MAX, |_| true)?;
                // An undo of one of these has cancelled it out.
                let ids: std::collections::HashSet<_> =
                    changes.iter().map(|change| change.id).collect();
                changes.retain(|change| {
                    !change.undone
                        && (change.undoes.is_empty()
                            || !change.undoes.iter().all(|id| ids.contains(id)))
                });
                changes
            }
        };
        ensure!(!changes.is_empty(), "there is nothing to undo");
        let plugins: std::collections::BTreeSet<_> =
            changes.iter().map(|change| &change.plugin).collect();
        let locks = plugins
            .into_iter()
            .map(|plugin| history.lock_writes(plugin, |lock| lock.lock().map(|()| true)));
        let _locks = locks.collect::<Result<Vec<_>, _>>().map_err(failed)?;
        let undo = Undo::plan(&history, &changes).map_err(failed)?;
        for change in &changes {
            show(&history, change, self.dry_run.then_some(true))?;
        }
        let count = counted(changes.len(), "change");
        if self.dry_run {
            output::say(&format!("{count} can be undone. Nothing was changed."));
            return Ok(ExitCode::SUCCESS);
        }
        // An undo must work although the config does not.
        let limits = options
            .config_file()
            .and_then(|file| crate::config::read(&file, &crate::install::bundled::ALL));
        let days = limits
            .map(|config| config.limits)
            .unwrap_or_default()
            .history_days as u32;
        let author = Author {
            who: LOCAL.into(),
            plugin: USER.into(),
            tool: "undo".into(),
            days,
            quota: u64::MAX,
        };
        let mut recorder = Recorder::new(history.clone(), author);
        let (applied, id) = (undo.apply(&mut recorder), recorder.id());
        recorder.finish(true).and(applied).map_err(failed)?;
        let again = id.map(|id| format!(" `notedock undo {id}` brings that back."));
        output::say(&format!("Undid {count}.{}", again.unwrap_or_default()));
        Ok(ExitCode::SUCCESS)
    }
}

/// With `diff`, all its files and their diff, which is of its undo if that is true.
fn show(history: &History, change: &Change, diff: Option<bool>) -> Result<()> {
    let time = Timestamp::from_millisecond(change.time)?.to_zoned_datetime(TimeZone::system());
    let undoes: Vec<_> = change.undoes.iter().map(i64::to_string).collect();
    let remarks = [
        (change.who != LOCAL).then(|| format!("by {}", change.who)),
        (!undoes.is_empty()).then(|| format!("undoes {}", undoes.join(", "))),
        change
            .interrupted
            .then(|| "its call failed or was cut off".into()),
        change.undone.then(|| "undone".into()),
    ];
    let remarks: String = remarks
        .into_iter()
        .flatten()
        .map(|remark| format!("  ({remark})"))
        .collect();
    let (plugin, tool) = (&change.plugin, one_line(&text::clip(&change.tool, 100)));
    output::say(&format!(
        "{}  {}  {plugin}  {tool}{remarks}",
        change.id,
        time.strftime("%F %T")
    ));

    let has_files = change.steps.iter().any(|step| step.action.is_on_file());
    let steps: Vec<_> = change
        .steps
        .iter()
        .filter(|step| step.action.is_on_file() || !has_files)
        .collect();
    let shown = if diff.is_some() {
        steps.len()
    } else {
        FILES_LISTED
    };
    for step in steps.iter().take(shown) {
        let to = step
            .to
            .as_ref()
            .map(|to| format!(" -> {to}"))
            .unwrap_or_default();
        let path = text::path(&step.top.join(&step.path));
        output::say(&format!(
            "    {:<8}  {}",
            step.action.name(),
            one_line(&format!("{path}{to}"))
        ));
    }
    if steps.len() > shown {
        output::say(&format!(
            "    and {} more, which `notedock history show {}` lists",
            steps.len() - shown,
            change.id
        ));
    }
    if let Some(backwards) = diff {
        // A bar keeps a note's lines from posing as changes.
        let diff = history::diff(history, change, backwards, DIFF_BYTES).map_err(failed)?;
        diff.lines()
            .for_each(|line| output::say(&format!("    | {line}")));
    }
    Ok(())
}
