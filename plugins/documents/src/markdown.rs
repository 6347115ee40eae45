//! Reads Markdown that a converter or a reader wrote, for its headings, its escapes and its tasks.

use std::ops::Range;

use notedock_sdk::source::{Section, Task};
use notedock_text::{line_start, one_line};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::parsed::Parsed;

/// Without their backslash, these would make a heading, a table's cell or code.
const KEPT_ESCAPES: [char; 3] = ['#', '|', '`'];

/// Adds htmd's Markdown to `parsed`, with a section for each heading that is inside no other block.
/// htmd writes `snake\_case` and `\$5`, which a search for either would miss, so escapes are removed.
pub fn write(markdown: &str, parsed: &mut Parsed) {
    // htmd fences code with backticks, but leaves a line of tildes in prose unescaped.
    let without_tildes = markdown.replace("~~~", "...");
    let (mut code, mut headings, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    for (event, range) in Parser::new(&without_tildes).into_offset_iter() {
        match &event {
            Event::Code(_) | Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                code.push(range)
            }
            Event::Start(Tag::Heading { level, .. })
                if depth == 0 && markdown[range.clone()].starts_with('#') =>
            {
                headings.push((*level as usize, range))
            }
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let unescaped = |range: Range<usize>| {
        let first = code.partition_point(|code| code.start < range.start);
        let (mut text, mut done) = (String::new(), range.start);
        for code in code[first..]
            .iter()
            .take_while(|code| code.end <= range.end)
        {
            text.extend([
                &unescape(&markdown[done..code.start]),
                &markdown[code.clone()],
            ]);
            done = code.end;
        }
        text + &unescape(&markdown[done..range.end])
    };
    let mut done = 0;
    for (level, range) in headings {
        append(&unescaped(done..range.start), parsed);
        done = range.end;
        parsed.heading(level, unescaped(range).trim_start_matches('#'));
    }
    append(&unescaped(done..markdown.len()), parsed);
}

fn unescape(prose: &str) -> String {
    let (mut text, mut characters) = (String::with_capacity(prose.len()), prose.chars().peekable());
    while let Some(character) = characters.next() {
        let is_escaped = |next: &char| {
            character == '\\' && next.is_ascii_punctuation() && !KEPT_ESCAPES.contains(next)
        };
        text.push(characters.next_if(is_escaped).unwrap_or(character));
    }
    text
}

fn append(text: &str, parsed: &mut Parsed) {
    let lines = text.trim_end().lines().map(str::trim_end);
    for line in lines.skip_while(|line| line.is_empty()) {
        parsed.append(line);
        parsed.append("\n");
    }
    if !text.trim().is_empty() {
        parsed.append("\n");
    }
}

/// The items with a box in a document's lists. `of_heading` tells whether a heading is a task too,
/// by giving its text and whether it is done.
pub fn tasks(sections: &[Section], of_heading: fn(&str) -> Option<(&str, bool)>) -> Vec<Task> {
    let (mut tasks, mut line) = (Vec::new(), 1);
    let mut add = |line: usize, text: &str, done| {
        tasks.push(Task {
            line: line as u32,
            text: one_line(text),
            done,
            due: None,
        })
    };
    for Section { heading, text, .. } in sections {
        if let Some((title, done)) = heading.as_deref().and_then(of_heading) {
            add(line, title, done);
        }
        let mut counted = 0;
        for (range, done) in boxed_items(text) {
            let start = line_start(text, range.start);
            line += text[counted..start].matches('\n').count();
            counted = start;
            add(line, &text[range], done);
        }
        // The host ends a section's last line if it is open.
        line += text[counted..].lines().count();
    }
    tasks
}

/// The text of each, up to a list inside it, and whether its box is ticked.
fn boxed_items(text: &str) -> Vec<(Range<usize>, bool)> {
    let mut items: Vec<(Range<usize>, bool)> = Vec::new();
    if !["[ ]", "[x]", "[X]"].iter().any(|mark| text.contains(mark)) {
        return items;
    }
    let mut is_open = false;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TASKLISTS).into_offset_iter() {
        match (event, items.last_mut()) {
            (Event::TaskListMarker(done), _) => {
                items.push((range.end..range.end, done));
                is_open = true;
            }
            (Event::Start(Tag::List(_)) | Event::End(TagEnd::Item | TagEnd::Paragraph), _) => {
                is_open = false
            }
            (_, Some((item, _))) if is_open => item.end = item.end.max(range.end),
            _ => {}
        }
    }
    items
}
