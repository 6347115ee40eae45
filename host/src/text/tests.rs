use super::{
    shared::{
        dates::{self, Order},
        encoding::decode,
    },
    *,
};
use proptest::prelude::*;

#[test]
fn control_codes_and_reordering_marks_are_escaped() {
    assert_eq!(
        printable("a\x1b[2J\rb\u{202e}\r\n한"),
        "a\\u{1b}[2J\\u{d}b\\u{202e}\n한"
    );
}

#[test]
fn clipping_never_splits_a_character() {
    assert_eq!(clip("가나다", 4), "가…");
}

#[test]
fn a_date_is_read_as_finely_as_it_is_written() {
    for (text, iso, is_whole) in [
        ("2030. 1. 31.", "2030-01-31", true),
        ("2030_01_31", "2030-01-31", true),
        ("[[2030-01-31]]", "2030-01-31", true),
        ("2030년 1월 31일 9:05", "2030-01-31T09:05", true),
        ("2030年1月", "2030-01", true),
        ("2030-01-31T09:05:07+09:00", "2030-01-31T09:05:07", false),
        ("203001310905 idea", "2030-01-31T09:05", false),
        ("2030/1/31 25:00", "2030-01-31", false),
    ] {
        let date = dates::read(text, None).unwrap();
        assert_eq!(
            (date.iso.as_str(), date.is_whole),
            (iso, is_whole),
            "{text}"
        );
    }
    for text in [
        "2030",
        "2030.5",
        "2030-02-30",
        "2030-123",
        "48110102",
        "04.03.2030",
    ] {
        assert!(dates::read(text, None).is_none(), "{text}");
    }
}

#[test]
fn a_date_with_its_year_last_is_read_in_the_given_order() {
    let read = |text, order| dates::read(text, Some(order)).map(|date| date.iso);
    assert_eq!(read("04.03.2030", Order::DayFirst).unwrap(), "2030-03-04");
    assert_eq!(read("4/3/2030", Order::MonthFirst).unwrap(), "2030-04-03");
    assert_eq!(read("3/15/2030", Order::DayFirst), None);
}

#[test]
fn only_a_guess_asks_for_the_region() {
    let legacy = encoding_rs::EUC_KR.encode("환불").0;
    let escaped = encoding_rs::ISO_2022_JP.encode("返金").0;
    for (bytes, declared, setting, text) in [
        ("환불".as_bytes(), Some("gbk"), Some("utf-16le"), "환불"),
        (b"\xff\xfea\0", None, Some("gbk"), "a"),
        (b"a\0b\0", None, Some("utf-16le"), "ab"),
        (&legacy, Some("euc-kr"), Some("gbk"), "환불"),
        (&legacy, Some("utf-8"), Some("CP949"), "환불"),
        (&escaped, Some("iso-2022-jp"), None, "返金"),
    ] {
        let decoded = decode(bytes, declared, setting, || panic!("it guessed")).unwrap();
        assert_eq!((decoded.text.as_str(), decoded.notice), (text, None));
    }
    assert!(
        decode(&legacy, None, None, || Some("kr".into()))
            .unwrap()
            .guessed
    );
}

proptest! {
    #![proptest_config(crate::seeded::config())]

    #[test]
    fn every_spelling_of_a_day_reads_as_that_day(
        (year, month, day) in (1900..2200_i16, 1..=12_i8, 1..=28_i8),
        separator in "[-_./] ?",
    ) {
        let iso = format!("{year}-{month:02}-{day:02}");
        for text in [format!("{year}{separator}{month}{separator}{day}"), iso.replace('-', "")] {
            prop_assert_eq!(&dates::read(&text, None).unwrap().iso, &iso);
        }
    }
}
