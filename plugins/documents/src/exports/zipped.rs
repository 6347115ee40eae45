//! The exports in a ZIP archive, which is never held in memory.

use std::io::{Cursor, Read, Seek};

use notedock_sdk::syncing::Part;
use notedock_sdk::{Error, Result};
use zip::ZipArchive;
use zip::result::ZipError;

use super::{HEAD, Kind, unrecognised};
use crate::archive::{MAX_IN_MEMORY, unpack_limit};
use crate::parsed::Parsed;
use crate::ranges::Ranges;
use crate::unreadable::Unreadable;

/// A part unpacks to about this much.
const PART_SIZE: u64 = 4 << 20;
const EXTENSIONS: [&str; 7] = ["eml", "mbox", "json", "txt", "csv", "md", "html"];

struct Member {
    index: usize,
    name: String,
    stored: Part,
    size: u64,
}

/// Notion's download is an archive of archives, such as `Export-…-Part-1.zip`.
fn is_volume(name: &str) -> bool {
    name.ends_with(".zip") && name.contains("-Part-")
}

/// Those that may be exports, in the order in which they are stored.
fn members(zip: &mut ZipArchive<impl Read + Seek>) -> Vec<Member> {
    let count = zip.len();
    let member = |index| {
        let own = zip.by_index_raw(index).ok()?;
        let name = own.name().ok()?.replace('\\', "/");
        let extension = name
            .rsplit('/')
            .next()?
            .rsplit_once('.')
            .map(|(_, end)| end.to_lowercase());
        let may_be_export = extension.is_none_or(|end| EXTENSIONS.contains(&&*end))
            || name.contains("/cur/")
            || is_volume(&name);
        let length = own
            .data_start()?
            .checked_add(own.compressed_size())?
            .checked_sub(own.header_start())?;
        let stored = Part {
            offset: own.header_start(),
            length,
        };
        (may_be_export && own.size() > 0 && !name.starts_with("__MACOSX/")).then(|| Member {
            index,
            name,
            stored,
            size: own.size(),
        })
    };
    let mut all = Vec::from_iter((0..count).filter_map(member));
    all.sort_by_key(|one| one.stored.offset);
    all
}

fn kind(zip: &mut ZipArchive<impl Read + Seek>, member: &Member) -> Result<Option<Kind>, ZipError> {
    let mut head = Vec::new();
    zip.by_index(member.index)?
        .take(HEAD as u64)
        .read_to_end(&mut head)?;
    Ok(Kind::of(&member.name, &head))
}

/// With no parts, `read` says what is wrong.
pub fn split(ranges: Ranges) -> Vec<Part> {
    let Ok(mut zip) = ZipArchive::new(ranges) else {
        return Vec::new();
    };
    let (mut parts, mut size) = (Vec::<Part>::new(), 0_u64);
    for member in members(&mut zip) {
        if !is_volume(&member.name) && !matches!(kind(&mut zip, &member), Ok(Some(_))) {
            continue;
        }
        size = size.saturating_add(member.size);
        match parts.last_mut().filter(|_| size <= PART_SIZE) {
            Some(last) => last.length = member.stored.offset + member.stored.length - last.offset,
            None => {
                parts.push(member.stored);
                size = member.size;
            }
        }
    }
    parts
}

pub fn read(ranges: Ranges, part: Option<Part>) -> Result<Vec<Parsed>> {
    let limit = unpack_limit(usize::try_from(ranges.size).unwrap_or(usize::MAX));
    let mut zip = ZipArchive::new(ranges).map_err(|_| unrecognised())?;
    let mut wanted = members(&mut zip);
    wanted.retain(|one| {
        part.is_none_or(|part| {
            (part.offset..part.offset + part.length).contains(&one.stored.offset)
        })
    });
    let (volumes, files): (Vec<_>, _) = wanted.into_iter().partition(|one| is_volume(&one.name));
    let mut reading = Reading {
        limit,
        ..Reading::default()
    };
    reading.add(&mut zip, "", files)?;
    for volume in volumes {
        reading.count(&volume)?;
        let bytes = Cursor::new(bytes_of(&mut zip, &volume)?);
        let mut inner = ZipArchive::new(bytes).map_err(Unreadable::damaged)?;
        let files = members(&mut inner);
        reading.add(&mut inner, &format!("{}/", volume.name), files)?;
    }
    (reading.unpacked > 0)
        .then_some(reading.documents)
        .ok_or_else(unrecognised)
}

#[derive(Default)]
struct Reading {
    documents: Vec<Parsed>,
    unpacked: u64,
    limit: u64,
}

impl Reading {
    fn count(&mut self, member: &Member) -> Result<(), Unreadable> {
        self.unpacked = self.unpacked.saturating_add(member.size);
        match self.unpacked > self.limit {
            true => Err(Unreadable::UnpacksTooLarge(self.limit)),
            false => Ok(()),
        }
    }

    fn add(
        &mut self,
        zip: &mut ZipArchive<impl Read + Seek>,
        folder: &str,
        members: Vec<Member>,
    ) -> Result<()> {
        for member in members {
            let kind = match kind(zip, &member) {
                Ok(Some(kind)) => kind,
                Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                    return Err(Unreadable::Password.into());
                }
                _ => continue,
            };
            self.count(&member)?;
            let own = read_member(zip, &member, kind).unwrap_or_else(|error| {
                let mut lost = Parsed::default();
                lost.warn(format!("{}: {error}", member.name));
                vec![lost]
            });
            self.documents.extend(own.into_iter().map(|mut parsed| {
                let inner = parsed.name.map_or(String::new(), |name| format!("/{name}"));
                parsed.name = Some(format!("{folder}{}{inner}", member.name));
                parsed
            }));
        }
        Ok(())
    }
}

fn bytes_of(zip: &mut ZipArchive<impl Read + Seek>, member: &Member) -> Result<Vec<u8>> {
    if member.size > MAX_IN_MEMORY {
        return Err(Error::too_large(
            "it is too large to read inside an archive. Unzip it",
        ));
    }
    let mut bytes = Vec::with_capacity(member.size as usize);
    let own = zip.by_index(member.index).map_err(Unreadable::damaged)?;
    own.take(member.size + 1)
        .read_to_end(&mut bytes)
        .map_err(Unreadable::damaged)?;
    Ok(bytes)
}

fn read_member(
    zip: &mut ZipArchive<impl Read + Seek>,
    member: &Member,
    kind: Kind,
) -> Result<Vec<Parsed>> {
    if kind == Kind::Conversations {
        return kind.read(
            &member.name,
            zip.by_index(member.index).map_err(Unreadable::damaged)?,
            &mut |_| None,
        );
    }
    let bytes = bytes_of(zip, member)?;
    let mut neighbour = |path: &str| {
        let mut bytes = Vec::new();
        zip.by_name(path)
            .ok()?
            .take(MAX_IN_MEMORY)
            .read_to_end(&mut bytes)
            .ok()
            .map(|_| bytes)
    };
    kind.read(&member.name, &*bytes, &mut neighbour)
}
