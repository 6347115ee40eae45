//! A plain component: one that was not written for notedock, and has no manifest.
//!
//! [`Functions`] finds the exports that can be tools, and makes up a manifest from them, from the
//! imports and from the `docs`. `schema` says how a WIT type looks as JSON, and `values` converts.

mod docs;
mod schema;
mod values;

use super::{Manifest, Offered};
use crate::{
    capability::Imports,
    scope::{Need, ThroughWasi},
    text,
    wit::{Error, tools, types::Label},
};
use anyhow::{Result, ensure};
use docs::Docs;
use schema::Schemas;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use wasmtime::{
    Store,
    component::{Component, ComponentExportIndex, Instance, Val, types::ComponentItem},
};

const MAX_FUNCTIONS: usize = 2000;

pub struct Functions {
    /// By the tool's name.
    tools: BTreeMap<String, Function>,
    left_out: Vec<(String, String)>,
    imports: Vec<String>,
}

struct Function {
    /// As it is exported, as in `acme:maps/routes@1.0.0`. Empty for a function of the world itself.
    interface: String,
    name: String,
    index: ComponentExportIndex,
    schemas: Schemas,
}

/// What a plain component offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plain {
    /// Each with its name and description.
    tools: Vec<(String, String, Schemas)>,
    /// The functions that are no tools, each with the reason.
    pub left_out: Vec<(String, String)>,
}

/// `routes`, of `acme:maps/routes@1.0.0`.
fn short_name(interface: &str) -> &str {
    let name = interface.split('@').next().unwrap_or_default();
    name.rsplit('/').next().unwrap_or_default()
}

fn full_name(interface: &str, name: &str) -> String {
    if interface.is_empty() {
        name.into()
    } else {
        format!("{interface}#{name}")
    }
}

impl Function {
    /// Its name as a tool: alone, with its interface in front, and with the package too.
    fn names(&self) -> [String; 3] {
        let package = self
            .interface
            .split('@')
            .next()
            .unwrap_or_default()
            .replace([':', '/'], "_");
        ["", short_name(&self.interface), &package].map(|front| {
            format!("{front}_{}", self.name)
                .trim_start_matches('_')
                .into()
        })
    }
}

impl Functions {
    pub fn of(component: &Component) -> Result<Self> {
        let (kind, engine) = (component.component_type(), component.engine());
        let mut exported = vec![];
        for (name, export) in kind.exports(engine) {
            match export.ty {
                ComponentItem::ComponentInstance(instance) => {
                    exported.extend(
                        instance
                            .exports(engine)
                            .map(|(inner, export)| (name, inner.to_string(), export.ty)),
                    );
                }
                item => exported.push(("", name.into(), item)),
            }
            exported.retain(|(.., item)| matches!(item, ComponentItem::ComponentFunc(_)));
            ensure!(
                exported.len() <= MAX_FUNCTIONS,
                "it exports more than {MAX_FUNCTIONS} functions"
            );
        }

        let (mut mapped, mut left_out, mut budget) = (vec![], vec![], schema::Budget::default());
        for (interface, name, item) in exported {
            let ComponentItem::ComponentFunc(function) = item else {
                continue;
            };
            let within = component.get_export_index(None, interface);
            let Some(index) = component.get_export_index(within.as_ref(), &name) else {
                continue;
            };
            let schemas = match () {
                () if interface.starts_with("wasi:") => {
                    Err("it is an entry point of WASI's".into())
                }
                () if name == "init" && function.params().any(|(name, _)| name == "stub-wasi") => {
                    Err("componentize-py uses it while it builds the component".into())
                }
                () if name.starts_with('[') => {
                    Err("it belongs to a resource, which cannot outlive a call".into())
                }
                () => Schemas::of(&function, &mut budget),
            };
            match schemas {
                Ok(schemas) => mapped.push(Function {
                    interface: interface.into(),
                    name,
                    index,
                    schemas,
                }),
                Err(why) => left_out.push((full_name(interface, &name), why)),
            }
        }

        let mut claims = HashMap::<_, usize>::new();
        for claim in mapped
            .iter()
            .flat_map(|function| function.names().into_iter().enumerate())
        {
            *claims.entry(claim).or_default() += 1;
        }
        let mut tools = BTreeMap::new();
        for function in mapped {
            let why = match function
                .names()
                .into_iter()
                .enumerate()
                .find(|claim| claims[claim] == 1)
            {
                Some((_, name)) if text::is_name(&name) && !tools.contains_key(&name) => {
                    tools.insert(name, function);
                    continue;
                }
                Some(_) => format!("a tool's name is {}", text::NAME_RULE),
                None => "another version of its interface has the same function".into(),
            };
            left_out.push((full_name(&function.interface, &function.name), why));
        }
        let reasons = left_out
            .iter()
            .take(3)
            .map(|(name, why)| format!(" `{name}`: {why}."));
        ensure!(
            !tools.is_empty(),
            "none of its functions can be a tool.{}",
            text::clip(&reasons.collect::<String>(), 600)
        );
        let imports = kind.imports(engine).map(|(name, _)| name.into()).collect();
        Ok(Self {
            tools,
            left_out,
            imports,
        })
    }

