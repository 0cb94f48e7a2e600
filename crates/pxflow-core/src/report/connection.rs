//! How a Report's values reach a Flow's inputs, and where its results are shown.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AttachmentName, Item, ReportDocument, SlotPlace, ValuePlace};
use crate::{Code, ConnectionKey, Diagnostic, FieldKey, FlowTarget, MappingKey, PortKey, TableKey};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "FlowConnection")]
pub struct Connection {
    pub connection_key: ConnectionKey,
    /// It rises whenever the mappings change.
    #[schemars(range(min = 1, max = 9_007_199_254_740_991u64))]
    pub mapping_generation: u64,
    pub flow_target: FlowTarget,
    /// A set, as are the result mappings.
    pub input_mappings: Vec<InputMapping>,
    pub result_mappings: Vec<ResultMapping>,
    pub run_policy: RunPolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RunPolicy {
    Manual,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InputMapping {
    pub mapping_key: MappingKey,
    pub port_key: PortKey,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultMapping {
    pub mapping_key: MappingKey,
    pub port_key: PortKey,
    pub target: Target,
}

/// Where `rowKeys` is left out, it means every row, in the table's order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[schemars(rename = "ReportSource")]
pub enum Source {
    ReportValue {
        #[serde(flatten)]
        at: ValuePlace,
    },
    ReportTableCell {
        table_key: TableKey,
        row_key: String,
        field_key: FieldKey,
    },
    /// A list.
    ReportTableColumn {
        table_key: TableKey,
        #[serde(skip_serializing_if = "Option::is_none")]
        row_keys: Option<Vec<String>>,
        field_key: FieldKey,
    },
    /// A table. `fields` pairs its fields with the input's. Give the pair of its row key as `rowKey`, or leave that out if the Flow does not take it.
    ReportTable {
        table_key: TableKey,
        #[serde(skip_serializing_if = "Option::is_none")]
        row_keys: Option<Vec<String>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        row_key: Option<InputField>,
        fields: Vec<InputField>,
    },
    ReportAttachment {
        #[serde(flatten)]
        name: AttachmentName,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InputField {
    pub source_field_key: FieldKey,
    pub input_field_key: FieldKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[schemars(rename = "ReportTarget")]
pub enum Target {
    ReportResultSlot {
        #[serde(flatten)]
        at: SlotPlace,
    },
    /// Rows are joined by `rowKey`, and never by their order.
    ReportTableResult { table_key: TableKey, row_key: ResultField, fields: Vec<ResultField> },
    ReportArtifactSlot {
        #[serde(flatten)]
        at: SlotPlace,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultField {
    /// Left out of a `rowKey`, it means the case key of a Batch. Left out of a field, the whole result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_field_key: Option<FieldKey>,
    pub target_field_key: FieldKey,
}

impl Source {
    pub fn item(&self) -> Item {
        match self {
            Self::ReportValue { at } => Item::Value(at.place()),
            Self::ReportAttachment { name } => Item::Attachment(name.attachment_key.clone()),
            Self::ReportTableCell { table_key, .. }
            | Self::ReportTableColumn { table_key, .. }
            | Self::ReportTable { table_key, .. } => Item::Table(table_key.clone()),
        }
    }
}

impl Target {
    pub fn item(&self) -> Item {
        match self {
            Self::ReportResultSlot { at } => Item::ResultSlot(at.place()),
            Self::ReportTableResult { table_key, .. } => Item::ResultTable(table_key.clone()),
            Self::ReportArtifactSlot { at } => Item::ArtifactSlot(at.place()),
        }
    }
}

impl Connection {
    pub(super) fn has_mappings_of(&self, other: &Self) -> bool {
        (&self.input_mappings, &self.result_mappings) == (&other.input_mappings, &other.result_mappings)
    }

    pub(super) fn sort(&mut self) {
        self.input_mappings.sort_by(|a, b| a.mapping_key.cmp(&b.mapping_key));
        self.result_mappings.sort_by(|a, b| a.mapping_key.cmp(&b.mapping_key));
    }

    /// Says which mapping a fault is in.
    pub(super) fn blame(&self, mapping: &MappingKey, mut fault: Diagnostic) -> Diagnostic {
        fault.message = format!("in the connection `{}`, {}", self.connection_key, fault.message);
        let path = format!("/flowConnections/{}/{mapping}", self.connection_key);
        fault.at(path).param("connectionKey", &self.connection_key).param("mappingKey", mapping)
    }
}

impl ReportDocument {
    pub fn connection(&self, key: &ConnectionKey) -> Result<&Connection, Diagnostic> {
        self.connection_position(key).map(|position| &self.flow_connections[position])
    }

    /// Whether it shows the cases of a Batch, or last did.
    pub fn is_of_batch(&self, connection: &Connection) -> bool {
        let by_case = |it: &ResultMapping| matches!(&it.target, Target::ReportTableResult { row_key, .. } if row_key.result_field_key.is_none());
        let last = self.input_projections.get(&connection.connection_key);
        connection.result_mappings.iter().any(by_case)
            || last.is_some_and(|it| matches!(it.computed_by, super::ComputedBy::Batch { .. }))
    }

    /// For a revision that has only moved to another Project. Its results stay current.
    pub fn pin_again(&mut self, key: &ConnectionKey, moved: FlowTarget) -> Result<(), Diagnostic> {
        let position = self.connection_position(key)?;
        let target = &mut self.flow_connections[position].flow_target;
        if let Some(last) =
            self.input_projections.get_mut(key).filter(|it| it.flow_revision_ref == target.revision_ref)
        {
            last.flow_revision_ref = moved.revision_ref;
        }
        *target = moved;
        Ok(())
    }

    pub(super) fn connection_position(&self, key: &ConnectionKey) -> Result<usize, Diagnostic> {
        let keys = || self.flow_connections.iter().map(|connection| connection.connection_key.as_str());
        keys().position(|known| known == key.as_str()).ok_or_else(|| {
            Diagnostic::new(
                Code::ReportConnectionNotFound,
                format!("the Report `{}` has no connection `{key}`", self.key()),
            )
            .param("connectionKey", key)
            .suggest(key.as_str(), keys())
        })
    }
}
