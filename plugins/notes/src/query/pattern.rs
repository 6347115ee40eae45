//! Finds a phrase or a regular expression in text.

use std::cell::LazyCell;

use regex::{Regex, RegexBuilder};

use crate::terms::korean::is_syllable;
use crate::terms::{Class, fold};
use crate::text::composed;

/// What a phrase looks past.
const MARKUP: [char; 4] = ['*', '`', '[', ']'];

#[derive(Clone, Debug)]
pub enum Pattern {
    Literal {
        typed: String,
        folded: String,
        /// It may not start or end inside a word.
        whole: bool,
    },
    Regex(Regex),
}

impl Pattern {
    /// Matches anywhere, even inside a word.
    pub fn part(text: &str) -> Self {
        Self::Literal {
            typed: text.to_owned(),
            folded: folded(text),
            whole: false,
        }
    }

    /// Matches whole words, in this order.
    pub fn phrase(text: &str) -> Self {
        Self::Literal {
            typed: text.to_owned(),
            folded: folded(text),
            whole: true,
        }
    }

    /// None if `source` is not a regular expression, or is too large a one.
    pub fn regex(source: &str) -> Option<Self> {
        let mut builder = RegexBuilder::new(&composed(source));
        builder
            .case_insensitive(true)
            .multi_line(true)
            .crlf(true)
            .nest_limit(50);
        builder.build().ok().map(Self::Regex)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// Where the first match starts. For a regular expression in decomposed text, where its line does.
    pub fn find(&self, text: &str) -> Option<usize> {
        match self {
            Self::Regex(regex) => regex.find(text).map(|found| found.start()).or_else(|| {
                let std::borrow::Cow::Owned(whole) = composed(text) else {
                    return None;
                };
                let lines = whole[..regex.find(&whole)?.start()].matches('\n').count();
                Some(text.split_inclusive('\n').take(lines).map(str::len).sum())
            }),
            Self::Literal {
                typed,
                folded,
                whole,
            } if typed.contains("\n\n") || folded.is_empty() => {
                find_folded(text, typed, folded, *whole)
            }
            Self::Literal {
                typed,
                folded,
                whole,
            } => {
                // Folding is slow, so it goes a paragraph at a time and skips those that it can.
                let words = folded.split(|c: char| !c.is_alphanumeric());
                let longest = words.max_by_key(|word| word.len()).unwrap_or_default();
                let mut start = 0;
                let ends = memchr::memmem::find_iter(text.as_bytes(), "\n\n");
                ends.chain([text.len()]).find_map(|end| {
                    let from = std::mem::replace(&mut start, end);
                    let paragraph = &text[from..end];
                    let has_word = || {
                        let mut letters = paragraph.to_ascii_lowercase().into_bytes();
                        letters.retain(|&byte| !MARKUP.contains(&char::from(byte)));
                        memchr::memmem::find(&letters, longest.as_bytes()).is_some()
                    };
                    if paragraph.is_ascii() && !has_word() {
                        return None;
                    }
                    find_folded(paragraph, typed, folded, *whole).map(|at| from + at)
                })
            }
        }
    }
}

/// Where `wanted`, which is `typed` folded, starts in `text`, which is not folded.
fn find_folded(text: &str, typed: &str, wanted: &str, whole: bool) -> Option<usize> {
    let all = folded(text);
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{e00}');
    let splits_word =
        |at: usize| is_letter(all[..at].chars().next_back()) && is_letter(all[at..].chars().next());
    let mut starts = all.match_indices(wanted).map(|(at, _)| at);
    // Korean spacing is free from the start of a word on: 사회 의견 does not hold 회의.
    let spaces = LazyCell::new(|| (korean_spaces(text), korean_spaces(typed)));
    let joins_strangers = |at: usize| {
        if !all[..at].ends_with(is_syllable) || !wanted.starts_with(is_syllable) {
            return false;
        }
        let (in_text, in_typed) = &*spaces;
        let from_here = &in_text[in_text.partition_point(|&space| space < at)..];
        from_here.first() != Some(&at)
            && from_here
                .iter()
                .take_while(|&&space| space < at + wanted.len())
                .any(|space| !in_typed.contains(&(space - at)))
    };
    let found = starts.find(|&at| {
        (!whole || !splits_word(at) && !splits_word(at + wanted.len())) && !joins_strangers(at)
    })?;
    let (mut length, mut source) = (0, 0);
    plain(text, |c, start, _| {
        if length <= found {
            source = start;
        }
        length += c.len_utf8();
    });
    Some(source)
}

fn folded(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    plain(text, |c, _, _| result.push(c));
    result
}

/// The places in folded `text` where a space between Korean words was left out.
fn korean_spaces(text: &str) -> Vec<usize> {
    let (mut spaces, mut length) = (Vec::new(), 0);
    plain(text, |c, _, is_joined| {
        spaces.extend((is_joined && is_syllable(c)).then_some(length));
        length += c.len_utf8();
    });
    spaces
}

/// Folds `text` without inline markup, with single spaces, and with none where spacing is free.
/// `emit` gets each character, where it came from, and whether a space before it was left out.
fn plain(text: &str, mut emit: impl FnMut(char, usize, bool)) {
    let (mut last, mut is_after_space) = (None, false);
    fold(text, |c, class, start, _| {
        if class == Class::Gap && c.is_whitespace() {
            is_after_space = true;
        } else if !MARKUP.contains(&c) {
            let is_free = last == Some(class) && matches!(class, Class::Hangul | Class::Cjk);
            if is_after_space && last.is_some() && !is_free {
                emit(' ', start, false);
            }
            emit(c, start, is_after_space && is_free);
            (last, is_after_space) = (Some(class), false);
        }
    });
}
