//! The suite that `make test-e2e` runs, the same on kind and in namespaces.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{Cluster, demo, documented, name};
use crate::support::{OPERATOR_NAMESPACE, Outcome, cluster_script, helm, project_path, run};

const OPERATORS: &str = "app.kubernetes.io/component=operator";

/// A pod template that runs a shell script, and ends at once when told to.
fn shell(script: &str) -> Value {
    json!({"spec": {"containers": [{
        "name": "main",
        "image": "busybox:stable",
        "command": ["sh", "-c", format!("trap 'echo told to stop; exit 143' TERM; {script}")],
        "resources": {"requests": {"cpu": "100m"}, "limits": {"memory": "64Mi"}},
    }]}})
}

fn submit(cluster: &Cluster, name: &str, spec: &Value) {
    let metadata = json!({"namespace": "default", "name": name});
    cluster.create(
        "yapp",
        &json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}),
    );
}

#[track_caller]
fn wait_for_end(cluster: &Cluster, name: &str, final_status: &str) -> Value {
    cluster.wait_for(
        "yapp",
        &format!("default/{name}"),
        "/status/finalStatus",
        final_status,
    )["status"]
        .take()
}

#[track_caller]
fn run_something(cluster: &Cluster, name: &str) {
    submit(
        cluster,
        name,
        &json!({"master": {"template": shell("true")}}),
    );
    wait_for_end(cluster, name, "SUCCEEDED");
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn an_application_succeeds_and_its_logs_stay() {
    let cluster = Cluster::take_turn();
    let workers = json!([{"name": "map", "count": 3, "template": shell("env")}]);
    let master = json!({"template": shell("echo leading; sleep inf & wait")});
    submit(
        &cluster,
        "count",
        &json!({"completeWhen": "WorkersFinish", "master": master, "workers": workers}),
    );
    let status = wait_for_end(&cluster, "count", "SUCCEEDED");
    cluster
        .kubectl(&["wait", "--for=condition=Complete", "yapp/count"])
        .ok();

    let tasks = cluster.pods("kyarn.io/role=map", "Succeeded");
    assert_eq!(tasks.len(), 3);
    for task in &tasks {
        assert!(
            cluster
                .logs(task)
                .contains(status["applicationId"].as_str().unwrap()),
            "a task knows its application"
        );
    }
    let master = cluster.until("the master is stopped", || {
        cluster.pods("kyarn.io/role=master", "Failed").pop()
    });
    assert!(cluster.logs(&master).starts_with("leading\n"));
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn the_documented_job_runs_in_its_queue() {
    let cluster = Cluster::take_turn();
    cluster.apply(&documented(
        "apiVersion: kyarn.io/v1alpha1\nkind: SchedulerPolicy",
    ));
    cluster.apply(include_str!("../../../examples/demo/queues.yaml"));
    cluster.apply(&documented("apiVersion: batch/v1\nkind: Job"));
    cluster.wait_for("job", "default/hello", "/status/succeeded", 3);
    cluster.eventually("the Job has its record", || {
        let is_record = |yapp: &Value| {
            yapp["spec"]["source"]["name"] == "hello" && yapp["status"]["queue"] == "root.analytics"
        };
        cluster.list("yapp", "").iter().any(is_record)
    });
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn kyarn_submit_follows_the_logs_to_the_end() {
    let cluster = Cluster::take_turn();
    let flags = [
        "submit",
        "--image=busybox:stable",
        "--cpu=100m",
        "--memory=64Mi",
        "--workers=2",
        "--wait",
    ];
    let shown = cluster
        .kyarn(
            &[
                &flags[..],
                &["--", "sh", "-c", "echo $(echo task) $KYARN_INDEX"],
            ]
            .concat(),
        )
        .ok();
    assert!(
        shown.contains("] task 0") && shown.contains("] task 1"),
        "{shown}"
    );
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn the_demo_preempts_real_containers() {
    let cluster = Cluster::take_turn();
    let shown = demo(&cluster);
    assert!(shown.contains("report waits: "), "{shown}");

    // A new operator pod needs room, which a full cluster has only if it may preempt.
    cluster.script("cluster", ["install"]);
    let operators = cluster.until("the old operators are gone", || {
        Some(cluster.list("pod", OPERATORS)).filter(|it| it.len() == 2)
    });
    assert_ne!(
        operators[0]["spec"]["nodeName"],
        operators[1]["spec"]["nodeName"]
    );

    cluster.delete("yapp", "default/report");
    let tasks = "kyarn.io/application=nightly,kyarn.io/role=task";
    cluster.eventually("nightly has its tasks back", || {
        cluster.pods(tasks, "Running").len() == 9
    });
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn a_failed_master_comes_back_on_another_node() {
    let cluster = Cluster::take_turn();
    submit(
        &cluster,
        "flaky",
        &json!({"master": {"template": shell(r#"[ "$KYARN_ATTEMPT" = 2 ] || exit 7"#)}}),
    );
    let attempts = &wait_for_end(&cluster, "flaky", "SUCCEEDED")["attempts"];
    assert_eq!(
        [&attempts[0]["exitStatus"], &attempts[1]["exitStatus"]],
        [7, 0]
    );
    assert_ne!(attempts[0]["node"], attempts[1]["node"]);
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn a_master_killed_for_memory_fails_and_says_so() {
    let cluster = Cluster::take_turn();
    submit(
        &cluster,
        "greedy",
        &json!({"maxAttempts": 1, "master": {"template": shell("exec dd if=/dev/zero of=/dev/null bs=200M count=1")}}),
    );
    let diagnostics =
        wait_for_end(&cluster, "greedy", "FAILED")["attempts"][0]["diagnostics"].to_string();
    assert!(
        diagnostics.contains("memory") && diagnostics.contains("64Mi"),
        "{diagnostics}"
    );
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn an_image_that_cannot_be_pulled_shows_in_status_and_blocks_nobody() {
    let cluster = Cluster::take_turn();
    let mut template = shell("true");
    template["spec"]["containers"][0]["image"] = "localhost/no-such-image:1".into();
    submit(
        &cluster,
        "imageless",
        &json!({"master": {"template": template}}),
    );
    cluster.eventually("the status names the image", || {
        cluster.get("yapp", "default/imageless")["status"]
            .to_string()
            .contains("no-such-image")
    });
    run_something(&cluster, "bystander");
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn the_standby_takes_over_from_a_deleted_leader() {
    let cluster = Cluster::take_turn();
    let holder = || {
        cluster.get("lease", "kyarn-system/kyarn")["spec"]["holderIdentity"]
            .as_str()
            .map(str::to_owned)
    };
    let leader = cluster.until("one of two operators leads", || {
        let (holder, operators) = (holder()?, cluster.pods(OPERATORS, "Running"));
        operators
            .iter()
            .find(|pod| operators.len() == 2 && holder.contains(name(pod)))
            .cloned()
    });
    cluster
        .kubectl(&[
            "delete",
            "pod",
            "--namespace",
            OPERATOR_NAMESPACE,
            name(&leader),
        ])
        .ok();
    run_something(&cluster, "after");
    assert!(!holder().unwrap().contains(name(&leader)));
}

/// The chart's objects for the history, beside the operators that run. Dropping it deletes them.
struct HistoryPod<'a> {
    cluster: &'a Cluster,
    manifests: String,
}

impl<'a> HistoryPod<'a> {
    fn start(cluster: &'a Cluster) -> Self {
        let operator = cluster.get("deployment", "kyarn-system/kyarn");
        let pod = &operator["spec"]["template"]["spec"];
        let image = pod["containers"][0]["image"].as_str().unwrap();
        let (repository, tag) = image.rsplit_once(':').unwrap();
        let mut manifests = helm(&[
            "template",
            "kyarn",
            "charts/kyarn",
            "--namespace=kyarn-system",
            "--kube-version=1.33.0",
            "--set=history.enabled=true",
            &format!("--set-string=image.repository={repository},image.tag={tag}"),
            "--show-only=templates/admission/history.yaml",
            "--show-only=templates/history.yaml",
        ])
        .ok();
        // Only kind makes volumes by itself.
        if cluster
            .kubectl(&["get", "storageclass", "--output=name"])
            .ok()
            .is_empty()
        {
            let node =
                json!({"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]});
            let spec = json!({
                "capacity": {"storage": "20Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": "/var/lib/kyarn"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [node]}]}},
            });
            let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "history"}, "spec": spec});
            manifests = format!("---\n{volume}\n{manifests}");
        }
        let history = HistoryPod { cluster, manifests };
        cluster.apply(&history.manifests);
        cluster.eventually("the history answers", || {
            cluster.kyarn(&["usage"]).succeeded()
        });
        history
    }
}

impl Drop for HistoryPod<'_> {
    fn drop(&mut self) {
        let flags = [
            "delete",
            "--ignore-not-found",
            "--timeout=1m",
            "--filename=-",
        ];
        let outcome = self.cluster.kubectl_with_input(&flags, &self.manifests);
        assert!(
            outcome.succeeded() || std::thread::panicking(),
            "{outcome:?}"
        );
    }
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn the_charts_history_keeps_the_logs_of_pods_that_end_are_evicted_or_are_deleted() {
    let cluster = Cluster::take_turn();
    let _history = HistoryPod::start(&cluster);
    let endless = shell("echo running $KYARN_INDEX; sleep inf & wait");
    let workers = json!([
        {"name": "brief", "count": 1, "template": shell("echo out; echo error >&2")},
        {"name": "endless", "count": 2, "template": endless},
    ]);
    submit(&cluster, "kept", &json!({"workers": workers}));
    let (brief, endless) = cluster.until("one pod has ended, and two have printed", || {
        let brief = cluster.pods("kyarn.io/role=brief", "Succeeded").pop()?;
        let mut endless = cluster.pods("kyarn.io/role=endless", "Running");
        endless.retain(|pod| cluster.logs(pod).starts_with("running"));
        (endless.len() == 2).then_some((brief, endless))
    });
    let starts: Vec<_> = endless.iter().map(|pod| cluster.logs(pod)).collect();
    let whole = cluster.logs(&brief);
    assert!(
        whole.contains("out\n") && whole.contains("error\n"),
        "{whole}"
    );

    let evicted = name(&endless[0]);
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": evicted}});
    let path = format!("/api/v1/namespaces/default/pods/{evicted}/eviction");
    cluster
        .request(http::Method::POST, &path, &eviction)
        .unwrap();
    cluster.wait_for(
        "pod",
        &format!("default/{evicted}"),
        "/metadata",
        Value::Null,
    );
    cluster.delete("yapp", "default/kept");
    cluster.eventually("its pods are gone", || {
        cluster.list("pod", "kyarn.io/application=kept").is_empty()
    });

    for (pod, log, why) in [
        (&brief, whole, "COMPLETE"),
        (
            &endless[0],
            format!("{}told to stop\n", starts[0]),
            "It was evicted",
        ),
        (
            &endless[1],
            format!("{}told to stop\n", starts[1]),
            "its application was deleted",
        ),
    ] {
        let flags = ["logs", "kept", "--raw", "--container-id", name(pod)];
        let kept = cluster.until("the history has the log", || {
            Some(cluster.kyarn(&flags)).filter(Outcome::succeeded)
        });
        assert_eq!(kept.stdout, log);
        cluster.eventually(why, || {
            let listed = cluster.kyarn(&["container", "--list", "kept"]).ok();
            (listed.lines()).any(|line| line.contains(name(pod)) && line.contains(why))
        });
    }
}

/// One major version of Helm, and the image that the cluster has.
struct Helm<'a> {
    cluster: &'a Cluster,
    program: String,
    image: &'a str,
}

impl<'a> Helm<'a> {
    fn new(cluster: &'a Cluster, major: &str, image: &'a str) -> Self {
        let program = run(cluster_script()
            .env("KYARN_HELM", major)
            .args(["tool", "helm"]))
        .ok()
        .trim_end()
        .to_owned();
        Self {
            cluster,
            program,
            image,
        }
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = self.cluster.command(&self.program);
        command.args([verb, "kyarn", "--namespace", OPERATOR_NAMESPACE, "--wait"]);
        command
    }

    fn deploy(&self, verb: &str, chart: &Path, values: &[&str]) -> Outcome {
        let (repository, tag) = self.image.rsplit_once(':').unwrap();
        let image = format!("--set-string=image.repository={repository},image.tag={tag}");
        run(self.command(verb).arg(chart).arg(image).args(values))
    }

    fn uninstall(&self) {
        run(&mut self.command("uninstall")).ok();
        self.cluster.eventually("the operators are gone", || {
            self.cluster.list("pod", OPERATORS).is_empty()
        });
    }
}

#[test]
#[ignore = "needs nodes that run pods; `make test` runs it"]
fn running_work_outlasts_upgrades_uninstalls_and_every_way_to_install() {
    let cluster = Cluster::take_turn();
    let operator = cluster.get("deployment", "kyarn-system/kyarn");
    let image = operator["spec"]["template"]["spec"]["containers"][0]["image"]
        .as_str()
        .unwrap();
    let (helm3, helm4) = (
        Helm::new(&cluster, "3", image),
        Helm::new(&cluster, "4", image),
    );
    run(cluster
        .command(&helm4.program)
        .arg("package")
        .arg(project_path("charts/kyarn"))
        .current_dir(cluster.folder()))
    .ok();
    let chart = cluster
        .folder()
        .join(format!("kyarn-{}.tgz", env!("CARGO_PKG_VERSION")));

    cluster.apply("{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root.kept}, spec: {weight: 3}}");
    let endless = shell("sleep inf & wait");
    submit(
        &cluster,
        "long",
        &json!({"queue": "kept", "master": {"template": endless}, "workers": [{"name": "w", "count": 2, "template": endless}]}),
    );
    let running = || -> BTreeSet<String> {
        cluster
            .pods("kyarn.io/application=long", "Running")
            .iter()
            .map(|pod| pod["metadata"]["uid"].to_string())
            .collect()
    };
    let first_pods = cluster.until("the application runs", || {
        Some(running()).filter(|pods| pods.len() == 3)
    });
    let nothing_is_lost = || {
        assert_eq!(running(), first_pods);
        assert_eq!(
            cluster.get("yapp", "default/long")["status"]["state"],
            "RUNNING"
        );
        assert_eq!(
            cluster.get("yqueue", "root.kept")["spec"]["weight"].as_f64(),
            Some(3.0)
        );
    };

    helm4
        .deploy(
            "upgrade",
            &chart,
            &["--set=serve.enabled=true,logLevel=warn"],
        )
        .ok();
    run_something(&cluster, "upgraded-by-4");
    let serve = cluster.until("kyarn serve runs", || {
        cluster
            .pods("app.kubernetes.io/component=serve", "Running")
            .pop()
    });
    let health = format!(
        "/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{}:8088/proxy/healthz",
        name(&serve)
    );
    cluster.kubectl(&["get", "--raw", &health]).ok();
    helm4.uninstall();
    nothing_is_lost();

    helm3.deploy("install", &chart, &[]).ok();
    helm3
        .deploy("upgrade", &chart, &["--set=logLevel=warn"])
        .ok();
    run_something(&cluster, "upgraded-by-3");
    helm3.uninstall();
    nothing_is_lost();

    let plain = std::fs::read_to_string(project_path("deploy/kyarn.yaml")).unwrap();
    cluster
        .kubectl(&[
            "apply",
            "--filename",
            project_path("crds").to_str().unwrap(),
        ])
        .ok();
    cluster.apply(&plain.replace(&format!("kyarn:{}", env!("CARGO_PKG_VERSION")), image));
    run_something(&cluster, "applied");
    cluster
        .kubectl_with_input(&["delete", "--filename=-"], &plain)
        .ok();

    helm4
        .deploy("install", &chart, &["--create-namespace"])
        .ok();
    run_something(&cluster, "reinstalled");
    nothing_is_lost();
}
