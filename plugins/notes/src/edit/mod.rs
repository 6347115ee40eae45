//! Turns an edit into the new bytes of a note.

mod diff;
mod field;
pub mod guard;
mod insert;
mod list;
mod preserved;
mod property;
pub mod section;
mod spacing;
pub mod tags;
pub mod task;
mod yaml;

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::Value;

pub use diff::{narrowed, unified};
pub use property::merged;
use property::own_key;
pub use yaml::as_list;

use crate::ids::key as folded;
use crate::markdown::Structure;
use crate::markdown::front_matter::{FrontMatter, parse};
use crate::text::{Placeholders, Splice, View, composed, line_at, pages, spliced};

const EMPTY: &str = "`old` is empty. Give the text to replace, or use append";
const NOT_FOUND: &str =
    "`old` was not found in the note. Read the note again and copy the text exactly";

pub enum Edit<'a> {
    Prepend {
        text: &'a str,
        section: Option<&'a str>,
    },
    ReplaceAll {
        old: &'a str,
        text: &'a str,
    },
    AddTag {
        tag: &'a str,
    },
    RemoveTag {
        tag: &'a str,
    },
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
    AddToList {
        key: &'a str,
        value: &'a Value,
    },
    RemoveFromList {
        key: &'a str,
        value: &'a Value,
    },
    RenameHeading {
        section: &'a str,
        text: &'a str,
    },
    Task(task::Change<'a>),
    Rewrite {
        text: &'a str,
    },
}

impl Edit<'_> {
    /// Whether `note` has what the edit would replace or remove. Among many notes, those without it are passed over.
    pub fn finds_its_target(&self, bytes: &[u8]) -> bool {
        let note = || View::new(bytes).text;
        match *self {
            Self::Replace { old, .. } | Self::ReplaceAll { old, .. } => {
                note().contains(&*composed(&old.replace("\r\n", "\n")))
            }
            Self::RemoveTag { tag } => Structure::parse(&note())
                .tags
                .iter()
                .any(|own| folded(own) == folded(&tags::bare(tag))),
            Self::RemoveProperty { key } => {
                let note = note();
                let parsed = Structure::parse(&note);
                own_key(&note, &composed(key)).map_or(true, |key| {
                    parsed.properties.iter().any(|own| own.key == key)
                        || !field::called(&parsed, &key).is_empty()
                })
            }
            _ => true,
        }
    }
}

#[derive(Debug)]
pub struct Edited {
    pub bytes: Vec<u8>,
    /// A short unified diff.
    pub diff: String,
    /// A page of a long note, from 1, that a rewrite mostly removes.
    pub lost_page: Option<usize>,
    /// What the caller should know about the result.
    pub notices: Vec<String>,
    /// The headings and blocks that links can no longer name.
    pub lost_anchors: Vec<String>,
}

/// Whether YAML takes `text` for that text wherever it stands.
pub fn is_plain_in_yaml(text: &str) -> bool {
    yaml::scalar(text) == text
}

