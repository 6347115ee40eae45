//! Rich Text Format. The crates for it read neither tables nor East Asian code pages.
//!
//! `tokens` splits the file, the reader here follows its groups and their formatting, and `body` makes
//! blocks of the paragraphs and cells.

mod body;
mod fonts;
mod tokens;

use rustc_hash::FxHashMap;

use crate::blocks::{self, Block, Footnotes};
use crate::inline::{self, Look, Position, check_box, placeholder};
use crate::parsed::Parsed;
use crate::symbols::in_font;
use crate::unreadable::{Result, Unreadable};
use crate::xml::MAX_DEPTH;
use body::{Body, CellDefinition};
use fonts::Fonts;
use tokens::{Token, tokens};

/// The groups after `\*` that are read. Any other is passed over, as the format asks.
const KNOWN_EXTENSIONS: [&str; 8] = [
    "fldinst",
    "formfield",
    "footnote",
    "annotation",
    "nesttableprops",
    "shpinst",
    "shppict",
    "listtext",
];
/// Tables nest no deeper than this.
const MOST_NESTING: i32 = 16;

/// Where the text of a group goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Destination {
    #[default]
    Text,
    Label,
    FontNames,
    StyleNames,
    Instruction,
    /// It has no text, but a group in it may have.
    Wrapper,
    Nowhere,
}

#[derive(Clone, Copy, Default)]
struct Group {
    destination: Destination,
    look: Look,
    is_deleted: bool,
    is_in_field: bool,
    font: i32,
    /// How many characters after a `\u` repeat it for older programs.
    fallback_length: usize,
    style: i32,
    outline_level: Option<usize>,
    depth: usize,
    nesting: usize,
}

/// A body that is read inside another, until its group ends.
struct Aside {
    outer: Body,
    groups: usize,
    word: &'static str,
}

#[derive(Default)]
struct Reader {
    group: Group,
    outer_groups: Vec<Group>,
    body: Body,
    asides: Vec<Aside>,
    footnotes: Footnotes,
    /// The headers, footers, text boxes and comments.
    attached: Vec<Block>,
    fonts: Fonts,
    default_font: i32,
    style_names: FxHashMap<i32, String>,
    bytes: Vec<u8>,
    surrogate: Option<u16>,
    to_skip: usize,
    is_extension: bool,
    cells: Vec<CellDefinition>,
    /// Those of the outer row, while a nested row is being defined.
    outer_cells: Vec<CellDefinition>,
    cell: CellDefinition,
    instruction: String,
    /// The state of the check box that is being read, and its default.
    tick: (Option<i32>, Option<i32>),
}

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut reader = Reader::default();
    reader.group.fallback_length = 1;
    for token in tokens(bytes) {
        reader.take(token);
        if reader.outer_groups.len() > MAX_DEPTH {
            return Err(Unreadable::too_deep());
        }
    }
    let mut parsed = Parsed::default();
    if !reader.outer_groups.is_empty() {
        parsed.warn("it is damaged: its end is missing");
    }
    while !reader.outer_groups.is_empty() {
        reader.take(Token::Close);
    }
    blocks::write(reader.body.finish(), &mut parsed);
    blocks::write(reader.attached, &mut parsed);
    reader.footnotes.write(&mut parsed);
    Ok(parsed)
}

impl Reader {
    fn take(&mut self, token: Token<'_>) {
        if self.to_skip > 0 && matches!(token, Token::Byte(_)) {
            self.to_skip -= 1;
            return;
        }
        if !matches!(token, Token::Byte(_)) && !self.bytes.is_empty() {
            let bytes = std::mem::take(&mut self.bytes);
            let is_name = matches!(
                self.group.destination,
                Destination::FontNames | Destination::StyleNames
            );
            self.text(&if is_name {
                String::from_utf8_lossy(&bytes).into()
            } else {
                self.fonts.decode(&bytes, self.group.font)
            });
        }
        match token {
            Token::Open => self.outer_groups.push(self.group),
            Token::Close => self.close(),
            _ if self.group.destination == Destination::Nowhere => {}
            Token::Byte(byte) => self.bytes.push(byte),
            Token::Word(word, number) => {
                self.to_skip = 0;
                if std::mem::replace(&mut self.is_extension, word == "*")
                    && !KNOWN_EXTENSIONS.contains(&word)
                {
                    self.group.destination = Destination::Nowhere;
                } else if !(self.destination(word)
                    || self.formatting(word, number)
                    || self.structure(word, number))
                {
                    self.character(word, number);
                }
            }
        }
    }

