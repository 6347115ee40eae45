//! One e-mail, with its attachments.

use std::hash::{Hash, Hasher};

use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use memchr::memmem;
use notedock_sdk::serde_json::Value;
use notedock_text::one_line;

use crate::formats::Format;
use crate::formats::html::Converter;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

/// The host gives this place less weight.
const QUOTED: &str = "quoted text";
const DEEPEST_FORWARD: usize = 5;
/// What Outlook and others put above the message that is answered, which they quote without marks.
const HISTORY_LINES: [&str; 5] = [
    "original message",
    "원본 메일",
    "원본 메시지",
    "元のメッセージ",
    "ursprüngliche nachricht",
];
const SENDER_LABELS: [&str; 3] = ["From: ", "보낸 사람: ", "보낸사람: "];
const SENT_LABELS: [&str; 3] = ["Sent: ", "보낸 날짜: ", "보낸날짜: "];

thread_local! {
    static PARSER: MessageParser = MessageParser::default();
    static CONVERTER: Converter = Converter::default();
}

pub fn header_name(line: &[u8]) -> Option<&[u8]> {
    let name = &line[..line.iter().position(|byte| *byte == b':')?];
    (!name.is_empty()
        && name
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)))
    .then_some(name)
}

fn header_lines(message: &[u8]) -> impl Iterator<Item = &[u8]> {
    message
        .split_inclusive(|byte| *byte == b'\n')
        .take_while(|line| !line.trim_ascii().is_empty())
}

pub fn is_message(head: &[u8]) -> bool {
    let known = [
        "from",
        "date",
        "message-id",
        "received",
        "return-path",
        "delivered-to",
        "mime-version",
    ];
    let is_known = |name: &&[u8]| {
        known
            .iter()
            .any(|own| name.eq_ignore_ascii_case(own.as_bytes()))
    };
    header_name(head).is_some()
        && header_lines(head)
            .filter_map(header_name)
            .filter(is_known)
            .count()
            >= 2
}

/// Thunderbird keeps a deleted message until the folder is compacted.
pub fn is_expunged(message: &[u8]) -> bool {
    let status = header_lines(message).find_map(|line| line.strip_prefix(b"X-Mozilla-Status:"));
    let flags =
        status.and_then(|hex| u16::from_str_radix(str::from_utf8(hex.trim_ascii()).ok()?, 16).ok());
    flags.is_some_and(|flags| flags & 8 != 0)
}

/// It stays the same when the mailbox is compacted, or the message is marked as read.
pub fn name(message: &[u8], parsed: &Parsed) -> String {
    let mut sums = [(); 2].map(|()| crc32fast::Hasher::new());
    let is_lasting = |line: &&[u8]| !line.starts_with(b"X-") && !line.starts_with(b"Status:");
    header_lines(message)
        .filter(is_lasting)
        .for_each(|line| sums[0].update(line.trim_ascii()));
    (&parsed.title, parsed.created_ms).hash(&mut sums[1]);
    parsed
        .sections
        .iter()
        .take(1)
        .for_each(|section| sums[1].update(section.text.as_bytes()));
    format!("{:08x}{:08x}", sums[0].finish(), sums[1].finish())
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    // Older Korean and Japanese mail has headers in its own encoding, with nothing that says so.
    let (head, body) = bytes.split_at(header_lines(bytes).map(<[u8]>::len).sum());
    let recoded = str::from_utf8(head).is_err().then(|| {
        let declared = memmem::find(bytes, b"charset=").and_then(|at| {
            let value = bytes[at + 8..]
                .split(|byte| b"\"; \r\n".contains(byte))
                .find(|word| !word.is_empty())?;
            str::from_utf8(value).ok()
        });
        Some([parsed.decode(head, declared).ok()?.as_bytes(), body].concat())
    });
    let recoded = recoded.flatten();
    let message = PARSER.with(|parser| parser.parse(recoded.as_deref().unwrap_or(bytes)));
    let message = message
        .filter(|own| !own.headers().is_empty())
        .ok_or_else(|| Unreadable::damaged("it is not an e-mail"))?;

    parsed.format = Some("mail");
    parsed.title = Some(
        message
            .subject()
            .filter(|own| !own.trim().is_empty())
            .unwrap_or("(no subject)")
            .chars()
            .take(250)
            .collect(),
    );
    let received = || message.received()?.date.as_ref();
    if let Some(date) = message
        .date()
        .filter(|date| date.is_valid())
        .or_else(received)
    {
        parsed.date(date.to_timestamp() * 1000);
    }
    let raw = |name: &'static str| message.header(name).and_then(|value| value.as_text());
    let root = [message.references(), message.in_reply_to()]
        .into_iter()
        .find_map(|ids| Some(&**ids.as_text_list()?.first()?));
    let thread = raw("X-GM-THRID").or(root).or(message.message_id());
    parsed
        .fields
        .extend(thread.map(|thread| ("thread".into(), thread.into())));
    for (key, all) in [
        ("from", message.from()),
        ("to", message.to()),
        ("cc", message.cc()),
    ] {
        parsed
            .fields
            .extend(all.map(|all| (key.into(), Value::from(people(all)))));
    }
    let labels = raw("X-Gmail-Labels")
        .into_iter()
        .flat_map(|labels| labels.split(','));
    parsed.tags = labels
        .map(|label| one_line(label).replace(' ', "-"))
        .filter(|label| !label.is_empty())
        .collect();
    write(&message, 0, &mut parsed);
    Ok(parsed)
}

