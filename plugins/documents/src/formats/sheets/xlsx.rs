//! Excel's XML workbooks.

use std::io::{BufReader, Cursor, Read};

use calamine::{Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use quick_xml::events::Event;
use rustc_hash::FxHashMap;

use super::numbers::Style;
use super::{NumberFormat, Sheet, Value};
use crate::formats::office::Package;
use crate::inline::{Inline, Look, Position};
use crate::symbols::{SymbolFont, in_font};
use crate::table::Area;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Element, Tree, Xml};

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// What all sheets share.
struct Book {
    styles: Vec<(Style, Option<SymbolFont>)>,
    /// The shared strings that have struck, raised or lowered parts, by their number.
    marked_strings: FxHashMap<usize, String>,
    /// Programs that cannot calculate store 0 for each formula, and ask for that on opening.
    awaits_calculation: bool,
}

/// What stands in place of the value that calamine reads.
enum Replacement {
    Marked(String),
    Formula,
}

pub fn read(bytes: &[u8]) -> Result<Vec<Sheet>> {
    let mut package = Package::open(bytes)?;
    let (main, parts) = (
        package.main.clone(),
        package.listed("sheet").unwrap_or_default(),
    );
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
    let settings = package.archive.text(&main)?.unwrap_or_default();
    let book = Book {
        styles: styles(&package.related(&main, "styles")?),
        marked_strings: marked_strings(
            &package.related(&main, "sharedStrings").unwrap_or_default(),
        )
        .unwrap_or_default(),
        awaits_calculation: Tree::parse(&settings).is_ok_and(|own| {
            own.at("calcPr").and_then(|own| own.flag("fullCalcOnLoad")) == Some(true)
        }),
    };
    let mut sheets = Vec::new();
    for (index, about) in workbook.sheets_metadata().to_vec().into_iter().enumerate() {
        let mut sheet = Sheet::new(about.name);
        sheet.is_hidden = about.visible != SheetVisible::Visible;
        let part = parts.get(index).map_or("", String::as_str);
        if about.typ == SheetType::WorkSheet {
            let replacements = package
                .archive
                .stream(part)
                .map(|part| book.layout(part, &mut sheet));
            let read = book.cells(&mut workbook, replacements.unwrap_or_default(), &mut sheet);
            sheet.damage = read.err().map(|error| error.to_string());
        }
        for drawing in package.relationships(part).unwrap_or_default() {
            if drawing.kind == "drawing" {
                sheet.attached.extend(package.embedded(&drawing));
                for one in package.relationships(&drawing.part).unwrap_or_default() {
                    sheet.attached.extend(package.embedded(&one));
                }
            }
        }
        sheet.attached.extend(package.remarks(part));
        sheets.push(sheet);
    }
    match sheets.iter().find_map(|sheet| sheet.damage.clone()) {
        Some(why) if sheets.iter().all(|sheet| sheet.rows().next().is_none()) => {
            Err(Unreadable::Damaged(why))
        }
        _ => Ok(sheets),
    }
}

fn is_on(font: &Tree<'_>, name: &str) -> bool {
    font.at(name)
        .is_some_and(|own| own.flag("val") != Some(false))
}

fn styles(part: &str) -> Vec<(Style, Option<SymbolFont>)> {
    let Ok(styles) = Tree::parse(part) else {
        return Vec::new();
    };
    let all = |name| Vec::from_iter(styles.at(name).into_iter().flat_map(Tree::children));
    let own = |format: &Tree<'_>| {
        Some((
            format.number("numFmtId")?,
            NumberFormat::parse(&format.attribute("formatCode")?),
        ))
    };
    let (formats, fonts) = (
        FxHashMap::from_iter(all("numFmts").into_iter().filter_map(own)),
        all("fonts"),
    );
    let style = |style: &Tree<'_>| {
        let (id, font) = (
            style.number("numFmtId").unwrap_or(0),
            fonts.get(style.number("fontId").unwrap_or(0)),
        );
        let own = Style {
            format: formats
                .get(&id)
                .cloned()
                .unwrap_or_else(|| NumberFormat::built_in(id as u32)),
            is_struck: font.is_some_and(|font| is_on(font, "strike")),
        };
        (
            own,
            font.and_then(|font| SymbolFont::named(&font.value("name")?)),
        )
    };
    all("cellXfs").into_iter().map(style).collect()
}

fn marked_strings(part: &str) -> Result<FxHashMap<usize, String>> {
    let mut marked = FxHashMap::default();
    if !["vertAlign", "strike", "Symbol", "Wingdings"]
        .iter()
        .any(|sign| part.contains(sign))
    {
        return Ok(marked);
    }
    let ((mut xml, root), mut number) = (Xml::open(part)?, 0);
    while let Some(element) = xml.element_in(&root)? {
        let (string, mut text) = (xml.tree(element)?, Inline::default());
        for run in string.all("r") {
            let look = Look {
                is_struck: is_on(run, "rPr/strike"),
                position: Position::named(&run.value("rPr/vertAlign").unwrap_or_default()),
                is_hidden: false,
            };
            let font = run
                .value("rPr/rFont")
                .and_then(|name| SymbolFont::named(&name));
            text.push(&in_font(&run.text(), font), look);
        }
        let text = text.finish();
        marked.extend(
            (text != String::from_iter(string.all("r").map(Tree::text))).then_some((number, text)),
        );
        number += 1;
    }
    Ok(marked)
}

