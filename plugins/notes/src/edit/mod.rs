//! Turns an edit into the new bytes of a note.

mod diff;
mod fixtures;
mod insert;
mod property;
mod spacing;
mod yaml;

use std::ops::Range;

use serde_json::Value;

use crate::text::{Splice, View, line_at, pages, spliced};

pub enum Edit<'a> {
    Append {
        text: &'a str,
        section: Option<&'a str>,
    },
    Replace {
        old: &'a str,
        text: &'a str,
    },
    ReplaceSection {
        section: &'a str,
        text: &'a str,
    },
    SetProperty {
        key: &'a str,
        value: &'a Value,
    },
    RemoveProperty {
        key: &'a str,
    },
    Rewrite {
        text: &'a str,
    },
}

#[derive(Debug)]
pub struct Edited {
    pub bytes: Vec<u8>,
    /// A short unified diff.
    pub diff: String,
    /// A page of a long note, from 1, that the edit mostly removes.
    pub lost_page: Option<usize>,
}

pub fn apply(bytes: &[u8], edit: &Edit) -> Result<Edited, String> {
    let view = View::new(bytes);
    let note = view.text.as_str();
    let splice = match *edit {
        Edit::Append { text, section } => insert::append(note, &view.adopt(text), section)?,
        Edit::Replace { old, text } => Splice {
            range: only_match(note, &view.adopt(old))?,
            text: view.adopt(text),
        },
        Edit::ReplaceSection { section, text } => {
            insert::replace_section(note, section, &view.adopt(text))?
        }
        Edit::SetProperty { key, value } => property::set(note, &view.adopt(key), value)?,
        Edit::RemoveProperty { key } => property::remove(note, &view.adopt(key))?,
        Edit::Rewrite { text } => {
            // Whether the file has a byte order mark is not the text's to say.
            let bare = text
                .strip_prefix('\u{feff}')
                .filter(|_| !note.starts_with('\u{feff}'));
            Splice {
                range: 0..note.len(),
                text: view.adopt(bare.unwrap_or(text)),
            }
        }
    };
    let splices = diff::narrowed(note, &splice);
    Ok(Edited {
        bytes: view.splice(&splices)?,
        diff: diff::unified(note, &spliced(note, &splices)),
        lost_page: lost_page(note, &splices),
    })
}

fn lost_page(note: &str, splices: &[Splice]) -> Option<usize> {
    let pages = pages(note);
    let is_lost = |page: &Range<usize>| {
        let overlap = |splice: &Splice| {
            splice
                .range
                .end
                .min(page.end)
                .saturating_sub(splice.range.start.max(page.start))
        };
        let near =
            splices[splices.partition_point(|splice| splice.range.end <= page.start)..].iter();
        let near = near.take_while(|splice| splice.range.start < page.end);
        2 * near.map(overlap).sum::<usize>() >= page.len()
    };
    pages
        .iter()
        .position(is_lost)
        .filter(|_| pages.len() > 1)
        .map(|index| index + 1)
}

fn only_match(note: &str, old: &str) -> Result<Range<usize>, String> {
    let Some(first) = old.chars().next() else {
        return Err("`old` is empty. Give the text to replace, or use append".into());
    };
    // Matches may overlap, as `aa` does in `aaa`.
    let next = |&at: &usize| {
        note[at + first.len_utf8()..]
            .find(old)
            .map(|found| at + first.len_utf8() + found)
    };
    let places: Vec<usize> = std::iter::successors(note.find(old), next)
        .take(11)
        .collect();
    match places[..] {
        [at] => Ok(at..at + old.len()),
        [] => Err(
            "`old` was not found in the note. Read the note again and copy the text exactly".into(),
        ),
        _ => {
            let lines: Vec<String> = places
                .iter()
                .take(10)
                .map(|&at| line_at(note, at).to_string())
                .collect();
            let count = if places.len() > 10 {
                "more than 10".into()
            } else {
                places.len().to_string()
            };
            Err(format!(
                "`old` must be unique, but occurs {count} times (lines {}). Add some of the text around it",
                lines.join(", ")
            ))
        }
    }
}
