//! The tools that run a Flow and read what came of it.

use std::time::{Duration, Instant};

use pxflow_core::run::Run;
use pxflow_core::{Digest, Faults, FlowKey, PortKey, Project, RunRef};
use pxflow_runtime::{RunForm, Side, View, Window};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fitting::{fitting, size};
use super::reading::ProjectScope;
use super::tool::Call;
use crate::protocol::broken;

/// Below the minute after which many clients give up on a tool.
const USUAL_WAIT_MS: u64 = 20_000;
const MAX_INLINE_BYTES: usize = 2000;
const MAX_LOG_BYTES: usize = 4000;
const ROWS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    /// How long to wait for a Run to end. By default 20000.
    #[schemars(range(max = 55_000))]
    wait_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
struct Revision {
    scope: ProjectScope,
    flow_key: FlowKey,
    revision_ref: Digest,
}

#[derive(Deserialize, JsonSchema)]
pub struct Start {
    target: Revision,
    #[serde(flatten)]
    inputs: pxflow_runtime::RunInputs,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunName {
    scope: ProjectScope,
    run_ref: RunRef,
}

#[derive(Deserialize, JsonSchema)]
pub struct Look {
    #[serde(flatten)]
    name: RunName,
    /// Adds each Node's state, time and what it printed.
    #[serde(default)]
    tasks: bool,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    #[serde(flatten)]
    name: RunName,
    result_key: PortKey,
    /// Of a list or a table: the first row to give, from 0.
    #[serde(default)]
    first_row: usize,
    /// By default 100. Fewer come if they are large.
    #[schemars(range(min = 1, max = 1000))]
    rows: Option<usize>,
}

impl Wait {
    pub fn deadline(&self) -> Instant {
        Instant::now() + Duration::from_millis(self.wait_ms.unwrap_or(USUAL_WAIT_MS))
    }
}

fn parsed(text: &str) -> Result<Value, Faults> {
    Ok(serde_json::from_str(text).map_err(|error| broken("read the result", error))?)
}

fn summary(run: &Run) -> Result<Value, Faults> {
    let mut results =
        run.snapshot.as_ref().map(|it| parsed(it.get())).transpose()?.unwrap_or_default()["results"].take();
    for result in results
        .as_object_mut()
        .into_iter()
        .flat_map(|results| results.values_mut())
        .filter(|it| size(it) > MAX_INLINE_BYTES)
    {
        result["value"] = json!({"omitted": true, "length": result["value"].as_array().map(Vec::len), "readWith": "result_read"});
    }
    let next = match run.state.is_terminal() {
        _ if run.awaits_approval => Some(format!(
            "It has effects, and waits until a person runs `pxlab runs approve {}`. No tool can approve it.",
            run.run_ref
        )),
        false => Some("It goes on by itself. Call run_get to wait for it.".into()),
        true => None,
    };
    let mut summary = json!({
        "runRef": run.run_ref, "state": run.state, "flowKey": run.flow_key, "flowRevisionRef": run.flow_revision_ref, "inputDigest": run.input_digest,
        "results": results, "diagnostics": run.diagnostics, "projection": run.projection, "next": next,
        "progress": (!run.progress.is_empty()).then_some(&run.progress),
    });
    summary.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    Ok(summary)
}

/// There is no use in waiting for one that waits for a person.
async fn waited(
    call: &Call,
    project: &Project,
    run_ref: &RunRef,
    deadline: Instant,
    live: bool,
) -> Result<std::sync::Arc<Run>, Faults> {
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let run = call
            .service
            .run(
                &call.principal,
                project,
                run_ref,
                left.min(Duration::from_millis(250)),
                View { live, snapshot: true },
            )
            .await?;
        if run.state.is_terminal() || run.awaits_approval || left.is_zero() {
            return Ok(run);
        }
    }
}

pub async fn followed(
    call: &Call,
    project: &Project,
    run_ref: &RunRef,
    deadline: Instant,
) -> Result<Value, Faults> {
    summary(&*waited(call, project, run_ref, deadline, false).await?)
}

pub async fn start(call: Call, Start { target, inputs, wait }: Start) -> Result<Value, Faults> {
    let (project, deadline, form) =
        (target.scope.project(), wait.deadline(), RunForm { revision_ref: target.revision_ref, inputs });
    let run = call.service.run_form(&call.principal, project, &target.flow_key, form, Duration::ZERO).await?;
    followed(&call, project, &run.run_ref, deadline).await
}

pub async fn look(call: Call, Look { name, tasks, wait }: Look) -> Result<Value, Faults> {
    let run = waited(&call, name.scope.project(), &name.run_ref, wait.deadline(), tasks).await?;
    let mut answer = summary(&run)?;
    if tasks {
        let mut tasks = run.tasks.clone();
        for log in tasks.iter_mut().map(|task| &mut task.log).filter(|log| log.len() > MAX_LOG_BYTES) {
            log.replace_range(..log.ceil_char_boundary(log.len() - MAX_LOG_BYTES), "…");
        }
        answer["tasks"] = json!(tasks);
    }
    Ok(answer)
}

pub async fn cancel(call: Call, name: RunName) -> Result<Value, Faults> {
    summary(&*call.service.cancel_run(&call.principal, name.scope.project(), &name.run_ref).await?)
}

pub async fn read(call: Call, Read { name, result_key, first_row, rows }: Read) -> Result<Value, Faults> {
    let (project, which) = (name.scope.project(), (Side::Results, Some(result_key.as_str())));
    let read = |window| call.service.read_values(&call.principal, project, &name.run_ref, which, window);
    let text = match read(Window { offset: first_row, limit: Some(rows.unwrap_or(ROWS)) }) {
        // It is not a list or a table.
        Err(faults) if faults[0].code == pxflow_core::Code::TypeIncompatible && first_row == 0 => {
            read(Window::default())?
        }
        other => other?,
    };
    let mut page = parsed(&text)?;
    if let (Some(total), Some(items)) = (page["total"].as_u64(), page["value"].as_array_mut()) {
        items.truncate(fitting(items.iter().map(size)));
        let next = first_row.saturating_add(items.len());
        page["nextRow"] = Some(next).filter(|next| (*next as u64) < total).into();
    }
    for artifact in page.get_mut("artifacts").and_then(Value::as_array_mut).into_iter().flatten() {
        let reference = artifact["artifactRef"].as_str().unwrap_or_default();
        artifact["href"] = format!(
            "/v1/workspaces/{}/projects/{}/artifacts/{reference}",
            project.workspace_key, project.project_key
        )
        .into();
    }
    Ok(page)
}
