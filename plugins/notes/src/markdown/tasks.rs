//! Tasks, with a box or with one of Logseq's words, and when they are due.

use std::ops::Range;

use jiff::civil::Date;

use crate::dates;
use crate::text::line_end;

const OPEN_WORDS: [&str; 7] = [
    "TODO",
    "DOING",
    "NOW",
    "LATER",
    "WAIT",
    "WAITING",
    "IN-PROGRESS",
];
const CLOSED_WORDS: [&str; 3] = ["DONE", "CANCELED", "CANCELLED"];
/// Of the Tasks plugin, Dataview and Logseq. The first that has a day counts.
const DUE_MARKS: [&str; 7] = [
    "📅",
    "📆",
    "🗓",
    "[due::",
    "(due::",
    "DEADLINE:",
    "SCHEDULED:",
];

#[derive(Debug)]
pub struct Task {
    pub done: bool,
    /// From after the box to the end of its item, or to a list inside it.
    pub text: Range<usize>,
}

impl Task {
    /// The task of a list item. Marks such as `/` and `>` are of tasks that are still open.
    pub(super) fn of_item(text: &str, item: Range<usize>) -> Option<Self> {
        let end = line_end(text, item.start);
        let (_, content) = text
            .get(item.start..end)?
            .trim_start()
            .split_once([' ', '\t'])?;
        let content = content.trim_start();
        let (done, rest) = if let Some(boxed) = content.strip_prefix('[') {
            let mut chars = boxed.chars();
            (
                matches!(chars.next()?, 'x' | 'X' | '-'),
                chars.as_str().strip_prefix(']')?,
            )
        } else {
            let word = content.split_whitespace().next()?;
            let done = CLOSED_WORDS.contains(&word);
            (done || OPEN_WORDS.contains(&word)).then_some((done, &content[word.len()..]))?
        };
        rest.chars()
            .next()
            .is_none_or(char::is_whitespace)
            .then(|| Self {
                done,
                text: end - rest.len()..item.end.max(end),
            })
    }

    pub fn due(&self, note: &str) -> Option<Date> {
        let text = &note[self.text.clone()];
        DUE_MARKS
            .iter()
            .find_map(|mark| dates::leading(text.split_once(mark)?.1))
    }
}
