//! Joins a plugin's functions to the exported interfaces. `plugin!` implements these traits.

#![allow(missing_docs, reason = "only the macros use this")]

mod arguments;
mod panic;

pub use arguments::{PromptArguments, ToolArguments, keyword};

use serde_json::Value;

use crate::bindings::{
    change_feed, completions, document_source, file_parts, files, manifest, note_source,
    page_images, prompts, resources, table_source, tools, types, watcher,
};
use crate::files::Change;
use crate::images::PageImages;
use crate::source::{self, Source};
use crate::syncing::{ChangeFeed, FileParts, Part, Step};
use crate::tables::TableSource;
use crate::{
    Changed, Completion, Effects, Error, Hit, Message, Need, Output, Resources, Result, Search,
    Target,
};

/// Runs the body of an export.
fn enter<T>(body: impl FnOnce() -> Result<T>) -> Result<T, types::Error> {
    panic::report_to_stderr();
    body().map_err(Error::lower)
}

pub fn label(
    name: &str,
    title: Option<String>,
    description: Option<String>,
    extra: Option<Value>,
) -> types::Label {
    types::Label {
        name: name.into(),
        title,
        description,
        extra: extra.map(|fields| fields.to_string()),
    }
}

pub struct Info {
    pub name: String,
    pub version: String,
    pub description: String,
    pub uri_prefixes: Vec<String>,
    pub needs: Vec<Need>,
    pub extra: Option<Value>,
}

pub trait HasManifest {
    fn info() -> Info;
}

impl<P: HasManifest> manifest::Guest for P {
    fn describe() -> manifest::Info {
        panic::report_to_stderr();
        let info = P::info();
        manifest::Info {
            name: info.name,
            version: info.version,
            description: info.description,
            uri_prefixes: info.uri_prefixes,
            needs: info.needs.into_iter().map(|need| need.0).collect(),
            extra: info.extra.map(|fields| fields.to_string()),
        }
    }
}

/// A tool or a prompt. Describing it is apart from running it, so that a call builds no schema.
pub struct Function<Description, Run> {
    pub name: &'static str,
    pub offered: fn() -> bool,
    pub describe: fn() -> Description,
    pub run: Run,
}

pub type Tool = Function<tools::Tool, fn(&str) -> Result<Output>>;
pub type Prompt = Function<prompts::Prompt, fn(PromptArguments) -> Result<Vec<Message>>>;

fn list<D, R>(functions: &[Function<D, R>]) -> Vec<D> {
    panic::report_to_stderr();
    let offered = functions.iter().filter(|function| (function.offered)());
    offered.map(|function| (function.describe)()).collect()
}

fn find<'a, D, R>(functions: &'a [Function<D, R>], name: &str) -> Result<&'a R> {
    let found = functions
        .iter()
        .find(|one| one.name == name && (one.offered)());
    let missing = || {
        Error::not_found(format!(
            "`{name}` is not offered. List again to see what is."
        ))
    };
    found.map(|function| &function.run).ok_or_else(missing)
}

pub trait HasTools {
    const TOOLS: &'static [Tool];
}

impl<P: HasTools> tools::Guest for P {
    fn list_tools() -> Vec<tools::Tool> {
        list(P::TOOLS)
    }

    fn call_tool(name: String, arguments: String) -> Result<tools::Output, types::Error> {
        enter(|| Ok(find(P::TOOLS, &name)?(&arguments)?.0))
    }
}

pub trait HasPrompts {
    const PROMPTS: &'static [Prompt];
}

impl<P: HasPrompts> prompts::Guest for P {
    fn list_prompts() -> Vec<prompts::Prompt> {
        list(P::PROMPTS)
    }

    fn get_prompt(
        name: String,
        arguments: Vec<(String, String)>,
    ) -> Result<Vec<prompts::Message>, types::Error> {
        enter(|| {
            let messages = find(P::PROMPTS, &name)?(PromptArguments(arguments))?;
            Ok(messages.into_iter().map(|message| message.0).collect())
        })
    }
}

pub trait HasResources {
    type Resources: Resources;
}

impl<P: HasResources> resources::Guest for P {
    fn list_resources(cursor: Option<String>) -> Result<resources::Page, types::Error> {
        enter(|| Ok(P::Resources::list(cursor.as_deref())?.0))
    }

    fn list_templates() -> Vec<types::Link> {
        panic::report_to_stderr();
        let templates = P::Resources::templates();
        templates.into_iter().map(|link| link.0).collect()
    }

    fn read_resource(uri: String) -> Result<Vec<types::Document>, types::Error> {
        enter(|| {
            let documents = P::Resources::read(&uri)?;
            Ok(documents.into_iter().map(|document| document.0).collect())
        })
    }
}

