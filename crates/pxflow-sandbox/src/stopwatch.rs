//! A timeout that counts computing and sleeping, but not waiting for a core.
//!
//! By the wall clock, a busy host would stop calls that keep well within their limit on an idle one.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// Notes when the work first became ready to go on.
struct Alarm {
    task: Waker,
    rang_at: Mutex<Option<Instant>>,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.rang_at.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(Instant::now);
        self.task.wake_by_ref();
    }
}

/// `None` if `work` ran out of time.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let mut deadline = Instant::now() + limit;
    let (mut work, mut timer) = (pin!(work), pin!(sleep_until(deadline)));
    let mut last: Option<Arc<Alarm>> = None;
    poll_fn(|context| {
        let rang_at =
            last.take().and_then(|alarm| *alarm.rang_at.lock().unwrap_or_else(PoisonError::into_inner));
        deadline += rang_at.map_or(Duration::ZERO, |rang_at| rang_at.elapsed());
        let alarm = last.insert(Arc::new(Alarm { task: context.waker().clone(), rang_at: Mutex::default() }));
        if let Poll::Ready(value) = work.as_mut().poll(&mut Context::from_waker(&alarm.clone().into())) {
            return Poll::Ready(Some(value));
        }
        timer.as_mut().reset(deadline);
        timer.as_mut().poll(context).map(|()| None)
    })
    .await
}
