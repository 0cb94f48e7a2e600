//! Ctrl-C, for commands that cancel their work before they end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pxflow_core::Diagnostic;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::protocol::broken;

#[derive(Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// The first Ctrl-C is only noted. A second ends this process at once.
    pub fn catch() -> Result<Self, Diagnostic> {
        let caught = Self::default();
        flag::register_conditional_default(SIGINT, caught.0.clone())
            .and_then(|_| flag::register(SIGINT, caught.0.clone()))
            .map_err(|error| broken("listen for Ctrl-C", error))?;
        Ok(caught)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Ends the process as Ctrl-C would have, so that a shell's loop stops too.
    pub fn pass_on(self) {
        if self.has_come() {
            signal_hook::low_level::emulate_default_handler(SIGINT).ok();
        }
    }
}
