//! The host's rules for encodings and dates.
//!
//! Native tests and fuzz targets have no host, so there the host's own code is called directly, as
//! for a user with no settings and no region.

#[cfg(not(target_family = "wasm"))]
pub use native::{decode, read_date};
#[cfg(target_family = "wasm")]
pub use notedock_sdk::text::{decode, read_date};

#[cfg(not(target_family = "wasm"))]
mod native {
    use notedock_sdk::text::{Date, DateOrder, Decoded};
    use notedock_sdk::{Error, Result};
    use notedock_text::{dates, encoding};

    pub fn decode<'a>(bytes: &'a [u8], declared: Option<&str>) -> Result<Decoded<'a>> {
        let decoded = encoding::decode(bytes, declared, None, || None);
        let decoded = decoded.map_err(Error::invalid_argument)?;
        Ok(Decoded {
            text: decoded.text.into(),
            encoding: decoded.encoding.into(),
            guessed: decoded.guessed,
            lossy: decoded.lossy,
            notice: decoded.notice,
        })
    }

    pub fn read_date(text: &str, order: Option<DateOrder>) -> Option<Date> {
        assert!(order.is_none(), "notes write the year first");
        dates::read(text, None).map(|date| Date {
            iso: date.iso,
            whole: date.is_whole,
        })
    }
}
