//! Finds the sentence of a passage that best fits a query, and the snippet that shows it.

use crate::search::{
    Body,
    analysis::{Kind, terms},
    sentences::{is_boundary, sentence_end, sentence_start},
    text::{first_chars, line_start, one_line},
    weights::{IN_ORDER, OWN_WORDS},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

const SNIPPET_BYTES: usize = 360;
const SNIPPET_CHARS: usize = 240;
/// How much of its sentence a snippet shows before the match.
const LEAD_BYTES: usize = 130;

/// For each spelling that a query looks for: the place of its term in the query, and its weight.
pub type Wanted<'a> = FxHashMap<&'a str, (usize, f32)>;

#[derive(Clone, Copy, Debug)]
pub struct Sentence {
    /// Where the weightiest match in the sentence is.
    pub spot: usize,
    /// The weight of the terms in the sentence, with more for those in the query's order.
    pub score: f32,
}

/// The best sentence in `region`. `named` is what each term has earned by being in the document's name,
/// which speaks for every sentence.
pub fn best(body: &Body, region: Range<usize>, wanted: &Wanted, named: &[f32]) -> Option<Sentence> {
    let text = body.text.as_str();
    let Range { start, end } = region;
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

    let mut best: Option<(f32, Sentence)> = None;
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
        // Of two that score alike, show the one that has the words itself.
        let preference = score + OWN_WORDS * earned.iter().sum::<f32>();
        if best.is_none_or(|(most, _)| preference > most) {
            best = Some((
                preference,
                Sentence {
                    spot: text.floor_char_boundary(heaviest.1),
                    score,
                },
            ));
        }
    }
    best.map(|(_, sentence)| sentence)
}

/// Where the words of `range` start.
pub fn opening(body: &Body, range: Range<usize>) -> usize {
    let text = body.text.get(range.clone()).unwrap_or_default();
    let is_front_matter = range.start < body.front_matter_end();
    let first = text.find(|c: char| c.is_alphanumeric() || !is_front_matter && !c.is_whitespace());
    range.start + first.unwrap_or(0)
}

/// The text around `spot`, on one line. It ends before `limit`. A brief one has half the usual length.
pub fn snippet(body: &Body, spot: usize, limit: usize, is_brief: bool) -> String {
    let (text, parts) = (body.text.as_str(), 1 + usize::from(is_brief));
    let start = sentence_start(text, spot, LEAD_BYTES / parts);
    let mut end = text.floor_char_boundary(start + SNIPPET_BYTES / parts);
    end = start + first_chars(&text[start..end], SNIPPET_CHARS / parts).len();
    let mut is_cut = end < text.trim_end().len();
    // The next section starts another subject, unless all that matched is a heading.
    let (here, next) = body.section_at(spot);
    let is_heading = here.is_some_and(|here| {
        here.heading.is_some()
            && here.start == line_start(text, spot)
            && text[here.start..].starts_with('#')
    });
    let next = next
        .filter(|_| !is_heading)
        .map_or(limit, |next| next.start.min(limit));
    if next < end {
        (end, is_cut) = (next, false);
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
