//! Reads the numbers and dates that people and programs write in cells.

use std::rc::Rc;

use notedock_sdk::text::{self, DateOrder};
use rustc_hash::FxHashMap;

/// Spreadsheets keep 15 digits, so anything longer is no amount.
const MOST_DIGITS: usize = 15;
/// Each unit, with its other spellings.
const CURRENCIES: [(&str, &[&str]); 7] = [
    ("₩", &["₩", "￦", "\\", "원", "KRW"]),
    ("$", &["$", "US$", "USD", "달러"]),
    ("€", &["€", "EUR"]),
    ("£", &["£", "GBP"]),
    ("¥", &["¥", "￥", "円", "JPY"]),
    ("元", &["元", "CNY"]),
    ("CHF", &["CHF"]),
];
const OTHER_UNITS: [&str; 22] = [
    "%",
    "천원",
    "만원",
    "백만원",
    "억원",
    "개",
    "건",
    "명",
    "회",
    "권",
    "장",
    "병",
    "잔",
    "박스",
    "EA",
    "ea",
    "pcs",
    "kg",
    "km",
    "₹",
    "kr",
    "zł",
];
const NO_VALUE: [&str; 16] = [
    "n/a",
    "na",
    "n.a.",
    "#n/a",
    "null",
    "none",
    "nan",
    "-",
    "–",
    "—",
    "--",
    "?",
    "tbd",
    "없음",
    "미정",
    "해당없음",
];
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// What a cell could mean.
#[derive(Clone)]
pub enum Reading {
    Empty,
    Number(Number),
    Date(Date),
    /// Digits that are no amount, such as `04524`.
    Code,
    /// A sign that there is no value, such as `N/A`, or an error.
    NoValue,
    Text,
}

#[derive(Clone, Copy)]
pub struct Number {
    /// Its value if the decimal mark is a point, and if it is a comma.
    pub values: [Option<f64>; 2],
    pub unit: &'static str,
    /// It is nothing but digits.
    pub is_plain: bool,
}

#[derive(Clone)]
pub struct Date {
    /// Its day in ISO 8601 if the day comes first, and if the month does.
    pub days: Rc<[Option<String>; 2]>,
    /// The seconds since midnight.
    pub time: Option<u32>,
}

impl Number {
    pub fn exact(value: f64, unit: &'static str) -> Self {
        Self {
            values: [Some(value); 2],
            unit,
            is_plain: unit.is_empty() && value.fract() == 0.0,
        }
    }
}

/// Remembers the days that it has asked the host about, since a column has few different ones.
#[derive(Default)]
pub struct Reader {
    days: FxHashMap<String, Option<Rc<[Option<String>; 2]>>>,
}

impl Reader {
    pub fn read(&mut self, cell: &str) -> Reading {
        let digits = cell.bytes().filter(u8::is_ascii_digit).count();
        if cell.is_empty() {
            Reading::Empty
        } else if digits == 0 || cell.starts_with('#') {
            let is_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
            let is_sign =
                cell.len() <= 12 && NO_VALUE.iter().any(|sign| sign.eq_ignore_ascii_case(cell));
            if is_error || is_sign {
                Reading::NoValue
            } else {
                Reading::Text
            }
        } else if is_code(cell, digits) {
            Reading::Code
        } else if let Some(date) = (digits >= 4 && digits < cell.len())
            .then(|| self.date(cell))
            .flatten()
        {
            Reading::Date(date)
        } else {
            number(cell).map_or(Reading::Text, Reading::Number)
        }
    }

    fn date(&mut self, cell: &str) -> Option<Date> {
        let separators = cell
            .bytes()
            .filter(|byte| matches!(byte, b'-' | b'/' | b'.' | b' ' | 0x80..))
            .count();
        if separators < 2 || cell.len() > 48 || !cell.as_bytes()[0].is_ascii_alphanumeric() {
            return None;
        }
        let (day, time) = match cell.find(':') {
            Some(colon) => {
                let (day, time) = cell.split_at(cell[..colon].rfind([' ', 'T'])?);
                let (day, half) = match day.rsplit_once(' ') {
                    Some((day, half @ ("오전" | "오후" | "AM" | "PM"))) => (day, half),
                    _ => (day, ""),
                };
                (day, Some(seconds(&time[1..], half)?))
            }
            None => (cell, None),
        };
        if let Some(known) = self.days.get(day) {
            return Some(Date {
                days: known.clone()?,
                time,
            });
        }
        let days = could_be_day(day)
            .then(|| days(day))?
            .filter(|days| days.iter().any(Option::is_some))
            .map(Rc::new);
        self.days.insert(day.into(), days.clone());
        Some(Date { days: days?, time })
    }
}

