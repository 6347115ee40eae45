//! Hashes and packs the bundled plugins at build time.
//!
//! `NOTEDOCK_COMPILED` may name a folder with their machine code, as `SHA256.cwasm`. `just dist` sets it.

use lz4::block::{CompressionMode, compress};
use sha2::{Digest, Sha256};
use std::{env, fs, io, path::PathBuf};

/// With the size in front.
fn pack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    compress(bytes, Some(CompressionMode::HIGHCOMPRESSION(9)), true)
}

fn main() -> io::Result<()> {
    for embedded in ["plugins/dist", "notes", "wit", "host/scaffolds"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
    println!("cargo::rerun-if-env-changed=NOTEDOCK_COMPILED");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for name in ["notes", "sales", "summaries", "documents"] {
        let wasm = fs::read(format!("plugins/dist/{name}.wasm"))?;
        let hash = hex::encode(Sha256::digest(&wasm));
        println!("cargo::rustc-env=SHA256_{name}={hash}");
        fs::write(out.join(format!("{name}.wasm.lz4")), pack(&wasm)?)?;

        let mut compiled = vec![];
        if let Some(folder) = env::var_os("NOTEDOCK_COMPILED") {
            let file = PathBuf::from(folder).join(format!("{hash}.cwasm"));
            println!("cargo::rerun-if-changed={}", file.display());
            compiled = pack(&fs::read(file)?)?;
        }
        fs::write(out.join(format!("{name}.cwasm.lz4")), compiled)?;
    }
    Ok(())
}
