//! What the index keeps of one note.

use std::fmt::Write;

use super::postings::{Doc, Posting, Profile, zone_width};
use super::segment::Segment;
use crate::ids::{file_name, key, stem};
use crate::links::name_key;
use crate::markdown::{Structure, TitleSource};
use crate::terms::{Kind, folded, inflection, squeezed, terms};
use crate::text::{Decoded, first_chars, one_line, shortened};

const LONGEST_FACT: usize = 500;
const LONGEST_OUTLINE: usize = 256 * 1024;

/// Facts about a note are terms too. A control character in front keeps them apart from words.
#[derive(Clone, Copy)]
pub enum Fact {
    FileName = 1,
    Alias,
    /// A title, an alias or a file name, with only its letters.
    WholeName,
    /// A tag folded, a NUL, and its spelling.
    Tag,
    /// A property's key folded, a NUL, and one of its values.
    Property,
    /// The file name that a link ends in.
    LinksTo,
    /// The note has tasks that are `open`, or `done`.
    Task,
}

impl Fact {
    pub fn term(self, text: &str) -> String {
        format!(
            "{}{}",
            char::from(self as u8),
            first_chars(text, LONGEST_FACT)
        )
    }
}

pub struct Document {
    pub title: String,
    /// A line for each heading: its offset, a space, and its text.
    pub outline: String,
    pub profile: Profile,
    pub length: usize,
    /// The end of its text was left out.
    pub is_cut: bool,
}

impl Document {
    /// Reads a note, and adds its terms to `segment`.
    pub fn index(doc: Doc, path: &str, bytes: &[u8], segment: &mut Segment) -> Self {
        let text = Decoded::new(bytes).into_lines();
        let note = Structure::parse(&text);
        let name = file_name(stem(path).unwrap_or(path));
        let title = note.title(&text, name);

        let width = zone_width(text.len());
        let (mut words, mut english) = (0, 0);
        terms(&text, |term, kind, at| {
            if segment.is_bursting() {
                return;
            }
            if kind == Kind::Word {
                words += 1;
                english += usize::from(inflection::marks_english(term));
            }
            segment.add(
                term,
                Posting {
                    doc,
                    count: u8::from(kind != Kind::Bridge),
                    zones: 1 << (at / width),
                },
            );
        });

        let is_cut = segment.is_bursting();
        let mut flag = |text: &str, count: u8| {
            terms(text, |term, _, _| {
                segment.add(
                    term,
                    Posting {
                        doc,
                        count,
                        zones: 0,
                    },
                )
            })
        };
        let aliases = note.aliases();
        let mut names: Vec<&str> = aliases.iter().map(String::as_str).chain([name]).collect();
        match title.source {
            TitleSource::Named => names.push(&title.text),
            TitleSource::Line => flag(&title.text, Posting::HEADING),
            TitleSource::Excerpt => {}
        }
        names.iter().for_each(|name| flag(name, Posting::NAME));
        note.tags.iter().for_each(|tag| flag(tag, Posting::HEADING));
        let mut outline = String::new();
        for heading in &note.headings {
            if outline.len() > LONGEST_OUTLINE {
                let _ = writeln!(outline, "{} ", heading.lines.start);
                break;
            }
            flag(&heading.text, Posting::HEADING);
            let _ = writeln!(
                outline,
                "{} {}",
                heading.lines.start,
                shortened(&heading.text, 120)
            );
        }

        let mut state = |fact: Fact, text: &str| {
            segment.add(
                &fact.term(text),
                Posting {
                    doc,
                    count: 1,
                    zones: 0,
                },
            )
        };
        state(Fact::FileName, &name_key(path));
        aliases
            .iter()
            .for_each(|alias| state(Fact::Alias, &key(alias)));
        names
            .iter()
            .for_each(|name| state(Fact::WholeName, &squeezed(name)));
        note.tags
            .iter()
            .for_each(|tag| state(Fact::Tag, &format!("{}\0{tag}", folded(tag))));
        note.links
            .iter()
            .for_each(|link| state(Fact::LinksTo, &name_key(&link.path)));
        note.tasks
            .iter()
            .for_each(|task| state(Fact::Task, if task.done { "done" } else { "open" }));
        for property in &note.properties {
            for value in property
                .values
                .iter()
                .map(String::as_str)
                .chain(property.values.is_empty().then_some(""))
            {
                state(
                    Fact::Property,
                    &format!("{}\0{}", folded(&property.key), one_line(value)),
                );
            }
        }
        let profile = Profile::new(text.len(), english * 50 > words);
        Self {
            title: title.text,
            outline,
            profile,
            length: text.len(),
            is_cut,
        }
    }
}

/// The heading in `outline` that `offset` stands under.
pub fn heading_at(outline: &str, offset: usize) -> Option<&str> {
    let headings = outline.lines().filter_map(|line| line.split_once(' '));
    headings
        .take_while(|(start, _)| start.parse().is_ok_and(|start: usize| start <= offset))
        .last()
        .map(|(_, text)| text)
        .filter(|text| !text.is_empty())
}
