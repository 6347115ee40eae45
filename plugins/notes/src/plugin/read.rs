//! Reading one note.

use notedock_sdk::{Error, Result, json, settings, tool};
use serde_json::Value;

use super::{fitting, given, with_encoding};
use crate::markdown::{Heading, Structure, sections};
use crate::text::{line_at, pages, readable, shortened, version};
use crate::vault::Vault;

/// Ends the version that comes with a section, which a rewrite must not take for the whole note.
pub const PART: &str = "-part";
const OUTLINE_BYTES: usize = 2600;

/// Read a note, or one section of it. A long note comes in pages, with its outline.
#[tool(read_only)]
pub fn read_note(
    /// A path in the vault without .md, a unique file name, an alias, a URI or a [[wikilink]].
    id: String,
    /// A heading, or "Parent > Heading".
    section: Option<String>,
    #[arg(default = 1, min = 1)] page: usize,
) -> Result<Value> {
    let vault = Vault::open()?;
    let path = vault.find(&id)?;
    let bytes = vault.folder.read(&path)?;
    let note = readable(&bytes);
    let mut version = version(&bytes);
    let mut range = 0..note.len();
    let find = |name: &str| sections::find(&note, &Structure::parse(&note).headings, name);
    // A link whose heading is gone still names its note.
    let (found, unfollowed) = match (given(&section), sections::in_wikilink(&id)) {
        (Some(name), _) => (Some(find(name).map_err(Error::invalid_argument)?), None),
        (None, Some(name)) => match find(&name) {
            Ok(found) => (Some(found), None),
            Err(cause) => (
                None,
                Some(format!(
                    "The link's heading was not followed, since {cause}."
                )),
            ),
        },
        (None, None) => (None, None),
    };
    if let Some(found) = found {
        range = found.heading.start..found.body.end;
        version += if range.len() < note.len() { PART } else { "" };
    }
    let pages: Vec<_> = pages(&note[range.clone()])
        .into_iter()
        .map(|page| range.start + page.start..range.start + page.end)
        .collect();
    let Some(shown) = pages.get(page.wrapping_sub(1)) else {
        return Err(Error::invalid_argument(format!(
            "there is no `page` {page}: the last is {}",
            pages.len()
        )));
    };
    let mut reply = json!({"id": vault.id(&path), "uri": vault.uri(&path), "text": note[shown.clone()], "version": version});
    if pages.len() > 1 {
        reply["page"] = page.into();
        reply["pages"] = pages.len().into();
        let mut notice = format!(
            "This is page {page} of {}, not the whole note.",
            pages.len()
        );
        if page < pages.len() {
            reply["nextPage"] = (page + 1).into();
            notice += &format!(
                " Call {} with page={}, or with a section of the outline.",
                settings::public_name("read_note"),
                page + 1
            );
        }
        let mut headings = Structure::parse(&note).headings;
        headings.retain(|heading| range.contains(&heading.lines.start));
        let outline = outline(&note, &headings, &pages);
        if outline.len() < headings.len() {
            notice += &format!(
                " The outline shows {} of {} headings.",
                outline.len(),
                headings.len()
            );
        }
        reply["outline"] = outline.into();
        reply["notice"] = notice.into();
    }
    if let Some(cause) = unfollowed {
        let paging = reply["notice"].as_str().unwrap_or_default();
        reply["notice"] = format!("{cause} {paging}").trim_end().into();
    }
    Ok(with_encoding(reply, &bytes))
}

/// The headings, down to the deepest level that fits.
fn outline(note: &str, headings: &[Heading], pages: &[std::ops::Range<usize>]) -> Vec<Value> {
    let entry = |heading: &Heading| {
        let start = heading.lines.start;
        let page = pages.partition_point(|page| page.end <= start) + 1;
        json!({"heading": shortened(&heading.text, 120), "level": heading.level, "line": line_at(note, start), "page": page})
    };
    let mut outline = Vec::new();
    for deepest in 1..=6 {
        let wanted = || headings.iter().filter(|heading| heading.level <= deepest);
        let entries = fitting(wanted().map(entry), OUTLINE_BYTES);
        if entries.len() < wanted().count() {
            return if outline.len() > 1 { outline } else { entries };
        }
        outline = entries;
    }
    outline
}
