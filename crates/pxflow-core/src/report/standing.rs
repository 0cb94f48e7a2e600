//! Whether what a Report shows, and what was signed, still holds.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::{ComputedBy, Connection, Item, ReportDocument, Shown};
use crate::{CaseKey, Digest, json};

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(tag = "state", content = "why", rename_all = "camelCase")]
pub enum Standing {
    Current,
    /// Current, but for these cases of its Batch, which have no result.
    Incomplete(Vec<CaseKey>),
    Stale(&'static str),
    Missing,
}

impl ReportDocument {
    /// Of every slot and result table.
    pub fn standings(&self) -> BTreeMap<Item, Standing> {
        let unconnected = |item| {
            let is_empty = self.results(&item)?.is_empty();
            Some((
                item,
                if is_empty { Standing::Missing } else { Standing::Stale("it is no longer connected") },
            ))
        };
        let mut standings: BTreeMap<_, _> = self.items().filter_map(unconnected).collect();
        for connection in &self.flow_connections {
            let computed = self.computed(connection);
            for item in connection.result_mappings.iter().map(|mapping| mapping.target.item()) {
                let Some(results) = self.results(&item).filter(|results| !results.is_empty()) else {
                    continue;
                };
                standings.insert(item, computed.map_or_else(Standing::Stale, |by| completeness(by, results)));
            }
        }
        standings
    }

    /// What computed the connection's results, or why they are stale.
    fn computed(&self, connection: &Connection) -> Result<&ComputedBy, &'static str> {
        let last = self
            .input_projections
            .get(&connection.connection_key)
            .ok_or("its connection has not been run")?;
        if last.flow_revision_ref != connection.flow_target.revision_ref {
            Err("the Flow has changed")
        } else if last.mapping_generation != connection.mapping_generation {
            Err("its connection has changed")
        } else if last.sources_digest != self.sources_digest(connection) {
            Err("an input has changed")
        } else {
            Ok(&last.computed_by)
        }
    }

    /// Of all that people wrote. Projections leave it as it is.
    pub fn authored_digest(&self) -> Digest {
        let mut authored = self.clone();
        authored.all_results().for_each(Vec::clear);
        authored.input_projections.clear();
        Digest::of_bytes(json::compact(&authored))
    }

    /// What a sign-off vouches for: every word and number, and the Flows' revisions. Getting the same numbers from
    /// another Run, or moving to another Project, leaves it as it is.
    pub fn content_digest(&self) -> Digest {
        let (mut content, standings) = (self.clone(), self.standings().into_values().collect::<Vec<_>>());
        content.all_results().flatten().for_each(|shown| (shown.run_ref, shown.snapshot_ref) = (None, None));
        content.input_projections.clear();
        content.metadata.sign_offs.clear();
        let connections = std::mem::take(&mut content.flow_connections);
        let meanings = connections.iter().map(|it| {
            (&it.connection_key, it.flow_target.revision_ref, &it.input_mappings, &it.result_mappings)
        });
        let are_current = standings.iter().all(|standing| *standing == Standing::Current);
        Digest::of_json(&(content, meanings.collect::<Vec<_>>(), are_current))
    }
}

fn completeness(computed_by: &ComputedBy, results: &[Shown]) -> Standing {
    let ComputedBy::Batch { case_keys, .. } = computed_by else { return Standing::Current };
    let shown: HashSet<_> = results.iter().flat_map(|shown| &shown.case_key).collect();
    let absent: Vec<_> = case_keys.iter().filter(|case| !shown.contains(case)).cloned().collect();
    if absent.is_empty() { Standing::Current } else { Standing::Incomplete(absent) }
}
