//! The characters that symbol fonts and private-use codes stand for.

use std::borrow::Cow;

/// Stands for a character whose meaning is not known.
const UNKNOWN: &str = "[symbol]";

/// Runs of characters, each after the code of its first.
type Chart = &'static [(u8, &'static str)];

const SYMBOL: Chart = &[
    (
        0x20,
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    ),
    (
        0xa0,
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
    ),
    (0xf1, "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"),
];
const WINGDINGS: Chart = &[
    (0x20, " ✏✂✁👓🔔📖🕯☎✆✉✉"),
    (0x3f, "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄"),
    (0x6c, "●❍■☐☐❑❒⬧⧫◆❖⬥☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9e, "·•▪○○○◉◎○▪☐"),
    (0xaa, "✦★✶✴✹✵"),
    (0xd7, "⮘➢"),
    (0xdf, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xfb, "✗✓☒☑"),
];
const WINGDINGS_2: Chart = &[
    (0x20, " "),
    (0x4f, "✗✓☒☑☒☒"),
    (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x95, "••●●○○○○◉◉▪▪■■☐"),
];
const WINGDINGS_3: Chart = &[(0x20, " ←→↑↓"), (0x70, "▲▼△▽◀▶◁▷"), (0x7c, "◀▶")];
const WEBDINGS: Chart = &[
    (0x20, " "),
    (0x61, "✓"),
    (0x63, "☐"),
    (0x67, "■"),
    (0x6e, "●"),
    (0x72, "✗"),
];

/// A font that has pictures or Greek where others have the Latin letters.
#[derive(Clone, Copy, PartialEq)]
pub struct SymbolFont(Chart);

impl SymbolFont {
    pub const SYMBOL: Self = Self(SYMBOL);
    pub const WINGDINGS: Self = Self(WINGDINGS);

    /// `name` may be a PDF's, such as `ABCDEF+Wingdings-Regular`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.rsplit('+').next()?.split([',', '-']).next()?;
        let name = name.replace([' ', '\''], "").to_ascii_lowercase();
        Some(Self(match name.as_str() {
            "symbol" | "symbolmt" | "standardsymbolsps" => SYMBOL,
            "wingdings" => WINGDINGS,
            "wingdings2" => WINGDINGS_2,
            "wingdings3" => WINGDINGS_3,
            "webdings" => WEBDINGS,
            _ => return None,
        }))
    }

    fn character(self, code: u8) -> Option<char> {
        let (first, run) = self.0.iter().rfind(|(first, _)| *first <= code)?;
        run.chars().nth((code - first).into())
    }

    /// Text in this font. Programs store a code either as it is, or moved to U+F000.
    pub fn read(self, text: &str) -> String {
        replaced(text, |c| match u32::from(c) {
            code @ (0x20..=0xff | 0xf020..=0xf0ff) => Some(self.character(code as u8)),
            _ => None,
        })
    }

    /// Reads only the codes that were moved to U+F000, in text whose other characters are right.
    pub fn read_private(self, text: &str) -> String {
        replaced(text, |c| is_moved(c).then(|| self.character(c as u8)))
    }
}

/// Text in a font that may be a symbol font.
pub fn in_font(text: &str, font: Option<SymbolFont>) -> Cow<'_, str> {
    font.map_or(text.into(), |font| font.read(text).into())
}

fn is_moved(character: char) -> bool {
    ('\u{f020}'..='\u{f0ff}').contains(&character)
}

/// Replaces the private-use characters that are left once no font is known. Those of Hancom's fonts
/// are the same in every file, and they reach other formats through copying and printing.
pub fn without_private_use(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(0xef, 0xf3, text.as_bytes()).is_none() {
        return text.into();
    }
    let meaning = |c: char| match u32::from(c) {
        code @ 0xf02b1..=0xf02c4 => Some(char::from_u32(u32::from('①') + code - 0xf02b1)),
        code @ 0xf02ce..=0xf02e1 => Some(char::from_u32(u32::from('①') + code - 0xf02ce)),
        code @ 0xf0289..=0xf0291 => Some(char::from_digit(code - 0xf0288, 10)),
        code @ 0xf0292..=0xf029b => Some(char::from_digit(code - 0xf0292, 10)),
        0xf02b0 => Some(Some('⓪')),
        0xf0854 => Some(Some('《')),
        0xf0855 => Some(Some('》')),
        0xf06c | 0xf09f | 0xf0a7 | 0xf0b7 | 0xf0d8 => Some(Some('•')),
        0xf020 => Some(Some(' ')),
        0xf021..=0xf0ff | 0xf0000..=0xf1fff => Some(None),
        _ => None,
    };
    replaced(text, meaning).into()
}

/// `meaning` gives nothing for a character that stays, and no character for one that is unknown.
fn replaced(text: &str, meaning: impl Fn(char) -> Option<Option<char>>) -> String {
    let mut read = String::with_capacity(text.len());
    for character in text.chars() {
        match meaning(character) {
            None => read.push(character),
            Some(Some(meant)) => read.push(meant),
            Some(None) if read.ends_with(UNKNOWN) => {}
            Some(None) => read += UNKNOWN,
        }
    }
    read
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_of_a_chart_ends_at_the_right_code() {
        let read = |font: &str, text: &str| SymbolFont::named(font).unwrap().read(text);
        assert_eq!(
            read("Symbol", "m\u{f06d}~\u{a3}\u{b3}\u{b1}\u{e5}\u{fe}"),
            "μμ∼≤≥±∑⎭"
        );
        assert_eq!(
            read("AB+Wingdings-Regular", "\u{f0a8}\u{f0fe}xJ\u{95}\u{f0}"),
            "☐☑☒☺❿⇨"
        );
        assert_eq!(read("Wingdings 2", "R\u{a3}\u{ff}"), "☑☐[symbol]");
    }
}
