//! Lets a source draw its pages, for `fetch` with `image` and for the host's OCR.

use crate::Result;
pub use crate::bindings::page_images::Pixels;
pub use crate::bindings::types::Media as Picture;
use crate::source::Item;

/// Draws the places of a source's documents.
pub trait PageImages {
    /// A PNG or a JPEG of a place such as `page 3`, in at most `max_bytes`.
    fn picture(item: &Item, place: &str, max_bytes: u32) -> Result<Picture>;

    /// One of a document's [`scans`](crate::source::Document::scans), in grey at about 300 dots an inch.
    fn pixels(item: &Item, place: &str) -> Result<Pixels>;
}
