//! The user's clock.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use notedock_sdk::{clock, settings};

/// How far it is ahead of UTC.
pub fn offset() -> Offset {
    let seconds = settings::get("utc_offset").and_then(|seconds| seconds.parse().ok());
    seconds
        .and_then(|seconds| Offset::from_seconds(seconds).ok())
        .unwrap_or(Offset::UTC)
}

pub fn now() -> DateTime {
    offset().to_datetime(Timestamp::from_millisecond(clock::now_ms()).unwrap_or_default())
}

pub fn today() -> Date {
    now().date()
}

/// When `day` starts for the user, in milliseconds since the Unix epoch.
pub fn start_ms(day: Date) -> i64 {
    (day.duration_since(Date::constant(1970, 1, 1)).as_secs() - i64::from(offset().seconds()))
        * 1000
}
