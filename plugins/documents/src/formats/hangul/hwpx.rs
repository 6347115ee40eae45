//! The body of an HWPX file.

use super::{Body, MAX_DEPTH, too_deep};
use crate::archive::Archive;
use crate::blocks::{self, Block, Role};
use crate::table::Cell;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Element, Node, Xml};

const MAX_SHAPES: usize = 1 << 16;

pub fn read(bytes: &[u8], body: &mut Body) -> Result<()> {
    let mut archive = Archive::open(bytes)?;
    let manifest = archive.text("META-INF/manifest.xml")?.unwrap_or_default();
    if manifest.contains("encryption-data") {
        return Err(Unreadable::Password);
    }
    if let Some(header) = archive.text("Contents/header.xml")? {
        body.roles = roles(&header).unwrap_or_default();
    }
    let number = |name: &str| {
        name.strip_prefix("Contents/section")?
            .strip_suffix(".xml")?
            .parse::<u32>()
            .ok()
    };
    let mut sections = archive.names();
    sections.retain(|name| number(name).is_some());
    sections.sort_by_key(|name| number(name));
    if sections.is_empty() {
        return Err(Unreadable::damaged("it has no sections"));
    }
    for name in sections {
        if body.parsed.is_full() {
            break;
        }
        let text = archive.text(&name)?.unwrap_or_default();
        let (mut xml, root) = Xml::open(&text)?;
        blocks::write(contents(&mut xml, &root, body)?, &mut body.parsed);
    }
    Ok(())
}

fn roles(header: &str) -> Result<Vec<Role>> {
    let ((mut xml, root), mut roles, mut shape) = (Xml::open(header)?, Vec::new(), None);
    while let Some(element) = xml.element_in(&root)? {
        match (element.name(), shape) {
            ("paraPr", _) => shape = element.number("id").filter(|id| *id < MAX_SHAPES),
            ("heading", Some(shape)) => {
                let depth = element.number("level").unwrap_or(0).min(9);
                roles.resize(roles.len().max(shape + 1), Role::Text);
                roles[shape] = match element.attribute("type").as_deref() {
                    Some("OUTLINE") => Role::Heading(depth + 1),
                    Some("NUMBER" | "BULLET") => Role::Item {
                        depth,
                        number: None,
                    },
                    _ => Role::Text,
                };
            }
            _ => {}
        }
    }
    Ok(roles)
}

/// The paragraphs in an element, however deep in shapes and groups.
fn contents(xml: &mut Xml<'_>, parent: &Element<'_>, body: &mut Body) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    while let Some(element) = xml.element_in(parent)? {
        if element.name() == "p" {
            blocks.extend(paragraph(xml, &element, body)?);
        }
    }
    Ok(blocks)
}

fn paragraph(xml: &mut Xml<'_>, own: &Element<'_>, body: &mut Body) -> Result<Vec<Block>> {
    if own.depth() > MAX_DEPTH {
        return Err(too_deep());
    }
    let (mut text, mut attached, mut is_deleted) = (String::new(), Vec::new(), false);
    while let Some(element) = xml.element_in(own)? {
        match element.name() {
            "t" | "mainText" => run(xml, &element, &mut text, &mut is_deleted)?,
            "lineBreak" => text.push('\n'),
            "tab" => text.push(' '),
            "compose" => text.extend(element.attribute("composeText")),
            "script" => text += &format!(" {} ", xml.text(&element)?.trim()),
            "footNote" | "endNote" => {
                let content = contents(xml, &element, body)?;
                text += &body.add_footnote(&content);
            }
            "tbl" => {
                attached.extend(table(xml, &element, body)?);
                text.push(' ');
            }
            "p" => attached.extend(paragraph(xml, &element, body)?),
            // The same object again, for older programs.
            "default" => xml.skip(&element)?,
            _ => {}
        }
    }
    let role = body.role(own.number("paraPrIDRef").unwrap_or(MAX_SHAPES));
    attached.insert(0, Block::Paragraph(role, text));
    Ok(attached)
}

/// A tracked deletion may start in one run and end in another.
fn run(
    xml: &mut Xml<'_>,
    own: &Element<'_>,
    text: &mut String,
    is_deleted: &mut bool,
) -> Result<()> {
    while let Some(node) = xml.next_in(own)? {
        match node {
            Node::Text(_) if *is_deleted => {}
            Node::Text(part) => *text += &part,
            Node::Element(element) => match element.name() {
                "deleteBegin" => *is_deleted = true,
                "deleteEnd" => *is_deleted = false,
                "lineBreak" => text.push('\n'),
                "hyphen" => text.push('-'),
                "tab" | "nbSpace" | "fwSpace" => text.push(' '),
                _ => {}
            },
        }
    }
    Ok(())
}

/// Its caption, and itself.
fn table(xml: &mut Xml<'_>, own: &Element<'_>, body: &mut Body) -> Result<Vec<Block>> {
    let (mut caption, mut rows) = (Vec::new(), Vec::<Vec<Cell<Vec<Block>>>>::new());
    while let Some(element) = xml.element_in(own)? {
        match (element.name(), rows.last_mut()) {
            ("tr", _) => rows.push(Vec::new()),
            ("tc", Some(row)) => row.push(cell(xml, &element, body)?),
            ("p", _) => caption.extend(paragraph(xml, &element, body)?),
            _ => {}
        }
    }
    caption.push(Block::Table(rows));
    Ok(caption)
}

fn cell(xml: &mut Xml<'_>, own: &Element<'_>, body: &mut Body) -> Result<Cell<Vec<Block>>> {
    let (mut content, mut columns, mut rows) = (Vec::new(), None, None);
    while let Some(element) = xml.element_in(own)? {
        match element.name() {
            "p" => content.extend(paragraph(xml, &element, body)?),
            "cellSpan" => (columns, rows) = (element.number("colSpan"), element.number("rowSpan")),
            _ => {}
        }
    }
    Ok(Cell {
        content,
        columns: columns.unwrap_or(1),
        rows: rows.unwrap_or(1),
    })
}
