//! Decodes a file, and splices new text into its original bytes.

use std::borrow::Cow;

use encoding_rs::{EUC_KR, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{Splice, spliced};
use crate::rules;

/// A file's text, with what it takes to change the file in place.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    bytes: &'a [u8],
    encoding: &'static Encoding,
    bom: usize,
    /// Some bytes were not valid, and show as U+FFFD.
    lossy: bool,
    /// What a reply should say about the encoding, such as that it was guessed.
    pub notice: Option<String>,
    /// The host could not decode the file, so it shows as UTF-8 and is never written.
    pub is_unreadable: bool,
}

impl<'a> Decoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        match rules::decode(bytes, None) {
            Ok(decoded) => Self {
                text: decoded.text,
                bytes,
                encoding: Encoding::for_label(decoded.encoding.as_bytes()).unwrap_or(UTF_8),
                bom: Encoding::for_bom(bytes).map_or(0, |(_, length)| length),
                lossy: decoded.lossy,
                notice: decoded.notice,
                is_unreadable: false,
            },
            Err(error) => Self {
                text: String::from_utf8_lossy(bytes),
                bytes,
                encoding: UTF_8,
                bom: 0,
                lossy: true,
                notice: Some(format!("The note cannot be decoded or edited: {error}")),
                is_unreadable: true,
            },
        }
    }

    /// The name of the encoding, unless it is UTF-8.
    pub fn unusual_encoding(&self) -> Option<&'static str> {
        (self.encoding != UTF_8).then(|| self.name())
    }

    fn name(&self) -> &'static str {
        if self.encoding == EUC_KR {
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
        if self.is_unreadable && !splices.is_empty() {
            return Err(self.notice.clone().unwrap_or_default());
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
