//! What a Report defines once, and its blocks show.

use std::fmt;

use super::{ReportDocument, Shown};
use crate::{AttachmentKey, Place, TableKey};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Value(Place),
    Table(TableKey),
    Attachment(AttachmentKey),
    ResultSlot(Place),
    ResultTable(TableKey),
    ArtifactSlot(Place),
}

impl Item {
    pub fn name(&self) -> String {
        match self {
            Self::Value(key) | Self::ResultSlot(key) | Self::ArtifactSlot(key) => key.to_string(),
            Self::Table(key) | Self::ResultTable(key) => key.to_string(),
            Self::Attachment(key) => key.to_string(),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Value(_) => "value",
            Self::Table(_) => "table",
            Self::Attachment(_) => "attachment",
            Self::ResultSlot(_) => "result slot",
            Self::ResultTable(_) => "result table",
            Self::ArtifactSlot(_) => "artifact slot",
        };
        write!(formatter, "{kind} `{}`", self.name())
    }
}

impl ReportDocument {
    /// All that it defines.
    pub fn items(&self) -> impl Iterator<Item = Item> {
        (self.values.keys().cloned().map(Item::Value))
            .chain(self.tables.keys().cloned().map(Item::Table))
            .chain(self.attachments.keys().cloned().map(Item::Attachment))
            .chain(self.result_slots.keys().cloned().map(Item::ResultSlot))
            .chain(self.result_tables.keys().cloned().map(Item::ResultTable))
            .chain(self.artifact_slots.keys().cloned().map(Item::ArtifactSlot))
    }

    pub(super) fn has(&self, item: &Item) -> bool {
        match item {
            Item::Value(key) => self.values.contains_key(key),
            Item::Table(key) => self.tables.contains_key(key),
            Item::Attachment(key) => self.attachments.contains_key(key),
            slot => self.results(slot).is_some(),
        }
    }

    pub(super) fn forget(&mut self, item: &Item) {
        match item {
            Item::Value(key) => drop(self.values.remove(key)),
            Item::Table(key) => drop(self.tables.remove(key)),
            Item::Attachment(key) => drop(self.attachments.remove(key)),
            Item::ResultSlot(key) => drop(self.result_slots.remove(key)),
            Item::ResultTable(key) => drop(self.result_tables.remove(key)),
            Item::ArtifactSlot(key) => drop(self.artifact_slots.remove(key)),
        }
    }

    /// `None` unless `item` is a slot of this Report.
    pub fn results(&self, item: &Item) -> Option<&[Shown]> {
        Some(match item {
            Item::ResultSlot(key) => &self.result_slots.get(key)?.results,
            Item::ResultTable(key) => &self.result_tables.get(key)?.results,
            Item::ArtifactSlot(key) => &self.artifact_slots.get(key)?.results,
            _ => return None,
        })
    }

    pub(super) fn results_mut(&mut self, item: &Item) -> Option<&mut Vec<Shown>> {
        Some(match item {
            Item::ResultSlot(key) => &mut self.result_slots.get_mut(key)?.results,
            Item::ResultTable(key) => &mut self.result_tables.get_mut(key)?.results,
            Item::ArtifactSlot(key) => &mut self.artifact_slots.get_mut(key)?.results,
            _ => return None,
        })
    }
}
