//! One tool: how it is described, how its arguments are read, and how its refusal says what to do next.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use pxflow_core::change::{Actor, Assistant};
use pxflow_core::json::{self, Json};
use pxflow_core::{Code, Diagnostic, Digest, Faults, PrincipalRef};
use pxflow_runtime::Service;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fitting::Part;
use super::tools::ALL;

const CONTRACT_VERSION: u32 = 1;
const MAX_NAME_CHARACTERS: usize = 100;

pub struct Caller {
    pub service: Arc<Service>,
    pub principal: PrincipalRef,
    /// What the MCP client calls itself.
    pub client: String,
}

pub struct Call {
    pub service: Arc<Service>,
    pub principal: PrincipalRef,
    assistant: Assistant,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// It adds a Run, whose Nodes may have been granted the network.
    Runs,
    /// It replaces a head, or stops a Run.
    Changes,
}

type Handler =
    Box<dyn Fn(Call, &Value) -> Result<BoxFuture<'static, Result<Value, Faults>>, Faults> + Send + Sync>;

pub struct Tool {
    name: &'static str,
    description: &'static str,
    effect: Effect,
    schema: Arc<JsonObject>,
    /// Whether it takes the members of a [`Part`].
    has_parts: bool,
    handler: Handler,
}

impl Call {
    pub fn actor(&self) -> Actor<'_> {
        Actor { principal: &self.principal, assistant: Some(&self.assistant) }
    }
}

fn schema<T: JsonSchema>() -> JsonObject {
    let mut schema = json::generator().into_root_schema_for::<T>().as_object().cloned().unwrap_or_default();
    schema.retain(|name, _| !["$schema", "title", "description"].contains(&&**name));
    schema
}

impl Tool {
    pub fn new<A, F>(
        name: &'static str,
        effect: Effect,
        handler: fn(Call, A) -> F,
        description: &'static str,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = Result<Value, Faults>> + Send + 'static,
    {
        let handler: Handler = Box::new(move |call, arguments| {
            Ok(Box::pin(handler(call, json::from_tree(&Json::of(arguments))?)))
        });
        Self { name, description, effect, schema: schema::<A>().into(), has_parts: false, handler }
    }

    /// Its arguments are checked in full all the same. This spares an assistant reading one long schema many times.
    pub fn shown_as<A: JsonSchema>(self) -> Self {
        Self { schema: schema::<A>().into(), ..self }
    }

    pub fn with_parts(mut self) -> Self {
        let own = Arc::make_mut(&mut self.schema)["properties"].as_object_mut();
        own.into_iter().for_each(|own| {
            own.extend(schema::<Part>()["properties"].as_object().cloned().unwrap_or_default())
        });
        Self { has_parts: true, ..self }
    }

    pub fn takes_command_id(&self) -> bool {
        self.schema["properties"].get("commandId").is_some()
    }

    pub fn described(&self) -> rmcp::model::Tool {
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Changes)
            .open_world(self.effect == Effect::Runs || self.name == "report_apply_change");
        rmcp::model::Tool::new(self.name, self.description, self.schema.clone()).with_annotations(hints)
    }
}

pub fn named(name: &str) -> Result<&'static Tool, Diagnostic> {
    let unknown = || {
        Diagnostic::new(Code::TargetNotFound, "there is no such tool")
            .suggest(name, ALL.iter().map(|tool| tool.name))
    };
    ALL.iter().find(|tool| tool.name == name).ok_or_else(unknown)
}

pub async fn call(
    Caller { service, principal, client }: Caller,
    name: &str,
    mut arguments: JsonObject,
) -> Result<Value, Faults> {
    let tool = named(name)?;
    // Many models write null for what they leave out.
    arguments.retain(|_, value| !value.is_null());
    let part = ["part", "offset"]
        .into_iter()
        .filter(|_| tool.has_parts)
        .filter_map(|name| arguments.remove_entry(name));
    let (part, arguments): (Part, Value) =
        (json::from_tree(&Json::of(&Value::from_iter(part)))?, arguments.into());
    let [provider_key, model_key] =
        [&*client, arguments["model"].as_str().unwrap_or_default()].map(|name| match name {
            "" => "unknown".into(),
            name => name.chars().take(MAX_NAME_CHARACTERS).collect(),
        });
    let assistant = Assistant {
        provider_key,
        model_key,
        tool_contract_version: CONTRACT_VERSION,
        structured_request_digest: Digest::of_json(&(name, &arguments)),
    };
    Ok(part.of((tool.handler)(Call { service, principal, assistant }, &arguments)?.await?)?)
}

pub fn refusal(faults: &Faults) -> Value {
    let next = match faults.first().map(|fault| fault.code) {
        Some(Code::StaleRevision) => {
            "Describe it again, and plan against the `revisionRef` and `generation` that it has now. Apply with exactly the arguments that were planned."
        }
        Some(Code::TargetNotFound | Code::FunctionNotFound | Code::ComponentNotFound) => {
            "Check the scope with project_search, and the key with the search tool of its kind."
        }
        Some(
            Code::ApprovalRequired
            | Code::PermissionDenied
            | Code::CapabilityDenied
            | Code::DependencyResolutionFailed,
        ) => "No tool can allow this. Tell the user what `help` says, and try again once they have done it.",
        Some(Code::ExecutionInfrastructureFailed) => {
            "Wait a moment, and send it again with the same `commandId`."
        }
        _ => {
            "Mend what each diagnostic names, and call the tool again. A `path` points into the arguments, or into the document that they would make."
        }
    };
    Part::default()
        .of(json!({"diagnostics": &faults[..faults.len().min(30)], "next": next}))
        .unwrap_or_default()
}
