//! Routes for Reports and Engineering Papers.

use axum::http::header;
use axum::response::IntoResponse;
use pxflow_core::{Digest, Project, ReportKey};
use pxflow_runtime::{Print, Revision};
use serde::Deserialize;

use super::App;
use super::flows::ArtifactName;
use crate::server::wire::{Answer, Body, Named, Search, answer};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    report_key: ReportKey,
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct After {
    after: Option<ReportKey>,
    limit: Option<u32>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exact {
    /// By default, the head.
    revision_ref: Option<Digest>,
}

pub async fn list(app: App, Named(project): Named<Project>, Search(page): Search<After>) -> Answer {
    answer(&app.service.reports(
        &app.caller,
        &project,
        page.after.as_ref(),
        page.limit.unwrap_or(super::PAGE),
    )?)
}

pub async fn read(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(revision): Search<Revision>,
) -> Answer {
    answer(&app.service.report(&app.caller, &project, &name.report_key, revision)?)
}

pub async fn plan(app: App, body: Body) -> Answer {
    answer(&app.service.plan_report_change((&app.caller).into(), &body.decode()?)?)
}

pub async fn apply(app: App, body: Body) -> Answer {
    answer(&app.service.apply_report_change((&app.caller).into(), &body.decode()?).await?)
}

pub async fn html(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(exact): Search<Exact>,
) -> Answer {
    print(&app, &project, (&name.report_key, exact.revision_ref), Print::Html).await
}

pub async fn pdf(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(exact): Search<Exact>,
) -> Answer {
    print(&app, &project, (&name.report_key, exact.revision_ref), Print::Pdf).await
}

pub async fn pages(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<Name>,
    Search(exact): Search<Exact>,
) -> Answer {
    print(&app, &project, (&name.report_key, exact.revision_ref), Print::Pages).await
}

async fn print(app: &App, project: &Project, which: (&ReportKey, Option<Digest>), print: Print) -> Answer {
    let media_type = match print {
        Print::Html => "text/html",
        Print::Pdf => "application/pdf",
        Print::Pages => "application/json",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, "sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, app.service.print_report(&app.caller, project, which, print).await?).into_response())
}

pub async fn export_paper(
    app: App,
    Named(project): Named<Project>,
    Named(name): Named<ArtifactName>,
) -> Answer {
    answer(&app.service.print_paper(&app.caller, &project, name.artifact_ref).await?)
}
