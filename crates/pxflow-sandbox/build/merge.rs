//! Writes linked libraries as one core module.
//!
//! Linked dynamically, CPython fills a shared table of 5,000 functions at every instantiation. One
//! module with a table of its own lets wasmtime do that lazily.

use std::borrow::Cow;

use wasm_encoder::reencode::{Error, Reencode, RoundtripReencoder, utils};
use wasm_encoder::{
    CodeSection, ConstExpr, CustomSection, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    Function, FunctionSection, GlobalSection, GlobalType, ImportSection, Instruction, MemoryType, Module,
    NameMap, NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};
use wasmparser::Operator;

use crate::Result;
use crate::link::{Global, Linked, Placed, STACK_BYTES};

pub const ANY_MEMORY: MemoryType =
    MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };

/// The module imports its memory and holds no data: that comes from an image.
pub fn merge(linked: &Linked<'_>, exported: &[&str]) -> Result<Vec<u8>> {
    let (mut types, mut functions, mut code) =
        (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    let mut names = NameMap::new();
    for &ty in &linked.traps {
        functions.function(ty);
        let mut trap = Function::new([]);
        trap.instructions().unreachable().end();
        code.function(&trap);
    }
    for (library, place) in linked.libraries.iter().zip(&linked.placed) {
        for ty in &library.types {
            types.ty().func_type(&RoundtripReencoder.func_type(ty.clone())?);
        }
        for (ty, body) in library.functions.iter().zip(&library.bodies) {
            functions.function(place.first_type + ty);
            Relocator(place).parse_function_body(&mut code, body.clone())?;
        }
        for &(index, name) in &library.function_names {
            if index as usize >= library.function_imports.len() {
                names.append(place.functions[index as usize], name);
            }
        }
    }
    functions.function(types.len());
    types.ty().function([], []);
    code.function(&starter(linked));

    let mut imports = ImportSection::new();
    imports.import("env", "memory", ANY_MEMORY);
    for (import, ty) in &linked.imports {
        imports.import(import.module, import.name, EntityType::Function(*ty));
    }
    let mut exports = ExportSection::new();
    for name in exported {
        exports.export(name, ExportKind::Func, linked.function(name)?);
    }
    let slots = linked.table.len() as u64 + 1;
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: slots,
        maximum: Some(slots),
        shared: false,
    };
    let stack_pointer = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    let elements = Elements::Functions(Cow::Borrowed(&linked.table));
    let mut name_section = NameSection::new();
    name_section.functions(&names);

    let mut module = Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&functions)
        .section(TableSection::new().table(table))
        .section(GlobalSection::new().global(stack_pointer, &ConstExpr::i32_const(STACK_BYTES as i32)))
        .section(&exports)
        .section(ElementSection::new().active(None, &ConstExpr::i32_const(1), elements))
        .section(&code)
        .section(&name_section);
    for &(name, data) in linked.libraries.iter().flat_map(|library| &library.component_types) {
        module.section(&CustomSection { name: name.into(), data: data.into() });
    }
    Ok(module.finish())
}

/// Starts the libraries as a loader would: phase by phase, and dependencies first within each.
fn starter(linked: &Linked<'_>) -> Function {
    let mut function = Function::new([]);
    for phase in [None, Some("__wasm_apply_data_relocs"), Some("_initialize")] {
        for (library, place) in linked.libraries.iter().zip(&linked.placed).rev() {
            if let Some(index) =
                phase.map_or(library.start, |name| library.exported_functions.get(name).copied())
            {
                function.instructions().call(place.functions[index as usize]);
            }
        }
    }
    function.instructions().end();
    function
}

/// Renumbers one library's code, and folds every global but the stack pointer to a constant.
struct Relocator<'a>(&'a Placed);

#[derive(Debug, thiserror::Error)]
#[error("a library writes to a global other than the stack pointer")]
struct WritesGlobal;

impl Reencode for Relocator<'_> {
    type Error = WritesGlobal;

    fn type_index(&mut self, ty: u32) -> Result<u32, Error<WritesGlobal>> {
        Ok(self.0.first_type + ty)
    }

    fn function_index(&mut self, function: u32) -> Result<u32, Error<WritesGlobal>> {
        Ok(self.0.functions[function as usize])
    }

    fn global_index(&mut self, global: u32) -> Result<u32, Error<WritesGlobal>> {
        match self.0.globals[global as usize] {
            Global::StackPointer => Ok(0),
            Global::Constant(_) => Err(Error::UserError(WritesGlobal)),
        }
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Result<Instruction<'a>, Error<WritesGlobal>> {
        if let Operator::GlobalGet { global_index } = operator
            && let Global::Constant(value) = self.0.globals[global_index as usize]
        {
            return Ok(Instruction::I32Const(value as i32));
        }
        utils::instruction(self, operator)
    }
}
