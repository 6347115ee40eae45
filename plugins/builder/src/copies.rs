//! What the host embeds from other crates' folders, which `cargo package` leaves out.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::workspace::Workspace;

pub const SDK: &str = "sdk";

pub struct Copy {
    /// The name that `cargo plugins` takes.
    pub name: &'static str,
    pub path: &'static str,
    pub text: fn(&Workspace) -> Result<String>,
}

pub const ALL: [Copy; 2] = [
    Copy {
        name: "sales",
        path: "plugins/dist/sales.sql",
        text: |workspace| workspace.text("plugins/sales/sample.sql"),
    },
    Copy {
        name: SDK,
        path: "plugins/dist/sdk.json",
        text: sdk,
    },
];

/// The files that a new Rust plugin needs, by their paths in its project. The SDK lies two folders
/// down there too, so it finds `wit` by the same relative path.
fn sdk(workspace: &Workspace) -> Result<String> {
    let mut paths = workspace.files("wit", ".wit")?;
    for folder in ["plugins/sdk", "plugins/sdk/macros"] {
        paths.push(format!("{folder}/Cargo.toml"));
        paths.extend(workspace.files(&format!("{folder}/src"), ".rs")?);
    }
    let mut files = BTreeMap::new();
    for path in paths {
        let text = workspace.text(&path)?;
        files.insert(
            path.replacen("plugins/sdk/", "vendor/notedock-sdk/", 1),
            text,
        );
    }
    Ok(serde_json::to_string_pretty(&files)? + "\n")
}
