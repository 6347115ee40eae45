//! OpenDocument's paragraphs, lists, tables and frames.

use rustc_hash::FxHashMap;

use super::styles::{Appearance, OUTLINE, Styles};
use crate::blocks::{self, Block, Footnotes, Marker, Rows};
use crate::inline::{self, Inline, check_box, placeholder};
use crate::numbering::Counter;
use crate::symbols::in_font;
use crate::table::Cell;
use crate::xml::{Branch, Tree};

/// In text, a cell or a space that is repeated more often only fills up the rest.
const MOST_REPEATS: usize = 64;

#[derive(Default)]
pub struct Reader {
    pub styles: Styles,
    pub footnotes: Footnotes,
    /// The headers and the footers.
    pub margins: [Vec<Block>; 2],
    /// What each form control shows, by its id.
    controls: FxHashMap<String, String>,
    counters: Vec<Counter>,
    /// The index of a counter, by the id of its list, and by the name of the last list's style.
    lists: FxHashMap<String, usize>,
    outline: Counter,
}

/// The list that is being read.
#[derive(Clone)]
struct List {
    style: Option<String>,
    counter: usize,
    depth: usize,
}

impl Reader {
    pub fn read_margins(&mut self, styles: &Tree<'_>) {
        for (index, name) in ["header", "footer"].into_iter().enumerate() {
            for margin in styles
                .descendants(name)
                .into_iter()
                .filter(|one| one.flag("display") != Some(false))
            {
                let content = self.contents(margin);
                if !blocks::text(&self.margins[index]).contains(&blocks::text(&content)) {
                    self.margins[index].extend(content);
                }
            }
        }
    }

    pub fn contents(&mut self, parent: &Tree<'_>) -> Vec<Block> {
        parent
            .children()
            .flat_map(|child| self.block(child))
            .collect()
    }

    pub fn block(&mut self, element: &Tree<'_>) -> Vec<Block> {
        match element.name() {
            "p" => self.paragraph(element, None),
            "h" => {
                let depth = element
                    .number("outline-level")
                    .unwrap_or(1)
                    .saturating_sub(1);
                let is_counted = element.flag("is-list-header") != Some(true)
                    && self
                        .styles
                        .list_of(element)
                        .is_none_or(|list| !list.is_empty());
                let style = self.styles.lists.get(OUTLINE).filter(|_| is_counted);
                let label = style.and_then(|style| self.outline.next(&style.levels, depth));
                self.paragraph(element, label.is_some().then_some(Marker { depth, label }))
            }
            "list" => self.list(element, None),
            "table" => vec![Block::Table(self.table(element))],
            "frame" => self.frame(element),
            "annotation" => {
                let text = blocks::text(&self.contents(element));
                vec![Block::text(format!("Comment: {text}"))]
            }
            "forms" => {
                self.read_controls(element);
                Vec::new()
            }
            "tracked-changes" => Vec::new(),
            name if name.ends_with("-source") => Vec::new(),
            name => {
                let mut content = self.contents(element);
                if name == "section" && self.styles.hides(element) {
                    content
                        .iter_mut()
                        .for_each(|block| block.rewrite(&inline::hidden));
                }
                content
            }
        }
    }

    fn read_controls(&mut self, parent: &Tree<'_>) {
        for control in parent.children() {
            let attribute = |name| control.attribute(name).unwrap_or_default();
            let shown = match control.name() {
                "checkbox" | "radio" => {
                    let is_ticked = control.is("current-state", "checked")
                        || control.is("current-selected", "true");
                    format!("{} {}", check_box(is_ticked), attribute("label"))
                }
                "password" => continue,
                _ => attribute("current-value"),
            };
            self.controls.insert(attribute("id"), shown);
            self.read_controls(control);
        }
    }

    fn frame(&mut self, frame: &Tree<'_>) -> Vec<Block> {
        if frame.at("text-box").or(frame.at("table")).is_some() {
            return self.contents(frame);
        }
        let description = frame
            .at("desc")
            .or(frame.at("title"))
            .map(Tree::text)
            .unwrap_or_default();
        vec![Block::text(
            match frame.at("object").or(frame.at("object-ole")) {
                Some(_) => placeholder("embedded object", &description),
                None => inline::figure(&description),
            },
        )]
    }

    fn list(&mut self, element: &Tree<'_>, outer: Option<&List>) -> Vec<Block> {
        let mut list = match outer {
            Some(outer) => List {
                depth: outer.depth + 1,
                ..outer.clone()
            },
            None => self.start_list(element),
        };
        list.style = element.attribute("style-name").or(list.style);
        let mut blocks = Vec::new();
        for item in element.children() {
            if let Some(start) = item.number("start-value") {
                self.counters[list.counter].restart(list.depth, start as u32);
            }
            for (index, child) in item
                .children()
                .filter(|one| one.name() != "soft-page-break")
                .enumerate()
            {
                blocks.extend(match child.name() {
                    "list" => self.list(child, Some(&list)),
                    "p" | "h" if index == 0 && item.name() == "list-item" => {
                        let marker = self.marker(&list, child);
                        self.paragraph(child, marker)
                    }
                    "h" => self.paragraph(child, None),
                    _ => self.block(child),
                });
            }
        }
        blocks
    }

