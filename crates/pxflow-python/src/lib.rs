//! `pipelinexlab.client._native`: core's codec and the host's client, for the Python SDK.
//!
//! Values cross as JSON bytes, and the GIL is released for all that can take time.

mod batches;
mod reports;

use std::path::PathBuf;
use std::time::Duration;

use pxflow_core::flow::{Draft, Flow};
use pxflow_core::json::{self, Json};
use pxflow_core::run::{Inputs, Reuse, RunCommand};
use pxflow_core::{Digest, Faults, Project};
use pxlab::client::moving::ImportOptions;
use pxlab::client::{Client, Endpoint, Payload, View, unique_name};
use pxlab::home::Address;
use pyo3::prelude::*;

/// Does `work` without the GIL, and raises its faults as a `px.Error`.
fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Faults> + Send) -> PyResult<T> {
    py.detach(work).or_else(|faults| {
        // A Ctrl-C may be why the work failed, and is then the better thing to raise.
        py.check_signals()?;
        let diagnostics = py.import("json")?.call_method1("loads", (json::compact(&faults),))?;
        Err(PyErr::from_value(py.import("pipelinexlab._errors")?.call_method1("Error", (diagnostics,))?))
    })
}

/// A valid Flow, with the Function versions that it was declared with.
#[pyclass(frozen, name = "Draft")]
struct PyDraft(Draft);

#[pymethods]
impl PyDraft {
    #[staticmethod]
    fn materialize(py: Python<'_>, declared: &[u8]) -> PyResult<Self> {
        detached(py, || Draft::materialize(declared)).map(Self)
    }

    #[staticmethod]
    fn decode(py: Python<'_>, document: &[u8]) -> PyResult<Self> {
        detached(py, || Flow::decode(document).map_err(|undecodable| undecodable.faults))
            .map(|flow| Self(flow.into()))
    }

    fn encode(&self) -> Vec<u8> {
        self.0.flow.encode()
    }

    fn semantic_digest(&self) -> String {
        self.0.flow.semantic_digest().to_string()
    }

    fn revision_ref(&self) -> String {
        Digest::of_bytes(self.encode()).to_string()
    }

    /// As JSON: its key, its inputs, its results and its records.
    fn outline(&self) -> String {
        let flow = &self.0.flow;
        let ports: Vec<_> = flow.results.iter().map(|result| &result.port).collect();
        json::compact(&(
            &flow.flow_key,
            &flow.inputs,
            ports,
            flow.type_definitions.as_ref().map_or(&[][..], |definitions| &definitions.records),
        ))
    }

    /// Checks a JSON object of inputs, and the names of the results wanted, before anything is saved.
    fn request(&self, py: Python<'_>, inputs: &[u8], results: Vec<String>) -> PyResult<Request> {
        detached(py, || {
            let (interface, given) = (&self.0.flow.wiring().interface, Json::parse(inputs)?);
            let inputs = Inputs::from_person(
                &interface.inputs,
                given.members().iter().map(|(name, json)| (&**name, json)),
            )?;
            Ok(Request {
                flow_key: self.0.flow.flow_key.clone(),
                inputs,
                results: interface.results.requested(&results)?,
            })
        })
    }
}

#[pyclass(frozen)]
struct Request {
    flow_key: pxflow_core::FlowKey,
    inputs: Inputs,
    results: Vec<pxflow_core::PortKey>,
}

#[pyclass(frozen)]
struct Connection(Client);

#[pymethods]
impl Connection {
    #[staticmethod]
    fn usual(py: Python<'_>, workspace: &str, project: &str, program: PathBuf) -> PyResult<Self> {
        detached(py, || connect(Endpoint::usual(program)?, workspace, project))
    }

    #[staticmethod]
    fn server(py: Python<'_>, workspace: &str, project: &str, url: String, token: String) -> PyResult<Self> {
        detached(py, || connect(Endpoint::Server(Address { url, token }), workspace, project))
    }

    /// The JSON of a route's answer. A `route` that does not begin with `/v1` is of this Project.
    #[pyo3(signature = (method, route, body=None))]
    fn ask(&self, py: Python<'_>, method: &str, route: &str, body: Option<&[u8]>) -> PyResult<Vec<u8>> {
        let method =
            method.parse().map_err(|_| pyo3::exceptions::PyValueError::new_err("that is not a method"))?;
        let body = body.map(String::from_utf8_lossy);
        detached(py, || {
            self.0.ask_json(method, route, body.as_deref().map_or(Payload::Nothing, Payload::Json))
        })
    }

    fn create_project(&self, py: Python<'_>) -> PyResult<bool> {
        detached(py, || self.0.create_project())
    }

    /// Returns the head's `revisionRef` and generation.
    fn save(&self, py: Python<'_>, draft: &PyDraft) -> PyResult<(String, u64)> {
        detached(py, || self.0.save(&draft.0))
            .map(|plan| (plan.new_revision_ref.to_string(), plan.new_generation))
    }

    fn flow_revision(&self, py: Python<'_>, flow_key: &str, revision_ref: &str) -> PyResult<Vec<u8>> {
        detached(py, || self.0.flow_revision(&flow_key.parse()?, revision_ref.parse()?))
    }

