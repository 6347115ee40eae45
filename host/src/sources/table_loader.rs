//! Brings the tables of a plugin in one scope up to date, by calling its `table-source`.
//!
//! Nothing is read until somebody queries. Each query then compares the files' revisions with the store's.

use super::{Sources, blocking, parser::reason, scan::has_extension};
use crate::{
    caches::{CacheFolder, Label},
    capability::Run,
    invoke::LOADING_TABLES,
    registry::Plugin,
    runtime::Guest,
    scope::Reach,
    search::Item,
    tables::{Contents, Store},
    text,
    wit::{
        Error,
        table_source::{Batch, FileSet, Origins},
    },
};
use futures::future::OptionFuture;
use parking_lot::Mutex;
use std::{collections::BTreeMap, sync::Arc, time::Instant};

/// Changes whenever a store's layout does.
const FORMAT: u32 = 1;
const MOST_ORIGINS: usize = 100_000;

/// The revision of each file or item by its key, and the files that cannot be read, with the reasons.
type Listed = (BTreeMap<String, String>, Vec<(String, String)>);

#[derive(Clone)]
struct Loader {
    sources: Arc<Sources>,
    plugin: Arc<Plugin>,
    reach: Reach,
}

fn failed(error: impl Into<anyhow::Error>) -> Error {
    Error::Other(format!("{:#}", error.into()))
}

impl Sources {
    /// The work goes on if the caller stops waiting, so that its next query need not start again.
    pub async fn tables(
        self: &Arc<Self>,
        plugin: Arc<Plugin>,
        reach: Reach,
    ) -> Result<Contents, Error> {
        let loader = Loader {
            sources: self.clone(),
            plugin,
            reach,
        };
        tokio::spawn(loader.update()).await.map_err(failed)?
    }
}

