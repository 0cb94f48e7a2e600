//! Starts a Report's connections, each as an ordinary Run or Batch that remembers where it came from.

use std::sync::Arc;
use std::time::Duration;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::report::{Outlets, ReportCase, ReportCommand, ReportDocument, ReportOrigin};
use pxflow_core::run::{Batch, BatchCommand, Run, RunCommand};
use pxflow_core::{Code, CommandId, Diagnostic, Digest, Faults, json};
use serde_json::Value;
use tokio::task::JoinSet;

use crate::Service;
use crate::reports::stale;

impl Service {
    /// Checks them all before it starts any.
    pub(crate) async fn start_connections(
        self: &Arc<Self>,
        access: &Authorized,
        command_id: &CommandId,
        (report, revision_ref): (&ReportDocument, Digest),
        commands: &[ReportCommand],
    ) -> Result<(Vec<Arc<Run>>, Vec<Batch>), Faults> {
        let (mut runs, mut batches, key) = (Vec::new(), Vec::new(), report.key());
        let own_id =
            |index: usize| CommandId::from(format!("{}/{index}", Digest::of_bytes(command_id.as_str())));
        for (index, command) in commands.iter().enumerate() {
            let (ReportCommand::RunReportFlowConnection { connection_key, refresh }
            | ReportCommand::RunReportFlowBatch { connection_key, refresh, .. }) = command
            else {
                continue;
            };
            let connection = report.connection(connection_key)?;
            let (flow, target) = (self.connected_flow(access, connection)?, connection.flow_target.clone());
            let (ports, outlets) = (
                &flow.flow.wiring().interface.inputs,
                Outlets::new(report, connection, &flow.flow.wiring().interface.results)?,
            );
            let origin = ReportOrigin {
                report_key: key.clone(),
                connection_key: connection_key.clone(),
                report_revision_ref: revision_ref,
            };
            if let ReportCommand::RunReportFlowBatch { batch_key, cases, bounded_parallelism, .. } = command {
                let mut batch = BatchCommand::new(batch_key.clone(), target, outlets.requested(true)?);
                (batch.bounded_parallelism, batch.refresh) = (*bounded_parallelism, *refresh);
                let cases = with_shared(cases, &report.mapped_inputs(connection, ports)?)?;
                batches.push((json::compact_with(&batch, "cases", &json::compact(&cases)), origin));
            } else {
                let mut run = RunCommand::new(own_id(index), target, outlets.requested(false)?);
                run.refresh = *refresh;
                runs.push((run.encode(&report.inputs(connection, ports)?), origin));
            }
        }
        if !commands.is_empty() {
            self.authorizer.authorize(access.principal(), access.project(), Permission::Execute)?;
            let (head, is_repeated) = self.store.read(access, |reader| {
                Ok((reader.report_head(key)?, reader.run_of_command(&own_id(0))?.is_some()))
            })?;
            // Their results could never be shown.
            if let Some(head) = head.filter(|_| !is_repeated)
                && !self.is_as_authored(access, key, revision_ref, &head)?
            {
                return Err(stale(key, &head).into());
            }
        }
        let mut accepting = JoinSet::new();
        for (index, (command, origin)) in runs.into_iter().enumerate() {
            let (service, principal) = (self.clone(), access.principal().clone());
            accepting.spawn(async move {
                (index, service.submit(&principal, command.as_bytes(), Some(&origin), Duration::ZERO).await)
            });
        }
        let (mut accepted, mut started) = (accepting.join_all().await, Vec::new());
        accepted.sort_by_key(|(index, _)| *index);
        for (command, origin) in batches {
            started.push(self.open_batch(access.principal(), command.as_bytes(), Some(origin)).await?);
        }
        Ok((accepted.into_iter().map(|(_, run)| run).collect::<Result<_, _>>()?, started))
    }
}

/// Each case, with the inputs that the connection maps.
fn with_shared(cases: &[ReportCase], shared: &Value) -> Result<Vec<ReportCase>, Diagnostic> {
    let complete = |case: &ReportCase| {
        let mut case = case.clone();
        for (port, value) in shared.as_object().into_iter().flatten() {
            if case.inputs.insert(port.parse()?, value.clone()).is_some() {
                let message =
                    format!("the case `{}` gives `{port}`, which the connection also maps", case.case_key);
                return Err(Diagnostic::new(Code::CardinalityAmbiguous, message).help("give it in one place"));
            }
        }
        Ok(case)
    };
    cases.iter().map(complete).collect()
}
