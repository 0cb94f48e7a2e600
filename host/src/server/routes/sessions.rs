//! Routes by which `pxlab studio` signs a browser in.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use pxflow_core::access::ADMINISTER_INSTALLATION;
use pxflow_core::{Code, Diagnostic};
use schemars::JsonSchema;
use serde::Serialize;

use super::App;
use crate::protocol::{Ticket, TicketLink};
use crate::server::wire::{Answer, Body, answer};
use crate::server::{Supervisor, studio};

/// Anyone may send one, so little is read.
const TICKET_BYTES: usize = 1024;

#[derive(Serialize, JsonSchema)]
pub struct Session {
    /// It acts as the owner until this process ends.
    token: String,
}

/// An administrator's session would outlive the revoking of their token, so only the owner has any.
pub async fn new_ticket(app: App) -> Answer {
    if app.caller != app.owner {
        let fault = Diagnostic::new(Code::PermissionDenied, "only the home's owner may make a ticket");
        return Err(fault.param("requiredPermission", ADMINISTER_INSTALLATION).into());
    }
    studio::files()?;
    answer(&TicketLink { url: app.address.url.clone(), ticket: app.sessions.new_ticket(Instant::now())? })
}

pub async fn open(State(server): State<Arc<Supervisor>>, body: axum::body::Body) -> Answer {
    let bytes = axum::body::to_bytes(body, TICKET_BYTES).await;
    let bytes = bytes.map_err(|_| Diagnostic::new(Code::SchemaInvalid, "that is too long to be a ticket"))?;
    let Ticket { ticket } = Body(bytes).decode()?;
    answer(&Session { token: server.sessions.trade(&ticket, Instant::now())? })
}