/// `note` with a property set to just this value.
pub fn with_property(note: &str, key: &str, value: &Value) -> Result<String, String> {
    let view = View::new(note.as_bytes());
    let bytes = view.splice(&[property::set_exactly(&view.text, key, value)?])?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The file with `text` as its view. What has not changed keeps its stored form.
pub fn with_text(view: &View, text: String) -> Result<Vec<u8>, String> {
    view.splice(&narrowed(
        &view.text,
        &Splice {
            range: 0..view.text.len(),
            text,
        },
    ))
}

/// The edit of a Markdown note.
pub fn apply(bytes: &[u8], edit: &Edit) -> Result<Edited, String> {
    edited(bytes, edit, true)
}

/// The edit of a canvas or a base, which has none of Markdown's parts.
pub fn apply_to_data(bytes: &[u8], edit: &Edit) -> Result<Edited, String> {
    edited(bytes, edit, false)
}

fn edited(bytes: &[u8], edit: &Edit, is_markdown: bool) -> Result<Edited, String> {
    let view = View::new(bytes);
    // The edit is made to the note as it was read, with placeholders.
    let mut placeholders = Placeholders::default();
    let note = placeholders.shorten(&view.text);
    let mut adopt = |text: &str| placeholders.shorten(&view.adopt(text)).into_owned();
    let (splices, notices) = match is_markdown {
        true => guarded(&note, edit, &mut adopt)?,
        false => (splices(&note, edit, &mut adopt)?, Vec::new()),
    };
    let splices: Vec<_> = splices
        .iter()
        .flat_map(|splice| diff::narrowed(&note, splice))
        .collect();
    let after = spliced(&note, &splices);
    check_placeholders(&note, &after, edit, &mut placeholders)?;
    let bytes = if placeholders.is_empty() {
        view.splice(&splices)?
    } else {
        with_text(&view, placeholders.restore(&after))?
    };
    let body = FrontMatter::find(&note).map_or(0, |front| front.end);
    Ok(Edited {
        bytes,
        diff: diff::unified(&note, &after),
        lost_page: matches!(edit, Edit::Rewrite { .. })
            .then(|| lost_page(&note, &splices))
            .flatten(),
        lost_anchors: if is_markdown
            && splices
                .iter()
                .any(|splice| !splice.range.is_empty() && splice.range.end > body)
        {
            lost_anchors(&note, &after)
        } else {
            Vec::new()
        },
        notices,
    })
}

/// The splices of an edit that has passed the guard, and the guard's notices.
fn guarded(
    note: &str,
    edit: &Edit,
    adopt: &mut dyn FnMut(&str) -> String,
) -> Result<(Vec<Splice>, Vec<String>), String> {
    if let Edit::Append { text, section } | Edit::Prepend { text, section } = *edit
        && let text = adopt(text)
        && let Some(front) = FrontMatter::find(&text)
        && parse(&text[front.yaml]).is_ok_and(|properties| !properties.is_empty())
    {
        // The properties of added text join those of the note, in place of making a second block.
        let (mut after, text) = (merged(note, &text, false)?, &text[front.end..]);
        let (mut notices, appends) = (Vec::new(), matches!(edit, Edit::Append { .. }));
        if !text.trim().is_empty() {
            let splices = [if appends {
                insert::append
            } else {
                insert::prepend
            }(&after, text, section)?];
            let merged = std::mem::take(&mut after);
            after = spliced(&merged, &splices);
            notices = guard::check(&merged, &after, &splices, false)?;
        }
        return Ok((
            vec![Splice {
                range: 0..note.len(),
                text: after,
            }],
            notices,
        ));
    }
    let splices = splices(note, edit, adopt)?;
    let is_free = matches!(
        edit,
        Edit::Replace { .. } | Edit::ReplaceAll { .. } | Edit::Rewrite { .. } | Edit::Task(_)
    );
    let notices = guard::check(note, &spliced(note, &splices), &splices, is_free)?;
    Ok((splices, notices))
}

/// `adopt` puts a caller's text in the form of `note`.
fn splices(
    note: &str,
    edit: &Edit,
    adopt: &mut dyn FnMut(&str) -> String,
) -> Result<Vec<Splice>, String> {
    let splice = match *edit {
        Edit::Append { text, section } => insert::append(note, &adopt(text), section)?,
        Edit::Prepend { text, section } => insert::prepend(note, &adopt(text), section)?,
        Edit::Replace { old, text } => Splice {
            range: only_match(note, &adopt(old))?,
            text: adopt(text),
        },
        Edit::ReplaceAll { old, text } => return every_match(note, &adopt(old), &adopt(text)),
        Edit::ReplaceSection { section, text } => {
            insert::replace_section(note, section, &adopt(text))?
        }
        Edit::SetProperty { key, value } => {
            let key = &own_key(note, &adopt(key))?;
            return Ok(match field::set(note, key, value)? {
                Some(in_text) => vec![in_text],
                // A second value in the text would contradict the new one.
                None => [
                    vec![property::set(note, key, value)?],
                    field::remove(note, key),
                ]
                .concat(),
            });
        }
        Edit::RemoveProperty { key } => {
            let key = &own_key(note, &adopt(key))?;
            let in_text = field::remove(note, key);
            let is_in_front = property::entry(note, key).is_ok_and(|entry| entry.is_some());
            let in_front = (is_in_front || in_text.is_empty()).then(|| property::remove(note, key));
            return Ok(in_front.transpose()?.into_iter().chain(in_text).collect());
        }
        Edit::AddToList { key, value } | Edit::RemoveFromList { key, value } => {
            let key = &own_key(note, &adopt(key))?;
            return list::changed(
                note,
                key,
                list::given(key, value),
                matches!(edit, Edit::AddToList { .. }),
            );
        }
        Edit::RenameHeading { section, text } => {
            section::rename_heading(note, section, &adopt(text))?
        }
        Edit::Task(ref change) => task::changed(note, change)?,
        Edit::AddTag { tag } => return tags::add(note, &adopt(tag)),
        Edit::RemoveTag { tag } => return tags::remove(note, &adopt(tag)),
        Edit::Rewrite { text } => {
            // Whether the file has a byte order mark is not the text's to say.
            let bare = text
                .strip_prefix('\u{feff}')
                .filter(|_| !note.starts_with('\u{feff}'));
            Splice {
                range: 0..note.len(),
                text: adopt(bare.unwrap_or(text)),
            }
        }
    };
    Ok(vec![splice])
}

/// Embedded data goes only when `old` names it, and a placeholder is never written in its place.
fn check_placeholders(
    note: &str,
    after: &str,
    edit: &Edit,
    placeholders: &mut Placeholders,
) -> Result<(), String> {
    let named = match *edit {
        Edit::Replace { old, .. } | Edit::ReplaceAll { old, .. } => placeholders.shorten(old),
        _ => "".into(),
    };
    let had: FxHashSet<&str> = Placeholders::within(note).collect();
    let has: FxHashSet<&str> = Placeholders::within(after).collect();
    if let Some(lost) = had
        .difference(&has)
        .find(|&&lost| placeholders.knows(lost) && !named.contains(lost))
    {
        return Err(format!(
            "this would lose the embedded file that is shown as `data:…{lost}`. Keep that placeholder in the text, or first remove it with replace"
        ));
    }
    match has.difference(&had).find(|new| !placeholders.knows(new)) {
        Some(foreign) => Err(format!(
            "`data:…{foreign}` stands for a file that is embedded in another note. Leave it out, or link to that note"
        )),
        None => Ok(()),
    }
}

fn lost_anchors(note: &str, after: &str) -> Vec<String> {
    let (mut had, has) = (
        Structure::parse(note).anchors(note),
        Structure::parse(after).anchors(after),
    );
    had.retain(|anchor| has.binary_search(anchor).is_err());
    had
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

fn every_match(note: &str, old: &str, text: &str) -> Result<Vec<Splice>, String> {
    if old.is_empty() {
        return Err(EMPTY.into());
    }
    let splice = |(at, _)| Splice {
        range: at..at + old.len(),
        text: text.to_owned(),
    };
    let splices: Vec<_> = note.match_indices(old).map(splice).collect();
    if splices.is_empty() {
        Err(NOT_FOUND.into())
    } else {
        Ok(splices)
    }
}

fn only_match(note: &str, old: &str) -> Result<Range<usize>, String> {
    let Some(first) = old.chars().next() else {
        return Err(EMPTY.into());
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
        [] => Err(NOT_FOUND.into()),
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
                "`old` must be unique, but occurs {count} times (lines {}). Add some of the text around it, or pass `all`",
                lines.join(", ")
            ))
        }
    }
}
