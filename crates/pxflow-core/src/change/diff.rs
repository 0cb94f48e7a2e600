//! How two revisions differ, part by part, with each part named by its key and never by its position.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::flow::{FlowDocument, Renames};
use crate::json::{self, TypedValue};
use crate::report::ReportDocument;

const MAX_LISTED: usize = 500;
const MAX_SHOWN_BYTES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub change: How,
    /// Such as `/nodes/effect/inputBindings/span`.
    pub path: String,
    /// Left out if it is long, as is `after`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<TypedValue>")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<TypedValue>")]
    pub after: Option<Value>,
    /// Then it has no bearing on what a Run computes.
    pub is_presentation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "DifferenceKind")]
pub enum How {
    Added,
    Removed,
    Changed,
    Renamed,
}

#[derive(Default)]
pub struct Diff {
    listed: Vec<Difference>,
    unlisted: usize,
    is_presentation: bool,
}

impl Diff {
    /// `before` is `None` for a new Flow.
    pub fn of_flows(
        before: Option<&FlowDocument>,
        after: &FlowDocument,
        renames: &Renames,
    ) -> Vec<Difference> {
        let mut diff = Self::default();
        for (kind, old, new) in renames.iter() {
            diff.push(
                How::Renamed,
                format!("/{}/{old}", kind.member()),
                Some(&old.into()),
                Some(&new.into()),
            );
        }
        let other = match before {
            None => Some(after.emptied()),
            Some(before) => (!renames.is_empty()).then(|| renames.applied_to(before)),
        };
        let both = [other.as_ref().or(before).expect("one of them is there"), after];
        diff.keyed("/inputs", both.map(|it| it.inputs.iter().map(|it| (it.port.port_key.as_str(), it))));
        diff.keyed("/nodes", both.map(|it| it.nodes.iter().map(|it| (it.node_key.as_str(), it))));
        diff.keyed(
            "/externalSubflows",
            both.map(|it| it.external_subflows.iter().map(|it| (it.subflow_key.as_str(), it))),
        );
        diff.keyed("/results", both.map(|it| it.results.iter().map(|it| (it.port.port_key.as_str(), it))));
        diff.keyed(
            "/typeDefinitions",
            both.map(|it| it.records().iter().map(|it| (it.record_key.as_str(), it))),
        );
        diff.part("/authoring", both.map(|it| Some(&it.authoring)));
        diff.is_presentation = true;
        diff.part("/label", both.map(|it| Some(&it.label)));
        diff.part("/description", both.map(|it| Some(&it.description)));
        diff.keyed("/groups", both.map(|it| it.groups.iter().map(|it| (it.group_key.as_str(), it))));
        diff.keyed(
            "/presentation/viewers",
            both.map(|it| it.presentation.viewers.iter().flatten().map(|(key, it)| (key.as_str(), it))),
        );
        diff.keyed(
            "/presentation/nodes",
            both.map(|it| it.presentation.nodes.iter().map(|(key, it)| (key.as_str(), it))),
        );
        diff.finish()
    }

    /// Of what people wrote, and not of results.
    pub fn of_reports(before: Option<&ReportDocument>, after: &ReportDocument) -> Vec<Difference> {
        let (mut diff, empty) = (Self::default(), ReportDocument::new(after.key().clone(), String::new()));
        let both = [before.unwrap_or(&empty), after];
        diff.keyed("/values", both.map(|it| it.values.iter().map(|(key, it)| (key.as_str(), it))));
        diff.keyed("/tables", both.map(|it| it.tables.iter().map(|(key, it)| (key.as_str(), it))));
        diff.keyed("/attachments", both.map(|it| it.attachments.iter().map(|(key, it)| (key.as_str(), it))));
        diff.keyed(
            "/resultSlots",
            both.map(|it| it.result_slots.iter().map(|(key, it)| (key.as_str(), &it.declared))),
        );
        diff.keyed(
            "/resultTables",
            both.map(|it| it.result_tables.iter().map(|(key, it)| (key.as_str(), &it.declared))),
        );
        diff.keyed(
            "/artifactSlots",
            both.map(|it| it.artifact_slots.iter().map(|(key, it)| (key.as_str(), &it.declared))),
        );
        diff.keyed(
            "/flowConnections",
            both.map(|it| it.flow_connections.iter().map(|it| (it.connection_key.as_str(), it))),
        );
        diff.is_presentation = true;
        diff.part("/metadata", both.map(|it| Some(&it.metadata)));
        diff.keyed("/blocks", both.map(|it| it.blocks().map(|(key, it)| (key.as_str(), it))));
        let keys = both.map(|it| BTreeSet::from_iter(&it.block_anchors));
        let kept = both.map(|it| {
            Vec::from_iter(it.block_anchors.iter().filter(|key| keys.iter().all(|keys| keys.contains(key))))
        });
        diff.part("/blockAnchors", kept.each_ref().map(Some));
        diff.finish()
    }

    pub fn of_values(before: &Value, after: &Value) -> Vec<Difference> {
        let mut diff = Self::default();
        diff.values(String::new(), Some(before), Some(after));
        diff.finish()
    }

    fn keyed<'a, T: PartialEq + Serialize + 'a>(
        &mut self,
        path: &str,
        [before, after]: [impl Iterator<Item = (&'a str, &'a T)>; 2],
    ) {
        let mut old: HashMap<_, _> = before.collect();
        for (key, new) in after {
            let was = old.remove(key);
            if was != Some(new) {
                self.part(&format!("{path}/{key}"), [was, Some(new)]);
            }
        }
        let mut removed = Vec::from_iter(old);
        removed.sort_by_key(|(key, _)| *key);
        removed.into_iter().for_each(|(key, old)| self.part(&format!("{path}/{key}"), [Some(old), None]));
    }

    fn part<T: PartialEq + Serialize>(&mut self, path: &str, both: [Option<&T>; 2]) {
        if both[0] != both[1] && self.listed.len() >= MAX_LISTED {
            self.unlisted += 1;
        } else if both[0] != both[1] {
            let [before, after] = both.map(|part| part.map(json::to_value));
            self.values(path.into(), before.as_ref(), after.as_ref());
        }
    }

    /// A binding, a target or a position means something only as a whole.
    fn values(&mut self, path: String, before: Option<&Value>, after: Option<&Value>) {
        let is_whole = |it: &serde_json::Map<_, _>| {
            ["kind", "x"].iter().any(|tag| it.get(*tag).is_some_and(|it: &Value| !it.is_object()))
        };
        match (before, after) {
            _ if before == after => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) if !is_whole(old) => {
                for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                    self.values(format!("{path}/{key}"), old.get(key), new.get(key));
                }
            }
            (None, _) => self.push(How::Added, path, before, after),
            (_, None) => self.push(How::Removed, path, before, after),
            _ => self.push(How::Changed, path, before, after),
        }
    }

    fn push(&mut self, change: How, path: String, before: Option<&Value>, after: Option<&Value>) {
        let [before, after] = [before, after]
            .map(|value| value.filter(|it| json::compact(it).len() <= MAX_SHOWN_BYTES).cloned());
        self.listed.push(Difference { change, path, before, after, is_presentation: self.is_presentation });
    }

    fn finish(mut self) -> Vec<Difference> {
        if self.unlisted > 0 {
            self.is_presentation = false;
            self.push(
                How::Changed,
                String::new(),
                None,
                Some(&format!("and {} more parts", self.unlisted).into()),
            );
        }
        self.listed
    }
}
