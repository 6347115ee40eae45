//! Finds the days, weeks and months that a text names, such as "March 4", "3월" or "last week".

use super::shared::dates::{self, Order};
use jiff::{Span, civil::Date};
use regex::{Captures, Regex};
use std::{ops::Range, sync::LazyLock};

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const MONTH: &str = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
    sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
const NUMBER: &str = "[0-9０-９]{1,2}|[一二三四五六七八九十]{1,3}";
/// Each list starts with Monday.
const WEEKDAYS: [&str; 3] = [
    "monday tuesday wednesday thursday friday saturday sunday",
    "월요일 화요일 수요일 목요일 금요일 토요일 일요일",
    "月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日",
];

#[derive(Clone, Copy)]
enum Unit {
    Day,
    Week,
    Month,
}

/// Words for the day, week or month that is so many from this one. The spaces in them are optional.
const RELATIVE: [(Unit, i64, &str); 16] = [
    (Unit::Day, -3, "그끄저께|그끄제|一昨昨日|大前天"),
    (
        Unit::Day,
        -2,
        "day before yesterday|그저께|그제|엊그제|一昨日|おととい|前天",
    ),
    (
        Unit::Day,
        -1,
        "yesterday|last night|어젯밤|어저께|어제|昨日|きのう|昨夜|昨天|昨晚",
    ),
    (
        Unit::Day,
        0,
        "today|tonight|this morning|오늘|금일|今日|本日|今朝|今天",
    ),
    (
        Unit::Day,
        2,
        "day after tomorrow|내일 모레|모레|明後日|あさって|[后後]天",
    ),
    (Unit::Day, 1, "tomorrow|내일|明日|明天"),
    (
        Unit::Week,
        -2,
        "week before last|지지난 주|先々週|上上[周週]",
    ),
    (
        Unit::Week,
        -1,
        "last week(?:end)?|지난 주말?|저번 주말?|先週末?|上个?(?:[周週]末?|星期)|上個星期",
    ),
    (
        Unit::Week,
        0,
        "this week|이번 주|今週|[本这這][周週]|[这這][个個]?星期",
    ),
    (Unit::Week, 1, "next week|다음 주|来週|下个?(?:[周週]|星期)"),
    (Unit::Week, 2, "week after next|다다음 주|再来週|下下[周週]"),
    (
        Unit::Month,
        -2,
        "month before last|지지난 달|先々月|上上[个個]?月",
    ),
    (
        Unit::Month,
        -1,
        "last month|지난 달|저번 달|先月|上[个個]?月",
    ),
    (
        Unit::Month,
        0,
        "this month|이번 달|今月|本月|[这這][个個]月",
    ),
    (Unit::Month, 1, "next month|다음 달|来月|下[个個]月"),
    (
        Unit::Month,
        2,
        "month after next|다다음 달|再来月|下下[个個]月",
    ),
];
/// Words for the year that is so many from this one.
const YEARS: [(i16, &str); 6] = [
    (-3, "大前年"),
    (-2, "재작년|지지난해|一昨年|おととし|前年"),
    (-1, "last year|작년|지난해|去年|昨年"),
    (0, "this year|올해|금년|今年"),
    (1, "next year|내년|来年|明年"),
    (2, "내후년|再来年|[后後]年"),
];
/// The year before the first of each Japanese era.
const ERAS: [(&str, i16); 3] = [("令和", 2018), ("平成", 1988), ("昭和", 1925)];
/// The words for one, two and so on, in a count of days, weeks or months.
const COUNTS: [&str; 10] = [
    "one|a|한|일",
    "two|두|两|兩",
    "three|세",
    "four|네",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
];

/// Some days in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    pub first: Date,
    pub last: Date,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    WithYear,
    /// No year was named, so the period is the latest one that has begun.
    AnyYear,
    FromToday,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub range: Range<usize>,
    pub period: Period,
}

/// The user's day.
pub fn today() -> Date {
    jiff::ZonedDateTime::now().date()
}

