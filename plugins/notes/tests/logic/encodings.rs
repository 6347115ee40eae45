//! Notes as other programs save them.

use encoding_rs::{EUC_KR, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use notedock_notes::edit::{Edit, apply};
use notedock_notes::text::{Decoded, readable};
use unicode_normalization::UnicodeNormalization;

pub const STORAGES: [&str; 8] = [
    "utf8",
    "bom-crlf",
    "cr",
    "utf16le",
    "utf16be-crlf",
    "cp949",
    "cp949-crlf",
    "nfd",
];

pub fn stored(text: &str, storage: &str) -> Vec<u8> {
    let text = if storage.ends_with("crlf") {
        text.replace('\n', "\r\n")
    } else {
        text.to_owned()
    };
    let marked = format!("\u{feff}{text}");
    match storage {
        "bom-crlf" => marked.into_bytes(),
        "cr" => text.replace('\n', "\r").into_bytes(),
        "utf16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf16be-crlf" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "cp949" | "cp949-crlf" => EUC_KR.encode(&text).0.into_owned(),
        "nfd" => text.nfd().collect::<String>().into_bytes(),
        _ => text.into_bytes(),
    }
}

fn append(note: &[u8], text: &str) -> Result<Vec<u8>, String> {
    apply(
        note,
        &Edit::Append {
            text,
            section: None,
        },
    )
    .map(|edited| edited.bytes)
}

#[test]
fn an_append_uses_the_notes_own_encoding_line_ends_and_composition() {
    for storage in STORAGES {
        let note = stored("# 장보기\n우유 두 병\n", storage);
        assert_eq!(
            readable(&note).replace("\r\n", "\n"),
            "# 장보기\n우유 두 병\n",
            "{storage}"
        );
        assert_eq!(
            append(&note, "달걀\n빵").unwrap(),
            stored("# 장보기\n우유 두 병\n달걀\n빵\n", storage),
            "{storage}"
        );
    }
}

#[test]
fn legacy_encodings_are_told_apart() {
    for (encoding, text) in [
        (EUC_KR, "# 회의 기록\n배포는 금요일에 한다."),
        (
            encoding_rs::WINDOWS_1250,
            "Łódź i Wrocław są duże, był tam też Michał.",
        ),
        (SHIFT_JIS, "明日の会議は十時からです。"),
        (GBK, "明天的会议从十点开始，请准时参加。"),
        (WINDOWS_1251, "Завтра встреча начнётся в десять."),
        (
            WINDOWS_1252,
            "Réunion au café à dix heures, près de l’église.",
        ),
    ] {
        assert_eq!(readable(&encoding.encode(text).0), text);
    }
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused() {
    let cause = append(&stored("우유 두 병\n", "cp949"), "좋아 🎉").unwrap_err();
    assert!(cause.contains("CP949") && cause.contains('🎉'), "{cause}");
    let cause = append(&SHIFT_JIS.encode("明日の会議は十時からです。\n").0, "¥5").unwrap_err();
    assert!(cause.contains('¥'), "{cause}");
}

#[test]
fn invalid_bytes_outlive_edits_around_them() {
    let note = ["\u{feff}하나 ".as_bytes(), b"\xff", " 둘\n셋\n".as_bytes()].concat();
    let expected = ["\u{feff}하나 ".as_bytes(), b"\xff", " 둘\n넷\n".as_bytes()].concat();
    assert_eq!(
        apply(
            &note,
            &Edit::Replace {
                old: "셋",
                text: "넷"
            }
        )
        .unwrap()
        .bytes,
        expected
    );
    assert_eq!(
        apply(
            &note,
            &Edit::Rewrite {
                text: "하나 \u{fffd} 둘\n넷\n"
            }
        )
        .unwrap()
        .bytes,
        expected
    );
    let cause = apply(
        &note,
        &Edit::Rewrite {
            text: "한 \u{fffd} 두\n셋\n",
        },
    )
    .unwrap_err();
    assert!(cause.contains("would destroy"), "{cause}");
}

#[test]
fn a_rewrite_keeps_each_untouched_lines_own_end_and_form() {
    let note = "a\r\nb\ncafe\u{301} é é\r\n樂\u{f914}\r\n";
    assert_eq!(readable(note.as_bytes()), note);
    let edited = apply(
        note.as_bytes(),
        &Edit::Rewrite {
            text: "a\nB\ncafé é é\n樂\u{f914}\nd\n",
        },
    )
    .unwrap();
    assert_eq!(
        edited.bytes,
        "a\r\nB\ncafe\u{301} é é\r\n樂\u{f914}\r\nd\r\n".as_bytes()
    );
}

#[test]
fn utf32_is_named_and_never_written() {
    for order in [u32::to_le_bytes, u32::to_be_bytes] {
        let note: Vec<u8> = "\u{feff}# 메모\n"
            .chars()
            .map(u32::from)
            .flat_map(order)
            .collect();
        assert!(Decoded::new(&note).notice.unwrap().contains("UTF-32"));
        assert!(append(&note, "more").unwrap_err().contains("UTF-32"));
    }
}
