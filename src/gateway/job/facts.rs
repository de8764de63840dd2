//! What a job reads from a pod, and what it writes there to outlast the gateway.

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::asks::AskKey;
use crate::api::{Amounts, Notice, labels};
use crate::index::pod::requests;
use crate::lifecycle::PodFacts;
use crate::yarn::number_in_turn;

/// An attempt, and a container's number in it. A pod goes by the key of its first container.
pub type ContainerKey = (u32, u64);

/// One reply to one master's heartbeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reply {
    /// A container that is kept hears from the masters of later attempts.
    pub attempt: u32,
    /// The registration that it follows.
    pub epoch: u32,
    pub id: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub status: i32,
    pub diagnostics: String,
}

/// A grant or an end is stored with the reply that is to carry it, before that reply is sent. A master's next heartbeat
/// names the last reply that it had, so a new gateway knows just what it has been told.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Allocation {
    pub ask: AskKey,
    /// The digest of the confines that the pod was made for.
    pub confines: String,
    pub granted_in: Option<Reply>,
    /// Its launcher has the command.
    pub launched: bool,
    /// The gateway has ended it, whatever its pod goes on to do.
    pub stopped: Option<Exit>,
    pub reported_in: Option<Reply>,
    /// Nobody is left to tell of its end.
    pub settled: bool,
    /// How many containers its pod has run before it. Each ended with 0.
    pub turn: u32,
    /// The last of those, until its master has heard of its end.
    pub previous: Option<Previous>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Previous {
    pub reported_in: Option<Reply>,
}

impl Exit {
    pub const SUCCESS: Exit = Exit {
        status: 0,
        diagnostics: String::new(),
    };
}

impl Allocation {
    /// Whether its master has yet to hear of its end.
    pub fn is_owed(&self) -> bool {
        self.granted_in.is_some() && !self.settled
    }

    /// Whether the pod must be kept for its master to hear of an end.
    pub fn holds_pod(&self) -> bool {
        self.is_owed() || self.previous.is_some()
    }

    /// The last reply that it says has news of it.
    pub fn last_reply(&self) -> Option<Reply> {
        let previous = self.previous.as_ref().and_then(|it| it.reported_in);
        self.granted_in.max(self.reported_in).max(previous)
    }

    pub fn has_logs(&self) -> bool {
        self.launched || self.turn > 0
    }

    pub fn key_in(&self, (attempt, pod): ContainerKey) -> ContainerKey {
        (attempt, number_in_turn(pod, self.turn))
    }
}

#[derive(Debug, Default)]
pub struct JobPod {
    pub name: String,
    pub uid: String,
    /// The UID of its Application.
    pub owner: String,
    pub attempt: u32,
    /// A master has none.
    pub container: Option<(u64, Allocation)>,
    pub size: Amounts,
    pub node: Option<String>,
    pub address: Option<String>,
    /// It is to be preempted.
    pub is_warned: bool,
    pub is_leaving: bool,
    pub exit: Option<Exit>,
}

impl From<Pod> for JobPod {
    fn from(pod: Pod) -> JobPod {
        let annotation = |key| pod.annotations().get(key);
        let container = || {
            let allocation = serde_json::from_str(annotation(labels::ALLOCATION)?).ok()?;
            Some((annotation(labels::CONTAINER)?.parse().ok()?, allocation))
        };
        let mut owners = pod.owner_references().iter();
        let owner = owners.find(|owner| owner.kind == "Application");
        let attempt = pod.labels().get(labels::ATTEMPT);
        JobPod {
            name: pod.name_any(),
            uid: pod.uid().unwrap_or_default(),
            owner: owner.map(|it| it.uid.clone()).unwrap_or_default(),
            attempt: attempt.and_then(|it| it.parse().ok()).unwrap_or(0),
            container: container(),
            size: requests(&pod),
            node: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()),
            address: pod.status.as_ref().and_then(|it| it.pod_ip.clone()),
            is_warned: Notice::of(&pod).is_some(),
            is_leaving: pod.metadata.deletion_timestamp.is_some(),
            exit: (PodFacts::of(&pod).container_exit()).map(|(status, diagnostics)| Exit {
                status,
                diagnostics,
            }),
        }
    }
}
