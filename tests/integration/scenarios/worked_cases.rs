//! The cases that Hadoop's own tests pin down, in slots of one CPU and 1Gi. Where kyarn differs, the name says so.

use super::build::*;
use super::run::*;

const SPECK: &str = "cpu: 1m, memory: 1Mi";

/// An application that makes each queue active.
fn busy(paths: &[&str]) -> Vec<Object> {
    paths
        .iter()
        .map(|path| app(&path.replace('.', "-"), path).workers(1, SPECK))
        .collect()
}

#[track_caller]
fn assert_shares<const N: usize>(total: u32, specs: [&str; N], expected: [f64; N]) {
    let paths: [&str; N] = std::array::from_fn(|index| ["a", "b", "c", "d"][index]);
    let declared: Vec<_> = paths
        .iter()
        .zip(specs)
        .map(|(path, spec)| queue(path, spec))
        .collect();
    scenario![node("n1", total), declared, busy(&paths)]
        .check(|run| assert_eq!(run.at(10).shares(paths), expected));
}

fn limited(field: &str, weights: [f64; 4], cpus: [u32; 4]) -> [String; 4] {
    std::array::from_fn(|index| {
        format!(
            "weight: {}, {field}: {{cpu: {}}}",
            weights[index], cpus[index]
        )
    })
}

#[track_caller]
fn assert_limited_shares(total: u32, specs: [String; 4], expected: [f64; 4]) {
    assert_shares(total, specs.each_ref().map(String::as_str), expected);
}

const EQUAL: [f64; 4] = [1.0; 4];
const WEIGHTED: [f64; 4] = [2.0, 1.0, 1.0, 0.5];

#[test]
fn case_01_equal_children_get_equal_shares() {
    assert_shares(40, [""; 4], [10.0; 4]);
}

#[test]
fn case_02_what_a_maximum_cuts_off_goes_to_the_others() {
    assert_limited_shares(
        40,
        limited("maxResources", EQUAL, [100, 50, 11, 3]),
        [13.0, 13.0, 11.0, 3.0],
    );
}

#[test]
fn case_03_minimums_come_first() {
    assert_limited_shares(
        40,
        limited("minResources", EQUAL, [20, 18, 0, 2]),
        [20.0, 18.0, 0.0, 2.0],
    );
}

#[test]
fn case_04_shares_follow_weights() {
    assert_shares(
        45,
        ["weight: 2", "", "", "weight: 0.5"],
        [20.0, 10.0, 10.0, 5.0],
    );
}

#[test]
fn case_05_weights_with_maximums() {
    assert_limited_shares(
        45,
        limited("maxResources", WEIGHTED, [10, 11, 30, 20]),
        [10.0, 11.0, 16.0, 8.0],
    );
}

#[test]
fn case_06_weights_with_minimums() {
    assert_limited_shares(
        45,
        limited("minResources", WEIGHTED, [20, 0, 5, 15]),
        [20.0, 5.0, 5.0, 15.0],
    );
}

#[test]
fn case_07_unlike_yarn_thirds_are_not_rounded_up() {
    assert_shares(10, [""; 3], [3.33; 3]);
}

#[test]
fn case_08_demand_does_not_cap_a_share() {
    let work = [
        app("small", "a").workers(1, 1),
        app("large", "b").workers(6, 1),
    ];
    scenario![
        node("n1", 8),
        queue("a", "weight: 0.25"),
        queue("b", "weight: 0.75"),
        work
    ]
    .check(|run| assert_eq!(run.at(10).shares(["a", "b"]), [2.0, 6.0]));
}

#[test]
fn case_09_maximums_can_leave_part_of_the_cluster_unshared() {
    assert_shares(
        8,
        [
            "weight: 0.75, maxResources: {cpu: 1}",
            "weight: 0.25, maxResources: {cpu: 3}",
        ],
        [1.0, 3.0],
    );
}

#[test]
fn case_10_a_weight_of_zero_gets_its_minimum_and_no_more() {
    assert_shares(8, ["weight: 0"; 2], [0.0; 2]);
    assert_shares(8, ["weight: 0, minResources: {cpu: 1}"; 2], [1.0; 2]);
}

#[test]
fn case_11_a_parent_divides_its_own_share() {
    let leaves = ["leaf", "parent.a", "parent.b"];
    scenario![node("n1", 240), queues(&leaves, ""), busy(&leaves)]
        .check(|run| assert_eq!(run.at(10).shares(leaves), [120.0, 60.0, 60.0]));
}

const LEAVES: [&str; 7] = ["a.a1", "a.a2", "a.a3", "a.a4", "b.b1", "b.b2", "default"];

