//! Builds one table from its rows, which may come a part at a time.

use notedock_sdk::tables::{Row, Table};
use serde::{Deserialize, Serialize};

use super::Line;
use super::columns::{self, Examples, Plan, Profile};
use super::header::Header;
use super::outline::Outline;
use super::totals::Sums;
use super::values::{Reader, Reading};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Builder {
    header: Header,
    has_semicolons: bool,
    profiles: Vec<Profile>,
    outline: Outline,
    sums: Sums,
    totals: Examples,
    remarks: Examples,
    only_words: Examples,
    overlong: Examples,
    struck: Examples,
    hidden: Examples,
}

impl Builder {
    /// `lines` are the first rows under the header.
    pub fn new(header: Header, lines: &[Line<'_>], has_semicolons: bool) -> Self {
        let columns = Vec::from_iter(header.columns.iter().map(|(column, _)| *column));
        let profiles = header
            .columns
            .iter()
            .map(|(_, name)| Profile::new(name.clone()))
            .collect();
        Self {
            header,
            has_semicolons,
            profiles,
            outline: Outline::find(&columns, lines),
            ..Self::default()
        }
    }

    fn cells<'l>(&self, line: &'l Line<'_>) -> impl Iterator<Item = (&'l str, &'l Reading)> {
        let cell = |(column, _): &(usize, String)| {
            line.cells
                .get(*column)
                .map_or(("", &Reading::Empty), |(text, reading)| (&**text, reading))
        };
        self.header.columns.iter().map(cell)
    }

    /// Learns from these rows, and drops those that hold no data.
    pub fn take(&mut self, lines: &mut Vec<Line<'_>>) {
        let mut reader = Reader::default();
        lines.retain_mut(|line| {
            self.outline.fill(line, &mut reader);
            self.is_data(line)
        });
    }

    fn is_data(&mut self, line: &Line<'_>) -> bool {
        let texts = || line.cells.iter().map(|(text, _)| &**text);
        let (cells, filled) = (
            Vec::from_iter(self.cells(line)),
            texts().filter(|text| !text.is_empty()).count(),
        );
        let first = texts().find(|text| !text.is_empty()).unwrap_or_default();
        if cells.is_empty() || texts().eq(&self.header.last_row) {
            return false;
        }
        if self.sums.is_total(&cells, &self.profiles) {
            let mut labels = cells
                .iter()
                .filter(|(_, reading)| matches!(reading, Reading::Text));
            self.totals.add(
                line.number,
                labels.next_back().map_or(first, |(text, _)| text),
            );
            return false;
        }
        let is_out_of_place = self.profiles[0].filled() > 0 && !self.profiles[0].is_mostly_text();
        if filled == 1
            && cells.len() > 1
            && matches!(cells[0].1, Reading::Text)
            && (is_out_of_place || first.starts_with(['※', '*', '#']) || first.contains(':'))
        {
            self.remarks.add(line.number, first);
            return false;
        }
        let is_overlong = cells.iter().filter(|(text, _)| !text.is_empty()).count() < filled
            || line.cells.len() > self.header.last_row.len()
                && line.is_delimited
                && !self.header.last_row.is_empty()
                && texts()
                    .skip(self.header.last_row.len())
                    .any(|text| !text.is_empty());
        let has_only_words = filled * 2 <= cells.len()
            && cells
                .iter()
                .all(|(_, reading)| matches!(reading, Reading::Text | Reading::Empty))
            && self
                .profiles
                .iter()
                .any(|profile| profile.filled() > 0 && !profile.is_mostly_text());
        for (examples, holds) in [
            (&mut self.only_words, has_only_words),
            (&mut self.overlong, is_overlong),
            (&mut self.struck, line.is_struck),
            (&mut self.hidden, line.is_hidden),
        ] {
            if holds {
                examples.add(line.number, first);
            }
        }
        (self.profiles.iter_mut().zip(cells))
            .for_each(|(profile, (text, reading))| profile.add(reading, text));
        true
    }

    /// The types that fit all rows so far.
    pub fn plans(&self) -> Vec<Plan> {
        columns::plans(&self.profiles, self.has_semicolons)
    }

    /// The table with these rows, which `take` has kept, and with what is known of all rows so far.
    pub fn table(&mut self, name: &str, lines: &[Line<'_>], plans: &[Plan]) -> Table {
        let (mut rows, mut profiles) = (
            Vec::with_capacity(lines.len()),
            std::mem::take(&mut self.profiles),
        );
        for line in lines {
            let cells = self.cells(line).zip(plans).zip(&mut profiles).map(
                |(((text, reading), plan), profile)| {
                    plan.cell(reading, text).unwrap_or_else(|| {
                        profile.misfits.add(line.number, text);
                        notedock_sdk::tables::Cell::Null
                    })
                },
            );
            rows.push(Row {
                number: Some(line.number),
                cells: cells.collect(),
            });
        }
        self.profiles = profiles;
        let notes = [
            (!self.header.title.is_empty()).then(|| {
                format!(
                    "Above its header: {}",
                    notedock_text::shortened(&self.header.title, 200)
                )
            }),
            self.totals
                .sentence("row of totals is left out", "rows of totals are left out"),
            self.remarks.sentence(
                "row with only a remark is left out",
                "rows with only a remark are left out",
            ),
        ];
        let groups = Vec::from_iter(
            self.profiles
                .iter()
                .take(self.outline.depth())
                .map(|profile| &*profile.name),
        );
        let notices = [
            (!groups.is_empty()).then(|| {
                format!("It names each group only once, so an empty cell in {} has been given the label above it.", groups.join(" or "))
            }),
            self.only_words.sentence(
                "row has only a few words and may be a remark, but is included",
                "rows have only a few words and may be remarks, but are included",
            ),
            self.overlong.sentence(
                "row has more cells than the header, so its values may be in the wrong columns",
                "rows have more cells than the header, so their values may be in the wrong columns",
            ),
            self.struck.sentence(
                "row is struck out in the sheet, and is included",
                "rows are struck out in the sheet, and are included",
            ),
            self.hidden.sentence(
                "row is hidden in the sheet, and is included",
                "rows are hidden in the sheet, and are included",
            ),
        ];
        Table {
            rows,
            notes: notes.into_iter().flatten().collect(),
            notices: notices.into_iter().flatten().collect(),
            is_combinable: true,
            ..Table::new(
                name,
                self.profiles
                    .iter()
                    .zip(plans)
                    .map(|(profile, plan)| profile.column(*plan)),
            )
        }
    }
}
