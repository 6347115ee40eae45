//! An instance's store, together with its place among the running instances.

use crate::capability::Imports;
use std::sync::Arc;
use tokio::sync::OwnedSemaphorePermit;
use wasmtime::Store;

/// One of the plugin's permits, its slots in the pool, and the ticking of the epoch.
pub type Permits = ([OwnedSemaphorePermit; 2], Arc<()>);

/// The store goes before the permits, so a slot is free by the time that anyone may take it.
pub struct StoreGuard(Option<(Store<Imports>, Permits)>);

impl StoreGuard {
    pub fn new(store: Store<Imports>, permits: Permits) -> Self {
        Self(Some((store, permits)))
    }

    pub fn get(&mut self) -> &mut Store<Imports> {
        &mut self.0.as_mut().expect("only `drop` takes it").0
    }
}

impl Drop for StoreGuard {
    /// Wiping the instance's memory is much of a small call's cost, so it waits until the answer is
    /// on its way. A store that reached out may hold locks or unfinished SQL, and goes at once.
    fn drop(&mut self) {
        let idle =
            |(store, _): &mut (Store<Imports>, Permits)| !store.data().call.run.facts().reached_out;
        if let Some(spent) = self.0.take_if(idle) {
            tokio::spawn(async move {
                tokio::task::yield_now().await;
                drop(spent);
            });
        }
    }
}
