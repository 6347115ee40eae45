//! Bounds the work of checking a value against a schema, before the check starts. It runs outside the
//! sandbox, and a schema that refers to itself can double that work at each level of the value.

use serde_json::Value;

const STEPS: usize = 200_000;
const STEPS_PER_BYTE: usize = 4;
const MAX_DEPTH: usize = 400;

pub fn affordable(schema: &Value, value: &Value) -> bool {
    let mut walk = Walk {
        root: schema,
        steps: STEPS + STEPS_PER_BYTE * super::size(value),
    };
    walk.visit(schema, value, 0)
}

/// Applies every subschema that a check could, and is false once that is too much.
struct Walk<'a> {
    root: &'a Value,
    steps: usize,
}

impl Walk<'_> {
    fn visit(&mut self, schema: &Value, value: &Value, depth: usize) -> bool {
        if self.steps == 0 || depth > MAX_DEPTH {
            return false;
        }
        self.steps -= 1;
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Array(all) => return all.iter().all(|one| self.visit(one, value, depth + 1)),
            _ => return true,
        };
        // These find what is left over by checking the other keywords again.
        let passes = 1 + keywords
            .keys()
            .filter(|key| key.starts_with("unevaluated"))
            .count();
        (0..passes).all(|_| {
            (keywords.iter()).all(|(keyword, inner)| self.apply(keyword, inner, value, depth + 1))
        })
    }

    fn apply(&mut self, keyword: &str, inner: &Value, value: &Value, depth: usize) -> bool {
        let root = self.root;
        let mut visit = |schema: &Value, value: &Value| self.visit(schema, value, depth);
        let named = || inner.as_object().into_iter().flatten();
        let fields = || value.as_object().into_iter().flatten();
        let items = || value.as_array().into_iter().flatten();
        match keyword {
            "$ref" => (inner
                .as_str()
                .and_then(|to| root.pointer(to.strip_prefix('#')?)))
            .is_none_or(|target| visit(target, value)),
            "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => visit(inner, value),
            "dependentSchemas" | "dependencies" => named().all(|(_, one)| visit(one, value)),
            "properties" => {
                fields().all(|(name, field)| inner.get(name).is_none_or(|one| visit(one, field)))
            }
            "patternProperties" => {
                named().all(|(_, one)| fields().all(|(_, field)| visit(one, field)))
            }
            "additionalProperties" | "unevaluatedProperties" => {
                fields().all(|(_, field)| visit(inner, field))
            }
            "propertyNames" => fields().all(|_| visit(inner, &Value::Null)),
            "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => {
                items().all(|item| visit(inner, item))
            }
            _ => true,
        }
    }
}
