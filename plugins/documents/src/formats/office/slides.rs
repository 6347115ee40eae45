//! The slides of a PowerPoint presentation.

use super::equations;
use super::package::{Package, Relationship};
use super::word::chosen;
use crate::blocks::{self, Block, Marker, Rows};
use crate::formats::slides::{self, Shape, in_reading_order};
use crate::inline::{self, Inline, Look, Position, placeholder};
use crate::numbering::{LEVELS, Numerals};
use crate::parsed::Parsed;
use crate::symbols::{SymbolFont, in_font};
use crate::table::Cell;
use crate::unreadable::Result;
use crate::xml::Tree;

const UNITS_PER_POINT: f64 = 12_700.0;

struct Slide<'p, 'b, 'x> {
    package: &'p mut Package<'b>,
    related: Vec<Relationship>,
    /// Its layout and that layout's master, from which its placeholders inherit.
    templates: Vec<Tree<'x>>,
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut package = Package::open(bytes)?;
    let (mut parsed, mut failure) = (package.described(), None);
    for (number, part) in (1..).zip(package.listed("sldId")?) {
        match slide(&mut package, &part) {
            Ok((is_hidden, content)) => slides::write(number, is_hidden, content, &mut parsed),
            Err(why) => {
                parsed.warn(format!("its slide {number} is damaged"));
                failure = Some(why);
            }
        }
    }
    failure
        .filter(|_| !parsed.has_text())
        .map_or(Ok(parsed), Err)
}

/// Whether it is hidden, and what is on it.
fn slide(package: &mut Package<'_>, part: &str) -> Result<(bool, Vec<Block>)> {
    let (text, related) = (
        package.archive.text(part)?.unwrap_or_default(),
        package.relationships(part)?,
    );
    let mut templates = vec![package.related(part, "slideLayout")?];
    if let Some(layout) = related.iter().find(|one| one.kind == "slideLayout") {
        templates.push(package.related(&layout.part, "slideMaster")?);
    }
    let templates = templates
        .iter()
        .filter_map(|text| Tree::parse(text).ok())
        .collect();
    let own = Tree::parse(&text)?;
    let mut slide = Slide {
        package,
        related,
        templates,
    };
    let mut content = own
        .at("cSld/spTree")
        .map(|shapes| slide.group(shapes))
        .unwrap_or_default();
    content.extend(slide.package.remarks(part));
    Ok((own.flag("show") == Some(false), content))
}

/// The element that says what a shape is called, and whether it is a placeholder.
fn header<'t, 'x>(shape: &'t Tree<'x>) -> Option<&'t Tree<'x>> {
    shape
        .children()
        .find(|child| child.name().starts_with("nv"))
}

fn placeholder_kind(shape: &Tree<'_>) -> Option<String> {
    let kind = header(shape)?.at("nvPr/ph")?.attribute("type");
    Some(kind.map_or("body".into(), |kind| {
        kind.replace("ctrTitle", "title").replace("obj", "body")
    }))
}

fn corner(shape: &Tree<'_>) -> Option<(f64, f64)> {
    let offset = ["spPr/xfrm/off", "grpSpPr/xfrm/off", "xfrm/off"]
        .iter()
        .find_map(|path| shape.at(path))?;
    let points = |name| Some(offset.attribute(name)?.parse::<i64>().ok()? as f64 / UNITS_PER_POINT);
    points("x").zip(points("y"))
}

impl<'x> Slide<'_, '_, 'x> {
    /// A group is read as a whole, where its corner is.
    fn group(&mut self, group: &Tree<'_>) -> Vec<Block> {
        let mut shapes = Vec::new();
        for child in group.children() {
            let element = match child.name() {
                "AlternateContent" => chosen(child).and_then(|form| form.children().next()),
                _ => Some(child),
            };
            shapes.extend(element.and_then(|element| self.shape(element)));
        }
        in_reading_order(shapes)
    }

