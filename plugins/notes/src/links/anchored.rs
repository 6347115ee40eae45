//! Makes links follow a heading that is renamed, or a part of a note that goes to another.

use std::cell::OnceCell;
use std::ops::Range;

use super::Files;
use super::relink::{self, Destination, Relinking};
use crate::document::aliases;
use crate::ids::{key, kind};
use crate::markdown::{Link, Structure, anchors};
use crate::text::Rewritten;

/// The file that `link` in the note at `source` leads to. That may be this note, or the one that has the `aliases`.
fn target<'a>(
    files: &'a Files,
    source: &'a str,
    link: &Link,
    (path, aliases): (&'a str, &[String]),
) -> Option<&'a str> {
    let is_alias =
        || link.kind.is_by_name() && aliases.iter().any(|alias| key(alias) == key(&link.path));
    if link.path.is_empty() {
        Some(source)
    } else {
        files
            .resolve(source, link)
            .map(|(file, _)| file)
            .or_else(|| is_alias().then_some(path))
    }
}

/// The file at `source` with its links led to their `destination`. No folder changes its name here.
fn redirected(
    source: &str,
    bytes: &[u8],
    destination: &dyn Fn(&Link) -> Option<Destination>,
) -> Result<Option<Rewritten>, String> {
    relink::file(
        kind(source),
        bytes,
        &Relinking {
            destination,
            folder: &|_| None,
        },
    )
}

