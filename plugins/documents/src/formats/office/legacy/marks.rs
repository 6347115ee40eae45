//! Rewrites the marks that rwml passes over as ones that it reads.
//!
//! Without this, a tracked deletion would read as current text, and an inserted symbol as "(".
//! The names in the comments are those of [MS-DOC].

use std::collections::BTreeMap;
use std::ops::Range;

use super::properties::{self, PAGE, Property, value};
use crate::binary::{u16, u32};
use crate::inline::check_box;

/// Where the file's header gives the place of the index of character properties.
const CHARACTERS: usize = 0xFA;
// The codes of character properties (sprm).
const DELETED: usize = 0x0800;
const IS_FORM_FIELD: usize = 0x0806;
const STRUCK: usize = 0x0837;
const IS_SPECIAL: usize = 0x0855;
const STRUCK_TWICE: usize = 0x2A53;
const FONT: usize = 0x4A4F;
const DATA_OFFSET: usize = 0x6A03;
const SYMBOL: usize = 0x6A09;

const BOX_FIELD: &str = "FORMCHECKBOX";
/// These stand for an empty and a ticked box, as the file's text may have only one byte for each character.
const BOXES: [&str; 2] = ["{ticked:0}", "{ticked:1}"];

pub fn with_boxes(text: &str) -> String {
    text.replace(BOXES[0], check_box(false))
        .replace(BOXES[1], check_box(true))
}

pub fn translate(main: &mut [u8], table: &[u8], data: &[u8]) {
    for (offset, runs) in runs_by_properties(main, table) {
        let list = main[offset..].get(1..=main[offset].into());
        let mut properties = properties::read(list.unwrap_or_default());
        for run in runs {
            put_symbol(main, &properties, run.clone());
            put_box(main, &properties, run.start, data);
        }
        restate(&mut properties);
        let flat = properties::write(&properties);
        main[offset] = flat.len() as u8;
        main[offset + 1..][..flat.len()].copy_from_slice(&flat);
    }
}

/// Where each list of properties (Chpx) is, with the bytes of the text that has them.
fn runs_by_properties(main: &[u8], table: &[u8]) -> BTreeMap<usize, Vec<Range<usize>>> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for start in properties::pages(main, table, CHARACTERS) {
        let page = &main[start..start + PAGE];
        let count = usize::from(page[PAGE - 1]);
        let offsets = page.iter().skip(4 * (count + 1)).take(count).enumerate();
        for (run, offset) in offsets.filter(|(_, offset)| **offset != 0) {
            let text = u32(page, 4 * run)..u32(page, 4 * run + 4);
            runs.entry(start + 2 * usize::from(*offset))
                .or_default()
                .push(text);
        }
    }
    runs
}

/// The list never grows. What is added comes last, so that it overrides the rest.
fn restate(properties: &mut Vec<Property>) {
    let is_on = |code| value(properties, code).is_some_and(|own| own[0] & 1 == 1);
    let is_struck = is_on(DELETED) || is_on(STRUCK_TWICE);
    if let Some(font) = value(properties, SYMBOL).map(|symbol| symbol[..2].to_vec()) {
        properties.retain(|own| ![SYMBOL, IS_SPECIAL].contains(&own.0));
        properties.push((FONT, font));
    }
    if is_struck {
        properties.retain(|own| ![DELETED, STRUCK_TWICE].contains(&own.0));
        properties.push((STRUCK, vec![1]));
    }
}

fn put_symbol(main: &mut [u8], properties: &[Property], run: Range<usize>) {
    if let (Some(symbol), Some(text)) = (value(properties, SYMBOL), main.get_mut(run)) {
        let width = if text.get(1) == Some(&0) { 2 } else { 1 };
        for character in text.chunks_exact_mut(width).filter(|own| own[0] == b'(') {
            character.copy_from_slice(&symbol[2..][..width]);
        }
    }
}

/// Turns the field's name into the end of a field, the box and the start of another field.
fn put_box(main: &mut [u8], properties: &[Property], at: usize, data: &[u8]) -> Option<()> {
    value(properties, IS_FORM_FIELD)?;
    // The FFData comes after a header, and has its name and then its default after 10 bytes.
    let field = data
        .get(u32(value(properties, DATA_OFFSET)?, 0)..)?
        .get(0x44..)?;
    let state = match u16(field, 4) >> 2 & 31 {
        25 => u16(field, 14 + 2 * u16(field, 10)),
        state => state,
    };
    let before = main.get_mut(at.saturating_sub(4 * BOX_FIELD.len())..at)?;
    [1, 2].into_iter().find_map(|width| {
        let encoded = |text: &str| {
            Vec::from_iter(
                text.bytes()
                    .flat_map(|byte| [byte, 0].into_iter().take(width)),
            )
        };
        let name = encoded(BOX_FIELD);
        let start = before.windows(name.len()).rposition(|own| own == name)?;
        let new = encoded(&format!("\x15{}\x13", BOXES[usize::from(state == 1)]));
        before[start..][..new.len()].copy_from_slice(&new);
        Some(())
    })
}
