//! Adds text to a note or a section, and replaces a section's.

use std::ops::Range;

use super::preserved::{Citations, check_outside_drawing, data_blocks, lines_to_keep};
use super::spacing::{is_definition, is_heading, is_row, whole_lines, written_part};
use crate::markdown::{Block, BlockKind, Structure, sections};
use crate::text::{Splice, line_at};

pub fn append(note: &str, text: &str, section: Option<&str>) -> Result<Splice, String> {
    if text.is_empty() {
        return Err("`text` is empty, so there is nothing to append".into());
    }
    let parsed = Structure::parse(note);
    let body = match section {
        Some(name) => sections::find(note, &parsed.headings, name)?.body,
        None => parsed.body..note.len(),
    };
    if section.is_some() {
        check_closed(note, &parsed, &body)?;
    }
    let written = written_part(note, body.clone()).end;

    let data = data_blocks(note, &parsed, &body);
    let mut citations = None;
    let mut end = written;
    loop {
        let block = last_block(&parsed, body.start..end);
        let mut stays_last = |block: &Block| match block.kind {
            BlockKind::Rule => section.is_some() && body.end < note.len(),
            BlockKind::Definition(_) if !is_definition(text) => {
                let of_note = || {
                    let mut citations = Citations::default();
                    citations.add(note);
                    citations
                };
                citations.get_or_insert_with(of_note).need(block)
            }
            _ => false,
        };
        let data = data.iter().find(|data| data.start < end && end <= data.end);
        match data.or(block
            .filter(|block| stays_last(block))
            .map(|block| &block.range))
        {
            Some(fixture) => end = written_part(note, body.start..fixture.start).end,
            None => break,
        }
    }
    let joins_table = last_block(&parsed, body.start..end).is_some_and(|block| {
        block.kind == BlockKind::Table
            && is_row(
                text.lines().next().unwrap_or_default(),
                &note[block.range.clone()],
            )
    });
    // The blank lines that end a note are the user's own gap.
    let at = if section.is_none() && end == written && !joins_table {
        note.len()
    } else {
        end
    };
    Ok(whole_lines(note, &parsed, at..at, text))
}

pub fn prepend(note: &str, text: &str, section: Option<&str>) -> Result<Splice, String> {
    if text.is_empty() {
        return Err("`text` is empty, so there is nothing to prepend".into());
    }
    let parsed = Structure::parse(note);
    let body = match section {
        Some(name) => sections::find(note, &parsed.headings, name)?.body,
        None => parsed.prose..note.len(),
    };
    let at = written_part(note, body).start;
    Ok(whole_lines(note, &parsed, at..at, text))
}

/// Refuses a section that only seems to reach the end of the note, because something in it is never closed.
pub fn check_closed(note: &str, parsed: &Structure, body: &Range<usize>) -> Result<(), String> {
    let has_heading = |text: &str| text.lines().any(is_heading);
    let is_open = parsed.unclosed.is_some_and(|at| body.contains(&at));
    // A block that is left open is closed by the end of the next one, or by its start.
    let hides_a_section = |block: &&Block| {
        let text = note[block.range.clone()].trim_start();
        let mark = match block.kind {
            BlockKind::Code if text.starts_with(['`', '~']) => format!(
                "\n{}",
                &text[..text.find(|c| c != '`' && c != '~').unwrap_or(text.len())]
            ),
            BlockKind::Html if text.starts_with("<!--") => "<!--".to_owned(),
            _ => return false,
        };
        let mut later = text
            .match_indices(&mark)
            .filter(|(at, _)| *at > 0)
            .map(|(at, _)| at);
        let reopens =
            |at: usize| mark == "<!--" || text[at + mark.len()..].starts_with(char::is_alphabetic);
        body.contains(&block.range.start)
            && (is_open && has_heading(text)
                || later.any(|at| reopens(at) && has_heading(&text[..at])))
    };
    let open = parsed
        .unclosed
        .filter(|at| is_open && note[*at..].contains("\n#"));
    match parsed
        .blocks
        .iter()
        .find(hides_a_section)
        .map(|block| block.range.start)
        .or(open)
    {
        Some(at) => Err(format!(
            "the code fence or comment on line {} is never closed, so this section would take in all the later ones. Close it with replace first",
            line_at(note, at)
        )),
        None => Ok(()),
    }
}

/// The block that `range` ends with.
fn last_block(parsed: &Structure, range: Range<usize>) -> Option<&Block> {
    let started = parsed
        .blocks
        .partition_point(|block| block.range.start < range.end);
    (parsed.blocks[..started].last())
        .filter(|block| block.range.start >= range.start && block.range.end >= range.end)
}

pub fn replace_section(note: &str, name: &str, text: &str) -> Result<Splice, String> {
    let parsed = Structure::parse(note);
    let section = sections::find(note, &parsed.headings, name)?;
    let written = written_part(note, section.body.clone());

    check_closed(note, &parsed, &section.body)?;
    check_outside_drawing(note, &parsed, &section.body)?;
    let mut kept = lines_to_keep(note, &parsed, &section.body, text);
    // A rule that ends a section parts it from the next.
    let is_rule = |block: &&Block| block.kind == BlockKind::Rule;
    let brings_rule = || {
        Structure::parse(&format!("\n{text}"))
            .blocks
            .last()
            .filter(is_rule)
            .is_some()
    };
    if let Some(rule) = last_block(&parsed, written.clone()).filter(is_rule)
        && section.body.end < note.len()
        && kept.last().is_none_or(|last| last.end <= rule.range.start)
        && !brings_rule()
    {
        kept.push(rule.range.clone());
    }
    // Those at the end stay in place, and the others are put after the new text.
    let mut end = written.end;
    while let Some(last) = kept.pop_if(|last| last.end >= end) {
        end = written_part(note, section.body.start..last.start.max(section.body.start)).end;
    }
    let is_whole = end == written.end;
    let text = with_lines(
        if is_whole {
            text
        } else {
            text.trim_end_matches('\n')
        },
        note,
        &kept,
    );

    // A section is read with its heading, so it often comes back with it.
    let heading = note[section.heading.clone()].trim_end();
    let has_heading = text.strip_prefix(heading).is_some_and(|rest| {
        rest.lines()
            .next()
            .is_none_or(|line| line.trim().is_empty())
    });
    let start = match has_heading {
        true => section.heading.start,
        false if text.starts_with('\n') => section.body.start,
        false => written.start.min(end),
    };
    let has_own_gap = text
        .strip_suffix('\n')
        .is_some_and(|rest| rest.trim_end_matches([' ', '\t']).ends_with('\n'));
    let end = if has_own_gap { section.body.end } else { end };
    Ok(whole_lines(note, &parsed, start..end, &text))
}

/// `text`, and after a gap the `lines` of `note`.
fn with_lines(text: &str, note: &str, lines: &[Range<usize>]) -> String {
    let mut result = text.to_owned();
    let mut previous = None;
    for range in lines {
        if previous != Some(range.start) && !result.is_empty() {
            result.truncate(result.trim_end_matches('\n').len());
            result += "\n\n";
        }
        result += &note[range.clone()];
        previous = Some(range.end);
    }
    result
}
