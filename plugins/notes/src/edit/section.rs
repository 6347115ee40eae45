//! Renames a heading, and takes a section out of one note to put it into another.

use std::ops::Range;

use super::insert::check_closed;
use super::preserved::{Citations, data_blocks};
use super::spacing::written_part;
use crate::ids::key;
use crate::markdown::{Block, BlockKind, Structure, sections};
use crate::text::{Splice, composed_line, spliced};

pub fn rename_heading(note: &str, name: &str, text: &str) -> Result<Splice, String> {
    let parsed = Structure::parse(note);
    let lines = sections::find(note, &parsed.headings, name)?.heading;
    let is_marked = text.trim_start().trim_start_matches('#').starts_with(' ');
    let words = composed_line(if is_marked {
        text.trim_start().trim_start_matches('#')
    } else {
        text
    });
    if words.is_empty() || text.trim().contains('\n') {
        return Err("`text` must be the new heading, on one line".into());
    }
    // An underlined heading keeps its last line.
    let written = note[lines.clone()].trim_end();
    let written = written
        .rsplit_once('\n')
        .map_or(written, |(words, _)| words);
    let after_marks = written.trim_start().trim_start_matches('#').trim_start();
    let id = crate::markdown::block_id(written).map_or(0, |id| id.len() + " ^".len());
    let gap = if after_marks.is_empty() && written.ends_with('#') {
        " "
    } else {
        ""
    };
    let start = lines.start + written.len() - after_marks.len();
    let end = (lines.start + written.len() - id).max(start);
    let splice = Splice {
        range: start..end,
        text: format!("{gap}{words}"),
    };
    if Structure::parse(&spliced(note, std::slice::from_ref(&splice)))
        .headings
        .len()
        == parsed.headings.len()
    {
        return Ok(splice);
    }
    // Above an underline, words such as `1. Intro` would start another kind of block.
    let marks = if note[lines.clone()].trim_end().ends_with('=') {
        "#"
    } else {
        "##"
    };
    let text = format!("{marks} {words}{}", &note[end..lines.start + written.len()]);
    Ok(Splice {
        range: lines.start..lines.start + note[lines].trim_end().len(),
        text,
    })
}

/// A part of a note that goes to another.
pub struct Cut {
    /// Where it was.
    pub range: Range<usize>,
    /// With the definitions of the footnotes and links that it cites.
    pub text: String,
    /// The note without it.
    pub rest: String,
}

/// Without a name, it is all of the note but its front matter.
pub fn cut(note: &str, name: Option<&str>) -> Result<Cut, String> {
    let parsed = Structure::parse(note);
    let range = match name {
        Some(name) => sections::find(note, &parsed.headings, name)
            .map(|found| found.heading.start..found.body.end)?,
        None => parsed.body..note.len(),
    };
    check_closed(note, &parsed, &range)?;
    // Another program's data at the end of a note is no part of its last section.
    let data = data_blocks(note, &parsed, &range)
        .into_iter()
        .filter(|_| name.is_some());
    let definitions = Vec::from_iter(parsed.blocks.iter().filter(|block| label(block).is_some()));
    let (inside, outside): (Vec<&Block>, _) = definitions
        .iter()
        .partition(|block| range.contains(&block.range.start));
    let without = |whole: Range<usize>, mut holes: Vec<Range<usize>>| {
        holes.sort_by_key(|hole| hole.start);
        holes.dedup_by(|next, hole| next.start < hole.end);
        let hole = |hole: Range<usize>| Splice {
            range: hole.start - whole.start..hole.end.min(whole.end) - whole.start,
            text: String::new(),
        };
        spliced(
            &note[whole.clone()],
            &Vec::from_iter(holes.into_iter().map(hole)),
        )
    };
    let ranges = |blocks: &[&Block]| Vec::from_iter(blocks.iter().map(|block| block.range.clone()));
    let data = Vec::from_iter(data);
    let moved = without(range.clone(), [ranges(&inside), data.clone()].concat());
    let staying = without(
        0..note.len(),
        [ranges(&outside), vec![range.clone()]].concat(),
    );
    let (going, needed) = (
        cited(note, &moved, &definitions),
        cited(note, &staying, &definitions),
    );
    let is_among =
        |blocks: &[&Block], block: &Block| blocks.iter().any(|other| other.range == block.range);

    let leaving = definitions.iter().filter(|block| {
        is_among(&going, block) || is_among(&inside, block) && !is_among(&needed, block)
    });
    let text = paragraphs(&moved, leaving.map(|block| &note[block.range.clone()]));
    let kept = inside
        .iter()
        .filter(|block| is_among(&needed, block))
        .map(|block| block.range.clone())
        .chain(data);
    let kept = paragraphs("", kept.map(|range| &note[range]));
    let gap = if kept.is_empty() || range.end == note.len() {
        ""
    } else {
        "\n"
    };
    let mut splices = vec![Splice {
        range: range.clone(),
        text: kept + gap,
    }];
    let gone = outside
        .iter()
        .filter(|block| is_among(&going, block) && !is_among(&needed, block));
    splices.extend(gone.map(|block| Splice {
        range: block.range.clone(),
        text: String::new(),
    }));
    splices.sort_by_key(|splice| splice.range.start);
    let mut rest = spliced(note, &splices);
    if name.is_some() {
        super::guard::check(note, &rest, &splices, false)?;
    }
    if splices
        .last()
        .is_some_and(|last| note[last.range.end..].trim().is_empty())
    {
        rest.truncate(written_part(&rest, 0..rest.len()).end);
    }
    Ok(Cut { range, text, rest })
}

