//! The tables that one caller may query, each as a view of the stores' rows.

use super::{Column, Part, Store, names, quoted};
use crate::{caches::CacheFolder, search::Item, text};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

/// SQLite joins at most 500 queries in one `UNION`.
const MOST_IN_A_UNION: usize = 400;
const MOST_NAMED: usize = 5;

/// What one plugin's store holds.
pub struct Contents {
    pub source: String,
    /// The claim keeps the store from eviction.
    pub cache: CacheFolder,
    /// The name of each granted folder, by need.
    pub folders: HashMap<String, String>,
    /// Empty if the tables come from items.
    pub file_sets: Vec<crate::wit::table_source::FileSet>,
    pub parts: Vec<Part>,
    /// The path or id of each file or item that could not be read, with the reason.
    pub skipped: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Catalog {
    /// Each is attached as `s0`, `s1` and so on.
    stores: Vec<CacheFolder>,
    pub views: Vec<View>,
    /// Sentences about the files and sources that are missing from it.
    pub problems: Vec<String>,
}

pub struct View {
    pub name: String,
    pub source: String,
    /// The path of its file or its folder, or the id of its item.
    pub origin: String,
    pub place: Option<String>,
    /// For a folder's table, the files that it has.
    pub files: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    pub notes: Vec<String>,
    notices: Vec<String>,
    select: String,
}

fn path(part: &Part) -> &str {
    Item::split(&part.origin).1
}

/// The folder and the name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn added_column(name: &str, kind: &str) -> Column {
    Column {
        name: name.into(),
        kind: kind.into(),
        unit: None,
        notice: None,
        is_filled: true,
    }
}

