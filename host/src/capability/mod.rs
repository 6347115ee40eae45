//! The WIT imports, one module each, and the state of a run that they share.
//!
//! A [`Call`] is everything that one run of a plugin is given, above all its scope. [`Imports`] is the
//! host's side of the instance, and implements every imported interface by checking that scope and then
//! calling the layers below. The [`Run`] outlives the instance, so what happened is known after a trap.

pub mod client;
mod files;
mod handles;
mod history;
mod http;
pub mod index;
mod output;
mod run;
mod settings;
pub mod sqlite;
pub mod state;
mod text;

pub use run::{Files, Run};

use crate::{
    config::Limits,
    history::{Author, History},
    index_status::{IndexSource, Told},
    links::Links,
    listing::SnapshotCache,
    messages::Backlog,
    scope::Scope,
    wit::{self, Error},
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    task::Poll,
    time::Duration,
};
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

const MAX_DENIALS: usize = 100;

/// What outlives calls: the history, connections to caches, and watched folders.
pub struct Services {
    pub snapshots: Arc<SnapshotCache>,
    pub history: Arc<History>,
    pub backlog: Backlog,
    pub told: Told,
    pub databases: sqlite::Pool,
    /// Holds a folder for each plugin, and in that one for each cache.
    pub caches: PathBuf,
    pub state_dir: PathBuf,
    pace: http::Pace,
}

/// Everything that one run of a plugin is given.
pub struct Call {
    /// None for the host's own runs, which may not write.
    pub origin: Option<Origin>,
    pub scope: Scope,
    pub limits: Limits,
    pub client: client::Link,
    pub sources: Arc<[wit::settings::Source]>,
    /// The names of those that are the bundled notes plugin, with commas between them.
    pub vaults: String,
    pub index: Option<Arc<dyn IndexSource>>,
    pub spreadsheets: Option<Arc<dyn sqlite::Spreadsheets>>,
    pub services: Arc<Services>,
    pub run: Arc<Run>,
}

/// Where a call comes from.
#[derive(Clone, Default)]
pub struct Origin {
    /// A token's name, or the local user's.
    pub who: String,
    /// See [`Author::client`].
    pub client: Option<String>,
    /// The tool, prompt or URI.
    pub name: String,
    /// The call came over HTTP.
    pub is_remote: bool,
    /// It is to a tool that is marked as read-only.
    pub only_reads: bool,
}

/// The host's side of one instance.
pub struct Imports {
    pub call: Arc<Call>,
    /// The bytes in all of the instance's memories and tables.
    pub memory: u64,
    table: ResourceTable,
    wasi: WasiCtx,
    http: http::Outbound,
    folders: files::Opened,
    /// Each file or listing that is open through `wasi:filesystem` has a share of this.
    open_files: Arc<()>,
    databases: usize,
    may_block: bool,
    has_recovered: bool,
    /// Whether the client has yet to be told of the skipped files, once the plugin has asked.
    skipped_is_news: Option<bool>,
}

impl Services {
    /// `watch` is for servers. A command that ends after one call has no use for watchers.
    pub fn new(state_dir: &Path, watch: bool) -> Self {
        let (snapshots, caches) = (
            Arc::new(SnapshotCache::new(state_dir, watch)),
            state_dir.join("cache/data"),
        );
        let told = snapshots.clone();
        Self {
            snapshots,
            history: History::new(state_dir, move |path| told.touch(path)),
            backlog: Backlog::default(),
            told: Told::default(),
            databases: sqlite::Pool::new(caches.clone()),
            caches,
            state_dir: state_dir.into(),
            pace: http::Pace::default(),
        }
    }
}

impl Origin {
    pub fn author(self, plugin: &str, limits: &Limits) -> Author {
        Author {
            who: self.who,
            client: self.client,
            plugin: plugin.into(),
            tool: self.name,
            days: limits.history_days as u32,
            quota: limits.history_size,
        }
    }
}

