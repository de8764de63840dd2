//! Room held for pods that are too large for what comes free at one time.

use super::build::*;
use super::run::*;

use super::field_cases::small_jobs;

#[test]
fn a_large_pod_in_its_own_queue_is_not_starved() {
    let large = app("large", "b").workers(1, 8).runs(10).at(75);
    scenario![
        node("n1", 8),
        queues(&["a", "b"], ""),
        small_jobs("a"),
        large
    ]
    .check(|run| {
        assert_eq!(run.at(100).waits("small9"), Some(WaitReason::RoomReserved));
        assert_eq!(run.end().starts("large"), [150]);
    });
}

#[test]
fn a_claim_on_other_queues_does_not_pass_an_earlier_request_of_the_same_leaf() {
    let setting = [
        capacity_policy("betweenQueues: true"),
        queue("a", "capacity: 100"),
    ];
    let large = app("large", "a").workers(1, 8).runs(10).at(75);
    let mut run = scenario![setting, node("n1", 8), small_jobs("a"), large].start();
    assert_eq!((run.end().starts("large"), run.evictions()), (vec![150], 0));
}

#[test]
fn a_large_pod_is_not_starved_by_one_application_of_many_tasks() {
    let stream = (1..=8).map(|n| {
        app("stream", "a")
            .workers(200, 1)
            .tasks(&format!("parallelism: {n}"))
            .runs(40)
            .at(n * 5)
    });
    let large = app("large", "b").workers(1, 4).runs(10).at(50);
    scenario![node("n1", 8), queues(&["a", "b"], ""), stream, large]
        .check(|run| assert!(run.at(56).at(100).first_starts(["large"]) <= [70]));
}

#[test]
fn one_pod_reserves_one_node_and_the_rest_stay_in_use() {
    let work = [
        app("old", "a").workers(4, 3),
        app("large", "b").workers(1, 4).at(5),
        app("small", "a").workers(4, 1).at(10),
    ];
    scenario![nodes(4, 4), queues(&["a", "b"], ""), work]
        .check(|run| assert_eq!(run.at(20).pods(["small"]), [3]));
}

#[test]
fn a_pod_that_no_node_could_hold_reserves_nothing() {
    let work = [
        app("old", "").workers(1, 1),
        app("huge", "").workers(1, 9),
        app("small", "").workers(7, 1).at(10),
    ];
    scenario![node("n1", 8), work].check(|run| {
        assert_eq!(
            (run.at(20).pods(["small"]), run.waits("huge")),
            ([7], Some(WaitReason::NoSuitableNode))
        );
    });
}

#[test]
fn a_node_whose_masters_leave_too_little_is_not_reserved() {
    let work = [
        app("service", "").master(2),
        app("large", "").workers(1, 7).at(5),
        app("small", "").workers(6, 1).at(10),
    ];
    scenario![node("n1", 8), work].check(|run| assert_eq!(run.at(7).at(20).pods(["small"]), [6]));
}

#[test]
fn a_reservation_yields_to_a_queue_that_is_ahead() {
    let work = [
        app("long", "a").master(2).workers(6, 4),
        app("short", "b").master(2).at(10),
    ];
    scenario![node("n1", 24), queues(&["a", "b"], ""), work]
        .check(|run| assert_eq!(run.at(5).end().starts("short"), [10]));
}

#[test]
fn within_its_leaf_a_reservation_yields_only_to_higher_priority_or_age() {
    let work = [
        app("old", "").workers(1, 5),
        app("large", "").workers(1, 8).at(5),
        app("young", "").workers(1, 1).at(10),
        app("urgent", "").spec("priority: 1").workers(1, 1).at(10),
        app("old", "").workers(1, 5).group("more", 1, 1).at(10),
    ];
    scenario![node("n1", 8), work]
        .check(|run| assert_eq!(run.at(7).at(30).pods(["old", "urgent", "young"]), [2, 1, 0]));
}

#[test]
fn a_reservation_ends_with_its_pod_or_when_a_limit_holds_it() {
    for change in [
        app("large", "b").workers(1, 8).at(5).deleted_at(60),
        queue("b", "state: Paused").at(60),
        queue("b", "maxResources: {cpu: 4}").at(60),
    ] {
        let work = [
            app("old", "a").workers(1, 4),
            app("large", "b").workers(1, 8).at(5),
            app("small", "a").workers(1, 1).at(10),
        ];
        scenario![node("n1", 8), queues(&["a", "b"], ""), work, change]
            .check(|run| assert_eq!(run.at(30).end().starts("small"), [60]));
    }
}

#[test]
fn room_that_a_reservation_gives_up_for_a_claim_is_used_at_once() {
    let work = [
        app("old", "a").workers(2, 3).stops_in(100),
        app("large", "b").workers(1, 4).at(5),
        app("small", "c").workers(1, 1).at(6),
    ];
    let tree = [
        min_preemption(10),
        queue("a", ""),
        queue("b", "minResources: {cpu: 4}"),
        queue("c", ""),
    ];
    scenario![node("n1", 8), tree, work]
        .check(|run| assert_eq!(run.at(0).end().starts("small"), [15]));
}

#[test]
fn a_gang_that_is_ahead_of_a_reservation_stays_ahead_while_its_pods_are_placed() {
    let work = [
        app("plain", "b").workers(6, 3).runs(90),
        app("gang", "a").gang(4, 2).runs(45).at(85),
    ];
    scenario![
        node("n1", 8),
        queue("a", "minResources: {memory: 4Gi}"),
        queue("b", ""),
        work
    ]
    .check(|run| {
        run.assert_all_finish();
        assert_eq!(run.first_starts(["gang"]), [90]);
    });
}

#[test]
fn a_gang_whose_later_pods_meet_a_reservation_says_so() {
    let work = [
        app("old", "").workers(2, 5),
        app("large", "").workers(1, 8).at(5),
        app("gang", "").gang(4, 1).at(10),
    ];
    scenario![nodes(2, 8), work].check(|run| {
        assert_eq!(
            run.at(7).at(20).waits("gang"),
            Some(WaitReason::RoomReserved)
        )
    });
}

#[test]
fn a_gang_that_lacks_room_anyway_does_not_blame_a_reservation() {
    let work = [
        app("hog", "b").workers(8, 1),
        app("large", "a").gang(3, 1).at(5),
        app("small", "b").gang(2, 1).at(50),
    ];
    scenario![node("n1", 9), queues(&["a", "b"], ""), work].check(|run| {
        assert_eq!(run.at(60).waits("small"), Some(WaitReason::NoRoom));
        assert_eq!(run.end().waits("small"), Some(WaitReason::NoRoom));
    });
}

#[test]
fn gangs_that_reserve_in_turn_do_not_keep_the_room_idle_for_ever() {
    let gangs = [5, 10, 15].map(|at| app(&format!("gang{at}"), "a").gang(4, 1).at(at));
    let small = app("small", "a").spec("priority: -1").workers(1, 1).at(20);
    let mut run = scenario![
        node("n1", 6),
        queue("a", ""),
        app("hog", "a").workers(4, 1),
        gangs,
        small
    ]
    .start();
    assert_eq!(run.at(900).pods(["small"]), [1]);
}
