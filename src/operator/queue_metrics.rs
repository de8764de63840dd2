//! Metrics of each queue: its figures now, and totals since this replica began to lead.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::TypedMetric;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;

use crate::api::{
    Amount, Amounts, CPU, FinalStatus, PreemptionReason, QueueFigures, QueueStatus, State,
};
use crate::engine::{Occurrence, QueueReport};
use crate::time::Time;

/// Usage is read this often while it may be changing, and not at all while nothing happens.
const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);
const WAIT_BUCKETS: [f64; 10] = [
    0.01, 0.1, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14400.0,
];
const STATES: [State; 6] = [
    State::New,
    State::Accepted,
    State::Running,
    State::Finished,
    State::Failed,
    State::Killed,
];
const ENDS: [FinalStatus; 3] = [
    FinalStatus::Succeeded,
    FinalStatus::Failed,
    FinalStatus::Killed,
];
const REASONS: [PreemptionReason; 10] = [
    PreemptionReason::MinShare,
    PreemptionReason::FairShare,
    PreemptionReason::Capacity,
    PreemptionReason::QueuePriority,
    PreemptionReason::UserLimit,
    PreemptionReason::Priority,
    PreemptionReason::AboveMax,
    PreemptionReason::Deadlock,
    PreemptionReason::GangBroken,
    PreemptionReason::Overstayed,
];

type Figure = fn(&QueueFigures) -> Option<&Amounts>;
const FIGURES: [(&str, &str, Figure); 10] = [
    (
        "queue_fair_share",
        "The share among queues that have work; under the Capacity model, the ideal allocation.",
        |queue| Some(&queue.fair_share),
    ),
    (
        "queue_steady_fair_share",
        "The share if every queue had work; under the Capacity model, the capacity.",
        |queue| Some(&queue.steady_fair_share),
    ),
    ("queue_min_resources", "The minimum in force.", |queue| {
        Some(&queue.min_resources)
    }),
    ("queue_max_resources", "The maximum in force.", |queue| {
        Some(&queue.max_resources)
    }),
    ("queue_used", "What the queue's pods hold.", |queue| {
        Some(&queue.used)
    }),
    (
        "queue_demand",
        "What they hold and wait for; under the Fair model, up to the maximum.",
        |queue| Some(&queue.demand),
    ),
    ("queue_am_used", "What the queue's masters hold.", |queue| {
        Some(&queue.am_used)
    }),
    (
        "queue_am_limit",
        "What the queue's masters may hold.",
        |queue| queue.am_limit.as_ref(),
    ),
    (
        "queue_user_am_limit",
        "What the masters of one user of weight 1 may hold in the leaf.",
        |queue| queue.user_am_limit.as_ref(),
    ),
    (
        "queue_user_limit",
        "Up to what one user of weight 1 is served in the leaf.",
        |queue| queue.user_limit.as_ref(),
    ),
];

type Count = fn(&QueueStatus) -> Option<u32>;
const APPLICATION_LIMITS: [(&str, &str, Count); 2] = [
    (
        "queue_max_applications",
        "How many applications may run or wait in the leaf.",
        |queue| queue.max_applications,
    ),
    (
        "queue_max_applications_per_user",
        "How many applications of one user may run or wait in the leaf.",
        |queue| queue.max_applications_per_user,
    ),
];

#[derive(Default)]
pub struct QueueHistory {
    totals: BTreeMap<String, Totals>,
    sampled_at: Time,
    changed: bool,
}

#[derive(Clone, Debug, Default)]
struct Totals {
    /// By partition and resource.
    usage: BTreeMap<(String, String), Usage>,
    pod_waits: Option<Histogram>,
    application_waits: Option<Histogram>,
    preemptions: [u64; REASONS.len()],
    lost_pod_seconds: f64,
    finished: [u64; ENDS.len()],
}

#[derive(Clone, Debug, Default)]
struct Usage {
    /// At the last sample.
    held: f64,
    seconds: f64,
}

impl QueueHistory {
    pub fn count(&mut self, occurrence: &Occurrence) {
        match occurrence {
            Occurrence::Bound { queue, waited } => observe(&mut self.of(queue).pod_waits, waited),
            Occurrence::Launched { queue, waited } => {
                observe(&mut self.of(queue).application_waits, waited)
            }
            Occurrence::Preempted { queue, reason, ran } => {
                let totals = self.of(queue);
                totals.lost_pod_seconds += ran.as_secs_f64();
                tally(&mut totals.preemptions, &REASONS, reason);
            }
            Occurrence::Finished(application) => {
                if let Some((status, queue)) = application
                    .status
                    .as_ref()
                    .and_then(|s| Some((s, s.queue.as_ref()?)))
                {
                    tally(&mut self.of(queue).finished, &ENDS, &status.final_status);
                }
            }
        }
    }

    pub fn note_change(&mut self) {
        self.changed = true;
    }

    pub fn next_sample(&self) -> Option<Time> {
        self.changed.then(|| self.sampled_at + SAMPLE_INTERVAL)
    }

