//! Reports, for the Python SDK.

use std::path::PathBuf;

use pxflow_core::json::{self, Json};
use pxflow_core::report::{ReportCase, ReportCommand, ReportDocument, Script};
use pxflow_core::{Digest, Faults};
use pxlab::client::{ReportDraft, unique_name};
use pxlab::files;
use pyo3::prelude::*;

use crate::batches::{BatchHandle, Cases};
use crate::{Connection, detached};

/// The canonical bytes and the semantic digest, or `None` for JSON that is no Report.
#[pyfunction]
pub fn decode_report(py: Python<'_>, data: &[u8]) -> PyResult<Option<(Vec<u8>, String)>> {
    detached(py, || {
        let report = Json::parse(data)
            .is_ok_and(|tree| ReportDocument::is_meant(&tree))
            .then(|| ReportDocument::decode(data));
        report
            .map(|report| report.and_then(|it| Ok((it.encode()?, Digest::of_json(&it).to_string()))))
            .transpose()
    })
}

#[pyclass(name = "ReportDraft")]
pub struct PyReport(ReportDraft);

#[pymethods]
impl PyReport {
    #[new]
    fn declare(py: Python<'_>, key: &str, title: String, overwrite: bool) -> PyResult<Self> {
        let script = if overwrite { Script::Overwriting } else { Script::Careful };
        detached(py, || Ok(Self(ReportDraft::declare(key.parse()?, title, script))))
    }

    #[staticmethod]
    fn open(
        py: Python<'_>,
        connection: &Connection,
        key: &str,
        revision_ref: Option<&str>,
    ) -> PyResult<Self> {
        detached(py, || {
            ReportDraft::open(&connection.0, &key.parse()?, revision_ref.map(str::parse).transpose()?)
        })
        .map(Self)
    }

    fn revision_ref(&self) -> Option<String> {
        self.0.revision_ref.map(String::from)
    }

    fn is_saved(&self) -> bool {
        self.0.is_saved()
    }

    fn encode(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        detached(py, || Ok(self.0.document.encode()?))
    }

    /// That of what people wrote, and that which a sign-off holds for.
    fn digests(&self) -> (String, String) {
        (self.0.document.authored_digest().into(), self.0.document.content_digest().into())
    }

    /// As JSON, one entry of one of the document's members, which is null if there is none.
    fn part(&self, member: &str, key: &str) -> String {
        let report = &self.0.document;
        match member {
            "metadata" => json::compact(&report.metadata),
            "blocks" => json::compact(&key.parse().ok().and_then(|key| report.block(&key))),
            "values" => json::compact(&report.values.get(key)),
            "tables" => json::compact(&report.tables.get(key).map(|table| &table.declared)),
            "attachments" => json::compact(&report.attachments.get(key)),
            "resultSlots" => json::compact(&report.result_slots.get(key)),
            "resultTables" => json::compact(&report.result_tables.get(key)),
            "artifactSlots" => json::compact(&report.artifact_slots.get(key)),
            _ => json::compact(&key.parse().ok().and_then(|key| report.connection(&key).ok())),
        }
    }

    /// As JSON, by such a name as "result slot `summary.moment`".
    fn standings(&self) -> String {
        let all =
            self.0.document.standings().into_iter().map(|(item, standing)| (item.to_string(), standing));
        json::compact(&all.collect::<std::collections::BTreeMap<_, _>>())
    }

    /// JSON in and out.
    fn read_source(&self, py: Python<'_>, source: &[u8]) -> PyResult<String> {
        detached(py, || Ok(json::compact(&self.0.document.read_source(&json::decode(source)?)?.1)))
    }

    fn edit(&mut self, py: Python<'_>, connection: Option<&Connection>, commands: &[u8]) -> PyResult<()> {
        detached(py, || self.0.edit(connection.map(|it| &it.0), json::decode(commands)?))
    }

    /// Returns the JSON of each Run that `starts` start.
    fn commit(&mut self, py: Python<'_>, connection: &Connection, starts: &[u8]) -> PyResult<Vec<Vec<u8>>> {
        let applied = detached(py, || self.0.commit(&connection.0, json::decode(starts)?))?;
        Ok(applied
            .iter()
            .flat_map(|applied| &applied.runs)
            .map(|run| json::compact(run).into_bytes())
            .collect())
    }

    fn is_superseded(&self, py: Python<'_>, connection: &Connection) -> PyResult<bool> {
        detached(py, || self.0.is_superseded(&connection.0))
    }

    fn refresh(&mut self, py: Python<'_>, connection: &Connection) -> PyResult<()> {
        detached(py, || self.0.refresh(&connection.0))
    }

    /// The JSON of the inputs that a connection gives every case.
    fn mapped_inputs(&mut self, py: Python<'_>, connection: &Connection, key: &str) -> PyResult<Vec<u8>> {
        detached(py, || {
            let connected = self.0.document.connection(&key.parse()?)?.clone();
            let interface = self.0.interface(&connection.0, &connected)?;
            Ok(json::compact(&self.0.document.mapped_inputs(&connected, &interface.inputs)?).into_bytes())
        })
    }

    /// `cases` were read with those inputs. `options` are the Batch's key, its parallelism and whether to refresh.
    fn run_batch(
        &mut self,
        py: Python<'_>,
        connection: Py<Connection>,
        key: &str,
        cases: &mut Cases,
        options: (Option<String>, Option<u32>, bool),
    ) -> PyResult<BatchHandle> {
        let (client, (batch_key, bounded_parallelism, refresh)) = (&connection.get().0, options);
        let batch = detached(py, || {
            let connected = self.0.document.connection(&key.parse()?)?.clone();
            let interface = self.0.interface(client, &connected)?;
            let own = |case: pxflow_core::run::Case| {
                let mut inputs: std::collections::BTreeMap<_, _> =
                    pxlab::client::parse(case.inputs.values(&interface.inputs).as_bytes())?;
                connected.input_mappings.iter().for_each(|mapping| drop(inputs.remove(&mapping.port_key)));
                Ok(ReportCase { case_key: case.key, inputs })
            };
            let cases =
                std::mem::take(&mut cases.cases).into_iter().map(own).collect::<Result<_, Faults>>()?;
            let (connection_key, batch_key) =
                (connected.connection_key.clone(), batch_key.unwrap_or_else(unique_name).parse()?);
            let start = ReportCommand::RunReportFlowBatch {
                connection_key,
                batch_key,
                cases,
                bounded_parallelism,
                refresh,
            };
            Ok(self
                .0
                .commit(client, vec![start])?
                .and_then(|mut applied| applied.batches.pop())
                .expect("one Batch was asked for"))
        })?;
        Ok(BatchHandle { connection, batch })
    }

    /// `form` is `html`, `pdf` or `pages`. With a `path`, that is where it goes.
    fn print(
        &self,
        py: Python<'_>,
        connection: &Connection,
        form: &str,
        path: Option<PathBuf>,
    ) -> PyResult<Vec<u8>> {
        detached(py, || {
            let bytes = connection.0.print_report(self.0.document.key(), self.0.revision_ref, form)?;
            path.map_or(Ok(()), |path| files::replace_with(&path, &bytes)).map(|()| bytes)
        })
    }
}
