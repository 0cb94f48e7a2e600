//! Checks a Flow against its exact targets, and against the Flows below it, each of which is read once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use pxflow_core::access::Authorized;
use pxflow_core::environment::Environment;
use pxflow_core::flow::{Flow, FlowDocument, Known, Nesting, NodeTarget, Placed, SubflowTarget};
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowTarget, PackagePin, Scope};
use pxflow_package::Package;
use pxflow_store::Store;

use crate::catalog::Catalog;
use crate::packages;
use crate::target::Target;

/// A Flow whose bindings have been checked against its targets.
pub struct Resolved {
    pub flow: Flow,
    /// By Node. `None` for a target whose package the Project lacks.
    pub targets: Vec<Option<Arc<Target>>>,
    /// By Subflow, likewise.
    pub subflows: Vec<Option<Arc<Resolved>>>,
    /// The package that it comes from.
    pub package: Option<PackagePin>,
    /// Whether nothing is lacking, here or below.
    pub is_whole: bool,
    /// The levels of Subflows below it, and the Nodes and ports that it has with all of those.
    height: usize,
    steps: usize,
}

impl Resolved {
    /// For a head that no longer fits its targets, so that it can still be mended.
    pub fn bare(document: FlowDocument) -> Result<Self, Faults> {
        let flow = Flow::new(document, &|_| Ok(None))?;
        let (targets, subflows) = (vec![None; flow.nodes.len()], vec![None; flow.external_subflows.len()]);
        Ok(Self { flow, targets, subflows, package: None, is_whole: false, height: 0, steps: 0 })
    }
}

/// What will be saved together with a document.
#[derive(Clone, Default)]
pub struct Unsaved {
    pub targets: HashMap<NodeTarget, Arc<Target>>,
    pub flows: HashMap<Digest, FlowDocument>,
}

/// A package, or else the Project. Inside a package, what a document says that a Project owns is the package's.
type Owner = Option<Rc<(Package, Option<Environment>)>>;
/// With its semantic digest.
type Child = (Arc<Resolved>, Digest);

/// By the package that it was looked for in, if any, and its key.
type Found<K, V> = RefCell<HashMap<(Option<Digest>, K), V>>;

pub struct Resolving<'a> {
    catalog: &'a Catalog,
    store: &'a Store,
    access: &'a Authorized,
    unsaved: &'a Unsaved,
    targets: Found<NodeTarget, Arc<Target>>,
    children: Found<Digest, Result<Child, Diagnostic>>,
    packages: RefCell<HashMap<PackagePin, Owner>>,
    nesting: RefCell<Nesting>,
}

fn pin_of(owner: &Owner) -> Option<&PackagePin> {
    owner.as_ref().map(|owner| &owner.0.release().package)
}

impl<'a> Resolving<'a> {
    pub fn new(catalog: &'a Catalog, store: &'a Store, access: &'a Authorized, unsaved: &'a Unsaved) -> Self {
        let (targets, children, packages, nesting) = Default::default();
        Self { catalog, store, access, unsaved, targets, children, packages, nesting }
    }

    pub fn root(&self, document: FlowDocument) -> Result<Resolved, Faults> {
        self.flow(document, &None, 0)
    }

    pub fn node(&self, pinned: &NodeTarget) -> Result<Option<Arc<Target>>, Diagnostic> {
        self.target(pinned, &None)
    }

    pub fn placed_flow(&self, pinned: &SubflowTarget) -> Result<Option<Arc<Resolved>>, Diagnostic> {
        self.subflow(pinned, &None, 1)
    }

    pub fn known(&self, placed: Placed<'_>) -> Result<Option<Known>, Diagnostic> {
        Ok(match placed {
            Placed::Node(pinned) => {
                self.node(pinned)?.map(|it| Known::new(it.interface.clone(), it.export.type_definitions()))
            }
            Placed::Subflow(pinned) => (self.placed_flow(pinned)?)
                .map(|it| Known::new(it.flow.wiring().interface.clone(), it.flow.type_definitions.as_ref())),
        })
    }

    fn flow(&self, document: FlowDocument, owner: &Owner, depth: usize) -> Result<Resolved, Faults> {
        let (targets, subflows) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
        let flow = Flow::new(document, &|placed| match placed {
            Placed::Node(pinned) => {
                let target = self.target(pinned, owner)?;
                targets.borrow_mut().push(target.clone());
                Ok(target.map(|target| target.interface.clone()))
            }
            Placed::Subflow(pinned) => {
                let subflow = self.subflow(pinned, owner, depth + 1)?;
                subflows.borrow_mut().push(subflow.clone());
                Ok(subflow.map(|subflow| subflow.flow.wiring().interface.clone()))
            }
        })?;
        let (targets, subflows): (Vec<_>, Vec<Option<Arc<Resolved>>>) =
            (targets.into_inner(), subflows.into_inner());
        let below = || subflows.iter().flatten();
        let nested = below().map(|it| it.steps + it.flow.inputs.len() + it.flow.results.len()).sum();
        Nesting::check_steps(nested)?;
        let resolved = Resolved {
            package: pin_of(owner).cloned(),
            is_whole: targets.iter().all(Option::is_some)
                && subflows.iter().all(|subflow| subflow.as_ref().is_some_and(|subflow| subflow.is_whole)),
            height: below().map(|subflow| subflow.height + 1).max().unwrap_or(0),
            steps: targets.len() + nested,
            flow,
            targets,
            subflows,
        };
        crate::paper::check(&resolved).map(|()| resolved)
    }

