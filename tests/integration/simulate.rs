//! The `kyarn simulate` command.

mod day;
mod files;
mod jobs;
mod kubelet;
mod parity;
mod replay;

use std::process::Command;

use serde_json::{Value, json};

use crate::scenarios::build::*;
use crate::scenarios::run::{Scenario, scenario};
use crate::support::{Outcome, project_path, run_with_input};

fn simulate(args: &[&str], input: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kyarn"));
    run_with_input(
        command
            .current_dir(project_path(""))
            .arg("simulate")
            .args(args),
        input,
    )
}

fn report(args: &[&str], input: &str) -> Value {
    serde_json::from_str(&simulate(&[args, &["-o", "json"]].concat(), input).ok()).unwrap()
}

fn yaml(scenario: Scenario) -> String {
    serde_saphyr::to_string_multiple(&scenario.0).unwrap()
}

fn events<'a>(report: &'a Value, type_: &str) -> Vec<&'a Value> {
    report["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["type"] == type_)
        .collect()
}

fn contest() -> String {
    let work = [
        app("old", "a").workers(2, 2).runs(100),
        app("new", "b").workers(1, 2).runs(10).at(10),
    ];
    yaml(scenario![
        node("n1", 4),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ])
}

#[test]
fn json_has_the_events_the_objects_at_the_end_and_the_summary() {
    let report = report(&["-"], &contest());
    let [preempted] = events(&report, "Preempted")[..] else {
        panic!("{report}")
    };
    let fields = [
        "at",
        "namespace",
        "application",
        "role",
        "node",
        "queue",
        "reason",
    ]
    .map(|key| preempted[key].clone());
    assert_eq!(
        json!(fields),
        json!([30, "default", "old", "w", "n1", "root.a", "FairShare"])
    );
    assert_eq!(
        preempted["forPod"],
        format!(
            "default/{}",
            events(&report, "Started")[2]["pod"].as_str().unwrap()
        )
    );
    assert_eq!(
        events(&report, "Finished")
            .iter()
            .map(|it| &it["at"])
            .collect::<Vec<_>>(),
        [40, 140]
    );
    assert_eq!(
        report["applications"][0]["metadata"]["creationTimestamp"],
        "2026-01-01T00:00:10Z"
    );
    assert_eq!(
        report["applications"][0]["status"]["finalStatus"],
        "SUCCEEDED"
    );
    assert!(
        report["queues"]
            .as_array()
            .unwrap()
            .iter()
            .any(|queue| queue["status"]["path"] == "root.b")
    );
    let (a, b) = (&report["summary"]["root.a"], &report["summary"]["root.b"]);
    assert_eq!(
        json!([
            a["preemptedPods"],
            a["lostPodSeconds"],
            a["lostCpuSeconds"],
            b["longestWaitSeconds"]
        ]),
        json!([1, 30, 60.0, 20])
    );
}

#[test]
fn the_text_tells_the_story_and_is_the_same_every_time() {
    let text = simulate(&["-"], &contest()).ok();
    let words: Vec<_> = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let expected = [
        "0:00:00 Started old w x2 on n1",
        "0:00:30 Preempted old w on n1",
        "root.a 1 1 0 0 0s 0s 10s 1 30s (60 CPU-seconds)",
    ];
    for line in expected {
        assert!(
            words.iter().any(|found| found.starts_with(line)),
            "no {line:?} in\n{text}"
        );
    }
    assert_eq!(text, simulate(&["-"], &contest()).ok());
    assert!(text.ends_with(&simulate(&["-", "-o", "summary"], &contest()).ok()));
}

#[test]
fn until_stops_the_run_with_every_status_up_to_date() {
    let report = report(&["-", "--until", "30s"], &contest());
    assert_eq!(events(&report, "Started").len(), 3);
    let used = report["queues"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["status"]["path"] == "root.b")
        .unwrap();
    assert_eq!(used["status"]["used"]["cpu"], "2");
    assert!(
        simulate(&["-", "--until", "12s"], &contest())
            .ok()
            .contains("UNFINISHED")
    );
}

