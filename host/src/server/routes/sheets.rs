//! Routes that read a Batch's cases from a spreadsheet, and write its results to one.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::http::header;
use axum::response::IntoResponse;
use pxflow_core::flow::Flow;
use pxflow_core::json::{Json, TypedValue};
use pxflow_core::run::{BatchCommand, Case};
use pxflow_core::{BatchKey, CaseKey, Code, Diagnostic, Digest, Faults, FlowKey, FlowTarget, Project};
use pxflow_sheets::{Format, Reading, ResultsTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::task::block_in_place;

use super::{App, batches};
use crate::client::unique_name;
use crate::files;
use crate::server::operation::FILE;
use crate::server::wire::{Answer, Body, Named, Search, answer};

const PREVIEWED: usize = 50;

/// An uploaded file of cases, and how to read it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseSheet {
    revision_ref: Digest,
    artifact_ref: Digest,
    /// Its extension says what it is, and faults are located by it.
    file_name: String,
    sheet: Option<String>,
    decimal: Option<char>,
    /// Columns to leave out.
    #[serde(default)]
    ignore: Vec<String>,
    /// For every case, as a person writes them.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, TypedValue>")]
    inputs: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SheetBatch {
    cases: CaseSheet,
    /// Without one, it is always a new Batch.
    batch_key: Option<BatchKey>,
    #[schemars(range(min = 1, max = 64))]
    bounded_parallelism: Option<u32>,
    #[serde(default)]
    refresh: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CasePreview {
    total: usize,
    first: Vec<PreviewedCase>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PreviewedCase {
    case_key: CaseKey,
    /// Canonical values, in their ports' units.
    #[schemars(with = "BTreeMap<String, TypedValue>")]
    inputs: Box<RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FlowName {
    flow_key: FlowKey,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResultsFile {
    /// It ends in `.csv`, `.xlsx` or `.json`.
    file_name: String,
}

impl CaseSheet {
    fn read(&self, app: &App, project: &Project, key: &FlowKey) -> Result<(Flow, Vec<Case>), Faults> {
        let flow = app.service.flow_to_run(&app.caller, project, key, self.revision_ref)?;
        let bytes = files::read(&app.service.artifact(&app.caller, project, self.artifact_ref)?)?;
        let given: Vec<_> =
            self.inputs.iter().map(|(name, value)| (name.as_str(), Json::of(value))).collect();
        let shared: Vec<_> = given.iter().map(|(name, json)| (*name, json)).collect();
        // A path in a cell is the sender's, and must never name a file of this machine.
        let no_paths = |path: &str| {
            let fault = Diagnostic::new(Code::FileUnreadable, format!("`{path}` was not uploaded"));
            Err(fault.help("give an artifact's digest, or one file for every case").into())
        };
        let reading = Reading {
            ports: &flow.wiring().interface.inputs,
            definitions: flow.type_definitions.as_ref(),
            upload: &no_paths,
            sheet: self.sheet.as_deref(),
            decimal: self.decimal,
            ignore: &self.ignore,
            shared: &shared,
        };
        let cases = reading.file(&self.file_name, &bytes)?;
        Ok((flow, cases))
    }
}

pub async fn preview(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    body: Body,
) -> Answer {
    let sheet: CaseSheet = body.decode()?;
    let (flow, cases) = block_in_place(|| sheet.read(&app, &project, &name.flow_key))?;
    let previewed = |Case { key, inputs }: &Case| PreviewedCase {
        case_key: key.clone(),
        inputs: RawValue::from_string(inputs.values(&flow.wiring().interface.inputs))
            .expect("values are JSON"),
    };
    answer(&CasePreview { total: cases.len(), first: cases.iter().take(PREVIEWED).map(previewed).collect() })
}

pub async fn submit(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    body: Body,
) -> Answer {
    let SheetBatch { cases: sheet, batch_key, bounded_parallelism, refresh } = body.decode()?;
    let command = block_in_place(|| {
        let (flow, cases) = sheet.read(&app, &project, &name.flow_key)?;
        let (interface, key) =
            (&flow.wiring().interface, batch_key.map_or_else(|| unique_name().parse(), Ok)?);
        let target = FlowTarget::in_project(project, name.flow_key, sheet.revision_ref);
        let mut command = BatchCommand::new(key, target, interface.results.requested(&[])?);
        (command.bounded_parallelism, command.refresh) = (bounded_parallelism, refresh);
        Ok::<_, Faults>(command.encode(&interface.inputs, cases))
    })?;
    answer(&app.service.submit_batch(&app.caller, command.as_bytes()).await?)
}

pub async fn results(app: App, name: batches::Name, Search(file): Search<ResultsFile>) -> Answer {
    let (service, caller, project) = (&app.service, &app.caller, &name.project);
    let batch = service.batch(caller, project, name.batch(), Duration::ZERO).await?;
    let bytes = block_in_place(|| {
        let revision = service.flow_revision(caller, project, &batch.flow_key, batch.flow_revision_ref)?;
        let flow = Flow::decode(&revision).map_err(|undecodable| undecodable.faults)?;
        let (ports, definitions) = (&flow.wiring().interface.results, flow.type_definitions.as_ref());
        let mut table =
            ResultsTable::new(ports, definitions, &batch.requested_results, Format::of(&file.file_name)?);
        let mut seen = 0;
        while seen < batch.counts.cases {
            for case in
                service.cases(caller, project, (&batch.batch_key, Some(batch.generation)), seen, 1000)?
            {
                table.push(&case);
                seen += 1;
            }
        }
        table.finish()
    })?;
    Ok(([(header::CONTENT_TYPE, FILE), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], bytes).into_response())
}
