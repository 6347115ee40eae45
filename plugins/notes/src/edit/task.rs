//! Completes, reopens, cancels or reschedules a task, in the style that its note has.

use std::ops::Range;

use jiff::civil::Date;

use crate::dates::{self, moment};
use crate::ids::key;
use crate::markdown::{Structure, Task, block_id};
use crate::tasks::{Mark, Style, field, recurrence};
use crate::text::{LineCounter, Splice, composed_line, line_end, line_start, shortened};

pub struct Change<'a> {
    pub line: usize,
    /// A part of the task, which shows that the line has not moved.
    pub text: &'a str,
    pub action: Action,
    pub today: Date,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Complete,
    Reopen,
    Cancel,
    Reschedule(Date),
}

pub(super) fn changed(note: &str, change: &Change) -> Result<Splice, String> {
    let parsed = Structure::parse(note);
    let task = find(note, &parsed, change)?;
    let start = line_start(note, task.status.start);
    let end = (task.text.start + note[task.text.clone()].trim_end().len()).max(task.status.end);
    let mut lines = Lines {
        margin: &note[start..task.status.start],
        status: note[task.status.clone()].to_owned(),
        text: note[task.status.end..end].to_owned(),
    };
    let style = match lines.status.starts_with('[') {
        true => std::iter::once(task)
            .chain(&parsed.tasks)
            .find_map(|one| Style::of(&note[one.text.clone()])),
        false => Some(Style::Logseq),
    };
    let is_cancelled = lines.status == "[-]" || lines.status.starts_with("CANCEL");
    let mut next = String::new();
    match change.action {
        Action::Reschedule(day) => lines.reschedule(day, style),
        Action::Reopen if task.done => lines.set_status(("[ ]", "TODO"), None, style),
        Action::Cancel if !is_cancelled => lines.set_status(
            ("[-]", "CANCELED"),
            Some((Mark::Cancelled, change.today)),
            style,
        ),
        Action::Complete
            if !task.done
                && style == Some(Style::Logseq)
                && lines.repeat_in_logseq(change.today)? => {}
        Action::Complete if !task.done || is_cancelled => {
            next = lines
                .next_occurrence(change.today)?
                .map(|next| next.written() + "\n")
                .unwrap_or_default();
            lines.set_status(("[x]", "DONE"), Some((Mark::Done, change.today)), style);
        }
        _ => {}
    }
    Ok(Splice {
        range: start..end,
        text: next + &lines.written(),
    })
}

fn find<'a>(note: &str, parsed: &'a Structure, change: &Change) -> Result<&'a Task, String> {
    let (wanted, mut counter) = (key(&composed_line(change.text)), LineCounter::new(note));
    let has_text = |task: &&Task| {
        let first_line =
            &note[line_start(note, task.status.start)..line_end(note, task.status.start)];
        !wanted.is_empty()
            && (key(&task.words(note)).contains(wanted.trim_end_matches('…'))
                || key(first_line).contains(&wanted))
    };
    let found = Vec::from_iter(
        parsed
            .tasks
            .iter()
            .filter(has_text)
            .map(|task| (counter.line_at(task.status.start), task)),
    );
    if let Some((_, task)) = found.iter().find(|(line, _)| *line == change.line) {
        return Ok(task);
    }
    let lines = Vec::from_iter(found.iter().take(10).map(|(line, _)| line.to_string()));
    let hint = match lines.is_empty() {
        true => "No task of the note has it".into(),
        false => format!(
            "The note may have changed, as such a task is on line {}",
            lines.join(", ")
        ),
    };
    Err(format!(
        "line {} has no task with the text {:?}. {hint}",
        change.line,
        shortened(change.text, 80)
    ))
}

/// A task's own lines.
#[derive(Clone)]
struct Lines<'a> {
    /// Up to its box or its word.
    margin: &'a str,
    status: String,
    text: String,
}

