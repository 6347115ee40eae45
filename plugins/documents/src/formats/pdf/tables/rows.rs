//! Infers a table's rows from its lines of text, some of which only go on with a cell above them.

use std::ops::Range;

use super::super::layout::is_prose;
use super::super::lines::rows as text_lines;
use super::super::rules::{Rule, Rules, within};
use super::super::spans::Span;
use super::Placed;
use super::columns::{self, Piece};
use crate::table::{Area, is_year};

/// The lines of one cell are at most this far apart, in ems from baseline to baseline.
const CELL_LEADING: f32 = 1.7;
const MOST_HEADER_LINES: usize = 9;

type Line<'s> = Vec<Piece<'s>>;

fn baseline(line: &Line<'_>) -> f32 {
    line[0].spans[0].baseline
}

fn size(line: &Line<'_>) -> f32 {
    line[0].spans[0].size
}

/// The level lines between two lines of text that lie under some of their text.
fn rules_between<'r>(
    above: &Line<'_>,
    below: &Line<'_>,
    rules: &'r Rules,
) -> impl Iterator<Item = &'r Rule> {
    let (left, right) = (
        above[0].left.min(below[0].left),
        above[above.len() - 1]
            .right
            .max(below[below.len() - 1].right),
    );
    let between = within(
        &rules.level,
        baseline(above)..baseline(below) - 0.6 * size(below),
    )
    .iter();
    between.filter(move |rule| rule.reach.start < right && rule.reach.end > left)
}

/// The cells of a table that has these spans. None if they are no table.
pub fn infer<'s>(spans: &[&'s Span], rules: &Rules) -> Option<Vec<Placed<'s>>> {
    let mut lines = Vec::from_iter(text_lines(spans).iter().map(|line| columns::pieces(line)));
    let columns = columns::assign(&mut lines);
    let is_text = |index: usize| {
        let own = lines
            .iter()
            .flatten()
            .filter(|piece| piece.columns == (index..index + 1));
        is_prose(
            &Vec::from_iter(own.flat_map(|piece| &piece.spans).copied()),
            &columns[index],
        )
    };
    if lines.iter().filter(|line| line.len() > 1).count() < 2
        || columns.len() < 2
        || (0..columns.len()).all(is_text)
    {
        return None;
    }
    let rest = lines.split_off(header_height(&lines, &columns, rules));
    let mut cells = header(lines, &columns, rest.first(), rules);
    let top = cells
        .iter()
        .map(|cell| cell.area.rows.end)
        .max()
        .unwrap_or(0);
    for mut cell in body(rest, rules) {
        cell.area.rows = cell.area.rows.start + top..cell.area.rows.end + top;
        cells.push(cell);
    }
    cells
        .iter()
        .any(|cell| cell.area.rows.start > 0)
        .then_some(cells)
}

/// Groups pieces whose columns are known into lines.
pub fn into_lines(pieces: Vec<(Vec<&Span>, Range<usize>)>) -> Vec<Line<'_>> {
    let firsts = Vec::from_iter(pieces.iter().map(|(spans, _)| spans[0]));
    let piece = |first: &&Span| {
        let (spans, columns) = pieces
            .iter()
            .find(|(spans, _)| std::ptr::eq(spans[0], *first))?;
        Some(Piece::new(spans.clone(), columns.clone()))
    };
    text_lines(&firsts)
        .iter()
        .map(|line| line.iter().filter_map(piece).collect())
        .collect()
}

/// The header ends at the first line across the table, or else before the first row of figures.
fn header_height(lines: &[Line<'_>], columns: &[Range<f32>], rules: &Rules) -> usize {
    let (first, last) = (&columns[0], &columns[columns.len() - 1]);
    let is_across = |rule: &Rule| {
        rule.covers(first.start.midpoint(first.end)) && rule.covers(last.start.midpoint(last.end))
    };
    let most = lines.len().min(MOST_HEADER_LINES + 1);
    let ruled = (1..most)
        .find(|below| rules_between(&lines[below - 1], &lines[*below], rules).any(is_across));
    let has_figures = |line: &Line<'_>| {
        let figures = line
            .iter()
            .filter(|piece| piece.columns.start > 0 && piece.is_value() && !is_year(piece.text()));
        line[0].columns.start == 0 && figures.count() * 2 >= line.len()
    };
    let figures = lines[..most].iter().position(has_figures).map(|first| {
        // The labels of groups and of wrapped rows come before their figures.
        let is_label = |line: &&Line<'_>| line.len() == 1 && line[0].columns.start == 0;
        first - lines[..first].iter().rev().take_while(is_label).count()
    });
    match (ruled, figures) {
        (Some(ruled), Some(figures)) if figures > 0 && ruled > figures + 2 => figures,
        _ => ruled.or(figures).unwrap_or(0),
    }
}

