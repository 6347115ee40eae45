//! Running a base.

use std::cell::OnceCell;

use jiff::civil::DateTime;
use notedock_sdk::index::Filter;
use notedock_sdk::{Error, Result, json, text, tool};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{LIST_BYTES, fitting, given, with_notices};
use crate::base::{Base, File, Surroundings, Table};
use crate::ids::{self, Kind};
use crate::markdown::{Structure, anchors};
use crate::obsidian::{TYPES, property_type};
use crate::text::{readable, shortened};
use crate::vault::{Vault, clock};

const CELL_CHARS: usize = 2000;

/// Run a view of an Obsidian base, and give its columns and rows. `ids` has each row's file.
#[tool(title = "Run a base", read_only)]
pub fn query_base(
    /// A .base file, or a note that has a base in a code block or embeds one.
    id: String,
    /// The default is the first.
    view: Option<String>,
    /// The note that `this` stands for in the base.
    this: Option<String>,
    /// Rows to skip, for the next page.
    #[arg(default = 0)]
    offset: usize,
) -> Result<Value> {
    let vault = Vault::open()?;
    let wanted = given(&view).or_else(|| anchors::in_wikilink(&id));
    let Found {
        path,
        base,
        view,
        shown_in,
    } = find(&vault, &id, wanted)?;
    let this = given(&this)
        .map(|id| vault.find_file(id))
        .transpose()?
        .unwrap_or(shown_in);
    let mut table = Runner::new(&vault)
        .run(&base, view, &this)
        .map_err(|error| error.context(format!("the base in {path} has a fault")))?;

    let row = |(path, cells): &(String, Vec<Value>)| {
        json!([vault.id(path), Value::from_iter(cells.iter().map(bounded))])
    };
    let mut rows = fitting(table.rows.iter().skip(offset).map(row), LIST_BYTES);
    let mut part = |index: usize| Value::from_iter(rows.iter_mut().map(|row| row[index].take()));
    let (ids, cells, names) = (part(0), part(1), base.view_names());
    let mut reply = json!({
        "id": vault.id(&path), "view": names.get(view), "views": names, "total": table.rows.len(),
        "columns": table.columns, "properties": table.properties, "rows": cells, "ids": ids,
    });
    if offset.saturating_add(rows.len()) < table.rows.len() {
        reply["nextOffset"] = (offset + rows.len()).into();
    }
    if !table.groups.is_empty() {
        let mut end = 0;
        let is_on_page = |group: &Value| {
            let start = end;
            end += group["count"].as_u64().unwrap_or(0) as usize;
            end > offset && start < offset.saturating_add(rows.len())
        };
        reply["groups"] = table.groups.into_iter().filter(is_on_page).collect();
    }
    if !table.summaries.is_empty() {
        reply["summaries"] = table.summaries.into();
    }
    if table.rows.is_empty() && table.uses_this && ids::kind(&this) == Kind::Base {
        table
            .notices
            .push("This view depends on the note that shows it. Give that note as `this`.".into());
    }
    Ok(with_notices(
        reply,
        &[table.notices, vault.notices()?].concat(),
    ))
}

fn bounded(cell: &Value) -> Value {
    match cell {
        Value::String(text) => shortened(text, CELL_CHARS).into(),
        Value::Array(items) => {
            let mut shown = fitting(items.iter().map(bounded), CELL_CHARS);
            shown.extend(
                (shown.len() < items.len())
                    .then(|| format!("… {} more", items.len() - shown.len()).into()),
            );
            shown.into()
        }
        other => other.clone(),
    }
}

struct Found {
    /// Of the file that holds the base.
    path: String,
    base: Base,
    view: usize,
    shown_in: String,
}

/// The place of the view `name` in `base`, or of its first.
pub fn view_of(base: &Base, name: Option<&str>) -> Result<usize> {
    let missing = |name: &str| {
        Error::not_found(format!(
            "there is no view {:?}. The base has: {}",
            shortened(name, 100),
            base.view_names().join(", ")
        ))
    };
    name.map_or(Ok(0), |name| {
        base.find_view(name).ok_or_else(|| missing(name))
    })
}

