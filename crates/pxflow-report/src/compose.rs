//! Turns a Report's blocks into the pieces of a sheet.

use std::collections::BTreeMap;

use pxflow_core::report::{Block, Declared, File, Inline, Item, Mark, ReportDocument, Shown, Standing};
use pxflow_core::types::Type;
use pxflow_core::{BlockKey, Code, Diagnostic, Digest};
use serde_json::Value;

use crate::formula;
use crate::sheet::{Image, Kind, Piece, Quantity, Rich, Span, Style};
use crate::tables::{Filled, lay_out};
use crate::values::{Pen, items, named, words};

const FIGURES: u8 = 4;
const MAX_PIXELS: usize = 100_000_000;
const MAX_IMAGE_BYTES: usize = 256 << 20;
const MAX_CASES_NAMED: usize = 20;

pub type Files<'a> = &'a dyn Fn(Digest) -> Result<Vec<u8>, Diagnostic>;

pub struct Composer<'a> {
    pub report: &'a ReportDocument,
    pub standings: BTreeMap<Item, Standing>,
    files: Files<'a>,
    pub pieces: Vec<Piece>,
    pub images: Vec<Image>,
    /// Of the block at hand, until one of its pieces has taken it.
    key: Option<BlockKey>,
    sections: [usize; 4],
    /// By "Table", "Figure" and "Equation".
    counts: BTreeMap<&'static str, usize>,
}

/// Nothing, for what is current.
pub fn warning(standing: Option<&Standing>) -> Rich {
    let (word, why) = match standing {
        None | Some(Standing::Current) => return Rich::default(),
        Some(Standing::Missing) => ("NO RESULT", String::new()),
        Some(Standing::Stale(why)) => ("STALE", (*why).into()),
        Some(Standing::Incomplete(cases)) => {
            let names: Vec<_> = cases.iter().take(MAX_CASES_NAMED).map(|case| case.as_str()).collect();
            let more = Some(cases.len() - names.len())
                .filter(|more| *more > 0)
                .map(|more| format!(" and {more} more"));
            ("INCOMPLETE", format!("no result for {}{}", names.join(", "), more.unwrap_or_default()))
        }
    };
    Rich::styled(word, Style::Warning).and(" ", Rich::from(why).with(Style::Muted))
}

impl<'a> Composer<'a> {
    pub fn empty(report: &'a ReportDocument, standings: BTreeMap<Item, Standing>, files: Files<'a>) -> Self {
        let (pieces, images, key, sections, counts) = Default::default();
        Self { report, standings, files, pieces, images, key, sections, counts }
    }

    pub fn new(
        report: &'a ReportDocument,
        standings: BTreeMap<Item, Standing>,
        files: Files<'a>,
    ) -> Result<Self, Diagnostic> {
        let mut composer = Self::empty(report, standings, files);
        for (key, block) in report.blocks() {
            composer.key = Some(key.clone());
            composer.block(block)?;
        }
        Ok(composer)
    }

    pub fn add(&mut self, kind: Kind) {
        self.pieces.push(Piece { key: self.key.take(), kind });
    }

    pub fn add_quantity(&mut self, label: Rich, symbol: Rich, value: Rich) {
        let row = Quantity { key: self.key.take(), label, symbol, value };
        match self.pieces.last_mut() {
            Some(Piece { kind: Kind::Quantities { rows }, .. }) => rows.push(row),
            _ => self.add(Kind::Quantities { rows: vec![row] }),
        }
    }

    fn next(&mut self, what: &'static str) -> usize {
        *self.counts.entry(what).and_modify(|count| *count += 1).or_insert(1)
    }

    fn caption(&mut self, what: &'static str, label: Option<&str>, item: &Item) -> Rich {
        let label = label.map_or_else(|| words(&last_key(item)), String::from);
        Rich::styled(format!("{what} {}", self.next(what)), Style::Bold)
            .and("\u{2002}", label)
            .and("\u{2002}", warning(self.standings.get(item)))
    }

    fn block(&mut self, block: &Block) -> Result<(), Diagnostic> {
        let kind = match block {
            Block::Heading { attrs, content } => {
                let depth = usize::from(attrs.level);
                self.sections[depth - 1] += 1;
                self.sections[depth..].fill(0);
                let number: Vec<_> = self.sections[..depth].iter().map(ToString::to_string).collect();
                Kind::Heading { level: attrs.level, number: number.join("."), text: self.text(content) }
            }
            Block::Paragraph { content } => Kind::Paragraph { text: self.text(content) },
            Block::BulletList { content } | Block::OrderedList { content } => {
                let item = |it: &pxflow_core::report::ListItem| {
                    it.paragraphs().fold(Rich::default(), |all, one| all.and("\n", self.text(one)))
                };
                Kind::List {
                    is_ordered: matches!(block, Block::OrderedList { .. }),
                    items: content.iter().map(item).collect(),
                }
            }
            Block::Equation { attrs } => Kind::Equation {
                math: formula::typeset(&attrs.formula),
                number: format!("({})", self.next("Equation")),
            },
            Block::PageBreak => Kind::Break,
            _ => return block.items().iter().try_for_each(|item| self.item(item)),
        };
        self.add(kind);
        Ok(())
    }

