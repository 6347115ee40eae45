//! The host's rules for encodings, dates and the user's clock.

use std::borrow::Cow;

use crate::bindings::text as host;
pub use crate::bindings::text::{Date, DateOrder, Days, LocalTime};
use crate::{Error, Result};

/// Text that was decoded from bytes.
#[derive(Clone, Debug)]
pub struct Decoded<'a> {
    /// Without a byte order mark.
    pub text: Cow<'a, str>,
    /// Its name in the WHATWG Encoding Standard, such as `UTF-8` or `EUC-KR`.
    pub encoding: Cow<'static, str>,
    /// Nothing named the encoding, so it may be wrong.
    pub guessed: bool,
    /// Some bytes were not valid, and became U+FFFD.
    pub lossy: bool,
    /// After a guess or a loss, what to tell the user. See [`Document::notice`](crate::source::Document::notice).
    pub notice: Option<String>,
}

/// Turns bytes into text. `declared` is the encoding that the file names, as in a `charset`.
///
/// A byte order mark decides first, then being valid UTF-8, then `declared`, and then the operator's
/// setting `encoding`. If nothing names the encoding, it is guessed. Binary data is an error.
pub fn decode<'a>(bytes: &'a [u8], declared: Option<&str>) -> Result<Decoded<'a>> {
    // The host would give plain UTF-8 back unchanged, so it is not copied there and back.
    if let Ok(text) = str::from_utf8(bytes)
        && !text.starts_with('\u{feff}')
        && !bytes.contains(&0)
        && !bytes.contains(&0x1b)
    {
        return Ok(Decoded {
            text: text.into(),
            encoding: "UTF-8".into(),
            guessed: false,
            lossy: false,
            notice: None,
        });
    }
    let decoded = host::decode(bytes, declared).map_err(Error::lift)?;
    Ok(Decoded {
        text: decoded.text.into(),
        encoding: decoded.encoding.into(),
        guessed: decoded.guessed,
        lossy: decoded.lossy,
        notice: decoded.notice,
    })
}

/// The date that `text` starts with, as queries read it. One with its year last, such as
/// `04.03.2030`, is read only with an `order`.
pub fn read_date(text: &str, order: Option<DateOrder>) -> Option<Date> {
    host::read_date(text, order)
}

/// What the user's calendar and clock show at an instant, in milliseconds since the Unix epoch.
pub fn to_local(instant_ms: i64) -> Result<LocalTime> {
    host::to_local(instant_ms).map_err(Error::lift)
}

/// The instant at which a day such as `2030-01-31` starts for the user.
pub fn day_start(day: &str) -> Result<i64> {
    host::day_start(day).map_err(Error::lift)
}

/// The days that all of `text` names, such as "2030-01", "March 4" or "last week".
pub fn read_days(text: &str) -> Option<Days> {
    crate::bindings::text::read_days(text)
}
