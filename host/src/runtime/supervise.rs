//! Runs one call: waits for its permits, keeps its deadline, and says why it died.

use super::{Code, Guest, Purpose, Runtime, limiter::OverMemory};
use crate::{
    capability::{Call, Run},
    config::Limits,
    text,
    wit::Error,
};
use futures::FutureExt;
use std::{panic::AssertUnwindSafe, sync::Arc, task::Poll, time::Instant};
use tokio::sync::Semaphore;
use wasmtime::{Trap, WasmBacktrace, component::ResourceTableError};

/// Bounds the calls that one plugin runs at once. The rest wait.
pub struct ConcurrencyLimit {
    free: Arc<Semaphore>,
    total: u32,
    /// Its calls may take the slots that are kept for indexing.
    is_for_indexing: bool,
}

/// How many calls one plugin's indexers run at once.
pub fn indexing_calls() -> usize {
    std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 4))
}

impl ConcurrencyLimit {
    pub fn new(total: usize) -> Self {
        Self {
            free: Arc::new(Semaphore::new(total)),
            total: total as u32,
            is_for_indexing: false,
        }
    }

    /// Calls wait for the index, so an indexer must never wait for what they hold.
    pub fn for_indexing() -> Self {
        Self {
            is_for_indexing: true,
            ..Self::new(indexing_calls())
        }
    }
}

/// Dropping a call's future, as a cancelled request does, stops its guest.
struct StopOnDrop(Arc<Run>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Runtime {
    /// Calls one export in a fresh instance.
    pub async fn run<T, Answer>(
        &self,
        code: &Code,
        concurrency: &ConcurrencyLimit,
        call: Call,
        export: impl FnOnce(Guest) -> Answer + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Send + 'static,
        Answer: Future<Output = wasmtime::Result<Result<T, Error>>> + Send,
    {
        let (limits, run) = (call.limits, StopOnDrop(call.run.clone()));
        let linked = self
            .linked(code, &limits)
            .await
            .map_err(|error| Error::Other(format!("{error:#}")))?
            .clone();
        let queue = async {
            let (free, slots) = (concurrency.free.clone(), self.slots.clone());
            let permit = free.acquire_many_owned(linked.weight.min(concurrency.total));
            let permit = permit.await.ok()?;
            if call.origin.is_some() {
                call.services.backlog.room().await;
            }
            let kept = async || {
                self.indexing_slots
                    .clone()
                    .acquire_many_owned(linked.weight)
                    .await
            };
            let slots = tokio::select! {
                biased;
                slots = slots.acquire_many_owned(linked.weight) => slots,
                slots = kept(), if concurrency.is_for_indexing => slots,
            };
            Some([permit, slots.ok()?])
        };
        let permits = tokio::time::timeout(limits.max_time, queue).await;
        let permits = permits.ok().flatten().ok_or_else(|| {
            Error::Other("the plugin is busy with other calls (limits.concurrent_calls)".into())
        })?;
        // A guest stuck in one SQL function outlives its answer, and keeps its permits until it ends.
        let permits = (permits, self.ticker.keep_ticking());
        let work = async move { export(Guest::new(linked, call, permits).await?).await };
        let (mut work, start) = (
            Box::pin(AssertUnwindSafe(work).catch_unwind()),
            Instant::now(),
        );

        // Most small calls end within this poll, with no thread hop. One that is about to block, or
        // has run for a tick or two, yields, and goes on in a thread of its own.
        let outcome = match futures::poll!(&mut work) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending => {
                let (reactor, shared) = (tokio::runtime::Handle::current(), run.0.clone());
                let thread = tokio::task::spawn_blocking(move || {
                    let outcome = reactor.block_on(async {
                        tokio::select! {
                            biased;
                            () = shared.stopped() => None,
                            outcome = work => Some(outcome),
                        }
                    });
                    // Here, and not after the wait below, which a cancelled call never ends.
                    let ended_well = matches!(outcome, Some(Ok(Ok(Ok(_))))) && !shared.is_stopped();
                    let change = shared.change().take();
                    match change.map(|change| change.finish(ended_well)) {
                        Some(Err(rolled_back)) => Some(Ok(Ok(Err(rolled_back)))),
                        _ => outcome,
                    }
                });
                tokio::select! {
                    biased;
                    outcome = thread => outcome.ok().flatten(),
                    late = deadline(&run.0, start, &limits) => return Err(late),
                }
            }
        };
        match outcome {
            Some(Ok(Ok(answer))) => answer,
            Some(Ok(Err(trap))) => Err(self.explain(&trap, &run.0, &limits)),
            _ => Err(Error::Other(
                "the host failed while it ran the plugin. Its log has more.".into(),
            )),
        }
    }

    fn explain(&self, trap: &wasmtime::Error, run: &Run, limits: &Limits) -> Error {
        let cause = trap.root_cause().to_string();
        if let Some(over) = trap.downcast_ref::<OverMemory>() {
            return Error::TooLarge(over.to_string());
        }
        if let Some(ResourceTableError::Full) = trap.downcast_ref() {
            return Error::TooLarge(format!(
                "the plugin was stopped at {} open handles (limits.handles)",
                limits.handles
            ));
        }
        // wasmtime keeps the type of this error private.
        if cause.contains("fuel allocated for hostcalls") {
            return Error::TooLarge(format!(
                "the plugin handed over too much at once. A result may be {} (limits.result_size), and a file {} \
                 (limits.file_size). Each item of a list may count as 50 bytes",
                text::size(limits.result_size),
                text::size(limits.file_size),
            ));
        }
        let mut message = match trap.downcast_ref() {
            Some(Trap::StackOverflow) => {
                "the plugin crashed: its calls nested too deep, and overflowed the stack".into()
            }
            Some(Trap::UnreachableCodeReached) => "the plugin crashed".into(),
            _ => format!("the plugin crashed: {}", text::clip(&cause, 500)),
        };
        let output = std::mem::take(&mut run.facts().output);
        if !output.is_empty() {
            message += &format!(
                ". Its last output:\n{}",
                String::from_utf8_lossy(&output).trim()
            );
        }
        if let Some(backtrace) = trap
            .downcast_ref::<WasmBacktrace>()
            .filter(|_| self.purpose == Purpose::Command)
        {
            message += &format!("\n{}", text::clip(&backtrace.to_string(), 8000));
        }
        Error::Other(message)
    }
}

/// Ends when the run is out of time, with the error that says so.
async fn deadline(run: &Run, start: Instant, limits: &Limits) -> Error {
    let hard = start + limits.max_time;
    loop {
        let soft = run.facts().last_progress.unwrap_or(start) + limits.time;
        let (at, time, key) = match soft <= hard {
            true => (soft, limits.time, "time"),
            false => (hard, limits.max_time, "max_time"),
        };
        if at <= Instant::now() {
            let mut facts = run.facts();
            (facts.timed_out, facts.was_hindered) = (true, true);
            return Error::Other(format!(
                "the plugin was stopped at its time limit of {time:?} (limits.{key})"
            ));
        }
        tokio::time::sleep_until(at.into()).await;
    }
}