/// The periods in `text`, in order. `03/04/2030` is two of them, because either may be meant.
pub fn find(text: &str, today: Date) -> Vec<Mention> {
    let mut found = in_numbers(text, today);
    let others =
        [with_short_year, in_english, in_east_asian, from_today].map(|form| form(text, today));
    for mention in others.into_iter().flatten() {
        let Range { start, end } = mention.range;
        if (found.iter()).all(|known| known.range.end <= start || end <= known.range.start) {
            found.push(mention);
        }
    }
    found.sort_by_key(|mention| mention.range.start);
    let mut end = 0;
    for mention in &mut found {
        let in_year = in_year_beside(text, mention, today);
        if let Some(in_year) = in_year.filter(|one| one.range.start >= end) {
            *mention = in_year;
        }
        end = mention.range.end;
    }
    found
}

/// The one period that is all of `text`.
pub fn read(text: &str, today: Date) -> Option<Period> {
    let is_filler = |text: &str| !text.contains(char::is_alphanumeric);
    match &find(text, today)[..] {
        [Mention { range, period }] if is_filler(&text[..range.start]) => {
            // A time zone may follow a time.
            (is_filler(&text[range.end..]) || text[range.clone()].contains(':')).then_some(*period)
        }
        _ => None,
    }
}

/// The first day that a name or a heading gives with its year, and where it stands.
pub fn day_in(text: &str) -> Option<(Date, Range<usize>)> {
    if !(text.as_bytes().windows(4)).any(|four| four.iter().all(u8::is_ascii_digit)) {
        return None;
    }
    // Only dates without a year depend on today.
    let any_day = Date::constant(2000, 12, 31);
    let is_day = |one: &Mention| one.period.kind == Kind::WithYear && one.period.is_day();
    let days = |form: fn(&str, Date) -> Vec<Mention>| {
        Some(Vec::from_iter(
            form(text, any_day).into_iter().filter(is_day),
        ))
        .filter(|days| !days.is_empty())
    };
    match &days(in_numbers).or_else(|| days(in_english))?[..] {
        [one, other, ..] if one.range == other.range => None,
        days => Some((days[0].period.first, days[0].range.clone())),
    }
}

/// The day that a heading gives by its month's name and with no year, in the year that puts it nearest to `near`.
pub fn day_near(text: &str, near: Date) -> Option<Date> {
    let latest = days_after(near, 182)?;
    let mut named = [in_english, in_east_asian]
        .into_iter()
        .flat_map(|form| form(text, latest));
    Some(named.find(|one| one.period.is_day())?.period.first)
}

/// Whether `word` is the name of a weekday, or the start of one as in `Mon` and `월`.
pub fn is_weekday(word: &str) -> bool {
    let (word, mut names) = (
        word.to_ascii_lowercase(),
        WEEKDAYS.iter().flat_map(|days| days.split(' ')),
    );
    word.starts_with("星期") || word.len() >= 3 && names.any(|name| name.starts_with(&word))
}

impl Period {
    pub fn is_day(self) -> bool {
        self.first == self.last
    }

    /// A day, or without one a whole month.
    fn of(year: Option<i16>, month: i8, day: Option<i8>, today: Date) -> Option<Self> {
        let start = |year| Date::new(year, month, day.unwrap_or(1)).ok();
        // 29 February may be eight years back.
        let latest =
            || (0..=8).find_map(|back| start(today.year() - back).filter(|day| *day <= today));
        let first = year.map_or_else(latest, start)?;
        Some(Self {
            first,
            last: day.map_or(first.last_of_month(), |_| first),
            kind: year.map_or(Kind::AnyYear, |_| Kind::WithYear),
        })
    }

    fn from_today(unit: Unit, count: i64, today: Date) -> Option<Self> {
        let monday = days_after(today, -i64::from(today.weekday().to_monday_zero_offset()))?;
        let first = match unit {
            Unit::Day => days_after(today, count)?,
            Unit::Week => days_after(monday, 7 * count)?,
            Unit::Month => (today
                .first_of_month()
                .checked_add(Span::new().months(count)))
            .ok()?,
        };
        let last = match unit {
            Unit::Day => first,
            Unit::Week => days_after(first, 6)?,
            Unit::Month => first.last_of_month(),
        };
        let kind = Kind::FromToday;
        Some(Self { first, last, kind })
    }
}

