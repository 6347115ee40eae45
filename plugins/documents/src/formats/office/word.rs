//! The body of a Word document, as it reads with all tracked changes accepted.

use rustc_hash::FxHashMap;

use super::equations;
use super::lists::Lists;
use super::package::{Package, Relationship};
use super::styles::{Properties, Styles, switch};
use crate::blocks::{self, Block, Footnotes, Rows};
use crate::inline::{self, Inline, Look, check_box, placeholder};
use crate::parsed::Parsed;
use crate::symbols::{SymbolFont, in_font};
use crate::table::Cell;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Tree, Xml};

struct Reader<'b> {
    package: Package<'b>,
    /// Those of the part that is being read, by id.
    related: FxHashMap<String, Relationship>,
    styles: Styles,
    lists: Lists,
    /// By the name of the element that refers to one, and its id.
    notes: FxHashMap<(String, String), Vec<Block>>,
    footnotes: Footnotes,
    /// For each open field, its instruction while that is being read. A field may span paragraphs.
    fields: Vec<Option<String>>,
}

#[derive(Default)]
struct Paragraph {
    text: Inline,
    /// The text boxes and charts that hang from it.
    attached: Vec<Block>,
    style: Properties,
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut package = Package::open(bytes)?;
    let (main, mut parsed) = (package.main.clone(), package.described());
    let styles = Styles::read(&package.related(&main, "styles")?);
    let mut reader = Reader {
        lists: Lists::read(&package.related(&main, "numbering")?, &styles),
        styles,
        package,
        related: FxHashMap::default(),
        notes: FxHashMap::default(),
        footnotes: Footnotes::default(),
        fields: Vec::new(),
    };
    let [headers, footers] = reader.read_side_parts(&main)?;
    blocks::write(headers, &mut parsed);
    let text = reader.enter(&main)?;
    let (mut xml, root) = Xml::open(&text)?;
    if root.name() != "document" {
        return Err(Unreadable::damaged("it is not a Word document"));
    }
    while !parsed.is_full()
        && let Some(element) = xml.element_in(&root)?
    {
        if element.name() != "body" {
            blocks::write(reader.block(&xml.tree(element)?), &mut parsed);
        }
    }
    blocks::write(footers, &mut parsed);
    reader.footnotes.write(&mut parsed);
    blocks::write(reader.package.remarks(&main), &mut parsed);
    Ok(parsed)
}

/// Of several forms of one thing, the first is the newest.
pub fn chosen<'t, 'x>(alternatives: &'t Tree<'x>) -> Option<&'t Tree<'x>> {
    alternatives.children().next()
}

