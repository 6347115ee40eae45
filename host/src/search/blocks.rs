//! The blocks of a document's Markdown, for the operator `block:` and for passages.

use super::text::line_start;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

/// The parser's tree takes many times the size of its text, so a long text is parsed in pieces.
const PIECE: usize = 256 << 10;

/// A paragraph, a heading, an item of a list, a table, a rule, or a block of code or HTML.
pub struct Block {
    /// Its whole lines, up to the next block.
    pub range: Range<usize>,
    pub is_heading: bool,
    /// For fenced code, its language.
    pub code: Option<String>,
}

/// The blocks of `text[within]`, in order. Together they cover it.
pub fn blocks(text: &str, within: Range<usize>) -> impl Iterator<Item = Block> {
    let mut start = within.start;
    let pieces = std::iter::from_fn(move || {
        let end = text.floor_char_boundary(start + PIECE).min(within.end);
        let mut blocks = (start < end).then(|| parse(&text[start..end], start))?;
        // The last block may go on in the next piece, so it is parsed again there.
        if end < within.end && blocks.len() > 1 {
            blocks.pop();
        }
        start = blocks.last()?.range.end;
        Some(blocks)
    });
    pieces.flatten()
}

/// `piece` lies at `offset` in its text.
fn parse(piece: &str, offset: usize) -> Vec<Block> {
    let mut blocks: Vec<Block> = vec![];
    let (end, mut is_indented) = (offset + piece.len(), false);
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
    for (event, range) in Parser::new_ext(piece, options).into_offset_iter() {
        match &event {
            Event::Start(Tag::CodeBlock(kind)) => is_indented = *kind == CodeBlockKind::Indented,
            Event::End(TagEnd::CodeBlock) => {
                is_indented = false;
                continue;
            }
            // Indented lines are more often an outline than code, so each is a block.
            Event::Text(_) if is_indented => {}
            Event::Start(
                Tag::Paragraph | Tag::Heading { .. } | Tag::Item | Tag::Table(_) | Tag::HtmlBlock,
            )
            | Event::Rule => {}
            _ => continue,
        }
        // After a tab, the parser's item starts on the line before.
        let margin = piece[range.clone()].find(|c: char| !c.is_whitespace() && c != '>');
        let start = offset + line_start(piece, range.start + margin.unwrap_or(0));
        let is_heading = matches!(event, Event::Start(Tag::Heading { .. }));
        let code = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                Some(language.to_lowercase())
            }
            _ => None,
        };
        match blocks.last_mut() {
            Some(last) if last.range.start >= start => {}
            Some(last) => {
                last.range.end = start;
                blocks.push(Block {
                    range: start..end,
                    is_heading,
                    code,
                });
            }
            None => blocks.push(Block {
                range: offset..end,
                is_heading,
                code,
            }),
        }
    }
    if blocks.is_empty() {
        blocks.push(Block {
            range: offset..end,
            is_heading: false,
            code: None,
        });
    }
    blocks
}
