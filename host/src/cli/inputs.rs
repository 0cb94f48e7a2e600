//! A Run's inputs from the command line and from a file.

use std::path::{Path, PathBuf};

use pxflow_core::json::Json;
use pxflow_core::port::Ports;
use pxflow_core::run::Inputs;
use pxflow_core::{Code, Diagnostic, Digest, Faults};

use crate::files;

#[derive(clap::Args)]
pub struct InputArguments {
    /// An input, as `span=24` or `"span=24000 mm"`; JSON for a list, record or table; a path for an artifact
    #[arg(short = 'i', long = "input", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// A JSON object of inputs, which `-i` overrides
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as `span=24`")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// One input as a person gave it, with the folder that its paths start from.
pub struct Given<'a> {
    pub name: &'a str,
    pub json: Json<'a>,
    pub folder: &'a Path,
}

/// Each `NAME=TEXT`, read as its port's type. One that cannot be is noted in `faults`, and is null.
pub fn interpret<'a>(
    ports: &Ports,
    assignments: &'a [(String, String)],
    list: &str,
    faults: &mut Faults,
) -> Vec<Given<'a>> {
    let given = assignments.iter().map(|(name, text)| {
        let port = ports.position_by_name(name).map(|position| &ports[position]);
        let json = port.map_or(Ok(Json::Null), |port| {
            port.interpret(text).map_err(|fault| fault.at(format!("{list}/{}", port.key())))
        });
        Given { name, json: faults.note(json).unwrap_or(Json::Null), folder: Path::new("") }
    });
    given.collect()
}

impl InputArguments {
    pub fn read(
        &self,
        ports: &Ports,
        upload: &dyn Fn(&Path) -> Result<Digest, Faults>,
    ) -> Result<Inputs, Faults> {
        self.read_with(ports, upload, |given| Inputs::from_person(ports, given.iter().copied()))
    }

    /// Hands `finish` each name with its value, in which a file has become its digest.
    pub fn read_with<T>(
        &self,
        ports: &Ports,
        upload: &dyn Fn(&Path) -> Result<Digest, Faults>,
        finish: impl FnOnce(&[(&str, &Json<'_>)]) -> Result<T, Faults>,
    ) -> Result<T, Faults> {
        let (text, path) = (
            self.inputs.as_deref().map(files::read_text).transpose()?,
            self.inputs.clone().unwrap_or_default(),
        );
        let in_file = |fault: Diagnostic| fault.located(&path.to_string_lossy());
        let file = Json::parse(text.as_deref().unwrap_or("{}").as_bytes()).map_err(in_file)?;
        if !matches!(file, Json::Object(_)) {
            let fault = Diagnostic::new(
                Code::SchemaInvalid,
                format!("the inputs must be a JSON object, not {}", file.described()),
            );
            return Err(in_file(fault.help(r#"write them as {"span": 24}"#)).into());
        }
        let mut faults = Faults::default();
        let assigned = interpret(ports, &self.assignments, "/inputs", &mut faults);
        let is_overridden = |name: &str| {
            assigned.iter().any(|given| ports.position_by_name(given.name) == ports.position_by_name(name))
        };
        let from_file = file.members().iter().filter(|(name, _)| !is_overridden(name));
        let mut given: Vec<_> = from_file
            .map(|(name, json)| Given { name, json: json.clone(), folder: files::beside(&path) })
            .collect();
        given.extend(assigned);
        let inputs = upload_files(ports, &mut given, upload)
            .and_then(|()| finish(&given.iter().map(|given| (given.name, &given.json)).collect::<Vec<_>>()));
        // An input that could not be read has been reported, and stood in for.
        let unread: Vec<_> = faults.iter().map(|fault| fault.path.clone()).collect();
        faults.extend(
            inputs
                .as_ref()
                .err()
                .cloned()
                .into_iter()
                .flatten()
                .filter(|fault| !unread.contains(&fault.path)),
        );
        faults.or(()).and(inputs)
    }
}

pub fn collect(
    ports: &Ports,
    mut given: Vec<Given<'_>>,
    upload: &dyn Fn(&Path) -> Result<Digest, Faults>,
) -> Result<Inputs, Faults> {
    upload_files(ports, &mut given, upload)?;
    Inputs::from_person(ports, given.iter().map(|given| (given.name, &given.json)))
}

/// Where an artifact is expected, text that is not a digest is a file to upload.
fn upload_files(
    ports: &Ports,
    given: &mut [Given<'_>],
    upload: &dyn Fn(&Path) -> Result<Digest, Faults>,
) -> Result<(), Faults> {
    for Given { name, json, folder } in given {
        let Some(port) = ports.position_by_name(name).map(|position| &ports[position]) else { continue };
        for place in port.artifact_places(json) {
            if let Some(path) = place.as_str().filter(|text| text.parse::<Digest>().is_err()) {
                let digest = upload(&folder.join(path))
                    .map_err(|faults| faults.under(format!("/inputs/{}", port.key())))?;
                *place = Json::Text(digest.to_string().into());
            }
        }
    }
    Ok(())
}
