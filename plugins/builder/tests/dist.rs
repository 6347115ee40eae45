//! The committed builds follow from the sources beside them.

use std::fs;
use std::path::Path;

#[test]
fn built_files_are_not_stale() {
    let stale = notedock_builder::stale(&notedock_builder::this_workspace()).unwrap();
    assert!(stale.is_empty(), "\n{}", stale.join("\n"));
}

#[test]
fn components_hold_no_path_of_the_machine_that_built_them() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut checked = 0;
    for folder in ["../dist", "../examples/dist", "../../tests/fixtures/dist"] {
        for entry in fs::read_dir(here.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            if path
                .extension()
                .is_some_and(|extension| extension == "wasm")
            {
                let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).replace('\\', "/");
                for local in ["/.cargo/", "/.rustup/", "/rust-wasm/", "/plugins/sdk/src/"] {
                    let remapped = text.matches(&format!(".{local}")).count();
                    assert_eq!(text.matches(local).count(), remapped, "{local} in {path:?}");
                }
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}
