//! Moment's formats, and templates.

use jiff::civil::date;
use notedock_notes::dates::moment;
use notedock_notes::obsidian::Templates;
use notedock_notes::template::Variables;
use serde_json::json;

#[test]
fn formats_are_those_of_moment() {
    let time = date(2027, 1, 2).at(15, 4, 5, 0);
    for (format, text) in [
        ("YYYY/MM-MMM/YYYY-MM-DD ddd", "2027/01-Jan/2027-01-02 Sat"),
        ("dddd, MMMM Do YY", "Saturday, January 2nd 27"),
        ("GGGG-[W]WW gggg-[W]ww [Q]Q", "2026-W53 2027-W01 Q1"),
        ("YYYY년 M월 D일", "2027년 1월 2일"),
        ("h:mm:ss A Z", "3:04:05 PM +09:00"),
        ("LL", "January 2, 2027"),
        ("X l ZZ", "1798869845 1/2/2027 +0900"),
    ] {
        assert_eq!(moment::format(time, 9 * 3600, format), text);
    }
}

pub fn filled(template: &str, title: &str) -> String {
    let settings = Templates::new(&json!({"dateFormat": "D.M.YYYY"}));
    Variables {
        title,
        time: date(2030, 1, 2).at(9, 5, 0, 0),
        now: date(2030, 1, 9).at(9, 5, 0, 0),
        day_format: "YYYY-MM-DD",
        language: notedock_notes::dates::language::ENGLISH,
        utc_offset: 0,
        settings: &settings,
    }
    .fill(template)
}

#[test]
fn a_template_gets_its_variables_once_and_keeps_others() {
    assert_eq!(
        filled(
            "{{title}} {{ Date }} {{time}} {{date:YYYY}} {{time:H:mm}} {{other}} {{",
            "{{date}}"
        ),
        "{{date}} 2.1.2030 09:05 2030 9:05 {{other}} {{"
    );
    assert_eq!(
        filled("---\nk: {{title}}\n---\n", "007"),
        "---\nk: \"007\"\n---\n"
    );
    assert_eq!(
        filled("---\nk: {{title}}\n---\n", "[1]"),
        "---\nk: \"[1]\"\n---\n"
    );
}
