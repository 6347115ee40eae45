//! Finds what CommonMark lacks (wikilinks, tags) and where link targets are written.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::ids::stem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Wiki,
    Markdown,
    /// A Markdown link whose destination stands in `<` and `>`.
    Angled,
    /// The `src` or `href` of an HTML element.
    Html,
    /// A property's whole value, as in `cover: art/dusk.jpg`.
    Path,
    /// In Logseq, `#garden` is a link to the page `garden`.
    Tag,
}

impl LinkKind {
    /// Whether it names a note as a wikilink does, and not a path.
    pub fn is_by_name(self) -> bool {
        matches!(self, Self::Wiki | Self::Tag)
    }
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
    /// The heading or `^block` after the `#`, or nothing.
    pub fragment: String,
    /// What follows the path from a `?` on, without escapes, and where that ends.
    pub(super) query: Option<(String, usize)>,
    /// Prose such as `[Ann]: hello` or `[[Film]](1999)` has this form too.
    pub may_be_prose: bool,
    /// It is in a property's value, and the YAML spells it in another way.
    pub is_in_value: bool,
}

impl Link {
    /// A wikilink that stands in no text.
    pub fn wiki(path: &str, fragment: &str) -> Self {
        Self {
            kind: LinkKind::Wiki,
            whole: 0..0,
            target: 0..0,
            path: path.to_owned(),
            fragment: fragment.to_owned(),
            query: None,
            may_be_prose: false,
            is_in_value: false,
        }
    }

    /// A Markdown link that stands in no text. Its `destination` may have a query.
    pub fn markdown(destination: &str, fragment: &str) -> Self {
        let cut = destination.find('?').filter(|&at| at > 0);
        let (path, query) = destination.split_at(cut.unwrap_or(destination.len()));
        Self {
            kind: LinkKind::Markdown,
            query: cut.map(|_| (query.to_owned(), 0)),
            ..Self::wiki(path, fragment)
        }
    }

    /// This link with another path, and no query.
    pub fn with_path(&self, path: &str) -> Self {
        Self {
            path: path.to_owned(),
            query: None,
            ..self.clone()
        }
    }

    /// Where its fragment is written in `text`, without the `#`.
    pub fn fragment_place(&self, text: &str) -> Option<Range<usize>> {
        let rest = text.get(self.target.end..self.whole.end)?;
        let (start, rest) = (
            self.target.end + rest.find('#')? + 1,
            rest.split_once('#')?.1,
        );
        let written = match self.kind {
            LinkKind::Wiki => rest
                .strip_suffix("]]")?
                .split('|')
                .next()?
                .trim_end_matches('\\'),
            LinkKind::Angled => rest.split('>').next()?,
            _ => rest
                .strip_suffix(')')
                .unwrap_or(rest)
                .split([' ', '"', '\''])
                .next()?,
        };
        Some(start..start + written.len())
    }

