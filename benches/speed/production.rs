//! Work that looks like a company's, through the whole engine, against plain work of the same size.
//!
//! The simulator plays the API server and the kubelets, and only the engine's own time counts.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use kyarn::api::State;
use kyarn::simulate::{EventType, Simulation};
use serde_json::{Value, json};

use crate::Options;
use crate::cluster::objects::resource;
use crate::table::{Row, Target, count};

const GPU: &str = "nvidia.com/gpu";
const ZONE: &str = "topology.kubernetes.io/zone";
const LEAVES: usize = 20;
const USERS: usize = 200;
const PODS_PER_APP: usize = 20;
/// A node holds this many pods, and every tenth node has as many GPUs.
const SLOTS: usize = 8;
/// The part of the cluster that a leaf may hold.
const MAXIMUM: f64 = 0.2;

/// One application in ten is of each of the first three kinds.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    GpuGang,
    OneToANode,
    SpreadOverZones,
    Ordinary,
}

fn kind(app: usize) -> Kind {
    let special = [Kind::GpuGang, Kind::OneToANode, Kind::SpreadOverZones];
    *special
        .get((app + app / LEAVES) % 10)
        .unwrap_or(&Kind::Ordinary)
}

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000);
    let [full, plain] = options.alternate([Some(true), Some(false)], |it| rate(nodes, it))?;
    let work = format!("Engine: production work on {} nodes", count(nodes));
    let row = Row::new(work, "pods/s", full).against("plain work", plain);
    Ok(vec![row.target(Target::AtLeast(0.5))])
}

fn rate(nodes: usize, is_production: bool) -> Result<f64> {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let applications = (0..nodes).map(|index| application(index, is_production));
    let objects = (0..nodes)
        .map(node)
        .chain(queues(is_production))
        .chain(applications);
    let mut simulation = Simulation::of_objects(objects).map_err(|error| anyhow!(error))?;
    simulation.set_report_interval(Duration::from_secs(10));
    simulation.set_stopwatch(|| START.elapsed());
    simulation.run();

    let statuses = simulation.store().applications().flat_map(|it| &it.status);
    let finished = statuses.filter(|it| it.state == State::Finished).count();
    ensure!(finished == nodes, "only {finished} applications finished");
    let (started, preempted) = check_placements(&simulation, nodes, is_production)?;
    ensure!(
        is_production == (preempted > 0),
        "{preempted} pods were preempted"
    );
    let took = simulation.engine_time();
    eprintln!("  {started} pods started and {preempted} preempted in {took:.2?}");
    Ok(started as f64 / took.as_secs_f64())
}

fn node(index: usize) -> Value {
    let gpus = if index.is_multiple_of(10) { SLOTS } else { 0 };
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": format!("node-{index}"), "labels": {ZONE: format!("zone-{}", index % 3)}},
        "status": {"allocatable": {"cpu": (4 * SLOTS).to_string(), "memory": format!("{}Gi", 16 * SLOTS), GPU: gpus.to_string()}},
    })
}

fn leaf(app: usize) -> String {
    format!("root.division{}.team{}", app % 4, app % LEAVES)
}

fn queues(is_production: bool) -> impl Iterator<Item = Value> {
    (0..LEAVES).map(move |index| {
        let mut spec = json!({"weight": 1 + index % 3});
        if is_production {
            spec["maxResources"] = json!({"cpu": format!("{}%", MAXIMUM * 100.0)});
            spec["maxUserShare"] = json!(0.5);
            spec["fairSharePreemptionTimeout"] = json!("5s");
        }
        resource("Queue", &leaf(index), &spec)
    })
}

