//! Checks the parts of a Flow that do not affect what it computes: Groups, positions and viewers.

use std::collections::HashSet;

use super::FlowDocument;
use crate::port::Ports;
use crate::{Code, Diagnostic, Faults};

pub fn check(document: &FlowDocument, results: &Ports, faults: &mut Faults) {
    let mut placed: HashSet<&str> = document.nodes.iter().map(|node| node.node_key.as_str()).collect();
    check_groups(document, &placed, faults);
    placed.extend(document.external_subflows.iter().map(|subflow| subflow.subflow_key.as_str()));
    for key in document.presentation.nodes.keys().filter(|key| !placed.contains(key.as_str())) {
        let fault = Diagnostic::new(
            Code::TargetNotFound,
            format!("there is a position for `{key}`, but no such Node"),
        );
        faults.push(fault.at(format!("/presentation/nodes/{key}")));
    }
    check_viewers(document, results, faults);
}

fn check_groups(document: &FlowDocument, nodes: &HashSet<&str>, faults: &mut Faults) {
    let mut keys = HashSet::new();
    for (index, group) in document.groups.iter().enumerate() {
        let key = &group.group_key;
        let mut refuse = |code, message: String, member: String| {
            faults.push(Diagnostic::new(code, message).at(format!("/groups/{index}/{member}")));
        };
        if !keys.insert(key) {
            refuse(Code::KeyConflict, format!("two Groups have the key `{key}`"), "groupKey".into());
        }
        if group.members.is_empty() {
            refuse(Code::GroupInvalid, format!("the Group `{key}` has no members"), "members".into());
        }
        let mut members = HashSet::new();
        for (position, member) in group.members.iter().enumerate() {
            let fault = match (nodes.contains(member.as_str()), members.insert(member)) {
                (true, true) => continue,
                (true, false) => " twice",
                (false, _) => ", which is not a Node of this Flow",
            };
            refuse(
                Code::GroupInvalid,
                format!("the Group `{key}` names `{member}`{fault}"),
                format!("members/{position}"),
            );
        }
    }
}

fn check_viewers(document: &FlowDocument, results: &Ports, faults: &mut Faults) {
    let path = "/presentation/viewers";
    match (document.schema_version, &document.presentation.viewers) {
        (1, Some(_)) => faults.push(
            Diagnostic::new(Code::SchemaUnknownField, "a V1 Flow has no `viewers`")
                .at(path)
                .help("set `schemaVersion` to 2"),
        ),
        (2, None) => faults.push(
            Diagnostic::new(Code::SchemaInvalid, "the member `viewers` is missing")
                .at(path)
                .help("V2 requires it, even if empty"),
        ),
        _ => {}
    }
    for (key, viewer) in document.presentation.viewers.iter().flatten() {
        let mut shown = HashSet::new();
        for (index, result) in viewer.results.iter().enumerate() {
            let fault = if results.position(result.as_str()).is_none() {
                results.not_found("the Flow has no result", result.as_str())
            } else if !shown.insert(result) {
                Diagnostic::new(Code::KeyConflict, format!("the viewer `{key}` shows `{result}` twice"))
            } else {
                continue;
            };
            faults.push(fault.at(format!("{path}/{key}/results/{index}")));
        }
    }
}
