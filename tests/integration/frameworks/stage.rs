//! One control plane, with the operator, the controllers and kube-scheduler, for tests that run side by side.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use http::Method;
use serde_json::{Value, json};

use crate::support::{ControlPlane, Operator};

const SCENE: &str = "test.kyarn.io/scene";

struct Stage {
    operator: Mutex<Option<Operator>>,
    plane: ControlPlane,
}

impl Stage {
    fn start(plane: ControlPlane) -> Arc<Stage> {
        let policy = json!({"preemption": {"waitTimeBeforeKill": "0s"}});
        plane.create(
            "schedulerpolicy",
            &resource("SchedulerPolicy", json!({"name": "default"}), policy),
        );
        Arc::new(Stage {
            operator: Mutex::new(Some(plane.operator())),
            plane,
        })
    }
}

/// One test's part of the stage: a namespace and a queue of its name, and nodes to which its pods keep.
pub struct Scene {
    pub name: &'static str,
    stage: Arc<Stage>,
}

impl Deref for Scene {
    type Target = ControlPlane;

    fn deref(&self) -> &ControlPlane {
        &self.stage.plane
    }
}

impl Scene {
    /// The stage stands for as long as any scene is on it.
    pub fn new(name: &'static str) -> Scene {
        static SHARED: Mutex<Weak<Stage>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let start = || {
            Stage::start(
                ControlPlane::builder()
                    .controllers()
                    .scheduler()
                    .alpha_devices()
                    .start(),
            )
        };
        let stage = shared.upgrade().unwrap_or_else(start);
        *shared = Arc::downgrade(&stage);
        drop(shared);
        Scene::on(stage, name)
    }

    /// For a test that changes what others depend on.
    pub fn alone(name: &'static str) -> Scene {
        Scene::on(
            Stage::start(ControlPlane::builder().controllers().start()),
            name,
        )
    }

    fn on(stage: Arc<Stage>, name: &'static str) -> Scene {
        stage.plane.namespace(name);
        let scene = Scene { name, stage };
        scene.add_queue(name, json!({"maxAMShare": -1}));
        scene
    }

    pub fn restart_operator(&self) {
        self.while_operator_is_down(|| {});
    }

    pub fn while_operator_is_down(&self, act: impl FnOnce()) {
        let mut operator = self
            .stage
            .operator
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        drop(operator.take());
        act();
        *operator = Some(self.operator());
    }

