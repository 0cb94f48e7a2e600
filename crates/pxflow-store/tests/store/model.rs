//! What the specification says of leases, Attempts and states, with no database.

use std::collections::BTreeMap;

use pxflow_core::run::{Attempt, AttemptState, History};

pub const SECOND: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct ModelRun {
    pub history: History,
    /// Who holds it, and when they last wrote.
    pub holder: Option<(usize, i64)>,
    pub fence: i64,
    pub is_unwanted: bool,
    pub awaits_approval: bool,
    pub is_in_batch: bool,
    /// By Node.
    pub attempts: BTreeMap<String, Vec<Attempt>>,
}

impl ModelRun {
    pub fn new(history: History, holder: Option<(usize, i64)>) -> Self {
        let (fence, is_in_batch) = (holder.is_some().into(), holder.is_none());
        Self {
            history,
            holder,
            fence,
            is_unwanted: false,
            awaits_approval: false,
            is_in_batch,
            attempts: BTreeMap::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.history.state().is_terminal()
    }

    pub fn is_free_for(&self, owner: usize, now: i64) -> bool {
        let is_free =
            self.holder.is_none_or(|(holder, renewed)| holder != owner && now - renewed >= 40 * SECOND);
        is_free && !self.has_ended() && !self.awaits_approval
    }

    /// Returns whether an effect was cut short.
    pub fn close_attempts(&mut self, state: AttemptState) -> bool {
        let mut was_cut = false;
        for attempt in self.attempts.values_mut().flatten().filter(|it| it.state == AttemptState::Running) {
            was_cut |= attempt.effect_ref.is_some();
            attempt.state = if attempt.effect_ref.is_some() { AttemptState::Indeterminate } else { state };
        }
        was_cut
    }

    /// The error says why the Task cannot have this Attempt.
    pub fn note(&mut self, attempt: &Attempt) -> Result<(), &'static str> {
        let attempts = self.attempts.entry(attempt.node_key.as_ref().unwrap().to_string()).or_default();
        if let Some(same) = attempts.iter_mut().find(|it| it.attempt_ref == attempt.attempt_ref) {
            return (same.state == AttemptState::Running).then(|| *same = attempt.clone()).ok_or("");
        }
        match attempts.last().map(|last| (last.state, last.effect_ref.is_some())) {
            Some((AttemptState::Succeeded | AttemptState::Indeterminate, true)) => {
                Err("second effect refused")
            }
            Some((AttemptState::Running | AttemptState::Failed, _)) => Err(""),
            _ if attempt.ordinal as usize != attempts.len() + 1 => Err(""),
            _ if attempts.len() == 3 => Err("fourth Attempt refused"),
            _ => {
                attempts.push(attempt.clone());
                Ok(())
            }
        }
    }
}
