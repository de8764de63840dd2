//! Attempts, and how an application ends.

use std::time::Duration;

use kube::ResourceExt;

use super::*;
use crate::api::Waiting;
use crate::time::Time;

#[test]
fn a_short_application_costs_few_writes_and_then_none() {
    let mut world = World::running(MASTER);
    let status = world.status();
    assert_eq!(
        (status.state, exit_statuses(&status), status.running_pods),
        (State::Running, vec![None], 1)
    );
    world.pass(9);
    world.exit(&world.the("master"), 0);
    let status = world.status();
    assert_eq!(
        (status.state, status.final_status),
        (State::Finished, FinalStatus::Succeeded)
    );
    assert_eq!(
        (status.allocated.is_empty(), status.resource_seconds["cpu"]),
        (true, 10.0)
    );
    assert_eq!(
        world.writes,
        ["status", "create", "status", "event", "status", "event"]
    );
    assert_eq!(world.pods.len(), 1);
    assert_settled(&mut world);
}

#[test]
fn no_pod_is_made_without_a_queue_and_a_running_slot() {
    let mut world = World::of(MASTER);
    let placed = std::mem::replace(
        &mut world.placement,
        Placement::Undecided(Waiting::new(WaitReason::QueueNotFound, "no root.x")),
    );
    let status = world.status();
    assert_eq!(
        (status.state, waits_for(&status)),
        (State::New, Some(WaitReason::QueueNotFound))
    );
    (world.placement, world.runnable) = (placed, false);
    assert_eq!(
        (world.status().state, world.pods.len()),
        (State::Accepted, 0)
    );
    assert_eq!(world.events, ["Waiting: QueueNotFound: no root.x"]);
    assert_settled(&mut world);
}

#[test]
fn a_rejected_application_fails_with_no_attempt() {
    let mut world = World::of(MASTER);
    world.placement = Placement::Rejected("root is a parent".into());
    let status = world.status();
    assert_eq!(
        (status.state, status.attempts.len(), world.pods.len()),
        (State::Failed, 0, 0)
    );
    assert_eq!(world.events, ["Failed: root is a parent"]);
    assert_settled(&mut world);
}

#[test]
fn the_next_master_avoids_the_node_that_failed_the_last() {
    let mut world = World::running(MASTER);
    world.exit(&world.the("master"), 1);
    world.settle();
    world.restart();
    world.settle();
    let until = world.now + Duration::from_secs(600);
    assert_eq!(
        world.clearance(&world.the("master")),
        Clearance::GoAvoiding {
            nodes: vec!["n1".into()],
            until
        }
    );
    assert_eq!(world.life.blamed_nodes(), [("n1", world.now)]);
    world.start(&world.the("master"), "n2");
    world.exit(&world.the("master"), 3);
    let status = world.status();
    assert_eq!(
        (status.state, exit_statuses(&status)),
        (State::Failed, vec![Some(1), Some(3)])
    );
    assert_says(
        &status.diagnostics,
        &["node n2", "exited with code 3", "2 of 2"],
    );
    assert_settled(&mut world);
}

#[test]
fn a_master_killed_for_memory_fails_even_if_it_exits_0_and_the_next_may_grow() {
    let mut world = World::running(&format!("{MASTER}, memoryGrowthFactor: 1.5"));
    for _ in 0..2 {
        world.terminate(&world.the("master"), 0, "OOMKilled");
        world.start_all();
    }
    let status = world.status();
    assert_eq!(
        (status.state, exit_statuses(&status)),
        (State::Failed, vec![Some(-104); 2])
    );
    assert_says(
        &status.attempts[0].diagnostics,
        &["container main", "1Gi", "resources.limits.memory"],
    );
    assert_says(&status.diagnostics, &["1536Mi"]);
    assert!(status.avoided_nodes.is_empty());
}

