//! `wasi:filesystem`, read-only, over the same [`ScopedDir`] as `files`.
//!
//! It takes the place of wasmtime-wasi's, which knows nothing of roots, excludes or hidden names.
//! Only that crate's bindings are used, so a handle has its type, and what the handle names has ours.

mod bindings;
mod stream;

use crate::folder::ScopedDir;
use crate::{capability::Imports, folder::fits, text, wit::Error};
use cap_std::fs::Metadata;
use std::sync::Arc;
use stream::OpenFile;
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::{
    FsError, FsResult,
    bindings::filesystem::{
        preopens,
        types::{self, ErrorCode},
    },
};

/// Each holds one of the process's file descriptors, or a folder's whole listing.
const MAX_OPEN: usize = 64;

type Handle = Resource<types::Descriptor>;

#[derive(Clone)]
struct Descriptor {
    need: String,
    /// Relative to the grant, with no link in it.
    path: String,
    /// None for a folder.
    file: Option<Arc<OpenFile>>,
}

struct Listing {
    /// With whether each is a folder.
    names: std::vec::IntoIter<(String, bool)>,
    _share: Arc<()>,
}

/// Call it after wasmtime-wasi's own linking.
pub fn link(linker: &mut Linker<Imports>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    types::add_to_linker::<_, HasSelf<_>>(linker, |imports| imports)?;
    preopens::add_to_linker::<_, HasSelf<_>>(linker, |imports| imports)?;
    linker.allow_shadowing(false);
    Ok(())
}

/// The table checks the type of what it holds at each use.
fn retyped<T: 'static, U: 'static>(handle: &Resource<T>) -> Resource<U> {
    Resource::new_own(handle.rep())
}

impl Descriptor {
    fn join(&self, path: &str) -> FsResult<String> {
        match self.file {
            Some(_) => Err(ErrorCode::NotDirectory.into()),
            None if self.path.is_empty() || path.starts_with('/') => Ok(path.into()),
            None => Ok(format!("{}/{path}", self.path)),
        }
    }
}

impl Imports {
    fn descriptor(&self, handle: &Handle) -> FsResult<Descriptor> {
        Ok(self.table.get::<Descriptor>(&retyped(handle))?.clone())
    }

    fn file(&self, handle: &Handle) -> FsResult<Arc<OpenFile>> {
        Ok(self
            .descriptor(handle)?
            .file
            .ok_or(ErrorCode::IsDirectory)?)
    }

    /// The guest gets only a code, so the reason for a refusal is kept for the call's error.
    fn code(&self, error: Error) -> FsError {
        let code = match error {
            Error::NotFound(_) => return ErrorCode::NoEntry.into(),
            Error::Denied(_) => ErrorCode::Access,
            Error::TooLarge(_) => ErrorCode::FileTooLarge,
            Error::InvalidArgument(_) => ErrorCode::Invalid,
            _ => ErrorCode::Io,
        };
        self.refuse(code, error.into_text())
    }

    fn refuse(&self, code: ErrorCode, why: String) -> FsError {
        self.call.note_error(&Error::Denied(why));
        code.into()
    }

    /// `path` is relative to the descriptor.
    fn refuse_change<T>(&self, handle: &Handle, path: &str) -> FsResult<T> {
        let path = format!("{}/{path}", self.descriptor(handle)?.path);
        let path = text::clip(path.trim_matches('/'), 200);
        Err(self.refuse(
            ErrorCode::ReadOnly,
            format!("cannot change `{path}`: through wasi:filesystem, folders are read-only."),
        ))
    }

    async fn in_folder<T>(
        &mut self,
        need: &str,
        work: impl FnOnce(&ScopedDir) -> Result<T, Error>,
    ) -> FsResult<T> {
        let folder = self.open_folder(need).await;
        folder
            .and_then(|folder| work(&folder.0.0))
            .map_err(|error| self.code(error))
    }

    fn share(&self) -> FsResult<Arc<()>> {
        match Arc::strong_count(&self.open_files) > MAX_OPEN {
            true => Err(self.refuse(
                ErrorCode::Quota,
                format!("{MAX_OPEN} files are open already, which is the most."),
            )),
            false => Ok(self.open_files.clone()),
        }
    }

    /// Of what is at `path`, or with none, of the descriptor itself.
    async fn metadata(&mut self, handle: &Handle, path: Option<&str>) -> FsResult<Metadata> {
        let from = self.descriptor(handle)?;
        if let (Some(file), None) = (&from.file, path) {
            return Ok(file.metadata()?);
        }
        let path = from.join(path.unwrap_or_default())?;
        self.in_folder(&from.need, |scoped| Ok(scoped.find(&path)?.1))
            .await
    }

    async fn open_descriptor(
        &mut self,
        handle: &Handle,
        path: &str,
        must_be_folder: bool,
    ) -> FsResult<Handle> {
        let (from, limit) = (self.descriptor(handle)?, self.call.limits.file_size);
        let path = from.join(path)?;
        let (real, metadata) = self
            .in_folder(&from.need, |scoped| scoped.find(&path))
            .await?;
        let file = match metadata.is_dir() {
            true => None,
            false if must_be_folder => return Err(ErrorCode::NotDirectory.into()),
            false => {
                let share = self.share()?;
                let open = |scoped: &ScopedDir| {
                    let (file, metadata) = scoped.open(real.as_str())?;
                    fits(&path, metadata.len(), limit).map(|()| file)
                };
                let file = self.in_folder(&from.need, open).await?;
                self.call.note_read(&from.need, real.as_str());
                Some(OpenFile::new(file, limit, share))
            }
        };
        Ok(retyped(&self.table.push(Descriptor {
            path: real.as_str().into(),
            file,
            ..from
        })?))
    }

    async fn open_listing(&mut self, handle: &Handle) -> FsResult<Listing> {
        let (folder, share) = (self.descriptor(handle)?, self.share()?);
        let path = folder.join("")?;
        let names = self
            .in_folder(&folder.need, |scoped| scoped.list(&path))
            .await?;
        Ok(Listing {
            names: names.into_iter(),
            _share: share,
        })
    }
}
