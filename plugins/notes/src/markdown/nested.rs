//! Builds the JSON of a property's value that has a map in it.

use saphyr_parser::{Event, ScalarStyle};
use serde_json::{Map, Value};

/// Deeper values stay a flat list of their scalars.
const DEEPEST: usize = 16;

/// Takes the events of one value after another.
#[derive(Default)]
pub struct Builder {
    /// The items of each open list or map. In a map, keys and values alternate.
    open: Vec<Vec<Value>>,
    has_map: bool,
    is_too_deep: bool,
}

impl Builder {
    /// Gives the value with its last event, if it has a map.
    pub fn add(&mut self, event: &Event) -> Option<Value> {
        let value = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                self.open.push(Vec::new());
                self.has_map |= matches!(event, Event::MappingStart(..));
                self.is_too_deep |= self.open.len() > DEEPEST;
                return None;
            }
            _ if self.open.is_empty() => return None,
            Event::SequenceEnd | Event::MappingEnd if self.is_too_deep => {
                self.open.pop().map(|_| Value::Null)?
            }
            Event::SequenceEnd => self.open.pop()?.into(),
            Event::MappingEnd => {
                let mut items = self.open.pop()?.into_iter();
                let key = |key: Value| key.as_str().map_or_else(|| key.to_string(), String::from);
                Map::from_iter(std::iter::from_fn(|| {
                    Some((key(items.next()?), items.next()?))
                }))
                .into()
            }
            Event::Scalar(text, ScalarStyle::Plain, ..)
                if !matches!(&**text, "" | "~" | "null") =>
            {
                typed(text)
            }
            Event::Scalar(text, style, ..) if *style != ScalarStyle::Plain => (**text).into(),
            _ => Value::Null,
        };
        match self.open.last_mut() {
            Some(items) => items.push(value),
            None => {
                let done = std::mem::take(self);
                return (done.has_map && !done.is_too_deep).then_some(value);
            }
        }
        None
    }
}

/// A number or a boolean only if it is written back the same, so `01234` stays text.
pub fn typed(text: &str) -> Value {
    let value = serde_json::from_str(text).ok();
    let is_same = |value: &Value| {
        (value.is_number() || value.is_boolean())
            && serde_json::to_string(value).is_ok_and(|written| written == text)
    };
    value.filter(is_same).unwrap_or_else(|| text.into())
}