impl Lines<'_> {
    fn written(&self) -> String {
        format!("{}{}{}", self.margin, self.status, self.text)
    }

    /// Where the first line ends, before its block id.
    fn end_of_words(&self) -> usize {
        let first = self.text.lines().next().unwrap_or_default().trim_end();
        first[..first.len() - block_id(first).map_or(0, |id| id.len() + 1)]
            .trim_end()
            .len()
    }

    fn remove(&mut self, range: Option<Range<usize>>) {
        range
            .into_iter()
            .for_each(|range| self.text.replace_range(range, ""));
    }

    /// Logseq's own record of a task's past is left alone.
    fn set_status(
        &mut self,
        (boxed, word): (&str, &str),
        dated: Option<(Mark, Date)>,
        style: Option<Style>,
    ) {
        if style == Some(Style::Logseq) {
            return word.clone_into(&mut self.status);
        }
        boxed.clone_into(&mut self.status);
        for mark in [Mark::Done, Mark::Cancelled] {
            self.remove(mark.find(&self.text).map(|found| found.whole));
        }
        if let Some(((mark, day), style)) = dated.zip(style) {
            self.text
                .insert_str(self.end_of_words(), &mark.written(day, style));
        }
    }

    /// Also changes the weekday that Logseq writes after a day.
    fn set_day(&mut self, place: Range<usize>, day: Date) {
        let weekday = self.text[place.end..].get(.." Mon".len());
        let has_weekday = self.text[..place.start].ends_with('<')
            && weekday.is_some_and(|name| name[1..].bytes().all(|byte| byte.is_ascii_alphabetic()));
        let written = moment::format(
            day.into(),
            0,
            if has_weekday {
                "YYYY-MM-DD ddd"
            } else {
                "YYYY-MM-DD"
            },
        );
        self.text.replace_range(
            place.start..place.end + written.len() - "2030-01-31".len(),
            &written,
        );
    }

    fn reschedule(&mut self, day: Date, style: Option<Style>) {
        let is_logseq = style == Some(Style::Logseq) || self.text.contains("SCHEDULED:");
        let scheduled = || Mark::Scheduled.find(&self.text).filter(|_| is_logseq);
        if let Some(found) = Mark::Due.find(&self.text).or_else(scheduled) {
            return self.set_day(found.place, day);
        }
        let indent = self.margin.replace(|c: char| c != '\t' && c != '>', " ");
        let (at, written) = match is_logseq {
            true => (
                line_end(&self.text, 0) - usize::from(self.text.contains('\n')),
                moment::format(day.into(), 0, "[DEADLINE: <]YYYY-MM-DD ddd>"),
            ),
            false => (
                self.end_of_words(),
                Mark::Due.written(day, style.unwrap_or(Style::Emoji)),
            ),
        };
        self.text.insert_str(
            at,
            &if is_logseq {
                format!("\n{indent}{written}")
            } else {
                written
            },
        );
    }

    /// A repeating task stays open in Logseq, and its days move on. False if it does not repeat.
    fn repeat_in_logseq(&mut self, today: Date) -> Result<bool, String> {
        let mut repeats = false;
        for mark in [Mark::Due, Mark::Scheduled] {
            let Some(found) = mark.find(&self.text) else {
                continue;
            };
            let Some(repeater) = recurrence::repeater(&self.text[found.place.end..]) else {
                continue;
            };
            let next = recurrence::next_in_logseq(repeater, found.day, today);
            let next = next.ok_or_else(|| format!("the repeater {repeater:?} is not in days, weeks, months or years. Change the task with replace"))?;
            self.set_day(found.place, next);
            repeats = true;
        }
        Ok(repeats)
    }

    /// As the Tasks plugin makes it: the first line, with all its days moved alike, and without what
    /// belongs to this occurrence alone.
    fn next_occurrence(&self, today: Date) -> Result<Option<Self>, String> {
        let Some(rule) = recurrence::rule(&self.text) else {
            return Ok(None);
        };
        let mut next = Self {
            status: "[ ]".into(),
            text: self.text[..self.end_of_words()].to_owned(),
            ..self.clone()
        };
        let moving = [Mark::Due, Mark::Scheduled, Mark::Start];
        let reference = moving
            .iter()
            .find_map(|mark| mark.day(&next.text))
            .unwrap_or(today);
        let shift = recurrence::next(rule, reference, today)?
            .duration_since(reference)
            .as_hours()
            / 24;
        for mark in Mark::ALL {
            match mark.find(&next.text) {
                Some(found) if moving.contains(&mark) => {
                    next.set_day(found.place, dates::shifted(found.day, shift))
                }
                found => next.remove(found.map(|found| found.whole)),
            }
        }
        for (emoji, name) in [("🆔", "id"), ("⛔", "dependsOn")] {
            let marked = next.text.find(emoji).map(|at| {
                let ids = next.text[at + emoji.len()..].trim_start_matches([' ', '\u{fe0f}']);
                at..next.text.len()
                    - ids
                        .trim_start_matches(|c: char| {
                            c.is_ascii_alphanumeric() || "-_,".contains(c)
                        })
                        .len()
            });
            let whole = marked.or_else(|| Some(field(&next.text, name)?.0));
            next.remove(whole.map(|whole| next.text[..whole.start].trim_end().len()..whole.end));
        }
        Ok(Some(next))
    }
}
