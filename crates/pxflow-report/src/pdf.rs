//! A sheet as a PDF, by Typst. It is given our template and the sheet's data, and can read nothing else.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use pxflow_core::{Code, Diagnostic, Digest, json};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use typst::diag::{FileError, FileResult, SourceDiagnostic};
use typst::foundations::{Bytes, Datetime, Duration, Smart};
use typst::introspection::{MetadataElem, Tag};
use typst::layout::{Frame, FrameItem};
use typst::syntax::{FileId, Source};
use typst::text::{Font, FontBook};
use typst::utils::LazyHash;
use typst::{Library, LibraryExt, World};
use typst_kit::fonts::{self, FontStore};
use typst_layout::PagedDocument;
use typst_pdf::PdfOptions;

use crate::Sheet;
use crate::sheet::Kind;

const TEMPLATE: &str = include_str!("page.typ");
/// Typst takes some 10 kB of memory for each.
const MAX_CELLS: usize = 300_000;
/// A longer word may be broken anywhere, since it might not fit its line.
const LONGEST_WORD: usize = 72;
const STACK_BYTES: usize = 64 << 20;

static LIBRARY: LazyLock<LazyHash<Library>> = LazyLock::new(|| LazyHash::new(Library::default()));
static SOURCE: LazyLock<Source> = LazyLock::new(|| Source::detached(TEMPLATE));
static EMBEDDED: LazyLock<FontStore> = LazyLock::new(embedded);

/// One page of the PDF.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct PagePlan {
    /// From 1.
    pub number: usize,
    /// The keys of the blocks that begin on it.
    pub blocks: Vec<String>,
}

pub fn profile_digest() -> Digest {
    Digest::of_json(&(TEMPLATE, env!("CARGO_PKG_VERSION")))
}

fn embedded() -> FontStore {
    let mut store = FontStore::new();
    store.extend(fonts::embedded());
    store
}

struct Press<'a> {
    sheet: &'a Sheet,
    data: Bytes,
    fonts: &'a FontStore,
}

impl World for Press<'_> {
    fn library(&self) -> &LazyHash<Library> {
        &LIBRARY
    }

    fn book(&self) -> &LazyHash<FontBook> {
        self.fonts.book()
    }

    fn main(&self) -> FileId {
        SOURCE.id()
    }

    fn source(&self, id: FileId) -> FileResult<Source> {
        (id == SOURCE.id()).then(|| SOURCE.clone()).ok_or(FileError::AccessDenied)
    }

    fn file(&self, id: FileId) -> FileResult<Bytes> {
        let name = id.get().vpath().get_without_slash();
        let image =
            name.split_once('.').and_then(|(index, _)| self.sheet.images.get(index.parse::<usize>().ok()?));
        image
            .map(|image| Bytes::new(image.bytes.clone()))
            .or((name == "sheet.json").then(|| self.data.clone()))
            .ok_or(FileError::AccessDenied)
    }

    fn font(&self, index: usize) -> Option<Font> {
        self.fonts.font(index)
    }

    fn today(&self, _: Option<Duration>) -> Option<Datetime> {
        None
    }
}

fn unprintable(errors: impl IntoIterator<Item = SourceDiagnostic>) -> Diagnostic {
    let messages: BTreeSet<_> = errors.into_iter().map(|error| error.message.to_string()).collect();
    Diagnostic::new(
        Code::ReportNotPrintable,
        format!("the PDF cannot be made: {}", Vec::from_iter(messages).join("; ")),
    )
    .help("check that each figure is a whole file of its media type")
}

impl Sheet {
    /// The same sheet and fonts always give the same bytes.
    pub fn pdf(&self) -> Result<Vec<u8>, Diagnostic> {
        let options = PdfOptions {
            creator: Smart::Custom(Some("PipelineXLab".into())),
            tagged: false,
            ..Default::default()
        };
        self.typeset(|document| typst_pdf::pdf(document, &options).map_err(unprintable))
    }

    pub fn pages(&self) -> Result<Vec<PagePlan>, Diagnostic> {
        self.typeset(|document| {
            // The contents repeat the headings, and so a block begins where it is last seen for the first time.
            let mut pages: Vec<_> =
                (1..=document.pages().len()).map(|number| PagePlan { number, blocks: Vec::new() }).collect();
            let mut seen = HashSet::new();
            for (page, plan) in document.pages().iter().zip(&mut pages) {
                walk(&page.frame, &mut |item| {
                    if let FrameItem::Tag(Tag::Start(content, _)) = item
                        && let Some(typst::foundations::Value::Str(key)) =
                            content.to_packed::<MetadataElem>().map(|it| &it.value)
                        && seen.insert(key.clone())
                    {
                        plan.blocks.push(key.to_string());
                    }
                });
            }
            Ok(pages)
        })
    }

