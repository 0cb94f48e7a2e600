//! The component that the science interpreter goes into, around a stub that stands where its module will.
//!
//! `wit-component` adapts wasip1 only for a module that has its own memory, and ours comes from an image.

use std::fmt::Write;
use std::path::Path;

use wasmparser::FuncType;
use wit_component::ComponentEncoder;

use crate::Result;
use crate::component::world_section;
use crate::library::{EXPORTS, Library};

const MAIN: &str = "(core instance $main ";
const IMAGE: &str = r#"(import "image" (core module $image (export "memory" (memory 0))))
    (core instance $image (instantiate $image))"#;

fn signature(ty: &FuncType) -> String {
    let list = |types: &[wasmparser::ValType]| types.iter().map(|ty| format!(" {ty}")).collect::<String>();
    format!("(param{}) (result{})", list(ty.params()), list(ty.results()))
}

fn exported(library: &Library<'_>, name: &str) -> Option<String> {
    let own = *library.exported_functions.get(name)? as usize - library.function_imports.len();
    Some(signature(&library.types[library.functions[own] as usize]))
}

pub fn make(glue: &Library<'_>, adapter_bytes: &[u8], wit: &Path) -> Result<Vec<u8>> {
    let (adapter, mut stub) = (Library::parse(adapter_bytes)?, String::from("(module"));
    let mut calls: Vec<_> =
        adapter.exported_functions.keys().filter(|name| !name.starts_with("cabi_")).collect();
    calls.sort();
    for name in calls {
        write!(
            stub,
            r#"(import "wasi_snapshot_preview1" "{name}" (func {}))"#,
            exported(&adapter, name).ok_or(*name)?
        )?;
    }
    for (import, ty) in glue.function_imports.iter().filter(|(import, _)| import.module != "env") {
        write!(
            stub,
            r#"(import "{}" "{}" (func {}))"#,
            import.module,
            import.name,
            signature(&glue.types[*ty as usize])
        )?;
    }
    for name in EXPORTS {
        // Only `cabi_realloc` is not the glue's.
        let signature = exported(glue, name).unwrap_or("(param i32 i32 i32 i32) (result i32)".into());
        write!(stub, r#"(func (export "{name}") {signature} unreachable)"#)?;
    }
    let mut module = wat::parse_str(stub + r#"(memory (export "memory") 0))"#)?;
    module.extend(world_section(wit, "interpreter")?);
    let encoder = ComponentEncoder::default().debug_names(true).module(&module)?;
    let text = wasmprinter::print_bytes(encoder.adapter("wasi_snapshot_preview1", adapter_bytes)?.encode()?)?;
    let (before, after) = text.split_once(MAIN).ok_or("the component has no main instance")?;
    let (line, rest) = after.split_once('\n').ok_or("the main instance has no arguments")?;
    Ok(wat::parse_str(format!(r#"{before}{IMAGE}{MAIN}{line} (with "env" (instance $image)) {rest}"#))?)
}
