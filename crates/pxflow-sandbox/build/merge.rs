//! Writes linked libraries as one core module.
//!
//! Linked dynamically, CPython fills a shared table of 5,000 functions at every instantiation. One
//! module with a table of its own lets wasmtime do that lazily.

use std::borrow::Cow;
use std::collections::HashMap;

use wasm_encoder::reencode::{Error, Reencode, RoundtripReencoder, utils};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, CustomSection, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, Function, FunctionSection, GlobalSection, GlobalType, ImportSection, Instruction,
    MemoryType, Module, NameMap, NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};
use wasmparser::Operator;

use crate::Result;
use crate::link::{Global, Linked, Placed, STACK_BYTES};
use crate::tuning::{Body, Code};

pub const ANY_MEMORY: MemoryType =
    MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };

/// Every function that the merged module defines.
pub fn gather<'a>(linked: &Linked<'a>) -> Result<Code<'a>> {
    let ours = |name: String, ty, locals: Vec<_>, instructions| Body {
        name,
        ty,
        parameters: locals.len(),
        result: None,
        locals,
        instructions,
    };
    let trap = |(&ty, number)| {
        ours(format!("trap{number}"), ty, Vec::new(), vec![Instruction::Unreachable, Instruction::End])
    };
    let (mut bodies, mut uses) = (Vec::from_iter(linked.traps.iter().zip(0..).map(trap)), HashMap::new());
    for (library, place) in linked.libraries.iter().zip(&linked.placed) {
        let names: HashMap<_, _> = library.function_names.iter().copied().collect();
        for ((&ty, body), index) in
            library.functions.iter().zip(&library.bodies).zip(library.function_imports.len() as u32..)
        {
            let name = names.get(&index).copied().unwrap_or("unnamed");
            let name = match uses.entry(name).and_modify(|count| *count += 1).or_insert(1) {
                1 => name.to_owned(),
                count => format!("{name}#{count}"),
            };
            let signature = RoundtripReencoder.func_type(library.types[ty as usize].clone())?;
            let mut made = ours(name, place.first_type + ty, signature.params().into(), Vec::new());
            made.result = match *signature.results() {
                [] => Some(BlockType::Empty),
                [one] => Some(BlockType::Result(one)),
                _ => None,
            };
            for group in body.get_locals_reader()? {
                let (count, ty) = group?;
                made.locals.extend(std::iter::repeat_n(RoundtripReencoder.val_type(ty)?, count as usize));
            }
            for operator in body.get_operators_reader()? {
                made.instructions.push(Relocator(place).instruction(operator?)?);
            }
            bodies.push(made);
        }
    }
    let own_type = linked.libraries.iter().map(|library| library.types.len() as u32).sum();
    bodies.push(ours("starter".into(), own_type, Vec::new(), starter(linked)));
    Ok(Code { first: linked.imports.len() as u32, bodies })
}

/// The module imports its memory and holds no data: that comes from an image.
pub fn merge(linked: &Linked<'_>, gathered: &Code<'_>, exported: &[&str]) -> Result<Vec<u8>> {
    let (mut types, mut functions, mut code) =
        (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    let mut names = NameMap::new();
    for ty in linked.libraries.iter().flat_map(|library| &library.types) {
        types.ty().func_type(&RoundtripReencoder.func_type(ty.clone())?);
    }
    types.ty().function([], []);
    for (index, body) in (gathered.first..).zip(&gathered.bodies) {
        let mut function = Function::new_with_locals_types(body.locals[body.parameters..].iter().copied());
        for instruction in body.instructions.iter().filter(|it| !matches!(it, Instruction::Nop)) {
            function.instruction(instruction);
        }
        functions.function(body.ty);
        code.function(&function);
        names.append(index, &body.name);
    }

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
fn starter(linked: &Linked<'_>) -> Vec<Instruction<'static>> {
    let mut calls = Vec::new();
    for phase in [None, Some("__wasm_apply_data_relocs"), Some("_initialize")] {
        for (library, place) in linked.libraries.iter().zip(&linked.placed).rev() {
            if let Some(index) =
                phase.map_or(library.start, |name| library.exported_functions.get(name).copied())
            {
                calls.push(Instruction::Call(place.functions[index as usize]));
            }
        }
    }
    calls.push(Instruction::End);
    calls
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
