//! The commands that make one Report of another, for an editor that holds a whole draft.

use std::collections::HashSet;

use super::ReportCommand::*;
use super::*;
use crate::{BlockKey, Faults, Place, json};

const BLANK: Block = Block::Paragraph { content: Vec::new() };

impl ReportDocument {
    /// Gives this the authored parts of `wanted`, which is valid. Results and sign-offs stay as commands leave them.
    pub(super) fn revised(self, wanted: &Self) -> Result<(Self, Vec<ReportCommand>), Faults> {
        let mut reviser = Reviser { document: self, wanted, commands: Vec::new() };
        reviser.describe()?;
        reviser.disconnect()?;
        wanted.items().try_for_each(|item| reviser.define(&item))?;
        reviser.arrange()?;
        reviser.connect()?;
        Ok((reviser.document, reviser.commands))
    }
}

struct Reviser<'a> {
    document: ReportDocument,
    wanted: &'a ReportDocument,
    commands: Vec<ReportCommand>,
}

fn parts(place: &Place) -> (&str, &str) {
    place.as_str().split_once('.').unwrap_or_default()
}

fn value_place(place: &Place) -> Result<ValuePlace, Faults> {
    Ok(ValuePlace { block_key: parts(place).0.parse()?, field_key: parts(place).1.parse()? })
}

fn slot_place(place: &Place) -> Result<SlotPlace, Faults> {
    Ok(SlotPlace { block_key: parts(place).0.parse()?, slot_key: parts(place).1.parse()? })
}

impl Item {
    /// One that shows it.
    pub(super) fn block(&self) -> Result<Block, Faults> {
        Ok(match self.clone() {
            Self::Value(place) => Block::Value { attrs: value_place(&place)? },
            Self::Table(table_key) => Block::Table { attrs: TableName { table_key } },
            Self::Attachment(attachment_key) => {
                Block::Attachment { attrs: AttachmentName { attachment_key } }
            }
            Self::ResultSlot(place) => Block::ResultSlot { attrs: slot_place(&place)? },
            Self::ResultTable(table_key) => Block::ResultTable { attrs: TableName { table_key } },
            Self::ArtifactSlot(place) => Block::ArtifactSlot { attrs: slot_place(&place)? },
        })
    }
}

impl ReportDocument {
    /// The command that defines `item` as it is here.
    fn definition(&self, item: &Item) -> Result<ReportCommand, Faults> {
        let placement = Placement::default();
        Ok(match item.clone() {
            Item::Value(key) => {
                UpsertReportValue { at: value_place(&key)?, value: self.values[&key].clone() }
            }
            Item::Table(key) => {
                UpsertReportTable { table: self.tables[&key].clone(), table_key: key, placement }
            }
            Item::Attachment(key) => UpsertReportAttachment {
                attachment: self.attachments[&key].clone(),
                name: AttachmentName { attachment_key: key },
                placement,
            },
            Item::ResultSlot(key) => InsertReportResultSlot {
                at: slot_place(&key)?,
                slot: self.result_slots[&key].declared.clone(),
            },
            Item::ResultTable(key) => InsertReportResultTable {
                table: self.result_tables[&key].declared.clone(),
                table_key: key,
                placement,
            },
            Item::ArtifactSlot(key) => InsertReportArtifactSlot {
                at: slot_place(&key)?,
                slot: self.artifact_slots[&key].declared.clone(),
            },
        })
    }
}

