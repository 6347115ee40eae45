//! The model that the config names, and the threads that run it.

use super::blocking;
use crate::{
    caches::CacheFolder,
    disk::Stamp,
    meaning::{Model, Store},
    platform::lower_thread_priority,
    registry::Registry,
    runtime::Purpose,
    text,
    wit::Error,
};
use anyhow::{Context, Result};
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::{Semaphore, oneshot};

/// A model that could not be loaded, as on a full disk, is tried again after this.
const RETRY_AFTER: Duration = Duration::from_secs(30);

pub struct Loaded {
    pub model: Arc<Model>,
    pub store: Store,
    cache: CacheFolder,
}

type Loading = Shared<BoxFuture<'static, Result<Arc<Loaded>, String>>>;

struct Current {
    /// The folder that it is from, and the stamps of the files there.
    key: (PathBuf, Vec<Stamp>),
    since: Instant,
    loading: Loading,
}

pub struct Models {
    pub registry: Arc<Registry>,
    current: Mutex<Option<Current>>,
    pub threads: usize,
    /// One for each thread, shared by all sources.
    permits: Arc<Semaphore>,
}

impl Models {
    pub fn new(registry: Arc<Registry>) -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = match registry.runtime.purpose {
            Purpose::Server => (cores - 1).max(1),
            Purpose::Command => cores,
        };
        Arc::new(Self {
            registry,
            current: Mutex::default(),
            threads,
            permits: Semaphore::new(threads).into(),
        })
    }

    /// None if the config names no model. It is loaded again once its files change.
    pub fn get(&self) -> Option<Loading> {
        let folder = self.registry.snapshots().borrow().config.model.clone();
        let mut current = self.current.lock();
        let Some(folder) = folder else {
            *current = None;
            return None;
        };
        let key = (
            folder.clone(),
            Model::FILES
                .map(|name| Stamp::of(&folder.join(name)))
                .into(),
        );
        let has_failed = |known: &Current| {
            known.loading.peek().is_some_and(Result::is_err) && known.since.elapsed() > RETRY_AFTER
        };
        let known = current
            .take()
            .filter(|known| known.key == key && !has_failed(known));
        let Current { loading, .. } = current.insert(known.unwrap_or_else(|| {
            let stores = vector_stores(&self.registry.runtime.services.caches);
            let load =
                move || load(&folder, &stores).map_err(|error| Error::Other(format!("{error:#}")));
            let loading = blocking(load).map(|loaded| loaded.map_err(Error::into_text));
            Current {
                key,
                since: Instant::now(),
                loading: loading.boxed().shared(),
            }
        }));
        Some(loading.clone())
    }

    /// Has the next call start with an empty store. False if it could not be emptied.
    pub fn discard_vectors(&self, damaged: &Loaded) -> bool {
        let is_cleared = damaged.cache.clear();
        *self.current.lock() = None;
        is_cleared
    }

    /// Runs `work` once it has a permit. In a server it gives way to every other program.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.permits.clone().acquire_owned().await?;
        let is_background = self.registry.runtime.purpose == Purpose::Server;
        let (sender, outcome) = oneshot::channel();
        // A thread cannot raise its priority again, so it is not one of the runtime's.
        std::thread::Builder::new()
            .name("embed".into())
            .spawn(move || {
                if is_background {
                    lower_thread_priority();
                }
                let outcome = work();
                drop(permit);
                sender.send(outcome).ok();
            })?;
        outcome
            .await
            .context("the model failed. notedock's log has more")?
    }
}

/// The folder whose `models` has a store for each model, given that of the plugins' caches.
pub fn vector_stores(caches: &Path) -> PathBuf {
    caches.with_file_name("vectors")
}

fn load(folder: &Path, stores: &Path) -> Result<Arc<Loaded>> {
    let model = Model::load(folder)?;
    let open = || {
        let cache = CacheFolder::claim(&stores.join("models").join(&model.id), None)?;
        let _alone = cache.alone()?;
        let store = Store::open(&cache.database()).or_else(|error| {
            if !Store::is_damage(&error) {
                return Err(error);
            }
            cache.clear();
            Store::open(&cache.database())
        })?;
        anyhow::Ok((store, cache))
    };
    let (store, cache) =
        open().with_context(|| format!("cannot keep vectors in {}", text::path(stores)))?;
    Ok(Arc::new(Loaded {
        model: model.into(),
        store,
        cache,
    }))
}
