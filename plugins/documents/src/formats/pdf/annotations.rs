//! The text of annotations that the page does not draw: comments, and the values of form fields
//! that are left for the viewer to show.

use hayro_syntax::object::dict::keys::{ANNOTS, CONTENTS, F, FF, PARENT, SUBTYPE, V};
use hayro_syntax::object::{self, Array, Dict, Name};
use hayro_syntax::page::Page;

use super::glyphs::Glyphs;
use super::strings;

const HIDDEN: u32 = 0b10_0010;
const PASSWORD_FIELD: u32 = 1 << 13;

/// Those that a reader can see.
pub fn visible<'a>(page: &Page<'a>) -> impl Iterator<Item = Dict<'a>> {
    let all = page.raw().get::<Array<'a>>(ANNOTS).unwrap_or_default();
    (all.iter::<Dict<'a>>()).filter(|one| one.get::<u32>(F).unwrap_or(0) & HIDDEN == 0)
}

pub fn annotation_texts(page: &Page<'_>, glyphs: &Glyphs) -> Vec<String> {
    let text_of = |annotation: Dict<'_>| {
        let text =
            |dict: &Dict<'_>, key| Some(strings::decode(&dict.get::<object::String<'_>>(key)?));
        let kind = annotation.get::<Name<'_>>(SUBTYPE)?;
        let own = match kind.as_str() {
            "Link" | "Popup" => return None,
            "Widget" if annotation.get::<u32>(FF).unwrap_or(0) & PASSWORD_FIELD != 0 => {
                return None;
            }
            "Widget" => text(&annotation, V).or_else(|| text(&annotation.get(PARENT)?, V))?,
            _ => text(&annotation, CONTENTS)?,
        };
        let longest_word = own.split_whitespace().max_by_key(|word| word.len())?;
        match kind.as_str() {
            "Widget" | "FreeText" if glyphs.all_text().contains(longest_word) => None,
            "Widget" | "FreeText" => Some(own),
            _ => Some(format!("Comment: {own}")),
        }
    };
    visible(page).filter_map(text_of).collect()
}
