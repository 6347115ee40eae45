//! Puts the text of OCR into a document's scanned pages, or says that it is missing.

use crate::{
    registry::Plugin,
    text,
    wit::documents::{Document, Key},
};
use std::collections::HashMap;

/// The kind of the key that a document has while some of its scans wait for OCR.
pub const WAITING: &str = "notedock:waiting-for-ocr";
const OCR_MARK: &str = "[OCR: a program read this text from a picture, so it may have mistakes]";
const MOST_NAMED: usize = 6;

/// By a document's URI and a place in it.
pub type Texts = HashMap<(String, String), String>;

/// The places that a document's `extra` lists as pictures of text.
pub fn places(extra: Option<&str>) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Extra {
        scans: Vec<String>,
    }
    let extra = extra.filter(|extra| extra.contains("\"scans\""));
    extra
        .and_then(|extra| serde_json::from_str::<Extra>(extra).ok())
        .map(|extra| extra.scans)
        .unwrap_or_default()
}

pub fn fill(plugin: &Plugin, document: &mut Document, texts: &Texts) {
    let Some(details) = &mut document.details else {
        return;
    };
    let mut missing = vec![];
    for place in places(details.extra.as_deref()) {
        let section = document
            .sections
            .iter_mut()
            .rfind(|section| section.place.as_ref() == Some(&place));
        match (texts.get(&(document.uri.clone(), place.clone())), section) {
            (Some(text), _) if text.is_empty() => {}
            (Some(text), Some(section)) => section.text += &format!("{OCR_MARK}\n\n{text}\n\n"),
            (None, Some(_)) => missing.push(place),
            (_, None) => {}
        }
    }
    if missing.is_empty() {
        return;
    }
    let (count, more) = (
        missing.len(),
        if missing.len() > MOST_NAMED {
            ", …"
        } else {
            ""
        },
    );
    let named = text::clip(&missing[..count.min(MOST_NAMED)].join(", "), 200).into_owned();
    let pages = if count == 1 {
        "1 scanned page".into()
    } else {
        format!("{count} scanned pages")
    };
    let warning = match plugin.ocr_languages() {
        Some(_) => {
            details.keys.push(Key {
                kind: WAITING.into(),
                value: "yes".into(),
            });
            format!(
                "OCR has yet to read {pages} ({named}{more}). `notedock index` does that now, or says why it cannot"
            )
        }
        None => format!(
            "it has {pages} ({named}{more}), whose text is not searched because OCR is off. Turn it on with --ocr, or look at a page with `fetch` and `image`"
        ),
    };
    details.warning = Some(
        details
            .warning
            .take()
            .map_or(warning.clone(), |own| format!("{own}; {warning}")),
    );
}
