//! Hancom's Hangul: HWP 5, which is records in a compound file, and HWPX, which is XML in an archive.
//!
//! Both have the same model. A paragraph has text, and controls that hold further paragraphs: tables,
//! text boxes, captions, headers and footnotes. Those follow the paragraph that they hang from.

mod body;
mod hwp;
mod hwpx;
mod records;
mod streams;

use super::COMPOUND_FILE;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};
use body::Body;

/// By its contents, as either format is found under both extensions.
pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut body = Body::default();
    let is_hwpml = || {
        bytes[..bytes.len().min(1024)]
            .windows(6)
            .any(|tag| tag == b"<HWPML")
    };
    if bytes.starts_with(COMPOUND_FILE) {
        hwp::read(bytes, &mut body)?;
    } else if bytes.starts_with(b"HWP Document File") {
        return Err(Unreadable::OtherFormat("an HWP 3 file"));
    } else if is_hwpml() {
        return Err(Unreadable::OtherFormat("an HWPML file"));
    } else {
        hwpx::read(bytes, &mut body)?;
    }
    body.footnotes.write(&mut body.parsed);
    Ok(body.parsed)
}
