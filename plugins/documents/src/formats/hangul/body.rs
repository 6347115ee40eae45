//! What HWP and HWPX have in common: the shapes of paragraphs and characters, and the numbering.

use rustc_hash::FxHashMap;

use crate::blocks::{Block, Footnotes, Marker};
use crate::inline::{Inline, Look, check_box};
use crate::numbering::{Counter, LEVELS, Level, Levels, Numerals};
use crate::parsed::Parsed;
use crate::symbols::SymbolFont;

/// In the order of their numbers in HWP, with their names in HWPX.
pub const NUMERALS: [(&str, Numerals); 17] = [
    ("DIGIT", Numerals::Decimal),
    ("CIRCLED_DIGIT", Numerals::CIRCLED),
    ("ROMAN_CAPITAL", Numerals::UPPER_ROMAN),
    ("ROMAN_SMALL", Numerals::LOWER_ROMAN),
    ("LATIN_CAPITAL", Numerals::UPPER),
    ("LATIN_SMALL", Numerals::LOWER),
    ("CIRCLED_LATIN_CAPITAL", Numerals::CIRCLED_UPPER),
    ("CIRCLED_LATIN_SMALL", Numerals::CIRCLED_LOWER),
    ("HANGUL_SYLLABLE", Numerals::SYLLABLES),
    ("CIRCLED_HANGUL_SYLLABLE", Numerals::CIRCLED_SYLLABLES),
    ("HANGUL_JAMO", Numerals::JAMO),
    ("CIRCLED_HANGUL_JAMO", Numerals::CIRCLED_JAMO),
    ("HANGUL_PHONETIC", Numerals::SINO_KOREAN),
    ("IDEOGRAPH", Numerals::IDEOGRAPHS),
    ("CIRCLED_IDEOGRAPH", Numerals::CIRCLED_IDEOGRAPHS),
    ("DECAGON_CIRCLE", Numerals::Series("갑을병정무기경신임계")),
    ("DECAGON_CIRCLE_HANJA", Numerals::STEMS),
];

/// What stands at the head of a paragraph, with the id of its numbering or bullet.
#[derive(Clone, Copy)]
pub enum Head {
    /// It is counted by the numbering of its section.
    Outline,
    Number(usize),
    Bullet(usize),
}

#[derive(Default)]
pub struct Body {
    pub parsed: Parsed,
    pub footnotes: Footnotes,
    /// For the paragraph shapes that have one, the head and the depth.
    pub heads: FxHashMap<usize, (Head, usize)>,
    /// By character shape.
    pub looks: FxHashMap<usize, Look>,
    pub bullets: FxHashMap<usize, String>,
    numberings: FxHashMap<usize, (Levels, bool, Counter)>,
    /// The numbering of the current section's outline.
    pub outline: usize,
    last_numbering: Option<usize>,
}

impl Body {
    /// `levels` has the numerals, the start and the label of each. Unless it `starts_anew`, it counts
    /// on from the numbering that was used before it.
    pub fn add_numbering(
        &mut self,
        id: usize,
        starts_anew: bool,
        levels: Vec<(Numerals, usize, String)>,
    ) {
        let mut all = Levels::default();
        for (depth, (numerals, start, label)) in levels.into_iter().take(LEVELS).enumerate() {
            // `^n` stands for the numbers of all levels so far, and `^N` for those with a final dot.
            let path = Vec::from_iter((1..=depth + 1).map(|level| format!("%{level}"))).join(".");
            let is_legal = label.contains("^n") || label.contains("^N");
            let pattern = label
                .replace("^N", "^n.")
                .replace("^n", &path)
                .replace('^', "%");
            all[depth] = Level {
                numerals,
                start: start.max(1) as u32,
                pattern: Some(pattern),
                is_legal,
                ..Level::default()
            };
        }
        self.numberings
            .insert(id, (all, starts_anew, Counter::default()));
    }

    pub fn look(&self, character_shape: usize) -> Look {
        self.looks
            .get(&character_shape)
            .copied()
            .unwrap_or_default()
    }

    /// Counts a paragraph of this shape. Call it before reading the tables that hang from the paragraph.
    pub fn start_paragraph(&mut self, shape: usize) -> Start {
        let Some(&(head, depth)) = self.heads.get(&shape) else {
            return Start(None, None);
        };
        match head {
            Head::Outline => Start(Some(depth + 1), self.count(self.outline, depth)),
            Head::Number(id) => {
                let last = self.last_numbering.replace(id).filter(|last| *last != id);
                let earlier = last.and_then(|last| Some(self.numberings.get(&last)?.2.clone()));
                if let (Some((_, false, counter)), Some(earlier)) =
                    (self.numberings.get_mut(&id), earlier)
                    && !counter.has_begun()
                {
                    *counter = earlier;
                }
                Start(None, self.count(id, depth))
            }
            Head::Bullet(id) => {
                let sign = self.bullets.get(&id).map_or("", String::as_str);
                Start(
                    None,
                    Some(Marker::bullet(
                        depth,
                        &SymbolFont::WINGDINGS.read_private(sign),
                    )),
                )
            }
        }
    }

    fn count(&mut self, id: usize, depth: usize) -> Option<Marker> {
        let (levels, _, counter) = self.numberings.get_mut(&id)?;
        let label = counter
            .next(levels, depth)
            .filter(|label| !label.trim().is_empty());
        label.is_some().then_some(Marker { depth, label })
    }
}

/// A paragraph's level as a heading, and its marker.
pub struct Start(Option<usize>, Option<Marker>);

impl Start {
    pub fn with(self, text: Inline) -> Block {
        // Hangul draws these codes with Wingdings, whatever the font is.
        Block::paragraph(
            self.0,
            self.1,
            SymbolFont::WINGDINGS.read_private(&text.finish()),
        )
    }
}

/// A check box or a radio button.
pub fn button(is_ticked: bool, caption: &str) -> String {
    format!(" {} {} ", check_box(is_ticked), caption.trim())
}
