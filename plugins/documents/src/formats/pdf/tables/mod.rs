//! Finds the tables on a page.
//!
//! The surest evidence comes first. `ruled` reads the grids that lines and shading draw. Then come the
//! tables that the file tags, and those that only have level lines. What is left goes through the page's
//! layout, and `unruled` finds tables in each column of it by how the text lines up. Wherever the lines
//! do not give them, `columns` and `rows` infer the cells.

mod columns;
mod rows;
mod ruled;
#[cfg(test)]
mod tests;
mod unruled;

use std::ops::Range;

use hayro_font::kurbo::{Point, Rect};

use super::paragraphs::cell_text;
use super::rules::Rules;
use super::spans::Span;
use super::tags::{Tag, TaggedRows};
use crate::table::{self, Area, Cell};
pub use unruled::write;

/// The labels of a chart's axes are this close to it, in points.
const LABEL_GAP: f64 = 20.0;

type Grid = Vec<Vec<String>>;

/// A cell's text, before it is joined.
struct Placed<'s> {
    spans: Vec<&'s Span>,
    area: Area,
}

/// A table, and the stretch of the page that it takes.
pub struct Found {
    pub area: Rect,
    pub rows: Grid,
}

/// Takes the tables that lines or tags show out of `spans`.
pub fn take(
    spans: &mut Vec<Span>,
    rules: &Rules,
    tagged: &[TaggedRows],
    diagrams: &[Rect],
) -> Vec<Found> {
    let mut found = Vec::new();
    let mut keep = |spans: &mut Vec<Span>, table: Option<(Grid, Vec<usize>)>| {
        let Some((rows, mut orders)) = table else {
            return;
        };
        orders.sort_unstable();
        let own = spans.extract_if(.., |span| orders.binary_search(&span.order).is_ok());
        let area = own.map(|span| bounds(&span)).reduce(|a, b| a.union(b));
        found.extend(area.map(|area| Found { area, rows }));
    };
    for frame in ruled::frames(rules) {
        let is_diagram = diagrams
            .iter()
            .any(|one| one.intersect(frame.area()).area() > 0.2 * frame.area().area());
        if !is_diagram {
            let table = frame.table(inside(spans, frame.area()), rules).map(finish);
            keep(spans, table);
        }
    }
    for span in spans.iter_mut() {
        span.is_in_figure = diagrams
            .iter()
            .any(|one| one.inflate(LABEL_GAP, LABEL_GAP).overlaps(bounds(span)));
    }
    for rows in tagged {
        let table = from_tags(spans, rows);
        keep(spans, table);
    }
    for area in unruled::between_lines(spans, rules) {
        let is_diagram = diagrams
            .iter()
            .any(|one| one.intersect(area).area() > 0.2 * area.area());
        let table = rows::infer(&inside(spans, area), rules)
            .filter(|_| !is_diagram)
            .map(finish);
        keep(spans, table);
    }
    found
}

fn bounds(span: &Span) -> Rect {
    Rect::new(
        span.left.into(),
        span.top().into(),
        span.right.into(),
        span.bottom().into(),
    )
}

fn inside(spans: &[Span], area: Rect) -> Vec<&Span> {
    let is_inside =
        |span: &&Span| area.contains(Point::new(span.middle().0.into(), span.middle().1.into()));
    spans.iter().filter(is_inside).collect()
}

/// The text of each cell, and the `order` of every span that the table has.
fn finish(cells: Vec<Placed<'_>>) -> (Grid, Vec<usize>) {
    let end = |part: fn(&Area) -> &Range<usize>| {
        cells
            .iter()
            .map(|cell| part(&cell.area).end)
            .max()
            .unwrap_or(0)
    };
    let mut grid = vec![vec![String::new(); end(|area| &area.columns)]; end(|area| &area.rows)];
    for Placed { spans, area } in &cells {
        let text = &mut grid[area.rows.start][area.columns.start];
        *text = format!("{text} {}", cell_text(spans)).trim().into();
    }
    let merged = cells.iter().map(|cell| cell.area.clone());
    table::repeat_labels(
        &mut grid,
        &Vec::from_iter(merged.filter(|area| area.rows.len() * area.columns.len() > 1)),
    );
    (
        grid,
        cells
            .iter()
            .flat_map(|cell| &cell.spans)
            .map(|span| span.order)
            .collect(),
    )
}

/// Writers often leave out empty or merged cells, so the tags count only if every row is as wide as the others.
fn from_tags(spans: &[Span], rows: &TaggedRows) -> Option<(Grid, Vec<usize>)> {
    let mut by_cell = rustc_hash::FxHashMap::<u32, Vec<&Span>>::default();
    for span in spans {
        if let Some(Tag::Cell(number)) = span.tag {
            by_cell.entry(number).or_default().push(span);
        }
    }
    let mut orders = Vec::new();
    let mut cell = |cell: &Cell<u32>| {
        let own = by_cell.remove(&cell.content).unwrap_or_default();
        orders.extend(own.iter().map(|span| span.order));
        Cell {
            content: cell_text(&own),
            columns: cell.columns,
            rows: cell.rows,
        }
    };
    let (mut grid, merged) = table::place(
        rows.iter()
            .map(|row| row.iter().map(&mut cell).collect())
            .collect(),
    );
    let reach = |row: usize| {
        let from_above = merged
            .iter()
            .filter(|area| area.rows.contains(&row))
            .map(|area| area.columns.end);
        from_above.fold(grid[row].len(), usize::max)
    };
    let is_even = (1..grid.len()).all(|row| reach(row) == reach(0));
    let is_layout = grid.iter().flatten().any(|text| text.len() > 1500);
    let is_table = is_even && !is_layout && grid.len() > 1 && reach(0) > 1;
    table::repeat_labels(&mut grid, &merged);
    is_table.then_some((grid, orders))
}

/// A number, or one of the signs that stand for a missing number.
fn is_value(text: &str) -> bool {
    let text = text.split('^').next().unwrap_or_default().trim();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    match text.contains(|c: char| c.is_ascii_digit()) {
        true => letters <= 1,
        false => {
            letters == 0 && text.chars().count() <= 3
                || matches!(
                    text.to_lowercase().replace(['.', '/'], "").as_str(),
                    "na" | "x"
                )
        }
    }
}
