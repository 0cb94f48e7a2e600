//! Saved Flow revisions and their targets, resolved once and kept ready to run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use pxflow_core::access::Authorized;
use pxflow_core::flow::{Flow, FlowDocument, NodeTarget, Release};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, Project};
use pxflow_store::Store;

use crate::packages::Contents;
use crate::service::lock;
use crate::target::Target;

const MAX_FLOWS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const MAX_TARGETS: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

/// A Flow whose bindings have been checked against its targets.
pub struct Resolved {
    pub flow: Flow,
    /// By Node. `None` for a target whose package the Project lacks.
    pub targets: Vec<Option<Arc<Target>>>,
}

pub struct Catalog {
    flows: Cache<Digest, Resolved>,
    targets: Cache<NodeTarget, Target>,
}

type Cache<K, V> = Mutex<LruCache<(Project, K), Arc<V>>>;

impl Default for Catalog {
    fn default() -> Self {
        Self { flows: Mutex::new(LruCache::new(MAX_FLOWS)), targets: Mutex::new(LruCache::new(MAX_TARGETS)) }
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
        // A missing package may be installed at any moment.
        if resolved.targets.iter().all(Option::is_some) {
            lock(&self.flows).put(cache_key, resolved.clone());
        }
        Ok(resolved)
    }

    /// `unsaved` holds targets that will be saved together with the document.
    pub fn resolve(
        &self,
        store: &Store,
        access: &Authorized,
        document: FlowDocument,
        unsaved: HashMap<NodeTarget, Arc<Target>>,
    ) -> Result<Resolved, Faults> {
        let (known, targets) = (RefCell::new(unsaved), RefCell::new(Vec::new()));
        let flow = Flow::new(document, &|pinned| {
            let found = known.borrow().get(pinned).cloned();
            let target = found.map_or_else(|| self.target(store, access, pinned), |found| Ok(Some(found)))?;
            known.borrow_mut().extend(target.clone().map(|target| (pinned.clone(), target)));
            targets.borrow_mut().push(target.clone());
            Ok(target.map(|target| target.interface.clone()))
        })?;
        Ok(Resolved { flow, targets: targets.into_inner() })
    }

    /// Only ever the exact target, never one like it.
    pub fn target(
        &self,
        store: &Store,
        access: &Authorized,
        pinned: &NodeTarget,
    ) -> Result<Option<Arc<Target>>, Diagnostic> {
        let cache_key = (access.project().clone(), pinned.clone());
        if let Some(known) = lock(&self.targets).get(&cache_key) {
            return Ok(Some(known.clone()));
        }
        let target = match pinned {
            NodeTarget::ProjectFunction { function_key, version_ref } => {
                let saved = store.read(access, |reader| reader.function(*version_ref))?;
                Some(Target::of_project(saved.filter(|saved| saved.descriptor.function_key == *function_key).ok_or_else(|| {
                    let message = format!("{} has no version {version_ref} of a Function `{function_key}`", access.project());
                    Diagnostic::new(Code::FunctionNotFound, message)
                        .param("functionKey", function_key)
                        .help("a `.pxflow` pins its Functions but does not hold them; run its Python source once in this Project")
                })?))
            }
            NodeTarget::Function { release, .. } | NodeTarget::Component { release, .. } => {
                in_package(store, access, release, pinned)?
            }
        };
        let target = target.transpose().map_err(|faults| faults[0].clone())?;
        target.iter().for_each(|target| drop(lock(&self.targets).put(cache_key.clone(), target.clone())));
        Ok(target)
    }

    /// A version's code has moved in its file, so programs made from it would report the old lines.
    pub fn forget(&self, project: &Project, target: NodeTarget) {
        lock(&self.targets).pop(&(project.clone(), target));
        lock(&self.flows).clear();
    }
}

fn in_package(
    store: &Store,
    access: &Authorized,
    release: &Release,
    pinned: &NodeTarget,
) -> Result<Option<Result<Arc<Target>, Faults>>, Diagnostic> {
    let installed =
        store.read(access, |reader| reader.releases(Some(release.package.package_key.as_str())))?;
    let Some(stored) = installed.into_iter().find(|stored| stored.release == *release) else {
        return Ok(None);
    };
    let contents: Contents = store.read(access, |reader| reader.release_contents(&stored))?;
    Ok(Some(Target::of_package(stored, contents.offer(pinned)?)))
}
