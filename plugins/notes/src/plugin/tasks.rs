//! The tasks of the whole vault.

use notedock_sdk::index::{EntryTasks, Facet, Filter, Order, Range, Selection, Values};
use notedock_sdk::source::Task;
use notedock_sdk::{Error, Result, json, tool};
use serde_json::Value;

use super::period::{day_range, first_day, last_day};
use super::{LIST_BYTES, given, with_notices};
use crate::document::keys::{self, NEVER_DUE};
use crate::text::shortened;
use crate::vault::Vault;

/// The fewest notes to ask for at once, as some have no task with the right status and day.
const FEWEST_NOTES: usize = 32;
const TASK_CHARS: usize = 1000;

/// List tasks, the soonest due first. Pass `next` as `cursor` for more.
#[tool(title = "List tasks", read_only)]
pub fn list_tasks(
    /// The default is open.
    #[arg(extra = json!({"enum": ["open", "done", "all"]}))]
    status: Option<String>,
    /// Only those due on this day (YYYY-MM-DD or today) or later.
    due_from: Option<String>,
    /// Only those due on this day or earlier.
    due_until: Option<String>,
    /// Words of the task, and operators for its note, such as path:Work.
    query: Option<String>,
    #[arg(default = 100, min = 1, max = 1000)] limit: usize,
    cursor: Option<String>,
) -> Result<Value> {
    let done = match given(&status) {
        None | Some("open") => Some(false),
        Some("done") => Some(true),
        Some("all") => None,
        Some(_) => {
            return Err(Error::invalid_argument(
                "`status` must be open, done or all",
            ));
        }
    };
    let due = match (
        first_day("due_from", &due_from)?,
        last_day("due_until", &due_until)?,
    ) {
        (None, None) => Range {
            start: String::new(),
            end: format!("{NEVER_DUE}~"),
        },
        (first, last) => day_range(first, last),
    };
    let wanted = Wanted {
        done,
        due,
        query: given(&query),
    };
    let start = given(&cursor)
        .map(Place::parse)
        .transpose()?
        .unwrap_or_default();
    let vault = Vault::open()?;
    let (mut tasks, next) = wanted.page(&vault, start, limit)?;
    tasks.sort_by_cached_key(|task| task["due"].as_str().unwrap_or(NEVER_DUE).to_owned());

    let mut reply = json!({});
    if next.is_none() && given(&cursor).is_none() {
        reply["total"] = tasks.len().into();
    } else if given(&query).is_none() {
        let counts = vault.key_counts(keys::tasks(done))?;
        let counts = counts.iter().filter(|count| wanted.is_due(&count.value));
        reply["total"] = counts.map(|count| count.documents).sum::<u32>().into();
    }
    reply["tasks"] = tasks.into();
    if let Some(Place { after, skip }) = next {
        reply["next"] = format!("{skip}.{}", after.unwrap_or_default()).into();
    }
    Ok(with_notices(reply, &vault.notices()?))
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
    due: Range,
    query: Option<&'a str>,
}

impl Wanted<'_> {
    fn is_due(&self, day: &str) -> bool {
        (self.due.start.as_str()..self.due.end.as_str()).contains(&day)
    }

    fn has(&self, task: &Task) -> bool {
        self.done.is_none_or(|done| done == task.done)
            && self.is_due(task.due.as_deref().unwrap_or(NEVER_DUE))
    }

    /// Fetches only the notes whose tasks are on the page. They come by their soonest task.
    fn page(
        &self,
        vault: &Vault,
        mut place: Place,
        limit: usize,
    ) -> Result<(Vec<Value>, Option<Place>)> {
        let (index, facet) = (vault.index()?, Facet::Key(keys::tasks(self.done).into()));
        let (mut entries, mut bytes) = (Vec::new(), 0);
        loop {
            let selection = Selection {
                filter: Filter::default().having(facet.clone(), Values::Within(self.due.clone())),
                query: self.query,
                order: Some(Order {
                    facet: facet.clone(),
                    descending: false,
                }),
                after: place.after.as_deref(),
                limit: (limit + 1 - entries.len()).max(FEWEST_NOTES) as u32,
            };
            let notes = index.select_tasks(&selection)?;
            if notes.is_empty() {
                return Ok((entries, None));
            }
            for EntryTasks { entry: note, tasks } in notes {
                let id = vault.id(&note.id);
                for task in tasks.iter().filter(|task| self.has(task)).skip(place.skip) {
                    let status = if task.done { "done" } else { "open" };
                    let entry = json!({"id": id, "line": task.line, "text": shortened(&task.text, TASK_CHARS), "status": status, "due": task.due});
                    bytes += entry.to_string().len() + 1;
                    if entries.len() == limit || bytes > LIST_BYTES.max(limit * 160) {
                        return Ok((entries, Some(place)));
                    }
                    entries.push(entry);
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
