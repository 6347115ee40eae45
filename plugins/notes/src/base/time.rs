//! A base's dates and durations, on the user's clock.

use std::fmt;

use jiff::Span;
use jiff::civil::DateTime;

use crate::dates::moment;

const DAY_MS: f64 = 86_400_000.0;
/// The mean month of the calendar's 400 years, as in Moment.js.
const MONTH_MS: f64 = DAY_MS * 146_097.0 / 4800.0;
/// The letter, the name and the milliseconds of each, from the longest.
const UNITS: [(&str, &str, f64); 8] = [
    ("y", "year", 12.0 * MONTH_MS),
    ("M", "month", MONTH_MS),
    ("w", "week", 7.0 * DAY_MS),
    ("d", "day", DAY_MS),
    ("h", "hour", 3_600_000.0),
    ("m", "minute", 60_000.0),
    ("s", "second", 1000.0),
    ("ms", "millisecond", 1.0),
];

#[derive(Clone, Copy)]
pub struct Moment {
    pub time: DateTime,
    /// Otherwise it is a whole day.
    pub has_time: bool,
}

impl Moment {
    pub fn at(time: DateTime) -> Self {
        Self {
            time,
            has_time: true,
        }
    }

    /// ISO 8601, as Obsidian writes it.
    pub fn read(text: &str) -> Option<Self> {
        let time = Some(text)
            .filter(|text| text.get(4..5) == Some("-"))?
            .parse()
            .ok()?;
        Some(Self {
            time,
            has_time: text.len() > "2030-01-31".len(),
        })
    }

    pub fn day(self) -> Self {
        Self {
            time: self.time.start_of_day(),
            has_time: false,
        }
    }

    pub fn plus(self, duration: Duration) -> Option<Self> {
        let months = Span::new().try_months(duration.months as i64).ok()?;
        let rest = Span::new()
            .try_milliseconds((duration.ms + duration.months.fract() * MONTH_MS) as i64)
            .ok()?;
        let time = self.time.checked_add(months).ok()?.checked_add(rest).ok()?;
        Some(Self {
            time,
            has_time: self.has_time || time != time.start_of_day(),
        })
    }

    pub fn ms_since(self, earlier: Self) -> f64 {
        self.time.duration_since(earlier.time).as_millis() as f64
    }

    pub fn field(self, name: &str) -> Option<f64> {
        let time = self.time;
        Some(match name {
            "year" => time.year().into(),
            "month" => time.month().into(),
            "day" => time.day().into(),
            "hour" => time.hour().into(),
            "minute" => time.minute().into(),
            "second" => time.second().into(),
            "millisecond" => time.millisecond().into(),
            _ => return None,
        })
    }

    /// As in `3 days ago`, with the thresholds of Moment.js.
    pub fn relative(self, now: Self) -> String {
        let ms = self.ms_since(now);
        let count = |name: &str| in_unit(ms.abs(), name).unwrap_or_default().round();
        let limits = [
            ("seconds", 45.0),
            ("minutes", 45.0),
            ("hours", 22.0),
            ("days", 26.0),
            ("months", 11.0),
        ];
        let unit = limits
            .into_iter()
            .find(|(name, limit)| count(name) < *limit)
            .map_or("years", |(name, _)| name);
        let amount = match unit {
            "seconds" => "a few seconds".to_owned(),
            "hours" if count(unit) <= 1.0 => "an hour".to_owned(),
            _ if count(unit) <= 1.0 => format!("a {}", unit.trim_end_matches('s')),
            _ => format!("{} {unit}", count(unit)),
        };
        if ms > 0.0 {
            format!("in {amount}")
        } else {
            format!("{amount} ago")
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        moment::format(
            self.time,
            0,
            if self.has_time {
                "YYYY-MM-DD[T]HH:mm:ss"
            } else {
                "YYYY-MM-DD"
            },
        )
        .fmt(out)
    }
}

/// How many of the unit `name`, such as `days`, there are in `ms`.
pub fn in_unit(ms: f64, name: &str) -> Option<f64> {
    UNITS
        .iter()
        .find(|(_, unit, _)| name.strip_suffix('s') == Some(unit))
        .map(|(.., length)| ms / length)
}

/// Months stay apart, since they differ in length.
#[derive(Clone, Copy, Default)]
pub struct Duration {
    pub months: f64,
    pub ms: f64,
}

impl Duration {
    /// Such as `1M`, `-2 weeks` or `1h 30m`.
    pub fn read(text: &str) -> Option<Self> {
        let (mut sum, mut rest) = (None::<Self>, text.trim());
        while !rest.is_empty() {
            let (number, after) = rest.split_at(rest.find(char::is_alphabetic)?);
            let (unit, after) = after.split_at(
                after
                    .find(|c: char| !c.is_alphabetic())
                    .unwrap_or(after.len()),
            );
            let is_unit = |letter: &str, name: &str| {
                unit == letter || unit.trim_end_matches('s').eq_ignore_ascii_case(name)
            };
            let (.., length) = UNITS
                .into_iter()
                .find(|(letter, name, _)| is_unit(letter, name))?;
            let (count, sum) = (
                number.trim().parse::<f64>().ok()?,
                sum.get_or_insert_default(),
            );
            if length >= MONTH_MS {
                sum.months += count * (length / MONTH_MS).round();
            } else {
                sum.ms += count * length;
            }
            rest = after.trim_start_matches([' ', ',']);
        }
        sum
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            months: self.months * factor,
            ms: self.ms * factor,
        }
    }

    pub fn total_ms(self) -> f64 {
        self.months * MONTH_MS + self.ms
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut parts, mut rest) = (vec![(self.months, "month")], self.ms);
        for (_, name, length) in &UNITS[3..] {
            parts.push(((rest / length).trunc(), name));
            rest %= length;
        }
        let written = |(count, name): &(f64, &str)| {
            format!(
                "{count} {name}{}",
                if count.abs() == 1.0 { "" } else { "s" }
            )
        };
        let parts = Vec::from_iter(parts.iter().filter(|(count, _)| *count != 0.0).map(written));
        if parts.is_empty() {
            "0 seconds".fmt(out)
        } else {
            parts.join(" ").fmt(out)
        }
    }
}
