//! Reads dates as people write them.

use regex::Regex;
use std::sync::LazyLock;

/// How to read a date that has its year last, such as `04.03.2030`.
#[derive(Clone, Copy)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Debug)]
pub struct Date {
    /// ISO 8601, as fine as it was written: `2030-01`, `2030-01-31`, `2030-01-31T09:30` or with seconds.
    pub iso: String,
    /// Nothing but spaces and closing marks follows it.
    pub is_whole: bool,
    /// Where it ends in the text.
    pub end: usize,
}

/// A date may be quoted, be a link to a daily note, or follow an emoji's variation selector.
const OPENING: [char; 6] = [' ', '\u{a0}', '\u{fe0f}', '[', '<', '"'];
const CLOSING: [char; 5] = [' ', '.', ']', '>', '"'];

const TIME: &str = r"(?:(?:T|\.? )(?<h>\d\d?):(?<min>\d\d)(?::(?<s>\d\d))?)?";
static YEAR_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    let day = r"(?:[-_./월月] ?(?<d>\d\d?)[일日]?";
    form(&format!(
        r"(?<y>\d{{4}})[-_./년年] ?(?<m>\d\d?){day}{TIME}|[월月])?"
    ))
});
/// Other long numbers, such as an order's, seldom start like a year of these centuries.
static DIGITS_ONLY: LazyLock<Regex> = LazyLock::new(|| {
    form(r"(?<y>(?:19|20|21)\d\d)(?<m>\d\d)(?<d>\d\d)(?:T?(?<h>\d\d)(?<min>\d\d)(?<s>\d\d)?)?")
});
static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| {
    form(&format!(
        r"(?<d>\d\d?)[-./] ?(?<m>\d\d?)[-./] ?(?<y>\d{{4}}){TIME}"
    ))
});

fn form(pattern: &str) -> Regex {
    let whole = format!("^(?<date>{pattern})(?:$|[^0-9])");
    Regex::new(&whole.replace(r"\d", "[0-9]")).expect("it is valid")
}

/// The date that `text` starts with. One with its year last is read only with an `order`. A time
/// zone is not applied.
pub fn read(text: &str, order: Option<Order>) -> Option<Date> {
    let (length, text) = (text.len(), text.trim_start_matches(OPENING));
    let (form, month, day) = match (text.bytes().take_while(u8::is_ascii_digit).count(), order) {
        (4, _) => (&YEAR_FIRST, "m", "d"),
        (8 | 12 | 14, _) => (&DIGITS_ONLY, "m", "d"),
        (1 | 2, Some(Order::DayFirst)) => (&YEAR_LAST, "m", "d"),
        (1 | 2, Some(Order::MonthFirst)) => (&YEAR_LAST, "d", "m"),
        _ => return None,
    };
    let parts = form.captures(text)?;
    let part = |name| parts.name(name)?.as_str().parse::<i8>().ok();
    let date = jiff::civil::Date::new(
        parts["y"].parse().ok()?,
        part(month)?,
        part(day).unwrap_or(1),
    );
    let mut iso = date.ok()?.to_string();
    if part(day).is_none() {
        // `2030.5` is a number.
        if parts["date"].parse::<f64>().is_ok() {
            return None;
        }
        iso.truncate("2030-01".len());
    }
    let mut is_whole = text[parts["date"].len()..].trim_matches(CLOSING).is_empty();
    match (part("h"), part("min"), part("s")) {
        (Some(hour @ ..24), Some(minute @ ..60), second @ (None | Some(..=60))) => {
            iso += &format!("T{hour:02}:{minute:02}");
            iso.extend(second.map(|second| format!(":{second:02}")));
        }
        (hour, ..) => is_whole &= hour.is_none(),
    }
    let end = length - text.len() + parts["date"].len();
    Some(Date { iso, is_whole, end })
}