/// Half of the leaves fill the cluster before the others come.
fn application(index: usize, is_production: bool) -> Value {
    let name = format!("app-{index}");
    let requests = json!({"cpu": "4", "memory": "16Gi"});
    let mut worker = json!({
        "metadata": {"annotations": {}},
        "spec": {"containers": [{"name": "main", "image": "spark", "resources": {"limits": requests}}]},
    });
    let mut spec = json!({"queue": leaf(index), "user": "ann"});
    let mut group = json!({"name": "executor", "count": PODS_PER_APP});
    if is_production {
        dress_as_executor(&mut worker, &name);
        spec["user"] = json!(format!("user-{}", index % USERS));
        spec["master"] = json!({"template": worker});
        spec["completeWhen"] = json!("WorkersFinish");
        group["count"] = json!(PODS_PER_APP - 1);
        let fellows = json!({"matchLabels": {"spark-app-name": name, "kyarn.io/role": "executor"}});
        let pod = &mut worker["spec"];
        match kind(index) {
            Kind::GpuGang => {
                pod["containers"][0]["resources"]["limits"][GPU] = json!("1");
                group["minAvailable"] = group["count"].clone();
            }
            Kind::OneToANode => {
                let term =
                    json!({"labelSelector": fellows, "topologyKey": "kubernetes.io/hostname"});
                pod["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
            }
            Kind::SpreadOverZones => {
                pod["topologySpreadConstraints"] = json!([
                    {"labelSelector": fellows, "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
                ]);
            }
            Kind::Ordinary => {}
        }
    }
    worker["metadata"]["annotations"]["sim.kyarn.io/runs-for"] =
        json!(format!("{}s", 40 + index % 41));
    group["template"] = worker;
    spec["workers"] = json!([group]);
    let mut application = resource("Application", &name, &spec);
    let at = if index % LEAVES < LEAVES / 2 {
        "0s"
    } else {
        "10s"
    };
    application["metadata"]["annotations"] = json!({"sim.kyarn.io/at": at});
    application
}

/// Adds as much as Spark gives an executor, which makes about 4 KB.
fn dress_as_executor(template: &mut Value, app: &str) {
    let variable = |n| json!({"name": format!("SPARK_JAVA_OPT_{n}"), "value": format!("--add-opens=java.base/java.module{n}=ALL-UNNAMED")});
    let volumes = [
        "spark-conf-volume-exec",
        "spark-local-dir-1",
        "hadoop-properties",
    ];
    template["metadata"]["labels"] = json!({
        "spark-app-name": app, "spark-version": "4.0.0", "spark-exec-resourceprofile-id": "0",
        "team": "analytics", "cost-center": "4711", "app.kubernetes.io/managed-by": "airflow",
    });
    let pod = &mut template["spec"];
    pod["volumes"] = volumes
        .map(|name| json!({"name": name, "emptyDir": {}}))
        .into();
    pod["tolerations"] = json!(["not-ready", "unreachable"].map(|it| json!(
        {"key": format!("node.kubernetes.io/{it}"), "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    )));
    let container = &mut pod["containers"][0];
    container["args"] = json!(["executor"]);
    container["env"] = (0..32).map(variable).collect();
    container["ports"] = json!([{"name": "blockmanager", "containerPort": 7079}]);
    container["volumeMounts"] = volumes
        .map(|it| json!({"name": it, "mountPath": format!("/opt/{it}")}))
        .into();
}

/// Follows every start and exit. Returns how many pods started, and how many were preempted.
fn check_placements(
    simulation: &Simulation,
    nodes: usize,
    is_production: bool,
) -> Result<(usize, usize)> {
    let number = |name: &Option<String>| -> Option<usize> {
        name.as_ref()?.rsplit('-').next()?.parse().ok()
    };
    let (mut on_node, mut in_leaf) = (vec![0; nodes], HashMap::<_, usize>::new());
    let (mut alone, mut started, mut preempted) = (HashSet::new(), 0, 0);
    for event in simulation.events() {
        let Some((app, node)) = number(&event.application).zip(number(&event.node)) else {
            continue;
        };
        let kind =
            Some(kind(app)).filter(|_| is_production && event.role.as_deref() == Some("executor"));
        let held = in_leaf.entry(app % LEAVES).or_default();
        match event.type_ {
            EventType::Started => {
                (started, on_node[node], *held) = (started + 1, on_node[node] + 1, *held + 1);
                let allowed = on_node[node] <= SLOTS
                    && (!is_production || *held as f64 <= MAXIMUM * (nodes * SLOTS) as f64)
                    && (kind != Some(Kind::GpuGang) || node.is_multiple_of(10))
                    && (kind != Some(Kind::OneToANode) || alone.insert((app, node)));
                ensure!(allowed, "this breaks a rule: {event:?}");
            }
            EventType::Exited => {
                (on_node[node], *held) = (on_node[node] - 1, *held - 1);
                if kind.is_some() {
                    alone.remove(&(app, node));
                }
            }
            EventType::Preempted => preempted += 1,
            _ => {}
        }
    }
    Ok((started, preempted))
}
