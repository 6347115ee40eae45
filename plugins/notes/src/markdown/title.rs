//! Chooses a note's title.

use std::ops::Range;

use super::front_matter::FrontMatter;
use super::{Heading, Structure};
use crate::text::{composed_line, first_chars, line_end, line_start};

const TEXT_CHARS: usize = 60;
/// Keeps one odd note from filling a page of a list.
const HEADING_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TitleSource {
    /// A property, a heading or the file's name.
    Named,
    /// A whole first line.
    Line,
    /// The start of a longer first line.
    Excerpt,
}

#[derive(Debug)]
pub struct Title {
    pub text: String,
    pub source: TitleSource,
}

impl Structure {
    /// The `title` property, else the first line of text, else `file_name`. In an Obsidian vault,
    /// where people name their files, that line counts only if it is a heading of the first level.
    pub fn title(&self, text: &str, file_name: &str, in_obsidian: bool) -> Title {
        let named = |title: &str| Title {
            text: first_chars(&composed_line(title), HEADING_CHARS).to_owned(),
            source: TitleSource::Named,
        };
        let property = self
            .properties
            .iter()
            .find(|property| property.key.eq_ignore_ascii_case("title"));
        let property =
            property.filter(|property| property.shape == super::front_matter::Shape::Scalar);
        if let Some(title) = property
            .and_then(|title| title.values.first())
            .filter(|title| !title.trim().is_empty())
        {
            return named(title);
        }
        if let Some(title) = toml_title(text) {
            return named(&title);
        }
        if let Some(title) = self
            .leading_fields(&["title"])
            .find(|title| !title.value.is_empty())
        {
            return named(&text[title.value.clone()]);
        }
        let Some(line) = &self.first_line else {
            return named(file_name);
        };
        // Leading fields are properties, so the first line is the one after them.
        let has_fields = line.start < self.prose;
        if in_obsidian || has_fields {
            let leads = |heading: &&Heading| {
                heading.lines.contains(&line.start)
                    || has_fields
                        && text
                            .get(self.prose..heading.lines.start)
                            .is_some_and(|gap| gap.trim().is_empty())
            };
            let heading = self.headings.first().filter(leads);
            let heading = heading
                .filter(|heading| !heading.text.is_empty() && (heading.level == 1 || !in_obsidian));
            return named(heading.map_or(file_name, |heading| &heading.text));
        }
        let heading = self
            .headings
            .iter()
            .chain(&self.nested)
            .find(|heading| heading.lines.contains(&line.start));
        if let Some(heading) = heading.filter(|heading| !heading.text.is_empty()) {
            return named(&heading.text);
        }
        let line = composed_line(first_chars(&text[line.clone()], 8 * TEXT_CHARS));
        let kept = first_chars(&line, TEXT_CHARS);
        let source = if kept.len() < line.len() {
            TitleSource::Excerpt
        } else {
            TitleSource::Line
        };
        Title {
            text: kept.trim_end().to_owned(),
            source,
        }
    }
}

/// The `title` of TOML front matter, if it is a plain string on one line.
fn toml_title(text: &str) -> Option<String> {
    let toml = &text[FrontMatter::find_toml(text)?.yaml];
    let value = toml
        .lines()
        .take_while(|line| !line.starts_with('['))
        .find_map(|line| line.strip_prefix("title")?.trim_start().strip_prefix('='))?
        .trim();
    let title: String = match value.strip_prefix('\'') {
        Some(literal) => literal.split_once('\'')?.0.to_owned(),
        None => serde_json::Deserializer::from_str(value)
            .into_iter()
            .next()?
            .ok()?,
    };
    (!title.trim().is_empty()).then_some(title)
}

/// The line of `words`, unless it is blank, a comment or only an embed.
/// `after_comments` moves past each comment that starts a line.
pub fn line_of_text(
    text: &str,
    words: &Range<usize>,
    html: &[Range<usize>],
    after_comments: &mut usize,
) -> Option<Range<usize>> {
    if words.end <= *after_comments
        || html
            .last()
            .is_some_and(|block| block.contains(&words.start))
    {
        return None;
    }
    let mut start = line_start(text, words.start).max(*after_comments);
    while let Some((_, rest)) = text[start..]
        .trim_start()
        .strip_prefix("%%")
        .and_then(|comment| comment.split_once("%%"))
    {
        start = text.len() - rest.trim_start().len();
        *after_comments = start;
    }
    if words.end <= start {
        return None;
    }
    let range = start..line_end(text, start);
    let line = text[range.clone()].trim();
    let is_embed = line.starts_with("![[") && line.find("]]") == Some(line.len() - 2);
    (!line.is_empty() && !is_embed).then_some(range)
}

/// A heading's words, without comments and with each wikilink as it is shown.
pub fn without_marks(heading: &str) -> String {
    let mut result = String::new();
    let parts: Vec<&str> = heading.split("%%").collect();
    let shown = if parts.len() % 2 == 1 {
        parts.into_iter().step_by(2).collect()
    } else {
        heading.to_owned()
    };
    let mut rest = shown.as_str();
    while let Some((before, (link, after))) = rest
        .split_once("[[")
        .and_then(|(before, tail)| Some((before, tail.split_once("]]")?)))
    {
        result.push_str(before);
        result.push_str(link.rsplit('|').next().unwrap_or(link));
        rest = after;
    }
    composed_line(&(result + rest))
}
