//! Fills in a template as Obsidian's Templates plugin does.

use jiff::civil::DateTime;
use serde_json::Value;

use crate::dates::moment;
use crate::edit::{is_plain_in_yaml, with_property};
use crate::markdown::front_matter::{FrontMatter, Shape, parse};
use crate::obsidian::Templates;

/// Holds the title's place while the YAML around it is read.
const TITLE_MARK: &str = "notedockTitleMark";

pub struct Variables<'a> {
    pub title: &'a str,
    /// On the user's clock, which is `utc_offset` seconds ahead of UTC.
    pub time: DateTime,
    pub utc_offset: i32,
    pub settings: &'a Templates,
}

impl Variables<'_> {
    pub fn fill(&self, template: &str) -> String {
        let front = FrontMatter::find(template).filter(|_| !is_plain_in_yaml(self.title));
        let (front, body) = template.split_at(front.map_or(0, |front| front.end));
        self.with_title_as_text(self.replaced(front, TITLE_MARK)) + &self.replaced(body, self.title)
    }

    fn replaced(&self, template: &str, title: &str) -> String {
        let mut result = String::new();
        for piece in template.split_inclusive("}}") {
            let variable = piece
                .strip_suffix("}}")
                .and_then(|piece| piece.rsplit_once("{{"));
            match variable.and_then(|(before, name)| Some((before, self.value(name, title)?))) {
                Some((before, value)) => result.extend([before, &value]),
                None => result += piece,
            }
        }
        result
    }

    fn value(&self, variable: &str, title: &str) -> Option<String> {
        let (name, format) = variable
            .split_once(':')
            .map_or((variable, None), |(name, format)| {
                (name, Some(format.trim()))
            });
        let format = match (name.trim().to_ascii_lowercase().as_str(), format) {
            ("title", None) => return Some(title.to_owned()),
            ("date", format) => format.unwrap_or(&self.settings.date_format),
            ("time", format) => format.unwrap_or(&self.settings.time_format),
            _ => return None,
        };
        Some(moment::format(self.time, self.utc_offset, format))
    }

    /// Sets each property that holds the title, so that a title such as `Q3: #1` is quoted.
    fn with_title_as_text(&self, mut front: String) -> String {
        let properties = FrontMatter::find(&front).and_then(|found| parse(&front[found.yaml]).ok());
        for property in properties.unwrap_or_default() {
            if property.shape == Shape::Map
                || !property
                    .values
                    .iter()
                    .any(|value| value.contains(TITLE_MARK))
            {
                continue;
            }
            let mut values = property
                .values
                .iter()
                .map(|value| value.replace(TITLE_MARK, self.title));
            let value: Value = if property.shape == Shape::List {
                values.collect()
            } else {
                values.next().into()
            };
            front = with_property(&front, &property.key, &value).unwrap_or(front);
        }
        front.replace(TITLE_MARK, self.title)
    }
}
