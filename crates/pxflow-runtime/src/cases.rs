//! Cancelling, approving and retrying the cases of a Batch. None of these touches a case that it does not name.

use std::sync::Arc;
use std::time::Duration;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::run::{Batch, CasesCommand, Driver, History, RunState};
use pxflow_core::{BatchKey, CaseKey, Code, CommandId, Diagnostic, Faults, PrincipalRef, Project};
use pxflow_store::{CaseRun, NewCase, Reader, Selection, StoredBatch};

use crate::Service;
use crate::effects::approval;
use crate::runs::mint;
use crate::service::now;

/// A Batch is checked as a whole, so each of its Runs begins in the queue.
pub fn queued() -> History {
    let (at, states) = (now(), [RunState::Validating, RunState::Queued]);
    let mut history = History::created(at);
    states
        .into_iter()
        .for_each(|state| history.advance(state, Driver::System, at).expect("these are in the table"));
    history
}

/// With the `command` that asks for it, sending that again finds this Run.
pub fn new_case(key: CaseKey, command: Option<&CommandId>) -> NewCase {
    let run_ref = mint("run");
    let command_id = command.map_or_else(|| run_ref.clone(), |command| format!("{command}\n{key}"));
    NewCase { key, run_ref: run_ref.into(), command_id: command_id.into() }
}

fn named(
    reader: &Reader<'_>,
    stored: &StoredBatch,
    keys: &[CaseKey],
) -> pxflow_store::Result<Result<Vec<CaseRun>, Faults>> {
    let (mut cases, mut faults) = (Vec::new(), Faults::default());
    for key in keys {
        let missing = || {
            Diagnostic::new(
                Code::TargetNotFound,
                format!("the Batch `{}` has no case `{key}`", stored.batch.batch_key),
            )
        };
        cases.extend(faults.note(reader.case_runs(stored, Selection::Case(key))?.pop().ok_or_else(missing)));
    }
    Ok(faults.or(cases))
}

/// Naming a case is a person's say that its effects may be repeated, but only once they are known.
fn check_retry(case: &CaseRun) -> Result<(), Diagnostic> {
    let refuse = |why: &str| Diagnostic::new(Code::CommandConflict, format!("the case `{}` {why}", case.key));
    match case.state {
        RunState::Succeeded => Err(refuse("has succeeded")),
        RunState::Indeterminate if case.is_unreconciled => Err(refuse("may have had its effect")
            .help(format!("look it up, then: pxlab runs reconcile {}", case.run_ref))),
        RunState::Indeterminate if case.is_applied => Err(refuse("was found to have had its effect")),
        state if state.is_terminal() => Ok(()),
        _ => Err(refuse("has not ended")),
    }
}

impl Service {
    /// Answers once those cases have ended.
    pub async fn cancel_cases(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        command: CasesCommand,
    ) -> Result<Batch, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::CancelRun)?;
        let stored = self.stored_batch(&access, key, generation)?;
        let Some(keys) = command.case_keys else {
            let stored = self
                .store
                .write(&access, move |writer| writer.disown_batch(&stored).map(|()| stored))
                .await?;
            self.drain(&access, &stored);
            return self.wait_for_batch(&access, &stored.batch_ref, Duration::from_secs(300)).await;
        };
        for case in self.store.read(&access, |reader| named(reader, &stored, &keys))?? {
            self.cancel(&access, &case.run_ref).await?;
        }
        self.wait_for_batch(&access, &stored.batch_ref, Duration::ZERO).await
    }

    pub async fn approve_batch(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
    ) -> Result<Batch, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ApproveEffect)?;
        let (stored, approval) = (self.stored_batch(&access, key, generation)?, approval(&access));
        let approved = self.store.write(&access, move |writer| {
            writer.approve_batch(&stored, &approval).and_then(|()| writer.batch_at(&stored.batch_ref))
        });
        Ok(self.carry_on(&access, approved.await?))
    }

    /// Gives cases new Runs, all or none. With no cases named, those that did not succeed and have not acted.
    pub async fn retry_cases(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        project: &Project,
        (key, generation): (&BatchKey, Option<u32>),
        command: CasesCommand,
    ) -> Result<Batch, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Execute)?;
        let stored = self.stored_batch(&access, key, generation)?;
        let retried = self.store.write(&access, move |writer| {
            let cases = match &command.case_keys {
                Some(keys) => named(writer, &stored, keys)?,
                None => Ok(writer
                    .case_runs(&stored, Selection::Unsuccessful)?
                    .into_iter()
                    .filter(|it| !it.has_acted)
                    .collect()),
            };
            let (mut faults, mut new) = (Faults::default(), std::collections::BTreeMap::new());
            for case in faults.note(cases).unwrap_or_default() {
                let next = new_case(case.key.clone(), Some(&command.command_id));
                if writer.run_of_command(&next.command_id)?.is_none()
                    && faults.note(check_retry(&case)).is_some()
                {
                    new.entry(case.key.clone()).or_insert((case, next));
                }
            }
            if !faults.is_empty() {
                return Ok(Err(faults));
            }
            let (history, awaits_approval) =
                (queued(), stored.batch.has_effects && writer.policy()?.needs_approval());
            new.values().try_for_each(|(case, next)| {
                writer.retry_case(&stored, case, next, &history, awaits_approval)
            })?;
            writer.batch_at(&stored.batch_ref).map(Ok)
        });
        Ok(self.carry_on(&access, retried.await??))
    }

    fn carry_on(self: &Arc<Self>, access: &Authorized, stored: StoredBatch) -> Batch {
        self.take_up(access, Some(&stored));
        stored.batch
    }
}
