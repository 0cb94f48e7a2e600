//! A Flow's inputs as a person writes them: kept as a draft, or converted and run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::Kind;
use pxflow_core::json::{Json, TypedValue};
use pxflow_core::run::{Inputs, Run, RunCommand};
use pxflow_core::{Code, CommandId, Digest, Faults, FlowKey, FlowTarget, PortKey, PrincipalRef, Project};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;

use crate::Service;
use crate::resolving::Resolved;
use crate::runs::mint;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct InputDraft {
    /// By key or symbol. Any may be left out.
    #[schemars(with = "BTreeMap<String, TypedValue>")]
    pub inputs: BTreeMap<String, Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunForm {
    /// The exact revision to run.
    pub revision_ref: Digest,
    #[serde(flatten)]
    pub inputs: RunInputs,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunInputs {
    /// By key. A bare number is in its port's unit, and a text such as `"24000 mm"` is converted.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, TypedValue>")]
    pub inputs: BTreeMap<String, Value>,
    /// Only these results are computed. By default, all.
    #[serde(default)]
    pub results: Vec<String>,
    /// Computes every Node, and reuses no earlier result.
    #[serde(default)]
    pub refresh: bool,
    /// Sending the same one again returns the same Run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_id: Option<CommandId>,
}

fn converted(resolved: &Resolved, given: &BTreeMap<String, Value>) -> Result<Inputs, Faults> {
    let trees = Vec::from_iter(given.iter().map(|(name, value)| (name.as_str(), Json::of(value))));
    Inputs::from_person(
        &resolved.flow.wiring().interface.inputs,
        trees.iter().map(|(name, tree)| (*name, tree)),
    )
}

impl Service {
    fn form_of(&self, access: &Authorized, key: &FlowKey) -> Result<Arc<Resolved>, Faults> {
        Ok(block_in_place(|| self.resolved_head(access, key))?
            .ok_or_else(|| self.not_listed(access, Kind::Flow, key.as_str()))?
            .resolved)
    }

    /// The caller's own, less the inputs that the head no longer has.
    pub fn input_draft(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
    ) -> Result<InputDraft, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::ReadFlow)?;
        let (form, saved) =
            (self.form_of(&access, key)?, self.store.read(&access, |reader| reader.input_draft(key))?);
        let kept = saved
            .into_iter()
            .filter(|(key, _)| form.flow.wiring().interface.inputs.position(key.as_str()).is_some());
        Ok(InputDraft { inputs: kept.map(|(key, value)| (key.to_string(), value)).collect() })
    }

    /// It makes no revision, and starts no Run.
    pub async fn set_input_draft(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
        draft: InputDraft,
    ) -> Result<InputDraft, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Execute)?;
        let (form, mut faults) = (self.form_of(&access, key)?, Faults::default());
        faults.extend(
            block_in_place(|| converted(&form, &draft.inputs))
                .err()
                .into_iter()
                .flatten()
                .filter(|it| it.code != Code::RequiredInputUnbound || it.path.matches('/').count() > 2),
        );
        let (ports, flow_key) = (&form.flow.wiring().interface.inputs, key.clone());
        let by_key = draft.inputs.into_iter().filter_map(|(name, value)| {
            Some((ports[ports.position_by_name(&name)?].port.port_key.clone(), value))
        });
        let inputs: BTreeMap<PortKey, Value> = faults.or(by_key.collect())?;
        self.store.write(&access, move |writer| writer.set_input_draft(&flow_key, &inputs)).await?;
        self.input_draft(principal, project, key)
    }

    pub async fn run_form(
        self: &Arc<Self>,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
        form: RunForm,
        wait: Duration,
    ) -> Result<Arc<Run>, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::Execute)?;
        let RunForm { revision_ref, inputs: form } = form;
        let command = block_in_place(|| {
            let resolved = self.catalog.flow(&self.store, &access, key, revision_ref)?;
            let (target, results) = (
                FlowTarget::in_project(project.clone(), key.clone(), revision_ref),
                &resolved.flow.wiring().interface.results,
            );
            let mut command = RunCommand::new(
                form.command_id.unwrap_or_else(|| mint("command").into()),
                target,
                results.requested(&form.results)?,
            );
            command.refresh = form.refresh;
            Ok::<_, Faults>(command.encode(&converted(&resolved, &form.inputs)?))
        })?;
        self.submit_run(principal, command.as_bytes(), wait).await
    }
}
