//! Each Project's share of this process, and of the queue.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use pxflow_core::access::Authorized;
use pxflow_core::{Code, Diagnostic, Project};
use pxflow_store::Reader;
use tokio::sync::Semaphore;

use crate::service::lock;
use crate::{Duty, Service};

/// Of one Project, unless its policy says otherwise. The rest are Queued.
pub const MAX_RUNNING: u32 = 256;
const SERVER_QUEUE_DEPTH: u32 = 200_000;

/// With the concurrency that its policy sets.
type Holder = (Project, Option<u32>);

#[derive(Default)]
pub struct Shares(Mutex<HashMap<Holder, Weak<Share>>>);

pub struct Share {
    pub runs: Semaphore,
    pub calls: Semaphore,
}

impl Service {
    /// When the policy changes, the Runs that already have a share keep theirs.
    pub(crate) fn share(&self, project: &Project, concurrency: Option<u32>) -> Arc<Share> {
        let (mut shares, key) = (lock(&self.shares.0), (project.clone(), concurrency));
        shares.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let all = self.workers.sandbox.most_calls();
            let calls = concurrency.unwrap_or(if self.duty == Duty::Personal {
                u16::MAX.into()
            } else {
                all.div_ceil(2)
            });
            let runs = Semaphore::new(concurrency.unwrap_or(MAX_RUNNING) as usize);
            let share = Arc::new(Share { runs, calls: Semaphore::new(calls as usize) });
            shares.retain(|_, share| share.strong_count() > 0);
            shares.insert(key, Arc::downgrade(&share));
            share
        })
    }
}

/// Refuses `more` Runs that the Project's queue has no room for.
pub fn check_queue(
    duty: Duty,
    reader: &Reader<'_>,
    access: &Authorized,
    more: usize,
) -> pxflow_store::Result<Result<(), Diagnostic>> {
    let Some(depth) = reader.policy()?.queue_depth.or((duty != Duty::Personal).then_some(SERVER_QUEUE_DEPTH))
    else {
        return Ok(Ok(()));
    };
    let (project, unfinished) = (access.project(), reader.unfinished()?);
    if unfinished + more as u64 <= depth.into() {
        return Ok(Ok(()));
    }
    let message =
        format!("{project} may have {depth} unfinished Runs, and has {unfinished}; this would add {more}");
    let fault =
        Diagnostic::new(Code::ResourceLimit, message).param("limit", "queue_depth").param("amount", depth);
    let fault =
        fault.help(format!("the operator can raise it: pxlab policy --queue-depth N{}", project.option()));
    Ok(Err(if more <= depth as usize { fault.retry_after(1) } else { fault }))
}