impl Reviser<'_> {
    fn apply(&mut self, command: ReportCommand) -> Result<(), Faults> {
        self.document.apply(&command, None).map(|()| self.commands.push(command))
    }

    fn describe(&mut self) -> Result<(), Faults> {
        let (old, new) = (&self.document.metadata, &self.wanted.metadata);
        let title = (old.title != new.title).then(|| new.title.clone());
        let description = (old.description != new.description).then(|| new.description.clone());
        let settings = (old.settings != new.settings).then(|| new.settings.clone());
        if title.is_none() && description.is_none() && settings.is_none() {
            return Ok(());
        }
        self.apply(SetReportMetadata {
            title,
            description,
            settings,
            sign_off: None,
            withdraw_sign_off: None,
        })
    }

    /// It comes first, since nothing that a mapping needs can go.
    fn disconnect(&mut self) -> Result<(), Faults> {
        for old in self.document.flow_connections.clone() {
            let connection_key = old.connection_key;
            let Ok(new) = self.wanted.connection(&connection_key) else {
                self.apply(RemoveReportFlowConnection { connection_key })?;
                continue;
            };
            let inputs = old.input_mappings.into_iter().filter(|it| !new.input_mappings.contains(it));
            let results = old.result_mappings.into_iter().filter(|it| !new.result_mappings.contains(it));
            for mapping_key in inputs.map(|it| it.mapping_key).chain(results.map(|it| it.mapping_key)) {
                self.apply(RemoveReportFlowMapping { connection_key: connection_key.clone(), mapping_key })?;
            }
        }
        Ok(())
    }

    fn connect(&mut self) -> Result<(), Faults> {
        for new in &self.wanted.flow_connections {
            let key = || new.connection_key.clone();
            if !self.document.connection(&key()).is_ok_and(|old| old.flow_target == new.flow_target) {
                self.apply(AddReportFlowConnection {
                    connection_key: key(),
                    flow_target: new.flow_target.clone(),
                })?;
            }
            let old = self.document.connection(&key())?.clone();
            for mapping in new.input_mappings.iter().filter(|it| !old.input_mappings.contains(it)) {
                self.apply(SetReportFlowInputSource { connection_key: key(), mapping: mapping.clone() })?;
            }
            for mapping in new.result_mappings.iter().filter(|it| !old.result_mappings.contains(it)) {
                self.apply(SetReportFlowResultTarget { connection_key: key(), mapping: mapping.clone() })?;
            }
        }
        Ok(())
    }

    fn define(&mut self, item: &Item) -> Result<(), Faults> {
        let command = self.wanted.definition(item)?;
        let is_known = self.document.has(item);
        if is_known && json::compact(&self.document.definition(item)?) == json::compact(&command) {
            return Ok(());
        }
        let name = item.name();
        if !is_known {
            // The block that it is given needs its key. `arrange` puts back whatever had that.
            self.remove(&name.replace('.', "_").parse()?)?;
        }
        // A value or a slot is first defined in a section or in text, though it may outlive either.
        if let Some((owner, _)) = name.split_once('.').filter(|_| !is_known) {
            let block_key: BlockKey = owner.parse()?;
            let is_section = self.document.block(&block_key).and_then(Block::level).is_some();
            if !is_section && !self.document.relies_on_text(&command) {
                self.remove(&block_key)?;
                self.apply(InsertReportBlock { block_key, block: BLANK, placement: Placement::default() })?;
            }
        }
        self.apply(command)
    }

    /// From the end, each block is put before the one that follows it.
    fn arrange(&mut self) -> Result<(), Faults> {
        let (wanted, mut next) = (self.wanted, None::<&BlockKey>);
        for (key, block) in wanted.block_anchors.iter().zip(wanted.content()).rev() {
            let position = |key| self.document.block_anchors.iter().position(|known| known == key);
            let placement = Placement { parent_key: None, before_key: next.cloned() };
            match (position(key), next.and_then(position)) {
                (None, _) => {
                    self.apply(InsertReportBlock {
                        block_key: key.clone(),
                        block: block.clone(),
                        placement,
                    })?;
                }
                (Some(own), Some(following)) if own > following => {
                    self.detach(key)?;
                    self.apply(MoveReportBlock { block_key: key.clone(), placement })?;
                }
                _ => {}
            }
            self.update(key, block)?;
            next = Some(key);
        }
        let kept: HashSet<_> = wanted.block_anchors.iter().collect();
        let surplus = self.document.block_anchors.iter().filter(|key| !kept.contains(key));
        surplus.cloned().collect::<Vec<_>>().iter().try_for_each(|key| self.remove(key))
    }

    fn update(&mut self, key: &BlockKey, block: &Block) -> Result<(), Faults> {
        if self.document.block(key) == Some(block) {
            return Ok(());
        }
        self.hold(key, &block.items())?;
        self.apply(UpdateReportBlock { block_key: key.clone(), block: block.clone() })
    }

    /// A heading would take its whole section with it.
    fn detach(&mut self, key: &BlockKey) -> Result<(), Faults> {
        match self.document.block(key).and_then(Block::level) {
            Some(_) => self.update(key, &BLANK),
            None => Ok(()),
        }
    }

    fn remove(&mut self, key: &BlockKey) -> Result<(), Faults> {
        if self.document.block(key).is_none() {
            return Ok(());
        }
        self.detach(key)?;
        self.hold(key, &[])?;
        self.apply(RemoveReportBlock { block_key: key.clone() })
    }

    /// What is still wanted, and only this block shows, gets a block for the meantime. So it keeps its results.
    fn hold(&mut self, key: &BlockKey, staying: &[Item]) -> Result<(), Faults> {
        for item in self.document.block(key).map(Block::items).unwrap_or_default() {
            let is_shown =
                self.document.blocks().any(|(other, it)| other != key && it.items().contains(&item));
            if self.wanted.has(&item) && !is_shown && !staying.contains(&item) {
                let is_free = |key: &BlockKey| self.document.block(key).or(self.wanted.block(key)).is_none();
                let block_key = (1..).flat_map(|n| format!("held_{n}").parse()).find(is_free);
                let block_key = block_key.expect("there are more keys than blocks");
                self.apply(InsertReportBlock {
                    block_key,
                    block: item.block()?,
                    placement: Placement::default(),
                })?;
            }
        }
        Ok(())
    }
}
