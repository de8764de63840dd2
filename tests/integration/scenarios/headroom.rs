//! Room under a limit that is held for a large request. The nodes always have plenty.

use super::build::*;
use super::run::*;

/// Every 10 s, from 0 s to 590 s, a job that takes 80 s.
fn stream(job: impl Fn(&str) -> Object) -> Vec<Object> {
    (0..60)
        .map(|number| job(&format!("small{number}")).runs(80).at(number * 10))
        .collect()
}

fn capped(path: &str) -> Object {
    queue(path, "maxResources: {cpu: 8}")
}

#[test]
fn small_pods_do_not_starve_a_large_one_under_their_queues_maximum() {
    let (small, large) = (
        stream(|name| app(name, "a").workers(1, 1)),
        app("large", "a").workers(1, 6).runs(10).at(75),
    );
    scenario![node("n1", 64), capped("a"), small, large].check(|run| {
        let waiting = run
            .at(100)
            .at(170)
            .status("small17")
            .waiting
            .clone()
            .unwrap();
        assert_eq!(
            (waiting.reason, waiting.queue.as_deref()),
            (WaitReason::RoomReserved, Some("root.a"))
        );
        assert!(
            waiting.message.contains("maxResources") && waiting.message.contains("default/large"),
            "{waiting:?}"
        );
        run.assert_all_finish();
        assert_eq!(run.starts("large"), [180]);
    });
}

#[test]
fn nor_under_the_maximum_of_a_parent() {
    let small = stream(|name| app(name, "p.a").workers(1, 1));
    let large = app("large", "p.b").gang(3, 2).runs(10).at(75);
    scenario![
        node("n1", 64),
        capped("p"),
        queues(&["p.a", "p.b"], ""),
        small,
        large
    ]
    .check(|run| {
        run.at(100).assert_all_finish();
        assert_eq!(run.starts("large"), [180; 3]);
    });
}

#[test]
fn nor_under_the_am_limit() {
    let (small, large) = (
        stream(|name| app(name, "a").master(1)),
        app("large", "a").master(6).runs(10).at(75),
    );
    scenario![
        node("n1", 64),
        queue("a", "maxAMShare: 0.125"),
        small,
        large
    ]
    .check(|run| {
        run.at(100).assert_all_finish();
        assert_eq!(run.starts("large"), [180]);
    });
}

#[test]
fn nor_under_their_users_part_of_the_queue() {
    let mine = |name: &str| app(name, "a").spec("user: mira");
    let (small, large) = (
        stream(|name| mine(name).workers(1, 1)),
        mine("large").workers(1, 6).runs(10).at(75),
    );
    let other = app("other", "a")
        .spec("user: omar")
        .workers(1, 1)
        .runs(10)
        .at(165);
    scenario![
        node("n1", 64),
        queue("a", "maxUserShare: 0.125"),
        small,
        large,
        other
    ]
    .check(|run| {
        run.at(100).assert_all_finish();
        assert_eq!(run.first_starts(["large", "other"]), [180, 165]);
    });
}

#[test]
fn small_applications_that_have_masters_get_the_workers_that_they_need_to_end() {
    let job = |name: &str| {
        app(name, "a")
            .until_workers_finish()
            .master(1)
            .group("first", 1, 1)
            .runs(5)
    };
    let small = stream(|name| job(name).workers(1, 1).tasks("after: [first]"));
    let tree = queue("a", "maxResources: {cpu: 16}, maxAMShare: -1");
    scenario![
        node("n1", 64),
        tree,
        small,
        app("large", "a").workers(1, 15).runs(10).at(75)
    ]
    .check(|run| {
        run.at(100).assert_all_finish();
        assert!(run.first_starts(["large"]) < [300]);
    });
}

#[test]
fn nothing_is_held_while_older_pods_alone_keep_the_large_one_out() {
    let work = [
        app("service", "a").workers(1, 3),
        app("large", "a").workers(1, 6).at(5),
    ];
    let small = app("small", "a").workers(5, 1).at(10);
    scenario![node("n1", 64), capped("a"), work, small]
        .check(|run| assert_eq!(run.at(7).end().starts("small"), [10; 5]));
}

#[test]
fn room_is_not_held_for_long_behind_pods_that_never_end() {
    let work = [
        app("old", "a").workers(1, 4).runs(20),
        app("large", "a").workers(1, 6).at(5),
        app("service", "a").workers(3, 1).at(10),
        app("small", "a").workers(1, 1).at(30),
    ];
    let mut run = scenario![node("n1", 64), capped("a"), work].start();
    assert_eq!(run.at(60).waits("small"), Some(WaitReason::RoomReserved));
    assert_eq!(run.end().starts("small"), [620]);
}

#[test]
fn held_room_yields_to_a_higher_priority() {
    let (small, large) = (
        stream(|name| app(name, "a").workers(1, 1)),
        app("large", "a").workers(1, 6).runs(10).at(75),
    );
    let urgent = app("urgent", "a")
        .spec("priority: 1")
        .workers(1, 1)
        .runs(5)
        .at(165);
    scenario![node("n1", 64), capped("a"), small, large, urgent].check(|run| {
        assert_eq!(
            run.at(100).end().first_starts(["urgent", "large"]),
            [165, 180]
        )
    });
}
