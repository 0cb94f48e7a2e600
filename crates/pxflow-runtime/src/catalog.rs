//! Saved Flow revisions and their targets, resolved once and kept ready to run.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use pxflow_core::access::Authorized;
use pxflow_core::flow::{NodeTarget, Release};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, PortKey, Project};
use pxflow_store::Store;

use crate::outline::Outline;
use crate::packages::Contents;
use crate::resolving::{Resolved, Resolving, Unsaved};
use crate::service::lock;
use crate::target::Target;

const MAX_FLOWS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const MAX_TARGETS: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

pub struct Catalog {
    flows: Cache<Digest, Resolved>,
    outlines: Cache<(Digest, Vec<PortKey>), Outline>,
    targets: Cache<NodeTarget, Target>,
}

type Cache<K, V> = Mutex<LruCache<(Project, K), Arc<V>>>;

impl Default for Catalog {
    fn default() -> Self {
        Self {
            flows: Mutex::new(LruCache::new(MAX_FLOWS)),
            outlines: Mutex::new(LruCache::new(MAX_FLOWS)),
            targets: Mutex::new(LruCache::new(MAX_TARGETS)),
        }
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
        let resolved = Arc::new(Resolving::new(self, store, access, &Unsaved::default()).root(document)?);
        self.keep(access.project(), revision_ref, resolved.clone());
        Ok(resolved)
    }

    /// Of a revision that is saved.
    pub fn keep(&self, project: &Project, revision_ref: Digest, resolved: Arc<Resolved>) {
        // A missing package may be installed at any moment.
        if resolved.is_whole {
            lock(&self.flows).put((project.clone(), revision_ref), resolved);
        }
    }

    pub fn outline(
        &self,
        store: &Store,
        access: &Authorized,
        key: &FlowKey,
        revision_ref: Digest,
        requested: &[PortKey],
    ) -> Result<Arc<Outline>, Faults> {
        let cache_key = (access.project().clone(), (revision_ref, requested.to_vec()));
        if let Some(known) =
            lock(&self.outlines).get(&cache_key).filter(|known| known.root.flow.flow_key == *key)
        {
            return Ok(known.clone());
        }
        let outline = Arc::new(Outline::new(self.flow(store, access, key, revision_ref)?, requested)?);
        if outline.root.is_whole {
            lock(&self.outlines).put(cache_key, outline.clone());
        }
        Ok(outline)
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
                Some(Target::of_source(saved.filter(|saved| saved.descriptor.function_key == *function_key).ok_or_else(|| {
                    let message = format!("{} has no version {version_ref} of a Function `{function_key}`", access.project());
                    Diagnostic::new(Code::FunctionNotFound, message)
                        .param("functionKey", function_key)
                        .help("a `.pxflow` pins its Functions but does not hold them; run its Python source once in this Project")
                })?, None))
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
        lock(&self.outlines).clear();
    }
}

fn in_package(
    store: &Store,
    access: &Authorized,
    release: &Release,
    pinned: &NodeTarget,
) -> Result<Option<Result<Arc<Target>, Faults>>, Diagnostic> {
    if let Some(built_in) = crate::paper::built_in(release) {
        return Ok(Some(Target::of_package(built_in.stored.clone(), built_in.contents.offer(pinned)?, None)));
    }
    let installed =
        store.read(access, |reader| reader.releases(Some(release.package.package_key.as_str())))?;
    let Some(stored) = installed.into_iter().find(|stored| stored.release == *release) else {
        return Ok(None);
    };
    let contents: Contents = store.read(access, |reader| reader.release_contents(&stored))?;
    Ok(Some(Target::of_package(stored, contents.offer(pinned)?, contents.environment)))
}
