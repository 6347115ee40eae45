//! Puts what a note embeds in its place: notes, sections, blocks and the views of bases.

use std::cell::OnceCell;
use std::ops::Range;

use notedock_sdk::{Error, Result, settings};
use serde_json::Value;

use super::views::{Runner, view_of};
use crate::base::Base;
use crate::ids::{self, Kind};
use crate::markdown::{Fence, Link, Structure, anchors};
use crate::text::{Placeholders, composed_line, line_start, readable, shortened};
use crate::vault::Vault;
use crate::vault::graph::Graph;

/// Ends the version of such a reading, which a rewrite must not take for the note.
pub const EXPANDED: &str = "-expanded";
/// Starts the line that says where a text is from.
pub const MARK: &str = "<!-- embedded from ";
/// A page and its embeds together, in bytes. A full page still leaves its embeds the second.
const ROOM: (usize, usize) = (16_000, 6000);
/// With less room than this, an embed stays a link.
const LEAST_ROOM: usize = 300;
const DEEPEST: usize = 10;
const MOST_NOTICES: usize = 10;

enum Embed<'a> {
    Link(&'a Link),
    Base(&'a Fence),
    /// Logseq's `((id))`.
    Block(&'a str),
}

pub struct Expansion<'a> {
    vault: &'a Vault,
    graph: OnceCell<Result<Graph<'a>>>,
    bases: Runner<'a>,
    room: usize,
    /// The parts that are being shown, each inside the one before.
    open: Vec<(String, Range<usize>)>,
    pub notices: Vec<String>,
}

impl<'a> Expansion<'a> {
    pub fn new(vault: &'a Vault, page_bytes: usize) -> Self {
        let room = ROOM.0.saturating_sub(page_bytes).max(ROOM.1);
        Self {
            vault,
            graph: OnceCell::new(),
            bases: Runner::new(vault),
            room,
            open: Vec::new(),
            notices: Vec::new(),
        }
    }

    fn tell(&mut self, notice: String) {
        if !self.notices.contains(&notice) && self.notices.len() < MOST_NOTICES {
            self.notices.push(notice);
        }
    }

    /// `text[range]` of the note at `path`, with its embeds in place.
    pub fn expanded(&mut self, path: &str, text: &str, range: Range<usize>) -> String {
        let note = Structure::parse(text);
        let is_shown = |part: &Range<usize>| range.start <= part.start && part.end <= range.end;
        for fence in note.fences.iter().filter(|fence| is_shown(&fence.whole)) {
            if let Some(tool) = [
                ("dataview", "query_tables".into()),
                ("dataviewjs", "query_tables".into()),
                ("tasks", settings::public_name("list_tasks")),
                ("query", settings::public_name("search_notes")),
            ]
            .iter()
            .find(|(language, _)| *language == fence.language)
            {
                let app = if fence.language.starts_with("dataview") {
                    "Dataview"
                } else {
                    &fence.language
                };
                self.tell(format!("A {app} block is not run, so its results are missing here. {} answers such a question.", tool.1));
            }
        }
        let links = note
            .links
            .iter()
            .chain(&note.inner_links)
            .filter(|link| link.whole.start >= note.body && link.is_embed(text));
        let mut embeds = Vec::from_iter(links.map(|link| {
            (
                link.whole.start - usize::from(text[..link.whole.start].ends_with('!'))
                    ..link.whole.end,
                Embed::Link(link),
            )
        }));
        embeds.extend(
            note.fences
                .iter()
                .filter(|fence| fence.language == "base")
                .map(|fence| (fence.whole.clone(), Embed::Base(fence))),
        );
        for (at, _) in text
            .match_indices("((")
            .filter(|_| crate::markdown::dialect::is_logseq())
        {
            const REFERENCE: usize = "((00000000-0000-0000-0000-000000000000))".len();
            embeds.extend(
                text.get(at..at + REFERENCE)
                    .filter(|id| anchors::in_reference(id).is_some())
                    .map(|id| (at..at + REFERENCE, Embed::Block(id))),
            );
        }
        embeds.retain(|(place, _)| {
            is_shown(place) && !note.asides.iter().any(|aside| aside.contains(&place.start))
        });
        embeds.sort_by_key(|(place, _)| place.start);

        self.open.push((path.to_owned(), range.clone()));
        let (mut result, mut done) = (String::new(), range.start);
        for (place, embed) in embeds {
            let written = if matches!(embed, Embed::Base(_)) {
                "A base's code block"
            } else {
                &text[place.clone()]
            };
            match self.content(path, &embed) {
                Ok(Some((origin, content))) if place.start >= done => {
                    let gap = if line_start(text, place.start) == place.start {
                        ""
                    } else {
                        "\n"
                    };
                    let origin = composed_line(&origin).replace("-->", "-- >");
                    result += &format!(
                        "{}{gap}{MARK}{origin} -->\n{}\n<!-- end of {origin} -->",
                        &text[done..place.start],
                        content.trim_matches(['\r', '\n'])
                    );
                    done = place.end;
                }
                Ok(_) => {}
                Err(error) => self.tell(format!(
                    "{} is not expanded: {}.",
                    shortened(written, 100),
                    error.message().trim_end_matches('.')
                )),
            }
        }
        self.open.pop();
        result + &text[done..range.end]
    }

    /// Where an embed is from, and its text. None for one that is no text, such as an image.
    fn content(&mut self, source: &str, embed: &Embed) -> Result<Option<(String, String)>> {
        let (path, fragment) = match embed {
            Embed::Base(fence) => {
                return self
                    .view(
                        &format!("the base in {}", self.vault.id(source)),
                        &fence.text,
                        None,
                        source,
                    )
                    .map(Some);
            }
            Embed::Block(id) => (
                self.vault.find(id)?,
                format!("^{}", id.trim_matches(['(', ')'])),
            ),
            Embed::Link(link) => {
                let graph = self
                    .graph
                    .get_or_init(|| Graph::new(self.vault))
                    .as_ref()
                    .map_err(Error::clone)?;
                match graph.destination(source, link)? {
                    Some(path) => (path, link.fragment.clone()),
                    None if ids::extension(&link.path)
                        .is_some_and(|own| ids::is_attachment_type(&own)) =>
                    {
                        return Ok(None);
                    }
                    None => return Err(Error::not_found("there is no such file in reach")),
                }
            }
        };
        let (kind, id) = (ids::kind(&path), self.vault.id(&path));
        if !matches!(kind, Kind::Markdown | Kind::Base) {
            return Ok(None);
        }
        self.check_room()?;
        let whole = readable(&self.vault.folder.read(&path)?);
        let fragment = Some(&*fragment).filter(|fragment| !fragment.is_empty());
        if kind == Kind::Base {
            return self.view(&id, &whole, fragment, source).map(Some);
        }
        let text = Placeholders::default().shorten(&whole);
        let note = Structure::parse(&text);
        let mut range = fragment
            .map_or(Ok(note.body..text.len()), |fragment| {
                note.follow(&text, fragment)
            })
            .map_err(Error::not_found)?;
        let is_open = |(open, part): &(String, Range<usize>)| {
            *open == path && range.start <= part.start.max(note.body) && part.end <= range.end
        };
        if self.open.iter().any(is_open) || self.open.len() > DEEPEST {
            return Err(Error::invalid_argument(
                "it would be a cycle, as it embeds itself",
            ));
        }
        let origin = fragment.map_or_else(|| id.clone(), |fragment| format!("{id}#{fragment}"));
        let is_cut = range.len() > self.room;
        if is_cut {
            let end = text.floor_char_boundary(range.start + self.room);
            range.end = Some(line_start(&text, end))
                .filter(|&line| line > range.start)
                .unwrap_or(end);
            self.tell(format!(
                "Only the start of {origin} fits in this reply. Read it by its id."
            ));
        }
        self.room = self
            .room
            .saturating_sub(range.len() + 2 * (origin.len() + MARK.len()));
        Ok(Some((
            origin,
            self.expanded(&path, &text, range) + if is_cut { "…" } else { "" },
        )))
    }

    fn check_room(&self) -> Result<()> {
        if self.room < LEAST_ROOM {
            Err(Error::other("the reply is full"))
        } else {
            Ok(())
        }
    }

    /// A base's view as a Markdown table.
    fn view(
        &mut self,
        origin: &str,
        yaml: &str,
        name: Option<&str>,
        this: &str,
    ) -> Result<(String, String)> {
        self.check_room()?;
        let base = Base::read(yaml).map_err(Error::invalid_argument)?;
        let view = view_of(&base, name)?;
        let table = self.bases.run(&base, view, this)?;
        let line = |cells: &mut dyn Iterator<Item = String>| {
            String::from_iter(cells.map(|cell| {
                format!(
                    "| {} ",
                    shortened(&composed_line(&cell), 300).replace('|', "\\|")
                )
            })) + "|\n"
        };
        let mut text = line(&mut table.columns.iter().cloned())
            + &"| --- ".repeat(table.columns.len())
            + "|\n";
        for (index, (_, cells)) in table.rows.iter().enumerate() {
            let row = line(&mut cells.iter().map(cell_text));
            // It leaves some room for the embeds after it.
            if text.len() + row.len() > self.room * 2 / 3 {
                text += &format!(
                    "\n… {} more rows, which {} gives.\n",
                    table.rows.len() - index,
                    settings::public_name("query_base")
                );
                break;
            }
            text += &row;
        }
        for (column, summary) in &table.summaries {
            text.extend(
                summary
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, value)| format!("\n{name} of {column}: {}\n", cell_text(value))),
            );
        }
        let origin = base
            .view_names()
            .get(view)
            .map_or_else(|| origin.to_owned(), |name| format!("{origin}#{name}"));
        self.room = self
            .room
            .saturating_sub(text.len() + 2 * (origin.len() + MARK.len()));
        table
            .notices
            .into_iter()
            .for_each(|notice| self.tell(format!("{origin}: {notice}")));
        self.vault
            .notices()?
            .into_iter()
            .for_each(|notice| self.tell(notice));
        Ok((origin, text))
    }
}

fn cell_text(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell_text)).join(", "),
        other => other.to_string(),
    }
}