/// The day of a date such as `March 4, 2030 8:45 AM`, unless its day and month cannot be told apart.
pub fn day_in(text: &str) -> Option<String> {
    match &*Reader::default().date(text.trim())?.days {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.clone().or(other.clone()),
    }
}

/// Whether a number as a spreadsheet shows it is a code, such as `EMP-0042` or `010-1234-5678`.
pub fn is_shown_as_code(shown: &str) -> bool {
    let digits = shown.bytes().filter(u8::is_ascii_digit).count();
    let has_inner_dash = shown
        .trim_start_matches(['-', '(', '₩', '$', '€', ' '])
        .trim_end_matches(['-', ' '])
        .contains('-');
    digits > 0 && (is_code(shown, digits) || has_inner_dash && !shown.contains("E-"))
}

fn is_code(cell: &str, digits: usize) -> bool {
    digits == cell.len() && (digits > MOST_DIGITS || digits > 1 && cell.starts_with('0'))
        || digits + 1 == cell.len() && digits >= 10 && cell.starts_with('+')
}

/// Leaves out telephone numbers and amounts, which would only fill the memory of days.
fn could_be_day(text: &str) -> bool {
    let runs = text
        .split(|c: char| !c.is_ascii_digit())
        .map(str::len)
        .filter(|length| *length > 0);
    let names_month = || {
        text.split(|c: char| !c.is_alphabetic()).any(|word| {
            word.get(..3)
                .is_some_and(|start| MONTHS.iter().any(|month| month.eq_ignore_ascii_case(start)))
        })
    };
    match runs.take(4).collect::<Vec<_>>()[..] {
        // `2030.1/4` is a quarter.
        [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4] => text.matches('/').count() != 1,
        [1 | 2, 1 | 2, 2] => text.contains('/'),
        [1 | 2, 4] => names_month(),
        _ => false,
    }
}

fn days(text: &str) -> Option<[Option<String>; 2]> {
    // A weekday in brackets, as in `2026-03-04 (수)`, adds nothing.
    let mut text = text
        .split('(')
        .next()?
        .trim_end_matches([' ', ','])
        .to_owned();
    if text.contains(|c: char| c.is_ascii_alphabetic()) {
        let days =
            text::read_days(&text.replace('-', " ")).filter(|days| days.first == days.last)?;
        return Some([Some(days.first), Some(days.last)]);
    }
    if let Some((start, year)) = text
        .rsplit_once('/')
        .filter(|(start, year)| year.len() == 2 && start.len() <= 5)
    {
        text = format!("{start}/{}{year}", if year < "50" { "20" } else { "19" });
    }
    let read = |order| {
        text::read_date(&text, Some(order))
            .filter(|date| date.whole)
            .map(|date| date.iso)
    };
    match [DateOrder::DayFirst, DateOrder::MonthFirst].map(read) {
        // Nobody who writes dots puts the month first.
        [Some(day), Some(_)] if text.contains('.') => Some([Some(day.clone()), Some(day)]),
        days => Some(days),
    }
}

/// The time as its clock showed it. A zone after it is left out, or SQLite would move it to another day.
fn seconds(time: &str, half: &str) -> Option<u32> {
    let (clock, rest) = time.split_at(
        time.find(|c: char| !c.is_ascii_digit() && c != ':')
            .unwrap_or(time.len()),
    );
    let mut parts = clock.split(':').map(str::parse::<u32>);
    let (hour, minute, second) = (
        parts.next()?.ok()?,
        parts.next()?.ok()?,
        parts.next().unwrap_or(Ok(0)).ok()?,
    );
    let says = |words: [&str; 3]| {
        words
            .iter()
            .any(|word| half == *word || rest.contains(word))
    };
    let hour = match (says(["AM", "am", "오전"]), says(["PM", "pm", "오후"])) {
        _ if rest.contains('~') => return None,
        (true, _) => hour % 12,
        (_, true) => hour % 12 + 12,
        _ => hour,
    };
    (hour < 24 && minute < 60 && second < 60).then_some(hour * 3600 + minute * 60 + second)
}

