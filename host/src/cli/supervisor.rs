//! `pxlab status`, `stop`, `serve` and `worker`.

use std::time::Duration;

use pxflow_core::json;
use tracing::Level;

use super::{Done, context, terminal};
use crate::client::{Method, Payload, local};
use crate::home;
use crate::protocol::{Process, Status};
use crate::server::settings::{Settings, invalid};
use crate::server::{self, Ready};

#[derive(clap::Args)]
pub struct StatusArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct ServeArguments {
    #[command(flatten)]
    settings: Settings,
    /// Detach, answer the client that started this, and leave when idle
    #[arg(long, hide = true)]
    supervisor: bool,
    /// How long a supervisor stays with no Run and no request
    #[arg(long, env = "PXLAB_IDLE_SECONDS", default_value_t = 600, hide = true)]
    idle_seconds: u64,
}

pub fn status(arguments: &StatusArguments) -> Done {
    let folders = home::folders()?;
    let status = match context::is_remote()? {
        true => {
            Some(context::installation()?.ask_installation(Method::GET, "/v1/status", Payload::Nothing)?)
        }
        false => local::status(&folders)?,
    };
    let home = folders.home.display().to_string();
    if arguments.json {
        let mut shown = status
            .as_ref()
            .map_or_else(|| serde_json::json!({"pid": null, "url": null, "home": home}), json::to_value);
        shown["running"] = status.is_some().into();
        terminal::print_json(&shown)?;
        return Ok(true);
    }
    terminal::print(&terminal::plain(&match status {
        Some(Status { release, process: Some(Process { pid, url, home, active_runs }), .. }) => format!(
            "running   pxlab {release}, pid {pid}\nurl       {url}\nhome      {}\nruns      {active_runs} active",
            home.display()
        ),
        Some(Status { release, .. }) => format!("running   pxlab {release}"),
        None => format!("stopped   it starts when it is needed\nhome      {home}"),
    }))?;
    Ok(true)
}

pub fn stop() -> Done {
    if context::is_remote()? {
        context::installation()?.ask_installation::<serde_json::Value>(
            Method::POST,
            "/v1/stop",
            Payload::Nothing,
        )?;
        terminal::say("The server is stopping.");
        return Ok(true);
    }
    terminal::say(&match local::stop(&home::folders()?)?
        .and_then(|status| status.process)
        .map(|it| it.active_runs)
    {
        None => "The supervisor was not running.".into(),
        Some(0) => "Stopped the supervisor.".into(),
        Some(runs) => {
            format!("Stopped the supervisor. Its unfinished Runs ({runs}) go on when it next starts.")
        }
    });
    Ok(true)
}

pub fn serve(arguments: &ServeArguments, is_worker: bool) -> Done {
    let (folders, machine) = (home::folders()?, context::machine()?);
    if arguments.supervisor {
        terminal::log_from(Level::WARN);
        return Ok(server::supervise(folders, machine, Duration::from_secs(arguments.idle_seconds)));
    }
    let mut settings = arguments.settings.complete()?;
    let level = settings.log.as_deref().map_or(Ok(Level::INFO), str::parse);
    terminal::log_from(level.map_err(|_| invalid("`log` is one of error, warn, info and debug"))?);
    if is_worker {
        settings
            .database
            .as_ref()
            .ok_or_else(|| invalid("a worker needs `database` and `objects`, to share with a server"))?;
        settings.compute = Some(true);
    }
    // In a child, which takes the compiler's memory with it.
    local::prepare(&folders, &machine.program)?;
    let home = folders.home.display().to_string();
    let ready = |Ready { address, url, has_administrator }: &Ready<'_>| {
        terminal::say(&format!("Serving {home} at {}. The token is in its supervisor.json.", address.url));
        url.iter().for_each(|url| terminal::say(&format!("Listening at {url}")));
        if url.is_some() && !is_worker && !has_administrator {
            terminal::say(&format!(
                "There is no administrator yet. To make one, run these here, as this user:\n  \
                 export PXLAB_HOME={home}\n  pxlab account set NAME --administrator yes\n  pxlab token new NAME"
            ));
        }
    };
    server::serve(
        folders,
        &server::Options { idle_limit: None, machine, settings, is_worker, ready: &ready },
    )?;
    Ok(true)
}
