//! The generated bindings: one world for each export, so that a component has only those it uses.

#![allow(
    unsafe_code,
    missing_docs,
    clippy::all,
    reason = "wit-bindgen writes the canonical ABI; nothing else in the crate is unsafe"
)]

mod shared {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package notedock:sdk; world shared {
            import notedock:plugin/types@1.2.0;
            import notedock:plugin/documents@1.2.0;
            import notedock:plugin/index@1.2.0;
            import notedock:plugin/history@1.2.0;
            import notedock:plugin/text@1.2.0;
            import notedock:plugin/state@1.2.0;
            import notedock:plugin/web@1.2.0;
        }",
        world: "notedock:sdk/shared",
        generate_all,
        generate_unused_types: true,
    });
}

mod imports {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package notedock:sdk; world borrowing {
            import notedock:plugin/files@1.2.0;
            import notedock:plugin/sqlite@1.2.0;
            import notedock:plugin/settings@1.2.0;
            import notedock:plugin/client@1.2.0;
        }",
        world: "notedock:sdk/borrowing",
        generate_all,
        // Parameters are lent to the host rather than copied first.
        ownership: Borrowing { duplicate_if_necessary: true },
        with: { "notedock:plugin/types@1.2.0": crate::bindings::types },
    });
}

pub use imports::notedock::plugin::{client, files, settings, sqlite};

pub use shared::notedock::plugin::{documents, history, index, state, text, web};

pub mod types {
    pub use super::shared::notedock::plugin::types::*;

    /// The borrowing bindings look for the owned form of `json` under this name.
    pub type JsonResult = Json;
}

macro_rules! exported {
    ($module:ident, $world:tt, $($with:tt)*) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "../../wit",
                inline: $world,
                pub_export_macro: true,
                with: { "notedock:plugin/types@1.2.0": crate::bindings::types, $($with)* },
            });
            pub use exports::notedock::plugin::$module::*;
        }
    };
}

exported!(
    manifest,
    "package notedock:sdk; world manifest { export notedock:plugin/manifest@1.2.0; }",
);
exported!(
    tools,
    "package notedock:sdk; world tools { export notedock:plugin/tools@1.2.0; }",
);
exported!(
    resources,
    "package notedock:sdk; world resources { export notedock:plugin/resources@1.2.0; }",
);
exported!(
    prompts,
    "package notedock:sdk; world prompts { export notedock:plugin/prompts@1.2.0; }",
);
exported!(
    completions,
    "package notedock:sdk; world completions { export notedock:plugin/completions@1.2.0; }",
);
exported!(
    watcher,
    "package notedock:sdk; world watcher { export notedock:plugin/watcher@1.2.0; }",
    "notedock:plugin/files@1.2.0": crate::bindings::files
);
exported!(
    note_source,
    "package notedock:sdk; world note-source { export notedock:plugin/note-source@1.2.0; }",
);
exported!(
    document_source,
    "package notedock:sdk; world document-source { export notedock:plugin/document-source@1.2.0; }",
    "notedock:plugin/documents@1.2.0": crate::bindings::documents
);
exported!(
    page_images,
    "package notedock:sdk; world page-images { export notedock:plugin/page-images@1.2.0; }",
);
exported!(
    table_source,
    "package notedock:sdk; world table-source { export notedock:plugin/table-source@1.2.0; }",
);
exported!(
    file_parts,
    "package notedock:sdk; world file-parts { export notedock:plugin/file-parts@1.2.0; }",
    "notedock:plugin/documents@1.2.0": crate::bindings::documents
);
exported!(
    change_feed,
    "package notedock:sdk; world change-feed { export notedock:plugin/change-feed@1.2.0; }",
    "notedock:plugin/documents@1.2.0": crate::bindings::documents
);
