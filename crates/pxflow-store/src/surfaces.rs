//! A Project's App Surfaces.

use pxflow_core::surface::AppSurfaceDescriptor;
use pxflow_core::{SurfaceKey, json};

use crate::sql::cells;
use crate::{Reader, Result, Writer};

impl Reader<'_> {
    pub fn app_surfaces(&self, after: &str, limit: u32) -> Result<Vec<AppSurfaceDescriptor>> {
        let query = "SELECT descriptor FROM app_surfaces WHERE project = $1 AND surface_key > $2
                     ORDER BY surface_key LIMIT $3";
        self.sql.query(query, cells![self.access, after, limit])?.iter_mut().map(|row| row.json()).collect()
    }

    pub fn app_surface(&self, key: &SurfaceKey) -> Result<Option<AppSurfaceDescriptor>> {
        let query = "SELECT descriptor FROM app_surfaces WHERE project = $1 AND surface_key = $2";
        self.sql.first(query, cells![self.access, key.as_str()])?.map(|mut row| row.json()).transpose()
    }
}

impl Writer<'_> {
    pub fn save_app_surface(&self, descriptor: &AppSurfaceDescriptor, now: i64) -> Result<()> {
        let (key, by) = (&descriptor.surface_key, self.access.principal());
        self.sql.perform(
            "INSERT INTO app_surfaces (project, surface_key, descriptor, saved_by, saved_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (project, surface_key) DO UPDATE
             SET descriptor = excluded.descriptor, saved_by = excluded.saved_by, saved_at = excluded.saved_at",
            cells![self.access, key.as_str(), json::compact(descriptor), by.as_str(), now],
        )?;
        let flow = descriptor.target();
        let detail = serde_json::json!({"surfaceKey": key, "flowKey": flow.flow_key, "revisionRef": flow.revision_ref});
        self.audit("app.save", &detail)
    }

    /// Returns whether there was one.
    pub fn remove_app_surface(&self, key: &SurfaceKey) -> Result<bool> {
        let statement = "DELETE FROM app_surfaces WHERE project = $1 AND surface_key = $2";
        match self.sql.execute(statement, cells![self.access, key.as_str()])? {
            0 => Ok(false),
            _ => self.audit("app.remove", key).map(|()| true),
        }
    }
}
