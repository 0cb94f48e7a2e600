//! Taking a package into a Project's quarantine, and giving its files to the calls that run it.

use std::fs::File;
use std::path::{Path, PathBuf};

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::capability::Capability;
use pxflow_core::component::{Export, Tables};
use pxflow_core::environment::{Environment, normalized};
use pxflow_core::flow::{NodeTarget, Release};
use pxflow_core::{Code, Diagnostic, Faults, FlowKey, PackagePin, PrincipalRef, Project, json};
use pxflow_package::{Kind, Limit, Package};
use pxflow_store::{Incoming, Object, Store, StoredRelease, Writer};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::environments::environment;
use crate::service::now;
use crate::{InstalledRelease, Service, Upload, failure};

/// What a release offers, kept beside its file so that using it need not open the package.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub offers: Vec<Offer>,
    pub flows: Vec<FlowKey>,
    pub capabilities: Vec<Capability>,
    /// Fixed when it was installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    pub target: NodeTarget,
    pub export: Export,
    pub entry: String,
    pub tables: Tables,
}

impl Contents {
    pub(crate) fn of(package: &Package, environment: Option<Environment>) -> Self {
        let offers = package.exports().iter().map(|offered| Offer {
            target: offered.target.clone(),
            export: offered.export.clone(),
            entry: offered.executor_entry.clone(),
            tables: offered.tables,
        });
        let flows = package.flows().iter().map(|packaged| packaged.flow.flow_key.clone()).collect();
        Self { offers: offers.collect(), flows, capabilities: package.capabilities().to_vec(), environment }
    }

    /// The offer that `pinned` names in every member.
    pub fn offer(&self, pinned: &NodeTarget) -> Result<Offer, Diagnostic> {
        let (key, missing, different) = match pinned {
            NodeTarget::Component { component_key, .. } => {
                (component_key.as_str(), Code::ComponentNotFound, Code::ComponentContractMismatch)
            }
            NodeTarget::Function { function_key, .. } | NodeTarget::ProjectFunction { function_key, .. } => {
                (function_key.as_str(), Code::FunctionNotFound, Code::FunctionVersionMismatch)
            }
        };
        match self.offers.iter().find(|offer| offer.export.key() == key) {
            Some(offer) if offer.target == *pinned => Ok(offer.clone()),
            Some(offer) => Err(Diagnostic::new(
                different,
                format!("the release's `{key}` is not the one that the Node pins"),
            )
            .param("found", &offer.target)),
            None => Err(Diagnostic::new(missing, format!("the release has no `{key}`"))
                .suggest(key, self.offers.iter().map(|offer| offer.export.key()))),
        }
    }
}

/// A package that has passed every check, ready for one write to install.
pub(crate) struct Checked {
    pub stored: StoredRelease,
    pub offers: Vec<Offer>,
    file: Object,
    contents: Object,
    wheels: Vec<Object>,
}

impl Checked {
    pub fn write(&self, writer: &Writer<'_>) -> pxflow_store::Result<()> {
        self.wheels.iter().try_for_each(|wheel| writer.add_artifact(wheel))?;
        writer.add_release(
            &self.stored.release,
            &self.file,
            self.stored.claim.as_deref(),
            &self.contents,
            now(),
        )
    }
}

pub(crate) fn open(path: &Path) -> Result<Package, Faults> {
    Package::open(File::open(path).map_err(|error| failure::of_host(&error))?)
}

/// The installed releases that have a pin's content. They can differ only in their signatures.
pub(crate) fn with_pin(
    store: &Store,
    access: &Authorized,
    pin: &PackagePin,
) -> Result<Vec<StoredRelease>, Diagnostic> {
    let all = store.read(access, |reader| reader.releases(Some(pin.package_key.as_str())))?;
    Ok(all.into_iter().filter(|stored| stored.release.package == *pin).collect())
}

