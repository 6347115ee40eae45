//! Where daily, weekly and monthly notes are, by the settings of Obsidian, Periodic Notes or Logseq.

use jiff::civil::{Date, Weekday};
use serde_json::Value;

use crate::dates::language::Language;
use crate::dates::{moment, shifted};
use crate::ids::stem;
use crate::obsidian::{folder_prefix, text};
use crate::text::composed;

pub const LOGSEQ: &str = "logseq/config.edn";

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Day,
    Week,
    Month,
}

impl Unit {
    pub const ALL: [Self; 3] = [Self::Day, Self::Week, Self::Month];

    /// What its notes are called, in ids and in the first version of Periodic Notes.
    pub fn adjective(self) -> &'static str {
        ["daily", "weekly", "monthly"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["day", "week", "month"][self as usize]
    }
}

/// The notes of one unit.
#[derive(Clone)]
pub struct Series {
    unit: Unit,
    /// Their folder, with its slash.
    pub prefix: String,
    pub format: String,
    pub template: Option<String>,
    /// Settings name it. Otherwise this is only the default.
    pub is_set: bool,
}

impl Series {
    fn new(unit: Unit, settings: &Value) -> Self {
        let template = text(settings, "template").or_else(|| text(settings, "templatePath"));
        Self {
            unit,
            prefix: folder_prefix(settings, "folder"),
            format: text(settings, "format")
                .unwrap_or_else(|| ["YYYY-MM-DD", "gggg-[W]ww", "YYYY-MM"][unit as usize].into()),
            template: template.map(|path| path.trim_start_matches('/').to_owned()),
            is_set: !settings.is_null(),
        }
    }

    /// Logseq's journals, from the text of its settings.
    pub fn journals(edn: &str) -> Self {
        let setting = |name: &str| {
            let mut lines = edn
                .lines()
                .map(|line| line.split(';').next().unwrap_or_default());
            lines.find_map(|line| {
                line.split_once(name)?
                    .1
                    .trim_start()
                    .strip_prefix('"')?
                    .split('"')
                    .next()
            })
        };
        // Logseq has Java's letters.
        let letters = [
            ("y", "Y"),
            ("d", "D"),
            ("EEEE", "dddd"),
            ("EEE", "ddd"),
            ("E", "ddd"),
        ];
        let format = setting(":journal/file-name-format")
            .unwrap_or("yyyy_MM_dd")
            .to_owned();
        Self {
            unit: Unit::Day,
            prefix: format!(
                "{}/",
                setting(":journals-directory")
                    .unwrap_or("journals")
                    .trim_matches('/')
            ),
            format: letters.into_iter().fold(format, |format, (java, moment)| {
                format.replace(java, moment)
            }),
            template: None,
            is_set: true,
        }
    }

    fn has_iso_weeks(&self) -> bool {
        moment::has_token(&self.format, |token| token.starts_with(['W', 'G']))
    }

    /// The first day of the period that holds `day`.
    pub fn start(&self, day: Date) -> Date {
        let first_weekday = if self.has_iso_weeks() {
            Weekday::Monday
        } else {
            Weekday::Sunday
        };
        match self.unit {
            Unit::Day => day,
            Unit::Week => shifted(day, -i64::from(day.weekday().since(first_weekday))),
            Unit::Month => day.first_of_month(),
        }
    }

    /// A day of the week that `2030-W02` names, as this series counts its weeks.
    pub fn numbered_week(&self, name: &str) -> Option<Date> {
        let (year, week) = name.split_once(['W', 'w'])?;
        let (year, week): (i16, u8) =
            (year.trim_end_matches('-').parse().ok()?, week.parse().ok()?);
        let in_first_week = Date::new(year, 1, if self.has_iso_weeks() { 4 } else { 1 }).ok()?;
        let day = shifted(in_first_week, 7 * (i64::from(week) - 1));
        (moment::format(
            day.into(),
            0,
            if self.has_iso_weeks() { "GGGG" } else { "gggg" },
        )
        .parse()
            == Ok(year))
        .then_some(day)
    }

    pub fn path(&self, day: Date, language: &Language) -> String {
        format!(
            "{}{}.md",
            self.prefix,
            moment::format_in(language, self.start(day).into(), 0, &self.format)
        )
    }

    /// The day whose note is at `path`.
    pub fn day(&self, path: &str) -> Option<Date> {
        moment::parse(
            composed(stem(path)?).strip_prefix(&self.prefix)?,
            &self.format,
        )
    }

    pub fn is_in(&self, language: &Language, path: &str) -> bool {
        let name = stem(path).map(composed).unwrap_or_default();
        name.strip_prefix(&self.prefix)
            .is_some_and(|name| moment::parse_in(language, name, &self.format).is_some())
    }
}

pub struct PeriodicNotes([Series; 3]);

impl PeriodicNotes {
    /// Periodic Notes takes over from Obsidian's own daily notes where it is switched on.
    pub fn new(daily_notes: &Value, periodic_notes: &Value, logseq: Option<&str>) -> Self {
        let sets = periodic_notes["calendarSets"]
            .as_array()
            .into_iter()
            .flatten();
        let active = sets
            .clone()
            .find(|set| set["id"] == periodic_notes["activeCalendarSet"])
            .or(sets.clone().next());
        Self(Unit::ALL.map(|unit| {
            let own = active.map_or(&periodic_notes[unit.adjective()], |set| &set[unit.noun()]);
            match (unit, logseq) {
                _ if own["enabled"] == true => Series::new(unit, own),
                (Unit::Day, Some(edn)) if daily_notes.is_null() => Series::journals(edn),
                (Unit::Day, _) => Series::new(unit, daily_notes),
                _ => Series::new(unit, &Value::Null),
            }
        }))
    }

    pub fn series(&self, unit: Unit) -> &Series {
        &self.0[unit as usize]
    }

    /// The day whose daily note is at `path`.
    pub fn day(&self, path: &str) -> Option<Date> {
        self.series(Unit::Day).day(path)
    }
}

impl Default for PeriodicNotes {
    fn default() -> Self {
        Self::new(&Value::Null, &Value::Null, None)
    }
}
