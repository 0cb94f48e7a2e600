//! Does a dynamic linker's work ahead of time: places every library and resolves every symbol.

use std::collections::HashMap;

use wasmparser::{ConstExpr, DataKind, ElementItems, ElementKind, Import, Operator};

use crate::Result;
use crate::library::Library;

/// The stack comes first in memory, so that an overflow traps instead of overwriting data.
pub const STACK_BYTES: u32 = 8 << 20;
const PAGE_BYTES: u32 = 1 << 16;
const STARTER: &str = "__prelink_start";

#[derive(Clone, Copy)]
pub enum Global {
    StackPointer,
    Constant(u32),
}

/// Where one library's indices land in the merged module.
#[derive(Default)]
pub struct Placed {
    pub first_type: u32,
    pub functions: Vec<u32>,
    pub globals: Vec<Global>,
    first_function: u32,
    memory_base: u32,
    table_base: u32,
}

/// The merged module's functions are its imports, its traps, each library's own, then the starter.
pub struct Linked<'a> {
    pub libraries: &'a [Library<'a>],
    pub placed: Vec<Placed>,
    pub imports: Vec<(Import<'a>, u32)>,
    /// The type of each function that stands in for a socket import. No socket can be made, so
    /// nothing reaches them, and every import left out makes each instantiation cheaper.
    pub traps: Vec<u32>,
    pub starter: u32,
    /// The function table from slot 1. Slot 0 is the null pointer.
    pub table: Vec<u32>,
    pub memory: Vec<u8>,
    heap_base: u32,
}

