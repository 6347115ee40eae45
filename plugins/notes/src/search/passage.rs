//! Finds the sentence of a note that best fits a query, and the snippet that shows it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::markdown::front_matter::FrontMatter;
use crate::terms::{Kind, terms};
use crate::text::{first_chars, line_end, line_start, one_line};

/// What two words gain by following each other as they do in the query.
const ORDER_BONUS: f32 = 0.3;
const LONGEST_SENTENCE: usize = 600;
const SNIPPET_BYTES: usize = 360;
const SNIPPET_CHARS: usize = 240;
/// How much of its sentence a snippet shows before the match.
const LEAD_BYTES: usize = 130;

/// For each spelling that a query looks for: the place of its term in the query, and its worth.
pub type Wanted<'a> = FxHashMap<&'a str, (usize, f32)>;

#[derive(Clone, Copy, Debug)]
pub struct Passage {
    /// Where the weightiest match in the sentence is.
    pub spot: usize,
    /// The worth of the terms in the sentence, with more for those in the query's order.
    pub score: f32,
}

/// The best sentence in `region`. `named` is what each term has earned by being in the note's name,
/// which speaks for every sentence.
pub fn best(text: &str, region: Range<usize>, wanted: &Wanted, named: &[f32]) -> Option<Passage> {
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
        if let Some((place, worth)) = here {
            let follows = before.filter(|&(earlier, _)| kind == Kind::Word && earlier + 1 == place);
            found.push((
                start + at,
                place,
                worth,
                follows.map_or(0.0, |(_, earlier)| ORDER_BONUS * (worth + earlier) / 2.0),
            ));
        }
        if kind == Kind::Word {
            before = here;
        }
    });

    let body = FrontMatter::find(text).map_or(0, |front| front.end);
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
        for &(at, place, worth, bonus) in sentence {
            earned[place] = earned[place].max(worth + bonus);
            if worth > heaviest.0 {
                heaviest = (worth, at);
            }
        }
        let score: f32 = earned
            .iter()
            .zip(named)
            .map(|(here, named)| here.max(*named))
            .sum();
        // Of two that score alike, show the one that has the words itself, in the note's body.
        let appeal = score + earned.iter().sum::<f32>() * if first < body { 0.05 } else { 0.1 };
        if best.is_none_or(|(most, _)| appeal > most) {
            best = Some((
                appeal,
                Passage {
                    spot: text.floor_char_boundary(heaviest.1),
                    score,
                },
            ));
        }
    }
    best.map(|(_, passage)| passage)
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
    let line = &text[line_start(text, text.len())..];
    let is_property = line
        .split(' ')
        .next()
        .is_some_and(|word| word.ends_with(':'));
    (50..160).contains(&line.len()) && !line.starts_with('#') && !is_property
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

/// Where a note's own words start.
pub fn opening(text: &str) -> usize {
    let (yaml, body) =
        FrontMatter::find(text).map_or((0, 0), |front| (front.yaml.start, front.end));
    text[body..]
        .find(|c: char| !c.is_whitespace())
        .map_or(yaml, |at| body + at)
}

/// The text around `spot`, on one line.
pub fn snippet(text: &str, spot: usize) -> String {
    let start = sentence_start(text, spot, LEAD_BYTES);
    let mut end = text.floor_char_boundary(start + SNIPPET_BYTES);
    end = start + first_chars(&text[start..end], SNIPPET_CHARS).len();
    let mut is_cut = end < text.trim_end().len();
    // A heading starts another subject.
    let next_heading = text[..end]
        .get(line_end(text, spot).saturating_sub(1)..)
        .and_then(|rest| rest.find("\n#").map(|at| end - rest.len() + at));
    if let Some(at) =
        next_heading.filter(|&at| at > spot && !text[line_start(text, spot)..].starts_with('#'))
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
