//! Chains glyphs that were drawn one after another into runs of words.
//!
//! Distances here and in the later steps are in ems, so multiples of the text's size.

use rustc_hash::FxHashMap;

use super::glyphs::{Glyph, Glyphs};
use super::rules::Rules;
use super::tags::Tag;
use crate::inline::{Inline, Look, Position};
use crate::script::{is_right_to_left, is_unspaced};

/// A wider gap may be one between columns or cells.
const WIDEST_SPACE: f32 = 0.75;
/// In a typewriter's font, one space is all that may stand between two columns of figures.
pub const TYPEWRITER_SPACE: f32 = 0.55;
const NARROWEST_SPACE: f32 = 0.12;
/// Justified Chinese and Japanese have gaps up to this that are no spaces.
const NARROWEST_IDEOGRAPHIC_SPACE: f32 = 0.6;
const WIDEST_LETTER_SPACING: f32 = 0.4;
/// Kerning and accents go back this far.
const OVERLAP: f32 = 1.0;
/// Superscripts and subscripts are this far from the baseline.
pub const SAME_LINE: f32 = 0.5;

/// This many dots in a row only lead the eye from one cell to the next.
const SHORTEST_LEADER: usize = 5;

/// Words on one line, from left to right.
#[derive(Clone, Default)]
pub struct Span {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub is_bold: bool,
    /// A space was drawn after it.
    pub ends_in_space: bool,
    /// The x of a vertical line just left of it.
    pub rule: Option<f32>,
    /// How many spans were drawn before it.
    pub order: usize,
    pub tag: Option<Tag>,
    /// It is a label in a chart.
    pub is_in_figure: bool,
    /// It has no text, and holds the place of the page's table or figure with this index.
    pub stands_for: Option<usize>,
}

impl Span {
    pub fn middle(&self) -> (f32, f32) {
        (
            (self.left + self.right) / 2.0,
            self.baseline - 0.3 * self.size,
        )
    }

    pub fn top(&self) -> f32 {
        self.baseline - 0.7 * self.size
    }

    pub fn bottom(&self) -> f32 {
        self.baseline + 0.1 * self.size
    }
}

/// Whether a gap of so many ems between two texts is a space.
pub fn is_space(gap: f32, before: &str, after: &str) -> bool {
    gap > NARROWEST_SPACE
        && (gap > NARROWEST_IDEOGRAPHIC_SPACE
            || !(before.ends_with(is_unspaced) && after.starts_with(is_unspaced)))
}

/// The spans of the glyphs that are written at this angle.
pub fn chain(glyphs: &Glyphs, angle: i16, rules: &Rules) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut run: Vec<(&Glyph, bool)> = Vec::new();
    let mut finish = |run: &mut Vec<(&Glyph, bool)>| {
        let is_dot = |(glyph, _): &(&Glyph, bool)| matches!(glyphs.text(glyph), "." | "·" | "…");
        let (mut start, mut end) = (0, 0);
        for part in run.chunk_by(|a, b| is_dot(a) == is_dot(b)) {
            if is_dot(&part[0]) && part.len() >= SHORTEST_LEADER {
                spans.extend(
                    (start < end).then(|| span(glyphs, rules, &run[start..end], spans.len())),
                );
                start = end + part.len();
            }
            end += part.len();
        }
        spans.extend((start < end).then(|| span(glyphs, rules, &run[start..end], spans.len())));
        run.clear();
    };
    for glyph in glyphs.all().iter().filter(|glyph| glyph.angle == angle) {
        let text = glyphs.text(glyph);
        if text.trim().is_empty() {
            if let Some((last, has_space)) = run.last_mut() {
                *has_space |= !text.is_empty() && is_near(last, glyph);
            }
            continue;
        }
        match run.last() {
            Some((last, _)) if glyphs.text(last) == text && is_overprint(last, glyph) => continue,
            Some((last, _)) if are_two_figures(glyphs, last, glyph) => finish(&mut run),
            Some((last, _)) if !follows(last, glyph) || is_ruled_off(last, glyph, rules) => {
                finish(&mut run)
            }
            _ => {}
        }
        run.push((glyph, false));
    }
    finish(&mut run);
    without_overprints(spans)
}

fn follows(last: &Glyph, next: &Glyph) -> bool {
    let is_other_cell = last.tag != next.tag
        && matches!(
            (last.tag, next.tag),
            (Some(Tag::Cell(_)), Some(Tag::Cell(_)))
        );
    !is_other_cell && is_near(last, next) && next.right > last.left + 0.01 * last.size
}

fn are_two_figures(glyphs: &Glyphs, last: &Glyph, next: &Glyph) -> bool {
    next.left - last.right > TYPEWRITER_SPACE * next.size
        && [last, next]
            .iter()
            .all(|glyph| glyphs.text(glyph).starts_with(|c: char| c.is_ascii_digit()))
}

fn is_ruled_off(last: &Glyph, next: &Glyph, rules: &Rules) -> bool {
    next.left - last.right > NARROWEST_SPACE * next.size && rules.before(next, last.right).is_some()
}

fn is_near(last: &Glyph, next: &Glyph) -> bool {
    let size = last.size.max(next.size);
    next.angle == last.angle
        && (next.baseline - last.baseline).abs() < SAME_LINE * size
        && (-OVERLAP..WIDEST_SPACE).contains(&((next.left - last.right) / size))
}

/// Bold and shadows are faked by drawing the same again, a little aside.
fn is_overprint(first: &Glyph, second: &Glyph) -> bool {
    (second.left - first.left).abs() < 0.3 * (first.right - first.left)
        && (second.baseline - first.baseline).abs() < 0.2 * first.size
}

