//! Reads the text in a picture with Tesseract, and keeps it under the hash of the pixels.
//!
//! A [`Page`] has plain pixels that a plugin decoded in the sandbox, so `tesseract` never sees a user's
//! file. The `store` is shared by every scope and plugin version, and only the host reads it.

mod store;
mod tesseract;

pub use store::{note_use, sweep};
pub use tesseract::{INSTALLING, check};

use crate::{text, wit::page_images::Pixels};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use store::Store;
use tokio::task::spawn_blocking;

const MOST_PIXELS: u64 = 40_000_000;
/// Nothing smaller holds a word.
const SHORTEST_SIDE: u32 = 16;

pub struct Page {
    pub pixels: Pixels,
    /// As Tesseract names them, such as `kor+eng`.
    pub languages: String,
    /// The text is kept for as long as this config entry may read this file.
    pub plugin: String,
    pub file: Option<PathBuf>,
}

impl Page {
    /// Its text, and whether that was already kept. `caches` is the folder of the plugins' caches.
    pub async fn text(self, caches: &Path, gives_way: bool) -> Result<(String, bool)> {
        let Pixels {
            width,
            height,
            grey,
        } = self.pixels;
        let area = u64::from(width) * u64::from(height);
        ensure!(
            area == grey.len() as u64 && area <= MOST_PIXELS,
            "the plugin gave more than {MOST_PIXELS} pixels, or not as many as it said"
        );
        if width.min(height) < SHORTEST_SIDE {
            return Ok((String::new(), true));
        }
        let (caches, languages) = (caches.to_owned(), self.languages.clone());
        let look_up = move || {
            let hash = text::key((width, languages, &grey));
            let store = Store::open(&caches)?;
            // Another server may be reading the same page.
            let lock = store.lock(&hash)?;
            anyhow::Ok((store.get(&hash)?, store, lock, hash, grey))
        };
        let (kept, store, _lock, hash, grey) = spawn_blocking(look_up).await??;
        let was_kept = kept.is_some();
        let text = match kept {
            Some(text) => text,
            None => {
                tesseract::read(
                    &Pixels {
                        width,
                        height,
                        grey,
                    },
                    &self.languages,
                    gives_way,
                )
                .await?
            }
        };
        spawn_blocking(move || {
            store
                .put(&hash, (&self.plugin, self.file.as_deref()), &text)
                .map(|()| (text, was_kept))
        })
        .await?
    }
}
