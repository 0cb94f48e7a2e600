//! The immutable versions of a Project's Functions.

use pxflow_core::change::{AuthoringProvenance, FunctionVersion, Listing};
use pxflow_core::function::{FunctionDescriptor, FunctionSource, Language, ProjectFunction};
use pxflow_core::{Digest, FunctionKey, json};
use serde::Deserialize;

use crate::sql::{Row, cells};
use crate::{Error, Object, Reader, Result, Writer};

impl Reader<'_> {
    pub fn function(&self, version_ref: Digest) -> Result<Option<ProjectFunction>> {
        #[derive(Deserialize)]
        struct Version {
            descriptor: FunctionDescriptor,
            source: FunctionSource,
        }
        let Some(origins) = self.function_origins(version_ref)? else { return Ok(None) };
        let Version { descriptor, source } = self.json_object(version_ref)?;
        Ok(Some(ProjectFunction { descriptor, source, origins, needs: Vec::new() }))
    }

    pub fn function_origins(&self, version_ref: Digest) -> Result<Option<serde_json::Value>> {
        let query = "SELECT origins FROM function_versions WHERE project = $1 AND version_ref = $2";
        self.sql.first(query, cells![self.access, version_ref])?.map(|mut row| row.json()).transpose()
    }

    pub fn has_function(&self, key: &str) -> Result<bool> {
        let query = "SELECT 1 FROM function_versions WHERE project = $1 AND function_key = $2 LIMIT 1";
        Ok(self.sql.first(query, cells![self.access, key])?.is_some())
    }

    /// The text of the module that a command brought it in.
    pub fn function_module(&self, version_ref: Digest) -> Result<Option<String>> {
        let query = "SELECT module FROM function_versions WHERE project = $1 AND version_ref = $2 AND module IS NOT NULL";
        self.sql.first(query, cells![self.access, version_ref])?.map(|mut row| row.json()).transpose()
    }

    /// Newest first.
    pub fn function_versions(&self, key: &FunctionKey, limit: u32) -> Result<Vec<FunctionVersion>> {
        let query = "SELECT version_ref, version, created_at, provenance FROM function_versions
                     WHERE project = $1 AND function_key = $2 ORDER BY created_at DESC LIMIT $3";
        let version = |mut row: Row| {
            Ok(FunctionVersion {
                version_ref: row.parsed()?,
                version: row.optional(Row::text)?,
                saved_at_micros: row.integer()?,
                provenance: row.optional(Row::json)?,
            })
        };
        self.sql.query(query, cells![self.access, key.as_str(), limit])?.into_iter().map(version).collect()
    }

    /// What an explicit version was saved as.
    pub fn named_version(&self, key: &FunctionKey, version: &str) -> Result<Option<Digest>> {
        let query = "SELECT version_ref FROM function_versions WHERE project = $1 AND function_key = $2 AND version = $3";
        self.sql
            .first(query, cells![self.access, key.as_str(), version])?
            .map(|mut row| row.parsed())
            .transpose()
    }
}

impl Writer<'_> {
    /// `version` holds the Function's `version_bytes`. It becomes the current one. Saving it again only moves its origins.
    pub fn save_function(
        &self,
        function: &ProjectFunction,
        version: &Object,
        provenance: &AuthoringProvenance,
    ) -> Result<()> {
        let FunctionDescriptor { function_key, version: name, .. } = &function.descriptor;
        let named = name.as_deref().map(|name| self.named_version(function_key, name)).transpose()?.flatten();
        if named.is_some_and(|named| named != version.digest) {
            return Err(Error::Conflict);
        }
        self.sql.execute(
            "INSERT INTO function_versions (project, version_ref, function_key, version, origins, created_at, provenance)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (project, version_ref) DO UPDATE SET origins = excluded.origins",
            cells![
                self.access,
                self.keep(version)?,
                function_key.as_str(),
                name.as_deref(),
                json::compact(&function.origins),
                self.sql.now(),
                json::compact(provenance)
            ],
        )?;
        match function.source.language {
            Language::Constant => Ok(()),
            Language::Python => self.list(&Listing::of_function(&function.descriptor, version.digest)),
        }
    }

    /// For a version that a command has brought, once it is saved.
    pub fn set_function_module(
        &self,
        key: &FunctionKey,
        version_ref: Digest,
        module: &str,
        provenance: &AuthoringProvenance,
    ) -> Result<()> {
        let statement = "UPDATE function_versions SET module = $3 WHERE project = $1 AND version_ref = $2";
        self.sql.perform(statement, cells![self.access, version_ref, json::compact(&module)])?;
        self.audit(
            "function.save",
            &serde_json::json!({"functionKey": key, "versionRef": version_ref, "provenance": provenance}),
        )
    }
}
