//! The plugins inside the binary. `cargo plugins` builds them.

use crate::config::Bundled;

macro_rules! bundled {
    ($name:literal) => {
        Bundled {
            name: $name,
            sha256: env!(concat!("SHA256_", $name)),
            wasm: include_bytes!(concat!("../../../plugins/dist/", $name, ".wasm")),
        }
    };
}

pub static ALL: [Bundled; 3] = [bundled!("notes"), bundled!("sales"), bundled!("summaries")];
