//! The `files` import and `wasi:filesystem`: thin glue over a [`ScopedDir`].

mod wasi;
mod write;

pub(super) use wasi::link as link_wasi;

use super::{
    Imports,
    handles::{Handle, Handles},
};
use crate::{
    folder::ScopedDir,
    listing::{FolderSnapshot, walk},
    scope::FolderScope,
    wit::{
        Error,
        files::{ChangeSet, Entry, Expect, Folder, Host, HostFolder, Page},
    },
};
use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};
use wasmtime::{Result, component::Resource};

/// With its listing once that was asked for, and the name of its need.
#[derive(Clone)]
pub struct OpenFolder(Arc<(ScopedDir, OnceLock<Arc<FolderSnapshot>>, String)>);

impl Handle for Folder {
    type Value = OpenFolder;
}

/// A run's folders by need. Handles to one folder share its descriptor.
pub(super) type Opened = HashMap<String, OpenFolder>;

impl Imports {
    async fn open_folder(&mut self, need: &str) -> Result<OpenFolder, Error> {
        self.reach_files().await;
        if !self.folders.contains_key(need) {
            let scoped = (self.call.services.snapshots).open(self.call.scope.folder(need)?)?;
            self.folders.insert(
                need.into(),
                OpenFolder(Arc::new((scoped, OnceLock::new(), need.into()))),
            );
        }
        Ok(self.folders[need].clone())
    }

    fn scoped(&self, folder: &Resource<Folder>) -> Result<&ScopedDir> {
        Ok(&self.table.held(folder)?.0.0)
    }

    fn snapshot(&self, folder: &Resource<Folder>) -> Result<&FolderSnapshot> {
        let (scoped, snapshot, _) = &*self.table.held(folder)?.0;
        Ok(snapshot.get_or_init(|| self.call.services.snapshots.get(&scoped.scope)))
    }

    fn change<T>(
        &self,
        folder: &Resource<Folder>,
        change: impl FnOnce(write::Writer<'_>) -> Result<T, Error>,
    ) -> Result<Result<T, Error>> {
        let ((scoped, _, need), call) = (&*self.table.held(folder)?.0, &self.call);
        self.answer(change(write::Writer { scoped, need, call }))
    }
}

impl Host for Imports {}

impl HostFolder for Imports {
    async fn open(&mut self, need: String) -> Result<Result<Resource<Folder>, Error>> {
        match self.open_folder(&need).await {
            Ok(folder) => Ok(Ok(self.table.hold(folder)?)),
            Err(error) => self.answer(Err(error)),
        }
    }

    async fn narrowed(&mut self, folder: Resource<Folder>) -> Result<bool> {
        Ok(self.scoped(&folder)?.scope.narrowed())
    }

    async fn has_exclusions(&mut self, folder: Resource<Folder>) -> Result<bool> {
        Ok(self.scoped(&folder)?.scope.has_exclusions())
    }

    async fn details_of(
        &mut self,
        folder: Resource<Folder>,
        path: String,
    ) -> Result<Result<crate::wit::files::Details, Error>> {
        self.answer(self.scoped(&folder)?.details(&path))
    }

    async fn walk(
        &mut self,
        folder: Resource<Folder>,
        path: String,
        after: Option<String>,
    ) -> Result<Result<Page, Error>> {
        let (scoped, snapshot, _) = &*self.table.held(&folder)?.0;
        let after = after.as_deref().unwrap_or_default();
        self.answer(
            scoped
                .spelt(&path, FolderScope::folder)
                .and_then(|top| match snapshot.get() {
                    Some(snapshot) if top.as_str().is_empty() => snapshot.page(after),
                    _ => walk::page(scoped, &top, after),
                }),
        )
    }

    async fn stat(
        &mut self,
        folder: Resource<Folder>,
        path: String,
    ) -> Result<Result<Entry, Error>> {
        self.answer(self.scoped(&folder)?.stat(&path))
    }

    async fn read(
        &mut self,
        folder: Resource<Folder>,
        path: String,
    ) -> Result<Result<Vec<u8>, Error>> {
        let (scoped, _, need) = &*self.table.held(&folder)?.0;
        let bytes = scoped.read(&path, self.call.limits.file_size);
        self.answer(bytes.inspect(|_| self.call.note_read(need, &path)))
    }

    async fn read_range(
        &mut self,
        folder: Resource<Folder>,
        path: String,
        offset: u64,
        length: u32,
    ) -> Result<Result<Vec<u8>, Error>> {
        let (scoped, _, need) = &*self.table.held(&folder)?.0;
        let bytes = scoped.read_range(&path, offset, length.into(), self.call.limits.file_size);
        self.answer(bytes.inspect(|_| self.call.note_read(need, &path)))
    }

    async fn write(
        &mut self,
        folder: Resource<Folder>,
        path: String,
        bytes: Vec<u8>,
        expect: Expect,
    ) -> Result<Result<Entry, Error>> {
        self.change(&folder, |writer| writer.write(&path, &bytes, &expect))
    }

    async fn rename(
        &mut self,
        folder: Resource<Folder>,
        path: String,
        to: String,
        expect: Expect,
    ) -> Result<Result<(), Error>> {
        self.change(&folder, |writer| writer.rename(&path, &to, &expect))
    }

    async fn trash(
        &mut self,
        folder: Resource<Folder>,
        path: String,
        expect: Expect,
    ) -> Result<Result<String, Error>> {
        self.change(&folder, |writer| writer.trash(&path, &expect))
    }

    async fn remove_empty_folder(
        &mut self,
        folder: Resource<Folder>,
        path: String,
    ) -> Result<Result<bool, Error>> {
        self.change(&folder, |writer| writer.remove_empty_folder(&path))
    }

    async fn link(&mut self, folder: Resource<Folder>, path: String) -> Result<Option<String>> {
        let scope = &self.scoped(&folder)?.scope;
        let inside = scope.file(&path).ok();
        Ok(inside.and_then(|inside| {
            self.call
                .links()
                .of_file(scope.grant(), inside.as_str(), None)
        }))
    }

    async fn journal(&mut self, folder: Resource<Folder>) -> Result<String> {
        Ok(self.snapshot(&folder)?.name.clone())
    }

    async fn changes(&mut self, folder: Resource<Folder>, since: Option<u64>) -> Result<ChangeSet> {
        Ok(self.snapshot(&folder)?.changes(since))
    }

    async fn drop(&mut self, folder: Resource<Folder>) -> Result<()> {
        self.table.release(folder)?;
        Ok(())
    }
}
