//! Listing the tasks of the whole vault, and changing one.

use std::ops::ControlFlow;

use notedock_sdk::index::{EntryTasks, Facet, Filter, Order, Range, Selection, Values};
use notedock_sdk::source::Task;
use notedock_sdk::{Error, Result, json, settings, tool};
use serde_json::Value;

use super::change::edit_one;
use super::period::{day_range, first_day, last_day};
use super::{LIST_BYTES, given, with_notices};
use crate::document::keys::{self, NEVER_DUE};
use crate::edit::Edit;
use crate::edit::task::{Action, Change};
use crate::tasks::{self, Mark};
use crate::text::shortened;
use crate::vault::{NEED, Vault, clock};

/// The fewest notes to ask for at once, as some have no task with the right status and day.
const FEWEST_NOTES: usize = 32;
const MOST_NOTES: usize = 5000;
const TASK_CHARS: usize = 1000;

/// Complete, reopen, cancel or reschedule a task, in its note's style. Completing a recurring task adds its next occurrence.
#[tool(title = "Edit a task", destructive, when = settings::writable(NEED))]
pub fn edit_task(
    id: String,
    /// From list_tasks.
    #[arg(min = 1)]
    line: usize,
    /// A part of the task, in case the line has moved.
    text: String,
    #[arg(extra = json!({"enum": ["complete", "reopen", "cancel", "reschedule"]}))] action: String,
    /// The new day (YYYY-MM-DD), for reschedule.
    due: Option<String>,
    /// Only show the diff.
    #[arg(default = false)]
    dry_run: bool,
) -> Result<Value> {
    let day = first_day("due", &due)?;
    if day != last_day("due", &due)? {
        return Err(Error::invalid_argument(
            "`due` must be one day, such as 2030-01-31",
        ));
    }
    let action = match (action.as_str(), day) {
        ("complete", None) => Action::Complete,
        ("reopen", None) => Action::Reopen,
        ("cancel", None) => Action::Cancel,
        ("reschedule", Some(day)) => Action::Reschedule(day),
        _ => {
            return Err(Error::invalid_argument(
                "`action` must be complete, reopen or cancel, or reschedule with `due`",
            ));
        }
    };
    let change = Change {
        line,
        text: &text,
        action,
        today: clock::today(),
    };
    edit_one(&Vault::open()?, &id, &Edit::Task(change), None, dry_run)
}

/// List tasks, the soonest due first. Pass `next` as `cursor` for more.
#[tool(title = "List tasks", read_only)]
#[expect(
    clippy::too_many_arguments,
    reason = "one flat schema, which every client accepts"
)]
pub fn list_tasks(
    /// The default is open, or done with done_from or done_until.
    #[arg(extra = json!({"enum": ["open", "done", "all"]}))]
    status: Option<String>,
    /// Only those due or scheduled on this day (YYYY-MM-DD or today) or later.
    due_from: Option<String>,
    /// On this day or earlier.
    due_until: Option<String>,
    /// Only those completed on this day or later.
    done_from: Option<String>,
    /// On this day or earlier.
    done_until: Option<String>,
    /// Words of the task, and operators for its note, such as path:Work.
    query: Option<String>,
    #[arg(default = 100, min = 1, max = 1000)] limit: usize,
    cursor: Option<String>,
) -> Result<Value> {
    let days = |first, last| Some(day_range(first, last)).filter(|_| first.or(last).is_some());
    let due = days(
        first_day("due_from", &due_from)?,
        last_day("due_until", &due_until)?,
    );
    let completed = days(
        first_day("done_from", &done_from)?,
        last_day("done_until", &done_until)?,
    );
    let done = match given(&status) {
        None => Some(completed.is_some()),
        Some("open") if completed.is_some() => {
            return Err(Error::invalid_argument(
                "an open task has no day of completion. Leave `status` out",
            ));
        }
        Some("open") => Some(false),
        Some("done") => Some(true),
        Some("all") => None,
        Some(_) => {
            return Err(Error::invalid_argument(
                "`status` must be open, done or all",
            ));
        }
    };
    let wanted = Wanted {
        done,
        due,
        completed,
        query: given(&query),
    };
    let start = given(&cursor)
        .map(Place::parse)
        .transpose()?
        .unwrap_or_default();
    let vault = Vault::open()?;
    let (mut tasks, mut bytes) = (Vec::new(), 0);
    let next = wanted.each(&vault, start, limit + 1, |path, task| {
        let entry = described(&vault.id(path), task);
        bytes += entry.to_string().len() + 1;
        if tasks.len() == limit || bytes > LIST_BYTES.max(limit * 160) {
            return ControlFlow::Break(());
        }
        tasks.push(entry);
        ControlFlow::Continue(())
    })?;
    tasks.sort_by_cached_key(|task| {
        task["due"]
            .as_str()
            .or(task["scheduled"].as_str())
            .unwrap_or(NEVER_DUE)
            .to_owned()
    });

    let (mut reply, mut notices) = (json!({}), vault.notices()?);
    if next.is_none() && given(&cursor).is_none() {
        reply["total"] = tasks.len().into();
    } else if wanted.query.is_none() {
        reply["total"] = wanted.total(&vault)?.into();
    }
    reply["tasks"] = tasks.into();
    if let Some(Place { after, skip }) = next {
        reply["next"] = format!("{skip}.{}", after.unwrap_or_default()).into();
    }
    if wanted.completed.is_some() {
        notices.push("Tasks that were ticked with no day of completion are left out.".into());
    }
    Ok(with_notices(reply, &notices))
}