    fn typeset<T: Send>(
        &self,
        finish: impl FnOnce(&PagedDocument) -> Result<T, Diagnostic> + Send,
    ) -> Result<T, Diagnostic> {
        let cells = self.pieces.iter().map(|piece| match &piece.kind {
            Kind::Table(table) => table.cells.len(),
            Kind::Quantities { rows } => 3 * rows.len(),
            _ => 10,
        });
        if cells.sum::<usize>() > MAX_CELLS {
            let fault = Diagnostic::new(
                Code::ResourceLimit,
                format!("a PDF may have {MAX_CELLS} cells, and this Report has more"),
            );
            return Err(fault.help("export it as HTML, or split it"));
        }
        let (mut data, mut letters) = (json::to_value(self), BTreeSet::new());
        prepare(&mut data, &mut letters);
        let work = || {
            let has = |letter: &char| {
                (0..)
                    .map_while(|index| EMBEDDED.book().info(index))
                    .any(|font| font.coverage.contains(*letter as u32))
            };
            // They are looked for each time, so that one that has just been installed is found.
            let with_system = (!letters.iter().all(has)
                || self.images.iter().any(|image| image.format == "svg"))
            .then(|| {
                let mut store = embedded();
                store.extend(fonts::system());
                store
            });
            let press = Press {
                sheet: self,
                data: Bytes::from_string(json::compact(&data)),
                fonts: with_system.as_ref().unwrap_or(&EMBEDDED),
            };
            let document = typst::compile::<PagedDocument>(&press).output.map_err(unprintable)?;
            check_glyphs(&document).and_then(|()| finish(&document))
        };
        let done = std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()
        });
        // Otherwise Typst would keep all that it has laid out, whosever it was.
        comemo::evict(0);
        done.unwrap_or_else(|| Err(Diagnostic::new(Code::ReportNotPrintable, "the typesetter failed")))
    }
}

/// Gathers the letters beyond ASCII, and makes all text fit to print.
fn prepare(value: &mut Value, letters: &mut BTreeSet<char>) {
    match value {
        Value::String(text)
            if text.len() > LONGEST_WORD || !text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) =>
        {
            let (mut fitted, mut run) = (String::new(), 0);
            for letter in text
                .chars()
                .filter(|letter| *letter != '\r')
                .map(|it| if it.is_control() && it != '\n' { ' ' } else { it })
            {
                run = if letter.is_ascii_graphic() { run + 1 } else { 0 };
                fitted.extend((run > LONGEST_WORD).then_some('\u{200b}').into_iter().chain([letter]));
                letters.extend((!letter.is_ascii()).then_some(letter));
            }
            *text = fitted;
        }
        Value::Array(items) => items.iter_mut().for_each(|item| prepare(item, letters)),
        Value::Object(members) => members
            .iter_mut()
            .filter(|(name, _)| *name != "key")
            .for_each(|(_, member)| prepare(member, letters)),
        _ => {}
    }
}

fn walk(frame: &Frame, see: &mut dyn FnMut(&FrameItem)) {
    for (_, item) in frame.items() {
        match item {
            FrameItem::Group(group) => walk(&group.frame, see),
            other => see(other),
        }
    }
}

/// Glyph 0 is the empty box that a font draws for what it lacks.
fn check_glyphs(document: &PagedDocument) -> Result<(), Diagnostic> {
    let mut missing = BTreeSet::new();
    for page in document.pages() {
        walk(&page.frame, &mut |item| {
            if let FrameItem::Text(text) = item {
                let boxes = text.glyphs.iter().filter(|glyph| glyph.id == 0);
                missing
                    .extend(boxes.flat_map(|glyph| text.text.get(glyph.range()).unwrap_or_default().chars()));
            }
        });
    }
    let Some(&first) = missing.first() else { return Ok(()) };
    let (font, package) = match first as u32 {
        0x1100..=0x11ff | 0x2e80..=0xd7ff | 0xf900..=0xfaff | 0xff00..=0xffef => {
            ("Noto Sans CJK", "fonts-noto-cjk")
        }
        0x1f000..=0x1faff => ("Noto Color Emoji", "fonts-noto-color-emoji"),
        _ => ("the Noto font of that script", "fonts-noto-core"),
    };
    let shown: Vec<_> =
        missing.iter().take(8).map(|letter| format!("{letter} (U+{:04X})", *letter as u32)).collect();
    Err(Diagnostic::new(Code::ReportNotPrintable, format!("no installed font has {}", shown.join(", ")))
        .param("characters", String::from_iter(missing.iter().take(100)))
        .help(format!("install {font} where pxlab runs; on Debian or Ubuntu: apt install {package}")))
}
