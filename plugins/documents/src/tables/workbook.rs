//! Gives a table for each sheet of a workbook.

use std::collections::BTreeMap;

use notedock_sdk::tables::Table;

use super::builder::Builder;
use super::values::{self, Number, Reader, Reading};
use super::{Line, header};
use crate::formats::sheets::{Sheet, Value};
use crate::table::is_figure;

/// `name` is the file's.
pub fn tables(name: &str, sheets: &[Sheet]) -> Vec<Table> {
    let sheets = Vec::from_iter(sheets.iter().filter(|sheet| sheet.rows().nth(1).is_some()));
    let table = |sheet: &&Sheet| {
        let mut lines = lines(sheet);
        let header = header::find(&lines);
        lines.drain(..header.height);
        let mut builder = Builder::new(header, &lines, false);
        builder.take(&mut lines);
        let own = if sheets.len() > 1 {
            format!("{name}_{}", sheet.name)
        } else {
            name.into()
        };
        let mut table = builder.table(&own, &lines, &builder.plans());
        table.place = Some(format!("sheet {}", sheet.name.trim()));
        // A hidden sheet is often an old copy, which must not be added to the others.
        table.is_combinable = !sheet.is_hidden;
        table
            .notices
            .extend(sheet.is_hidden.then(|| "Its sheet is hidden.".into()));
        if sheet.is_full() || sheet.damage.is_some() {
            table
                .notices
                .push("Its sheet is too large or damaged, so only its first rows are here.".into());
        }
        table
    };
    sheets
        .iter()
        .map(table)
        .filter(|table| !table.columns.is_empty())
        .collect()
}

fn lines(sheet: &Sheet) -> Vec<Line<'_>> {
    let (mut reader, mut lines) = (Reader::default(), BTreeMap::new());
    for cells in sheet.rows() {
        let row = cells[0].row;
        let mut line = Line {
            number: row + 1,
            is_hidden: sheet.hides_row(row as usize),
            ..Line::default()
        };
        for cell in cells {
            let (shown, column) = (sheet.shown(cell), usize::from(cell.column));
            let reading = match cell.value {
                Value::Text => reader.read(shown),
                Value::Missing => Reading::NoValue,
                Value::Number(value) if value.fract() == 0.0 && values::is_shown_as_code(shown) => {
                    Reading::Code
                }
                Value::Number(value) => Reading::Number(Number::exact(value, unit(shown))),
            };
            line.cells.resize(
                line.cells.len().max(column + 1),
                ("".into(), Reading::Empty),
            );
            line.cells[column] = (shown.into(), reading);
            line.is_struck |= cell.is_struck;
        }
        lines.insert(row as usize, line);
    }
    // A merged label holds for each of its rows. A merged amount is counted once.
    for area in sheet.merged.iter().filter(|area| area.rows.len() > 1) {
        let column = area.columns.start;
        let first = lines
            .get(&area.rows.start)
            .and_then(|line| line.cells.get(column))
            .cloned();
        let Some(label) = first.filter(|(text, reading)| {
            column == 0
                || !matches!(reading, Reading::Number(_)) && !is_figure(text)
                || matches!(reading, Reading::Date(_) | Reading::Code)
        }) else {
            continue;
        };
        for line in lines.range_mut(area.rows.clone()).map(|(_, line)| line) {
            line.cells.resize(
                line.cells.len().max(column + 1),
                ("".into(), Reading::Empty),
            );
            line.cells[column] = label.clone();
        }
    }
    lines.into_values().collect()
}

/// The unit that a cell's format shows. One such as `천원` may only scale what is shown, and not the value.
fn unit(shown: &str) -> &'static str {
    let unit = values::number(shown).map_or("", |number| number.unit);
    if unit.ends_with('원') { "" } else { unit }
}
