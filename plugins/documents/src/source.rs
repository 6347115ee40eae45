//! Hands each file's documents to the host.

use jiff::Timestamp;
use notedock_sdk::serde_json::{Map, Value};
use notedock_sdk::source::{Contents, Details, Document, Item, Source};
use notedock_sdk::{Error, Result, settings, uri};
use notedock_text::one_line;

use crate::formats::Format;
use crate::parsed::Parsed;
use crate::{NEED, SCHEME};

const LONGEST_TITLE: usize = 300;

pub struct Files;

impl Source for Files {
    fn contents(_: Option<&str>) -> Result<Contents> {
        Ok(Contents::files(
            NEED,
            Format::extensions(|format| {
                format != Format::Picture || settings::get("ocr").is_some()
            }),
        ))
    }

    fn parse(file: &Item) -> Result<Vec<Document>> {
        let Some((stem, extension)) = name_and_extension(&file.id) else {
            return Ok(Vec::new());
        };
        let extension = extension.to_ascii_lowercase();
        let unknown = || Error::invalid_argument("its extension is not that of a known format");
        let format = Format::of(&extension).ok_or_else(unknown)?;
        let document = |(number, mut parsed): (usize, Parsed)| {
            let uri = match format {
                Format::Evernote => format!("{}/{number}", uri_of(&file.id)),
                _ => uri_of(&file.id),
            };
            let own = parsed.title.take().map(|title| one_line(&title));
            let own = own.filter(|title| (1..LONGEST_TITLE).contains(&title.chars().count()));
            let (title, alias) = match own {
                Some(own) if format.has_reliable_title() => (own, None),
                own => (stem.into(), own),
            };
            let details = Details {
                aliases: alias.into_iter().collect(),
                tasks: format.tasks(&parsed),
                ..Details::default()
            };
            document(uri, title, details, &extension, parsed)
        };
        Ok((1..)
            .zip(format.read(file.read()?)?)
            .map(document)
            .collect())
    }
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
