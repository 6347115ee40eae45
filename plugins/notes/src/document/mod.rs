//! A note or a canvas as the host's index takes it: its text, its `properties`, and the `keys` that
//! tools look it up by.

mod extra;
pub mod keys;
mod properties;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use notedock_sdk::source::{Details, Document, Key, Section, Task, TitleKind};
use serde_json::Value;

use crate::canvas::{self, Role};
use crate::ids::{self, Kind, display_name, key, path_key, typed_key};
use crate::links::{Target, name_key};
use crate::markdown::{self, Link, Structure, TitleSource};
use crate::periodic::PeriodicNotes;
use crate::tasks::{self, Mark};
use crate::text::{Decoded, LineCounter, Placeholders, composed, first_chars, line_at};
pub use extra::{Described, Extra, Outgoing};

/// A link, tag, task or heading takes many times its text in memory. So a note's structure is read
/// only up to this many brackets and `#`s, and the rest is searched as plain text.
const MOST_MARKS: usize = 400_000;
/// Keys for more tasks, links or anchors than this would make a document too large to hand over.
const MOST_KEYED: usize = 10_000;
const SORTED_TITLE_CHARS: usize = 60;

/// The settings that parsing depends on.
#[derive(Default)]
pub struct Options {
    pub in_obsidian: bool,
    pub daily_notes: PeriodicNotes,
    /// The folder of templates, with its slash. The tasks in them are nobody's.
    pub templates: String,
    /// The properties that may give a note its date, in order.
    pub date_properties: Vec<String>,
}

pub fn parse(path: &str, uri: String, bytes: &[u8], options: &Options) -> Document {
    let mut decoded = Decoded::new(bytes);
    // No word of a note that cannot be decoded is found, so it is named among the skipped files.
    let warning = decoded.notice.take_if(|_| decoded.is_unreadable);
    let (notice, decoded) = (decoded.notice.take(), decoded.into_lines());
    let text = Placeholders::default().shorten(&decoded);
    let mut builder = Builder {
        path,
        document: Document::new(uri, composed(display_name(path))),
        details: Details::default(),
        extra: Extra::default(),
        date: options.daily_notes.day(path),
    };
    if ids::kind(path) == Kind::Canvas {
        builder.read_canvas(&text);
    } else {
        builder.read_markdown(&text, options);
    }
    builder.details.warning = warning.or(builder.details.warning);
    builder.finish().notice(notice)
}

/// The other names of the note at `path`.
pub fn aliases(path: &str, text: &str, note: &Structure) -> Vec<String> {
    note.aliases(text)
        .into_iter()
        .chain(ids::page_name(path))
        .collect()
}

/// The values of a document's keys of one kind.
pub fn key_values<'a>(document: &'a Document, kind: &'a str) -> impl Iterator<Item = &'a str> {
    let keys = document.details.iter().flat_map(|details| &details.keys);
    keys.filter(move |key| key.kind == kind)
        .map(|key| key.value.as_str())
}

/// The line of the first link with the key `target`.
pub fn line_of_target(document: &Document, target: &str) -> Option<u64> {
    let index = key_values(document, keys::TARGET).position(|other| other == target)?;
    let extra = Extra::read(document.details.as_ref()?.extra.as_ref()?);
    extra.lines.get(index).map(|&line| line as u64)
}

struct Builder<'a> {
    path: &'a str,
    document: Document,
    details: Details,
    extra: Extra,
    date: Option<Date>,
}

