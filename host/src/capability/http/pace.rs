//! Keeps a plugin's requests to an origin within `http_rate`, and within what the server asks for.

use parking_lot::Mutex;
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// By plugin and origin, when the next request may go.
#[derive(Default)]
pub struct Pace(Mutex<HashMap<(String, String), Instant>>);

impl Pace {
    /// Takes the turn if it has come. Otherwise gives how long that will be.
    pub fn wait(&self, (plugin, origin): (&str, &str), rate: usize) -> Option<Duration> {
        let (mut all, now) = (self.0.lock(), Instant::now());
        let next = all.entry((plugin.into(), origin.into())).or_insert(now);
        if *next > now {
            return Some(*next - now);
        }
        *next = now + Duration::from_secs(1) / rate as u32;
        None
    }

    /// A pause of more than a day counts as a day.
    pub fn hold(&self, (plugin, origin): (&str, &str), pause: Duration) {
        let (mut all, until) = (
            self.0.lock(),
            Instant::now() + pause.min(Duration::from_secs(86_400)),
        );
        let next = all.entry((plugin.into(), origin.into())).or_insert(until);
        *next = until.max(*next);
    }
}
