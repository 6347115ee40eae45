//! What the codes of a font mean: their characters and how far each advances.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_font::{
    CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont,
};
use hayro_syntax::object::dict::keys::{
    BASE_FONT, CHAR_PROCS, CIDSYSTEMINFO, DESCENDANT_FONTS, ENCODING, FONT_BBOX, FONT_MATRIX,
    LAST_CHAR, ORDERING, REGISTRY, SUBTYPE, TO_UNICODE, TYPE0, TYPE3, WIDTHS,
};
use hayro_syntax::object::{self, Array, Dict, Name, Stream};
use rustc_hash::FxHashMap;
use skrifa::MetadataProvider;
use unicode_normalization::UnicodeNormalization;

use crate::symbols::SymbolFont;

/// Past this many, the fonts are loaded anew. A file joined from many has fonts for each page.
const MAX_CACHED: usize = 256;

pub struct Fonts<'a> {
    cache: FontCache<'a>,
    /// By the bytes of the font's dictionary.
    loaded: FxHashMap<&'a [u8], Option<Rc<Font<'a>>>>,
    substitutes: FontResolverFn,
    cmaps: CMapResolverFn,
}

pub struct Font<'a> {
    inner: hayro_font::Font<'a>,
    dict: Dict<'a>,
    pub is_bold: bool,
    pub is_vertical: bool,
    symbols: Option<SymbolFont>,
    /// The height of its text at size 1. Only a Type 3 font has units of its own.
    pub em: f64,
    characters: RefCell<FxHashMap<u32, Character>>,
    collection: OnceCell<Option<Collection>>,
    by_glyph: OnceCell<FxHashMap<u32, char>>,
}

#[derive(Clone)]
pub struct Character {
    pub text: Option<Rc<str>>,
    /// Along the direction of writing, at size 1.
    pub advance: f64,
}

/// One of Adobe's numberings of Chinese, Japanese and Korean characters.
struct Collection {
    code_to_cid: CMap,
    cid_to_text: CMap,
}

impl Default for Fonts<'_> {
    fn default() -> Self {
        Self {
            cache: FontCache::new(),
            loaded: FxHashMap::default(),
            substitutes: Arc::new(|query| {
                Some(match query {
                    FontQuery::Standard(font) => font.get_font_data(),
                    FontQuery::Fallback(query) => query.pick_standard_font().get_font_data(),
                })
            }),
            cmaps: Arc::new(load_embedded),
        }
    }
}

