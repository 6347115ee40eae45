//! Compiles, caches and runs components: a fresh instance for each call, under limits.
//!
//! The [`Runtime`] loads a plugin's file as [`Code`]: its hash, its [`Manifest`] and its [`Exports`].
//! A child process compiles it, and the [`CompileCache`] keeps the result. To run a call, the runtime
//! takes permits from the plugin's [`ConcurrencyLimit`], makes a [`Guest`], which is one instance, and
//! stops it at its deadline. `functions` offers the exports of a plain component as tools.

mod compile_cache;
mod compiler;
mod component;
mod engine;
mod functions;
mod guest;
mod limiter;
mod manifest;
mod screen;
mod store_guard;
mod supervise;
mod ticker;
mod yield_hook;

pub use compile_cache::CompileCache;
pub use compiler::compile_child;
pub use component::{Code, MAX_FILE};
pub use guest::{Exports, Guest, Offered};
pub use manifest::Manifest;
pub use supervise::{ConcurrencyLimit, indexing_calls};

use crate::{
    capability::{self, Imports, Services},
    disk,
};
use anyhow::Result;
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, OnceLock, Weak},
};
use tokio::sync::Semaphore;
use wasmtime::component::Linker;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Runs for long, and so watches files.
    Server,
    /// Ends soon, and has a person to show backtraces to.
    Command,
}

pub struct Runtime {
    pub purpose: Purpose,
    pub services: Arc<Services>,
    pub compile_cache: CompileCache,
    engine: engine::Engine,
    linker: OnceLock<Linker<Imports>>,
    ticker: ticker::Ticker,
    /// One for each memory that instances may hold at once.
    slots: Arc<Semaphore>,
    /// Further ones, which only indexers take.
    indexing_slots: Arc<Semaphore>,
    compilers: Semaphore,
    /// By SHA-256.
    loaded: Mutex<HashMap<String, Weak<Code>>>,
}

impl Runtime {
    pub fn new(state_dir: &Path, purpose: Purpose) -> Result<Self> {
        // Compiled code is run as it is found, so nobody else may write here.
        let cache = state_dir.join("cache");
        disk::private_folder(&cache)?;
        let engine = engine::Engine::new()?;
        Ok(Self {
            purpose,
            services: Arc::new(Services::new(state_dir, purpose == Purpose::Server)),
            compile_cache: CompileCache::new(&cache.join("code"), &engine.wasmtime)?,
            linker: OnceLock::new(),
            ticker: ticker::Ticker::start(&engine.wasmtime)?,
            slots: Arc::new(Semaphore::new(engine.slots as usize)),
            indexing_slots: Arc::new(Semaphore::new(engine::INDEXING_SLOTS as usize)),
            compilers: Semaphore::new(3),
            loaded: Mutex::default(),
            engine,
        })
    }

    fn linker(&self) -> &Linker<Imports> {
        self.linker.get_or_init(|| {
            let mut linker = Linker::new(&self.engine.wasmtime);
            capability::link(&mut linker).expect("no two imports share a name");
            linker
        })
    }
}
