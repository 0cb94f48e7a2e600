//! What each person last put in a Flow's form.

use std::collections::BTreeMap;

use pxflow_core::flow::{KeyKind, Renames};
use pxflow_core::{FlowKey, PortKey, json};
use serde_json::Value;

use crate::sql::cells;
use crate::{Reader, Result, Writer};

const PUT: &str = "INSERT INTO input_drafts VALUES ($1, $2, $3, $4)
                   ON CONFLICT (project, flow_key, principal) DO UPDATE SET inputs = excluded.inputs";

impl Reader<'_> {
    pub fn input_draft(&self, key: &FlowKey) -> Result<BTreeMap<PortKey, Value>> {
        let query = "SELECT inputs FROM input_drafts WHERE project = $1 AND flow_key = $2 AND principal = $3";
        let row =
            self.sql.first(query, cells![self.access, key.as_str(), self.access.principal().as_str()])?;
        row.map_or(Ok(BTreeMap::new()), |mut row| row.json())
    }
}

impl Writer<'_> {
    pub fn set_input_draft(&self, key: &FlowKey, inputs: &BTreeMap<PortKey, Value>) -> Result<()> {
        self.sql.perform(
            PUT,
            cells![self.access, key.as_str(), self.access.principal().as_str(), json::compact(inputs)],
        )
    }

    /// Everyone's.
    pub fn rename_in_drafts(&self, key: &FlowKey, renames: &Renames) -> Result<()> {
        let query = "SELECT principal, inputs FROM input_drafts WHERE project = $1 AND flow_key = $2";
        for mut row in self.sql.query(query, cells![self.access, key.as_str()])? {
            let (principal, mut inputs): (_, BTreeMap<PortKey, Value>) = (row.text()?, row.json()?);
            renames.followed(KeyKind::FlowInput, &mut inputs);
            self.sql.perform(PUT, cells![self.access, key.as_str(), principal, json::compact(&inputs)])?;
        }
        Ok(())
    }
}
