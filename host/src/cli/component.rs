//! `pxlab component`: tries a built file directly, with no package, Project or supervisor.

use std::path::{Path, PathBuf};

use pxflow_core::capability::{Grant, Grantee, SetGrant};
use pxflow_core::component::{CatalogEntry, Export};
use pxflow_core::{Faults, json};
use pxflow_package::{Builder, Header, Source};
use pxflow_runtime::Trial;
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use super::inputs::{self, InputArguments};
use super::outcome::{Detail, OutputArguments};
use super::{Done, context, grant, inspect, results, terminal};
use crate::files;

const KEY: &str = "trial";
const ENTRY: &str = "content/main.wasm";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a .wasm file offers
    Describe {
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run one Component of a .wasm file, and report its fuel, memory and time
    Run(RunArguments),
}

#[derive(clap::Args)]
pub struct RunArguments {
    file: PathBuf,
    /// Which Component, where the file has several
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    inputs: InputArguments,
    /// A setting
    #[arg(short = 's', long = "setting", value_name = "NAME=VALUE", value_parser = inputs::assignment)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    grants: TrialGrants,
    #[command(flatten)]
    output: OutputArguments,
}

#[derive(clap::Args)]
pub struct TrialGrants {
    /// For this trial only: `fs.read:NAME=FOLDER`, `secret:NAME=VALUE` or `http:HOST`
    #[arg(long = "grant", value_name = "CAPABILITY[=TO]")]
    grants: Vec<String>,
}

impl TrialGrants {
    pub fn to(&self, package: &str) -> Result<Vec<SetGrant>, Faults> {
        let grant = |text: &String| {
            let (capability, bound) = text
                .split_once('=')
                .map_or((&**text, None), |(capability, bound)| (capability, Some(bound.into())));
            let grant = Grant {
                capability: capability.parse()?,
                to: Grantee::Package(package.into()),
                folder: None,
                allow_private: false,
            };
            grant::bind(grant, bound)
        };
        self.grants.iter().map(grant).collect()
    }
}

pub fn main(command: Command) -> Done {
    match command {
        Command::Describe { file, json } => describe(&file, json),
        Command::Run(arguments) => arguments.output.or_refusal(run(&arguments)),
    }
}

fn describe(file: &Path, as_json: bool) -> Done {
    let description = context::authoring(async |authoring| authoring.describe_wasm(file).await)?;
    match as_json {
        true => terminal::print_json(&description)?,
        false => terminal::print(
            &description
                .exports()
                .map(|export| summary(&export))
                .collect::<Result<Vec<_>, _>>()?
                .join("\n\n"),
        )?,
    }
    Ok(true)
}

fn summary(export: &Export) -> Result<String, Faults> {
    let ((label, description), interface) = (export.about(), export.interface()?);
    let sides = [
        ("  input", Some(&interface.inputs)),
        ("  setting", interface.settings.as_ref()),
        ("  result", Some(&interface.results)),
    ];
    let ports = sides.into_iter().flat_map(|(side, ports)| {
        ports.into_iter().flat_map(|ports| ports.iter()).map(move |port| inspect::port_row(side, &port.port))
    });
    let needs = export.capabilities().iter().map(|capability| vec!["  needs".into(), capability.to_string()]);
    let heading = terminal::plain(&format!("{}: {label}. {description}", export.key()));
    Ok(format!("{heading}\n{}", results::columns(&ports.chain(needs).collect::<Vec<_>>(), |_| false)))
}

fn run(arguments: &RunArguments) -> Done {
    let folder = context::temporary_folder()?;
    let package = folder.path().join(KEY);
    context::authoring(async |authoring| {
        let header = Header { publisher: KEY.parse()?, key: KEY.parse()?, version: "0.0.0".into() };
        let mut builder = Builder::new(header, authoring.describe_wasm(&arguments.file).await?, ENTRY);
        builder.files.push((ENTRY.into(), Source::File(arguments.file.clone())));
        files::replace(&package, |file| builder.write(file))?;

        let trial = Trial::of(context::machine()?, &package, arguments.grants.to(KEY)?).await?;
        let (draft, allowance) =
            trial.flow(arguments.key.as_deref(), |entry| settings(entry, &arguments.settings))?;
        let inputs =
            arguments.inputs.read(&draft.flow.wiring().interface.inputs, &|path| upload(&trial, path))?;
        let download = |artifact, path: &Path| {
            let mut source = files::open_file(&trial.artifact(artifact)?)?;
            files::replace(path, |file| {
                Ok(std::io::copy(&mut source, file)
                    .map(drop)
                    .map_err(|error| files::unwritable(path, error))?)
            })
        };
        arguments.output.show(
            &trial.run(&draft, &inputs).await?,
            &draft.flow,
            Detail::Trial(allowance),
            &download,
        )
    })
}

pub fn upload(trial: &Trial, path: &Path) -> Result<pxflow_core::Digest, Faults> {
    block_in_place(|| Handle::current().block_on(trial.add_artifact(path)))
}

fn settings(entry: &CatalogEntry, assignments: &[(String, String)]) -> Result<serde_json::Value, Faults> {
    let mut faults = Faults::default();
    let given = inputs::interpret(
        &entry.export.interface()?.settings.unwrap_or_default(),
        assignments,
        "/settings",
        &mut faults,
    );
    faults.or(given.iter().map(|given| (given.name, json::to_value(&given.json))).collect())
}
