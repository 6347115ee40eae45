//! CSV, TSV and their kin.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};

use crate::parsed::Parsed;
use crate::table;
use crate::unreadable::Result;

const DELIMITERS: [u8; 4] = [b'|', b',', b';', b'\t'];
const SAMPLE_ROWS: usize = 200;

/// The delimiter of a file that starts with `text`, and the length of a first line that only names it.
pub fn delimiter(text: &str) -> (u8, usize) {
    let first = text
        .split_inclusive(['\r', '\n'])
        .next()
        .unwrap_or_default();
    if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named] =
        first.trim_matches(['\r', '\n', '"']).as_bytes()
    {
        return (
            *named,
            text.len() - text[first.len()..].trim_start_matches('\n').len(),
        );
    }
    // The right one gives the most rows of one width. Of equals the last is taken, since a comma is
    // more likely than a semicolon or a tab to be a part of the data.
    let rows_of_one_width = |delimiter: &u8| {
        let mut counts = std::collections::BTreeMap::<usize, usize>::new();
        for record in reader(text, *delimiter)
            .records()
            .take(SAMPLE_ROWS)
            .flatten()
        {
            *counts.entry(record.len()).or_default() += 1;
        }
        let single = counts.remove(&1).unwrap_or(0);
        let (count, width) = counts
            .into_iter()
            .map(|(width, count)| (count, width))
            .max()
            .unwrap_or_default();
        (count, width > 1 && single == 0)
    };
    let best = DELIMITERS
        .into_iter()
        .max_by_key(rows_of_one_width)
        .unwrap_or(b',');
    (best, 0)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
}

/// Removes the spaces before an opening quote, after which the csv crate would take the quote for text.
pub fn without_spaces_before_quotes(text: &str, delimiter: u8) -> std::borrow::Cow<'_, str> {
    if !text.contains(" \"") {
        return text.into();
    }
    let (mut tight, mut is_quoted) = (String::with_capacity(text.len()), false);
    let mut was_closed = false;
    for part in text.split_inclusive('"') {
        let before = part.strip_suffix('"').unwrap_or(part);
        let trimmed = before.trim_end_matches(' ');
        let starts_cell = trimmed.ends_with([char::from(delimiter), '\n', '\r'])
            || tight.is_empty() && trimmed.is_empty();
        let opens = !is_quoted
            && before.len() < part.len()
            && (starts_cell || was_closed && before.is_empty());
        tight += if opens { trimmed } else { before };
        tight += &part[before.len()..];
        (was_closed, is_quoted) = (is_quoted, opens);
    }
    tight.into()
}

/// A cell without its spaces, and without the `="…"` that keeps Excel from dropping zeros.
fn cell(field: &str) -> &str {
    let field = field.trim();
    field
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(field)
}

/// Rows of cells, in one buffer.
#[derive(Default)]
pub struct Records {
    text: String,
    /// Where each cell ends in the text, after a first 0.
    ends: Vec<usize>,
    /// For each row that is not empty, its number from 1 and its part of `ends`.
    rows: Vec<(u32, Range<usize>)>,
    /// With the empty rows.
    pub count: u32,
    pub ends_in_quotes: bool,
}

impl Records {
    pub fn rows(&self) -> impl Iterator<Item = (u32, impl Iterator<Item = &str>)> {
        let cells = |ends: &Range<usize>| {
            self.ends[ends.clone()]
                .windows(2)
                .map(|two| &self.text[two[0]..two[1]])
        };
        self.rows
            .iter()
            .map(move |(number, ends)| (*number, cells(ends)))
    }
}

/// The rows of `text`, and the length that they take. Unless `is_whole`, the last row is left for the next
/// call, as it may go on.
pub fn records(text: &str, delimiter: u8, is_whole: bool) -> (Records, usize) {
    let (mut all, mut length) = (
        Records {
            ends: vec![0],
            ..Records::default()
        },
        0,
    );
    let (mut reader, mut record) = (reader(text, delimiter), StringRecord::new());
    while reader.read_record(&mut record).unwrap_or(false) {
        let mut end = reader.position().byte() as usize;
        end += usize::from(text[..end].ends_with('\r') && text[end..].starts_with('\n'));
        if end == text.len() && !is_whole {
            break;
        }
        // The csv crate passes over empty lines, which a spreadsheet numbers.
        let own = text[length..end].trim_start_matches(['\r', '\n']);
        all.count += 1 + text[length..end - own.len()].replace("\r\n", "\n").len() as u32;
        all.ends_in_quotes =
            end == text.len() && own.trim_end().contains('\n') && own.matches('"').count() % 2 == 1;
        let (first, start) = (all.ends.len() - 1, all.text.len());
        for field in &record {
            all.text += cell(field);
            all.ends.push(all.text.len());
        }
        if all.text.len() > start {
            all.rows.push((all.count, first..all.ends.len()));
        }
        length = end;
    }
    (all, length)
}

pub fn write(bytes: &[u8], parsed: &mut Parsed) -> Result<()> {
    let text = parsed.decode(bytes, None)?;
    let (delimiter, start) = delimiter(&text);
    let text = without_spaces_before_quotes(&text[start..], delimiter);
    let sample = reader(&text, delimiter)
        .into_records()
        .take(SAMPLE_ROWS)
        .flatten();
    let width = sample.map(|record| record.len()).max().unwrap_or(0);
    let (mut reader, mut record, mut is_first) =
        (reader(&text, delimiter), StringRecord::new(), true);
    while !parsed.is_full() && reader.read_record(&mut record).unwrap_or(false) {
        if record.iter().all(|field| cell(field).is_empty()) {
            continue;
        }
        let padding = if is_first {
            width.saturating_sub(record.len())
        } else {
            0
        };
        parsed.append(&table::line(
            record
                .iter()
                .map(cell)
                .chain(std::iter::repeat_n("", padding)),
        ));
        if std::mem::take(&mut is_first) {
            parsed.append(&table::line(std::iter::repeat_n(
                "---",
                record.len() + padding,
            )));
        }
    }
    Ok(())
}
