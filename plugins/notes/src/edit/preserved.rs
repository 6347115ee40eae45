//! Finds what lies in a section without being its prose: other programs' data, and the definitions
//! of footnotes and links. An edit of the prose leaves them where they are.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::markdown::{Block, BlockKind, Structure};
use crate::text::{composed_line, line_end, line_start};

/// The headings under which Excalidraw keeps a drawing.
const DRAWING_HEADINGS: [&str; 3] = ["Excalidraw Data", "Text Elements", "Drawing"];

/// The lines of the data blocks that start in `within`, in order.
pub fn data_blocks(note: &str, parsed: &Structure, within: &Range<usize>) -> Vec<Range<usize>> {
    let is_data = |comment: &&Range<usize>| {
        let text = &note[(*comment).clone()];
        let is_last = note[comment.end..].trim().is_empty();
        text.starts_with("%%")
            && within.contains(&comment.start)
            && note[line_start(note, comment.start)..comment.start]
                .trim()
                .is_empty()
            && (text.contains("\n```") || is_last && text.contains('\n'))
    };
    let lines =
        |comment: &Range<usize>| line_start(note, comment.start)..line_end(note, comment.end - 1);
    let mut blocks: Vec<_> = parsed.asides.iter().filter(is_data).map(lines).collect();
    if let Some(start) = drawing_start(note, parsed).filter(|start| within.contains(start)) {
        blocks.retain(|block| block.end <= start);
        blocks.push(start..within.end);
    }
    blocks
        .iter()
        .map(|block| block.start..block.end.min(within.end))
        .collect()
}

/// Refuses a section that is itself a part of a drawing's data, but for the texts, which are there to be edited.
pub fn check_outside_drawing(
    note: &str,
    parsed: &Structure,
    body: &Range<usize>,
) -> Result<(), String> {
    let heading = parsed
        .headings
        .iter()
        .rfind(|heading| heading.lines.start < body.start);
    let is_texts = heading.is_some_and(|heading| heading.text == "Text Elements");
    match drawing_start(note, parsed) { Some(start) if start < body.start && !is_texts => Err("that section holds the data of an Excalidraw drawing, which this would damage. Choose a section above it, or Text Elements".into()), _ => Ok(()) }
}

/// Excalidraw's data starts at a heading that need not be in the comment with the rest.
fn drawing_start(note: &str, parsed: &Structure) -> Option<usize> {
    parsed
        .properties
        .iter()
        .find(|property| property.key == "excalidraw-plugin")?;
    let heading = parsed
        .headings
        .iter()
        .find(|heading| DRAWING_HEADINGS.contains(&heading.text.as_str()))?;
    // A lone `%%` above the heading belongs to the data.
    let above = line_start(note, heading.lines.start.saturating_sub(1));
    Some(if note[above..heading.lines.start].trim() == "%%" {
        above
    } else {
        heading.lines.start
    })
}

fn label_key(label: &str) -> String {
    composed_line(label).to_lowercase()
}

/// The labels that some texts cite.
#[derive(Default)]
pub struct Citations(FxHashSet<String>);

impl Citations {
    pub fn add(&mut self, text: &str) {
        let mut open = None;
        for at in memchr::memchr2_iter(b'[', b']', text.as_bytes()) {
            if text.as_bytes()[at] == b'[' {
                open = Some(at);
            } else if let Some(open) = open.take() {
                let defines = text[at + 1..].starts_with(':')
                    && text[..open]
                        .trim_end_matches(' ')
                        .chars()
                        .next_back()
                        .is_none_or(|c| c == '\n');
                if !defines {
                    self.0.insert(label_key(&text[open + 1..at]));
                }
            }
        }
    }

    /// Whether `block` defines one of them. Foam fences its definitions with labels like `//begin`.
    pub fn need(&self, block: &Block) -> bool {
        matches!(&block.kind, BlockKind::Definition(label) if label.starts_with("//") || self.0.contains(&label_key(label)))
    }
}

/// The lines in `old` that must outlive its replacement by `text`, in order.
pub fn lines_to_keep(
    note: &str,
    parsed: &Structure,
    old: &Range<usize>,
    text: &str,
) -> Vec<Range<usize>> {
    let new = Structure::parse(text);
    let mut kept = data_blocks(note, parsed, old);
    let data = kept.clone();
    // A section that was read often comes back with its data.
    let returned = data_blocks(text, &new, &(0..text.len()));
    kept.retain(|block| {
        let block = &note[block.clone()];
        let is_edited = |other: &Range<usize>| opening(&text[other.clone()]) == opening(block);
        !text.contains(block.trim()) && !returned.iter().any(is_edited)
    });

    let label = |block: &Block| match &block.kind {
        BlockKind::Definition(label) => Some(label_key(label)),
        _ => None,
    };
    let redefined: FxHashSet<String> = new.blocks.iter().filter_map(label).collect();
    let mut definitions: Vec<&Block> = (parsed.blocks.iter())
        .filter(|block| old.contains(&block.range.start))
        .filter(|block| label(block).is_some_and(|label| !redefined.contains(&label)))
        .filter(|block| !data.iter().any(|data| data.contains(&block.range.start)))
        .collect();
    let mut citations = Citations::default();
    for citing in [&note[..old.start], text, &note[old.end..]] {
        citations.add(citing);
    }
    // A footnote that stays may cite another definition.
    loop {
        let count = definitions.len();
        definitions.retain(|block| {
            let is_needed = citations.need(block);
            if is_needed {
                citations.add(&note[block.range.clone()]);
                kept.push(block.range.start..block.range.end.min(old.end));
            }
            !is_needed
        });
        if definitions.len() == count {
            break;
        }
    }
    kept.sort_by_key(|range| range.start);
    kept
}

/// The first line with words, which says whose data a block is.
fn opening(block: &str) -> Option<&str> {
    block
        .lines()
        .map(|line| line.trim_matches(['%', ' ']))
        .find(|line| !line.is_empty())
}
