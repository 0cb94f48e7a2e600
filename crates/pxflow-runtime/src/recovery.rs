//! Takes up the Runs that a stopped or killed supervisor left unfinished.

use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::json::Json;
use pxflow_core::run::{Inputs, Run, RunState};
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_store::Unfinished;

use crate::Service;
use crate::failure::indeterminate;
use crate::plan::Plan;
use crate::recorder::{Durable, Recorder};
use crate::runs::LiveRuns;

const MAX_ATTEMPTS: u32 = 3;

impl Service {
    pub(crate) fn recover(self: &Arc<Self>) -> Result<(), Faults> {
        for Unfinished { project, run_ref, submitted_by, attempt } in self.store.unfinished_runs()? {
            let access = self.authorizer.authorize(&submitted_by, &project, Permission::Execute)?;
            let Some(run) = self.store.read(&access, |reader| reader.run(&run_ref))? else { continue };
            let presence = LiveRuns::enter(self, &project, &run_ref, Durable::Run(Arc::new(run.clone())));
            let was_running = run.state == RunState::Running;
            let plan = self.plan_again(&access, &run).and_then(|plan| match was_running {
                true => check_repeatable(&plan, attempt).map(|()| plan),
                false => Ok(plan),
            });
            let attempt = attempt + u32::from(was_running && plan.is_ok());
            tokio::spawn(Recorder::resumed(self.clone(), access, presence, run, attempt).drive(plan));
        }
        Ok(())
    }

    fn plan_again(&self, access: &Authorized, run: &Run) -> Result<Plan, Faults> {
        let resolved = self.catalog.flow(&self.store, access, &run.flow_key, run.flow_revision_ref)?;
        let payload = self.store.read(access, |reader| reader.object(run.input_digest))?;
        let inputs = Inputs::from_wire(&resolved.flow.wiring().interface.inputs, &Json::parse(&payload)?)?;
        Plan::new(resolved, inputs, &run.requested_results)
    }
}

fn check_repeatable(plan: &Plan, attempts: u32) -> Result<(), Faults> {
    if plan.has_effects() {
        return Err(
            indeterminate("the supervisor stopped while this Run, which has effects, was running").into()
        );
    }
    if attempts >= MAX_ATTEMPTS {
        let message = format!("the supervisor stopped during each of this Run's {MAX_ATTEMPTS} Attempts");
        return Err(Diagnostic::new(Code::ExecutionInfrastructureFailed, message).into());
    }
    Ok(())
}
