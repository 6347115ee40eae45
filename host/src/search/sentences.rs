//! Where sentences start and end.

use super::text::line_start;

const LONGEST_SENTENCE: usize = 600;
/// The bytes in a line that an editor has wrapped.
const SHORTEST_WRAPPED: usize = 50;
const LONGEST_WRAPPED: usize = 160;

/// Whether a sentence ends just before `at`.
pub fn is_boundary(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    match before.as_bytes() {
        [.., b'\n'] => !after.starts_with(char::is_lowercase) || !is_wrapped(&before[..at - 1]),
        [.., b' ', initial, b'.', b' '] if initial.is_ascii_uppercase() => false,
        [.., b'.' | b'!' | b'?', b' '] => !after.starts_with(char::is_lowercase),
        [.., last] if *last >= 0x80 => before.ends_with(['。', '！', '？', '।']),
        _ => false,
    }
}

/// Whether the last line of `text` looks like prose that an editor wrapped.
fn is_wrapped(text: &str) -> bool {
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_WRAPPED + 4))..];
    let line = &tail[line_start(tail, tail.len())..];
    let is_property = line
        .split(' ')
        .next()
        .is_some_and(|word| word.ends_with(':'));
    (SHORTEST_WRAPPED..LONGEST_WRAPPED).contains(&line.len())
        && !line.starts_with('#')
        && !is_property
}

/// Where the sentence at `at` starts, or else a word about `reach` bytes before it.
pub fn sentence_start(text: &str, at: usize, reach: usize) -> usize {
    let earliest = text.ceil_char_boundary(at.saturating_sub(reach));
    let start = (earliest..=at)
        .rev()
        .find(|&at| at == 0 || text.is_char_boundary(at) && is_boundary(text, at));
    start.unwrap_or_else(|| {
        text[earliest..at]
            .find(' ')
            .map_or(earliest, |space| earliest + space + 1)
    })
}

pub fn sentence_end(text: &str, at: usize) -> usize {
    let latest = (at + LONGEST_SENTENCE).min(text.len());
    (at + 1..latest)
        .find(|&at| text.is_char_boundary(at) && is_boundary(text, at))
        .unwrap_or(latest)
}
