//! The body of an HWPX file.

use super::body::{Body, Head, NUMERALS, button};
use crate::archive::Archive;
use crate::blocks::{self, Block, Rows};
use crate::formats::office::chart;
use crate::inline::{self, Inline, Look, Position, placeholder};
use crate::numbering::Numerals;
use crate::table::Cell;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Branch, Tree, Xml};

struct Reader<'r, 'b> {
    body: &'r mut Body,
    archive: Archive<'b>,
    /// A tracked deletion may start in one run and end in another.
    is_deleted: bool,
}

pub fn read(bytes: &[u8], body: &mut Body) -> Result<()> {
    let mut archive = Archive::open(bytes)?;
    let manifest = archive.text("META-INF/manifest.xml")?.unwrap_or_default();
    if manifest.contains("encryption-data") {
        return Err(Unreadable::Password);
    }
    if let Ok(header) = Tree::parse(&archive.text("Contents/header.xml")?.unwrap_or_default()) {
        read_shapes(&header, body);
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
    let mut reader = Reader {
        body,
        archive,
        is_deleted: false,
    };
    for name in sections {
        let text = reader.archive.text(&name)?.unwrap_or_default();
        let (mut xml, root) = Xml::open(&text)?;
        while !reader.body.parsed.is_full()
            && let Some(element) = xml.element_in(&root)?
        {
            if element.name() == "p" {
                blocks::write(
                    reader.paragraph(&xml.tree(element)?),
                    &mut reader.body.parsed,
                );
            }
        }
    }
    Ok(())
}

fn read_shapes(header: &Tree<'_>, body: &mut Body) {
    let of = |name| {
        header
            .descendants(name)
            .into_iter()
            .filter_map(|one| Some((one.number("id")?, one)))
    };
    body.heads
        .extend(of("paraPr").filter_map(|(id, shape)| Some((id, head(shape.find("heading")?)?))));
    body.looks
        .extend(of("charPr").map(|(id, shape)| (id, look(shape))));
    body.bullets
        .extend(of("bullet").filter_map(|(id, bullet)| Some((id, bullet.attribute("char")?))));
    for (id, numbering) in of("numbering") {
        let level = |head: &Tree<'_>| {
            (
                numerals(head, "numFormat"),
                head.number("start").unwrap_or(1),
                head.text(),
            )
        };
        let levels = numbering
            .descendants("paraHead")
            .into_iter()
            .map(level)
            .collect();
        body.add_numbering(id, numbering.number("start") != Some(0), levels);
    }
}

fn numerals(element: &Tree<'_>, attribute: &str) -> Numerals {
    let found = NUMERALS
        .iter()
        .find(|(name, _)| element.is(attribute, name));
    found.map_or(Numerals::Decimal, |(_, numerals)| *numerals)
}

fn head(heading: &Tree<'_>) -> Option<(Head, usize)> {
    let id = heading.number("idRef").unwrap_or(0);
    let head = match heading.attribute("type")?.as_str() {
        "OUTLINE" => Head::Outline,
        "NUMBER" => Head::Number(id),
        "BULLET" => Head::Bullet(id),
        _ => return None,
    };
    Some((head, heading.number("level").unwrap_or(0).min(9)))
}

fn look(shape: &Tree<'_>) -> Look {
    // Hangul gives plain text the line `3D`, which it never draws.
    let line = shape
        .at("strikeout")
        .and_then(|strike| strike.attribute("shape"));
    Look {
        is_struck: line.is_some_and(|line| line != "NONE" && !line.contains("3D"))
            || shape
                .at("underline")
                .is_some_and(|line| line.is("type", "CENTER")),
        is_hidden: false,
        position: match (shape.at("supscript"), shape.at("subscript")) {
            (Some(_), _) => Position::Superscript,
            (_, Some(_)) => Position::Subscript,
            _ => Position::Baseline,
        },
    }
}

impl Reader<'_, '_> {
    /// The paragraphs in an element, however deep in shapes and groups.
    fn contents(&mut self, parent: &Tree<'_>) -> Vec<Block> {
        parent
            .descendants("p")
            .into_iter()
            .flat_map(|own| self.paragraph(own))
            .collect()
    }

