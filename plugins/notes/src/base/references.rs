//! The tags, folders and files that a base names, so that they can follow a rename.

use std::ops::Range;

use crate::markdown::front_matter::parse;
use crate::text::{Splice, spliced};

#[derive(Clone, Copy, PartialEq)]
pub enum Reference {
    Tag,
    Folder,
    File,
}

/// What the texts after each of these are.
const PLACES: [(&str, Reference); 17] = [
    ("hasTag(", Reference::Tag),
    ("tags.contains(", Reference::Tag),
    ("tags.containsAny(", Reference::Tag),
    ("tags.containsAll(", Reference::Tag),
    ("inFolder(", Reference::Folder),
    ("file.folder ==", Reference::Folder),
    ("file.folder !=", Reference::Folder),
    ("file.folder.startsWith(", Reference::Folder),
    ("file.folder.contains(", Reference::Folder),
    ("file.path.startsWith(", Reference::Folder),
    ("file.path.contains(", Reference::Folder),
    ("link(", Reference::File),
    ("hasLink(", Reference::File),
    ("linksTo(", Reference::File),
    ("file(", Reference::File),
    ("file.path ==", Reference::File),
    ("file.path !=", Reference::File),
];
/// The quotes of an expression's text, as plain, double-quoted and single-quoted YAML write them.
const QUOTES: [&str; 4] = ["\"", "\\\"", "''", "'"];

/// The splices that give each reference in `text[within]` the name that `new_name` has for it.
pub fn renamed(
    text: &str,
    within: Range<usize>,
    new_name: impl Fn(Reference, &str) -> Option<String>,
) -> Result<Vec<Splice>, String> {
    let (base, mut splices) = (&text[within.clone()], Vec::new());
    for (before, reference) in PLACES {
        for (at, _) in base.match_indices(before) {
            let mut rest = base[at + before.len()..].trim_start();
            while let Some(quote) = QUOTES.into_iter().find(|quote| rest.starts_with(quote))
                && let Some((written, after)) = rest[quote.len()..].split_once(quote)
            {
                let name = written.trim_start_matches(['#', '[']);
                let start = base.len() - rest.len() + quote.len() + written.len() - name.len();
                let name = name
                    .trim_end_matches([']', '/'])
                    .split('|')
                    .next()
                    .unwrap_or_default();
                if let Some(new) = new_name(reference, name).filter(|new| new != name) {
                    if new.contains(['"', '\\']) || new.contains('\'') && quote != "\"" {
                        return Err(format!(
                            "a base cannot hold the quotes in {new:?} where it names {name:?}"
                        ));
                    }
                    splices.push(Splice {
                        range: start..start + name.len(),
                        text: new,
                    });
                }
                // Only tags come several at once. The second text of `link` is what it shows.
                let more = after
                    .trim_start()
                    .strip_prefix(',')
                    .filter(|_| reference == Reference::Tag);
                rest = more.unwrap_or_default().trim_start();
            }
        }
    }
    splices.sort_by_key(|splice| splice.range.start);
    if !splices.is_empty() && parse(base).is_ok() && parse(&spliced(base, &splices)).is_err() {
        return Err("the new name would break the YAML of a base that has it".into());
    }
    for Splice { range, .. } in &mut splices {
        *range = within.start + range.start..within.start + range.end;
    }
    Ok(splices)
}
