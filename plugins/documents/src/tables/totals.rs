//! Tells the rows of totals and subtotals, which a sum must not count again.

use serde::{Deserialize, Serialize};

use super::columns::Profile;
use super::values::Reading;

/// No customer or product has one of these for a name.
const CERTAIN: [&str; 14] = [
    "합계",
    "총계",
    "소계",
    "총합계",
    "총합",
    "누계",
    "合計",
    "小計",
    "総計",
    "总计",
    "合计",
    "subtotal",
    "grandtotal",
    "zwischensumme",
];
const LIKELY: [&str; 15] = [
    "total", "totals", "sum", "summe", "gesamt", "totale", "totaal", "계", "전체", "월계", "일계",
    "평균", "average", "計", "총액",
];

/// For each column, the sum since the last total and the sum of all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sums {
    columns: Vec<[f64; 2]>,
    rows: usize,
}

fn value(reading: &Reading) -> Option<f64> {
    match reading {
        Reading::Number(number) => number.values[0].or(number.values[1]),
        _ => None,
    }
}

/// Whether a label is certainly that of a total. None if it cannot be.
fn label(text: &str) -> Option<bool> {
    // Each of the words above has one of these letters, which rules most cells out quickly.
    if text.len() > 60
        || !text.contains([
            '계', '합', '체', '균', '총', '計', '计', 'l', 'L', 'm', 'M', 'g', 'G',
        ])
    {
        return None;
    }
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let is = |list: &[&str], word: &str| list.iter().any(|own| own.eq_ignore_ascii_case(word));
    let is_known = |word: &str| {
        is(&CERTAIN, word) || is(&LIKELY, word) || CERTAIN.iter().any(|end| word.ends_with(end))
    };
    let is_spaced = words.clone().all(|word| word.chars().count() == 1);
    if !is_spaced && !words.clone().any(is_known) {
        return None;
    }
    let whole: String = words.collect();
    (!is_spaced || is_known(&whole)).then(|| is(&CERTAIN, &whole))
}

impl Sums {
    /// Counts a row, unless it is one of totals. A label such as `Total` needs a second sign: a gap where
    /// the other rows have a name or a date, or a figure that is the sum of those above.
    pub fn is_total(&mut self, cells: &[(&str, &Reading)], profiles: &[Profile]) -> bool {
        self.columns.resize(cells.len(), [0.0; 2]);
        let figures = || {
            cells
                .iter()
                .zip(&self.columns)
                .filter_map(|((_, reading), sums)| Some((value(reading)?, sums)))
        };
        let adds_up = || {
            figures().any(|(value, sums)| {
                value != 0.0 && sums.iter().any(|sum| (sum - value).abs() < 0.006)
            })
        };
        let is_usual = |profile: &Profile| self.rows > 0 && profile.filled() * 10 >= self.rows * 9;
        let has_gap = || {
            cells.iter().zip(profiles).any(|((_, reading), profile)| {
                is_usual(profile) && matches!(reading, Reading::Empty)
            })
        };
        let mut labels = cells
            .iter()
            .zip(profiles)
            .filter(|((_, reading), _)| matches!(reading, Reading::Text));
        let has_labels = labels.clone().next().is_some();
        let is_total =
            match labels.find_map(|((text, _), profile)| Some((label(text)?, profile, text))) {
                Some((is_certain, profile, text)) => {
                    let is_out_of_place = is_usual(profile) && !profile.is_mostly_text();
                    let is_bare = cells
                        .iter()
                        .filter(|(_, reading)| matches!(reading, Reading::Text))
                        .count()
                        == 1;
                    let has_no_date = cells
                        .iter()
                        .all(|(_, reading)| !matches!(reading, Reading::Date(_)));
                    let is_repeated = cells.iter().filter(|(own, _)| own == text).count() > 1;
                    is_certain
                        || is_out_of_place
                        || has_gap() && (is_bare && has_no_date || adds_up())
                        || adds_up() && (self.rows > 1 && is_bare || is_repeated)
                }
                None => {
                    !has_labels
                        && self.rows > 1
                        && matches!(cells[0].1, Reading::Empty)
                        && has_gap()
                        && adds_up()
                }
            };
        for ((_, reading), sums) in cells.iter().zip(&mut self.columns) {
            *sums = match is_total {
                true => [0.0, sums[1]],
                false => sums.map(|sum| sum + value(reading).unwrap_or(0.0)),
            };
        }
        self.rows += usize::from(!is_total);
        is_total
    }
}
