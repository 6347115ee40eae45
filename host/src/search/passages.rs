//! Cuts a document into passages, which are what a search ranks and shows.
//!
//! A passage stays within a section and ends with a paragraph. Whether it ends there depends on that
//! paragraph's own text, not on how much came before it. So an edit leaves the other passages as
//! they were, and they need not be embedded again.

use super::{
    Body, blocks, digest,
    sentences::sentence_start,
    text::{dates, first_chars},
};
use crate::text::periods::{day_in, day_near, is_weekday};
use jiff::civil::Date;
use std::ops::Range;

/// In bytes. A paragraph this long always ends its passage, and a shorter one does so by chance.
const USUAL: usize = 250;
/// The place of a section that only repeats another document.
const QUOTED: &str = "quoted text";
const SHORTEST: usize = 60;
/// A longer block is cut at its lines, and a longer line at its sentences.
const LONGEST: usize = 2560;
const LONGEST_DATE_LINE: usize = 100;
/// A longer line that starts with a date is more likely about that day than from it.
const LONGEST_ENTRY: usize = 400;

pub struct Passage {
    /// In the document's text.
    pub range: Range<usize>,
    /// Its place among the document's sections.
    pub section: usize,
    /// Where its text starts, after the line of its heading.
    pub after_heading: usize,
    /// It is front matter, or the history that a reply quotes, and so weighs less.
    pub is_secondary: bool,
    /// In a log or a chat, the day that the passage is from.
    pub day: Option<Date>,
}

/// The passages in order. Together they cover the text.
pub fn passages(body: &Body) -> Vec<Passage> {
    let (mut all, front_matter_end) = (vec![], body.front_matter_end());
    // The day of a heading holds for the deeper headings below it, and that of a line for the next pages.
    let (mut heading_day, mut line_day, mut last_heading) = (None::<(usize, Date)>, None, None);
    // A heading with no year takes it from the last that named a day.
    let mut last_named = None;
    for (section, (own, range)) in body.section_ranges().enumerate() {
        if std::mem::replace(&mut last_heading, own.heading.as_ref()) != own.heading.as_ref() {
            let depth = body.level(own);
            let named = own.heading.as_deref().and_then(|heading| {
                let heading = first_chars(heading, LONGEST_DATE_LINE);
                let with_year = day_in(heading).map(|(day, _)| day);
                with_year.or_else(|| day_near(heading, last_named?))
            });
            last_named = named.or(last_named);
            heading_day =
                (named.map(|day| (depth, day))).or(heading_day.filter(|(above, _)| depth > *above));
            line_day = None;
        }
        let start = front_matter_end.clamp(range.start, range.end);
        let mut push = |range: Range<usize>, after_heading: usize, day| {
            all.extend((!range.is_empty()).then(|| Passage {
                is_secondary: range.start < front_matter_end
                    || own.place.as_deref() == Some(QUOTED),
                after_heading: after_heading.clamp(range.start, range.end),
                range,
                section,
                day,
            }));
        };
        pieces(&body.text, range.start..start).for_each(|piece| push(piece, 0, None));

        let (mut open, mut after_heading) = (start..start, 0);
        let mut day = line_day.or(heading_day.map(|(_, day)| day));
        for (unit, is_heading) in units(&body.text, start..range.end) {
            let text = body.text[unit.clone()].trim();
            let announced = announced_day(text);
            line_day = announced.or(line_day);
            // Under the heading of one day, a line that starts with another is about that day, as a deadline is.
            let unit_day = entry_day(text)
                .filter(|_| heading_day.is_none_or(|(depth, _)| depth < 2))
                .or(line_day)
                .or(heading_day.map(|(_, day)| day));
            if unit_day != day && open.end > after_heading {
                push(
                    std::mem::replace(&mut open, unit.start..unit.start),
                    after_heading,
                    day,
                );
            }
            (open.end, day) = (unit.end, unit_day);
            if is_heading && unit.start == start && own.heading.is_some() {
                after_heading = unit.end;
            }
            let leads_on = is_heading || announced.is_some() || text.ends_with(':');
            let is_due = || {
                text.len() >= USUAL
                    || digest([text.as_bytes()]) % (USUAL as u64) < text.len() as u64
            };
            if open.len() >= LONGEST || open.len() >= SHORTEST && !leads_on && is_due() {
                push(
                    std::mem::replace(&mut open, unit.end..unit.end),
                    after_heading,
                    day,
                );
            }
        }
        push(open, after_heading, day);
    }
    all
}

