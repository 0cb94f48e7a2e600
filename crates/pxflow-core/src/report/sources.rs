//! From a Report's values, tables and attachments to the inputs of a Run.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::declared::canonical;
use super::{Authored, Connection, InputMapping, Item, ReportDocument, Source};
use crate::json::{self, Json};
use crate::port::Ports;
use crate::run::Inputs;
use crate::types::{Form, Shape};
use crate::value::Author;
use crate::{Code, Diagnostic, Digest, Faults, FieldKey, Hasher, TableKey};

const MISSING: Code = Code::ReportMappingSourceNotFound;

impl Authored {
    pub fn rows(&self) -> &[Value] {
        self.value.as_array().map_or(&[], Vec::as_slice)
    }

    /// Where the rows with these keys are.
    pub(super) fn positions<'k>(
        &self,
        table: &TableKey,
        row_key: &FieldKey,
        keys: impl ExactSizeIterator<Item = &'k str>,
    ) -> Result<Vec<usize>, Diagnostic> {
        let known = || self.rows().iter().map(|row| row[row_key.as_str()].as_str().unwrap_or_default());
        let index: Option<HashMap<_, _>> = (keys.len() > 8).then(|| known().zip(0..).collect());
        let find = |key: &str| {
            let found = index
                .as_ref()
                .map_or_else(|| known().position(|it| it == key), |index| index.get(key).copied());
            found.ok_or_else(|| {
                let message =
                    format!("the table `{table}` has no row {:?}", crate::diagnostic::shortened(key));
                Diagnostic::new(Code::ReportTableRowKeyInvalid, message).suggest(key, known())
            })
        };
        keys.map(find).collect()
    }
}

impl ReportDocument {
    pub(super) fn missing(&self, item: &Item, code: Code) -> Diagnostic {
        Diagnostic::new(code, format!("the Report `{}` has no {item}", self.key()))
    }

    /// What a source holds now, in the Report's units.
    pub fn read_source(&self, source: &Source) -> Result<(Shape, Arc<Value>), Faults> {
        let missing = || self.missing(&source.item(), MISSING);
        let (table_key, keys) = match source {
            Source::ReportValue { at } => {
                let authored = self.values.get(&at.place()).ok_or_else(missing)?;
                return Ok((authored.declared.shape()?, authored.value.clone()));
            }
            Source::ReportAttachment { name } => {
                let src = self.attachments.get(&name.attachment_key).ok_or_else(missing)?.file.src;
                return Ok((Shape { form: Form::Artifact, nullable: false }, json::to_value(&src).into()));
            }
            Source::ReportTableCell { table_key, row_key, .. } => {
                (table_key, Some(std::slice::from_ref(row_key)))
            }
            Source::ReportTableColumn { table_key, row_keys, .. }
            | Source::ReportTable { table_key, row_keys, .. } => (table_key, row_keys.as_deref()),
        };
        let (table, name) = (self.tables.get(table_key).ok_or_else(missing)?, table_key.as_str());
        let (record, key_field) = table.declared.row(name)?;
        let rows: Vec<_> = match keys {
            None => table.rows().iter().collect(),
            Some(keys) => {
                let positions = table.positions(table_key, &key_field, keys.iter().map(String::as_str))?;
                if positions.iter().collect::<std::collections::HashSet<_>>().len() < positions.len() {
                    return Err(Diagnostic::new(
                        Code::ReportTableRowKeyInvalid,
                        format!("a row of `{name}` is selected twice"),
                    )
                    .into());
                }
                positions.into_iter().map(|position| &table.rows()[position]).collect()
            }
        };
        let cell = |key: &FieldKey| {
            let field = record.field(key, name, MISSING)?;
            Ok::<_, Diagnostic>(Shape {
                nullable: field.shape.nullable || !field.required,
                ..field.shape.clone()
            })
        };
        let many =
            |form: fn(Arc<Shape>) -> Form, item: Shape| Shape { form: form(item.into()), nullable: false };
        let (shape, value) = match source {
            Source::ReportTableCell { field_key, .. } => {
                (cell(field_key)?, rows[0][field_key.as_str()].clone())
            }
            Source::ReportTableColumn { field_key, .. } => (
                many(Form::List, cell(field_key)?),
                rows.iter().map(|row| row[field_key.as_str()].clone()).collect(),
            ),
            Source::ReportTable { row_key, fields, .. } => {
                if let Some(other) = row_key.as_ref().filter(|pair| pair.source_field_key != key_field) {
                    let message =
                        format!("the row key of `{name}` is `{key_field}`, not `{}`", other.source_field_key);
                    return Err(Diagnostic::new(Code::ReportTableRowKeyInvalid, message).into());
                }
                let pairs = || row_key.iter().chain(fields);
                let renamed = pairs().map(|pair| {
                    Ok(record.field(&pair.source_field_key, name, MISSING)?.renamed(&pair.input_field_key))
                });
                let key = row_key.as_ref().map(|pair| pair.input_field_key.clone());
                let shape = Shape::of_record(name, renamed.collect::<Result<_, Diagnostic>>()?, key)?;
                let row = |row: &&Value| -> Value {
                    pairs()
                        .filter_map(|pair| {
                            Some((
                                pair.input_field_key.as_str(),
                                row.get(pair.source_field_key.as_str())?.clone(),
                            ))
                        })
                        .collect()
                };
                (many(Form::Table, shape), rows.iter().map(row).collect())
            }
            Source::ReportValue { .. } | Source::ReportAttachment { .. } => {
                unreachable!("they are read above")
            }
        };
        Ok((shape, value.into()))
    }

