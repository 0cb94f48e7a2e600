//! `pxlab batches`: lists, shows, follows, cancels, retries and approves a Project's Batches.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pxflow_core::flow::Flow;
use pxflow_core::run::{Batch, CaseOutcome, Counts, Extreme, Governing, Measure};
use pxflow_core::{BatchKey, CaseKey, Code, Diagnostic, Faults, PortKey};
use pxflow_sheets::Format;
use serde::{Deserialize, Serialize};

use super::context::InProject;
use super::interrupt::Interrupt;
use super::progress::{Cases, Reports};
use super::results::{self, MAX_ROWS};
use super::{Done, terminal};
use crate::client::{self, BatchAction, BatchName, Client, Method, Payload, results_table};
use crate::files;

/// The faults of so many cases are shown in full. The table has the first line of every one.
const MAX_EXPLAINED: usize = 3;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the Batches, newest first
    List(List),
    /// Show a Batch's results as they are now
    Show(Shown),
    /// Wait for every case to end, and then show them
    Follow(Shown),
    /// Stop some cases, or all
    Cancel(Chosen),
    /// Run some cases again, or all that did not succeed and have had no effect
    Retry(Chosen),
    /// Let a Batch that has effects start
    Approve(Named),
}

#[derive(clap::Args)]
struct List {
    /// How many, up to 1,000
    #[arg(long, default_value_t = 20)]
    limit: u32,
    #[command(flatten)]
    project: InProject,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Named {
    key: BatchKey,
    /// An earlier generation
    #[arg(long, value_name = "N")]
    generation: Option<u32>,
    #[command(flatten)]
    project: InProject,
}

#[derive(clap::Args)]
struct Shown {
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Chosen {
    #[command(flatten)]
    named: Named,
    #[arg(value_name = "CASE")]
    cases: Vec<CaseKey>,
}

#[derive(clap::Args)]
pub struct Output {
    /// Write a row for every case to this .csv, .xlsx or .json file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Name the case in which this result, or `result.field`, is furthest from zero; or `max:NAME`, `min:NAME`
    #[arg(long, value_name = "NAME")]
    governing: Vec<String>,
    /// Print JSON, with exact values
    #[arg(long)]
    json: bool,
}

/// A command that was refused has only its `diagnostics`.
#[derive(Default, Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    batch: Option<&'a Batch>,
    cases: Vec<CaseOutcome>,
    governing: std::collections::BTreeMap<&'a str, Governing>,
    diagnostics: Faults,
}

pub fn main(arguments: Arguments) -> Done {
    match arguments.command.unwrap_or(Command::List(arguments.list)) {
        Command::List(list) => list.print(),
        Command::Show(shown) => shown.output.or_refusal(shown.print(false).map(|_| true)),
        Command::Follow(shown) => shown.output.or_refusal(shown.print(true)),
        Command::Cancel(Chosen { named, cases }) => named.change(BatchAction::Cancel(cases)),
        Command::Retry(Chosen { named, cases }) => named.change(BatchAction::Retry(cases)),
        Command::Approve(named) => named.change(BatchAction::Approve),
    }
}

pub fn follow(client: &Client, mut batch: Batch, interrupt: &Interrupt) -> Result<Batch, Faults> {
    let (name, bar) = (BatchName::from(&batch), Cases::new(&batch.counts));
    if batch.counts.awaiting_approval > 0 {
        terminal::note(&format!("Its effects await approval: pxlab batches approve {:?}", name.key.as_str()));
    }
    while batch.counts.unfinished > 0 {
        bar.show(&batch.counts);
        batch = match interrupt.has_come() {
            true => client.change_batch(&name, BatchAction::Cancel(Vec::new()))?,
            false => client.batch(&name, Reports::INTERVAL)?,
        };
    }
    Ok(batch)
}

fn tally(counts: &Counts) -> String {
    let states = [
        (counts.succeeded, "succeeded"),
        (counts.failed, "failed"),
        (counts.cancelled, "cancelled"),
        (counts.indeterminate, "indeterminate"),
        (counts.awaiting_approval, "awaiting approval"),
        (counts.unfinished - counts.awaiting_approval, "unfinished"),
    ];
    let present =
        states.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}"));
    present.collect::<Vec<_>>().join(", ")
}

fn standing(batch: &Batch) -> String {
    format!("Batch {}, generation {}: {}", batch.batch_key, batch.generation, tally(&batch.counts))
}

impl List {
    fn print(&self) -> Done {
        let route = format!("/batches?limit={}", self.limit);
        let batches: Vec<_> = self.project.client()?.ask(Method::GET, &route, Payload::Nothing)?;
        let row = |batch: &Batch| {
            let (key, generation) = (batch.batch_key.to_string(), format!("generation {}", batch.generation));
            vec![
                key,
                generation,
                batch.flow_key.to_string(),
                results::moment(batch.created_at_micros),
                tally(&batch.counts),
            ]
        };
        results::list(&batches, self.json, row, "The Project has no Batches.")
    }
}

impl Named {
    fn name(&self) -> BatchName {
        BatchName { key: self.key.clone(), generation: self.generation }
    }

    fn change(&self, action: BatchAction) -> Done {
        terminal::note(&standing(&self.project.client()?.change_batch(&self.name(), action)?));
        Ok(true)
    }
}

