//! `pxlab app`: a Project's App Surfaces.

use std::path::PathBuf;

use pxflow_core::surface::{AppSurfaceDescriptor, PublishApp};
use pxflow_core::{Digest, Faults, FlowKey, SurfaceKey, json};

use super::context::InProject;
use super::{Done, results, terminal};
use crate::client::{Client, Method, Payload};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: InProject,
    /// Print the descriptors as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make an app of a saved Flow, pinned to one revision
    Publish {
        flow: FlowKey,
        /// The app's key, if it is not the Flow's. An app that has it is replaced
        #[arg(long)]
        key: Option<SurfaceKey>,
        /// Instead of the head
        #[arg(long, value_name = "DIGEST")]
        revision: Option<Digest>,
        /// Instead of the Flow's label
        #[arg(long)]
        title: Option<String>,
        /// Instead of the Flow's description
        #[arg(long)]
        description: Option<String>,
        /// Describe this Streamlit page, which you host, instead of a form in the web app
        #[arg(long, value_name = "MODULE")]
        streamlit: Option<String>,
    },
    /// Check an AppSurfaceDescriptor, and keep it
    Add { file: PathBuf },
    /// List the apps, with what each pins
    List,
    /// Print an app's descriptor
    Show { key: SurfaceKey },
    /// Remove an app. Its Flow and its Runs stay
    Remove { key: SurfaceKey },
}

pub fn main(Arguments { command, project, json: as_json }: Arguments) -> Done {
    let client = project.client()?;
    let apps = match command {
        Command::Publish { flow, key, revision, title, description, streamlit } => {
            let app = PublishApp {
                surface_key: key.map_or_else(|| flow.as_str().parse(), Ok)?,
                flow_key: flow,
                revision_ref: revision,
                title,
                description,
                streamlit_module: streamlit,
            };
            vec![client.ask(Method::POST, "/apps", Payload::Json(&json::compact(&app)))?]
        }
        Command::Add { file } => {
            let descriptor = files::decode(&file, AppSurfaceDescriptor::decode)?;
            vec![client.ask(Method::PUT, "/apps", Payload::Json(&json::compact(&descriptor)))?]
        }
        Command::List => all(&client)?,
        Command::Show { key } => {
            terminal::print(String::from_utf8_lossy(&client.app(&key)?.encode()).trim_end())?;
            return Ok(true);
        }
        Command::Remove { key } => {
            client.ask::<serde_json::Value>(Method::DELETE, &format!("/apps/{key}"), Payload::Nothing)?;
            terminal::say(&format!("Removed the app `{key}`."));
            return Ok(true);
        }
    };
    results::list(&apps, as_json, row, "The Project has no apps.")
}

fn all(client: &Client) -> Result<Vec<AppSurfaceDescriptor>, Faults> {
    let mut apps = Vec::<AppSurfaceDescriptor>::new();
    loop {
        let route = format!("/apps?after={}", apps.last().map_or("", |app| app.surface_key.as_str()));
        match client.ask::<Vec<_>>(Method::GET, &route, Payload::Nothing)? {
            page if page.is_empty() => return Ok(apps),
            page => apps.extend(page),
        }
    }
}

fn row(app: &AppSurfaceDescriptor) -> Vec<String> {
    let (format, flow) = (json::to_value(&app.format_key), app.target());
    vec![
        app.surface_key.to_string(),
        format.as_str().unwrap_or_default().into(),
        format!("{}@{}", flow.flow_key, flow.revision_ref.short()),
        terminal::plain(&app.title),
    ]
}
