//! Links our glue and our checked integers into the science interpreter's module.
//!
//! None of its functions is renumbered, so its 74 MB of code is copied and never decoded.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{Error, Reencode, RoundtripReencoder, utils};
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, Instruction, MemoryType, Module, RefType,
    TableSection, TableType, TagSection, TypeSection, ValType,
};
use wasmparser::{DataKind, ElementItems, ElementKind, FuncType, Import, Operator};
use wasmtime::{Result, bail, format_err};

use super::library::{EXPORTS, Library};

/// Its stack is the first 16 MiB, and our libraries' data takes the top 64 KiB of that.
pub const STACK_BYTES: u32 = (16 << 20) - (64 << 10);
const DATA_BYTES_EACH: u32 = 1024;
const MEMORY_BYTES: usize = 640 << 16;
const ERRNO: u32 = 28_058_676;
/// `host.call`, `sock_accept` and `sock_recv`, whose only callers we replace. Our own imports take their places.
const SPARE_IMPORTS: [usize; 3] = [0, 39, 40];

/// Where a function's code comes from.
#[derive(Clone, Copy)]
enum Body {
    Theirs(usize),
    /// A library, and the position among its functions.
    Ours(usize, usize),
}

struct Linker<'a> {
    main: &'a Library<'a>,
    types: Vec<FuncType>,
    imports: Vec<(Import<'a>, u32)>,
    /// Each function that is not imported, with its type.
    functions: Vec<(u32, Body)>,
    /// Ours first. A replaced function keeps its name, and so moves to the end.
    names: HashMap<String, u32>,
    /// From slot 1.
    table: Vec<u32>,
}

/// Where one library's indices land. The stack pointer is the global that is no constant.
#[derive(Default)]
struct Placed {
    types: Vec<u32>,
    functions: Vec<u32>,
    globals: Vec<Option<u32>>,
}

/// Returns a module that imports its memory, and what that memory holds at first.
pub fn link(main: &[u8], libraries: &[&[u8]]) -> Result<(Vec<u8>, Vec<u8>)> {
    let main = Library::parse(main)?;
    let libraries = libraries.iter().map(|bytes| Library::parse(bytes)).collect::<Result<Vec<_>, _>>()?;
    let (mut linker, mut memory) = (Linker::over(&main)?, vec![0; MEMORY_BYTES]);
    fill(&mut memory, &main, 0)?;
    let defined = libraries.iter().enumerate().map(|(index, library)| linker.define(index, library));
    let mut placed = defined.collect::<Result<Vec<_>>>()?;
    let mut spare = SPARE_IMPORTS.into_iter();
    for ((library, place), base) in
        libraries.iter().zip(&mut placed).zip((STACK_BYTES..).step_by(DATA_BYTES_EACH as usize))
    {
        linker.resolve(library, place, base, &mut spare)?;
        fill(&mut memory, library, base)?;
    }
    Ok((linker.encode(&libraries, &placed)?, memory))
}

/// Linkers write only sums of constants and the base.
fn evaluate(expression: &wasmparser::ConstExpr<'_>, base: u32) -> Result<usize> {
    let terms = expression.get_operators_reader().into_iter().map(|operator| match operator? {
        Operator::I32Const { value } => Ok(value as usize),
        Operator::GlobalGet { .. } => Ok(base as usize),
        _ => Ok(0),
    });
    terms.sum()
}

fn fill(memory: &mut [u8], library: &Library<'_>, base: u32) -> Result<()> {
    for segment in &library.data {
        let DataKind::Active { offset_expr, .. } = &segment.kind else { bail!("a data segment is passive") };
        memory[evaluate(offset_expr, base)?..][..segment.data.len()].copy_from_slice(segment.data);
    }
    Ok(())
}

impl<'a> Linker<'a> {
    fn over(main: &'a Library<'a>) -> Result<Self> {
        let mut names = HashMap::new();
        for &(index, name) in &main.function_names {
            names.entry(name.to_owned()).or_insert(index);
        }
        names.extend(main.exported_functions.iter().map(|(name, index)| ((*name).to_owned(), *index)));
        let table = match main.elements.first().map(|element| (&element.kind, &element.items)) {
            Some((ElementKind::Active { offset_expr, .. }, ElementItems::Functions(functions)))
                if evaluate(offset_expr, 0)? == 1 =>
            {
                functions.clone().into_iter().collect::<Result<_, _>>()?
            }
            _ => bail!("the table is not filled from slot 1"),
        };
        let functions = main.functions.iter().enumerate().map(|(own, ty)| (*ty, Body::Theirs(own))).collect();
        Ok(Self {
            main,
            types: main.types.clone(),
            imports: main.function_imports.clone(),
            functions,
            names,
            table,
        })
    }

    /// A name that several functions have is written `NAME#INDEX`.
    fn function(&self, name: &str) -> Result<u32> {
        let found = name
            .split_once('#')
            .map_or_else(|| self.names.get(name).copied(), |(_, index)| index.parse().ok());
        found.ok_or_else(|| format_err!("the interpreter has no function {name}"))
    }

