//! The system's allocator, with a failed allocation reported as out-of-memory and not as a bare trap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::world::failure;
use crate::world::pipelinexlab::guest::{abort, types::FailureKind};

struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

#[inline]
fn checked(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() {
        report(size);
    }
    memory
}

#[cold]
fn report(size: usize) {
    // The message needs memory too. If that fails we are back here, and go without.
    static REPORTING: AtomicBool = AtomicBool::new(false);
    let message = match REPORTING.swap(true, Ordering::Relaxed) {
        false => format!("could not allocate {size} bytes"),
        true => String::new(),
    };
    abort::fail(&failure(FailureKind::OutOfMemory, message, ""));
}

// SAFETY: every call goes to `System` unchanged, its answer comes back unchanged, and nothing unwinds.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller keeps the same contract.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller keeps the same contract.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: our caller keeps the same contract, and `memory` came from `System`.
        checked(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: our caller keeps the same contract, and `memory` came from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}
