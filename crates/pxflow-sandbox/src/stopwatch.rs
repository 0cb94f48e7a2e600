//! A timeout that counts computing and sleeping, but not waiting for a core or for memory.
//!
//! By the wall clock, a busy host would stop calls that keep well within their limit on an idle one.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// Lets the work say that it is waiting on the host.
#[derive(Clone, Default)]
pub struct Pause(Arc<AtomicBool>);

impl Pause {
    pub async fn during<T>(&self, wait: impl Future<Output = T>) -> T {
        self.0.store(true, Ordering::Relaxed);
        let done = wait.await;
        self.0.store(false, Ordering::Relaxed);
        done
    }
}

/// Notes when the work first became ready to go on.
struct Alarm {
    task: Waker,
    rang_at: Mutex<Option<Instant>>,
}

impl Alarm {
    fn ring(&self) -> Instant {
        *self.rang_at.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(Instant::now)
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.ring();
        self.task.wake_by_ref();
    }
}

/// `None` if `work` ran out of time.
pub async fn within<T>(limit: Duration, pause: &Pause, work: impl Future<Output = T>) -> Option<T> {
    let mut deadline = Instant::now() + limit;
    let (mut work, mut timer) = (pin!(work), pin!(sleep_until(deadline)));
    let mut last: Option<Arc<Alarm>> = None;
    poll_fn(|context| {
        deadline += last.take().map_or(Duration::ZERO, |alarm| alarm.ring().elapsed());
        let alarm = last.insert(Arc::new(Alarm { task: context.waker().clone(), rang_at: Mutex::default() }));
        if let Poll::Ready(value) = work.as_mut().poll(&mut Context::from_waker(&alarm.clone().into())) {
            return Poll::Ready(Some(value));
        }
        if pause.0.load(Ordering::Relaxed) {
            alarm.ring();
            return Poll::Pending;
        }
        timer.as_mut().reset(deadline);
        timer.as_mut().poll(context).map(|()| None)
    })
    .await
}