fn label(block: &Block) -> Option<&str> {
    match &block.kind {
        BlockKind::Definition(label) if !label.starts_with("//") => Some(label),
        _ => None,
    }
}

/// The definitions that `text` cites, and those that they cite in turn.
fn cited<'a>(note: &str, text: &str, definitions: &[&'a Block]) -> Vec<&'a Block> {
    let (mut citations, mut left, mut found) =
        (Citations::default(), definitions.to_vec(), Vec::new());
    citations.add(text);
    while let Some(index) = left.iter().position(|block| citations.need(block)) {
        found.push(left.remove(index));
        citations.add(&note[found[found.len() - 1].range.clone()]);
    }
    found
}

/// `text`, and after a blank line the `lines`.
fn paragraphs<'a>(text: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let lines = Vec::from_iter(lines.map(str::trim_end)).join("\n");
    let parts = [
        text[written_part(text, 0..text.len())].trim_end_matches('\n'),
        &lines,
    ];
    let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
    parts.join("\n\n") + if parts.is_empty() { "" } else { "\n" }
}

/// `text` with a new label for each footnote or link whose label `note` already uses.
pub fn with_free_labels(text: &str, note: &str) -> String {
    let labels = |text: &str| {
        Vec::from_iter(
            Structure::parse(text)
                .blocks
                .iter()
                .filter_map(label)
                .map(String::from),
        )
    };
    let (taken, mut text) = (
        Vec::from_iter(labels(note).iter().map(|label| key(label))),
        text.to_owned(),
    );
    for old in labels(&text)
        .into_iter()
        .filter(|label| taken.contains(&key(label)))
    {
        let is_free =
            |new: &String| !taken.contains(&key(new)) && !text.contains(&format!("[{new}]"));
        let new = (2..)
            .map(|number| format!("{old}-{number}"))
            .find(is_free)
            .unwrap_or_default();
        let (parsed, written) = (Structure::parse(&text), format!("[{old}]"));
        let renamed = |(at, _): (usize, &str)| {
            let (before, after) = (&text[..at], &text[at + written.len()..]);
            let is_other = before.ends_with('[')
                || after.starts_with('(')
                || after.starts_with('[') && !after.starts_with("[]") && !old.starts_with('^');
            // `[label]` alone is also the words that the link shows.
            let shows_label =
                !old.starts_with('^') && !before.ends_with(']') && !after.starts_with(':');
            let end = at
                + written.len()
                + if shows_label && after.starts_with("[]") {
                    2
                } else {
                    0
                };
            (!is_other && !parsed.code.iter().any(|code| code.contains(&at))).then(|| Splice {
                range: at..end,
                text: format!("{}[{new}]", if shows_label { &written } else { "" }),
            })
        };
        text = spliced(
            &text,
            &Vec::from_iter(text.match_indices(&written).filter_map(renamed)),
        );
    }
    text
}
