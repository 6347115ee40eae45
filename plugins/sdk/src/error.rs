//! The one error type, for what the host refuses and for what a plugin reports.

use std::fmt;

use crate::bindings::types;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure an [`Error`] is. It decides the MCP error code for prompts and resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A wrong argument, path, URI or SQL statement.
    InvalidArgument,
    /// There is no such thing.
    NotFound,
    /// Outside the operator's grants or the client's roots.
    Denied,
    /// A file is not as expected, or is in the way. Nothing was changed.
    Conflict,
    /// The client cannot do what was asked of it.
    Unsupported,
    /// Past one of the operator's limits.
    TooLarge,
    /// Anything else.
    Other,
}

/// A failure. Its message should say what failed, why, and what to do.
///
/// `?` turns any `std::error::Error` into one of kind [`ErrorKind::Other`]. That conversion is why
/// this type cannot implement `std::error::Error` itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {
        impl Error {
            $(
                #[doc = concat!("An error of kind [`ErrorKind::", stringify!($kind), "`].")]
                pub fn $name(message: impl Into<String>) -> Self {
                    Self::new(ErrorKind::$kind, message)
                }
            )*

            pub(crate) fn lift(error: types::Error) -> Self {
                match error {
                    $(types::Error::$kind(message) => Self::$name(message),)*
                }
            }

            pub(crate) fn lower(self) -> types::Error {
                match self.kind {
                    $(ErrorKind::$kind => types::Error::$kind(self.message),)*
                }
            }
        }
    };
}

constructors! {
    invalid_argument => InvalidArgument,
    not_found => NotFound,
    denied => Denied,
    conflict => Conflict,
    unsupported => Unsupported,
    too_large => TooLarge,
    other => Other
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text that the caller sees.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Puts `what` in front of the message, and keeps the kind.
    pub fn context(self, what: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{what}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            message = format!("{message}: {cause}");
        }
        Self::other(message)
    }
}