    fn submit(
        &self,
        py: Python<'_>,
        request: &Request,
        revision_ref: &str,
        command_id: Option<String>,
        refresh: bool,
    ) -> PyResult<Vec<u8>> {
        detached(py, || {
            let target = self.0.target(&request.flow_key, revision_ref.parse()?);
            let mut command = RunCommand::new(
                command_id.unwrap_or_else(unique_name).into(),
                target,
                request.results.clone(),
            );
            command.refresh = refresh;
            self.0.submit(&command, &request.inputs, Duration::ZERO)
        })
    }

    fn run(
        &self,
        py: Python<'_>,
        run_ref: String,
        wait_ms: u64,
        live: bool,
        snapshot: bool,
    ) -> PyResult<Vec<u8>> {
        detached(py, || self.0.run(&run_ref.into(), Duration::from_millis(wait_ms), View { live, snapshot }))
    }

    fn approve(&self, py: Python<'_>, run_ref: String) -> PyResult<Vec<u8>> {
        detached(py, || self.0.approve(&run_ref.into()))
    }

    fn reconcile(&self, py: Python<'_>, run_ref: String, command: &[u8]) -> PyResult<Vec<u8>> {
        detached(py, || self.0.reconcile(&run_ref.into(), &json::decode(command)?))
    }

    fn read_values(
        &self,
        py: Python<'_>,
        run_ref: String,
        side: &str,
        key: Option<&str>,
        offset: u64,
        limit: Option<u64>,
    ) -> PyResult<Vec<u8>> {
        detached(py, || self.0.read_values(&run_ref.into(), side, key, offset, limit))
    }

    fn app(&self, py: Python<'_>, key: &str) -> PyResult<Vec<u8>> {
        detached(py, || Ok(self.0.app(&key.parse()?)?.encode()))
    }

    fn open_flow(&self, py: Python<'_>, flow_key: &str, package: Option<&str>) -> PyResult<Vec<u8>> {
        detached(py, || self.0.open_flow(&flow_key.parse()?, package))
    }

    fn cancel(&self, py: Python<'_>, run_ref: String) -> PyResult<Vec<u8>> {
        detached(py, || self.0.cancel(&run_ref.into()))
    }

    fn upload_bytes(&self, py: Python<'_>, data: &[u8]) -> PyResult<String> {
        detached(py, || self.0.upload(Payload::Bytes(data))).map(String::from)
    }

    fn upload_file(&self, py: Python<'_>, path: PathBuf) -> PyResult<String> {
        detached(py, || self.0.upload(Payload::File(&path))).map(String::from)
    }

    fn download(&self, py: Python<'_>, digest: &str, path: PathBuf) -> PyResult<()> {
        detached(py, || self.0.download(digest.parse()?, &path))
    }

    /// The lock, as JSON.
    fn dependencies(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || self.0.dependencies()).map(|lock| json::compact(&lock))
    }

    fn add_dependencies(
        &self,
        py: Python<'_>,
        python: PathBuf,
        add: Vec<String>,
        without: Vec<String>,
    ) -> PyResult<()> {
        detached(py, || self.0.add_dependencies(&python, &add, &without)).map(drop)
    }

    fn remove_dependencies(&self, py: Python<'_>, names: Vec<String>) -> PyResult<()> {
        detached(py, || self.0.remove_dependencies(&names)).map(drop)
    }

    fn catalog(&self, py: Python<'_>, query: &str) -> PyResult<Vec<u8>> {
        detached(py, || self.0.catalog(query))
    }

    /// These have the key of each Flow and each Report, by the name that its file gets.
    fn export_documents(
        &self,
        py: Python<'_>,
        folder: PathBuf,
        flows: &[u8],
        reports: &[u8],
    ) -> PyResult<()> {
        detached(py, || self.0.export_documents(&folder, &json::decode(flows)?, &json::decode(reports)?))
    }

    /// Returns the PDF artifact, as JSON.
    fn export_paper(&self, py: Python<'_>, document: &str, path: PathBuf) -> PyResult<String> {
        detached(py, || self.0.export_paper(document.parse()?, &path)).map(|pdf| json::compact(&pdf))
    }

    /// Returns the receipt, as JSON.
    fn import_documents(&self, py: Python<'_>, folder: PathBuf, replace: bool) -> PyResult<String> {
        let options = ImportOptions { replace, allow_unsigned: false };
        detached(py, || self.0.import_documents(&folder, options)).map(|imported| json::compact(&imported))
    }
}

fn connect(endpoint: Endpoint, workspace: &str, project: &str) -> Result<Connection, Faults> {
    let client =
        Client::new(endpoint, Project { workspace_key: workspace.parse()?, project_key: project.parse()? });
    client.connect().map(|()| Connection(client))
}

/// As JSON: the sentence for each word that a Task's `reuse` can be.
#[pyfunction]
fn reuse_meanings() -> String {
    json::compact(&Reuse::ALL.iter().map(|reuse| (reuse, reuse.meaning())).collect::<Vec<_>>())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyDraft>()?;
    module.add_class::<Request>()?;
    module.add_class::<batches::Cases>()?;
    module.add_class::<batches::BatchHandle>()?;
    module.add_function(wrap_pyfunction!(reuse_meanings, module)?)?;
    module.add_class::<reports::PyReport>()?;
    module.add_function(wrap_pyfunction!(reports::decode_report, module)?)?;
    module.add_class::<Connection>()
}