impl Loader {
    /// Also gives whether a time limit or a failing disk hindered the call.
    async fn call<T, Answer>(
        &self,
        name: &str,
        export: impl FnOnce(Guest) -> Answer + Clone + Send + 'static,
    ) -> (Result<T, Error>, bool)
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let (
            Self {
                sources,
                plugin,
                reach,
            },
            run,
        ) = (self, Arc::<Mutex<Option<Arc<Run>>>>::default());
        let (started, index) = (run.clone(), sources.index_for(plugin, reach));
        let export = move |mut guest: Guest| {
            *started.lock() = Some(guest.run());
            export(guest)
        };
        let answer = sources
            .invoker
            .run_in_background(
                plugin,
                (&reach.roots, reach.read.clone()),
                ((LOADING_TABLES, name), index),
                export,
            )
            .await;
        (
            answer,
            run.lock().take().is_none_or(|run| run.facts().was_hindered),
        )
    }

    async fn update(self) -> Result<Contents, Error> {
        let (plugin, scope) = (&self.plugin, self.plugin.scope(&self.reach));
        let origins = self.call("list-origins", Guest::list_origins).await.0?;
        let file_sets = match &origins {
            Origins::Files(sets) => sets.clone(),
            Origins::Items(_) => vec![],
        };
        let own = self.clone();
        let (wanted, mut skipped) = blocking(move || own.list(origins)).await?;

        let (grants, limits) = (&plugin.effective.grants, plugin.entry.limits);
        let key = text::key((
            LOADING_TABLES,
            FORMAT,
            scope.key(),
            &grants.settings,
            limits,
        ));
        let folder = self
            .sources
            .invoker
            .registry
            .runtime
            .services
            .caches
            .join(plugin.name())
            .join(key);
        let open = move || {
            let cache = CacheFolder::claim(&folder, Some(&Label::of(&scope)))?;
            let (alone, mut store) = (cache.alone()?, Store::open(&folder, limits.cache_size)?);
            let stored = store.revisions()?;
            stored
                .keys()
                .filter(|key| !wanted.contains_key(*key))
                .try_for_each(|key| store.remove(key))?;
            let due = Vec::from_iter(
                wanted
                    .into_iter()
                    .filter(|(key, revision)| stored.get(key) != Some(revision)),
            );
            anyhow::Ok((cache, alone, store, due))
        };
        let (cache, _alone, store, due) = blocking(|| open().map_err(failed)).await?;
        let store = Arc::new(Mutex::new(store));
        for (key, revision) in due {
            let (loaded, was_hindered) = self.load(&store, &key).await;
            let failure = loaded.err().map(|error| reason(plugin, error));
            // This is no file's revision, so the next query tries again.
            let is_passing = was_hindered || Item::split(&key).0.is_none();
            let revision = if failure.is_some() && is_passing {
                String::new()
            } else {
                revision
            };
            write(&store, move |store| {
                store.commit(&key, &revision, failure.as_deref())
            })
            .await?;
        }
        let (parts, failures) =
            write(&store, |store| Ok((store.parts()?, store.failures()?))).await?;
        skipped.extend(
            failures
                .into_iter()
                .map(|(key, why)| (Item::split(&key).1.into(), why)),
        );
        let names = grants.folders.iter().filter_map(|(need, grant)| {
            Some((
                need.clone(),
                grant.path.file_name()?.to_string_lossy().into(),
            ))
        });
        Ok(Contents {
            source: plugin.name().into(),
            cache,
            folders: names.collect(),
            file_sets,
            parts,
            skipped,
        })
    }

    fn list(&self, origins: Origins) -> Result<Listed, Error> {
        let mut listed = Listed::default();
        match origins {
            Origins::Files(sets) => sets
                .iter()
                .try_for_each(|set| self.list_files(set, &mut listed))?,
            Origins::Items(items) => listed.0.extend(
                items
                    .into_iter()
                    .map(|item| (Item::key(None, &item.id), text::key(item.revision))),
            ),
        }
        match listed.0.len() > MOST_ORIGINS {
            true => Err(Error::TooLarge(format!(
                "more than {MOST_ORIGINS} of its files or items have tables"
            ))),
            false => Ok(listed),
        }
    }

    fn list_files(
        &self,
        FileSet { need, extensions }: &FileSet,
        (revisions, skipped): &mut Listed,
    ) -> Result<(), Error> {
        let snapshots = &self.sources.invoker.registry.runtime.services.snapshots;
        let dir = snapshots.open(self.plugin.scope(&self.reach).folder(need)?)?;
        let files = snapshots.get(&dir.scope);
        files.mark();
        let (observations, mut after) = (files.observations()?, Some(String::new()));
        let passed_over = observations
            .skipped
            .iter()
            .filter(|(path, _)| has_extension(extensions, path));
        skipped.extend(passed_over.map(|(path, why)| (path.to_string(), why.clone())));
        while let Some(page) = after.map(|after| files.page(&after)).transpose()? {
            for file in page
                .entries
                .into_iter()
                .filter(|file| has_extension(extensions, &file.path))
            {
                if !dir.scope.grant().download && observations.online_only.contains_key(&*file.path)
                {
                    skipped.push((file.path, "it is only in the cloud".into()));
                } else {
                    // A figure must not be out of date, even for the moment that a change takes to be reported.
                    let revision = dir
                        .stat(&file.path)
                        .map_or(file.revision, |now| now.revision);
                    revisions.insert(Item::key(Some(need), &file.path), revision.to_string());
                }
            }
            after = page.next;
        }
        Ok(())
    }

    /// Reads one file or item into an open transaction. Each batch is stored while the next is read.
    async fn load(&self, store: &Arc<Mutex<Store>>, key: &str) -> (Result<(), Error>, bool) {
        let ((need, id), start) = (Item::split(key), Instant::now());
        let read = |cursor: Option<String>| {
            let origin = (need.map(String::from), id.to_owned());
            self.call("read-tables", move |guest| {
                guest.read_tables(origin, cursor)
            })
        };
        let (mut answer, mut is_first) = (read(None).await, true);
        loop {
            let (
                Batch {
                    tables,
                    starts_again,
                    next,
                },
                key,
            ) = match answer {
                (Ok(batch), _) => (batch, key.to_owned()),
                (Err(error), was_hindered) => return (Err(error), was_hindered),
            };
            let begins = std::mem::take(&mut is_first) || starts_again;
            let stored = write(store, move |store| {
                if begins {
                    store.begin(&key)?;
                }
                tables
                    .into_iter()
                    .try_for_each(|table| store.add(&key, table))
            });
            let limit = self.plugin.entry.limits.max_time;
            match tokio::join!(
                stored,
                OptionFuture::from(next.map(|next| read(Some(next))))
            ) {
                (Err(error), _) => return (Err(error), true),
                (Ok(()), None) => return (Ok(()), false),
                _ if start.elapsed() > limit => {
                    return (
                        Err(Error::TooLarge(format!(
                            "its batches did not end within {limit:?} (limits.max_time)"
                        ))),
                        false,
                    );
                }
                (Ok(()), Some(next)) => answer = next,
            }
        }
    }
}

async fn write<T: Send + 'static>(
    store: &Arc<Mutex<Store>>,
    change: impl FnOnce(&mut Store) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let store = store.clone();
    blocking(move || change(&mut store.lock()).map_err(failed)).await
}
