//! Draws the pages of PDFs and image files: for an assistant to look at, and for the host's OCR.

use image::{DynamicImage, RgbImage};
use notedock_pictures::{LONGEST_SHOWN_SIDE, encode, flatten};
use notedock_sdk::images::{PageImages, Picture, Pixels};
use notedock_sdk::source::Item;
use notedock_sdk::{Error, Result};

use crate::formats::{Format, pdf, picture};
use crate::source::name_and_extension;

const SHOWN_DOTS_PER_INCH: f32 = 150.0;
const OCR_DOTS_PER_INCH: f32 = 300.0;
const LONGEST_OCR_SIDE: u32 = 5000;

pub struct Pages;

impl PageImages for Pages {
    fn picture(file: &Item, place: &str, max_bytes: u32) -> Result<Picture> {
        let image = page(file, place, SHOWN_DOTS_PER_INCH, LONGEST_SHOWN_SIDE)?;
        let (mime_type, bytes) =
            encode(image, max_bytes as usize).map_err(|error| Error::other(error.to_string()))?;
        Ok(Picture {
            mime_type: mime_type.into(),
            bytes,
        })
    }

    fn pixels(file: &Item, place: &str) -> Result<Pixels> {
        let image = DynamicImage::from(page(file, place, OCR_DOTS_PER_INCH, LONGEST_OCR_SIDE)?)
            .into_luma8();
        Ok(Pixels {
            width: image.width(),
            height: image.height(),
            grey: image.into_raw(),
        })
    }
}

fn page(file: &Item, place: &str, dots_per_inch: f32, longest: u32) -> Result<RgbImage> {
    let missing = || Error::invalid_argument(format!("it has no {place}"));
    let index = || {
        place
            .strip_prefix("page ")?
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
    };
    let image = match name_and_extension(&file.id).and_then(|(_, extension)| Format::of(extension))
    {
        Some(Format::Pdf) => pdf::render::page(
            file.read()?,
            index().ok_or_else(missing)?,
            dots_per_inch / 72.0,
            longest,
        )?,
        Some(Format::Picture) => picture::page(&file.read()?, index().ok_or_else(missing)?)?,
        _ => {
            return Err(Error::unsupported(
                "only the pages of PDFs and image files can be drawn",
            ));
        }
    };
    Ok(flatten(image.ok_or_else(missing)?, longest))
}
