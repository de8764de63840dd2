//! Maximums, limits on applications and users, and the masters' share.

use super::build::*;
use super::run::*;

fn single(name: &str, queue: &str) -> Object {
    app(name, queue).workers(1, 1).runs(60)
}

#[test]
fn a_percentage_follows_the_size_of_the_cluster() {
    let limited = queue("q", "minResources: {'*': 25%}, maxResources: {'*': 50%}");
    scenario![
        node("n1", 8),
        node("n2", 8).at(60),
        limited,
        app("x", "q").workers(20, 1)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(30).pods(["x"]), run.waits("x")),
            ([4], Some(WaitReason::QueueMaxExceeded))
        );
        assert_eq!(
            (
                run.at(90).pods(["x"]),
                cpus(&run.queue("q").figures.min_resources)
            ),
            ([8], 4.0)
        );
    });
}

#[test]
fn a_named_resource_overrides_the_star() {
    scenario![
        node("n1", 10),
        queue("q", "maxResources: {'*': 20%, cpu: 8}"),
        app("x", "q").workers(10, "cpu: 1")
    ]
    .check(|run| assert_eq!(run.at(1).pods(["x"]), [8]));
}

#[test]
fn cluster_resources_are_the_base_of_percentages_on_a_cluster_that_can_grow() {
    let grown = policy("clusterResources: {cpu: 100, memory: 100Gi}");
    scenario![
        node("n1", 10),
        grown,
        queue("q", "maxResources: {'*': 8%}"),
        app("x", "q").workers(10, 1)
    ]
    .check(|run| assert_eq!(run.at(1).pods(["x"]), [8]));
}

#[test]
fn an_ancestors_maximum_binds_its_leaves_together() {
    let work = [
        app("x", "p.q.a").workers(9, 1),
        app("z", "p.b").workers(9, 1),
    ];
    scenario![
        node("n1", 20),
        queue("p", "maxResources: {cpu: 6}"),
        queues(&["p.q.a", "p.b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(1).pods(["x", "z"]), [3, 3]);
        assert_eq!(
            run.status("x").waiting.as_ref().unwrap().queue.as_deref(),
            Some("root.p")
        );
        assert_eq!(cpus(&run.queue("p").figures.demand), 6.0);
    });
}

#[test]
fn max_child_resources_leave_declared_children_alone() {
    let rules = policy("placementRules: [{name: specified}, {name: reject}]");
    let work = [
        app("made", "p.made").workers(5, 1),
        app("declared", "p.declared").workers(5, 1),
    ];
    scenario![
        node("n1", 20),
        rules,
        queue("p", "maxChildResources: {cpu: 2}"),
        queue("p.declared", ""),
        work
    ]
    .check(|run| assert_eq!(run.at(1).pods(["made", "declared"]), [2, 5]));
}

#[test]
fn a_pod_above_the_inherited_max_container_allocation_never_starts() {
    let work = [
        app("large", "p.q").workers(1, 3),
        app("fine", "p.q").workers(2, 2),
    ];
    scenario![
        node("n1", 20),
        queue("p", "maxContainerAllocation: {cpu: 2}"),
        queue("p.q", ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(1).end().pods(["large", "fine"]), [0, 2]);
        assert!(
            serde_json::to_string(run.status("large"))
                .unwrap()
                .contains("maxContainerAllocation")
        );
    });
}

#[test]
fn max_running_apps_binds_a_whole_subtree_and_wakes_the_oldest() {
    let work = [
        single("a", "p.a"),
        single("b", "p.b").at(1),
        single("c", "p.b").at(2),
        single("d", "p.a").at(3),
    ];
    scenario![
        node("n1", 20),
        queue("p", "maxRunningApps: 2"),
        queues(&["p.a", "p.b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            (
                run.at(10).queue("p").running_apps,
                run.queue("p").pending_apps
            ),
            (2, 2)
        );
        assert_eq!(run.end().first_starts(["a", "b", "c", "d"]), [0, 1, 60, 61]);
    });
}

#[test]
fn applications_of_one_instant_get_their_slots_in_the_order_of_submission() {
    let names = ["z", "m", "a", "q"];
    let mut run = scenario![
        node("n1", 20),
        queue("q", "maxRunningApps: 1"),
        names.map(|name| single(name, "q"))
    ]
    .start();
    assert_eq!(run.end().first_starts(names), [0, 60, 120, 180]);
}

#[test]
fn lowering_max_running_apps_demotes_nobody() {
    let work = [
        app("a", "q").workers(4, 1).tasks("parallelism: 1").runs(20),
        single("b", "q"),
        single("c", "q").at(20),
    ];
    scenario![
        node("n1", 20),
        queue("q", ""),
        queue("q", "maxRunningApps: 1").at(10),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(15).at(40).end().starts("a"), [0, 20, 40, 60]);
        assert_eq!(run.starts("c"), [80]);
    });
}

#[test]
fn a_failed_attempt_gives_up_its_slot() {
    let work = [
        app("flaky", "q").master(1).runs(10).exits("1,0"),
        single("next", "q").at(1),
    ];
    scenario![nodes(2, 4), queue("q", "maxRunningApps: 1"), work].check(|run| {
        assert_eq!(
            (run.at(5).at(30).end().starts("flaky"), run.starts("next")),
            (vec![0, 70], vec![10])
        )
    });
}

