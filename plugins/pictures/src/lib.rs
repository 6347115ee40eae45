//! Decodes a picture, and makes it small enough for a reply.

use std::io::Cursor;

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::imageops::thumbnail;
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Rgb, RgbImage};

/// Models scale a larger picture down.
pub const LONGEST_SHOWN_SIDE: u32 = 1800;
const JPEG_QUALITY: u8 = 80;

/// Turned as its camera says.
pub fn decode(bytes: &[u8]) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()?
        .into_decoder()?;
    let orientation = decoder.orientation()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// On white where it is transparent, and with no side longer than `longest`.
pub fn flatten(image: DynamicImage, longest: u32) -> RgbImage {
    let (width, height) = (image.width(), image.height());
    let opaque = match image.has_alpha() {
        false => image.into_rgb8(),
        true => {
            let image = image.into_rgba8();
            RgbImage::from_fn(width, height, |x, y| {
                let [red, green, blue, alpha] = image.get_pixel(x, y).0;
                Rgb([red, green, blue]
                    .map(|own| 255 - (u16::from(255 - own) * u16::from(alpha) / 255) as u8))
            })
        }
    };
    let shrunk = |side: u32| {
        (u64::from(side) * u64::from(longest) / u64::from(width.max(height))).max(1) as u32
    };
    match width.max(height) > longest {
        true => thumbnail(&opaque, shrunk(width), shrunk(height)),
        false => opaque,
    }
}

/// A PNG if that fits in `max_bytes`, or else a JPEG that is scaled down until it does. It gives the media type too.
pub fn encode(mut image: RgbImage, max_bytes: usize) -> ImageResult<(&'static str, Vec<u8>)> {
    let mut bytes = Vec::new();
    image.write_with_encoder(PngEncoder::new(&mut bytes))?;
    if bytes.len() <= max_bytes {
        return Ok(("image/png", bytes));
    }
    loop {
        bytes.clear();
        image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))?;
        if bytes.len() <= max_bytes || image.width().min(image.height()) < 16 {
            return Ok(("image/jpeg", bytes));
        }
        image = thumbnail(&image, image.width() * 3 / 4, image.height() * 3 / 4);
    }
}
