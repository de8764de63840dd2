//! A large request among an endless stream of small pods that have claims.

use super::build::*;
use super::run::*;

const STREAM_ENDS: u64 = 3600;

/// A job of seven minutes every two, which never leaves four slots idle.
fn stream(queue: &str) -> Vec<Object> {
    let job = |at| app(&format!("s{at}"), queue).workers(1, 1).runs(420).at(at);
    (0..STREAM_ENDS).step_by(120).map(job).collect()
}

fn large(queue: &str) -> Object {
    app("large", queue).workers(1, 4).runs(600).at(300)
}

#[track_caller]
fn assert_large_runs_soon(scenario: Scenario) {
    let mut run = scenario.start();
    assert_eq!(run.at(STREAM_ENDS).states(["large"]), [State::Finished]);
    assert_eq!(run.preempted(["large"]), [0]);
}

#[test]
fn claims_of_its_own_leaf_do_not_starve_a_large_pod() {
    let leaves = [
        "schedulingPolicy: drf, fairSharePreemptionTimeout: 30s",
        "schedulingPolicy: fair, fairSharePreemptionTimeout: 0s",
        "schedulingPolicy: fifo, fairSharePreemptionTimeout: 30s, fairSharePreemptionThreshold: 1",
        "fairSharePreemptionTimeout: 30s, allowPreemptionFrom: false",
        "minResources: {cpu: 4, memory: 4Gi}, minSharePreemptionTimeout: 30s",
    ];
    for leaf in leaves {
        assert_large_runs_soon(scenario![
            node("n1", 4),
            queue("a", leaf),
            stream("a"),
            large("a")
        ]);
    }
}

#[test]
fn claims_of_its_own_leaf_do_not_starve_a_gang() {
    let gang = app("large", "a").gang(2, 2).runs(600).at(300);
    assert_large_runs_soon(scenario![
        nodes(2, 2),
        fair_preemption(30),
        queue("a", ""),
        stream("a"),
        gang
    ]);
}

#[test]
fn claims_do_not_starve_a_large_pod_under_a_maximum() {
    assert_large_runs_soon(scenario![
        node("n1", 16),
        fair_preemption(30),
        queue("a", "maxResources: {cpu: 4}"),
        stream("a"),
        large("a")
    ]);
}

#[test]
fn claims_of_a_sibling_do_not_starve_a_pod_that_is_within_its_share() {
    let sibling = "fairSharePreemptionTimeout: 30s, fairSharePreemptionThreshold: 1";
    let second = stream("a").into_iter().zip(0..);
    let second = second.map(|(job, n)| job.metadata(&format!("name: t{n}")));
    assert_large_runs_soon(scenario![
        nodes(2, 4),
        [queue("a", sibling), queue("b", "")],
        stream("a"),
        second,
        large("b")
    ]);
}

#[test]
fn a_claim_passes_a_reservation_for_five_minutes() {
    let small = |name, at| app(name, "a").workers(1, 1).runs(10).at(at);
    let work = [
        app("old", "a").workers(1, 1).runs(500),
        app("large", "a").workers(1, 4).runs(10).at(10),
        small("early", 300),
        small("late", 320),
    ];
    scenario![node("n1", 4), fair_preemption(30), queue("a", ""), work].check(|run| {
        assert_eq!(run.at(400).waits("late"), Some(WaitReason::RoomReserved));
        assert_eq!(
            run.end().first_starts(["early", "large", "late"]),
            [300, 500, 510]
        );
    });
}

#[test]
fn a_claim_passes_any_reservation_on_a_node_where_it_has_a_victim() {
    let work = [
        app("hog", "b").workers(7, 1),
        app("large", "a").workers(1, 8).at(10),
        app("small", "a").workers(1, 1).at(400),
    ];
    let tree = queues(&["a", "b"], "");
    scenario![node("n1", 8), fair_preemption(30), tree, work]
        .check(|run| assert_eq!(run.at(450).starts("small"), [400]));
}

