//! The exports in a ZIP archive, which is never held in memory.

use std::io::Read;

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

/// Those that may be exports, in the order in which they are stored.
fn members(zip: &mut ZipArchive<Ranges>) -> Vec<Member> {
    let count = zip.len();
    let member = |index| {
        let own = zip.by_index_raw(index).ok()?;
        let name = own.name().ok()?.replace('\\', "/");
        let extension = name
            .rsplit('/')
            .next()?
            .rsplit_once('.')
            .map(|(_, end)| end.to_lowercase());
        let may_be_export =
            extension.is_none_or(|end| EXTENSIONS.contains(&&*end)) || name.contains("/cur/");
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

fn kind(zip: &mut ZipArchive<Ranges>, member: &Member) -> Result<Option<Kind>, ZipError> {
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
        if !matches!(kind(&mut zip, &member), Ok(Some(_))) {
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
    let (mut documents, mut unpacked, mut is_export) = (Vec::new(), 0_u64, false);
    let is_wanted = |one: &Member| {
        part.is_none_or(|part| {
            (part.offset..part.offset + part.length).contains(&one.stored.offset)
        })
    };
    for member in members(&mut zip).into_iter().filter(is_wanted) {
        let kind = match kind(&mut zip, &member) {
            Ok(Some(kind)) => kind,
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                return Err(Unreadable::Password.into());
            }
            _ => continue,
        };
        (unpacked, is_export) = (unpacked.saturating_add(member.size), true);
        if unpacked > limit {
            return Err(Unreadable::UnpacksTooLarge(limit).into());
        }
        let own = read_member(&mut zip, &member, kind).unwrap_or_else(|error| {
            let mut lost = Parsed::default();
            lost.warn(format!("{}: {error}", member.name));
            vec![lost]
        });
        documents.extend(own.into_iter().map(|mut parsed| {
            parsed.name = Some(
                parsed
                    .name
                    .iter()
                    .fold(member.name.clone(), |path, name| format!("{path}/{name}")),
            );
            parsed
        }));
    }
    is_export.then_some(documents).ok_or_else(unrecognised)
}

fn read_member(zip: &mut ZipArchive<Ranges>, member: &Member, kind: Kind) -> Result<Vec<Parsed>> {
    if kind == Kind::Conversations {
        return kind.read(
            &member.name,
            zip.by_index(member.index).map_err(Unreadable::damaged)?,
            &mut |_| None,
        );
    }
    let mut bytes_of = |index: usize| {
        let mut own = zip.by_index(index).map_err(Unreadable::damaged)?;
        if own.size() > MAX_IN_MEMORY {
            return Err(Error::too_large(
                "it is too large to read inside an archive. Unzip it",
            ));
        }
        let mut bytes = Vec::with_capacity(own.size() as usize);
        own.read_to_end(&mut bytes).map_err(Unreadable::damaged)?;
        Ok(bytes)
    };
    let bytes = bytes_of(member.index)?;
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