    /// The placeholders of the layout and the master that a shape stands for.
    fn inherited(&self, shape: &Tree<'_>) -> Vec<&Tree<'x>> {
        let index = |shape: &Tree<'_>| header(shape)?.at("nvPr/ph")?.attribute("idx");
        let Some(kind) = placeholder_kind(shape) else {
            return Vec::new();
        };
        let found = self.templates.iter().filter_map(|template| {
            let all = template.descendants("sp");
            let by_index = all.iter().find(|one| {
                template.name() == "sldLayout" && index(one).is_some() && index(one) == index(shape)
            });
            by_index
                .or(all
                    .iter()
                    .find(|one| placeholder_kind(one).as_ref() == Some(&kind)))
                .copied()
        });
        found.collect()
    }

    fn shape(&mut self, shape: &Tree<'_>) -> Option<Shape> {
        let (kind, own) = (
            placeholder_kind(shape).unwrap_or_default(),
            header(shape)?.at("cNvPr")?,
        );
        let description = own.attribute("descr").unwrap_or_default();
        let mut blocks = match shape.name() {
            _ if kind == "sldNum" => return None,
            "grpSp" => self.group(shape),
            "pic" => vec![Block::text(inline::figure(&description))],
            "graphicFrame" => self.frame(shape),
            _ => {
                let mut lists = Vec::from_iter(shape.at("txBody/lstStyle"));
                lists.extend(
                    self.inherited(shape)
                        .iter()
                        .filter_map(|one| one.at("txBody/lstStyle")),
                );
                let master = self.templates.last().filter(|_| kind == "body");
                lists.extend(master.and_then(|master| master.at("txStyles/bodyStyle")));
                self.paragraphs(shape.at("txBody")?, &lists)
            }
        };
        if own.flag("hidden") == Some(true) {
            blocks
                .iter_mut()
                .for_each(|block| block.rewrite(&inline::hidden));
        }
        if kind == "title" {
            blocks = vec![Block::paragraph(Some(1), None, blocks::text(&blocks))];
        }
        let corner = corner(shape).or_else(|| self.inherited(shape).into_iter().find_map(corner));
        Some(Shape {
            is_title: kind == "title",
            corner,
            blocks,
        })
    }

    fn frame(&mut self, frame: &Tree<'_>) -> Vec<Block> {
        if let Some(table) = frame.find("tbl") {
            return vec![Block::Table(self.table(table))];
        }
        let chart = frame.find("chart").and_then(|chart| chart.attribute("id"));
        let id = chart.or_else(|| frame.find("relIds")?.attribute("dm"));
        match self.related.iter().find(|one| Some(&one.id) == id.as_ref()) {
            Some(one) => self.package.embedded(one),
            None => vec![Block::text(placeholder("embedded object", ""))],
        }
    }

    fn table(&self, table: &Tree<'_>) -> Rows {
        let is_covered = |cell: &&Tree<'_>| {
            ["hMerge", "vMerge"]
                .iter()
                .any(|name| cell.flag(name) == Some(true))
        };
        let cell = |cell: &Tree<'_>| Cell {
            content: cell
                .at("txBody")
                .map(|body| self.paragraphs(body, &[]))
                .unwrap_or_default(),
            columns: cell.number("gridSpan").unwrap_or(1),
            rows: cell.number("rowSpan").unwrap_or(1),
        };
        let row = |row: &Tree<'_>| {
            row.all("tc")
                .filter(|one| !is_covered(one))
                .map(cell)
                .collect()
        };
        table.all("tr").map(row).collect()
    }

    /// `lists` hold the defaults for each level, the nearest first.
    fn paragraphs(&self, body: &Tree<'_>, lists: &[&Tree<'_>]) -> Vec<Block> {
        // For each level, the scheme and start that it counts by, and its last number.
        let (mut blocks, mut counts) = (
            Vec::new(),
            <[Option<((String, usize), usize)>; LEVELS]>::default(),
        );
        for paragraph in body.all("p") {
            let text = self.text(paragraph);
            if text.trim().is_empty() {
                continue;
            }
            let own = paragraph.at("pPr");
            let depth = own
                .and_then(|own| own.number("lvl"))
                .unwrap_or(0)
                .min(LEVELS - 1);
            let level = format!("lvl{}pPr", depth + 1);
            let mut properties = own
                .into_iter()
                .chain(lists.iter().filter_map(|list| list.at(&level)));
            let bullet = properties.find_map(|one| {
                let bullet = ["buNone", "buAutoNum", "buChar", "buBlip"]
                    .iter()
                    .find_map(|name| one.at(name));
                Some((bullet?, one))
            });
            let last = counts[depth].take();
            counts[depth..].fill(None);
            let marker = bullet.and_then(|(bullet, owner)| match bullet.name() {
                "buNone" => None,
                "buAutoNum" => {
                    let scheme = (
                        bullet.attribute("type")?,
                        bullet.number("startAt").unwrap_or(1),
                    );
                    let last = last.filter(|(own, _)| *own == scheme);
                    let number = last.map_or(scheme.1, |(_, last)| last.saturating_add(1));
                    let label = Some(label(&scheme.0, number as u32));
                    counts[depth] = Some((scheme, number));
                    Some(Marker { depth, label })
                }
                _ => {
                    let sign = bullet.attribute("char").unwrap_or_default();
                    Some(Marker::bullet(
                        depth,
                        &in_font(&sign, font(owner, "buFont")),
                    ))
                }
            });
            blocks.push(Block::paragraph(None, marker, text));
        }
        blocks
    }

    fn text(&self, paragraph: &Tree<'_>) -> String {
        let mut text = Inline::default();
        for run in paragraph.children() {
            let own = run.at("rPr");
            let look = own.map(look).unwrap_or_default();
            if let Some(equation) = run.find("oMath") {
                text.mark(&equations::read(equation), look);
            } else if run.name() == "br" {
                text.mark("\n", look);
            } else if let Some(words) = run.at("t").map(Tree::text) {
                let words = in_font(&words, own.and_then(|own| font(own, "latin")));
                let symbols = own.and_then(|own| font(own, "sym"));
                text.push(
                    &symbols.map_or(words.to_string(), |font| font.read_private(&words)),
                    look,
                );
            }
            let link = run
                .at("rPr/hlinkClick")
                .and_then(|link| link.attribute("id"));
            let link = self
                .related
                .iter()
                .find(|one| Some(&one.id) == link.as_ref());
            link.inspect(|one| text.link(&one.part));
        }
        text.finish()
    }
}

