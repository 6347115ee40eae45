//! Reading notes.

use notedock_sdk::{Error, Output, Result, json, settings, tool};
use serde_json::Value;

use super::expand::{EXPANDED, Expansion};
use super::{LIST_BYTES, attachment, fitting, given, with_encoding, with_notices};
use crate::edit::guard;
use crate::ids::{self, Kind};
use crate::markdown::{Heading, Structure, anchors, sections};
use crate::text::{Placeholders, line_at, pages, readable, shortened, version};
use crate::vault::Vault;

/// Ends the version that comes with a section, which a rewrite must not take for the whole note.
pub const PART: &str = "-part";
const OUTLINE_BYTES: usize = 2600;

const MOST_IDS: usize = 100;

/// Read a note or one section of it, a canvas, a base or an image. A long note comes in pages, with its outline.
#[tool(title = "Read a note", read_only)]
pub fn read_note(
    /// A path in the vault without .md, a unique file name, an alias, a URI, a [[wikilink]], daily:today, daily:YYYY-MM-DD, weekly:this or monthly:last.
    id: Option<String>,
    /// Several notes at once, in place of `id`.
    ids: Option<Vec<String>>,
    /// A heading, or "Parent > Heading".
    section: Option<String>,
    /// Put embedded notes, sections, blocks and base views in place.
    #[arg(default = false)]
    expand: bool,
    #[arg(default = 1, min = 1)] page: usize,
) -> Result<Output> {
    let vault = Vault::open()?;
    let ids = ids.unwrap_or_default();
    match (given(&id), &ids[..]) {
        (Some(id), []) => match vault.find_file(id)? {
            path if ids::kind(&path) == Kind::Attachment => attachment::read(&vault, &path),
            path => {
                Output::structured(&one_page(&vault, &path, id, given(&section), page, expand)?)
            }
        },
        (None, []) => Err(Error::invalid_argument(
            "`id` is empty or missing. Give a note's path inside the vault, or several as `ids`",
        )),
        (Some(_), _) => Err(Error::invalid_argument("give `id` or `ids`, not both")),
        _ if ids.len() > MOST_IDS => Err(Error::invalid_argument(format!(
            "`ids` takes at most {MOST_IDS} notes"
        ))),
        _ if page > 1 => Err(Error::invalid_argument(
            "`page` is for one note. Give it with `id`",
        )),
        _ => Output::structured(&several(&vault, &ids, given(&section), expand)),
    }
}

/// As many of the notes as fit in a reply. One that cannot be read does not stop the others.
fn several(vault: &Vault, ids: &[String], section: Option<&str>, expands: bool) -> Value {
    let read = |id: &String| {
        let note = vault.find_file(id).and_then(|path| match ids::kind(&path) {
            Kind::Attachment => attachment::described(vault, &path),
            _ => one_page(vault, &path, id, section, 1, expands),
        });
        note.unwrap_or_else(|error| json!({"id": shortened(id, 200), "error": error.message()}))
    };
    let notes = fitting(ids.iter().map(read), LIST_BYTES);
    let remaining = &ids[notes.len()..];
    if remaining.is_empty() {
        return json!({"notes": notes});
    }
    let notice = format!(
        "{} notes did not fit. Call again with `remaining` as `ids`.",
        remaining.len()
    );
    with_notices(json!({"notes": notes, "remaining": remaining}), &[notice])
}

fn one_page(
    vault: &Vault,
    path: &str,
    id: &str,
    section: Option<&str>,
    page: usize,
    expands: bool,
) -> Result<Value> {
    let bytes = vault.folder.read(path)?;
    let (whole, mut placeholders) = (readable(&bytes), Placeholders::default());
    let note = placeholders.shorten(&whole);
    let (mut range, mut notices) = (0..note.len(), Vec::new());
    let block = anchors::in_reference(id).map(|id| format!("^{id}"));
    if let Some(name) = section {
        let found = sections::find(&note, &Structure::parse(&note).headings, name)
            .map_err(Error::invalid_argument)?;
        range = found.heading.start..found.body.end;
    } else if let Some(fragment) = anchors::in_wikilink(id)
        .or(block.as_deref())
        .filter(|_| ids::kind(path) == Kind::Markdown)
    {
        match Structure::parse(&note).follow(&note, fragment) {
            Ok(found) => range = found,
            // A link whose heading is gone still names its note.
            Err(cause) => notices.push(format!(
                "The link's heading or block was not followed, since {cause}."
            )),
        }
    }
    let version = version(&bytes) + if range.len() < note.len() { PART } else { "" };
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
    let mut reply = json!({"id": vault.id(path), "uri": vault.uri(path), "text": note[shown.clone()], "version": version});
    if expands && ids::kind(path) == Kind::Markdown {
        let mut expansion = Expansion::new(vault, shown.len());
        reply["text"] = expansion.expanded(path, &note, shown.clone()).into();
        reply["version"] = (version + EXPANDED).into();
        notices.extend(expansion.notices);
    } else if note[shown.clone()].contains("```base")
        || note[shown.clone()].contains(".base]]")
        || note[shown.clone()].contains(".base#")
    {
        notices.push("This note shows a base. Pass `expand` to get its rows.".into());
    }
    if note.contains("<<<<<<<") {
        notices.extend(guard::conflict(&note, &Structure::parse(&note)));
    }
    if let Some(link) = vault.folder.link(path) {
        reply["link"] = link.into();
    }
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
        notices.push(notice);
    }
    if Placeholders::within(&note[shown.clone()]).any(|placeholder| placeholders.knows(placeholder))
    {
        notices.push("Each `data:…;omitted,…` stands for an embedded file. Keep it as it is in an edit, and the file stays.".into());
    }
    Ok(with_notices(with_encoding(reply, &bytes), &notices))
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
