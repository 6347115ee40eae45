//! What a file says of its own structure: the tags of its headings and tables, and its bookmarks.

use hayro_syntax::Pdf;
use hayro_syntax::object::dict::keys::{
    A, D, DEST, FIRST, K, MCID, NEXT, OUTLINES, PG, ROLE_MAP, S, STRUCT_TREE_ROOT, TITLE,
};
use hayro_syntax::object::{self, Array, Dict, Name, Object, ObjectIdentifier};
use rustc_hash::FxHashMap;

use super::strings;
use crate::table::Cell;

const MAX_DEPTH: usize = 40;
/// Elements may refer to each other in a circle.
const MOST_ELEMENTS: usize = 500_000;
const MOST_BOOKMARKS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tag {
    Heading(u8),
    /// Each cell of the file has its own number.
    Cell(u32),
}

/// The numbers of a table's cells.
pub type TaggedRows = Vec<Vec<Cell<u32>>>;

#[derive(Default)]
pub struct PageTags {
    by_content: FxHashMap<u32, Tag>,
    /// The rows of each table that start on this page.
    pub tables: Vec<TaggedRows>,
}

impl PageTags {
    pub fn of(&self, marked_content: u32) -> Option<Tag> {
        self.by_content.get(&marked_content).copied()
    }
}

#[derive(Default)]
struct Walk<'a> {
    pages: FxHashMap<ObjectIdentifier, PageTags>,
    roles: Dict<'a>,
    elements: usize,
    cells: u32,
    /// The page of the first content since this was last cleared.
    first_page: Option<ObjectIdentifier>,
    row: Vec<Cell<u32>>,
    rows: Vec<(ObjectIdentifier, Vec<Cell<u32>>)>,
}

fn catalog(pdf: &Pdf) -> Option<Dict<'_>> {
    pdf.xref().get(pdf.xref().root_id())
}

/// By the page's object.
pub fn read(pdf: &Pdf) -> FxHashMap<ObjectIdentifier, PageTags> {
    let mut walk = Walk::default();
    if let Some(root) = catalog(pdf).and_then(|catalog| catalog.get::<Dict<'_>>(STRUCT_TREE_ROOT)) {
        walk.roles = root.get(ROLE_MAP).unwrap_or_default();
        walk.element(&root, None, None, 0);
    }
    walk.pages
}

impl<'a> Walk<'a> {
    fn visit(
        &mut self,
        kid: Object<'a>,
        page: Option<ObjectIdentifier>,
        tag: Option<Tag>,
        depth: usize,
    ) {
        self.elements += 1;
        match kid {
            _ if depth > MAX_DEPTH || self.elements > MOST_ELEMENTS => {}
            Object::Array(kids) => kids
                .iter::<Object<'a>>()
                .for_each(|kid| self.visit(kid, page, tag, depth + 1)),
            Object::Number(id) => self.content(id.as_i64() as u32, page, tag),
            Object::Dict(element) => {
                let page = element.get_ref(PG).map(ObjectIdentifier::from).or(page);
                match element.get::<u32>(MCID) {
                    Some(id) => self.content(id, page, tag),
                    None => self.element(&element, page, tag, depth),
                }
            }
            _ => {}
        }
    }

    fn content(&mut self, id: u32, page: Option<ObjectIdentifier>, tag: Option<Tag>) {
        if let Some((page, tag)) = page.zip(tag) {
            self.first_page.get_or_insert(page);
            self.pages
                .entry(page)
                .or_default()
                .by_content
                .insert(id, tag);
        }
    }

    fn element(
        &mut self,
        element: &Dict<'a>,
        page: Option<ObjectIdentifier>,
        outer: Option<Tag>,
        depth: usize,
    ) {
        let own = element.get::<Name<'_>>(S);
        let role = own
            .as_ref()
            .and_then(|own| self.roles.get::<Name<'_>>(own))
            .or(own);
        // A table in a cell is a part of that cell's text.
        let role = role
            .as_ref()
            .filter(|_| outer.is_none())
            .map_or("", Name::as_str);
        let tag = match role.as_bytes() {
            [b'H', level @ b'1'..=b'6'] => Some(Tag::Heading(level - b'0')),
            b"TD" | b"TH" => {
                self.cells += 1;
                let attributes = element
                    .get::<Vec<Dict<'_>>>(A)
                    .or_else(|| Some(vec![element.get(A)?]))
                    .unwrap_or_default();
                let span = |key: &[u8]| attributes.iter().find_map(|own| own.get(key)).unwrap_or(1);
                self.row.push(Cell {
                    content: self.cells,
                    columns: span(b"ColSpan"),
                    rows: span(b"RowSpan"),
                });
                Some(Tag::Cell(self.cells))
            }
            _ => outer,
        };
        if role == "TR" {
            (self.first_page, self.row) = (None, Vec::new());
        }
        if let Some(kids) = element.get(K) {
            self.visit(kids, page, tag, depth + 1);
        }
        match role {
            "TR" => self.rows.extend(
                self.first_page
                    .map(|page| (page, std::mem::take(&mut self.row))),
            ),
            "Table" => {
                let mut last = None;
                for (page, row) in self.rows.drain(..) {
                    let tables = &mut self.pages.entry(page).or_default().tables;
                    match tables.last_mut().filter(|_| last == Some(page)) {
                        Some(table) => table.push(row),
                        None => tables.push(vec![row]),
                    }
                    last = Some(page);
                }
            }
            _ => {}
        }
    }
}

pub struct Bookmark {
    pub level: usize,
    /// None if it leads there by a name.
    pub page: Option<ObjectIdentifier>,
}

/// By the `letters` of their titles.
pub fn bookmarks(pdf: &Pdf) -> FxHashMap<String, Vec<Bookmark>> {
    let (mut all, mut count) = (FxHashMap::<String, Vec<Bookmark>>::default(), 0);
    let first =
        catalog(pdf).and_then(|catalog| catalog.get::<Dict<'_>>(OUTLINES)?.get::<Dict<'_>>(FIRST));
    let mut open = Vec::from_iter(first.map(|item| (item, 1)));
    while count < MOST_BOOKMARKS
        && let Some((item, level)) = open.pop()
    {
        count += 1;
        open.extend(item.get(NEXT).map(|next| (next, level)));
        open.extend(item.get(FIRST).map(|first| (first, level + 1)));
        let target = item
            .get::<Array<'_>>(DEST)
            .or_else(|| item.get::<Dict<'_>>(A)?.get(D));
        let page = target
            .and_then(|target| target.raw_iter().next()?.as_obj_ref())
            .map(ObjectIdentifier::from);
        let title = item
            .get::<object::String<'_>>(TITLE)
            .map(|title| letters(&strings::decode(&title)));
        if let Some(title) = title.filter(|title| !title.is_empty()) {
            all.entry(title).or_default().push(Bookmark { level, page });
        }
    }
    all
}

/// A heading and its bookmark may differ in case, in spacing and in having a number.
pub fn letters(text: &str) -> String {
    let words = text.trim_start_matches(|c: char| !c.is_alphabetic());
    words
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
