//! The task that gives one index's documents their vectors, the newest first.

use super::{
    models::{Loaded, Models},
    source::Shared,
};
use crate::{
    meaning::{Chunk, Filled, Store, chunks},
    runtime::Purpose,
    search::{Embed, Embedded, Meaning, Snapshot, Stored, Vectors},
    text,
};
use anyhow::{Context, Result, anyhow, ensure};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use rustc_hash::FxHashSet;
use std::{cmp::Reverse, path::PathBuf, sync::Arc};
use tokio::time::Instant;

/// What a chunk takes in memory beside its vector.
const BYTES_BESIDE_A_VECTOR: usize = 16;
const DOCUMENTS_A_TRANSACTION: usize = 64;

/// How far the embedder has got.
#[derive(Clone, Default)]
pub struct Status {
    /// The last request for which the vectors on disk have been read.
    pub(super) answers: u64,
    /// The commit that this is about.
    pub(super) commit: Option<String>,
    pub(super) meaning: Option<Meaning>,
    /// When the work under way began.
    pub(super) working_since: Option<Instant>,
    /// In documents.
    pub missing: usize,
    pub total: usize,
    /// The chunks that this process has embedded.
    pub embedded: usize,
    pub error: Option<String>,
}

impl Status {
    pub fn is_working(&self) -> bool {
        self.working_since.is_some()
    }
}

pub(super) struct Embedder {
    models: Arc<Models>,
    shared: Arc<Shared>,
    known: Option<Known>,
}

/// What has been learnt of one model's store.
struct Known {
    loaded: Arc<Loaded>,
    vectors: Vectors,
    user: i64,
    /// The documents that the store keeps for this index.
    used: FxHashSet<u64>,
    /// Those that have been looked for on disk.
    tried: FxHashSet<u64>,
}

impl Embedder {
    pub async fn run(models: Arc<Models>, shared: Arc<Shared>) {
        let mut requests = shared.embedding_requested.subscribe();
        let (mut outcomes, mut configs) = (shared.outcome.subscribe(), models.registry.snapshots());
        // A command loads the model only if it searches.
        let follows = models.registry.runtime.purpose == Purpose::Server;
        let mut embedder = Self {
            models,
            shared,
            known: None,
        };
        let mut is_due = *requests.borrow() > 0;
        loop {
            let request = *requests.borrow_and_update();
            let work = async {
                if is_due {
                    embedder.update(request).await;
                }
                std::future::pending().await
            };
            tokio::select! {
                biased;
                _ = requests.changed() => {}
                _ = outcomes.changed(), if follows => {}
                _ = configs.changed(), if follows => {}
                () = work => {}
            }
            is_due = true;
        }
    }

    async fn update(&mut self, request: u64) {
        let outcome = self.try_update(request).await;
        if let Err(error) = &outcome {
            tracing::debug!("{}: cannot embed: {error:#}", self.shared.identity.plugin);
            if Store::is_damage(error)
                && let Some(Ok(loaded)) = self
                    .models
                    .get()
                    .and_then(|loading| loading.peek().cloned())
                && self.models.discard_vectors(&loaded)
            {
                return self
                    .shared
                    .embedding_requested
                    .send_modify(|count| *count += 1);
            }
        }
        self.shared.embedding.send_modify(|status| {
            (status.answers, status.working_since) = (request, None);
            status.error = outcome.err().map(|error| format!("{error:#}"));
        });
    }

    async fn try_update(&mut self, request: u64) -> Result<()> {
        let Some((snapshot, folder)) = self.shared.latest() else {
            return Ok(());
        };
        let loaded = futures::future::OptionFuture::from(self.models.get()).await;
        let Some(Ok(loaded)) = loaded else {
            self.known = None;
            self.shared
                .embedding
                .send_modify(|status| status.meaning = None);
            return loaded.transpose().map(drop).map_err(|why| anyhow!(why));
        };
        let known = match self
            .known
            .take_if(|known| Arc::ptr_eq(&known.loaded, &loaded))
        {
            Some(known) => known,
            None => Known::open(loaded, folder).await?,
        };
        let known = self.known.insert(known);

        let missing = known.read(&snapshot).await?;
        self.shared.embedding.send_modify(|status| {
            *status = Status {
                answers: request,
                commit: snapshot.commit.clone(),
                meaning: Some(Meaning {
                    model: known.loaded.model.clone(),
                    vectors: vec![known.vectors.clone()],
                }),
                working_since: Some(Instant::now()),
                missing: missing.len(),
                total: known.tried.len(),
                embedded: status.embedded,
                error: None,
            };
        });
        let config = self.models.registry.config();
        let entry = (config.entries.iter()).find(|entry| entry.name == self.shared.identity.plugin);
        let room = entry.map_or(config.limits, |entry| entry.limits).cache_size;
        let most_chunks =
            room as usize / (known.loaded.model.generic().to_bytes().len() + BYTES_BESIDE_A_VECTOR);
        known.register(&self.models, &snapshot, most_chunks).await?;

        let (known, models, shared) = (&*known, &*self.models, &self.shared);
        let mut chunks: usize = known.vectors.read().values().map(Embedded::chunks).sum();
        let embed = |document: Arc<Stored>| known.embed(models, shared, document).boxed();
        let mut embedded = stream::iter(missing)
            .map(embed)
            .buffer_unordered(models.threads + 1)
            .boxed();
        while !shared.state.lock().is_unwanted()
            && let Some(count) = embedded.try_next().await?
        {
            chunks += count;
            shared.embedding.send_modify(|status| status.missing -= 1);
            ensure!(
                chunks <= most_chunks,
                "its vectors have filled {} (limits.cache_size)",
                text::size(room)
            );
        }
        Ok(())
    }
}

