//! The history is killed, or is down while things end and are deleted.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use http::Method;
use serde_json::{Value, json};

use super::stage::*;
use crate::faults::proxy::{Fault, Proxy};
use crate::support::{ControlPlane, FAULT, History, OPERATOR_NAMESPACE, Operator, User};
use crate::web::harness::Server;

const APPS: usize = 16;

/// Applications end, expire and are deleted while the history is killed again and again. The operator's own summaries say
/// what it must have.
pub fn survives_kills(plane: &ControlPlane, operator: &Operator, history: &mut History) {
    plane.namespace("churn");
    let seed = fastrand::u64(..);
    eprintln!("the kills have the seed {seed}");
    let mut dice = fastrand::Rng::with_seed(seed);
    let name = |number| format!("churn/app-{number}");
    for number in 0..APPS {
        let mut app = tasks(
            &name(number),
            "batch",
            2,
            json!({"sim.kyarn.io/runs-for": "300ms"}),
        );
        app["spec"]["ttlAfterFinished"] = if number % 2 == 0 { "0s" } else { "1h" }.into();
        plane.create("yapp", &app);
        // The time is the test's input: from before its database is open to well after its lists.
        std::thread::sleep(Duration::from_millis(dice.u64(0..900)));
        history.respawn(plane);
        for ended in plane.list("yapp", "") {
            if ended["spec"]["ttlAfterFinished"] == "1h" && ended["status"]["state"] == "FINISHED" {
                delete(
                    plane,
                    &format!("churn/{}", ended["metadata"]["name"].as_str().unwrap()),
                );
            }
        }
    }
    let summaries = plane.until("all have ended", || {
        let log = operator.log();
        let lines = log
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let ours = lines.filter(|line| line["namespace"] == "churn");
        let all: BTreeMap<_, _> = ours
            .map(|it| (it["name"].as_str().unwrap().to_owned(), it))
            .collect();
        (all.len() == APPS).then_some(all)
    });
    for number in 0..APPS {
        if number % 2 == 0 {
            plane.wait_for("yapp", &name(number), "/metadata", Value::Null);
        }
        delete(plane, &name(number));
    }
    catch_up(plane);
    plane.eventually("no deletion waits", || history.batches(plane) == 0);

    let listed = json(history, plane, "app -list -appStates FINISHED -n churn");
    assert_eq!(listed.as_array().unwrap().len(), APPS, "{listed}");
    let by_app = json(history, plane, "usage -n churn --by application");
    assert_eq!(by_app.as_array().unwrap().len(), APPS);
    for ((name, summary), row) in summaries.iter().zip(by_app.as_array().unwrap()) {
        assert_eq!(row["application"], format!("churn/{name}"));
        assert_eq!(row["applications"], 1);
        assert!(cpu_seconds(summary) > 0.0);
        assert_close(cpu_seconds(row), cpu_seconds(summary));
        let pods = json(history, plane, &format!("container -list churn/{name}"));
        let exits = pods
            .as_array()
            .unwrap()
            .iter()
            .map(|pod| &pod["exitStatus"]);
        assert_eq!(exits.collect::<Vec<_>>(), [0, 0], "{pods}");
    }
    // Those that were left to expire have waited for their logs to be read.
    for number in (0..APPS).step_by(2) {
        let logs = history.kyarn(plane, &format!("logs {}", name(number))).ok();
        assert_eq!(logs.matches(" stops\n").count(), 2, "{logs}");
    }
    // This comes from the sums of days, and not from each application's charges.
    let total = &json(history, plane, "usage -n churn --by namespace")[0];
    assert_eq!(total["applications"], APPS);
    assert_close(
        cpu_seconds(total),
        summaries.values().map(cpu_seconds).sum(),
    );
}

fn run_and_end(plane: &ControlPlane, reference: &str) {
    let mut app = tasks(
        reference,
        "batch",
        1,
        json!({"sim.kyarn.io/runs-for": "100ms"}),
    );
    app["spec"]["ttlAfterFinished"] = "0s".into();
    plane.create("yapp", &app);
    plane.wait_for("yapp", reference, "/status/state", "FINISHED");
}

fn run_endlessly(plane: &ControlPlane, reference: &str) -> String {
    plane.create("yapp", &tasks(reference, "batch", 1, json!({})));
    let app = plane.wait_for("yapp", reference, "/status/state", "RUNNING");
    pods_of(plane, app["metadata"]["name"].as_str().unwrap()).remove(0)
}

