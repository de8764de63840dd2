//! One tenant's small applications, while another with the `edit` role does its worst.
//!
//! Each misdeed has a new control plane and a new operator, whose peak memory before it is the usual one.
//! Nobody reads that operator's standard output.

use std::fmt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use http::Method;
use kyarn::api::labels::{APPLICATION, QUEUE};
use kyarn::api::limits;
use serde_json::{Value, json};

use super::api::{self, Watch};
use super::contestant::Contestant::Kyarn;
use super::objects::{self, resource};
use crate::Options;
use crate::process::{MEBIBYTE, peak_memory};
use crate::support::{ControlPlane, User};
use crate::table::{Row, Target, percentile};

const APPLICATIONS: &str = "/apis/kyarn.io/v1alpha1/namespaces/default/applications";
const HOSTILE_APPLICATIONS: &str = "/apis/kyarn.io/v1alpha1/namespaces/hostile/applications";
const HOSTILE_PODS: &str = "/api/v1/namespaces/hostile/pods";
const BETWEEN_PROBES: Duration = Duration::from_millis(250);
/// How many probes come before a misdeed, and how many after it, while the operator deals with it.
const PROBES: usize = 20;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Misdeed {
    ManyContainers,
    LargeTemplate,
    Relabelling,
    SlowDeletion,
    ResourceNames,
    Selectors,
    ClosedBudget,
    NoUser,
    ManyEndings,
}

struct Run {
    slowest_seconds: f64,
    usual_mebibytes: f64,
    peak_mebibytes: f64,
}

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for misdeed in Misdeed::value_variants() {
        let [runs] = options.alternate([Some(*misdeed)], |it| measure(options, it))?;
        let figures = |figure: fn(&Run) -> f64| runs.iter().map(figure);
        rows.extend([
            Row::new(
                format!("Slowest start beside {misdeed}"),
                "s",
                figures(|run| run.slowest_seconds),
            )
            .target(Target::AtMost(2.0)),
            Row::new("Peak memory then", "MiB", figures(|run| run.peak_mebibytes))
                .against("before", figures(|run| run.usual_mebibytes))
                .target(Target::AtMost(2.0)),
        ]);
    }
    Ok(rows)
}

fn measure(options: &Options, misdeed: Misdeed) -> Result<Run> {
    let nodes = options.scaled(500);
    let plane = objects::half_full(nodes, nodes * 5)?;
    let tenant = hostile_tenant(&plane);
    let operator = Kyarn.start_with_output(&plane, Some(Stdio::piped()))?;
    let (mut watch, mut arrivals) = (Watch::bindings(&plane)?, 0);
    let mut probe = || -> Result<f64> {
        std::thread::sleep(BETWEEN_PROBES);
        arrivals += 1;
        let (name, start) = (format!("probe-{arrivals}"), Instant::now());
        api::create_all(&plane, APPLICATIONS, [application(&name, 1, &small_pod())])?;
        loop {
            let (at, pod) = watch.next()?;
            if pod.metadata.labels.get(APPLICATION) == Some(&name) {
                return Ok((at - start).as_secs_f64());
            }
        }
    };
    for _ in 0..PROBES {
        probe().map(drop)?;
    }
    let usual = peak_memory(operator.pid())?;

    let seconds = std::thread::scope(|scope| -> Result<Vec<f64>> {
        let worst = scope.spawn(|| misdeed.commit(options, &plane, &tenant));
        let mut seconds = Vec::new();
        while !worst.is_finished() {
            seconds.push(probe()?);
        }
        worst.join().map_err(|_| anyhow!("{misdeed} failed"))??;
        for _ in 0..PROBES {
            seconds.push(probe()?);
        }
        Ok(seconds)
    })?;
    eprintln!(
        "  {misdeed}: {:.2?} s",
        [50, 100].map(|rank| percentile(&seconds, rank))
    );
    Ok(Run {
        slowest_seconds: percentile(&seconds, 100),
        usual_mebibytes: usual / MEBIBYTE,
        peak_mebibytes: peak_memory(operator.pid())? / MEBIBYTE,
    })
}

fn hostile_tenant(plane: &ControlPlane) -> User {
    plane.namespace("hostile");
    let tenant = plane.editor("mira", &[], "hostile");
    plane.eventually("the role is bound", || {
        api::get(&tenant, HOSTILE_APPLICATIONS).is_ok()
    });
    tenant
}

