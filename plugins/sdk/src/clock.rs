//! Time. Use this in place of `std::time`, whose clocks panic on `wasm32-unknown-unknown`.

use std::time::Duration;

use wasip2::clocks::{monotonic_clock, wall_clock};

const IN_HOST: bool = cfg!(target_family = "wasm");

/// The time since the Unix epoch.
pub fn now() -> Duration {
    if IN_HOST {
        let now = wall_clock::now();
        Duration::new(now.seconds, now.nanoseconds)
    } else {
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
    }
}

/// Milliseconds since the Unix epoch, as note sources count them.
pub fn now_ms() -> i64 {
    i64::try_from(now().as_millis()).unwrap_or(i64::MAX)
}

/// The time since some fixed moment. It never goes back, so subtract two of these to time work.
pub fn monotonic() -> Duration {
    if IN_HOST {
        Duration::from_nanos(monotonic_clock::now())
    } else {
        static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
        START.get_or_init(std::time::Instant::now).elapsed()
    }
}

/// Waits. The time counts against the call's limit.
pub fn sleep(duration: Duration) {
    if IN_HOST {
        let nanoseconds = u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
        monotonic_clock::subscribe_duration(nanoseconds).block();
    } else {
        std::thread::sleep(duration);
    }
}
