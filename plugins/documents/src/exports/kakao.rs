//! KakaoTalk's exports, in Korean or English.
//!
//! | From | A message |
//! |---|---|
//! | Windows | `[민지] [오후 3:04] text`, under a line of dashes with the day |
//! | Android | `2030년 1월 31일 오후 3:04, 민지 : text`, or in English also with the time first |
//! | iOS | `2030. 1. 31. 오후 3:04, 민지 : text` |
//! | macOS | A CSV row of `Date,User,Message` |

use std::collections::BTreeMap;

use regex_lite::Regex;

use super::chat::{self, Said};
use crate::dates::{day_in, seconds};
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

const CSV_HEADER: &str = "Date,User,Message";
const SAVED: [&str; 2] = ["저장한 날짜", "Date Saved"];
const DAY: &str = r"\d{4}(?:년|\.) ?\d{1,2}(?:월|\.) ?\d{1,2}(?:일|\.)|[A-Z][a-z]+ \d{1,2}, \d{4}|\d{1,2} [A-Z][a-z]+ \d{4}";
const TIME: &str = r"(?:오전 |오후 )?\d{1,2}:\d{2}(?:[  ]?[AaPp][Mm])?";

type Days = BTreeMap<String, Vec<Said>>;

pub fn is_export(head: &[u8]) -> bool {
    let head = &head[..head.len().min(600)];
    let says_so = |text: &str| {
        let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines().take(3));
        lines.first() == Some(&CSV_HEADER)
            || lines.iter().skip(1).any(|line| {
                SAVED
                    .iter()
                    .any(|label| line.starts_with(&format!("{label} :")))
            })
    };
    // An editor may have saved it again, in another encoding.
    says_so(&encoding_rs::UTF_8.decode(head).0) || says_so(&encoding_rs::EUC_KR.decode(head).0)
}

pub fn read(path: &str, bytes: &[u8]) -> Result<Vec<Parsed>> {
    let mut file = Parsed::default();
    let text = file.decode(bytes, None)?;
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    let (room, days) = match first.trim_end() == CSV_HEADER {
        true => (room_in_name(path), rows(rest)?),
        false => (room_in_title(first.trim()), lines(rest)?),
    };
    let document = |(day, messages): (String, Vec<Said>)| {
        let mut parsed = chat::day("kakaotalk", room, &day, &messages);
        (parsed.name, parsed.notice) = (Some(day), file.notice.clone());
        parsed
    };
    Ok(days.into_iter().map(document).collect())
}

/// Without the words around it, the number of members and the number of the file.
fn room_in_title(title: &str) -> &str {
    let form = r"^(?:KakaoTalk Chats (?:with )?)?(.*?)(?: \(\d+(?:명| people)?\))?(?: ?(?:님과|과|와)? 카카오톡 대화| with KakaoTalk Chats)?(?:(?:-\d+)?\.txt)?$";
    let found = Regex::new(form).expect("it is valid").captures(title);
    found
        .and_then(|found| found.get(1))
        .map_or(title, |room| room.as_str().trim())
}

/// From `KakaoTalk_Chat_ROOM_2030-01-31-15-04-05.csv`.
fn room_in_name(path: &str) -> &str {
    let stem = crate::source::name_and_extension(path)
        .unwrap_or_default()
        .0;
    stem.strip_prefix("KakaoTalk_Chat_")
        .and_then(|rest| rest.rsplit_once('_'))
        .map_or(stem, |(room, _)| room)
}

/// A time such as `오후 3:04` on the clock of 24 hours.
fn clock(written: &str) -> Option<String> {
    let (half, time) = written.split_at(written.find(|c: char| c.is_ascii_digit())?);
    let minutes = seconds(time, half)? / 60;
    Some(format!("{:02}:{:02}", minutes / 60, minutes % 60))
}

