//! Metrics of the process itself, which every replica has.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::kinds;
use super::queue_metrics::Snapshot;
use super::user_metrics::UserUsage;
use crate::cluster::Kind;

type Label = [(&'static str, &'static str); 1];

/// Clones share their values.
#[derive(Clone)]
pub struct Metrics {
    calls: Family<[(&'static str, String); 2], Counter>,
    call_seconds: Family<Label, Histogram, fn() -> Histogram>,
    step_seconds: Histogram,
    lists: Family<Label, Counter>,
    undecodable: Family<Label, Gauge>,
    writes_waiting: Family<Label, Gauge>,
    write_limit: Gauge,
    dropped_events: Counter,
    dropped_lines: Family<Label, Counter>,
}

impl Default for Metrics {
    fn default() -> Metrics {
        Metrics {
            calls: Family::default(),
            call_seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.001, 4.0, 8))
            }),
            step_seconds: Histogram::new(exponential_buckets(0.00025, 4.0, 8)),
            lists: Family::default(),
            undecodable: Family::default(),
            writes_waiting: Family::default(),
            write_limit: Gauge::default(),
            dropped_events: Counter::default(),
            dropped_lines: Family::default(),
        }
    }
}

impl Metrics {
    /// `code` is `None` if no reply came.
    pub fn count_call(&self, call: &'static str, code: Option<u16>, took: Duration) {
        let code = match code {
            None => "none".into(),
            Some(200..300) => "2xx".into(),
            Some(code) => code.to_string(),
        };
        self.calls
            .get_or_create(&[("call", call.into()), ("code", code)])
            .inc();
        self.call_seconds
            .get_or_create(&[("call", call)])
            .observe(took.as_secs_f64());
    }

    pub fn count_step(&self, took: Duration) {
        self.step_seconds.observe(took.as_secs_f64());
    }

    pub fn count_list(&self, kind: Kind) {
        self.lists
            .get_or_create(&[("kind", kinds::name(kind))])
            .inc();
    }

    pub fn show_undecodable(&self, kind: Kind, count: usize) {
        self.undecodable
            .get_or_create(&[("kind", kinds::name(kind))])
            .set(count as i64);
    }

    pub fn count_dropped_event(&self) {
        self.dropped_events.inc();
    }

    pub fn dropped_lines(&self, stream: &'static str) -> Counter {
        self.dropped_lines
            .get_or_create(&[("stream", stream)])
            .clone()
    }

    pub fn show_backlog(&self, limit: usize, waiting: impl Iterator<Item = (&'static str, usize)>) {
        self.write_limit.set(limit as i64);
        for (urgency, count) in waiting {
            self.writes_waiting
                .get_or_create(&[("urgency", urgency)])
                .set(count as i64);
        }
    }

    /// Only the leader has `queues`, so that sums over replicas count each queue once.
    pub fn encode(&self, queues: Option<Snapshot>, users: Option<UserUsage>) -> String {
        let Metrics {
            calls,
            call_seconds,
            step_seconds,
            lists,
            undecodable,
            writes_waiting,
            write_limit,
            dropped_events,
            dropped_lines,
        } = self.clone();
        let mut registry = Registry::with_prefix("kyarn");
        registry.register(
            "build",
            "The version of kyarn",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        registry.register(
            "leader",
            "Whether this replica schedules",
            ConstGauge::new(i64::from(queues.is_some())),
        );
        registry.register(
            "step_duration_seconds",
            "Time taken by one round of decisions",
            step_seconds,
        );
        registry.register("api_requests", "Calls to the API server", calls);
        registry.register(
            "api_request_duration_seconds",
            "Time taken by calls to the API server",
            call_seconds,
        );
        registry.register("lists", "Full lists of a kind that were begun", lists);
        registry.register(
            "undecodable_objects",
            "Objects that cannot be decoded",
            undecodable,
        );
        registry.register(
            "writes_waiting",
            "Writes that are decided and not yet sent",
            writes_waiting,
        );
        registry.register(
            "write_concurrency_limit",
            "Writes that may be in flight at once",
            write_limit,
        );
        registry.register(
            "dropped_events",
            "Events that were dropped because too many waited",
            dropped_events,
        );
        registry.register(
            "dropped_lines",
            "Lines of output that were dropped because nobody read them",
            dropped_lines,
        );
        if let Some(queues) = queues {
            registry.register_collector(Box::new(queues));
        }
        if let Some(users) = users {
            registry.register_collector(Box::new(users));
        }
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}