pub fn days_after(day: Date, count: i64) -> Option<Date> {
    day.checked_add(Span::new().try_days(count).ok()?).ok()
}

/// `2030-01-31`, `2030년 1월`, `31.01.2030` and `1/31`.
fn in_numbers(text: &str, today: Date) -> Vec<Mention> {
    let (mut found, mut end) = (vec![], 0);
    for (start, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        if start < end || text[..start].ends_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let rest = &text[start..];
        let with_year = |order| {
            let date = dates::read(rest, Some(order))?;
            let part = |range: Range<usize>| date.iso.get(range)?.parse().ok();
            // The 4 in `2030년 1월 4명` is no day.
            let written = &rest[..date.end];
            let month_end = (written.rfind(['월', '月']))
                .filter(|_| rest[date.end..].starts_with(char::is_alphabetic))
                .filter(|_| {
                    written.ends_with(|c: char| c.is_ascii_digit()) && !written.contains(':')
                })
                .filter(|_| !rest[date.end..].starts_with(['号', '號']));
            let day = part(8..10).filter(|_| month_end.is_none());
            let period = Period::of(date.iso[..4].parse().ok(), part(5..7)?, day, today)?;
            Some((
                month_end.map_or(date.end, |at| at + '월'.len_utf8()),
                period,
            ))
        };
        let mut readings = Vec::from_iter(
            [Order::MonthFirst, Order::DayFirst]
                .into_iter()
                .filter_map(with_year),
        );
        readings.dedup();
        if readings.is_empty()
            && !text[..start].ends_with(|c: char| c.is_ascii_alphabetic() || "/.-".contains(c))
        {
            readings.extend(without_year(rest, today));
        }
        for (length, period) in readings {
            end = start + length;
            found.push(Mention {
                range: start..end,
                period,
            });
        }
    }
    found
}

/// `1/31`, `31/1` or `01-31` at the start of `text`, with its length. `1.5` and `10-12` are numbers.
fn without_year(text: &str, today: Date) -> Option<(usize, Period)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || "/.-".contains(c));
    let written = text[..text.len() - rest.len()].trim_end_matches('.');
    let padded = || {
        (written.split_once(['.', '-'])).filter(|_| written.len() == 5 && written.starts_with('0'))
    };
    let (first, second) = written.split_once('/').or_else(padded)?;
    let (first, second) = (first.parse().ok()?, second.parse().ok()?);
    let period = Period::of(None, first, Some(second), today)
        .or_else(|| Period::of(None, second, Some(first), today))?;
    Some((written.len(), period))
}

fn pattern(source: &str) -> Regex {
    let source = source.replace("MONTH", MONTH).replace("NUMBER", NUMBER);
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("it is valid")
}

/// The patterns are in lower case. This keeps every offset.
fn mentions(
    form: &Regex,
    text: &str,
    read: impl Fn(&Captures<'_>) -> Option<Period>,
) -> Vec<Mention> {
    let lower = text.to_ascii_lowercase();
    let mention = |parts: Captures<'_>| {
        Some(Mention {
            range: parts.get(0)?.range(),
            period: read(&parts)?,
        })
    };
    form.captures_iter(&lower).filter_map(mention).collect()
}

fn number(parts: &Captures<'_>, name: &str) -> Option<i8> {
    parts.name(name)?.as_str().chars().try_fold(0_i8, |sum, c| {
        let place = |digits: &str| Some(digits.chars().position(|digit| digit == c)? as i8);
        match place("0123456789").or_else(|| place("０１２３４５６７８９")) {
            Some(digit) => Some(sum * 10 + digit),
            None if c == '十' => sum.max(1).checked_mul(10),
            None => sum.checked_add(1 + place("一二三四五六七八九")?),
        }
    })
}

