//! A source as someone sees it whose token is limited to some folders.

use super::{Identity, Source, Sources, blocking};
use crate::{
    index_status::{Embedding, IndexSource, Indexed},
    scope::Scope,
    wit::Error,
};
use futures::{FutureExt, future::BoxFuture};
use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

pub(super) struct LimitedSource {
    pub sources: Arc<Sources>,
    /// The source that everyone with these roots shares.
    pub shared: Arc<Source>,
    pub identity: Identity,
    pub scope: Scope,
    /// The caller's own source. It serves a plugin that lists items, since nothing tells which folder
    /// an item was made from.
    pub own: OnceLock<Arc<Source>>,
}

impl LimitedSource {
    async fn update(&self) -> Result<Arc<Indexed>, Error> {
        if !self.shared.lists_items() {
            let updated = self.shared.update().await;
            if !self.shared.file_sets().is_empty() {
                let (updated, scope, identity) =
                    (updated?, self.scope.clone(), self.identity.clone());
                return blocking(move || updated.part(&identity.reach.read, &scope, &identity.key))
                    .await;
            }
        }
        let own = self
            .own
            .get_or_init(|| self.sources.open(self.identity.clone()));
        own.current().await
    }
}

impl IndexSource for LimitedSource {
    fn current(&self) -> BoxFuture<'_, Result<Arc<Indexed>, Error>> {
        self.update().boxed()
    }

    fn so_far(&self) -> Option<(Arc<Indexed>, Duration)> {
        if self.shared.file_sets().is_empty() {
            return self.own.get()?.so_far();
        }
        let (updated, time) = self.shared.committed()?;
        Some((
            updated
                .part(&self.identity.reach.read, &self.scope, &self.identity.key)
                .ok()?,
            time,
        ))
    }

    fn expiry(&self) -> Option<Instant> {
        self.own.get()?.expiry()
    }

    fn embedding(&self) -> BoxFuture<'_, Embedding> {
        let embedding = async {
            let Ok(indexed) = self.update().await else {
                return Embedding::default();
            };
            match self.own.get() {
                Some(own) => own.embedding_of(None).await,
                None => self.shared.embedding_of(Some(&indexed.snapshot)).await,
            }
        };
        embedding.boxed()
    }

    /// The shared source's numbers would count other people's files.
    fn progress(&self) -> (usize, usize) {
        self.own.get().map_or((0, 0), |own| own.progress())
    }
}
