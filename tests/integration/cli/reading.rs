//! The commands that only look.

use std::process::Command;

use serde_json::{Value, json};

use super::stage::{FROZEN, NIGHTLY, REPORT, SECRET};
use super::{assert_has, each, json, kyarn};
use crate::support::run;

#[test]
fn applications_are_listed_with_yarns_filters() {
    let names = |flags: &str| {
        each(
            &json(&FROZEN.plane, &format!("application -list {flags}")),
            "name",
        )
        .join(" ")
    };
    assert_eq!(names("-n etl"), "late nightly");
    assert_eq!(names("-A"), "report late nightly");
    assert_eq!(
        names("-A -appStates ALL"),
        "report done broken late nightly"
    );
    assert_eq!(names("-A -appStates failed,FINISHED"), "done broken");
    assert_eq!(names("-A --app-states ACCEPTED FAILED"), "broken late");
    assert_eq!(names("-A -appStates ALL -queue bi"), "report");
    assert_eq!(
        names("-A -appStates ALL -user mira -appTypes yarn"),
        "done nightly"
    );
    assert_eq!(names("-A -appTags team=data"), "nightly");
    assert_eq!(names("-A -appTypes SPARK"), "");
    let text = kyarn(&FROZEN.plane, "-n etl app -list").ok();
    assert_has(
        &text,
        &[
            &format!("{NIGHTLY} nightly YARN mira root.etl RUNNING UNDEFINED 75%"),
            "QueueMaxExceeded",
        ],
    );
}

#[test]
fn an_application_is_found_by_name_or_by_any_id() {
    for reference in [
        "nightly -n etl",
        "nightly -A",
        "etl/nightly",
        NIGHTLY,
        "appattempt_1767225600000_0001_000001",
    ] {
        let text = kyarn(&FROZEN.plane, &format!("application -status {reference}")).ok();
        assert_has(
            &text,
            &[
                NIGHTLY,
                "State : RUNNING",
                "Final-State : UNDEFINED",
                "Tracking-URL : N/A",
                "map 0 1 3 0",
                "below its minimum",
            ],
        );
    }
    let yaml = kyarn(&FROZEN.plane, "application -status etl/nightly -oyaml").ok();
    let value = json(&FROZEN.plane, "application -status etl/nightly");
    assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap(), value);
    assert_eq!(
        (&value["priority"], &value["allocated"]["memory"]),
        (&json!(3), &json!("4Gi"))
    );
}

#[test]
fn attempts_and_containers_have_yarns_ids() {
    let admin = &FROZEN.plane;
    let attempts = kyarn(admin, "applicationattempt -list etl/broken").ok();
    assert_has(
        &attempts,
        &["appattempt_1767225600000_0003_000001 FAILED broken-1 node-2 - -104 OutOfMemory"],
    );
    let first = kyarn(
        admin,
        "applicationattempt -status appattempt_1767225600000_0003_000001",
    )
    .ok();
    assert_has(
        &first,
        &[
            "AMContainer : container_1767225600000_0003_01_000001",
            "it passed its limit of 1Gi",
        ],
    );

    let containers = json(
        admin,
        "container -list appattempt_1767225600000_0001_000001",
    );
    assert_eq!(
        each(&containers, "pod"),
        ["nightly-master", "nightly-map-3"]
    );
    let ids = each(&containers, "containerId");
    assert_eq!(ids[0], "container_1767225600000_0001_01_000001");
    assert_eq!(containers[0]["exitStatus"], Value::Null);
    assert_has(
        &kyarn(admin, &format!("container -status {}", ids[1])).ok(),
        &["Pod : nightly-map-3", "cpu 3, memory 3Gi"],
    );
    assert_eq!(
        json(
            admin,
            "container -list appattempt_1767225600000_0003_000001"
        ),
        json!([])
    );
}

#[test]
fn the_queue_tree_shows_usage_against_share_minimum_and_maximum() {
    let tree = kyarn(&FROZEN.tenant, "queue tree").ok();
    assert_has(
        &tree,
        &[
            "├─ bi",
            "│ └─ <img",
            "└─ etl 1 [#####+++++ ] 4/2 2 4 4Gi/8Gi - - 50% 1/5 1 at maximum",
        ],
    );
    assert_eq!(
        each(&json(&FROZEN.tenant, "queue tree etl"), "path"),
        ["root.etl"]
    );
    let status = kyarn(&FROZEN.tenant, "queue -status etl").ok();
    assert_has(
        &status,
        &[
            "Queue Name : root.etl",
            "State : RUNNING",
            "cpu 4 4 2 2 2 4 1 2",
            "a.io/gpu in gpu 1 1 3",
        ],
    );
    assert_has(
        &kyarn(&FROZEN.tenant, "queue tree --partition gpu").ok(),
        &["A.IO/GPU USED/SHARE", "[#####---------- ]"],
    );
}

