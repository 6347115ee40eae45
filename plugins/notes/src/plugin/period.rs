//! The arguments that choose notes by when they were changed, or by their own date.

use jiff::civil::Date;
use notedock_sdk::index::{Facet, Filter, Range, Values};
use notedock_sdk::{Error, Result, clock as utc};

use super::{DAY_MS, days_ago, given, timestamp};
use crate::dates;
use crate::document::keys::{DATE, DATED};
use crate::vault::{Vault, clock};

/// Files that were written within this time of each other were written by one clone or sync.
const SAME_TIME_MS: i64 = 60_000;
/// Fewer notes may well have been written at once by hand.
const FEWEST_IN_BULK: u32 = 5;

#[derive(Default)]
pub struct Period {
    days: Option<u32>,
    since: Option<Date>,
    until: Option<Date>,
    pub by_own_date: bool,
}

/// The first day that the argument `name` names.
pub fn first_day(name: &str, text: &Option<String>) -> Result<Option<Date>> {
    Ok(days_in(name, text)?.map(|(first, _)| first))
}

pub fn last_day(name: &str, text: &Option<String>) -> Result<Option<Date>> {
    Ok(days_in(name, text)?.map(|(_, last)| last))
}

fn days_in(name: &str, text: &Option<String>) -> Result<Option<(Date, Date)>> {
    let wrong = || {
        Error::invalid_argument(format!(
            "`{name}` must be a day such as 2030-01-31, or today"
        ))
    };
    given(text)
        .map(|text| clock::named(text).ok_or_else(wrong))
        .transpose()
}

/// The keys that start with a day from `first` to `last`.
pub fn day_range(first: Option<Date>, last: Option<Date>) -> Range {
    Range {
        start: first.map_or_else(String::new, |day| day.to_string()),
        end: format!("{}~", last.unwrap_or(Date::MAX)),
    }
}

impl Period {
    pub fn new(
        days: Option<u32>,
        since: &Option<String>,
        until: &Option<String>,
        date_by: &Option<String>,
    ) -> Result<Self> {
        let by_own_date = match given(date_by) {
            None | Some("modified") => false,
            Some("note") => true,
            Some(_) => {
                return Err(Error::invalid_argument(
                    "`date_by` must be modified or note",
                ));
            }
        };
        Ok(Self {
            days,
            since: first_day("since", since)?,
            until: last_day("until", until)?,
            by_own_date,
        })
    }

    pub fn changed_within(days: Option<u32>) -> Self {
        Self {
            days,
            ..Self::default()
        }
    }

    fn is_bounded(&self) -> bool {
        self.days.is_some() || self.since.is_some() || self.until.is_some()
    }

    pub fn narrow(&self, filter: Filter) -> Filter {
        if !self.is_bounded() {
            return filter;
        }
        if self.by_own_date {
            let today = clock::today();
            let first = self
                .days
                .map(|days| dates::shifted(today, 1 - i64::from(days)))
                .max(self.since);
            let last = self.until.or(self.days.map(|_| today));
            return filter.having(
                Facet::Key(DATE.into()),
                Values::Within(day_range(first, last)),
            );
        }
        Filter {
            modified_from_ms: self.days.map(days_ago).max(self.since.map(clock::start_ms)),
            modified_before_ms: self
                .until
                .map(|day| clock::start_ms(dates::shifted(day, 1))),
            ..filter
        }
    }

    /// Says so if the dates that the period goes by mean little in this vault.
    pub fn notice(&self, vault: &Vault) -> Result<Option<String>> {
        if !self.is_bounded() {
            return Ok(None);
        }
        let total = vault.count(&Filter::default())?;
        if self.by_own_date {
            let any_day = Values::StartingWith(String::new());
            let undated =
                total - vault.count(&Filter::default().having(Facet::Key(DATE.into()), any_day))?;
            let unused = vault
                .key_counts(DATED)?
                .into_iter()
                .next()
                .filter(|count| 2 * count.documents > undated);
            let hint = unused.map(|count| {
                format!(
                    " {} notes have a date in the property {:?}. If that is their date, the operator can name it in the setting `{}`.",
                    count.documents, count.value, super::source::DATE_SETTING
                )
            });
            return Ok((undated > 0).then(|| {
                format!(
                    "{undated} of {total} notes have no date of their own, and are left out. Only a search finds the dated entries in them.{}",
                    hint.unwrap_or_default()
                )
            }));
        }
        if total < FEWEST_IN_BULK {
            return Ok(None);
        }
        // A time that most notes share is the median, which is found by bisection.
        let between = |from, before| {
            vault.count(&Filter {
                modified_from_ms: from,
                modified_before_ms: Some(before),
                ..Filter::default()
            })
        };
        let (mut early, mut late) = (0, utc::now_ms() + DAY_MS);
        while late - early > SAME_TIME_MS {
            let middle = early.midpoint(late);
            if 2 * between(None, middle)? > total {
                late = middle
            } else {
                early = middle
            }
        }
        let alike = between(Some(early - SAME_TIME_MS), late + SAME_TIME_MS)?;
        Ok((2 * alike > total).then(|| {
            format!(
                "{alike} of {total} notes share one modification time, about {}, as after a clone, a sync or a bulk edit. \
                 It does not tell when they were written: pass date_by=\"note\" for their own dates.",
                timestamp(early.midpoint(late))
            )
        }))
    }
}
