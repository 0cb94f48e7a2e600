//! An SDK-linked Flow changes only through its source, which must then give the Flow that was planned.

use std::collections::{BTreeMap, HashSet};

use pxflow_core::change::Diff;
use pxflow_core::flow::{AuthoringMode, Feed, FlowCommand, FlowDocument, NodeTarget, SaveFlow};
use pxflow_core::{Code, Diagnostic, Faults, FlowKey};
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::flows::Pass;
use super::{Head, Involved, Planner, Revised};
use crate::linked::{Evaluator, Link, Survey};
use crate::meaning::Replaced;
use crate::saving::Planned;

pub fn no_source(key: &FlowKey) -> Diagnostic {
    let message =
        format!("the Flow `{key}` is written in Python, in a notebook or a file that is not on this machine");
    Diagnostic::new(Code::SourceNotEditable, message)
        .help("change its source and run that, or copy it and change the copy")
}

impl Planner<'_> {
    pub(super) async fn through_source(
        &mut self,
        flow: &Involved<'_>,
        mut revised: Revised,
        pass: Pass,
        surveys: &mut BTreeMap<FlowKey, Survey>,
    ) -> Result<Revised, Faults> {
        let candidate = revised.planned.resolved.clone();
        let Some(head) = flow
            .head
            .as_ref()
            .filter(|head| !self.is_save && !head.resolved.flow.is_rearranged(&candidate.flow))
        else {
            return Ok(revised);
        };
        match head.resolved.flow.authoring.mode {
            AuthoringMode::PxflowNative => return Ok(revised),
            AuthoringMode::ReadOnly => {
                return Err(Diagnostic::new(
                    Code::SourceNotEditable,
                    format!("the Flow `{}` is read-only", flow.key),
                )
                .into());
            }
            AuthoringMode::SdkLinked => {}
        }
        let link = flow.link.as_ref().ok_or_else(|| no_source(&flow.key))?;
        if pass == Pass::Edit {
            let survey = self
                .edit(link, head, &revised, flow.change.as_ref().map_or(&[], |it| &it.0.commands))
                .await?;
            self.has_new_code |= survey.has_new_code;
            surveys.insert(flow.key.clone(), survey);
            return Ok(revised);
        }
        let read = surveys.get(&flow.key).map_or(&[][..], |survey| &survey.read);
        let evaluated = self.evaluator.edited(link, read, &self.edits).await.map_err(|faults| {
            faults.map(|mut fault| {
                fault.message = format!("the source would no longer work once edited: {}", fault.message);
                fault.code = if fault.retryable { fault.code } else { Code::SourceNotEditable };
                fault
            })
        })?;
        revised.planned = block_in_place(|| self.planned(evaluated, head, &candidate.flow))?;
        revised.is_from_source = true;
        let found = revised.planned.resolved.meaning(&self.replaced);
        match Diff::of_values(&candidate.meaning(&self.replaced), &found).first() {
            None => Ok(revised),
            Some(difference) => {
                let message = format!(
                    "the edited source would not give the planned Flow: it differs at `{}`",
                    difference.path
                );
                let fault = Diagnostic::new(Code::SourceNotEditable, message)
                    .param("planned", &difference.before)
                    .param("found", &difference.after);
                Err(fault
                    .located(&surveys[&flow.key].location(&difference.path))
                    .help(if difference.path.ends_with("/target") { "a file has one version of each Function; bring its `def` into line, or branch the Function" } else { "make this change in the file itself" })
                    .into())
            }
        }
    }

    fn planned(&mut self, save: SaveFlow, head: &Head, arranged: &FlowDocument) -> Result<Planned, Faults> {
        let (Evaluator { service, access }, document) =
            (self.evaluator, save.document.with_positions_of(arranged));
        service.plan_revision(
            access,
            document,
            Some(head.stage),
            (&save.functions, &save.subflows),
            &mut self.unsaved,
        )
    }

    async fn edit(
        &mut self,
        link: &Link,
        head: &Head,
        revised: &Revised,
        commands: &[FlowCommand],
    ) -> Result<Survey, Faults> {
        let (before, after, unchanged) = (&head.resolved, &revised.planned.resolved, Replaced::new());
        let mut functions = BTreeMap::new();
        let mut seen: HashSet<_> = before.flow.nodes.iter().map(|node| &node.target).collect();
        for target in Vec::from_iter(after.flow.nodes.iter().map(|node| &node.target)) {
            let NodeTarget::ProjectFunction { function_key, version_ref } = target else { continue };
            if let Some(new) = self.functions.iter().find(|new| new.target == *target) {
                functions.insert(function_key, new.module.clone());
            } else if !target.is_constant() && seen.insert(target) {
                let module = self.evaluator.module(function_key, *version_ref).await.ok();
                functions.extend(module.filter(|it| it.is_whole).map(|it| (function_key, it.text)));
            }
        }
        let mut renames = json!({});
        revised
            .renames
            .iter()
            .for_each(|(kind, old, new)| renames[json!(kind).as_str().unwrap_or_default()][old] = new.into());
        let flow = &after.flow;
        let mut change = json!({
            "before": before.meaning_as(&revised.renames.applied_to(&before.flow), &unchanged),
            "after": after.meaning(&unchanged),
            "order": {
                "inputs": Value::from_iter(flow.inputs.iter().map(|it| it.port.port_key.as_str())),
                "nodes": Value::from_iter(flow.nodes.iter().map(|it| it.node_key.as_str())),
                "results": Value::from_iter(flow.results.iter().map(|it| it.port.port_key.as_str())),
            },
            "renames": renames,
            "functions": functions,
        });
        keep_spellings(&mut change, commands);
        let edited = self.evaluator.edit(link, change, &mut self.edits).await;
        // A file that has moved on is the likelier cause of whatever else went wrong.
        let surveyed = match &edited {
            Ok(survey) => self.evaluator.surveyed(survey)?,
            Err(_) => self.evaluator.surveyed(&self.evaluator.survey(link, None).await?)?,
        };
        if block_in_place(|| self.planned(surveyed, head, &before.flow))?.resolved.meaning(&unchanged)
            != before.meaning(&unchanged)
        {
            let message = format!(
                "{} has changed since the Flow `{}` was last saved from it",
                link.path(),
                link.flow_key
            );
            return Err(Diagnostic::new(Code::StaleRevision, message)
                .help("run that file once, and plan again")
                .into());
        }
        edited
    }
}

/// A person who wrote `"205 GPa"` should find that in the file, and not what it comes to in the port's unit.
fn keep_spellings(change: &mut Value, commands: &[FlowCommand]) {
    let connected = commands.iter().filter_map(|command| match command {
        FlowCommand::ConnectInput { node_key, port_key, binding } => Some(((node_key, port_key), binding)),
        _ => None,
    });
    for ((node, port), binding) in BTreeMap::from_iter(connected) {
        let [before, after] = ["before", "after"].map(|side| format!("/{side}/nodes/{node}/bindings/{port}"));
        if let Feed::Literal { value: Value::String(text) } = binding
            && text.contains(char::is_alphabetic)
            && change.pointer(&before) != change.pointer(&after)
            && let Some(literal) = change.pointer_mut(&after).filter(|it| it["kind"] == "literal")
        {
            (literal["value"], literal["type"]) = (text.as_str().into(), "string".into());
        }
    }
}
