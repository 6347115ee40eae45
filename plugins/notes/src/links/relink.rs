//! Gives the links in a note, a canvas or a base other destinations, each in the form that it has.

use std::ops::Range;

use serde_json::Value;

use crate::base::references::{self, Reference};
use crate::canvas::{self, Role};
use crate::edit::{narrowed, with_property};
use crate::ids::Kind;
use crate::markdown::front_matter::{FrontMatter, Property, Shape, parse};
use crate::markdown::{Link, LinkKind, Structure, is_tag, value_links};
use crate::text::{Rewritten, Splice, View, composed, spliced};

/// Where a link must lead.
pub struct Destination {
    pub path: String,
    /// None keeps the link's own.
    pub fragment: Option<String>,
    /// Where the old path is written.
    pub place: Range<usize>,
}

impl Destination {
    pub fn new(link: &Link, path: String, fragment: Option<String>) -> Self {
        Self {
            path,
            fragment,
            place: link.target.clone(),
        }
    }
}

pub struct Relinking<'a> {
    /// None for a link that stays as it is.
    pub destination: &'a dyn Fn(&Link) -> Option<Destination>,
    /// The new path of a folder that a base names.
    pub folder: &'a dyn Fn(&str) -> Option<String>,
}

/// None if no link changes.
pub fn file(kind: Kind, bytes: &[u8], relinking: &Relinking) -> Result<Option<Rewritten>, String> {
    let view = View::new(bytes);
    let (splices, count) = match kind {
        Kind::Canvas => relinking.in_canvas(&view.text)?,
        Kind::Base => relinking
            .in_base(&view.text, 0..view.text.len())
            .map(|splices| {
                let count = splices.len();
                (splices, count)
            })?,
        _ => {
            let (text, count) = relinking.in_markdown(&view.text)?;
            (
                narrowed(
                    &view.text,
                    &Splice {
                        range: 0..view.text.len(),
                        text,
                    },
                ),
                count,
            )
        }
    };
    Rewritten::new(&view, &splices, count)
}

