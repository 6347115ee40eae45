//! Mail, chats and what services export. Each is told by its contents, and may lie in a ZIP archive.
//!
//! [`Kind`] recognises a file by its name and its first bytes. `mailbox` and `zipped` split the large ones
//! into parts. The other modules each read one format, and `chat` writes what the chats have in common.

mod assistants;
mod chat;
mod kakao;
mod mail;
mod mailbox;
mod notion;
mod slack;
mod zipped;

use std::io::{BufRead, Read};

use notedock_sdk::source::Item;
use notedock_sdk::syncing::Part;
use notedock_sdk::{Error, Result};

use crate::archive::MAX_IN_MEMORY;
use crate::parsed::Parsed;
use crate::ranges::Ranges;
use crate::unreadable::Unreadable;

/// The files that may be exports, beside those of the other formats. Thunderbird's folders have no
/// extension, and a Maildir's messages lie in `cur` and `new`.
pub const NAMES: [&str; 9] = [
    "eml",
    "mbox",
    "mbx",
    "json",
    "zip",
    "",
    "cur/",
    "new/",
    notion::MARKDOWN_PAGES,
];
/// How much of a file's start tells its kind.
const HEAD: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Message,
    Mailbox,
    Kakao,
    Slack,
    Conversations,
    NotionPage,
}

/// Reads another file of the same folder or archive, by its path.
type Neighbours<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

impl Kind {
    fn of(path: &str, head: &[u8]) -> Option<Self> {
        let head = &head[..head.len().min(HEAD)];
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let is_document = name
            .rsplit_once('.')
            .is_some_and(|(_, end)| crate::Format::of(end).is_some());
        Some(match () {
            () if notion::is_page(&name) => Self::NotionPage,
            () if name.ends_with(".json") && slack::is_day(&name, head) => Self::Slack,
            () if name.ends_with(".json") && assistants::are_conversations(&name, head) => {
                Self::Conversations
            }
            () if [".txt", ".csv", ".eml"]
                .iter()
                .any(|end| name.ends_with(end))
                && kakao::is_export(head) =>
            {
                Self::Kakao
            }
            () if is_document => return None,
            () if mailbox::starts_message(head) => Self::Mailbox,
            () if mail::is_message(head) || name.ends_with(".eml") => Self::Message,
            () => return None,
        })
    }

    fn read(self, path: &str, input: impl Read, neighbours: Neighbours<'_>) -> Result<Vec<Parsed>> {
        if self == Self::Conversations {
            return Ok(assistants::read(input)?);
        }
        let mut bytes = Vec::new();
        input
            .take(MAX_IN_MEMORY + 1)
            .read_to_end(&mut bytes)
            .map_err(Unreadable::damaged)?;
        if bytes.len() as u64 > MAX_IN_MEMORY {
            return Err(Unreadable::UnpacksTooLarge(MAX_IN_MEMORY).into());
        }
        Ok(match self {
            Self::Message => vec![mail::read(&bytes, None)?],
            Self::Kakao => kakao::read(path, &bytes)?,
            Self::Slack => slack::read(path, &bytes, neighbours)?,
            Self::NotionPage => vec![notion::read(path, &bytes)?],
            _ => {
                let mut all = mailbox::read(&bytes);
                // Some programs start a message's own file with a mailbox's first line.
                if let ([only], true) = (&mut all[..], path.to_lowercase().ends_with(".eml")) {
                    only.name = None;
                }
                all
            }
        })
    }
}

/// The host then counts the file among those whose format is not read.
fn unrecognised() -> Error {
    Error::unsupported("")
}

fn head(ranges: &mut Ranges) -> Result<Vec<u8>> {
    let head = ranges
        .fill_buf()
        .map_err(|error| Error::other(error.to_string()))?;
    Ok(head[..head.len().min(HEAD)].into())
}

fn is_zip(file: &Item) -> bool {
    file.id.to_lowercase().ends_with(".zip")
}

/// For a file whose extension is also that of another format.
pub fn read_if_export(path: &str, bytes: &[u8]) -> Option<Result<Vec<Parsed>>> {
    Some(Kind::of(path, bytes)?.read(path, bytes, &mut |_| None))
}

pub fn split(file: &Item) -> Result<Vec<Part>> {
    let mut ranges = Ranges::open(file)?;
    match Kind::of(&file.id, &head(&mut ranges)?) {
        _ if is_zip(file) => Ok(zipped::split(ranges)),
        Some(Kind::Mailbox) => mailbox::split(&ranges),
        _ => Ok(Vec::new()),
    }
}

/// The whole file, or one of the parts that `split` gave.
pub fn read(file: &Item, part: Option<Part>) -> Result<Vec<Parsed>> {
    let mut ranges = Ranges::open(file)?;
    match part {
        _ if is_zip(file) => zipped::read(ranges, part),
        Some(Part { offset, length }) => Ok(mailbox::read(&ranges.at(offset, length)?)),
        None if ranges.size == 0 => Ok(Vec::new()),
        None => {
            let kind = Kind::of(&file.id, &head(&mut ranges)?).ok_or_else(unrecognised)?;
            kind.read(&file.id, ranges, &mut |path| {
                file.folder().ok()?.read(path).ok()
            })
        }
    }
}
