//! OpenDocument's styles, as far as they change what text means, and its list styles.

use rustc_hash::FxHashMap;

use crate::inline::{Look, Position};
use crate::numbering::{LEVELS, Level, Levels, Numerals};
use crate::symbols::SymbolFont;
use crate::xml::{Element, Tree};

/// A style that is its own parent must not be followed for ever.
const LONGEST_CHAIN: usize = 20;
/// The name under which the numbering of headings is kept among the list styles.
pub const OUTLINE: &str = "";

#[derive(Default)]
struct Style {
    parent: Option<String>,
    is_struck: Option<bool>,
    is_hidden: Option<bool>,
    position: Option<Position>,
    font: Option<Option<SymbolFont>>,
    list: Option<String>,
}

#[derive(Default)]
pub struct ListStyle {
    pub levels: Levels,
    pub bullets: [String; LEVELS],
}

/// How a piece of text looks, and its font if that is one of symbols.
pub type Appearance = (Look, Option<SymbolFont>);

#[derive(Default)]
pub struct Styles {
    all: FxHashMap<String, Style>,
    pub lists: FxHashMap<String, ListStyle>,
}

impl Styles {
    pub fn add(&mut self, group: &Tree<'_>) {
        for element in group.children() {
            let name = element.attribute("name").unwrap_or_default();
            match element.name() {
                "style" => drop(self.all.insert(name, style(element))),
                "list-style" => drop(self.lists.insert(name, list_style(element))),
                "outline-style" => drop(self.lists.insert(OUTLINE.into(), list_style(element))),
                _ => {}
            }
        }
    }

    /// An element's style, and then those that it inherits from.
    fn chain(&self, element: &Element<'_>) -> impl Iterator<Item = &Style> + Clone {
        let own = element
            .attribute("style-name")
            .and_then(|name| self.all.get(&name));
        std::iter::successors(own, |style| self.all.get(style.parent.as_ref()?)).take(LONGEST_CHAIN)
    }

    pub fn appearance(&self, element: &Element<'_>, (outer, font): Appearance) -> Appearance {
        let chain = self.chain(element);
        let look = Look {
            is_struck: chain
                .clone()
                .find_map(|one| one.is_struck)
                .unwrap_or(outer.is_struck),
            is_hidden: chain
                .clone()
                .find_map(|one| one.is_hidden)
                .unwrap_or(outer.is_hidden),
            position: chain
                .clone()
                .find_map(|one| one.position)
                .unwrap_or(outer.position),
        };
        (look, chain.clone().find_map(|one| one.font).unwrap_or(font))
    }

    /// Whether a slide, a sheet or a section is hidden.
    pub fn hides(&self, element: &Element<'_>) -> bool {
        element.is("display", "none") || self.appearance(element, Appearance::default()).0.is_hidden
    }

    /// The list style that a paragraph's own style names. It is empty for one that turns numbers off.
    pub fn list_of(&self, paragraph: &Element<'_>) -> Option<String> {
        self.chain(paragraph).find_map(|one| one.list.clone())
    }
}

fn style(element: &Tree<'_>) -> Style {
    let text = |name| element.at("text-properties")?.attribute(name);
    let is_hidden = |own: &Tree<'_>| {
        let shown = own.attribute("display").or(own.attribute("visibility"))?;
        Some(matches!(shown.as_str(), "none" | "false" | "hidden"))
    };
    let position = |value: String| match value.split([' ', '%']).next() {
        Some("super") => Position::Superscript,
        Some("sub") => Position::Subscript,
        shift => Position::of_shift(shift.and_then(|shift| shift.parse().ok()).unwrap_or(0.0)),
    };
    Style {
        parent: element.attribute("parent-style-name"),
        is_struck: text("text-line-through-style").map(|line| line != "none"),
        is_hidden: element.children().find_map(is_hidden),
        position: text("text-position").map(position),
        font: text("font-name").or(text("font-family")).map(|name| {
            SymbolFont::named(&name).or_else(|| SymbolFont::named(name.strip_suffix('1')?))
        }),
        list: element.attribute("list-style-name"),
    }
}

fn list_style(element: &Tree<'_>) -> ListStyle {
    let mut list = ListStyle::default();
    for level in element.children() {
        let Some(number @ 1..=LEVELS) = level.number("level") else {
            continue;
        };
        let attribute = |name| level.attribute(name).unwrap_or_default();
        let shown = level.number("display-levels").unwrap_or(1).clamp(1, number);
        let path = Vec::from_iter((number + 1 - shown..=number).map(|level| format!("%{level}")))
            .join(".");
        let exact = level.attribute("num-list-format").map(|format| {
            (1..=LEVELS).fold(format, |format, level| {
                format.replace(&format!("%{level}%"), &format!("%{level}"))
            })
        });
        let pattern =
            exact.unwrap_or_else(|| attribute("num-prefix") + &path + &attribute("num-suffix"));
        let font = level
            .at("text-properties")
            .and_then(|own| own.attribute("font-name").or(own.attribute("font-family")));
        list.bullets[number - 1] = crate::symbols::in_font(
            &attribute("bullet-char"),
            font.and_then(|name| SymbolFont::named(&name)),
        )
        .into();
        list.levels[number - 1] = Level {
            numerals: numerals(&attribute("num-format")),
            start: level.number("start-value").unwrap_or(1) as u32,
            pattern: (!level.name().ends_with("bullet") && !level.name().ends_with("image"))
                .then_some(pattern),
            ..Level::default()
        };
    }
    list
}

/// A format is named by its first numbers, as in `가, 나, 다, ...`.
fn numerals(format: &str) -> Numerals {
    let first = format.split(',').next().unwrap_or_default();
    let known = [
        Numerals::None,
        Numerals::Padded(2),
        Numerals::Padded(3),
        Numerals::Ordinal,
        Numerals::LOWER,
        Numerals::UPPER,
        Numerals::LOWER_ROMAN,
        Numerals::UPPER_ROMAN,
        Numerals::CIRCLED,
        Numerals::SYLLABLES,
        Numerals::CIRCLED_SYLLABLES,
        Numerals::JAMO,
        Numerals::CIRCLED_JAMO,
        Numerals::SINO_KOREAN,
        Numerals::NativeKorean,
        Numerals::IDEOGRAPHS,
        Numerals::STEMS,
        Numerals::KATAKANA,
        Numerals::IROHA,
    ];
    known
        .into_iter()
        .find(|numerals| numerals.write(1) == first)
        .unwrap_or_default()
}
