//! Which node a pod gets: partitions, selectors, locality, and nodes that come, go and fail.

use super::build::*;
use super::run::*;

const GPU_POOL: &str = "partitions: [{name: gpu, nodeSelector: {pool: gpu}}]";

fn pools() -> [Object; 2] {
    [node("cpu", 8), node("gpu", 100).labels("pool: gpu")]
}

fn prefers(node: &str) -> String {
    let preference = format!(
        "matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{node}]}}]"
    );
    format!(
        "affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 1, preference: {{{preference}}}}}]}}}}"
    )
}

#[test]
fn spread_takes_the_emptiest_node_and_pack_the_fullest() {
    for (order, expected) in [("Spread", ["n1", "n1", "n3"]), ("Pack", ["n2", "n2", "n3"])] {
        let others = [
            resident("a", "n2", 2),
            resident("b", "n3", "cpu: 500m, memory: 512Mi"),
        ];
        scenario![
            nodes(3, 4),
            policy(&format!("nodeOrder: {order}")),
            others,
            app("x", "").workers(3, 1)
        ]
        .check(|run| assert_eq!(run.at(1).nodes("x"), expected));
    }
}

#[test]
fn a_partition_does_not_distort_the_shares_of_the_other_nodes() {
    let training = app("training", "a")
        .workers(50, 1)
        .pod_spec("nodeSelector: {pool: gpu}");
    let work = ["a", "b"].map(|name| app(name, name).workers(20, 1).at(5));
    scenario![
        pools(),
        policy(GPU_POOL),
        queues(&["a", "b"], ""),
        training,
        work
    ]
    .check(|run| {
        assert_eq!(
            (
                run.at(10).pods(["training", "a", "b"]),
                run.shares(["a", "b"])
            ),
            ([50, 4, 4], [4.0, 4.0])
        );
        assert_eq!(cpus(&run.queue("a").partitions["gpu"].fair_share), 100.0);
    });
}

#[test]
fn a_partition_has_its_own_weights_maximums_and_preemption() {
    let tree = [
        fair_preemption(5).spec("defaultPartition: gpu"),
        queue("a", ""),
        queue("b", "partitions: {gpu: {weight: 3}}"),
        queue("c", "partitions: {gpu: {maxResources: {cpu: 10%}}}"),
    ];
    let work =
        [("a", 0), ("b", 10), ("c", 10)].map(|(name, at)| app(name, name).workers(20, 5).at(at));
    scenario![
        node("cpu", 50),
        node("gpu", 50).labels("pool: gpu"),
        policy(GPU_POOL),
        tree,
        work
    ]
    .check(|run| {
        assert_eq!(run.at(20).end().pods(["a", "b", "c"]), [3, 6, 1]);
        assert_eq!(run.nodes("a"), ["gpu"; 3]);
    });
}

#[test]
fn a_pod_can_name_its_partition() {
    let work = [("named", "gpu"), ("typo", "gpus")].map(|(name, it)| {
        app(name, "")
            .workers(1, 1)
            .pod_labels(&format!("kyarn.io/partition: {it}"))
    });
    scenario![pools(), policy(GPU_POOL), work].check(|run| {
        assert_eq!(
            (run.at(1).waits("typo"), run.nodes("named")),
            (Some(WaitReason::UnknownPartition), vec!["gpu"])
        );
    });
}

#[test]
fn a_node_that_changes_partition_takes_its_usage_along() {
    let work = app("x", "q").workers(4, 1);
    scenario![
        node("n1", 4),
        node("n1", 4).labels("pool: gpu").at(10),
        policy(GPU_POOL),
        queue("q", ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(5).used(["q"]), [4.0]);
        assert_eq!(
            (
                run.at(20).used(["q"]),
                cpus(&run.queue("q").partitions["gpu"].used)
            ),
            ([0.0], 4.0)
        );
    });
}

#[test]
fn the_policys_selector_leaves_other_nodes_out_of_the_cluster() {
    scenario![
        node("web", 100),
        node("batch", 4).labels("pool: batch"),
        policy("nodeSelector: {pool: batch}"),
        queue("q", ""),
        app("x", "q").workers(9, 1)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(1).shares(["q"]), run.nodes("x")),
            ([4.0], vec!["batch"; 4])
        )
    });
}

#[test]
fn a_queues_selectors_add_up_and_one_is_for_masters_alone() {
    let machines = [
        node("core", 1).labels("team: a, life: long"),
        node("spot", 8).labels("team: a"),
        node("other", 100).labels("life: long"),
    ];
    let tree = [
        queue("p", "nodeSelector: {team: a}"),
        queue("p.q", "masterNodeSelector: {life: long}"),
    ];
    scenario![machines, tree, app("x", "p.q").master(1).workers(2, 1)]
        .check(|run| assert_eq!(run.at(1).nodes("x"), ["core", "spot", "spot"]));
}

#[test]
fn a_preferred_node_wins_over_an_emptier_one() {
    scenario![
        node("n1", 100),
        node("n2", 2),
        app("x", "").workers(3, 1).pod_spec(&prefers("n2"))
    ]
    .check(|run| assert_eq!(run.at(0).nodes("x"), ["n1", "n2", "n2"]));
}