fn tree(size: u32, active: &[&str]) -> Scenario {
    scenario![
        node("n1", size),
        queue("a", "weight: 8"),
        queues(&LEAVES, ""),
        busy(active)
    ]
}

#[test]
fn case_12_idle_queues_have_a_steady_share_only() {
    tree(100, &[]).check(|run| {
        assert_eq!(run.at(10).shares(LEAVES), [0.0; 7]);
        assert_eq!(
            run.steady_shares(LEAVES),
            [20.0, 20.0, 20.0, 20.0, 5.0, 5.0, 10.0]
        );
    });
}

#[test]
fn case_13_the_only_active_leaf_gets_everything() {
    tree(100, &["a.a1"]).check(|run| {
        assert_eq!(
            run.at(10).shares(LEAVES),
            [100.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        )
    });
}

#[test]
fn case_14_active_leaves_split_their_parents_shares() {
    tree(100, &["a.a1", "a.a2", "b.b1", "default"]).check(|run| {
        assert_eq!(
            run.at(10).shares(LEAVES),
            [40.0, 40.0, 0.0, 0.0, 10.0, 0.0, 10.0]
        )
    });
}

#[test]
fn case_15_unlike_yarn_a_steady_share_can_be_half_a_cpu() {
    tree(10, &[]).check(|run| assert_eq!(run.at(10).steady_shares(["a.a1", "b.b1"]), [2.0, 0.5]));
}

fn am_limit(run: &Run) -> Option<f64> {
    run.queue("q").figures.am_limit.as_ref().map(cpus)
}

#[test]
fn case_16_without_a_share_the_am_limit_follows_the_maximum() {
    let masters = ["x", "y", "z"].map(|name| app(name, "q").master(1));
    scenario![
        node("n1", 20),
        queue("q", "weight: 0, maxResources: {cpu: 4, memory: 4Gi}"),
        masters
    ]
    .check(|run| {
        assert_eq!(am_limit(run.at(10)), Some(2.0));
        assert_eq!(run.pods(["x", "y", "z"]), [1, 1, 0]);
    });
}

#[test]
fn case_17_without_a_share_or_a_maximum_the_am_limit_follows_the_free_room() {
    scenario![
        node("n1", 20),
        queue("q", "weight: 0"),
        app("x", "q").master(1)
    ]
    .check(|run| assert_eq!(am_limit(run.at(10)), Some(9.5)));
}

#[test]
fn case_18_a_third_master_waits_until_one_leaves() {
    let masters = [
        app("x", "q").master(1).runs(60),
        app("y", "q").master(1),
        app("z", "q").master(1),
    ];
    scenario![
        node("n1", 20),
        queues(&["q", "other"], "maxAMShare: 0.2"),
        busy(&["other"]),
        masters
    ]
    .check(|run| {
        assert_eq!(run.at(10).waits("z"), Some(WaitReason::AMShareExceeded));
        assert_eq!(run.end().first_starts(["x", "y", "z"]), [0, 0, 60]);
    });
}

#[test]
fn case_19_a_worker_that_outlives_its_master_is_never_charged_as_one() {
    let work = app("x", "q")
        .spec("keepContainersAcrossAttempts: true")
        .master(2)
        .runs(10)
        .exits("1")
        .workers(1, 1);
    let paused = queue("q", "state: Paused").at(5);
    scenario![nodes(2, 10), queue("q", ""), work, paused].check(|run| {
        assert_eq!((run.at(4).am_used(["q"]), run.used(["q"])), ([2.0], [3.0]));
        assert_eq!((run.at(30).am_used(["q"]), run.used(["q"])), ([0.0], [1.0]));
    });
}

#[test]
fn case_20_one_exit_wakes_two_applications() {
    let by = |name, queue, user| {
        app(name, queue)
            .spec(&format!("user: {user}"))
            .workers(1, 1)
    };
    let work = [
        by("a", "q1", "u1").runs(60),
        by("b", "q2", "u1"),
        by("c", "q1", "u2"),
        by("d", "q1", "u2"),
    ];
    let limits = policy("userLimits: {users: {u1: {maxRunningApps: 1}}}");
    scenario![
        node("n1", 10),
        limits,
        queue("q1", "maxRunningApps: 2"),
        queue("q2", ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(10).waits("b"), Some(WaitReason::UserMaxRunningApps));
        assert_eq!(run.waits("d"), Some(WaitReason::MaxRunningApps));
        assert_eq!(run.end().first_starts(["a", "b", "c", "d"]), [0, 60, 0, 60]);
    });
}

