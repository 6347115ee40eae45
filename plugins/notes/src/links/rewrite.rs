//! Rewrites the links that a move would break or lead elsewhere.

use super::{Files, Route, is_dotted, normalized};
use crate::ids::{file_name, folder, id, stem};
use crate::markdown::front_matter::{FrontMatter, parse};
use crate::markdown::{Link, LinkKind, Structure};
use crate::text::{Splice, View, composed, spliced};

/// One note's move, with the vault before and after it.
pub struct Move<'a> {
    from: &'a str,
    to: &'a str,
    before: &'a Files,
    after: Files,
    /// Part of the vault is out of sight, so no name is known to be unique.
    narrowed: bool,
}

pub struct Relinked {
    pub bytes: Vec<u8>,
    pub links: usize,
}

impl<'a> Move<'a> {
    pub fn new(files: &'a Files, from: &'a str, to: &'a str, narrowed: bool) -> Self {
        let mut after = files.clone();
        after.remove(from);
        after.add(to.to_owned());
        Self {
            from,
            to,
            before: files,
            after,
            narrowed,
        }
    }

    /// The note that was at `source` before the move, with its links fixed. None if none changes.
    pub fn relink(&self, source: &str, bytes: &[u8]) -> Result<Option<Relinked>, String> {
        let view = View::new(bytes);
        let note = Structure::parse(&view.text);
        let (mut splices, mut paths) = (Vec::new(), Vec::new());
        for parsed in &note.links {
            let literal = self.before.literal(source, parsed);
            let link = literal.as_ref().unwrap_or(parsed);
            let Some(path) = self
                .new_path(source, link)
                .map(|path| composed(&path).into_owned())
            else {
                paths.push(parsed.path.clone());
                continue;
            };
            let text = written(&view.text, link, &path, link.whole.start < note.body)?;
            if text != view.text[link.target.clone()] {
                splices.push(Splice {
                    range: link.target.clone(),
                    text,
                });
            }
            paths.push(path);
        }
        if splices.is_empty() {
            return Ok(None);
        }
        let after = spliced(&view.text, &splices);
        let is_valid = |text: &str| {
            FrontMatter::find(text).is_none_or(|front| parse(&text[front.yaml]).is_ok())
        };
        if is_valid(&view.text) && !is_valid(&after) {
            return Err("the new name would break the YAML of a property that links to it".into());
        }
        if !Structure::parse(&after)
            .links
            .iter()
            .map(|link| &link.path)
            .eq(&paths)
        {
            return Err("a link with the new name would not read as that link".into());
        }
        Ok(Some(Relinked {
            bytes: view.splice(&splices)?,
            links: splices.len(),
        }))
    }

    fn moved<'p>(&'p self, path: &'p str) -> &'p str {
        if path == self.from { self.to } else { path }
    }

    /// The path that `link` needs after the move, in the style that it had.
    fn new_path(&self, source: &str, link: &Link) -> Option<String> {
        let (home, is_wiki) = (self.moved(source), link.kind == LinkKind::Wiki);
        let Some((target, route)) = self.before.resolve(source, link) else {
            // It may lead to a folder, out of the vault or out of sight, and should still do so.
            let is_relative = !is_wiki
                && !link.may_be_prose
                && !link.path.starts_with(['/', '~', '{', '$'])
                && !link.path.starts_with("www.");
            let is_path = is_dotted(&link.path) || is_relative;
            let slash = if link.path.ends_with('/') { "/" } else { "" };
            return (is_path && folder(home) != folder(source)).then(|| {
                let way = relative(folder(home), &normalized(folder(source), &link.path));
                dotted(way, is_wiki).trim_end_matches('/').to_owned() + slash
            });
        };
        let follows_move = target == self.from;
        let target = self.moved(target);
        let leads_there = |path: &str| {
            let found = self.after.resolve(home, &link.with_path(path));
            found
                .filter(|(file, _)| *file == target)
                .map(|(_, route)| route)
        };
        let is_unique = self.after.namesakes(target).len() == 1 && !self.narrowed;
        let is_respelled = follows_move && file_name(self.from) != file_name(self.to);
        // Other programs read a Markdown link only as a path, so it must keep its route.
        let holds = leads_there(&link.path).is_some_and(|now| {
            now == route
                || (is_wiki
                    && (is_unique || self.before.namesakes(target).len() > 1 && !follows_move))
        });
        if holds && !is_respelled {
            return None;
        }
        let spelled = if stem(&link.path).is_some() {
            target
        } else {
            id(target)
        };
        let from_home = relative(folder(home), spelled);
        let preferred = if link.path.starts_with('/') {
            format!("/{spelled}")
        } else if is_dotted(&link.path) {
            dotted(from_home.clone(), is_wiki || link.path.starts_with("./"))
        } else if route == Route::Relative && !is_wiki {
            from_home.clone()
        } else if !link.path.contains('/') && is_unique {
            file_name(spelled).to_owned()
        } else {
            spelled.to_owned()
        };
        Some(if leads_there(&preferred).is_some() {
            preferred
        } else {
            dotted(relative(folder(home), target), true)
        })
    }
}

fn dotted(path: String, wanted: bool) -> String {
    if wanted && !is_dotted(&path) || path.is_empty() {
        format!("./{path}")
    } else {
        path
    }
}

/// The way from `folder` to `path`.
fn relative(folder: &str, path: &str) -> String {
    let from: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    let to: Vec<&str> = path.split('/').collect();
    let shared = from
        .iter()
        .zip(&to[..to.len() - 1])
        .take_while(|(a, b)| a == b)
        .count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

/// `path` with the escapes that its place in `note` calls for.
fn written(note: &str, link: &Link, path: &str, in_front_matter: bool) -> Result<String, String> {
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
        let is_special =
            "%#?<>\\:&|`\"[]".contains(c) || c.is_control() || (in_front_matter && c == '\'');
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
