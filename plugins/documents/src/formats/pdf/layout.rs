//! Puts a page's spans in reading order.
//!
//! A page is cut into bands at every gap across it. Bands that leave the same gutter free form a
//! zone, which is either columns, each laid out in turn, or a table. Position decides the order.
//! The order of drawing only tells the two apart: writers draw a table row by row, and columns one
//! after the other.

use std::ops::Range;

use super::lines::rows;
use super::paragraphs::{Block, is_list_marker};
use super::rules::Rules;
use super::spans::Span;
use super::tables;
use crate::script::is_right_to_left;

const NARROWEST_GUTTER: f32 = 0.7;
/// Between spans that were not drawn one after the other.
const NARROWEST_LIKELY_GUTTER: f32 = 0.3;
/// Where other lines have shown that there is one.
const NARROWEST_KNOWN_GUTTER: f32 = 0.1;
/// Text that is this far below a zone is no part of it.
const ZONE_GAP: f32 = 3.0;
/// The same, for a page's first and last line, which may be a running head or a number.
const MARGIN_GAP: f32 = 1.2;
const NARROWEST_PROSE: f32 = 10.0;
const MAX_DEPTH: usize = 12;

/// Spans that no gap across the page divides.
struct Band<'s> {
    spans: Vec<&'s Span>,
    top: f32,
    bottom: f32,
    size: f32,
}

/// The stretches from left to right that have text.
struct Strips(Vec<Range<f32>>);

impl Strips {
    fn of(band: &Band<'_>) -> Self {
        let mut spans = band.spans.clone();
        spans.sort_by(|a, b| a.left.total_cmp(&b.left));
        let (mut strips, mut last_order) = (Vec::<Range<f32>>::new(), 0);
        for span in spans {
            let is_drawn_next = span.order.abs_diff(last_order) == 1;
            let least = if is_drawn_next {
                NARROWEST_GUTTER
            } else {
                NARROWEST_LIKELY_GUTTER
            };
            match strips.last_mut() {
                Some(last)
                    if span.left - last.end < least * band.size
                        && span.rule.is_none_or(|x| x < last.end) =>
                {
                    last.end = last.end.max(span.right)
                }
                _ => strips.push(span.left..span.right),
            }
            last_order = span.order;
        }
        Self(strips)
    }

    fn with(&self, band: &Band<'_>) -> Self {
        let mut all = [self.0.clone(), Self::of(band).0].concat();
        all.sort_by(|a, b| a.start.total_cmp(&b.start));
        all.dedup_by(|next, last| {
            let touches = next.start - last.end < NARROWEST_KNOWN_GUTTER * band.size;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        Self(all)
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn index_of(&self, span: &Span) -> usize {
        (self.0.partition_point(|strip| strip.start <= span.left)).saturating_sub(1)
    }

    fn divide<'s>(&self, spans: &[&'s Span]) -> Vec<Vec<&'s Span>> {
        let mut parts = vec![Vec::new(); self.len()];
        spans
            .iter()
            .for_each(|span| parts[self.index_of(span)].push(*span));
        parts
    }

    /// Joins each strip that has only bullets or numbers to the items beside it.
    fn without_markers(mut self, spans: &[&Span]) -> Self {
        for (index, part) in self.divide(spans).iter().enumerate().rev().skip(1) {
            if part.iter().all(|span| is_list_marker(&span.text)) {
                self.0[index].end = self.0.remove(index + 1).end;
            }
        }
        self
    }
}

pub fn blocks(spans: &[Span], rules: &Rules) -> Vec<Block> {
    let mut blocks = Vec::new();
    lay_out(spans.iter().collect(), rules, 0, &mut blocks);
    blocks.dedup_by(|next, last| last.absorb(next));
    blocks
}

fn spans_of<'s>(bands: &[Band<'s>]) -> Vec<&'s Span> {
    bands.iter().flat_map(|band| &band.spans).copied().collect()
}

fn bands(mut spans: Vec<&Span>) -> Vec<Band<'_>> {
    spans.sort_by(|a, b| a.top().total_cmp(&b.top()));
    let mut bands: Vec<Band<'_>> = Vec::new();
    for span in spans {
        match bands.last_mut() {
            Some(band) if span.top() < band.bottom => {
                band.bottom = band.bottom.max(span.bottom());
                band.size = band.size.min(span.size);
                band.spans.push(span);
            }
            _ => bands.push(Band {
                spans: vec![span],
                top: span.top(),
                bottom: span.bottom(),
                size: span.size,
            }),
        }
    }
    bands
}

fn gap(above: &Band<'_>, below: &Band<'_>) -> f32 {
    (below.top - above.bottom) / above.size.max(below.size)
}

