//! The order in which the shapes of a slide are read.

use crate::blocks::{self, Block};
use crate::inline::HIDDEN;
use crate::parsed::Parsed;

/// Shapes whose tops are this close are side by side, in points.
const SAME_HEIGHT: f64 = 12.0;

pub struct Shape {
    pub is_title: bool,
    /// The left and the top, in points. None if it is not known.
    pub corner: Option<(f64, f64)>,
    pub blocks: Vec<Block>,
}

/// The title first, and then the others from the top down and from left to right.
pub fn in_reading_order(mut shapes: Vec<Shape>) -> Vec<Block> {
    // A shape with no known place stays after the one that was added before it.
    let mut last = (0.0, 0.0);
    for shape in &mut shapes {
        last = *shape.corner.get_or_insert(last);
    }
    let corner = |shape: &Shape| shape.corner.unwrap_or_default();
    shapes.sort_by(|a, b| corner(a).1.total_cmp(&corner(b).1));
    let mut rest = &mut shapes[..];
    while let Some(top) = rest.first().map(|first| corner(first).1) {
        let row;
        (row, rest) = rest.split_at_mut(
            rest.partition_point(|one| corner(one).1 <= top + SAME_HEIGHT)
                .max(1),
        );
        row.sort_by(|a, b| corner(a).0.total_cmp(&corner(b).0));
    }
    shapes.sort_by_key(|shape| !shape.is_title);
    shapes.into_iter().flat_map(|shape| shape.blocks).collect()
}

/// A hidden slide says so in its place too, which every hit shows.
pub fn write(number: usize, is_hidden: bool, content: Vec<Block>, parsed: &mut Parsed) {
    parsed.end_heading();
    parsed.place(format!(
        "slide {number}{}",
        if is_hidden { " (hidden)" } else { "" }
    ));
    if is_hidden {
        parsed.paragraph(HIDDEN);
    }
    blocks::write(content, parsed);
}
