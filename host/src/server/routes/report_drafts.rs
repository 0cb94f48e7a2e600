//! Routes for an editor of Reports. Neither changes anything.

use pxflow_core::Project;
use pxflow_sheets::Paste;
use tokio::task::block_in_place;

use super::App;
use crate::server::wire::{Answer, Body, Named, answer};

pub async fn view(app: App, Named(project): Named<Project>, body: Body) -> Answer {
    answer(&app.service.view_report_draft(&app.caller, &project, body.decode()?)?)
}

pub async fn paste(body: Body) -> Answer {
    let paste: Paste = body.decode()?;
    answer(&block_in_place(|| paste.read())?)
}
