//! The Helm chart, and the plain manifests made from it. Installing on real nodes is tested end to end.

use std::process::Command;

use kyarn::api::schema;
use serde_json::{Value, json};

use crate::crds::assert_generated;
use crate::support::{ControlPlane, OPERATOR_NAMESPACE, Outcome, helm, run};

fn template(flags: &[&str]) -> Outcome {
    let chart = [
        "template",
        "kyarn",
        "charts/kyarn",
        "--kube-version=1.33.0",
        "--namespace",
        OPERATOR_NAMESPACE,
    ];
    helm(&[&chart, flags].concat())
}

const GATEWAY: &str =
    "--set=gateway.enabled=true,gateway.namespaces={etl},gateway.containers.image=hadoop";

fn objects(flags: &[&str]) -> Vec<Value> {
    serde_saphyr::from_multiple(&template(flags).ok()).unwrap()
}

fn count(objects: &[Value], kind: &str) -> usize {
    objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .count()
}

#[test]
fn a_certificate_and_metrics_by_user_reach_their_processes() {
    let all = objects(&["--set=serve.enabled=true,serve.tlsSecret=site,monitoring.userMetrics=50"]);
    let pod = |name: &str| {
        let found = all
            .iter()
            .find(|it| it["kind"] == "Deployment" && it["metadata"]["name"] == name);
        &found.unwrap()["spec"]["template"]["spec"]
    };
    let has_flag = |name, flag: &str| {
        pod(name)["containers"][0]["args"]
            .as_array()
            .unwrap()
            .contains(&json!(flag))
    };
    assert!(
        has_flag("kyarn", "--user-metrics=50") && has_flag("kyarn-serve", "--tls-key=/tls/tls.key")
    );
    let (serve, container) = (pod("kyarn-serve"), &pod("kyarn-serve")["containers"][0]);
    assert_eq!(serve["volumes"][0]["secret"]["secretName"], "site");
    assert_eq!(container["volumeMounts"][0]["mountPath"], "/tls");
    assert_eq!(container["readinessProbe"]["httpGet"]["scheme"], "HTTPS");
}

#[test]
fn the_plain_manifests_are_generated_from_the_chart() {
    let rendered = template(&["--set=crds.install=false"]).ok();
    let lines: Vec<_> = rendered
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# Source:"))
        .collect();
    let manifests = format!(
        "# Made from charts/kyarn by `make generate`. Apply crds/ with it.\n\
         apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {OPERATOR_NAMESPACE}\n{}\n",
        lines.join("\n")
    );
    assert_generated("deploy/kyarn.yaml", &manifests);
}

#[test]
fn the_chart_holds_the_crds_unchanged_and_marks_them_to_be_kept() {
    let in_chart = objects(&[]);
    for original in schema::crds().unwrap() {
        let name = original.metadata.name.unwrap();
        let crd = in_chart
            .iter()
            .find(|object| object["metadata"]["name"] == name)
            .expect(&name);
        assert!(
            original.spec == serde_json::from_value(crd["spec"].clone()).unwrap(),
            "the chart changes {name}"
        );
        assert_eq!(
            crd["metadata"]["annotations"]["helm.sh/resource-policy"],
            "keep"
        );
    }
}

