//! Tables in Markdown.

/// Spans that claim more are wrong, and would take memory for nothing.
const MAX_SPAN: usize = 64;

/// A cell that may reach over several columns and rows.
pub struct Cell<Content = String> {
    pub content: Content,
    pub columns: usize,
    pub rows: usize,
}

/// Markdown has no merged cells. The text stays in the first, and the others are left empty.
pub fn unmerge(rows: Vec<Vec<Cell>>) -> Vec<Vec<String>> {
    // For each column, the first row that no cell above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    let place = |(number, cells): (usize, Vec<Cell>)| {
        let mut row = Vec::new();
        for cell in cells {
            while free_from.get(row.len()).is_some_and(|free| *free > number) {
                row.push(String::new());
            }
            let columns = row.len()..row.len() + cell.columns.clamp(1, MAX_SPAN);
            row.push(cell.content);
            row.resize(columns.end, String::new());
            free_from.resize(free_from.len().max(columns.end), 0);
            free_from[columns].fill(number.saturating_add(cell.rows));
        }
        row
    };
    rows.into_iter().enumerate().map(place).collect()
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
