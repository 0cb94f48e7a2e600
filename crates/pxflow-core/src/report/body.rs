//! The text of a Report: a flat list of blocks, in the JSON form of a ProseMirror document.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Item, ReportDocument};
use crate::{AttachmentKey, BlockKey, FieldKey, Place, SlotKey, TableKey};

pub(super) const BODY_VERSION: &str = "1.0.0";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BodyDocument {
    schema_version: BodyVersion,
    doc: Root,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum BodyVersion {
    #[default]
    #[serde(rename = "1.0.0")]
    V1,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
#[schemars(rename = "ReportBody")]
enum Root {
    Doc { content: Vec<Block> },
}

impl Default for Root {
    fn default() -> Self {
        Self::Doc { content: Vec::new() }
    }
}

/// A section is a heading, with all that follows up to the next heading that is no deeper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Block {
    Heading {
        attrs: Level,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        content: Vec<Inline>,
    },
    Paragraph {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        content: Vec<Inline>,
    },
    BulletList {
        content: Vec<ListItem>,
    },
    OrderedList {
        content: Vec<ListItem>,
    },
    Equation {
        attrs: Formula,
    },
    PageBreak,
    Value {
        attrs: ValuePlace,
    },
    Table {
        attrs: TableName,
    },
    Attachment {
        attrs: AttachmentName,
    },
    ResultSlot {
        attrs: SlotPlace,
    },
    ResultTable {
        attrs: TableName,
    },
    ArtifactSlot {
        attrs: SlotPlace,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ListItem {
    ListItem { content: Vec<ListParagraph> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ListParagraph {
    Paragraph {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        content: Vec<Inline>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Inline {
    Text {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        marks: Vec<Mark>,
    },
    HardBreak,
    InlineMath {
        attrs: Formula,
    },
    InlineValue {
        attrs: ValuePlace,
    },
    InlineResult {
        attrs: SlotPlace,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Mark {
    Bold,
    Italic,
    Underline,
    Code,
    Subscript,
    Superscript,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    #[schemars(range(min = 1, max = 4))]
    pub level: u8,
}

/// As in Python or on a calculator, such as `M = w * L^2 / 8`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Formula {
    pub formula: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValuePlace {
    pub block_key: BlockKey,
    pub field_key: FieldKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SlotPlace {
    pub block_key: BlockKey,
    pub slot_key: SlotKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TableName {
    pub table_key: TableKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentName {
    pub attachment_key: AttachmentKey,
}

impl ValuePlace {
    pub fn place(&self) -> Place {
        Place::of(&self.block_key, self.field_key.as_str())
    }
}

impl SlotPlace {
    pub fn place(&self) -> Place {
        Place::of(&self.block_key, self.slot_key.as_str())
    }
}

impl ListItem {
    pub fn paragraphs(&self) -> impl Iterator<Item = &[Inline]> {
        let Self::ListItem { content } = self;
        content.iter().map(|ListParagraph::Paragraph { content }| &content[..])
    }
}

impl Inline {
    pub fn item(&self) -> Option<Item> {
        match self {
            Self::InlineValue { attrs } => Some(Item::Value(attrs.place())),
            Self::InlineResult { attrs } => Some(Item::ResultSlot(attrs.place())),
            _ => None,
        }
    }
}

impl Block {
    pub fn level(&self) -> Option<u8> {
        if let Self::Heading { attrs, .. } = self { Some(attrs.level) } else { None }
    }

    /// All that it shows, by itself or in its text.
    pub fn items(&self) -> Vec<Item> {
        match self {
            Self::Heading { content, .. } | Self::Paragraph { content } => {
                content.iter().filter_map(Inline::item).collect()
            }
            Self::BulletList { content } | Self::OrderedList { content } => {
                content.iter().flat_map(ListItem::paragraphs).flatten().filter_map(Inline::item).collect()
            }
            Self::Equation { .. } | Self::PageBreak => Vec::new(),
            Self::Value { attrs } => vec![Item::Value(attrs.place())],
            Self::Table { attrs } => vec![Item::Table(attrs.table_key.clone())],
            Self::Attachment { attrs } => vec![Item::Attachment(attrs.attachment_key.clone())],
            Self::ResultSlot { attrs } => vec![Item::ResultSlot(attrs.place())],
            Self::ResultTable { attrs } => vec![Item::ResultTable(attrs.table_key.clone())],
            Self::ArtifactSlot { attrs } => vec![Item::ArtifactSlot(attrs.place())],
        }
    }
}

impl ReportDocument {
    pub(super) fn content(&self) -> &Vec<Block> {
        let Root::Doc { content } = &self.body_document.doc;
        content
    }

    pub(super) fn content_mut(&mut self) -> &mut Vec<Block> {
        let Root::Doc { content } = &mut self.body_document.doc;
        content
    }

    pub fn blocks(&self) -> impl Iterator<Item = (&BlockKey, &Block)> {
        self.block_anchors.iter().zip(self.content())
    }
}
