//! `pxlab package`: the publisher's commands, and the operator's.

mod admit;
mod build;
mod examples;
mod libraries;
mod new;
mod registry;
mod rust;

use std::path::{Path, PathBuf};

use pxflow_core::{Faults, json};
use pxflow_package::{Package, PrivateKey};

use super::component::TrialGrants;
use super::context::{self, InProject};
use super::{Done, results, terminal, trust};
use crate::files;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a package in a new folder, whose name is its key
    New {
        folder: PathBuf,
        #[arg(long)]
        language: new::Language,
    },
    /// Build a package's folder into one unsigned file
    Build {
        folder: PathBuf,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Write container V1: one Python Component, with no capabilities, settings or data
        #[arg(long)]
        v1: bool,
    },
    /// Build a package, and run its examples.json in the sandbox
    Test {
        folder: PathBuf,
        #[command(flatten)]
        grants: TrialGrants,
    },
    /// Sign a package file in place
    Sign {
        file: PathBuf,
        /// The publisher's private key
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// Check a package file, and that a trusted key of its publisher signed it
    Verify(Shown),
    /// Check a package file and show what it holds, whoever signed it
    Show(Shown),
    /// Send a package file to an OCI registry, and print its reference by digest
    Push {
        file: PathBuf,
        /// Such as `registry.example.org/checks/steel`; the tag defaults to the version
        reference: String,
    },
    /// Fetch a package file from an OCI registry
    Pull {
        /// With `@sha256:…`, or a tag
        reference: String,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Verify a package file and put it in a Project's quarantine
    Install {
        file: PathBuf,
        /// Take a package that nobody has signed; it is never called verified
        #[arg(long)]
        allow_unsigned: bool,
        #[command(flatten)]
        project: InProject,
    },
    /// Show what a release asks for, and let the Project's Flows use it
    Activate(admit::Named),
    /// Put a release back in quarantine
    Deactivate(admit::Named),
    /// List a Project's releases
    List {
        #[command(flatten)]
        project: InProject,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the Flows that use a release
    Uses(admit::Named),
    /// Write KEY.py, from which Flows import an active package's Components and Functions
    Stubs {
        #[command(flatten)]
        named: admit::Named,
        #[arg(long, value_name = "FOLDER", default_value = ".")]
        out: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Shown {
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(command: Command) -> Done {
    match command {
        Command::New { folder, language } => new::new(&folder, language),
        Command::Build { folder, out, v1 } => {
            context::authoring(async |authoring| build::build(authoring, &folder, &out, v1).await)?;
            terminal::print(&describe(&open(&out)?))?;
            Ok(true)
        }
        Command::Test { folder, grants } => examples::test(&folder, &grants),
        Command::Sign { file, key } => {
            let key = files::decode(&key, PrivateKey::decode)?;
            let package =
                files::replace(&file, |signed| pxflow_package::sign(files::open_file(&file)?, &key, signed))?;
            terminal::say(&format!(
                "Signed {} {} as `{}`.",
                package.key(),
                package.version(),
                package.publisher()
            ));
            Ok(true)
        }
        Command::Verify(shown) => shown.show(true),
        Command::Show(shown) => shown.show(false),
        Command::Push { file, reference } => registry::push(&file, &reference),
        Command::Pull { reference, out } => registry::pull(&reference, &out),
        Command::Install { file, allow_unsigned, project } => admit::install(&file, allow_unsigned, &project),
        Command::Activate(named) => admit::activate(&named),
        Command::Deactivate(named) => admit::deactivate(&named),
        Command::List { project, json } => admit::list(&project, json),
        Command::Uses(named) => admit::uses(&named),
        Command::Stubs { named, out } => admit::stubs(&named, &out),
    }
}

/// Through the safe reader, which runs nothing.
pub fn open(path: &Path) -> Result<Package, Faults> {
    Package::open(files::open_file(path)?)
}

impl Shown {
    fn show(&self, verify: bool) -> Done {
        let opened = open(&self.file);
        let checked = opened.as_ref().map_err(Faults::clone).and_then(|package| match verify {
            true => Ok(trust::view(&context::installation()?)?
                .trust()?
                .verify(package, pxflow_runtime::unix_now())
                .map(drop)?),
            false => Ok(()),
        });
        match (&opened, self.json) {
            (opened, true) => {
                let mut shown = opened.as_ref().map_or_else(|_| serde_json::json!({}), facts);
                shown["verified"] = (verify && checked.is_ok()).into();
                shown["diagnostics"] = json::to_value(&checked.clone().err().unwrap_or_default());
                terminal::print_json(&shown)?;
            }
            (Ok(package), false) if checked.is_ok() => {
                terminal::print(&describe(package))?;
                if verify {
                    terminal::say(&format!(
                        "Verified: a trusted key of `{}` signed it.",
                        package.publisher()
                    ));
                }
            }
            _ => {}
        }
        checked.map(|()| true)
    }
}

fn facts(package: &Package) -> serde_json::Value {
    let digests = package.digests();
    serde_json::json!({
        "publisher": package.publisher(),
        "packageKey": package.key(),
        "packageVersion": package.version(),
        "byteDigest": digests.byte_digest,
        "semanticDigest": digests.semantic_digest,
        "executionDigest": digests.execution_digest,
        "signed": package.is_signed(),
        "readOnly": package.is_read_only(),
        "capabilities": package.capabilities(),
        "targets": package.exports().iter().map(|offered| &offered.target).collect::<Vec<_>>(),
        "flows": package.flows().iter().map(|packaged| &packaged.flow.flow_key).collect::<Vec<_>>(),
        "portability": package.project().map(|project| &project.portability),
    })
}

pub fn describe(package: &Package) -> String {
    let (digests, signed) = (package.digests(), if package.is_signed() { "signed" } else { "unsigned" });
    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let mut rows = vec![(
        "package",
        format!(
            "{} {} of {}, a .{}, {signed}",
            package.key(),
            package.version(),
            package.publisher(),
            package.kind().extension()
        ),
    )];
    rows.extend(
        [
            ("byteDigest", digests.byte_digest),
            ("semanticDigest", digests.semantic_digest),
            ("executionDigest", digests.execution_digest),
        ]
        .map(|(name, digest)| (name, digest.to_string())),
    );
    rows.extend(package.exports().iter().map(|offered| ("offers", offered.export.key().into())));
    rows.extend(package.flows().iter().map(|packaged| ("flow", packaged.flow.flow_key.to_string())));
    rows.extend(package.capabilities().iter().map(|capability| ("asks for", capability.to_string())));
    rows.extend(package.require_supported().err().map(|fault| ("read-only", fault.message.clone())));
    if let Some(portability) = package.project().map(|project| &project.portability) {
        rows.push(("portability", word(json::to_value(&portability.status))));
        rows.extend(portability.external.iter().map(|external| {
            ("left outside", format!("{} ({})", external.name, word(json::to_value(&external.reason))))
        }));
    }
    results::columns(
        &rows.into_iter().map(|(name, value)| vec![name.into(), value]).collect::<Vec<_>>(),
        |_| false,
    )
}
