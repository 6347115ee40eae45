//! How paths, ids and URIs name a note.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;

use crate::text::{composed, shortened};

/// The scheme in the manifest. The operator may show another to clients.
pub const SCHEME: &str = "note";
/// The resources that are not notes.
pub const FIXED: [&str; 3] = ["index", "recent", "tags"];
pub const MARKDOWN_EXTENSIONS: [&str; 2] = ["md", "markdown"];
const LONGEST_ID: usize = 4096;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// `path` without the extension of a note, if it has one.
pub fn stem(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    let is_note = MARKDOWN_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    (is_note && !stem.is_empty() && !stem.ends_with('/')).then_some(stem)
}

/// Whether the file is listed and searched.
pub fn is_note(path: &str) -> bool {
    matches!(kind(path), Kind::Markdown | Kind::Canvas)
        && !path.starts_with(".trash/")
        && !is_backup(path)
}

/// What a file is, by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Markdown,
    Canvas,
    Base,
    Attachment,
}

/// What follows the last dot of a file's name, in lower case.
pub fn extension(path: &str) -> Option<String> {
    let (stem, extension) = file_name(path).rsplit_once('.')?;
    (!stem.is_empty()).then(|| extension.to_ascii_lowercase())
}

/// Whether a name with this extension is surely a file's, and no version, domain or abbreviation.
pub fn is_attachment_type(extension: &str) -> bool {
    "avif bmp gif jpeg jpg png svg webp flac m4a mp3 ogg wav mkv mov mp4 webm pdf epub csv docx hwp hwpx pptx xlsx"
        .split(' ')
        .any(|known| known == extension)
}

/// Whether the file is one of the copies that Logseq keeps of earlier versions.
pub fn is_backup(path: &str) -> bool {
    let is_inside = |(above, rest): (&str, &str)| {
        (above.is_empty() || above.ends_with('/'))
            && (rest.starts_with("bak/") || rest.starts_with("version-files/"))
    };
    path.split_once("logseq/").is_some_and(is_inside)
}

pub fn kind(path: &str) -> Kind {
    if stem(path).is_some() {
        return Kind::Markdown;
    }
    match extension(path).as_deref() {
        Some("canvas") => Kind::Canvas,
        Some("base") => Kind::Base,
        _ => Kind::Attachment,
    }
}

/// Whether the file is read and written as text.
pub fn is_text(path: &str) -> bool {
    kind(path) != Kind::Attachment && !path.starts_with(".trash/")
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// All but the last part of a path.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A name without regard to case or composition.
pub fn key(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfc().flat_map(char::to_lowercase).collect()
    }
}

/// The `key` of `name` as people type it, with plain spaces, quotes and dashes for their look-alikes.
pub fn typed_key(name: &str) -> String {
    key(&notedock_text::as_typed(name))
}

/// A file's name as Obsidian shows it.
pub fn display_name(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The rest of `path`, from its slash on, if it is `top` or lies under it.
pub fn under<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    path.strip_prefix(top)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The key of a path, without the extension of a note.
pub fn path_key(path: &str) -> String {
    key(stem(path).unwrap_or(path))
}

/// The path without `.md`. Other extensions stay, so that no two notes share an id.
pub fn id(path: &str) -> &str {
    path.strip_suffix(".md")
        .filter(|id| kind(id) == Kind::Attachment && check(id).is_ok())
        .unwrap_or(path)
}

/// The file that `id` names when it is taken as it stands.
pub fn path(id: &str) -> String {
    if kind(id) != Kind::Attachment {
        id.to_owned()
    } else {
        format!("{id}.md")
    }
}

pub fn uri(scheme: &str, path: &str) -> String {
    let name = if FIXED.contains(&id(path)) {
        path
    } else {
        id(path)
    };
    format!("{scheme}://{}", utf8_percent_encode(name, ESCAPED))
}

/// What follows `scheme` in `uri`.
pub fn after_scheme<'a>(uri: &'a str, scheme: &str) -> Option<&'a str> {
    let (given, rest) = uri.split_once("://")?;
    given.eq_ignore_ascii_case(scheme).then_some(rest)
}