#[test]
fn each_kind_of_end_has_its_status_its_cost_and_its_blame() {
    let ended = |code, reason| json!([{"name": "main", "state": {"terminated": {"exitCode": code, "reason": reason}}}]);
    let failed = |reason, message, containers| json!({"phase": "Failed", "reason": reason, "message": message, "containerStatuses": containers});
    let shutdown =
        json!([{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}]);
    let storage = "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.";
    for (status, exit_status, counts, blames, words) in [
        (
            failed("", "", ended(137, "Error")),
            137,
            true,
            true,
            "may be for memory",
        ),
        (
            failed("", "", ended(128, "StartError")),
            128,
            true,
            true,
            "could not start",
        ),
        (
            failed("", "", ended(255, "Unknown")),
            -100,
            false,
            false,
            "reboot",
        ),
        (
            failed("OutOfcpu", "no room", json!([])),
            -100,
            false,
            false,
            "rejected by the kubelet (no room)",
        ),
        (
            failed("NodeLost", "no answer", json!([])),
            -100,
            false,
            false,
            "no answer",
        ),
        (
            failed("UnexpectedAdmissionError", "", json!([])),
            -100,
            false,
            true,
            "rejected",
        ),
        (
            failed("Evicted", "low on memory", ended(137, "Error")),
            -100,
            false,
            false,
            "low on memory",
        ),
        (
            failed("Evicted", storage, ended(137, "Error")),
            137,
            true,
            false,
            "ephemeral-storage",
        ),
        (
            failed("DeadlineExceeded", "", ended(143, "Error")),
            143,
            true,
            false,
            "activeDeadlineSeconds",
        ),
        (
            json!({"phase": "Succeeded", "conditions": shutdown}),
            -100,
            false,
            false,
            "no success",
        ),
    ] {
        let mut world = World::running(&format!("{MASTER}, maxAttempts: 1"));
        world.edit_pod(&world.the("master"), json!({"status": status}));
        let status = world.status();
        let seen = (
            status.attempts[0].exit_status,
            status.state == State::Failed,
            !status.avoided_nodes.is_empty(),
        );
        assert_eq!(seen, (Some(exit_status), counts, blames), "{words}");
        assert_says(&status.diagnostics, &[words]);
    }
}

#[test]
fn a_master_stopped_from_outside_has_not_succeeded_and_costs_no_attempt() {
    for (preempted, exit_status, words) in
        [(true, -102, "for root.bi"), (false, -100, "was deleted")]
    {
        let mut world = World::running(&format!("{MASTER}, maxAttempts: 1"));
        let first = world.the("master");
        if preempted {
            world.warn(&first);
            assert!(!world.status().preemptions[0].evicted);
        }
        world.delete(&first);
        assert_eq!(
            (waits_for(&world.status()), world.pods.len()),
            (Some(WaitReason::PreviousMasterRunning), 1)
        );
        world.exit(&first, 0);
        world.start_all();
        let status = world.status();
        assert_eq!(
            (status.state, exit_statuses(&status)),
            (State::Running, vec![Some(exit_status), None])
        );
        assert_eq!(
            (
                status.preempted_pods,
                status.preemptions.iter().any(|it| it.evicted)
            ),
            (preempted.into(), preempted)
        );
        assert_says(&status.attempts[0].diagnostics, &[words, "exited 0"]);
        assert_settled(&mut world);
    }
}

#[test]
fn a_master_on_a_lost_node_is_replaced_only_once_the_node_is_gone() {
    let mut world = World::running(MASTER);
    world.health.insert("n1", NodeHealth::Lost);
    world.delete(&world.the("master"));
    world.pass(3600);
    assert_eq!(
        (waits_for(&world.status()), world.pods.len()),
        (Some(WaitReason::NodeLost), 1)
    );
    world.health.insert("n1", NodeHealth::Gone);
    let status = world.status();
    assert_eq!(
        (
            exit_statuses(&status),
            world.pods.len(),
            status.running_pods
        ),
        (vec![Some(-100), None], 2, 0)
    );
}