impl Call {
    /// A run that no client waits on, to describe or list a plugin. It gets little time, since a
    /// start waits for it.
    pub fn unprompted(scope: Scope, limits: &Limits, services: &Arc<Services>) -> Self {
        let time = limits.time.min(Duration::from_secs(10));
        Self {
            origin: None,
            scope,
            limits: Limits {
                time,
                max_time: time,
                ..*limits
            },
            client: client::Link::default(),
            sources: Arc::default(),
            vaults: String::new(),
            index: None,
            spreadsheets: None,
            services: services.clone(),
            run: Arc::default(),
        }
    }

    fn links(&self) -> Links {
        Links::new(self.origin.as_ref().is_none_or(|origin| origin.is_remote))
    }

    /// Keeps the name of a file that was read, for the audit log.
    fn note_read(&self, need: &str, path: &str) {
        // The host's own runs read every file, and give the text to no client.
        if self.origin.is_some() {
            self.run.facts().read.add(self.logged_name(need, path));
        }
    }

    fn note_changed(&self, need: &str, path: &str) {
        self.run.facts().changed.add(self.logged_name(need, path));
    }

    /// A path relative to its grant, after the need's name if the plugin has several folders.
    fn logged_name(&self, need: &str, path: &str) -> String {
        let effective = self.scope.effective();
        let mut name = match effective.grants.folders.len() > 1 && !need.is_empty() {
            true => format!("{need}:{path}"),
            false => path.into(),
        };
        effective.redact(&mut name);
        name
    }

    /// Keeps a denial for the audit log, and a failure for whoever may try the run again.
    fn note_error(&self, error: &Error) {
        self.run.facts().was_hindered |= matches!(error, Error::Other(_));
        let Error::Denied(why) = error else { return };
        let mut facts = self.run.facts();
        if facts.denials.len() < MAX_DENIALS {
            let mut why = why.clone();
            self.scope.effective().redact(&mut why);
            facts.denials.push(why);
        } else {
            facts.further_denials += 1;
        }
    }
}

impl Imports {
    pub fn new(call: Call) -> Self {
        let call = Arc::new(call);
        let mut table = ResourceTable::new();
        table.set_max_capacity(call.limits.handles);
        let output = output::Output(call.run.clone());
        let wasi = WasiCtx::builder()
            .stdout(output.clone())
            .stderr(output)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(1 << 20)
            .envs(&Vec::from_iter(call.scope.effective().variables()))
            .build();
        let http = http::Outbound::new(call.clone());
        Self {
            call,
            memory: 0,
            table,
            wasi,
            http,
            folders: Default::default(),
            open_files: Arc::default(),
            databases: 0,
            may_block: false,
            has_recovered: false,
            skipped_is_news: None,
        }
    }

    /// Call this before anything that blocks. A run starts on the event loop, where it costs no
    /// thread hop, and the runtime moves it to a thread of its own when it first yields.
    async fn leave_event_loop(&mut self) {
        self.call.run.note_reach();
        if !std::mem::replace(&mut self.may_block, true) {
            yield_once().await;
        }
    }

    /// Hands a result to the guest, and a denial to the audit log too.
    fn answer<T>(&self, result: Result<T, Error>) -> wasmtime::Result<Result<T, Error>> {
        Ok(result.inspect_err(|error| self.call.note_error(error)))
    }
}

impl WasiView for Imports {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.table,
        }
    }
}

impl wit::types::Host for Imports {}
impl wit::documents::Host for Imports {}

/// Gives way to whoever drives the guest, which may move it to a thread or stop it.
pub async fn yield_once() {
    let mut yielded = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Offers every import. What each then allows is up to the call's scope.
pub fn link(linker: &mut Linker<Imports>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    files::link_wasi(linker)?;
    settings::link_config(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    wit::Plugin::add_to_linker::<_, HasSelf<_>>(linker, |imports| imports)
}
