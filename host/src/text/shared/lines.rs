//! Lines and excerpts.

/// The number, from 1, of the line that holds `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

/// Where the line with this number starts, or else the end of the text.
pub fn line_offset(text: &str, line: usize) -> usize {
    let Some(ends_before) = line.checked_sub(2) else {
        return 0;
    };
    let end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(ends_before);
    end.map_or(text.len(), |at| at + 1)
}

/// Where the line that holds `offset` starts.
pub fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// The first `count` characters of `text`.
pub fn first_chars(text: &str, count: usize) -> &str {
    let end = text.char_indices().nth(count);
    end.map_or(text, |(at, _)| &text[..at])
}

/// `text` cut to `count` characters, with an ellipsis if that is not all.
pub fn shortened(text: &str, count: usize) -> String {
    let kept = first_chars(text, count);
    format!("{kept}{}", if kept.len() < text.len() { "…" } else { "" })
}

/// `text` on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ")
}