#[test]
fn a_pod_waits_for_its_preferred_node_up_to_the_locality_delay() {
    for (busy, start, node) in [(20, 20, "n2"), (100, 30, "n1")] {
        let work = app("x", "").workers(1, 1).pod_spec(&prefers("n2"));
        scenario![
            nodes(2, 2),
            policy("localityDelay: 30s"),
            resident("other", "n2", 2).runs(busy),
            work
        ]
        .check(|run| {
            assert_eq!(run.at(10).waits("x"), Some(WaitReason::PreferredNodeBusy));
            assert_eq!(
                (run.end().starts("x"), run.nodes("x")),
                (vec![start], vec![node])
            );
        });
    }
}

#[test]
fn the_cluster_is_the_ready_nodes_less_other_schedulers_pods() {
    let machines = [
        node("n1", 8),
        node("lost", 8).not_ready(),
        node("n3", 8),
        node("n3", 8).spec("unschedulable: true").at(5),
    ];
    let work = app("x", "q")
        .workers(2, 1)
        .pod_spec("nodeSelector: {kubernetes.io/hostname: n3}");
    scenario![machines, queue("q", ""), resident("other", "n1", 3), work].check(|run| {
        assert_eq!(
            [2, 10].map(|time| run.at(time).shares(["q"])),
            [[13.0], [7.0]]
        )
    });
}

#[test]
fn a_node_takes_no_more_pods_than_it_allows() {
    scenario![
        node("n1", "cpu: 100, memory: 100Gi, pods: 3"),
        resident("other", "n1", 1),
        app("x", "").workers(5, 1)
    ]
    .check(|run| assert_eq!(run.at(1).pods(["x"]), [2]));
}

#[test]
fn a_deleted_node_costs_neither_an_attempt_nor_a_retry() {
    let work = app("x", "")
        .spec("maxAttempts: 1")
        .until_workers_finish()
        .master(1)
        .workers(2, 1)
        .tasks("maxRetries: 0")
        .runs(100);
    scenario![node("n1", 4).deleted_at(10), node("n2", 4).at(20), work].check(|run| {
        run.at(15).assert_all_finish();
        assert_eq!(run.attempts("x"), ["n1", "n2"]);
    });
}

#[test]
fn a_master_on_a_lost_node_is_replaced_only_when_the_node_is_known_to_be_dead() {
    let fenced = node("n1", 4)
        .not_ready()
        .spec("taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]");
    let machines = [
        node("n1", 4),
        node("n2", 4).at(5),
        node("n1", 4).not_ready().at(10),
        fenced.at(1000),
    ];
    scenario![machines, app("x", "").master(1).runs(100)].check(|run| {
        assert_eq!(run.at(900).waits("x"), Some(WaitReason::NodeLost));
        assert_eq!(run.end().starts("x"), [0, 1000]);
    });
}

#[test]
fn after_max_wait_a_master_returns_to_the_node_that_failed_it() {
    let work = app("x", "").master(2).runs(10).exits("1,0");
    let filler = app("filler", "")
        .workers(1, 3)
        .pod_spec("nodeSelector: {kubernetes.io/hostname: n2}");
    for (avoidance, second) in [("maxWait: 2m", 130), ("enabled: false", 10)] {
        scenario![
            nodes(2, 4),
            policy(&format!("masterAvoidance: {{{avoidance}}}")),
            filler.clone(),
            work.clone()
        ]
        .check(|run| {
            assert_eq!(
                (run.at(60).end().starts("x"), run.attempts("x")),
                (vec![0, second], vec!["n1"; 2])
            )
        });
    }
}

#[test]
fn a_node_that_failed_several_applications_masters_is_every_masters_last_choice() {
    let early = ["a", "b", "c"].map(|name| app(name, "").master(1).runs(5));
    let late =
        [("soon", 30), ("later", 7200)].map(|(name, at)| app(name, "").master(1).runs(5).at(at));
    let machines = [
        node("bad", 100).broken(),
        node("good", 10),
        resident("other", "good", 5),
    ];
    scenario![machines, early, late].check(|run| {
        run.at(20).assert_all_finish();
        assert_eq!(
            (run.attempts("soon"), run.attempts("later")),
            (vec!["good"], vec!["bad", "good"])
        );
    });
}

#[test]
fn a_retried_task_prefers_a_node_on_which_none_has_failed() {
    let machines = [
        node("bad", 100).broken(),
        node("good", 10),
        resident("other", "good", 5),
    ];
    scenario![machines, app("job", "").workers(4, 1).runs(10)].check(|run| {
        run.assert_all_finish();
        assert_eq!(run.status("job").workers[0].failed, 4);
    });
}

#[test]
fn a_control_plane_node_adds_to_the_shares_only_what_pods_hold_there() {
    let master = node("cp", 8)
        .spec("taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]");
    let tolerant = app("tolerant", "b")
        .workers(1, 2)
        .pod_spec("tolerations: [{operator: Exists}]")
        .at(10);
    scenario![
        master,
        node("n1", 8),
        queues(&["a", "b"], ""),
        app("plain", "a").workers(9, 1),
        tolerant
    ]
    .check(|run| {
        assert_eq!(run.at(5).shares(["a"]), [8.0]);
        assert_eq!(
            (run.end().shares(["a"]), run.nodes("tolerant")),
            ([5.0], vec!["cp"])
        );
    });
}