/// The first few, and how many more there are.
fn some(mut sentences: Vec<String>) -> Option<String> {
    let more = sentences.len().saturating_sub(MOST_NAMED);
    sentences.truncate(MOST_NAMED);
    sentences.extend((more > 0).then(|| format!("The like holds for {more} more files.")));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

impl Catalog {
    pub fn new(all: Vec<Contents>) -> Self {
        let (mut catalog, mut choices, mut item_tables) = (Self::default(), vec![], HashSet::new());
        for (store, contents) in all.into_iter().enumerate() {
            let source = &contents.source;
            for parts in folders(&contents.parts) {
                let (need, folder) = (
                    Item::split(&parts[0].origin).0.unwrap_or_default(),
                    split(path(parts[0])).0,
                );
                let name = if folder.is_empty() {
                    contents.folders.get(need).unwrap_or(source)
                } else {
                    split(folder).1
                };
                let sheet = parts[0]
                    .place
                    .as_deref()
                    .and_then(|place| place.split_once(' '))
                    .map_or("", |(_, sheet)| sheet);
                let mut view = View::of_folder(store, source, &parts);
                view.notices
                    .extend(some(skipped_beside(&contents.skipped, folder)));
                catalog.views.push(view);
                let (all, first) = (format!("{name}_all"), &parts[0].name);
                choices.push(vec![
                    name.into(),
                    format!("{all}_{sheet}"),
                    format!("{folder}_{all}_like_{first}"),
                    format!("{source}_{folder}_{all}_like_{first}"),
                ]);
            }
            for part in &contents.parts {
                let (name, (folder, file)) = (&part.name, split(path(part)));
                let extension = file.rsplit('.').next().unwrap_or_default();
                catalog.views.push(View::of_part(store, source, part));
                choices.push(match Item::split(&part.origin).0 {
                    // The tables of a first vault keep their names beside any others.
                    None if !item_tables.insert(name.clone()) => vec![format!("{source}_{name}")],
                    None => vec![name.clone()],
                    Some(_) => vec![
                        name.clone(),
                        format!("{}_{name}", split(folder).1),
                        format!("{folder}_{name}_{extension}"),
                        format!("{source}_{folder}_{name}_{extension}"),
                    ],
                });
            }
            let skipped = contents.skipped.iter().map(|(path, why)| {
                format!(
                    "{} has no tables: {}.",
                    text::clip(path, 300),
                    why.trim_end_matches('.')
                )
            });
            catalog.problems.extend(some(skipped.collect()));
            catalog.stores.push(contents.cache);
        }
        for (view, name) in catalog.views.iter_mut().zip(names::assign(&choices)) {
            view.name = name;
        }
        catalog
    }

    pub fn stores(&self) -> impl Iterator<Item = PathBuf> {
        self.stores
            .iter()
            .map(|cache| Store::path_in(&cache.folder))
    }

    pub fn find(&self, name: &str) -> Option<&View> {
        self.views
            .iter()
            .find(|view| view.name.eq_ignore_ascii_case(name))
    }

    /// What a reply should say if its query read these tables and columns.
    pub fn notices(&self, reads: &HashSet<(String, String)>) -> Vec<String> {
        let (tables, mut notices) = (
            HashSet::<&String>::from_iter(reads.iter().map(|(table, _)| table)),
            vec![],
        );
        for View {
            name,
            columns,
            notices: own,
            ..
        } in self.views.iter().filter(|view| tables.contains(&view.name))
        {
            notices.extend(own.iter().map(|notice| format!("Table {name}: {notice}")));
            let read = columns
                .iter()
                .filter(|column| reads.contains(&(name.clone(), column.name.clone())));
            notices.extend(read.filter_map(|column| {
                Some(format!(
                    "Column {name}.{}: {}",
                    column.name,
                    column.notice.as_ref()?
                ))
            }));
        }
        notices
    }
}

/// A file that could not be read may belong in its folder's table.
fn skipped_beside(skipped: &[(String, String)], folder: &str) -> Vec<String> {
    let beside = skipped.iter().filter(|(path, _)| split(path).0 == folder);
    beside
        .map(|(path, _)| format!("{path} could not be read, so its rows may be missing."))
        .collect()
}

/// The parts of each folder's files that have the same columns, where there are several. The sheets of
/// workbooks that have several go together only if they have the same name too.
fn folders(parts: &[Part]) -> Vec<Vec<&Part>> {
    let mut groups = BTreeMap::<_, Vec<&Part>>::new();
    for own in parts.chunk_by(|a, b| a.origin == b.origin) {
        for part in own
            .iter()
            .filter(|part| part.is_combinable && Item::split(&part.origin).0.is_some())
        {
            let mut names =
                Vec::from_iter(part.columns.iter().map(|column| column.name.to_lowercase()));
            names.sort();
            let has_twin = own.iter().any(|other| {
                other.id != part.id
                    && other.columns.len() == names.len()
                    && other
                        .columns
                        .iter()
                        .all(|column| names.contains(&column.name.to_lowercase()))
            });
            groups
                .entry((
                    split(&part.origin).0,
                    names,
                    part.place.as_ref().filter(|_| has_twin),
                ))
                .or_default()
                .push(part);
        }
    }
    groups
        .into_values()
        .filter(|group| group.len() > 1)
        .collect()
}

impl View {
    /// The statement that defines it.
    pub fn definition(&self) -> String {
        let columns = Vec::from_iter(self.columns.iter().map(|column| quoted(&column.name)));
        format!(
            "CREATE TEMP VIEW {} ({}) AS {}",
            quoted(&self.name),
            columns.join(", "),
            self.select
        )
    }

    /// A query for its first rows.
    pub fn sample(&self, rows: usize) -> String {
        format!("SELECT * FROM {} LIMIT {rows}", quoted(&self.name))
    }

    /// Sentences about its origin, its units and whatever was left out.
    pub fn sentences(&self) -> Vec<String> {
        let origin = match (&self.place, self.files.len()) {
            (_, count @ 1..) => format!(
                "The {count} files of one folder together, so do not add their own tables to it."
            ),
            (Some(place), _) => format!("From {}, {place}.", self.origin),
            _ => format!("From {}.", self.origin),
        };
        let columns = self.columns.iter().flat_map(
            |Column {
                 name, unit, notice, ..
             }| {
                [
                    unit.as_ref().map(|unit| format!("{name} is in {unit}.")),
                    notice.as_ref().map(|notice| format!("{name}: {notice}")),
                ]
            },
        );
        [origin, format!("{} rows.", self.rows)]
            .into_iter()
            .chain(self.all_notes().cloned())
            .chain(columns.flatten())
            .collect()
    }

    pub fn all_notes(&self) -> impl Iterator<Item = &String> {
        self.notices.iter().chain(&self.notes)
    }

    fn of_part(store: usize, source: &str, part: &Part) -> Self {
        let own = (0..part.columns.len()).map(|index| format!("c{index}"));
        let selected =
            Vec::from_iter(own.chain(part.is_numbered.then(|| "number".into()))).join(", ");
        Self {
            name: part.name.clone(),
            source: source.into(),
            origin: path(part).into(),
            place: part.place.clone(),
            files: vec![],
            columns: part
                .columns
                .iter()
                .cloned()
                .chain(part.is_numbered.then(|| added_column("_row", "integer")))
                .collect(),
            rows: part.rows,
            notes: part.notes.clone(),
            notices: part.notices.clone(),
            select: format!("SELECT {selected} FROM s{store}.t{}", part.id),
        }
    }

    fn of_folder(store: usize, source: &str, parts: &[&Part]) -> Self {
        let position = |part: &Part, column: &Column| {
            let mut own = part.columns.iter();
            own.position(|own| own.name.to_lowercase() == column.name.to_lowercase())
                .unwrap_or(0)
        };
        let combined = |first| {
            combined(&Vec::from_iter(
                parts
                    .iter()
                    .map(|part| (*part, &part.columns[position(part, first)])),
            ))
        };
        let columns = Vec::from_iter(parts[0].columns.iter().map(combined));
        let select = |part: &&Part| {
            let selected = columns.iter().map(|column| match position(part, column) {
                own if column.kind == "text" && part.columns[own].kind != "text" => {
                    format!("CAST(c{own} AS TEXT), ")
                }
                own => format!("c{own}, "),
            });
            format!(
                "SELECT {}'{}', number FROM s{store}.t{}",
                String::from_iter(selected),
                path(part).replace('\'', "''"),
                part.id
            )
        };
        let union = |parts: &[&Part]| Vec::from_iter(parts.iter().map(select)).join(" UNION ALL ");
        let select = match parts.len() > MOST_IN_A_UNION {
            true => Vec::from_iter(
                parts
                    .chunks(MOST_IN_A_UNION)
                    .map(|some| format!("SELECT * FROM ({})", union(some))),
            )
            .join(" UNION ALL "),
            false => union(parts),
        };
        let of_each = |own: fn(&Part) -> &Vec<String>| {
            let mut files = BTreeMap::<&String, Vec<&str>>::new();
            parts.iter().for_each(|part| {
                own(part)
                    .iter()
                    .for_each(|sentence| files.entry(sentence).or_default().push(path(part)))
            });
            some(Vec::from_iter(files.into_iter().map(
                |(sentence, files)| match files[..] {
                    [file] => format!("In {file}: {sentence}"),
                    _ => format!("In {} files: {sentence}", files.len()),
                },
            )))
        };
        let copies = parts
            .windows(2)
            .filter(|two| two[0].rows == two[1].rows && is_copy(&two[0].name, &two[1].name));
        let copies = copies.map(|two| {
            format!(
                "{} and {} may be copies of each other, and both are included.",
                path(two[0]),
                path(two[1])
            )
        });
        Self {
            name: String::new(),
            source: source.into(),
            origin: format!("{}/", split(path(parts[0])).0),
            place: None,
            files: parts.iter().map(|part| path(part).into()).collect(),
            rows: parts.iter().map(|part| part.rows).sum(),
            notes: of_each(|part| &part.notes).into_iter().collect(),
            notices: of_each(|part| &part.notices)
                .into_iter()
                .chain(some(copies.collect()))
                .collect(),
            columns: columns
                .iter()
                .cloned()
                .chain([
                    added_column("_file", "text"),
                    added_column("_row", "integer"),
                ])
                .collect(),
            select,
        }
    }
}

/// As when a file is saved in a second format, or downloaded twice.
fn is_copy(first: &str, second: &str) -> bool {
    let stem = |name: &str| {
        let end = ["(", "복사본", "Copy", "copy"]
            .iter()
            .filter_map(|sign| name.find(sign))
            .min();
        name[..end.unwrap_or(name.len())]
            .trim_end_matches([' ', '-', '_'])
            .to_owned()
    };
    stem(first) == stem(second)
}

/// One column of a folder's table, from that column in each file.
fn combined(own: &[(&Part, &Column)]) -> Column {
    // A file in which it is empty says nothing of the type.
    let telling = || {
        own.iter()
            .map(|(_, column)| column)
            .filter(|column| column.is_filled)
    };
    let kinds = Vec::from_iter(HashSet::<&str>::from_iter(
        telling().map(|column| column.kind.as_str()),
    ));
    let mut units = Vec::from_iter(HashSet::<&String>::from_iter(
        telling().filter_map(|column| column.unit.as_ref()),
    ));
    units.sort();
    let has = |kind| kinds.contains(&kind);
    let notices = own.iter().filter_map(|(part, column)| {
        Some(format!("In {}: {}", path(part), column.notice.as_ref()?))
    });
    let mut notices = Vec::from_iter(some(notices.collect()));
    if units.len() > 1 {
        notices.push(format!(
            "Its files have different units ({}).",
            Vec::from_iter(units.iter().map(|unit| unit.as_str())).join(", ")
        ));
    }
    let kind = match kinds[..] {
        [] => "text",
        [only] => only,
        _ if has("text") && has("integer") && kinds.len() == 2 && notices.is_empty() => "text",
        [_, _] if has("integer") && has("real") => "real",
        _ => "any",
    };
    if kinds.len() > 1 && kind != "real" {
        notices.push("Its type is not the same in all files.".into());
    }
    Column {
        name: own[0].1.name.clone(),
        kind: kind.into(),
        unit: units
            .first()
            .filter(|_| units.len() == 1)
            .map(|unit| (*unit).clone()),
        notice: (!notices.is_empty()).then(|| notices.join(" ")),
        is_filled: !kinds.is_empty(),
    }
}