/// The row and the column of a name such as `B7`, from 0.
fn position(name: &str) -> Option<(usize, usize)> {
    let (letters, digits) = name.split_at(
        name.find(|c: char| c.is_ascii_digit())
            .filter(|at| *at <= 3)?,
    );
    let column = letters
        .bytes()
        .fold(0, |column, letter| column * 26 + usize::from(letter & 0x1f));
    Some((
        digits.parse::<usize>().ok()?.checked_sub(1)?,
        column.checked_sub(1)?,
    ))
}

impl Book {
    /// Reads what calamine leaves out of a sheet, as far as the sheet is sound.
    fn layout(&self, part: impl Read, sheet: &mut Sheet) -> FxHashMap<(usize, usize), Replacement> {
        let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
        reader.config_mut().expand_empty_elements = true;
        let (mut replacements, mut buffer, mut value) =
            (FxHashMap::default(), Vec::new(), String::new());
        let (mut row, mut cell) = (0, None::<Element<'static>>);
        let (mut has_formula, mut is_in_value) = (false, false);
        while let Ok(event) = reader.read_event_into(&mut buffer) {
            match event {
                Event::Start(start) => {
                    let element = Element::from(start);
                    let is_hidden = || element.flag("hidden") == Some(true);
                    is_in_value = element.name() == "v";
                    match element.name() {
                        "row" => {
                            row = element.number("r").unwrap_or(row + 1).max(1);
                            sheet
                                .hidden_rows
                                .extend(is_hidden().then_some(row - 1..row));
                        }
                        "col" if is_hidden() => {
                            let ends = element.number("min").zip(element.number("max"));
                            sheet
                                .hidden_columns
                                .extend(ends.map(|(first, last)| first.saturating_sub(1)..last));
                        }
                        "mergeCell" => {
                            sheet
                                .merged
                                .extend(element.attribute("ref").and_then(|name| {
                                    let (first, last) = name.split_once(':')?;
                                    let (first, last) = (position(first)?, position(last)?);
                                    Some(Area {
                                        rows: first.0..last.0 + 1,
                                        columns: first.1..last.1 + 1,
                                    })
                                }))
                        }
                        "f" => has_formula = true,
                        "c" => cell = Some(element.into_owned()),
                        _ => {}
                    }
                }
                Event::Text(text) if is_in_value => value += &text,
                Event::End(end) if end.local_name().into_inner() == "c" => {
                    let replacement = cell.take().and_then(|cell| {
                        let replacement = self.replacement(&cell, has_formula, value.trim())?;
                        Some((position(&cell.attribute("r")?)?, replacement))
                    });
                    replacements.extend(replacement);
                    (has_formula, is_in_value) = (false, false);
                    value.clear();
                }
                Event::Eof => break,
                _ => {}
            }
            buffer.clear();
        }
        replacements
    }

    fn replacement(
        &self,
        cell: &Element<'_>,
        has_formula: bool,
        value: &str,
    ) -> Option<Replacement> {
        if has_formula {
            let is_missing =
                value.is_empty() && !cell.is("t", "str") || value == "0" && self.awaits_calculation;
            return is_missing.then_some(Replacement::Formula);
        }
        let marked = (!self.marked_strings.is_empty())
            .then(|| self.marked_strings.get(&value.parse().ok()?))??;
        cell.is("t", "s")
            .then(|| Replacement::Marked(marked.clone()))
    }

    fn cells(
        &self,
        workbook: &mut Workbook<'_>,
        replacements: FxHashMap<(usize, usize), Replacement>,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), XlsxError> {
        let (is_1904, mut formulas, plain) = (
            workbook.has_1904_epoch(),
            FxHashMap::default(),
            (Style::default(), None),
        );
        let at = |(row, column): (u32, u32)| (row as usize, column as usize);
        if replacements
            .values()
            .any(|one| matches!(one, Replacement::Formula))
        {
            let mut reader = workbook.worksheet_cells_reader(&sheet.name)?;
            while let Some(cell) = reader.next_formula()? {
                if replacements.contains_key(&at(cell.get_position())) {
                    formulas.insert(at(cell.get_position()), format!("={}", cell.get_value()));
                }
            }
        }
        let mut reader = workbook.worksheet_cells_reader(&sheet.name)?;
        while !sheet.is_full()
            && let Some((cell, style)) = reader.next_cell_with_style_id()?
        {
            let (position, (style, font)) = (
                at(cell.get_position()),
                self.styles.get(style).unwrap_or(&plain),
            );
            match replacements.get(&position) {
                Some(Replacement::Marked(text)) => sheet.push(position, text, Value::Text, false),
                Some(Replacement::Formula) => {
                    sheet.push(
                        position,
                        formulas.get(&position).map_or("=", String::as_str),
                        Value::Missing,
                        style.is_struck,
                    );
                }
                None => {
                    let (shown, value) = style.format.cell(cell.get_value(), is_1904);
                    sheet.push(
                        position,
                        &in_font(&shown, font.filter(|_| value == Value::Text)),
                        value,
                        style.is_struck,
                    );
                }
            }
        }
        Ok(())
    }
}
