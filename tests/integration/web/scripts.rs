//! What scripts and bookmarks from YARN ask for, beyond what `cli::like_yarn` compares.

use serde_json::json;

use super::harness::Server;
use crate::cli::stage::{FROZEN, LIVE, template};

#[test]
fn states_in_addresses_are_read_as_yarn_reads_them() {
    let server = Server::start(&FROZEN.plane, &[]);
    for path in [
        "/RUNNING",
        "/running",
        "?state=running",
        "?state=Running&queue=&user=",
    ] {
        let page = server.get(&format!("/cluster/apps{path}"), &[]);
        assert!(
            page.status == 200 && page.body.contains(">nightly<") && !page.body.contains(">late<"),
            "{path}: {page:?}"
        );
    }
    assert!(server.get("/cluster/apps/ALL", &[]).body.contains(">late<"));
    for path in ["/asleep", "?state=asleep"] {
        let page = server.get(&format!("/cluster/apps{path}"), &[]).body;
        assert!(
            page.contains("is not an application state; use ALL"),
            "{page}"
        );
    }
}

#[test]
fn xml_is_for_those_who_prefer_it_and_stays_well_formed() {
    let server = Server::start(&FROZEN.plane, &[]);
    let get = |path: &str, accept: &str| {
        server.get(
            &format!("/ws/v1/cluster/{path}"),
            &[&format!("Accept: {accept}")],
        )
    };
    for accept in [
        "*/*",
        "application/xml, application/json",
        "application/xml;q=0.5, */*",
        "text/html, *; q=.2, */*; q=.2",
    ] {
        assert!(get("apps", accept).json()["apps"].is_object(), "{accept}");
    }
    for (path, text) in [
        ("apps", r"<script>alert(1)</script> \u{1b}[2J"),
        ("apps/x", "Invalid ApplicationId"),
    ] {
        let body = get(path, "text/html,application/xml;q=0.9,*/*;q=0.8").body;
        let document = roxmltree::Document::parse(&body).unwrap();
        assert!(
            document
                .descendants()
                .any(|it| it.text().is_some_and(|it| it.contains(text))),
            "{body}"
        );
    }
}

#[test]
fn spark_is_found_by_its_own_name_and_its_queues_last_part_and_killed_in_xml() {
    LIVE.queue("scripts.pi", json!({}));
    LIVE.plane.namespace("scripts");
    let mut pod = template(&json!({"cpu": 1}));
    let labels = json!({"spark-app-selector": "spark-2", "spark-role": "driver", "kyarn.io/queue": "scripts.pi"});
    pod["metadata"] = json!({"namespace": "scripts", "name": "pythonpi-0123456789abcdef-driver", "labels": labels});
    pod["spec"]["schedulerName"] = "kyarn".into();
    LIVE.plane.create("pod", &pod);
    let server = Server::start(&LIVE.plane, &[]);
    let find = |query: &str| {
        server
            .get(&format!("/ws/v1/cluster/apps?{query}"), &[])
            .json()["apps"]["app"][0]["id"]
            .as_str()
            .map(String::from)
    };
    let id = LIVE.plane.until("it is listed", || {
        find("name=PythonPi&queue=pi&state=RUNNING")
    });
    assert_eq!(
        [find("name=Python"), find("name=PythonPi&queue=p")],
        [None, None]
    );
    let (path, body) = (
        format!("/ws/v1/cluster/apps/{id}/state"),
        "<appstate><state>KILLED</state></appstate>",
    );
    let reply = server.send("PUT", &path, &["Accept: application/xml"], body);
    assert!(
        reply.status == 202
            && reply
                .body
                .ends_with("<appstate><state>RUNNING</state></appstate>"),
        "{reply:?}"
    );
    LIVE.plane.eventually("it is killed", || {
        find("name=PythonPi&state=KILLED").is_some()
    });
}
