//! Resolves declared types against their record closure, reporting what is wrong with either.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use super::{Field, Form, Number, NumberKind, Record, RecordDefinition, Shape, Type, TypeDefinitions};
use crate::units::Unit;
use crate::{Code, Diagnostic, Faults, Path, RecordKey};

const MAX_DEPTH: usize = 32;
/// Of one type, with every record written out. Shared records could otherwise double it at each level.
const MAX_SIZE: usize = 10_000;

static BUILT_IN: LazyLock<TypeDefinitions> = LazyLock::new(|| {
    serde_json::from_str(include_str!("built_in.json")).expect("the built-in records are valid")
});

/// The records of one interface.
pub struct Closure<'a> {
    /// `None` in a Flow without `typeDefinitions`, whose records are open.
    definitions: Option<HashMap<&'a RecordKey, (usize, &'a RecordDefinition)>>,
    /// `None` for a record that is faulty, or is being resolved.
    resolved: HashMap<&'a RecordKey, Option<Resolved>>,
    ancestors: Vec<&'a RecordKey>,
    is_built_in: bool,
}

#[derive(Clone)]
struct Resolved {
    form: Form,
    size: usize,
    depth: usize,
}

impl<'a> Closure<'a> {
    pub fn new(definitions: Option<&'a TypeDefinitions>, faults: &mut Faults) -> Self {
        let records = definitions.map_or(&[][..], |definitions| &definitions.records);
        let mut by_key = HashMap::new();
        for (index, record) in records.iter().enumerate() {
            if *by_key.entry(&record.record_key).or_insert((index, record)) != (index, record) {
                let message = format!("two records have the key `{}`", record.record_key);
                faults.push(
                    Diagnostic::new(Code::KeyConflict, message)
                        .at(format!("/typeDefinitions/records/{index}")),
                );
            }
        }
        let is_built_in = definitions.is_some_and(|definitions| std::ptr::eq(definitions, &*BUILT_IN));
        let mut closure = Self {
            definitions: definitions.map(|_| by_key),
            resolved: HashMap::new(),
            ancestors: Vec::new(),
            is_built_in,
        };
        for record in records {
            closure.record(&record.record_key, &Path::Root("/typeDefinitions"), faults);
        }
        closure
    }

    /// The shape of the port or field at `path`, whose members are `type` and `unit`.
    pub fn shape(
        &mut self,
        ty: &'a Type,
        unit: Option<&str>,
        nullable: bool,
        path: &Path<'_>,
        faults: &mut Faults,
    ) -> Option<Shape> {
        self.member(ty, unit, path, faults).map(|resolved| Shape { form: resolved.form, nullable })
    }

    fn member(
        &mut self,
        ty: &'a Type,
        unit: Option<&str>,
        path: &Path<'_>,
        faults: &mut Faults,
    ) -> Option<Resolved> {
        let parsed =
            unit.map(|unit| unit_of(ty, unit).map_err(|fault| fault.at(path.key("unit")))).transpose();
        let unit = faults.note(parsed);
        let resolved = self.form(ty, unit.clone().flatten(), &path.key("type"), faults)?;
        if resolved.depth > MAX_DEPTH || resolved.size > MAX_SIZE {
            faults.push(too_large().at(path.key("type")));
            return None;
        }
        unit.map(|_| resolved)
    }

    fn form(
        &mut self,
        ty: &'a Type,
        unit: Option<Unit>,
        path: &Path<'_>,
        faults: &mut Faults,
    ) -> Option<Resolved> {
        let number =
            |kind, unit| Form::Number(Arc::new(Number { kind, unit, arrives_as: kind, scale: None }));
        let within = |inner: Resolved, nullable, wrap: fn(Arc<Shape>) -> Form| Resolved {
            form: wrap(Arc::new(Shape { form: inner.form, nullable })),
            size: inner.size,
            depth: inner.depth + 1,
        };
        let form = match ty {
            Type::Boolean => Form::Boolean,
            Type::Int64 => number(NumberKind::Int64, unit),
            Type::Float64 => number(NumberKind::Float64, unit),
            Type::Decimal => number(NumberKind::Decimal, unit),
            Type::String => Form::String,
            Type::Date => Form::Date,
            Type::Time => Form::Time,
            Type::Datetime => Form::Datetime,
            Type::Duration => Form::Duration,
            Type::Artifact => Form::Artifact,
            Type::Enum { values } if HashSet::<&String>::from_iter(values).len() < values.len() => {
                faults.push(
                    Diagnostic::new(Code::SchemaInvalid, "an enum repeats a value").at(path.key("values")),
                );
                return None;
            }
            Type::Enum { values } => Form::Enum(values.as_slice().into()),
            Type::Evidence => return built_in("evidence"),
            Type::Trace => return built_in("trace"),
            Type::Record { record_key } => return self.record(record_key, path, faults),
            Type::Table { record_key } => {
                return Some(within(self.record(record_key, path, faults)?, false, Form::Table));
            }
            Type::List { item, item_nullable } => {
                let item = self.form(item, unit, &path.key("item"), faults)?;
                return Some(within(item, *item_nullable == Some(true), Form::List));
            }
        };
        Some(Resolved { form, size: 1, depth: 0 })
    }

