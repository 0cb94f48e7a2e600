//! A Report typeset for an editor, which draws each part beside where it is written.

use std::collections::BTreeMap;

use pxflow_core::report::{Block, Inline, Item, ListItem, ReportDocument, Standing};
use pxflow_core::{Diagnostic, Digest};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Sheet;
use crate::compose::Composer;
use crate::formula::{self, Math};
use crate::sheet::{Kind, Rich};

const MAX_ROWS: usize = 200;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Typeset {
    /// As it prints, but for its figures' files. A table has only its first 200 rows.
    sheet: Sheet,
    /// Each value and slot that text shows, by its JSON Pointer.
    inline: BTreeMap<String, Rich>,
    /// Each formula, by how it is written.
    formulas: BTreeMap<String, Math>,
    /// Those names of written values, and of their fields, that print as symbols.
    symbols: BTreeMap<String, Math>,
}

fn inlines(block: &Block) -> Vec<&Inline> {
    match block {
        Block::Heading { content, .. } | Block::Paragraph { content } => content.iter().collect(),
        Block::BulletList { content } | Block::OrderedList { content } => {
            content.iter().flat_map(ListItem::paragraphs).flatten().collect()
        }
        _ => Vec::new(),
    }
}

fn symbols(report: &ReportDocument) -> BTreeMap<String, Math> {
    let own = report.values.iter().map(|(key, it)| it.declared.symbol.as_deref().unwrap_or(key.last()));
    let written = report.values.values().chain(report.tables.values());
    let fields = written.flat_map(|it| &it.declared.type_definitions.records).flat_map(|it| &it.fields);
    let names = own.chain(fields.map(|field| field.name())).filter(|name| formula::is_symbol(name));
    names.map(|name| (name.into(), formula::symbol(name))).collect()
}

impl Typeset {
    pub fn new(
        report: &ReportDocument,
        revision_ref: Digest,
        standings: &BTreeMap<Item, Standing>,
    ) -> Result<Self, Diagnostic> {
        let no_files = |_| Ok(Vec::new());
        let mut sheet = Sheet::of_report(report, revision_ref, &no_files)?;
        for piece in &mut sheet.pieces {
            if let Kind::Table(table) = &mut piece.kind {
                table.cells.truncate(MAX_ROWS * table.columns.len());
            }
        }
        let composer = Composer::empty(report, standings.clone(), &no_files);
        let (mut inline, mut formulas) = (BTreeMap::new(), BTreeMap::new());
        for (_, block) in report.blocks() {
            let mut written =
                Vec::from_iter(if let Block::Equation { attrs } = block { Some(attrs) } else { None });
            for part in inlines(block) {
                written.extend(if let Inline::InlineMath { attrs } = part { Some(attrs) } else { None });
                inline.extend(
                    part.item().map(|item| (item.pointer(), composer.text(std::slice::from_ref(part)))),
                );
            }
            formulas
                .extend(written.into_iter().map(|it| (it.formula.clone(), formula::typeset(&it.formula))));
        }
        Ok(Self { sheet, inline, formulas, symbols: symbols(report) })
    }
}
