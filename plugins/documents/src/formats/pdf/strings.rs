//! The text strings of a PDF that are not drawn, such as its title.

use encoding_rs::Encoding;

/// PDFDocEncoding from 0x80 to 0xA0. Elsewhere it is Latin-1.
const FROM_0X80: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding.decode_with_bom_removal(bytes).0.into();
    }
    // Many writers leave out the mark that UTF-8 should have.
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let character = |&byte: &u8| {
        let special = byte.checked_sub(0x80);
        special
            .and_then(|index| FROM_0X80.chars().nth(index.into()))
            .unwrap_or(byte.into())
    };
    bytes.iter().map(character).collect()
}