impl Relinking<'_> {
    /// The new text, and how many links changed.
    pub fn in_markdown(&self, markdown: &str) -> Result<(String, usize), String> {
        let note = Structure::parse(markdown);
        let mut links = Vec::from_iter(note.all_links().filter(|link| !link.is_in_value));
        links.sort_by_key(|link| link.target.start);
        let (mut splices, paths, mut count) = self.in_links(markdown, &links, note.body)?;
        for fence in note.fences.iter().filter(|fence| fence.language == "base") {
            let references = self.in_base(markdown, fence.whole.clone())?;
            count += references.len();
            splices.extend(references);
        }
        splices.sort_by_key(|splice| splice.range.start);
        let mut after = spliced(markdown, &splices);
        if count > 0 {
            let is_valid = |text: &str| {
                FrontMatter::find(text).is_none_or(|front| parse(&text[front.yaml]).is_ok())
            };
            if is_valid(markdown) && !is_valid(&after) {
                return Err(
                    "the new name would break the YAML of a property that links to it".into(),
                );
            }
            let parsed = Structure::parse(&after);
            let mut links = Vec::from_iter(parsed.all_links().filter(|link| !link.is_in_value));
            links.sort_by_key(|link| link.target.start);
            if !links.iter().map(|link| &link.path).eq(&paths) {
                return Err("a link with the new name would not read as that link".into());
            }
        }
        if note.links.iter().any(|link| link.is_in_value) {
            for property in &Structure::parse(&after).properties {
                count += self.in_property(&mut after, property)?;
            }
        }
        Ok((after, count))
    }

    /// The splices, the path of each link after them, and how many links they change.
    fn in_links(
        &self,
        text: &str,
        links: &[&Link],
        body: usize,
    ) -> Result<(Vec<Splice>, Vec<String>, usize), String> {
        let (mut splices, mut paths, mut count) = (Vec::new(), Vec::new(), 0);
        for &link in links {
            let Some(Destination {
                path,
                fragment,
                place,
            }) = (self.destination)(link)
            else {
                paths.push(link.path.clone());
                continue;
            };
            let (path, before, in_front) = (
                composed(&path).into_owned(),
                splices.len(),
                link.whole.start < body,
            );
            let mut write = |range: Range<usize>, new: String| {
                splices.extend((new != text[range.clone()]).then_some(Splice { range, text: new }));
            };
            if path != link.path || place != link.target {
                write(place, written(text, link, &path, in_front)?);
            }
            if let Some((fragment, place)) = fragment.zip(link.fragment_place(text)) {
                let steps = fragment
                    .split('#')
                    .map(|step| written(text, link, step, in_front));
                write(place, steps.collect::<Result<Vec<_>, _>>()?.join("#"));
            }
            count += usize::from(splices.len() > before);
            paths.push(path);
        }
        Ok((splices, paths, count))
    }

    /// Changes the links that the YAML folds or escapes, and bare paths.
    fn in_property(&self, note: &mut String, property: &Property) -> Result<usize, String> {
        let Some(FrontMatter { yaml, .. }) = FrontMatter::find(note) else {
            return Ok(0);
        };
        let (mut values, mut count) = (property.values.clone(), 0);
        for value in &mut values {
            let mut links = value_links::in_value(value);
            links.retain(|link| !value_links::is_plain(value, link, &note[yaml.clone()]));
            links.sort_by_key(|link| link.target.start);
            let (splices, _, changed) = self.in_links(value, &Vec::from_iter(&links), 0)?;
            (*value, count) = (spliced(value, &splices), count + changed);
        }
        if count == 0 {
            return Ok(0);
        }
        // Where the value is written as it is, nothing else of the property need change.
        let properties = parse(&note[yaml.clone()]).unwrap_or_default();
        let next = properties
            .iter()
            .find(|other| other.line > property.line)
            .map_or(usize::MAX, |next| next.line);
        let in_place = |(number, line): (usize, &str)| {
            let pairs = property
                .values
                .iter()
                .zip(&values)
                .filter(|_| (property.line..next).contains(&number));
            let mut changed = pairs.filter(|(old, new)| old != new && line.contains(*old));
            changed
                .next()
                .map_or_else(|| line.to_owned(), |(old, new)| line.replace(old, new))
        };
        let lines = String::from_iter(
            note[yaml.clone()]
                .split_inclusive('\n')
                .enumerate()
                .map(in_place),
        );
        let is_right = |all: Vec<Property>| {
            all.len() == properties.len()
                && all
                    .iter()
                    .any(|one| one.key == property.key && one.values == values)
        };
        if parse(&lines).is_ok_and(is_right) {
            note.replace_range(yaml, &lines);
            return Ok(count);
        }
        let value: Value = match (property.shape, &property.nested) {
            (_, Some(_)) => {
                return Err(format!(
                    "the link in the property {:?} is written in a way that cannot be changed",
                    property.key
                ));
            }
            (Shape::List, _) => values.into(),
            _ => values.pop().into(),
        };
        *note = with_property(note, &property.key, &value)?;
        Ok(count)
    }

    fn in_canvas(&self, json: &str) -> Result<(Vec<Splice>, usize), String> {
        let (mut splices, mut count) = (Vec::new(), 0);
        // A canvas that cannot be read has no links to fix, and the index names it in its notice.
        for field in canvas::fields(json).unwrap_or_default() {
            match &field.role {
                Role::Markdown => {
                    let (text, links) = self.in_markdown(&field.value)?;
                    splices.extend((links > 0).then(|| field.replaced(&text)));
                    count += links;
                }
                Role::File { subpath_place, .. } => {
                    let mut link = field.links().remove(0);
                    link.kind = LinkKind::Path;
                    let Some(to) = (self.destination)(&link) else {
                        continue;
                    };
                    let path = composed(to.path.trim_start_matches('/'));
                    let subpath = to.fragment.zip(subpath_place.clone());
                    let subpath = subpath.map(|(fragment, range)| Splice {
                        range,
                        text: Value::from(format!("#{fragment}")).to_string(),
                    });
                    let own = (path != field.value).then(|| field.replaced(&path));
                    count += usize::from(own.is_some() || subpath.is_some());
                    splices.extend(own.into_iter().chain(subpath));
                }
                Role::Plain => {}
            }
        }
        splices.sort_by_key(|splice| splice.range.start);
        Ok((splices, count))
    }

    fn in_base(&self, text: &str, within: Range<usize>) -> Result<Vec<Splice>, String> {
        references::renamed(text, within, |reference, name| match reference {
            Reference::Folder => (self.folder)(name),
            Reference::File => {
                let (path, fragment) = name.split_once('#').unwrap_or((name, ""));
                let to = (self.destination)(&Link::wiki(path, fragment))?;
                let fragment = to.fragment.as_deref().unwrap_or(fragment);
                Some(format!(
                    "{}{}{fragment}",
                    to.path,
                    if fragment.is_empty() { "" } else { "#" }
                ))
            }
            Reference::Tag => None,
        })
    }
}

/// `path` with the escapes that its place in `note` calls for.
fn written(note: &str, link: &Link, path: &str, in_front_matter: bool) -> Result<String, String> {
    if link.kind == LinkKind::Path {
        return Ok(path.to_owned());
    }
    if link.kind == LinkKind::Tag {
        return Ok(if is_tag(path) {
            path.to_owned()
        } else {
            format!("[[{path}]]")
        });
    }
    if link.kind == LinkKind::Wiki {
        if let Some(c) = path.chars().find(|c| "#|[]`\n".contains(*c)) {
            return Err(format!("a wikilink cannot hold the {c:?} in {path:?}"));
        }
        let is_single_quoted = in_front_matter && note[..link.whole.start].ends_with('\'');
        return Ok(if is_single_quoted {
            path.replace('\'', "''")
        } else {
            path.to_owned()
        });
    }
    let old = &note[link.target.clone()];
    let escapes_letters = old.is_ascii() && !link.path.is_ascii();
    let mut text = String::new();
    for c in path.chars() {
        let is_special = "%#?<>\\:&|`\"[]".contains(c)
            || c.is_control()
            || (c == '\'' && (in_front_matter || link.kind == LinkKind::Html));
        let ends_destination =
            link.kind == LinkKind::Markdown && (c.is_whitespace() || "()".contains(c));
        if is_special || ends_destination || (escapes_letters && !c.is_ascii()) {
            text.extend(
                c.encode_utf8(&mut [0; 4])
                    .bytes()
                    .map(percent_encoding::percent_encode_byte),
            );
        } else {
            text.push(c);
        }
    }
    Ok(text)
}