    fn paragraph(&mut self, own: &Tree<'_>) -> Vec<Block> {
        // A section's first paragraph holds its definition, and may be in its outline.
        if let Some(section) = own.all("run").find_map(|run| run.at("secPr")) {
            self.body.outline = section.number("outlineShapeIDRef").unwrap_or(0);
        }
        let start = self
            .body
            .start_paragraph(own.number("paraPrIDRef").unwrap_or(usize::MAX));
        let (mut text, mut attached) = (Inline::default(), Vec::new());
        self.runs(own, &mut text, &mut attached, Look::default());
        attached.insert(0, start.with(text));
        attached
    }

    fn runs(
        &mut self,
        parent: &Tree<'_>,
        text: &mut Inline,
        attached: &mut Vec<Block>,
        look: Look,
    ) {
        for branch in &parent.branches {
            let element = match branch {
                Branch::Element(element) => element,
                Branch::Text(words) => {
                    if matches!(parent.name(), "t" | "mainText") && !self.is_deleted {
                        text.push(words, look);
                    }
                    continue;
                }
            };
            let attribute = |name| element.attribute(name).unwrap_or_default();
            match element.name() {
                "run" => {
                    let look = self
                        .body
                        .look(element.number("charPrIDRef").unwrap_or(usize::MAX));
                    self.runs(element, text, attached, look);
                }
                name @ ("deleteBegin" | "deleteEnd") => self.is_deleted = name == "deleteBegin",
                "lineBreak" => text.mark("\n", look),
                "hyphen" => text.push("-", look),
                "tab" | "nbSpace" | "fwSpace" => text.push(" ", look),
                "compose" => text.push(&attribute("composeText"), look),
                "script" => text.mark(&placeholder("equation", &element.text()), look),
                "autoNum" if matches!(&*attribute("numType"), "TABLE" | "PICTURE" | "EQUATION") => {
                    let format = element
                        .at("autoNumFormat")
                        .map(|format| numerals(format, "type"));
                    text.push(
                        &format
                            .unwrap_or_default()
                            .write(element.number("num").unwrap_or(1) as u32),
                        look,
                    );
                }
                "checkBtn" | "radioBtn" => text.mark(
                    &button(element.is("value", "CHECKED"), &attribute("caption")),
                    look,
                ),
                "btn" => text.mark(&format!(" {} ", attribute("caption")), look),
                "comboBox" => text.mark(&format!(" {} ", attribute("selectedValue")), look),
                "edit" if attribute("passwordChar").is_empty() => {
                    text.mark(
                        &format!(
                            " {} ",
                            element.at("text").map(Tree::text).unwrap_or_default()
                        ),
                        look,
                    );
                }
                "footNote" | "endNote" => {
                    let content = self.contents(element);
                    text.mark(&self.body.footnotes.add(&content), look);
                }
                "hiddenComment" => text.mark(
                    &inline::hidden(&blocks::text(&self.contents(element))),
                    look,
                ),
                "tbl" => {
                    attached.extend(
                        element
                            .at("caption")
                            .map(|caption| self.contents(caption))
                            .unwrap_or_default(),
                    );
                    attached.push(Block::Table(self.table(element)));
                    text.mark(" ", look);
                }
                "p" => attached.extend(self.paragraph(element)),
                // The same object again, for older programs.
                "default" => {}
                name => {
                    match name {
                        "pic" | "video" => text.mark(&inline::figure(""), look),
                        "ole" => text.mark(&placeholder("embedded object", ""), look),
                        "textart" => text.mark(&format!(" {} ", attribute("text")), look),
                        "chart" => {
                            let part = self.archive.text(&attribute("chartIDRef")).ok().flatten();
                            attached.extend(chart(&part.unwrap_or_default()));
                        }
                        _ => {}
                    }
                    self.runs(element, text, attached, look);
                }
            }
        }
    }

    fn table(&mut self, table: &Tree<'_>) -> Rows {
        let mut cell = |cell: &Tree<'_>| {
            let span = |name| {
                cell.at("cellSpan")
                    .and_then(|span| span.number(name))
                    .unwrap_or(1)
            };
            Cell {
                content: self.contents(cell),
                columns: span("colSpan"),
                rows: span("rowSpan"),
            }
        };
        table
            .all("tr")
            .map(|row| row.all("tc").map(&mut cell).collect())
            .collect()
    }
}
