//! Blanks secrets out of text, in the spellings that a plugin gives them by accident.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What a URL's query encodes.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(super) fn blank<'a>(text: &mut String, secrets: impl Iterator<Item = &'a str>) {
    let mut forms: Vec<String> = secrets.flat_map(spellings).collect();
    // A secret inside a longer one would otherwise break it up, and leave the rest showing.
    forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
    for form in forms {
        if text.contains(&form) {
            *text = text.replace(&form, "[secret]");
        }
    }
}

/// As it is, as in the text of a structured result, and as in a URL that an error quotes.
fn spellings(secret: &str) -> [String; 3] {
    let quoted = serde_json::Value::from(secret).to_string();
    [
        secret.into(),
        quoted[1..quoted.len() - 1].into(),
        utf8_percent_encode(secret, RESERVED).to_string(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_escaped_secrets_leave_nothing_behind() {
        let mut text = r#"user:a/b"c user:a/b\"c ?key=user%3Aa%2Fb%22c"#.to_string();
        blank(&mut text, ["user", "user:a/b\"c"].into_iter());
        assert_eq!(text, "[secret] [secret] ?key=[secret]");
    }
}
