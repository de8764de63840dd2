//! How the process starts, and how it shows that it is unwell.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use super::work::{Killed, Work, master};
use crate::support::{ControlPlane, Outcome, PATIENCE, free_address, http_get, project_path};

#[track_caller]
fn assert_one_line(outcome: Outcome, cause: &str) {
    assert_eq!(outcome.code, Some(1), "{outcome:?}");
    assert_eq!(outcome.refused(cause).lines().count(), 1);
}

#[test]
fn what_keeps_it_from_starting_is_said_in_one_line() {
    let plane = ControlPlane::builder()
        .without_kyarn()
        .without_kubelet()
        .start();
    assert_one_line(plane.kyarn(&["operator"]), "install the CRDs");
    plane
        .kubectl(&[
            "create",
            "--filename",
            project_path("crds").to_str().unwrap(),
        ])
        .ok();
    assert_one_line(
        plane.user("mira", &[]).kyarn(&["operator"]),
        "missing rights",
    );
    assert_one_line(
        plane.kyarn(&["operator", "--lease-namespace=nowhere"]),
        r#"namespaces "nowhere" not found"#,
    );
    assert_one_line(
        plane.kyarn(&["operator", "--context=other"]),
        "cannot load a kubeconfig",
    );
    assert_eq!(
        plane.kyarn(&["operator", "--lease-duration=1s"]).code,
        Some(2)
    );
    plane.script("halt", &["apiserver"]);
    assert_one_line(
        plane.kyarn(&["operator"]),
        &format!("cannot reach the cluster at {}", plane.server()),
    );
}

#[test]
fn output_that_nobody_reads_stops_no_scheduling() {
    let plane = ControlPlane::start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    let (mut output, reader) = UnixStream::pair().unwrap();
    output.set_nonblocking(true).unwrap();
    while output.write(&[b'\n'; 1024]).is_ok() {}
    output.set_nonblocking(false).unwrap();

    let address = free_address();
    let mut command = plane.command(env!("CARGO_BIN_EXE_kyarn"));
    command
        .args(["operator", "--listen", &address.to_string()])
        .stderr(OwnedFd::from(output.try_clone().unwrap()))
        .stdout(OwnedFd::from(output));
    let _operator = Killed::spawn(&plane, &mut command);
    for name in ["default/first", "default/second"] {
        plane.submit(name, &master(1, "0s"));
        plane.succeeds(name);
    }
    assert_eq!(http_get(address, "/healthz").unwrap().0, 200);

    reader.set_read_timeout(Some(PATIENCE)).unwrap();
    let lines = BufReader::new(reader).lines().map(Result::unwrap);
    let summaries = lines.filter_map(|line| serde_json::from_str::<serde_json::Value>(&line).ok());
    let names: Vec<_> = summaries.take(2).map(|mut it| it["name"].take()).collect();
    assert_eq!(names, ["first", "second"]);
}