impl Builder<'_> {
    fn add_key(&mut self, kind: &str, value: String) {
        self.details.keys.push(Key {
            kind: kind.into(),
            value,
        });
    }

    /// How many of the `count` things called `what` get keys. Any fewer than all is reported.
    fn keyed(&mut self, count: usize, what: &str) -> usize {
        if count > MOST_KEYED {
            let warning = format!("only {MOST_KEYED} of its {what} are counted or checked");
            self.details.warning.get_or_insert(warning);
        }
        count.min(MOST_KEYED)
    }

    fn read_markdown(&mut self, text: &str, options: &Options) {
        let cut = memchr::memchr2_iter(b'[', b'#', text.as_bytes()).nth(MOST_MARKS);
        let note = Structure::parse(&text[..cut.unwrap_or(text.len())]);
        self.details.warning = cut.map(|at| {
            format!(
                "it is so long that links, tags, tasks and headings are known only up to line {}",
                line_at(text, at)
            )
        });
        let title = note.title(text, display_name(self.path), options.in_obsidian);
        self.document.title = title.text;
        self.details.title_kind = match title.source {
            TitleSource::Named => TitleKind::Name,
            TitleSource::Line => TitleKind::FirstLine,
            TitleSource::Excerpt => TitleKind::Excerpt,
        };
        self.details.aliases = aliases(self.path, text, &note);
        self.details.front_matter_lines = text[..note.body].lines().count() as u32;
        self.document.sections = sections(text, &note);

        let properties = properties::all(text, &note);
        let own_date = properties::date(&properties, &options.date_properties);
        self.date = own_date.or(self.date);
        for (name, value) in &properties {
            if own_date.is_none() && value.is_string() && properties::day(value).is_some() {
                self.add_key(keys::DATED, name.clone());
            }
            if let Some(type_name) = properties::type_name(value) {
                self.add_key(keys::TYPE, format!("{type_name} {}", key(name)));
            }
        }
        self.document.fields =
            (!properties.is_empty()).then(|| Value::from(properties).to_string());
        self.extra.properties = properties::in_front_matter(&note);
        if options.templates.is_empty() || !composed(self.path).starts_with(&options.templates) {
            self.add_tasks(text, &note);
        }
        if note.fences.iter().any(|fence| fence.language == "base") {
            self.add_key(keys::BASE, "block".into());
        }
        for field in note
            .fields
            .iter()
            .filter(|field| field.key == "id" && markdown::dialect::is_logseq())
        {
            self.add_key(keys::BLOCK, text[field.value.clone()].to_lowercase());
        }
        self.add_links(text, note.links.iter().chain(&note.inner_links));
        let anchors = note.anchors(text);
        for anchor in &anchors[..self.keyed(anchors.len(), "headings and blocks")] {
            self.add_key(keys::ANCHOR, keys::anchor(self.path, anchor));
        }
        self.document.tags = note.tags;
    }

    fn read_canvas(&mut self, json: &str) {
        let fields = canvas::fields(json).unwrap_or_else(|cause| {
            self.details.warning = Some(cause);
            Vec::new()
        });
        let links: Vec<Link> = fields.iter().flat_map(canvas::Field::links).collect();
        self.add_links(json, links.iter());
        for field in fields {
            if field.role == Role::Markdown {
                let card = Structure::parse(&field.value);
                self.document.sections.extend(sections(&field.value, &card));
                self.document.tags.extend(card.tags);
            } else {
                self.document.sections.push(Section::new(field.value));
            }
        }
    }

    fn add_tasks(&mut self, text: &str, note: &Structure) {
        let mut lines = LineCounter::new(text);
        let task = |task: &markdown::Task| {
            let words = task.words(text);
            Task {
                line: lines.line_at(task.text.start) as u32,
                due: tasks::due(&words).map(|day| day.to_string()),
                text: words,
                done: task.done,
            }
        };
        let tasks: Vec<Task> = note.tasks.iter().map(task).collect();
        let mut counts = BTreeMap::new();
        for task in &tasks[..self.keyed(tasks.len(), "tasks")] {
            let day = task.due.as_deref().unwrap_or(keys::NEVER_DUE);
            let scheduled = Mark::Scheduled.day(&task.text);
            for kind in [keys::tasks(Some(task.done)), keys::tasks(None)] {
                let count: &mut usize = counts.entry((kind, day)).or_default();
                *count += 1;
                self.add_key(kind, format!("{day} {count}"));
                scheduled.inspect(|day| self.add_key(kind, day.to_string()));
            }
            if let Some(day) = Mark::Done.day(&task.text).filter(|_| task.done) {
                self.add_key(keys::FINISHED, day.to_string());
            }
        }
        self.details.tasks = tasks;
    }

    fn add_links<'l>(&mut self, text: &str, links: impl Iterator<Item = &'l Link>) {
        let (mut names, mut targets, mut lines) =
            (BTreeSet::new(), BTreeMap::new(), LineCounter::new(text));
        for link in links {
            self.extra.add_link(link, text);
            names.extend((!link.path.is_empty()).then(|| name_key(&link.path)));
            let target = composed(&Target::key(self.path, link)).into_owned();
            targets
                .entry(target)
                .or_insert_with(|| lines.line_at(link.whole.start));
        }
        self.details.links = names.into_iter().collect();
        let keyed = self.keyed(targets.len(), "links");
        let targets: BTreeMap<_, _> = targets.into_iter().take(keyed).collect();
        self.extra.lines = targets.values().copied().collect();
        targets
            .into_keys()
            .for_each(|target| self.add_key(keys::TARGET, target));
    }

    fn finish(mut self) -> Document {
        let aliases: Vec<_> = self
            .details
            .aliases
            .iter()
            .map(|alias| (keys::ALIAS, key(alias)))
            .collect();
        for (kind, name) in [
            (keys::PATH, path_key(self.path)),
            (keys::NAME, name_key(self.path)),
        ]
        .into_iter()
        .chain(aliases)
        {
            if !name.is_ascii() && typed_key(&name) != name {
                self.add_key(keys::TYPED, typed_key(&name));
            }
            self.add_key(kind, name);
        }
        self.add_key(keys::FILE, self.path.to_owned());
        self.add_key(keys::ANY, "note".into());
        self.add_key(
            keys::FOLDER,
            format!("/{}", composed(ids::folder(self.path))),
        );
        self.add_key(
            keys::TITLE,
            first_chars(&self.document.title, SORTED_TITLE_CHARS).to_owned(),
        );
        if let Some(date) = self.date {
            self.add_key(keys::DATE, date.to_string());
        }
        self.document.tags.sort_unstable();
        self.document.tags.dedup();
        self.extra.tags.clone_from(&self.document.tags);
        self.details.extra = self.extra.written();
        self.document.details(self.details)
    }
}

fn sections(text: &str, note: &Structure) -> Vec<Section> {
    let (mut sections, mut start, mut heading) = (Vec::new(), 0, None);
    let next = note
        .headings
        .iter()
        .map(|next| (next.lines.start, Some(next.text.clone())));
    for (end, next) in next.chain([(text.len(), None)]) {
        let heading = std::mem::replace(&mut heading, next);
        if end > start {
            sections.push(Section {
                heading,
                ..Section::new(&text[start..end])
            });
            start = end;
        }
    }
    sections
}
