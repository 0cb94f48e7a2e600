//! Routes that find, show, plan and change a Project's Flows and Functions.

use pxflow_core::change::{Apply, Kind};
use pxflow_core::{Code, Diagnostic, Digest, FunctionKey, Project, ReportKey};
use pxflow_runtime::{Change, Earlier, Which};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::flows::FlowName;
use super::{App, Wait};
use crate::mcp;
use crate::server::wire::{Answer, Body, Named, Search, answer};

#[derive(Deserialize, JsonSchema)]
pub struct OfKind {
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionName {
    function_key: FunctionKey,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    /// By default, the current one.
    version_ref: Option<Digest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportName {
    report_key: ReportKey,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanName {
    plan_digest: Digest,
}

pub async fn plan<C: Change + DeserializeOwned + JsonSchema + 'static>(app: App, body: Body) -> Answer {
    answer(&app.service.plan_change((&app.caller).into(), &body.decode::<C>()?).await?)
}

pub async fn apply<C: Change + DeserializeOwned + JsonSchema + 'static>(app: App, body: Body) -> Answer {
    answer(&app.service.apply_change((&app.caller).into(), &body.decode::<Apply<C>>()?).await?)
}

pub async fn validate_flow(app: App, body: Body) -> Answer {
    answer(&app.service.validate_flow_change(&app.caller, &body.decode()?)?)
}

pub async fn validate_functions(app: App, body: Body) -> Answer {
    answer(&app.service.validate_function_change(&app.caller, &body.decode()?).await?)
}

pub async fn search(
    app: App,
    Named(project): Named<Project>,
    Search(of): Search<OfKind>,
    Search(search): Search<pxflow_runtime::Search>,
) -> Answer {
    answer(&app.service.search(&app.caller, &project, of.kind, &search)?)
}

pub async fn function(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FunctionName>,
    Search(version): Search<Version>,
) -> Answer {
    answer(
        &app.service
            .describe_function(&app.caller, &project, &name.function_key, version.version_ref)
            .await?,
    )
}

pub async fn view(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    Search(which): Search<Which>,
) -> Answer {
    answer(&app.service.view_flow(&app.caller, &project, &name.flow_key, &which)?)
}

pub async fn flow_history(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    Search(page): Search<Earlier>,
) -> Answer {
    answer(&app.service.history(&app.caller, &project, (Kind::Flow, name.flow_key.as_str()), page)?)
}

pub async fn report_history(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<ReportName>,
    Search(page): Search<Earlier>,
) -> Answer {
    answer(&app.service.history(&app.caller, &project, (Kind::Report, name.report_key.as_str()), page)?)
}

pub async fn copy_flow(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    body: Body,
) -> Answer {
    answer(&app.service.copy_flow(&app.caller, &project, &name.flow_key, body.decode()?).await?)
}

pub async fn copy_report(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<ReportName>,
    body: Body,
) -> Answer {
    answer(&app.service.copy_report(&app.caller, &project, &name.report_key, body.decode()?).await?)
}

pub async fn input_draft(app: App, Named(project): Named<Project>, Named(name): Named<FlowName>) -> Answer {
    answer(&app.service.input_draft(&app.caller, &project, &name.flow_key)?)
}

pub async fn set_input_draft(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    body: Body,
) -> Answer {
    answer(&app.service.set_input_draft(&app.caller, &project, &name.flow_key, body.decode()?).await?)
}

pub async fn run_form(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<FlowName>,
    Search(wait): Search<Wait>,
    body: Body,
) -> Answer {
    answer(
        &app.service.run_form(&app.caller, &project, &name.flow_key, body.decode()?, wait.duration()).await?,
    )
}

pub async fn approval_requests(app: App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.approval_requests(&app.caller, &project)?)
}

pub async fn decide<const APPROVED: bool>(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<PlanName>,
) -> Answer {
    app.service.decide_change(&app.caller, &project, name.plan_digest, APPROVED).await?;
    answer(&serde_json::json!({"approved": APPROVED}))
}

#[derive(Deserialize)]
pub struct ToolName {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct McpClient {
    /// What the MCP client calls itself, for the audit log.
    #[serde(default)]
    client: String,
}

pub async fn call_tool(
    app: App,
    Named(tool): Named<ToolName>,
    Search(McpClient { client }): Search<McpClient>,
    Body(body): Body,
) -> Answer {
    let arguments = serde_json::from_slice(&body)
        .map_err(|error| Diagnostic::new(Code::SchemaInvalid, error.to_string()))?;
    answer(
        &mcp::call(
            mcp::Caller { service: app.service.clone(), principal: app.caller.clone(), client },
            &tool.name,
            arguments,
        )
        .await?,
    )
}