impl<'a> Fonts<'a> {
    /// Helvetica stands in for a font that is missing, as it does in viewers.
    pub fn get(&mut self, dict: Dict<'a>) -> Option<Rc<Font<'a>>> {
        if let Some(font) = self.loaded.get(dict.data()) {
            return font.clone();
        }
        if self.loaded.len() >= MAX_CACHED {
            (self.cache, self.loaded) = Default::default();
        }
        let helvetica = || (self.cache).standard_font(StandardFont::Helvetica, &self.substitutes);
        let inner = self.cache.font(&dict, &self.substitutes, &self.cmaps);
        let inner = inner.or_else(|| (!has_subtype(&dict, TYPE0)).then(helvetica)?);
        let font = inner.map(|inner| Rc::new(Font::new(inner, dict.clone())));
        self.loaded.insert(dict.data(), font.clone());
        font
    }
}

fn has_subtype(dict: &Dict<'_>, subtype: &[u8]) -> bool {
    (dict.get::<Name<'_>>(SUBTYPE)).is_some_and(|name| *name == *subtype)
}

impl<'a> Font<'a> {
    fn new(inner: hayro_font::Font<'a>, dict: Dict<'a>) -> Self {
        let name = dict.get::<Name<'_>>(BASE_FONT);
        let name = name.map_or(String::new(), |name| name.as_str().to_ascii_lowercase());
        Self {
            is_bold: ["bold", "black", "heavy", "cmbx", "sfbx", "-medi"]
                .iter()
                .any(|mark| name.contains(mark)),
            symbols: SymbolFont::named(&name),
            is_vertical: !inner.is_horizontal(),
            em: type3_em(&dict).unwrap_or(1.0),
            inner,
            dict,
            characters: RefCell::default(),
            collection: OnceCell::new(),
            by_glyph: OnceCell::new(),
        }
    }

    /// The code that `bytes` start with.
    pub fn read_code(&self, bytes: &[u8]) -> CharCode {
        self.inner.read_code(bytes, 0)
    }

    pub fn character(&self, code: CharCode) -> Character {
        let look_up = || {
            let advance = self.inner.code_advance(code) / f64::from(hayro_font::UNITS_PER_EM);
            Character {
                text: self
                    .text(code)
                    .map(|text| self.without_symbols(text, code).into()),
                advance: if self.is_vertical {
                    advance.y
                } else {
                    advance.x
                },
            }
        };
        let mut characters = self.characters.borrow_mut();
        characters.entry(code.value).or_insert_with(look_up).clone()
    }

    /// A symbol font's own map often gives only its codes back, as they are or moved to U+F000.
    fn without_symbols(&self, text: String, code: CharCode) -> String {
        let is_code = code.len == 1 && text.chars().eq(char::from_u32(code.value));
        plain(&match self.symbols {
            Some(font)
                if is_code
                    && (font != SymbolFont::SYMBOL
                        || !self.dict.contains_key(TO_UNICODE)
                            && !self.dict.contains_key(ENCODING)) =>
            {
                font.read(&text)
            }
            Some(font) => font.read_private(&text),
            None => text,
        })
    }

    fn text(&self, own: CharCode) -> Option<String> {
        let glyph = self.inner.glyph(self.inner.map_code(own), own);
        let (code, length) = (own.value, own.len.into());
        let declared = match &glyph {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let as_it_is = || readable(BfString::Char(char::from_u32(code)?));
        declared.and_then(readable).or_else(|| {
            if has_subtype(&self.dict, TYPE0) {
                self.text_in_collection(code, length)
                    .or_else(|| self.text_in_program(&glyph))
                    .or_else(|| as_it_is().filter(|_| self.has_unicode_codes()))
            } else {
                // A font that names no characters mostly keeps them where Latin-1 has them.
                as_it_is().filter(|_| !self.is_numbered_by_use())
            }
        })
    }

    /// Ghostscript up to version 7 numbers the bitmaps of all fonts `a0`, `a1` and so on as it meets
    /// them. TeX has such names too, but by their characters, so there are gaps.
    fn is_numbered_by_use(&self) -> bool {
        let last = self.dict.get::<usize>(LAST_CHAR).unwrap_or(usize::MAX);
        (self.dict.get::<Dict<'_>>(CHAR_PROCS))
            .is_some_and(|glyphs| glyphs.len() >= last && glyphs.contains_key(&b"a1"[..]))
    }

    fn has_unicode_codes(&self) -> bool {
        (self.dict.get::<Name<'_>>(TO_UNICODE)).is_some_and(|name| name.starts_with(b"Identity"))
    }

    fn text_in_collection(&self, code: u32, length: usize) -> Option<String> {
        let collection = self.collection.get_or_init(|| Collection::of(&self.dict));
        let collection = collection.as_ref()?;
        let cid = collection.code_to_cid.lookup_cid_code(code, length as u8)?;
        readable(collection.cid_to_text.lookup_bf_string(cid)?)
    }

    /// Reads the character map of an embedded TrueType font backwards.
    fn text_in_program(&self, glyph: &FontGlyph<'_>) -> Option<String> {
        let FontGlyph::Outline(glyph) = glyph else {
            return None;
        };
        let invert = || {
            let program = glyph.font_data()?.data;
            let font = skrifa::FontRef::from_index((*program).as_ref(), 0).ok()?;
            let mut by_glyph = FxHashMap::default();
            for (code, glyph) in font.charmap().mappings().take(0x3_0000) {
                if let Some(character) = char::from_u32(code).filter(|c| !c.is_control()) {
                    by_glyph.entry(glyph.to_u32()).or_insert(character);
                }
            }
            by_glyph.remove(&0);
            Some(by_glyph)
        };
        let by_glyph = self.by_glyph.get_or_init(|| invert().unwrap_or_default());
        by_glyph
            .get(&glyph.glyph_id().to_u32())
            .map(char::to_string)
    }
}

impl Collection {
    fn of(font: &Dict<'_>) -> Option<Self> {
        let named = |name: CMapName<'_>| CMap::parse(load_embedded(name)?, load_embedded);
        let descendants = font.get::<Array<'_>>(DESCENDANT_FONTS)?;
        let descendant = descendants.iter::<Dict<'_>>().next()?;
        let info = descendant.get::<Dict<'_>>(CIDSYSTEMINFO)?;
        let family = CidFamily::from_registry_ordering(
            &info.get::<object::String<'_>>(REGISTRY)?,
            &info.get::<object::String<'_>>(ORDERING)?,
        );
        let cid_to_text = named(family.ucs2_cmap()?)?;
        let code_to_cid = match font.get::<Name<'_>>(ENCODING) {
            Some(name) if name.starts_with(b"Identity") => CMap::identity_h(),
            Some(name) => named(CMapName::from_bytes(&name))?,
            None => {
                let stream = font.get::<Stream<'_>>(ENCODING)?;
                CMap::parse(&stream.decoded_data().ok()?, load_embedded)?
            }
        };
        Some(Self {
            code_to_cid,
            cid_to_text,
        })
    }
}

fn readable(text: BfString) -> Option<String> {
    let text = match text {
        BfString::Char(character) => character.into(),
        BfString::String(text) => text,
    };
    let is_noise =
        |c: char| c.is_control() && !c.is_whitespace() || ('\u{fffd}'..='\u{ffff}').contains(&c);
    Some(text.replace(is_noise, "")).filter(|text| !text.is_empty())
}

/// Undoes what only typesetting needs: ligatures, Arabic and vertical forms, and the radicals that
/// share a glyph with an ideograph.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '\u{2f00}'..='\u{2fdf}'
            | '\u{fb00}'..='\u{fdff}'
            | '\u{fe10}'..='\u{fe19}'
            | '\u{fe30}'..='\u{fe48}'
            | '\u{fe70}'..='\u{fefc}' => plain.extend([character].into_iter().nfkc()),
            '\u{ad}' => plain.push('-'),
            _ if character.is_whitespace() => plain.push(' '),
            _ => plain.push(character),
        }
    }
    plain
}

/// Guessed from its glyphs, which are about half as wide as the text is high.
fn type3_em(font: &Dict<'_>) -> Option<f64> {
    let matrix = has_subtype(font, TYPE3).then(|| font.get::<[f64; 6]>(FONT_MATRIX))??;
    let widths = font.get::<Vec<f64>>(WIDTHS).unwrap_or_default();
    let used: Vec<_> = widths.into_iter().filter(|width| *width > 0.0).collect();
    let em = match used.len() {
        0 => {
            let [_, bottom, _, top] = font.get::<[f64; 4]>(FONT_BBOX)?;
            (top - bottom) * matrix[3]
        }
        count => 2.0 * matrix[0] * used.iter().sum::<f64>() / count as f64,
    };
    // Within this range the font has ordinary units, and only narrow or wide glyphs.
    Some(em.abs()).filter(|em| *em > 0.0 && !(0.4..2.5).contains(em))
}
