//! The bindings generated from `wit/`.

wasmtime::component::bindgen!({
    path: "wit",
    world: "plugin",
    imports: {
        "notedock:plugin/files": async | trappable,
        "notedock:plugin/history": async | trappable,
        "notedock:plugin/sqlite": async | trappable,
        "notedock:plugin/index": async | trappable,
        "notedock:plugin/text": async | trappable,
        "notedock:plugin/state": async | trappable,
        "notedock:plugin/web": async | trappable,
        default: trappable,
    },
    exports: { default: async },
});

pub use self::exports::notedock::plugin::{
    change_feed, completions, document_source, file_parts, manifest, note_source, page_images,
    prompts, resources, table_source, tools, watcher,
};
pub use self::notedock::plugin::types::Error;
pub use self::notedock::plugin::{
    client, documents, files, history, index, settings, sqlite, state, text, types, web,
};

/// The version of `notedock:plugin` that this host implements.
pub const VERSION: [u64; 3] = [1, 2, 0];

impl Error {
    /// The case's name in the WIT, and its text.
    pub fn parts(&mut self) -> (&'static str, &mut String) {
        match self {
            Self::InvalidArgument(text) => ("invalid-argument", text),
            Self::NotFound(text) => ("not-found", text),
            Self::Denied(text) => ("denied", text),
            Self::Conflict(text) => ("conflict", text),
            Self::Unsupported(text) => ("unsupported", text),
            Self::TooLarge(text) => ("too-large", text),
            Self::Other(text) => ("other", text),
        }
    }

    pub fn into_text(mut self) -> String {
        std::mem::take(self.parts().1)
    }
}
