//! Reads one WebAssembly module into the parts that are merged with others.
// The build script's linker shares this file, and each of the two reads its own share of the parts.
#![allow(dead_code)]

use std::collections::HashMap;

use wasmparser::{
    ConstExpr, Data, Dylink0Subsection, Element, ExternalKind, FuncType, FunctionBody, Import, KnownCustom,
    MemInfo, Name, Parser, Payload, Result, TagType, TypeRef,
};

/// What an interpreter's module exports, for the `interpreter` world.
pub const EXPORTS: [&str; 5] = ["start", "prepare", "execute", "snapshot", "cabi_realloc"];

#[derive(Default)]
pub struct Library<'a> {
    pub layout: Option<MemInfo>,
    pub types: Vec<FuncType>,
    /// Each imported function, with its type.
    pub function_imports: Vec<(Import<'a>, u32)>,
    pub global_imports: Vec<Import<'a>>,
    /// The type of each function that the library defines.
    pub functions: Vec<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub globals: Vec<ConstExpr<'a>>,
    pub exported_functions: HashMap<&'a str, u32>,
    pub exported_data: HashMap<&'a str, u32>,
    pub tags: Vec<TagType>,
    pub start: Option<u32>,
    pub elements: Vec<Element<'a>>,
    pub data: Vec<Data<'a>>,
    pub function_names: Vec<(u32, &'a str)>,
    /// The sections that tell `wit-component` the types of the library's WASI imports.
    pub component_types: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Library<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut library = Self::default();
        for payload in Parser::new(0).parse_all(bytes) {
            library.read(payload?)?;
        }
        Ok(library)
    }

    fn read(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(ty) => self.function_imports.push((import, ty)),
                        TypeRef::Global(_) => self.global_imports.push(import),
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => {
                self.functions = types.into_iter().collect::<Result<_, _>>()?
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    self.globals.push(global?.init_expr);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    match export.kind {
                        ExternalKind::Func => self.exported_functions.insert(export.name, export.index),
                        ExternalKind::Global => self.exported_data.insert(export.name, export.index),
                        _ => None,
                    };
                }
            }
            Payload::TagSection(tags) => self.tags = tags.into_iter().collect::<Result<_>>()?,
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(items) => self.elements = items.into_iter().collect::<Result<_, _>>()?,
            Payload::DataSection(items) => self.data = items.into_iter().collect::<Result<_, _>>()?,
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::CustomSection(section) if section.name().starts_with("component-type") => {
                self.component_types.push((section.name(), section.data()));
            }
            Payload::CustomSection(section) => self.read_custom(section.as_known())?,
            _ => {}
        }
        Ok(())
    }

    fn read_custom(&mut self, section: KnownCustom<'a>) -> Result<()> {
        match section {
            KnownCustom::Dylink0(parts) => {
                for part in parts {
                    if let Dylink0Subsection::MemInfo(layout) = part? {
                        self.layout = Some(layout);
                    }
                }
            }
            KnownCustom::Name(parts) => {
                for part in parts {
                    if let Name::Function(names) = part? {
                        for name in names {
                            let name = name?;
                            self.function_names.push((name.index, name.name));
                        }
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
