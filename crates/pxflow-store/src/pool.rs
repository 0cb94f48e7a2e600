//! A bounded pool of connections for reading.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::sql::Connection;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(10);

pub type Connect = Arc<dyn Fn() -> Result<Box<dyn Connection>> + Send + Sync>;

pub struct Pool {
    connect: Connect,
    /// The idle ones, and how many more may be lent.
    state: Mutex<(Vec<Box<dyn Connection>>, usize)>,
    returned: Condvar,
}

pub struct Lent<'a>(&'a Pool, Option<Box<dyn Connection>>);

impl Pool {
    pub fn new(connect: Connect, most: usize) -> Self {
        Self { connect, state: Mutex::new((Vec::new(), most)), returned: Condvar::new() }
    }

    pub fn lend(&self) -> Result<Lent<'_>> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.returned.wait_timeout_while(state, PATIENCE, |(_, free)| *free == 0);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        state.1 =
            state.1.checked_sub(1).ok_or_else(|| Error::unavailable("the database is too busy to answer"))?;
        let mut lent = Lent(self, state.0.pop());
        drop(state);
        if lent.1.is_none() {
            lent.1 = Some((self.connect)()?);
        }
        Ok(lent)
    }
}

impl std::ops::Deref for Lent<'_> {
    type Target = dyn Connection;

    fn deref(&self) -> &Self::Target {
        self.1.as_deref().expect("none is lent without one")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|connection| connection.roll_back());
        let mut state = self.0.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.0.extend(self.1.take());
        state.1 += 1;
        self.0.returned.notify_one();
    }
}