    pub fn manifest(&self, wasm: &[u8]) -> Manifest {
        let imports = |prefix: &str| self.imports.iter().any(|name| name.starts_with(prefix));
        // Standard libraries import these whether the code uses them or not, so none is required.
        let need = |interface: &str, kind: &str, name: &str| {
            imports(interface).then(|| Need {
                kind: kind.into(),
                name: name.into(),
                reason: format!("It imports {interface}."),
                required: false,
                writes: false,
                suggestion: None,
            })
        };
        let needs = [
            need("wasi:filesystem", "folder", "files"),
            need("wasi:http", "http", "http"),
        ];
        let docs = Docs::of(wasm);
        let tool = |(name, function): (&String, &Function)| {
            let own = docs.function(short_name(&function.interface), &function.name);
            let description = own.unwrap_or_else(|| {
                format!(
                    "Calls `{}`.",
                    full_name(&function.interface, &function.name)
                )
            });
            (name.clone(), description, function.schemas.clone())
        };
        Manifest {
            instructions: String::new(),
            name: "component".into(),
            version: String::new(),
            description: docs
                .package()
                .unwrap_or_else(|| "Its exported functions are the tools.".into()),
            uri_prefixes: vec![],
            needs: needs.into_iter().flatten().collect(),
            through_wasi: ThroughWasi {
                folders: imports("wasi:filesystem"),
                variables: imports("wasi:cli/environment") || imports("wasi:config"),
            },
            plain: Some(Plain {
                tools: self.tools.iter().map(tool).collect(),
                left_out: self.left_out.clone(),
            }),
        }
    }
}

impl Plain {
    /// `folder` is where it is preopened. Without the network, a call can change nothing.
    pub fn offered(&self, folder: Option<&str>, has_network: bool) -> Offered {
        let tool = |(name, description, schemas): &(String, String, Schemas)| {
            let description = match folder {
                Some(folder) => format!(
                    "{description}\nIt can read files by their absolute paths under {folder}."
                ),
                None => description.clone(),
            };
            tools::Tool {
                label: Label {
                    name: name.clone(),
                    title: None,
                    description: Some(description),
                    extra: None,
                },
                input_schema: schemas.input.clone(),
                output_schema: schemas.output.clone(),
                read_only: !has_network,
                destructive: has_network,
            }
        };
        Offered {
            tools: self.tools.iter().map(tool).collect(),
            ..Offered::default()
        }
    }
}

/// The arguments have passed the tool's schema. The outer error is a trap.
pub async fn call(
    functions: &Functions,
    instance: &Instance,
    store: &mut Store<Imports>,
    name: &str,
    arguments: &str,
) -> wasmtime::Result<Result<tools::Output, Error>> {
    let function = functions
        .tools
        .get(name)
        .and_then(|found| instance.get_func(&mut *store, found.index));
    let function = function.ok_or_else(|| wasmtime::format_err!("it has no function `{name}`"))?;
    let (kind, arguments) = (
        function.ty(&*store),
        serde_json::from_str::<serde_json::Value>(arguments)?,
    );
    let params = kind
        .params()
        .map(|(name, kind)| values::field(&arguments, name, &kind).ok_or(name));
    let params = match params.collect::<Result<Vec<_>, _>>() {
        Ok(params) => params,
        Err(name) => {
            return Ok(Err(Error::InvalidArgument(format!(
                "The argument `{name}` does not fit its type."
            ))));
        }
    };
    let mut results = vec![Val::Bool(false); kind.results().len()];
    function.call_async(store, &params, &mut results).await?;
    Ok(values::output(results.pop()))
}
