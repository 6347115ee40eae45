//! A page of Notion's export, as Markdown or HTML. Its file is named after its title and its id.

use notedock_sdk::text;

use crate::dates::day_in;
use crate::formats::html;
use crate::parsed::Parsed;
use crate::unreadable::Result;

pub const MARKDOWN_PAGES: &str = "* ????????????????????????????????.md";
const LONGEST_PROPERTY_NAME: usize = 80;

/// The title and the id.
fn in_name(path: &str) -> Option<(&str, &str)> {
    let name = path.rsplit('/').next()?;
    let (title, id) = name
        .strip_suffix(".md")
        .or(name.strip_suffix(".html"))?
        .rsplit_once(' ')?;
    (id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some((title, id))
}

pub fn is_page(path: &str) -> bool {
    in_name(path).is_some()
}

pub fn read(path: &str, bytes: &[u8]) -> Result<Parsed> {
    let (name, id) = in_name(path).unwrap_or_default();
    let mut parsed = if path.ends_with(".md") {
        markdown(bytes)?
    } else {
        html::read(bytes)?
    };
    // The file's name has the title cut short, and without some of its characters.
    parsed.title.get_or_insert(name.into());
    (parsed.format, parsed.url) = (Some("notion"), Some(format!("https://www.notion.so/{id}")));
    let text = String::from_iter(parsed.sections.iter().take(2).map(|section| &*section.text));
    for (key, value) in properties(&text) {
        // A range of dates counts by its start.
        let day = day_in(value.split('→').next().unwrap_or(value));
        if ["tags", "태그"].contains(&&*key.to_lowercase()) {
            parsed
                .tags
                .extend(value.split(", ").map(|tag| tag.replace(' ', "-")));
        }
        parsed.day = parsed.day.or(day.clone());
        let date = day.filter(|_| !value.contains('→'));
        let number = value
            .parse::<notedock_sdk::serde_json::Number>()
            .map(Into::into);
        parsed.fields.insert(
            key.into(),
            number.unwrap_or(date.unwrap_or(value.into()).into()),
        );
    }
    // An export gives every file the time at which it was made.
    parsed.modified_ms = parsed
        .day
        .as_ref()
        .and_then(|day| text::day_start(day).ok());
    Ok(parsed)
}

fn markdown(bytes: &[u8]) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    let text = parsed.decode(bytes, None)?.replace("\r\n", "\n");
    parsed.title = text
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("# "))
        .map(String::from);
    crate::markdown::write(&text, &mut parsed);
    Ok(parsed)
}

/// The first block under the title has them, as lines of `Name: value` or as a table of two columns.
fn properties(text: &str) -> Vec<(&str, &str)> {
    let mut blocks = text
        .split("\n\n")
        .skip_while(|block| !block.starts_with("# "))
        .skip(1);
    let lines = blocks
        .next()
        .unwrap_or_default()
        .lines()
        .filter(|line| !line.starts_with("| ---"));
    let property = |line| {
        let row = str::strip_prefix(line, "| ").map(|row| {
            row.trim_end_matches(" |")
                .split_once(" | ")
                .unwrap_or((row, ""))
        });
        let (key, value) = row.or(line.split_once(": "))?;
        (key.len() <= LONGEST_PROPERTY_NAME
            && !key.starts_with(['-', '#', '>'])
            && !value.contains(" | "))
        .then_some((key.trim(), value.trim()))
    };
    let all: Option<Vec<_>> = lines.map(property).collect();
    all.into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_empty())
        .collect()
}
