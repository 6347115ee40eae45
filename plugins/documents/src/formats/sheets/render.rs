//! Writes each sheet as one Markdown table.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cell, MAX_CELLS, Sheet};
use crate::blocks;
use crate::inline::{self, HIDDEN};
use crate::parsed::Parsed;
use crate::table::{self, Area};

/// Merged cells are resolved on a full grid, so only in the rows and columns up to these.
const MOST_GRID_CELLS: usize = 4_000_000;

pub fn write(sheets: Vec<Sheet>, parsed: &mut Parsed) {
    for mut sheet in sheets {
        let name = sheet.name.trim().to_owned();
        if sheet.damage.is_some() {
            parsed.warn(format!("its sheet {name} is damaged"));
        } else if sheet.is_full() {
            parsed.warn(format!(
                "it is too large: at most {MAX_CELLS} cells of its sheet {name} are read"
            ));
        }
        if sheet.rows().next().is_none() && sheet.attached.is_empty() {
            continue;
        }
        parsed.place(format!("sheet {name}"));
        parsed.heading(
            1,
            &if sheet.is_hidden {
                format!("{name} {HIDDEN}")
            } else {
                name
            },
        );
        write_cells(&sheet, parsed);
        blocks::write(std::mem::take(&mut sheet.attached), parsed);
    }
}

fn write_cells(sheet: &Sheet, parsed: &mut Parsed) {
    let columns = BTreeSet::from_iter(sheet.rows().flatten().map(|cell| usize::from(cell.column)));
    let columns = Vec::from_iter(columns);
    let index = |column: usize| columns.partition_point(|own| *own < column);
    let texts = |cells: &[Cell]| {
        let mut row = Vec::new();
        for cell in cells {
            let at = index(cell.column.into());
            row.resize(row.len().max(at + 1), String::new());
            row[at] = if cell.is_struck {
                inline::struck(sheet.shown(cell))
            } else {
                sheet.shown(cell).into()
            };
        }
        row
    };
    // The grid ends with the row after the last merged cell, which a header looks at.
    let end = sheet.merged.iter().map(|area| area.rows.end).max();
    let in_grid = sheet
        .rows()
        .take_while(|cells| Some(cells[0].row as usize) <= end);
    let in_grid = BTreeMap::from_iter(
        in_grid
            .take(MOST_GRID_CELLS / columns.len().max(1))
            .map(|cells| (cells[0].row as usize, cells)),
    );
    let numbers = Vec::from_iter(in_grid.keys().copied());
    let row_index = |row: usize| numbers.partition_point(|own| *own < row);
    let merged = sheet
        .merged
        .iter()
        .filter(|area| in_grid.contains_key(&area.rows.start))
        .map(|Area { rows, columns }| Area {
            rows: row_index(rows.start)..row_index(rows.end),
            columns: index(columns.start)..index(columns.end),
        });
    let mut grid = Vec::from_iter(in_grid.values().map(|cells| texts(cells)));
    table::repeat_labels(
        &mut grid,
        &Vec::from_iter(merged.filter(|area| !area.columns.is_empty())),
    );

    let hidden = Vec::from_iter((0..columns.len()).filter(|at| sheet.hides_column(columns[*at])));
    let mut grid = grid.into_iter();
    for (number, cells) in sheet.rows().enumerate() {
        let mut row = grid.next().unwrap_or_else(|| texts(cells));
        for (at, text) in row.iter_mut().enumerate() {
            if hidden.binary_search(&at).is_ok() || sheet.hides_row(cells[0].row as usize) {
                *text = inline::hidden(text);
            }
        }
        if number == 0 {
            row.resize(columns.len(), String::new());
        }
        parsed.append(&table::line(row.iter().map(String::as_str)));
        if number == 0 {
            parsed.append(&table::line(columns.iter().map(|_| "---")));
        }
        if parsed.is_full() {
            break;
        }
    }
    parsed.append("\n");
}
