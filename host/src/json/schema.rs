//! A plugin's JSON Schema, made safe to run, with errors that name the argument.

use crate::text;
use jsonschema::{ValidationError, error::ValidationErrorKind};
use serde_json::Value;

const MAX_BYTES: usize = 128 << 10;
/// References let a small schema stand for a huge one, and checks run outside the sandbox.
const MAX_EXPANDED: usize = 50_000;
const MAX_NESTING: usize = 200;
/// For all of a schema's patterns together, once compiled.
const PATTERN_BYTES: usize = 16 << 20;

pub struct Schema {
    validator: jsonschema::Validator,
    source: Value,
}

impl Schema {
    /// The error completes "a schema that ...".
    pub fn new(schema: &Value) -> Result<Self, String> {
        if schema["type"] != "object" {
            return Err("is not of type \"object\"".into());
        }
        if super::size(schema) > MAX_BYTES {
            return Err(format!("is larger than {}", text::size(MAX_BYTES as u64)));
        }
        expand(schema, schema, &mut vec![], 0, &mut 0)?;
        let patterns = jsonschema::PatternOptions::fancy_regex()
            .backtrack_limit(20_000)
            .size_limit(PATTERN_BYTES / count_patterns(schema).max(1));
        let validator = jsonschema::options()
            .with_pattern_options(patterns)
            .build(schema)
            .map_err(|error| format!("is not valid: {}", text::clip(&error.to_string(), 300)))?;
        Ok(Self {
            validator,
            source: schema.clone(),
        })
    }

    /// `noun` is what a property is to the reader, such as "argument".
    pub fn check(&self, value: &Value, noun: &str) -> Result<(), String> {
        if !super::cost::affordable(&self.source, value) {
            return Err(format!(
                "Checking the {noun}s against the plugin's schema would take too long."
            ));
        }
        if self.validator.is_valid(value) {
            return Ok(());
        }
        let errors = self.validator.iter_errors(value).take(5);
        Err(errors
            .map(|error| self.explain(&error, noun))
            .collect::<Vec<_>>()
            .join(" "))
    }

    fn explain(&self, error: &ValidationError<'_>, noun: &str) -> String {
        let pointer = error.instance_path().to_string();
        let path = pointer.trim_start_matches('/').replace('/', ".");
        let within = |name: &str| {
            format!("{path}.{}", text::clip(name, 100))
                .trim_start_matches('.')
                .to_string()
        };
        match error.kind() {
            ValidationErrorKind::Required { property } => {
                format!(
                    "The {noun} `{}` is missing.",
                    within(property.as_str().unwrap_or_default())
                )
            }
            ValidationErrorKind::AdditionalProperties { unexpected } if !unexpected.is_empty() => {
                let known = self.source["properties"].as_object().into_iter().flatten();
                let hint = text::suggest(&unexpected[0], known.map(|(name, _)| name.as_str()));
                format!("There is no {noun} `{}`.{hint}", within(&unexpected[0]))
            }
            kind => {
                let shown = text::clip(&error.instance().to_string(), 60).into_owned();
                let why = match kind {
                    ValidationErrorKind::Enum { options } => {
                        format!("{shown} is not one of {options}")
                    }
                    _ => error.masked_with(shown).to_string(),
                };
                match path.as_str() {
                    "" => format!("The {noun}s are wrong: {}.", text::clip(&why, 400)),
                    path => format!("The {noun} `{path}` is wrong: {}.", text::clip(&why, 400)),
                }
            }
        }
    }
}

fn count_patterns(node: &Value) -> usize {
    match node {
        Value::Array(items) => items.iter().map(count_patterns).sum(),
        Value::Object(fields) => {
            let own = usize::from(node["pattern"].is_string())
                + node["patternProperties"]
                    .as_object()
                    .map_or(0, |all| all.len());
            own + fields.values().map(count_patterns).sum::<usize>()
        }
        _ => 0,
    }
}

/// Walks the schema as if each reference were written out, a recursive one once.
fn expand<'a>(
    root: &'a Value,
    node: &'a Value,
    open: &mut Vec<&'a str>,
    depth: usize,
    count: &mut usize,
) -> Result<(), String> {
    *count += 1;
    if *count > MAX_EXPANDED || depth > MAX_NESTING {
        return Err("is too large once its references are written out".into());
    }
    let mut descend = |child, open: &mut _| expand(root, child, open, depth + 1, count);
    match node {
        Value::Array(items) => items.iter().try_for_each(|item| descend(item, open)),
        Value::Object(fields) => {
            fields
                .iter()
                .try_for_each(|(key, item)| match (key.as_str(), item) {
                    ("$ref", Value::String(target)) if !open.contains(&target.as_str()) => {
                        let pointer = target
                            .strip_prefix('#')
                            .filter(|pointer| !pointer.contains('%'));
                        let found = pointer.and_then(|pointer| root.pointer(pointer));
                        let found = found.ok_or("has a $ref that is not a pointer into itself")?;
                        open.push(target);
                        descend(found, open)?;
                        open.pop();
                        Ok(())
                    }
                    ("$id", Value::String(_)) if std::ptr::eq(node, root) => Ok(()),
                    ("$id" | "$dynamicRef" | "$recursiveRef", Value::String(_)) => {
                        Err(format!("uses {key} below its top, which is not supported"))
                    }
                    _ => descend(item, open),
                })
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn references_that_multiply_are_refused() {
        let mut schema = json!({"type": "object", "$ref": "#/$defs/0", "$defs": {"40": {}}});
        for level in 0..40 {
            let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
            schema["$defs"][level.to_string()] = json!({"allOf": [next, next]});
        }
        assert!(Schema::new(&schema).err().unwrap().contains("too large"));
    }

    #[test]
    fn a_reference_to_itself_ends() {
        let schema = json!({"type": "object", "allOf": [{"$ref": "#"}], "required": ["a"]});
        let why = Schema::new(&schema)
            .unwrap()
            .check(&json!({}), "argument")
            .unwrap_err();
        assert!(why.contains("too long"), "{why}");
    }

    #[test]
    fn a_recursive_schema_is_checked_unless_its_work_multiplies() {
        let branch = json!({"properties": {"a": {"$ref": "#"}}});
        let value = (0..20).fold(json!({}), |inner, _| json!({"a": inner}));
        let check = |branches: usize| {
            let schema = json!({"type": "object", "allOf": vec![&branch; branches]});
            Schema::new(&schema).unwrap().check(&value, "argument")
        };
        assert_eq!(check(1), Ok(()));
        assert!(check(2).unwrap_err().contains("too long"));
    }

    #[test]
    fn patterns_share_one_budget() {
        let with = |count: usize| {
            let each = (0..count).map(|n| json!({"pattern": format!("^{n}(.{{30}}){{30}}$")}));
            Schema::new(&json!({"type": "object", "allOf": each.collect::<Value>()}))
        };
        assert!(with(1).is_ok());
        assert!(with(100).is_err());
    }
}
