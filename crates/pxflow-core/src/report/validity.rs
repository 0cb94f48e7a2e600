//! The rules that tie a Report's parts together. Those that need its Flows are in `sources` and `outlets`.

use std::collections::{HashMap, HashSet};

use super::{Connection, Item, Outlets, ReportDocument, ResultMapping, Target};
use crate::port::Interface;
use crate::{Code, Diagnostic, Faults, Path};

impl ReportDocument {
    /// Takes each value to be of its type, as the commands and the codec see to.
    pub fn check(&self) -> Result<(), Faults> {
        let (mut faults, anchors) = (Faults::default(), Path::Root("/blockAnchors"));
        if self.block_anchors.len() != self.content().len() {
            let message = format!(
                "the body has {} blocks, and {} anchors",
                self.content().len(),
                self.block_anchors.len()
            );
            faults.push(Diagnostic::new(Code::SchemaInvalid, message).at(anchors));
        }
        let (mut keys, mut shown) = (HashSet::new(), HashSet::new());
        for (index, (key, block)) in self.blocks().enumerate() {
            if !keys.insert(key) {
                faults.push(
                    Diagnostic::new(Code::KeyConflict, format!("two blocks have the key `{key}`"))
                        .at(anchors.index(index)),
                );
            }
            faults.note(
                self.check_shown(block)
                    .map_err(|fault| fault.at(format!("/bodyDocument/doc/content/{index}"))),
            );
            shown.extend(block.items());
        }
        // An input that nobody can see has no place in what is signed.
        faults.extend(self.items().filter(|item| !shown.contains(item)).map(|item| {
            Diagnostic::new(Code::SchemaInvalid, format!("no block shows the {item}")).at("/bodyDocument")
        }));
        faults.note(self.check_connections());
        faults.or(())
    }

    pub(super) fn check_shown(&self, block: &super::Block) -> Result<(), Diagnostic> {
        block
            .items()
            .iter()
            .find(|item| !self.has(item))
            .map_or(Ok(()), |item| Err(self.missing(item, Code::TargetNotFound)))
    }

    /// Each input has one source, and each slot or column one result.
    pub(super) fn check_connections(&self) -> Result<(), Faults> {
        let (mut faults, mut keys, mut owners, mut filled) =
            (Faults::default(), HashSet::new(), HashMap::new(), HashMap::new());
        for connection in &self.flow_connections {
            let own = &connection.connection_key;
            if !keys.insert(own) {
                faults.push(
                    Diagnostic::new(Code::KeyConflict, format!("two connections have the key `{own}`"))
                        .at("/flowConnections"),
                );
            }
            let (mut mappings, mut ports) = (HashSet::new(), HashMap::new());
            let mut refuse = |key, code, message: String| {
                faults.push(connection.blame(
                    key,
                    Diagnostic::new(code, message).help("remove the mapping that you no longer want"),
                ))
            };
            let all = (connection
                .input_mappings
                .iter()
                .map(|it| (&it.mapping_key, it.source.item(), Code::ReportMappingSourceNotFound)))
            .chain(
                connection
                    .result_mappings
                    .iter()
                    .map(|it| (&it.mapping_key, it.target.item(), Code::ReportMappingTargetNotFound)),
            );
            for (key, item, code) in all {
                if !mappings.insert(key) {
                    refuse(key, Code::ReportMappingConflict, format!("two mappings have the key `{key}`"));
                }
                if !self.has(&item) {
                    refuse(
                        key,
                        code,
                        format!("the mapping `{key}` needs the {item}, which the Report would not have"),
                    );
                }
            }
            for mapping in &connection.input_mappings {
                if let Some(first) = ports.insert(&mapping.port_key, &mapping.mapping_key) {
                    let message = format!(
                        "`{first}` and `{}` both feed the input `{}`",
                        mapping.mapping_key, mapping.port_key
                    );
                    refuse(&mapping.mapping_key, Code::ReportMappingConflict, message);
                }
            }
            for ResultMapping { mapping_key, target, .. } in &connection.result_mappings {
                let (item, parts): (Item, Vec<_>) = match target {
                    Target::ReportTableResult { fields, .. } => {
                        (target.item(), fields.iter().map(|it| Some(&it.target_field_key)).collect())
                    }
                    _ => (target.item(), vec![None]),
                };
                let owner = *owners.entry(item.clone()).or_insert(own);
                let mut taken = parts
                    .into_iter()
                    .filter_map(|part| Some((part, filled.insert((item.clone(), part), mapping_key)?)));
                if owner != own {
                    refuse(
                        mapping_key,
                        Code::ReportMappingConflict,
                        format!("the connection `{owner}` already fills the {item}"),
                    );
                } else if let Some((part, first)) = taken.next() {
                    let part = part.map(|field| format!("field `{field}` of the ")).unwrap_or_default();
                    refuse(
                        mapping_key,
                        Code::ReportMappingConflict,
                        format!("`{first}` and `{mapping_key}` both fill the {part}{item}"),
                    );
                }
            }
        }
        faults.or(())
    }

    /// Whether each mapping fits the ports of its Flow.
    pub fn check_against(&self, connection: &Connection, flow: &Interface) -> Result<(), Faults> {
        let mut faults = Faults::default();
        faults.note(self.mapped_inputs(connection, &flow.inputs));
        faults.note(Outlets::new(self, connection, &flow.results));
        faults.or(())
    }
}
