//! EPUB: its chapters, in the order of reading.

use std::io::Cursor;

use rbook::Epub;

use super::html::{Converter, declared_encoding};
use crate::archive::Archive;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

pub fn read(bytes: Vec<u8>) -> Result<Parsed> {
    let encrypted = Archive::open(&bytes)?
        .text("META-INF/encryption.xml")?
        .unwrap_or_default();

    let book = Epub::options()
        .strict(false)
        .skip_toc(true)
        .read(Cursor::new(bytes))
        .map_err(Unreadable::damaged)?;
    let (mut parsed, converter, mut failure) = (Parsed::default(), Converter::default(), None);
    let mut sections = 0;
    for entry in book
        .spine()
        .iter()
        .filter_map(|entry| entry.manifest_entry())
    {
        // Books without DRM have that list too, for their fonts.
        if encrypted.contains(entry.href().path().as_str().trim_start_matches('/')) {
            return Err(Unreadable::Protected);
        }
        let kind = entry.media_type();
        if parsed.is_full() || kind.starts_with("image/") && kind != "image/svg+xml" {
            continue;
        }
        let before = parsed.length();
        parsed.place(format!("section {}", sections + 1));
        let written = entry
            .read_bytes()
            .map_err(Unreadable::damaged)
            .and_then(|bytes| {
                converter.write_xhtml(
                    &parsed.decode(&bytes, declared_encoding(&bytes))?,
                    &mut parsed,
                )
            });
        failure = failure.or(written.err());
        sections += usize::from(parsed.length() > before);
    }
    match failure {
        Some(why) if !parsed.has_text() => return Err(why),
        Some(_) => parsed.warn("some of its chapters are damaged"),
        None => {}
    }
    let metadata = book.metadata();
    parsed.title = metadata.title().map(|title| title.value().into());
    parsed.author = metadata
        .creators()
        .next()
        .map(|author| author.value().into());
    Ok(parsed)
}
