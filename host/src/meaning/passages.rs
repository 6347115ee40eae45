//! Cuts a document into the passages that are embedded.
//!
//! A passage stays within a section and ends with a paragraph. Whether it ends there depends on that
//! paragraph's own text, not on how much came before it, so an edit leaves the other passages as
//! they were.

use crate::search::{Document, blocks, digest};
use regex::Regex;
use std::{ops::Range, sync::LazyLock};
use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

/// In bytes. A paragraph this long always ends its passage, and a shorter one by chance.
const USUAL: usize = 250;
const SHORTEST: usize = 60;
const LONGEST_LABEL: usize = 160;

pub struct Passage {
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

/// `longest` is in bytes. Only the first has the title, so that a new name costs one passage.
pub fn passages(document: &Document, longest: usize) -> Vec<Passage> {
    let splitter = TextSplitter::new(ChunkConfig::new(longest).with_sizer(Bytes));
    let (body, label) = (&document.body, document.label());
    let mut title = label.as_deref();
    let (start, mut all) = (body.front_matter_end(), vec![]);
    for (section, range) in body.section_ranges() {
        let range = range.start.max(start)..range.end.max(start);
        let heading = section.heading.as_deref();
        let mut blocks = blocks(&body.text, range.clone()).peekable();
        let own_line = blocks
            .peek()
            .filter(|first| first.is_heading && heading.is_some());
        let heading_end = own_line.map_or(0, |block| block.range.end);
        for group in groups(
            &body.text,
            range.start,
            blocks.map(|block| block.range),
            longest,
        ) {
            for (at, chunk) in splitter.chunk_indices(&body.text[group.clone()]) {
                let text = prose(chunk);
                let is_heading = group.start + at + chunk.len() <= heading_end;
                if !is_heading && text.contains(char::is_alphabetic) {
                    let range = group.start + at..group.start + at + chunk.len();
                    all.push(passage(range, [title.take(), heading], text));
                }
            }
        }
    }
    // A note of properties or headings alone is still about something.
    if all.is_empty() {
        let end = body.text.floor_char_boundary(longest);
        let only = passage(0..end, [title, None], prose(&body.text[..end]));
        all.extend(only.text.contains(char::is_alphabetic).then_some(only));
    }
    all
}

fn passage(range: Range<usize>, labels: [Option<&str>; 2], mut text: String) -> Passage {
    for label in labels.into_iter().rev().flatten() {
        let label = &label[..label.floor_char_boundary(LONGEST_LABEL)];
        if !text.starts_with(label) {
            text = format!("{label}. {text}");
        }
    }
    Passage {
        range: range.start as u32..range.end as u32,
        hash: digest([text.as_bytes()]),
        text,
    }
}

/// The runs of blocks that belong together. In a log or a long table, each line counts as a block.
fn groups(
    text: &str,
    mut start: usize,
    blocks: impl Iterator<Item = Range<usize>>,
    longest: usize,
) -> Vec<Range<usize>> {
    let (mut groups, mut end) = (vec![], start);
    for block in blocks.map(|range| &text[range]) {
        let is_log = block
            .lines()
            .skip(1)
            .any(|line| line.starts_with(char::is_numeric));
        let by_line = is_log || block.len() > 2 * longest;
        for unit in block.split_inclusive(|c| by_line && c == '\n') {
            end += unit.len();
            let unit = unit.trim();
            let is_due = (digest([unit.as_bytes()]) % USUAL as u64) < unit.len() as u64;
            if is_due && end - start >= SHORTEST && !unit.ends_with(':') {
                groups.push(std::mem::replace(&mut start, end)..end);
            }
        }
    }
    groups.push(start..end);
    groups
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

    fn split(paragraphs: &[String]) -> (String, Vec<Passage>) {
        let mut document = Document::default();
        document
            .body
            .push_section(None, None, &paragraphs.join("\n\n"));
        let passages = passages(&document, 600);
        (document.body.text, passages)
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 24, ..crate::seeded::config() })]

        #[test]
        fn passages_cover_the_text_and_an_edit_changes_few(
            mut paragraphs in prop::collection::vec("([a-z]{2,8} |[가-힣]{1,3} |。){4,60}", 120),
            added in "([a-z]{2,8} ){1,60}",
        ) {
            let (text, before) = split(&paragraphs);
            let ranges = before.iter().map(|one| &text[one.range.start as usize..one.range.end as usize]);
            let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
            prop_assert!(ranges.clone().all(|passage| passage.len() <= 600));
            prop_assert_eq!(letters(&ranges.collect::<String>()), letters(&text));

            paragraphs.insert(0, added);
            let (_, after) = split(&paragraphs);
            let new = after.iter().filter(|one| before.iter().all(|old| old.hash != one.hash));
            prop_assert!(before.len() > 30 && (1..=5).contains(&new.count()));
        }
    }
}
