//! Deleted applications, as YARN's own clients ask the gateway for them.

use std::process::Command;

use kyarn::hadoop::messages::*;
use kyarn::hadoop::rpc::Auth;
use serde_json::json;

use super::stage::assert_says;
use crate::support::{ControlPlane, History, Speaker, deleted_app, run, tool};

#[test]
fn the_gateway_shows_each_caller_the_deleted_applications_of_their_own_namespace() {
    let builder = ControlPlane::builder()
        .without_audit()
        .for_gateway(&["other"]);
    // The gateway needs no place among the callers.
    let values = json!({"enabled": true, "callers": ["staff"]});
    let plane = builder.value("history", &values).start();
    let mut history = History::of_chart(&plane);
    history.start(&plane);
    let now = jiff::Timestamp::now().as_second();
    let app =
        |number, namespace, start| deleted_app(number, (namespace, "mira", "root.etl"), start, 1);
    // The last is older than its namespace, so it may be an earlier tenant's.
    let apps = [
        app(2, "default", now),
        app(20, "default", now),
        app(3, "other", now),
        app(4, "default", now - 3600),
    ];
    history.hand_over(&plane, &apps);
    let flags = [
        "--auth=simple",
        "--namespace=other",
        "--user-namespace=stranger=other",
    ];
    let gateway = plane.gateway_from(history.client(&plane), &flags);
    let client = |user: &str| Speaker {
        address: gateway.address,
        protocol: CLIENT_PROTOCOL,
        auth: Auth::Simple(user.into()),
    };
    let listed = |user, states: &[YarnApplicationState]| {
        let request = GetApplicationsRequest {
            application_states: states.iter().map(|it| *it as i32).collect(),
            ..Default::default()
        };
        let response: GetApplicationsResponse = client(user).call("getApplications", &request);
        let names = response.applications.iter().map(|it| it.name().to_owned());
        names.collect::<Vec<_>>()
    };
    assert_eq!(listed("mira", &[]), ["job-20", "job-2"]);
    assert_eq!(listed("mira", &[YarnApplicationState::Finished]), ["job-2"]);
    assert_eq!(listed("mira", &[YarnApplicationState::Failed]), ["job-20"]);
    assert_eq!(listed("mira", &[YarnApplicationState::Running]), [""; 0]);
    assert_eq!(listed("stranger", &[]), ["job-3"]);

    let asking = |number| GetApplicationReportRequest {
        application_id: Some(ApplicationId {
            id: Some(number),
            cluster_timestamp: Some(1_767_225_600_000),
        }),
    };
    let attempts: GetApplicationAttemptsResponse =
        client("mira").call("getApplicationAttempts", &asking(2));
    assert_eq!(attempts.application_attempts.len(), 1);
    for (user, number) in [("stranger", 2), ("mira", 3), ("mira", 4)] {
        for method in ["getApplicationReport", "getApplicationAttempts"] {
            assert_says(
                &client(user).refusal(method, &asking(number)),
                &["ApplicationNotFoundException"],
            );
        }
    }

    let site = format!(
        "<configuration><property><name>yarn.resourcemanager.address</name><value>{}</value></property></configuration>",
        gateway.address
    );
    std::fs::write(plane.folder().join("yarn-site.xml"), site).unwrap();
    let mut yarn = Command::new(tool("hadoop").join("bin/yarn"));
    yarn.env("HADOOP_CONF_DIR", plane.folder())
        .env("HADOOP_USER_NAME", "mira");
    yarn.env("HADOOP_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    let status = run(yarn.args(["application", "-status", "application_1767225600000_0002"])).ok();
    assert_says(
        &status,
        &["Application-Name : job-2", "Final-State : SUCCEEDED"],
    );

    history.kill();
    assert_eq!(listed("mira", &[]), [""; 0]);
    assert_says(
        &client("mira").refusal("getApplicationReport", &asking(2)),
        &[
            "ApplicationNotFoundException",
            "the history does not answer",
        ],
    );
}
