//! Decides each column's type from all of its cells.

use notedock_sdk::settings;
use notedock_sdk::tables::{Cell, Column, Kind};
use notedock_text::shortened;
use serde::{Deserialize, Serialize};

use super::values::Reading;
use crate::formats::sheets::NumberFormat;
use crate::script::is_cjk;

pub const DECIMAL_MARK: &str = "decimal_mark";
pub const DATE_ORDER: &str = "date_order";
const MOST_EXAMPLES: usize = 3;
/// Excel's numbers for the days from 1954 to 2119.
const SERIAL_DATES: std::ops::Range<f64> = 20_000.0..80_000.0;
const DIGIT_DATES: std::ops::Range<f64> = 19_000_101.0..21_000_000.0;

/// Counts the cells that can be read in only the first of two ways, in only the second, and in both with
/// different results.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Votes {
    only: [usize; 2],
    either: usize,
    example: String,
}

/// The rows and the text of the first few cells of some kind, and how many there are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Examples {
    pub count: usize,
    first: Vec<String>,
}

/// What has been seen of one column.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    numbers: usize,
    dates: usize,
    codes: usize,
    texts: usize,
    /// Texts with a digit, such as `A17`.
    mixed: usize,
    marks: Votes,
    orders: Votes,
    /// Whether a number has a fraction if the decimal mark is a point, and if it is a comma.
    has_fractions: [bool; 2],
    units: Vec<String>,
    /// The numbers that are not zero and have no unit.
    bare: usize,
    formatted: usize,
    /// A number such as `16,000`, which nobody writes for sixteen.
    has_round_thousands: bool,
    not_serial_dates: usize,
    not_digit_dates: usize,
    pub misfits: Examples,
}

/// How a column's cells are stored. An index is that of a number's or a date's reading.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    Text,
    Number { mark: usize, is_whole: bool },
    Date { order: usize },
    SerialDate,
    DigitDate,
    UnknownMark,
    UnknownOrder,
    MixedUnits,
}

impl Votes {
    fn add<T: PartialEq>(&mut self, readings: &[Option<T>; 2], cell: &str) {
        match readings {
            [Some(_), None] => self.only[0] += 1,
            [None, Some(_)] => self.only[1] += 1,
            [first, second] if first != second => {
                self.either += 1;
                if self.example.is_empty() {
                    self.example = cell.into();
                }
            }
            _ => {}
        }
    }

    /// The reading that nearly all telling cells have.
    fn winner(only: [usize; 2]) -> Option<usize> {
        (0..2).find(|own| only[*own] > 20 * only[1 - own])
    }

    /// `elsewhere` is asked only if the column's own cells leave it open.
    fn decide(&self, elsewhere: impl FnOnce() -> Option<usize>) -> Option<usize> {
        match self.only {
            [0, 0] if self.either > 0 => elsewhere(),
            [0, 0] => Some(0),
            only => Self::winner(only),
        }
    }
}

impl Examples {
    pub fn add(&mut self, row: u32, text: &str) {
        self.count += 1;
        if self.first.len() < MOST_EXAMPLES {
            self.first
                .push(format!("{:?} in row {row}", shortened(text, 40)));
        }
    }

    /// A sentence such as `2 rows are hidden ("a" in row 3, "b" in row 9).`
    pub fn sentence(&self, one: &str, several: &str) -> Option<String> {
        let (what, more) = (
            if self.count == 1 { one } else { several },
            if self.count > self.first.len() {
                ", …"
            } else {
                ""
            },
        );
        (self.count > 0)
            .then(|| format!("{} {what} ({}{more}).", self.count, self.first.join(", ")))
    }
}