#[test]
fn a_pod_with_victims_elsewhere_does_not_start_in_room_that_has_long_been_reserved() {
    let work = [
        app("hog", "b")
            .workers(8, 1)
            .pod_spec("nodeSelector: {big: 'yes'}"),
        app("old", "a")
            .workers(1, 1)
            .pod_spec("nodeSelector: {big: 'no'}")
            .runs(900),
        app("large", "a")
            .workers(1, 4)
            .pod_spec("nodeSelector: {big: 'no'}")
            .at(10),
        app("small", "a").workers(1, 1).at(400),
    ];
    let cluster = [
        node("n1", 4).labels("big: 'no'"),
        node("n2", 8).labels("big: 'yes'"),
    ];
    let tree = queues(&["a", "b"], "");
    scenario![cluster, fair_preemption(30), tree, work].check(|run| {
        assert_eq!(run.at(500).nodes("small"), ["n2"]);
        assert_eq!(run.end().starts("large"), [900]);
    });
}

/// Each model's policy, with the queues `a` and `b`, which have half each and take it back.
fn halves(fair_timeout: u64) -> [Vec<Object>; 2] {
    let half = "capacity: 50, userLimit: {factor: -1}";
    [
        [
            vec![capacity_policy("betweenQueues: true")],
            queues(&["a", "b"], half),
        ]
        .concat(),
        [vec![fair_preemption(fair_timeout)], queues(&["a", "b"], "")].concat(),
    ]
}

/// `a` holds a little of each node for good, and wants more at 400 s.
fn pinned_pods(count: u32) -> Vec<Object> {
    let pinned = (1..=count).map(|n| {
        let selector = format!("nodeSelector: {{kubernetes.io/hostname: n{n}}}");
        app(&format!("pinned{n}"), "a")
            .workers(1, 1)
            .pod_spec(&selector)
    });
    let small = app("small", "a").workers(1, 1).at(400);
    nodes(count, 4)
        .into_iter()
        .chain(pinned)
        .chain(small)
        .collect()
}

#[test]
fn requests_that_replace_each_other_do_not_keep_room_idle_for_ever() {
    let parked = (0..16).map(|n| {
        let (large, at) = (app(&format!("large{n}"), "b"), 10 + n / 2 * 240);
        large.workers(1, 4).at(at).deleted_at(at + 480)
    });
    let tree = queues(&["a", "b"], "capacity: 50, userLimit: {factor: -1}");
    for (model, nodes) in both_models("").iter().flat_map(|it| [(it, 1), (it, 2)]) {
        let work = scenario![
            model.clone(),
            tree.clone(),
            pinned_pods(nodes),
            parked.clone()
        ];
        assert_eq!(work.start().at(1000).pods(["small"]), [1]);
    }
}

#[test]
fn a_reservation_that_gets_nowhere_delays_another_leafs_claim_by_five_minutes_and_a_minimum_not_at_all()
 {
    let work = || [pinned_pods(2), vec![app("large", "b").workers(1, 4).at(10)]].concat();
    let minimum = "minResources: {cpu: 4, memory: 4Gi}, minSharePreemptionTimeout: 30s";
    let mut run = scenario![queue("a", minimum), queue("b", ""), work()].start();
    assert!(matches!(run.at(1000).starts("small")[..], [400..=430]));

    let share = "fairSharePreemptionTimeout: 30s, fairSharePreemptionThreshold: 1";
    let [capacity, _] = halves(30);
    for setting in [capacity, queues(&["a", "b"], share)] {
        let mut run = scenario![setting, work()].start();
        assert!(matches!(run.at(1000).starts("small")[..], [400..=700]));
    }
}

#[test]
fn a_pod_beyond_its_queues_share_does_not_start_only_to_be_evicted() {
    for (small, big) in [("a", "b"), ("b", "a")] {
        // The backlog's pods all end at once, which leaves both queues level, and starts the Fair model's timer only then.
        let backlog = vec![app("backlog", small).workers(24, 1).runs(420)];
        for (work, timeout) in [(stream(small), 30), (backlog, 0)] {
            for setting in halves(timeout) {
                let mut run = scenario![node("n1", 4), setting, work.clone(), large(big)].start();
                run.assert_all_finish();
                assert_eq!(
                    (run.starts("large").len(), run.preempted(["large"])),
                    (1, [0])
                );
            }
        }
    }
}
