//! Word's styles, as far as they change what text means.

use rustc_hash::FxHashMap;

use crate::inline::{Look, Position};
use crate::symbols::SymbolFont;
use crate::xml::Tree;

/// A style that is based on itself must not be followed for ever.
const LONGEST_CHAIN: usize = 20;

/// The properties that a style, a paragraph or a run sets. The others are inherited.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    is_struck: Option<bool>,
    is_hidden: Option<bool>,
    position: Option<Position>,
    font: Option<Option<SymbolFont>>,
    /// From 0, where 9 stands for body text.
    outline_level: Option<usize>,
    pub list: Option<usize>,
    pub depth: Option<usize>,
}

/// Whether a property such as `<w:strike/>` is on, if it is set.
pub fn switch(parent: &Tree<'_>, path: &str) -> Option<bool> {
    Some(parent.at(path)?.flag("val").unwrap_or(true))
}

impl Properties {
    pub fn of(owner: &Tree<'_>) -> Self {
        let number = |path| owner.at(path)?.number("val");
        let strikes = ["rPr/strike", "rPr/dstrike"].map(|path| switch(owner, path));
        // Text that is moved up by three points or more is a superscript in all but name.
        let raised = owner
            .value("rPr/position")
            .and_then(|by| by.parse::<i32>().ok());
        let raised = raised.filter(|by| *by >= 6 && owner.text().trim().len() <= 3);
        Self {
            is_struck: strikes.into_iter().flatten().reduce(|a, b| a || b),
            is_hidden: switch(owner, "rPr/vanish"),
            position: (owner
                .value("rPr/vertAlign")
                .map(|name| Position::named(&name)))
            .or(raised.map(|_| Position::Superscript)),
            font: (owner
                .at("rPr/rFonts")
                .and_then(|fonts| fonts.attribute("ascii")))
            .map(|name| SymbolFont::named(&name)),
            outline_level: number("pPr/outlineLvl"),
            list: number("pPr/numPr/numId"),
            depth: number("pPr/numPr/ilvl"),
        }
    }

    pub fn or(self, inherited: Self) -> Self {
        Self {
            is_struck: self.is_struck.or(inherited.is_struck),
            is_hidden: self.is_hidden.or(inherited.is_hidden),
            position: self.position.or(inherited.position),
            font: self.font.or(inherited.font),
            outline_level: self.outline_level.or(inherited.outline_level),
            list: self.list.or(inherited.list),
            depth: self.depth.or(inherited.depth),
        }
    }

    pub fn look(self) -> Look {
        Look {
            is_struck: self.is_struck == Some(true),
            is_hidden: self.is_hidden == Some(true),
            position: self.position.unwrap_or_default(),
        }
    }

    pub fn font(self) -> Option<SymbolFont> {
        self.font.flatten()
    }

    pub fn heading(self) -> Option<usize> {
        self.outline_level
            .filter(|level| *level < 9)
            .map(|level| level + 1)
    }
}

/// By id, each with the id of the style that it is based on.
#[derive(Default)]
pub struct Styles(FxHashMap<String, (Properties, Option<String>)>);

impl Styles {
    pub fn read(part: &str) -> Self {
        let Ok(styles) = Tree::parse(part) else {
            return Self::default();
        };
        let style = |style: &Tree<'_>| {
            let mut own = Properties::of(style);
            own.outline_level = own
                .outline_level
                .or_else(|| level_by_name(&style.value("name")?));
            Some((style.attribute("styleId")?, (own, style.value("basedOn"))))
        };
        Self(styles.all("style").filter_map(style).collect())
    }

    /// With all that it inherits.
    pub fn get(&self, id: Option<String>) -> Properties {
        let Some(id) = id else {
            return Properties::default();
        };
        let Some(first) = self.0.get(&id) else {
            let outline_level = level_by_name(&id);
            return Properties {
                outline_level,
                ..Properties::default()
            };
        };
        let chain = std::iter::successors(Some(first), |(_, base)| self.0.get(base.as_ref()?));
        (chain.take(LONGEST_CHAIN)).fold(Properties::default(), |own, (base, _)| own.or(*base))
    }
}

/// Word knows its built-in headings by their English names.
fn level_by_name(name: &str) -> Option<usize> {
    match name.to_lowercase().as_str() {
        "title" => Some(0),
        name => name
            .strip_prefix("heading")?
            .trim()
            .parse::<usize>()
            .ok()?
            .checked_sub(1),
    }
}
