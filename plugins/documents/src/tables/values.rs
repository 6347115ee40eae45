//! Reads the numbers and dates that people and programs write in cells.

use crate::dates::{Date, DateReader};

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

impl Number {
    pub fn exact(value: f64, unit: &'static str) -> Self {
        Self {
            values: [Some(value); 2],
            unit,
            is_plain: unit.is_empty() && value.fract() == 0.0,
        }
    }
}

#[derive(Default)]
pub struct Reader {
    dates: DateReader,
}

impl Reader {
    pub fn read(&mut self, cell: &str) -> Reading {
        if !cell.is_ascii() && cell.contains(|c| ('０'..='９').contains(&c)) {
            return self.read(&String::from_iter(cell.chars().map(narrow)));
        }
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
            .then(|| self.dates.read(cell))
            .flatten()
        {
            Reading::Date(date)
        } else {
            number(cell).map_or(Reading::Text, Reading::Number)
        }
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

/// The ASCII character that a full-width one stands for. NFKC would also turn `²` into a digit.
fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    }
}

/// Whether a cell names a unit, as `원`, `(1,000 t)` and `Unit` do.
pub fn names_unit(cell: &str) -> bool {
    let is_bracketed = cell.starts_with(['(', '[', '（']) && cell.ends_with([')', ']', '）']);
    let is_label = |label: &&str| label.eq_ignore_ascii_case(cell);
    is_bracketed && number(cell).is_none()
        || OTHER_UNITS.contains(&cell)
        || CURRENCIES.iter().any(|(_, all)| all.contains(&cell))
        || ["unit", "units", "단위", "単位"].iter().any(is_label)
}

fn is_code(cell: &str, digits: usize) -> bool {
    digits == cell.len() && (digits > MOST_DIGITS || digits > 1 && cell.starts_with('0'))
        || digits + 1 == cell.len() && digits >= 10 && cell.starts_with('+')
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
