//! What people decide about effects: approving a Run before them, and reconciling one that was cut short.

use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::run::{Approval, Reconcile, Run, RunState};
use pxflow_core::{Code, Diagnostic, Faults, PrincipalRef, Project, RunRef};
use pxflow_store::Error;

use crate::Service;
use crate::service::now;

pub fn approval(access: &Authorized) -> Approval {
    Approval { approved_by: access.principal().clone(), at_micros: now() }
}

impl Service {
    /// Approving it again changes nothing.
    pub async fn approve_run(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
    ) -> Result<Run, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ApproveEffect)?;
        let (approved, approval) = (run_ref.clone(), approval(&access));
        self.store.write(&access, move |writer| writer.approve_run(&approved, &approval)).await?;
        let run = self.stored_run(&access, run_ref)?;
        if run.approval.is_none() {
            let message = format!("{run_ref} is {}, and awaits no approval", run.state);
            return Err(Diagnostic::new(Code::CommandConflict, message).into());
        }
        let batch = run
            .batch
            .as_ref()
            .map(|it| self.stored_batch(&access, &it.batch_key, Some(it.generation)))
            .transpose()?;
        self.take_up(&access, batch.as_ref());
        Ok(run)
    }

    /// Adds a record, and leaves the state. The same finding may be sent again, but never another.
    pub async fn reconcile(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        run_ref: &RunRef,
        command: Reconcile,
    ) -> Result<Run, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReconcileEffect)?;
        let run = self.stored_run(&access, run_ref)?;
        if run.state != RunState::Indeterminate {
            let message =
                format!("{run_ref} is {}, and only an indeterminate Run can be reconciled", run.state);
            return Err(Diagnostic::new(Code::CommandConflict, message).into());
        }
        let attempt_ref = command.choose(&run.effects)?.attempt_ref.clone();
        let record = command.record(principal.clone(), now())?;
        let written = (run_ref.clone(), attempt_ref.clone(), record.clone());
        match self
            .store
            .write(&access, move |writer| writer.reconcile(&written.0, &written.1, &written.2))
            .await
        {
            Ok(()) | Err(Error::Conflict) => {}
            Err(error) => return Err(error.into()),
        }
        let run = self.stored_run(&access, run_ref)?;
        let mut on_record =
            run.effects.iter().filter(|it| it.attempt_ref == attempt_ref).flat_map(|it| &it.reconciliation);
        match on_record.any(|it| (it.outcome, it.evidence_ref) == (record.outcome, record.evidence_ref)) {
            true => Ok(run),
            false => Err(Diagnostic::new(
                Code::CommandConflict,
                "that effect has already been reconciled, with another finding",
            )
            .help(format!("`pxlab runs show {run_ref}{}` shows it", project.option()))
            .into()),
        }
    }
}
