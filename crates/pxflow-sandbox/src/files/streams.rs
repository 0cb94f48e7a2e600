//! Streams over files. They work at once on the calling thread, and a write is charged before it happens.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::quota::Quota;
use crate::call::Exceeded;

/// For one read or write, so that none holds its thread for long.
const MAX_BYTES: usize = 4 << 20;

pub struct Reader {
    pub file: Arc<File>,
    pub position: u64,
}

pub struct Writer {
    pub file: Arc<File>,
    /// `None` appends.
    pub position: Option<u64>,
    pub quota: Quota,
}

impl Writer {
    pub fn write_all(&mut self, bytes: &[u8]) -> Result<io::Result<()>, Exceeded> {
        let length = match self.file.metadata() {
            Ok(metadata) if !bytes.is_empty() => metadata.len(),
            other => return Ok(other.map(drop)),
        };
        let start = self.position.unwrap_or(length);
        let end = start.saturating_add(bytes.len() as u64);
        self.quota.settled().resize(&self.file, length, end.max(length))?;
        self.position = self.position.map(|_| end);
        #[cfg(unix)]
        if self.position.is_none() {
            return Ok(append(&self.file, bytes));
        }
        Ok((&*self.file).seek(SeekFrom::Start(start)).and_then(|_| (&*self.file).write_all(bytes)))
    }
}

/// Another call may be appending too, and only the kernel can find the end and write there in one step.
#[cfg(unix)]
fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
    let flags = fcntl_getfl(file)?;
    fcntl_setfl(file, flags | OFlags::APPEND)?;
    let written = file.write_all(bytes);
    fcntl_setfl(file, flags)?;
    written
}

fn failed(error: io::Error) -> StreamError {
    StreamError::LastOperationFailed(error.into())
}

impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let mut bytes = Vec::with_capacity(size.min(MAX_BYTES));
        (&*self.file).seek(SeekFrom::Start(self.position)).map_err(failed)?;
        self.position +=
            (&*self.file).take(size.min(MAX_BYTES) as u64).read_to_end(&mut bytes).map_err(failed)? as u64;
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.write_all(&bytes).map_err(|exceeded| StreamError::Trap(exceeded.into()))?.map_err(failed)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_BYTES)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {}
}

#[wasmtime_wasi::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}
