//! What has ended and been let go, and so what the history must have at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::faults::witness::node;
use crate::faults::work::{full_name, text};
use crate::support::{ControlPlane, History};

#[derive(Default)]
pub struct Books {
    /// The name and the last status of each application, by its UID.
    applications: BTreeMap<String, (String, Value)>,
    ids: BTreeSet<String>,
    /// The name, the node and the log's file of each pod that ran, and stayed until its application was let go.
    logs: Vec<(String, String, String)>,
}

fn cpu_seconds(holder: &Value) -> f64 {
    holder["resourceSeconds"]["cpu"].as_f64().unwrap_or(0.0)
}

impl Books {
    pub fn has(&self, uid: &str) -> bool {
        self.applications.contains_key(uid)
    }

    pub fn enter(&mut self, application: &Value, pods: &[&Value]) {
        let (name, status) = (full_name(application), &application["status"]);
        let id = text(status, "/applicationId");
        assert!(self.ids.insert(id.into()), "{name} has another's id, {id}");
        let uid = text(application, "/metadata/uid").into();
        self.applications.insert(uid, (name, status.clone()));
        for pod in pods {
            let [namespace, uid, container] = [
                "/metadata/namespace",
                "/metadata/uid",
                "/status/containerStatuses/0/name",
            ]
            .map(|at| text(pod, at));
            if !container.is_empty() && pod["metadata"]["deletionTimestamp"].is_null() {
                let file = format!("logs/{namespace}/{uid}/{container}.gz");
                self.logs.push((full_name(pod), node(pod).into(), file));
            }
        }
    }

    /// Each application is there once, with the end and the usage that it had in the cluster. Returns their number.
    pub fn check_applications(&self, plane: &ControlPlane, history: &History) -> usize {
        let list = history.kyarn(
            plane,
            "app -list -appStates ALL -A --deleted 100000 -o json",
        );
        let list: Vec<Value> = serde_json::from_str(&list.ok()).unwrap();
        let kept: BTreeMap<_, _> = list.iter().map(|it| (text(it, "/uid"), it)).collect();
        assert_eq!(
            kept.len(),
            list.len(),
            "the history has an application twice"
        );
        let mut sums: BTreeMap<String, f64> = BTreeMap::new();
        for it in &list {
            let name = format!("{}/{}", text(it, "/namespace"), text(it, "/name"));
            *sums.entry(name).or_default() += cpu_seconds(it);
        }
        let usage = history.kyarn(plane, "usage -A --by application -o json");
        let mut charged: BTreeMap<String, f64> = BTreeMap::new();
        for row in serde_json::from_str::<Vec<Value>>(&usage.ok()).unwrap() {
            *charged
                .entry(text(&row, "/application").into())
                .or_default() += cpu_seconds(&row);
        }
        for (uid, (name, status)) in &self.applications {
            let record = kept.get(uid.as_str());
            let record = record.unwrap_or_else(|| panic!("the history has lost {name}"));
            for key in ["applicationId", "finalStatus", "finishTime", "queue"] {
                assert_eq!(record[key], status[key], "{key} of {name}");
            }
            let (kept, had) = (cpu_seconds(record), cpu_seconds(status));
            assert!(
                (kept - had).abs() < 0.001,
                "{name} had {had} CPU-seconds, not {kept}"
            );
            // One name can have been several applications'.
            let (charged, held) = (charged.get(name).copied().unwrap_or(0.0), sums[name]);
            assert!(
                (charged - held).abs() < 0.01,
                "{name} held {held} CPU-seconds, and is charged {charged}"
            );
        }
        self.applications.len()
    }

    /// Each log is whole, unless its node was deleted. Returns their number.
    pub fn check_logs(&self, data: &Path, dead_nodes: &BTreeSet<String>) -> usize {
        let due = (self.logs.iter()).filter(|(_, node, _)| !dead_nodes.contains(node));
        let lost = due.clone().filter(|(_, _, file)| {
            let log = std::fs::read(data.join(file)).map(|it| kyarn::archive::unpack(&it).unwrap());
            !log.is_ok_and(|log| log.ends_with(b" stops\n"))
        });
        let lost: Vec<_> = lost.map(|(pod, ..)| pod).collect();
        assert!(lost.is_empty(), "the history lacks the logs of {lost:?}");
        due.count()
    }
}