/// Stacks the header's lines into cells. A cell over several columns has a row of its own.
fn header<'s>(
    mut lines: Vec<Line<'s>>,
    columns: &[Range<f32>],
    next: Option<&Line<'s>>,
    rules: &Rules,
) -> Vec<Placed<'s>> {
    for index in 0..lines.len().saturating_sub(1) {
        let (line, below) = lines[index..].split_first_mut().expect("it is in range");
        spread(line, below, columns, next.map_or(f32::MAX, baseline), rules);
    }
    let mut cells = Vec::<Placed<'s>>::new();
    for piece in lines.into_iter().flatten() {
        let overlaps = |cell: &&mut Placed<'s>| {
            cell.area.columns.start < piece.columns.end
                && piece.columns.start < cell.area.columns.end
        };
        match cells
            .iter_mut()
            .filter(overlaps)
            .max_by_key(|cell| cell.area.rows.start)
        {
            Some(above) if above.area.columns == piece.columns => above.spans.extend(piece.spans),
            above => {
                let row = above.map_or(0, |above| above.area.rows.end);
                cells.push(Placed {
                    spans: piece.spans,
                    area: Area {
                        rows: row..row + 1,
                        columns: piece.columns,
                    },
                });
            }
        }
    }
    let height = cells
        .iter()
        .map(|cell| cell.area.rows.end)
        .max()
        .unwrap_or(0);
    let areas = Vec::from_iter(cells.iter().map(|cell| cell.area.clone()));
    for Placed { area, .. } in &mut cells {
        let is_under = |other: &&Area| {
            other.rows.start > area.rows.start
                && other.columns.start < area.columns.end
                && area.columns.start < other.columns.end
        };
        area.rows.end = areas
            .iter()
            .filter(is_under)
            .map(|other| other.rows.start)
            .min()
            .unwrap_or(height);
    }
    cells
}

/// Widens each header of a line to the columns that it is about: those over which its underline runs, or
/// else those over which it is centred.
fn spread(
    line: &mut Line<'_>,
    below: &[Line<'_>],
    columns: &[Range<f32>],
    end: f32,
    rules: &Rules,
) {
    let (top, size) = (baseline(line), size(line));
    let middle = |column: &Range<f32>| column.start.midpoint(column.end);
    let lowest = below.last().map_or(end, baseline);
    let is_sparse = below.iter().any(|lower| lower.len() > line.len());
    for index in 0..line.len() {
        let start = index
            .checked_sub(1)
            .map_or(usize::from(line[index].columns.start > 0), |last| {
                line[last].columns.end
            });
        let free = start
            ..line
                .get(index + 1)
                .map_or(columns.len(), |next| next.columns.start);
        let piece = &line[index];
        let is_own = |rule: &&Rule| {
            line.iter()
                .all(|other| rule.reach.contains(&other.middle()) == std::ptr::eq(other, piece))
        };
        let underline = within(&rules.level, top..lowest.min(top + 3.0 * size) - 0.5 * size)
            .iter()
            .find(|rule| rule.reach.contains(&piece.middle()));
        let own = match underline.filter(is_own) {
            _ if piece.columns.start == 0 && line.len() > 1 => None,
            Some(rule) => {
                let mut covered = free.filter(|column| rule.covers(middle(&columns[*column])));
                covered
                    .next()
                    .map(|first| first..covered.next_back().unwrap_or(first) + 1)
            }
            None if is_sparse
                && !(piece.columns.len() == 1
                    && (columns[piece.columns.start].end - piece.right).abs() < 0.3 * size
                    && line.len() * 2 >= columns.len()) =>
            {
                let firsts = free.start..=piece.columns.start;
                let ranges = firsts
                    .flat_map(|first| (piece.columns.end..=free.end).map(move |end| first..end));
                let is_centred = |own: &Range<usize>| {
                    (columns[own.start].start.midpoint(columns[own.end - 1].end) - piece.middle())
                        .abs()
                        < size
                };
                // A header that fits one column, with more text straight under it, is only wrapped.
                let widest = columns.len().div_ceil(line.len());
                let is_wrapped = piece.columns.len() == 1
                    && is_centred(&piece.columns)
                    && below[0].len() * 2 < columns.len() * 3 / 2;
                ranges
                    .filter(|own| !is_wrapped && own.len() <= widest && is_centred(own))
                    .max_by_key(Range::len)
            }
            None => None,
        };
        if let Some(own) = own {
            line[index].columns = own;
        }
    }
}

pub fn body<'s>(lines: Vec<Line<'s>>, rules: &Rules) -> Vec<Placed<'s>> {
    let is_ruled = Vec::from_iter(
        lines
            .windows(2)
            .map(|two| rules_between(&two[0], &two[1], rules).next().is_some()),
    );
    let (mut cells, mut row_start, mut row) = (Vec::<Placed<'s>>::new(), 0, 0);
    for (index, line) in lines.iter().enumerate() {
        if index > 0
            && (is_ruled[index - 1] || !continues(&cells[row_start..], &lines[index - 1], line))
        {
            (row_start, row) = (cells.len(), row + 1);
        }
        for piece in line {
            match cells[row_start..]
                .iter_mut()
                .find(|cell| cell.area.columns.start == piece.columns.start)
            {
                Some(cell) => cell.spans.extend(&piece.spans),
                None => cells.push(Placed {
                    spans: piece.spans.clone(),
                    area: Area {
                        rows: row..row + 1,
                        columns: piece.columns.start..piece.columns.start + 1,
                    },
                }),
            }
        }
    }
    cells
}