    fn record(&mut self, key: &'a RecordKey, used_at: &Path<'_>, faults: &mut Faults) -> Option<Resolved> {
        let Some(definitions) = &self.definitions else {
            return Some(Resolved { form: Form::OpenRecord, size: 1, depth: 1 });
        };
        let fault = if self.ancestors.contains(&key) {
            Diagnostic::new(Code::SchemaInvalid, format!("the record `{key}` contains itself"))
        } else if let Some(resolved) = self.resolved.get(key) {
            return resolved.clone();
        } else if self.ancestors.len() > MAX_DEPTH {
            too_large()
        } else if let Some(&(index, definition)) = definitions.get(key) {
            self.ancestors.push(key);
            let resolved =
                self.define(definition, &Path::Root("/typeDefinitions/records").index(index), faults);
            self.ancestors.pop();
            self.resolved.insert(key, resolved.clone());
            return resolved;
        } else {
            Diagnostic::new(Code::TargetNotFound, format!("`typeDefinitions` has no record `{key}`"))
                .suggest(key.as_str(), definitions.keys().map(|key| key.as_str()))
        };
        faults.push(fault.at(used_at.key("recordKey")));
        None
    }

    fn define(
        &mut self,
        definition: &'a RecordDefinition,
        path: &Path<'_>,
        faults: &mut Faults,
    ) -> Option<Resolved> {
        let (mut fields, mut names, mut size, mut depth) = (Vec::new(), HashSet::new(), 1, 0);
        let list = path.key("fields");
        for (index, field) in definition.fields.iter().enumerate() {
            let (key, at) = (field.field_key.as_str(), list.index(index));
            let symbol = field.symbol.as_deref().filter(|symbol| *symbol != key);
            if let Some(name) = [key].into_iter().chain(symbol).find(|name| !names.insert(*name)) {
                faults.push(
                    Diagnostic::new(Code::KeyConflict, format!("two fields are named `{name}`")).at(at),
                );
            } else if let Some(resolved) = self.member(&field.ty, field.unit.as_deref(), &at, faults) {
                (size, depth) = (size + resolved.size, depth.max(resolved.depth));
                let shape = Shape { form: resolved.form, nullable: field.nullable };
                fields.push(Field {
                    key: field.field_key.clone(),
                    symbol: field.symbol.clone(),
                    shape,
                    required: field.required,
                });
            }
        }
        faults.note(check_row_key(definition).map_err(|fault| fault.at(path.key("rowKeyField"))))?;
        (fields.len() == definition.fields.len()).then(|| {
            fields.sort_by(|a, b| a.key.cmp(&b.key));
            let name = format!("{}{}", if self.is_built_in { "" } else { "record " }, definition.record_key);
            let record = Record {
                name,
                is_built_in: self.is_built_in,
                fields,
                row_key: definition.row_key_field.clone(),
            };
            Resolved { form: Form::Record(Arc::new(record)), size, depth: depth + 1 }
        })
    }
}

fn built_in(key: &str) -> Option<Resolved> {
    static CLOSURE: LazyLock<Closure<'static>> =
        LazyLock::new(|| Closure::new(Some(&BUILT_IN), &mut Faults::default()));
    CLOSURE.resolved.iter().find(|(known, _)| known.as_str() == key)?.1.clone()
}

fn too_large() -> Diagnostic {
    let message =
        format!("a type may nest {MAX_DEPTH} deep and have {MAX_SIZE} fields in all, and this one has more");
    Diagnostic::new(Code::ResourceLimit, message)
}

/// The unit of a list is the unit of its items.
fn unit_of(ty: &Type, unit: &str) -> Result<Unit, Diagnostic> {
    match ty {
        Type::List { item, .. } => unit_of(item, unit),
        Type::Int64 | Type::Float64 | Type::Decimal => unit.parse(),
        other => Err(Diagnostic::new(
            Code::UnitIncompatible,
            format!("only numbers have units, and this is {other}"),
        )
        .help("remove the unit, or put it on the record's fields")),
    }
}

fn check_row_key(definition: &RecordDefinition) -> Result<(), Diagnostic> {
    let Some(key) = &definition.row_key_field else { return Ok(()) };
    let is_usable = definition.fields.iter().find(|field| field.field_key == *key).is_some_and(|field| {
        field.required
            && !field.nullable
            && matches!(field.ty, Type::String | Type::Int64 | Type::Enum { .. })
    });
    let message =
        || format!("the row key `{key}` must be a required string, int64 or enum field that is never null");
    is_usable.then_some(()).ok_or_else(|| Diagnostic::new(Code::SchemaInvalid, message()))
}
