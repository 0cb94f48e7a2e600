//! The threads that requests and guests run on. Batches have their own, which give way to the rest.

use std::io;
use std::sync::mpsc;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::sync::CancellationToken;

/// Against a busy thread of the usual priority, this still leaves a tenth of a core.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;

/// One thread to a core.
pub fn executor() -> io::Result<Runtime> {
    // A guest's turn lasts a millisecond, so tokio's usual 61 turns between looks at the network is too long.
    Builder::new_multi_thread().event_interval(2).global_queue_interval(2).enable_all().build()
}

/// A second executor, which ends with the current one. In one queue, each of a small Run's ten or so
/// steps would wait behind the hundreds of Runs that a Batch has ready.
pub fn in_background() -> io::Result<Handle> {
    let (ended, (started, handle)) = (CancellationToken::new(), mpsc::channel());
    let guard = ended.clone().drop_guard();
    tokio::spawn(async move {
        let _guard = guard;
        std::future::pending::<()>().await
    });
    std::thread::Builder::new().name("batches".into()).spawn(move || {
        // Only on Linux is this the thread's own, and passed on to the threads that it starts.
        #[cfg(target_os = "linux")]
        rustix::process::nice(NICENESS).ok();
        match executor() {
            Ok(executor) => {
                started.send(Ok(executor.handle().clone())).ok();
                executor.block_on(ended.cancelled());
            }
            Err(error) => drop(started.send(Err(error))),
        }
    })?;
    handle.recv().map_err(io::Error::other)?
}
