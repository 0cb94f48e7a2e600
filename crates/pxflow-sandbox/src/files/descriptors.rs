//! `wasi:filesystem/types`. What can use up the disk is charged, links are refused, and the rest is wasmtime's.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime_wasi::OpenMode;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags,
    PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::Files;
use super::quota::FileId;
use super::streams::{Reader, Writer};
use crate::call::Exceeded;

type Fd = Resource<Descriptor>;

fn again(fd: &Fd) -> Fd {
    Resource::new_borrow(fd.rep())
}

fn charged<T>(allowed: Result<T, Exceeded>) -> FsResult<T> {
    allowed.map_err(FsError::trap)
}

impl Files<'_> {
    fn file(&self, fd: &Fd, needed: OpenMode) -> FsResult<Arc<std::fs::File>> {
        match self.inner.table.get(fd)? {
            Descriptor::Dir(_) => Err(ErrorCode::IsDirectory.into()),
            Descriptor::File(file) if needed == OpenMode::WRITE && file.perms.write_not_permitted() => {
                Err(ErrorCode::NotPermitted.into())
            }
            Descriptor::File(file) if !file.open_mode.contains(needed) => {
                Err(ErrorCode::BadDescriptor.into())
            }
            Descriptor::File(file) => Ok(file.file.clone()),
        }
    }

    fn handle(&self, fd: &Fd) -> FsResult<Arc<std::fs::File>> {
        Ok(match self.inner.table.get(fd)? {
            Descriptor::Dir(folder) => folder.dir.clone(),
            Descriptor::File(file) => file.file.clone(),
        })
    }

    fn writer(&self, fd: &Fd, position: Option<u64>) -> FsResult<Writer> {
        Ok(Writer { file: self.file(fd, OpenMode::WRITE)?, position, quota: self.folders.quota.clone() })
    }

    async fn id_at(&mut self, fd: &Fd, path: &str) -> Option<FileId> {
        let hash = self.inner.metadata_hash_at(again(fd), PathFlags::empty(), path.into()).await.ok()?;
        Some((hash.upper, hash.lower))
    }

    fn note_removed(&self, id: Option<FileId>) {
        id.into_iter().for_each(|id| self.folders.quota.settled().removed(id));
    }

    /// A sync can take long, so it leaves this thread.
    async fn flush(&mut self, fd: &Fd) -> FsResult<()> {
        let file = self.handle(fd)?;
        Ok(tokio::task::spawn_blocking(move || file.sync_all()).await.map_err(FsError::trap)??)
    }
}

macro_rules! unchanged {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $ty),*) -> $result {
            self.inner.$name(fd, $($argument),*).await
        }
    )*};
}

