//! A function's WIT types as JSON Schemas, with nothing in them that some client rejects.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasmtime::component::{Type, types::ComponentFunc};

const MAX_DEPTH: usize = 12;
const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schemas {
    pub input: String,
    /// None if the result is text, or nothing.
    pub output: Option<String>,
}

/// How many types may still be written out. Types that share parts can stand for a huge schema.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(100_000)
    }
}

/// The error says why there is none.
type Mapped = Result<Value, String>;

impl Schemas {
    pub fn of(function: &ComponentFunc, budget: &mut Budget) -> Result<Self, String> {
        let text = |schema: Value| {
            Some(schema.to_string())
                .filter(|text| text.len() <= MAX_BYTES)
                .ok_or_else(too_large)
        };
        let input = text(budget.object(function.params(), 0)?)?;
        let mut result = function.results().next();
        if let Some(Type::Result(outcomes)) = &result {
            outcomes
                .err()
                .map(|error| budget.schema(&error, 0))
                .transpose()?;
            result = outcomes.ok();
        }
        let output = match result {
            None | Some(Type::String) => None,
            Some(record @ Type::Record(_)) => Some(text(budget.schema(&record, 0)?)?),
            Some(other) => Some(text(budget.object([("result", other)], 0)?)?),
        };
        Ok(Self { input, output })
    }
}

fn too_large() -> String {
    "its types are too large, or nest too deep".into()
}

fn integer(least: impl Serialize, most: impl Serialize) -> Value {
    json!({"type": "integer", "minimum": least, "maximum": most})
}

impl Budget {
    /// A field that is an `option` may be left out.
    fn object<'a>(
        &mut self,
        fields: impl IntoIterator<Item = (&'a str, Type)>,
        depth: usize,
    ) -> Mapped {
        let (mut properties, mut required) = (json!({}), vec![]);
        for (name, kind) in fields {
            let kind = match kind {
                Type::Option(option) => option.ty(),
                kind => {
                    required.push(name);
                    kind
                }
            };
            properties[name] = self.schema(&kind, depth + 1)?;
        }
        Ok(
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
        )
    }

    /// An object with one of the cases. One that holds nothing is `true`.
    fn choice<'a>(
        &mut self,
        cases: impl IntoIterator<Item = (&'a str, Option<Type>)>,
        depth: usize,
    ) -> Mapped {
        let mut properties = json!({});
        for (name, kind) in cases {
            properties[name] = self.schema(&kind.unwrap_or(Type::Bool), depth + 1)?;
        }
        Ok(json!({
            "type": "object", "description": "Has exactly one of its properties.", "properties": properties,
            "minProperties": 1, "maxProperties": 1, "additionalProperties": false,
        }))
    }

    fn names<'a>(&mut self, names: impl ExactSizeIterator<Item = &'a str>) -> Mapped {
        self.0 = self.0.checked_sub(names.len()).ok_or_else(too_large)?;
        Ok(json!({"type": "string", "enum": names.collect::<Vec<_>>()}))
    }

    fn schema(&mut self, kind: &Type, depth: usize) -> Mapped {
        self.0 = self
            .0
            .checked_sub(1)
            .filter(|_| depth <= MAX_DEPTH)
            .ok_or_else(too_large)?;
        Ok(match kind {
            Type::Bool => json!({"type": "boolean"}),
            Type::U8 => integer(0, u8::MAX),
            Type::U16 => integer(0, u16::MAX),
            Type::U32 => integer(0, u32::MAX),
            Type::S8 => integer(i8::MIN, i8::MAX),
            Type::S16 => integer(i16::MIN, i16::MAX),
            Type::S32 => integer(i32::MIN, i32::MAX),
            // JavaScript clients cannot hold these two's bounds.
            Type::U64 => json!({"type": "integer", "minimum": 0}),
            Type::S64 => json!({"type": "integer"}),
            Type::Float32 | Type::Float64 => json!({"type": "number"}),
            Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
            Type::String => json!({"type": "string"}),
            Type::Enum(cases) => self.names(cases.names())?,
            Type::Flags(flags) => json!({"type": "array", "items": self.names(flags.names())?}),
            Type::List(list) => {
                json!({"type": "array", "items": self.schema(&list.ty(), depth + 1)?})
            }
            Type::Tuple(tuple) => {
                let parts: Vec<_> = tuple
                    .types()
                    .map(|part| self.schema(&part, depth + 1))
                    .collect::<Result<_, _>>()?;
                let mut schema =
                    json!({"type": "array", "minItems": parts.len(), "maxItems": parts.len()});
                match parts.windows(2).all(|pair| pair[0] == pair[1]) {
                    true => schema["items"] = parts.into_iter().next().unwrap_or_default(),
                    false => (schema["prefixItems"], schema["items"]) = (parts.into(), json!({})),
                }
                schema
            }
            Type::Record(record) => {
                self.object(record.fields().map(|field| (field.name, field.ty)), depth)?
            }
            // Outside a record, leaving it out is not possible, and some clients reject null.
            Type::Option(_) => self.object([("value", kind.clone())], depth)?,
            Type::Variant(variant) => {
                self.choice(variant.cases().map(|case| (case.name, case.ty)), depth)?
            }
            Type::Result(result) => {
                self.choice([("ok", result.ok()), ("err", result.err())], depth)?
            }
            Type::Own(_) | Type::Borrow(_) => {
                return Err("it takes or gives a resource, which cannot outlive a call".into());
            }
            _ => {
                return Err(
                    "it takes or gives a stream, or another type that JSON cannot hold".into(),
                );
            }
        })
    }
}
