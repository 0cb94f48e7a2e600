//! The commands by which any person or program changes or runs a Report.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::*;
use crate::change::Surface;
use crate::json::TypedValue;
use crate::{
    BatchKey, BlockKey, CaseKey, Code, CommandId, ConnectionKey, Diagnostic, Digest, Faults, FieldKey,
    FlowTarget, MappingKey, PortKey, PrincipalRef, Project, ReportKey, Scope, TableKey,
};

/// Edits come first, then `SaveReportRevision` if there were any, and then whatever is to be run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReportChange {
    pub target: ReportTarget,
    #[schemars(length(min = 1))]
    pub commands: Vec<ReportCommand>,
    #[serde(default)]
    pub origin: Surface,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ReportRevisionTarget")]
pub struct ReportTarget {
    pub scope: Scope,
    pub report_key: ReportKey,
    /// The revision that is expected, or any later one that only projections made. Left out for `CreateReport`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_ref: Option<Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyReportChange {
    pub command_id: CommandId,
    /// With it, only what was planned is applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_digest: Option<Digest>,
    pub change: ReportChange,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportHead {
    pub revision_ref: Digest,
    pub generation: u64,
    pub document: ReportDocument,
}

/// With neither member, a block goes at the end of the Report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// At the end of this section. Anything but a section goes before its subsections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_key: Option<BlockKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_key: Option<BlockKey>,
}

/// What a command defines for the first time gets a block that shows it. A value's or a slot's has the key
/// `BLOCK_FIELD`, in the section that `blockKey` names; if that names text, the text must show it instead.
/// Defining a slot again keeps its result, unless its type or unit changes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
pub enum ReportCommand {
    CreateReport {
        title: String,
    },
    /// What is left out stays as it is.
    SetReportMetadata {
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        settings: Option<Settings>,
        /// Refused unless every result is current, and `contentDigest` is the Report's.
        #[serde(skip_serializing_if = "Option::is_none")]
        sign_off: Option<SignOff>,
        #[serde(skip_serializing_if = "Option::is_none")]
        withdraw_sign_off: Option<SigningRole>,
    },
    InsertReportBlock {
        block_key: BlockKey,
        block: Block,
        #[serde(flatten)]
        placement: Placement,
    },
    UpdateReportBlock {
        block_key: BlockKey,
        block: Block,
    },
    /// A section moves with all that it holds.
    MoveReportBlock {
        block_key: BlockKey,
        #[serde(flatten)]
        placement: Placement,
    },
    /// What no other block shows goes with it. That is refused while a mapping needs it.
    RemoveReportBlock {
        block_key: BlockKey,
    },
    /// A number may be given in another unit, as `"24000 mm"`.
    UpsertReportValue {
        #[serde(flatten)]
        at: ValuePlace,
        value: Authored,
    },
    UpsertReportTable {
        table_key: TableKey,
        table: Authored,
        #[serde(flatten)]
        placement: Placement,
    },
    SetReportTableCells {
        table_key: TableKey,
        cells: Vec<Cell>,
    },
    UpsertReportAttachment {
        #[serde(flatten)]
        name: AttachmentName,
        attachment: Attachment,
        #[serde(flatten)]
        placement: Placement,
    },
    InsertReportResultSlot {
        #[serde(flatten)]
        at: SlotPlace,
        slot: Declared,
    },
    InsertReportResultTable {
        table_key: TableKey,
        table: Declared,
        #[serde(flatten)]
        placement: Placement,
    },
    InsertReportArtifactSlot {
        #[serde(flatten)]
        at: SlotPlace,
        slot: ArtifactPosition,
    },
    /// A connection that has the key already keeps its mappings, and pins this revision instead.
    AddReportFlowConnection {
        connection_key: ConnectionKey,
        flow_target: FlowTarget,
    },
    SetReportFlowInputSource {
        connection_key: ConnectionKey,
        #[serde(flatten)]
        mapping: InputMapping,
    },
    SetReportFlowResultTarget {
        connection_key: ConnectionKey,
        #[serde(flatten)]
        mapping: ResultMapping,
    },
    RemoveReportFlowMapping {
        connection_key: ConnectionKey,
        mapping_key: MappingKey,
    },
    RemoveReportFlowConnection {
        connection_key: ConnectionKey,
    },
    /// Every block and mapping that names it follows. A value's or a slot's `currentKey` is `BLOCK.KEY`.
    RenameSemanticKey {
        target_kind: ReportKeyKind,
        current_key: String,
        new_key: BlockKey,
    },
    /// Ends the edits.
    SaveReportRevision {
        /// Left out, the edits are a person's, which no script will write over unasked.
        #[serde(skip_serializing_if = "Option::is_none")]
        script: Option<Script>,
    },
    RunReportFlowConnection {
        connection_key: ConnectionKey,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        refresh: bool,
    },
    /// Its cases give the inputs that the connection does not map.
    RunReportFlowBatch {
        connection_key: ConnectionKey,
        batch_key: BatchKey,
        #[schemars(length(min = 1))]
        cases: Vec<ReportCase>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 1, max = 64))]
        bounded_parallelism: Option<u32>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        refresh: bool,
    },
}

