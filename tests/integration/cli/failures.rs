//! Whatever goes wrong gives one clear line and a non-zero exit.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::kyarn;
use super::stage::FROZEN;
use crate::support::{ControlPlane, Outcome};

const ONE_OF_EACH: [&str; 11] = [
    "application -list",
    "application -kill a",
    "applicationattempt -list a",
    "container -list a",
    "logs a",
    "explain application_1_1",
    "queue tree",
    "top",
    "usage",
    "submit --image job",
    "serve --listen 127.0.0.1:0",
];

#[track_caller]
fn assert_one_line(outcome: Outcome, reason: &str) {
    assert_eq!(
        (
            outcome.code,
            outcome.stdout.as_str(),
            outcome.stderr.lines().count()
        ),
        (Some(1), "", 1),
        "{outcome:?}"
    );
    outcome.refused(reason);
}

#[test]
fn missing_crds_and_an_unreachable_cluster() {
    let plane = ControlPlane::builder()
        .without_kyarn()
        .without_kubelet()
        .without_audit()
        .start();
    for line in ONE_OF_EACH {
        assert_one_line(kyarn(&plane, line), "CRDs are not in this cluster");
    }
    plane.script("halt", &["apiserver"]);
    for line in ONE_OF_EACH.into_iter().chain(["node -list"]) {
        assert_one_line(
            kyarn(&plane, line),
            &format!("cannot reach the cluster at {}", plane.server()),
        );
    }
    assert_one_line(kyarn(&plane, "top --context elsewhere"), "elsewhere");
    assert_one_line(
        kyarn(&plane, "top --kubeconfig no-such-file"),
        "no-such-file",
    );
}

#[test]
fn following_sits_out_a_restart_of_the_api_server() {
    let plane = ControlPlane::builder()
        .without_kubelet()
        .without_audit()
        .start();
    let mut submit = plane.command(env!("CARGO_BIN_EXE_kyarn"));
    let submit = submit
        .args(["submit", "--image=job", "--name=long", "--wait"])
        .stderr(Stdio::piped());
    let mut submit = submit.spawn().unwrap();
    let mut said = BufReader::new(submit.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(said.any(|line| line.contains("is NEW")));
    plane.script("halt", &["apiserver"]);
    assert!(said.any(|line| line.contains("Trying again")));
    plane.script("resume", &["apiserver"]);
    plane.patch_status(
        "yapp",
        "default/long",
        &json!({"state": "FINISHED", "finalStatus": "SUCCEEDED"}),
    );
    assert!(
        submit.wait().unwrap().success(),
        "{:?}",
        said.collect::<Vec<_>>()
    );
}

#[test]
fn missing_rights() {
    let stranger = FROZEN.plane.user("stranger", &[]);
    for line in ONE_OF_EACH
        .into_iter()
        .filter(|line| *line != "queue tree")
        .chain(["node -list"])
    {
        assert_one_line(kyarn(&stranger, line), "may not");
    }
    assert_one_line(
        kyarn(&FROZEN.tenant, "application -list -A"),
        "may not list applications across the cluster",
    );
}

#[test]
fn unknown_names_and_ids() {
    for (line, reason) in [
        (
            "application -status application_1_9",
            "there is no application application_1_0009 in any namespace",
        ),
        (
            "application -status application_1_x",
            "neither a name nor an id",
        ),
        (
            "application -status nightly",
            "no application nightly in namespace default; use -n",
        ),
        (
            "application -status etl/../../nodes",
            "there is no application",
        ),
        (
            "application -appId etl/done -updatePriority 1",
            "it is already FINISHED",
        ),
        (
            "applicationattempt -status appattempt_1767225600000_0001_000007",
            "no record of an attempt 7",
        ),
        (
            "container -status container_1767225600000_0001_01_000009",
            "has no container",
        ),
        ("logs etl/late", "none has started"),
        (
            "queue -status elt",
            "there is no queue root.elt; did you mean root.etl?",
        ),
        ("queue tree --partition ssd", "there is no partition ssd"),
        (
            "node -status not-for-batch",
            "there is no node not-for-batch",
        ),
    ] {
        assert_one_line(kyarn(&FROZEN.plane, line), reason);
    }
}

#[test]
fn bad_usage_exits_with_2() {
    for (line, reason) in [
        ("application", "--list"),
        ("application -lsit", "--list"),
        (
            "application -list -appStates RUNING",
            "is not an application state",
        ),
        ("application -list -updatePriority 1", "cannot be used with"),
        ("application -movetoqueue a", "--queue"),
        ("application -appId a", "--change-queue"),
        (
            "application -appId a -updateLifetime soon",
            "is not a duration",
        ),
        ("application -list -n a/b", "lower-case"),
        ("submit --image job --memory 16GB", "is not a quantity"),
        ("usage --since yesterday", "2026-01-31"),
    ] {
        let outcome = kyarn(&FROZEN.plane, line);
        assert_eq!(outcome.code, Some(2), "{outcome:?}");
        outcome.refused(reason);
    }
}

#[test]
fn a_period_that_ends_before_it_begins_is_refused() {
    for line in [
        "usage --since 2027-01-01 --until 2026-01-01",
        "simulate /dev/null --replay-since 2027-01-01 --replay-until 2026-01-01",
    ] {
        assert_one_line(kyarn(&FROZEN.plane, line), "before it begins");
    }
}
