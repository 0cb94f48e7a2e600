//! Routes for Batches. Each takes `generation`, which is otherwise the latest.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use pxflow_core::run::Extreme;
use pxflow_core::{BatchKey, Project};
use pxflow_runtime::{CaseWindow, Plotted};
use serde::Deserialize;

use super::{App, Wait};
use crate::server::wire::{Answer, Body, Named, Refused, Search, answer};

pub struct Name {
    pub(super) project: Project,
    key: BatchKey,
    generation: Option<u32>,
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Generation {
    generation: Option<u32>,
}

impl Name {
    pub(super) fn batch(&self) -> (&BatchKey, Option<u32>) {
        (&self.key, self.generation)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Name {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refused> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Key {
            batch_key: BatchKey,
        }
        let Named(project) = Named::from_request_parts(parts, state).await?;
        let Named(Key { batch_key }) = Named::from_request_parts(parts, state).await?;
        let Search(Generation { generation }) = Search::from_request_parts(parts, state).await?;
        Ok(Self { project, key: batch_key, generation })
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    before_micros: Option<i64>,
    #[serde(default)]
    offset: u32,
    limit: Option<u32>,
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Worst {
    result: String,
    #[serde(default)]
    extreme: Extreme,
}

pub async fn submit(app: App, Body(body): Body) -> Answer {
    answer(&app.service.submit_batch(&app.caller, &body).await?)
}

pub async fn list(app: App, Named(project): Named<Project>, Search(page): Search<Page>) -> Answer {
    answer(&app.service.batches(
        &app.caller,
        &project,
        page.before_micros,
        page.limit.unwrap_or(super::PAGE),
    )?)
}

pub async fn read(app: App, name: Name, Search(wait): Search<Wait>) -> Answer {
    answer(&app.service.batch(&app.caller, &name.project, name.batch(), wait.duration()).await?)
}

pub async fn cases(app: App, name: Name, Search(page): Search<Page>) -> Answer {
    answer(&app.service.cases(
        &app.caller,
        &name.project,
        name.batch(),
        page.offset,
        page.limit.unwrap_or(super::PAGE),
    )?)
}

pub async fn governing(app: App, name: Name, Search(worst): Search<Worst>) -> Answer {
    answer(&app.service.governing(&app.caller, &name.project, name.batch(), &worst.result, worst.extreme)?)
}

pub async fn rows(app: App, name: Name, Search(window): Search<CaseWindow>) -> Answer {
    answer(&app.service.case_rows(&app.caller, &name.project, name.batch(), window)?)
}

pub async fn series(app: App, name: Name, Search(plotted): Search<Plotted>) -> Answer {
    answer(&app.service.series(&app.caller, &name.project, name.batch(), &plotted)?)
}

pub async fn cancel(app: App, name: Name, body: Body) -> Answer {
    answer(&app.service.cancel_cases(&app.caller, &name.project, name.batch(), body.decode()?).await?)
}

pub async fn retry(app: App, name: Name, body: Body) -> Answer {
    answer(&app.service.retry_cases(&app.caller, &name.project, name.batch(), body.decode()?).await?)
}

pub async fn approve(app: App, name: Name) -> Answer {
    answer(&app.service.approve_batch(&app.caller, &name.project, name.batch()).await?)
}
