//! Finds a table's header among its first rows, under any title.

use notedock_text::one_line;
use serde::{Deserialize, Serialize};

use super::Line;
use super::values::{Reading, names_unit};
use crate::table::is_year;

/// How many rows are looked at.
pub const SAMPLE_ROWS: usize = 60;
const MOST_TITLE_ROWS: usize = 20;
const MOST_HEADER_ROWS: usize = 4;
/// SQLite allows 2,000, and the host adds a few.
const MOST_COLUMNS: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Header {
    /// How many of the rows are the title and the header.
    pub height: usize,
    /// The position of each column that is not empty, and its name.
    pub columns: Vec<(usize, String)>,
    /// The last row of the header, which a joined or printed file repeats.
    pub last_row: Vec<String>,
    pub title: String,
}

fn filled(line: &Line<'_>) -> usize {
    line.cells
        .iter()
        .filter(|(text, _)| !text.is_empty())
        .count()
}

fn is_typed(line: &Line<'_>, column: usize) -> bool {
    matches!(
        line.cells.get(column),
        Some((_, Reading::Number(_) | Reading::Date(_) | Reading::Code))
    )
}

/// A line such as `Period: March` or `Printed by: | Kim`.
fn is_remark(line: &Line<'_>) -> bool {
    let mut texts = line
        .cells
        .iter()
        .map(|(text, _)| text)
        .filter(|text| !text.is_empty());
    texts.any(|text| text.ends_with(':') || text.contains(": "))
}

/// Whether a row has values where the row under it has too. Years, months and days may be names.
fn is_data(line: &Line<'_>, below: Option<&Line<'_>>) -> bool {
    let typed = Vec::from_iter((0..line.cells.len()).filter(|column| is_typed(line, *column)));
    let is_date = |line: &Line<'_>, column: usize| {
        matches!(line.cells.get(column), Some((_, Reading::Date(_))))
    };
    let number = |column: &usize| line.text(*column).parse::<u32>().ok();
    let counts_up = typed.len() > 2
        && typed
            .windows(2)
            .all(|two| number(&two[0]).is_some_and(|first| Some(first + 1) == number(&two[1])));
    let is_name = |column: &usize| {
        counts_up
            || below.is_some_and(|below| {
                is_year(line.text(*column)) && !is_year(below.text(*column))
                    || is_date(line, *column) && !is_date(below, *column)
            })
    };
    !typed.iter().all(is_name)
}

/// Whether a row of names has gaps or repeats, which another row then explains.
fn is_incomplete(line: &Line<'_>, used: &[usize]) -> bool {
    let names = Vec::from_iter(used.iter().map(|column| line.text(*column)));
    names
        .iter()
        .enumerate()
        .any(|(index, name)| name.is_empty() || names[..index].contains(name))
}

/// Whether a row gives the units or the parts of the `names` above it. One with a label of its own, such as
/// `Pier | closed | closed`, is data.
fn adds_to_names(line: &Line<'_>, names: &Line<'_>, used: &[usize]) -> bool {
    let mut texts = line.cells.iter().map(|(text, _)| text);
    let has_label = (used.first())
        .is_some_and(|column| !["", names.text(*column)].contains(&line.text(*column)));
    texts.all(|text| text.is_empty() || names_unit(text))
        || is_incomplete(line, used) && filled(line) > 1 && !has_label
}

