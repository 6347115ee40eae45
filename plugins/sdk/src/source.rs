//! Makes a plugin a source: it parses, and the host indexes, ranks, and answers `search` and `fetch`.
//!
//! ```
//! use notedock_sdk::source::{Contents, Document, Item, Source};
//! use notedock_sdk::{Need, Result, plugin, uri};
//!
//! struct Texts;
//!
//! impl Source for Texts {
//!     fn contents(_: Option<&str>) -> Result<Contents> {
//!         Ok(Contents::files("texts", ["txt"]))
//!     }
//!
//!     fn parse(file: &Item) -> Result<Vec<Document>> {
//!         let uri = format!("text://{}", uri::encode_path(&file.id));
//!         Ok(vec![Document::new(uri, &file.id).text(file.read_text()?)])
//!     }
//! }
//!
//! plugin! {
//!     name: "texts",
//!     description: "Makes text files searchable.",
//!     uri_prefixes: ["text://"],
//!     needs: [Need::folder("texts", "Reads the .txt files in it.")],
//!     document_source: Texts,
//! }
//! # fn main() {}
//! ```

use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::bindings::document_source as host;
pub use crate::bindings::documents::{Details, Document, Key, Section, Task, TitleKind};
use crate::files::Folder;
use crate::{Error, Result, text};

/// A source of documents. It runs in the background, read-only, and may not ask questions.
pub trait Source {
    /// What there is to parse. `cursor` is `None`, or the `next` of the page of items before.
    fn contents(cursor: Option<&str>) -> Result<Contents>;

    /// The documents in one file or item. If this fails or panics, the host names it to the user
    /// with the reason, and goes on with the others.
    fn parse(item: &Item) -> Result<Vec<Document>>;

    /// One result for each item. Replace this where one request can fetch them all.
    fn parse_batch(items: &[Item]) -> Vec<Result<Vec<Document>>> {
        items.iter().map(Self::parse).collect()
    }
}

/// The files that a source reads, or a page of its items.
#[derive(Clone, Debug)]
pub struct Contents(pub(crate) host::Contents);

/// The files of one folder need.
#[derive(Clone, Debug)]
pub struct FileSet(host::FileSet);

/// A page of the things to parse that are no files, such as rows or web pages.
#[derive(Clone, Debug)]
pub struct Items(host::Page);

/// A file or an item to parse.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// For a file, the need of its folder.
    pub need: Option<String>,
    /// The file's path, or the item's id.
    pub id: String,
    pub(crate) notice: OnceLock<String>,
}

fn owned(texts: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    texts.into_iter().map(Into::into).collect()
}

impl Contents {
    /// The files with these extensions, in any case, in the folder `need`.
    pub fn files(need: &str, extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::file_sets([FileSet::new(need, extensions)])
    }

    /// The files of several folders, or with settings.
    pub fn file_sets(sets: impl IntoIterator<Item = FileSet>) -> Self {
        Self(host::Contents::Files(
            sets.into_iter().map(|set| set.0).collect(),
        ))
    }
}

impl FileSet {
    /// With no extensions, it has every file.
    pub fn new(need: &str, extensions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(host::FileSet {
            need: need.into(),
            extensions: owned(extensions),
            settings_files: Vec::new(),
        })
    }

    /// The paths of files that parsing takes settings from. When one changes, all are parsed again.
    pub fn settings_files(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.settings_files = owned(paths);
        self
    }
}

impl Items {
    /// Each has an id, and a revision: any text that differs once the item has changed.
    pub fn new(items: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let items = items.into_iter().map(|(id, revision)| host::Item {
            id: id.into(),
            revision: revision.into(),
        });
        Self(host::Page {
            items: items.collect(),
            next: None,
            refresh_seconds: None,
        })
    }

    /// The cursor of the page after this one, if there is one.
    pub fn next(mut self, cursor: impl Into<Option<String>>) -> Self {
        self.0.next = cursor.into();
        self
    }

    /// On the last page: a request after this long has the items listed again. A change to a granted
    /// folder or database always does.
    pub fn refresh_seconds(mut self, seconds: u32) -> Self {
        self.0.refresh_seconds = Some(seconds);
        self
    }
}

