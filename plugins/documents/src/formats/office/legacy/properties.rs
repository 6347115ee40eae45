//! The lists of properties in a Word 97 file, and the pages that hold them. The names in the comments are
//! those of [MS-DOC].

use crate::binary::{u16, u32};

pub const PAGE: usize = 512;

/// Its code (sprm), and its value.
pub type Property = (usize, Vec<u8>);

/// Where each page (Fkp) of an index starts. The file's header gives the index's place at `field`.
pub fn pages(main: &[u8], table: &[u8], field: usize) -> Vec<usize> {
    let index = table.get(u32(main, field)..).unwrap_or_default();
    let count = u32(main, field + 4).min(index.len()).saturating_sub(4) / 8;
    let starts = (0..count).map(|number| (u32(index, 4 * (count + 1 + number)) & 0x3F_FFFF) * PAGE);
    let mut starts = Vec::from_iter(starts.filter(|start| *start < main.len() / PAGE * PAGE));
    let mut seen = rustc_hash::FxHashSet::default();
    starts.retain(|start| seen.insert(*start));
    starts
}

pub fn read(mut list: &[u8]) -> Vec<Property> {
    let mut found = Vec::new();
    while list.len() > 2 {
        let code = u16(list, 0);
        let length = [1, 1, 2, 4, 2, 2, 1 + usize::from(list[2]), 3][code >> 13];
        let Some((value, after)) = list[2..].split_at_checked(length) else {
            break;
        };
        found.push((code, value.into()));
        list = after;
    }
    found
}

pub fn write(properties: &[Property]) -> Vec<u8> {
    let bytes = |(code, value): &Property| [&(*code as u16).to_le_bytes(), &value[..]].concat();
    properties.iter().flat_map(bytes).collect()
}

pub fn value(properties: &[Property], code: usize) -> Option<&[u8]> {
    properties
        .iter()
        .find(|own| own.0 == code)
        .map(|own| &own.1[..])
}
