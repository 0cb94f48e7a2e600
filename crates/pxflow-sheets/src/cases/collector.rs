//! Makes cases from keys and values: adds the shared inputs, uploads artifacts and keeps keys apart.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use pxflow_core::json::Json;
use pxflow_core::port::Contract;
use pxflow_core::run::{Case, Inputs};
use pxflow_core::value::{Author, Value};
use pxflow_core::{CaseKey, Code, Diagnostic, Digest, Faults, Path};

use crate::Reading;
use crate::limits::{self, MAX_INPUT_BYTES};

/// The shared inputs by key, checked once, so that a fault in one is not reported for every case.
pub fn shared<'a>(reading: &Reading<'a>) -> Result<Vec<(&'a str, Value)>, Faults> {
    let (mut values, mut faults) = (Vec::<(&str, Value)>::new(), Faults::default());
    let (mut uploads, inputs) = (Uploads::default(), Path::Root("/inputs"));
    for (name, json) in reading.shared {
        let Some(port) = reading.ports.position_by_name(name).map(|position| &reading.ports[position]) else {
            faults.push(reading.ports.not_found("the Flow has no input", name).at(inputs.key(name)));
            continue;
        };
        let (mut json, path) = ((*json).clone(), inputs.key(port.key()));
        if values.iter().any(|(key, _)| *key == port.key()) {
            let message = format!("the input `{name}` is given twice");
            faults.push(Diagnostic::new(Code::CardinalityAmbiguous, message).at(path));
        } else if faults.note(uploads.replace_paths(reading, port, &mut json)).is_some() {
            values.extend(
                faults.note(port.read(&json, Author::Person, &path)).map(|value| (port.key(), value)),
            );
        }
    }
    faults.or(values)
}

pub fn also_shared(name: &str) -> Diagnostic {
    Diagnostic::new(Code::CardinalityAmbiguous, format!("`{name}` is given here, and also for every case"))
        .help("give it in one place, or leave this one out with `--ignore` (`ignore=` in Python)")
}

#[derive(Default)]
struct Uploads(HashMap<String, Result<Digest, Faults>>);

impl Uploads {
    /// Where an artifact is expected, text that is not a digest is a file to upload.
    fn replace_paths(
        &mut self,
        reading: &Reading<'_>,
        port: &Contract,
        json: &mut Json<'_>,
    ) -> Result<(), Faults> {
        for place in port.artifact_places(json) {
            if let Some(path) = place.as_str().filter(|text| text.parse::<Digest>().is_err()) {
                let digest = self.0.entry(path.into()).or_insert_with(|| (reading.upload)(path)).clone();
                let digest = digest.map_err(|faults| faults.under(format!("/inputs/{}", port.key())))?;
                *place = Json::Text(digest.to_string().into());
            }
        }
        Ok(())
    }
}

pub struct Collector<'a> {
    reading: &'a Reading<'a>,
    shared: Vec<(&'a str, Json<'a>)>,
    uploads: Uploads,
    /// Each with the row that it came from.
    keys: HashMap<CaseKey, u32>,
    bytes: usize,
    cases: Vec<Case>,
}

impl<'a> Collector<'a> {
    pub fn new(reading: &'a Reading<'a>, shared: &'a [(&'a str, Value)]) -> Self {
        let shared = shared.iter().map(|(key, value)| (*key, value.tree())).collect();
        Self { reading, shared, uploads: Uploads::default(), keys: HashMap::new(), bytes: 0, cases: vec![] }
    }

    /// `unit` is what `number` counts, such as "row".
    pub fn key(&mut self, text: &str, unit: &str, number: u32) -> Result<CaseKey, Diagnostic> {
        let key: CaseKey = text.parse()?;
        match self.keys.entry(key.clone()) {
            Entry::Vacant(entry) => Ok((entry.insert(number), key).1),
            Entry::Occupied(entry) => {
                let message = format!("{unit} {} already has the case key `{key}`", entry.get());
                Err(Diagnostic::new(Code::KeyConflict, message).help("give each case a key of its own"))
            }
        }
    }

    pub fn inputs(&mut self, given: &mut [(&str, Json<'_>)]) -> Result<Inputs, Faults> {
        let ports = self.reading.ports;
        for (name, json) in given.iter_mut() {
            if let Some(position) = ports.position_by_name(name) {
                self.uploads.replace_paths(self.reading, &ports[position], json)?;
            }
        }
        let shared = self.shared.iter().map(|(name, json)| (*name, json));
        Inputs::from_person(ports, given.iter().map(|(name, json)| (*name, json)).chain(shared))
    }

    pub fn add(&mut self, key: CaseKey, inputs: Inputs) -> Result<(), Diagnostic> {
        self.bytes += inputs.payload().len();
        if self.bytes > MAX_INPUT_BYTES {
            let message = format!("the inputs of all cases take more than {} MiB", MAX_INPUT_BYTES >> 20);
            return Err(limits::exceeded(message));
        }
        self.cases.push(Case { key, inputs });
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Case>, Diagnostic> {
        if self.cases.is_empty() { Err(no_cases()) } else { Ok(self.cases) }
    }
}

pub fn no_cases() -> Diagnostic {
    Diagnostic::new(Code::SchemaInvalid, "there are no cases")
        .help("give a header that names the Flow's inputs, and under it a row for each case")
}