fn people(all: &Address<'_>) -> Vec<String> {
    let person = |one: &mail_parser::Addr<'_>| match (one.name(), one.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    };
    all.iter().map(person).collect()
}

fn write(message: &Message<'_>, depth: usize, parsed: &mut Parsed) {
    let headers = [
        ("Subject", message.subject().map(String::from)),
        ("From", message.from().map(|all| people(all).join(", "))),
        ("To", message.to().map(|all| people(all).join(", "))),
        ("Cc", message.cc().map(|all| people(all).join(", "))),
        ("Date", message.date().map(|date| date.to_rfc3339())),
    ];
    let lines = headers
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}: {}\n", one_line(&value?))));
    parsed.paragraph(&String::from_iter(lines));
    let text = String::from_iter(
        message
            .text_bodies()
            .map(|part| body(message, part, parsed) + "\n"),
    );
    // A message that is only forwarded has nothing else to say.
    let is_forward = message
        .subject()
        .is_some_and(|own| own.trim_start().to_lowercase().starts_with("fw"));
    let (own, quoted) = text.split_at(if is_forward || depth > 0 {
        text.len()
    } else {
        history_start(&text)
    });
    parsed.paragraph(own);
    if !quoted.trim().is_empty() {
        parsed.place(QUOTED.into());
        parsed.paragraph(quoted);
    }
    for part in message.attachments() {
        attach(part, depth, parsed);
    }
}

fn body(message: &Message<'_>, part: &MessagePart<'_>, parsed: &mut Parsed) -> String {
    let mut text = part.text_contents().unwrap_or_default().to_owned();
    // It names no encoding, or a wrong one.
    if text.contains('\u{fffd}') && part.encoding == mail_parser::Encoding::None {
        let raw = message
            .raw_message()
            .get(part.offset_body as usize..part.offset_end as usize)
            .unwrap_or_default();
        text = parsed.decode(raw, None).map_or(text, Into::into);
    }
    let mut converted = Parsed::default();
    match part.is_text_html()
        && CONVERTER
            .with(|converter| converter.write(&text, &mut converted))
            .is_ok()
    {
        true => converted
            .sections
            .into_iter()
            .map(|section| section.text)
            .collect(),
        false => text.replace("\r\n", "\n"),
    }
}

/// Where the earlier messages begin that a reply ends with. A quotation between its own lines stays there.
fn history_start(text: &str) -> usize {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let starts = |index: usize, labels: &[&str]| {
        lines
            .get(index)
            .is_some_and(|line| labels.iter().any(|own| line.starts_with(own)))
    };
    let is_divider = |index: &usize| {
        let line = lines[*index].trim_start();
        line.starts_with("--")
            && HISTORY_LINES
                .iter()
                .any(|words| line.to_lowercase().contains(words))
            || starts(*index, &SENDER_LABELS) && starts(index + 1, &SENT_LABELS)
    };
    let end = (0..lines.len()).find(is_divider).unwrap_or(lines.len());
    let signature = lines[..end]
        .iter()
        .rposition(|line| line.trim_end() == "--")
        .unwrap_or(end);
    let own = lines[..signature]
        .iter()
        .rposition(|line| !line.starts_with('>') && !line.trim().is_empty());
    let first = match own {
        Some(last)
            if lines[last..signature]
                .iter()
                .any(|line| line.starts_with('>')) =>
        {
            // Such as "On Monday, Ana wrote:".
            last + usize::from(!lines[last].trim_end().ends_with(':'))
        }
        _ => end,
    };
    lines[..first].iter().map(|line| line.len()).sum()
}

fn attach(part: &MessagePart<'_>, depth: usize, parsed: &mut Parsed) {
    let name = one_line(part.attachment_name().unwrap_or(if part.is_message() {
        "message"
    } else {
        "with no name"
    }));
    let format = name
        .rsplit_once('.')
        .and_then(|(_, extension)| Format::of(extension));
    let contents = match (
        &part.body,
        format.filter(|format| *format != Format::Picture),
    ) {
        (PartType::Message(inner), _) if depth < DEEPEST_FORWARD => {
            let mut own = Parsed::default();
            write(inner, depth + 1, &mut own);
            Ok(vec![own])
        }
        (_, Some(format)) => format.read(part.contents().into()),
        (PartType::Text(text), None) => Format::Text.read(text.as_bytes().into()),
        _ => return parsed.paragraph(&format!("[attachment: {name}, which is not read]")),
    };
    parsed.end_heading();
    parsed.place(format!("attachment {name}"));
    match contents {
        Ok(all) => {
            parsed.paragraph(&format!("[attachment: {name}]"));
            all.into_iter().for_each(|own| parsed.include(own));
        }
        Err(why) => parsed.paragraph(&format!("[attachment: {name}, which is not read: {why}]")),
    }
}
