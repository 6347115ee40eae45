//! Views of the whole vault, from the index.

use std::collections::BTreeMap;

use notedock_sdk::index::{Facet, Filter, ValueCount, Values};
use notedock_sdk::{Error, Result, json, tool};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::backlinks::{OUT_OF_ROOTS, written_target};
use super::{LIST_BYTES, fitting, with_notices};
use crate::document::{keys, line_of_target};
use crate::ids::{self, key};
use crate::links::Target;
use crate::obsidian::{TYPES, property_type};
use crate::text::{composed, shortened};
use crate::vault::Vault;
use crate::vault::graph::{Anchor, Graph};

const PROPERTIES_A_PAGE: usize = 60;
const COMMON_VALUES: usize = 5;
const LINKS_A_PAGE: usize = 50;

/// How many entries a view has, and those from the offset on, as far as a page may hold them.
type Page = (usize, Vec<Value>);

/// Give an overview: folders with counts, properties with types and common values, broken_links, or
/// orphans (notes that nothing links to).
#[tool(title = "Describe the vault", read_only)]
pub fn describe_vault(
    #[arg(extra = json!({"enum": ["folders", "properties", "broken_links", "orphans"]}))]
    view: String,
    /// Entries to skip, for the next page.
    #[arg(default = 0)]
    offset: usize,
) -> Result<Value> {
    let vault = Vault::open()?;
    let mut notices = vault.notices()?;
    let (total, entries) = match view.as_str() {
        "folders" => folders(&vault, offset)?,
        "properties" => properties(&vault, offset)?,
        "broken_links" => {
            notices.extend(vault.folder.narrowed().then(|| OUT_OF_ROOTS.to_owned()));
            broken_links(&vault, offset)?
        }
        "orphans" => orphans(&vault, offset)?,
        _ => {
            return Err(Error::invalid_argument(
                "`view` must be folders, properties, broken_links or orphans",
            ));
        }
    };
    let end = offset.saturating_add(entries.len());
    let mut reply = json!({"total": total});
    reply[view] = entries.into();
    if end < total {
        reply["nextOffset"] = end.into();
    }
    Ok(with_notices(reply, &notices))
}

fn folders(vault: &Vault, offset: usize) -> Result<Page> {
    let counts = vault.key_counts(keys::FOLDER)?;
    let mut folders: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
    for ValueCount { value, documents } in &counts {
        let folder = value.trim_start_matches('/');
        folders.entry(folder).or_default().0 += documents;
        for above in std::iter::successors(Some(folder), |folder| {
            (!folder.is_empty()).then(|| ids::folder(folder))
        }) {
            folders.entry(above).or_default().1 += documents;
        }
    }
    let entry = |(folder, (count, total)): (&&str, &(u32, u32))| json!({"folder": folder, "count": count, "total": total});
    Ok((
        folders.len(),
        fitting(folders.iter().skip(offset).map(entry), LIST_BYTES),
    ))
}

fn properties(vault: &Vault, offset: usize) -> Result<Page> {
    let (index, assigned) = (vault.index()?, vault.settings(TYPES));
    let names = index.count_values(&Facet::FieldName, &Filter::default())?;
    let used = vault.key_counts(keys::TYPE)?;
    let mut commonest: FxHashMap<&str, &str> = FxHashMap::default();
    for (type_name, name) in used.iter().filter_map(|count| count.value.split_once(' ')) {
        commonest.entry(name).or_insert(type_name);
    }
    let mut entries = Vec::new();
    for ValueCount {
        value: name,
        documents,
    } in names.iter().skip(offset).take(PROPERTIES_A_PAGE)
    {
        let type_name = property_type(&assigned, name)
            .or(commonest.get(key(name).as_str()).copied())
            .unwrap_or("text");
        let common = |count: &ValueCount| {
            let typed = serde_json::from_str::<Value>(&count.value).ok();
            let typed = typed.filter(|value| {
                type_name == "number" && value.is_number()
                    || type_name == "checkbox" && value.is_boolean()
            });
            json!({"value": typed.unwrap_or_else(|| shortened(&count.value, 80).into()), "count": count.documents})
        };
        let values = index.count_values(&Facet::Field(name.clone()), &Filter::default())?;
        let values: Vec<Value> = values.iter().take(COMMON_VALUES).map(common).collect();
        entries
            .push(json!({"name": name, "type": type_name, "count": documents, "values": values}));
    }
    Ok((names.len(), fitting(entries, LIST_BYTES)))
}

