//! What the operator's settings say about notes that are not UTF-8.

use notedock_sdk::settings::{self, Lang};
use notedock_sdk::{Error, Result};

use crate::text::{Hint, encoding_called, shortened, take_hint_from};

pub const SETTING: &str = "encoding";

/// Has this call decode notes by the settings.
pub fn follow_settings() -> Result<()> {
    take_hint_from(hint);
    match named() {
        Some(name) if encoding_called(&name).is_none() => Err(Error::other(format!(
            "the setting `{SETTING}` is {:?}, which names no encoding. Use a name such as \"gbk\", \"cp949\" or \"windows-1252\"",
            shortened(&name, 60)
        ))),
        _ => Ok(()),
    }
}

fn named() -> Option<String> {
    settings::get(SETTING).filter(|name| !name.trim().is_empty())
}

fn hint() -> Hint {
    if let Some(encoding) = named().and_then(|name| encoding_called(&name)) {
        return Hint::Encoding(encoding);
    }
    match settings::lang() {
        Lang::Korean => Hint::Language("ko".into()),
        _ => settings::get("locale")
            .or_else(|| settings::get("lang"))
            .map_or(Hint::None, Hint::Language),
    }
}
