//! `pxlab run`: saves a Flow, runs it and prints its results.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use pxflow_core::flow::{Draft, Flow};
use pxflow_core::json::Json;
use pxflow_core::run::{Inputs, Run, RunState};
use pxflow_core::{Code, Diagnostic, Faults, PortKey, Project, RunRef};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::source::{self, Source};
use super::{Done, results, terminal};
use crate::client::{self, Client, Endpoint};
use crate::home;
use crate::protocol::broken;

const LONG_POLL: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// An input, as `span=24` or `"span=24000 mm"`; JSON for a list, record or table
    #[arg(short = 'i', long = "input", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// A JSON object of inputs, which `-i` overrides
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// Compute only this result, and only the Nodes that it needs
    #[arg(short = 'r', long = "result", value_name = "NAME")]
    results: Vec<String>,
    /// The Project that keeps the Flow and the Run
    #[arg(long, value_name = "WORKSPACE/PROJECT", default_value = "local/default")]
    project: Project,
    /// Print JSON, with exact values
    #[arg(long)]
    json: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as `span=24`")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// A command that was refused has no Run, and so no `runRef` or `state`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Printed<'a> {
    run_ref: Option<&'a RunRef>,
    state: Option<RunState>,
    results: &'a BTreeMap<PortKey, &'a RawValue>,
    diagnostics: &'a Faults,
}

#[derive(Default, Deserialize)]
struct Snapshot<'a> {
    #[serde(borrow)]
    results: BTreeMap<PortKey, &'a RawValue>,
}

pub fn run(arguments: &Arguments) -> Done {
    let ran = arguments.source.open().draft.and_then(|draft| Ok((execute(arguments, &draft)?, draft)));
    let (run, draft) = match ran {
        Err(diagnostics) if arguments.json => {
            terminal::print_json(&Printed {
                run_ref: None,
                state: None,
                results: &BTreeMap::new(),
                diagnostics: &diagnostics,
            })?;
            return Err(diagnostics);
        }
        ran => ran?,
    };
    run.tasks.iter().for_each(|task| terminal::show_log(task.node_key.as_str(), &task.log));
    let snapshot = run.snapshot.as_ref().map(|snapshot| serde_json::from_str(snapshot.get())).transpose();
    let Snapshot { results } =
        snapshot.map_err(|error| broken("read the results", error))?.unwrap_or_default();
    if arguments.json {
        terminal::print_json(&Printed {
            run_ref: Some(&run.run_ref),
            state: Some(run.state),
            results: &results,
            diagnostics: &run.diagnostics,
        })?;
    } else if !results.is_empty() {
        terminal::print(&results::describe(&draft.flow, &results)?)?;
    }
    terminal::show_faults(&run.diagnostics);
    if !arguments.json {
        terminal::note(&format!("{} {}", run.run_ref, run.state));
    }
    Ok(run.state == RunState::Succeeded)
}

/// The inputs are checked first, so that a mistake in them saves nothing.
fn execute(arguments: &Arguments, draft: &Draft) -> Result<Run, Faults> {
    let inputs = inputs(arguments, &draft.flow)?;
    let requested = draft.flow.wiring().interface.results.requested(&arguments.results)?;
    let program = std::env::current_exe().map_err(|error| broken("find this program", error))?;
    let client =
        Client::connect(Endpoint::Local { folders: home::folders()?, program }, arguments.project.clone())?;
    let target = client.target(&draft.flow.flow_key, client.save(draft)?.new_revision_ref);
    let mut run: Run = client::parse(&client.submit(target, &inputs, requested, None, LONG_POLL)?)?;
    while !run.state.is_terminal() {
        run = client::parse(&client.run(&run.run_ref, LONG_POLL)?)?;
    }
    Ok(run)
}

fn inputs(arguments: &Arguments, flow: &Flow) -> Result<Inputs, Faults> {
    let (ports, mut faults) = (&flow.wiring().interface.inputs, Faults::default());
    let text = arguments.inputs.as_deref().map(read_text).transpose()?;
    let in_file =
        |fault: Diagnostic| fault.located(&arguments.inputs.clone().unwrap_or_default().to_string_lossy());
    let file = match Json::parse(text.as_deref().unwrap_or("{}").as_bytes()).map_err(in_file)? {
        object @ Json::Object(_) => object,
        other => {
            let fault = Diagnostic::new(
                Code::SchemaInvalid,
                format!("the inputs must be a JSON object, not {}", other.described()),
            );
            return Err(in_file(fault.help(r#"write them as {"span": 24}"#)).into());
        }
    };
    let assigned: Vec<_> = (arguments.assignments.iter())
        .map(|(name, text)| {
            let json = ports
                .position_by_name(name)
                .map_or(Ok(Json::Null), |position| ports[position].interpret(text));
            (
                name.as_str(),
                faults.note(json.map_err(|fault| fault.at(format!("/inputs/{name}")))).unwrap_or(Json::Null),
            )
        })
        .collect();
    let is_overridden = |name: &str| {
        assigned.iter().any(|(other, _)| ports.position_by_name(other) == ports.position_by_name(name))
    };
    let from_file =
        file.members().iter().map(|(name, json)| (&**name, json)).filter(|(name, _)| !is_overridden(name));
    let inputs =
        Inputs::from_person(ports, from_file.chain(assigned.iter().map(|(name, json)| (*name, json))));
    // An input that could not be read has been reported, and stood in for.
    let unread: Vec<_> = faults.iter().map(|fault| fault.path.to_lowercase()).collect();
    faults.extend(
        inputs.as_ref().err().cloned().into_iter().flatten().filter(|fault| !unread.contains(&fault.path)),
    );
    faults.or(()).and(inputs)
}

/// UTF-8, or the UTF-16 that a byte order mark announces, as PowerShell writes.
fn read_text(path: &std::path::Path) -> Result<String, Diagnostic> {
    match encoding_rs::UTF_8.decode(&source::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(source::unreadable(path, "it is not UTF-8").help("save the file as UTF-8")),
    }
}
