//! Why a file gives no document, in words for its owner.

use std::fmt;

use notedock_sdk::Error;

pub type Result<T> = std::result::Result<T, Unreadable>;

#[derive(Debug, PartialEq)]
pub enum Unreadable {
    Password,
    /// By DRM or a certificate.
    Protected,
    Damaged(String),
    /// It has the extension of one format and the contents of this, which is not read.
    OtherFormat(&'static str),
    /// The host's reason why the bytes are not text.
    NotText(String),
    NoText,
    /// The limit, in bytes.
    UnpacksTooLarge(u64),
}

impl Unreadable {
    pub fn damaged(why: impl fmt::Display) -> Self {
        Self::Damaged(why.to_string())
    }

    pub fn too_deep() -> Self {
        Self::damaged("its tables and boxes nest too deeply")
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Password => write!(f, "it is locked with a password. Save a copy without one."),
            Self::Protected => write!(
                f,
                "it is locked with DRM or a certificate. Save a copy without that."
            ),
            Self::Damaged(why) => write!(
                f,
                "it is damaged: {}. Get another copy.",
                why.trim_end_matches('.')
            ),
            Self::OtherFormat(format) => write!(
                f,
                "it is {format}, which is not read. Save it in a newer format."
            ),
            Self::NotText(why) => f.write_str(why),
            Self::NoText => write!(f, "it has no text."),
            Self::UnpacksTooLarge(limit) => write!(
                f,
                "it is too large: it unpacks to more than {} MiB.",
                limit >> 20
            ),
        }
    }
}

impl From<Unreadable> for Error {
    fn from(why: Unreadable) -> Self {
        match why {
            Unreadable::UnpacksTooLarge(_) => Self::too_large(why.to_string()),
            _ => Self::other(why.to_string()),
        }
    }
}
