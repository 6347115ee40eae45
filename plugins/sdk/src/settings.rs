//! What the operator set and granted.

use crate::bindings::settings as host;

/// The language that the operator chose for prompts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lang {
    /// `en`
    English,
    /// `ko`
    Korean,
}

/// A loaded note source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Its name.
    pub name: String,
    /// What the operator put in front of its tools' names, or `""`.
    pub prefix: String,
    /// The URIs that it answers, as clients see them.
    pub uri_prefixes: Vec<String>,
}

/// A granted setting.
pub fn get(name: &str) -> Option<String> {
    host::get(name)
}

/// A granted secret. The host blanks it out of results, errors and logs.
pub fn secret(name: &str) -> Option<String> {
    host::secret(name)
}

/// The origins granted for an HTTP need, such as `https://example.com`.
pub fn origins(need: &str) -> Vec<String> {
    host::origins(need)
}

/// Whether a need was granted, whatever the roots.
pub fn granted(need: &str) -> bool {
    host::granted(need, false)
}

/// Whether this caller may write in the folder granted for a need, whatever the roots.
pub fn writable(need: &str) -> bool {
    host::granted(need, true)
}

/// The note sources that this caller may use.
pub fn sources() -> Vec<Source> {
    let lift = |source: host::Source| Source {
        name: source.name,
        prefix: source.prefix,
        uri_prefixes: source.uri_prefixes,
    };
    host::sources().into_iter().map(lift).collect()
}

/// The operator's language.
pub fn lang() -> Lang {
    match get("lang").as_deref() {
        Some("ko") => Lang::Korean,
        _ => Lang::English,
    }
}

/// The one of the two that is in the operator's language.
pub fn localized<T>(english: T, korean: T) -> T {
    match lang() {
        Lang::English => english,
        Lang::Korean => korean,
    }
}

/// One of this plugin's tools or prompts as clients see it, with the operator's prefix. Use it only
/// in text: the host puts the prefix on listed names itself.
pub fn public_name(name: &str) -> String {
    get("prefix").unwrap_or_default() + name
}

/// One of this plugin's URIs as clients see it, with the operator's scheme. Use it only in text and
/// JSON: the host translates the URIs of links, documents, hits and effects itself.
pub fn public_uri(uri: &str) -> String {
    match (get("scheme"), uri.split_once(':')) {
        (Some(scheme), Some((_, rest))) => format!("{scheme}:{rest}"),
        _ => uri.into(),
    }
}