impl From<Items> for Contents {
    fn from(items: Items) -> Self {
        Self(host::Contents::Items(items.0))
    }
}

impl Item {
    pub(crate) fn new(need: Option<String>, id: String) -> Self {
        Self {
            need,
            id,
            notice: OnceLock::new(),
        }
    }

    /// The file's folder.
    pub fn folder(&self) -> Result<Folder> {
        let not_a_file =
            || Error::invalid_argument(format!("`{}` is an item, and has no file", self.id));
        Folder::open(self.need.as_deref().ok_or_else(not_a_file)?)
    }

    /// The whole file.
    pub fn read(&self) -> Result<Vec<u8>> {
        self.folder()?.read(&self.id)
    }

    /// The whole file as text. If its encoding is guessed, its documents get a notice that says so.
    pub fn read_text(&self) -> Result<String> {
        let bytes = self.read()?;
        let decoded = text::decode(&bytes, None)?;
        if let Some(notice) = decoded.notice {
            self.notice.get_or_init(|| notice);
        }
        Ok(decoded.text.into_owned())
    }
}

impl Document {
    /// An empty document. Its URI starts with one of the plugin's `uri_prefixes`.
    pub fn new(uri: impl Into<String>, title: impl Into<String>) -> Self {
        Self {
            uri: uri.into(),
            title: title.into(),
            sections: Vec::new(),
            modified_ms: None,
            tags: Vec::new(),
            fields: None,
            details: None,
        }
    }

    /// Adds text with no heading or place.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.section(Section::new(text))
    }

    /// Adds a section.
    pub fn section(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    /// Its time, in milliseconds since the Unix epoch, in place of its file's.
    pub fn modified_ms(mut self, time: i64) -> Self {
        self.modified_ms = Some(time);
        self
    }

    /// Its tags, without `#`.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags = owned(tags);
        self
    }

    /// An object of properties for `[key:value]`. Dates are ISO 8601 text.
    pub fn fields(mut self, fields: Value) -> Self {
        self.fields = Some(fields.to_string());
        self
    }

    /// What only some sources have, as in `Details { tasks, ..Details::default() }`.
    pub fn details(mut self, details: Details) -> Self {
        self.details = Some(details);
        self
    }

    /// A sentence for every reply that shows it, such as that its encoding was guessed. It is kept in
    /// the details, so set those first.
    pub fn notice(self, notice: impl Into<Option<String>>) -> Self {
        self.with_extra("notice", notice.into())
    }

    /// Its address on the web, which replies give as its link. It is kept in the details, so set those first.
    pub fn url(self, url: impl Into<Option<String>>) -> Self {
        self.with_extra("url", url.into())
    }

    /// The places that are pictures of text, which the host reads with OCR through
    /// [`PageImages`](crate::images::PageImages). They are kept in the details, so set those first.
    pub fn scans(self, places: Vec<String>) -> Self {
        self.with_extra("scans", Some(places).filter(|places| !places.is_empty()))
    }

    fn with_extra(mut self, key: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value {
            let extra = &mut self.details.get_or_insert_default().extra;
            let earlier = extra
                .as_deref()
                .and_then(|extra| serde_json::from_str(extra).ok());
            let mut fields: Map<String, Value> = earlier.unwrap_or_default();
            fields.insert(key.into(), value.into());
            *extra = Some(Value::from(fields).to_string());
        }
        self
    }
}

impl Section {
    /// Markdown or plain text.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            heading: None,
            place: None,
            text: text.into(),
        }
    }

    /// The heading that it stands under, without marks.
    pub fn heading(mut self, heading: impl Into<String>) -> Self {
        self.heading = Some(heading.into());
        self
    }

    /// Where it is in the original, such as "page 3".
    pub fn place(mut self, place: impl Into<String>) -> Self {
        self.place = Some(place.into());
        self
    }
}

impl Default for Details {
    fn default() -> Self {
        Self {
            title_kind: TitleKind::Name,
            aliases: Vec::new(),
            links: Vec::new(),
            tasks: Vec::new(),
            keys: Vec::new(),
            created_ms: None,
            front_matter_lines: 0,
            unsearchable: false,
            warning: None,
            extra: None,
        }
    }
}
