//! Makes a guest yield between imports.
//!
//! Epochs are checked only where a function or a loop begins. A straight line of slow imports has
//! neither, and would hold the event loop past any deadline.

use crate::capability::Imports;
use parking_lot::Mutex;
use std::time::{Duration, Instant};
use wasmtime::{CallHook, CallHookHandler, Result, StoreContextMut};

const STRETCH: Duration = Duration::from_millis(8);

/// Holds the time of the last yield.
pub struct YieldHook(Mutex<Instant>);

impl YieldHook {
    pub fn start() -> Self {
        Self(Mutex::new(Instant::now()))
    }
}

#[wasmtime_wasi::async_trait]
impl CallHookHandler<Imports> for YieldHook {
    async fn handle_call_event(
        &self,
        _: StoreContextMut<'_, Imports>,
        event: CallHook,
    ) -> Result<()> {
        if matches!(event, CallHook::CallingHost) && self.0.lock().elapsed() > STRETCH {
            crate::capability::yield_once().await;
            *self.0.lock() = Instant::now();
        }
        Ok(())
    }
}
