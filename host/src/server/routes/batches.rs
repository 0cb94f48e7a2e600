//! Routes for Batches. Each takes `generation`, which is otherwise the latest.

use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use pxflow_core::run::Extreme;
use pxflow_core::{BatchKey, Project};
use serde::Deserialize;

use super::{App, Wait};
use crate::server::wire::{Answer, Body, Named, Refused, Search, answer};

pub struct Name {
    project: Project,
    key: BatchKey,
    generation: Option<u32>,
}

impl Name {
    fn batch(&self) -> (&BatchKey, Option<u32>) {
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
        #[derive(Deserialize)]
        struct Generation {
            generation: Option<u32>,
        }
        let Named(project) = Named::from_request_parts(parts, state).await?;
        let Named(Key { batch_key }) = Named::from_request_parts(parts, state).await?;
        let Search(Generation { generation }) = Search::from_request_parts(parts, state).await?;
        Ok(Self { project, key: batch_key, generation })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    before_micros: Option<i64>,
    #[serde(default)]
    offset: u32,
    limit: Option<u32>,
}

#[derive(Deserialize)]
pub struct Worst {
    result: String,
    #[serde(default)]
    extreme: Extreme,
}

pub async fn submit(State(app): App, Body(body): Body) -> Answer {
    answer(&app.service.submit_batch(&app.owner, &body).await?)
}

pub async fn list(State(app): App, Named(project): Named<Project>, Search(page): Search<Page>) -> Answer {
    answer(&app.service.batches(&app.owner, &project, page.before_micros, page.limit.unwrap_or(100))?)
}

pub async fn read(State(app): App, name: Name, Search(wait): Search<Wait>) -> Answer {
    answer(&app.service.batch(&app.owner, &name.project, name.batch(), wait.duration()).await?)
}

pub async fn cases(State(app): App, name: Name, Search(page): Search<Page>) -> Answer {
    answer(&app.service.cases(
        &app.owner,
        &name.project,
        name.batch(),
        page.offset,
        page.limit.unwrap_or(100),
    )?)
}

pub async fn governing(State(app): App, name: Name, Search(worst): Search<Worst>) -> Answer {
    answer(&app.service.governing(&app.owner, &name.project, name.batch(), &worst.result, worst.extreme)?)
}

pub async fn cancel(State(app): App, name: Name, body: Body) -> Answer {
    answer(&app.service.cancel_cases(&app.owner, &name.project, name.batch(), body.decode()?).await?)
}

pub async fn retry(State(app): App, name: Name, body: Body) -> Answer {
    answer(&app.service.retry_cases(&app.owner, &name.project, name.batch(), body.decode()?).await?)
}

pub async fn approve(State(app): App, name: Name) -> Answer {
    answer(&app.service.approve_batch(&app.owner, &name.project, name.batch()).await?)
}
