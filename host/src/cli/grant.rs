//! `pxlab grant` and `pxlab policy`.

use std::io::{IsTerminal, Read};

use pxflow_core::capability::{Capability, Grant, Grantee, SetGrant};
use pxflow_core::limits::{Limit, Limits, Policy};
use pxflow_core::{Faults, json};

use super::context::InProject;
use super::{Done, results, terminal};
use crate::client::{Method, Payload};
use crate::protocol::broken;

#[derive(clap::Args)]
pub struct GrantArguments {
    /// `fs.read:NAME`, `fs.write:NAME`, `http:HOST[:PORT]` or `secret:NAME`; with none, list the grants
    #[arg(requires = "to")]
    capability: Option<Capability>,
    /// The folder; or a secret's value, which is better left out and typed or piped in
    value: Option<String>,
    /// The key of a Function or a package; `function:KEY` or `package:KEY` if the Project has both
    #[arg(long, value_name = "KEY", requires = "capability")]
    to: Option<Grantee>,
    /// Let the host's name lead to an address of your own network
    #[arg(long)]
    allow_private: bool,
    /// Take the grant back
    #[arg(long, requires = "capability", conflicts_with = "value")]
    revoke: bool,
    #[command(flatten)]
    project: InProject,
    /// List as JSON
    #[arg(long)]
    json: bool,
}

pub fn grant(arguments: GrantArguments) -> Done {
    let client = arguments.project.client()?;
    let (Some(capability), Some(to)) = (arguments.capability, arguments.to) else {
        let grants: Vec<Grant> = client.ask(Method::GET, "/grants", Payload::Nothing)?;
        let row = |grant: &Grant| {
            let bound = grant.folder.clone().or(grant.allow_private.then(|| "private addresses too".into()));
            vec![grant.to.to_string(), grant.capability.to_string(), bound.unwrap_or_default()]
        };
        return results::list(&grants, arguments.json, row, "The Project has no grants.");
    };
    let grant = Grant { capability, to, folder: None, allow_private: arguments.allow_private };
    let said = format!("`{}` in {}", grant.to, arguments.project.project);
    if arguments.revoke {
        client.ask::<serde_json::Value>(
            Method::POST,
            "/grants/revoke",
            Payload::Json(&json::compact(&grant)),
        )?;
        terminal::say(&format!("Took `{}` back from {said}.", grant.capability));
    } else {
        let set = bind(grant, arguments.value)?;
        let kept: Grant = client.ask(Method::PUT, "/grants", Payload::Json(&json::compact(&set)))?;
        let folder = kept.folder.map(|folder| format!(" ({})", terminal::plain(&folder))).unwrap_or_default();
        terminal::say(&format!("Granted `{}`{folder} to {said}.", kept.capability));
    }
    Ok(true)
}

/// `value` is a folder, which may be relative, or a secret, which is asked for if it is missing.
pub fn bind(mut grant: Grant, value: Option<String>) -> Result<SetGrant, Faults> {
    if let Capability::Secret(name) = &grant.capability {
        return Ok(SetGrant {
            secret: Some(
                value
                    .map_or_else(|| ask_secret(name), Ok)
                    .map_err(|error| broken("read the secret", error))?,
            ),
            grant,
        });
    }
    let folder =
        value.map(std::path::absolute).transpose().map_err(|error| broken("use the folder", error))?;
    grant.folder = folder.map(|folder| folder.to_string_lossy().into_owned());
    Ok(SetGrant { grant, secret: None })
}

fn ask_secret(name: &str) -> std::io::Result<String> {
    if std::io::stdin().is_terminal() {
        let terminal = console::Term::stderr();
        return terminal
            .write_str(&format!("Value of secret:{name}: "))
            .and_then(|()| terminal.read_secure_line());
    }
    let mut value = String::new();
    std::io::stdin().take(1 << 20).read_to_string(&mut value)?;
    Ok(value.trim_end_matches(['\r', '\n']).into())
}

#[derive(clap::Args)]
pub struct PolicyArguments {
    /// The time of one call
    #[arg(long, value_name = "N")]
    seconds: Option<f64>,
    /// Its memory
    #[arg(long, value_name = "N")]
    memory_mb: Option<u64>,
    /// Its fuel, roughly instructions
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// What it writes to /tmp and granted folders
    #[arg(long, value_name = "N")]
    scratch_mb: Option<u64>,
    /// The files and folders that it makes
    #[arg(long, value_name = "N")]
    files: Option<u64>,
    /// The files that it has open at once
    #[arg(long, value_name = "N")]
    open_files: Option<u64>,
    /// Whether a Run with effects waits until someone approves it
    #[arg(long, value_name = "YES|NO", value_parser = clap::builder::BoolishValueParser::new())]
    approve_effects: Option<bool>,
    /// The Runs, and the calls, that one process computes at once
    #[arg(long, value_name = "N")]
    concurrency: Option<u32>,
    /// The Runs that may be unfinished; more are refused
    #[arg(long, value_name = "N")]
    queue_depth: Option<u32>,
    /// Put everything that is not given back to its usual value
    #[arg(long)]
    reset: bool,
    #[command(flatten)]
    project: InProject,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn policy(arguments: &PolicyArguments) -> Done {
    let &PolicyArguments { seconds, memory_mb, fuel, scratch_mb, files, open_files, reset, .. } = arguments;
    let limits = Limits { seconds, memory_mb, fuel, scratch_mb, files, open_files };
    let &PolicyArguments { approve_effects, concurrency, queue_depth, .. } = arguments;
    let (changes, client) =
        (Policy { limits, approve_effects, concurrency, queue_depth }, arguments.project.client()?);
    changes.check()?;
    let whole: Policy = match reset || changes != Policy::default() {
        true => client.ask(
            Method::PUT,
            &format!("/policy?reset={reset}"),
            Payload::Json(&json::compact(&changes)),
        )?,
        false => client.ask(Method::GET, "/policy", Payload::Nothing)?,
    };
    let (policy, usual) = (whole.limits, Limits::default().within(&whole.limits));
    let shares = [("concurrency", whole.concurrency), ("queue_depth", whole.queue_depth)];
    let shares = shares.into_iter().filter_map(|(name, most)| Some((name, most?)));
    if arguments.json {
        let limits = Limit::ALL.map(|limit| {
            (limit.name(), serde_json::json!({"default": usual.of(limit), "most": policy.most(limit)}))
        });
        let approval = whole.needs_approval().then(|| ("approve_effects", true.into()));
        terminal::print(&json::canonical(&serde_json::Value::from_iter(
            limits.into_iter().chain(approval).chain(shares.map(|(name, most)| (name, most.into()))),
        )))?;
    } else {
        let rows = Limit::ALL.map(|limit| {
            vec![limit.name().into(), results::rounded(usual.of(limit)), results::rounded(policy.most(limit))]
        });
        let heading = ["limit", "default", "most"].map(String::from).to_vec();
        let shares: Vec<_> =
            shares.map(|(name, most)| vec![name.into(), String::new(), most.to_string()]).collect();
        terminal::print(&results::columns(&[&[heading][..], &rows, &shares].concat(), |column| column > 0))?;
        if whole.needs_approval() {
            terminal::print("\nA Run with effects waits for approval.")?;
        }
    }
    Ok(true)
}
