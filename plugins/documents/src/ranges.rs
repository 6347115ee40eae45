//! Reads a file of any size, a block at a time.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use notedock_sdk::files::Folder;
use notedock_sdk::source::Item;
use notedock_sdk::{Result, client};

const BLOCK: u32 = 64 << 10;
const BLOCKS_BETWEEN_REPORTS: u32 = 256;

/// Unlike a `BufReader`, it keeps its block through a seek.
pub struct Ranges {
    folder: Folder,
    path: String,
    pub size: u64,
    position: u64,
    block: (u64, Vec<u8>),
    blocks_read: u32,
}

impl Ranges {
    pub fn open(file: &Item) -> Result<Self> {
        let folder = file.folder()?;
        let size = folder.stat(&file.id)?.size;
        Ok(Self {
            folder,
            path: file.id.clone(),
            size,
            position: 0,
            block: (0, Vec::new()),
            blocks_read: 0,
        })
    }

    pub fn at(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        self.folder.read_range(
            &self.path,
            offset,
            u32::try_from(length).unwrap_or(u32::MAX),
        )
    }
}

impl BufRead for Ranges {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !(self.block.0..self.block.0 + self.block.1.len() as u64).contains(&self.position) {
            let bytes = self
                .at(self.position, BLOCK.into())
                .map_err(|error| io::Error::other(error.to_string()))?;
            (self.block, self.blocks_read) = ((self.position, bytes), self.blocks_read + 1);
            if self.blocks_read.is_multiple_of(BLOCKS_BETWEEN_REPORTS) {
                client::progress(self.blocks_read.into(), None, None);
            }
        }
        Ok(&self.block.1[(self.position - self.block.0) as usize..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count as u64;
    }
}

impl Read for Ranges {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for Ranges {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
