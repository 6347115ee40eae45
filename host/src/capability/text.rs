//! The `text` import: the rules for text that every plugin shares with the host.

use super::Imports;
use crate::text::periods;
use crate::{
    text::{
        clip,
        shared::{dates, encoding},
    },
    wit::{
        Error,
        text::{Date, DateOrder, Days, Decoded, Host, LocalTime},
    },
};
use jiff::{Timestamp, tz::TimeZone};
use wasmtime::Result;

impl Host for Imports {
    async fn decode(
        &mut self,
        bytes: Vec<u8>,
        declared: Option<String>,
    ) -> Result<Result<Decoded, Error>> {
        self.leave_event_loop().await;
        let settings = &self.call.scope.effective().grants.settings;
        let setting = |name| settings.get(name).map(String::as_str);
        let region = || {
            self.call.run.facts().read_language = true;
            match setting("lang") {
                Some("ko") => Some("kr".into()),
                _ => region_of(&sys_locale::get_locale()?),
            }
        };
        let decoded = encoding::decode(
            &bytes,
            declared.as_deref(),
            setting(encoding::SETTING),
            region,
        );
        Ok(decoded
            .map_err(Error::InvalidArgument)
            .map(|decoded| Decoded {
                text: decoded.text,
                encoding: decoded.encoding.into(),
                guessed: decoded.guessed,
                lossy: decoded.lossy,
                notice: decoded.notice,
            }))
    }

    async fn read_date(&mut self, text: String, order: Option<DateOrder>) -> Result<Option<Date>> {
        let order = order.map(|order| match order {
            DateOrder::DayFirst => dates::Order::DayFirst,
            DateOrder::MonthFirst => dates::Order::MonthFirst,
        });
        Ok(dates::read(&text, order).map(|date| Date {
            iso: date.iso,
            whole: date.is_whole,
        }))
    }

    async fn read_days(&mut self, text: String) -> Result<Option<Days>> {
        self.call.run.note_reach();
        Ok(
            periods::read(&clip(&text, 200), periods::today()).map(|period| Days {
                first: period.first.to_string(),
                last: period.last.to_string(),
            }),
        )
    }

    async fn to_local(&mut self, instant_ms: i64) -> Result<Result<LocalTime, Error>> {
        self.call.run.note_reach();
        let instant = Timestamp::from_second(instant_ms.div_euclid(1000));
        let local = instant.map(|instant| instant.to_zoned_datetime(TimeZone::system()));
        let local = local.map(|local| LocalTime {
            day: local.date().to_string(),
            time: local.time().to_string(),
            utc_offset_seconds: local.offset().seconds(),
        });
        Ok(local.map_err(|_| {
            Error::InvalidArgument(format!("the instant {instant_ms} is outside the calendar"))
        }))
    }

    async fn day_start(&mut self, day: String) -> Result<Result<i64, Error>> {
        self.call.run.note_reach();
        let start = day
            .parse()
            .and_then(|day: jiff::civil::Date| day.to_zoned_datetime(TimeZone::system()));
        let wrong = |_| {
            Error::InvalidArgument(format!(
                "`{}` is not a day such as 2030-01-31",
                clip(&day, 60)
            ))
        };
        Ok(start
            .map(|start| start.timestamp().as_millisecond())
            .map_err(wrong))
    }
}

/// The region of a locale such as `zh-Hant-TW`, in lower case.
fn region_of(locale: &str) -> Option<String> {
    let is_region =
        |part: &&str| part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_alphabetic());
    let mut parts = locale.split(['-', '_']).skip(1);
    parts.find(is_region).map(str::to_ascii_lowercase)
}
