//! Other batch schedulers, from binaries that the user supplies. Each has the same queues, no rate limit, and the admin's
//! rights.

use std::path::Path;

use anyhow::{Context, Result};
use kyarn::api::labels::{APPLICATION, QUEUE};
use serde_json::{Value, json};

use super::api;
use super::contestant::Running;
use super::objects::{QUEUES, queue_name};
use crate::shares;
use crate::support::{ControlPlane, PATIENCE, poll};

const UNLIMITED: &str = "10000";
const VOLCANO_API: &str = "scheduling.volcano.sh/v1beta1";
/// The group, version, kind, plural and scope of each resource that Volcano's scheduler waits for.
const VOLCANO_KINDS: [[&str; 5]; 5] = [
    ["scheduling", "v1beta1", "Queue", "queues", "Cluster"],
    [
        "scheduling",
        "v1beta1",
        "PodGroup",
        "podgroups",
        "Namespaced",
    ],
    [
        "nodeinfo",
        "v1alpha1",
        "Numatopology",
        "numatopologies",
        "Cluster",
    ],
    ["topology", "v1alpha1", "HyperNode", "hypernodes", "Cluster"],
    ["shard", "v1alpha1", "NodeShard", "nodeshards", "Cluster"],
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peer {
    YuniKorn,
    Volcano,
}

impl Peer {
    /// One of kyarn's pods, for this scheduler instead.
    pub fn adopt(self, mut pod: Value) -> Value {
        let metadata = &mut pod["metadata"];
        let [application, queue] = [APPLICATION, QUEUE].map(|it| metadata["labels"][it].clone());
        match self {
            Peer::YuniKorn => {
                metadata["labels"]["applicationId"] = application;
                metadata["labels"]["queue"] = queue;
            }
            Peer::Volcano => {
                metadata["annotations"] = json!({"scheduling.k8s.io/group-name": application})
            }
        }
        pod["spec"]["schedulerName"] = format!("{self:?}").to_lowercase().into();
        pod
    }

    pub fn prepare(self, plane: &ControlPlane, applications: usize) -> Result<()> {
        match self {
            Peer::YuniKorn => configure_yunikorn(plane),
            Peer::Volcano => configure_volcano(plane, applications),
        }
    }

    pub fn start(self, plane: &ControlPlane, binary: &Path) -> Result<Running> {
        let mut command = plane.command(binary);
        command
            .env("KUBECONFIG", &plane.kubeconfig)
            .env("NAMESPACE", "default");
        if self == Peer::Volcano {
            command.arg("--kubeconfig").arg(&plane.kubeconfig);
            command.args([
                "--leader-elect=false",
                "--kube-api-qps",
                UNLIMITED,
                "--kube-api-burst",
                UNLIMITED,
            ]);
        }
        Running::start(plane, &format!("{self:?}"), command, None)
            .with_context(|| format!("cannot start {}", binary.display()))
    }
}

fn short_name(queue: usize) -> String {
    queue_name(queue).replace("root.", "")
}

/// It has no weights, and goes by guarantees instead.
fn configure_yunikorn(plane: &ControlPlane) -> Result<()> {
    let leaf = |it| json!({"name": short_name(it), "resources": {"guaranteed": {"vcore": format!("{}", shares::weight(it) * 100.0)}}});
    let root = json!({"name": "root", "submitacl": "*", "queues": (0..QUEUES).map(leaf).collect::<Vec<_>>()});
    let queues = json!({"partitions": [{"name": "default", "queues": [root]}]});
    let data = json!({
        "queues.yaml": queues.to_string(), "log.level": "WARN", "kubernetes.qps": UNLIMITED, "kubernetes.burst": UNLIMITED,
    });
    let settings = json!({"metadata": {"name": "yunikorn-configs"}, "data": data});
    api::create_all(plane, "/api/v1/namespaces/default/configmaps", [settings])
}

fn configure_volcano(plane: &ControlPlane, applications: usize) -> Result<()> {
    let definition = |[group, version, kind, plural, scope]: [&str; 5]| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let subresources = if kind == "Queue" {
            json!({"status": {}})
        } else {
            json!({})
        };
        json!({
            "metadata": {"name": format!("{plural}.{group}.volcano.sh")},
            "spec": {
                "group": format!("{group}.volcano.sh"), "scope": scope, "names": {"kind": kind, "plural": plural},
                "versions": [{"name": version, "served": true, "storage": true, "schema": schema, "subresources": subresources}],
            },
        })
    };
    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    api::create_all(plane, definitions, VOLCANO_KINDS.map(definition))?;
    let [queues, groups] =
        ["queues", "namespaces/default/podgroups"].map(|it| format!("/apis/{VOLCANO_API}/{it}"));
    poll(PATIENCE, || {
        api::get(plane, &queues).and(api::get(plane, &groups)).ok()
    })
    .context("Volcano's kinds are not served")?;

    let object = |kind, name, spec| json!({"apiVersion": VOLCANO_API, "kind": kind, "metadata": {"name": name}, "spec": spec});
    for index in 0..QUEUES {
        let queue = object(
            "Queue",
            short_name(index),
            json!({"weight": shares::weight(index) as u32}),
        );
        // Its controller would open the queue.
        let mut queue = plane.request(http::Method::POST, &queues, &queue)?;
        queue["status"] = json!({"state": "Open"});
        plane.request(
            http::Method::PUT,
            &format!("{queues}/{}/status", short_name(index)),
            &queue,
        )?;
    }
    let group = |app| {
        object(
            "PodGroup",
            format!("app-{app}"),
            json!({"queue": short_name(app), "minMember": 1}),
        )
    };
    api::create_all(plane, &groups, (0..applications).map(group))
}
