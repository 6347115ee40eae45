//! Hancom's Hangul: HWP 5, which is records in a compound file, and HWPX, which is XML in an archive.
//!
//! Both have the same model. A paragraph has text, and controls that hold further paragraphs: tables,
//! text boxes, captions, headers and footnotes. Those follow the paragraph that they hang from.

mod hwp;
mod hwpx;
mod records;
mod streams;

use super::COMPOUND_FILE;
use crate::blocks::{self, Block, Role};
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

/// Controls nest no deeper than this in a sound file.
const MAX_DEPTH: usize = 200;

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
    for (number, text) in (1..).zip(&body.footnotes) {
        body.parsed.footnote(&u32::to_string(&number), text);
    }
    Ok(body.parsed)
}

#[derive(Default)]
struct Body {
    parsed: Parsed,
    /// What each paragraph shape makes of a paragraph, by its number.
    roles: Vec<Role>,
    /// With the endnotes.
    footnotes: Vec<String>,
}

impl Body {
    fn role(&self, shape: usize) -> Role {
        self.roles.get(shape).copied().unwrap_or_default()
    }

    /// Gives the mark that refers to it.
    fn add_footnote(&mut self, content: &[Block]) -> String {
        self.footnotes.push(blocks::text(content));
        format!("[^{}]", self.footnotes.len())
    }
}

fn too_deep() -> Unreadable {
    Unreadable::damaged("its tables and boxes nest too deeply")
}
