//! What real operators made and wrote, played again to a real API server. See `tests/fixtures/engines`.

use std::collections::BTreeMap;

use http::Method;
use serde_json::{Value, json};

use super::stage::{Scene, text};
use crate::support::{Ending, project_path};

/// The kind of an application's source, its final state and its attempts.
type Expected = (&'static str, &'static str, usize);

/// Each recording, with the applications that it must make.
const RECORDINGS: [(&str, &[Expected]); 8] = [
    ("apache-guide", &[("SparkApplication", "FINISHED", 1)]),
    ("argo-failed", &[("Workflow", "FAILED", 1)]),
    ("argo-steps", &[("Workflow", "FINISHED", 1)]),
    ("jobset-failed", &[("JobSet", "FAILED", 1)]),
    ("jobset-restart", &[("JobSet", "FINISHED", 1)]),
    ("kubeflow-failed", &[("SparkApplication", "FAILED", 2)]),
    ("kubeflow-retry", &[("SparkApplication", "FINISHED", 2)]),
    (
        "ray-job",
        &[("Job", "FINISHED", 1), ("RayCluster", "FINISHED", 1)],
    ),
];

struct Player<'a> {
    scene: &'a Scene,
    /// Also that of its queue.
    namespace: &'a str,
    /// The path of each object, by the UID that it has here.
    paths: BTreeMap<String, String>,
}

impl Player<'_> {
    fn own(&self, kind: &str) -> Vec<Value> {
        let mut all = self.scene.list(kind, "");
        all.retain(|it| it["metadata"]["namespace"] == self.namespace);
        all
    }

    fn play(&mut self, recording: &str) {
        let mut uids = BTreeMap::<String, String>::new();
        for line in recording.lines() {
            let line =
                (uids.iter()).fold(line.to_owned(), |line, (old, new)| line.replace(old, new));
            let mut step: Value = serde_json::from_str(&line).unwrap();
            match step.get_mut("create") {
                Some(object) => {
                    let old = text(&object["metadata"]["uid"].take());
                    uids.insert(old, self.create(object.take()));
                }
                None => self.change(&step),
            }
        }
    }

    fn create(&mut self, mut object: Value) -> String {
        let (version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let (group, plural) = match kind.as_str() {
            "Pod" => {
                self.await_gap();
                ("/api", "pods".into())
            }
            "Job" => {
                object["spec"]["manualSelector"] = true.into();
                ("/apis", "jobs".into())
            }
            _ => ("/apis", self.scene.define(&version, &kind)),
        };
        let path = format!("{group}/{version}/namespaces/{}/{plural}", self.namespace);
        let made = self.scene.request(Method::POST, &path, &object).unwrap();
        let (name, uid) = (
            text(&made["metadata"]["name"]),
            text(&made["metadata"]["uid"]),
        );
        self.paths.insert(uid.clone(), format!("{path}/{name}"));
        uid
    }

    /// If no pod is live, lets kyarn ask the owner, however short the real gap was.
    fn await_gap(&self) {
        let is_live = |pod: &Value| {
            pod["metadata"]["deletionTimestamp"].is_null()
                && matches!(pod["status"]["phase"].as_str(), Some("Pending" | "Running"))
        };
        if self.own("yapp").is_empty() || self.own("pod").iter().any(is_live) {
            return;
        }
        let what = format!("{} waits for its next pod", self.namespace);
        self.scene.eventually(&what, || {
            let status = self.own("yapp").remove(0)["status"].take();
            assert!(status["finishTime"].is_null(), "{status}");
            status["waiting"].to_string().contains("its next pod")
        });
    }

    fn change(&self, step: &Value) {
        let of = |verb: &'static str| Some((verb, &self.paths[step[verb].as_str()?]));
        let (verb, path) = ["runs", "exits", "shows", "delete"]
            .into_iter()
            .find_map(of)
            .unwrap();
        let pod = format!("{}/{}", self.namespace, path.rsplit('/').next().unwrap());
        match verb {
            "runs" => drop(self.scene.wait_for("pod", &pod, "/status/phase", "Running")),
            "exits" => {
                let code = step["code"].as_i64().unwrap() as i32;
                self.scene.end_pod(&pod, Ending::Exit(code));
            }
            "shows" => {
                let mut object = self.scene.request(Method::GET, path, &Value::Null).unwrap();
                object["status"] = step["status"].clone();
                let part = if object["kind"] == "Job" {
                    "/status"
                } else {
                    ""
                };
                (self
                    .scene
                    .request(Method::PUT, &format!("{path}{part}"), &object))
                .unwrap();
            }
            _ => {
                self.scene
                    .request(Method::DELETE, path, &Value::Null)
                    .unwrap();
                let is_gone = || self.scene.request(Method::GET, path, &Value::Null).is_err();
                self.scene.eventually(&format!("{path} is gone"), is_gone);
            }
        }
    }

    fn results(&self) -> Vec<Value> {
        let what = format!("the applications of {} end", self.namespace);
        let mut all = self.scene.until(&what, || {
            let has_ended = |it: &Value| !it["status"]["finishTime"].is_null();
            Some(self.own("yapp")).filter(|all| all.iter().all(has_ended))
        });
        all.sort_by_key(|it| text(&it["spec"]["source"]["kind"]));
        let result = |it: Value| {
            let status = &it["status"];
            assert_eq!(status["queue"], format!("root.{}", self.namespace));
            let attempts = status["attempts"].as_array().unwrap().len();
            json!([it["spec"]["source"]["kind"], status["state"], attempts])
        };
        all.into_iter().map(result).collect()
    }
}

#[test]
fn the_work_of_real_operators_runs_under_one_slot_and_ends_as_they_say() {
    let scene = Scene::alone("recordings");
    for (name, _) in RECORDINGS {
        scene.namespace(name);
        scene.add_queue(name, json!({"maxRunningApps": 1}));
    }
    // What Kubernetes' own controllers did is in the recordings too.
    scene.script("halt", &["controllers"]);
    scene.node("a", 32);
    scene.node("b", 32);
    std::thread::scope(|threads| {
        for (namespace, expected) in RECORDINGS {
            let (scene, paths) = (&scene, BTreeMap::new());
            threads.spawn(move || {
                let file = project_path(&format!("tests/fixtures/engines/{namespace}.jsonl"));
                let mut player = Player {
                    scene,
                    namespace,
                    paths,
                };
                player.play(&std::fs::read_to_string(file).unwrap());
                assert_eq!(json!(player.results()), json!(expected), "{namespace}");
            });
        }
    });
}
