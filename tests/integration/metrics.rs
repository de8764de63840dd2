//! A real Prometheus scrapes the operator, and evaluates the queries of the chart's dashboard and alerts.

mod capacity;
mod users;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::faults::proxy::Fault;
use crate::faults::replica::{ELECTED, Replica};
use crate::faults::work::{Killed, Work, master, resource, spawn, tasks, text, with};
use crate::support::{ControlPlane, block_on, free_address, helm, http_get, project_path, tool};

/// What Grafana puts for the dashboard's variables.
const VARIABLES: [(&str, &str); 4] = [
    ("$queue", ".*"),
    ("$partition", ".*"),
    ("$__rate_interval", "5m"),
    ("$__range", "1h"),
];

/// The object of a kind that the chart makes with all of monitoring turned on.
fn rendered(kind: &str) -> Value {
    let parts = ["serviceMonitor", "alerts", "dashboard"]
        .map(|part| format!("monitoring.{part}.enabled=true"))
        .join(",");
    let flags = [
        "--kube-version=1.33.0",
        "--show-only=templates/monitoring.yaml",
        "--set",
        &parts,
    ];
    let yaml = helm(&[&["template", "kyarn", "charts/kyarn"], &flags[..]].concat()).ok();
    serde_saphyr::from_multiple::<Value>(&yaml)
        .unwrap()
        .into_iter()
        .find(|object| object["kind"] == kind)
        .unwrap()
}

struct Prometheus {
    address: SocketAddr,
    _process: Killed,
}

impl Prometheus {
    fn start(plane: &ControlPlane, targets: &[SocketAddr]) -> Prometheus {
        let (rules, config) = (
            plane.new_file("rules-", ".yaml"),
            plane.new_file("prometheus-", ".yaml"),
        );
        std::fs::write(&rules, rendered("PrometheusRule")["spec"].to_string()).unwrap();
        let settings = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [rules],
            "scrape_configs": [{"job_name": "kyarn", "static_configs": [{"targets": targets}]}],
        });
        std::fs::write(&config, settings.to_string()).unwrap();
        let (address, data) = (free_address(), config.with_extension("data"));
        let mut command = Command::new(tool("prometheus"));
        command
            .arg("--storage.tsdb.path")
            .arg(data)
            .arg("--config.file")
            .arg(config)
            .stderr(Stdio::null());
        Prometheus {
            address,
            _process: Killed::spawn(
                plane,
                command.arg(format!("--web.listen-address={address}")),
            ),
        }
    }

    /// The values of the series that the query gives; none until Prometheus is up.
    fn query(&self, query: &str) -> Vec<f64> {
        let encoded: String = query.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let Some((200 | 400, body)) =
            http_get(self.address, &format!("/api/v1/query?query={encoded}"))
        else {
            return Vec::new();
        };
        let answer: Value = serde_json::from_str(&body).unwrap();
        let series = answer["data"]["result"]
            .as_array()
            .unwrap_or_else(|| panic!("{query}: {answer}"));
        series
            .iter()
            .map(|series| text(series, "/value/1").parse().unwrap())
            .collect()
    }

    #[track_caller]
    fn wait_for(&self, plane: &ControlPlane, query: &str, value: f64) {
        plane.eventually(&format!("{query} is {value}"), || {
            self.query(query) == [value]
        });
    }

    #[track_caller]
    fn wait_for_any(&self, plane: &ControlPlane, query: &str) {
        plane.eventually(&format!("{query} has a value"), || {
            self.query(query).iter().any(|v| v.is_finite())
        });
    }
}

