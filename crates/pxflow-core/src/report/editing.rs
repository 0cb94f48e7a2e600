//! What each command does to a document. One that is refused changes nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::declared::canonical;
use super::*;
use crate::value::Author;
use crate::{BlockKey, Code, ConnectionKey, Diagnostic, Faults, MappingKey, Place, PrincipalRef, TableKey};

impl ReportDocument {
    /// `principal` is whoever is saving it, where that is known.
    pub fn apply(&mut self, command: &ReportCommand, principal: Option<&PrincipalRef>) -> Result<(), Faults> {
        use ReportCommand::*;
        let named = |table_key: &TableKey| TableName { table_key: table_key.clone() };
        match command {
            SetReportMetadata { title, description, settings, sign_off, withdraw_sign_off } => {
                let mut next = self.clone();
                let metadata = &mut next.metadata;
                title.iter().for_each(|title| metadata.title.clone_from(title));
                description.iter().for_each(|description| metadata.description.clone_from(description));
                settings.iter().for_each(|settings| metadata.settings.clone_from(settings));
                metadata.sign_offs.retain(|signed| Some(signed.role) != *withdraw_sign_off);
                sign_off.iter().try_for_each(|sign_off| next.sign(sign_off, principal))?;
                *self = next;
            }
            InsertReportBlock { block_key, block, placement } => {
                self.check_shown(block)?;
                self.insert(block_key, block.clone(), placement)?;
            }
            UpdateReportBlock { block_key, block } => {
                self.check_shown(block)?;
                self.replace(block_key, Some(block))?;
            }
            MoveReportBlock { block_key, placement } => self.relocate(block_key, placement)?,
            RemoveReportBlock { block_key } => self.replace(block_key, None)?,
            UpsertReportValue { at, value } => {
                let read = value.declared.read(&value.value, Author::Person, at.place().as_str())?;
                self.show_in(&at.block_key, Block::Value { attrs: at.clone() })?;
                self.values.insert(at.place(), Authored { declared: value.declared.clone(), value: read });
            }
            UpsertReportTable { table_key, table, placement } => {
                table.declared.row(table_key.as_str())?;
                let value = table.declared.read(&table.value, Author::Person, table_key.as_str())?;
                self.show(Block::Table { attrs: named(table_key) }, placement)?;
                self.tables.insert(table_key.clone(), Authored { declared: table.declared.clone(), value });
            }
            SetReportTableCells { table_key, cells } => self.set_cells(table_key, cells)?,
            UpsertReportAttachment { name, attachment, placement } => {
                self.show(Block::Attachment { attrs: name.clone() }, placement)?;
                self.attachments.insert(name.attachment_key.clone(), attachment.clone());
            }
            InsertReportResultSlot { at, slot } => {
                slot.shape()?;
                self.show_in(&at.block_key, Block::ResultSlot { attrs: at.clone() })?;
                define(&mut self.result_slots, at.place(), slot);
            }
            InsertReportResultTable { table_key, table, placement } => {
                table.row(table_key.as_str())?;
                self.show(Block::ResultTable { attrs: named(table_key) }, placement)?;
                define(&mut self.result_tables, table_key.clone(), table);
            }
            InsertReportArtifactSlot { at, slot } => {
                self.show_in(&at.block_key, Block::ArtifactSlot { attrs: at.clone() })?;
                define(&mut self.artifact_slots, at.place(), slot);
            }
            AddReportFlowConnection { connection_key, flow_target } => {
                match self.connection_position(connection_key) {
                    Ok(position) => self.flow_connections[position].flow_target = flow_target.clone(),
                    Err(_) => self.flow_connections.push(Connection {
                        connection_key: connection_key.clone(),
                        mapping_generation: 1,
                        flow_target: flow_target.clone(),
                        input_mappings: Vec::new(),
                        result_mappings: Vec::new(),
                        run_policy: RunPolicy::Manual,
                    }),
                }
            }
            SetReportFlowInputSource { connection_key, mapping } => {
                self.remap(connection_key, &mapping.mapping_key, |it| {
                    it.input_mappings.push(mapping.clone())
                })?;
            }
            SetReportFlowResultTarget { connection_key, mapping } => {
                self.remap(connection_key, &mapping.mapping_key, |it| {
                    it.result_mappings.push(mapping.clone())
                })?;
            }
            RemoveReportFlowMapping { connection_key, mapping_key } => {
                if !self.remap(connection_key, mapping_key, |_| {})? {
                    let message = format!("the connection `{connection_key}` has no mapping `{mapping_key}`");
                    return Err(Diagnostic::new(Code::TargetNotFound, message).into());
                }
            }
            RemoveReportFlowConnection { connection_key } => {
                let position = self.connection_position(connection_key)?;
                self.flow_connections.remove(position);
                self.input_projections.remove(connection_key);
            }
            RenameSemanticKey { target_kind, current_key, new_key } => {
                self.rename(*target_kind, current_key, new_key.as_str())?
            }
            CreateReport { .. }
            | SaveReportRevision { .. }
            | RunReportFlowConnection { .. }
            | RunReportFlowBatch { .. } => {
                return Err(Diagnostic::new(
                    Code::SchemaInvalid,
                    "this command cannot stand among the edits of a Report",
                )
                .into());
            }
        }
        Ok(())
    }

