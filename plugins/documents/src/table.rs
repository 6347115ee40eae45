//! Tables in Markdown, which has no merged cells.

use std::ops::Range;

/// Spans that claim more are wrong, and would take memory for nothing.
const MAX_SPAN: usize = 64;
/// Longer text is no label, and is not written again for each row.
const LONGEST_LABEL: usize = 200;
pub const MOST_HEADER_ROWS: usize = 4;
/// Stands in a row that a merged figure or a long text reaches into.
const MERGED: &str = "[merged]";

/// A cell that may reach over several columns and rows.
pub struct Cell<Content = String> {
    pub content: Content,
    pub columns: usize,
    pub rows: usize,
}

impl<Content> Cell<Content> {
    pub fn single(content: Content) -> Self {
        Self {
            content,
            columns: 1,
            rows: 1,
        }
    }

    pub fn map<Other>(self, change: impl FnOnce(Content) -> Other) -> Cell<Other> {
        let Self {
            content,
            columns,
            rows,
        } = self;
        Cell {
            content: change(content),
            columns,
            rows,
        }
    }
}

/// The rows and columns of a merged cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Area {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// Gives each cell's text at its first row and column, and the areas of the merged cells.
pub fn place(rows: Vec<Vec<Cell>>) -> (Vec<Vec<String>>, Vec<Area>) {
    // For each column, the first row that no cell above reaches into.
    let (mut free_from, mut merged) = (Vec::<usize>::new(), Vec::new());
    let height = rows.len();
    let place = |(number, cells): (usize, Vec<Cell>)| {
        let mut row = Vec::new();
        for cell in cells {
            while free_from.get(row.len()).is_some_and(|free| *free > number) {
                row.push(String::new());
            }
            let columns = row.len()..row.len() + cell.columns.clamp(1, MAX_SPAN);
            let rows = number..number.saturating_add(cell.rows.max(1)).min(height);
            row.push(cell.content);
            row.resize(columns.end, String::new());
            free_from.resize(free_from.len().max(columns.end), 0);
            free_from[columns.clone()].fill(rows.end);
            if rows.len() * columns.len() > 1 {
                merged.push(Area { rows, columns });
            }
        }
        row
    };
    (rows.into_iter().enumerate().map(place).collect(), merged)
}

pub fn unmerge(rows: Vec<Vec<Cell>>) -> Vec<Vec<String>> {
    let (mut grid, merged) = place(rows);
    repeat_labels(&mut grid, &merged);
    grid
}

/// Writes a merged label in each of its rows, and a merged header over each of its columns.
pub fn repeat_labels(grid: &mut [Vec<String>], merged: &[Area]) {
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let counts = Vec::from_iter(grid.iter().map(|row| filled(row)));
    let Some(top) = counts.iter().position(|count| *count > 0) else {
        return;
    };
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let at = |grid: &[Vec<String>], row: usize, column: usize| {
        let text = grid.get(row).and_then(|row| row.get(column));
        text.map(|text| text.trim().to_owned())
            .filter(|text| !text.is_empty())
    };
    let mut merged = Vec::from_iter(merged);
    // From the bottom up, so that a header sees the headers under it.
    merged.sort_by_key(|area| std::cmp::Reverse(area.rows.start));
    for Area { rows, columns } in merged {
        let Some(text) = at(grid, rows.start, columns.start) else {
            continue;
        };
        let is_header = rows.start < top + MOST_HEADER_ROWS;
        let is_label =
            text.chars().count() <= LONGEST_LABEL && (columns.start == 0 || !is_figure(&text));
        let is_title = counts[rows.start] == 1 && columns.start == 0 && columns.end >= width;
        let is_spread = is_header && !is_title && (is_label || is_year(&text));
        let further = (columns.start + 1..columns.end.min(width))
            .filter(|column| is_spread && at(grid, rows.end, *column).is_some());
        let further = Vec::from_iter(further);
        // A row with no text of its own only makes the cell taller.
        let rows = (rows.start..rows.end.min(grid.len())).filter(|row| counts[*row] > 0);
        for (index, row) in rows.enumerate() {
            for &column in [columns.start].iter().chain(&further) {
                let row = &mut grid[row];
                row.resize(row.len().max(column + 1), String::new());
                row[column] = match index == 0 || is_label || is_year(&text) {
                    true => text.clone(),
                    false => MERGED.into(),
                };
            }
        }
    }
}

/// An amount, which would be counted twice if it were repeated.
pub fn is_figure(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let is_date = text.matches(['-', '/']).count() == 2 || text.contains(['년', '월', '年', '月']);
    digits > 0 && !is_date && (letters == 0 || letters <= 2 && text.ends_with(['원', '円', '元']))
}

pub fn is_year(text: &str) -> bool {
    text.parse()
        .is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// Empty rows and columns are left out. The first row is the header, as Markdown needs one.
pub fn markdown(rows: &[Vec<String>]) -> String {
    let is_filled = |cell: &String| !cell.trim().is_empty();
    let mut is_used = vec![false; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        (is_used.iter_mut().zip(row)).for_each(|(used, cell)| *used |= is_filled(cell));
    }
    let columns: Vec<usize> = (0..is_used.len())
        .filter(|column| is_used[*column])
        .collect();
    let mut text = String::new();
    for row in rows {
        let Some(last) = row.iter().rposition(is_filled) else {
            continue;
        };
        let is_header = text.is_empty();
        let shown = columns
            .iter()
            .take_while(|column| is_header || **column <= last);
        text += &line(shown.map(|column| row.get(*column).map_or("", String::as_str)));
        if is_header {
            text += &line(columns.iter().map(|_| "---"));
        }
    }
    text
}

/// One row, with its line end.
pub fn line<'c>(cells: impl Iterator<Item = &'c str>) -> String {
    let mut line = String::from("|");
    for cell in cells {
        for word in cell.split_whitespace() {
            line.push(' ');
            match word.contains('|') {
                true => line.push_str(&word.replace('|', "\\|")),
                false => line.push_str(word),
            }
        }
        line.push_str(" |");
    }
    line + "\n"
}