impl Shown {
    fn print(&self, wait: bool) -> Done {
        let client = self.named.project.client()?;
        let batch = client.batch(&self.named.name(), Duration::ZERO)?;
        let flow = client.flow(&batch.flow_key, batch.flow_revision_ref)?;
        self.output.check(&flow, &batch.requested_results, None)?;
        let batch = if wait { follow(&client, batch, &Interrupt::default())? } else { batch };
        self.output.show(&client, &batch, &flow)
    }
}

impl Output {
    /// With `--json`, a refusal is JSON too.
    pub fn or_refusal(&self, done: Done) -> Done {
        if let (Err(faults), true) = (&done, self.json) {
            terminal::print_json(&Printed { diagnostics: faults.clone(), ..Printed::default() })?;
        }
        done
    }

    fn measures(&self, flow: &Flow, requested: &[PortKey]) -> Result<Vec<Measure>, Diagnostic> {
        let measures = self.governing.iter().map(|name| match name.split_once(':') {
            Some(("max", path)) => Measure::new(flow, requested, path, Extreme::Max),
            Some(("min", path)) => Measure::new(flow, requested, path, Extreme::Min),
            _ => Measure::new(flow, requested, name, Extreme::Magnitude),
        });
        measures.collect()
    }

    /// Finds what would be wrong with these options only after all the work had been done.
    pub fn check(&self, flow: &Flow, requested: &[PortKey], cases: Option<&Path>) -> Result<(), Faults> {
        if let Some(out) = &self.out {
            Format::of(&out.to_string_lossy())?;
            files::beside(out).metadata().map_err(|error| files::unwritable(out, error))?;
            if out
                .canonicalize()
                .is_ok_and(|out| cases.and_then(|cases| cases.canonicalize().ok()) == Some(out))
            {
                let fault = Diagnostic::new(Code::FileUnreadable, "`--out` would write over the cases");
                return Err(fault.help("name another file").into());
            }
        }
        Ok(self.measures(flow, requested).map(drop)?)
    }

    pub fn show(&self, client: &Client, batch: &Batch, flow: &Flow) -> Done {
        let format = self.out.as_ref().map(|out| Format::of(&out.to_string_lossy())).transpose()?;
        let mut written = format.map(|format| results_table(batch, flow, format));
        let (mut shown, mut measures) =
            (results_table(batch, flow, Format::Json), self.measures(flow, &batch.requested_results)?);
        let (mut printed, mut explained, mut seen) =
            (Printed { batch: Some(batch), ..Printed::default() }, Vec::new(), 0);
        client.each_case(batch, |case| {
            written.iter_mut().for_each(|table| table.push(&case));
            measures.iter_mut().for_each(|measure| _ = measure.see(&case));
            seen += 1;
            if seen <= MAX_ROWS {
                shown.push(&case);
            }
            if !case.diagnostics.is_empty() && explained.len() < MAX_EXPLAINED {
                explained.push(case.clone());
            }
            printed.cases.extend(self.json.then_some(case));
        })?;
        if let Some((out, table)) = self.out.as_ref().zip(written) {
            files::replace_with(out, &table.finish()?)?;
            terminal::note(&format!("saved {}", out.display()));
        }
        for (name, measure) in self.governing.iter().zip(measures) {
            printed.governing.extend(
                printed.diagnostics.note(measure.finish()).map(|governing| (name.as_str(), governing)),
            );
        }
        if self.json {
            terminal::print_json(&printed)?;
        } else {
            if self.out.is_none() {
                terminal::print(&lay_out(&shown.finish()?, seen)?)?;
            }
            printed
                .governing
                .iter()
                .try_for_each(|(name, governing)| terminal::print(&verdict(name, governing)))?;
        }
        for case in explained {
            terminal::note(&format!("case {}, {}:", case.case_key, case.run_ref));
            terminal::show_faults(&case.diagnostics);
        }
        terminal::show_faults(&printed.diagnostics);
        terminal::note(&standing(batch));
        if batch.counts.cancelled > 0 {
            terminal::note(&format!(
                "to resume it, run `pxlab batch` again with `--key {:?}`",
                batch.batch_key.as_str()
            ));
        }
        Ok(batch.counts.succeeded == batch.counts.cases && printed.diagnostics.is_empty())
    }
}

fn lay_out(table: &[u8], cases: usize) -> Result<String, Diagnostic> {
    #[derive(Deserialize)]
    struct Table {
        columns: Vec<String>,
        rows: Vec<Vec<serde_json::Value>>,
    }
    let Table { columns, rows } = client::parse(table)?;
    let cell = |value: &serde_json::Value| if value.is_null() { String::new() } else { results::cell(value) };
    let cells: Vec<_> =
        [columns].into_iter().chain(rows.iter().map(|row| row.iter().map(cell).collect())).collect();
    let text = results::columns(&cells, |column| rows.iter().any(|row| row[column].is_number()));
    Ok(match cases.saturating_sub(MAX_ROWS) {
        0 => text,
        more => format!("{text}\n… and {more} more cases; `--out` and `--json` give them all"),
    })
}

fn verdict(name: &str, Governing { case_key, value, unit, missing_cases, .. }: &Governing) -> String {
    let unit = unit.iter().filter(|unit| *unit != "1").map(|unit| format!(" {unit}")).collect::<String>();
    let doubt = (*missing_cases > 0)
        .then(|| format!(", but {missing_cases} of the cases have no result and may be worse"));
    terminal::plain(&format!(
        "{name} is governed by {case_key}: {}{unit}{}",
        results::rounded(*value),
        doubt.unwrap_or_default()
    ))
}