    /// It changes with any value that the connection reads, and needs no Flow to work out.
    pub fn sources_digest(&self, connection: &Connection) -> Digest {
        let mut hasher = Hasher::default();
        for InputMapping { port_key, source, .. } in &connection.input_mappings {
            let owner = match source.item() {
                Item::Value(key) => self.values.get(&key),
                Item::Table(key) => self.tables.get(&key),
                _ => None,
            };
            let value = self.read_source(source).ok().map(|(_, value)| value);
            hasher
                .update(json::compact(&(port_key, owner.map(|it| it.declared.meaning()), value)).as_bytes());
        }
        hasher.finish()
    }

    /// The connection's sources, converted for the Flow's `ports`, as a JSON object. Some ports may be left out.
    pub fn mapped_inputs(&self, connection: &Connection, ports: &Ports) -> Result<Value, Faults> {
        let (mut inputs, mut faults) = (serde_json::Map::new(), Faults::default());
        for InputMapping { mapping_key, port_key, source } in &connection.input_mappings {
            let convert = || {
                let position = ports.position(port_key.as_str());
                let contract = &ports
                    [position.ok_or_else(|| ports.not_found("the Flow has no input", port_key.as_str()))?];
                let ((shape, value), name) = (self.read_source(source)?, source.item().name());
                let fitted = shape.fitted(&name, contract.valid_shape()?, contract.port.name())?;
                canonical(&value, &fitted, Author::Program, &name)
            };
            let converted =
                convert().map_err(|faults: Faults| faults.map(|fault| connection.blame(mapping_key, fault)));
            inputs.extend(faults.note(converted).map(|value| (port_key.to_string(), value)));
        }
        faults.or(inputs.into())
    }

    /// For one Run, which needs every required input mapped.
    pub fn inputs(&self, connection: &Connection, ports: &Ports) -> Result<Inputs, Faults> {
        Inputs::from_values(ports, &Json::of(&self.mapped_inputs(connection, ports)?)).map_err(|faults| {
            faults.map(|fault| match fault.code {
                Code::RequiredInputUnbound => fault
                    .help(format!("bind a value to it in the connection `{}`", connection.connection_key)),
                _ => fault,
            })
        })
    }
}