/// The parts that a passage does not split, and whether each is a heading. In a log or a long table,
/// each line is one.
fn units(text: &str, within: Range<usize>) -> impl Iterator<Item = (Range<usize>, bool)> {
    blocks(text, within).flat_map(move |block| {
        let own = &text[block.range.clone()];
        let is_entry = |line: &str| line.starts_with(char::is_numeric) || entry_day(line).is_some();
        let by_line = own.len() > LONGEST || own.lines().skip(1).any(is_entry);
        let line_ends = memchr::memchr_iter(b'\n', if by_line { own.as_bytes() } else { &[] });
        let (first, mut start) = (block.range.start, block.range.start);
        let ends = line_ends
            .map(move |at| first + at + 1)
            .chain([block.range.end]);
        ends.flat_map(move |end| pieces(text, std::mem::replace(&mut start, end)..end))
            .map(move |piece| (piece, block.is_heading))
    })
}

/// `range`, cut at sentences if it is too long.
fn pieces(text: &str, mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let end = match range.len() {
            0 => return None,
            1..=LONGEST => range.end,
            _ => sentence_start(
                text,
                text.floor_char_boundary(range.start + LONGEST / 2),
                LONGEST / 4,
            ),
        };
        Some(std::mem::replace(&mut range.start, end)..end)
    })
}

/// The day in a line that has nothing else but marks and a weekday, as chat programs write between days.
fn announced_day(line: &str) -> Option<Date> {
    let (day, range) = (line.len() <= LONGEST_DATE_LINE).then(|| day_in(line))??;
    let beside = [&line[..range.start], &line[range.end..]];
    let mut words = beside
        .iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words
        .all(|word| word.is_empty() || is_weekday(word))
        .then_some(day)
}

/// The day that a short line starts with, as an entry of a log does.
fn entry_day(line: &str) -> Option<Date> {
    let text = line.trim_start_matches([' ', '\t', '-', '*', '=', '[', '(', '>']);
    let date = dates::read(text, None).filter(|_| line.len() <= LONGEST_ENTRY)?;
    date.iso.get(.."2030-01-31".len())?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn an_empty_section_does_not_take_the_level_of_the_next() {
        let mut body = Body::default();
        body.push_section(Some("Cover".into()), None, "");
        body.push_section(Some("Costs".into()), None, "## Costs\n");
        let levels = body.sections.iter().map(|section| body.level(section));
        assert_eq!(Vec::from_iter(levels), [0, 2]);
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 64, ..crate::seeded::config() })]

        #[test]
        fn passages_cover_the_text_in_order_and_none_is_long(
            sections in prop::collection::vec("([a-z]{2,8} |[가-힣]{1,3}|。|\n|\n\n|# |2030-01-0[12]|```| {900}|x{2000}){0,60}", 1..4),
            front_matter_lines in 0..3_u32,
        ) {
            let mut body = Body { front_matter_lines, ..Body::default() };
            for text in &sections {
                body.push_section(text.strip_prefix('#').map(String::from), None, text);
            }
            let mut end = 0;
            for Passage { range, .. } in passages(&body) {
                prop_assert!(range.start == end && (1..=2 * LONGEST).contains(&range.len()));
                prop_assert!(body.text.is_char_boundary(range.end));
                end = range.end;
            }
            prop_assert_eq!(end, body.text.len());
        }
    }
}
