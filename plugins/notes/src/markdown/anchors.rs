//! The headings and blocks that the part of a link after `#` can name.

use std::ops::Range;

use super::{BlockKind, Structure, block_id, sections};
use crate::ids::key;
use crate::text::{line_end, line_start};

/// What a heading has in common with Obsidian's and GitHub's spellings of it in a link.
pub fn heading_key(heading: &str) -> String {
    let letters: String = key(heading)
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect();
    if letters.is_empty() {
        key(heading.trim())
    } else {
        letters
    }
}

/// A heading as Obsidian writes it in a link, which cannot hold some marks.
pub fn in_link(heading: &str) -> String {
    crate::text::composed_line(&heading.replace(['#', '|', '^', '[', ']', '\\', '`'], " "))
}

/// A heading as GitHub writes it in a link.
pub fn slug(heading: &str) -> String {
    let kept = |c: &char| c.is_alphanumeric() || "-_".contains(*c);
    key(heading)
        .replace(' ', "-")
        .chars()
        .filter(kept)
        .collect()
}

pub fn steps(fragment: &str) -> impl DoubleEndedIterator<Item = &str> {
    fragment
        .split('#')
        .map(str::trim)
        .filter(|step| !step.is_empty())
}

/// The one of a note's `anchors` that `fragment` needs. None for a footnote's, and for no fragment.
pub fn wanted(fragment: &str) -> Option<String> {
    let last = steps(fragment)
        .next_back()
        .filter(|step| !step.starts_with("[^"))?;
    Some(if last.starts_with('^') {
        key(last)
    } else {
        heading_key(last)
    })
}

/// The part after `#` of an id that is a wikilink.
pub fn in_wikilink(link: &str) -> Option<&str> {
    let inside = link
        .trim()
        .trim_start_matches('!')
        .strip_prefix("[[")?
        .strip_suffix("]]")?;
    let (_, fragment) = inside
        .split('|')
        .next()?
        .trim_end_matches('\\')
        .split_once('#')?;
    steps(fragment).next().map(|_| fragment)
}

impl Structure {
    /// All that links to this note can name.
    pub fn anchors(&self, text: &str) -> Vec<String> {
        let mut anchors: Vec<String> = self
            .block_ids(text)
            .map(|(id, _)| format!("^{}", key(id)))
            .collect();
        for heading in self.headings.iter().chain(&self.nested) {
            anchors.extend([
                heading_key(&heading.text),
                heading_key(&text[heading.lines.clone()]),
            ]);
        }
        anchors.sort_unstable();
        anchors.dedup();
        anchors
    }

    /// Each block id, with its line. Logseq writes one as the property `id`.
    pub fn block_ids<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        let blocks = self.blocks.iter().filter(|block| {
            block.kind != BlockKind::Code
                && (text[block.range.clone()].contains('^') || super::dialect::is_logseq())
        });
        blocks.flat_map(move |block| {
            let mut end = block.range.start;
            text[block.range.clone()]
                .split_inclusive('\n')
                .filter_map(move |line| {
                    end += line.len();
                    let in_logseq = line
                        .trim()
                        .strip_prefix("id:: ")
                        .filter(|_| super::dialect::is_logseq());
                    Some((block_id(line).or(in_logseq)?, end - line.len()..end))
                })
        })
    }

    /// The section or block that `fragment` names.
    pub fn follow(&self, text: &str, fragment: &str) -> Result<Range<usize>, String> {
        if let Some(id) = steps(fragment)
            .next_back()
            .and_then(|step| step.strip_prefix('^'))
        {
            return self
                .block(text, id)
                .ok_or_else(|| format!("there is no block ^{id}"));
        }
        let find = |steps: Vec<&str>| sections::find(text, &self.headings, &steps.join(" > "));
        // A link cannot hold some marks, so Obsidian leaves them out of it.
        let spelled = |step| {
            let wanted = heading_key(step);
            let fits = |words: &str| heading_key(words) == wanted;
            let heading = self
                .headings
                .iter()
                .find(|heading| fits(&heading.text) || fits(&text[heading.lines.clone()]));
            heading.map_or(step, |heading| heading.text.as_str())
        };
        let section = find(steps(fragment).collect())
            .or_else(|_| find(steps(fragment).map(spelled).collect()))?;
        Ok(section.heading.start..section.body.end)
    }

    /// What GitHub calls a heading in a link. One that comes again gets a number.
    pub fn slug(&self, index: usize) -> String {
        let own = slug(&self.headings[index].text);
        match self.headings[..index]
            .iter()
            .filter(|earlier| slug(&earlier.text) == own)
            .count()
        {
            0 => own,
            count => format!("{own}-{count}"),
        }
    }

    /// Where each step of `fragment` leads, as Obsidian follows it: to the first such heading after the
    /// step before. None if one leads nowhere.
    pub fn starts_of_steps(&self, text: &str, fragment: &str) -> Option<Vec<usize>> {
        let mut headings = self.headings.iter();
        let start = |step: &str| match step.strip_prefix('^') {
            Some(id) => Some(self.block(text, id)?.start),
            None => {
                let fits = |words: &str| heading_key(words) == heading_key(step);
                let heading = headings
                    .find(|heading| fits(&heading.text) || fits(&text[heading.lines.clone()]));
                let numbered = || {
                    (0..self.headings.len())
                        .filter(|&index| step.starts_with(&slug(&self.headings[index].text)))
                        .find(|&index| self.slug(index) == step)
                        .map(|index| &self.headings[index])
                };
                Some(heading.or_else(numbered)?.lines.start)
            }
        };
        steps(fragment).map(start).collect()
    }

    fn block(&self, text: &str, id: &str) -> Option<Range<usize>> {
        let (_, line) = self
            .block_ids(text)
            .find(|(other, _)| other.eq_ignore_ascii_case(id))?;
        let index = self
            .blocks
            .iter()
            .position(|block| block.range.contains(&line.start))?;
        let block = &self.blocks[index];
        let is_alone = text[line.clone()].trim_start().starts_with('^');
        Some(match block.kind {
            // The id of a list, a quote or a table stands below it.
            BlockKind::Paragraph if is_alone && block.range == line => {
                self.blocks[index.saturating_sub(1)].range.start..line.end
            }
            BlockKind::List if !is_alone => item(text, &block.range, line),
            _ => block.range.clone(),
        })
    }
}

/// The item of `list` that holds `line`, with the items inside it.
fn item(text: &str, list: &Range<usize>, line: Range<usize>) -> Range<usize> {
    let margin = |at: usize| {
        text[at..]
            .bytes()
            .take_while(|byte| b" \t".contains(byte))
            .count()
    };
    let mut range = line;
    while range.start > list.start
        && !super::is_item(&text[range.start..line_end(text, range.start)])
    {
        range.start = line_start(text, range.start - 1);
    }
    while range.end < list.end && margin(range.end) > margin(range.start) {
        range.end = line_end(text, range.end);
    }
    range
}

/// The id in one of Logseq's references to a block, `((id))`.
pub fn in_reference(id: &str) -> Option<&str> {
    id.trim().strip_prefix("((")?.strip_suffix("))")
}
