//! Shows a cell's value as Excel does, by its number format. Dates are the exception, and show in ISO 8601.

use calamine::{DataRef, ExcelDateTime, ExcelDateTimeType};
use ssfmt::FormatOptions;

use super::Value;

/// The last day that Excel can show, 9999-12-31.
const LAST_SERIAL: f64 = 2_958_466.0;

#[derive(Clone, Default)]
pub enum NumberFormat {
    #[default]
    General,
    /// A day, or a day with a time.
    Date,
    /// A time of day, or a duration.
    Time,
    Custom(ssfmt::NumberFormat),
}

impl NumberFormat {
    pub fn parse(code: &str) -> Self {
        let is_time = || {
            let outside_brackets = code
                .split(['[', ']', '"'])
                .step_by(2)
                .collect::<String>()
                .to_lowercase();
            !outside_brackets.contains(['y', 'd', 'e'])
                && !outside_brackets.contains("mmm")
                && code.to_lowercase().contains(['h', 's'])
        };
        match ssfmt::NumberFormat::parse(code) {
            _ if code.eq_ignore_ascii_case("general") || code == "@" || code == "G/표준" => {
                Self::General
            }
            Ok(format) if format.is_date_format() && is_time() => Self::Time,
            Ok(format) if format.is_date_format() => Self::Date,
            Ok(format) => Self::Custom(format),
            Err(_) => Self::General,
        }
    }

    /// A format that files name by its number alone.
    pub fn built_in(id: u32) -> Self {
        match id {
            // East Asian versions of Excel have formats of their own from 27 on.
            14..=17 | 22 | 27..=31 | 34..=36 | 50..=58 => Self::Date,
            18..=21 | 32 | 33 | 45..=47 => Self::Time,
            // These have the sign of whichever currency the reader's computer uses.
            5 | 6 | 41 | 42 => Self::parse("#,##0"),
            7 | 8 | 43 | 44 => Self::parse("#,##0.00"),
            _ => ssfmt::format_code_from_id(id).map_or(Self::General, Self::parse),
        }
    }

    pub fn show(&self, number: f64, is_1904: bool) -> String {
        // Excel keeps 15 digits, so it shows 0.3 for 0.30000000000000004.
        let rounded = || match number.fract() == 0.0 {
            true => number,
            false => format!("{number:.14e}").parse().unwrap_or(number),
        };
        match self {
            Self::Date | Self::Time
                if number.abs() < 1.0 || matches!(self, Self::Time) && number.abs() < 366.0 =>
            {
                let seconds = (number.abs() * 86_400.0).round() as u64;
                let sign = if number < 0.0 { "-" } else { "" };
                format!(
                    "{sign}{}:{:02}:{:02}",
                    seconds / 3600,
                    seconds / 60 % 60,
                    seconds % 60
                )
            }
            Self::Date | Self::Time if (1.0..LAST_SERIAL).contains(&number) => iso(number, is_1904),
            Self::Custom(format) => {
                let shown = format.try_format(rounded(), &FormatOptions::default());
                shown.map_or_else(
                    |_| rounded().to_string(),
                    |shown| notedock_text::one_line(&shown),
                )
            }
            _ => rounded().to_string(),
        }
    }

    /// What a cell of this format shows, and its value.
    pub fn cell(&self, data: &DataRef<'_>, is_1904: bool) -> (String, Value) {
        let number = |format: &Self, number: f64| {
            let value = if matches!(format, Self::Date | Self::Time) {
                Value::Text
            } else {
                Value::Number(number)
            };
            (format.show(number, is_1904), value)
        };
        match data {
            DataRef::Empty => (String::new(), Value::Text),
            DataRef::SharedString(text) => ((*text).into(), Value::Text),
            DataRef::String(text) | DataRef::DurationIso(text) => (text.clone(), Value::Text),
            DataRef::DateTimeIso(text) => (
                text.trim_end_matches("T00:00:00").replace('T', " "),
                Value::Text,
            ),
            DataRef::Int(whole) => number(self, *whole as f64),
            DataRef::Float(real) => number(self, *real),
            DataRef::Bool(is_true) => (is_true.to_string().to_uppercase(), Value::Text),
            DataRef::DateTime(time) if time.is_duration() => number(&Self::Time, time.as_f64()),
            DataRef::DateTime(time) if matches!(self, Self::General) => {
                number(&Self::Date, time.as_f64())
            }
            DataRef::DateTime(time) => number(self, time.as_f64()),
            DataRef::Error(error) => (error.to_string(), Value::Missing),
        }
    }
}

fn iso(serial: f64, is_1904: bool) -> String {
    let to_the_second = (serial * 86_400.0).round() / 86_400.0;
    let time = ExcelDateTime::new(to_the_second, ExcelDateTimeType::DateTime, is_1904);
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
        _ => format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
    }
}

/// How the cells of one style are shown.
#[derive(Clone, Default)]
pub struct Style {
    pub format: NumberFormat,
    pub is_struck: bool,
}