impl Profile {
    pub fn new(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    /// How many cells have text, if any.
    pub fn filled(&self) -> usize {
        self.numbers + self.dates + self.codes + self.texts
    }

    pub fn is_mostly_text(&self) -> bool {
        self.texts * 2 > self.filled()
    }

    pub fn add(&mut self, reading: &Reading, cell: &str) {
        match reading {
            Reading::Empty | Reading::NoValue => {}
            Reading::Code => self.codes += 1,
            Reading::Text => {
                self.texts += 1;
                self.mixed += usize::from(cell.bytes().any(|byte| byte.is_ascii_digit()));
            }
            Reading::Date(date) => {
                self.dates += 1;
                self.orders.add(&date.days, cell);
            }
            Reading::Number(number) => {
                self.numbers += 1;
                self.marks.add(&number.values, cell);
                for (has_fractions, value) in self.has_fractions.iter_mut().zip(number.values) {
                    *has_fractions |=
                        value.is_some_and(|value| value.fract() != 0.0 || value.abs() >= 9e15);
                }
                let value = number.values[0].unwrap_or(-1.0);
                self.not_serial_dates +=
                    usize::from(!SERIAL_DATES.contains(&value) || !number.unit.is_empty());
                self.not_digit_dates +=
                    usize::from(!DIGIT_DATES.contains(&value) || !number.is_plain);
                self.formatted += usize::from(!number.is_plain);
                self.has_round_thousands |= value >= 10_000.0 && cell.ends_with(",000");
                match number.unit {
                    "" => self.bare += usize::from(value != 0.0),
                    unit if self.units.iter().all(|known| known != unit) => {
                        self.units.push(unit.into())
                    }
                    _ => {}
                }
            }
        }
    }

    fn is_named_as_date(&self) -> bool {
        let name = self.name.to_lowercase();
        let words = [
            "date", "datum", "fecha", "날짜", "일자", "일시", "日付", "日期",
        ];
        let is_day = [
            "주문일",
            "판매일",
            "거래일",
            "결제일",
            "등록일",
            "매출일",
            "배송일",
            "가입일",
            "day",
        ]
        .iter()
        .any(|end| name.ends_with(end));
        is_day
            || words.iter().any(|word| name.contains(word))
                && !name.contains("update ")
                && !name.contains("candidate")
    }

    fn plan(&self, table: &Conventions) -> Plan {
        let is_main_kind = |count: usize| {
            let others = self.filled() - count;
            count > others && (others <= 2 || others * 5 <= self.filled())
        };
        let are_codes = self.codes > 0 && self.formatted == 0
            || self.codes * 20 > self.numbers
            || self.mixed > 0 && self.formatted == 0;
        let serial_dates = if self.not_serial_dates == 0 {
            self.numbers
        } else {
            0
        };
        if self.dates > 0 && is_main_kind(self.dates + serial_dates) {
            self.orders
                .decide(|| table.order)
                .map_or(Plan::UnknownOrder, |order| Plan::Date { order })
        } else if !is_main_kind(self.numbers) || are_codes {
            Plan::Text
        } else if self.is_named_as_date() && self.not_serial_dates == 0 {
            Plan::SerialDate
        } else if self.is_named_as_date() && self.not_digit_dates == 0 {
            Plan::DigitDate
        } else if self.units.len() > 1
            || self.bare > 0
                && self
                    .units
                    .iter()
                    .any(|unit| unit == "%" || unit.ends_with('원'))
        {
            Plan::MixedUnits
        } else {
            let mark = self.marks.decide(|| self.usual_mark(table));
            mark.map_or(Plan::UnknownMark, |mark| Plan::Number {
                mark,
                is_whole: !self.has_fractions[mark],
            })
        }
    }

    /// The decimal mark of a column in which every mark has three digits after it.
    fn usual_mark(&self, table: &Conventions) -> Option<usize> {
        let (has_commas, unit) = (
            self.marks.example.contains(','),
            self.units.first().map_or("", String::as_str),
        );
        // No price has three decimals, and East Asia has no decimal comma.
        let as_thousands = Some(usize::from(!has_commas));
        table.mark.or(match unit {
            "₩" | "¥" | "€" => as_thousands,
            _ if table.is_east_asian || matches!(unit, "$" | "£") => Some(0),
            _ if has_commas && (self.has_round_thousands || !table.has_semicolons) => as_thousands,
            _ => None,
        })
    }

    pub fn column(&self, plan: Plan) -> Column {
        let (kind, example) = (
            plan.kind(),
            if plan == Plan::UnknownOrder {
                &self.orders.example
            } else {
                &self.marks.example
            },
        );
        let unit = self
            .units
            .first()
            .filter(|_| matches!(plan, Plan::Number { .. }))
            .map(|unit| match unit.as_str() {
                "%" => "% as a fraction, so 7.5% is 0.075".into(),
                _ => unit.clone(),
            });
        let advice = "So it is text, and SQL would sum or compare it wrongly.";
        let notice = match plan {
            Plan::UnknownMark => Some(format!(
                "Its decimal mark cannot be told{}. {advice} Set `settings.{DECIMAL_MARK}` to \".\" or \",\" in the plugin's config entry.",
                such_as(example)
            )),
            Plan::UnknownOrder => Some(format!(
                "Its days and months cannot be told apart{}. {advice} Set `settings.{DATE_ORDER}` to \"day-first\" or \"month-first\" in the plugin's config entry.",
                such_as(example)
            )),
            Plan::MixedUnits => Some(format!(
                "Its numbers have different units ({}{}). {advice}",
                self.units.join(", "),
                if self.bare > 0 { ", none" } else { "" }
            )),
            Plan::Text
                if self.numbers > self.texts + self.dates && self.texts > 0 && self.codes == 0
                    || self.formatted * 4 > self.filled() =>
            {
                Some(format!(
                    "Only {} of its {} cells are numbers. {advice}",
                    self.numbers,
                    self.filled()
                ))
            }
            _ => self.misfits.sentence(
                "cell does not fit the column, and is NULL",
                "cells do not fit the column, and are NULL",
            ),
        };
        Column {
            name: self.name.clone(),
            kind,
            unit,
            notice,
        }
    }
}

fn such_as(example: &str) -> String {
    if example.is_empty() {
        ", as its cells disagree".into()
    } else {
        format!(", as in {example:?}")
    }
}

/// What the other columns and the settings say of a column that could be read in two ways.
struct Conventions {
    mark: Option<usize>,
    order: Option<usize>,
    is_east_asian: bool,
    has_semicolons: bool,
}

pub fn plans(profiles: &[Profile], has_semicolons: bool) -> Vec<Plan> {
    let setting = |name, choices: [&str; 2]| {
        let value = settings::get(name)?;
        choices.iter().position(|choice| *choice == value.trim())
    };
    let agreed = |votes: fn(&Profile) -> &Votes| {
        let typed = profiles.iter().filter(|profile| !profile.is_mostly_text());
        Votes::winner(typed.fold([0, 0], |all, profile| {
            [0, 1].map(|own| all[own] + votes(profile).only[own])
        }))
    };
    let table = Conventions {
        mark: setting(DECIMAL_MARK, [".", ","]).or(agreed(|profile| &profile.marks)),
        order: setting(DATE_ORDER, ["day-first", "month-first"])
            .or(agreed(|profile| &profile.orders)),
        is_east_asian: profiles.iter().any(|profile| profile.name.contains(is_cjk)),
        has_semicolons,
    };
    profiles
        .iter()
        .map(|profile| profile.plan(&table))
        .collect()
}

impl Plan {
    fn kind(self) -> Kind {
        match self {
            Self::Number { is_whole: true, .. } => Kind::Integer,
            Self::Number { .. } => Kind::Real,
            Self::Date { .. } | Self::SerialDate | Self::DigitDate => Kind::Date,
            _ => Kind::Text,
        }
    }

