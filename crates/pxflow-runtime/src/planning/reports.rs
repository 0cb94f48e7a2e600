//! Moves each Report's connections to the Flows' next revisions, where its mappings still fit.

use std::collections::BTreeSet;

use pxflow_core::access::Permission;
use pxflow_core::change::{Affected, Diff, Kind};
use pxflow_core::report::{Marks, ReportDocument};
use pxflow_core::{Digest, Faults, FlowTarget, ReportKey};
use pxflow_store::ReportRevision;

use super::{Planner, broken_by_it};
use crate::linked::Evaluator;
use crate::reports::generation_after;

pub struct Repinned {
    pub head: ReportRevision,
    pub document: ReportDocument,
    pub bytes: Vec<u8>,
    pub marks: Marks,
    pub(super) affected: Affected,
}

impl Planner<'_> {
    pub(super) fn repin_reports(&mut self) -> Result<Vec<Repinned>, Faults> {
        let mut keys = BTreeSet::<ReportKey>::new();
        for revised in self.revised.iter().filter(|it| it.planned.is_new()) {
            keys.extend(self.holders::<ReportKey>(Kind::Report, revised.key())?);
        }
        keys.iter().filter_map(|key| self.repin(key).transpose()).collect()
    }

    fn repin(&mut self, key: &ReportKey) -> Result<Option<Repinned>, Faults> {
        let Evaluator { service, access } = self.evaluator;
        let (head, before) = service.stored_report(access, key, None)?;
        let (mut document, mut through) = (before.clone(), Vec::new());
        let content = std::cell::LazyCell::new(|| before.content_digest());
        let barred =
            match service.authorizer.authorize(access.principal(), access.project(), Permission::WriteReport)
            {
                Err(denied) => Some(denied.message.clone()),
                Ok(_) => (before.metadata.sign_offs.iter().any(|it| it.content_digest == *content))
                    .then(|| "it has been signed off".into()),
            };
        for (position, connection) in before.flow_connections.iter().enumerate() {
            let (pinned, name) = (&connection.flow_target, &connection.connection_key);
            let Some(revised) = self.revised.iter().find(|it| *it.key() == pinned.flow_key) else { continue };
            let Some(verdict) =
                revised.verdict(pinned, service.connected_flow(access, connection).ok().as_deref())
            else {
                continue;
            };
            let (target, mut moved) = (
                FlowTarget { revision_ref: revised.planned.result.revision_ref, ..pinned.clone() },
                document.clone(),
            );
            moved.move_connection(name, target, &revised.renames)?;
            let fits = || {
                let ports = &revised.planned.resolved.flow.wiring().interface;
                moved
                    .check()
                    .and_then(|()| moved.check_against(&moved.flow_connections[position], ports))
                    .map_err(|faults| broken_by_it(&faults))
            };
            match verdict.map_err(String::from).and(barred.clone().map_or(Ok(()), Err)).and_then(|()| fits())
            {
                Ok(()) => {
                    document = moved;
                    through.push(name.to_string());
                }
                Err(why) => self
                    .left
                    .push(Affected::new(Kind::Report, key.as_str(), vec![name.to_string()]).left(why)),
            }
        }
        if through.is_empty() {
            return Ok(None);
        }
        let (bytes, marks) =
            (document.encode()?, service.store.read(access, |reader| reader.report_marks(key))?);
        let revision_ref = Digest::of_bytes(&bytes);
        let affected = Affected {
            new_revision_ref: Some(revision_ref),
            new_generation: Some(generation_after(Some(head), revision_ref)),
            diff: Diff::of_reports(Some(&before), &document),
            ..Affected::new(Kind::Report, key.as_str(), through)
        };
        Ok(Some(Repinned { head, marks: marks.follow(&before, &document), document, bytes, affected }))
    }
}