    pub fn text(&self, content: &[Inline]) -> Rich {
        let part = |inline: &Inline| match (inline, inline.item()) {
            (Inline::Text { text, marks }, _) if marks.is_empty() => text.as_str().into(),
            (Inline::Text { text, marks }, _) => {
                Rich(vec![Span::Styled { text: text.clone(), styles: marks.iter().map(style).collect() }])
            }
            (Inline::InlineMath { attrs }, _) => formula::typeset(&attrs.formula).into(),
            (_, Some(item)) => {
                let written =
                    self.typed(&item).and_then(|(pen, values)| Some(whole(pen, values.first()?.1, &item)));
                self.marked(written.unwrap_or_default(), &item)
            }
            (_, None) => "\n".into(),
        };
        content.iter().fold(Rich::default(), |all, inline| all.and("", part(inline)))
    }

    /// A stale value is struck out, and a missing one is said to be.
    fn marked(&self, value: Rich, item: &Item) -> Rich {
        match self.standings.get(item) {
            Some(Standing::Stale(_)) => {
                value.with(Style::Struck).and(" ", Rich::styled("STALE", Style::Warning))
            }
            standing => value.and(" ", warning(standing)),
        }
    }

    /// Its values, each with its case. `None` for a file.
    #[expect(clippy::type_complexity)]
    fn typed(&self, item: &Item) -> Option<(Pen<'a>, Vec<(Option<&'a str>, &'a Value)>)> {
        let report = self.report;
        let authored = |it: &'a pxflow_core::report::Authored| {
            (Pen { declared: &it.declared, figures: None }, vec![(None, &*it.value)])
        };
        let computed = |declared: &'a Declared, results: &'a [Shown]| {
            let figures = declared
                .significant_figures
                .or(report.metadata.settings.significant_figures)
                .or(Some(FIGURES));
            (
                Pen { declared, figures },
                results
                    .iter()
                    .map(|it| (it.case_key.as_ref().map(|case| case.as_str()), &*it.value))
                    .collect(),
            )
        };
        match item {
            Item::Value(key) => report.values.get(key).map(authored),
            Item::Table(key) => report.tables.get(key).map(authored),
            Item::ResultSlot(key) => {
                report.result_slots.get(key).map(|it| computed(&it.declared, &it.results))
            }
            Item::ResultTable(key) => {
                report.result_tables.get(key).map(|it| computed(&it.declared, &it.results))
            }
            Item::Attachment(_) | Item::ArtifactSlot(_) => None,
        }
    }

    fn item(&mut self, item: &Item) -> Result<(), Diagnostic> {
        let Some((pen, values)) = self.typed(item) else { return self.file(item) };
        let (Declared { label, symbol, ty, .. }, key) = (pen.declared, last_key(item));
        let symbol = symbol
            .as_deref()
            .or(Some(&*key))
            .filter(|name| formula::is_symbol(name) || symbol.is_some() && label.is_some());
        let title: Rich = label
            .clone()
            .unwrap_or_else(|| {
                if symbol.is_some() {
                    String::new()
                } else {
                    words(pen.declared.symbol.as_ref().unwrap_or(&key))
                }
            })
            .into();
        let (symbol, is_stale) = (
            symbol.map(|it| Rich::from(formula::symbol(it))).unwrap_or_default(),
            matches!(self.standings.get(item), Some(Standing::Stale(_))),
        );
        match (ty, pen.fields(ty), values.first().map(|(_, value)| *value).filter(|value| !value.is_null())) {
            (Type::Table { .. } | Type::List { .. }, Some(fields), _) => {
                let rows: Vec<_> = values.iter().flat_map(|(_, value)| items(value)).collect();
                let cases: Vec<_> = values
                    .iter()
                    .flat_map(|(case, value)| items(value).iter().filter_map(move |_| *case))
                    .collect();
                let says_case = |field: &pxflow_core::types::FieldDefinition| {
                    rows.iter().zip(&cases).all(|(row, case)| row[field.field_key.as_str()] == *case)
                };
                let case_column = (!fields.iter().any(says_case)).then(|| {
                    Filled::new("Case".into(), false, cases.iter().map(|case| (*case).into()).collect())
                });
                let columns: Vec<_> = case_column
                    .into_iter()
                    .chain(fields.iter().map(|field| Filled::of_field(pen, field, &rows)))
                    .collect();
                let caption = self.caption("Table", label.as_deref(), item);
                lay_out(&caption, &columns, is_stale)
                    .into_iter()
                    .for_each(|table| self.add(Kind::Table(table)));
            }
            (Type::Trace, _, Some(trace)) => {
                let caption = Rich::from(label.as_deref().unwrap_or_default())
                    .with(Style::Bold)
                    .and("\u{2002}", warning(self.standings.get(item)));
                let caption = (!caption.0.is_empty()).then_some(Kind::Caption { text: caption });
                caption.into_iter().chain(pen.steps(trace, is_stale)).for_each(|kind| self.add(kind));
            }
            (_, _, Some(check)) if pen.is_check(ty) => {
                let clause = Rich::from(check["clause"].as_str().unwrap_or_default()).with(Style::Muted);
                self.add_quantity(title.and("\u{2002}", clause), symbol, self.marked(pen.check(check), item));
            }
            // One of symbols alone reads well on one line.
            (Type::Record { .. }, Some(fields), Some(record))
                if !fields.iter().all(|it| formula::is_symbol(it.name())) =>
            {
                self.add_quantity(title.with(Style::Bold), symbol, Rich::default());
                for field in fields {
                    let (name, value) = (named(field.name()), self.marked(pen.field(record, field), item));
                    match formula::is_symbol(field.name()) {
                        true => self.add_quantity(Rich::default(), name, value),
                        false => {
                            self.add_quantity(Rich::from("\u{2003}").and("", name), Rich::default(), value)
                        }
                    }
                }
            }
            _ => {
                let value = values.first().map(|(_, value)| whole(pen, value, item));
                self.add_quantity(title, symbol, self.marked(value.unwrap_or_default(), item));
            }
        }
        Ok(())
    }

    /// A picture is shown, and any other file named.
    fn file(&mut self, item: &Item) -> Result<(), Diagnostic> {
        let (label, file): (_, Option<File>) = match item {
            Item::Attachment(key) => {
                self.report.attachments.get(key).map(|it| (it.label.as_deref(), Some(it.file.clone())))
            }
            Item::ArtifactSlot(key) => self
                .report
                .artifact_slots
                .get(key)
                .map(|it| (it.declared.label.as_deref(), it.results.first().and_then(Shown::file))),
            _ => None,
        }
        .unwrap_or_default();
        let format = file.as_ref().and_then(|file| {
            match file.media_type.to_ascii_lowercase().split(';').next()?.trim() {
                "image/png" => Some("png"),
                "image/jpeg" => Some("jpg"),
                "image/gif" => Some("gif"),
                "image/webp" => Some("webp"),
                "image/svg+xml" => Some("svg"),
                _ => None,
            }
        });
        let Some((file, format)) = file.as_ref().zip(format) else {
            let about = file.map(|it| {
                Rich::from(format!(
                    "{}, {} bytes",
                    it.media_type,
                    crate::notation::grouped(&it.size.to_string())
                ))
                .and(" ", Rich::styled(it.src.short(), Style::Code))
            });
            let label = label.map_or_else(|| words(&last_key(item)), String::from);
            self.add_quantity(label.into(), Rich::default(), self.marked(about.unwrap_or_default(), item));
            return Ok(());
        };
        let bytes = (self.files)(file.src)?;
        let pixels = imagesize::blob_size(&bytes).map_or(0, |size| size.width.saturating_mul(size.height));
        if pixels > MAX_PIXELS
            || self.images.iter().map(|image| image.bytes.len()).sum::<usize>() + bytes.len()
                > MAX_IMAGE_BYTES
        {
            let message = format!(
                "a figure may have {MAX_PIXELS} pixels, and all together {} MiB; the {item} passes that",
                MAX_IMAGE_BYTES >> 20
            );
            return Err(Diagnostic::new(Code::ResourceLimit, message));
        }
        let caption = self.caption("Figure", label, item);
        self.add(Kind::Figure { image: self.images.len(), format, caption });
        self.images.push(Image { format, bytes });
        Ok(())
    }
}

fn last_key(item: &Item) -> String {
    item.name().rsplit('.').next().unwrap_or_default().into()
}

fn whole(pen: Pen<'_>, value: &Value, item: &Item) -> Rich {
    pen.inline(value, &pen.declared.ty, pen.declared.unit.as_deref(), &last_key(item))
}

fn style(mark: &Mark) -> Style {
    match mark {
        Mark::Bold => Style::Bold,
        Mark::Italic => Style::Italic,
        Mark::Underline => Style::Underline,
        Mark::Code => Style::Code,
        Mark::Subscript => Style::Sub,
        Mark::Superscript => Style::Sup,
    }
}
