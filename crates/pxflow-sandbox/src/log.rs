//! Keeps what a guest prints. Past the limit it drops the rest, and the guest carries on.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

const MAX_BYTES: usize = 1 << 20;
/// Python's unbuffered stdout loses whatever a short write leaves over.
const WRITE_BYTES: usize = i32::MAX as usize;

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Printed>>);

#[derive(Default)]
struct Printed {
    kept: Vec<u8>,
    dropped: u64,
}

impl Log {
    fn printed(&self) -> MutexGuard<'_, Printed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn append(&self, bytes: &[u8]) {
        let mut printed = self.printed();
        let (kept, dropped) = bytes.split_at(bytes.len().min(MAX_BYTES - printed.kept.len()));
        printed.kept.extend_from_slice(kept);
        printed.dropped += dropped.len() as u64;
    }

    /// Without the note of what was dropped, so that it only ever grows.
    pub fn so_far(&self) -> String {
        String::from_utf8_lossy(&self.printed().kept).into_owned()
    }

    pub(crate) fn text(&self) -> String {
        let printed = self.printed();
        let kept = String::from_utf8_lossy(&printed.kept);
        match printed.dropped {
            0 => kept.into_owned(),
            dropped => format!("{kept}\n[log truncated at 1 MiB: {dropped} more bytes were dropped]\n"),
        }
    }
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Log {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Log {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
