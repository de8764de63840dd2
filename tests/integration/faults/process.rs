//! How the process starts, and how it shows that it is unwell.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use super::work::{Killed, Work, master};
use crate::support::{ControlPlane, Outcome, free_address, http_get, project_path};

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

/// The loop is made to hang on printing a summary, by a standard output that is full.
#[test]
fn the_liveness_probe_notices_a_stuck_loop() {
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
        .stdout(OwnedFd::from(output))
        .stderr(Stdio::null());
    let _operator = Killed::spawn(&plane, &mut command);
    let health = || http_get(address, "/healthz").map(|(code, _)| code);
    plane.eventually("it is alive", || health() == Some(200));

    plane.submit("default/brief", &master(1, "0s"));
    plane.succeeds("default/brief");
    plane.eventually("the probe fails", || health() == Some(503));
    drop(reader);
    plane.eventually("the probe passes again", || health() == Some(200));
}
