//! The notes, the index, the recent notes and the tags as resources.

use notedock_sdk::index::{Entry, Filter, Selection};
use notedock_sdk::{Document, Error, ErrorKind, Link, Page, Resources, Result, json, uri};

use super::period::Period;
use super::{LIST_BYTES, MARKDOWN, list, media_type, timestamp, with_notices};
use crate::ids::{FIXED, SCHEME, after_scheme};

use crate::text::readable;
use crate::vault::Vault;

pub const TEMPLATE: &str = "note://{id}";
const PAGE: usize = 200;
const RECENT_DAYS: u32 = 7;

pub struct Notes;

impl Resources for Notes {
    fn list(cursor: Option<&str>) -> Result<Page> {
        let descriptions = [
            ("All notes", "Every note, newest first, in pages."),
            (
                "Recent notes",
                "Notes changed in the last 7 days, or with ?days=N.",
            ),
            ("Tags", "Tags with the number of notes for each."),
        ];
        let fixed = FIXED
            .iter()
            .zip(descriptions)
            .filter(|_| cursor.is_none())
            .map(|(name, (title, description))| {
                Link::new(format!("note://{name}"), *name)
                    .title(title)
                    .description(description)
                    .mime_type("application/json")
            });
        let vault = match Vault::open() {
            Err(error) if error.kind() == ErrorKind::Denied => return Ok(Page::new(fixed)),
            vault => vault?,
        };
        let selection = Selection {
            after: cursor,
            limit: PAGE as u32 + 1,
            ..Selection::default()
        };
        let mut notes = vault.index()?.select(&selection)?.entries;
        let next = notes.get(PAGE).map(|_| notes[PAGE - 1].cursor.clone());
        notes.truncate(PAGE);
        let link = |note: &Entry| {
            let link = Link::new(vault.own_uri(&note.id), vault.id(&note.id))
                .title(&note.title)
                .mime_type(media_type(&note.id));
            link.extra(json!({"annotations": {"lastModified": timestamp(note.modified_ms)}}))
        };
        Ok(Page::new(fixed.chain(notes.iter().map(link))).next(next))
    }

    fn templates() -> Vec<Link> {
        let description = "A whole note. The id is its path in the vault, without .md.";
        vec![
            Link::new(TEMPLATE, "note")
                .title("Note")
                .description(description)
                .mime_type(MARKDOWN),
        ]
    }

    fn read(uri: &str) -> Result<Vec<Document>> {
        let vault = Vault::open()?;
        // The host has put the URI into the plugin's own scheme, which an id may not use.
        let rest = after_scheme(uri, SCHEME).unwrap_or(uri);
        let name = rest.split('?').next().unwrap_or(rest).trim_end_matches('/');
        if !FIXED.contains(&name) {
            let (path, uri) = match uri::decode(rest) {
                Ok(id) if vault.periodic_note(&id).is_some() => vault
                    .find(&id)
                    .map(|path| (path.clone(), vault.own_uri(&path)))?,
                _ => (
                    vault.find(&format!("{}://{rest}", vault.scheme))?,
                    uri.to_owned(),
                ),
            };
            let text = readable(&vault.folder.read(&path)?);
            return Ok(vec![Document::text(uri, media_type(&path), text)]);
        }
        let known: &[&str] = if name == "tags" {
            &["offset"]
        } else {
            &["days", "cursor"]
        };
        let (_, parameters) = uri::split_query(uri)?;
        if let Some((unknown, _)) = parameters
            .iter()
            .find(|(key, _)| !known.contains(&key.as_str()))
        {
            return Err(Error::invalid_argument(format!(
                "{name} has no parameter {unknown:?}. It takes: {}",
                known.join(", ")
            )));
        }
        let value = |name: &str| {
            parameters
                .iter()
                .find(|(key, value)| key == name && !value.is_empty())
                .map(|(_, value)| value.as_str())
        };
        let number = |name: &str, least: u32| {
            let wrong = || {
                Error::invalid_argument(format!("`{name}` must be a whole number, {least} or more"))
            };
            value(name)
                .map(|text| {
                    text.parse()
                        .ok()
                        .filter(|&number: &u32| number >= least)
                        .ok_or_else(wrong)
                })
                .transpose()
        };
        let base = format!("{}://{name}?", vault.scheme);
        let reply = if name == "tags" {
            list::tags(&vault, number("offset", 0)?.unwrap_or(0) as usize, |next| {
                ("next", format!("{base}offset={next}").into())
            })?
        } else {
            let days = number("days", 1)?.or((name == "recent").then_some(RECENT_DAYS));
            let base = days.map_or(base.clone(), |days| format!("{base}days={days}&"));
            let period = Period::changed_within(days);
            let selection = Selection {
                filter: period.narrow(Filter::default()),
                after: value("cursor"),
                limit: PAGE as u32,
                ..Selection::default()
            };
            let entry = |note: &Entry| Ok(list::summary(&vault, note));
            let page = list::notes(&vault, selection, LIST_BYTES, entry, |cursor| {
                format!("{base}cursor={cursor}")
            })?;
            with_notices(
                page,
                &[Vec::from_iter(period.notice(&vault)?), vault.notices()?].concat(),
            )
        };
        Ok(vec![Document::json(uri, &reply)?])
    }
}
