//! Finds the sentence of a document that best fits a query, and the snippet that shows it.

use crate::search::{
    Body,
    analysis::{Kind, terms},
    text::{first_chars, line_start, one_line},
    weights::{IN_ORDER, OWN_WORDS, OWN_WORDS_IN_FRONT_MATTER},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

const LONGEST_SENTENCE: usize = 600;
/// The bytes in a line that an editor has wrapped.
const SHORTEST_WRAPPED: usize = 50;
const LONGEST_WRAPPED: usize = 160;
const SNIPPET_BYTES: usize = 360;
const SNIPPET_CHARS: usize = 240;
/// How much of its sentence a snippet shows before the match.
const LEAD_BYTES: usize = 130;

/// For each spelling that a query looks for: the place of its term in the query, and its weight.
pub type Wanted<'a> = FxHashMap<&'a str, (usize, f32)>;

#[derive(Clone, Copy, Debug)]
pub struct Passage {
    /// Where the weightiest match in the sentence is.
    pub spot: usize,
    /// The weight of the terms in the sentence, with more for those in the query's order.
    pub score: f32,
}

/// The best sentence in `region`. `named` is what each term has earned by being in the document's name,
/// which speaks for every sentence.
pub fn best(body: &Body, region: Range<usize>, wanted: &Wanted, named: &[f32]) -> Option<Passage> {
    let text = body.text.as_str();
    let start = sentence_start(
        text,
        text.floor_char_boundary(region.start),
        LONGEST_SENTENCE / 3,
    );
    let end = text.ceil_char_boundary(region.end.saturating_add(LONGEST_SENTENCE / 4));
    let mut found: Vec<(usize, usize, f32, f32)> = Vec::new();
    let mut before: Option<(usize, f32)> = None;
    terms(&text[start..end], |term, kind, at| {
        let here = wanted.get(term).copied();
        if let Some((place, weight)) = here {
            let follows = before.filter(|&(earlier, _)| kind == Kind::Word && earlier + 1 == place);
            found.push((
                start + at,
                place,
                weight,
                follows.map_or(0.0, |(_, earlier)| IN_ORDER * (weight + earlier) / 2.0),
            ));
        }
        if kind == Kind::Word {
            before = here;
        }
    });

    let front_matter = body.front_matter_end();
    let mut best: Option<(f32, Passage)> = None;
    let mut earned = vec![0.0_f32; named.len()];
    let mut rest = &found[..];
    while let Some(&(first, ..)) = rest.first() {
        let limit = sentence_end(text, text.floor_char_boundary(first));
        let sentence;
        (sentence, rest) = rest.split_at(
            rest.iter()
                .position(|one| one.0 >= limit)
                .unwrap_or(rest.len())
                .max(1),
        );
        earned.fill(0.0);
        let mut heaviest = (0.0, first);
        for &(at, place, weight, bonus) in sentence {
            earned[place] = earned[place].max(weight + bonus);
            if weight > heaviest.0 {
                heaviest = (weight, at);
            }
        }
        let score: f32 = earned
            .iter()
            .zip(named)
            .map(|(here, named)| here.max(*named))
            .sum();
        // Of two that score alike, show the one that has the words itself, in the document's body.
        let preference = score
            + earned.iter().sum::<f32>()
                * if first < front_matter {
                    OWN_WORDS_IN_FRONT_MATTER
                } else {
                    OWN_WORDS
                };
        if best.is_none_or(|(most, _)| preference > most) {
            best = Some((
                preference,
                Passage {
                    spot: text.floor_char_boundary(heaviest.1),
                    score,
                },
            ));
        }
    }
    best.map(|(_, passage)| passage)
}

/// Where to show a passage from: its best sentence if the query has a word in it, or else its start.
pub fn within(body: &Body, range: Range<usize>, wanted: &Wanted, named: &[f32]) -> usize {
    let start = body.text.floor_char_boundary(range.start);
    let found = (range.len() > SNIPPET_BYTES).then(|| best(body, start..range.end, wanted, named));
    found
        .flatten()
        .map(|found| found.spot)
        .filter(|spot| range.contains(spot))
        .unwrap_or(start)
}

/// Whether a sentence ends just before `at`.
fn is_boundary(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    match before.as_bytes() {
        [.., b'\n'] => !after.starts_with(char::is_lowercase) || !is_wrapped(&before[..at - 1]),
        [.., b' ', initial, b'.', b' '] if initial.is_ascii_uppercase() => false,
        [.., b'.' | b'!' | b'?', b' '] => !after.starts_with(char::is_lowercase),
        [.., last] if *last >= 0x80 => before.ends_with(['。', '！', '？', '।']),
        _ => false,
    }
}

/// Whether the last line of `text` looks like prose that an editor wrapped.
fn is_wrapped(text: &str) -> bool {
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_WRAPPED + 4))..];
    let line = &tail[line_start(tail, tail.len())..];
    let is_property = line
        .split(' ')
        .next()
        .is_some_and(|word| word.ends_with(':'));
    (SHORTEST_WRAPPED..LONGEST_WRAPPED).contains(&line.len())
        && !line.starts_with('#')
        && !is_property
}

/// Where the sentence at `at` starts, or else a word about `reach` bytes before it.
fn sentence_start(text: &str, at: usize, reach: usize) -> usize {
    let earliest = text.ceil_char_boundary(at.saturating_sub(reach));
    let start = (earliest..=at)
        .rev()
        .find(|&at| at == 0 || text.is_char_boundary(at) && is_boundary(text, at));
    start.unwrap_or_else(|| {
        text[earliest..at]
            .find(' ')
            .map_or(earliest, |space| earliest + space + 1)
    })
}

fn sentence_end(text: &str, at: usize) -> usize {
    let latest = (at + LONGEST_SENTENCE).min(text.len());
    (at + 1..latest)
        .find(|&at| text.is_char_boundary(at) && is_boundary(text, at))
        .unwrap_or(latest)
}

/// Where a document's own words start.
pub fn opening(body: &Body) -> usize {
    let (text, end) = (&body.text, body.front_matter_end());
    let first_word = || text.find(char::is_alphanumeric).unwrap_or(0);
    text[end..]
        .find(|c: char| !c.is_whitespace())
        .map_or_else(first_word, |at| end + at)
}

/// The text around `spot`, on one line.
pub fn snippet(body: &Body, spot: usize) -> String {
    let text = body.text.as_str();
    let start = sentence_start(text, spot, LEAD_BYTES);
    let mut end = text.floor_char_boundary(start + SNIPPET_BYTES);
    end = start + first_chars(&text[start..end], SNIPPET_CHARS).len();
    let mut is_cut = end < text.trim_end().len();
    // The next section starts another subject, unless all that matched is a heading.
    let (here, next) = body.section_at(spot);
    let is_heading = here.is_some_and(|here| {
        here.heading.is_some()
            && here.start == line_start(text, spot)
            && text[here.start..].starts_with('#')
    });
    if let Some(at) = next
        .map(|next| next.start)
        .filter(|&at| at < end && !is_heading)
    {
        (end, is_cut) = (at, false);
    } else if is_cut
        && let Some(space) = text[start..end]
            .rfind([' ', '\n'])
            .filter(|space| start + space + 30 > end)
    {
        end = start + space;
    }
    let lead = if start > 0 && !is_boundary(text, start) && !text[..start].ends_with('\n') {
        "…"
    } else {
        ""
    };
    format!(
        "{lead}{}{}",
        one_line(&text[start..end]),
        if is_cut { "…" } else { "" }
    )
}