    fn target(&self, pinned: &NodeTarget, owner: &Owner) -> Result<Option<Arc<Target>>, Diagnostic> {
        let key = (pin_of(owner).map(|pin| pin.package_digest), pinned.clone());
        if let Some(known) = self.targets.borrow().get(&key) {
            return Ok(Some(known.clone()));
        }
        let target = match (owner.as_deref(), pinned.version_ref()) {
            (Some((package, environment)), Some(version_ref)) => {
                let function = package.project_functions().get(&version_ref).cloned();
                let target = function.map(|function| {
                    Target::of_source(function, Some((package.key().clone(), environment.clone())))
                });
                target.transpose().map_err(|faults| faults[0].clone())?
            }
            _ => match self.unsaved.targets.get(pinned) {
                Some(unsaved) => Some(unsaved.clone()),
                None => self.catalog.target(self.store, self.access, pinned)?,
            },
        };
        self.targets.borrow_mut().extend(target.clone().map(|target| (key, target)));
        Ok(target)
    }

    fn subflow(
        &self,
        pinned: &SubflowTarget,
        holder: &Owner,
        depth: usize,
    ) -> Result<Option<Arc<Resolved>>, Diagnostic> {
        Nesting::check_depth(depth)?;
        let target = pinned.flow();
        let owner = match &target.scope {
            Scope::Dependency { package } => match self.package(package)? {
                None => return Ok(None),
                found => found,
            },
            Scope::Project { project } if holder.is_none() && project != self.access.project() => {
                let message = format!("the Subflow `{}` belongs to {project}", target.flow_key);
                return Err(
                    Diagnostic::new(Code::TargetNotFound, message).help("import it into this Project")
                );
            }
            Scope::Project { .. } => holder.clone(),
        };
        let key = (pin_of(&owner).map(|pin| pin.package_digest), target.revision_ref);
        let known = self.children.borrow().get(&key).cloned();
        let child = known.unwrap_or_else(|| self.child(target, &owner, depth));
        self.children.borrow_mut().insert(key, child.clone());
        let (resolved, semantic_digest) = child?;
        if resolved.flow.flow_key != target.flow_key {
            return Err(self.not_found(target, &owner));
        }
        Nesting::check_depth(depth + resolved.height)?;
        pinned.verify(semantic_digest).map(|()| Some(resolved))
    }

    fn child(&self, target: &FlowTarget, owner: &Owner, depth: usize) -> Result<Child, Diagnostic> {
        let FlowTarget { flow_key, revision_ref, .. } = target;
        let document = match (owner.as_deref(), self.unsaved.flows.get(revision_ref)) {
            (Some((package, _)), _) => {
                let found = package.revisions().find(|packaged| packaged.revision_ref == *revision_ref);
                found.map(|packaged| packaged.flow.document().clone())
            }
            (None, Some(unsaved)) => Some(unsaved.clone()),
            (None, None) => {
                self.store.read(self.access, |reader| reader.flow_revision(flow_key, *revision_ref))?
            }
        };
        let document = document.ok_or_else(|| self.not_found(target, owner))?;
        let semantic_digest = self.nesting.borrow_mut().add(&document)?;
        let resolved = self.flow(document, owner, depth).map_err(|faults| {
            let mut fault = faults[0].clone();
            fault.message = format!("in the Subflow `{flow_key}`, {}", fault.message);
            fault
        })?;
        Ok((Arc::new(resolved), semantic_digest))
    }

    fn not_found(&self, target: &FlowTarget, owner: &Owner) -> Diagnostic {
        let owner = pin_of(owner)
            .map_or(self.access.project().to_string(), |pin| format!("the package {}", pin.package_key));
        let message =
            format!("{owner} has no revision {} of a Flow `{}`", target.revision_ref, target.flow_key);
        Diagnostic::new(Code::TargetNotFound, message)
            .help("a `.pxflow` pins its Subflows but does not hold them; save or import them first")
    }

    fn package(&self, pin: &PackagePin) -> Result<Owner, Diagnostic> {
        if let Some(known) = self.packages.borrow().get(pin) {
            return Ok(known.clone());
        }
        let package = packages::open_pinned(self.store, self.access, pin)?.map(Rc::new);
        Ok(self.packages.borrow_mut().entry(pin.clone()).or_insert(package).clone())
    }
}
