//! Rust values to SQL parameters, and rows back to Rust values.

use std::borrow::Cow;

use crate::bindings::sqlite::{ValueParam, ValueResult};
use crate::{Error, Result};

/// A value in a row. These are SQLite's five storage classes, so there will be no more.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// NULL.
    Null,
    /// An integer.
    Integer(i64),
    /// A floating-point number, which may be infinite.
    Real(f64),
    /// Text.
    Text(String),
    /// Bytes, or text that is not valid UTF-8.
    Blob(Vec<u8>),
}

impl Value {
    pub(super) fn lift(value: ValueResult) -> Self {
        match value {
            ValueResult::Null => Self::Null,
            ValueResult::Integer(number) => Self::Integer(number),
            ValueResult::Real(number) => Self::Real(number),
            ValueResult::Text(text) => Self::Text(text),
            ValueResult::Blob(bytes) => Self::Blob(bytes),
        }
    }

    fn is_not(&self, wanted: &str) -> Error {
        let found = match self {
            Self::Null => "NULL",
            Self::Integer(_) => "an integer",
            Self::Real(_) => "a real number",
            Self::Text(_) => "text",
            Self::Blob(_) => "a blob",
        };
        Error::other(format!("a query gave {found} where {wanted} was expected"))
    }
}

/// A parameter of a statement: a number, a `bool`, text, bytes, a [`Value`], or an `Option` of one.
/// Text and bytes may be borrowed or owned. [`params!`](super::params) makes a list of them.
#[derive(Clone, Debug)]
pub struct Param<'a>(Held<'a>);

#[derive(Clone, Debug)]
enum Held<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

impl Param<'_> {
    pub(super) fn lower(&self) -> ValueParam<'_> {
        match &self.0 {
            Held::Null => ValueParam::Null,
            Held::Integer(number) => ValueParam::Integer(*number),
            Held::Real(number) => ValueParam::Real(*number),
            Held::Text(text) => ValueParam::Text(text),
            Held::Blob(bytes) => ValueParam::Blob(bytes),
        }
    }
}

macro_rules! param_from {
    ($case:ident: $($source:ty),*) => {$(
        impl<'a> From<$source> for Param<'a> {
            fn from(value: $source) -> Self {
                Self(Held::$case(value.into()))
            }
        }
    )*};
}

param_from!(Integer: bool, u8, u16, u32, i8, i16, i32, i64);
param_from!(Real: f32, f64);
param_from!(Text: &'a str, &'a String, String, Cow<'a, str>);
param_from!(Blob: &'a [u8], &'a Vec<u8>, Vec<u8>);

/// Keeps the bits, so that a hash or a revision reads back as the same `u64`.
impl From<u64> for Param<'_> {
    fn from(value: u64) -> Self {
        value.cast_signed().into()
    }
}

impl From<usize> for Param<'_> {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl From<Value> for Param<'_> {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self(Held::Null),
            Value::Integer(number) => number.into(),
            Value::Real(number) => number.into(),
            Value::Text(text) => text.into(),
            Value::Blob(bytes) => bytes.into(),
        }
    }
}

impl<'a, T: Into<Param<'a>>> From<Option<T>> for Param<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(Held::Null), Into::into)
    }
}

/// A type that one column converts to.
pub trait FromValue: Sized {
    /// Takes the value, or says why it does not fit.
    fn from_value(value: Value) -> Result<Self>;
}

macro_rules! from_value {
    ($($target:ty, $wanted:literal, { $($case:pat => $result:expr),* })*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Result<Self> {
                match value {
                    $($case => Ok($result),)*
                    other => Err(other.is_not($wanted)),
                }
            }
        }
    )*};
}

from_value! {
    i64, "an integer", { Value::Integer(number) => number }
    u64, "an integer", { Value::Integer(number) => number.cast_unsigned() }
    bool, "an integer", { Value::Integer(number) => number != 0 }
    f64, "a number", { Value::Real(number) => number, Value::Integer(number) => number as f64 }
    String, "text", { Value::Text(text) => text }
    Vec<u8>, "a blob", { Value::Blob(bytes) => bytes, Value::Text(text) => text.into_bytes() }
}

macro_rules! from_narrow_integer {
    ($($target:ty),*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Result<Self> {
                let number = i64::from_value(value)?;
                number.try_into().map_err(|_| {
                    let target = stringify!($target);
                    Error::other(format!("a query gave {number}, which does not fit {target}"))
                })
            }
        }
    )*};
}

from_narrow_integer!(u8, u16, u32, usize, i32);

impl FromValue for Value {
    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Null => Ok(None),
            other => T::from_value(other).map(Some),
        }
    }
}

/// A type that a row converts to: a tuple with an item for each column, or one plain value.
pub trait FromRow: Sized {
    /// Takes the row, or says why it does not fit.
    fn from_row(row: Vec<Value>) -> Result<Self>;
}

impl<T: FromValue> FromRow for T {
    fn from_row(row: Vec<Value>) -> Result<Self> {
        let [value] = columns(row)?;
        T::from_value(value)
    }
}

fn columns<const N: usize>(row: Vec<Value>) -> Result<[Value; N]> {
    row.try_into().map_err(|row: Vec<Value>| {
        let found = row.len();
        Error::other(format!(
            "a query gave {found} columns where {N} were expected"
        ))
    })
}

macro_rules! from_tuples {
    () => {};
    ($first:ident $First:ident $($rest:ident $Rest:ident)*) => {
        impl<$First: FromValue, $($Rest: FromValue),*> FromRow for ($First, $($Rest),*) {
            fn from_row(row: Vec<Value>) -> Result<Self> {
                let [$first, $($rest),*] = columns(row)?;
                Ok(($First::from_value($first)?, $($Rest::from_value($rest)?),*))
            }
        }
        from_tuples!($($rest $Rest)*);
    };
}

from_tuples!(a A b B c C d D e E f F g G h H i I j J k K l L);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_converts_to_a_tuple() {
        let row = vec![Value::Text("a".into()), Value::Null, Value::Integer(3)];
        let converted = <(String, Option<u32>, f64)>::from_row(row);
        assert_eq!(converted, Ok(("a".into(), None, 3.0)));
    }

    #[test]
    fn a_row_that_does_not_fit_is_an_error() {
        let message = |row| u32::from_row(row).unwrap_err().to_string();
        assert!(message(vec![Value::Null]).contains("NULL where an integer"));
        assert!(message(vec![Value::Integer(-1)]).contains("does not fit u32"));
        assert!(message(vec![Value::Null, Value::Null]).contains("2 columns"));
    }

    #[test]
    fn a_large_u64_reads_back_the_same() {
        let Held::Integer(stored) = Param::from(u64::MAX - 1).0 else {
            panic!("not stored as an integer");
        };
        assert_eq!(u64::from_value(Value::Integer(stored)), Ok(u64::MAX - 1));
    }
}
