//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::unreadable::{Result, Unreadable};

const SAMPLE: usize = 64 << 10;

/// A byte order mark decides, then being UTF-8, then what the file declares, and then chardetng.
pub fn decode<'b>(bytes: &'b [u8], declared: Option<&'static Encoding>) -> Result<Cow<'b, str>> {
    let (mut text, _, is_malformed) = UTF_8.decode(bytes);
    if is_malformed && is_largely_replaced(&text) {
        let declared = declared.filter(|declared| *declared != UTF_8);
        (text, ..) = declared.unwrap_or_else(|| guess(bytes)).decode(bytes);
    }
    let sample = &text.as_bytes()[..text.len().min(SAMPLE)];
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=6 | 14..=25));
    if controls.count() * 50 > sample.len() {
        return Err(Unreadable::damaged("it holds binary data in place of text"));
    }
    Ok(text)
}

/// chardetng rules UTF-8 out for one stray byte, which would garble all the rest of a file.
fn is_largely_replaced(text: &str) -> bool {
    let beyond_ascii = text.matches(|character: char| !character.is_ascii());
    text.matches(char::REPLACEMENT_CHARACTER).count() * 4 >= beyond_ascii.count()
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], false);
    detector.guess(None, Utf8Detection::Deny)
}

/// What a `charset=` or `encoding=` near the start of HTML or XML names.
pub fn declared(markup: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&markup[..markup.len().min(4096)]).to_ascii_lowercase();
    let (_, rest) = head
        .split_once("charset=")
        .or_else(|| head.split_once("encoding="))?;
    let label = rest
        .trim_start_matches(['"', '\''])
        .split(['"', '\'', ' ', '>', ';', '/'])
        .next()?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}