impl Known {
    async fn open(loaded: Arc<Loaded>, folder: PathBuf) -> Result<Self> {
        off_the_event_loop(move || {
            let (user, used) = loaded.store.user(&folder)?;
            Ok(Self {
                loaded,
                vectors: Vectors::default(),
                user,
                used,
                tried: FxHashSet::default(),
            })
        })
        .await
    }

    /// Takes in the vectors that are on disk, and gives the documents that still have none.
    async fn read(&mut self, snapshot: &Snapshot) -> Result<Vec<Arc<Stored>>> {
        let live: FxHashSet<u64> = snapshot.searchable().map(|one| one.digest).collect();
        self.vectors
            .write()
            .retain(|digest, _| live.contains(digest));
        let untried: Vec<u64> = live.difference(&self.tried).copied().collect();
        let (loaded, vectors) = (self.loaded.clone(), self.vectors.clone());
        off_the_event_loop(move || {
            for digest in untried {
                if !vectors.read().contains_key(&digest)
                    && let Some(embedded) = loaded.vectors_of(digest)?
                {
                    vectors.write().insert(digest, embedded);
                }
            }
            Ok(())
        })
        .await?;
        self.tried = live;
        let vectors = self.vectors.read();
        Ok(newest_first(snapshot, |digest| {
            !vectors.contains_key(&digest)
        }))
    }

    /// Tells the store of the new documents first, so that it keeps the chunks that they share
    /// with those that have gone.
    async fn register(
        &mut self,
        models: &Models,
        snapshot: &Snapshot,
        most_chunks: usize,
    ) -> Result<()> {
        let new = newest_first(snapshot, |digest| !self.used.contains(&digest));
        let (user, mut chunks) = (self.user, 0);
        for batch in new.chunks(DOCUMENTS_A_TRANSACTION) {
            let (loaded, documents) = (self.loaded.clone(), batch.to_vec());
            let add = move || {
                documents
                    .iter()
                    .map(|one| loaded.split(one))
                    .collect::<Result<Vec<_>>>()
                    .and_then(|split| {
                        loaded.store.add(user, &split)?;
                        Ok(split.iter().map(|(_, chunks)| chunks.len()).sum::<usize>())
                    })
            };
            chunks += models.work(add).await?;
            self.used.extend(batch.iter().map(|one| one.digest));
            if chunks > most_chunks {
                break;
            }
        }
        let gone: Vec<u64> = self.used.difference(&self.tried).copied().collect();
        let loaded = self.loaded.clone();
        models
            .work(move || loaded.store.remove(user, &gone))
            .await?;
        self.used.retain(|digest| self.tried.contains(digest));
        Ok(())
    }

    /// Gives the number of its chunks.
    async fn embed(
        &self,
        models: &Models,
        shared: &Shared,
        document: Arc<Stored>,
    ) -> Result<usize> {
        let (loaded, user, digest) = (self.loaded.clone(), self.user, document.digest);
        let split = move || {
            let split = [loaded.split(&document)?];
            // Another server may have dropped it, for a version of the index that lacked it.
            loaded.store.add(user, &split)?;
            let [(_, chunks)] = split;
            Ok(chunks)
        };
        let mut left = models.work(split).await?;
        let count = left.len();
        for wait in [false, true] {
            let fill = |chunk: Chunk| {
                let loaded = self.loaded.clone();
                let embed = move || {
                    let filled = loaded.store.fill(chunk.hash, wait, || {
                        Ok(loaded.model.embed_chunk(&chunk.text)?.0)
                    })?;
                    Ok((filled, chunk))
                };
                models.work(embed).boxed()
            };
            let mut filled = stream::iter(std::mem::take(&mut left))
                .map(fill)
                .buffer_unordered(models.threads)
                .boxed();
            while let Some((filled, chunk)) = filled.try_next().await? {
                match filled {
                    Filled::Now => shared.embedding.send_modify(|status| status.embedded += 1),
                    Filled::Before => {}
                    Filled::Busy => left.push(chunk),
                }
            }
        }
        let loaded = self.loaded.clone();
        let embedded = off_the_event_loop(move || loaded.vectors_of(digest)).await?;
        let embedded = embedded.or((count == 0).then(Embedded::default));
        self.vectors.write().insert(
            digest,
            embedded.context("another server removed a note's vectors")?,
        );
        Ok(count)
    }
}

impl Loaded {
    fn vectors_of(&self, document: u64) -> Result<Option<Embedded>> {
        self.store.load(document, self.model.generic())
    }

    fn split(&self, stored: &Stored) -> Result<(u64, Vec<Chunk>)> {
        let document = stored.read().map_err(|error| anyhow!("{error}"))?;
        Ok((stored.digest, chunks(&document, self.model.longest_chunk())))
    }
}

/// The documents whose digests are wanted, each content once. After an edit those are few.
fn newest_first(snapshot: &Snapshot, is_wanted: impl Fn(u64) -> bool) -> Vec<Arc<Stored>> {
    let wanted = snapshot.searchable().filter(|one| is_wanted(one.digest));
    let mut documents: Vec<_> = wanted.map(Arc::new).collect();
    documents.sort_unstable_by_key(|one| Reverse(one.modified));
    let mut seen = FxHashSet::default();
    documents.retain(|one| seen.insert(one.digest));
    documents
}

async fn off_the_event_loop<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}
