//! The notes that ids such as `daily:today` and `weekly:2030-W02` name.

use jiff::civil::Date;
use notedock_sdk::{Error, settings};
use unicode_normalization::UnicodeNormalization;

use super::lookup::in_folder;
use super::{Vault, clock};
use crate::dates::language::{ENGLISH, KOREAN, Language};
use crate::dates::{moment, shifted};
use crate::obsidian::{DAILY_NOTES, PERIODIC_NOTES};
use crate::periodic::{LOGSEQ, PeriodicNotes, Series, Unit};
use crate::text::readable;

/// How many of a folder's latest notes show the language of its names.
const NEIGHBOURS: usize = 200;

/// The note of a day, a week or a month. It need not exist.
pub struct PeriodicNote {
    pub series: Series,
    /// The period's first day.
    pub day: Date,
    pub language: Language,
    pub path: String,
}

impl Vault {
    pub fn periodic_notes(&self) -> PeriodicNotes {
        let logseq = self.folder.read(LOGSEQ).ok().map(|bytes| readable(&bytes));
        PeriodicNotes::new(
            &self.settings(DAILY_NOTES),
            &self.settings(PERIODIC_NOTES),
            logseq.as_deref(),
        )
    }

    /// The unit that an id starts with, and what follows its colon.
    pub fn period_in(id: &str) -> Option<(Unit, &str)> {
        let (adjective, name) = id.trim().split_once(':')?;
        Some((
            Unit::ALL
                .into_iter()
                .find(|unit| unit.adjective() == adjective)?,
            name.trim(),
        ))
    }

    pub fn no_period(unit: Unit) -> Error {
        Error::invalid_argument(match unit {
            Unit::Day => "that is no day. Write daily:today, daily:yesterday or daily:YYYY-MM-DD",
            Unit::Week => {
                "that is no week. Write weekly:this, weekly:last, weekly:2030-W02 or weekly:YYYY-MM-DD"
            }
            Unit::Month => "that is no month. Write monthly:this, monthly:last or monthly:YYYY-MM",
        })
    }

    /// None if `id` names no period. Other ids that start like one are files' names.
    pub fn periodic_note(&self, id: &str) -> Option<PeriodicNote> {
        let (unit, name) = Self::period_in(id)?;
        let series = self.series(unit);
        let relative = name
            .trim_end_matches(unit.noun())
            .trim_end_matches([' ', '-', '_']);
        let start = || series.start(clock::today());
        let day = match relative {
            "this" => start(),
            "last" => shifted(start(), -1),
            "next" => shifted(start(), [1, 7, 31][unit as usize]),
            _ => series
                .numbered_week(name)
                .filter(|_| unit == Unit::Week)
                .or_else(|| {
                    let (first, last) = clock::named(name)?;
                    let days = last.duration_since(first).as_hours() / 24;
                    // Weeks start on different days, and their middles agree.
                    (days < [1, 7, 31][unit as usize]).then(|| shifted(first, days / 2))
                })?,
        };
        let exists = |language: &&Language| {
            let path = series.path(day, language);
            self.folder.stat(&path).is_ok()
                || self.folder.stat(&String::from_iter(path.nfd())).is_ok()
        };
        let usual = self.language_of(&series);
        let language = *[&usual]
            .into_iter()
            .chain(moment::languages(&series.format))
            .find(exists)
            .unwrap_or(&usual);
        Some(PeriodicNote {
            path: series.path(day, &language),
            day: series.start(day),
            language,
            series,
        })
    }

    /// A graph that was copied without its settings still has its journals.
    fn series(&self, unit: Unit) -> Series {
        let (series, journals) = (
            self.periodic_notes().series(unit).clone(),
            Series::journals(""),
        );
        let has_journals = || {
            let files = self
                .folder
                .walk_page(journals.prefix.trim_end_matches('/'), None);
            files.is_ok_and(|files| {
                files
                    .entries
                    .iter()
                    .any(|file| journals.day(&file.path).is_some())
            })
        };
        if unit == Unit::Day && !series.is_set && has_journals() {
            journals
        } else {
            series
        }
    }

    /// The language in which most of the latest notes of a series are named, or else the user's.
    pub fn language_of(&self, series: &Series) -> Language {
        let languages = moment::languages(&series.format);
        let filter = Some(series.prefix.trim_end_matches('/'))
            .filter(|folder| !folder.is_empty())
            .map(in_folder);
        let latest = (languages.len() > 1)
            .then(|| self.first(filter.unwrap_or_default(), NEIGHBOURS).ok())
            .flatten()
            .unwrap_or_default();
        let count = |language: &'static Language| {
            (
                latest
                    .iter()
                    .filter(|note| series.is_in(language, &note.id))
                    .count(),
                language,
            )
        };
        let most = languages
            .iter()
            .rev()
            .map(count)
            .max_by_key(|(count, _)| *count)
            .filter(|(count, _)| *count > 0);
        most.map_or_else(
            || settings::localized(ENGLISH, KOREAN),
            |(_, language)| *language,
        )
    }
}
