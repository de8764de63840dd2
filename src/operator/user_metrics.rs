//! Usage by user. Only so many users have series of their own, and the rest share one.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;

use crate::api::{Amounts, CPU};
use crate::time::Time;

/// The name of those who have no series of their own.
const OTHERS: &str = "(others)";
/// Long enough for the last value of a counter to be scraped, and for a user's series to span their pauses.
const KEPT_IDLE: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct UserUsage {
    most: usize,
    users: BTreeMap<String, Series>,
    others: Series,
    sampled_at: Time,
}

#[derive(Clone, Debug, Default)]
struct Series {
    /// By resource: what is held, and its sum over time.
    resources: BTreeMap<String, (f64, f64)>,
    last_busy: Time,
}

impl UserUsage {
    pub fn new(most: usize) -> UserUsage {
        UserUsage {
            most,
            users: BTreeMap::new(),
            others: Series::default(),
            sampled_at: Time::default(),
        }
    }

    /// Charges what was held at the last sample for the time since.
    pub fn sample(&mut self, held: BTreeMap<&str, Amounts>, now: Time) {
        let elapsed = now
            .since(std::mem::replace(&mut self.sampled_at, now))
            .as_secs_f64();
        for series in self.users.values_mut().chain([&mut self.others]) {
            for (held, seconds) in series
                .resources
                .values_mut()
                .filter(|(held, _)| *held > 0.0)
            {
                *seconds += std::mem::take(held) * elapsed;
                series.last_busy = now;
            }
        }
        self.users
            .retain(|_, series| now.since(series.last_busy) < KEPT_IDLE);
        for (user, amounts) in held {
            let has_place = self.users.len() < self.most || self.users.contains_key(user);
            let series = match has_place && user != OTHERS {
                true => self.users.entry(user.into()).or_default(),
                false => &mut self.others,
            };
            series.last_busy = now;
            for (resource, amount) in amounts.0 {
                let unit = if resource == CPU { 1000.0 } else { 1.0 };
                series.resources.entry(resource).or_default().0 += amount as f64 / unit;
            }
        }
    }

    /// Until the next sample, usage is another replica's to count.
    pub fn interrupt(&mut self) {
        self.sample(BTreeMap::new(), self.sampled_at);
    }

    fn series(&self) -> impl Iterator<Item = ([(&'static str, &str); 2], (f64, f64))> {
        let users = self
            .users
            .iter()
            .map(|(user, series)| (user.as_str(), series));
        users
            .chain([(OTHERS, &self.others)])
            .flat_map(|(user, series)| {
                (series.resources.iter()).map(move |(resource, it)| {
                    ([("user", user), ("resource", resource.as_str())], *it)
                })
            })
    }
}

impl Collector for UserUsage {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let mut family = encoder.encode_descriptor(
            "user_used",
            "What the user's pods hold.",
            None,
            MetricType::Gauge,
        )?;
        for (labels, (held, _)) in self.series() {
            ConstGauge::new(held).encode(family.encode_family(&labels)?)?;
        }
        let help = "The user's requests times seconds held.";
        let mut family =
            encoder.encode_descriptor("user_resource_seconds", help, None, MetricType::Counter)?;
        for (labels, (_, seconds)) in self.series() {
            ConstCounter::new(seconds).encode(family.encode_family(&labels)?)?;
        }
        Ok(())
    }
}
