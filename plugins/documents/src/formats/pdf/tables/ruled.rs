//! Tables whose cells are drawn, by lines or by shading.

use hayro_font::kurbo::Rect;

use super::super::lines::rows as lines;
use super::super::rules::{NEAR, Rule, Rules, within};
use super::super::spans::Span;
use super::{Placed, columns, is_value, rows};
use crate::table::Area;

/// A grid with more places is a map or a chart.
const MOST_PLACES: usize = 20_000;
/// No text fits between lines that are closer, in points.
const NARROWEST_CELL: f32 = 5.0;

/// Lines that touch each other, and the edges of the rows and columns that they make.
pub struct Frame {
    rules: Rules,
    xs: Vec<f32>,
    ys: Vec<f32>,
}

/// The smallest first, so that a table is read before the box around it.
pub fn frames(rules: &Rules) -> Vec<Frame> {
    let count = rules.level.len();
    let mut parents = Vec::from_iter(0..count + rules.upright.len());
    let root = |parents: &mut Vec<usize>, mut index: usize| {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    };
    for (index, upright) in rules.upright.iter().enumerate() {
        let first = rules
            .level
            .partition_point(|level| level.at < upright.reach.start - NEAR);
        let near = (first..count).take_while(|level| upright.covers(rules.level[*level].at));
        for level in near.filter(|level| rules.level[*level].covers(upright.at)) {
            let (own, other) = (root(&mut parents, count + index), root(&mut parents, level));
            parents[own] = other;
        }
    }
    let mut groups = std::collections::BTreeMap::<usize, Rules>::new();
    for (index, rule) in rules.level.iter().chain(&rules.upright).enumerate() {
        let group = groups.entry(root(&mut parents, index)).or_default();
        if index < count {
            &mut group.level
        } else {
            &mut group.upright
        }
        .push(rule.clone());
    }
    let mut frames = Vec::from_iter(groups.into_values().filter_map(Frame::new));
    frames.sort_by(|a, b| a.area().area().total_cmp(&b.area().area()));
    frames
}

/// Where `own` lines lie, and where the `crossing` ones end, as a table may have no outer border.
fn edges(own: &[Rule], crossing: &[Rule]) -> Vec<f32> {
    let start = crossing
        .iter()
        .map(|rule| rule.reach.start)
        .reduce(f32::min);
    let end = crossing.iter().map(|rule| rule.reach.end).reduce(f32::max);
    let mut edges = Vec::from_iter(own.iter().map(|rule| rule.at).chain(start).chain(end));
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|next, last| *next - *last < NARROWEST_CELL);
    edges
}

/// Whether one of `rules` lies at an edge, and passes the middle of a cell's side.
fn divides(rules: &[Rule], edge: f32, side: &[f32]) -> bool {
    let middle = (side[0] + side[1]) / 2.0;
    within(rules, edge..edge + NARROWEST_CELL)
        .iter()
        .any(|rule| rule.reach.contains(&middle))
}

impl Frame {
    fn new(rules: Rules) -> Option<Self> {
        let (xs, ys) = (
            edges(&rules.upright, &rules.level),
            edges(&rules.level, &rules.upright),
        );
        let is_grid = xs.len() >= 2
            && ys.len() >= 2
            && xs.len() + ys.len() > 4
            && xs.len() * ys.len() <= MOST_PLACES;
        (is_grid && !rules.upright.is_empty() && !rules.level.is_empty()).then_some(Self {
            rules,
            xs,
            ys,
        })
    }

    pub fn area(&self) -> Rect {
        let (xs, ys) = (&self.xs, &self.ys);
        Rect::new(
            xs[0].into(),
            ys[0].into(),
            xs[xs.len() - 1].into(),
            ys[ys.len() - 1].into(),
        )
    }

