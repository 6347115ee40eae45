//! The places that name a note without linking to it.

use notedock_sdk::Result;
use notedock_sdk::index::Filter;
use serde_json::Value;

use super::backlinks::place;
use crate::ids::{self, Kind};
use crate::markdown::mentions;
use crate::text::{composed, readable};
use crate::vault::Vault;

pub fn find(vault: &Vault, path: &str, aliases: &[String]) -> Result<Vec<Value>> {
    let own = composed(ids::display_name(path));
    let mut names = Vec::from_iter(aliases.iter().map(String::as_str).chain([&*own]));
    names.retain(|name| name.contains(char::is_alphanumeric));
    let mut sources = Vec::new();
    for name in &names {
        let phrase = format!("\"{}\"", name.replace(['"', '\\', '“', '”'], " "));
        vault.scan_matching(Filter::default(), Some(&phrase), |note| {
            sources.push(note.id)
        })?;
    }
    sources.sort_unstable();
    sources.dedup();
    let mut found = Vec::new();
    for source in sources
        .iter()
        .filter(|source| *source != path && ids::kind(source) == Kind::Markdown)
    {
        let text = readable(&vault.folder.read(source).unwrap_or_default());
        found.extend(
            mentions::find(&text, &names)
                .into_iter()
                .map(|at| place(vault, source, &text, at)),
        );
    }
    Ok(found)
}
