//! The client's requests about Batches.

use std::time::Duration;

use pxflow_core::flow::Flow;
use pxflow_core::port::Ports;
use pxflow_core::run::{Batch, BatchCommand, Case, CaseOutcome, CasesCommand, Extreme, Governing};
use pxflow_core::{BatchKey, CaseKey, Faults, json};
use pxflow_sheets::{Format, ResultsTable};

use super::{Client, Method, Payload, escaped, parse, unique_name};

const PAGE: u32 = 1000;

/// Without a generation, the latest.
#[derive(Clone)]
pub struct BatchName {
    pub key: BatchKey,
    pub generation: Option<u32>,
}

impl From<&Batch> for BatchName {
    fn from(batch: &Batch) -> Self {
        Self { key: batch.batch_key.clone(), generation: Some(batch.generation) }
    }
}

impl BatchName {
    fn route(&self, rest: &str, query: &str) -> String {
        let generation =
            self.generation.map(|generation| format!("generation={generation}&")).unwrap_or_default();
        format!("/batches/{}{rest}?{generation}{query}", escaped(self.key.as_str()))
    }
}

/// With no cases named, it is for all that it safely can be.
pub enum BatchAction {
    Cancel(Vec<CaseKey>),
    Retry(Vec<CaseKey>),
    Approve,
}

impl Client {
    /// Returns once the Batch and its Runs are on disk.
    pub fn submit_batch(
        &self,
        command: &BatchCommand,
        ports: &Ports,
        cases: Vec<Case>,
    ) -> Result<Batch, Faults> {
        let command = command.encode(ports, cases);
        self.ask_installation(Method::POST, "/v1/batches", Payload::Json(&command))
    }

    /// Once every case has ended, or `wait` has passed.
    pub fn batch(&self, name: &BatchName, wait: Duration) -> Result<Batch, Faults> {
        self.ask(Method::GET, &name.route("", &format!("waitMs={}", wait.as_millis())), Payload::Nothing)
    }

    pub fn change_batch(&self, name: &BatchName, action: BatchAction) -> Result<Batch, Faults> {
        let (rest, cases) = match action {
            BatchAction::Cancel(cases) => ("/cancel", cases),
            BatchAction::Retry(cases) => ("/retry", cases),
            BatchAction::Approve => {
                return self.ask(Method::POST, &name.route("/approve", ""), Payload::Nothing);
            }
        };
        let command = CasesCommand {
            command_id: unique_name().into(),
            case_keys: Some(cases).filter(|it| !it.is_empty()),
        };
        self.ask(Method::POST, &name.route(rest, ""), Payload::Json(&json::compact(&command)))
    }

    /// The JSON of some cases. Only the page past the last is empty.
    pub fn case_page(&self, name: &BatchName, offset: u32, limit: u32) -> Result<Vec<u8>, Faults> {
        self.get(&name.route("/cases", &format!("offset={offset}&limit={}", limit.min(PAGE))))
    }

    /// Shows `see` every case, in the order that they were given.
    pub fn each_case(&self, batch: &Batch, mut see: impl FnMut(CaseOutcome)) -> Result<(), Faults> {
        let (name, mut seen) = (batch.into(), 0);
        while seen < batch.counts.cases {
            let page: Vec<CaseOutcome> = parse(&self.case_page(&name, seen, PAGE)?)?;
            seen += page.len() as u32;
            page.into_iter().for_each(&mut see);
        }
        Ok(())
    }

    /// A row for every case.
    pub fn results_table(&self, batch: &Batch, flow: &Flow, format: Format) -> Result<Vec<u8>, Faults> {
        let mut table = results_table(batch, flow, format);
        self.each_case(batch, |case| table.push(&case))?;
        table.finish()
    }

    pub fn governing(&self, name: &BatchName, result: &str, extreme: Extreme) -> Result<Governing, Faults> {
        let query =
            format!("result={}&extreme={}", escaped(result), json::compact(&extreme).trim_matches('"'));
        self.ask(Method::GET, &name.route("/governing", &query), Payload::Nothing)
    }
}

/// Its columns are in the Flow's order.
pub fn results_table(batch: &Batch, flow: &Flow, format: Format) -> ResultsTable {
    let keys = flow.results.iter().map(|result| result.port.port_key.clone());
    let requested: Vec<_> = keys.filter(|key| batch.requested_results.contains(key)).collect();
    ResultsTable::new(&flow.wiring().interface.results, flow.type_definitions.as_ref(), &requested, format)
}
