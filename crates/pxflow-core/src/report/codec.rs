//! Reads and writes `.pxreport` V1.

use std::sync::Arc;

use super::body::BODY_VERSION;
use super::declared::canonical;
use super::{Item, ReportDocument, Shown};
use crate::flow::MAX_DOCUMENT_BYTES;
use crate::json::{self, Json};
use crate::types::{Field, Form, Shape};
use crate::value::Author;
use crate::{Code, Diagnostic, Faults};

impl ReportDocument {
    /// Whether the JSON means to be a Report, of whatever version.
    pub fn is_meant(tree: &Json<'_>) -> bool {
        ["flowConnectionsSchemaVersion", "bodyDocument"].iter().any(|member| tree.get(member).is_some())
    }

    /// Checks all that the document can show by itself, which leaves out the ports of its Flows.
    pub fn decode(bytes: &[u8]) -> Result<Self, Faults> {
        check_size(bytes)?;
        Self::from_tree(&Json::parse(bytes)?)
    }

    pub fn from_tree(tree: &Json<'_>) -> Result<Self, Faults> {
        check_versions(tree)?;
        json::from_tree::<Self>(tree)?.normalized()
    }

    /// The canonical bytes. Their digest is the `revisionRef`.
    pub fn encode(&self) -> Result<Vec<u8>, Diagnostic> {
        let bytes = json::readable(self);
        check_size(&bytes).map(|()| bytes)
    }

    /// For a document from outside: checks every value, and writes it in canonical form.
    pub fn normalized(mut self) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        for (key, table) in &self.tables {
            faults.note(
                table.declared.row(key.as_str()).map_err(|faults| faults.under(format!("/tables/{key}"))),
            );
        }
        let values = self.values.iter_mut().map(|(key, it)| ("values", key.as_str(), it));
        for (member, key, authored) in
            values.chain(self.tables.iter_mut().map(|(key, it)| ("tables", key.as_str(), it)))
        {
            let read = authored.declared.read(&authored.value, Author::Program, key);
            faults.note(
                read.map(|value| authored.value = value)
                    .map_err(|faults| faults.under(format!("/{member}/{key}"))),
            );
        }
        for (key, slot) in &mut self.result_slots {
            let read =
                slot.declared.shape().and_then(|shape| normalize(&mut slot.results, &shape, key.as_str()));
            faults.note(read.map_err(|faults| faults.under(format!("/resultSlots/{key}"))));
        }
        for (key, table) in &mut self.result_tables {
            let read = table.declared.row(key.as_str()).and_then(|(row, row_key)| {
                // A column that nothing is mapped to is empty.
                let fields =
                    row.fields.iter().map(|field| Field { required: field.key == row_key, ..field.clone() });
                let row = Shape::of_record(key.as_str(), fields.collect(), Some(row_key.clone()))?;
                normalize(
                    &mut table.results,
                    &Shape { form: Form::Table(row.into()), nullable: false },
                    key.as_str(),
                )
            });
            faults.note(read.map_err(|faults| faults.under(format!("/resultTables/{key}"))));
        }
        for item in self.items().filter(|item| matches!(item, Item::ResultSlot(_) | Item::ArtifactSlot(_))) {
            let (results, is_file) =
                (self.results(&item).unwrap_or_default(), matches!(item, Item::ArtifactSlot(_)));
            if results.len() > 1 || results.iter().any(|shown| is_file && shown.file().is_none()) {
                faults.push(Diagnostic::new(
                    Code::SchemaInvalid,
                    format!("the {item} does not hold one result of its kind"),
                ));
            }
        }
        self.flow_connections.iter_mut().for_each(super::Connection::sort);
        faults.note(self.check());
        faults.or(self)
    }
}

fn normalize(results: &mut [Shown], shape: &Shape, name: &str) -> Result<(), Faults> {
    results.iter_mut().try_for_each(|shown| {
        canonical(&shown.value, shape, Author::Program, name).map(|value| shown.value = Arc::new(value))
    })
}

fn check_size(bytes: &[u8]) -> Result<(), Diagnostic> {
    let message = || format!("a Report may be {} MiB, and this is larger", MAX_DOCUMENT_BYTES >> 20);
    (bytes.len() <= MAX_DOCUMENT_BYTES)
        .then_some(())
        .ok_or_else(|| Diagnostic::new(Code::ResourceLimit, message()))
}

/// Versions come before every other check, so that nobody is told to delete a newer release's members.
fn check_versions(tree: &Json<'_>) -> Result<(), Diagnostic> {
    let body = tree.get("bodyDocument").and_then(|body| body.get("schemaVersion"));
    let versions = [
        ("schemaVersion", tree.get("schemaVersion"), Json::Int(1)),
        ("flowConnectionsSchemaVersion", tree.get("flowConnectionsSchemaVersion"), Json::Int(1)),
    ];
    let of_body =
        body.map(|found| ("bodyDocument/schemaVersion", Some(found), Json::Text(BODY_VERSION.into())));
    let unknown = versions.into_iter().chain(of_body).find(|(_, found, known)| *found != Some(known));
    unknown.filter(|_| matches!(tree, Json::Object(_))).map_or(Ok(()), |(member, found, known)| {
        Err(crate::flow::unsupported(&format!("`{member}`"), found, &[known]).at(format!("/{member}")))
    })
}