fn said(time: &str, speaker: &str, text: &str) -> Said {
    Said {
        time: clock(time).unwrap_or_default(),
        speaker: speaker.into(),
        text: text.into(),
        is_reply: false,
    }
}

fn rows(text: &str) -> Result<Days> {
    let (mut days, mut day) = (Days::new(), None);
    for row in csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .records()
    {
        let row = row.map_err(Unreadable::damaged)?;
        let [when, speaker, text] = [0, 1, 2].map(|index| row.get(index).unwrap_or_default());
        // The notice of a deleted message has no date.
        let (date, time) = when.rsplit_once(' ').unwrap_or_default();
        day = day_in(date).or(day);
        let day = day
            .clone()
            .ok_or_else(|| Unreadable::damaged("its first message has no date"))?;
        days.entry(day).or_default().push(said(time, speaker, text));
    }
    Ok(days)
}

fn lines(text: &str) -> Result<Days> {
    let pattern = |pattern: String| Regex::new(&pattern).expect("it is valid");
    let heading = pattern(format!(
        r"^(?:-{{5,}} )?(?:[A-Z][a-z]+day,? )?({DAY})(?: .요일)?(?: -{{5,}})?$"
    ));
    let on_phone = [
        format!(r"^(?<day>{DAY}),?(?: at)? (?<time>{TIME})(?<end>$|[,:] )"),
        format!(r"^(?<time>{TIME}), (?<day>{DAY})(?<end>$|, )"),
    ]
    .map(pattern);
    let on_windows = pattern(format!(r"^\[(.+?)\] \[({TIME})\] ?"));
    let (mut days, mut day) = (Days::new(), None::<(&str, String)>);
    let is_from_windows = text.lines().take(5).any(|line| line.starts_with("-----"));
    let notices = [
        "님이 들어왔습니다.",
        "님이 나갔습니다.",
        "님을 초대했습니다.",
        "님을 초대하였습니다.",
        "님을 내보냈습니다.",
        "메시지가 삭제되었습니다.",
    ];
    for line in text.lines() {
        // Someone may paste a conversation from the other kind of device into a message.
        let phone = (!is_from_windows)
            .then(|| on_phone.iter().find_map(|form| form.captures(line)))
            .flatten();
        let dated = phone
            .as_ref()
            .and_then(|found| found.name("day"))
            .or_else(|| {
                let is_heading = line.len() < 80
                    && line.starts_with("-----") == is_from_windows
                    && (line.contains("요일") || line.contains("day"));
                is_heading.then(|| heading.captures(line)?.get(1)).flatten()
            });
        if let Some(written) = dated
            .map(|found| found.as_str())
            .filter(|written| day.as_ref().is_none_or(|own| own.0 != *written))
        {
            day = day_in(written).map(|iso| (written, iso)).or(day);
        }
        let Some((_, iso)) = &day else { continue };
        let messages = days.entry(iso.clone()).or_default();
        let windows = is_from_windows.then(|| on_windows.captures(line)).flatten();
        match (phone, windows, messages.last_mut()) {
            (Some(found), ..) => {
                let rest = &line[found[0].len()..];
                let (speaker, text) = rest
                    .split_once(" : ")
                    .filter(|_| &found["end"] == ", ")
                    .unwrap_or(("", rest));
                messages.extend((!rest.is_empty()).then(|| said(&found["time"], speaker, text)));
            }
            (_, Some(found), _) => {
                messages.push(said(&found[2], &found[1], &line[found[0].len()..]))
            }
            _ if dated.is_some() => {}
            (.., Some(last)) if !notices.iter().any(|end| line.ends_with(end)) => {
                last.text.extend(["\n", line])
            }
            _ => messages.extend((!line.trim().is_empty()).then(|| said("", "", line))),
        }
    }
    days.retain(|_, messages| !messages.is_empty());
    match days.is_empty() {
        true => Err(Unreadable::OtherFormat(
            "a KakaoTalk export with no dates in Korean or English",
        )),
        false => Ok(days),
    }
}
