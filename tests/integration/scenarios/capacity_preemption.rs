//! Preemption under the Capacity model.

use super::build::*;
use super::run::*;

const BETWEEN: &str = "betweenQueues: true";

fn leaf(path: &str, spec: &str) -> Object {
    queue(path, spec).spec("userLimit: {factor: -1}")
}

fn halves() -> [Object; 2] {
    [leaf("a", "capacity: 50"), leaf("b", "capacity: 50")]
}

fn greedy(name: &str, leaf: &str) -> Object {
    app(name, leaf)
        .spec(&format!("user: {name}"))
        .workers(100, 1)
}

/// `a` fills 100 slots, and `b` comes at 60 s.
fn contest(policy: &str, tree: impl IntoIterator<Item = Object>, [a, b]: [&str; 2]) -> Scenario {
    scenario![
        nodes(4, 25),
        capacity_policy(policy),
        tree,
        greedy("a", a),
        greedy("b", b).at(60)
    ]
}

#[test]
fn nothing_is_preempted_unless_the_policy_says_so() {
    let mut run = contest("", halves(), ["a", "b"]).start();
    assert_eq!(run.end().pods(["a", "b"]), [100, 0]);
    let outlook = run.status("b").waiting.clone().and_then(|it| it.preemption);
    assert!(outlook.is_some_and(|it| it.starts_with("never")));
}

#[test]
fn a_queue_takes_its_capacity_back_in_rounds_down_to_what_is_ignored() {
    contest(BETWEEN, halves(), ["a", "b"]).check(|run| {
        assert_eq!(run.at(70).at(85).end().pods(["a", "b"]), [54, 46]);
        // A fifth of a tenth of the cluster, after an interval and the warning.
        assert_eq!(run.times(EventType::Preempted, "a")[..3], [78, 78, 96][..]);
        assert!(
            run.reasons(EventType::Preempted, "a")
                .iter()
                .all(|it| *it == "Capacity")
        );
    });
}

#[test]
fn the_pace_and_the_margin_can_be_set() {
    let policy = "betweenQueues: true, totalPerRound: 1, naturalTerminationFactor: 1, maxIgnoredOverCapacity: 0";
    contest(policy, halves(), ["a", "b"])
        .check(|run| assert_eq!(run.at(70).end().times(EventType::Preempted, "a"), [78; 50]));
}

#[test]
fn a_leaf_preempts_past_its_capacity_only_to_balance() {
    let tree = || {
        [
            leaf("a", "capacity: 20"),
            leaf("b", "capacity: 20"),
            leaf("idle", "capacity: 60"),
        ]
    };
    let balancing = "betweenQueues: true, balanceAboveCapacity: true";
    for (policy, pods) in [(BETWEEN, [80, 20]), (balancing, [50, 50])] {
        let mut run = contest(policy, tree(), ["a", "b"]).start();
        assert_eq!(run.at(500).pods(["a", "b"]), [80, 20]);
        assert_eq!(run.end().pods(["a", "b"]), pods);
    }
}

#[test]
fn a_parent_takes_back_what_its_idle_children_leave() {
    let tree = [
        leaf("a", "capacity: 50"),
        queue("p", "capacity: 50"),
        leaf("p.x", "capacity: 20"),
        leaf("p.idle", "capacity: 80"),
    ];
    contest(BETWEEN, tree, ["a", "x"])
        .check(|run| assert_eq!(run.at(70).end().pods(["a", "b"]), [54, 46]));
}

#[test]
fn scattered_free_room_does_not_hide_what_a_lone_user_wants_beyond_the_capacity() {
    let below_a_parent = vec![
        leaf("a", "capacity: 50"),
        queue("p", "capacity: 50"),
        leaf("p.b", "capacity: 2"),
        leaf("p.idle", "capacity: 98"),
    ];
    let level = vec![
        leaf("a", "capacity: 20"),
        leaf("b", "capacity: 20"),
        leaf("idle", "capacity: 60"),
    ];
    let balancing = "betweenQueues: true, balanceAboveCapacity: true";
    let work = [
        app("a", "a").spec("user: ann").workers(100, 2),
        app("b", "b").spec("user: bob").workers(100, 4).at(60),
    ];
    let settled = [(BETWEEN, below_a_parent), (balancing, level)].map(|(policy, tree)| {
        let mut run = scenario![nodes(4, 25), capacity_policy(policy), tree, work.clone()].start();
        run.end().pods(["a", "b"])
    });
    assert_eq!(settled, [[26, 11]; 2]);
}

