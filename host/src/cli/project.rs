//! `pxlab project export` and `import`.

use std::path::PathBuf;

use pxflow_core::{FlowKey, ReportKey, json};
use pxflow_runtime::{ImportOptions, Imported};

use super::context::InProject;
use super::{Done, package, terminal};
use crate::client::moving::{chosen_query, import_query};
use crate::client::{Method, Payload};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a .pxproject with the Flows and Reports, their Functions and the packages that they pin
    Export {
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Only this Flow
        #[arg(long = "flow", value_name = "KEY")]
        flows: Vec<FlowKey>,
        /// Only this Report, with its files and the Flow revisions that it connects to
        #[arg(long = "report", value_name = "KEY")]
        reports: Vec<ReportKey>,
        /// Pin the packages without including them
        #[arg(long)]
        without_packages: bool,
        #[command(flatten)]
        project: InProject,
    },
    /// Take in a .pxproject or an export folder, all or nothing, and print the receipt
    Import {
        file: PathBuf,
        /// Let a Flow or a Report become the next revision of a different one with its key
        #[arg(long)]
        replace: bool,
        /// Take unsigned packages into quarantine too
        #[arg(long)]
        allow_unsigned: bool,
        #[command(flatten)]
        project: InProject,
    },
}

pub fn main(command: Command) -> Done {
    match command {
        Command::Export { out, flows, reports, without_packages, project } => {
            project.client()?.save_as(
                &format!("/export{}&withoutPackages={without_packages}", chosen_query(&flows, &reports)),
                &out,
                None,
            )?;
            terminal::print(&package::describe(&package::open(&out)?))?;
        }
        Command::Import { file, replace, allow_unsigned, project } => {
            let (client, options) = (project.client()?, ImportOptions { replace, allow_unsigned });
            let imported: Imported = match file.is_dir() {
                true => client.import_documents(&file, options)?,
                false => package::open(&file).and_then(|_| {
                    client.ask(
                        Method::POST,
                        &format!("/import{}", import_query(options)),
                        Payload::File(&file),
                    )
                })?,
            };
            terminal::print(String::from_utf8_lossy(&json::readable(&imported.receipt)).trim_end())?;
            for pin in imported.needed.iter().map(|release| &release.package) {
                terminal::say(&terminal::plain(&format!(
                    "Its Flows need {}@{}, installed and activated.",
                    pin.package_key, pin.package_version
                )));
            }
        }
    }
    Ok(true)
}