fn find(vault: &Vault, id: &str, wanted: Option<&str>) -> Result<Found> {
    let path = match vault.look_up(id, false)? {
        Some(path) => path,
        None => vault
            .look_up(&format!("{}.base", id.trim()), false)?
            .ok_or_else(|| vault.not_found(id))?,
    };
    let text = readable(&vault.folder.read(&path)?);
    let found = |holder: &str, yaml: &str, view: Option<&str>| {
        let base = Base::read(yaml).map_err(Error::invalid_argument)?;
        Ok(Found {
            view: view_of(&base, view)?,
            base,
            path: holder.to_owned(),
            shown_in: path.clone(),
        })
    };
    if ids::kind(&path) == Kind::Base {
        return found(&path, &text, wanted);
    }
    let note = Structure::parse(&text);
    let in_blocks = note
        .fences
        .iter()
        .filter(|fence| fence.language == "base")
        .map(|fence| found(&path, &fence.text, wanted));
    let embedded = note
        .links
        .iter()
        .filter(|link| ids::kind(&link.path) == Kind::Base)
        .map(|link| {
            let holder = vault
                .files()?
                .resolve(&path, link)
                .map(|(file, _)| file.to_owned())
                .ok_or_else(|| vault.not_found(&link.path))?;
            let own = Some(&*link.fragment).filter(|view| !view.is_empty());
            found(
                &holder,
                &readable(&vault.folder.read(&holder)?),
                wanted.or(own),
            )
        });
    let mut all: Vec<Result<Found>> = in_blocks.chain(embedded).collect();
    if all.is_empty() {
        return match vault.look_up(&format!("{}.base", id.trim()), false) {
            Ok(Some(namesake)) => find(vault, &namesake, wanted),
            _ => Err(Error::invalid_argument(format!(
                "{path} neither has a base nor embeds one"
            ))),
        };
    }
    all.swap_remove(
        all.iter()
            .position(|found| found.is_ok() || wanted.is_none())
            .unwrap_or(0),
    )
}

/// Runs bases on the files that the caller can reach.
pub struct Runner<'a> {
    vault: &'a Vault,
    files: OnceCell<Result<Vec<File>>>,
    types: Value,
}

impl<'a> Runner<'a> {
    pub fn new(vault: &'a Vault) -> Self {
        Self {
            vault,
            files: OnceCell::new(),
            types: vault.settings(TYPES),
        }
    }

    pub fn run(&self, base: &Base, view: usize, this: &str) -> Result<Table> {
        let files = self
            .files
            .get_or_init(|| self.read_files())
            .as_ref()
            .map_err(Error::clone)?;
        base.run(view, files, this, self)
            .map_err(Error::invalid_argument)
    }

    /// In the order of their paths, which is that of a walk.
    fn read_files(&self) -> Result<Vec<File>> {
        let (mut extras, mut files) = (FxHashMap::default(), Vec::new());
        self.vault
            .index()?
            .each_extra(&Filter::default(), |path, extra| {
                extras.extend(extra.map(|extra| (path, extra)))
            })?;
        self.vault.each_file(|file| {
            if !file.path.starts_with('.') {
                files.push(File {
                    extra: extras.remove(&file.path),
                    path: file.path,
                    size: file.size,
                    modified_ms: file.modified_ns / 1_000_000,
                });
            }
        })?;
        Ok(files)
    }
}

impl Surroundings for Runner<'_> {
    fn now(&self) -> DateTime {
        clock::now().0
    }

    fn local(&self, instant_ms: i64) -> Option<DateTime> {
        let local = text::to_local(instant_ms).ok()?;
        format!("{}T{}", local.day, local.time).parse().ok()
    }

    fn instant_ms(&self, time: DateTime) -> i64 {
        let since = |earlier: DateTime| time.duration_since(earlier).as_millis() as i64;
        let guess = clock::start_ms(time.date()).saturating_add(since(time.start_of_day()));
        // The clock may have been put forward or back earlier that day.
        guess.saturating_add(
            self.local(guess)
                .map_or(0, |shown| since(shown) / 60_000 * 60_000),
        )
    }

    fn created_ms(&self, path: &str) -> Option<i64> {
        Some(self.vault.folder.details(path).ok()?.created_ns? / 1_000_000)
    }

    fn is_text(&self, property: &str) -> bool {
        property_type(&self.types, property) == Some("text")
    }
}
