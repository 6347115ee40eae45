//! Draws the pages of PDFs and image files: for an assistant to look at, and for the host's OCR.

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, RgbImage};
use notedock_sdk::images::{PageImages, Picture, Pixels};
use notedock_sdk::source::Item;
use notedock_sdk::{Error, Result};

use crate::formats::{Format, pdf, picture};
use crate::source::name_and_extension;

/// Models scale a larger picture down.
const LONGEST_SHOWN_SIDE: u32 = 1800;
const SHOWN_DOTS_PER_INCH: f32 = 150.0;
const OCR_DOTS_PER_INCH: f32 = 300.0;
const LONGEST_OCR_SIDE: u32 = 5000;
const JPEG_QUALITY: u8 = 80;

pub struct Pages;

impl PageImages for Pages {
    fn picture(file: &Item, place: &str, max_bytes: u32) -> Result<Picture> {
        let mut image = page(file, place, SHOWN_DOTS_PER_INCH, LONGEST_SHOWN_SIDE)?;
        let (mut bytes, failed) = (Vec::new(), |error: image::ImageError| {
            Error::other(error.to_string())
        });
        image
            .write_with_encoder(PngEncoder::new(&mut bytes))
            .map_err(failed)?;
        if bytes.len() <= max_bytes as usize {
            return Ok(Picture {
                mime_type: "image/png".into(),
                bytes,
            });
        }
        loop {
            bytes.clear();
            image
                .write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
                .map_err(failed)?;
            if bytes.len() <= max_bytes as usize || image.width().min(image.height()) < 16 {
                return Ok(Picture {
                    mime_type: "image/jpeg".into(),
                    bytes,
                });
            }
            image = image::imageops::resize(
                &image,
                image.width() * 3 / 4,
                image.height() * 3 / 4,
                FilterType::Triangle,
            );
        }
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

/// On white, where it is transparent.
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
    let image = image.ok_or_else(missing)?;
    let (has_alpha, (width, height)) = (image.has_alpha(), (image.width(), image.height()));
    let opaque = match has_alpha {
        false => image.into_rgb8(),
        true => {
            let on_white = |[red, green, blue, alpha]: [u8; 4]| {
                [red, green, blue]
                    .map(|own| 255 - (u16::from(255 - own) * u16::from(alpha) / 255) as u8)
            };
            let pixels = image
                .into_rgba8()
                .pixels()
                .flat_map(|pixel| on_white(pixel.0))
                .collect();
            RgbImage::from_raw(width, height, pixels).ok_or_else(missing)?
        }
    };
    let shrunk = |side: u32| {
        (u64::from(side) * u64::from(longest) / u64::from(width.max(height))).max(1) as u32
    };
    Ok(match width.max(height) > longest {
        true => {
            image::imageops::resize(&opaque, shrunk(width), shrunk(height), FilterType::Triangle)
        }
        false => opaque,
    })
}
