//! Plain text.

use crate::parsed::Parsed;
use crate::unreadable::Result;

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    for line in parsed.decode(bytes, None)?.lines() {
        if parsed.is_full() {
            break;
        }
        parsed.append(line);
        parsed.append("\n");
    }
    Ok(parsed)
}