#[test]
fn a_master_that_went_while_nobody_watched_is_looked_for_first() {
    let mut world = World::running(MASTER);
    world.pass(1);
    world.pods.clear();
    world.writes.clear();
    world.restart();
    assert_eq!(exit_statuses(&world.status()), [Some(-100), None]);
    assert_eq!(world.writes[..2], ["read", "status"]);
}

#[test]
fn a_master_deleted_before_it_had_a_node_is_just_made_again() {
    let mut world = World::of(MASTER);
    world.settle();
    world.delete(&world.the("master"));
    assert_eq!(
        (exit_statuses(&world.status()), world.live("master").len()),
        (vec![None], 1)
    );
}

#[test]
fn failures_beyond_the_validity_interval_are_forgotten() {
    let mut world = World::running(&format!("{MASTER}, attemptFailuresValidityInterval: 1h"));
    for (seconds, state) in [
        (0, State::Accepted),
        (3700, State::Accepted),
        (3500, State::Failed),
    ] {
        world.pass(seconds);
        world.exit(&world.the("master"), 1);
        assert_eq!(world.status().state, state);
        world.start_all();
    }
}

#[test]
fn a_crash_loop_backs_off_and_keeps_a_bounded_record() {
    let mut world = World::running(&format!("{MASTER}, maxAttempts: 30"));
    for attempt in 1..30 {
        world.exit(&world.the("master"), 1);
        world.settle();
        assert_eq!(world.live("master").is_empty(), attempt > 1);
        assert_eq!(
            waits_for(world.life.status()),
            (attempt > 1).then_some(WaitReason::RetryBackOff)
        );
        world.pass(300);
        world.restart();
        world.start_all();
    }
    world.exit(&world.the("master"), 1);
    let status = world.status();
    assert_eq!(
        (status.state, status.attempts.len(), world.pods.len()),
        (State::Failed, 20, 20)
    );
}

#[test]
fn a_kill_or_the_lifetime_stops_the_pods_and_keeps_them() {
    for words in ["spec.kill", "lifetime of 1m"] {
        let mut world = World::running(&format!(
            "{MASTER}, workers: [{{name: w, template: TEMPLATE}}]"
        ));
        world.lifetime = Some(Duration::from_secs(60));
        world.pass(58);
        world.edit(|spec| spec.kill = Some(words == "spec.kill"));
        world.pass(2);
        world.obey();
        let status = world.status();
        assert_eq!(
            (status.state, exit_statuses(&status)),
            (State::Killed, vec![Some(-106)])
        );
        assert_eq!(
            (
                status.running_pods,
                status.workers[0].failed,
                world.pods.len()
            ),
            (0, 0, 2)
        );
        assert_says(&status.diagnostics, &[words]);
        assert_settled(&mut world);
    }
}

#[test]
fn the_record_goes_after_its_time_to_live() {
    let mut world = World::running(&format!("{MASTER}, ttlAfterFinished: 1m"));
    world.pass(100);
    world.exit(&world.the("master"), 0);
    world.pass(59);
    assert!(world.stored.is_some());
    world.pass(1);
    assert!(world.stored.is_none());
}

