//! The vertical lines on a page. They divide cells whose text nearly touches.

use std::ops::Range;

use hayro_font::kurbo::{Point, Rect};

use super::glyphs::Glyph;

/// In points. A filled rectangle that is wider is a background.
const THICKEST: f64 = 2.5;
const SHORTEST: f64 = 5.0;
/// A page with more is a drawing.
const MOST: usize = 20_000;

#[derive(Default)]
pub struct Rules {
    /// Each with its x, and its reach from top to bottom.
    painted: Vec<(f32, Range<f32>)>,
    /// The upright parts of the path that is being built.
    path: Vec<Rect>,
    pen: Point,
}

impl Rules {
    pub fn move_to(&mut self, point: Point) {
        self.pen = point;
    }

    pub fn line_to(&mut self, point: Point) {
        if (point.x - self.pen.x).abs() < 0.1 {
            self.rectangle(Rect::from_points(self.pen, point));
        }
        self.pen = point;
    }

    pub fn rectangle(&mut self, rectangle: Rect) {
        if rectangle.height() > SHORTEST && self.painted.len() + self.path.len() < MOST {
            self.path.push(rectangle);
        }
    }

    pub fn stroke(&mut self) {
        for part in self.path.drain(..) {
            let reach = part.y0 as f32..part.y1 as f32;
            self.painted
                .extend([part.x0, part.x1].map(|x| (x as f32, reach.clone())));
        }
    }

    pub fn fill(&mut self) {
        self.path
            .retain(|part| part.width() > 0.0 && part.width() < THICKEST);
        self.stroke();
    }

    pub fn discard(&mut self) {
        self.path.clear();
    }

    /// Call this before looking any up.
    pub fn sort(&mut self) {
        self.painted.sort_by(|a, b| a.0.total_cmp(&b.0));
    }

    /// The x of the nearest one that passes the glyph on its left, from `from` on.
    pub fn before(&self, glyph: &Glyph, from: f32) -> Option<f32> {
        if glyph.angle != 0 {
            return None;
        }
        let end = self.painted.partition_point(|(x, _)| *x <= glyph.left);
        let near = self.painted[..end]
            .iter()
            .rev()
            .take_while(|(x, _)| *x >= from);
        let mut passing = near.filter(|(_, reach)| {
            reach.start < glyph.baseline - 0.6 * glyph.size && reach.end > glyph.baseline
        });
        passing.next().map(|(x, _)| *x)
    }
}
