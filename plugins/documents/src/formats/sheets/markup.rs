//! The HTML tables and the XML of Excel 2003 that web sites save as `.xls`.

use super::{Sheet, Value};
use crate::formats::html::{self, head};
use crate::parsed::Parsed;
use crate::table::{self, Area};
use crate::unreadable::Result;
use crate::xml::{Tree, Xml};

pub fn is_spreadsheet_xml(bytes: &[u8]) -> bool {
    head(bytes).contains("urn:schemas-microsoft-com:office:spreadsheet")
        && !head(bytes).contains("<html")
}

pub fn read(bytes: &[u8], parsed: &mut Parsed) -> Result<Vec<Sheet>> {
    let text = parsed.decode(bytes, html::declared_encoding(bytes))?;
    if is_spreadsheet_xml(bytes) {
        return spreadsheet_xml(&text);
    }
    let sheet = |(number, rows)| {
        let (mut sheet, grid) = (Sheet::new(format!("table {number}")), table::place(rows));
        for (row, cells) in grid.0.iter().enumerate() {
            (cells.iter().enumerate())
                .for_each(|(column, text)| sheet.push((row, column), text, Value::Text, false));
        }
        sheet.merged = grid.1;
        sheet
    };
    Ok((1..).zip(html::tables(&text)?).map(sheet).collect())
}

fn spreadsheet_xml(text: &str) -> Result<Vec<Sheet>> {
    let ((mut xml, root), mut sheets, mut row) = (Xml::open(text)?, Vec::<Sheet>::new(), 0);
    while let Some(element) = xml.element_in(&root)? {
        match (element.name(), sheets.last_mut()) {
            ("Worksheet", _) => {
                sheets.push(Sheet::new(element.attribute("Name").unwrap_or_default()));
                row = 0;
            }
            ("Row", Some(sheet)) => {
                row = element.number("Index").unwrap_or(row + 1).clamp(1, 1 << 24);
                sheet
                    .hidden_rows
                    .extend((element.flag("Hidden") == Some(true)).then_some(row - 1..row));
                read_row(&xml.tree(element)?, row - 1, sheet);
            }
            _ => {}
        }
    }
    Ok(sheets)
}

fn read_row(cells: &Tree<'_>, row: usize, sheet: &mut Sheet) {
    let mut next = 0;
    for cell in cells.all("Cell") {
        let count = |name| cell.number(name).map(|count| count.min(1 << 14));
        let column = count("Index").map_or(next, |index| index.saturating_sub(1));
        let (across, down) = (
            count("MergeAcross").unwrap_or(0),
            count("MergeDown").unwrap_or(0),
        );
        next = column + across + 1;
        sheet.merged.extend((across + down > 0).then_some(Area {
            rows: row..row + down + 1,
            columns: column..next,
        }));
        let Some(data) = cell.at("Data") else {
            continue;
        };
        let (text, kind) = (data.text(), data.attribute("Type").unwrap_or_default());
        match (kind.as_str(), text.trim().parse()) {
            ("Number", Ok(number)) => {
                sheet.push((row, column), &text, Value::Number(number), false)
            }
            ("DateTime", _) => {
                let time = text
                    .trim_end_matches(".000")
                    .trim_end_matches("T00:00:00")
                    .replace('T', " ");
                sheet.push((row, column), &time, Value::Text, false);
            }
            _ => sheet.push((row, column), &text, Value::Text, false),
        }
    }
}
