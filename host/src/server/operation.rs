//! One operation of the API, and how OpenAPI describes it.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::MethodRouter;
use pxflow_core::{AccountName, BatchKey, Digest, FlowKey, json};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::Supervisor;
use crate::protocol::{self, Refusal};

pub const FILE: &str = "application/octet-stream";
const JSON: &str = "application/json";
const PROJECT: &str = "/v1/workspaces/{workspaceKey}/projects/{projectKey}";

type Describe = fn(&mut SchemaGenerator) -> Schema;
/// A media type, with the schema of JSON.
type Content = (&'static str, Option<Describe>);

pub struct Operation {
    pub name: &'static str,
    pub path: String,
    pub handler: MethodRouter<Arc<Supervisor>>,
    /// What a refusal names. Without it, anyone may ask.
    pub needs: Option<Value>,
    method: Method,
    summary: &'static str,
    searches: Vec<Describe>,
    body: Option<Content>,
    answer: Content,
}

/// `route` is such as `GET PROJECT/runs`. Until it is told otherwise, it answers with some JSON object.
pub fn on<T: 'static>(
    name: &'static str,
    route: &str,
    handler: impl Handler<T, Arc<Supervisor>>,
) -> Operation {
    let (method, path) = route.split_once(' ').expect("a route has a method and a path");
    let method: Method = method.parse().expect("it is a method");
    let handler = axum::routing::on(method.clone().try_into().expect("it is a usual one"), handler);
    let answer: Content = (JSON, Some(SchemaGenerator::subschema_for::<serde_json::Map<String, Value>>));
    let (needs, summary, searches, body) = Default::default();
    Operation {
        name,
        path: path.replace("PROJECT", PROJECT),
        handler,
        needs,
        method,
        summary,
        searches,
        body,
        answer,
    }
}

impl Operation {
    pub fn does(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub fn needs(self, permission: impl serde::Serialize) -> Self {
        Self { needs: Some(json::to_value(&permission)), ..self }
    }

    /// The fields of `T` are parameters of its query.
    pub fn asks<T: JsonSchema>(mut self) -> Self {
        self.searches.push(T::json_schema);
        self
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some((JSON, Some(SchemaGenerator::subschema_for::<T>))), ..self }
    }

    pub fn takes_file(self) -> Self {
        Self { body: Some((FILE, None)), ..self }
    }

    pub fn gives<T: JsonSchema>(self) -> Self {
        Self { answer: (JSON, Some(SchemaGenerator::subschema_for::<T>)), ..self }
    }

    pub fn gives_raw(self, media_type: &'static str) -> Self {
        Self { answer: (media_type, None), ..self }
    }

    fn parameters(&self, schemas: &mut SchemaGenerator) -> Vec<Value> {
        let mut parameters = Vec::new();
        for name in self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
            let schema = match name {
                "account" => schemas.subschema_for::<AccountName>(),
                "artifactRef" | "planDigest" | "revisionRef" => schemas.subschema_for::<Digest>(),
                "batchKey" => schemas.subschema_for::<BatchKey>(),
                key if key.ends_with("Key") => schemas.subschema_for::<FlowKey>(),
                _ => schemas.subschema_for::<String>(),
            };
            parameters.push(json!({"name": name, "in": "path", "required": true, "schema": schema}));
        }
        for search in self.searches.iter().map(|describe| describe(schemas).to_value()) {
            for (name, schema) in search["properties"].as_object().into_iter().flatten() {
                let required =
                    search["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
                parameters.push(json!({"name": name, "in": "query", "required": required, "schema": schema}));
            }
        }
        parameters
    }

    fn described(&self, schemas: &mut SchemaGenerator) -> Value {
        let mut described = json!({"operationId": self.name, "summary": self.summary, "parameters": self.parameters(schemas)});
        let mut content = |(kind, describe): Content| json!({kind: describe.map_or_else(|| json!({}), |describe| json!({"schema": describe(schemas)}))});
        let refusal = json!({"$ref": "#/components/responses/Refusal"});
        described["responses"] = json!({"200": {"description": "Done", "content": content(self.answer)}, "4XX": refusal, "503": refusal});
        if let Some(body) = self.body {
            described["requestBody"] = json!({"required": true, "content": content(body)});
        }
        match &self.needs {
            Some(permission) => described["x-permission"] = permission.clone(),
            None => described["security"] = json!([]),
        }
        described
    }
}

pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    for operation in super::routes::operations() {
        paths[&operation.path][operation.method.as_str().to_lowercase()] = operation.described(&mut schemas);
    }
    let refusal = json!({
        "description": "Refused. With 429 or 503, `Retry-After` says when to try again.",
        "content": {JSON: {"schema": schemas.subschema_for::<Refusal>()}},
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "PipelineXLab", "version": protocol::VERSION.to_string()},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Refusal": refusal},
            "schemas": schemas.take_definitions(true),
        },
    })
}

#[test]
fn the_published_document_is_current() {
    let (path, current) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../schemas/openapi.json"), json::readable(&openapi()));
    if std::env::var_os("PXLAB_REGENERATE").is_some() {
        std::fs::write(path, &current).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == current, "run the tests with PXLAB_REGENERATE=1");
}