/// `January 31st, 2030`, `31 Jan` and `in January`.
fn in_english(text: &str, today: Date) -> Vec<Mention> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:(?<before>[0-9]{1,2})(?:st|nd|rd|th)?[ .-]+(?:of )?|(?<lead>in|last|this|during) )?(?<month>MONTH)\b(?:\.? (?<after>[0-9]{1,2})(?:st|nd|rd|th)?\b)?(?:[,.]?[ -](?<year>(?:19|20|21)[0-9]{2})\b)?",
        )
    });
    mentions(&FORM, text, |parts| {
        let name = &text[parts.name("month")?.range()];
        let month = MONTHS
            .iter()
            .position(|start| parts["month"].starts_with(start))?;
        let day = number(parts, "before").or(number(parts, "after"));
        let year = parts
            .name("year")
            .and_then(|year| year.as_str().parse().ok());
        // Alone, "may" and "march" are verbs, and "Jan" is a name.
        let is_plain = name.len() > 3 && (name.starts_with(char::is_uppercase) || name.len() > 6);
        let is_date = day.is_some() || year.is_some() || parts.name("lead").is_some() || is_plain;
        Period::of(year, month as i8 + 1, day, today).filter(|_| is_date)
    })
}

/// `30.01.31`, as Korean and Japanese offices write it.
fn with_short_year(text: &str, today: Date) -> Vec<Mention> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(?<year>[0-9]{2})\.(?<month>[0-9]{2})\.(?<day>[0-9]{2})(?:\.[0-9]+)*\b")
    });
    if !text.contains('.') {
        return vec![];
    }
    mentions(&FORM, text, |parts| {
        let year = Some(2000 + i16::from(number(parts, "year")?));
        let is_alone =
            parts[0].len() == "30.01.31".len() && !text[..parts.get(0)?.start()].ends_with('.');
        Period::of(year, number(parts, "month")?, number(parts, "day"), today).filter(|_| is_alone)
    })
}

/// `1월 31일` and `一月三十一号`.
fn in_east_asian(text: &str, today: Date) -> Vec<Mention> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        pattern("(?:지난 )?(?<month>NUMBER)[월月](?: ?(?<day>NUMBER)[일日号號]|份)?")
    });
    if !text.contains(['월', '月']) {
        return vec![];
    }
    mentions(&FORM, text, |parts| {
        let is_longer_number = text[..parts.get(0)?.start()].ends_with(char::is_numeric);
        Period::of(None, number(parts, "month")?, number(parts, "day"), today)
            .filter(|_| !is_longer_number)
    })
}

/// A mention with the year that stands beside it, as in `작년 오늘`, `25년 3월`, `令和7年3月` and `March last year`.
fn in_year_beside(text: &str, Mention { range, period }: &Mention, today: Date) -> Option<Mention> {
    static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let words = YEARS.map(|(_, words)| format!("({words})")).join("|");
        let eras = ERAS.map(|(name, _)| name).join("|");
        [
            format!("(?:{words}|(?<era>{eras})(?<count>NUMBER|元)年|\\b(?<short>[0-9]{{2}})[년年])(?:[ の的,]|'s| in| on){{0,2}}$"),
            format!("^,?(?: of)? (?:{words})\\b"),
        ]
        .map(|source| pattern(&source))
    });
    if period.kind == Kind::WithYear {
        return None;
    }
    let lower = text.to_ascii_lowercase();
    let (parts, whole) = match FORMS[0].captures(&lower[..range.start]) {
        Some(before) => {
            let start = before.get(0)?.start();
            (before, start..range.end)
        }
        None => {
            let after = FORMS[1].captures(&lower[range.end..])?;
            let end = range.end + after.get(0)?.end();
            (after, range.start..end)
        }
    };
    let year = match (parts.name("era"), number(&parts, "short")) {
        (Some(era), _) => {
            let (_, before) = ERAS.iter().find(|(name, _)| *name == era.as_str())?;
            before + i16::from(number(&parts, "count").unwrap_or(1))
        }
        (_, Some(short)) => 2000 + i16::from(short),
        _ => {
            today.year() + YEARS[(1..=YEARS.len()).position(|group| parts.get(group).is_some())?].0
        }
    };
    let period = match period.kind {
        // Counted anew from this day of that year, a week still starts on a Monday.
        Kind::FromToday => {
            let then = today.saturating_add(Span::new().years(year - today.year()));
            from_today(&text[range.clone()], then).first()?.period
        }
        _ => {
            let first =
                (period.first).saturating_add(Span::new().years(year - period.first.year()));
            Period::of(
                Some(year),
                first.month(),
                period.is_day().then_some(first.day()),
                today,
            )?
        }
    };
    let kind = Kind::WithYear;
    Some(Mention {
        range: whole,
        period: Period { kind, ..period },
    })
}

