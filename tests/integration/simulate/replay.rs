//! Replays of what a ResourceManager has recorded.

use serde_json::{Value, json};

use super::{simulate, yaml};
use crate::cli::like_yarn::RECORDING;
use crate::scenarios::build::*;
use crate::scenarios::run::{Scenario, scenario};
use crate::support::Outcome;

fn replay(replies: &[&str], settings: Scenario, flags: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let mut args = vec!["-".to_owned()];
    for (number, reply) in replies.iter().enumerate() {
        let path = folder.path().join(format!("reply-{number}"));
        std::fs::write(&path, reply).unwrap();
        args.push(format!("--replay={}", path.display()));
    }
    let args: Vec<_> = args
        .iter()
        .map(String::as_str)
        .chain(flags.iter().copied())
        .collect();
    simulate(&args, &yaml(settings))
}

fn result(replies: &[&str], settings: Scenario, flags: &[&str]) -> Value {
    serde_json::from_str(&replay(replies, settings, &[flags, &["-o", "json"]].concat()).ok())
        .unwrap()
}

/// It holds `cores` vcores and as many GB. Times are in seconds.
fn past(number: u32, queue: &str, [submitted, launched, finished]: [u64; 3], cores: u64) -> Value {
    let millis = |seconds| 1_767_225_600_000 + 1000 * seconds;
    json!({
        "id": format!("application_1767225600000_{number:04}"), "user": "mira", "queue": queue, "state": "FINISHED",
        "startedTime": millis(submitted), "launchTime": millis(launched), "finishedTime": millis(finished),
        "vcoreSeconds": cores * (finished - launched), "memorySeconds": 1024 * cores * (finished - launched),
    })
}

fn reply(apps: &[Value]) -> String {
    json!({"apps": {"app": apps}}).to_string()
}

fn contest() -> String {
    reply(&[
        past(1, "root.a", [0, 0, 1000], 8),
        past(2, "root.b", [100, 1000, 1100], 2),
    ])
}

#[test]
fn the_same_settings_give_the_same_waits_and_others_show_the_difference() {
    let with = |root: Object, flags| {
        result(
            &[&contest()],
            scenario![node("n1", 8), root, queues(&["a", "b"], "")],
            flags,
        )
    };
    let same = with(queue("root", ""), &[]);
    for row in same["replay"]["queues"].as_object().unwrap().values() {
        assert_eq!(row["recorded"], row["replayed"]);
    }
    let held = same["applications"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["status"]["resourceSeconds"]);
    let gib = f64::from(1 << 30);
    assert_eq!(
        json!(held.collect::<Vec<_>>()),
        json!([{"cpu": 8000.0, "memory": 8000.0 * gib}, {"cpu": 200.0, "memory": 200.0 * gib}])
    );
    let waits = |run: &Value| {
        ["recorded", "replayed"]
            .map(|side| run["replay"]["queues"]["root.b"][side]["medianWaitSeconds"].clone())
    };
    assert_eq!(waits(&same), [900.0, 900.0]);
    assert_eq!(waits(&with(fair_preemption(5), &[])), [900.0, 20.0]);
    assert_eq!(
        waits(&with(queue("root", ""), &["--task-time", "250s"])),
        [900.0, 150.0]
    );
}

#[test]
fn a_real_resource_managers_replies_are_read_alike_in_json_and_xml() {
    let [json, xml] = ["json", "xml"].map(|form| {
        let [apps, nodes] =
            ["apps", "nodes"].map(|path| RECORDING["rest"][path][form].as_str().unwrap());
        let settings = scenario![queues(&["etl.hourly", "adhoc"], "")];
        replay(&[apps, nodes, apps], settings, &["-o", "summary"]).ok()
    });
    // The replies were made one after the other, so the application that still ran has two lengths.
    let settled = |text: &str| {
        let lines = text
            .lines()
            .filter(|it| !it.ends_with("root.etl.hourly") && !it.starts_with("Ended"));
        lines.collect::<Vec<_>>().join("\n")
    };
    assert_eq!(settled(&json), settled(&xml));
    let words = json.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "root.adhoc 3 3 0 0",
        "0 root.etl.hourly",
        "never started and so have no size: 1 application",
        "Taken to end when the record was made: 1 application",
        "the 1 node that",
    ] {
        assert!(words.contains(part), "no {part:?} in\n{json}");
    }
}

#[test]
fn devices_are_read_from_the_map_whose_keys_yarn_repeats() {
    let entry =
        |key: &str, value: u32| format!(r#""entry": {{"key": "{key}", "value": "{value}"}}"#);
    let map = format!(
        r#""resourceSecondsMap": {{{}, {}}}, "state""#,
        entry("yarn.io/gpu", 200),
        entry("vcores", 100)
    );
    let reply = reply(&[past(1, "root.a", [0, 0, 100], 1)]).replace(r#""state""#, &map);
    let run = result(
        &[&reply],
        scenario![
            node("n1", "cpu: 4, memory: 4Gi, nvidia.com/gpu: 2"),
            queue("a", "")
        ],
        &[],
    );
    assert_eq!(
        run["applications"][0]["status"]["resourceSeconds"]["nvidia.com/gpu"],
        200.0
    );
}

#[test]
fn what_is_refused_or_was_not_recorded_is_said_and_counts_in_no_wait() {
    let mut old = past(3, "root.a", [0, 50, 100], 0);
    old.as_object_mut().unwrap().remove("launchTime");
    let settings = || scenario![node("n1", 8), queue("a", ""), queue("b", "state: Stopped")];
    let replies = [reply(&[old]), reply(&[past(2, "root.b", [0, 10, 20], 1)])];
    let replies = [replies[0].as_str(), &replies[1]];
    let rows = result(&replies, settings(), &[])["replay"]["queues"].take();
    assert_eq!(rows["root.a"]["recorded"]["medianWaitSeconds"], Value::Null);
    assert_eq!(
        (
            &rows["root.b"]["notStarted"],
            &rows["root.b"]["replayed"]["longestWaitSeconds"]
        ),
        (&json!(1), &Value::Null)
    );
    let text = replay(&replies, settings(), &[]).ok();
    for part in [
        "refused: the queue root.b is Stopped",
        "no launch time was recorded: 1",
        "no usage was recorded: 1",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

#[test]
fn a_reply_that_cannot_be_trusted_is_refused_with_its_place() {
    let with = |key: &str, value: Value| {
        let mut app = past(1, "root.a", [0, 0, 100], 1);
        app[key] = value;
        reply(&[app])
    };
    for (text, why) in [
        (
            with("startedTime", json!(1_767_225_600)),
            "_0001: startedTime is 1767225600, and should be milliseconds",
        ),
        (
            with("vcoreSeconds", json!("1,200")),
            "vcoreSeconds is \"1,200\"",
        ),
        (
            with("vcoreSeconds", json!(i64::MAX)),
            "check its times and usage",
        ),
        (with("queue", Value::Null), "it has no queue"),
        (r#"{"apps": null}"#.into(), "nothing to replay"),
        (
            r#"{"RemoteException": {"message": "no"}}"#.into(),
            "YARN's refusal",
        ),
        (
            "<html><body>Sign in</body></html>".into(),
            "it has no apps or nodes",
        ),
        (contest()[..60].into(), "in JSON or XML"),
    ] {
        replay(&[&text], scenario![node("n1", 8)], &[]).refused(why);
    }
    simulate(&["-"], &contest()).refused("give it with --replay");
}
