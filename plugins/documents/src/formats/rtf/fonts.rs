//! The fonts of an RTF file, which decide what its bytes mean.

use encoding_rs::{Encoding, WINDOWS_1252};
use rustc_hash::FxHashMap;

use crate::symbols::{SymbolFont, in_font};

#[derive(Default)]
pub struct Font {
    pub name: String,
    pub code_page: Option<i32>,
}

#[derive(Default)]
pub struct Fonts {
    pub all: FxHashMap<i32, Font>,
    /// The document's.
    pub code_page: i32,
}

/// The code page of a font's `\fcharset`.
pub fn code_page(charset: i32) -> Option<i32> {
    let pairs = [
        (77, 10000),
        (128, 932),
        (129, 949),
        (134, 936),
        (136, 950),
        (161, 1253),
        (162, 1254),
        (163, 1258),
        (177, 1255),
        (178, 1256),
        (186, 1257),
        (204, 1251),
        (222, 874),
        (238, 1250),
    ];
    pairs
        .into_iter()
        .find_map(|(own, page)| (own == charset).then_some(page))
}

fn encoding(code_page: i32) -> &'static Encoding {
    let label = match code_page {
        932 => "shift_jis".into(),
        936 => "gbk".into(),
        950 => "big5".into(),
        10000 => "macintosh".into(),
        65001 => "utf-8".into(),
        page => format!("windows-{page}"),
    };
    Encoding::for_label(label.as_bytes()).unwrap_or(WINDOWS_1252)
}

impl Fonts {
    pub fn symbols(&self, font: i32) -> Option<SymbolFont> {
        SymbolFont::named(self.all.get(&font)?.name.split(';').next()?)
    }

    pub fn decode(&self, bytes: &[u8], font: i32) -> String {
        if let Some(symbols) = self.symbols(font) {
            return in_font(
                &String::from_iter(bytes.iter().map(|byte| char::from(*byte))),
                Some(symbols),
            )
            .into();
        }
        let page = self
            .all
            .get(&font)
            .and_then(|font| font.code_page)
            .unwrap_or(self.code_page);
        encoding(page).decode_without_bom_handling(bytes).0.into()
    }
}
