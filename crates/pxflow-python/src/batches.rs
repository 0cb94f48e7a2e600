//! Batches, for the Python SDK.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pxflow_core::json::{self, Json};
use pxflow_core::run::{Batch, BatchCommand, Case, Extreme};
use pxflow_core::{Faults, PortKey};
use pxflow_sheets::{Format, Reading};
use pxlab::client::{BatchAction, BatchName, Client, Payload, unique_name};
use pxlab::files;
use pyo3::prelude::*;

use crate::{Connection, PyDraft, detached};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    /// A JSON object of the inputs that every case gets.
    shared: Vec<u8>,
    sheet: Option<String>,
    decimal: Option<char>,
    ignore: Vec<String>,
    results: Vec<String>,
}

/// Cases that fit a Flow, checked before anything is saved.
#[pyclass]
pub struct Cases {
    pub cases: Vec<Case>,
    requested: Vec<PortKey>,
}

#[pymethods]
impl Cases {
    /// `source` is a path for the `form` "file", and JSON for "frame" and "mapping".
    #[new]
    fn read(
        py: Python<'_>,
        connection: &Connection,
        draft: &PyDraft,
        form: &str,
        source: &str,
        options: Options,
    ) -> PyResult<Self> {
        detached(py, || {
            let (flow, shared) = (&draft.0.flow, Json::parse(&options.shared)?);
            let folder = if form == "file" { files::beside(Path::new(source)) } else { Path::new("") };
            let reading = Reading {
                ports: &flow.wiring().interface.inputs,
                definitions: flow.type_definitions.as_ref(),
                upload: &|file| {
                    file.parse().or_else(|_| connection.0.upload(Payload::File(&folder.join(file))))
                },
                sheet: options.sheet.as_deref(),
                decimal: options.decimal,
                ignore: &options.ignore,
                shared: &shared.members().iter().map(|(name, json)| (&**name, json)).collect::<Vec<_>>(),
            };
            let requested = flow.wiring().interface.results.requested(&options.results)?;
            let cases = match form {
                "file" => reading.file(source, &files::read(Path::new(source))?),
                "frame" => reading.frame(source),
                _ => reading.mapping(source),
            };
            Ok(Self { cases: cases?, requested })
        })
    }

    /// Saves the Flow and submits the cases, which this then no longer holds.
    fn submit(
        &mut self,
        py: Python<'_>,
        connection: Py<Connection>,
        draft: &PyDraft,
        key: Option<String>,
        parallel: Option<u32>,
        refresh: bool,
    ) -> PyResult<BatchHandle> {
        let (client, flow) = (&connection.get().0, &draft.0.flow);
        let batch = detached(py, || {
            let key = key.unwrap_or_else(unique_name).parse()?;
            let target = client.target(&flow.flow_key, client.save(&draft.0)?.new_revision_ref);
            let mut command = BatchCommand::new(key, target, self.requested.clone());
            (command.bounded_parallelism, command.refresh) = (parallel, refresh);
            client.submit_batch(&command, &flow.wiring().interface.inputs, std::mem::take(&mut self.cases))
        })?;
        Ok(BatchHandle { connection, batch })
    }
}

/// One generation of a Batch. Each answer is JSON.
#[pyclass(frozen)]
pub struct BatchHandle {
    pub(crate) connection: Py<Connection>,
    /// As it was when it was opened.
    pub batch: Batch,
}

impl BatchHandle {
    fn ask<T: Send>(
        &self,
        py: Python<'_>,
        ask: impl FnOnce(&Client, &BatchName) -> Result<T, Faults> + Send,
    ) -> PyResult<T> {
        detached(py, || ask(&self.connection.get().0, &(&self.batch).into()))
    }
}

#[pymethods]
impl BatchHandle {
    #[new]
    fn open(
        py: Python<'_>,
        connection: Py<Connection>,
        key: &str,
        generation: Option<u32>,
    ) -> PyResult<Self> {
        let batch = detached(py, || {
            connection.get().0.batch(&BatchName { key: key.parse()?, generation }, Duration::ZERO)
        })?;
        Ok(Self { connection, batch })
    }

    fn opened(&self) -> String {
        json::compact(&self.batch)
    }

    fn read(&self, py: Python<'_>, wait_ms: u64) -> PyResult<String> {
        self.ask(py, |client, name| Ok(json::compact(&client.batch(name, Duration::from_millis(wait_ms))?)))
    }

    fn change(&self, py: Python<'_>, action: &str, cases: Vec<String>) -> PyResult<String> {
        self.ask(py, |client, name| {
            let cases = cases.iter().map(|key| key.parse()).collect::<Result<_, _>>()?;
            let action = match action {
                "cancel" => BatchAction::Cancel(cases),
                "retry" => BatchAction::Retry(cases),
                _ => BatchAction::Approve,
            };
            Ok(json::compact(&client.change_batch(name, action)?))
        })
    }

    fn cases(&self, py: Python<'_>, offset: u32, limit: u32) -> PyResult<Vec<u8>> {
        self.ask(py, |client, name| client.case_page(name, offset, limit))
    }

    fn governing(&self, py: Python<'_>, result: &str, extreme: &str) -> PyResult<String> {
        self.ask(py, |client, name| {
            let extreme: Extreme = json::decode(json::compact(&extreme).as_bytes())?;
            Ok(json::compact(&client.governing(name, result, extreme)?))
        })
    }

    /// Its columns and rows.
    fn table(&self, py: Python<'_>, draft: &PyDraft) -> PyResult<Vec<u8>> {
        self.ask(py, |client, _| client.results_table(&self.batch, &draft.0.flow, Format::Json))
    }

    fn save(&self, py: Python<'_>, draft: &PyDraft, path: PathBuf) -> PyResult<()> {
        self.ask(py, |client, _| {
            let bytes =
                client.results_table(&self.batch, &draft.0.flow, Format::of(&path.to_string_lossy())?)?;
            files::replace_with(&path, &bytes)
        })
    }
}