    /// None for a cell that does not fit.
    pub fn cell(self, reading: &Reading, text: &str) -> Option<Cell> {
        Some(match (self, reading) {
            (_, Reading::Empty) => Cell::Null,
            _ if self.kind() == Kind::Text => Cell::Text(text.into()),
            (
                Self::Number {
                    mark,
                    is_whole: true,
                },
                Reading::Number(number),
            ) => Cell::Integer(number.values[mark]? as i64),
            (Self::Number { mark, .. }, Reading::Number(number)) => {
                Cell::Real(number.values[mark]?)
            }
            (Self::Date { order }, Reading::Date(date)) => {
                let day = date.days[order].as_ref()?;
                Cell::Text(match date.time.filter(|time| *time > 0) {
                    Some(time) => format!(
                        "{day} {:02}:{:02}:{:02}",
                        time / 3600,
                        time / 60 % 60,
                        time % 60
                    ),
                    None => day.clone(),
                })
            }
            (Self::Date { .. } | Self::SerialDate, Reading::Number(number)) => {
                Cell::Text(NumberFormat::Date.show(
                    number.values[0].filter(|serial| SERIAL_DATES.contains(serial))?,
                    false,
                ))
            }
            (Self::DigitDate, Reading::Number(number)) => Cell::Text(
                number.values[0]?
                    .to_string()
                    .parse::<jiff::civil::Date>()
                    .ok()?
                    .to_string(),
            ),
            _ => return None,
        })
    }
}
