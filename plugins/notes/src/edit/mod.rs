//! Turns an edit into the new bytes of a note.

mod diff;
mod property;
mod yaml;

use std::ops::Range;

use serde_json::Value;

use crate::markdown::{Structure, sections};
use crate::text::{Splice, View, line_at, line_end, pages, spliced};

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
        Edit::Append { text, section } => append(note, &view.adopt(text), section)?,
        Edit::Replace { old, text } => Splice {
            range: only_match(note, &view.adopt(old))?,
            text: view.adopt(text),
        },
        Edit::ReplaceSection { section, text } => {
            replace_section(note, section, &view.adopt(text))?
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
        2 * splices.iter().map(overlap).sum::<usize>() >= page.len()
    };
    pages
        .iter()
        .position(is_lost)
        .filter(|_| pages.len() > 1)
        .map(|index| index + 1)
}

fn append(note: &str, text: &str, section: Option<&str>) -> Result<Splice, String> {
    if text.is_empty() {
        return Err("`text` is empty, so there is nothing to append".into());
    }
    let at = match section {
        Some(name) => {
            written_part(
                note,
                sections::find(note, &Structure::parse(note).headings, name)?.body,
            )
            .end
        }
        None => note.len(),
    };
    Ok(whole_lines(note, at..at, text))
}

fn replace_section(note: &str, name: &str, text: &str) -> Result<Splice, String> {
    let section = sections::find(note, &Structure::parse(note).headings, name)?;
    // A section is read with its heading, so it often comes back with it.
    let heading = note[section.heading.clone()].trim_end();
    if text.strip_prefix(heading).is_some_and(|rest| {
        rest.lines()
            .next()
            .is_none_or(|line| line.trim().is_empty())
    }) {
        let whole = section.heading.start..section.body.end;
        let has_own_gap = text.ends_with('\n')
            && text[..text.len() - 1]
                .trim_end_matches([' ', '\t'])
                .ends_with('\n');
        let end = if has_own_gap {
            whole.end
        } else {
            written_part(note, whole.clone()).end
        };
        return Ok(whole_lines(note, whole.start..end, text));
    }
    let mut range = written_part(note, section.body.clone());
    if text.starts_with('\n') {
        range.start = section.body.start;
    }
    if text.ends_with("\n\n") {
        range.end = section.body.end;
    }
    Ok(whole_lines(note, range, text))
}

/// `lines` without the blank lines at either end.
fn written_part(note: &str, lines: Range<usize>) -> Range<usize> {
    let text = &note[lines.clone()];
    if text.trim().is_empty() {
        return lines.start..lines.start;
    }
    let blank = &text[..text.len() - text.trim_start().len()];
    lines.start + blank.rfind('\n').map_or(0, |at| at + 1)
        ..line_end(note, lines.start + text.trim_end().len())
}

/// Puts `text` at `range` so that it runs into neither the line before nor the one after.
fn whole_lines(note: &str, range: Range<usize>, text: &str) -> Splice {
    let ends_line = |text: &str| text.is_empty() || text.ends_with('\n');
    let mut text = text.to_owned();
    if !text.is_empty() {
        if !ends_line(&note[..range.start]) && !text.starts_with('\n') {
            text.insert(0, '\n');
        }
        if !ends_line(&text) && ends_line(&note[..range.end]) {
            text.push('\n');
        }
        // An underlined heading would take the line above it in.
        let mut following = note[range.end..].lines();
        let is_words = following
            .next()
            .is_some_and(|line| !line.trim().is_empty() && !line.starts_with('#'));
        if is_words
            && !text.ends_with("\n\n")
            && following
                .next()
                .is_some_and(|line| line.starts_with(['=', '-']))
        {
            text.push('\n');
        }
    }
    Splice { range, text }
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
