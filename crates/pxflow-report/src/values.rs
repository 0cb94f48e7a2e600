//! How a value of each type is written.

use std::collections::HashMap;

use pxflow_core::report::Declared;
use pxflow_core::types::{FieldDefinition, Type};
use serde_json::Value;

use crate::formula::{self, Math};
use crate::notation::{self, with_unit};
use crate::sheet::{Kind, Rich, Style};

/// Writes the parts of one value or slot.
#[derive(Clone, Copy)]
pub struct Pen<'a> {
    pub declared: &'a Declared,
    /// `None` for what a person wrote, which is printed in full.
    pub figures: Option<u8>,
}

pub fn verdict(has_passed: bool) -> Rich {
    if has_passed { Rich::styled("PASS", Style::Pass) } else { Rich::styled("FAIL", Style::Fail) }
}

/// `section_class` as "Section class".
pub fn words(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// As a symbol, if it looks like one.
pub fn named(name: &str) -> Rich {
    if formula::is_symbol(name) { formula::symbol(name).into() } else { words(name).into() }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl<'a> Pen<'a> {
    /// Of a record, or of the rows of a table or a list.
    pub fn fields(&self, ty: &Type) -> Option<&'a [FieldDefinition]> {
        match ty {
            Type::Record { record_key } | Type::Table { record_key } => {
                Some(&self.declared.record(record_key)?.fields)
            }
            Type::List { item, .. } if matches!(**item, Type::Record { .. }) => self.fields(item),
            _ => None,
        }
    }

    /// The record that `px.check` makes.
    pub fn is_check(&self, ty: &Type) -> bool {
        let keys = self.fields(ty).into_iter().flatten().map(|field| field.field_key.as_str());
        matches!(ty, Type::Record { .. })
            && keys.eq(["demand", "capacity", "utilization", "passed", "clause", "unit"])
    }

    /// `name` is that of the field or the slot.
    pub fn inline(&self, value: &Value, ty: &Type, unit: Option<&str>, name: &str) -> Rich {
        let joined = |parts: &mut dyn Iterator<Item = Rich>, between| {
            parts.fold(Rich::default(), |all, part| all.and(between, part))
        };
        match (ty, value) {
            (_, Value::Null) => "—".into(),
            (Type::Boolean, _) if ["passed", "passes", "ok"].contains(&name) => verdict(value == true),
            (Type::Boolean, _) => if value == true { "Yes" } else { "No" }.into(),
            (Type::Float64, _) => self.number(value, unit).into(),
            (Type::Int64 | Type::Decimal, _) => with_unit(notation::grouped(text(value)), unit).into(),
            (Type::Enum { .. }, _) if ["pass", "fail"].contains(&&*text(value).to_lowercase()) => {
                verdict(text(value).eq_ignore_ascii_case("pass"))
            }
            (Type::Duration, _) => {
                with_unit(notation::grouped(&text(value).replace(['P', 'T', 'S'], "")), Some("s")).into()
            }
            (Type::Evidence, _) => {
                let quoted =
                    value["excerpt"].as_str().map(|excerpt| format!("“{excerpt}”")).unwrap_or_default();
                let source =
                    Rich::styled(text(&value["source"]), Style::Italic).and(", ", text(&value["locator"]));
                source.and(": ", quoted).and(" ", Rich::from(text(&value["url"])).with(Style::Muted))
            }
            (Type::Trace, _) => {
                let result = |step: &Value| {
                    Rich::from(formula::symbol(text(&step["result"]["symbol"])))
                        .and(" = ", self.quantity(&step["result"]))
                };
                joined(&mut items(&value["steps"]).iter().map(result), "; ")
            }
            (Type::Record { .. }, _) if self.is_check(ty) => {
                Rich::from(self.number(&value["utilization"], None))
                    .and(" ", verdict(value["passed"] == true))
            }
            (_, Value::Array(all)) if all.is_empty() => "none".into(),
            (Type::List { item, .. }, _) => {
                let between =
                    if matches!(**item, Type::List { .. } | Type::Record { .. }) { "\n" } else { ", " };
                joined(&mut items(value).iter().map(|one| self.inline(one, item, unit, "")), between)
            }
            (Type::Table { record_key }, _) => {
                let row = Type::Record { record_key: record_key.clone() };
                joined(&mut items(value).iter().map(|one| self.inline(one, &row, None, "")), "\n")
            }
            (Type::Record { .. }, _) => {
                let member = |field: &FieldDefinition| {
                    named(field.name()).and("\u{a0}=\u{a0}", self.field(value, field))
                };
                joined(&mut self.fields(ty).into_iter().flatten().map(member), ", ")
            }
            _ => text(value).into(),
        }
    }

    pub fn field(&self, record: &Value, field: &FieldDefinition) -> Rich {
        let key = field.field_key.as_str();
        self.inline(&record[key], &field.ty, field.unit.as_deref(), key)
    }

    fn number(&self, value: &Value, unit: Option<&str>) -> String {
        with_unit(notation::number(value.as_f64().unwrap_or_default(), self.figures), unit)
    }

    fn telling_apart<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> Self {
        let numbers: Vec<_> = values.into_iter().filter_map(Value::as_f64).collect();
        Self { figures: self.figures.map(|figures| notation::telling_apart(&numbers, figures)), ..*self }
    }

    fn quantity(&self, quantity: &Value) -> String {
        self.number(&quantity["value"], quantity["unit"].as_str())
    }

    /// "3813 kN·m ≤ 4434 kN·m", with the utilization and the verdict.
    pub fn check(&self, check: &Value) -> Rich {
        let (unit, has_passed) = (check["unit"].as_str(), check["passed"] == true);
        let pen = self.telling_apart([&check["demand"], &check["capacity"]]);
        let demand = pen.number(&check["demand"], unit);
        let demand = if demand.starts_with('−') { format!("|{demand}|") } else { demand };
        let compared = format!(
            "{demand} {} {}",
            if has_passed { '≤' } else { '>' },
            pen.number(&check["capacity"], unit)
        );
        let utilization =
            Rich::styled(format!("({})", self.number(&check["utilization"], None)), Style::Bold);
        Rich::from(compared).and(" ", utilization).and("\u{2002}", verdict(has_passed))
    }

    /// Each as its formula, its values and its result.
    pub fn steps(&self, trace: &Value, is_stale: bool) -> Vec<Kind> {
        let step = |step: &Value| {
            let (name, written) = (text(&step["result"]["symbol"]), text(&step["formula"]));
            let written = written
                .split_once('=')
                .filter(|(left, _)| left.trim() == name)
                .map_or(written, |(_, right)| right);
            let pen = self.telling_apart(items(&step["values"]).iter().map(|it| &it["value"]));
            let values: HashMap<_, _> =
                items(&step["values"]).iter().map(|it| (text(&it["symbol"]), pen.quantity(it))).collect();
            let substituted = formula::read(written, Some(&values));
            let mut description = text(&step["description"]).to_owned();
            if substituted.is_none() && !values.is_empty() {
                let given = items(&step["values"])
                    .iter()
                    .map(|it| format!("{} = {}", text(&it["symbol"]), pen.quantity(it)));
                description =
                    format!("{description} (with {})", given.collect::<Vec<_>>().join(", ")).trim().into();
            }
            let symbolic = (!written.trim().is_empty()).then(|| formula::typeset(written));
            let mut sides: Vec<Math> =
                symbolic.into_iter().chain(substituted.filter(|_| !values.is_empty())).collect();
            sides.push(formula::quantity(&self.quantity(&step["result"])));
            sides.dedup();
            Kind::Step { description, symbol: formula::symbol(name), sides, is_stale }
        };
        items(&trace["steps"]).iter().map(step).collect()
    }
}