fn without_overprints(mut spans: Vec<Span>) -> Vec<Span> {
    let mut seen = FxHashMap::<(&str, i32), Vec<&Span>>::default();
    let mut is_copy = vec![false; spans.len()];
    for span in &spans {
        let row = (span.baseline / span.size) as i32;
        let is_under = |other: &&Span| {
            (other.left - span.left).abs() < 0.15 * span.size
                && (other.baseline - span.baseline).abs() < 0.2 * span.size
        };
        let near = [row.saturating_sub(1), row, row.saturating_add(1)];
        let mut alike = near.iter().filter_map(|row| seen.get(&(&*span.text, *row)));
        is_copy[span.order] = alike.any(|others| others.iter().rev().take(64).any(is_under));
        seen.entry((&span.text, row)).or_default().push(span);
    }
    spans.retain(|span| !is_copy[span.order]);
    spans
}

/// `run` has each glyph, and whether a space was drawn after it.
fn span(glyphs: &Glyphs, rules: &Rules, run: &[(&Glyph, bool)], order: usize) -> Span {
    let spacing = letter_spacing(glyphs, run);
    // Not the first or the largest, which may be a footnote's mark or an initial.
    let (typical, _) = [run.len() / 2, run.len() / 4, run.len() * 3 / 4]
        .map(|index| run[index])
        .into_iter()
        .reduce(|best, next| {
            if next.0.size > best.0.size {
                next
            } else {
                best
            }
        })
        .unwrap_or(run[0]);
    let (mut text, mut accent, mut last) = (Inline::default(), None, ("", Look::default()));
    let (mut right, mut has_space) = (run[0].0.left, false);
    for (index, &(glyph, is_spaced)) in run.iter().enumerate() {
        let own = glyphs.text(glyph);
        if let Some(mark) = combining(own) {
            let middle = (glyph.left + glyph.right) / 2.0;
            let is_over = |at: Option<usize>| {
                (at.and_then(|at| run.get(at)))
                    .is_some_and(|(base, _)| (base.left..base.right).contains(&middle))
            };
            if is_over(Some(index + 1)) {
                accent = Some(mark);
                continue;
            } else if is_over(index.checked_sub(1)) {
                text.push(mark.encode_utf8(&mut [0; 4]), last.1);
                has_space |= is_spaced;
                continue;
            }
        }
        let gap = (glyph.left - right) / glyph.size;
        let position = position(
            (glyph.size, glyph.baseline),
            (typical.size, typical.baseline),
        );
        let look = Look {
            position,
            ..glyph.look
        };
        if !last.0.is_empty() && (has_space && gap > -0.05 || is_space(gap - spacing, last.0, own))
        {
            text.push(
                " ",
                if look == last.1 {
                    look
                } else {
                    Look::default()
                },
            );
        }
        match own {
            "ı" if accent.is_some() => text.push("i", look),
            // The whole line is turned round later.
            _ if own.starts_with(is_right_to_left) => {
                text.push(&String::from_iter(own.chars().rev()), look)
            }
            _ => text.push(own, look),
        }
        accent
            .take()
            .inspect(|mark| text.push(mark.encode_utf8(&mut [0; 4]), look));
        last = (own, look);
        (right, has_space) = (right.max(glyph.right), is_spaced);
    }
    Span {
        text: text.finish(),
        left: run[0].0.left,
        right,
        baseline: typical.baseline,
        size: typical.size,
        is_bold: run.iter().all(|(glyph, _)| glyph.is_bold),
        ends_in_space: has_space,
        rule: rules.before(run[0].0, run[0].0.left - typical.size),
        order,
        tag: typical.tag,
        is_in_figure: false,
        stands_for: None,
    }
}

/// Where text of some size and baseline stands in a line with another size and baseline.
pub fn position((size, baseline): (f32, f32), (line_size, line_baseline): (f32, f32)) -> Position {
    match (line_baseline - baseline) / line_size {
        0.2.. if size < 0.9 * line_size => Position::Superscript,
        ..-0.08 if size < 0.85 * line_size => Position::Subscript,
        _ => Position::Baseline,
    }
}

/// The gap that most of its letters have between them, as in a spaced-out heading.
fn letter_spacing(glyphs: &Glyphs, run: &[(&Glyph, bool)]) -> f32 {
    let is_letter = |glyph| glyphs.text(glyph).starts_with(char::is_alphabetic);
    let pairs = run
        .windows(2)
        .filter(|two| !two[0].1 && is_letter(two[0].0) && is_letter(two[1].0));
    let mut gaps: Vec<f32> = pairs
        .map(|two| (two[1].0.left - two[0].0.right) / two[1].0.size)
        .collect();
    if gaps.len() < 3 {
        return 0.0;
    }
    let quarter = gaps.len() / 4;
    let gap = *gaps.select_nth_unstable_by(quarter, f32::total_cmp).1;
    if gap < WIDEST_LETTER_SPACING {
        gap.max(-0.05)
    } else {
        0.0
    }
}

/// TeX draws an accent as a glyph of its own, over its letter.
fn combining(accent: &str) -> Option<char> {
    Some(match accent {
        "`" => '\u{300}',
        "´" => '\u{301}',
        "ˆ" => '\u{302}',
        "˜" => '\u{303}',
        "¯" => '\u{304}',
        "˘" => '\u{306}',
        "˙" => '\u{307}',
        "¨" => '\u{308}',
        "˚" => '\u{30a}',
        "˝" => '\u{30b}',
        "ˇ" => '\u{30c}',
        "¸" => '\u{327}',
        "˛" => '\u{328}',
        _ => return None,
    })
}
