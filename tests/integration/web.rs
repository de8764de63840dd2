//! `kyarn serve`, against a real API server, with real Chromium and YARN's own Python client.

mod access;
mod capacity;
pub mod harness;
mod newcomer;
mod scale;
mod scripts;
mod tls;

use serde_json::json;

use self::harness::{Server, python};
use crate::cli::stage::{FROZEN, LIVE, NIGHTLY, SECRET};

#[test]
fn yarn_api_client_reads_the_cluster() {
    python(
        "yarn_client.py",
        &["reads", &Server::start(&FROZEN.plane, &[]).url()],
    );
}

#[test]
fn yarn_api_client_moves_changes_and_kills() {
    LIVE.queue("rest-from", json!({}));
    LIVE.queue("rest-to", json!({}));
    let id = LIVE.run("rest", "job", "rest-from");
    python(
        "yarn_client.py",
        &["steers", &Server::start(&LIVE.plane, &[]).url(), &id],
    );
    let stored = LIVE.plane.get("yapp", "rest/job");
    assert_eq!(
        (&stored["status"]["queue"], &stored["spec"]["priority"]),
        (&json!("root.rest-to"), &json!(7))
    );
}

#[test]
fn chromium_shows_the_pages_and_markup_stays_text() {
    python(
        "browser.py",
        &["reads", &Server::start(&FROZEN.plane, &[]).url()],
    );
}

#[test]
fn chromium_logs_in_sees_changes_and_kills() {
    LIVE.queue("browser", json!({}));
    let id = LIVE.run("browser", "clicked", "browser");
    let account = LIVE.plane.service_account("browser", "person");
    LIVE.plane.grant(
        "system:serviceaccount:browser:person",
        "kyarn-admin",
        Some("browser"),
    );
    let server = Server::start(&LIVE.plane, &["--require-token"]);
    python(
        "browser.py",
        &[
            "steers",
            &server.url(),
            account.token.as_deref().unwrap(),
            &id,
        ],
    );
    assert_eq!(
        LIVE.plane.get("yapp", "browser/clicked")["status"]["state"],
        "KILLED"
    );
}

#[test]
fn no_route_shows_a_pods_environment() {
    let server = Server::start(&FROZEN.plane, &[]);
    let routes = kyarn::web::route_names();
    for route in routes
        .iter()
        .filter_map(|route| route.strip_prefix("GET "))
        .filter(|path| *path != "/")
    {
        for (name, id) in [
            ("nightly", NIGHTLY),
            ("broken", "application_1767225600000_0003"),
        ] {
            let path = route
                .replace("nodes/{id}", "nodes/node-1")
                .replace("{state}", "RUNNING")
                .replace("{id}", id);
            let reply = server.get(
                &path.replace("{namespace}", "etl").replace("{name}", name),
                &[],
            );
            // One only adds the last slash, and the other has no token to ask for.
            let status = match route {
                "/proxy/{id}" => 307,
                "/login" => 303,
                _ => 200,
            };
            assert_eq!(reply.status, status, "{path}: {}", reply.body);
            assert!(!reply.body.contains(SECRET), "{path}: {}", reply.body);
        }
    }
}

#[test]
fn errors_have_yarns_shape() {
    let server = Server::start(&FROZEN.plane, &[]);
    let (bad, missing) = ((400, "BadRequestException"), (404, "NotFoundException"));
    for (method, path, body, (status, exception)) in [
        ("GET", "apps/application_1_9", "", missing),
        ("GET", "apps/nightly", "", bad),
        ("GET", "apps?states=SLEEPING", "", bad),
        ("GET", "apps?limit=0", "", bad),
        ("GET", "apps?finalStatus=GOOD", "", bad),
        ("GET", "apps?startedTimeBegin=9&startedTimeEnd=1", "", bad),
        ("GET", "nodes?states=SLEEPING", "", bad),
        ("GET", "nodes/node-9:8041", "", missing),
        ("GET", "reservation/list", "", missing),
        (
            "PUT",
            "apps/application_1767225600000_0001/state",
            r#"{"state": "FAILED"}"#,
            bad,
        ),
        (
            "PUT",
            "apps/application_1767225600000_0001/priority",
            r#"{"priority": 1e99}"#,
            bad,
        ),
        (
            "PUT",
            "apps/application_1767225600000_0001/queue",
            "<queue>a</queue>",
            bad,
        ),
        (
            "PUT",
            "apps/application_1767225600000_0001/queue",
            r#"{"queue": "a..b"}"#,
            bad,
        ),
    ] {
        let reply = server.send(method, &format!("/ws/v1/cluster/{path}"), &[], body);
        let error = &reply.json()["RemoteException"];
        assert_eq!(
            (reply.status, error["exception"].as_str()),
            (status, Some(exception)),
            "{path}: {error}"
        );
        assert_eq!(
            error["javaClassName"],
            format!("org.apache.hadoop.yarn.webapp.{exception}")
        );
    }
    assert_eq!(
        server.get("/ws/v1/cluster/apps/?user=nobody", &[]).json(),
        json!({"apps": {}})
    );
}
