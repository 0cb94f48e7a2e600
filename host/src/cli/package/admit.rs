//! A Project's side of packages: installing, activating, listing, and stubs to import them from.

use std::io::Write;
use std::path::Path;

use pxflow_core::capability::{Grant, Grantee};
use pxflow_core::component::CatalogEntry;
use pxflow_core::{Code, Diagnostic, Faults};
use pxflow_runtime::{InstalledRelease, ReleaseState, Usage, is_named};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::cli::context::{self, InProject};
use crate::cli::{Done, results, terminal};
use crate::client::{self, Method, Payload};
use crate::files;

/// Marks a file as ours to write again.
const STUB_HEADING: &str = "# Written by `pxlab package stubs`. Edits are lost when it is written again.\n";

#[derive(clap::Args)]
pub struct Named {
    /// KEY, KEY@VERSION or KEY@DIGEST
    #[arg(value_name = "PACKAGE")]
    name: String,
    #[command(flatten)]
    project: InProject,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Named {
    fn ask<T: DeserializeOwned>(&self, method: Method, action: &str) -> Result<T, Faults> {
        self.project.client()?.ask(
            method,
            &format!("/packages/{}/{action}", client::escaped(&self.name)),
            Payload::Nothing,
        )
    }
}

fn title(installed: &InstalledRelease) -> String {
    terminal::plain(&format!(
        "{}@{}",
        installed.release.package.package_key, installed.release.package.package_version
    ))
}

fn row(installed: &InstalledRelease) -> Vec<String> {
    let state = if installed.state == ReleaseState::Active { "active" } else { "quarantined" };
    let trust = match (installed.signed, installed.verified) {
        (false, _) => "unsigned",
        (true, true) => "verified",
        (true, false) => "no longer trusted",
    };
    let capabilities = installed.capabilities.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let asks = if capabilities.is_empty() {
        "asks for no capability".into()
    } else {
        format!("asks for {capabilities}")
    };
    vec![title(installed), installed.release.publisher.to_string(), state.into(), trust.into(), asks]
}

pub fn install(file: &Path, allow_unsigned: bool, project: &InProject) -> Done {
    // A file that would be refused anyway is not sent.
    super::open(file)?;
    let installed = project.client()?.ask(
        Method::POST,
        &format!("/packages?allowUnsigned={allow_unsigned}"),
        Payload::File(file),
    )?;
    terminal::print(&results::columns(&[row(&installed)], |_| false))?;
    if installed.state == ReleaseState::Quarantined {
        terminal::say(&format!(
            "To let Flows use it: pxlab package activate {}{}",
            title(&installed),
            project.project.option()
        ));
    }
    Ok(true)
}

/// Activating grants nothing, so what the release still lacks is listed with its commands.
pub fn activate(named: &Named) -> Done {
    let (activated, project): (InstalledRelease, _) =
        (named.ask(Method::POST, "activate")?, &named.project.project);
    let key = activated.release.package.package_key.as_str();
    results::list(std::slice::from_ref(&activated), named.json, row, "")?;
    let grants: Vec<Grant> = named.project.client()?.ask(Method::GET, "/grants", Payload::Nothing)?;
    for capability in &activated.capabilities {
        let is_its = |grant: &Grant| grant.to.key() == key && !matches!(grant.to, Grantee::Function(_));
        if !grants.iter().any(|grant| grant.capability == *capability && is_its(grant)) {
            terminal::say(&format!(
                "Not granted yet: {}",
                Grant::command(capability, &Grantee::Either(key.into()), project)
            ));
        }
    }
    terminal::say(&format!(
        "To import it in a Flow: pxlab package stubs {}{}",
        title(&activated),
        project.option()
    ));
    Ok(true)
}

pub fn deactivate(named: &Named) -> Done {
    results::list(&named.ask::<Vec<_>>(Method::POST, "deactivate")?, named.json, row, "")
}

pub fn list(project: &InProject, json: bool) -> Done {
    results::list(
        &project.client()?.ask::<Vec<_>>(Method::GET, "/packages", Payload::Nothing)?,
        json,
        row,
        "The Project has no packages.",
    )
}

pub fn uses(named: &Named) -> Done {
    let row = |usage: &Usage| {
        let pin = &usage.release.package;
        vec![
            usage.flow_key.to_string(),
            usage.node_key.to_string(),
            format!("{}@{}", pin.package_key, pin.package_version),
        ]
    };
    let usages: Vec<Usage> = named.ask(Method::GET, "usages")?;
    if usages.is_empty() {
        // A mistyped name must not pass for an unused release.
        let route = format!("/packages/{}", client::escaped(&named.name));
        named.project.client()?.ask::<IgnoredAny>(Method::GET, &route, Payload::Nothing)?;
    }
    results::list(&usages, named.json, row, "No Flow uses it.")
}

/// Of the last installed release that is active and has that name.
pub fn stubs(named: &Named, folder: &Path) -> Done {
    let mut entries: Vec<CatalogEntry> = client::parse(&named.project.client()?.catalog("")?)?;
    let release = entries
        .iter()
        .filter_map(|entry| entry.target.release())
        .find(|release| is_named(release, &named.name))
        .cloned();
    let release = release.ok_or_else(|| {
        let fault = Diagnostic::new(
            Code::PackageNotInstalled,
            format!("{} has no active package `{}`", named.project.project, named.name),
        );
        fault.help("install it, then activate it; `pxlab package list` shows what there is")
    })?;
    entries.retain(|entry| entry.target.release() == Some(&release));
    let path = folder.join(format!("{}.py", release.package.package_key));
    if path.exists() && !files::read_text(&path)?.starts_with(STUB_HEADING.trim_end()) {
        return Err(Diagnostic::new(Code::KeyConflict, format!("{} is not a stub", path.display()))
            .help("choose another folder with `--out`")
            .into());
    }
    let stub = context::authoring(async |authoring| authoring.stub(&entries).await)?;
    std::fs::create_dir_all(folder).map_err(|error| files::unwritable(folder, error))?;
    files::replace(&path, |file| {
        Ok(file
            .write_all(&[STUB_HEADING.as_bytes(), &stub].concat())
            .map_err(|error| files::unwritable(&path, error))?)
    })?;
    terminal::print(&path.to_string_lossy())?;
    Ok(true)
}