#[test]
fn a_protected_queue_keeps_what_it_has() {
    let tree = [
        leaf("a", "capacity: 50, allowPreemptionFrom: false"),
        leaf("b", "capacity: 50"),
    ];
    contest(BETWEEN, tree, ["a", "b"]).check(|run| assert_eq!(run.at(70).end().evictions(), 0));
}

#[test]
fn the_last_application_of_a_fifo_leaf_loses_first_and_keeps_its_master() {
    let job = |name: &str, at| app(name, "a").master(1).workers(9, 1).at(at);
    let tree = [
        leaf("a", "capacity: 50, maxAMResourceFraction: 0.5"),
        leaf("b", "capacity: 50"),
    ];
    let work = [
        job("old", 0),
        job("new", 10),
        app("b", "b").workers(20, 1).at(60),
    ];
    scenario![node("n1", 20), capacity_policy(BETWEEN), tree, work]
        .check(|run| assert_eq!(run.at(70).end().pods(["old", "new", "b"]), [10, 1, 9]));
}

#[test]
fn a_pod_or_gang_above_the_rounds_budget_gets_its_room_on_the_right_nodes() {
    for large in [
        app("large", "b").workers(1, 20),
        app("large", "b").gang(4, 5),
    ] {
        scenario![
            nodes(4, 25),
            capacity_policy(BETWEEN),
            halves(),
            greedy("a", "a"),
            large.at(60)
        ]
        .check(|run| {
            assert_eq!(
                (run.at(70).end().first_starts(["large"]), run.evictions()),
                ([78], 20)
            )
        });
    }
}

#[test]
fn a_capacity_holds_where_the_free_room_is_of_no_use() {
    let work = [
        app("a", "a")
            .workers(12, 1)
            .pod_spec("nodeSelector: {disk: ssd}"),
        app("b", "b")
            .workers(2, 1)
            .pod_spec("nodeSelector: {disk: ssd}")
            .at(60),
    ];
    let cluster = [node("fast", 12).labels("disk: ssd"), node("slow", 4)];
    scenario![cluster, capacity_policy(BETWEEN), halves(), work]
        .check(|run| assert_eq!(run.at(70).end().pods(["a", "b"]), [10, 2]));
}

#[test]
fn a_queue_of_higher_priority_clears_a_node_of_workers_within_their_capacity() {
    let tree = [
        queue("root", "childOrder: priority"),
        leaf("a", "capacity: 50"),
        leaf("b", "capacity: 50, priority: 1"),
    ];
    let work = [
        app("a", "a").workers(8, 1),
        app("b", "b").workers(1, 7).at(60),
    ];
    for (policy, starts) in [(BETWEEN, vec![]), ("queuePriorityDelay: 1m", vec![135])] {
        let mut run = scenario![
            nodes(2, 8),
            capacity_policy(policy),
            tree.clone(),
            work.clone()
        ]
        .start();
        assert_eq!(run.end().starts("b"), starts);
    }
}

#[test]
fn priority_counts_on_no_room_that_others_waited_for_first_until_some_pod_leaves() {
    let tree = [
        queue("root", "childOrder: priority"),
        leaf("a", "capacity: 50"),
        leaf("b", "capacity: 50, priority: 1"),
    ];
    // Twelve pods of `a` fit, and leave one slot on each node.
    for (count, start) in [(12, 135), (20, 385)] {
        let work = [
            app("a", "a").workers(count, 2),
            app("brief", "b").workers(1, 1).runs(300).at(10),
            app("b", "b").workers(1, 3).at(60),
        ];
        let policy = capacity_policy("queuePriorityDelay: 1m");
        let mut run = scenario![nodes(4, 7), policy, tree.clone(), work].start();
        assert_eq!(run.end().starts("b"), [start]);
    }
}

