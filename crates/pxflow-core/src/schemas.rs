//! The published JSON Schemas. They are the ones that documents and commands are checked against.

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::capability::SetGrant;
use crate::change::{Apply, FunctionChange};
use crate::component::Description;
use crate::environment::Lock;
use crate::flow::{FlowChange, FlowDocument, SaveFlow};
use crate::function::FunctionDescriptor;
use crate::report::{ApplyReportChange, PaperArtifact, ReportDocument};
use crate::run::{Batch, BatchCommand, Reconcile, ResultSnapshot, Run, RunCommand};
use crate::surface::AppSurfaceDescriptor;
use crate::{Diagnostic, json};

/// Each schema with its file name.
pub fn all() -> Vec<(&'static str, Value)> {
    vec![
        ("pxflow-direct.v1.schema.json", flow(1)),
        ("pxflow-direct.v2.schema.json", flow(2)),
        ("pxreport.v1.schema.json", of::<ReportDocument>()),
        ("report-apply.v1.schema.json", of::<ApplyReportChange>()),
        ("paper-artifact.v1.schema.json", of::<PaperArtifact>()),
        ("function-descriptor.v1.schema.json", of::<FunctionDescriptor>()),
        ("component-description.v1.schema.json", of::<Description>()),
        ("app-surface-descriptor.v1.schema.json", of::<AppSurfaceDescriptor>()),
        ("python-lock.v1.schema.json", of::<Lock>()),
        ("grant.v1.schema.json", of::<SetGrant>()),
        ("flow-change.v1.schema.json", of::<FlowChange>()),
        ("flow-apply.v1.schema.json", of::<Apply<FlowChange>>()),
        ("function-apply.v1.schema.json", of::<Apply<FunctionChange>>()),
        ("flow-save.v1.schema.json", of::<SaveFlow>()),
        ("run-command.v1.schema.json", of::<RunCommand>()),
        ("run.v1.schema.json", of::<Run>()),
        ("batch-command.v1.schema.json", of::<BatchCommand>()),
        ("batch.v1.schema.json", of::<Batch>()),
        ("reconcile.v1.schema.json", of::<Reconcile>()),
        ("result-snapshot.v1.schema.json", of::<ResultSnapshot>()),
        ("diagnostic.v1.schema.json", of::<Diagnostic>()),
    ]
}

fn of<T: JsonSchema>() -> Value {
    json::generator().into_root_schema_for::<T>().to_value()
}

/// One Rust type holds both versions, which differ only in their viewers.
fn flow(version: u32) -> Value {
    let mut schema = of::<FlowDocument>();
    schema["properties"]["schemaVersion"] = json!({"const": version});
    let presentation = &mut schema["$defs"]["Presentation"];
    match (version, presentation["properties"].as_object_mut()) {
        (1, Some(properties)) => drop(properties.remove("viewers")),
        _ => presentation["required"] = json!(["nodes", "viewers"]),
    }
    schema
}