    fn text(&mut self, text: &str) {
        let Group {
            destination,
            look,
            font,
            style,
            ..
        } = self.group;
        match destination {
            _ if self.group.is_deleted => {}
            Destination::Text => self.body.text.push(text, look),
            Destination::Label => self.body.label += text,
            Destination::FontNames => self.fonts.all.entry(font).or_default().name += text,
            Destination::StyleNames => *self.style_names.entry(style).or_default() += text,
            Destination::Instruction => self.instruction += text,
            Destination::Wrapper | Destination::Nowhere => {}
        }
    }

    fn mark(&mut self, mark: &str) {
        if !self.group.is_deleted {
            self.body.text.mark(mark, self.group.look);
        }
    }

    fn close(&mut self) {
        (self.group, self.to_skip) = (self.outer_groups.pop().unwrap_or(self.group), 0);
        if !self.instruction.is_empty() && !self.group.is_in_field {
            self.end_instruction();
        }
        let Some(aside) = self
            .asides
            .pop_if(|aside| aside.groups > self.outer_groups.len())
        else {
            return;
        };
        let content = std::mem::replace(&mut self.body, aside.outer).finish();
        let text = blocks::text(&content);
        match aside.word {
            "footnote" => {
                let mark = self.footnotes.add(&content);
                self.mark(&mark);
            }
            "annotation" => self.attached.push(Block::text(format!("Comment: {text}"))),
            "margin"
                if text.trim().parse::<u32>().is_ok()
                    || blocks::text(&self.attached).contains(&text) => {}
            _ => self.attached.extend(content),
        }
    }

    fn end_instruction(&mut self) {
        let (instruction, (state, default)) = (
            std::mem::take(&mut self.instruction),
            std::mem::take(&mut self.tick),
        );
        let mut words = instruction.split_whitespace();
        let quoted = instruction.split('"').nth(1).unwrap_or_default();
        match words.next() {
            Some("HYPERLINK") => self.body.text.link(quoted),
            // 25 stands for a box that nobody has touched.
            Some("FORMCHECKBOX") => self.mark(match (state, default) {
                (None, None) => "[check box whose state was not saved]",
                _ => check_box(state.filter(|state| *state != 25).or(default) == Some(1)),
            }),
            Some("SYMBOL") => {
                let code = words
                    .next()
                    .and_then(|code| char::from_u32(code.parse().ok()?));
                let sign = String::from_iter(code);
                self.mark(&in_font(&sign, crate::symbols::SymbolFont::named(quoted)));
            }
            _ => {}
        }
    }

    fn destination(&mut self, word: &str) -> bool {
        let aside = match word {
            "footnote" => Some("footnote"),
            "annotation" => Some("annotation"),
            "shptxt" => Some("box"),
            "header" | "headerl" | "headerr" | "headerf" | "footer" | "footerl" | "footerr"
            | "footerf" => Some("margin"),
            _ => None,
        };
        if let Some(word) = aside {
            let (outer, groups) = (std::mem::take(&mut self.body), self.outer_groups.len());
            self.asides.push(Aside {
                outer,
                groups,
                word,
            });
            (self.group.nesting, self.group.look) = (0, Look::default());
        }
        match word {
            "field" => self.group.is_in_field = true,
            "fldrslt" => self.end_instruction(),
            "pict" => self.mark(&inline::figure("")),
            "object" => self.mark(&placeholder("embedded object", "")),
            "mmath" => self.mark(inline::EQUATION),
            _ => {}
        }
        self.group.destination = match word {
            _ if aside.is_some() => Destination::Text,
            "listtext" | "pntext" => Destination::Label,
            "fonttbl" => Destination::FontNames,
            "stylesheet" => Destination::StyleNames,
            "fldinst" => Destination::Instruction,
            "shpinst" | "sp" => Destination::Wrapper,
            "pict" | "object" | "mmath" | "info" | "colortbl" | "nonshppict" | "shprslt"
            | "nonesttables" | "xe" | "tc" => Destination::Nowhere,
            _ => return false,
        };
        true
    }