/// `yesterday`, `3일 전`, `last Monday` and `지난주 월요일`.
fn from_today(text: &str, today: Date) -> Vec<Mention> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let words = RELATIVE.map(|(.., words)| format!("({})", words.replace(' ', " ?")));
        let (words, weekday) = (words.join("|"), WEEKDAYS.join(" ").replace(' ', "|"));
        let counts = COUNTS.join("|");
        pattern(&format!(
            "(?:{words})(?:[ の]?(?<weekday>{weekday})|(?<short>[一二三四五六]))?|(?:last|on|지난|저번) ?(?<past>{weekday})|\
             (?<count>NUMBER|{counts}) ?(?:(?<days>days?|일|日|天)|(?<weeks>weeks?|주일?|週間|[周週])|months?|달|개월|[かヶ个個]月) ?(?:ago|전|前)"
        ))
    });
    mentions(&FORM, text, |parts| {
        let found = parts.get(0)?;
        // 오늘날 is "nowadays", and only a particle may follow 오늘.
        let is_letter = |c: char| c.is_ascii_alphanumeric() || ('가'..='힣').contains(&c);
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        let is_joined = |inside: Option<char>, beside: Option<char>| {
            inside
                .zip(beside)
                .is_some_and(|(a, b)| is_letter(a) && is_letter(b) && a.is_ascii() == b.is_ascii())
        };
        let beyond = after
            .chars()
            .next()
            .filter(|c| !"에의는은도부까자랑와과가이를을엔".contains(*c));
        if is_joined(found.as_str().chars().next(), before.chars().next_back())
            || is_joined(found.as_str().chars().next_back(), beyond)
        {
            return None;
        }
        let weekday = |name| {
            let name = parts.name(name)?.as_str();
            Some(
                WEEKDAYS
                    .iter()
                    .find_map(|days| days.split(' ').position(|day| day == name))?
                    as i64,
            )
        };
        let is_in = |name| parts.name(name).is_some();
        if let Some(wanted) = weekday("past") {
            let back = (i64::from(today.weekday().to_monday_zero_offset()) - wanted + 6) % 7 + 1;
            return Period::from_today(Unit::Day, -back, today);
        }
        let in_words = || {
            let word = parts.name("count")?.as_str();
            // Korean counts no days with these words: 한일전 is a match, and 세일 a sale.
            if parts.name("days").is_some_and(|unit| unit.as_str() == "일") {
                return None;
            }
            let has_it = |words: &&str| words.split('|').any(|own| own == word);
            Some(COUNTS.iter().position(has_it)? as i8 + 1)
        };
        if let Some(count) = number(parts, "count").or_else(in_words) {
            let unit = if is_in("days") {
                Unit::Day
            } else if is_in("weeks") {
                Unit::Week
            } else {
                Unit::Month
            };
            return Period::from_today(unit, -i64::from(count), today);
        }
        let (unit, count, _) =
            RELATIVE[(1..=RELATIVE.len()).position(|group| parts.get(group).is_some())?];
        let period = Period::from_today(unit, count, today)?;
        let day = weekday("weekday").or(number(parts, "short").map(|day| i64::from(day) - 1));
        match (unit, day) {
            (Unit::Week, Some(day)) => Period::from_today(Unit::Day, day, period.first),
            _ => Some(period),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// A Wednesday.
    const TODAY: Date = Date::constant(2030, 5, 15);

    fn days(text: &str) -> String {
        let shown = |Mention { period, .. }| match period.is_day() {
            true => period.first.to_string(),
            false => format!("{}/{}", period.first, period.last),
        };
        Vec::from_iter(find(text, TODAY).into_iter().map(shown)).join(" ")
    }

    #[test]
    fn the_usual_forms_name_the_same_days() {
        let cases = [
            (
                "2030-03-04",
                "2030.3.4|2030년 3월 4일에|3월 4일 회의|3月4日の会議|三月四号|March 4|mar. 4th, 2030|the 4th of March|4-Mar-2030|3/4|03.04|20300304",
            ),
            (
                "2030-03-01/2030-03-31",
                "2030-03|3월 회의|올해 3월|in march|March 2030|三月份|2030년 3월 4명|2 months ago|지지난달|2개월 전",
            ),
            (
                "2029-12-25",
                "12월 25일|25/12|25.12.2029|작년 12월 25일|十二月二十五日",
            ),
            (
                "2028-03-04",
                "재작년 3월 4일|一昨年3月4日|前年3月4号|28년 3월 4일|令和10年3月4日|28.03.04",
            ),
            (
                "2029-03-01/2029-03-31",
                "March last year|last year in March|March of last year|去年の3月",
            ),
            ("2029-05-15", "작년 오늘|去年的今天|today last year"),
            ("2029-05-14/2029-05-20", "작년 이번 주|this week last year"),
            ("2030-05-12", "大前天|three days ago|그끄저께"),
            ("2030-05-17", "내일모레|the day after tomorrow|明後日"),
            (
                "2030-04-29/2030-05-05",
                "two weeks ago|두 주 전|两周前|the week before last",
            ),
            ("2030-05-27/2030-06-02", "再来週|다다음 주"),
            ("2030-03-04 2030-04-03", "03/04/2030"),
            ("2028-02-29", "Feb 29"),
            ("2029-02-28", "Feb 29 last year"),
            (
                "2030-05-14",
                "Yesterday's notes|어제는|昨日の会議|昨天的会议|1일 전|last Tuesday",
            ),
            (
                "2030-05-13",
                "the day before yesterday|그저께|一昨日|지난 월요일",
            ),
            (
                "2030-05-06/2030-05-12",
                "last week|지난주에|지난 주|先週|上周|上个星期",
            ),
            (
                "2030-05-08",
                "지난주 수요일|先週の水曜日|上周三|last Wednesday",
            ),
            (
                "",
                "it may march on|Jan said|오늘날|지난 주제|3개월|1.5|10-12|v1/2|1/2/3|todays|1984|order 48110102|13월|한일전|세일 전|10.10.10.10",
            ),
        ];
        for (expected, texts) in cases {
            texts
                .split('|')
                .for_each(|text| assert_eq!(days(text), expected, "{text}"));
        }
    }

    #[test]
    fn a_name_gives_its_day_but_another_number_does_not() {
        let day = |name| day_in(name).map(|(day, _)| day.to_string());
        for name in [
            "2030-01-02",
            "Standup 2030_01_02",
            "2030.1.2 회의",
            "203001021530 idea",
            "Jan 2nd, 2030",
        ] {
            assert_eq!(day(name).as_deref(), Some("2030-01-02"), "{name}");
        }
        for name in [
            "2030-13-02",
            "order 48110102",
            "12030-01-02",
            "2030-01",
            "1984",
            "01.02.2030",
        ] {
            assert_eq!(day(name), None, "{name}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn mentions_lie_in_the_text_and_run_forwards(
            text in "([0-9]{1,4}|[-/. ,]|월|일|년|月|十|９|May|last |week|지난주|작년|令和|年|today| year| ago|days|É){0,14}",
        ) {
            for Mention { range, period } in find(&text, TODAY) {
                prop_assert!(text.get(range).is_some_and(|part| !part.is_empty()));
                prop_assert!(period.first <= period.last);
            }
        }
    }
}