    /// The command for `name=text` on a command line. `name` may leave out the block, where only one has that key.
    pub fn assignment(&self, name: &str, text: &str) -> Result<ReportCommand, Faults> {
        let named = |(place, it): &(&Place, &Authored)| {
            [place.as_str(), place.last()].iter().any(|key| key.eq_ignore_ascii_case(name))
                || it.declared.symbol.as_deref() == Some(name)
        };
        let [(place, Authored { declared, .. })] = self.values.iter().filter(named).collect::<Vec<_>>()[..]
        else {
            let code = if self.values.iter().any(|it| named(&it)) {
                Code::AmbiguousTarget
            } else {
                Code::TargetNotFound
            };
            let fault = Diagnostic::new(
                code,
                format!("`{name}` does not name one value of the Report `{}`", self.key()),
            );
            return Err(fault.suggest(name, self.values.keys().map(Place::as_str)).into());
        };
        let (block, field) = place.as_str().split_once('.').unwrap_or_default();
        let value = crate::json::to_value(&declared.shape()?.interpret(text)?).into();
        let at = ValuePlace { block_key: block.parse()?, field_key: field.parse()? };
        Ok(ReportCommand::UpsertReportValue { at, value: Authored { declared: declared.clone(), value } })
    }

    /// Gives an item that is new its block.
    fn show(&mut self, block: Block, placement: &Placement) -> Result<(), Diagnostic> {
        match block.items().pop().filter(|item| !self.has(item)) {
            Some(item) => self.insert(&item.name().replace('.', "_").parse()?, block, placement),
            None => Ok(()),
        }
    }

    fn show_in(&mut self, owner: &BlockKey, block: Block) -> Result<(), Diagnostic> {
        match self.is_text(owner) {
            true => Ok(()),
            false => self.show(block, &Placement { parent_key: Some(owner.clone()), before_key: None }),
        }
    }

    fn is_text(&self, key: &BlockKey) -> bool {
        matches!(
            self.block(key),
            Some(Block::Paragraph { .. } | Block::BulletList { .. } | Block::OrderedList { .. })
        )
    }

    /// Whether the command defines something that is valid only once its text shows it.
    pub fn relies_on_text(&self, command: &ReportCommand) -> bool {
        use ReportCommand::*;
        match command {
            UpsertReportValue { at, .. } => self.is_text(&at.block_key),
            InsertReportResultSlot { at, .. } | InsertReportArtifactSlot { at, .. } => {
                self.is_text(&at.block_key)
            }
            _ => false,
        }
    }