/// Calls `each` for every different link of the vault, with its key's count and where it leads. A
/// link by a name that several files have comes once for each note that holds it, as its `source`.
fn follow_all<'a>(
    vault: &Vault,
    graph: &Graph,
    counts: &'a [ValueCount],
    mut each: impl FnMut(&'a ValueCount, &Target, Option<String>),
) -> Result<()> {
    for count in counts {
        let Some(mut target) = Target::from_key(&count.value) else {
            continue;
        };
        let sources = match (&target.source, graph.files.namesakes(&target.link.path)) {
            (None, [only]) if ids::extension(&target.link.path).is_none() => {
                each(count, &target, Some(only.clone()));
                continue;
            }
            (None, [_, _, ..]) => vault
                .with_key(keys::TARGET, count.value.clone())?
                .into_iter()
                .map(Some)
                .collect(),
            _ => vec![target.source.take()],
        };
        for source in sources {
            target.source = source;
            each(
                count,
                &target,
                graph.destination(target.source.as_deref().unwrap_or_default(), &target.link)?,
            );
        }
    }
    Ok(())
}

fn orphans(vault: &Vault, offset: usize) -> Result<Page> {
    let (graph, mut linked) = (Graph::of_notes(vault)?, FxHashSet::default());
    follow_all(
        vault,
        &graph,
        &vault.key_counts(keys::TARGET)?,
        |_, target, file| {
            linked.extend(file.filter(|file| {
                target
                    .source
                    .as_ref()
                    .is_none_or(|source| composed(source) != composed(file))
            }));
        },
    )?;
    let mut orphans: Vec<&str> = graph
        .files
        .paths()
        .filter(|path| !linked.contains(*path))
        .collect();
    orphans.sort_unstable();
    let entries = orphans
        .iter()
        .skip(offset)
        .map(|path| json!({"id": vault.id(path)}));
    Ok((orphans.len(), fitting(entries, LIST_BYTES)))
}

fn broken_links(vault: &Vault, offset: usize) -> Result<Page> {
    let (graph, counts) = (Graph::new(vault)?, vault.key_counts(keys::TARGET)?);
    // Each is broken in all the notes that have its key, or in only one.
    let mut suspects: Vec<(&ValueCount, Option<String>, Option<Anchor>)> = Vec::new();
    follow_all(
        vault,
        &graph,
        &counts,
        |count, Target { link, source }, file| {
            let only = || {
                source.clone().filter(|_| {
                    Target::from_key(&count.value).is_some_and(|target| target.source.is_none())
                })
            };
            match file {
                Some(file) => suspects.extend(
                    Anchor::needed(link, &file).map(|anchor| (count, only(), Some(anchor))),
                ),
                None if link.may_be_prose
                    || graph
                        .files
                        .unlisted(source.as_deref().unwrap_or_default(), link)
                        .is_some() => {}
                None => suspects.push((count, only(), None)),
            }
        },
    )?;
    let missing = graph.missing(suspects.iter().filter_map(|(.., anchor)| anchor.clone()))?;
    suspects.retain(|(.., anchor)| {
        anchor
            .as_ref()
            .is_none_or(|anchor| missing.contains(anchor))
    });

    let (mut total, mut entries) = (0, Vec::new());
    for (count, only, _) in &suspects {
        let skip = offset.saturating_sub(total);
        total += if only.is_some() {
            1
        } else {
            count.documents as usize
        };
        let is_on_page = total > offset && entries.len() < LINKS_A_PAGE;
        let Some(target) = is_on_page.then(|| Target::from_key(&count.value)).flatten() else {
            continue;
        };
        let mut notes = Vec::new();
        let having = Filter::default().having(
            Facet::Key(keys::TARGET.into()),
            Values::OneOf(vec![count.value.clone()]),
        );
        vault.scan(having, |note| notes.push(note))?;
        notes.retain(|note| only.as_ref().is_none_or(|only| *only == note.id));
        notes.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        for note in notes.iter().skip(skip).take(LINKS_A_PAGE - entries.len()) {
            let line = line_of_target(&vault.index()?.get(&note.uri)?, &count.value);
            entries.push(json!({"id": vault.id(&note.id), "line": line, "target": written_target(&target.link)}));
        }
    }
    Ok((total, fitting(entries, LIST_BYTES)))
}