#[test]
fn restarts_are_shown_and_do_not_put_off_a_preemption() {
    let report = report(
        &["-", "--restart-at", "14s", "--restart-at", "25s"],
        &contest(),
    );
    assert_eq!(events(&report, "Restarted").len(), 2);
    // The timer is in the queue's status at the first restart, and the warning on the pod at the second.
    assert_eq!(events(&report, "Preempted")[0]["at"], 30);
}

#[test]
fn a_crash_loop_does_not_run_for_ever_nor_cut_other_work_short() {
    let looping = app("loop", "")
        .spec("attemptFailuresValidityInterval: 1s")
        .master(1)
        .runs(600)
        .exits("1");
    let slow = app("slow", "").workers(1, 1).runs(4 * 86_400);
    let text = simulate(
        &["-", "-o", "summary"],
        &yaml(scenario![node("n1", 4), looping, slow]),
    )
    .ok();
    assert!(
        text.contains("no work gets done") && text.contains("loop") && !text.contains("slow"),
        "{text}"
    );
}

#[test]
fn the_chart_has_a_plot_for_each_queue_and_resource_and_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chart.svg");
    let work = [
        queue("odd", "path: '<b>&'"),
        app("odd", "<b>&").workers(1, "cpu: 1").runs(5).at(200),
    ];
    simulate(
        &["-", "--chart", path.to_str().unwrap()],
        &format!("{}---\n{}", contest(), yaml(scenario![work])),
    )
    .ok();
    let text = std::fs::read_to_string(path).unwrap();
    let chart = roxmltree::Document::parse(&text).unwrap();
    let titles = chart
        .descendants()
        .filter(|node| node.has_tag_name("tspan"))
        .map(|it| [it.text().unwrap(), it.tail().unwrap()].concat());
    assert_eq!(
        titles.collect::<Vec<_>>(),
        [
            "root.<b>&: cpu",
            "root.a: cpu",
            "root.b: cpu",
            "root.a: memory",
            "root.b: memory"
        ]
    );
}

#[test]
fn the_chart_draws_a_capacity_only_of_resources_that_count() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chart.svg");
    let size = "cpu: 4, memory: 4Gi";
    let manifests = scenario![
        node("n1", size),
        policy("queueModel: Capacity, capacity: {resourceCalculator: Memory}"),
        queue("a", "capacity: 75"),
        app("job", "a").workers(1, "cpu: 1, memory: 1Gi").runs(5)
    ];
    simulate(&["-", "--chart", path.to_str().unwrap()], &yaml(manifests)).ok();
    let text = std::fs::read_to_string(path).unwrap();
    assert!(
        text.contains(">capacity<") && !text.contains("fair"),
        "{text}"
    );
    assert_eq!(text.matches(r#"stroke-width="1.5""#).count(), 1);
    assert!(
        text.contains(">3Gi<"),
        "the scale does not reach the capacity: {text}"
    );
}

#[test]
fn bad_usage_exits_with_2() {
    for args in [
        &[][..],
        &["-", "--until", "5"],
        &["-", "-o", "xml"],
        &["-", "--chart", "queues.yaml"],
    ] {
        assert_eq!(simulate(args, "").code, Some(2), "{args:?}");
    }
}

#[test]
fn the_examples_do_what_they_say() {
    let wait = |files: &[&str]| {
        report(files, "")["summary"]["root.analytics"]["longestWaitSeconds"].clone()
    };
    assert_eq!(
        wait(&[
            "examples/what-if/cluster.yaml",
            "examples/what-if/work.yaml"
        ]),
        1500
    );
    assert_eq!(wait(&["examples/what-if"]), 45);
    assert_eq!(
        report(&["examples/gpu-gangs.yaml"], "")["summary"]["root.product"]["longestWaitSeconds"],
        3000
    );
    let people = report(&["examples/people.yaml"], "");
    assert_eq!(
        json!([
            people["summary"]["root.people.mira"]["finished"],
            people["summary"]["(none)"]["failed"]
        ]),
        json!([1, 1])
    );
}
