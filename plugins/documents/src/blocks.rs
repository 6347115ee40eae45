//! The body of a word processor's document or of a slide, in which tables and text can nest.

use crate::parsed::Parsed;
use crate::table::{self, Cell};

/// Outline styles are also used to number whole paragraphs.
const LONGEST_HEADING: usize = 150;
/// A bullet that is one of these says something, so it is kept.
const TELLING_BULLETS: &str = "☐☑☒✓✗";

pub type Rows = Vec<Vec<Cell<Vec<Block>>>>;

pub enum Block {
    Paragraph(Role, String),
    Table(Rows),
}

#[derive(Clone, Copy, Default)]
pub enum Role {
    #[default]
    Text,
    /// From 1.
    Heading(usize),
    /// An item at this depth of a list, from 0.
    Bullet(usize),
    /// The same, for an item whose text starts with its number.
    Numbered(usize),
}

/// What stands before a paragraph in a list.
pub struct Marker {
    pub depth: usize,
    /// Such as `3.2` or `제1조`. None for a plain bullet.
    pub label: Option<String>,
}

impl Marker {
    pub fn bullet(depth: usize, sign: &str) -> Self {
        let is_telling = sign.contains(|c| TELLING_BULLETS.contains(c));
        let label = is_telling.then(|| format!("- {sign}"));
        Self { depth, label }
    }
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Paragraph(Role::Text, text.into())
    }

    /// A paragraph that may be a heading of some level, and may be in a list.
    pub fn paragraph(heading: Option<usize>, marker: Option<Marker>, mut text: String) -> Self {
        let role = match (heading, &marker) {
            (Some(level), _) if text.chars().count() <= LONGEST_HEADING => Role::Heading(level),
            (_, Some(Marker { depth, label: None })) => Role::Bullet(*depth),
            (_, Some(Marker { depth, .. })) => Role::Numbered(*depth),
            _ => Role::Text,
        };
        if let Some(label) = marker.and_then(|marker| marker.label) {
            text = format!("{} {}", label.trim(), text.trim_start())
                .trim()
                .into();
        }
        Self::Paragraph(role, text)
    }

    /// A table without merged cells.
    pub fn grid(rows: Vec<Vec<String>>) -> Self {
        let row = |row: Vec<String>| {
            let cells = row.into_iter();
            cells
                .map(|text| Cell::single(vec![Self::text(text)]))
                .collect()
        };
        Self::Table(rows.into_iter().map(row).collect())
    }

    /// Rewrites the text of each paragraph in it.
    pub fn rewrite(&mut self, change: &impl Fn(&str) -> String) {
        match self {
            Self::Paragraph(_, text) => *text = change(text),
            Self::Table(rows) => {
                let inner = rows.iter_mut().flatten().flat_map(|cell| &mut cell.content);
                inner.for_each(|block| block.rewrite(change));
            }
        }
    }
}

pub fn write(blocks: Vec<Block>, parsed: &mut Parsed) {
    for block in blocks {
        match block {
            Block::Paragraph(Role::Heading(level), text) => parsed.heading(level, &text),
            Block::Paragraph(Role::Bullet(depth), text) => parsed.item(depth, "- ", &text),
            Block::Paragraph(Role::Numbered(depth), text) => parsed.item(depth, "", &text),
            Block::Paragraph(Role::Text, text) => parsed.paragraph(&text),
            Block::Table(rows) if is_frame(&rows) => {
                (rows.into_iter().flatten()).for_each(|cell| write(cell.content, parsed));
            }
            Block::Table(rows) => write_table(rows, parsed),
        }
    }
}

/// Markdown's tables do not nest. So an inner table follows the outer one, and both places have its mark.
fn write_table(rows: Rows, parsed: &mut Parsed) {
    let mut inner = Vec::new();
    let mut flatten = |cell: Cell<Vec<Block>>| {
        cell.map(|blocks| {
            let mut own = |block| match block {
                Block::Table(rows) if rows.len() > 1 && !is_frame(&rows) => {
                    let mark = parsed.next_nested_table();
                    inner.extend([Block::text(&mark), Block::Table(rows)]);
                    mark
                }
                block => text(&[block]),
            };
            blocks
                .into_iter()
                .map(&mut own)
                .collect::<Vec<_>>()
                .join(" ")
        })
    };
    let rows = rows
        .into_iter()
        .map(|row| row.into_iter().map(&mut flatten).collect());
    let rows = table::unmerge(rows.collect());
    parsed.table(rows);
    write(inner, parsed);
}

/// A table of one cell, or one column around other tables, only lays out the page.
fn is_frame(rows: &Rows) -> bool {
    let mut contents = rows.iter().flatten().flat_map(|cell| &cell.content);
    rows.iter().flatten().count() == 1
        || rows.iter().all(|row| row.len() <= 1)
            && contents.any(|block| matches!(block, Block::Table(_)))
}

/// All of it, with spaces between the parts.
pub fn text(blocks: &[Block]) -> String {
    let own = |block: &Block| match block {
        Block::Paragraph(Role::Bullet(_), text) if !text.trim().is_empty() => format!("• {text}"),
        Block::Paragraph(_, text) => text.clone(),
        Block::Table(rows) => {
            let cells = rows.iter().flatten().map(|cell| text(&cell.content));
            cells.collect::<Vec<_>>().join(" ")
        }
    };
    blocks.iter().map(own).collect::<Vec<_>>().join(" ")
}

/// The footnotes and endnotes of a document, in the order of their marks.
#[derive(Default)]
pub struct Footnotes(Vec<String>);

impl Footnotes {
    /// Gives the mark that refers to the note.
    pub fn add(&mut self, content: &[Block]) -> String {
        self.0.push(text(content));
        format!("[^{}]", self.0.len())
    }

    pub fn write(self, parsed: &mut Parsed) {
        for (number, text) in (1_u32..).zip(self.0) {
            parsed.footnote(&number.to_string(), &text);
        }
    }
}