pub trait HasCompletions {
    const RUN: fn(&Completion<'_>) -> Result<Vec<String>>;
}

impl<P: HasCompletions> completions::Guest for P {
    fn complete(
        target: completions::Target,
        argument: String,
        typed: String,
        known: Vec<(String, String)>,
    ) -> Result<Vec<String>, types::Error> {
        let request = Completion {
            target: match &target {
                completions::Target::Prompt(name) => Target::Prompt(name),
                completions::Target::Template(uri) => Target::Template(uri),
                completions::Target::Tags => Target::Tags,
            },
            argument: &argument,
            typed: &typed,
            known: &known,
        };
        enter(|| P::RUN(&request))
    }
}

pub trait HasWatcher {
    const RUN: fn(&Changed) -> Result<Effects>;
}

impl<P: HasWatcher> watcher::Guest for P {
    fn changed(
        need: String,
        first: bool,
        changes: Vec<files::Change>,
    ) -> Result<watcher::Effects, types::Error> {
        let changes = Change::lift_all(changes);
        enter(|| {
            Ok(P::RUN(&Changed {
                need,
                first,
                changes,
            })?
            .0)
        })
    }
}

pub trait HasNoteSource {
    const RUN: fn(&Search) -> Result<Vec<Hit>>;
}

impl<P: HasNoteSource> note_source::Guest for P {
    fn search(
        query: String,
        limit: u32,
        modified_after_ms: Option<i64>,
    ) -> Result<Vec<note_source::Hit>, types::Error> {
        enter(|| {
            let hits = P::RUN(&Search {
                query,
                limit,
                modified_after_ms,
            })?;
            Ok(hits.into_iter().map(|hit| hit.0).collect())
        })
    }
}

pub trait HasDocumentSource {
    type Source: Source;
}

impl<P: HasDocumentSource> document_source::Guest for P {
    fn list_contents(cursor: Option<String>) -> Result<document_source::Contents, types::Error> {
        enter(|| Ok(P::Source::contents(cursor.as_deref())?.0))
    }

    fn parse(
        need: Option<String>,
        ids: Vec<String>,
    ) -> Vec<Result<Vec<source::Document>, types::Error>> {
        panic::report_to_stderr();
        let item = |id| source::Item::new(need.clone(), id);
        let items: Vec<_> = ids.into_iter().map(item).collect();
        let mut results = P::Source::parse_batch(&items);
        for (item, result) in items.iter().zip(&mut results) {
            if let (Some(notice), Ok(documents)) = (item.notice.get(), result) {
                *documents = documents
                    .drain(..)
                    .map(|document| document.notice(notice.clone()))
                    .collect();
            }
        }
        results
            .into_iter()
            .map(|result| result.map_err(Error::lower))
            .collect()
    }
}

pub trait HasFileParts {
    type Source: FileParts;
}

impl<P: HasFileParts> file_parts::Guest for P {
    fn split(need: String, path: String) -> Result<Vec<Part>, types::Error> {
        enter(|| P::Source::split(&source::Item::new(Some(need), path)))
    }

    fn parse_part(
        need: String,
        path: String,
        part: Part,
    ) -> Result<Vec<source::Document>, types::Error> {
        enter(|| P::Source::parse_part(&source::Item::new(Some(need), path), part))
    }
}

pub trait HasChangeFeed {
    type Source: ChangeFeed;
}

impl<P: HasChangeFeed> change_feed::Guest for P {
    fn read_changes(cursor: Option<String>) -> Result<Step, types::Error> {
        enter(|| P::Source::changes(cursor.as_deref()))
    }
}

pub trait HasPageImages {
    type Source: PageImages;
}

impl<P: HasPageImages> page_images::Guest for P {
    fn draw(
        need: Option<String>,
        id: String,
        place: String,
        max_bytes: u32,
    ) -> Result<types::Media, types::Error> {
        enter(|| P::Source::picture(&source::Item::new(need, id), &place, max_bytes))
    }

    fn scan(
        need: Option<String>,
        id: String,
        place: String,
    ) -> Result<page_images::Pixels, types::Error> {
        enter(|| P::Source::pixels(&source::Item::new(need, id), &place))
    }
}

pub trait HasTableSource {
    type Source: TableSource;
}

impl<P: HasTableSource> table_source::Guest for P {
    fn list_origins() -> Result<table_source::Origins, types::Error> {
        enter(|| Ok(P::Source::origins()?.0))
    }

    fn read_tables(
        need: Option<String>,
        id: String,
        cursor: Option<String>,
    ) -> Result<table_source::Batch, types::Error> {
        let item = source::Item::new(need, id);
        let mut batch = enter(|| P::Source::read(&item, cursor.as_deref()))?;
        batch
            .tables
            .iter_mut()
            .for_each(|table| table.notes.extend(item.notice.get().cloned()));
        Ok(batch)
    }
}
