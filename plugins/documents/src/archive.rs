//! The ZIP archives that most formats are, held to a limit on what they unpack to.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::unreadable::{Result, Unreadable};

/// The most that is unpacked into memory at once.
pub const MAX_IN_MEMORY: u64 = 192 << 20;

/// The most that a file of this size may unpack to. Documents shrink to a tenth or so, bombs to a
/// thousandth.
pub fn unpack_limit(size: usize) -> u64 {
    (size as u64 * 100).clamp(64 << 20, 4 << 30)
}

pub struct Archive<'b>(ZipArchive<Cursor<&'b [u8]>>);

fn unreadable(error: ZipError) -> Unreadable {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Password,
        error => Unreadable::damaged(error),
    }
}

impl<'b> Archive<'b> {
    /// Unpacks nothing. It can go by the sizes that the parts declare, since the zip crate stops
    /// at those, for the libraries that open the archive again too.
    pub fn open(bytes: &'b [u8]) -> Result<Self> {
        let mut zip =
            ZipArchive::new(Cursor::new(bytes)).map_err(|_| match bytes.starts_with(b"PK") {
                true => Unreadable::damaged("its archive is cut short or has no directory"),
                false => {
                    Unreadable::damaged("its contents are not of the format that its name says")
                }
            })?;
        let (limit, mut total) = (unpack_limit(bytes.len()), 0u64);
        for index in 0..zip.len() {
            // A part that cannot be opened cannot be unpacked either.
            if let Ok(part) = zip.by_index_raw(index) {
                if part.encrypted() {
                    return Err(Unreadable::Password);
                }
                total = total.saturating_add(part.size());
            }
        }
        match total > limit {
            true => Err(Unreadable::UnpacksTooLarge(limit)),
            false => Ok(Self(zip)),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.0.file_names().flatten().map(String::from).collect()
    }

    /// None if there is no such part.
    fn bytes(&mut self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        // Some Windows programs write the paths with backslashes.
        let stored = match self.0.index_for_name(name) {
            Some(_) => name.into(),
            None => name.replace('/', "\\"),
        };
        let mut part = match self.0.by_name(&stored) {
            Err(ZipError::FileNotFound) => return Ok(None),
            part => part.map_err(unreadable)?,
        };
        if part.size() > limit {
            return Err(Unreadable::UnpacksTooLarge(MAX_IN_MEMORY));
        }
        let mut bytes = Vec::with_capacity(part.size() as usize);
        (part.read_to_end(&mut bytes))
            .map_err(|error| Unreadable::damaged(format!("{name}: {error}")))?;
        Ok(Some(bytes))
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        let bytes = self.bytes(name, MAX_IN_MEMORY)?;
        // These formats allow only UTF-8, and UTF-16 with a byte order mark.
        Ok(bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    /// Reads a part that may be too large to hold.
    pub fn stream(&mut self, name: &str) -> Result<impl Read> {
        self.0.by_name(name).map_err(unreadable)
    }
}