    /// With a `!` before it, the link shows its file in place.
    pub fn is_embed(&self, text: &str) -> bool {
        text[..self.whole.start].ends_with('!') || text[self.whole.start..].starts_with('!')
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

/// Wikilinks outside `code`, which is in order. One to a heading of the same note has no path.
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
        let target = inside
            .split('|')
            .next()
            .unwrap_or(inside)
            .trim_end_matches('\\');
        let fragment = target
            .split_once('#')
            .map_or("", |(_, fragment)| fragment.trim());
        if !path.is_empty() || !fragment.is_empty() {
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
                fragment: fragment.to_owned(),
                query: None,
                may_be_prose: false,
                is_in_value: false,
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
    let is_local = unescaped.is_empty() && rest.starts_with('#');
    if unescaped.is_empty() && !is_local || unescaped.starts_with("//") || has_scheme(&unescaped) {
        return None;
    }
    if unescaped.starts_with('?') {
        stem(&unescaped)?;
        question = None;
    }
    let (path_length, cut) = question.unwrap_or((length, unescaped.len()));
    let (path, query) = unescaped.split_at(cut);
    let has_extension = path
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_word = !path.contains('/') && !has_extension;
    let fragment = rest[length..].strip_prefix('#').map_or("", |tail| {
        let tail = if opener == "](" {
            tail.strip_suffix(')').unwrap_or(tail)
        } else {
            tail
        };
        let ends = |c: char| {
            if kind == LinkKind::Angled {
                c == '>'
            } else {
                c.is_whitespace()
            }
        };
        tail.split(ends).next().unwrap_or(tail)
    });
    Some(Link {
        fragment: decoded(fragment),
        is_in_value: false,
        kind,
        may_be_prose: is_word && (opener == "]:" || text[whole.start..].starts_with("[[")),
        whole,
        target: start..start + path_length,
        path: decoded(path),
        query: question.map(|_| (decoded(query), start + length)),
    })
}

/// The files that the elements in `html` show or link to.
pub fn in_html(text: &str, html: Range<usize>) -> Vec<Link> {
    let element = &text[html.clone()];
    let link = |(at, _): (usize, &str)| {
        let name = element[..at].rsplit(char::is_whitespace).next()?;
        let quote = element[at + 1..]
            .chars()
            .next()
            .filter(|c| "\"'".contains(*c))?;
        let value = element[at + 2..].split_once(quote)?.0;
        let (written, fragment) = value.split_once('#').unwrap_or((value, ""));
        let written = written.split('?').next()?;
        let is_address = ["src", "href", "poster"]
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known));
        let is_file = !written.is_empty()
            && !written.starts_with("//")
            && !has_scheme(written)
            && !value.contains(['{', '\n']);
        let start = html.start + at + 2;
        (is_address && is_file).then(|| Link {
            kind: LinkKind::Html,
            whole: start..start + value.len(),
            target: start..start + written.len(),
            // A site's own routes, such as `/about`, look like paths too.
            may_be_prose: name.eq_ignore_ascii_case("href"),
            ..Link::wiki(&decoded(written), &decoded(fragment))
        })
    };
    let is_comment = element.trim_start().starts_with("<!--");
    element
        .match_indices('=')
        .take_while(|_| !is_comment)
        .filter_map(link)
        .collect()
}

fn decoded(text: &str) -> String {
    percent_decode_str(&text.replace("&amp;", "&"))
        .decode_utf8_lossy()
        .into_owned()
}

/// Whether `at` lies in inline math, such as `$n = #A + 1$`. Prices such as `$5 and $6` are none.
fn is_in_math(text: &str, at: usize) -> bool {
    const LONGEST: usize = 1000;
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST))..at];
    let after = &text[at..text.floor_char_boundary(at + LONGEST)];
    let (before, after) = (
        before.rsplit('\n').next().unwrap_or(before),
        after.lines().next().unwrap_or(after),
    );
    let (Some((outside, opened)), Some((closed, rest))) =
        (before.rsplit_once('$'), after.split_once('$'))
    else {
        return false;
    };
    let closes_earlier_math =
        outside.matches('$').count() % 2 == 1 && !outside.ends_with(char::is_whitespace);
    let opens = !opened.starts_with(char::is_whitespace)
        && !outside.ends_with('\\')
        && !closes_earlier_math;
    opens && !closed.ends_with([' ', '\t', '\\']) && !rest.starts_with(|c: char| c.is_ascii_digit())
}

pub fn has_scheme(destination: &str) -> bool {
    destination.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// Where the tags outside `markup` are, without their `#`.
pub fn tags(text: &str, mut markup: Vec<Range<usize>>) -> impl Iterator<Item = Range<usize>> {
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
        (is_tag(tag) && !is_in_math(text, at)).then_some(at + 1..at + 1 + tag.len())
    })
}

/// Whether `#name` is one whole tag.
pub fn is_tag(name: &str) -> bool {
    name.chars().all(is_in_tag)
        && !name.ends_with('/')
        && name.contains(|c: char| !c.is_ascii_digit())
}

/// As in Obsidian, a tag ends only at a space or at ASCII or general punctuation.
fn is_in_tag(c: char) -> bool {
    let is_punctuation =
        matches!(c, '\u{2000}'..='\u{206f}' | '\u{2e00}'..='\u{2e7f}') && c != '\u{200d}';
    let is_sign = c.is_ascii() && !c.is_ascii_alphanumeric() && !"_-/".contains(c);
    !(is_punctuation || is_sign || c.is_whitespace() || c.is_control() || c == '\u{feff}')
}
