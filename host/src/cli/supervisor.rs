//! `pxlab status`, `stop`, `serve` and `prepare`.

use std::time::Duration;

use pxflow_core::json;

use super::{Done, context, terminal};
use crate::client::local;
use crate::home::{self, Address};
use crate::server;

#[derive(clap::Args)]
pub struct StatusArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct ServeArguments {
    /// Detach, answer the client that started this, and leave when idle
    #[arg(long, hide = true)]
    supervisor: bool,
    /// How long a supervisor stays with no Run and no request
    #[arg(long, env = "PXLAB_IDLE_SECONDS", default_value_t = 600, hide = true)]
    idle_seconds: u64,
}

pub fn status(arguments: &StatusArguments) -> Done {
    let folders = home::folders()?;
    let (status, home) = (local::status(&folders)?, folders.home.display().to_string());
    if arguments.json {
        let mut shown = status
            .as_ref()
            .map_or_else(|| serde_json::json!({"pid": null, "url": null, "home": home}), json::to_value);
        shown["running"] = status.is_some().into();
        terminal::print_json(&shown)?;
    } else if let Some(status) = status {
        let (release, pid, url, runs) = (status.release, status.pid, status.url, status.active_runs);
        terminal::print(&format!(
            "running   pxlab {release}, pid {pid}\nurl       {url}\nhome      {home}\nruns      {runs} active"
        ))?;
    } else {
        terminal::print(&format!("stopped   it starts when it is needed\nhome      {home}"))?;
    }
    Ok(true)
}

pub fn stop() -> Done {
    terminal::say(&match local::stop(&home::folders()?)?.map(|status| status.active_runs) {
        None => "The supervisor was not running.".into(),
        Some(0) => "Stopped the supervisor.".into(),
        Some(runs) => {
            format!("Stopped the supervisor. Its unfinished Runs ({runs}) go on when it next starts.")
        }
    });
    Ok(true)
}

pub fn serve(arguments: &ServeArguments) -> Done {
    let (folders, machine) = (home::folders()?, context::machine()?);
    if arguments.supervisor {
        return Ok(server::supervise(folders, machine, Duration::from_secs(arguments.idle_seconds)));
    }
    context::authoring(async |authoring| Ok(authoring.prepare(false).await?))?;
    let home = folders.home.display().to_string();
    let ready = |address: &Address| {
        terminal::say(&format!("Serving {home} at {}. The token is in its supervisor.json.", address.url))
    };
    server::serve(folders, &server::Options { idle_limit: None, machine, ready: &ready })?;
    Ok(true)
}
