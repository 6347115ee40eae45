//! Compares a property's value with a number or a date, as in `[rating:>6]`.

use regex::Regex;
use std::{cmp::Ordering, sync::LazyLock};

#[derive(Clone, Debug)]
pub struct Comparison {
    pub typed: String,
    /// How the value must stand to the operand.
    wanted: Ordering,
    or_equal: bool,
    number: Option<f64>,
    date: Option<Vec<u32>>,
}

impl Comparison {
    /// Reads one or more, as in `>3 <=8`.
    pub fn parse_all(text: &str) -> Option<Vec<Self>> {
        let mut starts: Vec<_> = text.match_indices(['<', '>']).map(|(at, _)| at).collect();
        starts.push(text.len());
        starts
            .windows(2)
            .map(|ends| Self::parse(text[ends[0]..ends[1]].trim()))
            .collect()
    }

    fn parse(typed: &str) -> Option<Self> {
        let (sign, rest) = typed.split_at(1);
        let operand = rest
            .trim_start_matches('=')
            .trim()
            .trim_matches(['"', '“', '”']);
        let is_year = operand.len() == 4 && operand.bytes().all(|byte| byte.is_ascii_digit());
        let year = || Some(vec![operand.parse().ok().filter(|_| is_year)?]);
        let (number, date) = (number(operand), date(operand).or_else(year));
        (number.is_some() || date.is_some()).then(|| Self {
            typed: typed.into(),
            wanted: if sign == "<" {
                Ordering::Less
            } else {
                Ordering::Greater
            },
            or_equal: rest.starts_with('='),
            number,
            date,
        })
    }

    /// A date is compared only as finely as the operand, so no time of a day is after that day.
    pub fn holds_for(&self, value: &str) -> bool {
        let order = match number(value) {
            Some(value) => self.number.and_then(|operand| value.partial_cmp(&operand)),
            None => self
                .date
                .as_ref()
                .zip(date(value))
                .map(|(operand, mut value)| {
                    for (index, first) in [0, 1, 1, 0, 0, 0].into_iter().enumerate() {
                        value.extend((index == value.len()).then_some(first));
                    }
                    value[..operand.len()].cmp(operand)
                }),
        };
        order.is_some_and(|order| order == self.wanted || self.or_equal && order.is_eq())
    }
}

/// A decimal number, with or without commas between its thousands.
pub fn number(text: &str) -> Option<f64> {
    let whole = text.split('.').next().unwrap_or_default();
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let number: f64 = text.replace(',', "").parse().ok()?;
    (is_grouped && number.is_finite()).then_some(number)
}

/// The year, month, day, hour, minute and second, as far as they are given. The date may be a link
/// to a daily note. A time zone is not applied.
fn date(text: &str) -> Option<Vec<u32>> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let day = r"^(?:\[\[)?(\d{4})[-/.] ?(\d\d?)(?:[-/.] ?(\d\d?)";
        let time = r"(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?)?(?:$|[^0-9])";
        Regex::new(&[day, time].concat().replace(r"\d", "[0-9]")).expect("it is valid")
    });
    let parts = DATE.captures(text)?;
    let parts: Vec<u32> = parts
        .iter()
        .skip(1)
        .map_while(|part| part?.as_str().parse().ok())
        .collect();
    (1..=12).contains(&parts[1]).then_some(parts)
}
