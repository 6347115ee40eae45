//! Gives each term a position, so that phrases and proximity need no look at the text.
//!
//! A position counts the bytes of the folded runs before it, and [`Gap::width`] for what stands
//! between them. Two texts that a phrase takes for the same have their terms equally far apart.

use super::{Class, Kind, Run, escapes::after_inline_tags, fold, run_terms, runs};

/// The inline Markdown that a phrase looks past.
pub const MARKUP: [char; 4] = ['*', '`', '[', ']'];

/// What stands between two runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    /// Nothing, or only markup.
    Nothing,
    Space,
    /// Punctuation, or a blank line.
    Break,
}

impl Gap {
    #[inline]
    pub fn of(text: &str) -> Self {
        match text {
            "" => return Self::Nothing,
            " " => return Self::Space,
            _ => {}
        }
        let (mut spaces, mut line_ends, mut others) = (0, 0, 0);
        fold(after_inline_tags(text), |c, _, _, _| {
            spaces += usize::from(c.is_whitespace());
            line_ends += usize::from(c == '\n');
            others += usize::from(!c.is_whitespace() && !MARKUP.contains(&c));
        });
        match (others, line_ends, spaces) {
            (0, _, 0) => Self::Nothing,
            (0, ..2, _) => Self::Space,
            _ => Self::Break,
        }
    }

    fn width(self, before: Class, after: Class) -> u32 {
        match self {
            Self::Nothing => 0,
            Self::Space if before == after && matches!(after, Class::Hangul | Class::Cjk) => 0,
            Self::Space => 1,
            Self::Break => 2,
        }
    }
}

pub struct Token<'a> {
    pub term: &'a str,
    pub kind: Kind,
    pub position: u32,
}

/// Calls `on_run` with each run, the gap before it and its position, and then `emit` with its terms.
pub fn tokens(text: &str, mut on_run: impl FnMut(&Run, Gap, u32), mut emit: impl FnMut(Token<'_>)) {
    let (mut scratch, mut end) = (String::new(), 0);
    runs(text, |previous, run| {
        let gap = Gap::of(text.get(previous.end..run.start).unwrap_or(" "));
        let start = end + gap.width(previous.class, run.class);
        on_run(run, gap, start);
        run_terms(text, previous, run, &mut scratch, |term, kind, offset| {
            let position = match kind {
                // It starts at the last character of the run before.
                Kind::Bridge | Kind::Pair => start - term.ceil_char_boundary(1) as u32,
                _ => start + offset as u32,
            };
            emit(Token {
                term,
                kind,
                position,
            });
        });
        end = start + run.text.len() as u32;
    });
}
