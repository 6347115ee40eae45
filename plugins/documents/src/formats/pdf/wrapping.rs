//! Undoes the wrapping of lines. How a column's other lines end says what one's end means.

use super::spans::Span;
use crate::script::{is_hangul, is_unspaced};

/// Korean particles and endings, with which no word starts.
const SUFFIXES: &str = "은 을 의 에 에서 에게 로 으로 와 과 고 며 다 이다 이라 니다 습니다 들이";
/// The same, whatever follows them.
const INNER_SYLLABLES: &str = "는를른릴었였았렸렀겠";
/// The syllables that mostly end a Korean word where they occur.
const FINAL_SYLLABLES: &str = "은는을를의에와고며게서로된될한할던면및";

#[derive(Clone, Copy, PartialEq)]
enum Korean {
    AtSpaces,
    /// Its writer draws the space at which a line wraps, so a line without one ends inside a word.
    AnywhereWithSpaces,
    Anywhere,
}

pub struct Wrapping {
    hyphenates: bool,
    korean: Korean,
}

impl Default for Wrapping {
    fn default() -> Self {
        Self {
            hyphenates: true,
            korean: Korean::AtSpaces,
        }
    }
}

impl Wrapping {
    /// `right` is where the column's full lines end.
    pub fn of(lines: &[Span], right: f32) -> Self {
        let room = |line: &Span| (right - line.right).abs() / line.size;
        let count = |holds: &dyn Fn(&Span) -> bool| lines.iter().filter(|line| holds(line)).count();
        let is_justified = count(&|line| room(line) < 0.3) * 2 > lines.len();
        let (full, spaced) = (
            count(&|line| room(line) < 2.0),
            count(&|line| room(line) < 2.0 && line.ends_in_space),
        );
        let is_split =
            |two: &[Span]| two[0].text.ends_with(is_hangul) && starts_with_suffix(&two[1].text);
        Self {
            hyphenates: is_justified || count(&|line| line.text.ends_with('-')) * 8 >= lines.len(),
            korean: if spaced * 4 > full {
                Korean::AnywhereWithSpaces
            } else if lines.windows(2).any(is_split) {
                Korean::Anywhere
            } else {
                Korean::AtSpaces
            },
        }
    }

    /// Adds the next line to the text, after whose last line a space may have been drawn.
    pub fn join(&self, text: &mut String, has_space: bool, line: &str) {
        let stem = text.strip_suffix(['-', '‐']);
        if let Some(stem) = stem.filter(|stem| stem.ends_with(char::is_alphanumeric)) {
            if self.hyphenates
                && stem.ends_with(char::is_alphabetic)
                && line.starts_with(char::is_lowercase)
            {
                text.truncate(stem.len());
            }
        } else if !(text.is_empty()
            || !has_space && ends_in_joiner(text)
            || self.is_inside_word(text, has_space, line))
        {
            text.push(' ');
        }
        text.push_str(line);
    }

    fn is_inside_word(&self, text: &str, has_space: bool, line: &str) -> bool {
        if has_space || !(text.ends_with(is_hangul) && line.starts_with(is_hangul)) {
            return text.ends_with(is_unspaced) && line.starts_with(is_unspaced);
        }
        match self.korean {
            Korean::AnywhereWithSpaces => true,
            _ if starts_with_suffix(line) => true,
            Korean::Anywhere => !text.ends_with(|last| FINAL_SYLLABLES.contains(last)),
            Korean::AtSpaces => false,
        }
    }
}

/// A line may wrap inside `1990–95` or an address, where no space belongs.
fn ends_in_joiner(text: &str) -> bool {
    let stem = text.strip_suffix(['–', '—']);
    stem.is_some_and(|stem| stem.ends_with(char::is_alphanumeric)) || text.ends_with("://")
}

fn starts_with_suffix(line: &str) -> bool {
    let word = line.split(|c| !is_hangul(c)).next().unwrap_or_default();
    // The third item of a Korean list is `다.`.
    !line.starts_with("다. ") && SUFFIXES.split(' ').any(|suffix| suffix == word)
        || word.starts_with(|first| INNER_SYLLABLES.contains(first))
}
