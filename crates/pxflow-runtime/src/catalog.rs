//! Saved Flow revisions and Function versions, resolved once and kept ready to run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use pxflow_core::access::Authorized;
use pxflow_core::flow::{Flow, FlowDocument, NodeTarget};
use pxflow_core::function::ProjectFunction;
use pxflow_core::port::Interface;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, Project};
use pxflow_store::Store;
use tokio::sync::OnceCell;

use crate::service::lock;

const MAX_FLOWS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const MAX_FUNCTIONS: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

pub struct Function {
    pub saved: ProjectFunction,
    pub interface: Arc<Interface>,
    /// Compiled on first use.
    pub program: OnceCell<Vec<u8>>,
}

/// A Flow whose bindings have been checked against its targets.
pub struct Resolved {
    pub flow: Flow,
    /// By Node. `None` for a target in a package.
    pub functions: Vec<Option<Arc<Function>>>,
}

pub struct Catalog {
    flows: Mutex<LruCache<(Project, Digest), Arc<Resolved>>>,
    functions: Mutex<LruCache<(Project, Digest), Arc<Function>>>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            flows: Mutex::new(LruCache::new(MAX_FLOWS)),
            functions: Mutex::new(LruCache::new(MAX_FUNCTIONS)),
        }
    }
}

impl Function {
    pub fn new(mut saved: ProjectFunction) -> Result<Arc<Self>, Faults> {
        let interface = Arc::new(saved.normalize()?);
        Ok(Arc::new(Self { saved, interface, program: OnceCell::new() }))
    }
}

impl Catalog {
    pub fn flow(
        &self,
        store: &Store,
        access: &Authorized,
        key: &FlowKey,
        revision_ref: Digest,
    ) -> Result<Arc<Resolved>, Faults> {
        let cache_key = (access.project().clone(), revision_ref);
        if let Some(known) = lock(&self.flows).get(&cache_key).filter(|known| known.flow.flow_key == *key) {
            return Ok(known.clone());
        }
        let document =
            store.read(access, |reader| reader.flow_revision(key, revision_ref))?.ok_or_else(|| {
                let message =
                    format!("{} has no revision {revision_ref} of a Flow `{key}`", access.project());
                Diagnostic::new(Code::TargetNotFound, message).at("/target").help("save the Flow first")
            })?;
        let resolved = Arc::new(self.resolve(store, access, document, HashMap::new())?);
        lock(&self.flows).put(cache_key, resolved.clone());
        Ok(resolved)
    }

    /// `unsaved` holds Function versions that will be saved together with the document.
    pub fn resolve(
        &self,
        store: &Store,
        access: &Authorized,
        document: FlowDocument,
        unsaved: HashMap<Digest, Arc<Function>>,
    ) -> Result<Resolved, Faults> {
        let (known, functions) = (RefCell::new(unsaved), RefCell::new(Vec::new()));
        let find = |target: &NodeTarget| {
            let NodeTarget::ProjectFunction { function_key, version_ref } = target else { return Ok(None) };
            let found = known.borrow().get(version_ref).cloned();
            let found =
                found.map_or_else(|| self.function(store, access, *version_ref), |found| Ok(Some(found)))?;
            let function = found.filter(|function| function.saved.descriptor.function_key == *function_key).ok_or_else(|| {
                let message = format!("{} has no version {version_ref} of a Function `{function_key}`", access.project());
                Diagnostic::new(Code::FunctionNotFound, message)
                    .param("functionKey", function_key)
                    .help("a `.pxflow` pins its Functions but does not hold them; run its Python source once in this Project")
            })?;
            known.borrow_mut().insert(*version_ref, function.clone());
            Ok::<_, Diagnostic>(Some(function))
        };
        let flow = Flow::new(document, &|target| {
            let function = find(target)?;
            functions.borrow_mut().push(function.clone());
            Ok(function.map(|function| function.interface.clone()))
        })?;
        Ok(Resolved { flow, functions: functions.into_inner() })
    }

    fn function(
        &self,
        store: &Store,
        access: &Authorized,
        version_ref: Digest,
    ) -> Result<Option<Arc<Function>>, Diagnostic> {
        let cache_key = (access.project().clone(), version_ref);
        if let Some(known) = lock(&self.functions).get(&cache_key) {
            return Ok(Some(known.clone()));
        }
        let Some(saved) = store.read(access, |reader| reader.function(version_ref))? else { return Ok(None) };
        let function = Function::new(saved).map_err(|faults| faults[0].clone())?;
        lock(&self.functions).put(cache_key, function.clone());
        Ok(Some(function))
    }

    /// A version's code has moved in its file, so programs made from it would report the old lines.
    pub fn forget_origins(&self, project: &Project, version_ref: Digest) {
        lock(&self.functions).pop(&(project.clone(), version_ref));
        lock(&self.flows).clear();
    }
}