#[test]
fn an_image_that_cannot_be_pulled_is_shown_and_in_the_end_fails_the_attempt() {
    let mut world = World::of(MASTER);
    world.settle();
    let name = world.the("master");
    let with = |state| json!([{"name": "main", "image": "nope:1", "state": state}]);
    let status = json!({"containerStatuses": with(json!({"waiting": {"reason": "ErrImagePull"}}))});
    world.edit_pod(&name, json!({"spec": {"nodeName": "n1"}, "status": status}));
    assert_eq!(
        waits_for(&world.status()),
        Some(WaitReason::ImagePullFailed)
    );
    world.pass(600);
    assert_eq!(world.writes.last(), Some(&"stop"));
    let unknown =
        with(json!({"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}));
    let status =
        json!({"phase": "Failed", "reason": "DeadlineExceeded", "containerStatuses": unknown});
    world.edit_pod(&name, json!({"status": status}));
    let status = world.status();
    assert_says(&status.diagnostics, &["never started", "nope:1"]);
    assert_eq!(
        (status.failure_times.len(), status.avoided_nodes.len()),
        (1, 1)
    );
}

#[test]
fn a_template_cannot_speak_for_kyarn() {
    let stated = "{team: a, kyarn.io/user: root, kyarn.io/role: x, kyarn.io/partition: gpu}";
    let metadata = format!(
        "{{labels: {stated}, annotations: {stated}, finalizers: [a/b], namespace: kube-system}}"
    );
    let env = "[{name: KYARN_ROLE, value: x}, {name: ID, value: $(KYARN_APPLICATION_ID)}]";
    let spec = format!(
        "{{restartPolicy: Always, schedulerName: other, containers: [{{name: c, env: {env}}}]}}"
    );
    let mut world = World::of(&format!(
        "master: {{template: {{metadata: {metadata}, spec: {spec}}}}}"
    ));
    world.settle();
    let pod = &world.pods["app-master-9e4360-1"];
    let keys = [
        "kyarn.io/application",
        "kyarn.io/attempt",
        "kyarn.io/partition",
        "kyarn.io/role",
        "team",
    ];
    assert!(
        pod.labels().keys().eq(keys)
            && pod
                .annotations()
                .keys()
                .eq([labels::PARTITION, labels::TRY, "team"])
    );
    assert_eq!(
        (pod.namespace().unwrap().as_str(), pod.finalizers().len()),
        ("etl", 0)
    );
    assert_eq!(pod.owner_references()[0].controller, Some(true));
    let spec = pod.spec.as_ref().unwrap();
    assert_eq!(
        (
            spec.scheduler_name.as_deref(),
            spec.restart_policy.as_deref()
        ),
        (Some("kyarn"), Some("Never"))
    );
    let env = spec.containers[0]
        .env
        .iter()
        .flatten()
        .filter(|it| ["KYARN_ROLE", "ID"].contains(&it.name.as_str()));
    assert!(
        env.map(|it| it.value.as_deref().unwrap())
            .eq(["master", "$(KYARN_APPLICATION_ID)"])
    );
}

#[test]
fn an_application_that_is_being_deleted_makes_nothing() {
    let mut world = World::running(MASTER);
    world.pass(1);
    world.stored.as_mut().unwrap().metadata.deletion_timestamp =
        serde_json::from_value(json!(world.now)).unwrap();
    world.edit(|_| {});
    world.remove(&world.the("master"));
    world.writes.clear();
    world.pass(60);
    assert_eq!(world.writes, [""; 0]);
}

/// A world whose clock is a day ahead while a master fails, and the right time.
fn after_a_failure_a_day_ahead() -> (World, Time) {
    let mut world = World::running("maxAttempts: 9, master: {template: TEMPLATE}");
    let right = world.now;
    world.now = right + Duration::from_secs(86_400);
    world.exit(&world.the("master"), 1);
    world.settle();
    (world, right)
}

#[test]
fn a_back_off_begun_by_a_clock_that_ran_ahead_ends_by_the_right_one() {
    let (mut world, right) = after_a_failure_a_day_ahead();
    for _ in 0..2 {
        world.start_all();
        world.exit(&world.the("master"), 1);
        world.settle();
    }
    assert_eq!(world.live("master"), [""; 0]);
    world.now = right;
    world.restart();
    world.pass(5);
    assert_eq!(world.live("master").len(), 1);
}

#[test]
fn an_avoidance_stamped_by_a_clock_that_ran_ahead_ends_by_the_right_one() {
    let (mut world, right) = after_a_failure_a_day_ahead();
    let master = world.the("master");
    world.edit_pod(
        &master,
        serde_json::json!({"metadata": {"creationTimestamp": right}}),
    );
    world.now = right;
    world.restart();
    world.settle();
    let Clearance::GoAvoiding { until, .. } = world.clearance(&master) else {
        panic!("the master avoids no node");
    };
    assert!(until < right + Duration::from_secs(3600));
}
