//! Routes for a Project's App Surfaces.

use pxflow_core::{Project, SurfaceKey};
use serde::Deserialize;

use super::accounts::After;
use super::{App, PAGE};
use crate::server::wire::{Answer, Body, Named, Search, answer};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    surface_key: SurfaceKey,
}

pub async fn list(app: App, Named(project): Named<Project>, Search(page): Search<After>) -> Answer {
    answer(&app.service.apps(&app.caller, &project, &page.after, page.limit.unwrap_or(PAGE))?)
}

pub async fn read(app: App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    answer(&app.service.app(&app.caller, &project, &name.surface_key)?)
}

pub async fn save(app: App, Named(project): Named<Project>, Body(body): Body) -> Answer {
    answer(&app.service.save_app(&app.caller, &project, &body).await?)
}

pub async fn publish(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.publish_app(&app.caller, &project, body.decode()?).await?)
}

pub async fn remove(app: App, Named(project): Named<Project>, Named(name): Named<Name>) -> Answer {
    app.service.remove_app(&app.caller, &project, name.surface_key).await?;
    answer(&serde_json::json!({}))
}
