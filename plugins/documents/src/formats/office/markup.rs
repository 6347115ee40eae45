//! Rewrites the Word markup that undoc does not know into markup that it does.

/// The old place of moved text, and the reading over an ideograph, are left out as deletions are.
const IN_TEXT: [(&str, &str); 5] = [
    ("<w:ptab ", "<w:tab "),
    ("<w:moveFrom ", "<w:del "),
    ("</w:moveFrom>", "</w:del>"),
    ("<w:rt>", "<w:del>"),
    ("</w:rt>", "</w:del>"),
];

/// Of a note undoc takes only the text, which would join the words on both sides of these.
const IN_NOTES: [(&str, &str); 4] = [
    ("</w:p>", "<w:t> </w:t></w:p>"),
    ("<w:br/>", "<w:t> </w:t>"),
    ("<w:tab/>", "<w:t> </w:t>"),
    ("<w:noBreakHyphen/>", "<w:t>-</w:t>"),
];

pub fn simplify(name: &str, part: Vec<u8>) -> Vec<u8> {
    let rewrites: &[_] = match name {
        "word/footnotes.xml" | "word/endnotes.xml" => &IN_NOTES,
        _ if name.starts_with("word/") => &IN_TEXT,
        _ => return part,
    };
    let mut text = match String::from_utf8(part) {
        Ok(text) => text,
        Err(error) => return error.into_bytes(),
    };
    for (from, to) in rewrites {
        if text.contains(from) {
            text = text.replace(from, to);
        }
    }
    text.into()
}
