//! The streams of an HWP 5 file, deciphered and inflated.

use std::io::{Cursor, Read};

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, KeyInit};
use cfb::CompoundFile;
use flate2::read::DeflateDecoder;

use crate::archive::{MAX_IN_MEMORY, unpack_limit};
use crate::unreadable::{Result, Unreadable};

const COMPRESSED: u32 = 1 << 0;
const PASSWORD: u32 = 1 << 1;
/// Anyone may read it, but not edit it. Public bodies publish their notices so.
const FOR_DISTRIBUTION: u32 = 1 << 2;
const DRM_OR_CERTIFICATE: u32 = 1 << 4 | 1 << 8 | 1 << 10;

pub struct Streams<'b> {
    file: CompoundFile<Cursor<&'b [u8]>>,
    flags: u32,
    limit: u64,
    unpacked: u64,
}

impl<'b> Streams<'b> {
    pub fn open(bytes: &'b [u8]) -> Result<Self> {
        let mut streams = Self {
            file: CompoundFile::open(Cursor::new(bytes)).map_err(Unreadable::damaged)?,
            flags: 0,
            limit: unpack_limit(bytes.len()).min(MAX_IN_MEMORY),
            unpacked: 0,
        };
        let header = streams.raw("FileHeader")?;
        let flags = header.get(36..).and_then(<[u8]>::first_chunk);
        streams.flags = u32::from_le_bytes(
            *flags.ok_or_else(|| Unreadable::damaged("its header is cut short"))?,
        );
        match streams.flags {
            flags if flags & PASSWORD != 0 => Err(Unreadable::Password),
            flags if flags & DRM_OR_CERTIFICATE != 0 => Err(Unreadable::Protected),
            _ => Ok(streams),
        }
    }

    /// The styles and shapes that the sections refer to.
    pub fn info(&mut self) -> Result<Vec<u8>> {
        let raw = self.raw("DocInfo")?;
        self.inflate(raw)
    }

    /// None after the last.
    pub fn section(&mut self, number: usize) -> Result<Option<Vec<u8>>> {
        let is_ciphered = self.flags & FOR_DISTRIBUTION != 0;
        let folder = if is_ciphered { "ViewText" } else { "BodyText" };
        let path = format!("{folder}/Section{number}");
        if number > 0 && !self.file.is_stream(&path) {
            return Ok(None);
        }
        let mut raw = self.raw(&path)?;
        if is_ciphered {
            raw = decipher(&raw).ok_or_else(|| Unreadable::damaged("a section is cut short"))?;
        }
        self.inflate(raw).map(Some)
    }

    fn raw(&mut self, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let stream = self.file.open_stream(path);
        let read = stream.and_then(|stream| stream.take(self.limit).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(Unreadable::damaged)
    }

    fn inflate(&mut self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        if self.flags & COMPRESSED != 0 {
            let packed = std::mem::take(&mut bytes);
            let mut decoder = DeflateDecoder::new(&*packed).take(self.limit - self.unpacked + 1);
            decoder
                .read_to_end(&mut bytes)
                .map_err(Unreadable::damaged)?;
        }
        self.unpacked += bytes.len() as u64;
        match self.unpacked > self.limit {
            true => Err(Unreadable::UnpacksTooLarge(self.limit)),
            false => Ok(bytes),
        }
    }
}

/// As Hancom's specification for distributed documents has it: the first record holds the key, under
/// a mask from the C library's `rand`, whose seed it starts with.
fn decipher(stream: &[u8]) -> Option<Vec<u8>> {
    let (record, rest) = stream.get(4..)?.split_first_chunk::<256>()?;
    let mut state = u32::from_le_bytes(*record.first_chunk()?);
    let start = 4 + (state & 0xf) as usize;
    let mut rand = || {
        state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
        (state >> 16) as u8
    };
    let runs =
        std::iter::repeat_with(|| std::iter::repeat_n(rand(), usize::from(rand() & 0xf) + 1));
    let unmasked = record
        .iter()
        .zip(runs.flatten())
        .map(|(byte, mask)| byte ^ mask);
    let key: Vec<u8> = unmasked.skip(start).take(16).collect();
    let cipher = Aes128::new_from_slice(&key).ok()?;
    let mut plain = rest.to_vec();
    cipher.decrypt_blocks(aes::Block::slice_as_chunks_mut(&mut plain).0);
    Some(plain)
}
