//! The user's clock and calendar, which the host knows.

use jiff::civil::{Date, DateTime};
use notedock_sdk::{clock, text};

/// What the clock shows, and how many seconds it is ahead of UTC.
pub fn now() -> (DateTime, i32) {
    let now = text::to_local(clock::now_ms()).expect("the present is in the calendar");
    let shown = format!("{}T{}", now.day, now.time).parse();
    (
        shown.expect("the host gives ISO 8601"),
        now.utc_offset_seconds,
    )
}

pub fn today() -> Date {
    now().0.date()
}

/// When `day` starts for the user, in milliseconds since the Unix epoch.
pub fn start_ms(day: Date) -> i64 {
    // The calendar's first and last days start outside the range of instants.
    let end_of_time = if day.year() > 0 { i64::MAX } else { i64::MIN };
    text::day_start(&day.to_string()).unwrap_or(end_of_time)
}

/// The first and the last of the days that a caller names, as in "yesterday" or "2030-01".
pub fn named(name: &str) -> Option<(Date, Date)> {
    let days = text::read_days(name)?;
    Some((days.first.parse().ok()?, days.last.parse().ok()?))
}
