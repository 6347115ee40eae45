//! Takes wasm-bindgen's glue out of a module.
//!
//! Some crates take our target for a browser, and link it for the time or for random numbers. A
//! component can import no JavaScript, so a call that does reach it traps, as the standard library's
//! own clock does here.

use anyhow::Result;
use walrus::{ExportItem, ImportKind, Module, ModuleConfig};

const PREFIXES: [&str; 3] = ["__wbindgen", "__wbg", "__externref"];

fn is_glue(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// A module without any stays as it is.
pub fn remove(wasm: Vec<u8>) -> Result<Vec<u8>> {
    let config = ModuleConfig::new()
        .generate_producers_section(false)
        .clone();
    let mut module = Module::from_buffer_with_config(&wasm, &config)?;
    let imports = module.imports.iter().filter(|one| is_glue(&one.module));
    let functions: Vec<_> = imports
        .filter_map(|import| match import.kind {
            ImportKind::Function(function) => Some(function),
            _ => None,
        })
        .collect();
    if functions.is_empty() {
        return Ok(wasm);
    }
    for function in functions {
        module.replace_imported_func(function, |(body, _)| {
            body.unreachable();
        })?;
    }
    let exports = module.exports.iter();
    let exports =
        exports.filter(|one| is_glue(&one.name) && matches!(one.item, ExportItem::Function(_)));
    for export in exports.map(|export| export.id()).collect::<Vec<_>>() {
        module.exports.delete(export);
    }
    while module
        .customs
        .remove_raw("__wasm_bindgen_unstable")
        .is_some()
    {}
    walrus::passes::gc::run(&mut module);
    Ok(module.emit_wasm())
}
