//! The text of a message, without its headers and attachments.

use mail_parser::{Message, MessagePart, MimeHeaders};
use rustc_hash::FxHashSet;

use crate::formats::html::Converter;
use crate::parsed::Parsed;

/// A plain text of up to this many bytes may only tell the reader to see the HTML.
const LONGEST_STUB: usize = 2000;

thread_local! {
    static CONVERTER: Converter = Converter::default();
}

/// The plain text, and the HTML beside it too if the plain text lacks most of what that says.
pub fn text(message: &Message<'_>, parsed: &mut Parsed) -> String {
    let mut joined = |ids: &[u32]| {
        let parts = ids.iter().filter_map(|id| message.part(*id));
        String::from_iter(parts.map(|part| text_of(message, part, parsed) + "\n"))
    };
    let plain = joined(&message.text_body);
    if plain.len() > LONGEST_STUB || message.html_body == message.text_body {
        return plain;
    }
    let html = joined(&message.html_body);
    let (said, wanted) = (words(&plain), words(&html));
    match 2 * wanted.intersection(&said).count() < wanted.len() {
        true if said.is_subset(&wanted) => html,
        true => plain + &html,
        false => plain,
    }
}

/// Without those in the addresses of links.
fn words(text: &str) -> FxHashSet<String> {
    let pieces = text.split(|c: char| c.is_whitespace() || c == '(');
    let prose = pieces.filter(|piece| !piece.contains("://"));
    let words = prose.flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric()));
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn text_of(message: &Message<'_>, part: &MessagePart<'_>, parsed: &mut Parsed) -> String {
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
        false if is_cut_inside_words(part) => rejoined(&text),
        false => text.replace("\r\n", "\n"),
    }
}

/// RFC 3676 lets a line be cut anywhere, with a space at its end that is no part of the text.
fn is_cut_inside_words(part: &MessagePart<'_>) -> bool {
    let has = |name, wanted| {
        let value = part.content_type().and_then(|kind| kind.attribute(name));
        value.is_some_and(|value| value.eq_ignore_ascii_case(wanted))
    };
    has("format", "flowed") && has("delsp", "yes")
}

fn rejoined(text: &str) -> String {
    // The marks of quotation that the last line started with, if it was cut.
    let (mut whole, mut cut) = (String::new(), None);
    for line in text.lines() {
        let (marks, rest) = line.split_at(line.len() - line.trim_start_matches('>').len());
        let starts_signature = rest.trim() == "--";
        if cut == Some(marks) && !starts_signature {
            whole.truncate(whole.len() - " \n".len());
            whole += rest.strip_prefix(' ').unwrap_or(rest);
        } else {
            whole += line;
        }
        whole.push('\n');
        cut = (rest.len() > 1 && rest.ends_with(' ') && !starts_signature).then_some(marks);
    }
    whole
}
