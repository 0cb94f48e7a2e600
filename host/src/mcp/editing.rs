//! The tools that validate, plan and apply changes.

use std::borrow::Cow;

use pxflow_core::change::{Apply, FunctionChange, FunctionCommand, Plan, Surface};
use pxflow_core::flow::{ChangeTarget, FlowChange, FlowCommand};
use pxflow_core::report::{ApplyReportChange, ReportChange, ReportCommand, ReportTarget};
use pxflow_core::{Code, CommandId, Diagnostic, Digest, Faults, FlowKey, ReportKey, json};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::reading::ProjectScope;
use super::running::{Wait, followed};
use super::tool::Call;
use crate::client::unique_name;

/// Stands in a schema for a command that another tool's schema spells out.
pub struct AsPlanned;

impl JsonSchema for AsPlanned {
    fn schema_name() -> Cow<'static, str> {
        "Command".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "description": "A command, as in the schema of the matching plan tool."})
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
struct FlowHead {
    scope: ProjectScope,
    flow_key: FlowKey,
    /// The head's. Leave it out only for `CreateFlow`.
    revision_ref: Option<Digest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
pub struct FlowEdit<C = FlowCommand> {
    target: FlowHead,
    /// The head's `generation`, or 0 for `CreateFlow`.
    expected_generation: u64,
    #[schemars(length(min = 1))]
    commands: Vec<C>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionEdit<C = FunctionCommand, F = FlowCommand> {
    scope: ProjectScope,
    #[schemars(length(min = 1, max = 100))]
    commands: Vec<C>,
    /// Changes to Flows, as for pxflow_plan_change, that must be saved together with these.
    #[serde(default = "Vec::new")]
    #[schemars(!default)]
    flow_changes: Vec<FlowEdit<F>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
struct ReportHead {
    scope: ProjectScope,
    report_key: ReportKey,
    /// The head's. Leave it out only for `CreateReport`.
    revision_ref: Option<Digest>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ReportEdit<C = ReportCommand> {
    target: ReportHead,
    #[schemars(length(min = 1))]
    commands: Vec<C>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Applying<E, D = Digest> {
    #[serde(flatten)]
    edit: E,
    /// From the plan of exactly these arguments.
    plan_digest: D,
    /// Any text of your own. Sending the same one again is safe, and gives the first answer.
    command_id: Option<CommandId>,
    /// The name of the model that wrote this, for the audit log.
    #[serde(rename = "model")]
    _model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ApplyingReport<C = ReportCommand> {
    #[serde(flatten)]
    applying: Applying<ReportEdit<C>, Option<Digest>>,
    #[serde(flatten)]
    wait: Wait,
}

impl From<FlowEdit> for FlowChange {
    fn from(FlowEdit { target, expected_generation, commands }: FlowEdit) -> Self {
        let target = ChangeTarget {
            scope: target.scope.whole(),
            flow_key: target.flow_key,
            revision_ref: target.revision_ref,
        };
        Self {
            target,
            expected_generation,
            commands,
            functions: Vec::new(),
            subflows: Vec::new(),
            origin: Surface::Api,
        }
    }
}

impl From<FunctionEdit> for FunctionChange {
    fn from(FunctionEdit { scope, commands, flow_changes }: FunctionEdit) -> Self {
        Self {
            scope: scope.whole(),
            commands,
            flow_changes: flow_changes.into_iter().map(Into::into).collect(),
            origin: Surface::Api,
        }
    }
}

impl From<ReportEdit> for ReportChange {
    fn from(ReportEdit { target, commands }: ReportEdit) -> Self {
        let target = ReportTarget {
            scope: target.scope.whole(),
            report_key: target.report_key,
            revision_ref: target.revision_ref,
        };
        Self { target, commands, origin: Surface::Api }
    }
}

impl<E, D> Applying<E, D> {
    fn parts<C: From<E>>(self) -> (CommandId, D, C) {
        (self.command_id.unwrap_or_else(|| unique_name().into()), self.plan_digest, self.edit.into())
    }
}

/// The plan has shown every diff, so what was applied is told by its references.
fn without_diffs(applied: impl serde::Serialize) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|name, _| !["diff", "descriptor", "needsApproval"].contains(&&**name));
                members.values_mut().for_each(strip);
            }
            Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    let mut value = json::to_value(&applied);
    strip(&mut value);
    value
}

/// With the `target` for whatever comes next.
fn saved(plan: &Plan, target: impl serde::Serialize) -> Value {
    let mut answer = without_diffs(plan);
    answer["target"] = json::to_value(&target);
    answer["target"]["revisionRef"] = json!(plan.new_revision_ref);
    answer
}

pub async fn validate_flow(call: Call, edit: FlowEdit) -> Result<Value, Faults> {
    let view = call.service.validate_flow_change(&call.principal, &edit.into())?;
    Ok(json!({"isValid": view.diagnostics.is_empty(), "diagnostics": view.diagnostics, "diff": view.diff}))
}

pub async fn plan_flow(call: Call, edit: FlowEdit) -> Result<Value, Faults> {
    Ok(json!(call.service.plan_change(call.actor(), &FlowChange::from(edit)).await?))
}

pub async fn apply_flow(call: Call, applying: Applying<FlowEdit>) -> Result<Value, Faults> {
    let (command_id, plan_digest, change) = applying.parts::<FlowChange>();
    let apply = Apply { command_id, plan_digest, change };
    Ok(saved(&call.service.apply_change(call.actor(), &apply).await?, &apply.change.target))
}

pub async fn validate_functions(call: Call, edit: FunctionEdit) -> Result<Value, Faults> {
    let validated = call.service.validate_function_change(&call.principal, &edit.into()).await?;
    Ok(
        json!({"isValid": validated.diagnostics.is_empty(), "diagnostics": validated.diagnostics, "functions": validated.functions}),
    )
}

pub async fn plan_functions(call: Call, edit: FunctionEdit) -> Result<Value, Faults> {
    Ok(json!(call.service.plan_change(call.actor(), &FunctionChange::from(edit)).await?))
}

pub async fn apply_functions(call: Call, applying: Applying<FunctionEdit>) -> Result<Value, Faults> {
    let (command_id, plan_digest, change) = applying.parts::<FunctionChange>();
    let mut answer = without_diffs(
        call.service.apply_change(call.actor(), &Apply { command_id, plan_digest, change }).await?,
    );
    for function in answer["functions"].as_array_mut().into_iter().flatten() {
        function["target"] = json!({"kind": "projectFunction", "functionKey": function["functionKey"], "versionRef": function["versionRef"]});
    }
    Ok(answer)
}

pub async fn plan_report(call: Call, edit: ReportEdit) -> Result<Value, Faults> {
    Ok(json!(call.service.plan_report_change(call.actor(), &edit.into())?))
}

pub async fn apply_report(
    call: Call,
    ApplyingReport { applying, wait }: ApplyingReport,
) -> Result<Value, Faults> {
    let (command_id, plan_digest, change) = applying.parts::<ReportChange>();
    if plan_digest.is_none() && !change.split()?.0.is_empty() {
        return Err(Diagnostic::new(
            Code::SchemaInvalid,
            "edits need the `planDigest` of report_plan_change",
        )
        .at("/planDigest")
        .into());
    }
    let apply = ApplyReportChange { command_id, plan_digest, change };
    let (applied, project) =
        (call.service.apply_report_change(call.actor(), &apply).await?, apply.change.target.project()?);
    let (mut answer, deadline, mut runs) =
        (saved(&applied.plan, &apply.change.target), wait.deadline(), Vec::new());
    for run in &applied.runs {
        runs.push(followed(&call, project, &run.run_ref, deadline).await?);
    }
    (answer["runs"], answer["batches"]) = (runs.into(), json!(applied.batches));
    Ok(answer)
}