#[test]
fn nodes_are_those_that_the_policy_selects() {
    let names =
        |flags: &str| each(&json(&FROZEN.plane, &format!("node -list{flags}")), "name").join(" ");
    assert_eq!(
        [names(""), names(" -all"), names(" -states lost")],
        ["node-1", "node-1 node-2", "node-2"]
    );
    assert_has(
        &kyarn(&FROZEN.plane, "node -list").ok(),
        &["node-1 RUNNING - 2 4.5/8 5Gi/16Gi"],
    );
    let status = kyarn(&FROZEN.plane, "node -status node-1:8041").ok();
    assert_has(
        &status,
        &[
            "Rack : /east",
            "Memory-Used : 4096MB Memory-Capacity : 16384MB CPU-Used : 4 vcores",
            "Used : cpu 4, memory 4Gi",
            "Available : cpu 3.5, memory 11Gi",
        ],
    );
}

#[test]
fn logs_come_from_all_pods_or_from_the_masters() {
    let logs = |flags: &str| kyarn(&FROZEN.tenant, &format!("logs -n etl {flags}")).ok();
    let all = logs(&format!("-applicationId {NIGHTLY}"));
    assert_has(
        &all,
        &[
            "==> nightly-master (container_",
            "nightly-master says 1 ",
            "nightly-map-3 says 20",
        ],
    );
    for flags in [
        "nightly -am ALL",
        "nightly -am -1",
        "nightly --am",
        "-containerId container_1767225600000_0001_01_000001",
    ] {
        let master = logs(flags);
        assert!(
            master.contains("nightly-master says 20") && !master.contains("map-3"),
            "{flags}: {master}"
        );
    }
    assert_eq!(
        logs("broken --tail 2 --raw"),
        "broken-2 says 20\n\x1b[31mred\r\n"
    );
    assert_eq!(
        logs("broken --tail 2 --follow"),
        "[broken-2] broken-2 says 20\n[broken-2] \\u{1b}[31mred\n"
    );
}

#[test]
fn explain_says_which_limit_by_how_much_and_who_holds_it() {
    let text = kyarn(&FROZEN.plane, "explain etl/late").ok();
    assert_has(
        &text,
        &[
            "etl/late has waited in root.etl",
            "The limit at root.etl RESOURCE LIMIT IN USE NEXT POD SHORT BY cpu 4 4 1.5 1.5",
            "1 node: not ready",
            "etl/nightly mira root.etl cpu 4, memory 4Gi",
            "Preemption a maximum is never passed by preempting",
            "What would let it start raise maxResources of root.etl",
        ],
    );
    assert!(!text.contains("report") && !text.contains("Note"), "{text}");
    assert_eq!(
        json(&FROZEN.plane, "explain etl/late")["shortfall"],
        json!({"cpu": "1500m"})
    );
}

#[test]
fn explain_gives_each_failed_attempts_node_cause_and_last_lines() {
    let text = kyarn(&FROZEN.tenant, "explain etl/broken --tail 3").ok();
    let first = "Attempt 1 failed on node-2 with exit status -104 (OutOfMemory) it passed its limit of 1Gi -104 is YARN's";
    assert_has(
        &text,
        &[
            first,
            "137, is that of SIGKILL. No log: pod",
            "Attempt 2 failed on node-1",
            "<b>exit 3</b> | broken-2 says 19 | broken-2 says 20",
        ],
    );
    assert_eq!(
        json(&FROZEN.tenant, "explain etl/broken-2")["application"],
        "etl/broken"
    );
}

#[test]
fn a_tenant_sees_one_namespace_and_is_told_so() {
    let tenant = &FROZEN.tenant;
    assert_has(
        &kyarn(tenant, "explain etl/late").ok(),
        &["etl/nightly", "only in namespace etl"],
    );
    assert_has(
        &kyarn(tenant, "top -n etl").ok(),
        &["Applications in namespace etl: 1 running, 1 waiting"],
    );
    kyarn(tenant, &format!("application -status {REPORT} -n etl")).refused("in namespace etl");
    assert_has(
        &kyarn(tenant, "usage -n etl").stderr,
        &["Only applications in namespace etl are counted"],
    );
}

