//! The days of a report's period, by the user's own calendar.

use notedock_sdk::settings::localized;
use notedock_sdk::{clock, text};

/// The words for the quarter or the year that is so many from this one, and its length in months.
const RELATIVE: [(i32, i32, [&str; 3]); 4] = [
    (0, 3, ["thisquarter", "이번분기", "금분기"]),
    (-1, 3, ["lastquarter", "지난분기", "전분기"]),
    (0, 12, ["thisyear", "올해", "금년"]),
    (-1, 12, ["lastyear", "작년", "지난해"]),
];

/// The first month of a quarter or a year, counted from the year 0, and how many months it has.
fn months(period: &str, today: &str) -> Option<(i32, i32)> {
    let now = today.get(..4)?.parse::<i32>().ok()? * 12 + today.get(5..7)?.parse::<i32>().ok()? - 1;
    let words = period.to_lowercase().replace([' ', '-'], "");
    if let Some((step, length, _)) = RELATIVE
        .iter()
        .find(|(.., all)| all.contains(&words.as_str()))
    {
        return Some(((now / length + step) * length, *length));
    }
    let numbers = Vec::from_iter(
        period
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse::<i32>().ok()),
    );
    let letters = String::from_iter(words.chars().filter(|c| !c.is_ascii_digit()));
    match (&numbers[..], letters.as_str()) {
        ([year @ 1900..3000], "" | "년") => Some((year * 12, 12)),
        ([quarter @ 1..=4], "q" | "분기") => Some((now / 12 * 12 + quarter * 3 - 3, 3)),
        (
            [year @ 1900..3000, quarter @ 1..=4] | [quarter @ 1..=4, year @ 1900..3000],
            "q" | "년분기",
        ) => Some((year * 12 + quarter * 3 - 3, 3)),
        _ => None,
    }
}

fn bounds(period: &str, today: &str) -> Option<(String, String)> {
    let Some((first, length)) = months(period, today) else {
        return text::read_days(period).map(|days| (days.first, days.last));
    };
    let days = |month: i32| text::read_days(&format!("{}-{:02}", month / 12, month % 12 + 1));
    Some((days(first)?.first, days(first + length - 1)?.last))
}

/// Sentences that give the user's date, and the period's first and last day if they are known.
pub fn explain(period: &str) -> String {
    let Ok(today) = text::to_local(clock::now_ms()).map(|now| now.day) else {
        return String::new();
    };
    let known = bounds(period, &today).map(|(first, last)| {
        localized(
            format!(" The period runs from {first} to {last}, both included: `date(COLUMN) BETWEEN '{first}' AND '{last}'`."),
            format!(" 분석 기간은 {first}부터 {last}까지입니다: `date(열) BETWEEN '{first}' AND '{last}'`."),
        )
    });
    let date = localized(
        format!(
            "The user's date is {today}. Write dates out in SQL, because SQLite's own clock is in UTC."
        ),
        format!(
            "사용자의 오늘 날짜는 {today}입니다. SQLite의 시계는 UTC이므로 SQL에는 날짜를 직접 적으세요."
        ),
    );
    date + &known.unwrap_or_default()
}
