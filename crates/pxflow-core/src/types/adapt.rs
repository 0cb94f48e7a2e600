//! Decides whether a source can feed a port, and how its values must change on the way.

use std::sync::Arc;

use super::{Field, Form, Number, NumberKind, Record, Shape};
use crate::{Code, Diagnostic, Faults};

impl Shape {
    /// The shape to read this one's values through so that they fit `target`, or `None` if they fit as
    /// they are. The names are for messages.
    pub fn adapter(
        &self,
        source_name: &str,
        target: &Self,
        target_name: &str,
    ) -> Result<Option<Self>, Faults> {
        if self == target {
            return Ok(None);
        }
        let mut binding = Binding {
            source_name,
            target_name,
            field: String::new(),
            changes: false,
            faults: Faults::default(),
        };
        let adapted = binding.shape(self, target);
        binding.faults.or(binding.changes.then_some(adapted))
    }
}

struct Binding<'a> {
    source_name: &'a str,
    target_name: &'a str,
    /// The field being compared, such as `.section.depth`.
    field: String,
    changes: bool,
    faults: Faults,
}

impl Binding<'_> {
    fn mismatch(&self, code: Code, source: &str, target: &str) -> Diagnostic {
        let Self { source_name, target_name, field, .. } = self;
        Diagnostic::new(code, format!("`{source_name}{field}` {source}, but `{target_name}{field}` {target}"))
    }

    fn shape(&mut self, source: &Shape, target: &Shape) -> Shape {
        if source.nullable && !target.nullable {
            self.faults.push(self.mismatch(Code::TypeIncompatible, "may be null", "needs a value"));
        }
        let form = self.form(&source.form, &target.form).unwrap_or_else(|| {
            let (found, expected) = (source.form.to_string(), target.form.to_string());
            let fault =
                self.mismatch(Code::TypeIncompatible, &format!("is {found}"), &format!("expects {expected}"));
            self.faults.push(fault.param("found", found).param("expected", expected));
            target.form.clone()
        });
        Shape { form, nullable: target.nullable }
    }

    fn form(&mut self, source: &Form, target: &Form) -> Option<Form> {
        match (source, target) {
            (Form::Number(source), Form::Number(target)) => return self.number(source, target),
            (Form::Record(source), Form::Record(target)) if !source.is_built_in && !target.is_built_in => {
                return Some(self.record(source, target));
            }
            (Form::List(from) | Form::Table(from), Form::List(item)) => {
                return Some(Form::List(Arc::new(self.shape(from, item))));
            }
            (Form::List(from) | Form::Table(from), Form::Table(row)) => {
                // Rows that were not already told apart by this key must be checked.
                self.changes |= matches!(source, Form::List(_)) || from.row_key() != row.row_key();
                return Some(Form::Table(Arc::new(self.shape(from, row))));
            }
            (Form::Enum(source), Form::Enum(target)) if source.iter().all(|value| target.contains(value)) => {
            }
            (Form::Enum(_), Form::String) | (Form::Record(_), Form::OpenRecord) => {}
            (Form::OpenRecord, Form::Record(_)) => self.changes = true,
            _ if source == target => {}
            _ => return None,
        }
        Some(target.clone())
    }

    fn number(&mut self, source: &Number, target: &Number) -> Option<Form> {
        if source.kind != target.kind && source.kind != NumberKind::Int64 {
            return None;
        }
        let scale = match (&source.unit, &target.unit) {
            (None, None) => Ok(None),
            (Some(source), Some(target)) => source.scale_to(target),
            _ => Err("declare a unit on both sides, with `1` for a ratio".into()),
        };
        let scale = scale.unwrap_or_else(|help| {
            let found = source.unit.as_ref().map_or("has no unit".into(), |unit| format!("is in {unit}"));
            let expected =
                target.unit.as_ref().map_or("expects no unit".into(), |unit| format!("expects {unit}"));
            let [from, to] = [source, target].map(|number| number.unit.as_ref().map(ToString::to_string));
            let fault = self.mismatch(Code::UnitIncompatible, &found, &expected);
            self.faults.push(fault.param("found", from).param("expected", to).help(help));
            None
        });
        self.changes |= scale.is_some() || source.kind != target.kind;
        Some(Form::Number(Arc::new(Number { arrives_as: source.kind, scale, ..target.clone() })))
    }

    fn record(&mut self, source: &Record, target: &Record) -> Form {
        for extra in source.fields.iter().filter(|field| target.position(field.key.as_str()).is_none()) {
            self.faults.push(self.mismatch(
                Code::TypeIncompatible,
                &format!("has a field `{}`", extra.key),
                "does not",
            ));
        }
        let mut fields = Vec::new();
        for field in &target.fields {
            let from = source.position(field.key.as_str()).map(|position| &source.fields[position]);
            if field.required && !from.is_some_and(|from| from.required) {
                let lacks = format!(
                    "{} the field `{}`",
                    if from.is_some() { "may lack" } else { "lacks" },
                    field.key
                );
                self.faults.push(self.mismatch(Code::TypeIncompatible, &lacks, "requires it"));
            }
            let outer = self.field.len();
            self.field.extend([".", field.key.as_str()]);
            let shape =
                from.map_or_else(|| field.shape.clone(), |from| self.shape(&from.shape, &field.shape));
            self.field.truncate(outer);
            fields.push(Field { shape, ..field.clone() });
        }
        Form::Record(Arc::new(Record {
            name: target.name.clone(),
            is_built_in: false,
            fields,
            row_key: target.row_key.clone(),
        }))
    }
}