#[test]
fn while_it_is_down_work_goes_on_and_records_wait_for_a_bounded_time() {
    let plane = plane("cpu=4,memory=16Gi");
    let mut history = History::of_chart(&plane);
    let first_operator = operator(&plane, "1h");
    run_and_end(&plane, "etl/expired");
    let evicted = run_endlessly(&plane, "etl/deleted");
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": evicted}});
    let path = format!("/api/v1/namespaces/etl/pods/{evicted}/eviction");
    plane.request(Method::POST, &path, &eviction).unwrap();
    plane.wait_for("pod", &format!("etl/{evicted}"), "/metadata", Value::Null);

    // Through the cluster, a tenant gets as far as the Service, which has no pod here.
    let endpoints = json!({"metadata": {"name": "kyarn-history"}});
    let path = "/api/v1/namespaces/kyarn-system/endpoints";
    plane.request(Method::POST, path, &endpoints).unwrap();
    let mira = plane.editor("mira", &[], "etl");
    mira.kyarn(&["usage", "-n", "etl"])
        .refused("no endpoints available for service");
    let live = history.kyarn(&mira, "container -list etl/deleted");
    assert_says(
        &live.stderr,
        &["Deleted pods are left out: cannot ask the history"],
    );
    live.ok();
    history
        .kyarn(&mira, "app -status etl/unknown")
        .refused("cannot ask the history");
    let mut off = history.client(&mira);
    crate::support::run(off.env("KYARN_HISTORY", "off").args(["usage", "-n", "etl"])).ok();
    let server = Server::run(history.client(&plane), &plane, &[]);
    assert_says(
        &server.get("/cluster/apps", &[]).body,
        &["etl/expired", "Deleted applications are left out"],
    );
    assert_says(
        &server.get("/ws/v1/cluster/apps", &[]).head,
        &["warning: 199 kyarn"],
    );
    assert_says(
        &server.get("/cluster/scheduler", &[]).body,
        &["only what the server has seen"],
    );

    delete(&plane, "etl/deleted");
    plane.eventually("deletions wait", || history.batches(&plane) > 0);
    assert!(!plane.get("yapp", "etl/expired").is_null());
    history.start(&plane);
    plane.wait_for("yapp", "etl/expired", "/metadata", Value::Null);
    delete(&plane, "etl/expired");
    assert_says(
        &history.kyarn(&mira, "logs etl/expired").ok(),
        &[" stops\n"],
    );
    let deleted = json(&history, &mira, "app -status etl/deleted");
    assert_eq!(deleted["state"], "KILLED");
    assert!(cpu_seconds(&deleted) > 0.0);
    assert!(each(&json(&history, &mira, "container -list etl/deleted"), "pod").contains(&evicted));
    let logs = format!("logs etl/deleted --container-id {evicted}");
    history
        .kyarn(&mira, &logs)
        .refused("has been deleted, and its log went before the history could read it");

    // A pod that vanishes with no warning leaves its log, since that was followed from the start.
    let pod = run_endlessly(&plane, "etl/forced");
    catch_up(&plane);
    let path = format!("/api/v1/namespaces/etl/pods/{pod}?gracePeriodSeconds=0");
    plane.request(Method::DELETE, &path, &Value::Null).unwrap();
    plane.eventually("its log is kept", || {
        let logs = history.kyarn(&mira, &format!("logs etl/forced --container-id {pod}"));
        logs.stdout
            .contains(&format!("{pod} starts\n{pod} stops\n"))
    });

    // With neither process there to see a deletion, the application ends when the history last saw it.
    catch_up(&plane);
    history.kill();
    drop(first_operator);
    let killed = jiff::Timestamp::now();
    delete(&plane, "etl/forced");
    history.start(&plane);
    let forced = plane.until("it is missed", || {
        let all = json(&history, &mira, "app -list -appStates KILLED -n etl");
        all.as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == "forced")
            .cloned()
    });
    assert!(
        forced["finishTime"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
            < killed
    );
    let server = Server::run(history.client(&plane), &plane, &[]);
    assert_says(
        &server.get("/cluster/apps?search=orce", &[]).body,
        &["etl/forced"],
    );
    let usage = json(&history, &mira, "usage -n etl --by application");
    assert_eq!(
        each(&usage, "application"),
        ["etl/deleted", "etl/expired", "etl/forced"]
    );
    assert_close(cpu_seconds(&usage[0]), cpu_seconds(&deleted));
    assert_close(cpu_seconds(&usage[2]), cpu_seconds(&forced));

    history.kill();
    let impatient = operator(&plane, "2s");
    run_and_end(&plane, "etl/lost");
    plane.wait_for("yapp", "etl/lost", "/metadata", Value::Null);
    plane.eventually("its deletion is given up", || {
        impatient.log().contains("they are lost") && history.batches(&plane) == 0
    });
}

