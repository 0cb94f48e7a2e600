//! Renaming one of a Report's keys, and following a Flow whose ports have been renamed.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;
use crate::flow::{KeyKind, Renames};
use crate::{BlockKey, Code, ConnectionKey, Diagnostic, FlowTarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ReportKeyKind {
    Block,
    Value,
    Slot,
    Table,
    Attachment,
    Connection,
}

/// Gives the new name of a value, a slot, a table or an attachment, if it has one.
type Naming<'a> = dyn Fn(ReportKeyKind, &str) -> Option<String> + 'a;

fn follow<K: FromStr + std::fmt::Display>(naming: &Naming<'_>, kind: ReportKeyKind, key: &mut K) {
    if let Some(new) = naming(kind, &key.to_string()).and_then(|new| new.parse().ok()) {
        *key = new;
    }
}

fn follow_place<K: FromStr + std::fmt::Display>(
    naming: &Naming<'_>,
    kind: ReportKeyKind,
    block: &mut BlockKey,
    key: &mut K,
) {
    let parsed =
        |new: String| new.split_once('.').and_then(|(block, key)| block.parse().ok().zip(key.parse().ok()));
    if let Some(new) = naming(kind, &format!("{block}.{key}")).and_then(parsed) {
        (*block, *key) = new;
    }
}

fn follow_keys<K: FromStr + Ord + std::fmt::Display, V>(
    naming: &Naming<'_>,
    kind: ReportKeyKind,
    map: &mut BTreeMap<K, V>,
) {
    let mut entries = Vec::from_iter(std::mem::take(map));
    entries.iter_mut().for_each(|(key, _)| follow(naming, kind, key));
    map.extend(entries);
}

impl ReportDocument {
    fn names(&self, kind: ReportKeyKind) -> Vec<String> {
        let of_kind = |item: &Item| match item {
            Item::Value(_) => ReportKeyKind::Value,
            Item::ResultSlot(_) | Item::ArtifactSlot(_) => ReportKeyKind::Slot,
            Item::Table(_) | Item::ResultTable(_) => ReportKeyKind::Table,
            Item::Attachment(_) => ReportKeyKind::Attachment,
        } == kind;
        match kind {
            ReportKeyKind::Block => self.block_anchors.iter().map(ToString::to_string).collect(),
            ReportKeyKind::Connection => {
                self.flow_connections.iter().map(|it| it.connection_key.to_string()).collect()
            }
            _ => self.items().filter(of_kind).map(|item| item.name()).collect(),
        }
    }

    /// Results stay as current as they were.
    pub(super) fn rename(&mut self, kind: ReportKeyKind, old: &str, new: &str) -> Result<(), Diagnostic> {
        let (names, noun) = (self.names(kind), format!("{kind:?}").to_lowercase());
        if !names.iter().any(|name| name == old) {
            let fault = Diagnostic::new(
                Code::TargetNotFound,
                format!("the Report `{}` has no {noun} `{old}`", self.key()),
            );
            return Err(fault.at("/currentKey").suggest(old, names.iter().map(String::as_str)));
        }
        let new = old.split_once('.').map_or(new.into(), |(block, _)| format!("{block}.{new}"));
        let naming = |of: ReportKeyKind, name: &str| match name.split_once('.') {
            Some((block, key)) if kind == ReportKeyKind::Block && block == old => {
                Some(format!("{new}.{key}"))
            }
            _ => (of == kind && name == old).then(|| new.clone()),
        };
        for of in [kind, ReportKeyKind::Value, ReportKeyKind::Slot] {
            let names = self.names(of);
            if let Some(taken) =
                names.iter().filter_map(|name| naming(of, name)).find(|new| names.contains(new))
            {
                return Err(Diagnostic::new(Code::KeyConflict, format!("the Report already has `{taken}`"))
                    .at("/newKey"));
            }
        }
        self.follow(&naming);
        Ok(())
    }

    fn follow(&mut self, naming: &Naming<'_>) {
        use ReportKeyKind as Kind;
        let value =
            |at: &mut ValuePlace| follow_place(naming, Kind::Value, &mut at.block_key, &mut at.field_key);
        let slot = |at: &mut SlotPlace| follow_place(naming, Kind::Slot, &mut at.block_key, &mut at.slot_key);
        let text = |content: &mut Vec<Inline>| {
            for inline in content {
                match inline {
                    Inline::InlineValue { attrs } => value(attrs),
                    Inline::InlineResult { attrs } => slot(attrs),
                    _ => {}
                }
            }
        };
        for block in self.content_mut() {
            match block {
                Block::Heading { content, .. } | Block::Paragraph { content } => text(content),
                Block::BulletList { content } | Block::OrderedList { content } => content
                    .iter_mut()
                    .flat_map(|ListItem::ListItem { content }| content)
                    .for_each(|ListParagraph::Paragraph { content }| text(content)),
                Block::Equation { .. } | Block::PageBreak => {}
                Block::Value { attrs } => value(attrs),
                Block::ResultSlot { attrs } | Block::ArtifactSlot { attrs } => slot(attrs),
                Block::Table { attrs } | Block::ResultTable { attrs } => {
                    follow(naming, Kind::Table, &mut attrs.table_key)
                }
                Block::Attachment { attrs } => follow(naming, Kind::Attachment, &mut attrs.attachment_key),
            }
        }
        for connection in &mut self.flow_connections {
            follow(naming, Kind::Connection, &mut connection.connection_key);
            for mapping in &mut connection.input_mappings {
                match &mut mapping.source {
                    Source::ReportValue { at } => value(at),
                    Source::ReportAttachment { name } => {
                        follow(naming, Kind::Attachment, &mut name.attachment_key)
                    }
                    Source::ReportTableCell { table_key, .. }
                    | Source::ReportTableColumn { table_key, .. }
                    | Source::ReportTable { table_key, .. } => follow(naming, Kind::Table, table_key),
                }
            }
            for mapping in &mut connection.result_mappings {
                match &mut mapping.target {
                    Target::ReportResultSlot { at } | Target::ReportArtifactSlot { at } => slot(at),
                    Target::ReportTableResult { table_key, .. } => follow(naming, Kind::Table, table_key),
                }
            }
        }
        self.block_anchors.iter_mut().for_each(|key| follow(naming, Kind::Block, key));
        follow_keys(naming, Kind::Value, &mut self.values);
        follow_keys(naming, Kind::Table, &mut self.tables);
        follow_keys(naming, Kind::Table, &mut self.result_tables);
        follow_keys(naming, Kind::Attachment, &mut self.attachments);
        follow_keys(naming, Kind::Slot, &mut self.result_slots);
        follow_keys(naming, Kind::Slot, &mut self.artifact_slots);
        follow_keys(naming, Kind::Connection, &mut self.input_projections);
    }

    /// Pins the next revision of a connection's Flow, whose ports have had these `renames`. Its results are then stale.
    pub fn move_connection(
        &mut self,
        key: &ConnectionKey,
        target: FlowTarget,
        renames: &Renames,
    ) -> Result<(), Diagnostic> {
        let position = self.connection_position(key)?;
        let (connection, mut has_changed) = (&mut self.flow_connections[position], false);
        connection.flow_target = target;
        for mapping in &mut connection.input_mappings {
            has_changed |= renames.follow(KeyKind::FlowInput, &mut mapping.port_key);
        }
        for mapping in &mut connection.result_mappings {
            has_changed |= renames.follow(KeyKind::FlowResult, &mut mapping.port_key);
        }
        connection.mapping_generation += u64::from(has_changed);
        Ok(())
    }

    /// A new Report with the same words, values and connections. Results and sign-offs stay with the original.
    pub fn copied_as(mut self, key: crate::ReportKey) -> Self {
        self.metadata.name = key;
        self.metadata.sign_offs.clear();
        self.input_projections.clear();
        self.all_results().for_each(Vec::clear);
        self
    }
}