    fn set_cells(&mut self, key: &TableKey, cells: &[Cell]) -> Result<(), Faults> {
        let table = self
            .tables
            .get(key)
            .ok_or_else(|| self.missing(&Item::Table(key.clone()), Code::TargetNotFound))?;
        let ((record, row_key), mut faults) = (table.declared.row(key.as_str())?, Faults::default());
        let positions = table.positions(key, &row_key, cells.iter().map(|cell| &*cell.row_key))?;
        let read = |cell: &Cell| {
            if cell.field_key == row_key {
                let fault = Diagnostic::new(
                    Code::ReportTableRowKeyInvalid,
                    format!("`{row_key}` is the row key of `{key}`"),
                );
                return Err(fault.help("to rename a row, write the table again").into());
            }
            let (field, name) = (
                record.field(&cell.field_key, key.as_str(), Code::TargetNotFound)?,
                format!("{key}/{}/{}", cell.row_key, cell.field_key),
            );
            canonical(&cell.value, &field.shape, Author::Person, &name)
        };
        let values: Vec<_> = cells.iter().filter_map(|cell| faults.note(read(cell))).collect();
        faults.or(())?;
        let rows = Arc::make_mut(&mut self.tables.get_mut(key).expect("it was just read").value);
        for ((position, cell), value) in positions.into_iter().zip(cells).zip(values) {
            rows[position][cell.field_key.as_str()] = value;
        }
        Ok(())
    }

    /// Takes out the mapping with that key, and has `add` put in its successor. Returns whether anything changed.
    fn remap(
        &mut self,
        connection: &ConnectionKey,
        key: &MappingKey,
        add: impl FnOnce(&mut Connection),
    ) -> Result<bool, Faults> {
        let position = self.connection_position(connection)?;
        let mut next = self.flow_connections[position].clone();
        next.input_mappings.retain(|mapping| mapping.mapping_key != *key);
        next.result_mappings.retain(|mapping| mapping.mapping_key != *key);
        add(&mut next);
        next.sort();
        let has_changed = !next.has_mappings_of(&self.flow_connections[position]);
        next.mapping_generation += u64::from(has_changed);
        let before = std::mem::replace(&mut self.flow_connections[position], next);
        self.check_connections()
            .map(|()| has_changed)
            .inspect_err(|_| self.flow_connections[position] = before)
    }

    fn sign(&mut self, sign_off: &SignOff, principal: Option<&PrincipalRef>) -> Result<(), Diagnostic> {
        let not_a_date = |_| {
            Diagnostic::new(Code::SchemaInvalid, "a sign-off's date is written as 2027-01-31")
                .at("/signOff/date")
        };
        let date = sign_off.date.parse::<jiff::civil::Date>().map_err(not_a_date)?.to_string();
        if let Some((item, _)) =
            self.standings().into_iter().find(|(_, standing)| *standing != Standing::Current)
        {
            let message = format!("the Report cannot be signed while the {item} has no current result");
            return Err(Diagnostic::new(Code::StaleRevision, message).help("run its connection first"));
        }
        if sign_off.content_digest != self.content_digest() {
            let fault =
                Diagnostic::new(Code::StaleRevision, "the Report has changed since it was read for signing");
            return Err(fault.at("/signOff/contentDigest").help("read it again"));
        }
        let sign_offs = &mut self.metadata.sign_offs;
        sign_offs.retain(|signed| signed.role != sign_off.role);
        sign_offs.push(SignOff { date, principal_ref: principal.cloned(), ..sign_off.clone() });
        sign_offs.sort_by_key(|signed| signed.role);
        Ok(())
    }
}

/// A slot's declaration.
pub(super) trait Holds: Clone {
    fn holds_results_of(&self, other: &Self) -> bool;
}

impl Holds for Declared {
    fn holds_results_of(&self, other: &Self) -> bool {
        self.meaning() == other.meaning()
    }
}

impl Holds for ArtifactPosition {
    fn holds_results_of(&self, other: &Self) -> bool {
        self.media_types == other.media_types
    }
}

pub(super) fn define<K: Ord, D: Holds>(slots: &mut BTreeMap<K, Slot<D>>, key: K, declared: &D) {
    let kept = slots.remove(&key).filter(|old| declared.holds_results_of(&old.declared));
    slots.insert(
        key,
        Slot { declared: declared.clone(), results: kept.map(|old| old.results).unwrap_or_default() },
    );
}
