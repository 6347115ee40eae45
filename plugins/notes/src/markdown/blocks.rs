//! The blocks that a note's text is a row of.

use std::ops::Range;

use pulldown_cmark::{Event, Tag};

use crate::text::{line_end, line_start};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Paragraph,
    Heading,
    List,
    Quote,
    Table,
    Code,
    Html,
    Rule,
    /// Of a link or a footnote, with what stands between the brackets that cite it.
    Definition(String),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: BlockKind,
    /// Its whole lines, without the blank ones after it.
    pub range: Range<usize>,
}

impl Block {
    pub(super) fn new(kind: BlockKind, text: &str, range: &Range<usize>) -> Self {
        let written = text[range.clone()].trim_end().len().max(1);
        Self {
            kind,
            range: line_start(text, range.start)..line_end(text, range.start + written - 1),
        }
    }

    /// The block that `event` starts, if it starts one.
    pub(super) fn starting(event: &Event, text: &str, range: &Range<usize>) -> Option<Self> {
        let kind = match event {
            Event::Start(Tag::Paragraph) => BlockKind::Paragraph,
            Event::Start(Tag::Heading { .. }) => BlockKind::Heading,
            Event::Start(Tag::List(_)) => BlockKind::List,
            Event::Start(Tag::BlockQuote(_)) => BlockKind::Quote,
            Event::Start(Tag::Table(_)) => BlockKind::Table,
            Event::Start(Tag::CodeBlock(_)) => BlockKind::Code,
            Event::Start(Tag::HtmlBlock) => BlockKind::Html,
            Event::Start(Tag::FootnoteDefinition(label)) => {
                BlockKind::Definition(format!("^{label}"))
            }
            Event::Rule => BlockKind::Rule,
            _ => return None,
        };
        Some(Self::new(kind, text, range))
    }
}

/// The id that ends `line`, as in `a claim ^id`.
pub fn block_id(line: &str) -> Option<&str> {
    let (before, id) = line.trim_end().rsplit_once('^')?;
    let is_id = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_id && (before.is_empty() || before.ends_with([' ', '\t']) || before.ends_with("]]")))
        .then_some(id)
}

/// Whether `line` starts a list item.
pub fn is_item(line: &str) -> bool {
    let marker = line.split_whitespace().next().unwrap_or_default();
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    matches!(marker, "-" | "*" | "+") || marker.strip_suffix(['.', ')']).is_some_and(is_number)
}

/// Whether a block of fenced code or of HTML has its end, if it is of a kind that blank lines do not end.
pub(super) fn is_closed(block: &str) -> bool {
    let block = block.trim();
    if let Some(mark) = block.chars().next().filter(|c| "`~".contains(*c)) {
        let opening = block.len() - block.trim_start_matches(mark).len();
        let last = block.rsplit_once('\n').map_or("", |(_, last)| last.trim());
        return last.len() >= opening && last.chars().all(|c| c == mark);
    }
    let starts = |tag: &str| {
        block
            .get(..tag.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(tag))
    };
    let ends = [
        ("<!--", "-->"),
        ("<pre", "</pre>"),
        ("<script", "</script>"),
        ("<style", "</style>"),
        ("<textarea", "</textarea>"),
        ("<?", "?>"),
    ];
    ends.iter()
        .all(|(start, end)| !starts(start) || block.to_ascii_lowercase().contains(end))
}
