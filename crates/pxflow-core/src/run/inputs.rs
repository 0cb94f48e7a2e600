//! The inputs of one Run, checked against its Flow, and their canonical payload.

use crate::json::{self, Json};
use crate::port::{Contract, Ports};
use crate::types::Type;
use crate::value::{self, Author, Value};
use crate::{Code, Diagnostic, Digest, Faults, Path};

const INPUTS: Path<'static> = Path::Root("/inputs");

#[derive(Clone, Debug)]
pub struct Inputs {
    /// By the position of the port. An optional input may be absent.
    values: Vec<Option<Value>>,
    payload: String,
}

impl Inputs {
    /// From a command or a stored payload, where each value carries its port's exact type and unit.
    pub fn from_wire(ports: &Ports, inputs: &Json<'_>) -> Result<Self, Faults> {
        let given = inputs.members().iter().map(|(key, wire)| (&**key, ports.position(key), wire));
        Self::collect(ports, given, |contract, wire, path| {
            check_declared(contract, wire, path)?;
            contract.read(wire.get("value").unwrap_or(&Json::Null), Author::Program, &path.key("value"))
        })
    }

    /// From a Batch's case, where each value stands alone and is in its port's unit.
    pub fn from_values(ports: &Ports, inputs: &Json<'_>) -> Result<Self, Faults> {
        let given = inputs.members().iter().map(|(key, json)| (&**key, ports.position(key), json));
        Self::collect(ports, given, |contract, json, path| contract.read(json, Author::Program, path))
    }

    /// What [`Inputs::from_values`] reads.
    pub fn values(&self, ports: &Ports) -> String {
        let given = ports.iter().zip(&self.values);
        value::object(given.filter_map(|(contract, value)| Some((contract.key(), value.as_ref()?.as_str()))))
    }

    /// From what a person gave: by key or symbol, and in any unit that converts.
    pub fn from_person<'a>(
        ports: &Ports,
        given: impl IntoIterator<Item = (&'a str, &'a Json<'a>)>,
    ) -> Result<Self, Faults> {
        let given = given.into_iter().map(|(name, json)| (name, ports.position_by_name(name), json));
        Self::collect(ports, given, |contract, json, path| contract.read(json, Author::Person, path))
    }

    fn collect<'a>(
        ports: &Ports,
        given: impl Iterator<Item = (&'a str, Option<usize>, &'a Json<'a>)>,
        read: impl Fn(&Contract, &Json<'_>, &Path<'_>) -> Result<Value, Faults>,
    ) -> Result<Self, Faults> {
        let (mut values, mut is_given, mut faults) =
            (vec![None; ports.len()], vec![false; ports.len()], Faults::default());
        for (name, position, json) in given {
            match position {
                _ if faults.is_full() => break,
                None => faults.push(ports.not_found("the Flow has no input", name).at(INPUTS.key(name))),
                Some(position) if is_given[position] => {
                    let fault = Diagnostic::new(
                        Code::CardinalityAmbiguous,
                        format!("the input `{name}` is given twice"),
                    );
                    faults.push(fault.at(INPUTS.key(ports[position].key())));
                }
                Some(position) => {
                    is_given[position] = true;
                    values[position] =
                        faults.note(read(&ports[position], json, &INPUTS.key(ports[position].key())));
                }
            }
        }
        let absent = ports.iter().zip(is_given).filter(|(contract, is_given)| contract.required && !is_given);
        faults.extend(absent.map(|(contract, _)| Self::missing(contract)));
        faults.or(()).map(|()| Self { payload: payload(ports, &values), values })
    }

    pub fn missing(contract: &Contract) -> Diagnostic {
        let port = &contract.port;
        let unit = port.unit.as_ref().map(|unit| format!(" in {unit}")).unwrap_or_default();
        let about = port.description.as_ref().filter(|text| !text.is_empty()).map(|text| format!(": {text}"));
        Diagnostic::new(Code::RequiredInputUnbound, format!("the input `{}` has no value", port.name()))
            .param("portKey", contract.key())
            .at(INPUTS.key(contract.key()))
            .help(format!("give `{}`, a {}{unit}{}", port.name(), port.ty, about.unwrap_or_default()))
    }

    pub fn value(&self, position: usize) -> Option<&Value> {
        self.values[position].as_ref()
    }

    /// The RFC 8785 text of `{portKey: {type, unit, value}}`.
    pub fn payload(&self) -> &str {
        &self.payload
    }

    pub fn digest(&self) -> Digest {
        Digest::of_bytes(&self.payload)
    }
}

fn check_declared(contract: &Contract, wire: &Json<'_>, path: &Path<'_>) -> Result<(), Diagnostic> {
    let port = &contract.port;
    let ty: Type = json::read(wire.get("type").unwrap_or(&Json::Null))?;
    if ty != port.ty {
        let message = format!("`{}` is declared as {}, but was sent as {ty}", port.port_key, port.ty);
        return Err(Diagnostic::new(Code::TypeIncompatible, message)
            .param("expected", &port.ty)
            .at(path.key("type")));
    }
    let (sent, declared) = (wire.get("unit").and_then(Json::as_str), port.unit.as_deref());
    if sent != declared {
        let [sent_text, declared_text] = [sent, declared].map(|unit| unit.unwrap_or("no unit"));
        let message =
            format!("`{}` is declared in {declared_text}, but was sent in {sent_text}", port.port_key);
        return Err(Diagnostic::new(Code::UnitIncompatible, message)
            .param("expected", declared)
            .param("found", sent)
            .at(path.key("unit"))
            .help("convert the value and send the port's exact unit, as the CLI and the SDK do"));
    }
    Ok(())
}

fn payload(ports: &Ports, values: &[Option<Value>]) -> String {
    let mut members: Vec<_> = (ports.iter().zip(values))
        .filter_map(|(contract, value)| {
            let (ty, unit) = (contract.canonical_type(), contract.port.unit.as_ref().map(json::compact));
            let members =
                [("type", Some(ty)), ("unit", unit.as_deref()), ("value", Some(value.as_ref()?.as_str()))];
            Some((
                contract.key(),
                value::object(members.into_iter().filter_map(|(key, text)| Some((key, text?)))),
            ))
        })
        .collect();
    members.sort_by_key(|(key, _)| *key);
    value::object(members.iter().map(|(key, text)| (*key, text.as_str())))
}