impl<'a> Linked<'a> {
    /// Where two libraries define a symbol, the earlier one wins.
    pub fn new(libraries: &'a [Library<'a>]) -> Result<Self> {
        let mut linked = Self::place(libraries)?;
        linked.resolve_functions()?;
        for index in 0..libraries.len() {
            linked.fill_table(index)?;
        }
        for index in 0..libraries.len() {
            linked.resolve_globals(index)?;
            linked.fill_memory(index)?;
        }
        Ok(linked)
    }

    fn place(libraries: &'a [Library<'a>]) -> Result<Self> {
        let (mut placed, mut imports, mut traps) = (Vec::new(), Vec::new(), Vec::new());
        let (mut types, mut address, mut slots) = (0, STACK_BYTES, 1);
        for library in libraries {
            let layout = library.layout.as_ref().ok_or("a library has no dylink.0 section")?;
            let memory_base = address.next_multiple_of(1 << layout.memory_alignment);
            placed.push(Placed { first_type: types, memory_base, table_base: slots, ..Placed::default() });
            for (import, ty) in &library.function_imports {
                match import.module {
                    "env" => {}
                    module if is_socket(module) => traps.push(types + ty),
                    _ => imports.push((*import, types + ty)),
                }
            }
            types += library.types.len() as u32;
            address = memory_base + layout.memory_size;
            slots += layout.table_size;
        }
        let mut starter = (imports.len() + traps.len()) as u32;
        for (place, library) in placed.iter_mut().zip(libraries) {
            place.first_function = starter;
            starter += library.functions.len() as u32;
        }
        let heap_base = address.next_multiple_of(16);
        let memory = vec![0; (heap_base + 1).next_multiple_of(PAGE_BYTES) as usize];
        let table = vec![starter; slots as usize - 1];
        Ok(Self { libraries, placed, imports, traps, starter, table, memory, heap_base })
    }

    pub fn function(&self, name: &str) -> Result<u32> {
        if name == STARTER {
            return Ok(self.starter);
        }
        let defined = self.libraries.iter().zip(&self.placed).find_map(|(library, place)| {
            let own =
                library.exported_functions.get(name)?.checked_sub(library.function_imports.len() as u32)?;
            Some(place.first_function + own)
        });
        Ok(defined.ok_or_else(|| format!("no library defines the function {name}"))?)
    }

    fn resolve_functions(&mut self) -> Result<()> {
        let (mut imports, mut traps) = (0.., self.imports.len() as u32..);
        for (index, library) in self.libraries.iter().enumerate() {
            let mut functions = Vec::new();
            for (import, _) in &library.function_imports {
                functions.extend(match import.module {
                    "env" => Some(self.function(import.name)?),
                    module if is_socket(module) => traps.next(),
                    _ => imports.next(),
                });
            }
            functions.extend((self.placed[index].first_function..).take(library.functions.len()));
            self.placed[index].functions = functions;
        }
        Ok(())
    }

    fn fill_table(&mut self, index: usize) -> Result<()> {
        let place = &self.placed[index];
        let mut slot = place.table_base as usize;
        for element in &self.libraries[index].elements {
            let (ElementKind::Active { .. }, ElementItems::Functions(functions)) =
                (&element.kind, &element.items)
            else {
                return Err("a library has an element segment that is not an active list of functions".into());
            };
            for function in functions.clone() {
                self.table[slot - 1] = place.functions[function? as usize];
                slot += 1;
            }
        }
        Ok(())
    }

    fn resolve_globals(&mut self, index: usize) -> Result<()> {
        let library = &self.libraries[index];
        // C compares function pointers, so a function that has a slot must keep that one.
        let mut slots: HashMap<u32, u32> = self.table.iter().copied().zip(1..).collect();
        let mut globals = Vec::new();
        for import in &library.global_imports {
            globals.push(match (import.module, import.name) {
                ("env", "__stack_pointer") => Global::StackPointer,
                ("env", "__memory_base") => Global::Constant(self.placed[index].memory_base),
                ("env", "__table_base") => Global::Constant(self.placed[index].table_base),
                ("GOT.mem", name) => Global::Constant(self.address(name)?),
                ("GOT.func", name) => {
                    let function = self.function(name)?;
                    Global::Constant(*slots.entry(function).or_insert_with(|| {
                        self.table.push(function);
                        self.table.len() as u32
                    }))
                }
                (module, name) => return Err(format!("cannot resolve the global {module}.{name}").into()),
            });
        }
        for initial in &library.globals {
            globals.push(Global::Constant(evaluate(initial, &globals)?));
        }
        self.placed[index].globals = globals;
        Ok(())
    }

    fn address(&self, name: &str) -> Result<u32> {
        match name {
            "__stack_low" => return Ok(0),
            "__stack_high" => return Ok(STACK_BYTES),
            "__heap_base" => return Ok(self.heap_base),
            "__heap_end" => return Ok(self.memory.len() as u32),
            _ => {}
        }
        for (library, place) in self.libraries.iter().zip(&self.placed) {
            if let Some(&global) = library.exported_data.get(name) {
                let offset = &library.globals[global as usize - library.global_imports.len()];
                return Ok(place.memory_base + evaluate(offset, &[])?);
            }
        }
        Err(format!("no library defines the data {name}").into())
    }

    fn fill_memory(&mut self, index: usize) -> Result<()> {
        for segment in &self.libraries[index].data {
            let DataKind::Active { offset_expr, .. } = &segment.kind else {
                return Err("a library has a passive data segment".into());
            };
            let start = evaluate(offset_expr, &self.placed[index].globals)? as usize;
            self.memory[start..][..segment.data.len()].copy_from_slice(segment.data);
        }
        Ok(())
    }
}

fn is_socket(module: &str) -> bool {
    module.starts_with("wasi:sockets/")
}

/// Linkers write only sums of constants and bases.
fn evaluate(expression: &ConstExpr<'_>, globals: &[Global]) -> Result<u32> {
    let mut sum = 0;
    for operator in expression.get_operators_reader() {
        sum += match operator? {
            Operator::I32Const { value } => value as u32,
            Operator::GlobalGet { global_index } => match globals.get(global_index as usize) {
                Some(Global::Constant(value)) => *value,
                _ => return Err("a constant expression reads a global that is not constant".into()),
            },
            Operator::I32Add | Operator::End => 0,
            other => return Err(format!("cannot evaluate {other:?} in a constant expression").into()),
        };
    }
    Ok(sum)
}