fn described(id: &str, task: &Task) -> Value {
    let status = if task.done { "done" } else { "open" };
    let mut entry = json!({"id": id, "line": task.line, "text": shortened(&task.text, TASK_CHARS), "status": status, "due": task.due});
    for (name, mark) in [
        ("scheduled", Mark::Scheduled),
        ("start", Mark::Start),
        ("done", Mark::Done),
        ("cancelled", Mark::Cancelled),
    ] {
        if let Some(day) = mark.day(&task.text) {
            entry[name] = day.to_string().into();
        }
    }
    if let Some(priority) = tasks::priority(&task.text) {
        entry["priority"] = priority.into();
    }
    entry
}

/// Where a page starts: in the note after the index's cursor, past some of its tasks.
#[derive(Default)]
struct Place {
    after: Option<String>,
    skip: usize,
}

impl Place {
    fn parse(cursor: &str) -> Result<Self> {
        let place = cursor.split_once('.').and_then(|(skip, after)| {
            Some(Self {
                skip: skip.parse().ok()?,
                after: (!after.is_empty()).then(|| after.to_owned()),
            })
        });
        place.ok_or_else(|| {
            Error::invalid_argument(
                "`cursor` is not one that a page gave. Leave it out to start again",
            )
        })
    }
}

struct Wanted<'a> {
    done: Option<bool>,
    due: Option<Range>,
    completed: Option<Range>,
    query: Option<&'a str>,
}

impl Wanted<'_> {
    fn has(&self, task: &Task) -> bool {
        let is_in = |range: &Range, day: Option<&str>| {
            day.is_some_and(|day| (range.start.as_str()..range.end.as_str()).contains(&day))
        };
        let is_marked = |range: &Range, mark: Mark| {
            is_in(
                range,
                mark.day(&task.text).map(|day| day.to_string()).as_deref(),
            )
        };
        self.done.is_none_or(|done| done == task.done)
            && self.due.as_ref().is_none_or(|range| {
                is_in(range, task.due.as_deref()) || is_marked(range, Mark::Scheduled)
            })
            && self
                .completed
                .as_ref()
                .is_none_or(|range| task.done && is_marked(range, Mark::Done))
    }

    fn total(&self, vault: &Vault) -> Result<u32> {
        if self.due.is_none() && self.completed.is_none() {
            let counts = vault.key_counts(keys::tasks(self.done))?;
            return Ok(counts
                .iter()
                .filter(|count| count.value.contains(' '))
                .map(|count| count.documents)
                .sum());
        }
        let mut total = 0;
        self.each(vault, Place::default(), MOST_NOTES, |_, _| {
            total += 1;
            ControlFlow::Continue(())
        })?;
        Ok(total)
    }

    /// Calls `each` with the path and the task from `place` on, and gives the place at which it stopped.
    /// The notes come by their soonest task, `notes` at a time.
    fn each(
        &self,
        vault: &Vault,
        mut place: Place,
        notes: usize,
        mut each: impl FnMut(&str, &Task) -> ControlFlow<()>,
    ) -> Result<Option<Place>> {
        let (index, facet) = (vault.index()?, Facet::Key(keys::tasks(self.done).into()));
        let days = self
            .due
            .clone()
            .map_or_else(|| Values::StartingWith(String::new()), Values::Within);
        let mut filter = Filter::default().having(facet.clone(), days);
        if let Some(days) = &self.completed {
            filter = filter.having(
                Facet::Key(keys::FINISHED.into()),
                Values::Within(days.clone()),
            );
        }
        loop {
            let selection = Selection {
                filter: filter.clone(),
                query: self.query,
                order: Some(Order {
                    facet: facet.clone(),
                    descending: false,
                }),
                after: place.after.as_deref(),
                limit: notes.max(FEWEST_NOTES) as u32,
            };
            let notes = index.select_tasks(&selection)?;
            if notes.is_empty() {
                return Ok(None);
            }
            for EntryTasks { entry: note, tasks } in notes {
                for task in tasks.iter().filter(|task| self.has(task)).skip(place.skip) {
                    if each(&note.id, task).is_break() {
                        return Ok(Some(place));
                    }
                    place.skip += 1;
                }
                place = Place {
                    after: Some(note.cursor),
                    skip: 0,
                };
            }
        }
    }
}
