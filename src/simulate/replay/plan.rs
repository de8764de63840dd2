//! Gives each past application a shape that holds what it held, for as long, and notes what that assumes.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};

use super::period::{Past, Period};
use crate::api::{Amount, Amounts, CPU, MEMORY, Span, limits};
use crate::simulate::manifest::Manifest;
use crate::view::sheet::counted;
use crate::view::units::{MIB, VCORE};
use crate::yarn::object_name;

/// Records count in whole seconds, so anything briefer has no size that can be told.
const SHORTEST_RUN: Duration = Duration::from_secs(1);

pub struct Plan {
    pub manifests: Vec<Manifest>,
    /// By the name that each has in the run.
    pub(super) replayed: BTreeMap<String, Past>,
    pub(super) assumptions: Vec<String>,
}

impl Plan {
    /// No worker runs for longer than `task_time`: others take its place.
    pub fn new(period: Period, task_time: Option<Duration>) -> Result<Plan> {
        let Period {
            applications,
            nodes,
            assumptions: of_source,
        } = period;
        let all = applications.len();
        let started = applications
            .into_iter()
            .filter(|(_, past)| past.has_started);
        let replayed: BTreeMap<_, _> = started.map(|(id, past)| (object_name(&id), past)).collect();
        let first = replayed.values().map(|past| past.submitted).min();
        let first = first.ok_or_else(|| {
            anyhow!("there is nothing to replay: no application in the records has started")
        })?;
        let mut objects: Vec<_> = nodes.iter().map(node).collect();
        for (name, past) in &replayed {
            objects.push(application(
                name,
                past,
                past.submitted.since(first),
                task_time,
            )?);
        }
        let manifests = objects.into_iter().map(Manifest::decode);
        let manifests = manifests
            .collect::<Result<_, _>>()
            .map_err(|fault| anyhow!(fault))?;

        let mut assumptions = vec![
            format!("The cluster is empty at {first}, when the first application arrives. Its nodes do not change."),
            "Each application asks for what it held on average, in containers of about one CPU, for as long as it ran. \
             One that was starved might have used more, and ended sooner."
                .into(),
            match task_time {
                Some(time) => format!("A worker gives its room back after at most {}.", Span(time)),
                None => "A worker keeps its room for the whole run; --task-time gives it back sooner.".into(),
            },
            "Nothing fails or waits for another application, and a container starts in no time.".into(),
        ];
        let count = |test: fn(&Past) -> bool| replayed.values().filter(|past| test(past)).count();
        for (count, what) in [
            (
                all - replayed.len(),
                "Left out, since they never started and so have no size",
            ),
            (
                count(|it| !it.has_ended),
                "Taken to end when the record was made",
            ),
            (
                count(|it| it.wait.is_none()),
                "Taken to have started at once, since no launch time was recorded",
            ),
            (
                count(|it| it.resource_seconds.is_empty()),
                "Taken to hold 1 CPU and 1Gi, since no usage was recorded",
            ),
        ] {
            if count > 0 {
                assumptions.push(format!("{what}: {}.", counted(count, "application")));
            }
        }
        if !nodes.is_empty() {
            assumptions.push(format!(
                "It has the {} that were running, with no labels or partitions.",
                counted(nodes.len(), "node")
            ));
        }
        assumptions.extend(of_source);
        Ok(Plan {
            manifests,
            replayed,
            assumptions,
        })
    }
}

fn node((name, allocatable): (&String, &Amounts)) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"allocatable": allocatable}})
}

/// What it held on average. CPUs are in thousandths.
fn average(past: &Past, run: Duration) -> BTreeMap<&str, f64> {
    if past.resource_seconds.is_empty() {
        return [(CPU, VCORE as f64), (MEMORY, (1024 * MIB) as f64)].into();
    }
    let each = past.resource_seconds.iter().map(|(resource, seconds)| {
        let unit = if resource == CPU { VCORE as f64 } else { 1.0 };
        (resource.as_str(), seconds * unit / run.as_secs_f64())
    });
    each.collect()
}

fn application(
    name: &str,
    past: &Past,
    at: Duration,
    task_time: Option<Duration>,
) -> Result<Value> {
    let run = past.run_time().max(SHORTEST_RUN);
    let mut average = average(past, run);
    let containers = (average.get(CPU).unwrap_or(&0.0) / VCORE as f64)
        .round()
        .max(1.0);
    let rounds = task_time.map_or(1.0, |time| run.div_duration_f64(time).ceil());
    let tasks = containers * rounds;
    ensure!(
        tasks <= f64::from(limits::TASKS_PER_GROUP),
        "{name} would be {tasks} tasks, and {} is the most; check its times and usage, or raise --task-time",
        limits::TASKS_PER_GROUP
    );
    let share = |(resource, total): (&str, f64)| {
        (resource.to_owned(), (total / containers).round() as Amount)
    };
    let size: Amounts = [CPU, MEMORY]
        .into_iter()
        .filter_map(|it| average.remove_entry(it))
        .map(share)
        .collect();
    let template = |size: &Amounts, time: Duration| {
        json!({
            "metadata": {"annotations": {"sim.kyarn.io/runs-for": Span(time)}},
            "spec": {"containers": [{"name": "main", "image": "replay", "resources": {"requests": size}}]},
        })
    };
    let group = |name: String, size: &Amounts, at_once: u32| {
        let template = template(size, run.div_f64(rounds));
        let count = at_once
            .saturating_mul(rounds as u32)
            .min(limits::TASKS_PER_GROUP);
        json!({"name": name, "count": count, "parallelism": at_once, "template": template})
    };
    let workers = containers as u32 - u32::from(past.has_master);
    let mut groups: Vec<_> = (workers > 0)
        .then(|| group("worker".into(), &size, workers))
        .into_iter()
        .collect();
    // A device cannot be split, so each is held by a pod of its own.
    for (number, (resource, total)) in average.into_iter().enumerate() {
        let one: Amounts = [(resource, 1)].into_iter().collect();
        groups.push(group(
            format!("device-{number}"),
            &one,
            total.round().max(1.0) as u32,
        ));
    }
    let mut spec = json!({"queue": past.queue, "user": past.user, "priority": past.priority, "workers": groups});
    if past.has_master {
        spec["master"] = json!({"template": template(&size, run)});
        if !groups.is_empty() {
            spec["completeWhen"] = "WorkersFinish".into();
            spec["master"]["template"]["metadata"] = Value::Null;
        }
    }
    let metadata = json!({"name": name, "namespace": past.namespace, "annotations": {"sim.kyarn.io/at": Span(at)}});
    Ok(
        json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}),
    )
}
