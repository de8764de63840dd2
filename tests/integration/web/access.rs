//! Who gets an answer, and what is in it.

use http::Method;
use serde_json::{Value, json};

use super::harness::{Reply, Server};
use crate::cli::stage::{FROZEN, NIGHTLY, REPORT};
use crate::support::ControlPlane;

const APPS: &str = "/ws/v1/cluster/apps";
const KILL: &str = r#"{"state": "KILLED"}"#;

/// The header of a new service account in the namespace `default`, which may view applications in `namespace`.
fn viewer(name: &str, namespace: &str) -> String {
    let account = FROZEN.plane.service_account("default", name);
    FROZEN.plane.grant(
        &format!("system:serviceaccount:default:{name}"),
        "kyarn-view",
        Some(namespace),
    );
    let path = format!("/apis/kyarn.io/v1alpha1/namespaces/{namespace}/applications");
    FROZEN.plane.eventually("the grant holds", || {
        account.request(Method::GET, &path, &Value::Null).is_ok()
    });
    format!("Authorization: Bearer {}", account.token.unwrap())
}

fn names(reply: &Reply) -> Vec<String> {
    let apps = reply.json()["apps"]["app"].take();
    apps.as_array()
        .unwrap_or_else(|| panic!("{reply:?}"))
        .iter()
        .map(|app| app["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn on_loopback_other_hosts_and_origins_are_refused() {
    let server = Server::start(&FROZEN.plane, &[]);
    let own_origin = format!("Origin: {}", server.url());
    for header in [
        "Host: localhost:8088",
        "Host: [::1]:8088",
        "Host: 127.0.0.1",
        &own_origin,
    ] {
        assert_eq!(server.get(APPS, &[header]).status, 200, "{header}");
    }
    let hosts = [
        "Host: site.example",
        "Host: localhost.site.example",
        "Host: 127.0.0.1.site.example:8088",
        "Host: ",
    ];
    for header in hosts.into_iter().chain([
        "Origin: http://site.example",
        "Origin: null",
        "Origin: http://127.0.0.1:1",
    ]) {
        assert_eq!(
            server.get("/cluster/apps", &[header]).status,
            403,
            "{header}"
        );
        assert_eq!(
            server
                .send("PUT", &format!("{APPS}/{NIGHTLY}/state"), &[header], KILL)
                .status,
            403,
            "{header}"
        );
    }
    assert_eq!(
        FROZEN.plane.get("yapp", "etl/nightly")["spec"]["kill"],
        Value::Null
    );
    assert!(
        server
            .get("/cluster/apps", &[])
            .head
            .contains("content-security-policy: default-src 'none'")
    );
}

#[test]
fn without_a_good_token_every_route_that_holds_data_is_refused() {
    // The server's own credentials are the admin's client or token, and must not stand in for a caller's.
    let server = Server::start(&FROZEN.plane, &["--require-token"]);
    let is_public =
        |path: &str| ["/healthz", "/logout"].contains(&path) || path.starts_with("/assets/");
    for route in kyarn::web::route_names() {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path
            .replace("{id}", NIGHTLY)
            .replace("{namespace}", "etl")
            .replace("{state}", "RUNNING")
            .replace("{name}", "nightly");
        for headers in [
            &[][..],
            &["Authorization: Bearer wrong"],
            &["Authorization: Bearer "],
            &["Cookie: kyarn-token=x"],
        ] {
            let reply = server.send(
                method,
                &path,
                headers,
                if path == "/login" {
                    "token=wrong"
                } else {
                    KILL
                },
            );
            assert_eq!(
                reply.status == 401,
                !is_public(&path) && route != "GET /login",
                "{route} with {headers:?}: {reply:?}"
            );
        }
    }
}

#[test]
fn the_login_cookie_carries_the_token_and_is_kept_from_scripts_and_other_sites() {
    FROZEN.plane.service_account("etl", "browser");
    let token = FROZEN
        .plane
        .kubectl(&["create", "token", "browser", "-n", "etl"])
        .ok();
    let server = Server::start(&FROZEN.plane, &["--require-token"]);
    let terms = |path: &str, scheme: &str| {
        let origin = format!("Origin: {scheme}://{}", server.address);
        let reply = server.send("POST", path, &[&origin], &format!("token={}", token.trim()));
        let cookie = reply
            .head
            .lines()
            .find_map(|line| line.strip_prefix("set-cookie: "));
        cookie
            .unwrap()
            .split("; ")
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let plain = terms("/login", "http");
    assert_eq!(plain[1..], ["HttpOnly", "SameSite=Strict", "Path=/"]);
    assert!(terms("/login", "https").contains(&"Secure".into()));
    let cookies = format!("Cookie: theme=dark; {}", plain[0]);
    assert_eq!(server.get("/ws/v1/cluster/info", &[&cookies]).status, 200);
    let removal = terms("/logout", "http");
    assert!(
        removal[0] == "kyarn-token="
            && removal.contains(&"Max-Age=0".into())
            && removal.contains(&"Path=/".into())
    );
}

#[test]
fn a_token_sees_and_changes_only_what_it_may() {
    // A client certificate goes with the connection, so it is the credential most easily lent by mistake.
    let powerful = FROZEN.plane.user("powerful", &["system:masters"]);
    let server = Server::start(&powerful, &["--require-token"]);
    let (etl, bi) = (viewer("etl-viewer", "etl"), viewer("bi-viewer", "bi"));
    assert_eq!(
        names(&server.get(APPS, &[&etl])),
        ["done", "broken", "late", "nightly"]
    );
    assert_eq!(names(&server.get(APPS, &[&bi])), ["report"]);
    assert_eq!(server.get(&format!("{APPS}/{REPORT}"), &[&etl]).status, 404);
    assert_eq!(server.get("/cluster/apps/bi/report", &[&etl]).status, 403);
    assert_eq!(server.get("/ws/v1/cluster/nodes", &[&etl]).status, 403);
    assert_eq!(
        server
            .send("PUT", &format!("{APPS}/{NIGHTLY}/state"), &[&etl], KILL)
            .status,
        403
    );
    assert_eq!(
        FROZEN.plane.get("yapp", "etl/nightly")["spec"]["kill"],
        Value::Null
    );

    let metrics = &server.get("/ws/v1/cluster/metrics", &[&bi]).json()["clusterMetrics"];
    assert_eq!(
        (&metrics["appsSubmitted"], &metrics["totalNodes"]),
        (&json!(1), &Value::Null)
    );
    assert!(
        server
            .get("/cluster/apps", &[&etl])
            .body
            .contains("only in namespace etl")
    );
    let page = server.get("/cluster/apps/etl/nightly", &[&etl]).body;
    assert!(
        page.contains("may not list pods") && !page.contains("nightly-map-3"),
        "{page}"
    );
}

#[test]
fn a_revoked_token_stops_working_though_its_watch_is_open() {
    let server = Server::start(&FROZEN.plane, &["--require-token"]);
    let header = viewer("leaver", "bi");
    assert_eq!(server.get(APPS, &[&header]).status, 200);
    FROZEN.plane.delete("serviceaccount", "default/leaver");
    FROZEN.plane.eventually("the token is refused", || {
        server.get(APPS, &[&header]).status == 401
    });
}

#[test]
fn a_lost_cluster_is_reported_and_not_shown_stale() {
    let plane = ControlPlane::builder()
        .without_kubelet()
        .without_audit()
        .start();
    let server = Server::start(&plane, &[]);
    assert_eq!(server.get(APPS, &[]).status, 200);
    plane.script("halt", &["apiserver"]);
    let is_reported =
        |reply: Reply| reply.status == 503 && reply.body.contains("cannot reach the cluster");
    assert!(
        crate::support::poll(crate::support::PATIENCE, || is_reported(
            server.get(APPS, &[])
        )
        .then_some(()))
        .is_some()
    );
    assert_eq!(server.get("/healthz", &[]).status, 200);
    plane.script("resume", &["apiserver"]);
    plane.eventually("it serves again", || server.get(APPS, &[]).status == 200);
}