fn lay_out(spans: Vec<&Span>, rules: &Rules, depth: usize, blocks: &mut Vec<Block>) {
    let bands = bands(spans);
    let is_near = |below: usize| {
        let at_margin = depth == 0 && (below == 1 || below + 1 == bands.len());
        gap(&bands[below - 1], &bands[below]) < if at_margin { MARGIN_GAP } else { ZONE_GAP }
    };
    // The bands before `done` are written. Those from there to `start` have no columns.
    let (mut done, mut start) = (0, 0);
    while start < bands.len() && depth < MAX_DEPTH {
        let (mut strips, mut end) = (Strips::of(&bands[start]), start + 1);
        while strips.len() > 1 && end < bands.len() && is_near(end) {
            let wider = strips.with(&bands[end]);
            if wider.len() < 2 {
                break;
            }
            (strips, end) = (wider, end + 1);
        }
        if let Some((height, own)) = prose_above(&bands[start..end], &strips) {
            (strips, end) = (own, start + height);
        }
        let Some(gutter) = column_gutter(&spans_of(&bands[start..end]), strips) else {
            start = end;
            continue;
        };
        end = start + column_height(&bands[start..end], &gutter);
        // One column may start higher than the other.
        let is_beside = |span: &&Span| span.left >= gutter.end - span.size;
        while start > done && is_near(start) && bands[start - 1].spans.iter().all(is_beside) {
            start -= 1;
        }
        tables::write(&spans_of(&bands[done..start]), rules, blocks);
        let spans = spans_of(&bands[start..end]);
        let backwards = spans
            .iter()
            .filter(|span| span.text.contains(is_right_to_left));
        let is_backwards = backwards.count() * 2 > spans.len();
        let (first, second) =
            (spans.iter()).partition(|span| (span.left <= gutter.start) != is_backwards);
        lay_out(first, rules, depth + 1, blocks);
        lay_out(second, rules, depth + 1, blocks);
        (done, start) = (end, end);
    }
    tables::write(&spans_of(&bands[done..]), rules, blocks);
}

/// The height and the strips of two columns of prose, if the zone has something else under them.
fn prose_above(bands: &[Band<'_>], strips: &Strips) -> Option<(usize, Strips)> {
    let [left, right] = strips.0.as_slice() else {
        return None;
    };
    let height = column_height(bands, &(left.end..right.start));
    let above = bands[..height].iter().skip(1);
    let own = above.fold(Strips::of(&bands[0]), |own, band| own.with(band));
    let parts = own.divide(&spans_of(&bands[..height]));
    let are_prose = parts
        .iter()
        .zip(&own.0)
        .all(|(part, strip)| is_prose(part, strip));
    (height < bands.len() && are_prose).then_some((height, own))
}

/// How many of a zone's bands are its columns. What was drawn under the first after the second was
/// finished, such as a table, only happens to leave the gutter free.
fn column_height(bands: &[Band<'_>], gutter: &Range<f32>) -> usize {
    let is_left = |span: &Span| span.left <= gutter.start;
    let mut first_below = vec![usize::MAX; bands.len() + 1];
    for (index, band) in bands.iter().enumerate().rev() {
        let orders = band.spans.iter().map(|span| span.order);
        first_below[index] = orders.fold(first_below[index + 1], usize::min);
    }
    let (mut last_left, mut first_right, mut last) = (0, usize::MAX, 0);
    for (index, band) in bands.iter().enumerate() {
        let are_finished =
            last_left < first_right && first_right <= last && last < first_below[index];
        if index > 2 && are_finished && band.spans.iter().any(|span| is_left(span)) {
            return index;
        }
        for span in &band.spans {
            last = last.max(span.order);
            match is_left(span) {
                true => last_left = last_left.max(span.order),
                false => first_right = first_right.min(span.order),
            }
        }
    }
    bands.len()
}

/// The first gutter that divides columns, and not the cells of a table.
fn column_gutter(spans: &[&Span], strips: Strips) -> Option<Range<f32>> {
    if strips.len() < 2 {
        return None;
    }
    let strips = strips.without_markers(spans);
    let parts = strips.divide(spans);
    let heights: Vec<usize> = parts.iter().map(|part| rows(part).len()).collect();
    let mut drawn = spans.to_vec();
    drawn.sort_by_key(|span| span.order);
    let mut crossings = vec![0; strips.len()];
    for two in drawn.windows(2) {
        let (from, to) = (strips.index_of(two[0]), strips.index_of(two[1]));
        (from.min(to)..from.max(to)).for_each(|gutter| crossings[gutter] += 1);
    }
    let lines = rows(spans).len();
    let is_prose = |index: usize| is_prose(&parts[index], &strips.0[index]);
    let is_grid = strips.len() > 2 && heights.iter().all(|height| *height == lines) && !is_prose(0);
    // A spreadsheet may draw one column of a table before or after the others.
    let has_rows = crossings.iter().any(|count| *count > lines);
    let is_cells = |index: usize| heights[index] * 10 >= lines * 9 && !is_prose(index);
    let divides_columns = |&gutter: &usize| {
        let least = heights[gutter].min(heights[gutter + 1]);
        let is_drawn_apart = crossings[gutter] <= 1 + lines / 8;
        let is_drawn_across = crossings[gutter] > least;
        let is_in_table = has_rows && strips.len() > 4 && is_cells(gutter) && is_cells(gutter + 1);
        is_drawn_apart && lines > 1 && !is_grid && !is_in_table
            || (is_drawn_across || crossings[gutter] <= 4)
                && is_prose(gutter)
                && is_prose(gutter + 1)
    };
    let gutter = (0..strips.len() - 1).find(divides_columns)?;
    Some(strips.0[gutter].end..strips.0[gutter + 1].start)
}

/// Most of its lines are long, fill it, and run on into the next.
pub fn is_prose(spans: &[&Span], strip: &Range<f32>) -> bool {
    let (lines, width) = (rows(spans), strip.end - strip.start);
    let is_full = |line: &&Vec<&Span>| {
        let inked: f32 = line.iter().map(|span| span.right - span.left).sum();
        let ends = line[line.len() - 1].text.ends_with(['.', '。']);
        inked > 0.7 * width && width > NARROWEST_PROSE * line[0].size && !ends
    };
    lines.len() >= 4 && lines.iter().filter(is_full).count() * 5 >= lines.len() * 3
}
