//! Chooses the part of a document that `fetch` gives, and makes pages of it.

use crate::{
    search::{Body, Section},
    text::{
        self,
        shared::{line_at, line_offset, line_start},
    },
    wit::Error,
};
use serde_json::{Value, json};
use std::ops::Range;

const PAGE_BYTES: usize = 16_000;
const LONGEST_LABEL: usize = 200;

/// From a line, a place or a link's fragment, whichever is given first, to the end of the place `until`.
pub fn range(
    body: &Body,
    (line, place, fragment): (Option<usize>, Option<&str>, Option<&str>),
    until: Option<&str>,
) -> Result<Range<usize>, Error> {
    let wrong = |argument: &str, fault: &str| {
        Error::InvalidArgument(format!(
            "The argument `{argument}` is wrong: {fault}. {}.",
            known_places(body)
        ))
    };
    let missing = |argument| wrong(argument, "the document has no such place");
    let start = match (line, place, fragment) {
        (Some(line), ..) => {
            let last = line_at(&body.text, body.text.trim_end_matches('\n').len());
            if line > last {
                return Err(Error::InvalidArgument(format!(
                    "The argument `line` is wrong: the last line is {last}."
                )));
            }
            line_offset(&body.text, line)
        }
        (_, Some(place), _) => {
            called(body, place, 0)
                .ok_or_else(|| missing("place"))?
                .start
        }
        (_, _, Some(fragment)) => linked(body, fragment).ok_or_else(|| missing("id"))?,
        _ => 0,
    };
    let end = match until {
        Some(until) if called(body, until, 0).is_none() => return Err(missing("until")),
        Some(until) => {
            called(body, until, start)
                .ok_or_else(|| wrong("until", "it comes before the start"))?
                .end
        }
        None => body.text.len(),
    };
    Ok(start..end)
}

/// A sentence that names the first and the last place.
pub fn known_places(body: &Body) -> String {
    let mut places = body.sections.iter().filter_map(|one| one.place.as_deref());
    match (places.clone().next(), places.next_back()) {
        (Some(first), Some(last)) => format!(
            "Its places go from `{}` to `{}`",
            text::clip(first, 100),
            text::clip(last, 100)
        ),
        _ => "It has no pages or other places, so give a `line`".into(),
    }
}

/// The first run of sections that ends after `after` and has `name` as its place, or else as its heading.
/// A heading takes in the deeper ones below it.
fn called(body: &Body, name: &str, after: usize) -> Option<Range<usize>> {
    // A hit shows only the start of a long name.
    let is_named = |label: &Option<String>| {
        label.as_ref().is_some_and(|label| {
            label.to_lowercase() == name.to_lowercase()
                || name
                    .strip_suffix('…')
                    .is_some_and(|start| label.starts_with(start))
        })
    };
    let has_number = |one: &Section| {
        one.place
            .as_ref()
            .is_some_and(|place| place.split([' ', ':']).nth(1) == Some(name))
    };
    let run = |fits: &dyn Fn(&Section) -> bool, has_subsections: bool| {
        let mut sections = body
            .section_ranges()
            .skip_while(|(one, range)| range.end.max(range.start + 1) <= after || !fits(one));
        let (first, range) = sections.next()?;
        let level = body.level(first);
        let is_below =
            |one| has_subsections && level > 0 && !(1..=level).contains(&body.level(one));
        let last = sections
            .take_while(|(one, _)| fits(one) || is_below(one))
            .last();
        Some(range.start..last.map_or(range.end, |(_, last)| last.end))
    };
    run(&|one| is_named(&one.place), false)
        .or_else(|| run(&has_number, false))
        .or_else(|| run(&|one| is_named(&one.heading), true))
}

/// Where a link's `page=2`, `Parent#Heading` or `^block` starts.
fn linked(body: &Body, fragment: &str) -> Option<usize> {
    if let Some(page) = fragment.strip_prefix("page=") {
        return Some(called(body, page.split('&').next()?, 0)?.start);
    }
    if fragment.starts_with('^') {
        let ends_line = |&(at, _): &(usize, &str)| {
            body.text[at + fragment.len()..]
                .lines()
                .next()
                .is_none_or(|rest| rest.trim().is_empty())
        };
        return Some(line_start(
            &body.text,
            body.text.match_indices(fragment).find(ends_line)?.0,
        ));
    }
    (fragment.split('#')).try_fold(0, |after, heading| {
        Some(called(body, heading.trim(), after)?.start)
    })
}

