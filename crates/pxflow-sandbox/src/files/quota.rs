//! Counts the bytes, files and open files of one call, over all of its folders.
//!
//! A file is charged for how much the call made it longer, holes included. Removing it gives that back, but
//! only once nothing holds it open, since until then it still takes up the disk.

use std::collections::HashMap;
use std::fs::File;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use pxflow_core::limits::{Allowance, Limit};

use crate::call::{Exceeded, TooManyListings};

/// wasmtime reads a whole folder into memory for each listing that is open.
const MAX_LISTINGS: usize = 64;

/// Tells files apart, whatever their names.
pub type FileId = (u64, u64);

/// Shared with the call's streams.
#[derive(Clone)]
pub struct Quota(Arc<Mutex<Ledger>>);

pub struct Ledger {
    allowance: Allowance,
    bytes: u64,
    files: u64,
    listings: usize,
    /// With the id of each that can be written.
    open: Vec<(Weak<File>, Option<FileId>)>,
    charges: HashMap<FileId, Charge>,
    removed: Vec<FileId>,
}

#[derive(Default)]
struct Charge {
    bytes: u64,
    is_new: bool,
}

impl Quota {
    pub fn new(allowance: Allowance) -> Self {
        let (open, charges, removed) = Default::default();
        Self(Arc::new(Mutex::new(Ledger {
            allowance,
            bytes: 0,
            files: 0,
            listings: 0,
            open,
            charges,
            removed,
        })))
    }

    /// With everything given back that is due.
    pub fn settled(&self) -> MutexGuard<'_, Ledger> {
        let mut ledger = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        ledger.settle();
        ledger
    }
}

impl Ledger {
    fn settle(&mut self) {
        self.open.retain(|(file, _)| file.strong_count() > 0);
        for id in self.removed.extract_if(.., |id| self.open.iter().all(|(_, open)| *open != Some(*id))) {
            let charge = self.charges.remove(&id).unwrap_or_default();
            self.bytes -= charge.bytes;
            self.files -= u64::from(charge.is_new);
        }
    }

    fn allow(&self, limit: Limit, amount: u64, per_unit: u64) -> Result<(), Exceeded> {
        (amount <= self.allowance.of(limit) as u64 * per_unit).then_some(()).ok_or(Exceeded(limit))
    }

    pub fn may_open(&self) -> Result<(), Exceeded> {
        self.allow(Limit::OpenFiles, (self.open.len() + self.listings) as u64 + 1, 1)
    }

    /// A file stays open for as long as a descriptor or a stream has it.
    pub fn opened(&mut self, file: &Arc<File>, id: Option<FileId>) {
        self.open.push((Arc::downgrade(file), id));
    }

    pub fn may_list(&self) -> Result<(), TooManyListings> {
        (self.listings < MAX_LISTINGS).then_some(()).ok_or(TooManyListings)
    }

    pub fn count_listings(&mut self, change: isize) {
        self.listings = self.listings.saturating_add_signed(change);
    }

    pub fn may_create(&self) -> Result<(), Exceeded> {
        self.allow(Limit::Files, self.files + 1, 1)
    }

    pub fn created(&mut self, id: FileId) {
        self.files += u64::from(!std::mem::replace(&mut self.charges.entry(id).or_default().is_new, true));
    }

    pub fn removed(&mut self, id: FileId) {
        self.removed.push(id);
    }

    /// Before `file` goes from the length `from` to `to`.
    pub fn resize(&mut self, file: &Arc<File>, from: u64, to: u64) -> Result<(), Exceeded> {
        let growth = to.saturating_sub(from);
        self.allow(Limit::ScratchMb, self.bytes.saturating_add(growth), 1 << 20)?;
        // One that has no id was opened read-only, and the write will fail.
        if let Some(id) =
            self.open.iter().find(|(open, _)| open.as_ptr() == Arc::as_ptr(file)).and_then(|(_, id)| *id)
        {
            let charge = self.charges.entry(id).or_default();
            let refund = from.saturating_sub(to).min(charge.bytes);
            charge.bytes = charge.bytes + growth - refund;
            self.bytes = self.bytes + growth - refund;
        }
        Ok(())
    }
}
