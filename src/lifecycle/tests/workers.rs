//! Groups of tasks.

use super::world::node;
use super::*;
use crate::api::limits;

fn group(fields: &str) -> String {
    format!("workers: [{{name: w, template: TEMPLATE, {fields}}}]")
}

fn finish(world: &mut World, role: &str) {
    for name in world.live(role) {
        world.exit(&name, 0);
    }
    world.start_all();
}

#[test]
fn a_task_too_short_to_be_seen_running_still_gives_a_launch_time() {
    let mut world = World::of(&group("count: 1"));
    world.settle();
    world.exit(&world.the("w"), 0);
    let status = world.status();
    assert!(
        status.finish_time.is_some() && status.launch_time.is_some(),
        "{status:?}"
    );
}

#[test]
fn workers_start_once_the_master_runs_and_end_with_it() {
    let mut world = World::of(&format!("{MASTER}, {}", group("count: 2")));
    world.settle();
    assert_eq!(
        (world.pods.len(), world.life.needs().roles[1].uncreated),
        (1, 0)
    );
    world.start(&world.the("master"), "n1");
    world.settle();
    let workers = world.live("w");
    world.start(&workers[0], "n1");
    world.exit(&world.the("master"), 1);
    world.settle();
    world.obey();
    let status = world.status();
    assert!(world.live("w").is_empty() && world.pods.contains_key(&workers[0]));
    assert_eq!(
        (status.workers[0].pending, status.workers[0].failed),
        (2, 0)
    );
    world.start_all();
    assert_eq!(world.live("w").len(), 2);
}

#[test]
fn kept_containers_pass_to_the_next_attempt_but_open_requests_do_not() {
    let mut world = World::of(&format!(
        "{MASTER}, keepContainersAcrossAttempts: true, {}",
        group("count: 2")
    ));
    world.settle();
    world.start(&world.the("master"), "n1");
    world.settle();
    let kept = world.live("w").remove(0);
    world.start(&kept, "n1");
    world.exit(&world.the("master"), 1);
    world.settle();
    world.restart();
    world.settle();
    assert_eq!(
        (world.the("w"), world.life.needs().started),
        (kept.clone(), true)
    );
    world.start_all();
    world.exit(&kept, 0);
    assert_eq!(
        (world.status().workers[0].succeeded, world.live("w").len()),
        (1, 1)
    );
}

#[test]
fn a_task_is_retried_with_back_off_until_its_retries_run_out() {
    let mut world = World::running(&group("maxRetries: 2"));
    for delay in [1, 2] {
        world.exit(&world.the("w"), 7);
        world.settle();
        assert_eq!(
            (world.live("w").len(), waits_for(world.life.status())),
            (0, Some(WaitReason::RetryBackOff))
        );
        world.pass(delay);
        world.start_all();
        // A preemption takes the pod away, and the count of failures must outlast that and a restart.
        let name = world.the("w");
        world.warn(&name);
        world.delete(&name);
        world.pass(1);
        world.pods.remove(&name);
        world.restart();
        world.start_all();
    }
    world.exit(&world.the("w"), 7);
    let status = world.status();
    assert_eq!(
        (
            status.state,
            exit_statuses(&status),
            status.workers[0].failed
        ),
        (State::Failed, vec![Some(7)], 3)
    );
    assert_says(
        &status.diagnostics,
        &["task 0 of w failed 3 times", "code 7"],
    );
    assert_settled(&mut world);
}

#[test]
fn a_rejection_or_a_lost_node_costs_no_retry() {
    let mut world = World::running(&group("maxRetries: 0"));
    world.edit_pod(
        &world.the("w"),
        json!({"status": {"phase": "Failed", "reason": "OutOfmemory"}}),
    );
    world.start_all();
    world.health.insert("n1", NodeHealth::Lost);
    world.delete(&world.the("w"));
    world.settle();
    let replacement = world.names(|pod| node(pod).is_none()).remove(0);
    world.start(&replacement, "n2");
    world.exit(&replacement, 0);
    assert_eq!(world.status().state, State::Finished);
}

#[test]
fn a_worker_that_goes_down_with_its_master_is_neither_done_nor_failed() {
    let mut world = World::running(&format!("{MASTER}, {}", group("count: 2, maxRetries: 0")));
    world.delete(&world.the("master"));
    world.pass(2);
    for (name, code) in world.live("w").iter().zip([0, 1]) {
        world.exit(name, code);
    }
    let status = world.status();
    assert_eq!(
        (
            status.state,
            status.workers[0].succeeded,
            status.workers[0].failed
        ),
        (State::Running, 0, 0)
    );
}