fn font(owner: &Tree<'_>, name: &str) -> Option<SymbolFont> {
    SymbolFont::named(&owner.at(name)?.attribute("typeface")?)
}

fn look(properties: &Tree<'_>) -> Look {
    let baseline = properties.attribute("baseline").unwrap_or_default();
    Look {
        is_struck: properties
            .attribute("strike")
            .is_some_and(|kind| kind != "noStrike"),
        is_hidden: false,
        position: Position::of_shift(baseline.trim_end_matches('%').parse().unwrap_or(0.0)),
    }
}

/// `scheme` is a name such as `alphaLcParenR`.
fn label(scheme: &str, number: u32) -> String {
    let by_start = [
        ("alphaLc", Numerals::LOWER),
        ("alphaUc", Numerals::UPPER),
        ("romanLc", Numerals::LOWER_ROMAN),
        ("romanUc", Numerals::UPPER_ROMAN),
        ("circle", Numerals::CIRCLED),
        ("ea1", Numerals::IDEOGRAPHS),
    ];
    let found = by_start
        .into_iter()
        .find(|(start, _)| scheme.starts_with(start));
    let number = found
        .map_or(Numerals::Decimal, |(_, numerals)| numerals)
        .write(number);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => format!("{number})"),
        _ if scheme.ends_with("Period") => format!("{number}."),
        _ => number,
    }
}
