//! Component values from JSON and back, in the shapes that `schema` gives.

use crate::wit::{Error, tools::Output, types::Content};
use serde_json::{Map, Number, Value};
use wasmtime::component::{Type, Val};

/// One of an object's properties, where a missing one is `none`. None if it does not fit the type.
pub fn field(object: &Value, name: &str, kind: &Type) -> Option<Val> {
    match (kind, &object[name]) {
        (Type::Option(_), Value::Null) => Some(Val::Option(None)),
        (Type::Option(option), json) => {
            Some(Val::Option(Some(from_json(json, &option.ty())?.into())))
        }
        (kind, json) => from_json(json, kind),
    }
}

fn integer<T: TryFrom<i128>>(json: &Value) -> Option<T> {
    json.as_number()?.as_i128()?.try_into().ok()
}

/// The one property of a variant or a result.
fn case<'a>(
    json: &Value,
    mut cases: impl Iterator<Item = (&'a str, Option<Type>)>,
) -> Option<(&'a str, Option<Box<Val>>)> {
    let (name, kind) = cases.find(|(name, _)| json.get(name).is_some())?;
    match kind {
        Some(kind) => Some((name, Some(from_json(&json[name], &kind)?.into()))),
        None => (json[name] == true).then_some((name, None)),
    }
}

fn from_json(json: &Value, kind: &Type) -> Option<Val> {
    Some(match kind {
        Type::Bool => Val::Bool(json.as_bool()?),
        Type::U8 => Val::U8(integer(json)?),
        Type::U16 => Val::U16(integer(json)?),
        Type::U32 => Val::U32(integer(json)?),
        Type::U64 => Val::U64(integer(json)?),
        Type::S8 => Val::S8(integer(json)?),
        Type::S16 => Val::S16(integer(json)?),
        Type::S32 => Val::S32(integer(json)?),
        Type::S64 => Val::S64(integer(json)?),
        Type::Float32 => {
            Val::Float32(Some(json.as_f64()? as f32).filter(|float| float.is_finite())?)
        }
        Type::Float64 => Val::Float64(json.as_f64()?),
        Type::Char => Val::Char(json.as_str()?.parse().ok()?),
        Type::String => Val::String(json.as_str()?.into()),
        Type::Enum(_) => Val::Enum(json.as_str()?.into()),
        Type::Flags(_) => Val::Flags(serde_json::from_value(json.clone()).ok()?),
        Type::List(list) => Val::List(
            json.as_array()?
                .iter()
                .map(|item| from_json(item, &list.ty()))
                .collect::<Option<_>>()?,
        ),
        Type::Tuple(tuple) => Val::Tuple(
            tuple
                .types()
                .enumerate()
                .map(|(place, part)| from_json(&json[place], &part))
                .collect::<Option<_>>()?,
        ),
        Type::Record(record) => Val::Record(
            record
                .fields()
                .map(|one| Some((one.name.into(), field(json, one.name, &one.ty)?)))
                .collect::<Option<_>>()?,
        ),
        Type::Option(_) => field(json, "value", kind)?,
        Type::Variant(variant) => {
            let (name, value) = case(json, variant.cases().map(|case| (case.name, case.ty)))?;
            Val::Variant(name.into(), value)
        }
        Type::Result(result) => match case(
            json,
            [("ok", result.ok()), ("err", result.err())].into_iter(),
        )? {
            ("ok", value) => Val::Result(Ok(value)),
            (_, value) => Val::Result(Err(value)),
        },
        _ => return None,
    })
}

/// A `none` is left out.
fn object(fields: impl IntoIterator<Item = (String, Val)>) -> Option<Value> {
    let present = fields.into_iter().filter_map(|(name, value)| match value {
        Val::Option(value) => Some((name, *value?)),
        value => Some((name, value)),
    });
    Some(
        present
            .map(|(name, value)| Some((name, to_json(value)?)))
            .collect::<Option<Map<_, _>>>()?
            .into(),
    )
}

/// None for a number that JSON cannot hold.
fn to_json(value: Val) -> Option<Value> {
    let case = |name: &str, value: Option<Box<Val>>| {
        Some(Value::from_iter([(
            name,
            value.map_or(Some(true.into()), |value| to_json(*value))?,
        )]))
    };
    Some(match value {
        Val::Bool(value) => value.into(),
        Val::U8(value) => value.into(),
        Val::U16(value) => value.into(),
        Val::U32(value) => value.into(),
        Val::U64(value) => value.into(),
        Val::S8(value) => value.into(),
        Val::S16(value) => value.into(),
        Val::S32(value) => value.into(),
        Val::S64(value) => value.into(),
        // By way of its shortest digits, or 0.1 would be 0.10000000149011612.
        Val::Float32(value) => Number::from_f64(value.to_string().parse().ok()?)?.into(),
        Val::Float64(value) => Number::from_f64(value)?.into(),
        Val::Char(value) => value.to_string().into(),
        Val::String(text) | Val::Enum(text) => text.into(),
        Val::Flags(names) => names.into(),
        Val::List(items) | Val::Tuple(items) => {
            items.into_iter().map(to_json).collect::<Option<_>>()?
        }
        Val::Record(fields) => object(fields)?,
        Val::Option(_) => object([("value".into(), value)])?,
        Val::Variant(name, value) => case(&name, value)?,
        Val::Result(Ok(value)) => case("ok", value)?,
        Val::Result(Err(value)) => case("err", value)?,
        _ => return None,
    })
}

/// What a function returned, as a tool's result.
pub fn output(returned: Option<Val>) -> Result<Output, Error> {
    let value = match returned {
        Some(Val::Result(Ok(value))) => value.map(|value| *value),
        Some(Val::Result(Err(error))) => {
            return Err(Error::Other(
                match error.and_then(|error| to_json(*error)) {
                    Some(Value::String(text)) => text,
                    Some(other) => other.to_string(),
                    None => "it failed, and gave no reason".into(),
                },
            ));
        }
        value => value,
    };
    let text = |text| {
        Ok(Output {
            content: vec![Content::Text(text)],
            structured: None,
            extra: None,
        })
    };
    let structured = match value {
        None => return text("Done.".into()),
        Some(Val::String(words)) => return text(words),
        Some(Val::Record(fields)) => object(fields),
        Some(other) => object([("result".into(), other)]),
    };
    let structured = structured.ok_or_else(|| {
        Error::Other(
            "its result has a number that is infinite or NaN, which JSON cannot hold".into(),
        )
    })?;
    Ok(Output {
        content: vec![],
        structured: Some(structured.to_string()),
        extra: None,
    })
}
