//! The commands that change things, answered by the real operator.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use super::stage::{LIVE, template};
use super::{assert_has, each, json, kyarn};
use crate::support::{Ending, Outcome, User, project_path};

#[test]
fn an_application_is_moved_changed_and_killed() {
    let admin = &LIVE.plane;
    LIVE.queue("from", json!({}));
    LIVE.queue("to", json!({}));
    let id = LIVE.run("steer", "job", "from");
    let field = |pointer: &str| {
        admin
            .get("yapp", "steer/job")
            .pointer(pointer)
            .cloned()
            .unwrap_or_default()
    };

    assert_eq!(
        kyarn(admin, &format!("application -movetoqueue {id} -queue to")).ok(),
        "steer/job is now in root.to\n"
    );
    assert_eq!(field("/status/queue"), "root.to");
    kyarn(
        admin,
        &format!("application -appId {id} -changeQueue root.from"),
    )
    .ok();
    assert_eq!(field("/status/queue"), "root.from");
    kyarn(
        admin,
        &format!("application -appId {id} -changeQueue nowhere"),
    )
    .refused("cannot move steer/job to root.nowhere");
    assert_eq!(
        field("/spec/queue"),
        "root.from",
        "a refused move is taken back"
    );

    kyarn(
        admin,
        &format!("application -appId {id} -updatePriority -5"),
    )
    .ok();
    assert_eq!(field("/spec/priority"), -5);
    let before = jiff::Timestamp::now();
    assert_has(
        &kyarn(
            admin,
            &format!("application -appId {id} -updateLifetime 3600"),
        )
        .ok(),
        &["now expires at 2"],
    );
    let expiry: jiff::Timestamp = field("/status/expiryTime")
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!(
        (3600..3700).contains(&expiry.duration_since(before).as_secs()),
        "{before} {expiry}"
    );

    let both = kyarn(admin, &format!("application -kill steer/missing {id}"));
    assert_eq!(
        (both.stdout.as_str(), field("/status/state")),
        ("Killed steer/job\n", json!("KILLED"))
    );
    both.refused("no application missing");
    assert_has(
        &kyarn(admin, &format!("application -kill {id}")).ok(),
        &["already ended as KILLED"],
    );
}

/// Runs `submit --wait`, and ends each pod in the namespace as soon as it runs.
fn submit_and_wait(user: &User, namespace: &str, flags: &str, ending: Ending) -> Outcome {
    std::thread::scope(|scope| {
        let submit = scope.spawn(|| {
            kyarn(
                user,
                &format!("submit -n {namespace} --image job --wait {flags}"),
            )
        });
        LIVE.plane.eventually("the command ends", || {
            let pods = LIVE.plane.list("pod", "");
            for pod in pods.iter().filter(|pod| {
                pod["metadata"]["namespace"] == namespace && pod["status"]["phase"] == "Running"
            }) {
                LIVE.plane.end_pod(
                    &format!("{namespace}/{}", pod["metadata"]["name"].as_str().unwrap()),
                    ending,
                );
            }
            submit.is_finished()
        });
        submit.join().unwrap()
    })
}

#[test]
fn submit_runs_as_the_user_shows_logs_and_exits_by_the_final_status() {
    LIVE.queue("adhoc", json!({}));
    LIVE.plane.namespace("submit");
    let user = LIVE.plane.editor("noor", &["bi"], "submit");

    let good = submit_and_wait(
        &user,
        "submit",
        "--queue adhoc --name good --workers 2 -- count -v",
        Ending::Exit(0),
    );
    assert_has(&good.stderr, &["is FINISHED in root.adhoc", "2 succeeded"]);
    assert_eq!(good.ok().matches("says 20").count(), 2);
    let spec = &LIVE.plane.get("yapp", "submit/good")["spec"];
    assert_eq!(
        (&spec["user"], &spec["groups"][0]),
        (&json!("noor"), &json!("bi"))
    );
    assert_eq!(
        spec["workers"][0]["template"]["spec"]["containers"][0]["command"],
        json!(["count", "-v"])
    );

    let bad = submit_and_wait(
        &user,
        "submit",
        "--queue adhoc --max-attempts 1",
        Ending::Exit(3),
    );
    assert_eq!(bad.code, Some(1));
    bad.refused("Attempt 1 failed on node-1 with exit status 3");
}