#[test]
fn a_slow_log_holds_up_only_its_own_application_and_a_hung_history_holds_up_nobody() {
    let plane = plane("cpu=8,memory=16Gi");
    let mut history = History::of_chart(&plane);
    history.start(&plane);
    let _operator = operator(&plane, "1h");
    let expiring = |reference: &str, annotations: Value| {
        let mut app = tasks(reference, "batch", 1, annotations);
        app["spec"]["ttlAfterFinished"] = "1s".into();
        plane.create("yapp", &app);
    };
    // Its log has failed five times by its end.
    expiring(
        "etl/refused",
        json!({"sim.kyarn.io/runs-for": "4s", FAULT: "refuses"}),
    );
    expiring(
        "etl/hung",
        json!({"sim.kyarn.io/runs-for": "100ms", FAULT: "hangs"}),
    );
    plane.wait_for("yapp", "etl/hung", "/status/state", "FINISHED");
    expiring("bi/prompt", json!({"sim.kyarn.io/runs-for": "100ms"}));

    let [drained, deleted] = ["etl/drained", "etl/deleted"].map(|it| run_endlessly(&plane, it));
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": drained}});
    let path = format!("/api/v1/namespaces/etl/pods/{drained}/eviction");
    plane.request(Method::POST, &path, &eviction).unwrap();
    delete(&plane, "etl/deleted");
    for (app, pod, why) in [
        ("drained", &drained, "It was evicted, as by kubectl drain"),
        (
            "deleted",
            &deleted,
            "Stopped, since its application was deleted",
        ),
    ] {
        plane.eventually(why, || {
            let listed = history.kyarn(&plane, &format!("container -list etl/{app}"));
            (listed.stdout.lines()).any(|line| line.contains(pod) && line.contains(why))
        });
    }

    plane.until_within(Duration::from_secs(45), "those two have expired", || {
        let is_gone = |app: &&str| plane.get("yapp", app).is_null();
        ["bi/prompt", "etl/refused"]
            .iter()
            .all(is_gone)
            .then_some(())
    });
    assert!(!plane.get("yapp", "etl/hung").is_null());
    for (app, why) in [
        (
            "etl/refused",
            "its node did not let the history read its log",
        ),
        ("etl/hung", "the history is still reading its log"),
    ] {
        delete(&plane, app);
        plane.eventually(why, || {
            (history.kyarn(&plane, &format!("logs {app}")).stderr).contains(why)
        });
    }

    // The server is known to the history by then, and the command is not.
    let server = Server::run(history.client(&plane), &plane, &[]);
    assert_says(&server.get("/cluster/apps", &[]).body, &["bi/prompt"]);
    history.freeze(true);
    let start = Instant::now();
    let (listed, page) = std::thread::scope(|scope| {
        let page = scope.spawn(|| server.get("/cluster/apps", &[]).body);
        (
            history.kyarn(&plane, "app -list -appStates ALL -A"),
            page.join().unwrap(),
        )
    });
    assert!(start.elapsed() < Duration::from_secs(12), "{listed:?}");
    let left_out = "Deleted applications are left out: cannot ask the history: no answer in 3 s";
    assert_says(&listed.stderr, &[left_out]);
    assert_says(&page, &[left_out, "etl/drained"]);
    assert_says(&listed.ok(), &["etl/drained"]);
    history.freeze(false);
    plane.eventually("it answers again", || {
        server.get("/cluster/apps", &[]).body.contains("bi/prompt")
    });

    // One that has restarted has forgotten the server, which says again who it is.
    history.start(&plane);
    assert_says(&server.get("/cluster/apps", &[]).body, &["bi/prompt"]);
}

#[test]
fn a_log_is_not_given_up_while_the_disk_or_the_api_server_is_at_fault() {
    let plane = plane("cpu=4,memory=16Gi");
    let _operator = operator(&plane, "1h");
    let proxy = Proxy::for_account(&plane, "kyarn-history");
    let account = User::from_kubeconfig(&proxy.kubeconfig, None);
    let mut history = History::new(account, OPERATOR_NAMESPACE);
    history.set_log_filter("info,kyarn::history=debug");
    history.start(&plane);
    catch_up(&plane);
    // A kubelet gets six tries, after one while the container ran.
    let fails_for_long = |history: &History, name: &str| {
        run_and_end(&plane, &format!("etl/{name}"));
        let is_its = |line: &&str| line.contains(&format!("pod=\"{name}-"));
        plane.eventually("it has tried often", || {
            let log = history.log();
            assert!(!log.contains("a log cannot be read"), "{log}");
            log.lines().filter(is_its).count() > 7
        });
    };

    proxy.inject(|call| {
        matches!(call.name.as_str(), "get pods/log" | "list pods").then_some(Fault::LoseRequest)
    });
    fails_for_long(&history, "cut-off");
    let reading = history.data.join("reading");
    std::fs::remove_dir(&reading).unwrap();
    proxy.heal();
    fails_for_long(&history, "no-disk");
    std::fs::create_dir(&reading).unwrap();
    for name in ["etl/cut-off", "etl/no-disk"] {
        plane.wait_for("yapp", name, "/metadata", Value::Null);
        delete(&plane, name);
        assert_says(
            &history.kyarn(&plane, &format!("logs {name}")).ok(),
            &[" stops\n"],
        );
    }
}
