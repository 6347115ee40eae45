//! Refuses a file that cannot be a plugin, before the time is spent to compile it.

use crate::{text, wit};
use anyhow::{Result, anyhow, bail, ensure};
use wasmparser::{
    Parser, Payload, ValidPayload, Validator, WasmFeatures, component_types::ComponentEntityType,
    types::TypesRef,
};

const PACKAGE: &str = "notedock:plugin/";
/// Linking has the last word, on each interface and its types.
const OFFERED_PACKAGES: [&str; 9] = [
    "notedock:plugin",
    "wasi:cli",
    "wasi:clocks",
    "wasi:config",
    "wasi:filesystem",
    "wasi:http",
    "wasi:io",
    "wasi:random",
    "wasi:sockets",
];
pub const NO_EXPORTS: &str = "it is not a plugin: it does not export notedock:plugin/manifest";

/// The interface's name, if it is one of ours and of a version that this host implements.
pub fn ours(name: &str) -> Result<Option<String>> {
    let Some(rest) = name.strip_prefix(PACKAGE) else {
        return Ok(None);
    };
    let (interface, version) = rest.split_once('@').unwrap_or((rest, "no version"));
    let numbers: Option<Vec<u64>> = version
        .split('.')
        .map(|number| number.parse().ok())
        .collect();
    let [major, minor, patch] = wit::VERSION;
    match numbers.as_deref() {
        Some(&[its_major, its_minor, _]) if its_major == major && its_minor <= minor => {
            Ok(Some(interface.into()))
        }
        _ => bail!(
            "it was built for notedock:plugin {version}, and this notedock has {major}.{minor}.{patch}. \
             Upgrade notedock, or build the plugin against its WIT"
        ),
    }
}

/// A core module must be one that can be made into a component.
pub fn check_module(wasm: &[u8]) -> Result<()> {
    let (mut is_wasi, mut describes_itself) = (false, false);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.map_err(invalid)? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import.map_err(invalid)?;
                    ensure!(
                        !import.module.starts_with("extism:")
                            && !import.name.starts_with("extism_"),
                        "it is an Extism plugin, as for hyper-mcp, and notedock runs only WebAssembly components. Ask its author for one"
                    );
                    is_wasi |= import.module.starts_with("wasi_");
                }
            }
            Payload::CustomSection(section) => {
                describes_itself |= section.name().starts_with("component-type")
            }
            _ => {}
        }
    }
    ensure!(
        !is_wasi,
        "it is a module for WASI 0.1, not a component. Build it for wasm32-wasip2"
    );
    ensure!(
        describes_itself,
        "{NO_EXPORTS}, and is a WebAssembly module, not a component"
    );
    Ok(())
}

/// Validates all but the functions' code, and looks at the imports and exports.
pub fn check_component(wasm: &[u8]) -> Result<()> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let (mut imports, mut exports, mut depth, mut types) = (vec![], vec![], 0, None);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload.map_err(invalid)?;
        match validator.payload(&payload).map_err(invalid)? {
            ValidPayload::Parser(_) => depth += 1,
            ValidPayload::End(all) => (depth, types) = (depth - 1, Some(all)),
            _ => {}
        }
        match payload {
            Payload::ComponentImportSection(section) if depth == 0 => {
                imports.extend(section.into_iter().flatten().map(|import| import.name.name))
            }
            Payload::ComponentExportSection(section) if depth == 0 => {
                exports.extend(section.into_iter().flatten().map(|export| export.name.name))
            }
            _ => {}
        }
    }
    let types = types.ok_or_else(|| invalid("it has no end"))?;
    let types = types.as_ref();
    for name in imports.iter().chain(&exports) {
        ours(name)?;
    }
    for name in imports {
        ensure!(
            !(name.starts_with("wasi:") && name.contains("@0.3")),
            "it is built for WASI 0.3, and notedock offers WASI 0.2"
        );
        let is_offered = name
            .split_once('/')
            .is_some_and(|(package, _)| OFFERED_PACKAGES.contains(&package));
        ensure!(
            is_offered
                || !types
                    .component_item_for_import(name)
                    .is_some_and(|item| has_functions(types, item.ty)),
            "it imports something that notedock does not offer: `{}`",
            text::clip(name, 200)
        );
    }
    if exports.iter().any(|name| name.starts_with(PACKAGE)) {
        ensure!(
            exports
                .iter()
                .any(|name| name.starts_with(&format!("{PACKAGE}manifest@"))),
            NO_EXPORTS
        );
        return Ok(());
    }
    exports.retain(|name| {
        types
            .component_item_for_export(name)
            .is_some_and(|item| has_functions(types, item.ty))
    });
    match exports.first() {
        None => bail!("{NO_EXPORTS}, or any function"),
        Some(first) if exports.iter().all(|name| name.starts_with("wasi:")) => {
            bail!(
                "{NO_EXPORTS}, or any function of its own. With `{}`, it is a program or a server",
                text::clip(first, 200)
            )
        }
        Some(_) => Ok(()),
    }
}

fn has_functions(types: TypesRef<'_>, item: ComponentEntityType) -> bool {
    let is_function = |item: &ComponentEntityType| matches!(item, ComponentEntityType::Func(_));
    match item {
        ComponentEntityType::Instance(id) => types[id]
            .exports
            .values()
            .any(|inner| is_function(&inner.ty)),
        item => is_function(&item),
    }
}

pub fn invalid(why: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("it is not a whole, valid WebAssembly component: {why:#}")
}
