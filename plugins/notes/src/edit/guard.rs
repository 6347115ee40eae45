//! Refuses an edit that changes more than it was asked to.
//!
//! Markdown's parts depend on what stands around them. One stray fence, rule or dollar sign can turn the
//! rest of a note into something else. So the result of every edit is parsed and compared with the note.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ids::key;
use crate::markdown::Structure;
use crate::markdown::front_matter::{FrontMatter, parse};
use crate::text::{Splice, line_at, line_end, shortened};

/// A kind of part, and what makes it the one that it is.
type Identity = (&'static str, String);

/// Checks `after`, which `splices` made of `note`, and gives what the caller should know of it.
/// With `touches_neighbours`, a part that only borders on a splice may change too.
pub fn check(
    note: &str,
    after: &str,
    splices: &[Splice],
    touches_neighbours: bool,
) -> Result<Vec<String>, String> {
    // After the same front matter's end, the same text is read in the same way.
    let ends = FrontMatter::find(note)
        .zip(FrontMatter::find(after))
        .map(|(old, new)| (old.end, new.end));
    let (note, after) =
        match ends.filter(|&(old, new)| note[old..] == after[new..] && !note.contains("<<<<<<<")) {
            Some((old, new)) => (&note[..old], &after[..new]),
            None => (note, after),
        };
    let (old, new) = (Structure::parse(note), Structure::parse(after));
    let (old_fault, new_fault) = (yaml_fault(note), yaml_fault(after));
    if let Some(cause) = new_fault
        .as_ref()
        .filter(|_| old_fault.is_none() && !old.properties.is_empty())
    {
        return Err(format!(
            "this would spoil the note's properties, as they would not be valid YAML ({cause}). Put quotes around the value, or use set_property"
        ));
    }
    let is_asked = |part: &Range<usize>| {
        let (start, end) = (
            part.start + usize::from(!touches_neighbours),
            part.end + usize::from(touches_neighbours),
        );
        let next = splices.get(splices.partition_point(|splice| splice.range.end < start));
        next.is_some_and(|splice| splice.range.start < end)
    };
    let mut remaining = FxHashMap::<Identity, usize>::default();
    parts(after, &new).for_each(|(identity, _)| *remaining.entry(identity).or_default() += 1);
    // Closing a fence or repairing the YAML changes how the rest is read, and that is the point of it.
    let repairs = old.unclosed.is_some() && new.unclosed.is_none()
        || old_fault.is_some() && new_fault.is_none();
    for (identity, place) in parts(note, &old).filter(|(_, place)| !repairs && !is_asked(place)) {
        match remaining.get_mut(&identity) {
            Some(count @ 1..) => *count -= 1,
            _ => {
                let cause = (new.unclosed).map(|at| {
                    format!(
                        " A fence or a comment on line {} would never be closed.",
                        line_at(after, at)
                    )
                });
                return Err(format!(
                    "this would also change or remove the {} {:?} on line {}, which it was not asked to touch.{} Check the marks in the new text",
                    identity.0,
                    shortened(&identity.1, 80),
                    line_at(note, place.start),
                    cause.unwrap_or_default()
                ));
            }
        }
    }
    let mut notices = Vec::from_iter(doubled_heading(&old, &new));
    notices.extend(
        new_fault
            .filter(|_| old_fault.is_none())
            .map(|cause| invalid_yaml(&cause)),
    );
    notices.extend(conflict(after, &new));
    let (before, now) = (recurring(note, &old), recurring(after, &new));
    if now.0 < before.0 && now.1 > before.1 {
        notices.push("That task recurs, and it now has no next occurrence. Completing it with edit_task adds one.".into());
    }
    Ok(notices)
}

/// How many recurring tasks are open, and how many are ticked.
fn recurring(text: &str, note: &Structure) -> (usize, usize) {
    let all = || {
        note.tasks
            .iter()
            .filter(|task| crate::tasks::recurrence::rule(&text[task.text.clone()]).is_some())
    };
    (
        all().filter(|task| !task.done).count(),
        all()
            .filter(|task| text[task.status.clone()].eq_ignore_ascii_case("[x]"))
            .count(),
    )
}

/// Why a note's front matter is not valid, if it has one and it is not.
pub fn yaml_fault(note: &str) -> Option<String> {
    parse(&note[FrontMatter::find(note)?.yaml]).err()
}

pub fn invalid_yaml(cause: &str) -> String {
    format!(
        "The note's properties are not valid YAML ({cause}), so other programs will not read them. Put quotes around the value."
    )
}

pub fn conflict(note: &str, parsed: &Structure) -> Option<String> {
    let line = line_at(note, parsed.conflict?);
    Some(format!(
        "The note has git's conflict marks from line {line}, so it holds two versions of that part."
    ))
}

fn doubled_heading(old: &Structure, new: &Structure) -> Option<String> {
    let counts = |note: &Structure| {
        let mut counts = FxHashMap::<String, usize>::default();
        note.headings
            .iter()
            .for_each(|heading| *counts.entry(key(&heading.text)).or_default() += 1);
        counts
    };
    let (before, after) = (counts(old), counts(new));
    let is_doubled = |name: String| before.get(&name).is_some_and(|count| after[&name] > *count);
    let heading = new
        .headings
        .iter()
        .find(|heading| is_doubled(key(&heading.text)))?;
    Some(format!(
        "The note already had a heading {:?}, and now has another. To add to that section, give it as `section`.",
        shortened(&heading.text, 80)
    ))
}

/// Each heading, property, tag, task and link, with its place.
fn parts<'a>(text: &'a str, note: &'a Structure) -> impl Iterator<Item = (Identity, Range<usize>)> {
    let headings = (note.headings.iter()).map(|one| {
        (
            ("heading", format!("{} {}", "#".repeat(one.level), one.text)),
            one.lines.clone(),
        )
    });
    let yaml = FrontMatter::find(text)
        .map(|front| front.yaml)
        .unwrap_or_default();
    let mut line_starts = vec![yaml.start];
    line_starts.extend(
        memchr::memchr_iter(b'\n', text[yaml.clone()].as_bytes()).map(|at| yaml.start + at + 1),
    );
    // The lines of properties that were read one by one from broken YAML are not known.
    let is_valid = parse(&text[yaml.clone()]).is_ok();
    let properties = note.properties.iter().enumerate().map(move |(index, one)| {
        let start = |index: usize| line_starts.get(note.properties.get(index)?.line).copied();
        let place = start(index).unwrap_or(yaml.start)..start(index + 1).unwrap_or(yaml.end);
        (
            (
                "property",
                format!("{}: {}", one.key, one.values.join(", ")),
            ),
            if is_valid { place } else { yaml.clone() },
        )
    });
    let fields = (note.fields.iter()).map(|one| {
        (
            (
                "property",
                format!("{}:: {}", one.key, &text[one.value.clone()]),
            ),
            one.whole.clone(),
        )
    });
    let tags = (note.tag_places.iter()).map(|place| {
        (
            ("tag", text[place.clone()].to_owned()),
            place.start - 1..place.end,
        )
    });
    let tasks = note.tasks.iter().map(|task| {
        let line = text[task.status.start..line_end(text, task.status.start)].trim_end();
        (
            ("task", line.to_owned()),
            crate::text::line_start(text, task.status.start)..task.status.start + line.len(),
        )
    });
    // A link in the front matter is a part of its property.
    let links = note
        .all_links()
        .filter(|link| link.whole.start >= note.body);
    let links = links.map(|link| {
        (
            (
                "link",
                format!("{}#{}", link.path, link.fragment)
                    .trim_end_matches('#')
                    .to_owned(),
            ),
            link.whole.clone(),
        )
    });
    headings
        .chain(properties)
        .chain(fields)
        .chain(tags)
        .chain(tasks)
        .chain(links)
}
