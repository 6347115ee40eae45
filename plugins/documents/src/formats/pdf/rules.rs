//! The level and upright lines of a page, which divide cells and strike out text.

use std::ops::Range;

use hayro_font::kurbo::{Affine, Rect};

use super::drawing::Drawing;
use super::glyphs::Glyph;

/// Lines this close are one, in points. That takes in double rules.
pub const NEAR: f32 = 3.0;
const SHORTEST: f32 = 4.0;

#[derive(Clone, Debug)]
pub struct Rule {
    /// The y of a level line, or the x of an upright one.
    pub at: f32,
    pub reach: Range<f32>,
}

/// Both are in the order of `at`.
#[derive(Default)]
pub struct Rules {
    pub level: Vec<Rule>,
    pub upright: Vec<Rule>,
}

impl Rule {
    pub fn covers(&self, position: f32) -> bool {
        self.reach.start - NEAR <= position && position <= self.reach.end + NEAR
    }

    pub fn length(&self) -> f32 {
        self.reach.end - self.reach.start
    }
}

/// Those of `rules` whose `at` lies in `range`.
pub fn within(rules: &[Rule], range: Range<f32>) -> &[Rule] {
    let start = rules.partition_point(|rule| rule.at < range.start);
    &rules[start
        ..rules
            .partition_point(|rule| rule.at <= range.end)
            .max(start)]
}

impl Rules {
    /// In the frame of text that runs at this angle. With `has_shading`, the edges of shaded boxes count.
    pub fn of(drawing: &Drawing, angle: i16, has_shading: bool) -> Self {
        if angle % 90 != 0 {
            return Self::default();
        }
        let edges = |&(Rect { x0, y0, x1, y1 }, _): &(Rect, _)| {
            [
                Rect::new(x0, y0, x1, y0),
                Rect::new(x0, y1, x1, y1),
                Rect::new(x0, y0, x0, y1),
                Rect::new(x1, y0, x1, y1),
            ]
        };
        let shading = drawing.boxes.iter().filter(|_| has_shading).flat_map(edges);
        Self::of_lines(
            drawing
                .lines
                .iter()
                .copied()
                .chain(shading)
                .map(|line| turned(line, angle)),
        )
    }

    pub fn of_lines(lines: impl Iterator<Item = Rect>) -> Self {
        let (mut level, mut upright) = (Vec::new(), Vec::new());
        for line in lines {
            let [x0, y0, x1, y1] = [line.x0, line.y0, line.x1, line.y1].map(|value| value as f32);
            match line.width() >= line.height() {
                true => level.push(Rule {
                    at: y0,
                    reach: x0..x1,
                }),
                false => upright.push(Rule {
                    at: x0,
                    reach: y0..y1,
                }),
            }
        }
        Self {
            level: joined(level),
            upright: joined(upright),
        }
    }

    /// The x of the nearest one that passes the glyph on its left, from `from` on.
    pub fn before(&self, glyph: &Glyph, from: f32) -> Option<f32> {
        let mut near = within(&self.upright, from..glyph.left).iter().rev();
        let passes = |rule: &&Rule| {
            rule.reach.start < glyph.baseline - 0.6 * glyph.size && rule.reach.end > glyph.baseline
        };
        near.find(passes).map(|rule| rule.at)
    }

    /// The line that runs through the middle of a glyph.
    pub fn through(&self, glyph: &Glyph) -> Option<&Rule> {
        let middle = (glyph.left + glyph.right) / 2.0;
        let mut near = within(
            &self.level,
            glyph.baseline - 0.5 * glyph.size..glyph.baseline - 0.15 * glyph.size,
        )
        .iter();
        near.find(|rule| rule.reach.contains(&middle))
    }
}

/// An area of the page, in the frame of text that runs at this angle.
pub fn turned(area: Rect, angle: i16) -> Rect {
    match angle {
        0 => area,
        _ => Affine::rotate(-f64::from(angle).to_radians()).transform_rect_bbox(area),
    }
}

/// Makes one line of those that continue or double each other. Each cell may draw its own borders.
fn joined(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let (mut all, mut rest) = (Vec::<Rule>::new(), &mut rules[..]);
    while let Some(first) = rest.first().map(|rule| rule.at) {
        let same;
        (same, rest) =
            rest.split_at_mut(rest.partition_point(|rule| rule.at <= first + 1.5).max(1));
        same.sort_by(|a, b| a.reach.start.total_cmp(&b.reach.start));
        let start = all.len();
        for rule in same {
            match all[start..].last_mut() {
                Some(last) if rule.reach.start <= last.reach.end + NEAR => {
                    last.reach.end = last.reach.end.max(rule.reach.end)
                }
                _ => all.push(rule.clone()),
            }
        }
    }
    all.retain(|rule| rule.length() >= SHORTEST);
    all.sort_by(|a, b| a.at.total_cmp(&b.at));
    all
}