    /// A name for something that has no namespace.
    pub fn own(&self, name: &str) -> String {
        format!("{}-{name}", self.name)
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.name)
    }

    pub fn add_queue(&self, name: &str, spec: Value) {
        self.create(
            "yqueue",
            &resource("Queue", json!({"name": format!("root.{name}")}), spec),
        );
        self.wait_for(
            "yqueue",
            &format!("root.{name}"),
            "/status/observedGeneration",
            1,
        );
    }

    /// A queue whose pods preempt at once.
    pub fn add_urgent_queue(&self, cpu: u32) -> String {
        self.add_queue(
            &self.own("urgent"),
            json!({"minResources": {"cpu": cpu}, "minSharePreemptionTimeout": "0s"}),
        );
        self.own("urgent")
    }

    /// Its label `place` is `name`.
    pub fn node(&self, name: &str, cpu: u32) {
        let offered = json!({"cpu": cpu.to_string(), "memory": "64Gi", "pods": "110"});
        let status =
            json!({"allocatable": offered, "conditions": [{"type": "Ready", "status": "True"}]});
        let metadata = json!({"name": self.own(name), "labels": {SCENE: self.name, "place": name}});
        self.create("node", &json!({"metadata": metadata, "status": status}));
    }

    /// A template for pods of one CPU.
    pub fn template(&self, labels: Value) -> Value {
        let container =
            json!({"name": "main", "image": "none", "resources": {"requests": {"cpu": "1"}}});
        json!({
            "metadata": {"labels": labels},
            "spec": {
                "schedulerName": "kyarn", "restartPolicy": "Never",
                "nodeSelector": {SCENE: self.name}, "containers": [container],
            },
        })
    }

    /// A pod for the scene's queue, with `changes` merged in.
    pub fn pod(&self, name: &str, changes: Value) -> Value {
        let mut pod = self.template(json!({"kyarn.io/queue": self.name}));
        merge(
            &mut pod,
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": self.name, "name": name}}),
        );
        merge(&mut pod, changes);
        pod
    }

    pub fn submit(&self, name: &str, changes: Value) -> Value {
        self.create("pod", &self.pod(name, changes))
    }

    pub fn submit_application(&self, name: &str, mut spec: Value) -> Value {
        spec["queue"] = self.name.into();
        self.create(
            "yapp",
            &resource(
                "Application",
                json!({"namespace": self.name, "name": name}),
                spec,
            ),
        )
    }

    /// Waits until the pod runs, and gives the `place` of its node.
    #[track_caller]
    pub fn runs(&self, pod: &str) -> String {
        let pod = self.wait_for("pod", &self.path(pod), "/status/phase", "Running");
        text(&pod["spec"]["nodeName"])
            .strip_prefix(&self.own(""))
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn assert_unbound(&self, pod: &str) {
        let pod = self.get("pod", &self.path(pod));
        assert!(!pod.is_null() && pod["spec"]["nodeName"].is_null(), "{pod}");
    }

    #[track_caller]
    pub fn assert_untouched(&self, pod: &str) {
        let pod = self.get("pod", &self.path(pod));
        assert!(
            pod["status"]["phase"] == "Running" && pod["metadata"]["deletionTimestamp"].is_null(),
            "{pod}"
        );
    }

    /// Deletes a pod, and waits until it is gone.
    pub fn remove(&self, pod: &str) {
        self.delete("pod", &self.path(pod));
        self.wait_for("pod", &self.path(pod), "", Value::Null);
    }

    /// The objects in the scene's namespace.
    pub fn all(&self, kind: &str, selector: &str) -> Vec<Value> {
        self.list(kind, selector)
            .into_iter()
            .filter(|object| object["metadata"]["namespace"] == self.name)
            .collect()
    }

    /// Waits until exactly `count` pods match and are in a phase, and gives their names.
    #[track_caller]
    pub fn pods(&self, selector: &str, phase: &str, count: usize) -> Vec<String> {
        self.until(
            &format!("{count} pods of {} with {selector} are {phase}", self.name),
            || {
                let pods = self
                    .all("pod", selector)
                    .into_iter()
                    .filter(|pod| pod["status"]["phase"] == phase);
                Some(
                    pods.map(|pod| text(&pod["metadata"]["name"]))
                        .collect::<Vec<_>>(),
                )
                .filter(|names| names.len() == count)
            },
        )
    }

    /// A Job whose pods have these labels, with `changes` merged in.
    pub fn job(&self, name: &str, labels: Value, changes: Value) -> Value {
        let metadata = json!({"namespace": self.name, "name": name});
        let mut job = json!({"metadata": metadata, "spec": {"template": self.template(labels)}});
        merge(&mut job, changes);
        self.create("job", &job)
    }

    /// Waits for an Event about the object of this kind and name, and gives its message.
    #[track_caller]
    pub fn event(&self, kind: &str, name: &str, reason: &str) -> String {
        self.until(&format!("{kind} {name} has the Event {reason}"), || {
            let is_it = |event: &Value| {
                let about = &event["involvedObject"];
                about["kind"] == kind && about["name"] == name && event["reason"] == reason
            };
            let event = self.all("event", "").into_iter().find(is_it)?;
            Some(text(&event["message"]))
        })
    }

    /// Defines a kind that keeps any field, unless it is defined, and gives its plural.
    pub fn define(&self, api_version: &str, kind: &str) -> String {
        let (group, version) = api_version.split_once('/').unwrap();
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let versions =
            json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
        let definition = json!({
            "metadata": {
                "name": format!("{plural}.{group}"),
                "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"},
            },
            "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions},
        });
        let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        match self.request(Method::POST, definitions, &definition) {
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            other => drop(other.unwrap()),
        }
        self.until(&format!("{plural} are served"), || {
            let path = format!("/apis/{api_version}/{plural}");
            self.request(Method::GET, &path, &Value::Null).ok()
        });
        plural
    }

    /// Creates an object of such a kind.
    pub fn custom(&self, api_version: &str, kind: &str, name: &str) -> (String, Value) {
        let plural = self.define(api_version, kind);
        let path = format!("/apis/{api_version}/namespaces/{}/{plural}", self.name);
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        let stored = self.request(Method::POST, &path, &object).unwrap();
        (format!("{path}/{name}"), stored)
    }

    /// Waits for the Application that kyarn makes for the source of this name.
    #[track_caller]
    pub fn record(&self, source: &str) -> Record<'_> {
        let find = || {
            self.all("yapp", "")
                .into_iter()
                .find(|record| record["spec"]["source"]["name"] == source)
        };
        self.application(&text(
            &self.until(&format!("{source} has a record"), find)["metadata"]["name"],
        ))
    }

    pub fn application(&self, name: &str) -> Record<'_> {
        Record {
            scene: self,
            path: self.path(name),
        }
    }
}

pub struct Record<'a> {
    scene: &'a Scene,
    pub path: String,
}

impl Record<'_> {
    /// Waits for a value at a JSON pointer into the status, and gives the whole object.
    #[track_caller]
    pub fn shows(&self, pointer: &str, value: impl Into<Value>) -> Value {
        self.scene
            .wait_for("yapp", &self.path, &format!("/status/{pointer}"), value)
    }

    /// Waits until `status.waiting` holds some words anywhere, and gives it.
    #[track_caller]
    pub fn waits_for(&self, words: &str) -> Value {
        self.scene
            .until(&format!("{} waits for {words}", self.path), || {
                Some(self.scene.get("yapp", &self.path)["status"]["waiting"].take())
                    .filter(|wait| wait.to_string().contains(words))
            })
    }

    pub fn edit(&self, spec: Value) {
        self.scene.patch("yapp", &self.path, &json!({"spec": spec}));
    }
}

pub fn resource(kind: &str, metadata: Value, spec: Value) -> Value {
    json!({"apiVersion": "kyarn.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// `ownerReferences` that make a stored object the controller.
pub fn owned_by(owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true}])
}

pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .to_owned()
}

/// As a JSON merge patch does.
pub fn merge(into: &mut Value, changes: Value) {
    let Value::Object(changes) = changes else {
        return *into = changes;
    };
    for (key, change) in changes {
        merge(&mut into[&key], change);
        if into[&key].is_null() {
            into.as_object_mut().unwrap().remove(&key);
        }
    }
}
