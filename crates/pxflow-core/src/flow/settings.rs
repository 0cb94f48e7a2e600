//! Checks the settings that are written on a Node.

use super::{Node, NodeTarget};
use crate::json::{self, Json};
use crate::port::Ports;
use crate::value::{self, Author};
use crate::{Code, Diagnostic, Faults, Path};

/// As a canonical JSON object. Where the target declares none, or is unknown, any object will do.
pub fn canonical(node: &Node, declared: Option<&Ports>) -> Result<String, Faults> {
    let root = Path::Root("/settings");
    if node.settings.is_some() && !matches!(node.target, NodeTarget::Component { .. }) {
        return Err(Diagnostic::new(Code::SchemaUnknownField, "only a Component's Node has `settings`")
            .at(root)
            .into());
    }
    let Some(declared) = declared else {
        return Ok(node.settings.as_ref().map_or("{}".into(), json::canonical));
    };
    let (mut values, mut faults) = (Vec::new(), Faults::default());
    for (key, given) in node.settings.iter().flatten() {
        let unknown = || {
            declared.not_found(&format!("`{}` has no setting", node.node_key), key).at(root.key(key)).into()
        };
        let read = declared
            .position(key)
            .ok_or_else(unknown)
            .and_then(|at| declared[at].read(&Json::of(given), Author::Program, &root.key(key)));
        values.extend(faults.note(read).map(|value| (key.as_str(), value)));
    }
    for setting in declared.iter().filter(|setting| setting.required) {
        if !node.settings.as_ref().is_some_and(|given| given.contains_key(setting.key())) {
            let message = format!("`{}` needs the setting `{}`", node.node_key, setting.port.name());
            faults.push(Diagnostic::new(Code::RequiredInputUnbound, message).at(root.key(setting.key())));
        }
    }
    faults.or(value::object(values.iter().map(|(key, value)| (*key, value.as_str()))))
}