/// `lines` are the rows that are not empty.
pub fn find(lines: &[Line<'_>]) -> Header {
    let sample = &lines[..lines.len().min(SAMPLE_ROWS)];
    let mut counts = Vec::from_iter(sample.iter().map(filled));
    counts.sort_unstable();
    let width = counts.get(counts.len() * 3 / 4).copied().unwrap_or(0);
    let is_wide = |line: &Line<'_>| filled(line) * 2 > width;
    let is_first = |index: &usize| {
        let (line, next) = (&sample[*index], sample.get(index + 1));
        // A pair such as `Period | 2026-03-01` may stand above the names.
        let precedes_names = next.is_some_and(|next| {
            filled(next) > filled(line) && !is_data(next, sample.get(index + 2))
        });
        is_wide(line)
            && !(precedes_names
                && (is_remark(line)
                    || is_data(line, next)
                    || next.is_some_and(|next| next.number > line.number + 1)))
    };
    let first = (0..sample.len().min(MOST_TITLE_ROWS))
        .find(is_first)
        .unwrap_or(0);
    let longest = lines[first..]
        .iter()
        .map(|line| line.cells.len())
        .max()
        .unwrap_or(0)
        .min(MOST_COLUMNS);
    let used = Vec::from_iter((0..longest).filter(|column| {
        lines[first..]
            .iter()
            .any(|line| !line.text(*column).is_empty())
    }));
    let is_names = |index: usize| {
        sample
            .get(index)
            .is_some_and(|line| !is_data(line, sample.get(index + 1)) && !is_remark(line))
    };
    let are_adjacent = |upper: usize| sample[upper].number + 1 == sample[upper + 1].number;
    let heads_values = |index: usize| {
        used.iter().any(|column| {
            let is_word = matches!(sample[index].cells.get(*column), Some((_, Reading::Text)))
                || is_year(sample[index].text(*column));
            is_word
                && sample.len() > index + 1
                && sample[index + 1..]
                    .iter()
                    .take(3)
                    .all(|line| is_typed(line, *column))
        })
    };
    let above = first
        .checked_sub(1)
        .filter(|above| is_names(*above) && are_adjacent(*above));
    let above = above.filter(|above| {
        filled(&sample[*above]) > 1
            || used
                .first()
                .is_some_and(|column| sample[*above].text(*column).is_empty())
    });
    // The last row of a header that has several.
    let lowest = (first + 1..first + MOST_HEADER_ROWS)
        .take_while(|index| is_names(*index) && are_adjacent(index - 1))
        .find(|index| heads_values(*index));
    let rows = match sample.get(first) {
        None => 0..0,
        Some(line) if is_data(line, sample.get(first + 1)) => above.unwrap_or(first)..first,
        Some(line)
            if let Some(lowest) = lowest
                && (is_incomplete(line, &used)
                    || lowest == first + 1 && adds_to_names(&sample[lowest], line, &used)) =>
        {
            first..lowest + 1
        }
        Some(line) => {
            let shares_names = |above: &usize| {
                used.iter()
                    .any(|column| line.text(*column) == sample[*above].text(*column))
            };
            above
                .filter(|above| is_incomplete(line, &used) || shares_names(above))
                .unwrap_or(first)..first + 1
        }
    };
    let titles = sample[..rows.start]
        .iter()
        .flat_map(|line| &line.cells)
        .map(|(text, _)| &**text);
    Header {
        height: rows.end,
        columns: names(&sample[rows.clone()], &used),
        last_row: sample[rows]
            .last()
            .into_iter()
            .flat_map(|line| &line.cells)
            .map(|(text, _)| text.to_string())
            .collect(),
        title: one_line(&Vec::from_iter(titles).join(" ")),
    }
}

/// Each is different from the others. A name in an upper row holds for the columns up to the next one.
fn names(rows: &[Line<'_>], used: &[usize]) -> Vec<(usize, String)> {
    let (mut names, mut groups) = (Vec::<(usize, String)>::new(), vec![""; rows.len()]);
    for (index, &column) in used.iter().enumerate() {
        let mut parts = Vec::new();
        for (level, line) in rows.iter().enumerate() {
            let mut lower = rows[level + 1..].iter().map(|line| line.text(column));
            let lower = lower.find(|text| !text.is_empty());
            let own = match line.text(column) {
                "" if lower.is_some() => groups[level],
                own => own,
            };
            if own != groups[level] {
                groups[level..].fill("");
            }
            groups[level] = lower.filter(|lower| *lower != own).map_or("", |_| own);
            parts.extend((!own.is_empty()).then_some(own));
        }
        parts.dedup();
        let name = one_line(&parts.join(" "));
        let name = if name.is_empty() {
            format!("column_{}", index + 1)
        } else {
            notedock_text::first_chars(&name, 120).into()
        };
        let is_free = |name: &String| {
            names
                .iter()
                .all(|(_, other)| !other.eq_ignore_ascii_case(name))
                && !matches!(&**name, "_row" | "_file")
        };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let name = [name.clone()]
            .into_iter()
            .chain(numbered)
            .find(is_free)
            .unwrap_or_default();
        names.push((column, name));
    }
    names
}
