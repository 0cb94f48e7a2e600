//! Cases that a program lists, each as a key and an object of inputs.

use pxflow_core::json::Json;
use pxflow_core::run::{Case, MAX_CASES};
use pxflow_core::{Code, Diagnostic, Faults};
use serde_json::value::RawValue;

use super::collector::{self, Collector};
use super::header;
use crate::words::shown;
use crate::{Reading, limits};

pub fn read(reading: &Reading<'_>, json: &str) -> Result<Vec<Case>, Faults> {
    let entries: Vec<(&RawValue, &RawValue)> = serde_json::from_str(json).map_err(|error| {
        Diagnostic::new(Code::SchemaInvalid, format!("cannot read these as cases: {error}"))
            .help(r#"send [["ULS-01", {"span": 24}]]"#)
    })?;
    if entries.len() > MAX_CASES {
        return Err(limits::too_many_cases().into());
    }
    let shared = collector::shared(reading)?;
    let (mut collector, mut faults) = (Collector::new(reading, &shared), Faults::default());
    for (number, (key, inputs)) in (1..).zip(entries) {
        let mut found = Faults::default();
        let name = found.note(key_text(key));
        let key = name.as_ref().and_then(|name| found.note(collector.key(name, "case", number)));
        let tree = found.note(Json::parse(inputs.get().as_bytes()));
        let inputs = tree.as_ref().and_then(|tree| {
            let mut given =
                found.note(given(reading, tree, |key| shared.iter().any(|(other, _)| *other == key)))?;
            found.note(collector.inputs(&mut given))
        });
        if let Some((key, inputs)) = key.zip(inputs) {
            collector.add(key, inputs)?;
            continue;
        }
        let place = name.map_or(format!("case {number}"), |name| format!("case `{}`", shown(&name)));
        faults.extend(found.under(format!("/cases/{}", number - 1)).map(|fault| fault.located(&place)));
        if faults.is_full() {
            break;
        }
    }
    Ok(faults.or(collector)?.finish()?)
}

fn key_text(key: &RawValue) -> Result<String, Diagnostic> {
    match Json::parse(key.get().as_bytes())? {
        Json::Text(text) => Ok(text.into()),
        Json::Int(number) => Ok(number.to_string()),
        other => Err(Diagnostic::new(Code::KeyInvalid, format!("{} cannot name a case", other.described()))
            .help("use text or a whole number, such as `ULS-01`")),
    }
}

fn given<'j>(
    reading: &Reading<'_>,
    tree: &'j Json<'j>,
    is_shared: impl Fn(&str) -> bool,
) -> Result<Vec<(&'j str, Json<'j>)>, Diagnostic> {
    let Json::Object(members) = tree else {
        let message = format!("a case's inputs must be an object, not {}", tree.described());
        return Err(Diagnostic::new(Code::SchemaInvalid, message).help(r#"write them as {"span": 24}"#));
    };
    let kept = members.iter().filter(|(name, _)| !header::is_ignored(reading, name));
    kept.map(|(name, json)| match reading.ports.position_by_name(name) {
        Some(position) if is_shared(reading.ports[position].key()) => Err(collector::also_shared(name)),
        _ => Ok((&**name, json.clone())),
    })
    .collect()
}
