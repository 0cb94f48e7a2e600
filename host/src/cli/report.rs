//! `pxlab report`: lists, shows, runs, signs and exports a Project's Reports.

use std::path::{Path, PathBuf};

use pxflow_core::report::{
    Authored, Item, Projection, ProjectionState, ReportCommand, ReportDocument, SignOff, SigningRole,
    Standing,
};
use pxflow_core::run::Run;
use pxflow_core::{Code, ConnectionKey, Diagnostic, Digest, Faults, ReportKey, json};

use super::context::InProject;
use super::inputs::assignment;
use super::interrupt::Interrupt;
use super::progress::Reports;
use super::{Done, results, runs, terminal};
use crate::client::{self, Client, Method, Payload, ReportDraft, View};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: InProject,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the Reports
    List,
    /// Show a Report's values and results, and whether each result is current
    Show { report: ReportKey },
    /// Run a Report's connections, and show their results in it
    Run {
        report: ReportKey,
        /// Only this connection
        #[arg(short, long = "connection", value_name = "KEY")]
        connections: Vec<ConnectionKey>,
        /// First change a value, as `span=30` or "basis.span=30000 mm"
        #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
        set: Vec<(String, String)>,
        /// Compute every Node, and reuse no earlier result
        #[arg(long)]
        refresh: bool,
        /// Then export it, if every Run has succeeded
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Print the Runs as JSON
        #[arg(long)]
        json: bool,
    },
    /// Sign a Report as it now is
    Sign {
        report: ReportKey,
        #[arg(
            long,
            value_name = "NAME",
            required_unless_present = "checked_by",
            conflicts_with = "checked_by"
        )]
        prepared_by: Option<String>,
        #[arg(long, value_name = "NAME")]
        checked_by: Option<String>,
        /// By default, today's in UTC
        #[arg(long)]
        date: Option<String>,
    },
    /// Write a Report as .pdf, .html or .pxreport
    Export {
        report: ReportKey,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// By default, the latest
        #[arg(long, value_name = "REF")]
        revision: Option<Digest>,
    },
}

pub fn main(Arguments { command, project }: Arguments) -> Done {
    let client = &project.client()?;
    match command {
        Command::List => {
            let mut after = String::new();
            while let keys @ [.., last] =
                &client.ask::<Vec<String>>(Method::GET, &format!("/reports{after}"), Payload::Nothing)?[..]
            {
                terminal::print(&keys.join("\n"))?;
                after = format!("?after={last}");
            }
        }
        Command::Show { report } => {
            terminal::print(&describe(&ReportDraft::open(client, &report, None)?.document))?
        }
        Command::Run { report, connections, set, refresh, out, json } => {
            out.as_deref().map(form_of).transpose()?;
            let mut draft = ReportDraft::open(client, &report, None)?;
            let edits = set
                .iter()
                .map(|(name, text)| draft.document.assignment(name, text))
                .collect::<Result<_, _>>()?;
            draft.edit(None, edits)?;
            let runs = run(client, &mut draft, connections, refresh)?;
            draft.refresh(client)?;
            match json {
                true => terminal::print_json(&runs)?,
                false => terminal::print(&describe(&draft.document))?,
            }
            let is_applied =
                |run: &Run| run.projection.as_ref().is_some_and(|it| it.state == ProjectionState::Applied);
            if !runs.iter().all(is_applied) {
                return Ok(false);
            }
            out.iter().try_for_each(|out| export(client, &draft, out))?;
        }
        Command::Sign { report, prepared_by, checked_by, date } => {
            let mut draft = ReportDraft::open(client, &report, None)?;
            let (role, name) = prepared_by
                .map_or((SigningRole::Checked, checked_by.unwrap_or_default()), |name| {
                    (SigningRole::Prepared, name)
                });
            let date = date.unwrap_or_else(|| jiff::Timestamp::now().strftime("%F").to_string());
            let content_digest = draft.document.content_digest();
            let sign_off = Some(SignOff { role, name, date, content_digest, principal_ref: None });
            let (title, description, settings, withdraw_sign_off) = Default::default();
            draft.edit(
                None,
                vec![ReportCommand::SetReportMetadata {
                    title,
                    description,
                    settings,
                    sign_off,
                    withdraw_sign_off,
                }],
            )?;
            draft.commit(client, Vec::new())?;
            terminal::say(&format!("Signed the content {}.", content_digest.short()));
        }
        Command::Export { report, out, revision } => {
            export(client, &ReportDraft::open(client, &report, revision)?, &out)?
        }
    }
    Ok(true)
}

