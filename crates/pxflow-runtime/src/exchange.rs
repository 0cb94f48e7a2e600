//! The values that cross to and from one Node's guest.

use std::sync::{Arc, OnceLock};

use pxflow_core::component::Tables;
use pxflow_core::flow::Node;
use pxflow_core::json::Json;
use pxflow_core::port::Contract;
use pxflow_core::value::{self, Author, MAX_PAYLOAD_BYTES, Value};
use pxflow_core::{Code, Diagnostic, Digest, Faults, NodePath, Path};
use pxflow_sandbox::Values;

use crate::admission::Permit;
use crate::artifacts::Collector;
use crate::failure;
use crate::resolving::Resolved;
use crate::target::Target;

/// Checking a value takes the host about 50 bytes, however few it took to write.
const MAX_VALUES: usize = 16_000_000;

pub struct Job {
    pub resolved: Arc<Resolved>,
    /// Its position in that Flow.
    pub node: usize,
    pub path: NodePath,
    pub target: Arc<Target>,
    pub permit: Arc<Permit>,
    /// The value at the source of each of the step's links.
    pub sources: Vec<Option<Value>>,
    /// Its settings, where the host adds to them once the inputs are known.
    pub stamped: OnceLock<String>,
}

impl Job {
    pub fn node(&self) -> &Node {
        &self.resolved.flow.nodes[self.node]
    }

    pub fn settings(&self) -> &str {
        self.stamped.get().unwrap_or(&self.resolved.flow.wiring().settings[self.node])
    }

    /// The inputs, converted for their ports, and the artifacts among them.
    pub fn inputs(&self) -> Result<(Values, Vec<Digest>), Faults> {
        let (mut members, mut faults) = (Vec::new(), Faults::default());
        let (mut data, mut artifacts) = (Vec::new(), Vec::new());
        for (link, source) in self.resolved.flow.wiring().steps[self.node].iter().zip(&self.sources) {
            let contract = &self.target.interface.inputs[link.port];
            let carried = source
                .as_ref()
                .map(|value| link.carry(value, contract, &Path::Root("/inputs").key(contract.key())));
            if let Some(value) = carried.and_then(|carried| faults.note(carried)) {
                artifacts.extend(contract.artifacts(&value));
                let packed = (self.target.tables() == Tables::Columns)
                    .then(|| contract.pack(&value, &mut data))
                    .flatten();
                members.push((contract.key(), packed, value));
            }
        }
        let json = value::object(
            members.iter().map(|(key, packed, value)| (*key, packed.as_deref().unwrap_or(value.as_str()))),
        );
        crate::paper::stamped(self, json.as_bytes()).map(|settings| self.stamped.set(settings));
        faults.or((Values { json: json.into_bytes(), data }, artifacts))
    }

    /// Nothing that a guest returns is trusted until it has been checked against the declaration.
    pub fn results(&self, returned: &Values, collector: &mut Collector<'_>) -> Result<Vec<Value>, Faults> {
        let bytes = returned.json.len() + returned.data.len();
        let count = || {
            returned.json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count()
                + returned.data.len() / 8
        };
        if bytes > MAX_PAYLOAD_BYTES || (bytes > MAX_VALUES && count() > MAX_VALUES) {
            let message = format!(
                "a Node's results may take {} MiB and hold {MAX_VALUES} values",
                MAX_PAYLOAD_BYTES >> 20
            );
            return Err(Diagnostic::new(Code::ResourceLimit, message)
                .param("limit", "payload")
                .help("return an artifact instead")
                .into());
        }
        let (mut tree, mut faults) = (Json::parse(&returned.json)?, Faults::default());
        let mut cells_left = MAX_VALUES.min(bytes);
        let results = self.target.interface.results.iter().enumerate();
        let values = results.filter_map(|(position, contract)| {
            let take = |place: &mut Json<'_>| collector.take(place, position);
            faults.note(self.result(&mut tree, contract, (&returned.data, &mut cells_left), take))
        });
        let values = values.collect();
        faults.or(values)
    }

    fn result<'a>(
        &self,
        returned: &mut Json<'a>,
        contract: &'a Contract,
        (data, cells_left): (&'a [u8], &mut usize),
        take_artifact: impl FnMut(&mut Json<'a>) -> Result<(), Diagnostic>,
    ) -> Result<Value, Faults> {
        let path = Path::Key(&Path::Root("/results"), contract.key());
        let missing = || {
            Diagnostic::new(Code::ResultNotFound, format!("`{}` is missing", contract.port.name())).at(path)
        };
        let json = returned.get_mut(contract.key()).ok_or_else(missing)?;
        let value = match contract.unpack(json, data, cells_left).map_err(|fault| fault.at(path))? {
            Some(rows) if !contract.holds_artifacts() => contract.read_rows(rows, &path)?,
            rows => {
                if let Some(rows) = rows {
                    *json = Json::Array(rows.collect());
                }
                let places = contract.artifact_places(json);
                places.into_iter().try_for_each(take_artifact).map_err(|fault| fault.at(path))?;
                contract.read(json, Author::Program, &path)?
            }
        };
        match self.permit.secrets.found_in(value.as_str().as_bytes()) {
            Some(name) => Err(failure::leaks(name).at(path).into()),
            None => Ok(value),
        }
    }
}
