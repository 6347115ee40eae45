//! Finds names in a note's prose.

use super::Structure;
use crate::text::line_start;

/// More in one note tell nothing new.
const MOST: usize = 50;

/// Where one of `names` stands as a word of its own, once for each line. Links, tags, code and properties do not count.
pub fn find(text: &str, names: &[&str]) -> Vec<usize> {
    let (note, lowered) = (Structure::parse(text), lowered(text));
    let links = note.all_links().map(|link| link.whole.clone());
    let marked = Vec::from_iter(links.chain(note.code.iter().chain(&note.tag_places).cloned()));
    let mut places = Vec::new();
    for name in names.iter().map(|name| self::lowered(name)) {
        let is_free = |&at: &usize| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let word = before
                .rsplit(char::is_whitespace)
                .next()
                .unwrap_or_default();
            // A Korean word takes its particles at its end, and Chinese and Japanese have no spaces.
            let is_joined_before = before.ends_with(|c| is_spaced(c) || is_hangul(c))
                && name.starts_with(|c| is_spaced(c) || is_hangul(c));
            let is_joined_after = after.starts_with(is_spaced) && name.ends_with(is_spaced);
            let is_in_label = before
                .rfind('[')
                .is_some_and(|open| !before[open..].contains([']', '\n']))
                && after
                    .split('\n')
                    .next()
                    .is_some_and(|rest| rest.contains("]("));
            at >= note.body
                && !is_joined_before
                && !is_joined_after
                && !is_in_label
                && !word.contains("://")
                && !marked.iter().any(|range| range.contains(&at))
        };
        places.extend(
            lowered
                .match_indices(&name)
                .map(|(at, _)| at)
                .filter(is_free)
                .take(MOST),
        );
    }
    places.sort_unstable();
    places.dedup_by_key(|at| line_start(text, *at));
    places
}

/// With the same offsets.
fn lowered(text: &str) -> String {
    text.chars()
        .map(|c| {
            c.to_lowercase()
                .next()
                .filter(|lower| lower.len_utf8() == c.len_utf8())
                .unwrap_or(c)
        })
        .collect()
}

/// Whether it is a letter or a digit of a script that has spaces around each word.
fn is_spaced(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{e00}'
}

fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}