pub fn number(cell: &str) -> Option<Number> {
    if cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Number::exact(cell.parse::<u64>().ok()? as f64, ""));
    }
    let (start, end) = (
        cell.find(|c: char| c.is_ascii_digit())?,
        cell.rfind(|c: char| c.is_ascii_digit())? + 1,
    );
    let start = start - usize::from(cell[..start].ends_with('.'));
    let (before, body, after) = (&cell[..start], &cell[start..end], &cell[end..]);
    let is_sign = |c: char| c.is_whitespace() || "+-−()△▲".contains(c);
    let unit = match (before.trim_matches(is_sign), after.trim_matches(is_sign)) {
        ("", "") => "",
        (written, "") | ("", written) | ("₩" | "\\", written @ "원") => {
            let currency = CURRENCIES
                .iter()
                .find(|(_, all)| all.contains(&written))
                .map(|(own, _)| *own);
            currency.or(OTHER_UNITS
                .into_iter()
                .find(|own| *own == written && after.contains(written)))?
        }
        _ => return None,
    };
    // Korean and Japanese accounts write a loss with a hollow triangle. The filled one may mean a rise.
    if before.contains('(') != after.contains(')') || cell.contains('▲') || after.contains('+') {
        return None;
    }
    let is_negative = before.contains(['-', '−', '(', '△']) || after.contains('-');
    let value = |decimal_mark| {
        let value = unsigned(body, decimal_mark)?;
        let value = if unit == "%" {
            format!("{value}e-2").parse().ok()?
        } else {
            value
        };
        Some(if is_negative { -value } else { value })
    };
    let values = [value('.'), value(',')];
    let is_plain = unit.is_empty() && body.bytes().all(|byte| byte.is_ascii_digit());
    values.iter().any(Option::is_some).then_some(Number {
        values,
        unit,
        is_plain,
    })
}

/// Digits with this decimal mark, and with any other mark between their thousands.
fn unsigned(body: &str, decimal_mark: char) -> Option<f64> {
    let (digits, exponent) = body
        .split_once(['e', 'E'])
        .filter(|(_, power)| power.starts_with(['+', '-']))
        .unwrap_or((body, ""));
    let (whole, fraction) = digits.split_once(decimal_mark).unwrap_or((digits, ""));
    let (mut value, mut count, mut last) = (0_u64, 0, 0);
    for (index, group) in whole
        .split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’'])
        .enumerate()
    {
        // Indian numbers have groups of two before the last.
        let fits = match index {
            0 => {
                group.len() == whole.len()
                    || (1..=3).contains(&group.len()) && !group.starts_with('0')
            }
            _ => group.len() == 3 || group.len() == 2 && decimal_mark == '.',
        };
        (count, last) = (
            count + group.len(),
            if index == 0 { 3 } else { group.len() },
        );
        if !fits || count > MOST_DIGITS || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        value = group
            .bytes()
            .fold(value, |value, digit| value * 10 + u64::from(digit - b'0'));
    }
    if last != 3 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    match (fraction, exponent) {
        ("", "") => Some(value as f64),
        (_, "") if count + fraction.len() <= MOST_DIGITS => {
            let scale = 10_u64.pow(fraction.len() as u32);
            Some((value * scale + fraction.parse::<u64>().ok()?) as f64 / scale as f64)
        }
        (_, "") => format!("{value}.{fraction}").parse().ok(),
        _ => format!("{value}.{fraction}e{exponent}")
            .parse()
            .ok()
            .filter(|value: &f64| *value < 1e15),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn amounts_are_read_with_their_signs_and_units() {
        for (cell, values, unit) in [
            ("₩16,000", [Some(16000.0), Some(16.0)], "₩"),
            ("-16,000 원", [Some(-16000.0), Some(-16.0)], "₩"),
            ("1.234,50 €", [None, Some(1234.5)], "€"),
            ("($1,200.5)", [Some(-1200.5), None], "$"),
            ("7.5%", [Some(0.075), None], "%"),
            ("0,125", [None, Some(0.125)], ""),
            ("12,34,567", [Some(1_234_567.0), None], ""),
            ("1.5E+3", [Some(1500.0), None], ""),
        ] {
            let number = number(cell).unwrap();
            assert_eq!((number.values, number.unit), (values, unit), "{cell}");
        }
        for cell in [
            "010-1234-5678",
            "A17",
            "1.2.3",
            "3~5",
            "1,2,3",
            "(5",
            "12E3",
            "1.23E+17",
            "10:30",
        ] {
            assert!(number(cell).is_none(), "{cell}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_amount_reads_the_same_in_each_convention(cents in 0_u64..100_000_000_000_000) {
            let digits = (cents / 100).to_string();
            let groups = Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()));
            for (index, between, mark) in [(0, ",", '.'), (0, "", '.'), (0, "'", '.'), (1, ".", ','), (1, "\u{a0}", ',')] {
                let cell = format!("{}{mark}{:02}", groups.join(between), cents % 100);
                prop_assert_eq!(number(&cell).unwrap().values[index], Some(cents as f64 / 100.0));
            }
        }
    }
}
