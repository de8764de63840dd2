//! The same job in a loop sometimes gets no containers.

use super::*;

#[test]
fn two_hundred_runs_all_get_their_containers() {
    let plane = plane_for("5-loop");
    plane.create(
        "yqueue",
        &crate::crds::manifest("Queue", "root.default", ""),
    );
    let _operator = plane.operator();
    for run in 1..=200 {
        let name = format!("job-{run}");
        plane.create("yapp", &application("5-loop/job.yaml", &name));
        let status = reaches(&plane, &name, "FINISHED");
        assert_eq!(
            (
                &status["workers"][0]["succeeded"],
                attempts(&status, "number")
            ),
            (&json!(2), json!([1]))
        );
    }
    queue_shows(&plane, "root.default", "used", "0");
    queue_shows(&plane, "root.default", "amUsed", "0");
    plane.eventually("no pod runs", || {
        plane
            .list("pod", "")
            .iter()
            .all(|pod| pod["status"]["phase"] != "Running")
    });
}

#[test]
fn what_runs_shows_no_exit_status_and_what_waits_says_why_once() {
    let plane = plane_for("5-loop");
    let mut operator = plane.operator();
    let mut job = application("5-loop/job.yaml", "job");
    let template = &mut job["spec"]["workers"][0]["template"];
    script(template, &[]);
    template["spec"]["containers"][0]["resources"]["requests"]["memory"] = "20Gi".into();
    plane.create("yapp", &job);
    let status =
        plane.wait_for("yapp", "default/job", "/status/waiting/reason", "NoRoom")["status"].take();
    assert!(
        text(&status["waiting"]["message"]).contains("20Gi"),
        "{status}"
    );
    assert_eq!(
        (text(&status["state"]), attempts(&status, "exitStatus")),
        ("RUNNING", json!([null]))
    );

    plane.settle(Duration::from_secs(2));
    operator.signal("KILL");
    let _operator = plane.operator();
    plane.settle(Duration::from_secs(2));
    assert_eq!(events(&plane, "job", "Waiting").len(), 1);
}