    /// Each cell reaches to the right and then down, as far as no line stops it.
    fn cells<'s>(&self, spans: Vec<&'s Span>) -> Vec<Placed<'s>> {
        let (width, height) = (self.xs.len() - 1, self.ys.len() - 1);
        let is_open_left = |row: usize, column: usize| {
            !divides(&self.rules.upright, self.xs[column], &self.ys[row..])
        };
        let is_open_above = |row: usize, column: usize| {
            !divides(&self.rules.level, self.ys[row], &self.xs[column..])
        };
        let (mut owners, mut cells) = (vec![vec![None; width]; height], Vec::new());
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            if owners[row][column].is_some() {
                continue;
            }
            let right = (column + 1..width)
                .find(|next| owners[row][*next].is_some() || !is_open_left(row, *next))
                .unwrap_or(width);
            let goes_on = |row: usize| {
                (column..right)
                    .all(|own| is_open_above(row, own) && (own == column || is_open_left(row, own)))
            };
            let bottom = (row + 1..height)
                .find(|next| !goes_on(*next))
                .unwrap_or(height);
            owners[row..bottom]
                .iter_mut()
                .for_each(|row| row[column..right].fill(Some(cells.len())));
            cells.push(Placed {
                spans: Vec::new(),
                area: Area {
                    rows: row..bottom,
                    columns: column..right,
                },
            });
        }
        let index = |edges: &[f32], at: f32| {
            edges
                .partition_point(|edge| *edge <= at)
                .clamp(1, edges.len() - 1)
                - 1
        };
        for span in spans {
            let (x, y) = span.middle();
            owners[index(&self.ys, y)][index(&self.xs, x)]
                .inspect(|owner| cells[*owner].spans.push(span));
        }
        cells
    }

    pub fn table<'s>(&self, spans: Vec<&'s Span>, all_rules: &Rules) -> Option<Vec<Placed<'s>>> {
        let mut cells = self.cells(spans);
        let drawn = cells.len();
        cells.retain(|cell| !cell.spans.is_empty());
        // A chart's grid and bars make many empty boxes of odd sizes. A blank form has at least a header.
        let has_header = cells
            .iter()
            .filter(|cell| cell.area.rows.start == 0)
            .count()
            >= (self.xs.len() - 1).max(2);
        let is_uneven = (self.xs.len() - 1) * (self.ys.len() - 1) > 2 * drawn;
        let are_figures = cells
            .iter()
            .filter(|cell| cell.spans.iter().all(|span| is_value(&span.text)))
            .count()
            * 4
            > cells.len() * 3;
        if cells.len() * 6 < drawn && !has_header || is_uneven && are_figures {
            return None;
        }
        let is_divided = |cell: &Placed<'_>| {
            lines(&cell.spans)
                .iter()
                .filter(|line| columns::pieces(line).len() > 1)
                .count()
        };
        let is_note = |cell: &Placed<'_>| {
            cell.area.columns.len() == self.xs.len() - 1
                && is_divided(cell) * 2 <= lines(&cell.spans).len()
        };
        // A title or notes in the same frame go back to the page.
        while cells.pop_if(|last| is_note(last)).is_some() {}
        cells.drain(..cells.iter().take_while(|first| is_note(first)).count());

        if has_undrawn_columns(&cells) {
            let spans = Vec::from_iter(cells.iter().flat_map(|cell| &cell.spans).copied());
            return rows::infer(&spans, all_rules);
        }
        let cells = with_undrawn_rows(cells);
        let rows = cells.chunk_by(|a, b| a.area.rows.start == b.area.rows.start);
        let shared = rows.filter(|row| row.len() > 1).count();
        (shared >= 2 || shared == 1 && cells.len() >= 4).then_some(cells)
    }
}

/// Whether many lines of one drawn column have several cells' text side by side.
fn has_undrawn_columns(cells: &[Placed<'_>]) -> bool {
    let mut counts = std::collections::BTreeMap::<(usize, usize), (usize, usize)>::new();
    for Placed { spans, area } in cells {
        let (divided, all) = counts
            .entry((area.columns.start, area.columns.end))
            .or_default();
        for line in lines(spans) {
            let pieces = columns::pieces(&line);
            let is_wide = |two: &[columns::Piece<'_>]| {
                two[1].left - two[0].right > 2.0 * line[0].size || two[1].is_value()
            };
            (*divided, *all) = (
                *divided + usize::from(pieces.windows(2).any(is_wide)),
                *all + 1,
            );
        }
    }
    let is_one_column = counts.len() == 1;
    counts
        .into_values()
        .any(|(divided, all)| divided >= 2 && (is_one_column || divided >= 3) && divided * 2 >= all)
}

/// Splits each drawn row in which figures stand under each other, as when only the header has a line under it.
fn with_undrawn_rows(mut cells: Vec<Placed<'_>>) -> Vec<Placed<'_>> {
    let height = cells
        .iter()
        .map(|cell| cell.area.rows.end)
        .max()
        .unwrap_or(0);
    for row in (0..height).rev() {
        let is_own = |cell: &Placed<'_>| cell.area.rows == (row..row + 1);
        let own = Vec::from_iter(cells.iter().filter(|cell| is_own(cell)));
        let values = |cell: &&Placed<'_>| {
            lines(&cell.spans)
                .iter()
                .filter(|line| line.iter().all(|span| is_value(&span.text)))
                .count()
        };
        let most = own.iter().map(values).max().unwrap_or(0);
        // Labels that wrap have more lines than there are figures, but never fewer.
        let stacks = own
            .iter()
            .filter(|cell| lines(&cell.spans).len() >= most)
            .count();
        let has_labels = own
            .iter()
            .find(|cell| values(cell) == 0)
            .is_none_or(|cell| lines(&cell.spans).len() >= most);
        if most < 2 || stacks < 2 || most == 2 && (!has_labels || height > 4 || row == 0) {
            continue;
        }
        let own = Vec::from_iter(cells.extract_if(.., |cell| is_own(cell)));
        let pieces = own.iter().flat_map(|cell| {
            lines(&cell.spans)
                .into_iter()
                .map(|line| (line, cell.area.columns.clone()))
        });
        let mut split = rows::body(rows::into_lines(pieces.collect()), &Rules::default());
        let added = split
            .iter()
            .map(|cell| cell.area.rows.end)
            .max()
            .unwrap_or(1)
            - 1;
        for Placed { area, .. } in &mut cells {
            let shifted = |edge: usize| edge + if edge > row { added } else { 0 };
            area.rows = shifted(area.rows.start)..shifted(area.rows.end);
        }
        split
            .iter_mut()
            .for_each(|cell| cell.area.rows = cell.area.rows.start + row..cell.area.rows.end + row);
        cells.extend(split);
    }
    cells.sort_by_key(|cell| (cell.area.rows.start, cell.area.columns.start));
    cells
}