#[test]
fn a_lone_user_has_no_claim_on_the_room_kept_for_their_earlier_work() {
    let work = [
        app("ann", "a").spec("user: ann").workers(9, 3),
        app("small", "a").spec("user: ann").workers(9, 1).at(60),
    ];
    let policy = capacity_policy("withinQueues: true");
    let mut run = scenario![node("n1", 8), policy, queue("a", ""), work].start();
    assert_eq!(run.at(120).pods(["ann", "small"]), [2, 0]);
}

#[test]
fn a_second_user_preempts_the_first_down_to_their_limit() {
    for (spec, pods) in [("", [52, 48]), ("allowPreemptionWithin: false", [100, 0])] {
        let tree = queue("a", "userLimit: {minimumPercent: 50}").spec(spec);
        contest("withinQueues: true", tree, ["a", "a"])
            .check(|run| assert_eq!(run.at(70).end().pods(["a", "b"]), pods));
    }
}

#[test]
fn priority_preempts_ones_own_work_only_if_it_comes_before_user_limits() {
    for (order, pods) in [("UserLimitFirst", [11, 0]), ("PriorityFirst", [7, 4])] {
        let policy = capacity_policy(&format!("withinQueues: true, withinQueueOrder: {order}"));
        let urgent = app("urgent", "a")
            .spec("user: ann, priority: 5")
            .workers(4, 1)
            .at(60);
        let tree = [queue("a", "capacity: 25"), queue("b", "capacity: 75")];
        scenario![node("n1", 40), policy, tree, greedy("ann", "a"), urgent]
            .check(|run| assert_eq!(run.at(70).end().pods(["ann", "urgent"]), pods));
    }
}

#[test]
fn what_a_parent_takes_back_goes_to_its_neediest_leaf() {
    let tree = [
        leaf("a", "capacity: 50"),
        queue("p", "capacity: 50"),
        leaf("p.x", "capacity: 10"),
        leaf("p.z", "capacity: 90"),
    ];
    let work = [
        greedy("a", "a"),
        greedy("x", "x").at(60),
        greedy("z", "z").at(60),
    ];
    scenario![nodes(4, 25), capacity_policy(BETWEEN), tree, work]
        .check(|run| assert_eq!(run.at(70).end().pods(["a", "x", "z"]), [54, 5, 41]));
}

#[test]
fn a_queue_cannot_void_anothers_capacity_with_a_resource_that_does_not_count() {
    let policy = capacity_policy(BETWEEN).spec("capacity: {resourceCalculator: Memory}");
    let work = [greedy("a", "a"), greedy("b", "b").at(60)];
    scenario![node("n1", "cpu: 8, memory: 64Gi"), policy, halves(), work].check(|run| {
        assert_eq!(
            (run.at(70).end().pods(["a", "b"]), run.evictions()),
            ([4, 4], 4)
        )
    });
}

#[test]
fn a_pod_that_takes_its_leaf_past_the_capacity_is_not_left_waiting() {
    let tree = [
        leaf("a", "capacity: 10"),
        leaf("b", "capacity: 10"),
        leaf("idle", "capacity: 80"),
    ];
    let work = [greedy("a", "a"), app("b", "b").workers(2, 3).at(60)];
    scenario![node("n1", 20), capacity_policy(BETWEEN), tree, work]
        .check(|run| assert_eq!(run.at(70).end().pods(["a", "b"]), [17, 1]));
}

#[test]
fn an_excess_goes_to_whoever_is_first_in_line_and_not_to_the_queue_that_made_it() {
    let tree = [
        leaf("a", "capacity: 10"),
        leaf("b", "capacity: 10"),
        queue("p", "capacity: 10"),
        leaf("p.x", "capacity: 100"),
        leaf("idle", "capacity: 70"),
    ];
    let work = [
        greedy("a", "a"),
        greedy("b", "b").at(60),
        greedy("x", "x").at(60),
    ];
    scenario![node("n1", 60), capacity_policy(BETWEEN), tree, work]
        .check(|run| assert_eq!(run.at(70).end().pods(["a", "b", "x"]), [20, 20, 20]));
}

