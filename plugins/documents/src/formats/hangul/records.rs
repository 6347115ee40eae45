//! The records that an HWP 5 stream is made of.

use crate::unreadable::{Result, Unreadable};

pub const CHARACTER_SHAPE: u16 = 21;
pub const NUMBERING: u16 = 23;
pub const BULLET: u16 = 24;
pub const PARAGRAPH_SHAPE: u16 = 25;
pub const PARAGRAPH: u16 = 66;
pub const TEXT: u16 = 67;
/// Where in a paragraph's text each character shape starts.
pub const RUNS: u16 = 68;
pub const CONTROL: u16 = 71;
/// It starts a cell, a caption or the like. The paragraphs of that are the records after it.
pub const LIST: u16 = 72;
pub const TABLE: u16 = 77;
pub const EMBEDDED_OBJECT: u16 = 84;
pub const PICTURE: u16 = 85;
pub const EQUATION: u16 = 88;
pub const FORM_OBJECT: u16 = 91;

pub struct Record<'s> {
    pub tag: u16,
    pub level: usize,
    pub data: &'s [u8],
}

impl Record<'_> {
    /// Zero past the end, as older versions have shorter records.
    pub fn u16(&self, offset: usize) -> usize {
        crate::binary::u16(self.data, offset)
    }

    pub fn u32(&self, offset: usize) -> usize {
        crate::binary::u32(self.data, offset)
    }

    /// UTF-16, after its length.
    pub fn string(&self, offset: usize) -> String {
        let units = self.units().into_iter().skip(offset / 2 + 1);
        String::from_utf16_lossy(&units.take(self.u16(offset)).collect::<Vec<_>>())
    }

    pub fn units(&self) -> Vec<u16> {
        let (pairs, _) = self.data.as_chunks();
        pairs.iter().map(|pair| u16::from_le_bytes(*pair)).collect()
    }
}

pub fn parse(mut stream: &[u8]) -> Result<Vec<Record<'_>>> {
    let cut = || Unreadable::damaged("one of its records is cut short");
    let mut records = Vec::new();
    while let Some((header, mut rest)) = stream.split_first_chunk() {
        let header = u32::from_le_bytes(*header);
        let mut size = header >> 20;
        if size == 0xfff {
            let (long, after) = rest.split_first_chunk().ok_or_else(cut)?;
            (size, rest) = (u32::from_le_bytes(*long), after);
        }
        let (data, after) = rest.split_at_checked(size as usize).ok_or_else(cut)?;
        let (tag, level) = ((header & 0x3ff) as u16, (header >> 10 & 0x3ff) as usize);
        if tag != 0 {
            records.push(Record { tag, level, data });
        }
        stream = after;
    }
    Ok(records)
}

/// Each outermost record, with those inside it.
pub fn trees<'r, 's>(
    mut records: &'r [Record<'s>],
) -> impl Iterator<Item = (&'r Record<'s>, &'r [Record<'s>])> {
    std::iter::from_fn(move || {
        let (first, rest) = records.split_first()?;
        let count = rest
            .iter()
            .take_while(|record| record.level > first.level)
            .count();
        let inside;
        (inside, records) = rest.split_at(count);
        Some((first, inside))
    })
}
