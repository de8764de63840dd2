//! Clusters that grow and shrink, and records that expire, on the simulator.

use k8s_openapi::api::core::v1::Pod;
use kyarn::simulate::Manifest;

use crate::scenarios::build::*;
use crate::scenarios::run::*;

/// What cluster-autoscaler and Karpenter look for.
fn asks_for_a_node(pod: &&Pod) -> bool {
    let mut conditions = pod
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|it| {
        it.type_ == "PodScheduled"
            && it.status == "False"
            && it.reason.as_deref() == Some("Unschedulable")
    })
}

/// Adds a node of four slots for each pod that asks, once a minute for ten minutes, and counts the nodes.
fn autoscale(run: &mut Run) -> usize {
    for minute in 1..=10 {
        let wanted = run
            .at(minute * 60)
            .simulation
            .store()
            .pods()
            .filter(asks_for_a_node)
            .count();
        for number in 0..wanted {
            let node = node(&format!("new-{minute}-{number}"), 4).at(minute * 60 + 10);
            run.simulation.add(Manifest::decode(node.json).unwrap());
        }
    }
    run.end().simulation.store().nodes().count()
}

#[test]
fn a_capped_queue_grows_the_cluster_to_its_part_of_the_largest_size_and_no_further() {
    let capped = queue("capped", "maxResources: {'*': 25%}");
    let largest = policy("clusterResources: {cpu: 1600, memory: 1600Gi}");
    scenario![
        nodes(10, 4),
        largest,
        capped,
        app("big", "capped").workers(150, 4)
    ]
    .check(|run| {
        assert_eq!(autoscale(run), 100);
        assert_eq!(
            (run.pods(["big"]), run.waits("big")),
            ([100], Some(WaitReason::QueueMaxExceeded))
        );
    });
}

#[test]
fn a_cluster_of_no_nodes_asks_for_its_first() {
    let work = || app("first", "").master(4).workers(2, 4);
    let largest = policy("clusterResources: {cpu: 1600, memory: 1600Gi}");
    for scenario in [scenario![largest, work()], scenario![work()]] {
        scenario.check(|run| assert_eq!((autoscale(run), run.pods(["first"])), (3, [3])));
    }
}

#[test]
fn pods_that_their_queue_holds_ask_for_no_node() {
    let member = |name: &str, queue: &str| pod(name, 4).labels(&format!("kyarn.io/queue: {queue}"));
    scenario![
        nodes(1, 4),
        queue("single", "maxRunningApps: 1"),
        queue("paused", "state: Paused"),
        queue("small", "maxResources: {cpu: 2}"),
        [
            member("running", "single"),
            member("next", "single").at(5),
            member("idle", "paused"),
            member("large", "small")
        ],
    ]
    .check(|run| assert_eq!(autoscale(run), 1));
}

#[test]
fn a_rolling_cordon_sets_off_no_preemption() {
    let cordons = (1..=4).flat_map(|number| {
        let node = node(&format!("n{number}"), 4);
        [
            node.clone().spec("unschedulable: true").at(number * 100),
            node.at(number * 100 + 150),
        ]
    });
    scenario![
        nodes(4, 4),
        fair_preemption(10),
        queues(
            &["a", "b"],
            "minResources: {cpu: 8}, minSharePreemptionTimeout: 10s, evictAboveMax: true, maxResources: {'*': 50%}"
        ),
        [app("one", "a").workers(20, 1), app("two", "b").workers(20, 1)],
        cordons,
    ]
    .check(|run| {
        assert_eq!(run.at(220).shares(["a", "b"]), [8.0, 8.0]);
        assert_eq!((run.end().evictions(), run.pods(["one", "two"])), (0, [8, 8]));
    });
}

#[test]
fn a_record_expires_once_its_pods_are_gone_and_a_killed_one_holds_on_while_they_wait() {
    let task = |name| pod(name, 1).labels(&format!("kyarn.io/application: {name}"));
    let limited = || task("looping").labels("kyarn.io/lifetime: 30s");
    scenario![
        nodes(1, 4),
        [
            task("done").runs(10).deleted_at(20),
            limited(),
            limited().metadata("name: again").at(60).deleted_at(8000)
        ],
    ]
    .check(|run| {
        assert_eq!(
            run.at(100).states(["done", "looping"]),
            [State::Finished, State::Killed]
        );
        assert_eq!(run.at(7200).simulation.store().applications().count(), 1);
        assert_eq!(run.starts("looping"), [0]);
    });
}
