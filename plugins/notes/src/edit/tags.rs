//! Adds, removes and renames tags, in properties and in text.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{diff, guard, property};
use crate::base::references::{self, Reference};
use crate::canvas::{self, Role};
use crate::ids::{Kind, key};
use crate::markdown::front_matter::{Property, Shape};
use crate::markdown::{LinkKind, Structure, dialect, is_tag};
use crate::text::{Rewritten, Splice, View, composed, shortened, spliced};

/// A tag as a caller gave it, without `#`.
pub fn bare(tag: &str) -> String {
    composed(tag.trim().trim_start_matches('#').trim_end_matches('/')).into_owned()
}

/// Likewise, if it is to be written.
pub fn valid(tag: &str) -> Result<String, String> {
    let tag = bare(tag);
    if is_tag(&tag) && !tag.split('/').any(str::is_empty) {
        return Ok(tag);
    }
    Err(format!(
        "{:?} is not a tag. Use letters, digits, `_`, `-` and `/`, with no spaces and not only digits",
        shortened(&tag, 100)
    ))
}

pub(super) fn add(note: &str, tag: &str) -> Result<Vec<Splice>, String> {
    let (tag, parsed) = (valid(tag)?, Structure::parse(note));
    if parsed.tags.iter().any(|other| key(other) == key(&tag)) {
        return Ok(Vec::new());
    }
    let old = parsed
        .tag_properties()
        .find(|property| property.key.eq_ignore_ascii_case("tags"));
    if old.is_none() && (dialect::is_logseq() || !super::field::called(&parsed, "tags").is_empty())
    {
        return super::list::changed(note, "tags", vec![Value::from(tag).into()], true);
    }
    let tags = old
        .into_iter()
        .flat_map(items)
        .chain([tag.as_str()])
        .collect();
    Ok(vec![property::set(
        note,
        old.map_or("tags", |old| &old.key),
        &tags,
    )?])
}

pub(super) fn remove(note: &str, tag: &str) -> Result<Vec<Splice>, String> {
    let wanted = key(&bare(tag));
    let (splices, count) = changed(note, |tag| (key(tag) == wanted).then(String::new))?;
    if count == 0 {
        return Err(format!(
            "the note has no tag {:?}",
            shortened(&bare(tag), 100)
        ));
    }
    Ok(splices)
}

/// A note, a canvas or a base with the tag `from`, and those nested under it, called `to`.
pub fn rename(kind: Kind, bytes: &[u8], from: &str, to: &str) -> Result<Option<Rewritten>, String> {
    let (wanted, depth) = (key(from), from.matches('/').count());
    let renamed = |tag: &str| {
        let end = tag
            .match_indices('/')
            .nth(depth)
            .map_or(tag.len(), |(at, _)| at);
        (key(&tag[..end]) == wanted)
            .then(|| format!("{to}{}", &tag[end..]))
            .filter(|new| new != tag)
    };
    let view = View::new(bytes);
    let (mut splices, mut count) = (Vec::new(), 0);
    if kind == Kind::Canvas {
        for card in canvas::fields(&view.text)?
            .iter()
            .filter(|field| field.role == Role::Markdown)
        {
            let (inner, found) = changed(&card.value, renamed)?;
            splices.extend((found > 0).then(|| card.replaced(&spliced(&card.value, &inner))));
            count += found;
        }
    } else {
        let mut bases = vec![];
        if kind == Kind::Base {
            bases.push(0..view.text.len());
        } else {
            (splices, count) = changed(&view.text, renamed)?;
            guard::check(&view.text, &spliced(&view.text, &splices), &splices, false)?;
            let fences = Structure::parse(&view.text).fences.into_iter();
            bases.extend(
                fences
                    .filter(|fence| fence.language == "base")
                    .map(|fence| fence.whole),
            );
        }
        for base in bases {
            let named = references::renamed(&view.text, base, |kind, name| {
                renamed(name).filter(|_| kind == Reference::Tag)
            })?;
            count += named.len();
            splices.extend(named);
        }
        splices.sort_by_key(|splice| splice.range.start);
    }
    let splices: Vec<_> = splices
        .iter()
        .flat_map(|splice| diff::narrowed(&view.text, splice))
        .collect();
    Rewritten::new(&view, &splices, count)
}

/// The items of a property of tags. Those of a list stay as they are written.
fn items(property: &Property) -> Vec<&str> {
    match property.shape {
        Shape::Scalar => property.tags().collect(),
        _ => property.values.iter().map(String::as_str).collect(),
    }
}

/// Gives each tag the name that `new_name` has for it, and removes it if that is empty.
/// Also counts them.
fn changed(
    note: &str,
    new_name: impl Fn(&str) -> Option<String>,
) -> Result<(Vec<Splice>, usize), String> {
    let parsed = Structure::parse(note);
    let (mut splices, mut count) = (Vec::new(), 0);
    for property in parsed.tag_properties() {
        let (mut tags, before) = (Vec::<String>::new(), count);
        for item in items(property) {
            let words = || {
                item.split([',', ' '])
                    .map(|word| word.trim_start_matches('#'))
                    .filter(|word| !word.is_empty())
            };
            let found = words().filter_map(&new_name).count();
            count += found;
            if found == 0 {
                tags.push(item.to_owned());
            } else {
                tags.extend(words().map(|word| new_name(word).unwrap_or_else(|| word.to_owned())));
            }
        }
        if count > before {
            // A tag that is renamed to one that the note has is merged with it.
            let mut seen = FxHashSet::default();
            tags.retain(|tag| !tag.is_empty() && seen.insert(key(tag.trim_start_matches('#'))));
            splices.push(property::set(note, &property.key, &tags.into())?);
        }
    }
    let mut places = parsed.tag_places.clone();
    // In Logseq a link to a page is the same as its tag, so it gets the new name too.
    let pages = parsed.links.iter().filter(|link| {
        dialect::is_logseq() && link.kind == LinkKind::Wiki && link.whole.start >= parsed.body
    });
    places.extend(
        pages
            .filter(|link| new_name(&link.path).is_some_and(|name| !name.is_empty()))
            .map(|link| link.target.clone()),
    );
    places.sort_by_key(|place| place.start);
    places.dedup();
    for place in &places {
        let Some(text) = new_name(&note[place.clone()]) else {
            continue;
        };
        let done = splices.last().map_or(0, |last: &Splice| last.range.end);
        let range = if text.is_empty() {
            with_marks(note, place, done)
        } else {
            place.clone()
        };
        splices.push(Splice { range, text });
        count += 1;
    }
    Ok((splices, count))
}

/// A tag with its marks and the gap on one side, starting no earlier than `earliest`.
fn with_marks(note: &str, tag: &Range<usize>, earliest: usize) -> Range<usize> {
    let (mut before, mut after) = (&note[earliest..tag.start], &note[tag.end..]);
    if let Some(outside) = before.strip_suffix("[[").zip(after.strip_prefix("]]")) {
        (before, after) = outside;
    }
    let is_in_field = !before.ends_with('#');
    before = before.strip_suffix('#').unwrap_or(before);
    let gaps: &[&str] = if is_in_field { &[", ", ","] } else { &[" "] };
    if let Some(rest) = gaps.iter().find_map(|gap| after.strip_prefix(gap)) {
        after = rest;
    } else if let Some(rest) = gaps.iter().find_map(|gap| before.strip_suffix(gap)) {
        before = rest;
    } else if before.ends_with('\n') {
        after = after.strip_prefix('\n').unwrap_or(after);
    }
    earliest + before.len()..note.len() - after.len()
}
