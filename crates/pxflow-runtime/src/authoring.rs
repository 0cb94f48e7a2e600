//! An author's work with the sandbox, which needs no home: reading what source or a built file declares.

use std::path::{Path, PathBuf};

use pxflow_core::component::{CatalogEntry, Description};
use pxflow_core::environment::{Lock, Selection};
use pxflow_core::flow::{Draft, SourceFile};
use pxflow_core::limits::Allowance;
use pxflow_core::{Code, Diagnostic, Digest, Faults, json};
use pxflow_sandbox::{Body, Kind, Outcome, Python, SOURCE_FOLDER, compiler};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::failure;
use crate::workers::{Machine, Workers, refusal};

/// Shows what a guest printed while it was being read.
type Show<'a> = &'a (dyn Fn(&str) + Sync);

/// Where the distributions that some source imports come from.
pub trait Libraries: Sync {
    /// Whose they are. It is asked for its lock only if the source needs any.
    fn owner(&self) -> String;
    fn lock(&self) -> Result<Lock, Faults>;
    /// A wheel's file, checked against its digest.
    fn fetch(&self, wheel: Digest) -> Result<PathBuf, Diagnostic>;
}

pub struct Authoring(Workers);

impl Authoring {
    /// Whether the one-time compile has been done.
    pub fn is_prepared(cache: &Path, science: bool) -> bool {
        Python::is_installed(cache, if science { Kind::Science } else { Kind::Core }).unwrap_or(false)
    }

    pub fn new(machine: Machine) -> Result<Self, Diagnostic> {
        Workers::new(machine, &std::env::temp_dir()).map(Self)
    }

    pub async fn prepare(&self, science: bool) -> Result<(), Diagnostic> {
        self.0.python(if science { Kind::Science } else { Kind::Core }).await.map(drop)
    }

    /// Evaluates `file` in a sandbox that can read its `folder` and nothing else.
    pub async fn declare(
        &self,
        folder: &Path,
        file: &str,
        flow_key: Option<&str>,
        libraries: &dyn Libraries,
        show: Show<'_>,
    ) -> Result<Draft, Faults> {
        let request = serde_json::json!({"file": file, "flowKey": flow_key});
        let mut draft =
            Draft::materialize(&self.0.evaluate(folder, "describe", request, libraries, show).await?)?;
        // The guest knows its folder by another name.
        draft.file = draft
            .file
            .filter(|it| it.folder == SOURCE_FOLDER)
            .zip(folder.to_str())
            .map(|(it, folder)| SourceFile { folder: folder.into(), ..it });
        Ok(draft)
    }

    /// What a Python package's `entry` offers, and its Flows. `folder` holds its `content/`.
    pub async fn describe_python(
        &self,
        folder: &Path,
        entry: &str,
        libraries: &dyn Libraries,
        show: Show<'_>,
    ) -> Result<(Description, Vec<Draft>), Faults> {
        #[derive(Deserialize)]
        struct Described<'a> {
            #[serde(borrow)]
            description: &'a RawValue,
            flows: Vec<&'a RawValue>,
        }
        let lock = libraries.lock()?;
        let python = self.0.python_with(lock.select_all(), libraries).await?;
        let answer = answer(python.describe_package(folder, entry).await, entry, show)?;
        let Described { description, flows } = serde_json::from_slice(&answer).map_err(|error| {
            Diagnostic::new(Code::DeclarationInvalid, format!("cannot read what {entry} declares: {error}"))
        })?;
        let flows =
            flows.iter().map(|flow| Draft::materialize(flow.get().as_bytes())).collect::<Result<_, _>>()?;
        Ok((Description::decode(description.get().as_bytes())?, flows))
    }

    /// Asks a built file, in a sandbox with no grants, what it offers.
    pub async fn describe_wasm(&self, file: &Path) -> Result<Description, Faults> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let body = self.0.body(file, &[]).await?;
        let described = body.describe().await.result.map_err(|stop| {
            failure::of_reading(
                &format!("describing {name}"),
                Code::ComponentFailed,
                stop,
                Body::describe_allowance(),
            )
        })?;
        let description = Description::decode(described.as_bytes()).map_err(|faults| {
            faults.map(|mut fault| {
                fault.message = format!("what {name} describes is wrong: {}", fault.message);
                fault
            })
        })?;
        if description.exports().next().is_none() {
            let message = format!("{name} describes no Component or Function");
            return Err(Diagnostic::new(Code::DeclarationInvalid, message).into());
        }
        Workers::check_imports(
            &body,
            &name,
            &description.exports().collect::<Vec<_>>().iter().collect::<Vec<_>>(),
        )?;
        Ok(description)
    }

    /// A wasip1 module as a component. A component comes back as it is.
    pub fn componentize(&self, name: &str, wasm: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        compiler::componentize(&self.0.machine.program, wasm).map_err(|unusable| refusal(name, unusable))
    }

    /// The Python module that stands for one package's entries.
    pub async fn stub(&self, entries: &[CatalogEntry]) -> Result<Vec<u8>, Faults> {
        answer(
            self.0.python(Kind::Core).await?.make_stub(json::to_value(&entries)).await,
            "the catalog",
            &|_| {},
        )
    }
}

impl Workers {
    async fn python_with(
        &self,
        selection: Selection,
        libraries: &dyn Libraries,
    ) -> Result<Python, Diagnostic> {
        self.python_for(&Kind::environment(selection), &|wheel| libraries.fetch(wheel)).await
    }

    /// Does a `task` that evaluates the `file` of `request`, in a sandbox that can read its `folder` and nothing else.
    pub(crate) async fn evaluate(
        &self,
        folder: &Path,
        task: &str,
        request: serde_json::Value,
        libraries: &dyn Libraries,
        show: Show<'_>,
    ) -> Result<Vec<u8>, Faults> {
        let file = &request["file"].as_str().unwrap_or_default().to_owned();
        let scan = |outcome| -> Result<Vec<String>, Faults> {
            Ok(serde_json::from_slice(&answer(outcome, file, show)?)
                .map_err(|error| failure::of_host(&error))?)
        };
        let mut python = self.python(Kind::Core).await?;
        let mut imports = scan(python.scan(folder, file).await)?;
        if !imports.is_empty() {
            python = self.python_with(libraries.lock()?.select(&imports), libraries).await?;
            // Only where the libraries are can their modules be told from their other names.
            imports = scan(python.scan(folder, file).await)?;
        }
        answer(python.evaluate(folder, task, request, &libraries.owner(), &imports).await, file, show)
    }
}

fn answer(outcome: Outcome, name: &str, show: Show<'_>) -> Result<Vec<u8>, Faults> {
    show(&outcome.log);
    let stopped = |stop| {
        failure::of_reading(&format!("reading {name}"), Code::FunctionFailed, stop, Allowance::default())
    };
    Ok(outcome.result.map_err(stopped)?.json)
}
