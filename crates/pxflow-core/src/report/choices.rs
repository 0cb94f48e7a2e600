//! What in a Report each port of a connected Flow could be mapped to.

use schemars::JsonSchema;
use serde::Serialize;

use super::*;
use crate::port::{Contract, Interface};
use crate::types::{FieldDefinition, Type, TypeDefinitions};
use crate::{PortKey, TableKey};

/// Of a longer table, single cells are not offered.
const MAX_ROWS_BY_CELL: usize = 20;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{M}Choices")]
pub struct Choices<M> {
    pub port_key: PortKey,
    pub required: bool,
    /// How a value or a slot would be declared that is made for it.
    pub declared: Declared,
    /// Those that fit its type and unit.
    pub choices: Vec<M>,
}

impl Declared {
    /// The fields of a table's rows, and the one that is its row key.
    fn columns(&self) -> Option<(&[FieldDefinition], Option<&crate::FieldKey>)> {
        let Type::Table { record_key } = &self.ty else { return None };
        self.record(record_key).map(|record| (&record.fields[..], record.row_key_field.as_ref()))
    }

    fn of_port(port: &Contract, definitions: Option<&TypeDefinitions>) -> Self {
        let (port, mut reached) = (&port.port, TypeDefinitions::default());
        let mut pending = vec![&port.ty];
        while let Some(ty) = pending.pop() {
            match ty {
                Type::List { item, .. } => pending.push(item),
                Type::Record { record_key } | Type::Table { record_key } => {
                    let mut known = definitions.into_iter().flat_map(|it| &it.records);
                    if let Some(record) = known.find(|it| it.record_key == *record_key)
                        && !reached.records.contains(record)
                    {
                        pending.extend(record.fields.iter().map(|field| &field.ty));
                        reached.records.push(record.clone());
                    }
                }
                _ => {}
            }
        }
        Self {
            label: port.description.clone().filter(|text| !text.is_empty()),
            symbol: port.symbol.clone(),
            ty: port.ty.clone(),
            unit: port.unit.clone(),
            nullable: port.nullable == Some(true),
            type_definitions: reached,
            significant_figures: None,
        }
    }
}

fn namesake<'a>(field: &FieldDefinition, others: &'a [FieldDefinition]) -> Option<&'a FieldDefinition> {
    let by_key = || others.iter().find(|other| other.field_key == field.field_key);
    others.iter().find(|other| other.name() == field.name()).or_else(by_key)
}

/// Whole, where its columns have the names of the input's fields; and column by column, and cell by cell.
fn table_sources(key: &TableKey, table: &Authored, input: &Declared) -> Vec<Source> {
    let Some((columns, Some(row_key))) = table.declared.columns() else { return Vec::new() };
    let pairs = input.columns().into_iter().flat_map(|(fields, _)| fields).filter_map(|field| {
        let source_field_key = namesake(field, columns)?.field_key.clone();
        Some(InputField { source_field_key, input_field_key: field.field_key.clone() })
    });
    let (mut keys, fields): (Vec<_>, _) = pairs.partition(|pair| pair.source_field_key == *row_key);
    let whole = Source::ReportTable { table_key: key.clone(), row_keys: None, row_key: keys.pop(), fields };
    let mut sources = Vec::from_iter(input.columns().map(|_| whole));
    let rows = Some(table.rows()).filter(|rows| rows.len() <= MAX_ROWS_BY_CELL).unwrap_or_default();
    for field_key in columns.iter().map(|column| &column.field_key) {
        let (table_key, field_key) = (|| key.clone(), || field_key.clone());
        sources.push(Source::ReportTableColumn {
            table_key: table_key(),
            row_keys: None,
            field_key: field_key(),
        });
        sources.extend(rows.iter().filter_map(|row| row[row_key.as_str()].as_str()).map(|row| {
            Source::ReportTableCell { table_key: table_key(), row_key: row.into(), field_key: field_key() }
        }));
    }
    sources
}

fn table_target(key: &TableKey, table: &Declared, result: &Declared) -> Option<Target> {
    let ((columns, row_key), (given, _)) = (table.columns()?, result.columns()?);
    let pairs = columns.iter().filter_map(|column| {
        let result_field_key = Some(namesake(column, given)?.field_key.clone());
        Some(ResultField { result_field_key, target_field_key: column.field_key.clone() })
    });
    let (mut keys, fields): (Vec<_>, _) = pairs.partition(|pair| Some(&pair.target_field_key) == row_key);
    Some(Target::ReportTableResult { table_key: key.clone(), row_key: keys.pop()?, fields })
}

fn each<M>(
    ports: &[Contract],
    definitions: Option<&TypeDefinitions>,
    fitting: impl Fn(&Contract, &Declared) -> Vec<M>,
) -> Vec<Choices<M>> {
    let of = |port: &Contract| {
        let declared = Declared::of_port(port, definitions);
        let choices = fitting(port, &declared);
        Choices { port_key: port.port.port_key.clone(), required: port.required, declared, choices }
    };
    ports.iter().map(of).collect()
}

impl ReportDocument {
    fn item_blocks(&self) -> impl Iterator<Item = Block> {
        self.items().flat_map(|item| item.block())
    }

    pub fn source_choices(
        &self,
        flow: &Interface,
        definitions: Option<&TypeDefinitions>,
    ) -> Vec<Choices<Source>> {
        each(&flow.inputs, definitions, |port, input| {
            let all = self.item_blocks().flat_map(|block| match block {
                Block::Value { attrs } => vec![Source::ReportValue { at: attrs }],
                Block::Attachment { attrs } => vec![Source::ReportAttachment { name: attrs }],
                Block::Table { attrs } => {
                    table_sources(&attrs.table_key, &self.tables[&attrs.table_key], input)
                }
                _ => Vec::new(),
            });
            let fits = |source: &Source| {
                self.read_source(source)
                    .and_then(|(shape, _)| shape.fitted("", port.valid_shape()?, ""))
                    .is_ok()
            };
            all.filter(fits).collect()
        })
    }

    pub fn target_choices(
        &self,
        flow: &Interface,
        definitions: Option<&TypeDefinitions>,
    ) -> Vec<Choices<Target>> {
        each(&flow.results, definitions, |port, result| {
            let all = self.item_blocks().filter_map(|block| match block {
                Block::ResultSlot { attrs } => Some(Target::ReportResultSlot { at: attrs }),
                Block::ArtifactSlot { attrs } => Some(Target::ReportArtifactSlot { at: attrs }),
                Block::ResultTable { attrs } => {
                    table_target(&attrs.table_key, &self.result_tables[&attrs.table_key].declared, result)
                }
                _ => None,
            });
            all.filter(|target| outlets::shape_for(self, port, target).is_ok()).collect()
        })
    }
}