/// The note at `path` before and after one of its headings was renamed.
pub struct RenamedHeading<'a> {
    files: &'a Files,
    path: &'a str,
    before: (&'a str, Structure),
    after: (&'a str, Structure),
}

impl<'a> RenamedHeading<'a> {
    pub fn new(files: &'a Files, path: &'a str, before: &'a str, after: &'a str) -> Self {
        Self {
            files,
            path,
            before: (before, Structure::parse(before)),
            after: (after, Structure::parse(after)),
        }
    }

    pub fn relink(&self, source: &str, bytes: &[u8]) -> Result<Option<Rewritten>, String> {
        let ((before, old), (after, new), clash) = (&self.before, &self.after, OnceCell::new());
        let aliases = aliases(self.path, before, old);
        let destination = |link: &Link| {
            target(self.files, source, link, (self.path, &aliases))
                .filter(|target| *target == self.path)?;
            let starts = old.starts_of_steps(before, &link.fragment)?;
            let index = |note: &Structure, start: &usize| {
                note.headings
                    .iter()
                    .position(|heading| heading.lines.start == *start)
            };
            let step = |(step, start): (&str, &usize)| {
                let Some(at) = index(old, start)
                    .filter(|at| !step.starts_with('^') && *at < new.headings.len())
                else {
                    return step.to_owned();
                };
                let (was, is) = (&old.headings[at].text, &new.headings[at].text);
                let is_slug = !link.kind.is_by_name()
                    && step == old.slug(at)
                    && (step != was || !self.files.in_obsidian);
                match was == is {
                    _ if is_slug => new.slug(at),
                    true => step.to_owned(),
                    false => anchors::in_link(is),
                }
            };
            let steps = Vec::from_iter(anchors::steps(&link.fragment).zip(&starts).map(step));
            let (fragment, last) = (steps.join("#"), |note, starts: &[usize]| {
                index(note, starts.last()?)
            });
            if new
                .starts_of_steps(after, &fragment)
                .is_none_or(|now| last(new, &now) != last(old, &starts))
            {
                clash.get_or_init(|| fragment.clone());
            }
            (!steps.iter().eq(anchors::steps(&link.fragment)))
                .then(|| Destination::new(link, link.path.clone(), Some(fragment)))
        };
        let relinked = redirected(source, bytes, &destination)?;
        clash.get().map_or(Ok(relinked), |fragment| Err(format!("a link to {fragment:?} would lead to another heading of that name. Choose another `text`")))
    }
}

/// A section, or all of a note, that goes from one note to another.
pub struct MovedPart<'a> {
    files: &'a Files,
    after: Files,
    from: &'a str,
    to: &'a str,
    source: (&'a str, Structure),
    /// None if the whole note goes.
    range: Option<Range<usize>>,
    /// The anchors that `to` has already.
    taken: Vec<String>,
}

impl<'a> MovedPart<'a> {
    /// `from` and `to` are each a path and its text.
    pub fn new(
        files: &'a Files,
        from: (&'a str, &'a str),
        range: Option<Range<usize>>,
        to: (&'a str, &str),
    ) -> Self {
        let mut after = Files::new(files.in_obsidian);
        let stays = |path: &&str| *path != to.0 && (range.is_some() || *path != from.0);
        files
            .paths()
            .filter(stays)
            .chain([to.0])
            .for_each(|path| after.add(path.to_owned()));
        let (source, taken) = (
            (from.1, Structure::parse(from.1)),
            Structure::parse(to.1).anchors(to.1),
        );
        Self {
            files,
            after,
            from: from.0,
            to: to.0,
            source,
            range,
            taken,
        }
    }

    /// The fragment that a link to `from` has in `to`. None if what it names stays.
    fn moved_fragment(&self, fragment: &str) -> Option<String> {
        let Some(range) = &self.range else {
            return Some(fragment.to_owned());
        };
        let starts = self.source.1.starts_of_steps(self.source.0, fragment)?;
        let inside = anchors::steps(fragment)
            .zip(&starts)
            .filter(|(_, start)| range.contains(start));
        // A heading that came again needs its number no more.
        let unnumbered = |(step, start): (&str, &usize)| {
            let heading = self
                .source
                .1
                .headings
                .iter()
                .find(|heading| heading.lines.start == *start);
            let slug = heading.map(|heading| anchors::slug(&heading.text));
            slug.filter(|slug| step.starts_with(&format!("{slug}-")))
                .unwrap_or_else(|| step.to_owned())
        };
        range
            .contains(starts.last()?)
            .then(|| Vec::from_iter(inside.map(unnumbered)).join("#"))
    }

    /// Fixes the links of a text that was in the file `source`, and will be in `home`.
    pub fn relink(
        &self,
        source: &str,
        home: &str,
        bytes: &[u8],
    ) -> Result<Option<Rewritten>, String> {
        let (clash, aliases) = (
            OnceCell::new(),
            aliases(self.from, self.source.0, &self.source.1),
        );
        let destination = |link: &Link| {
            let old = target(self.files, source, link, (self.from, &aliases))?;
            let moved = Some(&link.fragment)
                .filter(|_| old == self.from)
                .and_then(|fragment| self.moved_fragment(fragment));
            let new = if moved.is_some() { self.to } else { old };
            if let Some(fragment) = moved.as_ref().filter(|fragment| {
                !fragment.contains('#')
                    && anchors::wanted(fragment).is_some_and(|anchor| self.taken.contains(&anchor))
            }) {
                clash.get_or_init(|| fragment.clone());
            }
            // Other programs read a Markdown link only as a path, so it must keep its route.
            let route =
                |files: &Files, from: &str| files.resolve(from, link).map(|(_, route)| route);
            let keeps_route =
                link.kind.is_by_name() || route(self.files, source) == route(&self.after, home);
            let holds =
                keeps_route && target(&self.after, home, link, (self.from, &aliases)) == Some(new);
            let fragment = moved.filter(|fragment| *fragment != link.fragment);
            let path = if holds {
                link.path.clone()
            } else {
                self.after.way(home, link, new)
            };
            (!holds || fragment.is_some()).then(|| Destination::new(link, path, fragment))
        };
        let relinked = redirected(source, bytes, &destination)?;
        clash.get().map_or(Ok(relinked), |fragment| Err(format!("{} also has a {fragment:?}, so the link would lead there. First rename one of them, as with rename_heading", self.to)))
    }
}