    /// An export `replace:NAME` takes the index of NAME, and so all its callers.
    fn define(&mut self, index: usize, library: &Library<'_>) -> Result<Placed> {
        let first_type = self.types.len() as u32;
        self.types.extend(library.types.iter().cloned());
        let mut place =
            Placed { types: (first_type..self.types.len() as u32).collect(), ..Placed::default() };
        let exports: HashMap<_, _> =
            library.exported_functions.iter().map(|(name, at)| (*at as usize, *name)).collect();
        for (own, ty) in library.functions.iter().enumerate() {
            let (last, export) = (self.functions.len(), exports.get(&(library.function_imports.len() + own)));
            self.functions.push((first_type + ty, Body::Ours(index, own)));
            let mut at = (self.imports.len() + last) as u32;
            match export.map(|name| (name, name.strip_prefix("replace:"))) {
                Some((_, Some(name))) => {
                    let replaced = self.function(name)?;
                    self.functions.swap(replaced as usize - self.imports.len(), last);
                    self.names.insert(name.into(), std::mem::replace(&mut at, replaced));
                }
                Some((name, None)) => drop(self.names.insert((*name).into(), at)),
                None => {}
            }
            place.functions.push(at);
        }
        Ok(place)
    }

    fn resolve(
        &mut self,
        library: &Library<'a>,
        place: &mut Placed,
        base: u32,
        spare: &mut impl Iterator<Item = usize>,
    ) -> Result<()> {
        let mut imported = Vec::new();
        for &(import, ty) in &library.function_imports {
            imported.push(match import.module {
                "env" => self.function(import.name)?,
                _ => {
                    let slot = spare
                        .next()
                        .ok_or_else(|| format_err!("there is no room to import {}", import.name))?;
                    self.imports[slot] = (import, place.types[ty as usize]);
                    slot as u32
                }
            });
        }
        place.functions.splice(0..0, imported);
        for import in &library.global_imports {
            place.globals.push(match (import.module, import.name) {
                ("env", "__stack_pointer") => None,
                ("env", "__memory_base") => Some(base),
                ("GOT.mem", "errno") => Some(ERRNO),
                ("GOT.func", name) => {
                    self.table.push(self.function(name)?);
                    Some(self.table.len() as u32)
                }
                (module, name) => bail!("cannot resolve the global {module}.{name}"),
            });
        }
        Ok(())
    }

    fn encode(&self, libraries: &[Library<'_>], placed: &[Placed]) -> Result<Vec<u8>> {
        let (mut types, mut imports, mut functions) =
            (TypeSection::new(), ImportSection::new(), FunctionSection::new());
        let (mut tags, mut exports, mut code) = (TagSection::new(), ExportSection::new(), CodeSection::new());
        for ty in &self.types {
            types.ty().func_type(&RoundtripReencoder.func_type(ty.clone())?);
        }
        for (import, ty) in &self.imports {
            imports.import(import.module, import.name, EntityType::Function(*ty));
        }
        let memory =
            MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
        imports.import("env", "memory", memory);
        for &tag in &self.main.tags {
            tags.tag(RoundtripReencoder.tag_type(tag)?);
        }
        for name in EXPORTS {
            exports.export(name, ExportKind::Func, self.function(name)?);
        }
        exports.export("memory", ExportKind::Memory, 0);
        let first_moved = self.main.functions.len();
        let is_called = |at: usize| {
            let index = (self.imports.len() + at) as u32;
            placed.iter().any(|place| place.functions.contains(&index)) || self.table.contains(&index)
        };
        for (at, &(ty, body)) in self.functions.iter().enumerate() {
            functions.function(ty);
            match body {
                // An original that nothing calls any more may call an import that is no longer there.
                Body::Theirs(_) if at >= first_moved && !is_called(at) => {
                    let mut trap = Function::new([]);
                    trap.instructions().unreachable().end();
                    code.function(&trap);
                }
                Body::Theirs(own) => drop(code.raw(self.main.bodies[own].as_bytes())),
                Body::Ours(library, own) => Relocator(&placed[library])
                    .parse_function_body(&mut code, libraries[library].bodies[own].clone())?,
            }
        }
        let slots = self.table.len() as u64 + 1;
        let table = TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum: slots,
            maximum: Some(slots),
            shared: false,
        };
        let (mut globals, global) =
            (GlobalSection::new(), |mutable| GlobalType { val_type: ValType::I32, mutable, shared: false });
        globals
            .global(global(true), &ConstExpr::i32_const(STACK_BYTES as i32))
            .global(global(false), &ConstExpr::i32_const(0));
        let mut module = Module::new();
        module
            .section(&types)
            .section(&imports)
            .section(&functions)
            .section(TableSection::new().table(table))
            .section(&tags)
            .section(&globals)
            .section(&exports)
            .section(ElementSection::new().active(
                None,
                &ConstExpr::i32_const(1),
                Elements::Functions(self.table[..].into()),
            ))
            .section(&code);
        Ok(module.finish())
    }
}

struct Relocator<'a>(&'a Placed);

impl Reencode for Relocator<'_> {
    type Error = Infallible;

    fn type_index(&mut self, ty: u32) -> Result<u32, Error> {
        Ok(self.0.types[ty as usize])
    }

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(self.0.functions[function as usize])
    }

    fn global_index(&mut self, _: u32) -> Result<u32, Error> {
        Ok(0)
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Result<Instruction<'a>, Error> {
        if let Operator::GlobalGet { global_index } = operator
            && let Some(value) = self.0.globals[global_index as usize]
        {
            return Ok(Instruction::I32Const(value as i32));
        }
        utils::instruction(self, operator)
    }
}
