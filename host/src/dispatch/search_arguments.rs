//! Reads the arguments of the host's `search`.

use super::Dispatcher;
use crate::{
    capability::index::convert,
    invoke::{Caller, Failure},
    registry::View,
    search::{Condition, DATE_KEY, DateBy, Facet, Filter, Mode, Sort, Values},
    text::periods::{self, days_after},
    wit::Error,
};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde_json::Value;
use std::ops::Range;

pub const DEFAULT_LIMIT: usize = 20;
const DAY_MS: i64 = 86_400_000;

#[derive(Clone, Default)]
pub struct Search {
    pub query: String,
    pub offset: usize,
    pub limit: usize,
    pub mode: Mode,
    pub sort: Option<Sort>,
    /// In milliseconds since the Unix epoch.
    pub modified: Option<Range<i64>>,
    /// The first and the last of the documents' own days.
    pub own_days: Option<(Date, Date)>,
    /// Each is a plugin's name, and its own URI of a document.
    pub like: Option<(String, String)>,
    pub within: Option<(String, String)>,
}

impl Search {
    pub fn filter(&self) -> Filter {
        let nanoseconds = |ms: i64| ms.saturating_mul(1_000_000);
        let own_days = self.own_days.map(|(first, last)| Condition {
            facet: Facet::Key(DATE_KEY.into()),
            values: Values::Within(first.to_string()..format!("{last}~")),
        });
        Filter {
            conditions: Vec::from_iter(own_days),
            tag: None,
            modified: (self.modified.as_ref())
                .map(|time| nanoseconds(time.start)..nanoseconds(time.end)),
        }
    }
}

impl Dispatcher {
    pub(super) async fn read_search(
        &self,
        view: &View<'_>,
        caller: &Caller,
        arguments: &Value,
    ) -> Result<Search, Failure> {
        let given = |name: &str| {
            arguments[name]
                .as_str()
                .map(str::trim)
                .filter(|text| !text.is_empty())
        };
        let mut documents = [None, None];
        for (name, document) in ["like", "within"].into_iter().zip(&mut documents) {
            let Some(id) = given(name) else { continue };
            let named = self.named(view, caller, id).await?;
            if !named.plugin.code.exports.document_source {
                let why = format!(
                    "`{name}` cannot be used with {}, which keeps its own index. Search for some of the note's words.",
                    named.plugin.name()
                );
                return Err(Error::InvalidArgument(why).into());
            }
            *document = Some((
                named.plugin.name().to_owned(),
                named.plugin.inward(&named.uri),
            ));
        }
        let today = periods::today();
        let period = |name: &str| {
            let wrong = || {
                Error::InvalidArgument(format!(
                    "`{name}` must be a day such as 2030-01-31, or today"
                ))
            };
            given(name)
                .map(|text| periods::read(text, today).ok_or_else(wrong))
                .transpose()
        };
        let (since, until) = (
            period("since")?.map(|one| one.first),
            period("until")?.map(|one| one.last),
        );
        let days = arguments["days"].as_i64();
        let date_by = serde_json::from_value(arguments["date_by"].clone()).ok();
        let is_bounded = days.is_some() || since.or(until).is_some();
        let by_own_date = date_by == Some(DateBy::Note);
        let own_days = || {
            let first = since.max(days.and_then(|days| days_after(today, 1 - days)));
            (
                first.unwrap_or(Date::ZERO),
                until.or(days.map(|_| today)).unwrap_or(Date::MAX),
            )
        };
        let modified = || {
            let start = |day: Date| {
                Some(
                    day.to_zoned_datetime(TimeZone::system())
                        .ok()?
                        .timestamp()
                        .as_millisecond(),
                )
            };
            let ago = days.map(|days| Timestamp::now().as_millisecond() - days * DAY_MS + 1);
            let end = until.and_then(|day| start(days_after(day, 1)?));
            ago.max(since.and_then(start)).unwrap_or(i64::MIN)..end.unwrap_or(i64::MAX)
        };
        let ([like, within], number) = (documents, |name: &str| {
            arguments[name].as_u64().map(|number| number as usize)
        });
        Ok(Search {
            query: given("query").unwrap_or_default().into(),
            offset: number("offset").unwrap_or(0),
            limit: number("limit").unwrap_or(DEFAULT_LIMIT),
            mode: serde_json::from_value(arguments["mode"].clone()).unwrap_or_default(),
            sort: convert::sort(given("sort"), date_by)?,
            modified: (is_bounded && !by_own_date).then(modified),
            own_days: (is_bounded && by_own_date).then(own_days),
            like,
            within,
        })
    }
}
