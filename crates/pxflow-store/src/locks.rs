//! A Project's lock of Python distributions.

use pxflow_core::environment::{Lock, SetLock};
use pxflow_core::json;

use crate::sql::cells;
use crate::{Error, Reader, Result, Writer};

impl Reader<'_> {
    pub fn python_lock(&self) -> Result<Lock> {
        let row = self.sql.first("SELECT lock FROM python_locks WHERE project = $1", cells![self.access])?;
        Ok(row.map(|mut row| row.json()).transpose()?.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// A conflict unless the lock is the expected one, or already the new one.
    pub fn set_python_lock(&self, SetLock { expected, lock }: &SetLock) -> Result<()> {
        let current = self.python_lock()?;
        Error::conflict_unless(current.digest() == *expected || current == *lock)?;
        let statement = "INSERT INTO python_locks (project, lock) VALUES ($1, $2)
                         ON CONFLICT (project) DO UPDATE SET lock = excluded.lock";
        self.sql.execute(statement, cells![self.access, json::compact(lock)])?;
        self.audit("dependencies.set", &lock.requested)
    }
}
