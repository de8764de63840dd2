//! Real Spark in cluster mode: `make test-spark`.

use std::ops::RangeInclusive;
use std::sync::{MutexGuard, Once};

use serde_json::{Value, json};

use super::{Cluster, JOB_TIME, assert_pi, documented, name, queue};
use crate::support::{project_path, run};

fn cluster() -> MutexGuard<'static, Cluster> {
    static SPARK: Once = Once::new();
    let cluster = Cluster::take_turn();
    SPARK.call_once(|| drop(cluster.script("cluster", ["spark"])));
    cluster
}

fn cluster_with(manifests: &str) -> MutexGuard<'static, Cluster> {
    let cluster = cluster();
    cluster.apply(manifests);
    cluster
}

/// Runs the documented command with more settings.
fn submit_pi(cluster: &Cluster, partitions: u32, settings: &[&str]) {
    let settings: String = settings
        .iter()
        .map(|setting| format!(" --conf {setting}"))
        .collect();
    let program = format!(
        "'{}' --conf spark.kubernetes.submission.waitAppCompletion=false",
        cluster.program("spark-submit").display()
    );
    let command = documented("spark-submit --deploy-mode cluster").replacen(
        "spark-submit",
        &(program + &settings),
        1,
    );
    run(cluster
        .command("sh")
        .args(["-c", &format!("{command} {partitions}")]))
    .ok();
}

/// Waits for the drivers to end, calling `meanwhile`, and returns their logs once each has the right answer.
#[track_caller]
fn answers(cluster: &Cluster, drivers: usize, mut meanwhile: impl FnMut()) -> Vec<String> {
    let finished = cluster.until_within(JOB_TIME, "the drivers succeed", || {
        meanwhile();
        if let Some(failed) = cluster.pods("spark-role=driver", "Failed").first() {
            panic!("{} failed:\n{}", name(failed), cluster.logs(failed));
        }
        Some(cluster.pods("spark-role=driver", "Succeeded")).filter(|pods| pods.len() == drivers)
    });
    let logs: Vec<_> = finished.iter().map(|driver| cluster.logs(driver)).collect();
    for log in &logs {
        assert_pi(log);
    }
    logs
}

/// The status of kyarn's records of the Spark jobs, once all say that they succeeded.
#[track_caller]
fn records(cluster: &Cluster, count: usize) -> Vec<Value> {
    cluster.until("the jobs are recorded as succeeded", || {
        let made = cluster
            .list("yapp", "kyarn.io/managed")
            .into_iter()
            .map(|mut record| record["status"].take());
        Some(
            made.filter(|status| status["finalStatus"] == "SUCCEEDED")
                .collect::<Vec<_>>(),
        )
        .filter(|all| all.len() == count)
    })
}

#[test]
#[ignore = "needs nodes that run pods, and Spark; `make test-spark` runs it"]
fn the_migration_guide_leads_to_pi_in_its_queue() {
    let cluster = cluster();
    follow_guide(&cluster, 1..=3);
    submit_pi(&cluster, 10, &[]);
    cluster.until_within(
        JOB_TIME,
        "the driver and two executors are one application",
        || {
            cluster
                .list("yapp", "")
                .into_iter()
                .find(|record| record["status"]["runningPods"] == 3)
        },
    );
    answers(&cluster, 1, || ());
    assert_eq!(records(&cluster, 1)[0]["queue"], "root.analytics");
    assert_eq!(cluster.list("yapp", "").len(), 1);
    assert!(follow_guide(&cluster, 5..=5).contains("SUCCEEDED"));
}

/// Runs the commands of these steps beside a copy of the example's files, and returns what they print.
fn follow_guide(cluster: &Cluster, steps: RangeInclusive<usize>) -> String {
    let guide = std::fs::read_to_string(project_path("docs/migrating-from-yarn.md")).unwrap();
    let blocks: Vec<_> = guide
        .split("   ```sh\n")
        .filter_map(|rest| rest.split("```").next())
        .collect();
    let programs = format!(
        "kyarn() {{ '{}' \"$@\"; }}; kubectl() {{ '{}' \"$@\"; }}",
        env!("CARGO_BIN_EXE_kyarn"),
        cluster.program("kubectl").display()
    );
    let (folder, example) = (
        tempfile::tempdir().unwrap(),
        project_path("examples/migration"),
    );
    let script = format!(
        "{programs}\ncp '{}'/* .\n{}",
        example.display(),
        blocks[steps].concat()
    );
    run(cluster
        .command("sh")
        .args(["-ec", &script])
        .current_dir(&folder))
    .ok()
}

#[test]
#[ignore = "needs nodes that run pods, and Spark; `make test-spark` runs it"]
fn a_job_loses_an_executor_to_a_starved_queue_and_is_still_right() {
    let cluster = cluster_with(&queue("root.analytics", &json!({})));
    cluster.apply(&queue(
        "root.urgent",
        &json!({"minResources": {"memory": "3Gi"}, "minSharePreemptionTimeout": "0s"}),
    ));
    cluster.apply(
        "{apiVersion: kyarn.io/v1alpha1, kind: SchedulerPolicy, metadata: {name: default}, \
          spec: {preemption: {waitTimeBeforeKill: 0s}}}",
    );
    // The driver and its two executors each take most of a node.
    let sizes = "spark.driver.memoryOverhead=2g\nspark.executor.memoryOverhead=2g";
    let advice = documented("spark.executor.maxNumFailures");
    submit_pi(
        &cluster,
        100,
        &sizes.lines().chain(advice.lines()).collect::<Vec<_>>(),
    );
    cluster.until_within(JOB_TIME, "both executors compute", || {
        let log = cluster.logs(cluster.pods("spark-role=driver", "Running").first()?);
        let computed = |executor| {
            log.lines()
                .any(|line| line.contains("Finished task") && line.contains(executor))
        };
        (computed("(executor 1)") && computed("(executor 2)")).then_some(())
    });

    let container = json!({"name": "main", "image": "busybox:stable", "command": ["true"], "resources": {"requests": {"memory": "3Gi"}}});
    let spec = json!({"queue": "urgent", "workers": [{"name": "task", "template": {"spec": {"containers": [container]}}}]});
    cluster.apply(&json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "metadata": {"name": "urgent"}, "spec": spec}).to_string());
    cluster.wait_for("yapp", "default/urgent", "/status/finalStatus", "SUCCEEDED");

    let log = answers(&cluster, 1, || ()).remove(0);
    assert!(
        log.contains("Lost executor") && log.contains("(100/100)"),
        "{log}"
    );
    assert_eq!(records(&cluster, 1)[0]["preemptedPods"], 1);
}

#[test]
#[ignore = "needs nodes that run pods, and Spark; `make test-spark` runs it"]
fn more_drivers_than_the_queue_can_hold_all_finish() {
    // Each pod asks for 896Mi, so two drivers would leave no room for an executor.
    let paused = json!({"maxResources": {"memory": "2Gi"}, "state": "Paused"});
    let cluster = cluster_with(&queue("root.analytics", &paused));
    for _ in 0..3 {
        submit_pi(&cluster, 2, &["spark.executor.instances=1"]);
    }
    cluster.patch(
        "yqueue",
        "root.analytics",
        &json!({"spec": {"state": "Running"}}),
    );

    let mut one_was_held_back = false;
    answers(&cluster, 3, || {
        let held = |record: &Value| record["status"]["waiting"]["reason"] == "AMShareExceeded";
        one_was_held_back |= cluster.list("yapp", "").iter().any(held);
    });
    assert!(one_was_held_back);
    records(&cluster, 3);
}
