//! Counts the items of Word's lists.
//!
//! A paragraph names a *list*, which uses a *definition* and may replace some of its levels. Lists with
//! the same definition count on from each other, unless one says to start again.

use rustc_hash::FxHashMap;

use super::styles::{Properties, Styles, switch};
use crate::blocks::Marker;
use crate::numbering::{Counter, LEVELS, Level, Levels, Numerals};
use crate::symbols::in_font;
use crate::xml::Tree;

#[derive(Clone, Default)]
struct List {
    definition: usize,
    levels: Levels,
    bullets: [String; LEVELS],
    /// The paragraph style that each level is tied to.
    styles: [Option<String>; LEVELS],
    /// The levels that start again at their first use.
    restarts: [bool; LEVELS],
}

#[derive(Default)]
pub struct Lists {
    all: FxHashMap<usize, List>,
    /// By definition.
    counters: FxHashMap<usize, Counter>,
}

impl Lists {
    pub fn read(part: &str, styles: &Styles) -> Self {
        let mut lists = Self::default();
        let Ok(numbering) = Tree::parse(part) else {
            return lists;
        };
        let by_id = |name: &'static str, id: &'static str| -> FxHashMap<usize, &Tree<'_>> {
            let all = numbering.all(name);
            all.filter_map(|one| Some((one.number(id)?, one))).collect()
        };
        let (uses, definitions) = (by_id("num", "numId"), by_id("abstractNum", "abstractNumId"));
        let definition_of = |list: &Tree<'_>| {
            let id = list.at("abstractNumId")?.number("val")?;
            Some((id, *definitions.get(&id)?))
        };
        for (&id, own) in &uses {
            let Some(direct) = definition_of(own) else {
                continue;
            };
            let linked = styles.get(direct.1.value("numStyleLink")).list;
            let linked = linked.and_then(|id| definition_of(uses.get(&id)?));
            let (definition, levels) = linked.unwrap_or(direct);
            let mut list = List {
                definition,
                ..List::default()
            };
            levels.all("lvl").for_each(|level| list.set(level));
            for change in own.all("lvlOverride") {
                change.all("lvl").for_each(|level| list.set(level));
                let depth = change.number("ilvl").filter(|depth| *depth < LEVELS);
                let start = change
                    .at("startOverride")
                    .and_then(|start| start.number("val"));
                if let Some((depth, start)) = depth.zip(start) {
                    (list.levels[depth].start, list.restarts[depth]) = (start as u32, true);
                }
            }
            lists.all.insert(id, list);
        }
        lists
    }

    /// Counts a paragraph that has these properties and this style, if it is in a list.
    pub fn next(&mut self, paragraph: Properties, style: &Option<String>) -> Option<Marker> {
        let list = self.all.get_mut(&paragraph.list?)?;
        let tied = || {
            list.styles
                .iter()
                .position(|own| own.is_some() && own == style)
        };
        let depth = paragraph.depth.or_else(tied).unwrap_or(0).min(LEVELS - 1);
        let counter = self.counters.entry(list.definition).or_default();
        if std::mem::take(&mut list.restarts[depth]) {
            counter.restart(depth, list.levels[depth].start);
        }
        match counter.next(&list.levels, depth) {
            Some(label) if label.trim().is_empty() => None,
            None => Some(Marker::bullet(depth, &list.bullets[depth])),
            label => Some(Marker { depth, label }),
        }
    }
}

impl List {
    fn set(&mut self, level: &Tree<'_>) {
        let Some(depth) = level.number("ilvl").filter(|depth| *depth < LEVELS) else {
            return;
        };
        let text = level.value("lvlText").unwrap_or_default();
        let format = level.find("numFmt");
        let name = format
            .and_then(|format| format.attribute("val"))
            .unwrap_or_default();
        let sample = format.and_then(|format| format.attribute("format"));
        let padded =
            sample.and_then(|sample| Some(Numerals::Padded(sample.find("1,")?.min(9) + 1)));
        let number = |path| level.at(path)?.number("val");
        self.bullets[depth] = in_font(&text, Properties::of(level).font()).into();
        self.styles[depth] = level.value("pStyle");
        self.levels[depth] = Level {
            numerals: padded.unwrap_or_else(|| numerals(&name)),
            start: number("start").unwrap_or(0) as u32,
            pattern: (name != "bullet").then_some(text),
            restarts_after: number("lvlRestart").unwrap_or(LEVELS),
            is_legal: switch(level, "isLgl") == Some(true),
        };
    }
}

fn numerals(name: &str) -> Numerals {
    match name {
        "none" | "bullet" => Numerals::None,
        "decimalZero" => Numerals::Padded(2),
        "ordinal" | "ordinalText" => Numerals::Ordinal,
        "lowerLetter" => Numerals::LOWER,
        "upperLetter" => Numerals::UPPER,
        "lowerRoman" => Numerals::LOWER_ROMAN,
        "upperRoman" => Numerals::UPPER_ROMAN,
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => Numerals::CIRCLED,
        "decimalEnclosedParen" => Numerals::Series("⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇"),
        "ganada" => Numerals::SYLLABLES,
        "chosung" => Numerals::JAMO,
        "koreanCounting" | "koreanDigital" => Numerals::SINO_KOREAN,
        "koreanLegal" => Numerals::NativeKorean,
        "aiueo" | "aiueoFullWidth" => Numerals::KATAKANA,
        "iroha" | "irohaFullWidth" => Numerals::IROHA,
        "ideographTraditional" => Numerals::STEMS,
        "ideographZodiac" => Numerals::Series("子丑寅卯辰巳午未申酉戌亥"),
        "ideographEnclosedCircle" => Numerals::CIRCLED_IDEOGRAPHS,
        "chineseLegalSimplified" => Numerals::Counting("壹贰叁肆伍陆柒捌玖拾佰仟"),
        "ideographLegalTraditional" => Numerals::Counting("壹貳參肆伍陸柒捌玖拾佰仟"),
        "russianLower" => Numerals::Alphabet("абвгдежзиклмнопрстуфхцчшщыэюя"),
        "russianUpper" => Numerals::Alphabet("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ"),
        "koreanDigital2" | "ideographDigital" => Numerals::IDEOGRAPHS,
        _ if ["chinese", "japanese", "taiwanese"]
            .iter()
            .any(|start| name.starts_with(start)) =>
        {
            Numerals::IDEOGRAPHS
        }
        _ => Numerals::Decimal,
    }
}