#[test]
fn top_prints_frames_that_fit_when_it_has_no_terminal() {
    let text = kyarn(&FROZEN.plane, "top").ok();
    assert_has(
        &text,
        &[
            "Applications: 2 running, 1 waiting",
            "etl/nightly mira root.etl RUNNING 3 2 0 4 4Gi 75%",
        ],
    );
    assert_eq!(
        each(
            &json(&FROZEN.plane, "top -queues etl")["applications"],
            "name"
        ),
        ["nightly", "late"]
    );
    let small = kyarn(&FROZEN.plane, "top -rows 9 -cols 30").ok();
    assert!(
        small.lines().count() <= 9 && small.lines().all(|line| line.chars().count() <= 30),
        "{small}"
    );
    assert_eq!(
        kyarn(&FROZEN.plane, "top -delay 1ms --iterations 3")
            .ok()
            .matches("kyarn top")
            .count(),
        3
    );
}

#[test]
fn usage_adds_up_and_its_csv_holds_no_formula() {
    let admin = &FROZEN.plane;
    assert_has(&kyarn(admin, "usage").ok(), &["root.etl 4 150 150 15"]);
    let january = json(
        admin,
        "usage --by application --since 2026-01-01 --until 2026-02-01",
    );
    let seconds = json!({"cpu": 120.0, "memory": 128_849_018_880.0});
    assert_eq!(
        january,
        json!([{"application": "etl/broken", "applications": 1, "resourceSeconds": seconds}])
    );
    let csv = kyarn(admin, "usage --by user,queue -o csv").ok();
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    let users: Vec<_> = rows.iter().map(|row| &row[0]).collect();
    assert_eq!(users, ["<i>sam</i>", "'=cmd|' /C calc'!A0", "mira", "noor"]);
    assert_eq!(
        rows[2],
        vec![
            "mira",
            "root.etl",
            "2",
            "30.000",
            "32212254720.000",
            "15.000"
        ]
    );
}

#[test]
fn no_output_holds_a_control_character_or_a_pods_environment() {
    let commands = [
        "application -status etl/broken",
        "explain etl/broken",
        "container -list etl/broken",
    ];
    let commands = commands
        .iter()
        .chain(&["application -list -A -appStates ALL"]);
    let formats = commands.flat_map(|command| {
        ["text", "json", "yaml"].map(|format| format!("{command} -o {format}"))
    });
    for line in formats.chain(["logs etl/broken".into()]) {
        let text = kyarn(&FROZEN.plane, &line).ok();
        assert!(
            !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')),
            "{line}: {text:?}"
        );
        assert!(!text.contains(SECRET), "{line}: {text}");
    }
    assert_has(
        &kyarn(&FROZEN.plane, "explain etl/broken").ok(),
        &[r"\u{1b}[2J"],
    );
    let diagnostics = &FROZEN.plane.get("yapp", "etl/broken")["status"]["diagnostics"];
    assert_eq!(
        &json(&FROZEN.plane, "explain etl/broken")["diagnostics"],
        diagnostics
    );
}

#[test]
fn kubectl_runs_it_as_a_plugin() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(
        env!("CARGO_BIN_EXE_kyarn"),
        folder.path().join("kubectl-kyarn"),
    )
    .unwrap();
    let kubectl = |line: &str| {
        run(FROZEN
            .tenant
            .command(crate::support::tool("kubectl"))
            .env("PATH", folder.path())
            .args(line.split(' ')))
        .ok()
    };
    assert_has(&kubectl("kyarn -n etl application -list"), &[NIGHTLY]);
    assert_has(
        &kubectl("kyarn explain --help"),
        &["Usage: kubectl kyarn explain"],
    );
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"source <("$0" completion bash); COMP_WORDS=(kyarn "$@"); COMP_CWORD=$#
        _kyarn kyarn "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    let complete = |words: &[&str]| {
        run(Command::new("bash")
            .args(["-c", script, env!("CARGO_BIN_EXE_kyarn")])
            .args(words))
        .ok()
    };
    assert_eq!(complete(&["expl"]), "explain\n");
    assert_eq!(complete(&["application", "--ki"]), "--kill\n");
}
