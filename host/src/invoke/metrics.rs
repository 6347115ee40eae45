//! Counts the calls to each plugin, for Prometheus.

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};
use std::time::Duration;

type Labels = Vec<(&'static str, String)>;

/// A call with one of these outcomes did not fail.
const NO_ERRORS: [&str; 4] = ["ok", "cancelled", "asked", "retried"];

pub struct Metrics {
    calls: Family<Labels, Counter>,
    errors: Family<Labels, Counter>,
    times: Family<Labels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            calls: Family::default(),
            errors: Family::default(),
            times: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.001, 4.0, 9))
            }),
        }
    }
}

impl Metrics {
    /// No label has a tool's name or a URI, which a client could make up without end.
    pub fn count(&self, plugin: &str, method: &str, outcome: &str, time: Duration) {
        let mut labels = vec![("plugin", plugin.into()), ("method", method.into())];
        self.calls.get_or_create(&labels).inc();
        self.times
            .get_or_create(&labels)
            .observe(time.as_secs_f64());
        if !NO_ERRORS.contains(&outcome) {
            labels.push(("kind", outcome.into()));
            self.errors.get_or_create(&labels).inc();
        }
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register("calls", "The calls to a plugin", self.calls.clone());
        registry.register("errors", "The calls that failed", self.errors.clone());
        registry.register_with_unit(
            "call_duration",
            "How long calls took",
            Unit::Seconds,
            self.times.clone(),
        );
    }
}