pub(crate) fn open_pinned(
    store: &Store,
    access: &Authorized,
    pin: &PackagePin,
) -> Result<Option<(Package, Option<Environment>)>, Diagnostic> {
    let open = |stored: StoredRelease| {
        let path = store.read(access, |reader| reader.release_file(&stored))?;
        let contents: Contents = store.read(access, |reader| reader.release_contents(&stored))?;
        Ok((open(&path).map_err(|faults| faults[0].clone())?, contents.environment))
    };
    with_pin(store, access, pin)?.pop().map(|stored| block_in_place(|| open(stored))).transpose()
}

impl Service {
    pub fn begin_package(&self, principal: &PrincipalRef, project: &Project) -> Result<Upload, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::InstallPackage)?;
        // Beyond the entries' bytes, an archive has their headers.
        Upload::new(&self.store, access, Limit::CompressedTotal.most() + (16 << 20))
    }

    /// Puts the release in quarantine. None of its code is run or even compiled.
    pub async fn install_package(
        &self,
        upload: Upload,
        allow_unsigned: bool,
    ) -> Result<InstalledRelease, Faults> {
        let Upload { access, file, .. } = upload;
        let checked =
            block_in_place(|| self.check_package(&access, &open(file.path())?, file, allow_unsigned))?;
        let release = checked.stored.release.clone();
        self.write(&access, move |writer| checked.write(writer)).await?;
        self.describe_release(&access, &self.stored_release(&access, &release)?)
    }

    pub(crate) fn check_package(
        &self,
        access: &Authorized,
        package: &Package,
        file: Incoming,
        allow_unsigned: bool,
    ) -> Result<Checked, Faults> {
        let (release, name) = (package.release(), format!("{} {}", package.key(), package.version()));
        package.require_supported()?;
        if package.kind() == Kind::Project {
            return Err(Diagnostic::new(Code::PackageInvalid, "this is a Project, not a release")
                .help("use `pxlab project import`")
                .into());
        }
        let claim = match package.is_signed() || !allow_unsigned {
            true => Some(self.trust()?.verify(package, crate::unix_now()).map_err(|fault| match package.is_signed() {
                true => fault,
                false => fault.help("sign it with `pxlab package sign`, or pass `--allow-unsigned` if you built it yourself"),
            })?),
            false => None,
        };
        for other in self.store.read(access, |reader| reader.releases(Some(package.key().as_str())))? {
            // Grants go by the package's key, so a second publisher would inherit the first one's.
            let fault = if other.release.publisher != release.publisher {
                Diagnostic::new(
                    Code::KeyConflict,
                    format!(
                        "this Project's `{}` is published by `{}`",
                        package.key(),
                        other.release.publisher
                    ),
                )
                .help("install it in another Project, with `--project`")
            } else if other.claim.is_some()
                && other.release.package.package_version == package.version()
                && other.release.package != release.package
            {
                Diagnostic::new(
                    Code::PackageVersionMismatch,
                    format!("a signed {name} with other content is already installed"),
                )
                .help("give it a new version")
            } else {
                continue;
            };
            return Err(fault.into());
        }
        let (environment, wheels) = self.package_environment(access, package, file.path())?;
        let (contents, file) = (Contents::of(package, environment), file.finish()?);
        let staged = self.store.stage(json::compact(&contents))?;
        let claim = claim.map(|verified| json::compact(verified.claim()));
        let stored = StoredRelease {
            release: release.clone(),
            is_active: false,
            file_digest: file.digest,
            claim,
            contents_digest: staged.digest,
        };
        Ok(Checked { stored, offers: contents.offers, file, contents: staged, wheels })
    }

    /// That of the lock and the wheels which it carries, or else what its requirements mean in the Project now.
    fn package_environment(
        &self,
        access: &Authorized,
        package: &Package,
        file: &Path,
    ) -> Result<(Option<Environment>, Vec<Object>), Faults> {
        if let Some(lock) = package.python_lock() {
            let wheels = lock.wheels().map(|(name, _)| {
                let (source, mut wheel) =
                    (File::open(file).map_err(|error| failure::of_host(&error))?, self.store.incoming()?);
                wheel.write(&package.read(source, &pxflow_package::wheel_path(name))?)?;
                Ok(wheel.finish()?)
            });
            return Ok((environment(lock.select_all()), wheels.collect::<Result<_, Faults>>()?));
        }
        let (lock, mut names) = (self.store.read(access, |reader| reader.python_lock())?, Vec::new());
        for requirement in &package.manifest().python_dependencies {
            let (name, version) = requirement
                .split_once("==")
                .map_or((&**requirement, None), |(name, it)| (name, Some(it.trim())));
            let name = normalized(name.trim());
            let is_met = lock
                .distributions
                .get(&name)
                .is_some_and(|it| version.is_none_or(|version| version == it.version));
            // The resolver has already judged a requirement that was added in just these words.
            match lock.requested.iter().find(|(_, asked)| *asked == requirement) {
                Some((name, _)) => names.push(name.clone()),
                None if is_met => names.push(name),
                None => {
                    let message = format!(
                        "the package needs the Python distribution {requirement:?}, and does not carry it"
                    );
                    let help =
                        format!("add that first, with `pxlab dependency add{}`", access.project().option());
                    return Err(Diagnostic::new(Code::DependencyResolutionFailed, message).help(help).into());
                }
            }
        }
        Ok((environment(lock.select_named(&names)), Vec::new()))
    }

    /// The folder that holds the release's `content/`. It is made once in each supervisor's life, with every
    /// digest checked.
    pub(crate) fn unpacked(
        &self,
        access: &Authorized,
        stored: &StoredRelease,
    ) -> Result<PathBuf, Diagnostic> {
        let folder = self
            .folders
            .home
            .join("scratch")
            .join(format!("package-{}", stored.release.release_byte_digest.hex()));
        let unpack = || {
            let failed = |error| failure::of_host(&error);
            let staging = tempfile::tempdir_in(folder.with_file_name("")).map_err(failed)?;
            match crate::paper::built_in(&stored.release) {
                Some(built_in) => built_in.unpack(&staging.path().join("new"))?,
                None => {
                    let path = self.store.read(access, |reader| reader.release_file(stored))?;
                    open(&path)?.unpack(File::open(&path).map_err(failed)?, &staging.path().join("new"))?
                }
            }
            // Another Node may have got there first.
            Ok::<_, Faults>(
                std::fs::rename(staging.path().join("new"), &folder)
                    .or_else(|error| folder.is_dir().then_some(()).ok_or(error))
                    .map_err(failed)?,
            )
        };
        if !folder.is_dir() {
            block_in_place(unpack).map_err(|faults| faults[0].clone())?;
        }
        Ok(folder)
    }
}

/// `others` are the releases of that package which the Project does have. None of them stands in for it.
pub(crate) fn not_installed(
    subject: &str,
    release: &Release,
    others: &[StoredRelease],
    project: &Project,
) -> Diagnostic {
    let (key, version) = (&release.package.package_key, &release.package.package_version);
    let (code, state) = match others.is_empty() {
        true => (Code::PackageNotInstalled, "which is not installed"),
        false => (Code::PackageVersionMismatch, "and only other releases of it are installed"),
    };
    Diagnostic::new(
        code,
        format!("{subject} needs the package {key} {version} of `{}`, {state}", release.publisher),
    )
    .param("package", release)
    .help(how_to_install(&release.package, project))
}

pub(crate) fn how_to_install(pin: &PackagePin, project: &Project) -> String {
    let (PackagePin { package_key: key, package_version: version, package_digest: digest }, option) =
        (pin, project.option());
    format!(
        "get the file whose packageDigest is {digest}, then: pxlab package install FILE{option}; pxlab package activate {key}@{version}{option}"
    )
}
