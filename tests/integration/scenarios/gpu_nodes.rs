//! Nodes with GPUs are kept for the work that needs them.

use std::collections::BTreeMap;
use std::time::Duration;

use kyarn::simulate::Simulation;

use super::build::*;
use super::gear;
use super::run::*;

const HOUR: u64 = 3600;
const OFF: &str = "gpuResources: []";
const POOL: &str = "partitions: [{name: gpu, nodeSelector: {pool: gpu}}]";

fn gpu_nodes(count: u32) -> Vec<Object> {
    let size = "cpu: 64, memory: 512Gi, nvidia.com/gpu: 8";
    (1..=count)
        .map(|it| node(&format!("g{it}"), size).labels("pool: gpu"))
        .collect()
}

fn gpu_job(name: &str, pods: u32, gpus: u32) -> Object {
    let size = format!(
        "cpu: {}, memory: {}Gi, nvidia.com/gpu: {gpus}",
        6 * gpus,
        48 * gpus
    );
    app(name, "q").workers(pods, &*size)
}

#[test]
fn pods_without_gpus_go_last_to_nodes_that_have_them() {
    for order in ["Spread", "Pack"] {
        for policy in both_models(&format!("nodeOrder: {order}")) {
            let work = [gpu_job("gpu", 1, 1), app("cpu", "q").workers(4, 4).at(5)];
            let mut run =
                scenario![policy, queue("q", ""), gpu_nodes(3), nodes(2, 4), work].start();
            let busy = run.at(10).nodes("gpu")[0].to_owned();
            assert_eq!(run.nodes("cpu"), [busy.as_str(), busy.as_str(), "n1", "n2"]);
        }
    }
}

#[test]
fn small_gpu_pods_leave_whole_nodes_free_unless_that_is_turned_off() {
    for (setting, large) in [("", 2), ("gpuResources: [nvidia.com/gpu]", 2), (OFF, 0)] {
        for policy in both_models(setting) {
            let work = [
                gpu_job("one", 4, 1),
                gpu_job("two", 2, 2),
                gpu_job("eight", 2, 8).at(5),
            ];
            scenario![policy, queue("q", ""), gpu_nodes(3), work]
                .check(|run| assert_eq!(run.at(10).pods(["one", "two", "eight"]), [4, 2, large]));
        }
    }
}

#[test]
fn devices_that_are_claimed_count_as_gpus() {
    for (listed, large) in [(gear::BIG, 2), ("", 0)] {
        let slices = ["n1", "n2", "n3"].map(|node| gear::slice(node, 4, 0));
        let templates = [("one", "big 1"), ("four", "big 4")]
            .map(|(name, request)| gear::template(name, gear::asking(&[request])));
        let work = [
            app("one", "q").workers(3, 1).claiming("one"),
            app("four", "q").workers(2, 1).claiming("four").at(5),
        ];
        let gear = Vec::from_iter(gear::classes().into_iter().chain(slices).chain(templates));
        let policy = policy(&format!("gpuResources: [{listed}]"));
        scenario![policy, queue("q", ""), nodes(3, 16), gear, work]
            .check(|run| assert_eq!(run.at(10).pods(["one", "four"]), [3, large]));
    }
}

#[test]
fn a_pod_goes_to_the_only_partition_that_offers_its_resource() {
    for policy in both_models(POOL) {
        let leaf = queue("q", "partitions: {gpu: {}}");
        let bare = pod("p", "cpu: 1, nvidia.com/gpu: 1")
            .labels("kyarn.io/application: bare, kyarn.io/queue: q");
        let late = gpu_nodes(1).remove(0).at(20);
        let work = [gpu_job("gpu", 1, 1), bare, app("cpu", "q").workers(2, 4)];
        scenario![policy, leaf, nodes(1, 4), late, work].check(|run| {
            assert_eq!(run.at(10).waits("gpu"), Some(WaitReason::NoSuitableNode));
            assert_eq!(
                [run.at(40).nodes("gpu").len(), run.nodes("bare").len()],
                [1, 1]
            );
            assert_eq!(run.nodes("cpu"), ["n1"]);
            assert_eq!(
                run.queue("q").partitions["gpu"].used.get("nvidia.com/gpu"),
                2
            );
        });
    }
}

#[test]
fn a_partition_that_may_grow_to_have_the_resource_gets_the_pod_and_its_selector() {
    let pool = "partitions: [{name: gpu, nodeSelector: {pool: gpu}, clusterResources: {nvidia.com/gpu: 8}}]";
    let mut run = scenario![
        policy(pool),
        queue("q", ""),
        nodes(1, 4),
        gpu_job("gpu", 1, 1)
    ]
    .start();
    let pod = run.at(10).simulation.store().pods().next().unwrap();
    assert_eq!(
        pod.spec.as_ref().unwrap().node_selector.as_ref().unwrap()["pool"],
        "gpu"
    );
}