    /// Charges what was held at the last sample for the time since, and drops the totals of queues that are gone.
    pub fn sample(&mut self, queues: &[QueueReport], now: Time) {
        let elapsed = now.since(self.sampled_at).as_secs_f64();
        let paths: BTreeSet<_> = queues.iter().map(|queue| &queue.status.path).collect();
        self.totals.retain(|path, _| paths.contains(path));
        for usage in self
            .totals
            .values_mut()
            .flat_map(|totals| totals.usage.values_mut())
        {
            usage.seconds += std::mem::take(&mut usage.held) * elapsed;
        }
        for queue in queues {
            let usage = &mut self.of(&queue.status.path).usage;
            for (partition, figures) in partitions(queue) {
                for (resource, amount) in &figures.used.0 {
                    usage
                        .entry((partition.into(), resource.clone()))
                        .or_default()
                        .held = in_units(resource, *amount);
                }
            }
        }
        (self.sampled_at, self.changed) = (now, false);
    }

    /// Until the next sample, usage is another replica's to count.
    pub fn interrupt(&mut self) {
        // The clock may have been set back.
        self.sampled_at = Time::default();
        for usage in self
            .totals
            .values_mut()
            .flat_map(|totals| totals.usage.values_mut())
        {
            usage.held = 0.0;
        }
    }

    pub fn snapshot(&mut self, queues: Vec<QueueReport>, now: Time) -> Snapshot {
        self.sample(&queues, now);
        Snapshot(
            queues
                .into_iter()
                .map(|queue| (self.of(&queue.status.path).clone(), queue))
                .collect(),
        )
    }

    fn of(&mut self, queue: &str) -> &mut Totals {
        self.totals.entry(queue.into()).or_default()
    }
}

fn tally<T: PartialEq>(counts: &mut [u64], keys: &[T], key: &T) {
    for (count, _) in counts
        .iter_mut()
        .zip(keys)
        .filter(|(_, other)| *other == key)
    {
        *count += 1;
    }
}

/// The default partition has no name.
fn partitions(queue: &QueueReport) -> impl Iterator<Item = (&str, &QueueFigures)> {
    let named = queue
        .status
        .partitions
        .iter()
        .map(|(name, figures)| (name.as_str(), figures));
    [("", &queue.status.figures)].into_iter().chain(named)
}

fn in_units(resource: &str, amount: Amount) -> f64 {
    amount as f64 / if resource == CPU { 1000.0 } else { 1.0 }
}

#[derive(Debug)]
pub struct Snapshot(Vec<(Totals, QueueReport)>);

type Labels = Vec<(&'static str, String)>;

impl Collector for Snapshot {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        self.encode_figures(&mut encoder)?;
        self.encode_totals(&mut encoder)
    }
}

impl Snapshot {
    fn encode_figures(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        self.family(
            encoder,
            "queue_info",
            "The queue's place in the tree, and its state.",
            |_, queue| {
                let parent = queue
                    .status
                    .path
                    .rsplit_once('.')
                    .unwrap_or_default()
                    .0
                    .into();
                let labels = [
                    ("parent", parent),
                    ("type", word(&queue.status.type_)),
                    ("state", word(&queue.status.state)),
                ];
                vec![(labels.into(), ConstGauge::new(1_i64))]
            },
        )?;
        for (name, help, figure) in FIGURES {
            self.family(encoder, name, help, |_, queue| {
                let amounts = partitions(queue)
                    .filter_map(|(partition, all)| Some((partition, figure(all)?)));
                let series = amounts.flat_map(|(partition, amounts)| {
                    amounts.0.iter().map(move |one| (partition, one))
                });
                let gauge = |resource, amount| ConstGauge::new(in_units(resource, amount));
                series
                    .map(|(partition, (name, amount))| {
                        (of_resource(partition, name), gauge(name, *amount))
                    })
                    .collect()
            })?;
        }
        for (name, help, limit) in APPLICATION_LIMITS {
            self.family(encoder, name, help, |_, queue| {
                let gauge = |limit: u32| (Labels::new(), ConstGauge::new(i64::from(limit)));
                limit(&queue.status).map(gauge).into_iter().collect()
            })?;
        }
        self.family(
            encoder,
            "queue_applications",
            "Applications in this very queue.",
            |_, queue| {
                let count = |state| {
                    queue
                        .applications
                        .iter()
                        .find(|(other, _)| *other == state)
                        .map_or(0, |found| found.1)
                };
                STATES
                    .map(|state| {
                        (
                            vec![("state", word(&state))],
                            ConstGauge::new(i64::from(count(state))),
                        )
                    })
                    .into()
            },
        )?;
        self.family(
            encoder,
            "queue_starved",
            "Whether pods wait while the queue is below a share.",
            |_, queue| {
                let shares = [
                    ("min", queue.below_min_share),
                    ("fair", queue.below_fair_share),
                ];
                shares
                    .map(|(share, below)| {
                        (
                            vec![("share", share.into())],
                            ConstGauge::new(i64::from(below)),
                        )
                    })
                    .into()
            },
        )
    }

