//! An open file, and reading it as a WASI stream.

use bytes::Bytes;
use cap_std::fs::{File, Metadata};
use std::{io, sync::Arc};
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

const MOST_AT_ONCE: u64 = 1 << 20;

pub struct OpenFile {
    file: std::fs::File,
    /// It may grow after it was opened.
    size_limit: u64,
    _share: Arc<()>,
}

impl OpenFile {
    pub fn new(file: File, size_limit: u64, share: Arc<()>) -> Arc<Self> {
        Arc::new(Self {
            file: file.into_std(),
            size_limit,
            _share: share,
        })
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        Metadata::from_file(&self.file)
    }

    /// Some of the bytes that were asked for, and whether the file has ended.
    pub fn read(&self, length: u64, offset: u64) -> io::Result<(Vec<u8>, bool)> {
        let mut bytes = vec![0; length.min(MOST_AT_ONCE) as usize];
        let count = crate::platform::read_at(&self.file, &mut bytes, offset)?;
        if count > 0 && offset + count as u64 > self.size_limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        bytes.truncate(count);
        Ok((bytes, count == 0 && length > 0))
    }
}

/// It blocks. Opening the file took the run off the event loop.
pub struct FileStream {
    pub file: Arc<OpenFile>,
    pub offset: u64,
}

#[wasmtime_wasi::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}

impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let read = self.file.read(size as u64, self.offset);
        let (bytes, has_ended) =
            read.map_err(|error| StreamError::LastOperationFailed(error.into()))?;
        self.offset += bytes.len() as u64;
        if has_ended {
            Err(StreamError::Closed)
        } else {
            Ok(bytes.into())
        }
    }
}
