//! Turns what a page draws into its paragraphs, tables and figures.

use std::collections::BTreeMap;

use hayro_font::kurbo::Rect;

use super::content::Drawn;
use super::paragraphs::Block;
use super::rules::{Rules, turned};
use super::spans::{self, Span};
use super::tags::PageTags;
use super::{layout, tables};
use crate::inline::figure;

/// A scanner's stamp, a page number or a running head has at most this much text, in bytes and points.
const LONGEST_STAMP: usize = 150;
const LARGEST_STAMP: f32 = 14.5;
/// A page with no text and this many curves has its letters drawn as outlines.
const BENDS_OF_OUTLINED_TEXT: usize = 1000;

fn picture_share(drawn: &Drawn, paper: Rect) -> f64 {
    drawn
        .drawing
        .pictures
        .iter()
        .map(|area| area.intersect(paper).area())
        .sum::<f64>()
        / paper.area()
}

/// Whether only OCR can read the page's text.
pub fn is_scan(drawn: &Drawn, paper: Rect) -> bool {
    let Drawn {
        glyphs,
        drawing,
        unmapped,
    } = drawn;
    let is_stamp = glyphs.all_text().len() <= LONGEST_STAMP
        && glyphs
            .all()
            .iter()
            .all(|glyph| glyph.size <= LARGEST_STAMP && !glyph.look.is_hidden);
    let is_blank = glyphs.all_text().trim().is_empty();
    *unmapped > glyphs.len()
        || is_stamp && picture_share(drawn, paper) > 0.5
        || is_blank
            && (picture_share(drawn, paper) > 0.02 || drawing.bends() > BENDS_OF_OUTLINED_TEXT)
}

/// The text of each direction of writing in turn, that with the most text first.
pub fn blocks(mut drawn: Drawn, tags: &PageTags, paper: Rect, marks_figures: bool) -> Vec<Block> {
    let is_over_scan = picture_share(&drawn, paper) > 0.5;
    if is_over_scan {
        drawn.glyphs.unhide();
    }
    let Drawn {
        mut glyphs,
        drawing,
        ..
    } = drawn;
    glyphs.turn_stacks();
    let mut counts = BTreeMap::from([(0, 0)]);
    glyphs
        .all()
        .iter()
        .for_each(|glyph| *counts.entry(glyph.angle).or_insert(0_usize) += 1);
    let mut angles = Vec::from_iter(counts);
    angles.sort_by_key(|(_, count)| std::cmp::Reverse(*count));

    let (mut blocks, diagrams) = (Vec::new(), drawing.diagrams());
    for (index, (angle, _)) in angles.into_iter().enumerate() {
        let (lines, rules) = (
            Rules::of(&drawing, angle, false),
            Rules::of(&drawing, angle, true),
        );
        glyphs.strike(&lines, angle);
        let mut spans = spans::chain(&glyphs, angle, &lines);
        let mut figures = Vec::from_iter(diagrams.iter().map(|area| turned(*area, angle)));
        let tables = tables::take(&mut spans, &rules, &tags.tables, &figures);
        figures.extend(
            drawing
                .picture_areas()
                .into_iter()
                .map(|area| turned(area, angle)),
        );
        // A picture behind the whole page is its background.
        figures.retain(|area| marks_figures && index == 0 && area.area() < 0.8 * paper.area());

        let tables = tables
            .into_iter()
            .map(|table| (table.area, Block::Table(table.rows)));
        let (mut set_aside, mut places) = (Vec::new(), Vec::new());
        for (area, block) in tables.chain(
            figures
                .into_iter()
                .map(|area| (area, Block::Remark(figure("")))),
        ) {
            places.push(placeholder(area, set_aside.len(), &spans));
            set_aside.push(Some(block));
        }
        spans.extend(places);
        blocks.extend(
            layout::blocks(&spans, &rules)
                .into_iter()
                .filter_map(|block| match block {
                    Block::Placeholder(index) => set_aside[index].take(),
                    block => Some(block),
                }),
        );
    }
    blocks
}

/// A span along the top of an area, which counts as drawn right after the text above it.
fn placeholder(area: Rect, index: usize, spans: &[Span]) -> Span {
    let (left, right, top, size) = (area.x0 as f32, area.x1 as f32, area.y0 as f32, 10.0);
    let above = spans
        .iter()
        .filter(|span| span.baseline <= top && span.left < right && span.right > left);
    let order = above
        .max_by(|a, b| a.baseline.total_cmp(&b.baseline))
        .map_or(0, |span| span.order);
    Span {
        left,
        right,
        baseline: top + 0.7 * size,
        size,
        order,
        stands_for: Some(index),
        ..Span::default()
    }
}
