//! The rules of recurring tasks.

use jiff::civil::date;
use notedock_notes::tasks::recurrence::next;

#[test]
fn a_rule_gives_the_next_day() {
    // 31 January 2030 is a Thursday.
    let (due, today) = (date(2030, 1, 31), date(2030, 3, 10));
    for (rule, expected) in [
        ("every day", "2030-02-01"),
        ("every 3 days when done", "2030-03-13"),
        ("every weekday", "2030-02-01"),
        ("every week on Tuesday, Saturday", "2030-02-02"),
        ("every 2 weeks on Monday", "2030-02-11"),
        ("every Thursday", "2030-02-07"),
        ("every month", "2030-02-28"),
        ("every month on the 31st", "2030-03-31"),
        ("every month on the last", "2030-02-28"),
        ("every month on the 2nd last Friday", "2030-02-15"),
        ("every 6 months on the 2nd Wednesday", "2030-07-10"),
        ("every April and December on the 1st and 24th", "2030-04-01"),
        ("every year", "2031-01-31"),
    ] {
        assert_eq!(
            next(rule, due, today).map(|day| day.to_string()).as_deref(),
            Ok(expected),
            "{rule}"
        );
    }
    assert!(
        next("every blue moon", due, today)
            .unwrap_err()
            .contains("blue moon")
    );
}