    fn encode_totals(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        self.family(
            encoder,
            "queue_resource_seconds",
            "Requests times seconds held.",
            |totals, _| {
                let series = |((partition, resource), usage): (&(String, String), &Usage)| {
                    (
                        of_resource(partition, resource),
                        ConstCounter::new(usage.seconds),
                    )
                };
                totals.usage.iter().map(series).collect()
            },
        )?;
        self.family(
            encoder,
            "queue_preempted_pods",
            "Pods evicted from the queue.",
            |totals, _| counters("reason", &REASONS, &totals.preemptions),
        )?;
        self.family(
            encoder,
            "queue_lost_pod_seconds",
            "How long those pods had run.",
            |totals, _| vec![(Labels::new(), ConstCounter::new(totals.lost_pod_seconds))],
        )?;
        self.family(
            encoder,
            "queue_ended_applications",
            "Applications that ended.",
            |totals, _| counters("final_status", &ENDS, &totals.finished),
        )?;
        self.family(
            encoder,
            "queue_pod_wait_seconds",
            "From first seeing a pod to its binding.",
            |totals, _| if_used(&totals.pod_waits),
        )?;
        self.family(
            encoder,
            "queue_application_wait_seconds",
            "From submission to first running.",
            |totals, _| if_used(&totals.application_waits),
        )
    }

    fn family<M: EncodeMetric + TypedMetric>(
        &self,
        encoder: &mut DescriptorEncoder,
        name: &str,
        help: &str,
        series: impl Fn(&Totals, &QueueReport) -> Vec<(Labels, M)>,
    ) -> fmt::Result {
        let mut family = encoder.encode_descriptor(name, help, None, M::TYPE)?;
        for (totals, queue) in &self.0 {
            for (labels, metric) in series(totals, queue) {
                let labels: Labels = [("queue", queue.status.path.clone())]
                    .into_iter()
                    .chain(labels)
                    .collect();
                metric.encode(family.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}

fn of_resource(partition: &str, resource: &str) -> Labels {
    vec![
        ("partition", partition.into()),
        ("resource", resource.into()),
    ]
}

fn counters(
    key: &'static str,
    values: &[impl serde::Serialize],
    counts: &[u64],
) -> Vec<(Labels, ConstCounter)> {
    values
        .iter()
        .zip(counts)
        .map(|(value, count)| (vec![(key, word(value))], ConstCounter::new(*count)))
        .collect()
}

/// A histogram is a dozen series, and most queues of a large tree are idle.
fn if_used(histogram: &Option<Histogram>) -> Vec<(Labels, Histogram)> {
    histogram
        .iter()
        .map(|histogram| (Labels::new(), histogram.clone()))
        .collect()
}

fn observe(histogram: &mut Option<Histogram>, waited: &Duration) {
    histogram
        .get_or_insert_with(|| Histogram::new(WAIT_BUCKETS))
        .observe(waited.as_secs_f64());
}

fn word(value: &impl serde::Serialize) -> String {
    serde_plain::to_string(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operator::metrics::Metrics;

    fn using(resource: &str, amount: Amount) -> Vec<QueueReport> {
        let figures = QueueFigures {
            used: [(resource, amount)].into_iter().collect(),
            ..QueueFigures::default()
        };
        let status = QueueStatus {
            path: "root.a".into(),
            figures,
            ..QueueStatus::default()
        };
        vec![QueueReport {
            status,
            below_min_share: false,
            below_fair_share: false,
            applications: Vec::new(),
        }]
    }

    fn scrape(history: &mut QueueHistory, queues: Vec<QueueReport>, seconds: i64) -> String {
        Metrics::default().encode(Some(history.snapshot(queues, Time(seconds * 1000))), None)
    }

    #[test]
    fn usage_is_integrated_over_the_time_for_which_this_replica_led() {
        let mut history = QueueHistory::default();
        history.sample(&using(CPU, 500), Time(10_000));
        history.sample(&using(CPU, 2000), Time(14_000));
        history.sample(&using(CPU, 2000), Time(15_000));
        history.interrupt();
        let text = scrape(&mut history, using(CPU, 2000), 99);
        let line =
            r#"kyarn_queue_resource_seconds_total{queue="root.a",partition="",resource="cpu"} 4.0"#;
        assert!(text.lines().any(|found| found == line), "{text}");
    }

    #[test]
    fn a_queue_that_is_gone_leaves_nothing_behind() {
        let mut history = QueueHistory::default();
        history.sample(&using(CPU, 500), Time(0));
        assert!(!scrape(&mut history, Vec::new(), 1).contains("root.a"));
        assert!(history.totals.is_empty());
    }

    #[test]
    fn a_resource_name_cannot_break_the_format() {
        let text = scrape(&mut QueueHistory::default(), using("a\"} 1\nb\\", 1), 1);
        assert!(text.contains(r#"resource="a\"} 1\nb\\"} 1.0"#), "{text}");
    }
}