    fn start_list(&mut self, element: &Tree<'_>) -> List {
        let style = element.attribute("style-name");
        let earlier = (element.attribute("continue-list")).or(style
            .clone()
            .filter(|_| element.flag("continue-numbering") == Some(true)));
        let counter = earlier
            .and_then(|name| self.lists.get(&name).copied())
            .unwrap_or_else(|| {
                self.counters.push(Counter::default());
                self.counters.len() - 1
            });
        let names = [element.attribute("id"), style.clone()]
            .into_iter()
            .flatten();
        self.lists.extend(names.map(|name| (name, counter)));
        List {
            style,
            counter,
            depth: 0,
        }
    }

    fn marker(&mut self, list: &List, paragraph: &Tree<'_>) -> Option<Marker> {
        let (depth, name) = (
            list.depth,
            list.style
                .clone()
                .or_else(|| self.styles.list_of(paragraph)),
        );
        let Some(style) = name.and_then(|name| self.styles.lists.get(&name)) else {
            return Some(Marker::bullet(depth, ""));
        };
        match self.counters[list.counter].next(&style.levels, depth) {
            None => Some(Marker::bullet(depth, style.bullets.get(depth)?)),
            Some(label) if label.trim().is_empty() => None,
            label => Some(Marker { depth, label }),
        }
    }

    fn table(&mut self, table: &Tree<'_>) -> Rows {
        let mut rows = Rows::new();
        for row in table.descendants("table-row") {
            let mut cells = Vec::new();
            for cell in row.all("table-cell") {
                let count = |name| cell.number(name).unwrap_or(1);
                let repeats = if cell.find("table").is_some() {
                    1
                } else {
                    count("number-columns-repeated")
                };
                for _ in 0..repeats.min(MOST_REPEATS) {
                    let (columns, rows) = (
                        count("number-columns-spanned"),
                        count("number-rows-spanned"),
                    );
                    cells.push(Cell {
                        content: self.contents(cell),
                        columns,
                        rows,
                    });
                }
            }
            rows.push(cells);
        }
        rows
    }

    fn paragraph(&mut self, element: &Tree<'_>, marker: Option<Marker>) -> Vec<Block> {
        let (mut text, mut attached) = (Inline::default(), Vec::new());
        self.runs(element, &mut text, &mut attached, Appearance::default());
        let heading = (element.name() == "h").then(|| element.number("outline-level").unwrap_or(1));
        attached.insert(0, Block::paragraph(heading, marker, text.finish()));
        attached
    }

    fn runs(
        &mut self,
        parent: &Tree<'_>,
        text: &mut Inline,
        attached: &mut Vec<Block>,
        outer: Appearance,
    ) {
        let appearance @ (look, font) = self.styles.appearance(parent, outer);
        for branch in &parent.branches {
            let element = match branch {
                Branch::Element(element) => element,
                Branch::Text(words) => {
                    text.push(&in_font(&words.replace(['\n', '\r'], " "), font), look);
                    continue;
                }
            };
            match element.name() {
                "s" => text.push(" ", look),
                "tab" => text.mark("\t", look),
                "line-break" => text.mark("\n", look),
                "ruby-text" | "number" | "page-number" => {}
                "note" => {
                    let content = element.at("note-body").map(|body| self.contents(body));
                    text.mark(&self.footnotes.add(&content.unwrap_or_default()), look);
                }
                "hidden-text" if element.flag("is-hidden") == Some(true) => {
                    text.mark(
                        &inline::hidden(&element.attribute("string-value").unwrap_or_default()),
                        look,
                    );
                }
                "control" => {
                    let shown = element
                        .attribute("control")
                        .and_then(|id| self.controls.get(&id));
                    text.mark(shown.map_or("", String::as_str), look);
                }
                "fieldmark"
                    if element
                        .attribute("type")
                        .is_some_and(|kind| kind.ends_with("CHECKBOX")) =>
                {
                    let is_ticked = element
                        .children()
                        .any(|one| one.is("name", "Checkbox_Checked") && one.is("value", "true"));
                    text.mark(check_box(is_ticked), look);
                }
                "frame" if element.at("text-box").is_none() => {
                    text.mark(&blocks::text(&self.frame(element)), look)
                }
                name if name == "annotation" || element.prefix() == Some("draw") => {
                    attached.extend(self.block(element))
                }
                _ => {
                    text.link(&element.attribute("href").unwrap_or_default());
                    self.runs(element, text, attached, appearance);
                }
            }
        }
    }
}