#[test]
fn groups_run_in_order_and_their_end_stops_the_master() {
    let groups = "{name: c, after: [b], template: TEMPLATE}, {name: b, count: 0, after: [a], template: TEMPLATE},
                  {name: a, count: 3, parallelism: 2, template: TEMPLATE}";
    let mut world = World::running(&format!(
        "{MASTER}, completeWhen: WorkersFinish, workers: [{groups}]"
    ));
    for (role, counts) in [("a", (2, 0)), ("a", (1, 0)), ("c", (0, 1))] {
        assert_eq!((world.live("a").len(), world.live("c").len()), counts);
        finish(&mut world, role);
    }
    world.obey();
    let status = world.status();
    assert_eq!(
        (status.final_status, exit_statuses(&status)),
        (FinalStatus::Succeeded, vec![Some(-107)])
    );
    assert_eq!((status.running_pods, world.pods.len()), (0, 5));
    assert_settled(&mut world);
}

#[test]
fn workers_go_on_after_a_master_that_is_not_the_end() {
    let mut world = World::running(&format!(
        "{MASTER}, completeWhen: WorkersFinish, {}",
        group("count: 2, parallelism: 1")
    ));
    finish(&mut world, "master");
    finish(&mut world, "w");
    assert_eq!(world.status().state, State::Running);
    finish(&mut world, "w");
    assert_eq!(world.status().state, State::Finished);
}

#[test]
fn a_long_circle_of_groups_fails_the_application() {
    let groups = ["ab", "bc", "cd", "da"].map(|it| {
        format!(
            "{{name: {}, after: [{}], template: TEMPLATE}}",
            &it[..1],
            &it[1..]
        )
    });
    assert_says(
        &World::of(&format!("workers: [{}]", groups.join(",")))
            .status()
            .diagnostics,
        &["a, b, c, d", "circle"],
    );
}

#[test]
fn count_and_parallelism_can_be_edited() {
    let mut world = World::running(&format!(
        "{MASTER}, completeWhen: WorkersFinish, {}",
        group("count: 0")
    ));
    world.edit(|spec| spec.workers[0].count = Some(4));
    world.start_all();
    world.edit(|spec| spec.workers[0].count = Some(2));
    world.obey();
    assert_eq!(world.live("w").len(), 2);
    world.edit(|spec| spec.workers[0].count = Some(6));
    assert_eq!(world.live("w").len(), 6);
    world.edit(|spec| spec.workers[0].parallelism = Some(1));
    assert_eq!(
        world.live("w"),
        world.names(|pod| node(pod).is_some() && world::role(pod) == "w")
    );
    for _ in 0..5 {
        finish(&mut world, "w");
    }
    let status = world.status();
    assert_eq!(
        (
            status.state,
            status.workers[0].succeeded,
            status.workers[0].failed
        ),
        (State::Finished, 6, 0)
    );
}

#[test]
fn a_gang_gets_all_its_pods_and_shrinks_to_the_tasks_left() {
    let mut world = World::of(&group("count: 300, minAvailable: 300"));
    world.settle();
    assert_eq!(
        (world.pods.len(), world.life.needs().roles[0].min_available),
        (300, 300)
    );
    world.start_all();
    for name in world.live("w").iter().skip(2) {
        world.exit(name, 0);
    }
    world.settle();
    assert_eq!(world.life.needs().roles[0].min_available, 2);
}

#[test]
fn a_huge_group_keeps_its_pods_and_its_status_bounded() {
    let mut world = World::of(&group("count: 100000"));
    world.settle();
    assert_eq!(
        (world.pods.len(), world.life.needs().roles[0].uncreated),
        (256, 100_000 - 256)
    );
    for round in 0..5 {
        for name in world.live("w") {
            world.start(&name, "n1");
            world.exit(&name, 0);
        }
        if round == 3 {
            world.restart();
        }
        world.pass(1);
    }
    let status = world.status();
    assert_eq!(
        (
            status.workers[0].succeeded_indexes.as_str(),
            status.workers[0].pending
        ),
        ("0-1279", 98_720)
    );
    assert_eq!(world.pods.len(), 256 + limits::FINISHED_PODS_KEPT);
}

#[test]
fn a_refusal_is_shown_once_and_retried_gently() {
    let mut world = World::of(&group("count: 1000"));
    world.refusal = Some("exceeded quota: small");
    world.pass(60);
    let waiting = world.status().waiting.unwrap();
    assert_eq!(
        waiting.message,
        "the API server refuses its pod: exceeded quota: small"
    );
    assert!(
        world.writes.len() < 30 && world.events.len() == 1,
        "{:?}",
        world.writes
    );
    world.refusal = None;
    world.pass(15);
    assert_eq!((world.pods.len(), waits_for(&world.status())), (256, None));
}

#[test]
fn pods_that_the_master_makes_end_with_it() {
    let mut world = World::running(MASTER);
    world.add("helper", "helpers");
    world.start_all();
    assert_eq!(world.status().workers[0].running, 1);
    world.exit(&world.the("master"), 0);
    world.settle();
    world.add("late", "helpers");
    world.obey();
    assert_eq!(
        (world.status().running_pods, world.is_held("late")),
        (0, true)
    );
}