/// Returns them once their projections are settled, having told of each that failed. Ctrl-C cancels them.
fn run(
    client: &Client,
    draft: &mut ReportDraft,
    mut keys: Vec<ConnectionKey>,
    refresh: bool,
) -> Result<Vec<Run>, Faults> {
    if keys.is_empty() {
        // A Batch's cases are its script's to give.
        let single = draft.document.flow_connections.iter().filter(|it| !draft.document.is_of_batch(it));
        keys.extend(single.map(|it| it.connection_key.clone()));
    }
    let starts: Vec<_> = keys
        .into_iter()
        .map(|connection_key| ReportCommand::RunReportFlowConnection { connection_key, refresh })
        .collect();
    if starts.is_empty() {
        return Err(Diagnostic::new(
            Code::ReportConnectionNotFound,
            format!("the Report `{}` has no connection to run", draft.document.key()),
        )
        .into());
    }
    let (interrupt, mut ended) = (Interrupt::catch()?, Vec::new());
    for started in draft.commit(client, starts)?.into_iter().flat_map(|applied| applied.runs) {
        let mut run = runs::follow(client, (*started).clone(), &interrupt)?;
        run.tasks.iter().for_each(|task| terminal::show_log(task.node_key.as_str(), &task.log));
        if run.awaits_projection() {
            run = client::parse(&client.run(&run.run_ref, Reports::INTERVAL, View::default())?)?;
        }
        terminal::show_faults(&run.diagnostics);
        if let Some((origin, Projection { diagnostics, detail, .. })) =
            run.report.as_ref().zip(run.projection.as_ref())
        {
            terminal::show_faults(diagnostics);
            terminal::note(&format!("{}: {detail} ({})", origin.connection_key, run.run_ref));
        }
        ended.push(run);
    }
    interrupt.pass_on();
    Ok(ended)
}

fn form_of(out: &Path) -> Result<&'static str, Diagnostic> {
    let extension = out.extension().unwrap_or_default();
    ["pdf", "html", "pxreport"].into_iter().find(|form| extension.eq_ignore_ascii_case(form)).ok_or_else(
        || {
            Diagnostic::new(Code::FileUnreadable, format!("cannot tell what to write in {}", out.display()))
                .help("end its name with .pdf, .html or .pxreport")
        },
    )
}

fn export(client: &Client, draft: &ReportDraft, out: &Path) -> Result<(), Faults> {
    let bytes = match form_of(out)? {
        "pxreport" => draft.document.encode()?,
        form => client.print_report(draft.document.key(), draft.revision_ref, form)?,
    };
    files::replace_with(out, &bytes)?;
    let doubtful =
        draft.document.standings().into_values().filter(|standing| *standing != Standing::Current).count();
    let warning = if doubtful == 0 {
        String::new()
    } else {
        format!(" Its stale or missing results, {doubtful} in all, are marked.")
    };
    terminal::say(&terminal::plain(&format!("Wrote {}.{warning}", out.display())));
    Ok(())
}

fn describe(report: &ReportDocument) -> String {
    let (standings, mut seen) = (report.standings(), std::collections::HashSet::new());
    let brief = |value: &serde_json::Value, unit: &Option<String>| match value {
        serde_json::Value::Array(items) => format!("{} items", items.len()),
        serde_json::Value::Object(members) => members
            .get("passed")
            .map_or("…".into(), |passed| if passed == true { "pass" } else { "fail" }.into()),
        other => format!(
            "{} {}",
            other.as_str().map_or_else(|| json::compact(other), String::from),
            unit.as_deref().unwrap_or_default()
        ),
    };
    let row = |item: Item| {
        let authored = |it: &Authored| brief(&it.value, &it.declared.unit);
        let value = match (&item, report.results(&item)) {
            (Item::Value(key), _) => authored(&report.values[key]),
            (Item::Table(key), _) => format!("{} rows", report.tables[key].rows().len()),
            (Item::ResultSlot(key), Some([shown])) => {
                brief(&shown.value, &report.result_slots[key].declared.unit)
            }
            (Item::ResultTable(_), Some(all @ [_, ..])) => format!(
                "{} rows",
                all.iter().filter_map(|it| it.value.as_array()).map(Vec::len).sum::<usize>()
            ),
            (_, Some([])) => String::new(),
            _ => "a file".into(),
        };
        let standing = match standings.get(&item) {
            None => String::new(),
            Some(Standing::Current) => "current".into(),
            Some(Standing::Missing) => "NO RESULT".into(),
            Some(Standing::Stale(why)) => format!("STALE: {why}"),
            Some(Standing::Incomplete(cases)) => format!("INCOMPLETE: {} cases have no result", cases.len()),
        };
        vec![item.name(), value.trim_end().into(), standing]
    };
    let items = report.blocks().flat_map(|(_, block)| block.items()).filter(|item| seen.insert(item.clone()));
    results::columns(&items.map(row).collect::<Vec<_>>(), |_| false)
}
