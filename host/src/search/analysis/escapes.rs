//! Reads the characters that Markdown and URLs spell as `&eacute;` or `%20`, and inline HTML tags.

const LONGEST_ENTITY: usize = 10;
const LONGEST_TAG: usize = 400;
/// The elements that a browser shows with no space around them.
const INLINE: [&str; 26] = [
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark",
    "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "var", "wbr",
];

/// Takes the first character off `rest`.
#[inline(always)]
pub fn next_char(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next()?;
    let escaped = match first {
        '%' => percent_encoded(rest),
        '&' => entity(rest),
        _ => None,
    };
    let c;
    (c, *rest) = escaped.map_or((first, chars.as_str()), |(c, length)| (c, &rest[length..]));
    Some(c)
}

/// The character, and the length of its spelling. `%2d` and `100%41` are likelier to be themselves.
#[cold]
fn percent_encoded(text: &str) -> Option<(char, usize)> {
    let mut bytes = [0; 4];
    for (count, [sign, high, low]) in (1..=4).zip(text.as_bytes().as_chunks().0) {
        let digit = |byte: &u8| char::from(*byte).to_digit(16).filter(|_| *sign == b'%');
        bytes[count - 1] = (digit(high)? * 16 + digit(low)?) as u8;
        if let Ok(decoded) = str::from_utf8(&bytes[..count]) {
            let c = decoded.chars().next()?;
            let is_sign = (c == ' ' || c.is_ascii_punctuation()) && !low.is_ascii_lowercase();
            return (is_sign || !c.is_ascii()).then_some((c, 3 * count));
        }
    }
    None
}

/// Only those that can stand inside a word, so that `nbsp` is still found in a note about HTML.
#[cold]
fn entity(text: &str) -> Option<(char, usize)> {
    let length = 1 + text
        .bytes()
        .take(LONGEST_ENTITY)
        .position(|byte| byte == b';')?;
    let c = html_escape::decode_html_entities(&text[..length])
        .parse()
        .ok()?;
    (char::is_alphabetic(c) || super::fold::is_dropped(c)).then_some((c, length))
}

/// `text` without the inline HTML tags that it starts with.
pub fn after_inline_tags(mut text: &str) -> &str {
    while let Some(tag) = text.strip_prefix('<') {
        let tag = tag.strip_prefix('/').unwrap_or(tag);
        let (name, rest) = tag.split_at(tag.bytes().take_while(u8::is_ascii_alphabetic).count());
        let is_inline = INLINE.iter().any(|known| name.eq_ignore_ascii_case(known));
        let inside = rest
            .bytes()
            .take(LONGEST_TAG)
            .take_while(|byte| !b"<>\n".contains(byte));
        let (attributes, after) =
            rest.as_bytes()
                .split_at(if is_inline { inside.count() } else { 0 });
        // In `a<b and c>d`, the signs compare.
        let is_tag = matches!(attributes, b"" | b"/" | b" /")
            || attributes[0] == b' ' && attributes.contains(&b'=');
        if !is_inline || !is_tag || !after.starts_with(b">") {
            break;
        }
        text = &rest[attributes.len() + 1..];
    }
    text
}