#[test]
fn case_21_max_child_resources_bind_a_made_child_and_evict_nothing() {
    let parent = |cpus: u32| {
        queue(
            "p",
            &format!("type: Parent, maxChildResources: {{cpu: {cpus}}}"),
        )
    };
    let work = app("x", "p.child").workers(8, 1);
    let rules = policy("placementRules: [{name: specified}, {name: reject}]");
    scenario![
        node("n1", 8),
        rules,
        parent(2),
        work,
        parent(3).at(20),
        parent(1).at(40)
    ]
    .check(|run| {
        assert_eq!(
            [10, 30, 100].map(|time| run.at(time).pods(["x"])),
            [[2], [3], [3]]
        )
    });
}

const SMALL: &str = "cpu: 1, memory: 1Gi";
const FAIR: &str = "fairSharePreemptionTimeout: 0s, fairSharePreemptionThreshold: 1";
const MIN: &str = "minSharePreemptionTimeout: 0s, minResources: {cpu: 4, memory: 4Gi}";

fn two_nodes() -> Vec<Object> {
    nodes(2, "cpu: 12, memory: 4Gi")
}

/// `greedy` fills the cluster, and `starved` then asks for four pods.
fn contest(leaf: &str, greedy: &str, starved: &str, size: u32) -> Vec<Object> {
    let work = vec![
        app("greedy", greedy).workers(8, SMALL),
        app("starved", starved).workers(4, size).at(10),
    ];
    [two_nodes(), queues(&[greedy, starved], leaf), work].concat()
}

#[track_caller]
fn assert_outcome(scenario: Scenario, expected: [usize; 2]) {
    scenario.check(|run| assert_eq!(run.at(15).end().pods(["greedy", "starved"]), expected));
}

#[test]
fn case_22_one_leaf_preempts_another() {
    for leaf in [FAIR, MIN] {
        assert_outcome(scenario![contest(leaf, "a", "b", 2)], [4, 2]);
    }
}

#[test]
fn case_23_within_a_leaf_only_the_fair_share_preempts() {
    assert_outcome(scenario![contest(FAIR, "a", "a", 2)], [4, 2]);
    assert_outcome(scenario![contest(MIN, "a", "a", 2)], [8, 0]);
}

#[test]
fn case_24_a_parent_protects_its_children() {
    for leaf in [FAIR, MIN] {
        assert_outcome(
            scenario![
                queue("p", "allowPreemptionFrom: false"),
                contest(leaf, "p.a", "b", 2)
            ],
            [8, 0],
        );
    }
}

#[test]
fn case_25_preemption_stops_before_the_victim_falls_below_its_share() {
    for leaf in [FAIR, MIN] {
        assert_outcome(scenario![contest(leaf, "a", "b", 3)], [5, 1]);
    }
}

#[test]
fn case_26_workers_on_two_nodes_go_before_masters_on_one() {
    for leaf in [FAIR, MIN] {
        let greedy = ["g1", "g2", "g3", "g4"];
        let work = greedy.map(|name| app(name, "a").master(SMALL).workers(1, SMALL));
        let starved = app("starved", "b").workers(4, 2).at(10);
        scenario![two_nodes(), queues(&["a", "b"], leaf), work, starved].check(|run| {
            assert_eq!(run.at(15).end().nodes("starved"), ["n1", "n2"]);
            assert_eq!(greedy.map(|name| run.attempts(name).len()), [1; 4]);
            assert_eq!((run.used(["a"]), run.am_used(["a"])), ([4.0], [4.0]));
        });
    }
}

#[test]
fn case_27_a_sibling_then_takes_half_of_what_is_left() {
    let second = app("second", "p.c").workers(4, 2).at(100);
    scenario![contest(FAIR, "p.a", "b", 2), queue("p.c", FAIR), second].check(|run| {
        assert_eq!(run.at(90).pods(["greedy", "starved"]), [4, 2]);
        assert_eq!(run.end().pods(["greedy", "starved", "second"]), [2, 2, 1]);
    });
}

#[test]
fn case_28_below_the_utilization_threshold_nothing_is_preempted() {
    for (threshold, expected) in [(0.8, [6, 0]), (0.7, [4, 2])] {
        let work = [
            app("greedy", "a").workers(6, SMALL),
            app("starved", "b").workers(4, 2).at(10),
        ];
        let policy = policy(&format!(
            "preemption: {{utilizationThreshold: {threshold}}}"
        ));
        assert_outcome(
            scenario![two_nodes(), policy, queues(&["a", "b"], FAIR), work],
            expected,
        );
    }
}

#[test]
fn case_30_unlike_yarn_requests_are_not_rounded() {
    let work = app("x", "q")
        .group("small", 1, "memory: 769Mi")
        .group("large", 1, "memory: 1025Mi");
    scenario![node("n1", "cpu: 1, memory: 1794Mi"), queue("q", ""), work]
        .check(|run| assert_eq!(run.at(10).queue("q").figures.used.get("memory"), 1794 << 20));
}