#[test]
fn prometheus_answers_the_dashboard_and_raises_alerts() {
    let plane = ControlPlane::start();
    const WITH_USERS: &[&str] = &[ELECTED[0], "--user-metrics=5"];
    let mut leader = Replica::start(&plane, WITH_USERS);
    plane.eventually("the first leads", || leader.leads());
    let mut standby = Replica::start(&plane, ELECTED);
    let prometheus =
        Prometheus::start(&plane, &[leader.operator.address, standby.operator.address]);
    make_history(&plane, &prometheus, &leader);

    for (query, value) in [
        ("sum(up)", 2.0),
        ("sum(kyarn_leader)", 1.0),
        (r#"kyarn_queue_used{queue="root",resource="cpu"}"#, 4.0),
        (
            r#"kyarn_queue_max_resources{queue="root.greedy",resource="memory"}"#,
            f64::from(1 << 30),
        ),
        (
            r#"kyarn_queue_applications{queue="root.greedy",state="RUNNING"}"#,
            1.0,
        ),
        (
            r#"kyarn_queue_preempted_pods_total{queue="root.greedy",reason="MinShare"}"#,
            2.0,
        ),
        (
            r#"kyarn_queue_ended_applications_total{queue="root.owed",final_status="SUCCEEDED"}"#,
            2.0,
        ),
        (
            r#"round(deriv(kyarn_queue_resource_seconds_total{queue="root.greedy",resource="cpu"}[5s]))"#,
            4.0,
        ),
        (
            r#"ALERTS{alertname="KyarnQueueBelowMinimum",queue="root.patient"}"#,
            1.0,
        ),
    ] {
        prometheus.wait_for(&plane, query, value);
    }
    for query in dashboard_queries("cpu", false) {
        prometheus.wait_for_any(&plane, &query);
    }
    every_alert_reads_series_that_exist(&prometheus);
    the_docs_list_every_metric(&leader);
    each_finished_application_has_one_summary(&leader, &standby);

    for replica in [&mut leader, &mut standby] {
        replica.kill(&plane);
    }
    prometheus.wait_for(&plane, r#"ALERTS{alertname="KyarnHasNoLeader"}"#, 1.0);
    the_other_alerts_are_raised_by_their_symptoms(&plane);
}

/// Something of each kind happens twice, with a scrape between, so that rates have two samples.
fn make_history(plane: &ControlPlane, prometheus: &Prometheus, leader: &Replica) {
    let policy = json!({"preemption": {"waitTimeBeforeKill": "0s"}});
    plane.create(
        "schedulerpolicy",
        &resource("SchedulerPolicy", "default", &policy),
    );
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    plane.add_queue(
        "root.greedy",
        &json!({"maxResources": {"cpu": 4, "memory": "1Gi"}}),
    );
    plane.add_queue(
        "root.owed",
        &json!({"minResources": {"cpu": 1}, "minSharePreemptionTimeout": "0s"}),
    );
    plane.add_queue("root.patient", &json!({"minResources": {"cpu": 1}}));
    plane.submit(
        "default/greedy",
        &with(
            with(master(1, ""), &tasks(3, "")),
            &json!({"queue": "greedy"}),
        ),
    );
    for round in 1..=2 {
        prometheus.wait_for(
            plane,
            r#"kyarn_queue_used{queue="root.greedy",resource="cpu"}"#,
            4.0,
        );
        let mut once = Some(Fault::Status(500));
        leader
            .proxy
            .inject(move |call| once.take_if(|_| call.is_write()));
        plane.submit(
            &format!("default/owed-{round}"),
            &with(master(1, "1s"), &json!({"queue": "owed", "user": "mira"})),
        );
        plane.succeeds(&format!("default/owed-{round}"));
        prometheus.wait_for(
            plane,
            "sum(kyarn_queue_ended_applications_total)",
            round.into(),
        );
    }
    prometheus.wait_for(
        plane,
        r#"kyarn_queue_used{queue="root.greedy",resource="cpu"}"#,
        4.0,
    );
    plane.submit(
        "default/patient",
        &with(master(1, ""), &json!({"queue": "patient"})),
    );
}

/// The queries of the panels that only the Capacity model fills, or of all the others.
fn dashboard_queries(resource: &str, of_capacity: bool) -> Vec<String> {
    let dashboard: Value =
        serde_json::from_str(text(&rendered("ConfigMap"), "/data/kyarn.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let panels =
        panels.filter(|it| text(it, "/title").starts_with("Capacity model") == of_capacity);
    let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap());
    let filled = |target: &Value| {
        let written = text(target, "/expr").replace("$resource", resource);
        VARIABLES
            .iter()
            .fold(written, |query, (name, value)| query.replace(name, value))
    };
    targets.map(filled).collect()
}

/// An alert that is quiet because of a misspelt name or label would look just like a healthy one.
fn every_alert_reads_series_that_exist(prometheus: &Prometheus) {
    let selector = regex::Regex::new(r"kyarn_\w+(\{[^}]*\})?").unwrap();
    for rule in rendered("PrometheusRule")["spec"]["groups"][0]["rules"]
        .as_array()
        .unwrap()
    {
        for series in selector.find_iter(text(rule, "/expr")) {
            assert!(
                !prometheus.query(series.as_str()).is_empty(),
                "nothing matches {}",
                series.as_str()
            );
        }
        let holds = !prometheus.query(text(rule, "/expr")).is_empty();
        assert_eq!(holds, rule["alert"] == "KyarnQueueBelowMinimum", "{rule}");
    }
}

fn the_docs_list_every_metric(leader: &Replica) {
    let (page, docs) = (
        leader.operator.get("/metrics").unwrap().1,
        project_path("docs/metrics.md"),
    );
    let served = page
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' '));
    let served = served.map(|(name, kind)| match kind {
        "counter" => format!("{name}_total"),
        "info" => format!("{name}_info"),
        _ => name.to_owned(),
    });
    let docs = std::fs::read_to_string(docs).unwrap();
    let listed = docs
        .lines()
        .filter_map(|line| line.strip_prefix("| `kyarn_")?.split('`').next());
    assert_eq!(
        served.collect::<BTreeSet<_>>(),
        listed.map(|name| format!("kyarn_{name}")).collect()
    );
}

fn each_finished_application_has_one_summary(leader: &Replica, standby: &Replica) {
    let logs = leader.operator.log() + &standby.operator.log();
    let summaries: Vec<Value> = logs
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    assert_eq!(
        summaries
            .iter()
            .map(|summary| text(summary, "/name"))
            .collect::<Vec<_>>(),
        ["owed-1", "owed-2"]
    );
    let fields = ["/queue", "/user", "/finalStatus"].map(|field| text(&summaries[0], field));
    assert_eq!(fields, ["root.owed", "mira", "SUCCEEDED"]);
    assert!(
        summaries[0]["resourceSeconds"]["cpu"].as_f64() > Some(0.0),
        "{}",
        summaries[0]
    );
}

/// A page that shows every symptom but the lack of a leader stands in for an operator that is very unwell.
fn the_other_alerts_are_raised_by_their_symptoms(plane: &ControlPlane) {
    let start = Instant::now();
    let symptoms = move || async move {
        let failed_calls = format!(
            r#"kyarn_api_requests_total{{code="503"}} {}"#,
            start.elapsed().as_millis()
        );
        let series = [
            r#"kyarn_leader{pod="a"} 1"#,
            r#"kyarn_leader{pod="b"} 1"#,
            r#"kyarn_writes_waiting{urgency="placement"} 2000"#,
            r#"kyarn_undecodable_objects{kind="Queue"} 1"#,
            r#"kyarn_queue_starved{queue="root.a",share="min"} 1"#,
            &failed_calls,
        ];
        series.join("\n") + "\n"
    };
    let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let prometheus = Prometheus::start(plane, &[listener.local_addr().unwrap()]);
    let server = spawn(axum::serve(listener, axum::Router::new().fallback(symptoms)).into_future());
    let alerts = rendered("PrometheusRule")["spec"]["groups"][0]["rules"]
        .as_array()
        .unwrap()
        .len();
    prometheus.wait_for(
        plane,
        r#"count(ALERTS{alertname!="KyarnHasNoLeader"})"#,
        alerts as f64 - 1.0,
    );
    server.abort();
}

#[test]
fn the_service_monitor_finds_the_service() {
    let (service, monitor) = (rendered("Service"), rendered("ServiceMonitor"));
    let labels = &service["metadata"]["labels"];
    assert_eq!(
        with(labels.clone(), &monitor["spec"]["selector"]["matchLabels"]),
        *labels
    );
    assert_eq!(
        monitor["spec"]["endpoints"][0]["port"],
        service["spec"]["ports"][0]["name"]
    );
}
