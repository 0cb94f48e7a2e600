//! Routes for a Project's packages, and for moving its work.

use pxflow_core::{Diagnostic, Project};
use pxflow_runtime::{Chosen, ImportOptions};
use serde::Deserialize;
use tokio::task::block_in_place;

use super::App;
use crate::server::wire::{Answer, Body, Named, Search, answer, file_response, receive};

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Name {
    name: String,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Options {
    allow_unsigned: bool,
    query: String,
    /// Keys, with commas between them.
    flows: String,
    /// Likewise. With neither, all are taken.
    reports: String,
    without_packages: bool,
}

impl Options {
    fn chosen(&self) -> Result<Chosen, Diagnostic> {
        Ok(Chosen {
            flows: self.flows.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?,
            reports: self.reports.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?,
        })
    }
}

pub async fn list(app: App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.releases(&app.caller, &project)?)
}

pub async fn install(
    app: App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
    body: axum::body::Body,
) -> Answer {
    let upload = receive(app.service.begin_package(&app.caller, &project)?, body).await?;
    answer(&app.service.install_package(upload, options.allow_unsigned).await?)
}

pub async fn review(app: App, Named(project): Named<Project>, Named(Name { name }): Named<Name>) -> Answer {
    answer(&app.service.review_release(&app.caller, &project, &name)?)
}

pub async fn activate(app: App, Named(project): Named<Project>, Named(Name { name }): Named<Name>) -> Answer {
    answer(&app.service.activate(&app.caller, &project, &name).await?)
}

pub async fn deactivate(
    app: App,
    Named(project): Named<Project>,
    Named(Name { name }): Named<Name>,
) -> Answer {
    answer(&app.service.deactivate(&app.caller, &project, &name).await?)
}

pub async fn usages(app: App, Named(project): Named<Project>, Named(Name { name }): Named<Name>) -> Answer {
    answer(&block_in_place(|| app.service.usages(&app.caller, &project, &name))?)
}

pub async fn check_pins(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.check_pins(&app.caller, &project, &body.decode::<Vec<_>>()?)?)
}

pub async fn catalog(app: App, Named(project): Named<Project>, Search(options): Search<Options>) -> Answer {
    answer(&app.service.search_catalog(&app.caller, &project, &options.query)?)
}

pub async fn export_project(
    app: App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
) -> Answer {
    let (keys, embed) = (options.chosen()?, !options.without_packages);
    file_response(Ok(block_in_place(|| app.service.export_project(&app.caller, &project, &keys, embed))?))
}

pub async fn import_project(
    app: App,
    Named(project): Named<Project>,
    Search(options): Search<ImportOptions>,
    body: axum::body::Body,
) -> Answer {
    let upload = receive(app.service.begin_package(&app.caller, &project)?, body).await?;
    answer(&app.service.import_project(upload, options).await?)
}

pub async fn export_documents(
    app: App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
) -> Answer {
    let keys = options.chosen()?;
    answer(&block_in_place(|| app.service.export_documents(&app.caller, &project, &keys))?)
}

pub async fn import_documents(
    app: App,
    Named(project): Named<Project>,
    Search(options): Search<ImportOptions>,
    body: Body,
) -> Answer {
    answer(&app.service.import_documents(&app.caller, &project, body.decode()?, options).await?)
}
