//! The sheets of an OpenDocument spreadsheet. Each cell has both its value and the text that it shows.

use super::styles::Appearance;
use super::text::Reader;
use crate::blocks;
use crate::formats::sheets::{Sheet, Value};
use crate::table::Area;
use crate::unreadable::Result;
use crate::xml::{Element, Tree, Xml};

/// Sheets end in a million repeated empty rows, so a repeat is counted out only if it has content.
const LAST_ROW: usize = 1 << 24;
const LAST_COLUMN: usize = 1 << 14;

pub fn read(reader: &mut Reader, xml: &mut Xml<'_>, body: &Element<'_>) -> Result<Vec<Sheet>> {
    let mut sheets = Vec::new();
    while let Some(table) = xml.element_in(body)? {
        if table.name() != "table" {
            xml.skip(&table)?;
            continue;
        }
        let mut sheet = Sheet::new(table.attribute("name").unwrap_or_default());
        sheet.is_hidden = reader.styles.hides(&table);
        let (mut row, mut column) = (0, 0);
        while let Some(element) = xml.element_in(&table)? {
            let is_hidden = element
                .attribute("visibility")
                .is_some_and(|state| state != "visible");
            let count = |name, last: usize| element.number(name).unwrap_or(1).min(last);
            match element.name() {
                "table-column" => {
                    let end =
                        LAST_COLUMN.min(column + count("number-columns-repeated", LAST_COLUMN));
                    sheet
                        .hidden_columns
                        .extend(is_hidden.then_some(column..end));
                    column = end;
                }
                "table-row" => {
                    let end = LAST_ROW.min(row + count("number-rows-repeated", LAST_ROW));
                    sheet.hidden_rows.extend(is_hidden.then_some(row..end));
                    let cells = xml.tree(element)?;
                    for number in row..end {
                        if sheet.is_full() || !read_row(reader, &cells, number, &mut sheet) {
                            break;
                        }
                    }
                    row = end;
                }
                "shapes" => sheet.attached.extend(reader.contents(&xml.tree(element)?)),
                _ => {}
            }
        }
        sheets.push(sheet);
    }
    Ok(sheets)
}

/// False if the row is empty.
fn read_row(reader: &mut Reader, cells: &Tree<'_>, row: usize, sheet: &mut Sheet) -> bool {
    let (mut column, mut has_content) = (0, false);
    for cell in cells.children() {
        let count = |name| cell.number(name).unwrap_or(1).clamp(1, LAST_ROW);
        let columns = column..LAST_COLUMN.min(column + count("number-columns-repeated"));
        column = columns.end;
        let (own, attached): (Vec<_>, Vec<_>) =
            cell.children().partition(|child| child.name() == "p");
        sheet
            .attached
            .extend(attached.into_iter().flat_map(|child| reader.block(child)));
        let mut shown = blocks::text(
            &own.into_iter()
                .flat_map(|child| reader.block(child))
                .collect::<Vec<_>>(),
        );
        let value = match (cell.attribute("date-value"), cell.attribute("value")) {
            _ if cell.is("value-type", "error") => Value::Missing,
            (Some(date), _) => {
                shown = date.trim_end_matches("T00:00:00").replace('T', " ");
                Value::Text
            }
            (_, Some(number)) if !cell.is("value-type", "string") => {
                if shown.is_empty() {
                    shown.clone_from(&number);
                }
                number.parse().map_or(Value::Text, Value::Number)
            }
            _ if shown.is_empty() && cell.attribute("value-type").is_none() => {
                shown = cell
                    .attribute("formula")
                    .unwrap_or_default()
                    .trim_start_matches("of:")
                    .into();
                Value::Missing
            }
            _ => Value::Text,
        };
        let (height, width) = (
            count("number-rows-spanned"),
            count("number-columns-spanned"),
        );
        if height > 1 || width > 1 {
            sheet.merged.push(Area {
                rows: row..row + height,
                columns: columns.start..columns.start + width,
            });
        }
        if !shown.trim().is_empty() && cell.name() == "table-cell" {
            let is_struck = reader
                .styles
                .appearance(cell, Appearance::default())
                .0
                .is_struck;
            columns.for_each(|column| sheet.push((row, column), &shown, value, is_struck));
            has_content = true;
        }
    }
    has_content
}
