//! Decodes a file, and splices new text into its original bytes.

use std::borrow::Cow;

use encoding_rs::{EUC_KR, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::detect::guess;
use super::{Splice, spliced};

/// A file's text, with what it takes to change the file in place.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    bytes: &'a [u8],
    encoding: &'static Encoding,
    bom: usize,
    /// Some bytes were not valid, and show as U+FFFD.
    lossy: bool,
    /// The file is UTF-32, which `encoding` cannot name, and is only read.
    is_utf32: bool,
}

impl<'a> Decoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        if let Some(text) = utf32(bytes) {
            return Self {
                text: text.into(),
                bytes,
                encoding: UTF_8,
                bom: 4,
                lossy: false,
                is_utf32: true,
            };
        }
        let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
        let (text, lossy) = encoding.decode_without_bom_handling(&bytes[bom..]);
        Self {
            text,
            bytes,
            encoding,
            bom,
            lossy,
            is_utf32: false,
        }
    }

    /// The name of the encoding, unless it is UTF-8.
    pub fn unusual_encoding(&self) -> Option<&'static str> {
        (self.is_utf32 || self.encoding != UTF_8).then(|| self.name())
    }

    fn name(&self) -> &'static str {
        if self.is_utf32 {
            "UTF-32"
        } else if self.encoding == EUC_KR {
            "CP949 (EUC-KR)"
        } else {
            self.encoding.name()
        }
    }

    /// The text with classic Mac line ends made `\n`, which moves no offset.
    pub fn into_lines(self) -> Cow<'a, str> {
        if !self.text.contains('\n') && self.text.contains('\r') {
            return Cow::Owned(self.text.replace('\r', "\n"));
        }
        self.text
    }

    /// The file after `splices` to its text. Every byte outside them is copied, never re-encoded.
    pub fn splice(&self, splices: &[Splice]) -> Result<Vec<u8>, String> {
        if self.is_utf32 {
            return if spliced(&self.text, splices) == self.text {
                Ok(self.bytes.to_vec())
            } else {
                Err("the note's encoding, UTF-32, can be read but not written. Save the note as UTF-8 in an editor".into())
            };
        }
        let name = self.name();
        if self.lossy
            && splices
                .iter()
                .any(|splice| splice.text.contains('\u{fffd}'))
        {
            return Err(format!(
                "the note has bytes that are not valid {name} and show as \u{fffd}; writing that \
                 mark would destroy them. Edit around it"
            ));
        }
        let ends = splices
            .iter()
            .flat_map(|splice| [splice.range.start, splice.range.end]);
        let offsets = self.byte_offsets(ends);
        let mut result = Vec::with_capacity(self.bytes.len());
        let mut done = 0;
        for (splice, range) in splices.iter().zip(offsets.chunks_exact(2)) {
            result.extend_from_slice(&self.bytes[done..range[0]]);
            result.extend_from_slice(&self.encode(&splice.text)?);
            done = range[1];
        }
        result.extend_from_slice(&self.bytes[done..]);
        let (reread, _) = self
            .encoding
            .decode_without_bom_handling(&result[self.bom..]);
        if reread != spliced(&self.text, splices) {
            return Err(format!(
                "the note has bytes that are not valid {name} beside this edit, which would \
                 garble it. Repair the file in an editor first"
            ));
        }
        Ok(result)
    }

    /// Where ascending offsets in the text lie in the file.
    fn byte_offsets(&self, offsets: impl Iterator<Item = usize>) -> Vec<usize> {
        if self.encoding == UTF_8 && !self.lossy {
            return offsets.map(|offset| self.bom + offset).collect();
        }
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let (mut read, mut written) = (self.bom, 0);
        let unit = if self.is_utf16() { 2 } else { 1 };
        let mut previous = read;
        let locate = |offset: usize| {
            while written < offset && read < self.bytes.len() {
                let end = (read + unit).min(self.bytes.len());
                let last = end == self.bytes.len();
                written += decoder
                    .decode_to_utf8(&self.bytes[read..end], &mut [0; 32], last)
                    .2;
                (previous, read) = (read, end);
            }
            // A broken sequence only shows when the character after it arrives.
            if written > offset { previous } else { read }
        };
        offsets.map(locate).collect()
    }

    fn is_utf16(&self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        if self.is_utf16() {
            let order = if self.encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            };
            return Ok(text.encode_utf16().flat_map(order).collect());
        }
        let exactly = |text: &str| {
            let (bytes, _, _) = self.encoding.encode(text);
            (self.encoding.decode_without_bom_handling(&bytes).0 == text).then(|| bytes.to_vec())
        };
        exactly(text).ok_or_else(|| {
            let unfit = text
                .chars()
                .find(|c| exactly(c.encode_utf8(&mut [0; 4])).is_none());
            let name = self.name();
            format!(
                "the note's encoding, {name}, cannot hold {:?}. Leave that character out, or save \
                 the note as UTF-8 in an editor",
                unfit.unwrap_or('\u{fffd}')
            )
        })
    }
}

/// The text of a file that starts with a byte order mark of UTF-32.
fn utf32(bytes: &[u8]) -> Option<String> {
    let (order, rest): (fn([u8; 4]) -> u32, _) = match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => (u32::from_le_bytes, rest),
        [0, 0, 0xfe, 0xff, rest @ ..] => (u32::from_be_bytes, rest),
        _ => return None,
    };
    let character = |unit: &[u8]| char::from_u32(order(unit.try_into().ok()?));
    Some(
        rest.chunks(4)
            .map(|unit| character(unit).unwrap_or('\u{fffd}'))
            .collect(),
    )
}
