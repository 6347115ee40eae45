//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::unreadable::{Result, Unreadable};

const SAMPLE: usize = 64 << 10;

/// A byte order mark decides, then being UTF-8, then what the file declares, and then a guess.
pub fn decode<'b>(bytes: &'b [u8], declared: Option<&'static Encoding>) -> Result<Cow<'b, str>> {
    let encoding = match str::from_utf8(bytes) {
        // The second is UTF-8 that was cut inside its last character.
        Ok(_) => UTF_8,
        Err(error) if error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii() => {
            UTF_8
        }
        Err(_) => declared.unwrap_or_else(|| guess(bytes)),
    };
    let (text, ..) = encoding.decode(bytes);
    let sample = &text.as_bytes()[..text.len().min(SAMPLE)];
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=6 | 14..=25));
    if controls.count() * 50 > sample.len() {
        return Err(Unreadable::damaged("it holds binary data in place of text"));
    }
    Ok(text)
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
    let end = bytes.len().min(start + SAMPLE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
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
