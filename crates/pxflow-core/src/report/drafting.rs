//! A Report as a person is writing it: with values as they were typed, and perhaps not valid yet.

use std::collections::BTreeMap;

use super::editing::{Holds, define};
use super::{Item, ReportCommand, ReportDocument, Slot};
use crate::value::Author;
use crate::{Diagnostic, Faults};

pub struct Drafted {
    /// What saving would make. With faults, as much of that as can be told.
    pub document: ReportDocument,
    /// The edits that make it, if they were asked for and there are no faults.
    pub commands: Vec<ReportCommand>,
    pub faults: Faults,
}

impl Item {
    /// Where the document defines it, and so where its faults are.
    pub fn pointer(&self) -> String {
        let member = match self {
            Self::Value(_) => "values",
            Self::Table(_) => "tables",
            Self::Attachment(_) => "attachments",
            Self::ResultSlot(_) => "resultSlots",
            Self::ResultTable(_) => "resultTables",
            Self::ArtifactSlot(_) => "artifactSlots",
        };
        format!("/{member}/{}", self.name())
    }
}

impl ReportDocument {
    /// Only what people write is taken from `draft`. Results and sign-offs are this revision's.
    pub fn drafted(self, mut draft: Self, with_commands: bool) -> Drafted {
        draft.inherit(&self);
        let mut faults = draft.read_typed();
        faults.note(draft.check());
        let revised =
            (with_commands && faults.is_empty()).then(|| self.revised(&draft)).and_then(|it| faults.note(it));
        let (document, commands) = revised.unwrap_or((draft, Vec::new()));
        Drafted { document, commands, faults }
    }

    fn inherit(&mut self, base: &Self) {
        self.metadata.sign_offs.clone_from(&base.metadata.sign_offs);
        self.input_projections.clone_from(&base.input_projections);
        inherit_results(&mut self.result_slots, &base.result_slots);
        inherit_results(&mut self.result_tables, &base.result_tables);
        inherit_results(&mut self.artifact_slots, &base.artifact_slots);
        for connection in &mut self.flow_connections {
            connection.sort();
            connection.mapping_generation = base
                .connection(&connection.connection_key)
                .map_or(1, |old| old.mapping_generation + u64::from(!old.has_mappings_of(connection)));
        }
    }

    /// Makes canonical each value that can be read.
    fn read_typed(&mut self) -> Faults {
        let mut faults = Faults::default();
        for item in self.items().collect::<Vec<_>>() {
            faults.note(self.read_item(&item).map_err(|faults| faults.under(item.pointer())));
        }
        faults
    }

    fn read_item(&mut self, item: &Item) -> Result<(), Faults> {
        let authored = match item {
            Item::Value(key) => self.values.get_mut(key),
            Item::Table(key) => {
                self.tables[key].declared.row(key.as_str())?;
                self.tables.get_mut(key)
            }
            Item::ResultSlot(key) => return self.result_slots[key].declared.shape().map(drop),
            Item::ResultTable(key) => return self.result_tables[key].declared.row(key.as_str()).map(drop),
            Item::Attachment(_) | Item::ArtifactSlot(_) => None,
        };
        authored.into_iter().try_for_each(|it| {
            let name =
                it.declared.label.clone().or(it.declared.symbol.clone()).unwrap_or_else(|| item.name());
            let read = it.declared.read(&it.value, Author::Person, &name);
            read.map(|value| it.value = value)
                .map_err(|faults| faults.map(|fault| by_row_number(fault, &name)))
        })
    }
}

/// `loads/0/w` as `loads`, row 1, `w`: an editor counts rows from one.
fn by_row_number(mut fault: Diagnostic, name: &str) -> Diagnostic {
    let within = fault.message.strip_prefix(&format!("`{name}/")).and_then(|rest| {
        let (row, rest) = rest.split_at(rest.find(['/', '`'])?);
        let rest = rest.strip_prefix('/').map_or(rest[1..].to_owned(), |field| format!(", `{field}"));
        Some(format!("`{name}`, row {}{rest}", row.parse::<usize>().ok()? + 1))
    });
    within.into_iter().for_each(|message| fault.message = message);
    fault
}

fn inherit_results<K: Ord + Clone, D: Holds>(slots: &mut BTreeMap<K, Slot<D>>, base: &BTreeMap<K, Slot<D>>) {
    for (key, slot) in std::mem::take(slots) {
        slots.extend(base.get(&key).map(|old| (key.clone(), old.clone())));
        define(slots, key, &slot.declared);
    }
}
