//! Image files. They have no text of their own, so each page is left to the host's OCR.

use std::borrow::Cow;
use std::io::Cursor;

use image::{DynamicImage, ImageError, ImageReader};

use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};

const MOST_PAGES: usize = 2000;

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let reader = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()
        .map_err(Unreadable::damaged)?;
    reader.into_dimensions().map_err(unreadable)?;
    let mut parsed = Parsed::default();
    for number in 1..=tiff_pages(bytes).count().max(1) {
        parsed.place(format!("page {number}"));
        parsed.scan(&crate::inline::figure(""));
    }
    Ok(parsed)
}

/// The page with this index, turned as its camera says.
pub fn page(bytes: &[u8], index: usize) -> Result<Option<DynamicImage>> {
    let mut bytes = Cow::Borrowed(bytes);
    if index > 0 {
        // The image crate reads a TIFF's first page, which the header points to.
        let Some(pointer) = tiff_pages(&bytes).nth(index) else {
            return Ok(None);
        };
        bytes.to_mut()[4..8].copy_from_slice(&pointer);
    }
    notedock_pictures::decode(&bytes)
        .map(Some)
        .map_err(unreadable)
}

fn unreadable(error: ImageError) -> Unreadable {
    match error {
        ImageError::Limits(_) => {
            Unreadable::UnpacksTooLarge(image::Limits::default().max_alloc.unwrap_or(0))
        }
        error => Unreadable::damaged(error),
    }
}

/// The pointer to each page of a TIFF, as it is stored. Other formats have none.
fn tiff_pages(bytes: &[u8]) -> impl Iterator<Item = [u8; 4]> {
    let is_big_endian = bytes.starts_with(b"MM\0*");
    let number = move |stored: &[u8]| {
        let digit = |number: usize, byte: &u8| number << 8 | usize::from(*byte);
        if is_big_endian {
            stored.iter().fold(0, digit)
        } else {
            stored.iter().rev().fold(0, digit)
        }
    };
    let pointer_at = |offset: usize| {
        bytes
            .get(offset..)?
            .first_chunk()
            .copied()
            .filter(|pointer| *pointer != [0; 4])
    };
    let first = pointer_at(4).filter(|_| is_big_endian || bytes.starts_with(b"II*\0"));
    let next = move |pointer: &[u8; 4]| {
        let start = number(pointer);
        pointer_at(start + 2 + 12 * number(bytes.get(start..)?.get(..2)?))
    };
    std::iter::successors(first, next).take(MOST_PAGES)
}
