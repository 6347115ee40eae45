//! What a page draws besides text: straight lines, shaded boxes, curves and pictures.

use hayro_font::kurbo::{Point, Rect};

/// In points. A filled rectangle that is thicker is a box, and not a line.
const THICKEST: f64 = 3.0;
/// How far from level or upright a line may be.
const STRAIGHT: f64 = 0.6;
/// Each list holds at most this many. A page with more is a map or a chart.
const MOST: usize = 20_000;
/// Curves this close to each other are of one figure.
const FIGURE_GAP: f64 = 12.0;
const LEAST_CURVES_OF_A_FIGURE: usize = 8;
const SMALLEST_FIGURE: f64 = 50.0;

/// The operands that set a colour.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Colour {
    pub parts: [f64; 4],
    pub is_white: bool,
}

#[derive(Default)]
pub struct Drawing {
    /// Each has no width or no height.
    pub lines: Vec<Rect>,
    /// The shaded boxes, without those that only repaint a part of another.
    pub boxes: Vec<(Rect, Colour)>,
    pub pictures: Vec<Rect>,
    /// The bounds of each path that has curves or slanted lines, and their number.
    curves: Vec<(Rect, usize)>,
    /// Everything against which white text could show.
    inked: Vec<Rect>,
    path: Vec<Vec<Point>>,
    bends: usize,
}

fn bounds(points: &[Point]) -> Rect {
    (points.iter()).fold(Rect::from_points(points[0], points[0]), |all, point| {
        all.union_pt(*point)
    })
}

fn is_straight(from: Point, to: Point) -> bool {
    (from.x - to.x).abs().min((from.y - to.y).abs()) < STRAIGHT
}

fn add<T>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST {
        list.push(item);
    }
}

impl Drawing {
    pub fn move_to(&mut self, point: Point) {
        add(&mut self.path, vec![point]);
    }

    pub fn line_to(&mut self, point: Point) {
        if let Some(points) = self.path.last_mut() {
            self.bends += usize::from(!is_straight(points[points.len() - 1], point));
            add(points, point);
        }
    }

    pub fn close(&mut self) {
        self.path
            .last()
            .map(|points| points[0])
            .inspect(|first| self.line_to(*first));
    }

    pub fn discard(&mut self) {
        self.path.clear();
        self.bends = 0;
    }

    pub fn paint(&mut self, is_stroked: bool, fill: Option<Colour>) {
        let mut path = std::mem::take(&mut self.path);
        for points in &path {
            let area = bounds(points);
            let is_thin = area.width().min(area.height()) < THICKEST;
            if let Some(colour) = fill {
                if !colour.is_white {
                    add(&mut self.inked, area);
                }
                if is_thin && !colour.is_white {
                    self.line(area);
                } else if !is_thin
                    && !colour.is_white
                    && points.len() <= 5
                    && points.windows(2).all(|two| is_straight(two[0], two[1]))
                {
                    self.shade(area, colour);
                }
            }
            if is_stroked {
                let straight = points.windows(2).filter(|two| is_straight(two[0], two[1]));
                straight.for_each(|two| self.line(Rect::from_points(two[0], two[1])));
            }
        }
        // The corners of a rule or a rounded box make no figure.
        let all = path
            .iter()
            .map(|points| bounds(points))
            .reduce(|a, b| a.union(b));
        if let Some(all) =
            all.filter(|all| self.bends > 0 && all.width().min(all.height()) > THICKEST)
        {
            let is_box = path.len() == 1 && self.bends == 4 && path[0].len() >= 8;
            add(&mut self.curves, (all, if is_box { 0 } else { self.bends }));
        }
        path.clear();
        (self.path, self.bends) = (path, 0);
    }

    pub fn line(&mut self, area: Rect) {
        let middle = area.center();
        match area.width() >= area.height() {
            true => add(
                &mut self.lines,
                Rect::new(area.x0, middle.y, area.x1, middle.y),
            ),
            false => add(
                &mut self.lines,
                Rect::new(middle.x, area.y0, middle.x, area.y1),
            ),
        }
    }

    /// Word shades a cell, and then each line of text in it again.
    fn shade(&mut self, area: Rect, colour: Colour) {
        let holds = |outer: Rect, inner: Rect| outer.inflate(1.0, 1.0).contains_rect(inner);
        let recent = self.boxes.len().saturating_sub(64);
        if !self.boxes[recent..]
            .iter()
            .any(|(outer, own)| *own == colour && holds(*outer, area))
        {
            self.boxes
                .extract_if(recent.., |(inner, own)| {
                    *own == colour && holds(area, *inner)
                })
                .for_each(drop);
            add(&mut self.boxes, (area, colour));
        }
    }

    pub fn picture(&mut self, area: Rect) {
        add(&mut self.pictures, area);
        self.ink(area);
    }

    pub fn ink(&mut self, area: Rect) {
        add(&mut self.inked, area);
    }

    pub fn is_blank_at(&self, point: Point) -> bool {
        self.inked.len() < MOST && !self.inked.iter().rev().any(|area| area.contains(point))
    }

    /// How many curves and slanted lines it has.
    pub fn bends(&self) -> usize {
        self.curves.iter().map(|(_, count)| count).sum()
    }

    /// The areas of its charts and diagrams.
    pub fn diagrams(&self) -> Vec<Rect> {
        let large =
            clusters(self.curves.iter().copied().filter(|(_, count)| *count > 0)).into_iter();
        large
            .filter(|(_, count)| *count >= LEAST_CURVES_OF_A_FIGURE)
            .map(|(area, _)| area)
            .collect()
    }

    /// The areas of its pictures. One picture may be drawn in strips.
    pub fn picture_areas(&self) -> Vec<Rect> {
        clusters(self.pictures.iter().map(|area| (*area, 1)))
            .into_iter()
            .map(|(area, _)| area)
            .collect()
    }
}

/// Joins the areas that are near each other, adds up their counts, and leaves out the small ones.
fn clusters(areas: impl Iterator<Item = (Rect, usize)>) -> Vec<(Rect, usize)> {
    let mut all = Vec::<(Rect, usize)>::new();
    for (mut area, mut count) in areas {
        let near = area.inflate(FIGURE_GAP, FIGURE_GAP);
        for (other, more) in all.extract_if(.., |(other, _)| other.overlaps(near)) {
            (area, count) = (area.union(other), count + more);
        }
        if all.len() < 500 {
            all.push((area, count));
        }
    }
    all.retain(|(area, _)| area.width().min(area.height()) >= SMALLEST_FIGURE);
    all
}
