//! `pxlab studio`: opens the web app.

use std::process::{Command, Stdio};

use pxflow_core::Faults;

use super::context::InProject;
use super::{Done, terminal};
use crate::client::{Method, Payload};
use crate::protocol::TicketLink;
use crate::server::TICKET_LIFE;
use crate::server::settings::invalid;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only print the URL
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    place: InProject,
}

pub fn main(arguments: &Arguments) -> Done {
    let (url, advice) = link(&arguments.place, "flows")?;
    terminal::print(&terminal::plain(&url))?;
    if !arguments.no_browser
        && let Err(error) = browse(&url)
    {
        terminal::note(&format!("No browser could be started ({error}). Open the link in one."));
    }
    terminal::note(&advice);
    Ok(true)
}

/// The URL of one of the Project's pages, and what to know about it.
fn link(place: &InProject, page: &str) -> Result<(String, String), Faults> {
    let of = |server: &str| format!("{}/studio/{}/{page}", server.trim_end_matches('/'), place.project);
    match std::env::var("PXLAB_URL").ok().filter(|url| !url.is_empty()) {
        Some(server) if server.starts_with("https://") || server.starts_with("http://") => {
            Ok((of(&server), "The page asks for your token.".into()))
        }
        Some(_) => Err(invalid("PXLAB_URL must begin with https:// or http://").into()),
        None => {
            let client = place.client()?;
            client.create_project()?;
            let TicketLink { url, ticket } =
                client.ask_installation(Method::POST, "/v1/tickets", Payload::Nothing)?;
            let minutes = TICKET_LIFE.as_secs() / 60;
            // A browser sends no fragment, so no log on the way has it.
            let url = format!("{}#ticket={ticket}", of(&url));
            Ok((url, format!("The link signs one browser in, within {minutes} minutes.")))
        }
    }
}

/// It is not waited for, since it may be the browser itself.
fn browse(url: &str) -> std::io::Result<()> {
    let mut command = match std::env::var_os("BROWSER").filter(|program| !program.is_empty()) {
        Some(program) => Command::new(program),
        None if cfg!(windows) => {
            let mut command = Command::new("rundll32");
            command.arg("url.dll,FileProtocolHandler");
            command
        }
        None => Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" }),
    };
    command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}
