//! Finds what CommonMark lacks (wikilinks, tags, task boxes) and where link targets are written.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use unicode_normalization::char::is_combining_mark;

use super::Task;
use crate::ids::stem;
use crate::text::line_end;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Wiki,
    Markdown,
    /// A Markdown link whose destination stands in `<` and `>`.
    Angled,
}

/// A link or embed that may lead to a file of the vault.
#[derive(Clone, Debug)]
pub struct Link {
    pub kind: LinkKind,
    pub whole: Range<usize>,
    /// The path as it is written, without query, heading, alias or title.
    pub target: Range<usize>,
    /// The path without escapes.
    pub path: String,
    /// What follows the path from a `?` on, without escapes, and where that ends.
    query: Option<(String, usize)>,
    /// Prose such as `[Ann]: hello` or `[[Film]](1999)` has this form too.
    pub may_be_prose: bool,
}

impl Link {
    /// This link with another path, and no query.
    pub fn with_path(&self, path: &str) -> Self {
        Self {
            path: path.to_owned(),
            query: None,
            ..self.clone()
        }
    }

    /// This link with its query taken as part of a file's name, if it has one.
    pub fn literal(&self) -> Option<Self> {
        let (query, end) = self.query.as_ref()?;
        Some(Self {
            target: self.target.start..*end,
            ..self.with_path(&format!("{}{query}", self.path))
        })
    }
}

/// How much of `rest` is inside the wikilink. A heading or an alias may hold brackets, a path not.
fn wikilink_length(rest: &str) -> Option<usize> {
    let (mut in_path, mut depth, mut first_close) = (true, 0_usize, None);
    for (at, c) in rest.char_indices() {
        let closes = rest[at..].starts_with("]]");
        match c {
            ']' if closes && depth == 0 => return Some(at),
            '[' | ']' if in_path => break,
            '\n' => break,
            '[' if first_close.is_some() || rest[at..].starts_with("[[") => break,
            '[' => depth += 1,
            ']' => {
                depth = depth.saturating_sub(1);
                first_close = first_close.or(closes.then_some(at));
            }
            '#' | '|' => in_path = false,
            _ => {}
        }
    }
    first_close
}

/// Wikilinks outside `code`, which is in order.
pub fn wikilinks(text: &str, code: &[Range<usize>]) -> Vec<Link> {
    let mut links = Vec::new();
    for open in memchr::memchr_iter(b'[', text.as_bytes()) {
        let Some(rest) = text[open..].strip_prefix("[[") else {
            continue;
        };
        let Some(length) = wikilink_length(rest) else {
            continue;
        };
        let next_code = code.get(code.partition_point(|range| range.end <= open));
        if next_code.is_some_and(|range| range.start <= open) || text[..open].ends_with('\\') {
            continue;
        }
        let inside = &rest[..length];
        // In a table the bar before an alias is escaped.
        let written = inside[..inside.find(['#', '|']).unwrap_or(length)].trim_end_matches('\\');
        let path = written.trim();
        let start = open + 2 + written.len() - written.trim_start().len();
        if !path.is_empty() {
            let is_single_quoted = text[..open].ends_with('\'');
            links.push(Link {
                kind: LinkKind::Wiki,
                whole: open..open + length + 4,
                target: start..start + path.len(),
                path: if is_single_quoted {
                    path.replace("''", "'")
                } else {
                    path.to_owned()
                },
                query: None,
                may_be_prose: false,
            });
        }
    }
    links
}

/// The destination of the link or definition at `whole`. It follows the first `opener` after `from`.
pub fn destination(text: &str, whole: Range<usize>, from: usize, opener: &str) -> Option<Link> {
    let after = from + text.get(from..whole.end)?.find(opener)? + opener.len();
    let rest = text[after..whole.end].trim_start();
    let (kind, rest) = rest
        .strip_prefix('<')
        .map_or((LinkKind::Markdown, rest), |rest| (LinkKind::Angled, rest));
    let start = whole.end - rest.len();
    let (mut unescaped, mut depth, mut length) = (String::new(), 0, rest.len());
    let mut question = None;
    let mut chars = rest.char_indices().peekable();
    while let Some((at, mut c)) = chars.next() {
        let ends = match (c, kind) {
            ('#' | '\n', _) | ('>', LinkKind::Angled) => true,
            (')', LinkKind::Markdown) => depth == 0,
            (_, LinkKind::Markdown) => c.is_ascii_whitespace(),
            _ => false,
        };
        if ends {
            length = at;
            break;
        }
        match c {
            '?' => question = question.or(Some((at, unescaped.len()))),
            '(' => depth += 1,
            ')' => depth -= 1,
            '\\' => {
                c = chars
                    .next_if(|(_, next)| next.is_ascii_punctuation())
                    .map_or(c, |(_, next)| next)
            }
            _ => {}
        }
        unescaped.push(c);
    }
    if unescaped.is_empty() || unescaped.starts_with("//") || has_scheme(&unescaped) {
        return None;
    }
    if unescaped.starts_with('?') {
        stem(&unescaped)?;
        question = None;
    }
    let decoded = |text: &str| {
        percent_decode_str(&text.replace("&amp;", "&"))
            .decode_utf8_lossy()
            .into_owned()
    };
    let (path_length, cut) = question.unwrap_or((length, unescaped.len()));
    let (path, query) = unescaped.split_at(cut);
    let has_extension = path
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_word = !path.contains('/') && !has_extension;
    Some(Link {
        kind,
        may_be_prose: is_word && (opener == "]:" || text[whole.start..].starts_with("[[")),
        whole,
        target: start..start + path_length,
        path: decoded(path),
        query: question.map(|_| (decoded(query), start + length)),
    })
}

fn has_scheme(destination: &str) -> bool {
    destination.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// The tags outside `markup`, without their `#`.
pub fn tags(text: &str, mut markup: Vec<Range<usize>>) -> impl Iterator<Item = &str> {
    markup.sort_by_key(|range| range.start);
    let mut markup = markup.into_iter().peekable();
    memchr::memchr_iter(b'#', text.as_bytes()).filter_map(move |at| {
        while markup.next_if(|range| range.end <= at).is_some() {}
        let starts_word = text[..at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace);
        if !starts_word || markup.peek().is_some_and(|range| range.start <= at) {
            return None;
        }
        let rest = &text[at + 1..];
        let tag = rest[..rest.find(|c| !is_in_tag(c)).unwrap_or(rest.len())].trim_end_matches('/');
        tag.contains(|c: char| !c.is_numeric() && !"/-".contains(c))
            .then_some(tag)
    })
}

fn is_in_tag(c: char) -> bool {
    let is_emoji = matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}' | '\u{200d}');
    c.is_alphanumeric() || "_-/".contains(c) || is_emoji || is_combining_mark(c)
}

/// The task of a list item. Marks such as `/` and `>` are of tasks that are still open.
pub fn task(text: &str, item: Range<usize>) -> Option<Task> {
    let (start, end) = (item.start, line_end(text, item.start));
    let (_, rest) = text.get(start..end)?.trim_start().split_once([' ', '\t'])?;
    let mut chars = rest.trim_start().strip_prefix('[')?.chars();
    let mark = chars.next()?;
    let rest = chars.as_str().strip_prefix(']')?;
    rest.chars()
        .next()
        .is_none_or(char::is_whitespace)
        .then(|| Task {
            done: matches!(mark, 'x' | 'X' | '-'),
            text: end - rest.len()..item.end.max(end),
        })
}