#[test]
fn a_users_limit_holds_across_queues_and_spares_work_with_no_user() {
    let limits =
        policy("userLimits: {default: {maxRunningApps: 1}, users: {mira: {maxRunningApps: 2}}}");
    let by = |user: &str| {
        ["a", "b", "c"]
            .map(|queue| single(&format!("{user}-{queue}"), queue).spec(&format!("user: {user}")))
    };
    let nobodys = ["a", "b", "c"].map(|queue| single(queue, queue));
    scenario![
        node("n1", 20),
        limits,
        queues(&["a", "b", "c"], ""),
        by("mira"),
        by("omar"),
        nobodys
    ]
    .check(|run| assert_eq!(run.at(10).used(["a", "b", "c"]), [3.0, 2.0, 1.0]));
}

#[test]
fn max_user_share_caps_one_users_applications_together() {
    let by = |name, user: &str| app(name, "q").spec(&format!("user: {user}")).workers(10, 1);
    let capped = queue("q", "maxUserShare: 0.4, maxResources: {cpu: 10}");
    scenario![
        node("n1", 100),
        capped,
        by("m1", "mira"),
        by("m2", "mira"),
        by("o", "omar")
    ]
    .check(|run| {
        assert_eq!(
            (run.at(10).pods(["m1", "m2", "o"]), run.waits("o")),
            ([2, 2, 4], Some(WaitReason::UserShareExceeded))
        );
    });
}

#[test]
fn applications_beyond_max_pending_apps_are_refused() {
    let work = [("a", 0), ("b", 1), ("c", 2), ("d", 3), ("e", 70)]
        .map(|(name, at)| single(name, "p.q").at(at));
    scenario![
        node("n1", 20),
        queue("p", "maxRunningApps: 1, maxPendingApps: 2"),
        queue("p.q", ""),
        work
    ]
    .check(|run| {
        run.at(2).end().assert_failed("d", "maxPendingApps");
        assert_eq!(run.states(["a", "b", "c", "e"]), [State::Finished; 4]);
    });
}

#[test]
fn the_am_limit_is_half_the_fair_share_unless_it_is_turned_off() {
    for (spec, running) in [
        ("", 5.0),
        ("maxAMShare: 0.25", 2.0),
        ("maxAMShare: -1", 10.0),
    ] {
        let masters: Vec<_> = (0..12)
            .map(|n| app(&format!("x{n}"), "q").master(1))
            .collect();
        scenario![node("n1", 10), queue("q", spec), masters]
            .check(|run| assert_eq!(run.at(1).am_used(["q"]), [running]));
    }
}

#[test]
fn a_first_master_above_the_am_limit_starts_on_an_idle_cluster() {
    let work = ["a", "b"].map(|name| app(name, "q").master(8).runs(60));
    scenario![nodes(2, 10), queue("q", "maxAMShare: 0.1"), work]
        .check(|run| assert_eq!(run.at(10).end().first_starts(["a", "b"]), [0, 60]));
}

#[test]
fn first_masters_above_their_limits_hold_at_most_half_the_cluster() {
    let paths = ["a", "b", "c", "d"];
    scenario![
        node("n1", 12),
        queues(&paths, "maxAMShare: 0.1"),
        paths.map(|name| app(name, name).master(3))
    ]
    .check(|run| assert_eq!(run.at(10).pods(paths), [1, 1, 0, 0]));
}

#[test]
fn a_falling_am_limit_evicts_nothing() {
    let masters: Vec<_> = (0..5)
        .map(|n| app(&format!("x{n}"), "a").master(1))
        .collect();
    scenario![
        node("n1", 10),
        queues(&["a", "b"], ""),
        masters,
        app("other", "b").workers(1, 1).at(10)
    ]
    .check(|run| {
        assert_eq!(
            (
                run.at(20).am_used(["a"]),
                run.queue("a").figures.am_limit.as_ref().map(cpus)
            ),
            ([5.0], Some(2.5))
        );
    });
}

#[test]
fn queue_defaults_fill_in_what_a_queue_leaves_out() {
    let work = ["a", "b"].map(|name| app(name, name).workers(9, 1));
    let defaults = policy("queueDefaults: {maxResources: {cpu: 5}}");
    let root = queue("root", "maxResources: {cpu: 20}");
    scenario![
        node("n1", 20),
        defaults,
        root,
        queue("a", ""),
        queue("b", "maxResources: {cpu: 7}"),
        work
    ]
    .check(|run| assert_eq!(run.at(1).pods(["a", "b"]), [5, 7]));
}

#[test]
fn a_queue_gives_a_default_lifetime_and_caps_the_rest() {
    let lives = |name, spec| app(name, "p.q").spec(spec).workers(1, 1);
    let work = [
        lives("plain", ""),
        lives("brief", "lifetime: 10s"),
        lives("long", "lifetime: 1h"),
    ];
    scenario![
        node("n1", 2),
        queue("p", "defaultLifetime: 1m, maxLifetime: 2m"),
        queue("p.q", ""),
        work
    ]
    .check(|run| {
        run.at(5).at(30).end();
        assert_eq!(
            ["brief", "plain", "long"].map(|name| run.times(EventType::Finished, name)),
            [[10], [60], [120]]
        );
        assert_eq!(run.states(["brief", "plain", "long"]), [State::Killed; 3]);
    });
}

#[test]
fn an_application_that_gets_its_slot_has_a_right_to_the_room_that_came_free_with_it() {
    for woken in [app("woken", "a").master(2), app("woken", "a").workers(2, 1)] {
        let work = [
            app("first", "a").workers(2, 1).runs(30),
            woken,
            app("hog", "b").workers(9, 1).at(5),
        ];
        scenario![
            node("n1", 8),
            queue("a", "maxRunningApps: 1"),
            queue("b", ""),
            work
        ]
        .check(|run| assert_eq!(run.at(10).end().first_starts(["woken"]), [30]));
    }
}
