//! One e-mail, with its attachments.

mod body;
mod date;
mod quoting;

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use mail_parser::{
    Address, DateTime, HeaderForm, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};
use memchr::memmem;
use notedock_sdk::serde_json::Value;
use notedock_text::one_line;

use crate::formats::Format;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

/// The host gives this place less weight.
const QUOTED: &str = "quoted text";
const DEEPEST_FORWARD: usize = 5;
thread_local! {
    static PARSER: MessageParser = MessageParser::default();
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
    let has_flag = |header: &[u8], flag: u32| {
        let status = header_lines(message).find_map(|line| line.strip_prefix(header));
        let flags = status
            .and_then(|hex| u32::from_str_radix(str::from_utf8(hex.trim_ascii()).ok()?, 16).ok());
        flags.is_some_and(|flags| flags & flag != 0)
    };
    // The second is for a message that was deleted on its IMAP server.
    has_flag(b"X-Mozilla-Status:", 8) || has_flag(b"X-Mozilla-Status2:", 0x20_0000)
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

/// `first_line` is the one before it in its mailbox, which has the only date that Gmail's chat messages have.
pub fn read(bytes: &[u8], first_line: Option<&[u8]>) -> Result<Parsed> {
    let (mut parsed, bytes) = (Parsed::default(), &*with_whole_boundaries(bytes));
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
        subject(&message)
            .filter(|own| !own.trim().is_empty())
            .unwrap_or("(no subject)")
            .chars()
            .take(250)
            .collect(),
    );
    let date = date::of(&message).or_else(|| date::stored(first_line?));
    date.inspect(|date| parsed.date(date.to_timestamp() * 1000));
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
    parsed.tags = labels(&message);
    write(&message, date, 0, &mut parsed);
    Ok(parsed)
}

/// The parser loses every part of a message whose header is folded just after `boundary=`.
fn with_whole_boundaries(message: &[u8]) -> Cow<'_, [u8]> {
    const NAME: &[u8] = b"boundary=";
    let (mut whole, mut copied) = (Vec::new(), 0);
    for end in memmem::find_iter(message, NAME).map(|start| start + NAME.len()) {
        let value = message[end..].trim_ascii_start();
        let gap = &message[end..message.len() - value.len()];
        if gap.contains(&b'\n') && !gap.ends_with(b"\n") && value.starts_with(b"\"") {
            whole.extend(&message[copied..end]);
            copied = end + gap.len();
        }
    }
    match copied {
        0 => message.into(),
        _ => [&whole, &message[copied..]].concat().into(),
    }
}

/// Of several, mail programs show the first.
fn subject<'m>(message: &'m Message<'_>) -> Option<&'m str> {
    message.header_values("Subject").next()?.as_text()
}

/// Gmail's labels as tags. They are one row of CSV, encoded as a whole like any header.
fn labels(message: &Message<'_>) -> Vec<String> {
    let header = message.header_as("X-Gmail-Labels", HeaderForm::Text);
    let Some(row) = header.first().and_then(|value| value.as_text()) else {
        return Vec::new();
    };
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(row.as_bytes());
    let labels = reader.into_records().flatten().next().unwrap_or_default();
    let tag = |label: &str| one_line(&label.replace(',', " ")).replace(' ', "-");
    labels
        .iter()
        .map(tag)
        .filter(|tag| !tag.is_empty())
        .collect()
}

fn people(all: &Address<'_>) -> Vec<String> {
    let person = |one: &mail_parser::Addr<'_>| match (one.name(), one.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    };
    all.iter().map(person).collect()
}

fn write(message: &Message<'_>, date: Option<DateTime>, depth: usize, parsed: &mut Parsed) {
    let headers = [
        ("Subject", subject(message).map(String::from)),
        ("From", message.from().map(|all| people(all).join(", "))),
        ("To", message.to().map(|all| people(all).join(", "))),
        ("Cc", message.cc().map(|all| people(all).join(", "))),
        ("Date", date.map(|date| date.to_rfc3339())),
    ];
    let lines = headers
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}: {}\n", one_line(&value?))));
    parsed.paragraph(&String::from_iter(lines));
    let text = body::text(message, parsed);
    // A message that is only forwarded has nothing else to say.
    let is_forward =
        subject(message).is_some_and(|own| own.trim_start().to_lowercase().starts_with("fw"));
    let (own, quoted) = text.split_at(if is_forward || depth > 0 {
        text.len()
    } else {
        quoting::history_start(&text)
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
            write(inner, date::of(inner), depth + 1, &mut own);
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