/// A script's `CreateReport` may name a Report that exists. It then replaces what the script made before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Script {
    /// Refused if that would undo an edit that was made elsewhere.
    Careful,
    Overwriting,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ReportCell")]
pub struct Cell {
    pub row_key: String,
    pub field_key: FieldKey,
    #[schemars(with = "TypedValue")]
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportCase {
    pub case_key: CaseKey,
    /// Each value is in its port's unit.
    #[schemars(with = "BTreeMap<PortKey, TypedValue>")]
    pub inputs: BTreeMap<PortKey, Value>,
}

/// What a change makes of a Report. Its connections have yet to be checked against their Flows.
pub struct Edited {
    pub document: ReportDocument,
    /// If a script made it.
    pub marks: Option<Marks>,
}

impl ReportTarget {
    pub fn project(&self) -> Result<&Project, Diagnostic> {
        self.scope.project("Report")
    }
}

impl ReportChange {
    /// The commands up to and with the save, and those that run something.
    pub fn split(&self) -> Result<(&[ReportCommand], &[ReportCommand]), Diagnostic> {
        use ReportCommand::*;
        let runs =
            |command: &_| matches!(command, RunReportFlowConnection { .. } | RunReportFlowBatch { .. });
        let (edits, rest) =
            self.commands.split_at(self.commands.iter().position(runs).unwrap_or(self.commands.len()));
        let save = edits.iter().position(|command| matches!(command, SaveReportRevision { .. }));
        match save == edits.len().checked_sub(1) && rest.iter().all(runs) {
            true => Ok((edits, rest)),
            false => Err(Diagnostic::new(
                Code::SchemaInvalid,
                "edits must end with one `SaveReportRevision`, and come before any Run",
            )
            .at("/commands")),
        }
    }

    /// `head` is the expected revision, if the target names one. `marks` are those of the script's last save.
    pub fn edit(
        &self,
        head: Option<&ReportDocument>,
        marks: Marks,
        principal: &PrincipalRef,
    ) -> Result<Edited, Faults> {
        let (key, edits) = (&self.target.report_key, self.split()?.0);
        let script = edits.last().and_then(|last| {
            if let ReportCommand::SaveReportRevision { script } = last { *script } else { None }
        });
        let refuse = |code, message: String| Diagnostic::new(code, message).at("/target");
        let (mut document, skipped) = match (edits.first(), self.target.revision_ref, head) {
            (Some(ReportCommand::CreateReport { .. }), None, Some(_)) if script.is_none() => {
                return Err(refuse(
                    Code::ReportHeadAlreadyExists,
                    format!("the Project already has a Report `{key}`"),
                )
                .into());
            }
            (Some(ReportCommand::CreateReport { title }), None, _) => {
                (ReportDocument::new(key.clone(), title.clone()), 1)
            }
            (_, Some(_), Some(head)) => (head.clone(), 0),
            (_, Some(_), None) => {
                return Err(refuse(Code::TargetNotFound, format!("the Project has no Report `{key}`")).into());
            }
            (_, None, _) => {
                return Err(refuse(
                    Code::SchemaInvalid,
                    "give the `revisionRef` to change, or begin with `CreateReport`".into(),
                )
                .into());
            }
        };
        for (index, command) in edits.iter().enumerate().take(edits.len().saturating_sub(1)).skip(skipped) {
            document
                .apply(command, Some(principal))
                .map_err(|faults| faults.under(format!("/commands/{index}")))?;
        }
        let marks = match script {
            None => None,
            Some(script) if skipped == 1 => Some(marks.merge(head, &mut document, script)?),
            Some(_) => head.map(|head| marks.advance(head, &document)),
        };
        document.check().map(|()| Edited { document, marks })
    }
}
