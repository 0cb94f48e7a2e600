//! The tools that find and describe things.

use pxflow_core::change::Kind;
use pxflow_core::component::{CatalogEntry, Export};
use pxflow_core::flow::SubflowTarget;
use pxflow_core::{
    Code, Diagnostic, Digest, Faults, FlowKey, FlowTarget, FunctionKey, PackageKey, Project, ReportKey,
    Scope, json,
};
use pxflow_runtime::{Revision, Search, Which};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::Call;

const PAGE: u32 = 50;

/// A Project, as project_search gives it. No tool assumes one.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum ProjectScope {
    Project {
        #[serde(flatten)]
        project: Project,
    },
}

impl ProjectScope {
    pub fn project(&self) -> &Project {
        let Self::Project { project } = self;
        project
    }

    pub fn whole(&self) -> Scope {
        Scope::Project { project: self.project().clone() }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Query {
    /// Words to look for. Leave it out to list everything.
    query: String,
    /// The `nextAfter` of the page before.
    after: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ScopedQuery {
    scope: ProjectScope,
    #[serde(flatten)]
    query: Query,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowName {
    scope: ProjectScope,
    flow_key: FlowKey,
    /// By default, the head.
    revision_ref: Option<Digest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReportName {
    scope: ProjectScope,
    report_key: ReportKey,
    /// By default, the head.
    revision_ref: Option<Digest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionName {
    scope: ProjectScope,
    function_key: FunctionKey,
    /// By default, the current version.
    version_ref: Option<Digest>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportName {
    scope: ProjectScope,
    package_key: PackageKey,
    /// As component_search gives it.
    key: FunctionKey,
    /// By default, the last that was installed.
    package_version: Option<String>,
}

/// `items` has one more than a page, if there are more. Each has its own `after`.
fn page(items: impl IntoIterator<Item = (String, Value)>) -> Value {
    let mut items = Vec::from_iter(items.into_iter().take(PAGE as usize + 1));
    let has_more = items.drain((PAGE as usize).min(items.len())..).count() > 0;
    let next = items.last().filter(|_| has_more).map(|(after, _)| after.clone());
    json!({"items": Value::from_iter(items.into_iter().map(|(_, item)| item)), "nextAfter": next})
}

pub async fn projects(call: Call, Query { query, mut after }: Query) -> Result<Value, Faults> {
    let (query, mut found) = (query.to_lowercase(), Vec::new());
    while found.len() <= PAGE as usize {
        let projects = call.service.projects(&call.principal, &after, 1000)?;
        let Some(last) = projects.last() else { break };
        after = last.to_string();
        found.extend(
            projects
                .into_iter()
                .filter(|it| query.split_whitespace().all(|word| it.to_string().contains(word))),
        );
    }
    Ok(page(
        found.into_iter().map(|project| (project.to_string(), json!({"scope": Scope::Project { project }}))),
    ))
}

fn search(call: &Call, ScopedQuery { scope, query }: ScopedQuery, kind: Kind) -> Result<Value, Faults> {
    let search = Search { query: query.query, after: query.after, limit: Some(PAGE + 1) };
    let (key, reference) =
        (format!("{}Key", kind.as_str()), if kind == Kind::Function { "versionRef" } else { "revisionRef" });
    let found = call.service.search(&call.principal, scope.project(), kind, &search)?.into_iter();
    Ok(page(found.map(|it| {
        (
            it.key.clone(),
            json!({&key: it.key, reference: it.reference, "label": it.label, "description": it.description}),
        )
    })))
}

pub async fn flows(call: Call, query: ScopedQuery) -> Result<Value, Faults> {
    search(&call, query, Kind::Flow)
}

pub async fn reports(call: Call, query: ScopedQuery) -> Result<Value, Faults> {
    search(&call, query, Kind::Report)
}

pub async fn functions(call: Call, query: ScopedQuery) -> Result<Value, Faults> {
    search(&call, query, Kind::Function)
}

pub async fn components(call: Call, ScopedQuery { scope, query }: ScopedQuery) -> Result<Value, Faults> {
    let brief = |(position, CatalogEntry { target, export, verified }): (usize, CatalogEntry)| {
        let (pin, (label, description)) = (target.release().map(|it| &it.package), export.about());
        let item = json!({
            "packageKey": pin.map(|it| &it.package_key), "packageVersion": pin.map(|it| &it.package_version), "key": export.key(),
            "kind": if matches!(export, Export::Component(_)) { "component" } else { "function" },
            "label": label, "description": description, "verified": verified,
        });
        ((position + 1).to_string(), item)
    };
    let entries = call.service.search_catalog(&call.principal, scope.project(), &query.query)?;
    Ok(page(entries.into_iter().enumerate().skip(query.after.parse().unwrap_or(0)).map(brief)))
}

pub async fn component(
    call: Call,
    ExportName { scope, package_key, key, package_version }: ExportName,
) -> Result<Value, Faults> {
    let is_it = |entry: &CatalogEntry| {
        let pin = entry.target.release().map(|it| &it.package);
        entry.export.key() == key.as_str()
            && pin.is_some_and(|it| {
                it.package_key == package_key
                    && package_version.iter().all(|version| *version == it.package_version)
            })
    };
    let found = call
        .service
        .search_catalog(&call.principal, scope.project(), &format!("{package_key} {key}"))?
        .into_iter()
        .find(is_it);
    let missing = || {
        Diagnostic::new(
            Code::ComponentNotFound,
            format!("no active release of {package_key} in {} offers `{key}`", scope.project()),
        )
    };
    Ok(json::to_value(&found.ok_or_else(missing)?))
}

pub async fn function(call: Call, name: FunctionName) -> Result<Value, Faults> {
    let mut described = call
        .service
        .describe_function(&call.principal, name.scope.project(), &name.function_key, name.version_ref)
        .await?;
    described.versions.truncate(10);
    described.versions.iter_mut().for_each(|version| version.provenance = None);
    Ok(json::to_value(&described))
}

pub async fn flow(call: Call, FlowName { scope, flow_key, revision_ref }: FlowName) -> Result<Value, Faults> {
    let view = call.service.view_flow(
        &call.principal,
        scope.project(),
        &flow_key,
        &Which { revision_ref, package: None },
    )?;
    let target = FlowTarget { scope: scope.whole(), flow_key, revision_ref: view.revision_ref };
    Ok(json!({
        "target": target, "generation": view.generation, "isHead": view.is_head, "readOnly": view.read_only, "sourceFile": view.source_file,
        "subflowTarget": SubflowTarget::Flow { flow: target.clone(), semantic_digest: view.semantic_digest },
        "document": view.document, "offers": view.offers, "steps": view.steps, "diagnostics": view.diagnostics,
    }))
}

pub async fn report(
    call: Call,
    ReportName { scope, report_key, revision_ref }: ReportName,
) -> Result<Value, Faults> {
    let head = call.service.report(
        &call.principal,
        scope.project(),
        &report_key,
        Revision { revision_ref, with_later_results: false },
    )?;
    let standings = Value::from_iter(
        head.document.standings().into_iter().map(|(item, standing)| (item.name(), json!(standing))),
    );
    let target = json!({"scope": scope.whole(), "reportKey": report_key, "revisionRef": head.revision_ref});
    Ok(
        json!({"target": target, "generation": head.generation, "standings": standings, "document": head.document}),
    )
}
