//! Where a document's passages lie, as the index keeps it. With that, passages are scored from the
//! positions of terms, and no text is read.

use crate::search::Passage;
use jiff::civil::Date;
use std::ops::Range;

/// A passage is packed into one number: two flags, its length in bytes, and its length in positions.
const FLAG_BITS: u32 = 2;
const BYTE_BITS: u32 = 14;

pub struct Span {
    pub bytes: Range<u32>,
    /// The position of its first term.
    pub position: u32,
    /// Its heading is not that of the passage before.
    pub starts_heading: bool,
    pub is_secondary: bool,
    pub day: Option<Date>,
}

pub fn pack(passage: &Passage, positions: u32, starts_heading: bool) -> u64 {
    let lengths = u64::from(positions) << BYTE_BITS | passage.range.len() as u64;
    lengths << FLAG_BITS | u64::from(passage.is_secondary) << 1 | u64::from(starts_heading)
}

/// `days` is empty if no passage has one.
pub fn unpack(packed: impl Iterator<Item = u64>, mut days: impl Iterator<Item = u64>) -> Vec<Span> {
    let (mut byte, mut position) = (0, 0);
    let span = |packed: u64| {
        let lengths = packed >> FLAG_BITS;
        let span = Span {
            bytes: byte..byte + (lengths % (1 << BYTE_BITS)) as u32,
            position,
            starts_heading: packed & 1 != 0,
            is_secondary: packed & 2 != 0,
            day: days.next().and_then(unpack_day),
        };
        (byte, position) = (span.bytes.end, position + (lengths >> BYTE_BITS) as u32);
        span
    };
    packed.map(span).collect()
}

/// As in 20300131, or zero for none.
pub fn pack_day(day: Option<Date>) -> u64 {
    let packed = |day: Date| {
        (i32::from(day.year()) * 100 + i32::from(day.month())) * 100 + i32::from(day.day())
    };
    day.map_or(0, |day| packed(day).max(0) as u64)
}

pub fn unpack_day(packed: u64) -> Option<Date> {
    (packed > 0).then(|| {
        Date::new(
            (packed / 10_000) as i16,
            (packed / 100 % 100) as i8,
            (packed % 100) as i8,
        )
        .ok()
    })?
}
