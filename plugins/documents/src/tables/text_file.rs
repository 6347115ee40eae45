//! Reads a CSV file in steps, so that memory does not grow with the file.
//!
//! The first step decides the columns' types. If a later row overturns one, the rest of the file is only
//! looked at, and then all of it is read again with the types that fit every row.

use notedock_sdk::files::Folder;
use notedock_sdk::tables::Batch;
use notedock_sdk::{Error, Result, serde_json, text};
use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::columns::Plan;
use super::values::Reader;
use super::{Line, header};
use crate::formats::delimited;

const STEP_BYTES: u32 = 1 << 20;
const UTF_16_MARKS: [[u8; 2]; 2] = [[0xff, 0xfe], [0xfe, 0xff]];

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    offset: u64,
    /// How many rows lie before the offset, as a spreadsheet would number them.
    rows: u32,
    delimiter: u8,
    /// Known from the first text that is not ASCII.
    encoding: Option<String>,
    encoding_notice: Option<String>,
    byte_order_mark: Option<[u8; 2]>,
    builder: Builder,
    plans: Vec<Plan>,
    pass: Pass,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Pass {
    #[default]
    First,
    Looking,
    Second,
}

fn is_line_end(unit: &[u8], mark: Option<[u8; 2]>) -> bool {
    matches!(
        (unit, mark),
        ([b'\n' | b'\r'], _)
            | ([b'\n' | b'\r', 0], Some([0xff, _]))
            | ([0, b'\n' | b'\r'], Some([0xfe, _]))
    )
}

impl Cursor {
    /// Where each line of these bytes ends.
    fn line_ends(&self, bytes: &[u8]) -> Vec<usize> {
        let Some(mark) = self.byte_order_mark else {
            return memchr::memchr2_iter(b'\n', b'\r', bytes)
                .map(|at| at + 1)
                .collect();
        };
        let units = bytes.chunks(2).enumerate();
        units
            .filter(|(_, unit)| is_line_end(unit, Some(mark)))
            .map(|(index, _)| 2 * index + 2)
            .collect()
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<String> {
        let mark = self.byte_order_mark.filter(|_| self.offset > 0);
        let marked = mark.map(|mark| [&mark, bytes].concat());
        let decoded = text::decode(marked.as_deref().unwrap_or(bytes), self.encoding.as_deref())?;
        if !decoded.text.is_ascii() {
            self.encoding.get_or_insert(decoded.encoding.into());
        }
        self.encoding_notice = self.encoding_notice.take().or(decoded.notice);
        Ok(decoded.text.into_owned())
    }
}

pub fn read(folder: &Folder, path: &str, name: &str, cursor: Option<&str>) -> Result<Batch> {
    let mut cursor: Cursor = cursor
        .map(serde_json::from_str)
        .transpose()?
        .unwrap_or_default();
    let (mut bytes, is_first) = (
        folder.read_range(path, cursor.offset, STEP_BYTES)?,
        cursor.offset == 0,
    );
    if is_first {
        cursor.byte_order_mark = UTF_16_MARKS
            .into_iter()
            .find(|mark| bytes.starts_with(mark));
    }
    let (is_last, ends) = (bytes.len() < STEP_BYTES as usize, cursor.line_ends(&bytes));
    if !is_last {
        bytes.truncate(ends.last().copied().unwrap_or(0));
    }
    let (whole, mut start) = (cursor.decode(&bytes)?, 0);
    if is_first {
        (cursor.delimiter, start) = delimited::delimiter(&whole);
    }
    let text = delimited::without_spaces_before_quotes(&whole[start..], cursor.delimiter);
    let (records, length) = delimited::records(&text, cursor.delimiter, is_last);
    let lines_read = memchr::memchr2_iter(
        b'\n',
        b'\r',
        [&whole[..start], &text[..length]].concat().as_bytes(),
    )
    .count();
    if !is_last && length == 0 {
        let why = format!(
            "its row {} is longer than 1 MiB, or has a quotation mark that is never closed",
            cursor.rows + 1
        );
        return Err(Error::invalid_argument(why));
    }

    let mut reader = Reader::default();
    let lines = records.rows().map(|(number, cells)| Line {
        number: cursor.rows + number,
        cells: cells.map(|cell| (cell.into(), reader.read(cell))).collect(),
        is_delimited: true,
        ..Line::default()
    });
    let mut lines = Vec::from_iter(lines);
    if is_first {
        let header = header::find(&lines);
        lines.drain(..header.height);
        cursor.builder = Builder::new(header, &lines, cursor.delimiter == b';');
    }
    cursor.builder.take(&mut lines);
    match (cursor.pass, cursor.builder.plans()) {
        (Pass::First, plans) if is_first => cursor.plans = plans,
        (Pass::First | Pass::Looking, plans)
            if cursor.pass == Pass::Looking || plans != cursor.plans =>
        {
            (cursor.pass, cursor.plans) = (Pass::Looking, plans);
        }
        _ => {}
    }

    let mut batch = Batch {
        starts_again: is_first && cursor.pass == Pass::Second,
        ..Batch::default()
    };
    if cursor.pass != Pass::Looking && !cursor.plans.is_empty() {
        let mut table = cursor.builder.table(name, &lines, &cursor.plans);
        table.notes.extend(cursor.encoding_notice.clone());
        if is_last && records.ends_in_quotes {
            table.notices.push(
                "A quotation mark is never closed, so the rows after it are read as one cell."
                    .into(),
            );
        }
        batch.tables.push(table);
    }
    (cursor.offset, cursor.rows) = (
        cursor.offset + lines_read.checked_sub(1).map_or(0, |last| ends[last]) as u64,
        cursor.rows + records.count,
    );
    if is_last && cursor.pass == Pass::Looking {
        (cursor.pass, cursor.offset, cursor.rows) = (Pass::Second, 0, 0);
    } else if is_last {
        return Ok(batch);
    }
    batch.next = Some(serde_json::to_string(&cursor)?);
    Ok(batch)
}