/// The names that a caller's `id` may stand for, likeliest first. Each stays inside the vault.
pub fn readings(id: &str, scheme: &str) -> Result<Vec<String>, String> {
    if id.len() > LONGEST_ID {
        return Err(format!(
            "the id is longer than {LONGEST_ID} bytes. Give a note's path in the vault"
        ));
    }
    let decoded = |text: &str| {
        percent_decode_str(text)
            .decode_utf8()
            .map_or_else(|_| text.to_owned(), Into::into)
    };
    let before = |text: &str, marks: &[char]| text.split(marks).next().unwrap_or(text).to_owned();
    let trimmed = id.trim();
    let wikilink = trimmed
        .trim_start_matches('!')
        .strip_prefix("[[")
        .and_then(|rest| rest.strip_suffix("]]"));
    let mut names = if let Some(rest) = after_scheme(trimmed, scheme) {
        vec![
            decoded(rest),
            rest.to_owned(),
            decoded(&before(rest, &['#', '?'])),
        ]
    } else if let Some(inside) = wikilink {
        vec![
            before(inside, &['#', '|'])
                .trim_end_matches('\\')
                .trim()
                .to_owned(),
            id.to_owned(),
        ]
    } else if trimmed.contains("://") {
        return Err(format!(
            "{:?} is not in this vault, whose URIs start with {scheme}://",
            shortened(id, 200)
        ));
    } else {
        vec![
            id.to_owned(),
            trimmed.to_owned(),
            trimmed.replace('\\', "/"),
            decoded(trimmed),
        ]
    };
    for name in &mut names {
        *name = name.trim_start_matches("./").to_owned();
    }
    check(&names[0])?;
    let mut readings = Vec::new();
    for name in names {
        if check(&name).is_ok() && !readings.contains(&name) {
            readings.push(name);
        }
    }
    Ok(readings)
}

fn check(name: &str) -> Result<(), String> {
    let has_drive =
        matches!(name.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    let fault = if name.trim().is_empty() {
        "is empty"
    } else if name.starts_with(['/', '\\']) || has_drive {
        "is an absolute path"
    } else if name.split(['/', '\\']).any(|part| part == "..") {
        "leaves its folder with `..`"
    } else if name.split('/').any(|part| part.is_empty() || part == ".") || name.contains('\0') {
        "is not a file's path"
    } else {
        return Ok(());
    };
    Err(format!(
        "the id {:?} {fault}. Give a note's path inside the vault, such as \"work/plan\"",
        shortened(name, 200)
    ))
}

/// The path for a note that is to be called `id`.
pub fn new_path(id: &str, scheme: &str) -> Result<String, String> {
    writable(path(&new_name(id, scheme)?))
}

/// The path for a folder or an attachment that is to be called `id`.
pub fn new_name(id: &str, scheme: &str) -> Result<String, String> {
    writable(composed(&readings(id.trim(), scheme)?[0]).into_owned())
}

fn writable(path: String) -> Result<String, String> {
    if let Some(c) = path.chars().find(|&c| c.is_control() || c == '\\') {
        return Err(format!(
            "a note's name cannot hold {c:?}. Leave it out, and put `/` between folders"
        ));
    }
    if path.split('/').any(|part| part.len() > 255) {
        return Err(
            "a file or folder name cannot be longer than 255 bytes. Choose a shorter id".into(),
        );
    }
    if under(&path, ".trash").is_some() || path.ends_with("/.md") {
        return Err(format!(
            "{path:?} would not be a note. Choose an id outside .trash"
        ));
    }
    Ok(path)
}

/// Logseq keeps the page `a/b` in the file `a___b` or `a%2Fb`.
pub fn page_name(path: &str) -> Option<String> {
    let page = percent_encoding::percent_decode_str(display_name(path))
        .decode_utf8_lossy()
        .replace("___", "/");
    (page.contains('/') && !page.split('/').any(str::is_empty)).then_some(page)
}
