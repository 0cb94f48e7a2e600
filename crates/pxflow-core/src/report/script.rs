//! A script that runs again replaces its own parts of a Report, and leaves what others made or changed.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::editing::define;
use super::{Item, Metadata, ReportDocument, Script};
use crate::{BlockKey, Code, Diagnostic, Digest, Faults, json};

/// How a script last left its parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    /// By such a name as "block `intro`".
    parts: BTreeMap<String, Digest>,
    order: Vec<BlockKey>,
}

fn block(key: &BlockKey) -> String {
    format!("block `{key}`")
}

fn connection(it: &super::Connection) -> String {
    format!("connection `{}`", it.connection_key)
}

fn parts(report: &ReportDocument) -> BTreeMap<String, Digest> {
    let Metadata { title, description, settings, .. } = &report.metadata;
    let items = report.items().map(|item| {
        let text = match &item {
            Item::Value(key) => json::compact(&report.values[key]),
            Item::Table(key) => json::compact(&report.tables[key]),
            Item::Attachment(key) => json::compact(&report.attachments[key]),
            Item::ResultSlot(key) => json::compact(&report.result_slots[key].declared),
            Item::ResultTable(key) => json::compact(&report.result_tables[key].declared),
            Item::ArtifactSlot(key) => json::compact(&report.artifact_slots[key].declared),
        };
        (item.to_string(), text)
    });
    let connections = (report.flow_connections.iter()).map(|it| {
        (connection(it), json::compact(&(&it.flow_target, &it.input_mappings, &it.result_mappings)))
    });
    (report.blocks().map(|(key, it)| (block(key), json::compact(it))))
        .chain(items)
        .chain(connections)
        .chain([("title block".into(), json::compact(&(title, description, settings)))])
        .map(|(name, text)| (name, Digest::of_bytes(text)))
        .collect()
}

/// Whether the blocks that both have come in the same order.
fn agree(one: &[BlockKey], other: &[BlockKey]) -> bool {
    let [in_one, in_other] = [one, other].map(HashSet::<_>::from_iter);
    one.iter().filter(|key| in_other.contains(key)).eq(other.iter().filter(|key| in_one.contains(key)))
}

impl Marks {
    /// After the script has gone on, from `before` to `after`.
    pub(super) fn advance(mut self, before: &ReportDocument, after: &ReportDocument) -> Self {
        let (old, new) = (parts(before), parts(after));
        self.parts.retain(|name, _| new.contains_key(name) || !old.contains_key(name));
        self.parts.extend(new.into_iter().filter(|(name, digest)| old.get(name) != Some(digest)));
        self.order =
            after.block_anchors.iter().filter(|key| self.parts.contains_key(&block(key))).cloned().collect();
        self
    }

    /// After a system edit, which is nobody's. The parts that were the script's still are.
    pub fn follow(mut self, before: &ReportDocument, after: &ReportDocument) -> Self {
        let (old, new) = (parts(before), parts(after));
        for (name, mark) in self.parts.iter_mut().filter(|(name, mark)| old.get(*name) == Some(mark)) {
            *mark = new.get(name).copied().unwrap_or(*mark);
        }
        self
    }

    /// Adds to `declared`, which is all that the script says now, what `head` has from elsewhere, and its results.
    pub(super) fn merge(
        self,
        head: Option<&ReportDocument>,
        declared: &mut ReportDocument,
        script: Script,
    ) -> Result<Self, Faults> {
        let new = Self { parts: parts(declared), order: declared.block_anchors.clone() };
        let Some(head) = head else { return Ok(new) };
        if script == Script::Careful {
            self.check(head, &new)?;
        }
        let is_dropped = |name: String| self.parts.contains_key(&name) && !new.parts.contains_key(&name);
        let mut merged = head.clone();
        head.items().filter(|item| is_dropped(item.to_string())).for_each(|item| merged.forget(&item));
        merged.values.append(&mut declared.values);
        merged.tables.append(&mut declared.tables);
        merged.attachments.append(&mut declared.attachments);
        declared
            .result_slots
            .iter()
            .for_each(|(key, it)| define(&mut merged.result_slots, key.clone(), &it.declared));
        declared
            .result_tables
            .iter()
            .for_each(|(key, it)| define(&mut merged.result_tables, key.clone(), &it.declared));
        declared
            .artifact_slots
            .iter()
            .for_each(|(key, it)| define(&mut merged.artifact_slots, key.clone(), &it.declared));
        merged.metadata =
            Metadata { sign_offs: head.metadata.sign_offs.clone(), ..declared.metadata.clone() };

        merged.flow_connections.retain(|it| !is_dropped(connection(it)));
        for mut it in declared.flow_connections.drain(..) {
            match merged.flow_connections.iter_mut().find(|old| old.connection_key == it.connection_key) {
                Some(old) => {
                    it.mapping_generation = old.mapping_generation + u64::from(!it.has_mappings_of(old));
                    *old = it;
                }
                None => merged.flow_connections.push(it),
            }
        }
        merged
            .input_projections
            .retain(|key, _| merged.flow_connections.iter().any(|it| it.connection_key == *key));

        // Another's block stays after the script's block that it followed.
        let (mut following, mut last) = (HashMap::<_, Vec<_>>::new(), None);
        for (key, it) in head.blocks().filter(|(key, _)| !is_dropped(block(key))) {
            match new.parts.contains_key(&block(key)) {
                true => last = Some(key),
                false => following.entry(last).or_default().push((key, it)),
            }
        }
        let mut blocks = following.remove(&None).unwrap_or_default();
        for (key, it) in declared.blocks() {
            blocks.extend([(key, it)].into_iter().chain(following.remove(&Some(key)).unwrap_or_default()));
        }
        let (anchors, content) = blocks.into_iter().map(|(key, it)| (key.clone(), it.clone())).unzip();
        (merged.block_anchors, *merged.content_mut()) = (anchors, content);
        *declared = merged;
        Ok(new)
    }

    fn check(&self, head: &ReportDocument, new: &Self) -> Result<(), Faults> {
        let (found, mut faults) = (parts(head), Faults::default());
        if !self.order.is_empty() && !self.order.iter().any(|key| new.parts.contains_key(&block(key))) {
            let message = format!(
                "a script with none of these blocks made `{}`, and this one would remove all that it made",
                head.key()
            );
            let help =
                "to add to it, use `client.open_report`; to replace it, pass `overwrite=True` to px.Report";
            return Err(Diagnostic::new(Code::KeyConflict, message).help(help).into());
        }
        let names: std::collections::BTreeSet<_> =
            self.parts.keys().chain(new.parts.keys()).map(String::as_str).collect();
        let is_theirs =
            |name: &&str| [&self.parts, &new.parts].iter().all(|ours| ours.get(*name) != found.get(*name));
        let is_moved = !agree(&head.block_anchors, &self.order) && !agree(&head.block_anchors, &new.order);
        faults.extend(
            names.into_iter().filter(is_theirs).chain(is_moved.then_some("order of the blocks")).map(
                |name| {
                    Diagnostic::new(
                        Code::StaleRevision,
                        format!(
                            "the {name} of `{}` has been edited elsewhere, and this script would undo that",
                            head.key()
                        ),
                    )
                    .help("bring the script into line, or pass `overwrite=True` to px.Report")
                },
            ),
        );
        faults.or(())
    }
}