#[test]
fn a_pod_stays_out_if_two_partitions_offer_its_resource_or_its_queue_has_no_access() {
    let two = "partitions: [{name: gpu, nodeSelector: {pool: gpu}}, {name: old, nodeSelector: {pool: old}}]";
    let old = node("old", "cpu: 64, memory: 512Gi, nvidia.com/gpu: 8").labels("pool: old");
    for setting in [
        vec![policy(two), old, queue("q", "")],
        vec![
            capacity_policy("").spec(POOL),
            queue("q", "accessiblePartitions: []"),
        ],
    ] {
        let mut run = scenario![setting, nodes(1, 64), gpu_nodes(1), gpu_job("gpu", 1, 1)].start();
        assert_eq!(run.at(10).waits("gpu"), Some(WaitReason::NoSuitableNode));
    }
}

#[derive(Default)]
struct Week {
    gpu_seconds: f64,
    /// Of the 8-GPU jobs, in seconds. One that never started has waited until the end.
    waits: Vec<u64>,
}

const WEEK: u64 = 7 * 24 * HOUR;
const GPU_NODES: u32 = 8;

/// Jobs of 1, 2 and 8 GPUs that run for one to seven hours, and CPU jobs, arrive at random in one queue each.
fn week(setting: &str, seed: u64) -> Week {
    let mut dice = fastrand::Rng::with_seed(seed);
    let (mut jobs, mut submitted) = (Vec::new(), BTreeMap::new());
    for (gpus, count) in [(1, 600), (2, 300), (8, 135), (0, 300)] {
        for number in 0..count {
            let (name, at) = (format!("j{gpus}-{number}"), dice.u64(..WEEK));
            let job = match gpus {
                0 => app(&name, "").workers(1, "cpu: 16, memory: 64Gi"),
                _ => gpu_job(&name, 1, gpus),
            };
            let job = job.spec(&format!("queue: q{gpus}, ttlAfterFinished: 1s"));
            jobs.push(job.runs(dice.u64(HOUR..7 * HOUR)).at(at));
            submitted.insert(name, (gpus, at));
        }
    }
    let (cpu_nodes, leaves) = (
        nodes(3, "cpu: 64, memory: 256Gi"),
        queues(&["q0", "q1", "q2", "q8"], ""),
    );
    let objects = scenario![
        policy(setting),
        gpu_nodes(GPU_NODES),
        cpu_nodes,
        leaves,
        jobs
    ];
    let mut simulation = Simulation::of_objects(objects.0).unwrap();
    simulation.run_until(Duration::from_secs(WEEK));

    let (mut week, mut started) = (Week::default(), BTreeMap::new());
    for event in simulation.events() {
        let Some(name) = &event.application else {
            continue;
        };
        let rest_of_week = (WEEK - event.at.as_secs()) as f64 * f64::from(submitted[name].0);
        match event.type_ {
            EventType::Started => {
                week.gpu_seconds += rest_of_week;
                started.insert(name, event.at.as_secs());
            }
            EventType::Exited => week.gpu_seconds -= rest_of_week,
            _ => {}
        }
    }
    let large = submitted.iter().filter(|(_, (gpus, _))| *gpus == 8);
    week.waits = large
        .map(|(name, (_, at))| started.get(name).unwrap_or(&WEEK) - at)
        .collect();
    week
}

/// Prints the figures, and returns the GPUs' utilization and the 8-GPU jobs' mean wait.
fn summary(setting: &str, weeks: u64) -> (f64, u64) {
    let all: Vec<_> = (0..weeks).map(|seed| week(setting, seed)).collect();
    let used: f64 = all.iter().map(|it| it.gpu_seconds).sum();
    let utilization = used / (weeks * WEEK * u64::from(8 * GPU_NODES)) as f64;
    let mut waits: Vec<_> = all.into_iter().flat_map(|it| it.waits).collect();
    waits.sort_unstable();
    let mean = waits.iter().sum::<u64>() / waits.len() as u64;
    println!(
        "{{{setting}}}: {:.1}% of the GPUs in use; {} jobs of 8 GPUs waited {} min on average, {} in the median, {} at the 95th percentile",
        utilization * 100.0,
        waits.len(),
        mean / 60,
        waits[waits.len() / 2] / 60,
        waits[waits.len() * 95 / 100] / 60
    );
    (utilization, mean)
}

#[test]
#[ignore = "ten simulated weeks; see make test-long"]
fn long_weeks_of_mixed_jobs_with_and_without_keeping_gpu_nodes() {
    let [without, with] = [OFF, ""].map(|setting| summary(setting, 5));
    assert!(with.0 >= without.0 && with.1 < without.1);
}
