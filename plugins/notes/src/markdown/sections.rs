//! Finds the section that a caller names.

use std::ops::Range;

use super::Heading;
use crate::ids::key;
use crate::text::{composed_line, line_at, shortened};

const LISTED: usize = 30;

pub struct Section {
    /// The heading's lines.
    pub heading: Range<usize>,
    /// What follows, with its subsections.
    pub body: Range<usize>,
}

/// The section called `name`: a heading, `Parent > Heading`, or either with `@LINE` after it.
/// Marks, as in `### Log`, choose between headings of one name.
pub fn find(text: &str, headings: &[Heading], name: &str) -> Result<Section, String> {
    let ancestries = ancestries(headings);
    let is_called = |index: usize, name: &str, by_level: bool| {
        let heading = &headings[index];
        if by_level && level(name).is_some_and(|level| level != heading.level) {
            return false;
        }
        let bare = |name: &str| key(&composed_line(name.trim().trim_start_matches('#')));
        key(&heading.text) == key(&composed_line(name))
            || key(&heading.text) == bare(name)
            || bare(&text[heading.lines.clone()]) == bare(name)
    };
    let called = |name: &str, by_level: bool| -> Vec<usize> {
        let whole: Vec<usize> = (0..headings.len())
            .filter(|&index| is_called(index, name, by_level))
            .collect();
        if !whole.is_empty() {
            return whole;
        }
        let steps: Vec<&str> = name
            .split(if name.contains(" > ") { " > " } else { ">" })
            .collect();
        let follows = |&index: &usize| {
            let mut above = ancestries[index].iter().rev().skip(1);
            let mut steps = steps.iter().rev();
            steps
                .next()
                .is_some_and(|last| is_called(index, last, by_level))
                && steps.all(|step| above.any(|&parent| is_called(parent, step, by_level)))
        };
        (0..headings.len()).filter(follows).collect()
    };
    let matching = |name: &str| match called(name, true) {
        found if found.is_empty() && name.contains('#') => called(name, false),
        found => found,
    };
    let line = |index: usize| line_at(text, headings[index].lines.start);
    let mut found = matching(name);
    if let (true, Some((name, number))) = (found.is_empty(), name.rsplit_once('@')) {
        found = matching(name);
        found.retain(|&index| number.trim().parse() == Ok(line(index)));
    }
    let full_name = |index: usize| {
        ancestries[index]
            .iter()
            .map(|&step| shortened(&headings[step].text, 80))
            .collect::<Vec<_>>()
            .join(" > ")
    };
    match found[..] {
        [index] => {
            let heading = &headings[index];
            let next = headings[index + 1..]
                .iter()
                .find(|next| next.level <= heading.level);
            let end = next
                .map_or(text.len(), |next| next.lines.start)
                .max(heading.lines.end);
            Ok(Section {
                heading: heading.lines.clone(),
                body: heading.lines.end..end,
            })
        }
        [] if headings.is_empty() => Err(format!(
            "there is no section {name:?}: the note has no headings"
        )),
        [] => {
            let all: Vec<String> = (0..headings.len().min(LISTED)).map(full_name).collect();
            Err(format!(
                "there is no section {name:?}. The note has: {}",
                all.join("; ")
            ))
        }
        _ => {
            let choice = |&index: &usize| match full_name(index) {
                name if matching(&name).len() == 1 => name,
                name => format!("{name} @{}", line(index)),
            };
            let choices: Vec<String> = found.iter().take(LISTED).map(choice).collect();
            Err(format!(
                "{} sections are called {name:?}. Name one of: {}",
                found.len(),
                choices.join("; ")
            ))
        }
    }
}

/// The level that the marks before `name` stand for.
fn level(name: &str) -> Option<usize> {
    let (marks, _) = name.trim_start().split_once(' ')?;
    marks
        .bytes()
        .all(|mark| mark == b'#')
        .then_some(marks.len())
}

/// For each heading, its ancestors and itself.
fn ancestries(headings: &[Heading]) -> Vec<Vec<usize>> {
    let mut trail: Vec<usize> = Vec::new();
    let step = |(index, heading): (usize, &Heading)| {
        trail.retain(|&parent| headings[parent].level < heading.level);
        trail.push(index);
        trail.clone()
    };
    headings.iter().enumerate().map(step).collect()
}