#[test]
fn submit_tells_at_once_of_a_refusal() {
    LIVE.queue("closed", json!({"state": "Stopped"}));
    LIVE.plane.namespace("refused");
    let outcome = submit_and_wait(&LIVE.plane, "refused", "--queue closed", Ending::Exit(0));
    assert_has(&outcome.refused("root.closed"), &["failed"]);
    let manifest = kyarn(
        &LIVE.plane,
        "submit -n refused --image job --name dry --dry-run --resource a.io/gpu=1",
    )
    .ok();
    assert_eq!(LIVE.plane.get("yapp", "refused/dry"), Value::Null);
    LIVE.plane.apply(&manifest);
}

#[test]
fn explain_names_the_masters_that_fill_the_am_share() {
    LIVE.queue("narrow", json!({"maxResources": {"cpu": 3}}));
    LIVE.run("masters", "first", "narrow");
    let submitted = kyarn(
        &LIVE.plane,
        "submit -n masters --queue narrow --image job --name second",
    )
    .ok();
    assert_eq!(submitted, "masters/second\n");
    LIVE.plane.wait_for(
        "yapp",
        "masters/second",
        "/status/waiting/reason",
        "AMShareExceeded",
    );
    let explanation = json(&LIVE.plane, "explain masters/second");
    assert_eq!(explanation["shortfall"], json!({"cpu": "500m"}));
    let holder = &explanation["holders"]["applications"][0];
    assert_eq!(
        (&holder["name"], &holder["allocated"]),
        (&json!("first"), &json!({"cpu": "1"}))
    );
}

#[test]
fn pods_shaped_like_sparks_are_one_application_that_can_be_read_and_killed() {
    let admin = &LIVE.plane;
    LIVE.queue("spark", json!({}));
    admin.namespace("spark");
    let create = |name: &str, role: &str, owners: Value| {
        let mut pod = template(&json!({"cpu": 1}));
        let labels =
            json!({"spark-app-selector": "spark-1", "spark-role": role, "kyarn.io/queue": "spark"});
        pod["metadata"] = json!({"namespace": "spark", "name": name, "labels": labels, "ownerReferences": owners});
        pod["spec"]["schedulerName"] = "kyarn".into();
        admin.create("pod", &pod);
        admin.wait_for("pod", &format!("spark/{name}"), "/status/phase", "Running")
    };
    let driver = create("pi-driver", "driver", json!([]));
    let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": "pi-driver", "uid": driver["metadata"]["uid"]});
    create("pi-exec-1", "executor", json!([owner]));

    let listed = admin.until("its record runs", || {
        json(
            admin,
            "application -list -n spark -appTypes SPARK -appStates RUNNING",
        )
        .get(0)
        .cloned()
    });
    let id = listed["applicationId"].as_str().unwrap();
    let containers = json(admin, &format!("container -list {id}"));
    assert_eq!(each(&containers, "pod"), ["pi-driver", "pi-exec-1"]);
    assert!(
        each(&containers, "containerId")[0].ends_with("_01_000001"),
        "{containers}"
    );
    let log = kyarn(admin, &format!("logs -applicationId {id} -am 1")).ok();
    assert!(
        log.contains("pi-driver says") && !log.contains("pi-exec-1"),
        "{log}"
    );
    assert_has(
        &kyarn(admin, &format!("application -kill {id}")).ok(),
        &["Killed spark/pi-"],
    );
}

#[test]
fn top_is_live_on_a_terminal_and_gives_it_back() {
    LIVE.queue("watched", json!({}));
    let mut terminal = LIVE.plane.command("python3");
    terminal
        .arg(project_path("tests/integration/cli/terminal.py"))
        .arg(env!("CARGO_BIN_EXE_kyarn"));
    terminal
        .args(["top", "-delay", "100ms", "-queues", "watched"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut terminal = terminal.spawn().unwrap();
    let (mut screen, mut seen) = (terminal.stdout.take().unwrap(), Vec::new());
    let mut read_until = |text: &str| {
        while !String::from_utf8_lossy(&seen).contains(text) {
            let mut chunk = [0; 4096];
            let length = screen.read(&mut chunk).unwrap();
            assert!(
                length > 0,
                "{text:?} never came: {}",
                String::from_utf8_lossy(&seen)
            );
            seen.extend(&chunk[..length]);
        }
        seen.clear();
    };
    read_until("0 running");
    LIVE.run("top", "newcomer", "watched");
    read_until("top/newcomer");
    drop(terminal.stdin.take());
    read_until("\x1b[?1049l");
    assert!(terminal.wait().unwrap().success());
}
