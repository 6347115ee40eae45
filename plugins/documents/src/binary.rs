//! Little-endian numbers in binary formats. One that lies past the end reads as 0.

pub fn u16(data: &[u8], offset: usize) -> usize {
    let bytes = data.get(offset..).and_then(<[u8]>::first_chunk);
    bytes.map_or(0, |bytes| u16::from_le_bytes(*bytes).into())
}

pub fn u32(data: &[u8], offset: usize) -> usize {
    u16(data, offset) | u16(data, offset.saturating_add(2)) << 16
}
