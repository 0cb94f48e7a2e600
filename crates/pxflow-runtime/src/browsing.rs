//! Finding a Project's Flows, Reports and Functions, and reading their histories.

use std::sync::Arc;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::{HistoryEntry, Kind, Listing, Stage};
use pxflow_core::{Code, Diagnostic, Faults, FlowKey, PrincipalRef, Project};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::task::block_in_place;

use crate::Service;
use crate::planning::Head;
use crate::resolving::Resolved;
use crate::runs::check_limit;

const PAGE: u32 = 100;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Search {
    /// Words, each of which must begin a word of the key, the label or the description. With none, all match.
    pub query: String,
    /// The last key of the page before.
    pub after: String,
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Earlier {
    /// The last generation of the page before.
    pub before: Option<u64>,
    pub limit: Option<u32>,
}

fn to_read(kind: Kind) -> Permission {
    if kind == Kind::Report { Permission::ReadReport } else { Permission::ReadFlow }
}

impl Service {
    /// In the order of their keys.
    pub fn search(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        kind: Kind,
        search: &Search,
    ) -> Result<Vec<Listing>, Faults> {
        let (access, limit) =
            (self.authorizer.authorize(principal, project, to_read(kind))?, search.limit.unwrap_or(PAGE));
        check_limit(limit, "after")?;
        let after = search.after.replace('\0', "");
        Ok(block_in_place(|| {
            self.store.read(&access, |reader| reader.search(kind, &search.query, &after, limit as usize))
        })?)
    }

    /// Of a Flow or a Report, newest first.
    pub fn history(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        (kind, key): (Kind, &str),
        page: Earlier,
    ) -> Result<Vec<HistoryEntry>, Faults> {
        let (access, limit) =
            (self.authorizer.authorize(principal, project, to_read(kind))?, page.limit.unwrap_or(PAGE));
        check_limit(limit, "before")?;
        match self.store.read(&access, |reader| reader.history(kind, key, page.before, limit))? {
            none if none.is_empty() && page.before.is_none() => {
                Err(self.not_listed(&access, kind, key).into())
            }
            entries => Ok(entries),
        }
    }

    /// Suggests a key like it.
    pub(crate) fn not_listed(&self, access: &Authorized, kind: Kind, key: &str) -> Diagnostic {
        let code = if kind == Kind::Function { Code::FunctionNotFound } else { Code::TargetNotFound };
        let others = self.store.read(access, |reader| reader.search(kind, "", "", 1000)).unwrap_or_default();
        Diagnostic::new(code, format!("{} has no {kind:?} `{key}`", access.project()))
            .suggest(key, others.iter().map(|it| &*it.key))
    }

    pub(crate) fn flow_stage(&self, access: &Authorized, key: &FlowKey) -> Result<Option<Stage>, Diagnostic> {
        Ok(self.store.read(access, |reader| reader.flow_stage(key))?)
    }

    pub(crate) fn resolved_head(&self, access: &Authorized, key: &FlowKey) -> Result<Option<Head>, Faults> {
        let Some(stage) = self.flow_stage(access, key)? else { return Ok(None) };
        let resolved = self.catalog.flow(&self.store, access, key, stage.revision_ref).or_else(|faults| {
            let document = self.store.read(access, |reader| reader.flow_revision(key, stage.revision_ref))?;
            Resolved::bare(document.filter(|_| faults.iter().all(|it| !it.retryable)).ok_or(faults)?)
                .map(Arc::new)
        });
        Ok(Some(Head { stage, resolved: resolved? }))
    }
}