impl HostDescriptor for Files<'_> {
    unchanged! {
        advise(offset: u64, length: u64, advice: Advice) -> FsResult<()>;
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        is_same_object(other: Fd) -> wasmtime::Result<bool>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        metadata_hash_at(flags: PathFlags, path: String) -> FsResult<MetadataHashValue>;
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        readlink_at(path: String) -> FsResult<String>;
        set_times(accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()>;
        set_times_at(flags: PathFlags, path: String, accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()>;
        stat() -> FsResult<DescriptorStat>;
        stat_at(flags: PathFlags, path: String) -> FsResult<DescriptorStat>;
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        how: OpenFlags,
        access: DescriptorFlags,
    ) -> FsResult<Fd> {
        let before = self.inner.stat_at(again(&fd), follow, path.clone()).await.ok();
        // Opening a pipe or a device in a granted folder could block this thread for ever.
        let plain = [DescriptorType::RegularFile, DescriptorType::Directory, DescriptorType::SymbolicLink];
        if before.is_some_and(|stat| !plain.contains(&stat.type_)) {
            return Err(ErrorCode::NotPermitted.into());
        }
        let is_new = before.is_none() && how.contains(OpenFlags::CREATE);
        charged(self.folders.quota.settled().may_open())?;
        if is_new {
            charged(self.folders.quota.settled().may_create())?;
        }
        let opened = self.inner.open_at(fd, follow, path, how, access).await?;
        let in_writable_folder = matches!(self.inner.table.get(&opened)?, Descriptor::File(file) if !file.perms.write_not_permitted());
        let id = match in_writable_folder {
            true => {
                Some(self.inner.metadata_hash(again(&opened)).await.map(|hash| (hash.upper, hash.lower))?)
            }
            false => None,
        };
        let (file, mut quota) = (self.handle(&opened)?, self.folders.quota.settled());
        quota.opened(&file, id);
        match (id, before) {
            (Some(id), _) if is_new => quota.created(id),
            (_, Some(before)) if how.contains(OpenFlags::TRUNCATE) => {
                charged(quota.resize(&file, before.size, 0))?
            }
            _ => {}
        }
        Ok(opened)
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        HostDescriptor::drop(&mut self.inner, fd)
    }

    fn read_via_stream(&mut self, fd: Fd, position: u64) -> FsResult<Resource<DynInputStream>> {
        let reader: DynInputStream = Box::new(Reader { file: self.file(&fd, OpenMode::READ)?, position });
        Ok(self.inner.table.push(reader)?)
    }

    fn write_via_stream(&mut self, fd: Fd, position: u64) -> FsResult<Resource<DynOutputStream>> {
        let writer: DynOutputStream = Box::new(self.writer(&fd, Some(position))?);
        Ok(self.inner.table.push(writer)?)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        let writer: DynOutputStream = Box::new(self.writer(&fd, None)?);
        Ok(self.inner.table.push(writer)?)
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, position: u64) -> FsResult<u64> {
        charged(self.writer(&fd, Some(position))?.write_all(&bytes))??;
        Ok(bytes.len() as u64)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        let file = self.file(&fd, OpenMode::WRITE)?;
        charged(self.folders.quota.settled().resize(&file, file.metadata()?.len(), size))?;
        Ok(file.set_len(size)?)
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        self.flush(&fd).await
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.flush(&fd).await
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        charged(self.folders.quota.settled().may_open())?;
        self.folders.quota.settled().may_list().map_err(FsError::trap)?;
        let listing = self.inner.read_directory(fd).await?;
        self.folders.quota.settled().count_listings(1);
        Ok(listing)
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        if self.id_at(&fd, &path).await.is_none() {
            charged(self.folders.quota.settled().may_create())?;
        }
        self.inner.create_directory_at(again(&fd), path.clone()).await?;
        let id = self.id_at(&fd, &path).await;
        self.folders
            .quota
            .settled()
            .created(id.ok_or_else(|| FsError::trap(Exceeded(pxflow_core::limits::Limit::Files)))?);
        Ok(())
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let id = self.id_at(&fd, &path).await;
        self.inner.remove_directory_at(fd, path).await.map(|()| self.note_removed(id))
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let id = self.id_at(&fd, &path).await;
        self.inner.unlink_file_at(fd, path).await.map(|()| self.note_removed(id))
    }

    async fn rename_at(&mut self, fd: Fd, from: String, other: Fd, to: String) -> FsResult<()> {
        // From another place, the same link could lead out of its folder.
        let stat = self.inner.stat_at(again(&fd), PathFlags::empty(), from.clone()).await;
        if stat.is_ok_and(|stat| stat.type_ == DescriptorType::SymbolicLink) {
            return Err(ErrorCode::NotPermitted.into());
        }
        let (moved, replaced) = (self.id_at(&fd, &from).await, self.id_at(&other, &to).await);
        self.inner
            .rename_at(fd, from, other, to)
            .await
            .map(|()| self.note_removed(replaced.filter(|_| replaced != moved)))
    }

    /// A link left in a granted folder could lead the host's own programs out of it.
    async fn symlink_at(&mut self, _: Fd, _: String, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    /// A second name could make a read-only file writable, or keep a removed one on the disk.
    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, _: Fd, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }
}

impl HostDirectoryEntryStream for Files<'_> {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.inner.read_directory_entry(listing).await
    }

    fn drop(&mut self, listing: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.folders.quota.settled().count_listings(-1);
        HostDirectoryEntryStream::drop(&mut self.inner, listing)
    }
}

impl types::Host for Files<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        self.inner.convert_error_code(error)
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.inner.filesystem_error_code(error)
    }
}
