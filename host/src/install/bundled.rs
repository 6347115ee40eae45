//! The plugins inside the binary. `cargo plugins` builds them.

use crate::config::Bundled;

macro_rules! bundled {
    ($name:literal) => {
        Bundled {
            name: $name,
            sha256: env!(concat!("SHA256_", $name)),
            wasm: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm.lz4")),
            compiled: match include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".cwasm.lz4"))
                .as_slice()
            {
                [] => None,
                compiled => Some(compiled),
            },
        }
    };
}

pub static ALL: [Bundled; 4] = [
    bundled!("notes"),
    bundled!("sales"),
    bundled!("summaries"),
    bundled!("documents"),
];

/// Whether this is the name of a plugin that has an entry unless the config turns it off. The
/// documents plugin has one only when asked for, so it is not compiled otherwise, and other plugins
/// may have its name.
pub fn is_on_by_default(name: &str) -> bool {
    name != "documents" && ALL.iter().any(|plugin| plugin.name == name)
}
