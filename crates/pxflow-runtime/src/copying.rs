//! A copy of a Flow or a Report has a key and a history of its own, which begins by naming the original.

use pxflow_core::access::{Authorized, Permission};
use pxflow_core::change::{Actor, AuthoringProvenance, Impact, Kind, Plan, Stage, Surface};
use pxflow_core::flow::AuthoringMode;
use pxflow_core::{Code, Diagnostic, Digest, Faults, FlowKey, PrincipalRef, Project, ReportKey, Scope, json};
use pxflow_package::{ArtifactMapping, OperationKind, Remap};
use pxflow_store::{Error, Writer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::Service;
use crate::resolving::Unsaved;
use crate::runs::mint;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Copy")]
pub struct CopyTo<K> {
    pub to_key: K,
    /// By default, the head.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision_ref: Option<Digest>,
}

impl Service {
    /// No source stands behind the copy, so commands change it directly.
    pub async fn copy_flow(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &FlowKey,
        copy: CopyTo<FlowKey>,
    ) -> Result<Plan, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::WriteFlow)?;
        let head = self
            .flow_stage(&access, key)?
            .ok_or_else(|| self.not_listed(&access, Kind::Flow, key.as_str()))?;
        let original = Stage { revision_ref: copy.revision_ref.unwrap_or(head.revision_ref), ..head };
        let staged = block_in_place(|| {
            let mut document =
                self.catalog.flow(&self.store, &access, key, original.revision_ref)?.flow.document().clone();
            (document.flow_key, document.authoring.mode) = (copy.to_key.clone(), AuthoringMode::PxflowNative);
            Ok::<_, Faults>(self.stage(self.plan_revision(
                &access,
                document,
                None,
                (&[], &[]),
                &mut Unsaved::default(),
            )?)?)
        })?;
        let (keys, made) = ((Kind::Flow, key.as_str(), copy.to_key.as_str()), staged.result.revision_ref);
        self.save_copy(&access, keys, (original, made), move |writer, provenance| {
            staged.write(writer, provenance)
        })
        .await
    }

    pub async fn copy_report(
        &self,
        principal: &PrincipalRef,
        project: &Project,
        key: &ReportKey,
        copy: CopyTo<ReportKey>,
    ) -> Result<Plan, Faults> {
        let access = self.authorizer.authorize(principal, project, Permission::WriteReport)?;
        let (original, next) = block_in_place(|| {
            let (revision, document) = self.stored_report(&access, key, copy.revision_ref)?;
            let document = document.copied_as(copy.to_key.clone());
            let next =
                self.next_revision(&document, None, &document.encode()?, document.authored_digest())?;
            Ok::<_, Faults>((Stage::new(revision.revision_ref, revision.generation), next))
        })?;
        let (keys, made) = ((Kind::Report, key.as_str(), copy.to_key.as_str()), next.revision.revision_ref);
        self.save_copy(&access, keys, (original, made), move |writer, provenance| {
            next.save(writer, provenance)
        })
        .await
    }

    async fn save_copy(
        &self,
        access: &Authorized,
        (kind, from, to): (Kind, &str, &str),
        (original, made): (Stage, Digest),
        write: impl FnOnce(&Writer<'_>, &AuthoringProvenance) -> Result<(), Error> + Send + 'static,
    ) -> Result<Plan, Faults> {
        let (project, scope) = (access.project(), Scope::Project { project: access.project().clone() });
        let [source_artifact_id, destination_artifact_id] =
            [from, to].map(|key| format!("{project}/{}s/{key}", kind.as_str()));
        let mapping = ArtifactMapping {
            source_artifact_id,
            source_revision_ref: original.revision_ref,
            destination_artifact_id,
            destination_revision_ref: made,
        };
        let operation = Remap::new(OperationKind::Copy, scope.clone(), scope, vec![mapping])?
            .record(mint("derivation"), jiff::Timestamp::now().to_string());
        let plan_digest = Digest::of_json(&(original, made));
        let provenance = Actor::from(access.principal()).provenance(Surface::Api, plan_digest, plan_digest);
        let provenance =
            AuthoringProvenance { base: Some(original), copied_from: Some(from.into()), ..provenance };
        let written = self.write(access, move |writer| {
            write(writer, &provenance)?;
            writer.add_derivation(&operation.derivation_operation_id, &json::compact(&operation), "null")
        });
        match written.await {
            Err(Error::Conflict) => {
                let code = if kind == Kind::Flow {
                    Code::FlowHeadAlreadyExists
                } else {
                    Code::ReportHeadAlreadyExists
                };
                Err(Diagnostic::new(code, format!("{project} already has a {kind:?} `{to}`"))
                    .at("/toKey")
                    .help("choose another key")
                    .into())
            }
            written => Ok(written.map(|()| Plan {
                plan_digest,
                new_revision_ref: made,
                new_generation: 0,
                impact: Impact::default(),
            })?),
        }
    }
}
