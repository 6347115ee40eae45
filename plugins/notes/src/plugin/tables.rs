//! The vault as tables, so that one SQL query can group and sum notes. The rows come from the index.

use std::hash::{DefaultHasher, Hash, Hasher};

use notedock_sdk::Result;
use notedock_sdk::index::Selection;
use notedock_sdk::source::{Document, Item};
use notedock_sdk::tables::{Batch, Cell, Column, Kind, Origins, Row, Table, TableSource};
use notedock_sdk::text::to_local;
use serde_json::{Map, Value};

use crate::document::{Extra, keys};
use crate::links::Files;
use crate::vault::Vault;

const NOTES_IN_A_BATCH: u32 = 5000;

pub struct VaultTables;

struct Tables {
    notes: Table,
    properties: Table,
    tags: Table,
    links: Table,
    tasks: Table,
}

impl TableSource for VaultTables {
    /// The vault is one item, because where a link leads depends on all of its files.
    fn origins() -> Result<Origins> {
        let mut revision = DefaultHasher::new();
        Vault::open()?.each_file(|file| (file.path, file.revision).hash(&mut revision))?;
        Ok(Origins::items([("vault", revision.finish().to_string())]))
    }

    fn read(_: &Item, after: Option<&str>) -> Result<Batch> {
        let vault = Vault::open()?;
        let (index, files, mut tables) = (vault.index()?, vault.files()?, Tables::new());
        let notes = index
            .select(&Selection {
                after,
                limit: NOTES_IN_A_BATCH,
                ..Selection::default()
            })?
            .entries;
        for note in &notes {
            tables.add(
                &vault,
                &files,
                (&note.id, note.modified_ms),
                index.get(&note.uri)?,
            )?;
        }
        let Tables {
            notes: mut about,
            properties,
            tags,
            links,
            tasks,
        } = tables;
        about.notices.extend(index.notice());
        let next = notes
            .get(NOTES_IN_A_BATCH as usize - 1)
            .map(|last| last.cursor.clone());
        Ok(Batch {
            next,
            ..vec![about, properties, tags, links, tasks].into()
        })
    }
}

impl Tables {
    fn new() -> Self {
        let table = |name, columns: &[(&str, Kind)], note: &str| {
            let columns = [("id", Kind::Text)]
                .iter()
                .chain(columns)
                .map(|(name, kind)| Column::new(name, *kind));
            Table {
                notes: vec![note.into()],
                ..Table::new(name, columns)
            }
        };
        let (text, integer, date) = (Kind::Text, Kind::Integer, Kind::Date);
        Self {
            notes: table(
                "notes",
                &[
                    ("title", text),
                    ("path", text),
                    ("folder", text),
                    ("date", date),
                    ("modified", date),
                ],
                "One row for each note. `date` is the note's own day, and `modified` is by the user's clock.",
            ),
            properties: table(
                "note_properties",
                &[("name", text), ("value", Kind::Any)],
                "One row for each value of a property or an inline field, so a list has several. True is 1 and false is 0.",
            ),
            tags: table(
                "note_tags",
                &[("tag", text)],
                "One row for each tag of a note, without #.",
            ),
            links: table(
                "note_links",
                &[("target", text), ("written", text), ("is_embed", integer)],
                "One row for each link. `target` is the id of what it leads to, or NULL if that is not there.",
            ),
            tasks: table(
                "note_tasks",
                &[
                    ("line", integer),
                    ("text", text),
                    ("done", integer),
                    ("due", date),
                ],
                "One row for each task.",
            ),
        }
    }

    fn add(
        &mut self,
        vault: &Vault,
        files: &Files,
        (path, modified_ms): (&str, i64),
        note: Document,
    ) -> Result<()> {
        let (id, details, modified) = (
            vault.id(path),
            note.details.unwrap_or_default(),
            to_local(modified_ms)?,
        );
        let row = |cells: Vec<Cell>| Row::new(None, [id.as_str().into()].into_iter().chain(cells));
        let day = details
            .keys
            .into_iter()
            .find(|key| key.kind == keys::DATE)
            .map(|key| key.value);
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let modified = format!("{} {}", modified.day, modified.time);
        self.notes.rows.push(row(vec![
            note.title.into(),
            path.into(),
            folder.into(),
            day.into(),
            modified.into(),
        ]));

        let (fields, mut values) = (
            serde_json::from_str::<Map<_, _>>(note.fields.as_deref().unwrap_or("{}"))?,
            Vec::new(),
        );
        fields
            .into_iter()
            .for_each(|(name, value)| flatten(&name, value, &mut values));
        self.properties.rows.extend(
            values
                .into_iter()
                .map(|(name, value)| row(vec![name.into(), value])),
        );
        self.tags
            .rows
            .extend(note.tags.into_iter().map(|tag| row(vec![tag.into()])));
        for outgoing in Extra::read(details.extra.as_deref().unwrap_or_default()).links {
            let link = outgoing.link();
            let target = files
                .resolve(path, &link)
                .map(|(target, _)| vault.id(target));
            self.links.rows.push(row(vec![
                target.into(),
                link.path.into(),
                i64::from(outgoing.is_embed()).into(),
            ]));
        }
        for task in details.tasks {
            self.tasks.rows.push(row(vec![
                i64::from(task.line).into(),
                task.text.into(),
                i64::from(task.done).into(),
                task.due.into(),
            ]));
        }
        Ok(())
    }
}

/// A field of an object is named as in `wellbeing.mood`.
fn flatten(name: &str, value: Value, values: &mut Vec<(String, Cell)>) {
    let cell = match value {
        Value::Array(items) => {
            return items
                .into_iter()
                .for_each(|item| flatten(name, item, values));
        }
        Value::Object(fields) => {
            return fields
                .into_iter()
                .for_each(|(inner, value)| flatten(&format!("{name}.{inner}"), value, values));
        }
        Value::Null => Cell::Null,
        Value::Bool(is_true) => i64::from(is_true).into(),
        Value::Number(number) => number
            .as_i64()
            .map_or(number.as_f64().into(), Cell::Integer),
        Value::String(text) => text.into(),
    };
    values.push((name.into(), cell));
}
