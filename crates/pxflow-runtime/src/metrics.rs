//! What Prometheus is told. No label names a Project or a person.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use pxflow_core::run::RunState;
use pxflow_core::{Faults, PrincipalRef};

use crate::Service;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    active_runs: Gauge,
    runs: Family<Labels<1>, Counter>,
    requests: Family<Labels<2>, Histogram, fn() -> Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let requests = Family::<_, _, fn() -> _>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.001, 4.0, 9))
        });
        let mut metrics = Self {
            registry: Registry::with_prefix("pxlab"),
            active_runs: Gauge::default(),
            runs: Family::default(),
            requests,
        };
        metrics.registry.register(
            "active_runs",
            "The Runs that this process holds",
            metrics.active_runs.clone(),
        );
        metrics.registry.register("runs", "The Runs that this process has ended", metrics.runs.clone());
        metrics.registry.register("request_seconds", "How long it took to answer", metrics.requests.clone());
        metrics
    }
}

impl Metrics {
    pub(crate) fn count_run(&self, state: RunState) {
        self.runs.get_or_create(&[("state", state.to_string())]).inc();
    }

    pub fn count_request(&self, operation: &str, status: u16, time: Duration) {
        let labels = [("operation", operation.into()), ("status", status.to_string())];
        self.requests.get_or_create(&labels).observe(time.as_secs_f64());
    }
}

impl Service {
    /// As OpenMetrics text.
    pub fn read_metrics(&self, principal: &PrincipalRef) -> Result<String, Faults> {
        self.check_administrator(principal)?;
        self.metrics.active_runs.set(self.active_runs() as i64);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.metrics.registry)
            .expect("a string takes anything");
        Ok(text)
    }
}
