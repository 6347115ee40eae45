//! Hashes the bundled plugins at build time, so that no start has to.

use sha2::{Digest, Sha256};

fn main() -> std::io::Result<()> {
    for embedded in ["plugins/dist", "notes", "wit", "host/scaffolds"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
    for name in ["notes", "sales", "summaries", "documents"] {
        let hash = Sha256::digest(std::fs::read(format!("plugins/dist/{name}.wasm"))?);
        println!("cargo::rustc-env=SHA256_{name}={}", hex::encode(hash));
    }
    Ok(())
}