#[test]
fn what_a_user_must_give_up_goes_first_to_a_queue_that_is_ahead_in_line() {
    let tree = [
        queue(
            "a",
            "capacity: 10, userLimit: {factor: -1, minimumPercent: 50}",
        ),
        leaf("b", "capacity: 20"),
        leaf("idle", "capacity: 70"),
    ];
    let work = [
        greedy("ann", "a"),
        greedy("bob", "a").at(60),
        greedy("b", "b").at(60),
    ];
    for (within, held) in [(false, [24.0, 6.0]), (true, [10.0, 20.0])] {
        let policy = capacity_policy(&format!("{BETWEEN}, withinQueues: {within}"));
        scenario![node("n1", 30), policy, tree.clone(), work.clone()]
            .check(|run| assert_eq!(run.at(70).end().used(["a", "b"]), held));
    }
}

#[test]
fn a_round_that_begins_above_the_margin_may_end_within_it() {
    let policy = "betweenQueues: true, totalPerRound: 1, naturalTerminationFactor: 1";
    contest(policy, halves(), ["a", "b"])
        .check(|run| assert_eq!(run.at(70).end().times(EventType::Preempted, "a"), [78; 50]));
}

#[test]
fn victims_that_are_slow_to_stop_neither_hold_up_the_rounds_nor_add_to_them() {
    let tree = [
        leaf("a", "capacity: 20"),
        leaf("b", "capacity: 20"),
        leaf("idle", "capacity: 60"),
    ];
    let slow = greedy("a", "a")
        .stops_in(100)
        .pod_spec("terminationGracePeriodSeconds: 100");
    scenario![
        nodes(4, 25),
        capacity_policy(BETWEEN),
        tree,
        slow,
        greedy("b", "b").at(60)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(70).end().pods(["a", "b"]), run.evictions()),
            ([80, 20], 20)
        );
        assert_eq!(run.times(EventType::Preempted, "a")[..3], [78, 78, 96][..]);
    });
}

#[test]
fn a_leaf_that_has_its_capacity_of_one_resource_does_not_preempt_for_another() {
    let tree = [
        leaf("a", "capacity: 20"),
        leaf("b", "capacity: 20"),
        leaf("idle", "capacity: 60"),
    ];
    let work = [
        app("a", "a").workers(20, "cpu: 1, memory: 4Gi"),
        app("b", "b").workers(20, "cpu: 3, memory: 1Gi").at(60),
    ];
    scenario![
        node("n1", "cpu: 50, memory: 40Gi"),
        capacity_policy(BETWEEN),
        tree,
        work
    ]
    .check(|run| assert_eq!(run.at(70).end().pods(["a", "b"]), [9, 4]));
}

#[test]
fn a_victim_holds_some_of_what_its_queue_has_too_much_of() {
    let size = |kind: &str, gpus: u32| format!("cpu: 1, memory: 1Gi, {kind}.com/gpu: {gpus}");
    let machine = |name, kind| node(name, &*format!("cpu: 32, memory: 32Gi, {kind}.com/gpu: 8"));
    let work = [
        app("a1", "a").workers(8, &*size("nvidia", 1)),
        app("b1", "b").workers(8, &*size("amd", 1)),
        app("a2", "a").workers(1, &*size("amd", 4)).at(60),
        app("b2", "b").workers(1, &*size("nvidia", 4)).at(60),
    ];
    let cluster = [machine("n1", "nvidia"), machine("n2", "amd")];
    let mut run = scenario![cluster, capacity_policy(BETWEEN), halves(), work].start();
    assert_eq!(run.at(900).pods(["a2", "b2"]), [1, 1]);
    assert_eq!(run.preempted(["a1", "b1", "a2", "b2"]), [4, 4, 0, 0]);
}
