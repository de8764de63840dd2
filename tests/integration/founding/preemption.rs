//! Preemption that never comes.

use super::*;

#[test]
fn with_a_sixth_task_waiting_and_queues_imported_from_yarn() {
    let plane = plane_for("1-preemption");
    let files = ["allocations.xml", "fair-scheduler.xml"];
    let files = files.map(|file| project_path("examples/founding/1-preemption/yarn").join(file));
    plane.apply(
        &plane
            .kyarn(&[
                "import",
                files[0].to_str().unwrap(),
                files[1].to_str().unwrap(),
            ])
            .ok(),
    );
    short_jobs_get_room(&plane, 6, 1);
}

#[test]
fn with_five_tasks() {
    short_jobs_get_room(&impatient_plane(), 5, 1);
}

#[test]
fn with_three_short_jobs_in_a_row() {
    short_jobs_get_room(&impatient_plane(), 6, 3);
}

/// The first test waits out the usual warning; the others need not.
fn impatient_plane() -> ControlPlane {
    let plane = plane_for("1-preemption");
    apply(&plane, "1-preemption/queues.yaml");
    let policy = crate::crds::manifest(
        "SchedulerPolicy",
        "default",
        "preemption: {waitTimeBeforeKill: 1s}",
    );
    plane.apply(&policy.to_string());
    plane
}

fn short_jobs_get_room(plane: &ControlPlane, tasks: u32, short_jobs: usize) {
    let _operator = plane.operator();
    let mut long = application("1-preemption/long.yaml", "long");
    long["spec"]["workers"][0]["count"] = tasks.into();
    plane.create("yapp", &long);
    let master = running_master(plane, "long");
    let has_five_tasks = || running(plane, "long", "task").len() == 5;
    plane.eventually("five tasks run", has_five_tasks);

    for number in 1..=short_jobs {
        let name = format!("short-{number}");
        let before = plane.writes().len();
        plane.create("yapp", &application("1-preemption/short.yaml", &name));
        let status = reaches(plane, &name, "FINISHED");
        assert_eq!(status["workers"][0]["succeeded"], 1);
        let writes = plane.writes().split_off(before);
        let moves = writes.iter().filter(|it| {
            it.code < 300 && ["pods/binding", "pods/eviction"].contains(&&*it.resource)
        });
        let moves: Vec<_> = moves
            .map(|write| format!("{} {}", write.resource, job_and_role(&write.name)))
            .collect();
        assert_eq!(
            moves[..3],
            [
                "pods/binding short master",
                "pods/eviction long task",
                "pods/binding short task"
            ]
        );
        plane.eventually("the long job has its fifth task back", has_five_tasks);
        plane.wait_for("yapp", &format!("default/{name}"), "/status/runningPods", 0);
    }

    let status =
        plane.wait_for("yapp", "default/long", "/status/preemptedPods", short_jobs)["status"]
            .take();
    assert_eq!(
        (&status["workers"][0]["failed"], attempts(&status, "number")),
        (&json!(0), json!([1]))
    );
    assert_eq!(running_master(plane, "long"), master);
    assert_eq!(
        plane
            .writes()
            .iter()
            .filter(|write| write.resource == "pods/eviction")
            .count(),
        short_jobs
    );
}

/// "short task" for the pod short-1-task-….
fn job_and_role(pod: &str) -> String {
    let words = pod
        .split('-')
        .filter(|part| part.chars().all(char::is_alphabetic));
    words.take(2).collect::<Vec<_>>().join(" ")
}
