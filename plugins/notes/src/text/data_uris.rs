//! Short placeholders for the Base64 of long `data:` URIs, which would fill page after page.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Splice, spliced, version};

const BASE64: &str = ";base64,";
const OMITTED: &str = ";omitted,";
const LONGEST_SHOWN: usize = 1000;
const LONGEST_MEDIA_TYPE: usize = 100;

/// The data that each placeholder replaced. A placeholder holds its data's hash, so it outlives edits.
#[derive(Default)]
pub struct Placeholders(FxHashMap<String, String>);

/// Each `mark` in a `data:` URI, with the characters of Base64 and the `others` after it.
fn payloads<'a>(
    text: &'a str,
    mark: &'a str,
    others: &'a [u8],
) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), mark).filter_map(move |at| {
        let (_, media_type) = text
            [text.ceil_char_boundary(at.saturating_sub(LONGEST_MEDIA_TYPE))..at]
            .rsplit_once("data:")?;
        let data = text[at + mark.len()..]
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || others.contains(byte));
        (!media_type.contains(char::is_whitespace)).then(|| at..at + mark.len() + data.count())
    })
}

impl Placeholders {
    /// `text` with placeholders, which are remembered.
    pub fn shorten<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let replace = |range: Range<usize>| {
            let data = &text[range.clone()];
            let placeholder = format!(
                "{OMITTED}{}KB-{}",
                data.len().div_ceil(1024),
                version(data.as_bytes())
            );
            self.0.insert(placeholder.clone(), data.to_owned());
            Splice {
                range,
                text: placeholder,
            }
        };
        let long = payloads(text, BASE64, b"+/=").filter(|range| range.len() > LONGEST_SHOWN);
        let splices: Vec<_> = long.map(replace).collect();
        if splices.is_empty() {
            text.into()
        } else {
            spliced(text, &splices).into()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The placeholders in `text`, known or not.
    pub fn within(text: &str) -> impl Iterator<Item = &str> {
        payloads(text, OMITTED, b"-")
            .map(|range| &text[range])
            .filter(|found| found.contains("KB-"))
    }

    pub fn knows(&self, placeholder: &str) -> bool {
        self.0.contains_key(placeholder)
    }

    /// `text` with the data in place of each known placeholder.
    pub fn restore(&self, text: &str) -> String {
        let known = |range: Range<usize>| {
            Some(Splice {
                text: self.0.get(&text[range.clone()])?.clone(),
                range,
            })
        };
        spliced(
            text,
            &payloads(text, OMITTED, b"-")
                .filter_map(known)
                .collect::<Vec<_>>(),
        )
    }
}