#[test]
fn the_chart_has_the_crates_version() {
    let chart: Value =
        serde_saphyr::from_str(&helm(&["show", "chart", "charts/kyarn"]).ok()).unwrap();
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn each_switch_takes_its_objects_out() {
    let by_default = objects(&[]);
    for (switch, kind) in [
        ("crds.install=false", "CustomResourceDefinition"),
        ("admission.enabled=false", "ValidatingAdmissionPolicy"),
        ("flowControl.enabled=false", "FlowSchema"),
        ("podDisruptionBudget.enabled=false", "PodDisruptionBudget"),
        ("replicas=1", "PodDisruptionBudget"),
        ("priorityClassName=mine", "PriorityClass"),
    ] {
        assert!(
            count(&by_default, kind) > 0,
            "there is no {kind} by default"
        );
        assert_eq!(count(&objects(&["--set", switch]), kind), 0, "{switch}");
    }
}

#[test]
fn bad_values_are_refused_by_name() {
    template(&["--set=replica=3"]).refused("replica");
    template(&["--set=replicas=two"]).refused("replicas");
    template(&["--set=admission.proxyUsers[0].users[0]=airflow"]).refused("namespaces");
    template(&["--set=admission.requireSchedulerIn[0]=kyarn-system"])
        .refused("cannot schedule itself");
    for (values, reason) in [
        ("gateway.namespaces=null", "gateway.namespaces is empty"),
        ("gateway.namespaces={kyarn-system}", "signs every token"),
        (
            "gateway.containers.image=",
            "gateway.containers.image is empty",
        ),
        (
            "gateway.users.ann.namespace=bi",
            "not in gateway.namespaces",
        ),
        ("gateway.auth=none", "auth"),
    ] {
        template(&[GATEWAY, "--set", values]).refused(reason);
    }
}

#[test]
fn the_gateway_is_off_by_default_and_takes_the_arguments_that_the_chart_gives_it() {
    let find = |all: &[Value], kind: &str, name: &str| {
        all.iter()
            .find(|it| it["kind"] == kind && it["metadata"]["name"] == name)
            .cloned()
    };
    assert_eq!(find(&objects(&[]), "ServiceAccount", "kyarn-gateway"), None);

    let users =
        "--set=gateway.auth=simple,gateway.users.ann.namespace=etl,gateway.users.ann.groups={a,b}";
    let all = objects(&[
        GATEWAY,
        users,
        "--set=gateway.webUrl=https://kyarn.example.com",
    ]);
    let pod = &find(&all, "Deployment", "kyarn-gateway").unwrap()["spec"]["template"]["spec"];
    let args: Vec<String> = serde_json::from_value(pod["containers"][0]["args"].clone()).unwrap();
    let printed = run(Command::new(env!("CARGO_BIN_EXE_kyarn"))
        .args(args)
        .arg("--print-site"))
    .ok();
    assert_eq!(
        find(&all, "ConfigMap", "kyarn-yarn-site").unwrap()["data"]["yarn-site.xml"],
        printed
    );
}

#[test]
fn one_value_turns_the_history_on_and_both_programs_take_its_arguments() {
    assert!(!template(&[]).ok().contains("kyarn-history"));
    let all = objects(&["--set=history.enabled=true"]);
    assert_eq!(count(&all, "PersistentVolumeClaim"), 1);
    assert_eq!(count(&all, "Deployment"), 2);
    for deployment in all.iter().filter(|it| it["kind"] == "Deployment") {
        let args = &deployment["spec"]["template"]["spec"]["containers"][0]["args"];
        let args: Vec<String> = serde_json::from_value(args.clone()).unwrap();
        let told = |arg: &String| arg == "history" || arg == "--history-namespace=kyarn-system";
        assert!(args.iter().any(told), "{args:?}");
        // It gets as far as looking for a cluster.
        let (mut kyarn, data) = (
            Command::new(env!("CARGO_BIN_EXE_kyarn")),
            tempfile::tempdir().unwrap(),
        );
        let data = format!("={}", data.path().display());
        kyarn.args(args.iter().map(|arg| arg.replace("=/data", &data)));
        run(kyarn.env("KUBECONFIG", "/dev/null").arg("--context=none")).refused("kubeconfig");
    }
    template(&["--set=history.enabled=true,history.keepLogs=a-week"]).refused("keepLogs");
}

#[test]
fn a_real_server_takes_every_object_under_the_restricted_pod_standard() {
    let plane = ControlPlane::builder().without_kyarn().start();
    let restricted = json!({"pod-security.kubernetes.io/warn": "restricted"});
    plane.create(
        "namespace",
        &json!({"metadata": {"name": OPERATOR_NAMESPACE, "labels": restricted}}),
    );
    let options = template(&[
        "--set=serve.enabled=true,priorityClassName=high,nodeSelector.pool=system,tolerations[0].operator=Exists",
        "--set=imagePullSecrets[0].name=registry,podLabels.team=platform,podAnnotations.note=x,extraArgs[0]=--help",
        "--set=admission.requireSchedulerIn[0]=etl",
        "--set=history.enabled=true,history.secret=stores,history.logs=s3://logs,history.serviceAccountAnnotations.a=b",
        GATEWAY,
        "--set=gateway.containers.hadoopConfig.slaves=none,gateway.networkPolicy.clients[0].ipBlock.cidr=192.0.2.0/24",
    ]);
    plane.namespace("etl");
    plane
        .kubectl_with_input(
            &["apply", "--warnings-as-errors", "--filename=-"],
            &options.ok(),
        )
        .ok();

    let template = plane.kubectl(&[
        "get",
        "configmap/kyarn-gateway",
        "--namespace",
        OPERATOR_NAMESPACE,
        r"--output=jsonpath={.data.pod\.yaml}",
    ]);
    let mut template: Value = serde_saphyr::from_str(&template.ok()).unwrap();
    template["spec"]["containers"][0]["image"] = "hadoop".into();
    let container = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "container"}, "spec": template["spec"]});
    let create = [
        "create",
        "--warnings-as-errors",
        "--namespace",
        OPERATOR_NAMESPACE,
        "--filename=-",
    ];
    plane
        .kubectl_with_input(&create, &container.to_string())
        .ok();

    let operator = plane.get("deployment", "kyarn-system/kyarn");
    let pod = &operator["spec"]["template"];
    assert_eq!(pod["metadata"]["labels"]["team"], "platform");
    assert_eq!(pod["spec"]["nodeSelector"], json!({"pool": "system"}));

    let can = |request: &[&str]| {
        plane
            .operator_account()
            .kubectl(&[&["auth", "can-i"], request].concat())
            .succeeded()
    };
    assert!(can(&["create", "pods", "--subresource=binding"]));
    for request in [
        ["get", "secrets"],
        ["patch", "nodes"],
        ["update", "leases"],
        ["impersonate", "users"],
    ] {
        assert!(!can(&request), "the operator may {request:?}");
    }
}

#[test]
fn the_agent_renders_with_a_claim_for_each_namespace_and_refuses_a_bad_size() {
    let render = |more: &str| {
        let on = "gateway.enabled=true,gateway.agent.enabled=true,serve.enabled=true,gateway.containers.image=i";
        let values = format!("--set={on},gateway.namespaces={{a,b}}{more}");
        crate::support::helm(&[
            "template",
            "charts/kyarn",
            "--kube-version=1.34.0",
            "--namespace=k",
            &values,
        ])
    };
    let rendered = render("").ok();
    assert_eq!(rendered.matches("kind: PersistentVolumeClaim").count(), 2);
    for part in [
        "/var/lib/kyarn/namespaces/b",
        "--agent-port=13562",
        "--gateway-namespace=a,b",
        "--web-proxy=kyarn-serve-pods.k.svc:8088",
    ] {
        assert!(rendered.contains(part), "{part}");
    }
    render(",gateway.agent.maxDisk=100GB").refused("maxDisk");
}
