//! Finds a phrase or a regular expression in text.

use super::regex::BoundedRegex;
use crate::search::{
    Result, Stop,
    analysis::{Class, MARKUP, fold, korean::is_syllable},
};
use std::{cell::LazyCell, sync::Arc};

/// A word this long also finds the words that start with it.
const SHORTEST_PREFIX: usize = 4;

#[derive(Clone, Debug)]
pub enum Pattern {
    /// Without regard to case, accents, width or inline markup.
    Literal {
        typed: String,
        folded: String,
        /// It may not start or end inside a word.
        whole: bool,
    },
    /// Text in the case that it was typed in.
    Cased {
        typed: String,
        is_phrase: bool,
        regex: Arc<BoundedRegex>,
    },
    Regex {
        source: String,
        regex: Arc<BoundedRegex>,
    },
}

/// How much of the words at its ends a text must cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// It may lie inside a word.
    Part,
    /// It starts a word, and ends it too if it is short.
    Word,
    Phrase,
}

impl Pattern {
    pub fn literal(text: &str, extent: Extent) -> Self {
        Self::Literal {
            typed: text.into(),
            folded: folded(text),
            whole: extent != Extent::Part,
        }
    }

    pub fn cased(text: &str, extent: Extent) -> Option<Self> {
        let edge = |c: Option<char>, boundary| {
            if is_letter(c) && extent != Extent::Part {
                boundary
            } else {
                ""
            }
        };
        let is_prefix = extent == Extent::Word && text.chars().count() >= SHORTEST_PREFIX;
        let words: Vec<_> = text.split_whitespace().map(regex_syntax::escape).collect();
        let source = [
            // Not `\b`, which would take a Korean particle or a `_` for a part of the word.
            edge(
                text.trim().chars().next(),
                r"(?:^|[^\p{Latin}\p{Greek}\p{Cyrillic}\d])",
            ),
            &words.join(r"[*`\[\]]*\s[\s*`\[\]]*"),
            edge(
                text.trim().chars().next_back().filter(|_| !is_prefix),
                r"(?:$|[^\p{Latin}\p{Greek}\p{Cyrillic}\d])",
            ),
        ];
        Some(Self::Cased {
            typed: text.into(),
            is_phrase: extent == Extent::Phrase,
            regex: BoundedRegex::new(&source.concat(), true)?.into(),
        })
    }

    /// None if `source` is not a regular expression, or is too large a one.
    pub fn regex(source: &str, match_case: bool) -> Option<Self> {
        Some(Self::Regex {
            source: source.into(),
            regex: BoundedRegex::new(source, match_case)?.into(),
        })
    }

    pub fn typed(&self) -> &str {
        match self {
            Self::Literal { typed, .. } | Self::Cased { typed, .. } => typed,
            Self::Regex { source, .. } => source,
        }
    }

    /// Whether it is all of `text`. A link is also its target's name, without folder, heading or alias.
    pub fn equals(&self, text: &str) -> bool {
        let is_same = |text: &str| match self {
            Self::Literal { folded: own, .. } => *own == folded(text),
            _ => self.typed().trim_matches(MARKUP) == text.trim_matches(MARKUP),
        };
        let inside = text
            .strip_prefix("[[")
            .and_then(|rest| rest.strip_suffix("]]"));
        let target = inside.and_then(|link| link.split(['|', '#']).next());
        is_same(text)
            || target
                .is_some_and(|path| is_same(path) || path.rsplit('/').next().is_some_and(is_same))
    }

    pub fn matches(&self, text: &str, stop: Stop<'_>) -> Result<bool> {
        Ok(self.find(text, stop)?.is_some())
    }

    /// Where the first match starts.
    pub fn find(&self, text: &str, stop: Stop<'_>) -> Result<Option<usize>> {
        let (typed, folded, whole) = match self {
            Self::Regex { regex, .. } => return regex.find(text, stop),
            Self::Cased { typed, regex, .. } => {
                // The match takes in the character before a word.
                let first = typed.trim().chars().take(1).collect::<String>();
                return Ok(regex
                    .find(text, stop)?
                    .map(|at| at + text[at..].find(&first).unwrap_or(0)));
            }
            Self::Literal {
                typed,
                folded,
                whole,
            } if typed.contains("\n\n") || folded.is_empty() => {
                return Ok(find_folded(text, typed, folded, *whole));
            }
            Self::Literal {
                typed,
                folded,
                whole,
            } => (typed, folded, *whole),
        };
        // Folding is slow, so it goes a paragraph at a time and skips those that it can.
        let words = folded.split(|c: char| !c.is_alphanumeric());
        let longest = words.max_by_key(|word| word.len()).unwrap_or_default();
        let mut start = 0;
        for end in memchr::memmem::find_iter(text.as_bytes(), "\n\n").chain([text.len()]) {
            stop.check()?;
            let from = std::mem::replace(&mut start, end);
            let paragraph = &text[from..end];
            let has_word = || {
                let mut letters = paragraph.to_ascii_lowercase().into_bytes();
                letters.retain(|&byte| !MARKUP.contains(&char::from(byte)));
                memchr::memmem::find(&letters, longest.as_bytes()).is_some()
            };
            if (!paragraph.is_ascii() || paragraph.contains(['%', '&', '<']) || has_word())
                && let Some(at) = find_folded(paragraph, typed, folded, whole)
            {
                return Ok(Some(from + at));
            }
        }
        Ok(None)
    }
}

/// Whether `c` is of a script that puts spaces between words.
fn is_letter(c: Option<char>) -> bool {
    c.is_some_and(|c| c.is_alphanumeric() && c < '\u{e00}')
}

/// Where `wanted`, which is `typed` folded, starts in `text`, which is not folded.
fn find_folded(text: &str, typed: &str, wanted: &str, whole: bool) -> Option<usize> {
    let all = folded(text);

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
