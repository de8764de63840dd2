//! The records of pods that other controllers make.

use kube::ResourceExt;

use super::*;

fn with(kind: &str, uid: &str, pods: &[(&str, &str)]) -> World {
    let mut world = World::record(kind, uid);
    for (name, role) in pods {
        world.add(name, role);
    }
    world.start_all();
    world
}

#[test]
fn a_bare_pod_gets_a_record_that_ends_with_it_and_expires_after_it() {
    let mut world = with("Pod", "p", &[("solo", "worker")]);
    assert_eq!(world.status().state, State::Running);
    assert_eq!(
        world.stored.as_ref().unwrap().labels()[labels::MANAGED],
        "true"
    );
    world.exit("solo", 3);
    let status = world.status();
    assert_eq!(
        (status.state, exit_statuses(&status)),
        (State::Failed, vec![Some(3)])
    );
    assert_settled(&mut world);
    world.pass(7200);
    assert!(world.stored.is_some());
    world.remove("solo");
    world.settle();
    assert!(world.stored.is_none() && !world.writes.contains(&"create"));
}

#[test]
fn pods_that_ended_before_our_time_get_no_record() {
    let mut world = World::record("Job", "j");
    world.add("old", "worker");
    world.exit("old", 0);
    world.restart();
    world.pass(60);
    assert!(world.writes.is_empty() && world.life.status().state.is_final());
}

#[test]
fn a_job_does_not_end_between_its_pods_and_a_late_pod_revives_it() {
    let mut world = with("Job", "j", &[("a", "worker")]);
    for (name, code, gap, next) in [("a", 1, 10, "b"), ("b", 1, 20, "c"), ("c", 0, 1, "d")] {
        world.exit(name, code);
        world.pass(gap);
        assert_eq!(world.status().state, State::Running);
        world.add(next, "worker");
        world.start_all();
    }
    world.exit("d", 0);
    world.pass(5);
    let status = world.status();
    assert_eq!(
        (
            status.state,
            status.workers[0].succeeded,
            status.workers[0].failed
        ),
        (State::Finished, 2, 2)
    );
    assert_settled(&mut world);
    world.add("e", "worker");
    world.start_all();
    let status = world.status();
    assert_eq!(
        (status.state, status.conditions.len(), status.finish_time),
        (State::Running, 0, None)
    );
}

#[test]
fn executors_end_with_their_driver_and_a_late_one_is_held() {
    let mut world = with("Spark", "", &[("driver", "master"), ("exec-1", "executor")]);
    world.terminate("driver", 137, "OOMKilled");
    world.pass(2);
    world.obey();
    world.add("exec-2", "executor");
    let status = world.status();
    assert_eq!(
        (status.state, exit_statuses(&status), status.running_pods),
        (State::Failed, vec![Some(-104)], 0)
    );
    assert!(world.is_held("exec-2"));
    assert_settled(&mut world);
}

#[test]
fn a_driver_submitted_again_under_its_name_is_a_new_attempt_that_avoids_the_node() {
    for gap in [1, 100] {
        let mut world = with("SparkApplication", "s", &[("driver", "master")]);
        world.exit("driver", 1);
        world.pass(gap);
        world.remove("driver");
        world.add("driver", "master");
        world.restart();
        world.settle();
        assert!(
            matches!(world.clearance("driver"), Clearance::GoAvoiding { nodes, .. } if nodes == ["n1"])
        );
        world.start("driver", "n2");
        world.exit("driver", 0);
        let status = world.status();
        assert_eq!(
            (status.state, exit_statuses(&status)),
            (State::Finished, vec![Some(1), Some(0)])
        );
    }
}

#[test]
fn task_managers_outlive_their_job_manager() {
    let mut world = with("Flink", "", &[("jm-1", "master"), ("tm-1", "taskmanager")]);
    world.remove("jm-1");
    world.add("tm-2", "taskmanager");
    world.pass(600);
    assert!(!world.is_held("tm-2") && !world.writes.contains(&"stop"));
    world.add("jm-2", "master");
    world.start_all();
    let status = world.status();
    assert_eq!(
        (status.state, status.attempts.len(), status.running_pods),
        (State::Running, 2, 3)
    );
}

#[test]
fn a_killed_record_stops_its_pods_holds_new_ones_and_stays_while_it_does() {
    let mut world = with("Deployment", "", &[("a", "worker")]);
    world.edit(|spec| {
        (spec.kill, spec.ttl_after_finished) = (Some(true), Some(crate::api::Span::seconds(5)))
    });
    world.add("b", "worker");
    world.obey();
    assert_settled(&mut world);
    assert_eq!(
        (
            world.status().state,
            world.live("worker"),
            world.is_held("b")
        ),
        (State::Killed, vec!["b".into()], true)
    );
    world.remove("b");
    world.settle();
    assert!(world.stored.is_none());
}

#[test]
fn a_stated_gang_leaves_out_members_that_have_succeeded() {
    let mut world = World::record("Job", "j");
    let add = |world: &mut World, name| {
        world.add(name, "worker");
        world.edit_pod(
            name,
            json!({"metadata": {"labels": {labels::MIN_AVAILABLE: "2"}}}),
        );
        world.settle();
        world.life.needs().roles[0].min_available
    };
    assert_eq!([add(&mut world, "a"), add(&mut world, "b")], [2, 2]);
    world.start_all();
    world.exit("a", 0);
    world.exit("b", 1);
    assert_eq!(add(&mut world, "c"), 1);
}

#[test]
fn a_running_pod_cannot_hide_in_a_record_that_has_ended() {
    let mut rejected = World::record("Label", "");
    rejected.placement = Placement::Rejected("no such queue".into());
    let mut finished = with("Label", "", &[("leader", "master")]);
    finished.exit("leader", 0);
    for (mut world, state, stops) in [
        (rejected, State::Failed, true),
        (finished, State::Accepted, false),
    ] {
        world.pass(10);
        world.add("relabelled", "worker");
        world.edit_pod(
            "relabelled",
            json!({"metadata": {"creationTimestamp": world::START}, "spec": {"nodeName": "n1"}}),
        );
        assert_eq!(
            (world.status().state, world.writes.contains(&"stop")),
            (state, stops)
        );
    }
}

#[test]
fn a_pod_that_is_deleted_is_killed_and_one_that_is_preempted_has_failed() {
    for (kind, role) in [("Pod", "worker"), ("Spark", "master")] {
        for (preempted, state) in [(false, State::Killed), (true, State::Failed)] {
            let mut world = with(kind, "p", &[("solo", role)]);
            if preempted {
                world.warn("solo");
            }
            world.delete("solo");
            world.exit("solo", 0);
            assert_eq!(world.status().state, state, "{kind}");
        }
    }
}
