//! Values between the WIT and SQLite, with nothing lost.

use crate::{text::shared::rows, wit::sqlite::Value};
use rusqlite::{
    ToSql,
    types::{Assign, ValueRef},
};

impl From<ValueRef<'_>> for Value {
    fn from(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(integer) => Self::Integer(integer),
            ValueRef::Real(real) => Self::Real(real),
            ValueRef::Text(bytes) => String::from_utf8(bytes.into())
                .map_or_else(|error| Self::Blob(error.into_bytes()), Self::Text),
            ValueRef::Blob(bytes) => Self::Blob(bytes.into()),
        }
    }
}

impl ToSql for Value {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Integer(integer) => ValueRef::Integer(*integer),
            Self::Real(real) => ValueRef::Real(*real),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }
        .to_sql(parameter)
    }
}

impl From<Value> for serde_json::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Integer(number) => rows::integer(number),
            Value::Real(number) => rows::real(number),
            Value::Text(text) => text.into(),
            Value::Blob(bytes) => rows::blob(&bytes),
        }
    }
}
