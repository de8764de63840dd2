//! The clusters that the tests of the commands and of the web server share.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{ControlPlane, Operator, User, project_path};

/// In the environment of every pod and template. No page or answer may hold it.
pub const SECRET: &str = "hunter2";
pub const NIGHTLY: &str = "application_1767225600000_0001";
pub const REPORT: &str = "application_1767225600000_0005";

/// The objects of stage.yaml. Tests only read them.
pub static FROZEN: LazyLock<Frozen> = LazyLock::new(Frozen::start);
/// A working operator. Each test keeps to queues and a namespace of its own.
pub static LIVE: LazyLock<Live> = LazyLock::new(Live::start);

pub struct Frozen {
    pub plane: ControlPlane,
    /// Has rights in the namespace etl alone.
    pub tenant: User,
    _logs: Child,
}

pub struct Live {
    pub plane: ControlPlane,
    pub operator: Operator,
    _logs: Child,
}

fn serve_logs(plane: &ControlPlane) -> (Child, u16) {
    let mut server = Command::new("python3");
    server.arg(project_path("tests/integration/cli/log_server.py"));
    server.args(["ca.crt", "ca.key"].map(|file| plane.folder().join(file)));
    let mut child = server
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("these tests need python3");
    let port = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    (child, port.parse().unwrap())
}

pub fn template(requests: &Value) -> Value {
    let env = json!([{"name": "PASSWORD", "value": SECRET}]);
    json!({"spec": {"containers": [{"name": "main", "image": "job", "env": env, "resources": {"requests": requests}}]}})
}

impl Frozen {
    pub fn start() -> Frozen {
        let plane = ControlPlane::builder()
            .without_kubelet()
            .without_audit()
            .start();
        let (logs, port) = serve_logs(&plane);
        plane.namespace("etl");
        plane.namespace("bi");
        let manifests = include_str!("stage.yaml").replace("KUBELET_PORT", &port.to_string());
        for document in manifests.split("\n---\n") {
            store(&plane, serde_saphyr::from_str(document).unwrap());
        }
        Frozen {
            tenant: plane.editor("mira", &["data"], "etl"),
            plane,
            _logs: logs,
        }
    }
}

/// Fills in what stage.yaml leaves out, and writes the object and then its status.
pub fn store(plane: &ControlPlane, mut object: Value) {
    let mut status = object.as_object_mut().unwrap().remove("status");
    let kind = match object["kind"].as_str().unwrap() {
        "Application" => "yapp".to_owned(),
        "Queue" => "yqueue".to_owned(),
        other => other.to_lowercase(),
    };
    object["apiVersion"] = if ["pod", "node"].contains(&kind.as_str()) {
        "v1"
    } else {
        "kyarn.io/v1alpha1"
    }
    .into();
    match (kind.as_str(), &mut status) {
        ("yapp", Some(status)) => {
            object["spec"]["master"] = json!({"template": template(&json!({"cpu": 1}))});
            object["metadata"]["annotations"] = json!({"last-applied": SECRET});
            status["observedGeneration"] = 1.into();
        }
        ("pod", Some(status)) => {
            let requests = object["spec"]
                .as_object_mut()
                .unwrap()
                .remove("requests")
                .unwrap();
            object["spec"]["containers"] = template(&requests)["spec"]["containers"].take();
            let state = status.as_object_mut().unwrap().remove("state");
            status["containerStatuses"] = json!([{"name": "main", "state": state}]);
        }
        _ => {}
    }
    let metadata = plane.create(&kind, &object)["metadata"].take();
    let name = [&metadata["namespace"], &metadata["name"]]
        .map(Value::as_str)
        .into_iter()
        .flatten();
    if let Some(status) = status {
        plane.patch_status(&kind, &name.collect::<Vec<_>>().join("/"), &status);
    }
}

impl Live {
    fn start() -> Live {
        let plane = ControlPlane::builder().without_audit().start();
        let (logs, port) = serve_logs(&plane);
        plane.add_node("node-1", "cpu=64,memory=256Gi");
        let addresses = json!([{"type": "InternalIP", "address": "127.0.0.1"}]);
        let endpoints = json!({"kubeletEndpoint": {"Port": port}});
        plane.patch_status(
            "node",
            "node-1",
            &json!({"addresses": addresses, "daemonEndpoints": endpoints}),
        );
        Live {
            operator: plane.operator(),
            _logs: logs,
            plane,
        }
    }

    pub fn queue(&self, name: &str, spec: Value) {
        store(
            &self.plane,
            json!({"kind": "Queue", "metadata": {"name": format!("root.{name}")}, "spec": spec}),
        );
    }

    /// Starts a master of one CPU that never ends, and returns the application's id.
    pub fn run(&self, namespace: &str, name: &str, queue: &str) -> String {
        self.plane.namespace(namespace);
        let spec = json!({"queue": queue, "master": {"template": template(&json!({"cpu": 1}))}});
        let metadata = json!({"namespace": namespace, "name": name});
        store(
            &self.plane,
            json!({"kind": "Application", "metadata": metadata, "spec": spec}),
        );
        let running = self.plane.wait_for(
            "yapp",
            &format!("{namespace}/{name}"),
            "/status/state",
            "RUNNING",
        );
        running["status"]["applicationId"].as_str().unwrap().into()
    }
}
