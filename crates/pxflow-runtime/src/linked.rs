//! Python source in the sandbox: a Function's draft, and the file of an SDK-linked Flow before and after an edit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pxflow_core::access::Authorized;
use pxflow_core::change::FunctionDraft;
use pxflow_core::environment::Lock;
use pxflow_core::flow::{Draft, SaveFlow, SourceFile};
use pxflow_core::function::ProjectFunction;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, FunctionKey};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use crate::source_files::{FileEdits, below};
use crate::{Libraries, Service, failure};

/// An SDK-linked Flow whose file is on this machine.
#[derive(Clone)]
pub struct Link {
    pub flow_key: FlowKey,
    pub source: SourceFile,
}

/// What evaluating a file as it is on disk has shown.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    draft: Box<RawValue>,
    /// The files that it read.
    pub read: Vec<String>,
    pub excerpt: Option<String>,
    /// Each file's text on disk, and as edited.
    edited: BTreeMap<String, (String, String)>,
    locations: BTreeMap<String, String>,
    #[serde(default)]
    pub has_new_code: bool,
}

/// The service, as one Project's source sees it.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub service: &'a Service,
    pub access: &'a Authorized,
}

impl Libraries for Evaluator<'_> {
    fn owner(&self) -> String {
        self.access.project().to_string()
    }

    fn lock(&self) -> Result<Lock, Faults> {
        Ok(self.service.store.read(self.access, |reader| reader.python_lock())?)
    }

    fn fetch(&self, wheel: Digest) -> Result<PathBuf, Diagnostic> {
        self.service.artifact_file(self.access, wheel)
    }
}

impl Link {
    fn folder(&self) -> &Path {
        self.source.folder.as_ref()
    }

    pub fn path(&self) -> String {
        self.folder().join(&self.source.file).display().to_string()
    }

    fn request(&self) -> Value {
        json!({"file": self.source.file, "flowKey": self.flow_key})
    }
}

impl Survey {
    /// Where the part at such a path as `/nodes/effect/bindings` was declared, or else the Flow.
    pub fn location(&self, path: &str) -> String {
        self.locations
            .get(&Vec::from_iter(path.split('/').take(3)).join("/"))
            .or(self.locations.get(""))
            .cloned()
            .unwrap_or_default()
    }
}

impl Evaluator<'_> {
    /// Only the home's owner may reach its files.
    pub fn link(&self, key: &FlowKey) -> Result<Option<Link>, Diagnostic> {
        if !self.service.authorizer.is_owner(self.access.principal()) || self.service.store.is_shared() {
            return Ok(None);
        }
        let source = self.service.store.read(self.access, |reader| reader.source_file(key))?;
        Ok(source.map(|source| Link { flow_key: key.clone(), source }))
    }

    async fn evaluate(&self, folder: &Path, task: &str, request: Value) -> Result<Vec<u8>, Faults> {
        Box::pin(self.service.workers.evaluate(folder, task, request, self, &|_| {})).await
    }

    fn settled(&self, declared: &[u8]) -> Result<SaveFlow, Faults> {
        block_in_place(|| {
            let draft = Draft::materialize(declared)?;
            let mut save = draft.save();
            self.service.settle(self.access, &mut save).map_err(|faults| draft.locate(faults))?;
            Ok(save)
        })
    }

    fn scratch(&self) -> PathBuf {
        self.service.folders.home.join("scratch")
    }

    /// With the module that one of its Functions needs, if `excerpt` names one.
    pub async fn survey(&self, link: &Link, excerpt: Option<&FunctionKey>) -> Result<Survey, Faults> {
        self.edit_task(link, &FileEdits::default(), ("excerpt", json!(excerpt))).await
    }

    /// Adds to `edits` those that `change` asks for. `_editing/task.py` reads that.
    pub async fn edit(&self, link: &Link, change: Value, edits: &mut FileEdits) -> Result<Survey, Faults> {
        let mut survey = self.edit_task(link, edits, ("change", change)).await?;
        for (name, (read, edited)) in std::mem::take(&mut survey.edited) {
            edits.set(link.folder(), &name, read, edited)?;
        }
        Ok(survey)
    }

    async fn edit_task(
        &self,
        link: &Link,
        edits: &FileEdits,
        (member, value): (&str, Value),
    ) -> Result<Survey, Faults> {
        below(link.folder(), &link.source.file)?;
        let mut request = link.request();
        (request["edited"], request[member]) = (json!(edits.texts_in(link.folder())), value);
        let answer = self.evaluate(link.folder(), "edit", request).await?;
        Ok(serde_json::from_slice(&answer).map_err(|error| failure::of_host(&error))?)
    }

    /// The Flow that the file gave before any edit.
    pub fn surveyed(&self, survey: &Survey) -> Result<SaveFlow, Faults> {
        self.settled(survey.draft.get().as_bytes())
    }

    /// The Flow that it gives after `edits`.
    pub async fn edited(&self, link: &Link, read: &[String], edits: &FileEdits) -> Result<SaveFlow, Faults> {
        let copy = block_in_place(|| edits.copy(link.folder(), read, &self.scratch()))?;
        self.settled(&self.evaluate(copy.path(), "describe", link.request()).await?)
    }

    /// It may import those of its `neighbours` that their Flow's file has read.
    pub async fn function(
        &self,
        draft: &FunctionDraft,
        neighbours: Option<(&Link, &[String])>,
    ) -> Result<ProjectFunction, Faults> {
        let (folder, read) =
            neighbours.map_or((Path::new(""), &[][..]), |(link, read)| (link.folder(), read));
        let copy = block_in_place(|| FileEdits::default().copy(folder, read, &self.scratch()))?;
        let own = format!("{}.py", draft.function_key);
        let file = if read.contains(&own) { format!("{}.draft.py", draft.function_key) } else { own };
        std::fs::write(copy.path().join(&file), &draft.source).map_err(|error| failure::of_host(&error))?;
        let request = json!({"file": file, "functionKey": draft.function_key});
        let save = self.settled(&self.evaluate(copy.path(), "describe", request).await?)?;
        let function = save.functions.into_iter().find(|it| it.descriptor.function_key == draft.function_key);
        let missing = || {
            Diagnostic::new(
                Code::DeclarationInvalid,
                format!("the source declares no Function `{}`", draft.function_key),
            )
        };
        Ok(function.ok_or_else(missing)?)
    }
}
