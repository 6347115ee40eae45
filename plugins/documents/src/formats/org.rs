//! Org. Its lists and tables read as Markdown already, so only what differs is rewritten, line by line.

use crate::parsed::Parsed;
use crate::unreadable::Result;

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let (mut parsed, mut in_code) = (Parsed::default(), false);
    for line in parsed.decode(bytes, None)?.lines() {
        let (trimmed, after_stars) = (line.trim(), line.trim_start_matches('*'));
        let (keyword, value) = keyword(trimmed).unwrap_or_default();
        let rewritten = match keyword.as_str() {
            "end_src" | "end_example" if in_code => {
                in_code = false;
                "```".into()
            }
            _ if in_code => line.into(),
            "begin_src" | "begin_example" => {
                in_code = true;
                format!("```{}", value.split(' ').next().unwrap_or_default())
            }
            "title" | "author" | "filetags" => {
                match keyword.as_str() {
                    "title" => parsed.title = Some(value.into()),
                    "author" => parsed.author = Some(value.into()),
                    _ => parsed.tags.extend(tags(value)),
                }
                continue;
            }
            block if block.starts_with("begin_") || block.starts_with("end_") => continue,
            _ if after_stars.len() < line.len() && after_stars.starts_with(' ') => {
                let title = match after_stars.trim().rsplit_once([' ', '\t']) {
                    Some((title, last))
                        if last.len() > 2 && last.starts_with(':') && last.ends_with(':') =>
                    {
                        parsed.tags.extend(tags(last));
                        title
                    }
                    _ => after_stars,
                };
                parsed.heading(line.len() - after_stars.len(), &links(title));
                continue;
            }
            _ if trimmed.starts_with("|-") => trimmed.replace('+', "|"),
            // A comment, which Markdown would take for a heading.
            _ if trimmed.starts_with("# ") => format!("\\{trimmed}"),
            _ => links(line),
        };
        parsed.append(&(rewritten + "\n"));
        if parsed.is_full() {
            break;
        }
    }
    parsed.tags.sort();
    parsed.tags.dedup();
    Ok(parsed)
}

/// The text of a heading that is a task, and whether it is done.
pub fn task(heading: &str) -> Option<(&str, bool)> {
    match heading.split_once(' ')? {
        ("TODO", text) => Some((text, false)),
        ("DONE", text) => Some((text, true)),
        _ => None,
    }
}

/// The name, in lower case, and the value of a line such as `#+TITLE: Plans`.
fn keyword(line: &str) -> Option<(String, &str)> {
    let rest = line.strip_prefix("#+")?;
    let (name, value) = rest.split_once([':', ' ']).unwrap_or((rest, ""));
    Some((name.to_ascii_lowercase(), value.trim()))
}

fn tags(text: &str) -> impl Iterator<Item = String> {
    text.split([':', ' '])
        .filter(|tag| !tag.is_empty())
        .map(String::from)
}

/// `[[target][label]]` becomes `[label](target)`.
fn links(mut line: &str) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = line.split_once("[[")
        && let Some((link, after)) = rest.split_once("]]")
    {
        let (target, label) = link.split_once("][").unwrap_or((link, link));
        text += &format!("{before}[{label}]({target})");
        line = after;
    }
    text + line
}
