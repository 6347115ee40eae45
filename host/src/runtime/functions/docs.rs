//! The WIT's doc comments, which a component may keep in its `package-docs` section.

use crate::text;
use serde_json::Value;
use wasmparser::{Parser, Payload};

const LONGEST: usize = 2000;

/// One for each section.
pub struct Docs(Vec<Value>);

/// A function's entry is its text, or in later versions an object that has it.
fn text_of(entry: &Value) -> Option<String> {
    let text = entry.as_str().or(entry["docs"].as_str())?.trim();
    (!text.is_empty()).then(|| text::clip(text, LONGEST).into())
}

impl Docs {
    pub fn of(wasm: &[u8]) -> Self {
        let sections = Parser::new(0)
            .parse_all(wasm)
            .map_while(Result::ok)
            .filter_map(|payload| match payload {
                // The JSON comes after a byte with its version.
                Payload::CustomSection(section) if section.name() == "package-docs" => {
                    section.data().get(1..)
                }
                _ => None,
            });
        let sections = sections.filter(|json| json.len() <= 1 << 20).take(16);
        Self(
            sections
                .filter_map(|json| serde_json::from_slice(json).ok())
                .collect(),
        )
    }

    fn worlds(&self) -> impl Iterator<Item = &Value> {
        self.0
            .iter()
            .filter_map(|package| package["worlds"].as_object())
            .flat_map(|all| all.values())
    }

    pub fn package(&self) -> Option<String> {
        self.worlds().chain(&self.0).find_map(text_of)
    }

    /// `interface` is empty for a function of the world itself.
    pub fn function(&self, interface: &str, name: &str) -> Option<String> {
        if interface.is_empty() {
            let mut lists = self
                .worlds()
                .flat_map(|world| [&world["func_exports"], &world["funcs"]]);
            return lists.find_map(|functions| text_of(&functions[name]));
        }
        let inline = self
            .worlds()
            .flat_map(|world| [&world["interface_exports"], &world["interfaces"]]);
        let mut lists = inline.chain(self.0.iter().map(|package| &package["interfaces"]));
        lists.find_map(|interfaces| text_of(&interfaces[interface]["funcs"][name]))
    }
}
