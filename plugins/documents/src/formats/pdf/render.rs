//! Draws a page as pixels.

use hayro::hayro_interpret::InterpreterSettings;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::{DynamicImage, RgbaImage};

use crate::unreadable::Result;

/// The page with this index, at `scale` pixels to a point but with at most `longest` on a side.
pub fn page(
    bytes: Vec<u8>,
    index: usize,
    scale: f32,
    longest: u32,
) -> Result<Option<DynamicImage>> {
    let pdf = super::open(bytes)?;
    let Some(page) = pdf.pages().get(index) else {
        return Ok(None);
    };
    let (width, height) = page.render_dimensions();
    let scale = scale.min(longest as f32 / width.max(height));
    let size = PixmapSettings {
        x_scale: scale,
        y_scale: scale,
        bg_color: WHITE,
    };
    let pixels = hayro::render(
        page,
        &RenderCache::new(),
        &InterpreterSettings::default(),
        &RenderSettings::default(),
        &size,
    );
    let image = RgbaImage::from_raw(
        pixels.width().into(),
        pixels.height().into(),
        pixels.data_as_u8_slice().into(),
    );
    Ok(image.map(DynamicImage::from))
}
