//! Has rwml number the paragraphs that Word numbers. The names in the comments are those of [MS-DOC].
//!
//! rwml knows only of a list that a paragraph names itself, so each is given the list of its style. It also drops the
//! number of a heading, so a heading in a list gets an outline level that only [`heading_level`] takes for one.

use super::properties::{self, PAGE, Property, value};
use crate::binary::{u16, u32};

// Where the file's header gives the place of the styles, and that of the index of paragraphs.
const STYLES: usize = 0xA2;
const PARAGRAPHS: usize = 0x102;
// The codes of paragraph properties.
const LEVEL: usize = 0x260A;
const OUTLINE: usize = 0x2640;
const STYLE: usize = 0x4600;
const LIST: usize = 0x460B;
/// The outline levels from this one on are those of plain text.
const TEXT_LEVEL: u8 = 9;
const MOST_BASE_STYLES: usize = 16;
/// A page has this many bytes for each paragraph (BxPap), after the places of their text.
const ENTRY: usize = 13;
/// Where the properties start in a page of one paragraph.
const ONLY_PROPERTIES: usize = 22;

#[derive(Default)]
struct Style {
    base: Option<usize>,
    properties: Vec<Property>,
}

/// What a style gives its paragraphs. It may come from the styles that it is based on.
struct Inherited {
    /// The properties that put them into a list.
    list: Vec<Property>,
    outline: Option<u8>,
}

/// The level of a heading that `apply` has marked. The highest is 1.
pub fn heading_level(outline: u8) -> Option<u8> {
    outline.checked_sub(TEXT_LEVEL).filter(|level| *level > 0)
}

/// A page has no room to grow. So one with such a paragraph gives way to a new page for each of its
/// paragraphs, and a new index names those. Returns whether any page did.
pub fn apply(main: &mut Vec<u8>, table: &mut Vec<u8>) -> bool {
    let styles = styles(table.get(u32(main, STYLES)..).unwrap_or_default());
    let styles = Vec::from_iter((0..styles.len()).map(|style| inherited(&styles, style)));
    let first_new = main.len().next_multiple_of(PAGE);
    let (mut starts, mut added) = (Vec::new(), Vec::new());
    for start in properties::pages(main, table, PARAGRAPHS) {
        let Some(pages) = with_lists(&main[start..start + PAGE], &styles) else {
            starts.push(start);
            continue;
        };
        for page in pages {
            starts.push(first_new + added.len());
            added.extend(page);
        }
    }
    if added.is_empty() {
        return false;
    }
    main.resize(first_new, 0);
    main.extend(added);
    let end = |start: &usize| u32(main, start + 4 * usize::from(main[start + PAGE - 1]));
    let places = starts.iter().map(|start| u32(main, *start));
    let index = (places.chain(starts.last().map(end))).chain(starts.iter().map(|at| at / PAGE));
    let index = Vec::from_iter(index.flat_map(|number| (number as u32).to_le_bytes()));
    let place = [table.len(), index.len()].map(|number| (number as u32).to_le_bytes());
    main[PARAGRAPHS..][..8].copy_from_slice(place.as_flattened());
    table.extend(index);
    true
}

/// Reads the style sheet (STSH). A style that is not for paragraphs has no properties here.
fn styles(sheet: &[u8]) -> Vec<Style> {
    let (count, fixed_size, mut next) = (u16(sheet, 2), u16(sheet, 4), 2 + u16(sheet, 0));
    let style = |own: &[u8]| {
        // The name comes first, then the length of the properties and the style's own number.
        let after_name = fixed_size + 4 + 2 * u16(own, fixed_size);
        let list = own.get(after_name + 4..after_name + 2 + u16(own, after_name))?;
        let mut properties = properties::read(list);
        // The built-in styles from 1 to 9 are the headings, whether or not they say so.
        if let level @ 1..=9 = u16(own, 0) & 0xFFF {
            properties.push((OUTLINE, vec![level as u8 - 1]));
        }
        (u16(own, 2) & 0xF == 1).then(|| Style {
            base: Some(u16(own, 2) >> 4),
            properties,
        })
    };
    let read_next = |_| {
        let (start, length) = (next + 2, u16(sheet, next));
        next = start + length.next_multiple_of(2);
        let own = sheet.get(start..start + length);
        own.and_then(style).unwrap_or_default()
    };
    (0..count).map(read_next).collect()
}

fn inherited(styles: &[Style], style: usize) -> Inherited {
    let nearest = |code| {
        let line = std::iter::successors(styles.get(style), |own| styles.get(own.base?));
        let mut values =
            (line.take(MOST_BASE_STYLES)).filter_map(|own| value(&own.properties, code));
        Some((code, values.next()?.to_vec()))
    };
    Inherited {
        list: Vec::from_iter(
            nearest(LIST)
                .into_iter()
                .flat_map(|list| nearest(LEVEL).into_iter().chain([list])),
        ),
        outline: nearest(OUTLINE).map(|(_, level)| level[0]),
    }
}

/// A paragraph's properties as rwml needs them. None if they can stay as they are.
fn restated(own: &[u8], style: &Inherited) -> Option<Vec<u8>> {
    let own = properties::read(own);
    let outline = value(&own, OUTLINE).map(|level| level[0]).or(style.outline);
    if style.list.is_empty() && value(&own, LIST).is_none() {
        return None;
    }
    // Without any level, rwml would take a style for a heading by its name.
    let heading = outline.filter(|level| *level < TEXT_LEVEL);
    let mark = heading.map_or(TEXT_LEVEL, |level| TEXT_LEVEL + 1 + level);
    // What comes later overrides what came before.
    let all = style.list.iter().cloned().chain(own);
    let all = all.chain([(OUTLINE, vec![mark])]);
    Some(properties::write(&Vec::from_iter(all)))
}

/// A page (PapxFkp) for each paragraph of this one. None if they can all stay as they are.
fn with_lists(page: &[u8], styles: &[Inherited]) -> Option<Vec<[u8; PAGE]>> {
    let (count, mut has_changed) = (usize::from(page[PAGE - 1]), false);
    let own_page = |paragraph: usize| {
        let own = match 2 * usize::from(*page.get(4 * (count + 1) + ENTRY * paragraph)?) {
            0 => &[0, 0],
            at if page[at] == 0 => page[at + 2..].get(..2 * usize::from(page[at + 1]))?,
            at => page[at + 1..].get(..2 * usize::from(page[at]) - 1)?,
        };
        // The number of the style comes first. A property may then name it again, which undoes what came before.
        let (style, own) = own.split_at_checked(if u16(own, 2) == STYLE { 6 } else { 2 })?;
        let inherited = styles.get(u16(style, style.len() - 2));
        let restated = inherited.and_then(|inherited| restated(own, inherited));
        has_changed |= restated.is_some();
        let all = [style, restated.as_deref().unwrap_or(own)].concat();
        let words = all.len().div_ceil(2) as u8;
        let length: &[u8] = if all.len() % 2 == 0 {
            &[0, words]
        } else {
            &[words]
        };
        let mut new = [0; PAGE];
        new[..8].copy_from_slice(page.get(4 * paragraph..4 * paragraph + 8)?);
        (new[8], new[PAGE - 1]) = (ONLY_PROPERTIES as u8 / 2, 1);
        let room = new[ONLY_PROPERTIES..PAGE - 1].get_mut(..length.len() + all.len())?;
        room.copy_from_slice(&[length, &all].concat());
        Some(new)
    };
    let pages = (0..count).map(own_page).collect::<Option<_>>();
    pages.filter(|_| has_changed)
}