/// Splits `range` into pages, after a line where one ends in the page's second half.
pub fn pages(text: &str, Range { mut start, end }: Range<usize>) -> Vec<Range<usize>> {
    let mut pages = vec![];
    while end - start > PAGE_BYTES {
        let most = text.floor_char_boundary(start + PAGE_BYTES);
        let line = Some(start + line_start(&text[start..most], most - start));
        let cut = line
            .filter(|line| line - start > PAGE_BYTES / 2)
            .unwrap_or(most);
        pages.push(std::mem::replace(&mut start, cut)..cut);
    }
    pages.push(start..end);
    pages
}

/// The text of `page`, with a line such as `[page 3]` where each place begins. If it starts inside a
/// table, the table's header comes first.
pub fn marked(body: &Body, page: Range<usize>) -> String {
    let (mut text, mut done, mut last) = (String::new(), page.start, None);
    for (section, range) in body
        .section_ranges()
        .take_while(|(_, range)| range.start < page.end)
    {
        let place = section.place.as_deref();
        let begins = std::mem::replace(&mut last, place) != place;
        let goes_on = range.start < page.start || range.start == page.start && !begins;
        // A place that is named after its heading is marked by that.
        let is_marked = goes_on || begins && place != section.heading.as_deref();
        if let Some(place) = place.filter(|_| range.end > page.start && is_marked) {
            let start = range.start.max(page.start);
            text += &body.text[std::mem::replace(&mut done, start)..start];
            let place = text::one_line(&text::clip(place, LONGEST_LABEL));
            text += &format!("[{place}{}]\n", if goes_on { ", continued" } else { "" });
        }
        if range.contains(&page.start) {
            text += table_header(&body.text, page.start).unwrap_or_default();
        }
    }
    text + &body.text[done..page.end]
}

/// The header and the rule of the table that has a later row at `offset`.
fn table_header(text: &str, offset: usize) -> Option<&str> {
    let is_row = |line: &&str| line.trim_start().starts_with('|');
    let own_line = line_start(text, offset);
    text[own_line..].lines().next().filter(is_row)?;
    let rows = text[..own_line]
        .split_inclusive('\n')
        .rev()
        .take_while(is_row);
    let above = &text[own_line - rows.map(str::len).sum::<usize>()..own_line];
    let mut lines = above.split_inclusive('\n');
    let (header, rule) = (lines.next()?, lines.next()?);
    let is_rule =
        rule.contains('-') && rule.chars().all(|c| c.is_whitespace() || "|-:".contains(c));
    Some(&above[..header.len() + rule.len()]).filter(|both| is_rule && both.len() < PAGE_BYTES / 2)
}

/// The headings in `range`, with their places and lines, in pages. There is always one page.
pub fn outline(body: &Body, range: Range<usize>) -> Vec<Vec<Value>> {
    let (mut pages, mut bytes, mut last) = (vec![vec![]], 0, None);
    let (mut line, mut counted) = (1, 0);
    for section in body.sections.iter().take_while(|one| one.start < range.end) {
        let level = (body.text[section.start..]
            .bytes()
            .take_while(|&byte| byte == b'#'))
        .count();
        // A section that goes on over several pages has its heading's line once.
        let is_new = std::mem::replace(&mut last, section.heading.as_ref())
            != section.heading.as_ref()
            || level > 0;
        let Some(heading) = section
            .heading
            .as_ref()
            .filter(|_| is_new && section.start >= range.start)
        else {
            continue;
        };
        line += line_at(&body.text[counted..], section.start - counted) - 1;
        counted = section.start;
        let mut entry = json!({"heading": text::clip(heading, LONGEST_LABEL), "line": line});
        if level > 0 {
            entry["level"] = level.into();
        }
        (section.place.as_ref())
            .inspect(|place| entry["place"] = text::clip(place, LONGEST_LABEL).into());
        let size = crate::json::size(&entry);
        if bytes + size > PAGE_BYTES {
            pages.push(vec![]);
            bytes = 0;
        }
        bytes += size;
        pages.last_mut().expect("there is one").push(entry);
    }
    pages
}
