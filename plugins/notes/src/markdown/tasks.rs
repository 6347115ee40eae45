//! Tasks, with a box or with one of Logseq's words.

use std::ops::Range;

use crate::text::{composed_line, line_end};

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
#[derive(Debug)]
pub struct Task {
    pub done: bool,
    /// Its box, or its word.
    pub status: Range<usize>,
    /// From after the box to the end of its item, or to a list inside it.
    pub text: Range<usize>,
}

impl Task {
    /// The task of a list item. Marks such as `/` and `>` are of tasks that are still open.
    pub(super) fn of_item(text: &str, item: Range<usize>) -> Option<Self> {
        // After a tab, the parser's item starts on the line before.
        let start =
            item.start + text[item.clone()].find(|c: char| !c.is_whitespace() && c != '>')?;
        let end = line_end(text, start);
        let (_, content) = text[start..end].split_once([' ', '\t'])?;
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
                status: end - content.len()..end - rest.len(),
                text: end - rest.len()..item.end.max(end),
            })
    }

    /// On one line, without the marks of a quote that it stands in.
    pub fn words(&self, note: &str) -> String {
        let mut lines = note[self.text.clone()].lines();
        let first = lines.next().into_iter();
        let lines = first.chain(lines.map(|line| line.trim_start_matches([' ', '\t', '>'])));
        composed_line(&lines.collect::<Vec<_>>().join(" "))
    }
}