    fn formatting(&mut self, word: &str, number: Option<i32>) -> bool {
        let (group, is_on, value) = (&mut self.group, number != Some(0), number.unwrap_or(0));
        let count = value.max(0) as usize;
        match word {
            "plain" => {
                (group.look, group.is_deleted, group.font) =
                    (Look::default(), false, self.default_font)
            }
            "strike" | "striked" => group.look.is_struck = is_on,
            "v" => group.look.is_hidden = is_on,
            "deleted" => group.is_deleted = is_on,
            "super" | "up" if is_on => group.look.position = Position::Superscript,
            "sub" | "dn" if is_on => group.look.position = Position::Subscript,
            "nosupersub" | "super" | "sub" | "up" | "dn" => {
                group.look.position = Position::Baseline
            }
            "f" => group.font = value,
            "deff" => (self.default_font, group.font) = (value, value),
            "ansicpg" => self.fonts.code_page = value,
            "fcharset" => {
                self.fonts.all.entry(group.font).or_default().code_page = fonts::code_page(value)
            }
            "uc" => group.fallback_length = count,
            "pard" => {
                (group.style, group.outline_level, group.depth, group.nesting) = (0, None, 0, 0)
            }
            "s" => group.style = value,
            "outlinelevel" => group.outline_level = Some(count),
            "ilvl" => group.depth = count,
            "intbl" => group.nesting = group.nesting.max(1),
            "itap" => group.nesting = value.clamp(0, MOST_NESTING) as usize,
            "ffres" => self.tick.0 = number,
            "ffdefres" => self.tick.1 = Some(value),
            _ => return false,
        }
        true
    }

    fn structure(&mut self, word: &str, number: Option<i32>) -> bool {
        match word {
            _ if self.group.destination != Destination::Text => return false,
            "par" | "sect" if self.group.is_deleted => self.body.label.clear(),
            "par" | "sect" => self.end_paragraph(self.group.nesting),
            "cell" | "nestcell" => {
                self.end_paragraph(if word == "cell" {
                    1
                } else {
                    self.group.nesting.max(2)
                });
                self.body.end_cell();
            }
            "row" => self.body.end_row(&self.cells),
            "nesttableprops" => self.outer_cells = std::mem::take(&mut self.cells),
            "nestrow" => self.body.end_row(&std::mem::replace(
                &mut self.cells,
                std::mem::take(&mut self.outer_cells),
            )),
            "trowd" => self.cells.clear(),
            "clvmrg" => self.cell.joins_above = true,
            "clmrg" => self.cell.joins_left = true,
            "cellx" => self.cells.push(CellDefinition {
                right: number.unwrap_or(0),
                ..std::mem::take(&mut self.cell)
            }),
            _ => return false,
        }
        true
    }

    fn end_paragraph(&mut self, nesting: usize) {
        let name = self
            .style_names
            .get(&self.group.style)
            .map(|name| name.to_lowercase());
        let named = name.and_then(|name| {
            name.trim()
                .strip_prefix("heading ")?
                .trim_end_matches(';')
                .parse()
                .ok()
        });
        let own = self
            .group
            .outline_level
            .filter(|level| *level < 9)
            .map(|level| level + 1);
        self.body
            .end_paragraph(own.or(named), self.group.depth, nesting);
    }

    fn character(&mut self, word: &str, number: Option<i32>) {
        if let ("u", Some(unit)) = (word, number.map(|number| number as u16)) {
            self.to_skip = self.group.fallback_length;
            if (0xd800..0xdc00).contains(&unit) {
                self.surrogate = Some(unit);
                return;
            }
            let text = String::from_utf16_lossy(&Vec::from_iter(
                self.surrogate.take().into_iter().chain([unit]),
            ));
            return self.text(&in_font(&text, self.fonts.symbols(self.group.font)));
        }
        self.text(match word {
            "line" | "page" => "\n",
            "tab" => "\t",
            "~" | "emspace" | "enspace" => " ",
            "_" => "-",
            "emdash" => "—",
            "endash" => "–",
            "bullet" => "•",
            "lquote" => "‘",
            "rquote" => "’",
            "ldblquote" => "“",
            "rdblquote" => "”",
            _ => "",
        });
    }
}
