//! Compares a property's value with a number or a date, as in `[rating:>6]`.

use crate::search::text::dates;
use std::cmp::Ordering;

#[derive(Clone, Debug)]
pub struct Comparison {
    pub typed: String,
    /// How the value must stand to the operand.
    wanted: Ordering,
    or_equal: bool,
    number: Option<f64>,
    /// In ISO 8601, as fine as it was typed.
    date: Option<String>,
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
        let year = || is_year.then(|| operand.to_owned());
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
        let order = match (self.number, number(value)) {
            (Some(operand), Some(value)) => value.partial_cmp(&operand),
            _ => self.date.as_deref().and_then(|operand| {
                let mut value = date(value)?;
                value += &"0000-01-01T00:00:00"[value.len()..];
                Some(value[..operand.len()].cmp(operand))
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

/// The date that `text` starts with, in ISO 8601.
pub fn date(text: &str) -> Option<String> {
    Some(dates::read(text, None)?.iso)
}