impl Reader<'_> {
    /// Gives the text of a part, and follows its relationships from now on.
    fn enter(&mut self, part: &str) -> Result<String> {
        let related = self.package.relationships(part)?.into_iter();
        self.related = related.map(|one| (one.id.clone(), one)).collect();
        self.fields.clear();
        Ok(self.package.archive.text(part)?.unwrap_or_default())
    }

    /// Keeps the footnotes and endnotes, and gives the headers and the footers, each text once.
    fn read_side_parts(&mut self, main: &str) -> Result<[Vec<Block>; 2]> {
        let (mut margins, mut seen) = ([Vec::new(), Vec::new()], Vec::new());
        let mut related = self.package.relationships(main)?;
        related.retain(|one| matches!(&*one.kind, "header" | "footer" | "footnotes" | "endnotes"));
        related.sort_by(|a, b| a.part.cmp(&b.part));
        for one in related {
            let text = self.enter(&one.part)?;
            let Ok(part) = Tree::parse(&text) else {
                continue;
            };
            if one.kind.ends_with("notes") {
                for note in part.children() {
                    let name = format!("{}Reference", note.name());
                    let content = self.contents(note);
                    self.notes
                        .insert((name, note.attribute("id").unwrap_or_default()), content);
                }
                continue;
            }
            let mut content = self.contents(&part);
            // The number of whichever page was laid out last says nothing.
            content.retain(|block| {
                blocks::text(std::slice::from_ref(block))
                    .trim()
                    .parse::<u32>()
                    .is_err()
            });
            let text = blocks::text(&content);
            if !seen.contains(&text) {
                seen.push(text);
                margins[usize::from(one.kind == "footer")].extend(content);
            }
        }
        Ok(margins)
    }

    fn contents(&mut self, parent: &Tree<'_>) -> Vec<Block> {
        parent
            .children()
            .flat_map(|child| self.block(child))
            .collect()
    }

    fn block(&mut self, element: &Tree<'_>) -> Vec<Block> {
        match element.name() {
            "p" => self.paragraph(element),
            "tbl" => vec![Block::Table(self.table(element))],
            "altChunk" => vec![Block::text(placeholder("embedded document", ""))],
            "AlternateContent" => chosen(element)
                .map(|form| self.contents(form))
                .unwrap_or_default(),
            "del" | "moveFrom" | "sdtPr" => Vec::new(),
            _ => self.contents(element),
        }
    }

    fn table(&mut self, table: &Tree<'_>) -> Rows {
        // For each column of the grid, the row and index of the cell that may reach further down.
        let (mut rows, mut above) = (Rows::new(), FxHashMap::<usize, (usize, usize)>::default());
        for row in table.descendants("tr") {
            if row.at("trPr/del").is_some() {
                continue;
            }
            let skipped = row
                .at("trPr/gridBefore")
                .and_then(|before| before.number("val"));
            let mut column = skipped.unwrap_or(0).min(64);
            let mut cells = Vec::from_iter((0..column).map(|_| Cell::single(Vec::new())));
            for cell in row.descendants("tc") {
                let span = cell.at("tcPr/gridSpan").and_then(|span| span.number("val"));
                let (columns, mut content) = (span.unwrap_or(1).clamp(1, 64), self.contents(cell));
                if switch(row, "trPr/hidden") == Some(true)
                    && !blocks::text(&content).contains("[hidden")
                {
                    content
                        .iter_mut()
                        .for_each(|block| block.rewrite(&inline::hidden));
                }
                let goes_on = cell
                    .at("tcPr/vMerge")
                    .is_some_and(|merge| !merge.is("val", "restart"));
                let first = above.get(&column).filter(|_| goes_on);
                match first.filter(|(row, index)| row + rows[*row][*index].rows == rows.len()) {
                    Some(&(row, index)) => {
                        rows[row][index].rows += 1;
                        rows[row][index].content.extend(content);
                    }
                    None => {
                        above.insert(column, (rows.len(), cells.len()));
                        cells.push(Cell {
                            content,
                            columns,
                            rows: 1,
                        });
                    }
                }
                column += columns;
            }
            rows.push(cells);
        }
        rows
    }

    fn paragraph(&mut self, element: &Tree<'_>) -> Vec<Block> {
        let style_id = element.value("pPr/pStyle");
        let style = self.styles.get(style_id.clone());
        let mut paragraph = Paragraph {
            style,
            ..Paragraph::default()
        };
        self.runs(element, &mut paragraph, style);
        let (text, own) = (paragraph.text.finish(), Properties::of(element).or(style));
        // A paragraph whose end is deleted or hidden runs on into the next, and takes no number.
        let end = element
            .at("pPr")
            .map(Properties::of)
            .unwrap_or_default()
            .or(style);
        let is_gone = ["pPr/rPr/del", "pPr/rPr/moveFrom"]
            .iter()
            .any(|path| element.at(path).is_some())
            || end.look().is_hidden && (text.is_empty() || text.starts_with("[hidden"))
            || text.is_empty() && element.at("pPr/sectPr").is_some();
        let marker = (!is_gone)
            .then(|| self.lists.next(own, &style_id))
            .flatten();
        paragraph
            .attached
            .insert(0, Block::paragraph(own.heading(), marker, text));
        paragraph.attached
    }

    /// `properties` are those of the run that `parent` is or lies in.
    fn runs(&mut self, parent: &Tree<'_>, paragraph: &mut Paragraph, properties: Properties) {
        let look = properties.look();
        for child in parent.children() {
            let text = &mut paragraph.text;
            match child.name() {
                "r" => {
                    let style = self.styles.get(child.value("rPr/rStyle"));
                    self.runs(
                        child,
                        paragraph,
                        Properties::of(child).or(style).or(paragraph.style),
                    );
                }
                "fldChar" => self.field(child, text, look),
                "instrText" => {
                    if let Some(Some(instruction)) = self.fields.last_mut() {
                        *instruction += &child.text();
                    }
                }
                // The reading over an ideograph would split its word.
                "pPr" | "rPr" | "sdtPr" | "del" | "moveFrom" | "rt" => {}
                "t" if self.fields.iter().any(Option::is_some) => {}
                "t" => text.push(&in_font(&child.text(), properties.font()), look),
                "tab" | "ptab" => text.mark("\t", look),
                "br" | "cr" => text.mark("\n", look),
                "noBreakHyphen" => text.push("-", look),
                "sym" => text.push(&symbol(child).unwrap_or_default(), look),
                name @ ("footnoteReference" | "endnoteReference") => {
                    let key = (name.into(), child.attribute("id").unwrap_or_default());
                    if let Some(note) = self.notes.remove(&key) {
                        text.mark(&self.footnotes.add(&note), look);
                    }
                }
                "oMath" => text.mark(&equations::read(child), look),
                "drawing" | "pict" | "object" => self.drawing(child, paragraph, look),
                "AlternateContent" => {
                    chosen(child).inspect(|form| self.runs(form, paragraph, properties));
                }
                name => {
                    let target = child.attribute("id").filter(|_| name == "hyperlink");
                    (target.and_then(|id| self.related.get(&id)))
                        .inspect(|one| text.link(&one.part));
                    self.runs(child, paragraph, properties);
                }
            }
        }
    }

    fn field(&mut self, edge: &Tree<'_>, text: &mut Inline, look: Look) {
        if edge.is("fldCharType", "begin") {
            self.fields.push(Some(String::new()));
            if let Some(tick) = edge.at("ffData/checkBox") {
                let state = switch(tick, "checked").or(switch(tick, "default"));
                text.mark(check_box(state == Some(true)), look);
            } else if let Some(list) = edge.at("ffData/ddList") {
                let index = list
                    .at("result")
                    .or(list.at("default"))
                    .and_then(|one| one.number("val"));
                let entry = list.all("listEntry").nth(index.unwrap_or(0));
                text.push(
                    &entry
                        .and_then(|one| one.attribute("val"))
                        .unwrap_or_default(),
                    look,
                );
            }
            return;
        }
        let instruction = self
            .fields
            .last_mut()
            .and_then(Option::take)
            .unwrap_or_default();
        if let Some(rest) = instruction.trim().strip_prefix("HYPERLINK") {
            text.link(rest.split('"').nth(1).unwrap_or_default());
        }
        if edge.is("fldCharType", "end") {
            self.fields.pop();
        }
    }

    fn drawing(&mut self, drawing: &Tree<'_>, paragraph: &mut Paragraph, look: Look) {
        let (mut inner, outer_fields) = (Vec::new(), std::mem::take(&mut self.fields));
        for text_box in drawing.descendants("txbxContent") {
            inner.extend(self.contents(text_box));
        }
        self.fields = outer_fields;
        for (name, attribute) in [("chart", "id"), ("relIds", "dm")] {
            let ids = drawing
                .descendants(name)
                .into_iter()
                .filter_map(|one| one.attribute(attribute));
            for one in ids.filter_map(|id| self.related.get(&id)) {
                inner.extend(self.package.embedded(one));
            }
        }
        inner.extend(
            drawing
                .find("textpath")
                .and_then(|art| art.attribute("string"))
                .map(Block::text),
        );
        let program = drawing
            .find("OLEObject")
            .and_then(|object| object.attribute("ProgID"));
        let description = drawing.find("docPr").and_then(|own| own.attribute("descr"));
        let is_picture = ["blip", "imagedata", "relIds"]
            .iter()
            .any(|name| drawing.find(name).is_some());
        let mark = match program {
            Some(program) if program.starts_with("Equation") => inline::EQUATION.into(),
            Some(program) => placeholder("embedded object", &program),
            None if drawing.find("control").is_some() => placeholder("form control", ""),
            None if is_picture || inner.is_empty() && description.is_some() => {
                inline::figure(&description.unwrap_or_default())
            }
            None => String::new(),
        };
        paragraph.text.mark(&mark, look);
        if look.is_hidden {
            inner
                .iter_mut()
                .for_each(|block| block.rewrite(&inline::hidden));
        }
        paragraph.attached.extend(inner);
    }
}

fn symbol(element: &Tree<'_>) -> Option<String> {
    let code = u32::from_str_radix(&element.attribute("char")?, 16).ok()?;
    let font = element
        .attribute("font")
        .and_then(|name| SymbolFont::named(&name));
    Some(in_font(&char::from_u32(code)?.to_string(), font).into())
}
