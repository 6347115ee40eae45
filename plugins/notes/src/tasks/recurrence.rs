//! When a recurring task comes again, by the rules of the Tasks plugin and of Logseq.

use chrono::{Datelike, Month, TimeZone, Weekday};
use jiff::Span;
use jiff::civil::Date;
use rrule::{Frequency, NWeekday, RRule, Tz};

use super::field;

const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];

/// The words of a task's rule, such as `every week on Monday when done`.
pub fn rule(task: &str) -> Option<&str> {
    let after_mark = task
        .rsplit_once('🔁')
        .map(|(_, rest)| rest.trim_start_matches('\u{fe0f}'));
    let words = after_mark.or_else(|| Some(&task[field(task, "repeat")?.1]))?;
    let words = words
        .split(|c: char| !c.is_ascii_alphanumeric() && !" ,!".contains(c))
        .next()?
        .trim();
    words
        .get(.."every".len())
        .is_some_and(|start| start.eq_ignore_ascii_case("every"))
        .then_some(words)
}

/// The day after `reference` on which the task comes again. A rule with `when done` counts from `today`.
pub fn next(rule: &str, reference: Date, today: Date) -> Result<Date, String> {
    let words = rule.to_ascii_lowercase();
    let (words, from) = words
        .strip_suffix("when done")
        .map_or((&*words, reference), |words| (words, today));
    following(words, from).ok_or_else(|| format!("the rule {rule:?} cannot be read, so the task's next occurrence is not known. Change the task with replace"))
}

fn following(rule: &str, from: Date) -> Option<Date> {
    let mut words = rule
        .split([' ', ',', '!'])
        .filter(|word| !matches!(*word, "" | "every" | "on" | "the" | "and" | "in"))
        .peekable();
    let count = words.next_if(|word| *word == "other" || word.parse::<u16>().is_ok());
    let interval = count.map_or(1, |count| count.parse().unwrap_or(2));
    let (mut frequency, mut months, mut days, mut weekdays) =
        (None, Vec::new(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let singular = word.trim_end_matches('s');
        let units = [
            ("day", Frequency::Daily),
            ("week", Frequency::Weekly),
            ("month", Frequency::Monthly),
            ("year", Frequency::Yearly),
        ];
        if let Some((_, unit)) = units.into_iter().find(|(name, _)| *name == singular) {
            frequency.get_or_insert(unit);
        } else if singular == "weekday" {
            frequency.get_or_insert(Frequency::Weekly);
            weekdays.extend(
                [
                    Weekday::Mon,
                    Weekday::Tue,
                    Weekday::Wed,
                    Weekday::Thu,
                    Weekday::Fri,
                ]
                .map(NWeekday::Every),
            );
        } else if let Ok(weekday) = singular.parse::<Weekday>() {
            frequency.get_or_insert(Frequency::Weekly);
            weekdays.push(NWeekday::Every(weekday));
        } else if let Ok(month) = word.parse::<Month>() {
            frequency.get_or_insert(Frequency::Yearly);
            months.push(month);
        } else {
            let named = ORDINALS
                .iter()
                .position(|name| *name == word)
                .map(|place| place as i8 + 1);
            let number = named
                .or_else(|| word.trim_end_matches(char::is_alphabetic).parse().ok())
                .or((word == "last").then_some(-1))?;
            let number = if words.next_if_eq(&"last").is_some() {
                -number
            } else {
                number
            };
            match words.next_if(|next| next.parse::<Weekday>().is_ok()) {
                Some(weekday) => weekdays.push(NWeekday::Nth(number.into(), weekday.parse().ok()?)),
                None => days.push(number),
            }
        }
    }
    // With no day of its own, a rule for 31 January gives the end of February, where RFC 5545 would skip it.
    let span = match (frequency?, months.len() + days.len() + weekdays.len()) {
        (Frequency::Monthly, 0) => Span::new().try_months(interval).ok(),
        (Frequency::Yearly, 0) => Span::new().try_years(interval).ok(),
        _ => None,
    };
    if let Some(span) = span {
        return from.checked_add(span).ok();
    }
    let start = Tz::UTC
        .with_ymd_and_hms(
            from.year().into(),
            from.month() as u32,
            from.day() as u32,
            0,
            0,
            0,
        )
        .single()?;
    let rule = RRule::new(frequency?)
        .interval(interval.max(1))
        .by_month(&months)
        .by_month_day(days)
        .by_weekday(weekdays);
    let next = rule
        .build(start)
        .ok()?
        .all(2)
        .dates
        .into_iter()
        .find(|day| *day > start)?;
    Date::new(
        next.year().try_into().ok()?,
        next.month() as i8,
        next.day() as i8,
    )
    .ok()
}

/// Logseq's repeater, in what follows the day of a stamp such as `<2030-01-31 Thu +1w>`.
pub fn repeater(stamp: &str) -> Option<&str> {
    stamp
        .lines()
        .next()?
        .split_once('>')?
        .0
        .split(' ')
        .find(|word| word.starts_with(['+', '.']))
}

/// `+1w` counts from `day`, `.+1w` from `today`, and `++1w` from `day` as often as it takes to pass `today`.
pub fn next_in_logseq(repeater: &str, day: Date, today: Date) -> Option<Date> {
    let amount = repeater.trim_start_matches(['+', '.']);
    let (count, unit) = amount.split_at_checked(amount.len().checked_sub(1)?)?;
    let count = count.parse::<i64>().ok().filter(|count| *count > 0)?;
    let after = |from: Date, times: i64| {
        let span = match unit {
            "d" => Span::new().try_days(count.checked_mul(times)?),
            "w" => Span::new().try_weeks(count.checked_mul(times)?),
            "m" => Span::new().try_months(count.checked_mul(times)?),
            "y" => Span::new().try_years(count.checked_mul(times)?),
            _ => return None,
        };
        from.checked_add(span.ok()?).ok()
    };
    match &repeater[..repeater.len() - amount.len()] {
        ".+" => after(today, 1),
        "++" => (1..)
            .map_while(|times| after(day, times))
            .find(|next| *next > today),
        _ => after(day, 1),
    }
}
