//! Hands each file's documents to the host.

use jiff::Timestamp;
use notedock_sdk::serde_json::{Map, Value};
use notedock_sdk::source::{Contents, Details, Document, Item, Key, Source};
use notedock_sdk::syncing::{FileParts, Part};
use notedock_sdk::{Result, settings, uri};
use notedock_text::one_line;
use rustc_hash::FxHashSet;

use crate::exports;
use crate::formats::Format;
use crate::parsed::Parsed;
use crate::{NEED, SCHEME};

const LONGEST_TITLE: usize = 300;

pub struct Files;

impl Source for Files {
    fn contents(_: Option<&str>) -> Result<Contents> {
        let known = Format::extensions(|format| {
            format != Format::Picture || settings::get("ocr").is_some()
        });
        Ok(Contents::files(NEED, known.chain(exports::NAMES)))
    }

    fn parse(file: &Item) -> Result<Vec<Document>> {
        let Some((_, extension)) = name_and_extension(&file.id) else {
            return Ok(Vec::new());
        };
        let parsed = match Format::of(extension) {
            None => exports::read(file, None)?,
            Some(format) => {
                let bytes = file.read()?;
                match exports::read_if_export(&file.id, &bytes) {
                    Some(export) => export?,
                    None => format.read(bytes)?,
                }
            }
        };
        Ok(documents(&file.id, parsed))
    }
}

impl FileParts for Files {
    fn split(file: &Item) -> Result<Vec<Part>> {
        match name_and_extension(&file.id).map(|(_, extension)| Format::of(extension)) {
            Some(None) => exports::split(file),
            _ => Ok(Vec::new()),
        }
    }

    fn parse_part(file: &Item, part: Part) -> Result<Vec<Document>> {
        Ok(documents(&file.id, exports::read(file, Some(part))?))
    }
}

fn documents(path: &str, all: Vec<Parsed>) -> Vec<Document> {
    let (stem, extension) = name_and_extension(path).unwrap_or_default();
    let (format, extension) = (Format::of(extension), extension.to_ascii_lowercase());
    let mut seen = FxHashSet::default();
    let document = |mut parsed: Parsed| {
        let uri = uri_of(
            &parsed
                .name
                .iter()
                .fold(path.to_owned(), |path, name| format!("{path}/{name}")),
        );
        let own = parsed.title.take().map(|title| one_line(&title));
        let own = own.filter(|title| (1..LONGEST_TITLE).contains(&title.chars().count()));
        let (title, alias) = match own {
            Some(own)
                if parsed.format.is_some() || format.is_some_and(Format::has_reliable_title) =>
            {
                (own, None)
            }
            own => (stem.into(), own),
        };
        let details = Details {
            aliases: alias.into_iter().collect(),
            tasks: format.unwrap_or(Format::Text).tasks(&parsed),
            keys: Vec::from_iter(parsed.day.take().map(|value| Key {
                kind: "date".into(),
                value,
            })),
            ..Details::default()
        };
        // A mailbox can have one message twice.
        seen.insert(uri.clone()).then(|| {
            document(
                uri,
                title,
                details,
                parsed.format.unwrap_or(&extension),
                parsed,
            )
        })
    };
    all.into_iter().filter_map(document).collect()
}

/// None for the lock file that Office keeps beside each one that is open.
pub fn name_and_extension(path: &str) -> Option<(&str, &str)> {
    let name = path
        .rsplit('/')
        .next()
        .filter(|name| !name.starts_with("~$"))?;
    Some(name.rsplit_once('.').unwrap_or((name, "")))
}

fn uri_of(path: &str) -> String {
    format!("{SCHEME}{}", uri::encode_path(path))
}

fn document(
    uri: String,
    title: String,
    details: Details,
    extension: &str,
    parsed: Parsed,
) -> Document {
    let date = |time: Option<i64>| Some(Timestamp::from_millisecond(time?).ok()?.to_string());
    let fields = [
        ("format", Some(extension.into())),
        ("author", parsed.author.map(|author| one_line(&author))),
        ("created", date(parsed.created_ms)),
        ("updated", date(parsed.modified_ms)),
        ("url", parsed.url.clone()),
    ];
    let fields: Map<String, Value> = (fields.into_iter())
        .filter_map(|(key, value)| {
            Some((key.into(), value.filter(|value| !value.is_empty())?.into()))
        })
        .chain(parsed.fields)
        .collect();
    let document = Document {
        sections: parsed.sections,
        modified_ms: parsed.modified_ms,
        tags: parsed.tags,
        ..Document::new(uri, title)
    };
    document
        .fields(fields.into())
        .details(Details {
            created_ms: parsed.created_ms,
            warning: parsed.warning,
            ..details
        })
        .notice(parsed.notice)
        .url(parsed.url)
        .scans(parsed.scans)
}
