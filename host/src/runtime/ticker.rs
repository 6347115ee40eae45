//! Advances the epoch, at which running guests yield. It sleeps while none runs.

use std::{io, sync::Arc, thread, time::Duration};

const TICK: Duration = Duration::from_millis(4);
/// Ticks between looks at whether any guest is left, so that a run of calls wakes the thread once.
const LINGER: usize = 25;

pub struct Ticker {
    thread: thread::Thread,
    running: Arc<()>,
}

impl Ticker {
    pub fn start(engine: &wasmtime::Engine) -> io::Result<Self> {
        let running = Arc::new(());
        let (engine, guests) = (engine.weak(), Arc::downgrade(&running));
        let tick = move || {
            while guests.strong_count() > 0 {
                if guests.strong_count() == 1 {
                    thread::park();
                }
                for _ in 0..LINGER {
                    thread::sleep(TICK);
                    engine.upgrade().inspect(|engine| engine.increment_epoch());
                }
            }
        };
        let thread = thread::Builder::new()
            .name("epoch".into())
            .stack_size(256 << 10)
            .spawn(tick)?;
        Ok(Self {
            thread: thread.thread().clone(),
            running,
        })
    }

    /// Ticks for as long as the result is held.
    pub fn keep_ticking(&self) -> Arc<()> {
        let held = self.running.clone();
        self.thread.unpark();
        held
    }
}
