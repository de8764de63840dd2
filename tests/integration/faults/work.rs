//! Terse builders for the work that these tests run.

use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::support::{ControlPlane, block_on};

/// A pod template. With an empty `runs_for` it runs until it is ended.
pub fn template(cpus: u32, runs_for: &str) -> Value {
    let container = json!({"name": "main", "image": "work", "resources": {"requests": {"cpu": cpus.to_string()}}});
    let annotations = if runs_for.is_empty() {
        json!({})
    } else {
        json!({"sim.kyarn.io/runs-for": runs_for})
    };
    json!({"metadata": {"annotations": annotations}, "spec": {"containers": [container]}})
}

/// A spec with a master alone, which may not fail.
pub fn master(cpus: u32, runs_for: &str) -> Value {
    json!({"maxAttempts": 1, "master": {"template": template(cpus, runs_for)}})
}

/// A spec with tasks of one CPU alone, none of which may fail.
pub fn tasks(count: u32, runs_for: &str) -> Value {
    json!({"workers": [{"name": "task", "count": count, "maxRetries": 0, "template": template(1, runs_for)}]})
}

/// Adds or replaces top-level fields.
pub fn with(mut value: Value, fields: &Value) -> Value {
    value
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    value
}

/// `name` is `namespace/name`, or a name alone for a cluster-scoped kind.
pub fn resource(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "kyarn.io/v1alpha1", "kind": kind, "metadata": metadata(name), "spec": spec})
}

/// A pod that kyarn schedules but did not make.
pub fn bare_pod(name: &str, cpus: u32, runs_for: &str) -> Value {
    let mut pod = template(cpus, runs_for);
    pod["metadata"] = with(pod["metadata"].take(), &metadata(name));
    pod["spec"] = with(
        pod["spec"].take(),
        &json!({"schedulerName": "kyarn", "restartPolicy": "Never"}),
    );
    pod
}

fn metadata(name: &str) -> Value {
    name.split_once('/').map_or(
        json!({"name": name}),
        |(namespace, name)| json!({"namespace": namespace, "name": name}),
    )
}

pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
}

pub fn full_name(object: &Value) -> String {
    format!(
        "{}/{}",
        text(object, "/metadata/namespace"),
        text(object, "/metadata/name")
    )
}

pub trait Work {
    fn submit(&self, name: &str, spec: &Value) -> Value;
    fn add_queue(&self, name: &str, spec: &Value);
    /// Waits for success, and returns the status.
    fn succeeds(&self, name: &str) -> Value;
    /// Waits until one of the application's pods runs, and returns it.
    fn running_pod(&self, name: &str) -> Value;
    fn pods_of(&self, name: &str) -> Vec<Value>;
    /// Removes a pod's record at once, whatever its node does. Says whether it was still there.
    fn force_delete(&self, pod: &Value) -> bool;
}

impl Work for ControlPlane {
    fn submit(&self, name: &str, spec: &Value) -> Value {
        self.create("yapp", &resource("Application", name, spec))
    }

    fn add_queue(&self, name: &str, spec: &Value) {
        self.create("yqueue", &resource("Queue", name, spec));
    }

    #[track_caller]
    fn succeeds(&self, name: &str) -> Value {
        let status = self.until(&format!("{name} has ended"), || {
            let status = self.get("yapp", name)["status"].take();
            (!matches!(text(&status, "/finalStatus"), "" | "UNDEFINED")).then_some(status)
        });
        assert_eq!(status["finalStatus"], "SUCCEEDED", "{name}: {status:#}");
        status
    }

    #[track_caller]
    fn running_pod(&self, name: &str) -> Value {
        let runs = |pod: &Value| {
            pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null()
        };
        self.until(&format!("a pod of {name} runs"), || {
            self.pods_of(name).into_iter().find(runs)
        })
    }

    fn pods_of(&self, name: &str) -> Vec<Value> {
        let (namespace, name) = name.split_once('/').unwrap();
        let pods = self.list("pod", &format!("kyarn.io/application={name}"));
        pods.into_iter()
            .filter(|pod| pod["metadata"]["namespace"] == namespace)
            .collect()
    }

    fn force_delete(&self, pod: &Value) -> bool {
        let (namespace, name) = (
            text(pod, "/metadata/namespace"),
            text(pod, "/metadata/name"),
        );
        let options =
            json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
        match self.request(
            http::Method::DELETE,
            &format!("/api/v1/namespaces/{namespace}/pods/{name}"),
            &options,
        ) {
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => false,
            other => other.map(|_| true).unwrap(),
        }
    }
}

/// A process that ends when this is dropped, or with the control plane.
pub struct Killed(Child);

impl Killed {
    pub fn spawn(plane: &ControlPlane, command: &mut Command) -> Killed {
        let process = Killed(command.spawn().unwrap());
        plane.script("adopt", &[&process.0.id().to_string()]);
        process
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Killed {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Starts a task on the tests' runtime.
pub fn spawn<T: Send + 'static>(
    task: impl Future<Output = T> + Send + 'static,
) -> tokio::task::JoinHandle<T> {
    block_on(async { tokio::runtime::Handle::current() }).spawn(task)
}