/// Whether a line goes on with the row that has these cells so far, and whose last line is `above`.
fn continues(row: &[Placed<'_>], above: &Line<'_>, line: &Line<'_>) -> bool {
    let cell_of = |piece: &Piece<'_>| {
        row.iter()
            .find(|cell| cell.area.columns.start == piece.columns.start)
    };
    let leading = (baseline(line) - baseline(above)) / size(line);
    let is_under_figure = |piece: &Piece<'_>| {
        piece.is_value()
            && cell_of(piece)
                .is_some_and(|cell| cell.spans.iter().all(|span| super::is_value(&span.text)))
    };
    if leading > CELL_LEADING || line.iter().any(is_under_figure) {
        return false;
    }
    // A writer draws all the lines of a cell before the next cell.
    let last_drawn = row
        .iter()
        .flat_map(|cell| &cell.spans)
        .map(|span| span.order)
        .max();
    let is_drawn_on = |piece: &Piece<'_>| {
        let last = cell_of(piece).and_then(|cell| cell.spans.iter().map(|span| span.order).max());
        last.is_some_and(|last| last + 1 == piece.spans[0].order)
    };
    let has_figures = row
        .iter()
        .skip(1)
        .any(|cell| cell.spans.iter().all(|span| super::is_value(&span.text)));
    let is_inside =
        |piece: &Piece<'_>| is_drawn_on(piece) && Some(piece.spans[0].order) < last_drawn;
    let starts_small = |piece: &Piece<'_>| {
        piece
            .text()
            .starts_with(|c: char| c.is_lowercase() || c == '(')
            && cell_of(piece).is_some()
    };
    // A cell of one word has not run out of room, and the word under it may only be in lower case.
    let is_wrapped = |piece: &Piece<'_>| {
        let has_words =
            |cell: &Placed<'_>| cell.spans.len() > 1 || cell.spans[0].text.contains(' ');
        starts_small(piece) && cell_of(piece).is_some_and(has_words)
    };
    let is_open = || {
        row[0].spans.last().is_some_and(|last| {
            [
                ",", "-", " and", " or", " of", " the", " in", " to", " for", " with",
            ]
            .iter()
            .any(|end| last.text.ends_with(end))
        })
    };
    let first = &line[0];
    leading < 0.8
        || line
            .iter()
            .all(|piece| cell_of(piece).is_none_or(|_| is_inside(piece) || is_drawn_on(piece)))
            && line.iter().any(is_inside)
        || first.columns.start > row[0].area.columns.start
            && (line.iter().all(|piece| !piece.is_value()) || !has_figures)
        || starts_small(first)
            && (line.len() == 1 || !has_figures && (row.len() == 1 || line.iter().all(is_wrapped)))
        || row.len() == 1 && is_open()
}
