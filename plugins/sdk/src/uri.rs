//! Percent-encoding, for putting values into URIs and taking them out.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{Error, Result};

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const PATH: &AsciiSet = &COMPONENT.remove(b'/');

/// Encodes all but letters, digits and `-._~`, as a template's `{name}` does.
pub fn encode(value: &str) -> String {
    utf8_percent_encode(value, COMPONENT).to_string()
}

/// Like [`encode`], but keeps `/`.
pub fn encode_path(path: &str) -> String {
    utf8_percent_encode(path, PATH).to_string()
}

/// Decodes `%XX`. A `%` that starts no such escape stays as it is, and so does `+`.
pub fn decode(encoded: &str) -> Result<String> {
    match percent_decode_str(encoded).decode_utf8() {
        Ok(text) => Ok(text.into_owned()),
        Err(_) => Err(Error::invalid_argument(format!(
            "`{encoded}` does not decode to text. Percent-encode it as UTF-8."
        ))),
    }
}

/// Splits a URI at its `?`: what comes before, still encoded, and the decoded names and values.
pub fn split_query(uri: &str) -> Result<(&str, Vec<(String, String)>)> {
    let (base, query) = uri.split_once('?').unwrap_or((uri, ""));
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            Ok((decode(name)?, decode(value)?))
        });
    Ok((base, pairs.collect::<Result<_>>()?))
}
