//! Fills in a table whose first columns name each group only in its first row, as pivot tables and ledgers do.

use serde::{Deserialize, Serialize};

use super::Line;
use super::header::SAMPLE_ROWS;
use super::values::{Reader, Reading};

const DEEPEST: usize = 4;
const FEWEST_ROWS: usize = 5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The position of each column of groups, and its current label.
    groups: Vec<(usize, String)>,
    /// The column after them, which every row of data has.
    items: usize,
}

impl Outline {
    /// It has no groups if the rows are not an outline. `columns` are the positions of the table's columns.
    pub fn find(columns: &[usize], lines: &[Line<'_>]) -> Self {
        let sample = &lines[..lines.len().min(SAMPLE_ROWS)];
        let is_sparse = |column: &&usize| {
            let filled = sample.iter().filter(|line| !line.text(**column).is_empty());
            filled.count() * 2 <= sample.len()
        };
        let depth = columns.iter().take(DEEPEST).take_while(is_sparse).count();
        let (groups, [items, ..]) = columns.split_at(depth) else {
            return Self::default();
        };
        let rows = Vec::from_iter(sample.iter().filter(|line| !line.text(*items).is_empty()));
        // A new group starts a new one at each deeper level.
        let is_staircase = |line: &&Line<'_>| {
            groups
                .iter()
                .map(|column| !line.text(*column).is_empty())
                .is_sorted()
        };
        let Some(outer) = groups.first().filter(|_| rows.len() >= FEWEST_ROWS) else {
            return Self::default();
        };
        // A column of flags repeats its values.
        let labels = Vec::from_iter(
            rows.iter()
                .map(|line| line.text(*outer))
                .filter(|label| !label.is_empty()),
        );
        let are_distinct = (0..labels.len()).all(|index| !labels[..index].contains(&labels[index]));
        if labels.len() < 2
            || !are_distinct
            || rows[0].text(*outer).is_empty()
            || !rows.iter().all(is_staircase)
        {
            return Self::default();
        }
        Self {
            groups: groups
                .iter()
                .map(|column| (*column, String::new()))
                .collect(),
            items: *items,
        }
    }

    /// How many of the first columns hold groups.
    pub fn depth(&self) -> usize {
        self.groups.len()
    }

    pub fn fill(&mut self, line: &mut Line<'_>, reader: &mut Reader) {
        if self.groups.is_empty() || line.text(self.items).is_empty() {
            return;
        }
        let mut goes_on = true;
        for (column, label) in &mut self.groups {
            let cell = &mut line.cells[*column];
            goes_on &= matches!(cell.1, Reading::Empty);
            match goes_on {
                true => *cell = (label.clone().into(), reader.read(label)),
                false => *label = cell.0.to_string(),
            }
        }
    }
}
