//! The mbox format: messages one after another, each after a line that starts with "From ".

use memchr::memmem;
use notedock_sdk::Result;
use notedock_sdk::syncing::Part;

use super::mail;
use crate::parsed::Parsed;
use crate::ranges::Ranges;

/// A part starts with the first message after each multiple of this, so new mail moves no earlier part.
const PART_SIZE: u64 = 2 << 20;
const WINDOW: u64 = 64 << 10;
/// Holds a message's first line, and the name of the header after it.
const OVERLAP: u64 = 1 << 10;

/// Some writers leave "From " at the start of a line of text as it is, so a header must follow.
pub fn starts_message(bytes: &[u8]) -> bool {
    let Some((first, next)) = first_line(&bytes[..bytes.len().min(OVERLAP as usize / 2)]) else {
        return false;
    };
    let has_time = first
        .windows(3)
        .any(|three| matches!(three, [b'0'..=b'9', b':', b'0'..=b'9']));
    (has_time || matches!(first.trim_ascii(), b"" | b"-")) && mail::header_name(next).is_some()
}

/// What follows "From " on a message's first line, and the message itself. Some exporters repeat that line,
/// with a `>` before it.
fn first_line(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let line_end = |bytes: &[u8]| memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1);
    let bytes = bytes.strip_prefix(b"From ")?;
    let (first, mut rest) = bytes.split_at(line_end(bytes));
    while rest.starts_with(b">From ") {
        rest = &rest[line_end(rest)..];
    }
    Some((first, rest))
}

fn starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(bytes, b"\nFrom ")
        .map(|end| end + 1)
        .filter(|start| starts_message(&bytes[*start..]))
}

pub fn split(file: &Ranges) -> Result<Vec<Part>> {
    let (mut offsets, mut position) = (vec![0], PART_SIZE);
    while position < file.size {
        let window = file.at(position, WINDOW + OVERLAP)?;
        match starts(&window)
            .next()
            .filter(|start| *start as u64 <= WINDOW)
        {
            Some(start) => {
                offsets.push(position + start as u64);
                position = (position + start as u64).next_multiple_of(PART_SIZE);
            }
            None => position += WINDOW,
        }
    }
    offsets.push(file.size);
    Ok(offsets
        .windows(2)
        .map(|two| Part {
            offset: two[0],
            length: two[1] - two[0],
        })
        .collect())
}

pub fn read(bytes: &[u8]) -> Vec<Parsed> {
    let offsets = Vec::from_iter([0].into_iter().chain(starts(bytes)).chain([bytes.len()]));
    let message = |two: &[usize]| {
        let (first, message) = first_line(&bytes[two[0]..two[1]])?;
        let message = unescaped(message.trim_ascii_end());
        if mail::is_expunged(&message) {
            return None;
        }
        let mut parsed = mail::read(&message, Some(first)).unwrap_or_else(|why| {
            let mut lost = Parsed::default();
            lost.warn(format!("one of its messages cannot be read: {why}"));
            lost
        });
        parsed.name = Some(mail::name(&message, &parsed));
        Some(parsed)
    };
    offsets.windows(2).filter_map(message).collect()
}

/// A line of text that starts with "From " is stored with a `>` before it.
fn unescaped(message: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    if memmem::find(message, b">From ").is_none() {
        return message.into();
    }
    let plain = |line: &'_ [u8]| {
        let marks = line.iter().take_while(|byte| **byte == b'>').count();
        line[usize::from(marks > 0 && line[marks..].starts_with(b"From "))..].to_vec()
    };
    message
        .split_inclusive(|byte| *byte == b'\n')
        .flat_map(plain)
        .collect()
}
