//! Jobs in the simulator.

use serde_json::{Value, json};

use super::{events, report, simulate, yaml};
use crate::scenarios::build::*;
use crate::scenarios::run::scenario;

/// Each pod takes one slot for 100 s in the queue `a`, and exits with these codes by try.
fn job(spec: &str, codes: &str) -> Object {
    let mut template = pod("", 1)
        .spec("restartPolicy: Never")
        .runs(100)
        .exits(codes)
        .labels("kyarn.io/queue: a")
        .json;
    template["metadata"].as_object_mut().unwrap().remove("name");
    let template = json!({"metadata": template["metadata"], "spec": template["spec"]});
    object("batch/v1", "Job", "job")
        .spec(spec)
        .merge("/spec", json!({"template": template}))
}

fn run(objects: impl IntoIterator<Item = Object>) -> Value {
    report(
        &["-"],
        &yaml(scenario![node("n1", 4), queues(&["a", "b"], ""), objects]),
    )
}

fn starts(report: &Value) -> Vec<u64> {
    let own = events(report, "Started")
        .into_iter()
        .filter(|it| it["queue"] == "root.a");
    own.map(|it| it["at"].as_u64().unwrap()).collect()
}

/// The final state of the Job's application, and why.
fn end(report: &Value) -> (&str, &str) {
    let mut ends = events(report, "Finished")
        .into_iter()
        .filter(|it| it["queue"] == "root.a");
    let end = ends.next_back().unwrap();
    (
        end["reason"].as_str().unwrap(),
        end["message"].as_str().unwrap_or_default(),
    )
}

#[test]
fn completions_run_so_many_at_a_time_as_one_application() {
    for (spec, expected) in [
        ("", &[0][..]),
        ("completions: 5, parallelism: 2", &[0, 0, 100, 100, 200]),
        (
            "completions: 6, parallelism: 6, completionMode: Indexed",
            &[0, 0, 0, 0, 100, 100],
        ),
        ("parallelism: 3, ttlSecondsAfterFinished: 60", &[0, 0, 0]),
    ] {
        let report = run(job(spec, "0"));
        assert_eq!(
            (&starts(&report)[..], end(&report).0),
            (expected, "FINISHED"),
            "{spec}"
        );
        assert_eq!(report["summary"]["root.a"]["submitted"], 1);
    }
}

#[test]
fn failures_back_off_until_the_limit_or_the_policy_ends_the_job() {
    let report = run(job("", "1,1,0"));
    assert_eq!(
        (starts(&report), end(&report).0),
        (vec![0, 110, 230], "FINISHED")
    );
    let fatal =
        "podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}";
    for (spec, codes, expected, why) in [
        (
            "backoffLimit: 2",
            "1",
            &[0, 110, 230][..],
            "BackoffLimitExceeded",
        ),
        (fatal, "1,42", &[0, 110], "PodFailurePolicy"),
        (
            "completions: 9, activeDeadlineSeconds: 150",
            "0",
            &[0, 100],
            "DeadlineExceeded",
        ),
    ] {
        let report = run(job(spec, codes));
        assert_eq!(
            (&starts(&report)[..], end(&report).0),
            (expected, "FAILED"),
            "{spec}"
        );
        assert!(end(&report).1.contains(why), "{:?}", end(&report));
    }
}

#[test]
fn a_preemption_is_a_failure_unless_the_policy_ignores_it() {
    let ignoring = "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";
    for (policy, state) in [("", "FAILED"), (ignoring, "FINISHED")] {
        let wide = job(
            &format!("completions: 4, parallelism: 4, backoffLimit: 0, {policy}"),
            "0",
        );
        let report = run([
            fair_preemption(5),
            wide,
            app("urgent", "b").workers(1, 1).runs(10).at(10),
        ]);
        assert_eq!(
            (events(&report, "Preempted").len(), end(&report).0),
            (1, state)
        );
    }
}

#[test]
fn a_job_is_suspended_resumed_and_deleted() {
    let with = |suspend: bool| job(&format!("suspend: {suspend}, backoffLimit: 0"), "0");
    let report = run([
        with(true),
        with(false).at(10),
        with(true).at(20),
        with(false).at(50),
    ]);
    assert_eq!(
        (starts(&report), end(&report).0),
        (vec![10, 50], "FINISHED")
    );
    assert_eq!(report["summary"]["root.a"]["killed"], 0);
    let report = run(job("completions: 9", "0").deleted_at(150));
    assert_eq!((starts(&report), end(&report).0), (vec![0, 100], "KILLED"));
}

#[test]
fn a_copied_job_goes_on_with_the_pods_that_it_has() {
    let copied = job("completions: 4, parallelism: 1", "0")
        .metadata("uid: u1")
        .merge("", json!({"status": {"succeeded": 2}}));
    let owner = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: u1, controller: true}]";
    let report = run([
        copied,
        pod("old", 1)
            .metadata(owner)
            .labels("kyarn.io/queue: a")
            .runs(30),
    ]);
    assert_eq!((starts(&report), end(&report).0), (vec![0, 30], "FINISHED"));
}

#[test]
fn a_bad_job_is_refused_and_what_is_not_simulated_is_said() {
    let outcome = |job: Object| simulate(&["-"], &yaml(scenario![node("n1", 4), job]));
    outcome(job("parallelism: -1", "0")).refused("Job job: spec.parallelism: -1");
    outcome(job("template: {}", "x"))
        .refused("spec.template.metadata.annotations[sim.kyarn.io/exit-codes]");
    let template = |spec: &str| job("", "0").merge("/spec/template/spec", fields(spec));
    outcome(template("restartPolicy: Always")).refused("a Job needs Never or OnFailure");
    assert!(
        outcome(template("schedulerName: other"))
            .stderr
            .contains("will not start")
    );
    assert!(
        outcome(job("backoffLimitPerIndex: 1", "0"))
            .stderr
            .contains("backoffLimitPerIndex is not simulated")
    );
}
