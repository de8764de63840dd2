//! Many applications.

use std::time::{Duration, Instant};

use serde_json::json;

use super::harness::{Server, python};
use crate::cli::stage::store;
use crate::support::ControlPlane;

const WRITERS: usize = 8;

/// Applications `job-0` and up, of which one in ten runs and the rest have ended.
fn cluster_with(count: usize) -> ControlPlane {
    let plane = ControlPlane::builder()
        .without_kubelet()
        .without_audit()
        .start();
    let application = |number: usize| {
        let state = if number.is_multiple_of(10) {
            "RUNNING"
        } else {
            "FINISHED"
        };
        json!({
            "kind": "Application",
            "metadata": {"namespace": "default", "name": format!("job-{number}")},
            "spec": {"user": format!("user-{}", number % 40)},
            "status": {
                "state": state,
                "applicationId": format!("application_1767225600000_{:04}", number + 1),
                "queue": format!("root.team-{}", number % 20),
                "resourceSeconds": {"cpu": number, "memory": number << 30},
                "attempts": [{"number": 1, "pod": format!("job-{number}-master"), "node": "node-1"}],
            },
        })
    };
    std::thread::scope(|scope| {
        for first in 0..WRITERS {
            let plane = &plane;
            scope.spawn(move || {
                for number in (first..count).step_by(WRITERS) {
                    store(plane, application(number));
                }
            });
        }
    });
    plane
}

#[test]
fn chromium_pages_through_a_long_list() {
    let plane = cluster_with(120);
    python("browser.py", &["pages", &Server::start(&plane, &[]).url()]);
}

fn median(mut act: impl FnMut()) -> Duration {
    let mut times = [(); 9].map(|()| {
        let start = Instant::now();
        act();
        start.elapsed()
    });
    times.sort();
    times[4]
}

/// It checks that nothing is lost, and prints times without judging them.
#[test]
#[ignore = "takes minutes"]
fn long_ten_thousand_applications() {
    let plane = cluster_with(10_000);
    let start = Instant::now();
    let server = Server::start(&plane, &[]);
    println!("start of kyarn serve: {:?}", start.elapsed());
    assert_eq!(
        server.get("/ws/v1/cluster/apps", &[]).json()["apps"]["app"]
            .as_array()
            .unwrap()
            .len(),
        10_000
    );
    for path in [
        "/cluster/apps",
        "/cluster/apps?search=user-7&sort=name&page=3",
        "/cluster/apps/default/job-9000",
        "/ws/v1/cluster/apps?states=RUNNING",
        "/ws/v1/cluster/apps",
    ] {
        let time = median(|| assert_eq!(server.get(path, &[]).status, 200));
        println!(
            "{path}: {time:?}, {} kB",
            server.get(path, &[]).body.len() / 1000
        );
    }
    let memory = std::fs::read_to_string(format!("/proc/{}/status", server.process.id()))
        .unwrap_or_default();
    println!(
        "{}",
        memory
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap_or("peak memory is not known here")
    );

    assert_eq!(
        plane
            .kyarn(&["application", "-list", "-appStates", "ALL"])
            .ok()
            .lines()
            .count(),
        10_001
    );
}
