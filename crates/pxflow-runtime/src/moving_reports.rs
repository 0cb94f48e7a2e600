//! The Reports in an export: the Flow revisions that they take along, and how they are pinned anew on import.

use std::collections::HashMap;

use pxflow_core::access::Authorized;
use pxflow_core::flow::FlowDocument;
use pxflow_core::report::ReportDocument;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowTarget, json};

use crate::reports::NextRevision;
use crate::resolving::Unsaved;
use crate::saving::Staged;
use crate::{Documents, Service};

/// What importing some Reports must write.
#[derive(Default)]
pub(crate) struct Arriving {
    /// By their references in the export. They do not become heads.
    pub flows: HashMap<Digest, Staged>,
    /// Each with its reference in the export.
    pub reports: Vec<(Digest, NextRevision)>,
}

impl Service {
    /// Each revision that the Reports' connections pin, once.
    pub(crate) fn connected_flows(
        &self,
        access: &Authorized,
        reports: &[ReportDocument],
    ) -> Result<Vec<FlowDocument>, Faults> {
        let connections = reports.iter().flat_map(|report| &report.flow_connections);
        let distinct: std::collections::BTreeMap<_, _> =
            connections.map(|it| (it.flow_target.revision_ref, it)).collect();
        distinct
            .into_values()
            .map(|it| Ok(self.connected_flow(access, it)?.flow.document().clone()))
            .collect()
    }

    /// `brings` says whether the same write adds a file.
    pub(crate) fn plan_reports(
        &self,
        access: &Authorized,
        documents: &Documents,
        (incoming, brings): (&Unsaved, &dyn Fn(&pxflow_core::report::File) -> bool),
        may_replace: bool,
    ) -> Result<Arriving, Faults> {
        let (project, mut arriving, mut faults) = (access.project(), Arriving::default(), Faults::default());
        let flows =
            documents.flows.iter().chain(&documents.subflows).filter(|_| !documents.reports.is_empty());
        let flows: HashMap<_, _> = flows.map(|flow| (Digest::of_bytes(json::readable(flow)), flow)).collect();
        for report in &documents.reports {
            let (key, mut plan) = (report.key(), || {
                let mut report = report.clone().normalized()?;
                let source_ref = Digest::of_bytes(report.encode()?);
                for connection in report.flow_connections.clone() {
                    let FlowTarget { flow_key, revision_ref: old, .. } = &connection.flow_target;
                    let flow = flows.get(old).filter(|flow| flow.flow_key == *flow_key).ok_or_else(|| {
                        Diagnostic::new(
                            Code::ReportFlowRevisionNotFound,
                            format!("the export lacks the revision of `{flow_key}` that the Report pins"),
                        )
                    })?;
                    report.check_against(
                        &connection,
                        &pxflow_core::flow::Flow::new((*flow).clone(), &|_| Ok(None))?.wiring().interface,
                    )?;
                    if !arriving.flows.contains_key(old) {
                        let mut save = documents.with_all_it_pins(flow);
                        save.settle_in(project, |_| None);
                        let planned = self.plan_save(access, save, None, incoming.clone())?;
                        arriving.flows.insert(*old, self.stage(self.only_pinned(access, planned)?)?);
                    }
                    let new = arriving.flows[old].result.revision_ref;
                    report.pin_again(
                        &connection.connection_key,
                        FlowTarget::in_project(project.clone(), flow_key.clone(), new),
                    )?;
                }
                report
                    .files()
                    .filter(|file| !brings(file))
                    .try_for_each(|file| self.check_file(access, &file))?;
                let head = self.store.read(access, |reader| reader.report_head(report.key()))?;
                let next = self.next_revision(&report, head, &report.encode()?, report.authored_digest())?;
                if head.is_some() && next.is_new() && !may_replace {
                    let fault = Diagnostic::new(
                        Code::ReportHeadAlreadyExists,
                        format!("{project} already has a different Report `{}`", report.key()),
                    );
                    return Err(Faults::from(fault.help(crate::moving::HOW_TO_REPLACE)));
                }
                arriving.reports.push((source_ref, next));
                Ok(())
            });
            faults.note(plan().map_err(|faults| faults.under(format!("/reports/{key}"))));
        }
        faults.or(arriving)
    }
}
