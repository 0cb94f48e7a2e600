//! A Project's Python distributions, and opening the environment that a target pins.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use pxflow_core::access::{Authorized, Permission};
use pxflow_core::environment::{Environment, Lock, Selection, SetLock};
use pxflow_core::flow::SaveFlow;
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef, Project};
use pxflow_sandbox::{Kind, Python};
use pxflow_store::Error;

use crate::Service;
use crate::service::lock;

const MAX_OPEN: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// An environment with its identity.
pub struct Pinned {
    pub digest: Digest,
    pub environment: Environment,
}

impl Pinned {
    pub fn of(environment: Option<Environment>) -> Option<Arc<Self>> {
        environment.map(|environment| Arc::new(Self { digest: Digest::of_json(&environment), environment }))
    }
}

/// `None` for one with no distributions, which is the usual environment.
pub fn environment(selection: Selection) -> Option<Environment> {
    (!selection.pins.is_empty()).then(|| Kind::environment(selection))
}

/// Those whose wheels a Project has been seen to hold, undamaged.
pub struct OpenEnvironments(Mutex<LruCache<(Project, Digest), Python>>);

impl Default for OpenEnvironments {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_OPEN)))
    }
}

impl Service {
    pub fn python_lock(&self, principal: &PrincipalRef, project: &Project) -> Result<Lock, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        Ok(self.store.read(&access, |reader| reader.python_lock())?)
    }

    /// What is new in it is made ready now, so that a wheel which cannot be used is refused here and not in a
    /// Run. Saved Functions keep their own environments.
    pub async fn set_python_lock(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        set: SetLock,
    ) -> Result<Lock, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::InstallPackage)?;
        set.lock.check()?;
        let current = self.store.read(&access, |reader| reader.python_lock())?;
        for name in set
            .lock
            .requested
            .keys()
            .filter(|name| set.lock.distributions.get(*name) != current.distributions.get(*name))
        {
            self.python_of(&access, Pinned::of(environment(set.lock.select_named([name]))).as_deref())
                .await?;
        }
        match self.write(&access, move |writer| writer.set_python_lock(&set).map(|()| set.lock)).await {
            Err(Error::Conflict) => {
                let fault = Diagnostic::new(
                    Code::StaleRevision,
                    format!("the dependencies of {project} changed meanwhile"),
                );
                Err(fault.help("run the command again").into())
            }
            written => Ok(written?),
        }
    }

    /// Gives each Function the environment that its imports mean in the Project now.
    pub(crate) fn settle(&self, access: &Authorized, save: &mut SaveFlow) -> Result<(), Faults> {
        let (lock, mut faults) = (self.store.read(access, |reader| reader.python_lock())?, Faults::default());
        for (index, function) in save.functions.iter().enumerate() {
            let subject = format!("the Function `{}`", function.descriptor.function_key);
            let required = lock.require(&function.needs, &subject, access.project());
            faults.note(required.map_err(|faults| faults.under(format!("/functions/{index}"))));
        }
        faults.or(())?;
        save.settle_in(access.project(), |imports| environment(lock.select(imports)));
        Ok(())
    }

    pub(crate) async fn python_of(
        &self,
        access: &Authorized,
        pinned: Option<&Pinned>,
    ) -> Result<Python, Diagnostic> {
        let Some(Pinned { digest, environment }) = pinned else {
            return self.workers.python(Kind::Core).await;
        };
        let key = (access.project().clone(), *digest);
        if let Some(python) = lock(&self.environments.0).get(&key).filter(|python| python.is_intact()) {
            return Ok(python.clone());
        }
        // The cache is every Project's, so having a wheel there proves nothing.
        let mut missing = Vec::new();
        for (pin, wheel) in environment.distributions.iter().filter_map(|pin| Some((pin, pin.wheel?))) {
            match self.artifact_file(access, wheel) {
                Err(fault) if fault.code == Code::TargetNotFound => missing.push(pin.requirement()),
                checked => drop(checked?),
            }
        }
        if !missing.is_empty() {
            let (project, missing) = (access.project(), missing.join(" "));
            return Err(Diagnostic::new(
                Code::DependencyResolutionFailed,
                format!("{project} lacks the wheels that were pinned for {missing}"),
            )
            .help(format!("to add them: pxlab dependency add {missing}{}", project.option())));
        }
        let python = self.workers.python_for(environment, &|wheel| self.artifact_file(access, wheel)).await?;
        lock(&self.environments.0).put(key, python.clone());
        Ok(python)
    }
}
