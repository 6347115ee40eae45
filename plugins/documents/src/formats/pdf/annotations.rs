//! The text of annotations that the page does not draw: comments, and the values of form fields
//! that are left for the viewer to show.

use hayro_font::kurbo::{Point, Rect};
use hayro_syntax::object::dict::keys::{
    ANNOTS, AS, CONTENTS, F, FF, FT, PARENT, QUADPOINTS, SUBTYPE, V,
};
use hayro_syntax::object::{self, Array, Dict, Name};
use hayro_syntax::page::Page;

use super::glyphs::Glyphs;
use super::strings;

const HIDDEN: u32 = 0b10_0010;
const PASSWORD_FIELD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// Those that a reader can see.
pub fn visible<'a>(page: &Page<'a>) -> impl Iterator<Item = Dict<'a>> {
    let all = page.raw().get::<Array<'a>>(ANNOTS).unwrap_or_default();
    (all.iter::<Dict<'a>>()).filter(|one| one.get::<u32>(F).unwrap_or(0) & HIDDEN == 0)
}

/// The state of a check box or a radio button. None for any other annotation.
pub fn tick(annotation: &Dict<'_>) -> Option<bool> {
    let parents = std::iter::successors(Some(annotation.clone()), |field| {
        field.get::<Dict<'_>>(PARENT)
    });
    let fields = Vec::from_iter(parents.take(8));
    let kind = fields.iter().find_map(|field| field.get::<Name<'_>>(FT))?;
    let flags = fields
        .iter()
        .find_map(|field| field.get::<u32>(FF))
        .unwrap_or(0);
    let state = annotation.get::<Name<'_>>(AS).or_else(|| annotation.get(V));
    (kind.as_str() == "Btn" && flags & PUSH_BUTTON == 0)
        .then(|| state.is_some_and(|state| state.as_str() != "Off"))
}

/// The stretches of text that a reviewer struck out. None for any other annotation.
pub fn struck_areas(annotation: &Dict<'_>) -> Option<Vec<Rect>> {
    annotation
        .get::<Name<'_>>(SUBTYPE)
        .filter(|kind| kind.as_str() == "StrikeOut")?;
    let area = |corners: &[f64; 8]| {
        let corner = |index: usize| Point::new(corners[2 * index], corners[2 * index + 1]);
        Rect::from_points(corner(0), corner(1)).union(Rect::from_points(corner(2), corner(3)))
    };
    Some(
        annotation
            .get::<Vec<f64>>(QUADPOINTS)?
            .as_chunks()
            .0
            .iter()
            .map(area)
            .collect(),
    )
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
