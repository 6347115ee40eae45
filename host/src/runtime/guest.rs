//! A component's exports: which it has, and typed calls to them.

use super::{
    engine,
    functions::{self, Functions},
    screen::{NO_EXPORTS, ours},
    store_guard::{Permits, StoreGuard},
    yield_hook::YieldHook,
};
use crate::{
    capability::{Call, Imports, Run},
    wit::{
        Error, change_feed, completions, document_source, documents::Document, file_parts, files,
        manifest, note_source, page_images, prompts, resources, table_source, tools, types,
        watcher,
    },
};
use anyhow::{anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use wasmtime::{
    Result, Store,
    component::{Component, Instance, InstancePre, Linker},
};

/// Declares the optional exports, each by its module and its name in the WIT.
macro_rules! optional_exports {
    ($($module:ident = $name:literal),*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Exports {
            $(pub $module: bool,)*
        }

        pub struct Linked {
            pre: InstancePre<Imports>,
            /// How many of the engine's slots an instance takes.
            pub weight: u32,
            manifest: Option<manifest::GuestIndices>,
            /// For a component with no manifest.
            pub functions: Option<Functions>,
            $($module: Option<$module::GuestIndices>,)*
        }

        impl Linked {
            fn probe(pre: InstancePre<Imports>, weight: u32, exported: &[String]) -> anyhow::Result<Self> {
                let has = |name: &str| exported.iter().any(|export| export == name);
                let is_plain = !has("manifest");
                Ok(Self {
                    manifest: (!is_plain).then(|| manifest::GuestIndices::new(&pre)).transpose().map_err(mismatch)?,
                    functions: is_plain.then(|| Functions::of(pre.component())).transpose()?,
                    $($module: has($name).then(|| $module::GuestIndices::new(&pre)).transpose().map_err(mismatch)?,)*
                    pre,
                    weight,
                })
            }

            pub fn exports(&self) -> Exports {
                Exports { $($module: self.$module.is_some(),)* }
            }
        }

        impl Guest {
            $(fn $module(&mut self) -> Result<$module::Guest> {
                let indices = self.linked.$module.as_ref();
                let indices = indices.ok_or_else(|| wasmtime::format_err!("it does not export {}", $name))?;
                indices.load(self.store.get(), &self.instance)
            })*

            /// Types are compared only on an instance.
            fn check_types(&mut self) -> Result<()> {
                $(if self.linked.$module.is_some() {
                    self.$module().map_err(|error| error.context(concat!("its export `", $name, "` does not match the WIT")))?;
                })*
                Ok(())
            }
        }
    };
}

optional_exports!(
    tools = "tools",
    resources = "resources",
    prompts = "prompts",
    completions = "completions",
    watcher = "watcher",
    note_source = "note-source",
    document_source = "document-source",
    file_parts = "file-parts",
    change_feed = "change-feed",
    page_images = "page-images",
    table_source = "table-source"
);

fn mismatch(error: wasmtime::Error) -> anyhow::Error {
    anyhow!("its exports do not match the WIT: {error:#}")
}

impl Linked {
    pub fn new(linker: &Linker<Imports>, component: &Component) -> anyhow::Result<Self> {
        let (kind, engine) = (component.component_type(), component.engine());
        let mut exported = vec![];
        for (name, _) in kind.exports(engine) {
            exported.extend(ours(name)?);
        }

        let pre = (linker.instantiate_pre(component)).map_err(|error| {
            anyhow!("it imports something that notedock does not offer: {error:#}")
        })?;
        let needed = component
            .resources_required()
            .ok_or_else(|| anyhow!("it imports a module"))?;
        let weight = needed
            .num_memories
            .max(needed.num_tables.div_ceil(engine::TABLES_PER_SLOT))
            .max(1);
        ensure!(
            weight <= engine::MAX_MEMORIES,
            "it has more than {} memories, or too many tables",
            engine::MAX_MEMORIES
        );
        Self::probe(pre, weight, &exported)
    }
}

/// A fresh instance. Each call to an export uses it up.
pub struct Guest {
    store: StoreGuard,
    instance: Instance,
    linked: Arc<Linked>,
}

/// A plugin's tools, prompts and resource templates.
#[derive(Default)]
pub struct Offered {
    pub tools: Vec<tools::Tool>,
    pub prompts: Vec<prompts::Prompt>,
    pub templates: Vec<types::Link>,
}

/// A resource template from its JSON in MCP.
fn template(json: &serde_json::Value) -> types::Link {
    let text = |key: &str| json[key].as_str().map(String::from);
    types::Link {
        uri: text("uriTemplate").unwrap_or_default(),
        label: types::Label {
            name: text("name").unwrap_or_default(),
            title: text("title"),
            description: text("description"),
            extra: None,
        },
        mime_type: text("mimeType"),
    }
}

/// The outer error is a trap, the inner one the plugin's own.
type Answer<T> = Result<Result<T, Error>>;

impl Guest {
    pub(super) async fn new(linked: Arc<Linked>, call: Call, permits: Permits) -> Result<Self> {
        // What a guest hands over in one go is copied out of its memory. Twice the largest allowed
        // thing leaves room for the exact checks to give their clearer errors.
        let fuel = call
            .limits
            .result_size
            .max(call.limits.file_size)
            .max(16 << 20)
            * 2;
        let mut store = Store::new(linked.pre.engine(), Imports::new(call));
        store.limiter(|imports| imports);
        store.set_hostcall_fuel(fuel as usize);
        // Two ticks, since the first may come at once.
        store.set_epoch_deadline(2);
        store.epoch_deadline_async_yield_and_update(1);
        store.call_hook_async(YieldHook::start());
        let mut store = StoreGuard::new(store, permits);
        let instance = linked.pre.instantiate_async(store.get()).await?;
        Ok(Self {
            store,
            instance,
            linked,
        })
    }

    pub(super) async fn describe(mut self) -> Answer<manifest::Info> {
        let manifest = self
            .linked
            .manifest
            .as_ref()
            .ok_or_else(|| wasmtime::format_err!(NO_EXPORTS))?;
        let manifest = manifest.load(self.store.get(), &self.instance);
        let manifest =
            manifest.map_err(|error| error.context("its export `manifest` does not match the WIT"));
        match self.check_types().and(manifest) {
            Ok(manifest) => manifest.call_describe(self.store.get()).await.map(Ok),
            Err(error) => Ok(Err(Error::Other(format!("{error:#}")))),
        }
    }

    pub async fn offered(mut self) -> Answer<Offered> {
        let (mut offered, exports) = (Offered::default(), self.linked.exports());
        if exports.tools {
            offered.tools = self.tools()?.call_list_tools(self.store.get()).await?;
        }
        if exports.prompts {
            offered.prompts = self.prompts()?.call_list_prompts(self.store.get()).await?;
        }
        if exports.resources {
            offered.templates = self
                .resources()?
                .call_list_templates(self.store.get())
                .await?;
        } else if exports.document_source {
            // The host reads such a source's documents itself, so the manifest has the templates.
            let extra = self.describe().await?.ok().and_then(|info| info.extra);
            let extra = extra.and_then(|extra| crate::json::parse(&extra, 64).ok());
            let templates = extra
                .iter()
                .filter_map(|extra| extra["templates"].as_array());
            offered.templates = templates.flatten().map(template).collect();
        }
        Ok(Ok(offered))
    }

    pub async fn call_tool(mut self, name: String, arguments: String) -> Answer<tools::Output> {
        let (linked, call) = (self.linked.clone(), self.store.get().data().call.clone());
        let mut answer = match &linked.functions {
            Some(all) => {
                functions::call(all, &self.instance, self.store.get(), &name, &arguments).await?
            }
            None => {
                self.tools()?
                    .call_call_tool(self.store.get(), &name, &arguments)
                    .await?
            }
        };
        // WASI told it only a code, so its error cannot say which root or grant is missing.
        if let Err(error) = &mut answer
            && (linked.functions.is_some() || call.scope.effective().through_wasi.folders)
            && let Some(why) = call.run.facts().denials.last()
        {
            error.parts().1.extend(["\nnotedock refused: ", why]);
        }
        Ok(answer)
    }

    pub async fn list_resources(mut self, cursor: Option<String>) -> Answer<resources::Page> {
        self.resources()?
            .call_list_resources(self.store.get(), cursor.as_deref())
            .await
    }

    pub async fn read_resource(mut self, uri: String) -> Answer<Vec<types::Document>> {
        self.resources()?
            .call_read_resource(self.store.get(), &uri)
            .await
    }

    pub async fn get_prompt(
        mut self,
        name: String,
        arguments: Vec<(String, String)>,
    ) -> Answer<Vec<prompts::Message>> {
        self.prompts()?
            .call_get_prompt(self.store.get(), &name, &arguments)
            .await
    }

    pub async fn complete(
        mut self,
        target: completions::Target,
        (argument, typed): (String, String),
        known: Vec<(String, String)>,
    ) -> Answer<Vec<String>> {
        self.completions()?
            .call_complete(self.store.get(), &target, &argument, &typed, &known)
            .await
    }

    pub async fn changed(
        mut self,
        need: String,
        first: bool,
        changes: Vec<files::Change>,
    ) -> Answer<watcher::Effects> {
        self.watcher()?
            .call_changed(self.store.get(), &need, first, &changes)
            .await
    }

    pub async fn list_contents(
        mut self,
        cursor: Option<String>,
    ) -> Answer<document_source::Contents> {
        self.document_source()?
            .call_list_contents(self.store.get(), cursor.as_deref())
            .await
    }

    pub fn run(&mut self) -> Arc<Run> {
        self.store.get().data().call.run.clone()
    }

    pub async fn parse(
        mut self,
        need: Option<String>,
        ids: Vec<String>,
    ) -> Answer<Vec<Result<Vec<Document>, Error>>> {
        let mut results = self
            .document_source()?
            .call_parse(self.store.get(), need.as_deref(), &ids)
            .await?;
        let run = self.run();
        results
            .iter_mut()
            .filter_map(|result| result.as_mut().err())
            .for_each(|error| run.explain(error));
        Ok(Ok(results))
    }

    pub async fn split(mut self, need: String, path: String) -> Answer<Vec<file_parts::Part>> {
        self.file_parts()?
            .call_split(self.store.get(), &need, &path)
            .await
    }

    pub async fn parse_part(
        mut self,
        need: String,
        path: String,
        part: file_parts::Part,
    ) -> Answer<Vec<Document>> {
        self.file_parts()?
            .call_parse_part(self.store.get(), &need, &path, part)
            .await
    }

    pub async fn read_changes(mut self, cursor: Option<String>) -> Answer<change_feed::Step> {
        self.change_feed()?
            .call_read_changes(self.store.get(), cursor.as_deref())
            .await
    }

    pub async fn draw(
        mut self,
        (need, id): (Option<String>, String),
        place: String,
        max_bytes: u32,
    ) -> Answer<types::Media> {
        self.page_images()?
            .call_draw(self.store.get(), need.as_deref(), &id, &place, max_bytes)
            .await
    }

    pub async fn scan(
        mut self,
        (need, id): (Option<String>, String),
        place: String,
    ) -> Answer<page_images::Pixels> {
        self.page_images()?
            .call_scan(self.store.get(), need.as_deref(), &id, &place)
            .await
    }

    pub async fn list_origins(mut self) -> Answer<table_source::Origins> {
        self.table_source()?
            .call_list_origins(self.store.get())
            .await
    }

    pub async fn read_tables(
        mut self,
        (need, id): (Option<String>, String),
        cursor: Option<String>,
    ) -> Answer<table_source::Batch> {
        self.table_source()?
            .call_read_tables(self.store.get(), need.as_deref(), &id, cursor.as_deref())
            .await
    }

    pub async fn search(
        mut self,
        query: String,
        limit: u32,
        after_ms: Option<i64>,
    ) -> Answer<Vec<note_source::Hit>> {
        self.note_source()?
            .call_search(self.store.get(), &query, limit, after_ms)
            .await
    }
}
