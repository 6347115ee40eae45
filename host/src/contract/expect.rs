//! Compares an outcome with what a case expects.

use super::{cases::Expect, run::Outcome};
use crate::text::clip;
use serde_json::Value;
use std::{path::Path, time::Duration};

const SHOWN: usize = 10_000;

/// Each way in which the outcome differs.
pub fn compare(expect: &Expect, outcome: &Outcome, scratch: &Path) -> Vec<String> {
    let (text, shown) = (&outcome.text, clip(&outcome.text, SHOWN));
    match &expect.error {
        // A panic whose message happens to have the expected words is still a bug.
        error
            if outcome.crashed && !error.as_ref().is_some_and(|part| part.contains("crashed")) =>
        {
            return vec![shown.into()];
        }
        None if outcome.is_error => return vec![format!("it failed: {shown}")],
        Some(part) if !outcome.is_error => {
            return vec![format!(
                "expected an error with {part:?}, but it succeeded:\n{shown}"
            )];
        }
        _ => {}
    }
    let missing = (expect.error.iter().chain(&expect.contains))
        .filter(|part| !text.contains(*part))
        .map(|part| format!("expected to find {part:?}"));
    let present = (expect.lacks.iter())
        .filter(|part| text.contains(*part))
        .map(|part| format!("expected not to find {part:?}"));
    let mut faults: Vec<_> = missing.chain(present).collect();
    if !faults.is_empty() {
        faults.push(format!("in:\n{shown}"));
    }
    if let Some(expected) = &expect.text {
        faults.extend(diff("the text", expected, text));
    }
    match (&expect.structured, &outcome.structured) {
        (Some(expected), Some(actual)) => faults.extend(diff(
            "the structured result",
            &format!("{expected:#}\n"),
            &format!("{:#}\n", project(actual, expected)),
        )),
        (Some(_), None) => faults.push(format!("there is no structured result, only:\n{shown}")),
        (None, _) => {}
    }
    for (path, expected) in &expect.files {
        let what = format!("the file `{}`", path.0.display());
        match std::fs::read_to_string(scratch.join(&path.0)) {
            Ok(actual) => faults.extend(diff(&what, expected, &actual)),
            Err(error) => faults.push(format!("cannot read {what}: {error}")),
        }
    }
    faults
}

fn diff(what: &str, expected: &str, actual: &str) -> Option<String> {
    if expected == actual {
        return None;
    }
    // Spelled out, or two lines that differ only in their ends would look alike.
    let [expected, actual] = [expected, actual].map(|text| text.replace('\r', "\\r"));
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(&expected, &actual);
    let diff = (diff.unified_diff())
        .missing_newline_hint(expected.ends_with('\n') != actual.ends_with('\n'))
        .header("expected", "actual")
        .to_string();
    Some(format!("{what} differs:\n{}", clip(&diff, SHOWN)))
}

/// `actual` with only the keys that `expected` has, in its order, so that the two print alike
/// exactly when they match.
fn project(actual: &Value, expected: &Value) -> Value {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => expected
            .iter()
            .filter_map(|(key, expected)| Some((key, project(actual.get(key)?, expected))))
            .collect(),
        (Value::Array(actual), Value::Array(expected)) => (actual.iter().enumerate())
            .map(|(index, actual)| project(actual, expected.get(index).unwrap_or(actual)))
            .collect(),
        // JavaScript writes 1.0 as 1.
        (Value::Number(a), Value::Number(b))
            if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() =>
        {
            expected.clone()
        }
        _ => actual.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn objects_match_by_subset_and_arrays_by_length() {
        let actual = json!({"hits": [{"id": "a", "score": 1}, {"id": "b"}], "total": 2});
        let matches = |expected: Value| project(&actual, &expected) == expected;
        assert!(matches(json!({"hits": [{"score": 1.0}, {}]})));
        assert!(!matches(json!({"hits": [{"id": "a"}]})));
        assert!(!matches(json!({"hits": [{}, {}, {}]})));
        assert!(!matches(json!({"hits": [{}, {"score": 1}]})));
        assert!(!matches(json!({"total": "2"})));
    }
}
