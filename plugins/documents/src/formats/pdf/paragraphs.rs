//! Joins lines into paragraphs, and tells which of those are headings.

use super::lines::lines;
use super::spans::Span;
use super::tags::Tag;
use super::wrapping::Wrapping;
use crate::script::{is_cjk, is_right_to_left, is_unspaced};

const BULLETS: &str = "•◦▪▫■□●○◆◇►▶➢‣⁃∙·※–−-*❖✓";
const LONGEST_HEADING: usize = 120;
/// The distance of lines is at most this many ems inside a paragraph, even if double-spaced.
const WIDEST_LEADING: f32 = 2.5;

pub enum Block {
    Paragraph {
        text: String,
        style: Style,
    },
    Table(Vec<Vec<String>>),
    /// A comment, or the mark of a figure.
    Remark(String),
    /// The page's table or figure with this index.
    Placeholder(usize),
}

impl Block {
    /// Takes in the next paragraph if a sentence runs on into it, as from one column to the next.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let (
            Self::Paragraph { text, style },
            Self::Paragraph {
                text: more,
                style: same,
            },
        ) = (self, next)
        else {
            return false;
        };
        let is_open = text.ends_with(|c: char| c.is_alphabetic() || ",，、-".contains(c));
        let runs_on = style == same
            && is_open
            && text.len() > LONGEST_HEADING
            && (more.starts_with(|c: char| c.is_lowercase() || is_cjk(c))
                || more.len() > LONGEST_HEADING && more.starts_with(char::is_alphabetic))
            && !is_list_marker(first_word(more));
        if runs_on {
            Wrapping::default().join(text, false, more);
        }
        runs_on
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Style {
    half_points: u32,
    is_bold: bool,
    /// The level of heading that the file gives it.
    tagged: Option<u8>,
}

impl Style {
    fn of(line: &Span) -> Self {
        Self {
            half_points: (line.size * 2.0).round() as u32,
            is_bold: line.is_bold,
            tagged: match line.tag {
                Some(Tag::Heading(level)) => Some(level),
                _ => None,
            },
        }
    }

    pub fn heading_level(self, text: &str, body: Self) -> Option<usize> {
        let letters = text.chars().filter(|c| c.is_alphabetic()).count();
        let length = text.chars().count();
        if let Some(level) = self.tagged.filter(|_| length <= 2 * LONGEST_HEADING) {
            return Some(level.into());
        }
        if length > LONGEST_HEADING
            || letters < 2
            || letters * 2 < length
            || text.ends_with(['.', ',', '。'])
        {
            return None;
        }
        match self.half_points as f32 / body.half_points as f32 {
            1.6.. => Some(1),
            1.3.. => Some(2),
            1.15.. => Some(3),
            0.98.. if self.is_bold && !body.is_bold => Some(3),
            _ => None,
        }
    }
}

/// A bullet, or a number such as `2.`, `(a)`, `①` or `[12]`.
pub fn is_list_marker(word: &str) -> bool {
    let label = word
        .trim_start_matches(['(', '['])
        .strip_suffix(['.', ')', ']']);
    let is_label = |label: &str| {
        label.chars().count() == 1
            || (1..=3).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_enclosed = |c| matches!(c, '①'..='⓿' | '㈀'..='㉿');
    word.chars().count() == 1 && (BULLETS.contains(word) || word.contains(is_enclosed))
        || label.is_some_and(is_label)
}

pub fn paragraphs(spans: &[&Span]) -> Vec<Block> {
    let lines = lines(spans);
    let column = Column::of(&lines);
    let paragraph = |lines: &[Span]| Block::Paragraph {
        text: column.unwrap(lines),
        style: Style::of(&lines[0]),
    };
    let chunks = lines.chunk_by(|above, below| column.continues(above, below));
    chunks.map(paragraph).collect()
}

/// All the lines as one, for a table's cell.
pub fn cell_text(spans: &[&Span]) -> String {
    let lines = lines(spans);
    Column::of(&lines).unwrap(&lines)
}

/// What lines have in common.
struct Column {
    right: f32,
    /// The usual distance of baselines, in ems.
    leading: f32,
    wrapping: Wrapping,
}

impl Column {
    fn of(lines: &[Span]) -> Self {
        let sorted = |mut values: Vec<f32>, share: usize| {
            values.sort_by(f32::total_cmp);
            values
                .get(values.len() * share / 100)
                .copied()
                .unwrap_or(0.0)
        };
        let leadings = lines.windows(2).map(|two| leading(&two[0], &two[1]));
        let right = sorted(lines.iter().map(|line| line.right).collect(), 85);
        Self {
            right,
            leading: sorted(leadings.collect(), 25).max(1.1),
            wrapping: Wrapping::of(lines, right),
        }
    }

    fn continues(&self, above: &Span, below: &Span) -> bool {
        let word = first_word(&below.text);
        let letters = match word.contains(is_unspaced) {
            true => 2,
            false => word.chars().count(),
        };
        let letter_width = (below.right - below.left) / below.text.chars().count() as f32;
        let room = self.right - above.right;
        let had_room = room > letter_width * letters as f32 + 2.0 * above.size;
        let is_wrapped = !had_room
            || below.text.starts_with(char::is_lowercase)
                && !above.text.ends_with(['.', ':', ';'])
                && room < above.right - above.left;
        let starts_item = is_list_marker(word)
            && (word.chars().count() == 1
                || above.text.ends_with(['.', ':', ';', '。'])
                || is_list_marker(first_word(&above.text)));
        let is_indented = below.left - above.left > 0.7 * below.size
            && above.text.ends_with(['.', '?', '!', '。'])
            && !below.text.starts_with(is_right_to_left);
        let ends_bold =
            above.is_bold != below.is_bold && !below.text.starts_with(char::is_lowercase);
        is_wrapped
            && Style::of(above).tagged == Style::of(below).tagged
            && !(starts_item || is_indented || ends_bold)
            && (above.size / below.size - 1.0).abs() < 0.12
            && leading(above, below) < WIDEST_LEADING.min(self.leading * 1.25)
    }

    fn unwrap(&self, lines: &[Span]) -> String {
        let (mut text, mut has_space) = (String::new(), false);
        for line in lines {
            self.wrapping.join(&mut text, has_space, &line.text);
            has_space = line.ends_in_space;
        }
        match text.split_once(' ') {
            Some((bullet, item)) if bullet.chars().count() == 1 && "•◦▪‣●".contains(bullet) =>
            {
                format!("- {item}")
            }
            _ => text,
        }
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

fn leading(above: &Span, below: &Span) -> f32 {
    (below.baseline - above.baseline) / below.size
}
