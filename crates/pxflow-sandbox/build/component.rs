//! Wraps the merged module as a component that imports its memory, so a new image compiles no code.

use std::path::Path;

use wasm_encoder::{
    Component, ComponentImportSection, ComponentSectionId, ComponentTypeRef, CoreTypeSection, EntityType,
    ModuleType, RawSection,
};
use wasmparser::{Parser, Payload};
use wit_component::{ComponentEncoder, LibraryInfo, StringEncoding};

use crate::Result;
use crate::merge::ANY_MEMORY;

/// The custom section that tells `wit-component` which world a module implements.
pub fn world_section(wit: &Path, world: &str) -> Result<Vec<u8>> {
    let (mut resolve, mut section) = (wit_parser::Resolve::default(), Vec::new());
    let (package, _) = resolve.push_path(wit)?;
    let world = resolve.select_world(&[package], Some(world))?;
    wit_component::embed_component_metadata(&mut section, &resolve, world, StringEncoding::UTF8)?;
    Ok(section)
}

pub fn wrap(mut module: Vec<u8>, wit: &Path) -> Result<Vec<u8>> {
    module.extend(world_section(wit, "interpreter")?);
    // `wit-component` cannot import a module, so a placeholder stands where the import will go.
    let placeholder = wat::parse_str(r#"(module (memory (export "memory") 0))"#)?;
    let library = LibraryInfo { instantiate_after_shims: false, arguments: Vec::new() };
    let component =
        ComponentEncoder::default().module(&placeholder)?.library("python", &module, library)?.encode()?;
    import_first_module(&component)
}

fn import_first_module(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut component = Component::new();
    let (mut depth, mut replaced) = (0, false);
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            _ => {}
        }
        let Some((id, range)) = payload.as_section().filter(|_| depth == 1) else { continue };
        if id == ComponentSectionId::CoreModule as u8 && !replaced {
            replaced = true;
            let mut types = CoreTypeSection::new();
            types.ty().module(ModuleType::new().export("memory", EntityType::Memory(ANY_MEMORY)));
            component.section(&types);
            component.section(ComponentImportSection::new().import("image", ComponentTypeRef::Module(0)));
        } else {
            component.section(&RawSection { id, data: &bytes[range] });
        }
    }
    Ok(component.finish())
}
