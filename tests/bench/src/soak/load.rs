//! One client's mixed calls, each with a check of its answer.

use super::site::{JOURNALS, NOTES, ORDERS, Site};
use crate::http::{Client, Era};
use crate::inputs::queries;
use anyhow::{Result, anyhow};
use fastrand::Rng;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

/// Clients come and go, so that whatever a session leaves behind adds up.
const CALLS_A_CONNECTION: usize = 250;
const ENDLESS_SQL: &str = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) SELECT max(n) FROM numbers";

pub struct Append {
    pub journal: usize,
    /// A word that no other append has.
    pub word: String,
    pub acknowledged: bool,
}

#[derive(Default)]
pub struct Tally {
    /// Seconds of each call that was rightly answered, by kind.
    pub seconds: BTreeMap<&'static str, Vec<f64>>,
    pub appends: Vec<Append>,
    pub cancelled: usize,
    pub lost: Vec<String>,
    pub wrong: Vec<String>,
}

impl Tally {
    pub fn merge(mut self, other: Self) -> Self {
        for (kind, seconds) in other.seconds {
            self.seconds.entry(kind).or_default().extend(seconds);
        }
        self.appends.extend(other.appends);
        self.cancelled += other.cancelled;
        self.lost.extend(other.lost);
        self.wrong.extend(other.wrong);
        self
    }

    /// Makes a request and files its outcome. Says whether the answer was right.
    fn record(
        &mut self,
        kind: &'static str,
        request: impl FnOnce() -> Result<Result<Value>>,
        is_right: impl FnOnce(&Value) -> bool,
    ) -> bool {
        let started = Instant::now();
        let outcome = request();
        let seconds = started.elapsed().as_secs_f64();
        match outcome {
            Ok(Ok(answer)) if is_right(&answer) => {
                self.seconds.entry(kind).or_default().push(seconds);
                return true;
            }
            Ok(Ok(answer)) => self.wrong.push(format!("{kind}: {answer}")),
            Ok(Err(error)) => self.wrong.push(format!("{kind}: {error:#}")),
            Err(error) => self.lost.push(format!("{kind}: {error:#}")),
        }
        false
    }

    fn mixed_call(&mut self, client: &mut Client, random: &mut Rng, number: usize) {
        let (note, journal) = (random.usize(..NOTES), random.usize(..JOURNALS));
        let is_the_note = |text: &Value| {
            (text.as_str()).is_some_and(|text| text.starts_with(&format!("# Note {note}\n")))
        };
        let word = format!("entry{number}x");
        let append =
            json!({"id": format!("journals/{journal}"), "operation": "append", "text": word});
        match random.u32(..1000) {
            0..300 => {
                let arguments = json!({"query": random.choice(queries())});
                let found = |answer: &Value| answer["hits"][0].is_object();
                self.record("search", || client.call("search_notes", arguments), found);
            }
            300..450 => {
                let read = || client.call("read_note", json!({"id": format!("notes/{note}")}));
                self.record("read_note", read, |answer| is_the_note(&answer["text"]));
            }
            450..550 => {
                let params = json!({"uri": format!("note://notes/{note}")});
                let read = || client.request("resources/read", params);
                self.record("resources/read", read, |answer| {
                    is_the_note(&answer["contents"][0]["text"])
                });
            }
            550..650 => {
                let has_version = |answer: &Value| answer["version"].is_string();
                let acknowledged =
                    self.record("append", || client.call("edit_note", append), has_version);
                self.appends.push(Append {
                    journal,
                    word,
                    acknowledged,
                });
            }
            650..800 => {
                let last = random.u32(1..=ORDERS);
                let sql = format!("SELECT count(*), sum(quantity) FROM orders WHERE id <= {last}");
                let query = || client.call("query_sales", json!({"sql": sql}));
                self.record("SQL", query, |answer| answer["rows"][0][0] == last);
            }
            800..990 => {
                let echo = || client.call("echo", json!({"text": word}));
                self.record("echo", echo, |answer| *answer == word);
            }
            990..995 => self.cancel(client, "sleep", json!({}), 20),
            995..997 => self.cancel(client, "query_sales", json!({"sql": ENDLESS_SQL}), 20),
            _ => {
                self.cancel(client, "edit_note", append, 2);
                self.appends.push(Append {
                    journal,
                    word,
                    acknowledged: false,
                });
            }
        }
    }

    fn cancel(&mut self, client: &mut Client, tool: &str, arguments: Value, after_ms: u64) {
        match client.cancel(tool, arguments, Duration::from_millis(after_ms)) {
            Ok(cancelled) => self.cancelled += usize::from(cancelled),
            Err(error) => self.lost.push(format!("cancelling {tool}: {error:#}")),
        }
    }
}

/// Makes a call for each number that `next` hands out.
pub fn run(site: &Site, seat: u64, next: impl Fn() -> Option<usize>) -> Tally {
    let era = [Era::Sessions, Era::Stateless][(seat % 2) as usize];
    let (mut tally, mut random) = (Tally::default(), Rng::with_seed(seat));
    loop {
        let mut client = match site.connect(era) {
            Ok(client) => client,
            Err(error) => {
                tally.lost.push(format!("connecting: {error:#}"));
                return tally;
            }
        };
        for _ in 0..CALLS_A_CONNECTION {
            let Some(number) = next() else { return tally };
            tally.mixed_call(&mut client, &mut random, number);
        }
    }
}

/// Keeps a plugin looping, one call after another. Gives the number that the time limit stopped.
pub fn keep_looping(site: &Site, goes_on: impl Fn() -> bool) -> Result<usize> {
    let (mut client, mut stopped) = (site.connect(Era::Stateless)?, 0);
    while goes_on() {
        match client.call("looping_spin", json!({}))? {
            Err(error) if error.to_string().contains("limits.time") => stopped += 1,
            other => return Err(anyhow!("a loop ended with {other:?}")),
        }
    }
    Ok(stopped)
}
