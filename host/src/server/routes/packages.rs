//! Routes for a Project's packages, and for moving its work.

use axum::extract::State;
use pxflow_core::{Diagnostic, FlowKey, Project};
use pxflow_runtime::ImportOptions;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::App;
use crate::server::wire::{Answer, Body, Named, Search, answer, file_response, receive};

#[derive(Deserialize)]
pub struct Name {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Options {
    allow_unsigned: bool,
    query: String,
    /// Keys, with commas between them.
    flows: String,
    without_packages: bool,
}

impl Options {
    fn flow_keys(&self) -> Result<Vec<FlowKey>, Diagnostic> {
        self.flows.split_terminator(',').map(str::parse).collect()
    }
}

pub async fn list(State(app): App, Named(project): Named<Project>) -> Answer {
    answer(&app.service.releases(&app.owner, &project)?)
}

pub async fn install(
    State(app): App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
    body: axum::body::Body,
) -> Answer {
    let upload = receive(app.service.begin_package(&app.owner, &project)?, body).await?;
    answer(&app.service.install_package(upload, options.allow_unsigned).await?)
}

pub async fn activate(
    State(app): App,
    Named(project): Named<Project>,
    Named(Name { name }): Named<Name>,
) -> Answer {
    answer(&app.service.activate(&app.owner, &project, &name).await?)
}

pub async fn deactivate(
    State(app): App,
    Named(project): Named<Project>,
    Named(Name { name }): Named<Name>,
) -> Answer {
    answer(&app.service.deactivate(&app.owner, &project, &name).await?)
}

pub async fn usages(
    State(app): App,
    Named(project): Named<Project>,
    Named(Name { name }): Named<Name>,
) -> Answer {
    answer(&block_in_place(|| app.service.usages(&app.owner, &project, &name))?)
}

pub async fn check_pins(State(app): App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.check_pins(&app.owner, &project, &body.decode::<Vec<_>>()?)?)
}

pub async fn catalog(
    State(app): App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
) -> Answer {
    answer(&app.service.search_catalog(&app.owner, &project, &options.query)?)
}

pub async fn export_project(
    State(app): App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
) -> Answer {
    let (keys, embed) = (options.flow_keys()?, !options.without_packages);
    file_response(Ok(block_in_place(|| app.service.export_project(&app.owner, &project, &keys, embed))?))
}

pub async fn import_project(
    State(app): App,
    Named(project): Named<Project>,
    Search(options): Search<ImportOptions>,
    body: axum::body::Body,
) -> Answer {
    let upload = receive(app.service.begin_package(&app.owner, &project)?, body).await?;
    answer(&app.service.import_project(upload, options).await?)
}

pub async fn export_documents(
    State(app): App,
    Named(project): Named<Project>,
    Search(options): Search<Options>,
) -> Answer {
    let keys = options.flow_keys()?;
    answer(&block_in_place(|| app.service.export_documents(&app.owner, &project, &keys))?)
}

pub async fn import_documents(
    State(app): App,
    Named(project): Named<Project>,
    Search(options): Search<ImportOptions>,
    body: Body,
) -> Answer {
    answer(&app.service.import_documents(&app.owner, &project, body.decode()?, options).await?)
}
