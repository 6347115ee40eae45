//! Makes the chunks that are embedded. A chunk is a passage as plain prose, or a part of a passage that
//! is too long for the model.

use crate::search::{Document, digest, passages};
use regex::Regex;
use std::{ops::Range, sync::LazyLock};
use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

const LONGEST_LABEL: usize = 160;

pub struct Chunk {
    /// In the document's text.
    pub range: Range<u32>,
    /// What the model reads.
    pub text: String,
    pub hash: u64,
}

struct Bytes;

impl ChunkSizer for Bytes {
    fn size(&self, chunk: &str) -> usize {
        chunk.len()
    }
}

/// `longest` is in bytes. Only the first has the title, so that a new name costs one chunk.
pub fn chunks(document: &Document, longest: usize) -> Vec<Chunk> {
    let splitter = TextSplitter::new(ChunkConfig::new(longest).with_sizer(Bytes));
    let (body, label) = (&document.body, document.label());
    let mut title = label.as_deref();
    let mut all = vec![];
    for passage in passages(body).into_iter().filter(|one| !one.is_secondary) {
        let heading = body.sections[passage.section].heading.as_deref();
        for (at, part) in splitter.chunk_indices(&body.text[passage.range.clone()]) {
            let (text, start) = (prose(part), passage.range.start + at);
            if start + part.len() > passage.after_heading && text.contains(char::is_alphabetic) {
                all.push(chunk(
                    start..start + part.len(),
                    [title.take(), heading],
                    text,
                ));
            }
        }
    }
    // A note of properties or headings alone is still about something.
    if all.is_empty() {
        let end = body.text.floor_char_boundary(longest);
        let only = chunk(0..end, [title, None], prose(&body.text[..end]));
        all.extend(only.text.contains(char::is_alphabetic).then_some(only));
    }
    all
}

fn chunk(range: Range<usize>, labels: [Option<&str>; 2], mut text: String) -> Chunk {
    for label in labels.into_iter().rev().flatten() {
        let label = &label[..label.floor_char_boundary(LONGEST_LABEL)];
        if !text.starts_with(label) {
            text = format!("{label}. {text}");
        }
    }
    Chunk {
        range: range.start as u32..range.end as u32,
        hash: digest([text.as_bytes()]),
        text,
    }
}

/// `markdown` on one line, without the addresses, data and marks that say nothing to a model.
fn prose(markdown: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        let noise = [
            r"\]\([^)\s]*\)|(?m:^\[[^^\]]+\]: \S+)|https?://[!-~]+",
            r"</?[a-zA-Z][^<>]*>|[!-~]{80,}",
            r"(?m:^#+ )|!?\[\[|\]\]|[*`|]|[-=_]{3,}",
        ];
        Regex::new(&noise.join("|")).expect("it is valid")
    });
    let text = NOISE.replace_all(markdown, " ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn split(paragraphs: &[String]) -> (String, Vec<Chunk>) {
        let mut document = Document::default();
        document
            .body
            .push_section(None, None, &paragraphs.join("\n\n"));
        let chunks = chunks(&document, 600);
        (document.body.text, chunks)
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 24, ..crate::seeded::config() })]

        #[test]
        fn chunks_cover_the_text_and_an_edit_changes_few(
            mut paragraphs in prop::collection::vec("([a-z]{2,8} |[가-힣]{1,3} |。){4,60}", 120),
            added in "([a-z]{2,8} ){1,60}",
        ) {
            let (text, before) = split(&paragraphs);
            let ranges = before.iter().map(|one| &text[one.range.start as usize..one.range.end as usize]);
            let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
            prop_assert!(ranges.clone().all(|chunk| chunk.len() <= 600));
            prop_assert_eq!(letters(&ranges.collect::<String>()), letters(&text));

            paragraphs.insert(0, added);
            let (_, after) = split(&paragraphs);
            let new = after.iter().filter(|one| before.iter().all(|old| old.hash != one.hash));
            prop_assert!(before.len() > 30 && (1..=5).contains(&new.count()));
        }
    }
}
