//! The functions of `wasi:filesystem`. A path's links are always followed, so none shows as one.

use super::{Descriptor, Handle, Listing, retyped, stream::FileStream};
use crate::{capability::Imports, platform};
use cap_fs_ext::MetadataExt;
use cap_std::{
    fs::Metadata,
    time::{SystemClock, SystemTime},
};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use wasmtime::{Result, component::Resource};
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, FsError, FsResult,
    bindings::{
        clocks::wall_clock::Datetime,
        filesystem::{
            preopens,
            types::{self, *},
        },
    },
};

fn kind(is_folder: bool) -> DescriptorType {
    if is_folder {
        DescriptorType::Directory
    } else {
        DescriptorType::RegularFile
    }
}

fn stat(metadata: Metadata) -> DescriptorStat {
    let time = |time: std::io::Result<SystemTime>| {
        let since = time.ok()?.duration_since(SystemClock::UNIX_EPOCH).ok()?;
        Some(Datetime {
            seconds: since.as_secs(),
            nanoseconds: since.subsec_nanos(),
        })
    };
    DescriptorStat {
        type_: kind(metadata.is_dir()),
        link_count: 1,
        size: metadata.len(),
        data_access_timestamp: time(metadata.accessed()),
        data_modification_timestamp: time(metadata.modified()),
        status_change_timestamp: time(platform::status_changed(&metadata)),
    }
}

/// WASI's libc takes it for the inode.
fn identity(metadata: Metadata) -> MetadataHashValue {
    let lower =
        BuildHasherDefault::<DefaultHasher>::new().hash_one((metadata.dev(), metadata.ino()));
    MetadataHashValue { lower, upper: 0 }
}

impl preopens::Host for Imports {
    /// A folder that the roots leave out is preopened too, so that using it gives the reason.
    fn get_directories(&mut self) -> Result<Vec<(Handle, String)>> {
        let preopen = |(need, path): (&String, String)| {
            let top = Descriptor {
                need: need.clone(),
                path: String::new(),
                file: None,
            };
            Ok((retyped(&self.table.push(top)?), path))
        };
        self.call
            .scope
            .effective()
            .preopens()
            .map(preopen)
            .collect()
    }
}

impl types::Host for Imports {
    fn convert_error_code(&mut self, error: FsError) -> Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> Result<Option<ErrorCode>> {
        Ok(self
            .table
            .get(&error)?
            .downcast_ref::<std::io::Error>()
            .map(ErrorCode::from))
    }
}

impl HostDirectoryEntryStream for Imports {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let next = self
            .table
            .get_mut::<Listing>(&retyped(&listing))?
            .names
            .next();
        Ok(next.map(|(name, is_folder)| DirectoryEntry {
            type_: kind(is_folder),
            name,
        }))
    }

    fn drop(&mut self, listing: Resource<DirectoryEntryStream>) -> Result<()> {
        self.table.delete::<Listing>(retyped(&listing))?;
        Ok(())
    }
}

impl HostDescriptor for Imports {
    async fn open_at(
        &mut self,
        fd: Handle,
        _: PathFlags,
        path: String,
        open: OpenFlags,
        access: DescriptorFlags,
    ) -> FsResult<Handle> {
        if open.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || access.contains(DescriptorFlags::WRITE)
        {
            return self.refuse_change(&fd, &path);
        }
        self.open_descriptor(&fd, &path, open.contains(OpenFlags::DIRECTORY))
            .await
    }

    fn drop(&mut self, fd: Handle) -> Result<()> {
        self.table.delete::<Descriptor>(retyped(&fd))?;
        Ok(())
    }

    async fn read(&mut self, fd: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        Ok(self.file(&fd)?.read(length, offset)?)
    }

    fn read_via_stream(&mut self, fd: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = Box::new(FileStream {
            file: self.file(&fd)?,
            offset,
        });
        Ok(self.table.push(stream)?)
    }

    async fn read_directory(&mut self, fd: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let listing = self.open_listing(&fd).await?;
        Ok(retyped(&self.table.push(listing)?))
    }

    async fn stat(&mut self, fd: Handle) -> FsResult<DescriptorStat> {
        self.metadata(&fd, None).await.map(stat)
    }

    async fn stat_at(
        &mut self,
        fd: Handle,
        _: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        self.metadata(&fd, Some(&path)).await.map(stat)
    }

    async fn metadata_hash(&mut self, fd: Handle) -> FsResult<MetadataHashValue> {
        self.metadata(&fd, None).await.map(identity)
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Handle,
        _: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        self.metadata(&fd, Some(&path)).await.map(identity)
    }

    async fn is_same_object(&mut self, one: Handle, other: Handle) -> Result<bool> {
        let (one, other) = (self.descriptor(&one)?, self.descriptor(&other)?);
        Ok((one.need, one.path) == (other.need, other.path))
    }

    async fn readlink_at(&mut self, fd: Handle, path: String) -> FsResult<String> {
        self.metadata(&fd, Some(&path)).await?;
        Err(ErrorCode::Invalid.into())
    }

    async fn get_type(&mut self, fd: Handle) -> FsResult<DescriptorType> {
        Ok(kind(self.descriptor(&fd)?.file.is_none()))
    }

    async fn get_flags(&mut self, _: Handle) -> FsResult<DescriptorFlags> {
        Ok(DescriptorFlags::READ)
    }

    async fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    async fn sync(&mut self, _: Handle) -> FsResult<()> {
        Ok(())
    }

    async fn sync_data(&mut self, _: Handle) -> FsResult<()> {
        Ok(())
    }

    async fn write(&mut self, fd: Handle, _: Vec<u8>, _: u64) -> FsResult<u64> {
        self.refuse_change(&fd, "")
    }

    fn write_via_stream(&mut self, fd: Handle, _: u64) -> FsResult<Resource<DynOutputStream>> {
        self.refuse_change(&fd, "")
    }

    fn append_via_stream(&mut self, fd: Handle) -> FsResult<Resource<DynOutputStream>> {
        self.refuse_change(&fd, "")
    }

    async fn set_size(&mut self, fd: Handle, _: u64) -> FsResult<()> {
        self.refuse_change(&fd, "")
    }

    async fn set_times(&mut self, fd: Handle, _: NewTimestamp, _: NewTimestamp) -> FsResult<()> {
        self.refuse_change(&fd, "")
    }

    async fn set_times_at(
        &mut self,
        fd: Handle,
        _: PathFlags,
        path: String,
        _: NewTimestamp,
        _: NewTimestamp,
    ) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }

    async fn create_directory_at(&mut self, fd: Handle, path: String) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }

    async fn remove_directory_at(&mut self, fd: Handle, path: String) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }

    async fn unlink_file_at(&mut self, fd: Handle, path: String) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }

    async fn rename_at(&mut self, fd: Handle, path: String, _: Handle, _: String) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }

    async fn link_at(
        &mut self,
        _: Handle,
        _: PathFlags,
        _: String,
        fd: Handle,
        path: String,
    ) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }

    async fn symlink_at(&mut self, fd: Handle, _: String, path: String) -> FsResult<()> {
        self.refuse_change(&fd, &path)
    }
}
