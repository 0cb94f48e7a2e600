//! Writes the ends of a Batch's cases together. A commit writes each page that it changes, and a write waits
//! for the database twice, so one for many cases costs far less than one for each.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use pxflow_core::access::Authorized;
use pxflow_core::run::Run;
use pxflow_store::{Held, Lease, RunEntry, Store};
use tokio::sync::{Notify, oneshot};

use crate::service::lock;

/// The longest that a case waits for others.
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Ending {
    pub lease: Lease,
    pub run: Arc<Run>,
    pub entry: Arc<RunEntry>,
}

#[derive(Default)]
pub struct Gathering {
    waiting: Mutex<Vec<(Ending, oneshot::Sender<Held>)>>,
    hurry: Notify,
}

impl Gathering {
    /// Nobody waits unless `more_follow`. `None` if the write failed, perhaps through another case's fault.
    pub async fn record(
        &self,
        store: &Store,
        access: &Authorized,
        ending: Ending,
        more_follow: bool,
    ) -> Option<Held> {
        let (reply, written) = oneshot::channel();
        let is_first = {
            let mut waiting = lock(&self.waiting);
            waiting.push((ending, reply));
            waiting.len() == 1
        };
        match (is_first, more_follow) {
            (true, true) => tokio::time::timeout(PATIENCE, self.hurry.notified()).await.unwrap_or(()),
            (false, false) => self.hurry.notify_one(),
            _ => {}
        }
        if is_first {
            let (endings, replies): (Vec<_>, Vec<_>) = lock(&self.waiting).drain(..).unzip();
            let helds = store.write(access, move |writer| {
                writer
                    .record_runs(&Vec::from_iter(endings.iter().map(|it| (&it.lease, &*it.run, &*it.entry))))
            });
            replies.into_iter().zip(helds.await.ok()?).for_each(|(reply, held)| drop(reply.send(held)));
        }
        written.await.ok()
    }
}