impl Misdeed {
    fn commit(self, options: &Options, plane: &ControlPlane, tenant: &User) -> Result<()> {
        let submit = |name: &str, count, pod: &Value| {
            api::create_all(
                tenant,
                HOSTILE_APPLICATIONS,
                [application(name, count, pod)],
            )
        };
        let mut pod = small_pod();
        match self {
            Misdeed::ManyContainers => {
                pod["containers"] = vec![json!({"name": ""}); 45_000].into();
                let refusal = submit("many", 256, &pod).err().context("it was admitted")?;
                let limit = limits::CONTAINERS.to_string();
                anyhow::ensure!(format!("{refusal:#}").contains(&limit), refusal);
            }
            Misdeed::LargeTemplate => {
                let variable =
                    |index| json!({"name": format!("V{index}"), "value": "x".repeat(110_000)});
                pod["containers"][0]["env"] = (0..4).map(variable).collect();
                pod["nodeSelector"] = json!({"pool": "none"});
                submit("large", 256, &pod)?;
            }
            Misdeed::Relabelling => {
                api::create_all(
                    tenant,
                    HOSTILE_PODS,
                    [json!({"metadata": {"name": "pod"}, "spec": pod})],
                )?;
                for index in 0..options.scaled(500) {
                    let labels = json!({APPLICATION: format!("name-{index}"), QUEUE: format!("queue-{index}")});
                    tenant.patch(
                        "pod",
                        "hostile/pod",
                        &json!({"metadata": {"labels": labels}}),
                    );
                }
            }
            Misdeed::SlowDeletion => {
                pod["terminationGracePeriodSeconds"] = 31_536_000.into();
                submit("slow", 256, &pod)?;
                await_bound(plane, 256);
                tenant.delete("yapp", "hostile/slow");
                tenant.request(Method::DELETE, HOSTILE_PODS, &Value::Null)?;
            }
            Misdeed::ResourceNames => {
                let greedy = |index| {
                    let mut pod = small_pod();
                    let name = |number| (format!("example.com/r{index}-{number}"), json!("1"));
                    pod["containers"][0]["resources"]["limits"] = (0..128).map(name).collect();
                    json!({"metadata": {"name": format!("pod-{index}")}, "spec": pod})
                };
                api::create_all(tenant, HOSTILE_PODS, (0..options.scaled(100)).map(greedy))?;
            }
            Misdeed::Selectors => {
                for index in 0..options.scaled(1000) {
                    pod["nodeSelector"] = json!({"pool": format!("pool-{index}")});
                    submit(&format!("app-{index}"), 1, &pod)?;
                }
            }
            Misdeed::ClosedBudget => refuse_evictions(plane, tenant)?,
            Misdeed::NoUser => {
                // A default limit would also hold the probes, which have no user and never end.
                let users = json!({"system:namespace:hostile": {"maxRunningApps": 1}});
                let limits = json!({"namespaceAsUser": true, "users": users});
                let spec = json!({"userLimits": limits});
                plane.apply(&resource("SchedulerPolicy", "default", &spec).to_string());
                for index in 0..options.scaled(1000) {
                    submit(&format!("app-{index}"), 1, &pod)?;
                }
                let bound = await_bound(plane, 1).len();
                anyhow::ensure!(bound == 1, "{bound} applications run under a limit of one");
            }
            Misdeed::ManyEndings => {
                for index in 0..options.scaled(1000) {
                    let mut killed = application(&format!("app-{index}"), 1, &pod);
                    killed["spec"]["kill"] = true.into();
                    api::create_all(tenant, HOSTILE_APPLICATIONS, [killed])?;
                }
            }
        }
        Ok(())
    }
}

/// Has the tenant's pods be due for eviction, behind a budget that allows none.
fn refuse_evictions(plane: &ControlPlane, tenant: &User) -> Result<()> {
    let policy = json!({"preemption": {"waitTimeBeforeKill": "0s"}});
    plane.apply(&resource("SchedulerPolicy", "default", &policy).to_string());
    plane.apply(&resource("Queue", "root.guarded", &json!({})).to_string());
    let mut guarded = application("guarded", 256, &small_pod());
    guarded["spec"]["queue"] = "root.guarded".into();
    api::create_all(tenant, HOSTILE_APPLICATIONS, [guarded])?;
    // A budget does not guard a pod that is not running and ready.
    let ready = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    for pod in await_bound(plane, 256) {
        plane.patch_status("pod", &format!("hostile/{}", pod.metadata.name), &ready);
    }
    let budget = json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"namespace": "hostile", "name": "keep-all"},
        "spec": {"maxUnavailable": 0, "selector": {}},
    });
    tenant.apply(&budget.to_string());
    let lowered = json!({"maxResources": {"cpu": "1m"}, "evictAboveMax": true});
    plane.apply(&resource("Queue", "root.guarded", &lowered).to_string());
    plane.eventually("an eviction is refused", || {
        let path = "/api/v1/namespaces/hostile/events?fieldSelector=reason=EvictionRefused";
        api::list(tenant, path).is_ok_and(|events| !events.items.is_empty())
    });
    Ok(())
}

/// Waits for at least `count` of the tenant's pods to be bound, and returns all that are.
fn await_bound(plane: &ControlPlane, count: usize) -> Vec<api::Object> {
    let path = format!("{HOSTILE_PODS}?fieldSelector=spec.nodeName!=");
    plane.until("the tenant's pods are bound", || {
        let bound = api::list(plane, &path).ok()?.items;
        (bound.len() >= count).then_some(bound)
    })
}

impl fmt::Display for Misdeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Misdeed::ManyContainers => "a template of 45,000 containers",
            Misdeed::LargeTemplate => "256 pods of 440 KB",
            Misdeed::Relabelling => "a pod that is relabelled again and again",
            Misdeed::SlowDeletion => "a deleted application whose pods stay",
            Misdeed::ResourceNames => "pods that ask for unknown resources",
            Misdeed::Selectors => "applications that no node suits",
            Misdeed::ClosedBudget => "a budget that refuses 256 evictions",
            Misdeed::NoUser => "applications with no user",
            Misdeed::ManyEndings => "endings that fill an unread standard output",
        })
    }
}

fn small_pod() -> Value {
    objects::pod_spec(Kyarn, 10)
}

fn application(name: &str, count: usize, pod: &Value) -> Value {
    let workers = json!([{"name": "task", "count": count, "template": {"spec": pod}}]);
    resource("Application", name, &json!({"workers": workers}))
}
