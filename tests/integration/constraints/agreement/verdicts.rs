//! What each scheduler makes of the stored cases.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use k8s_openapi::api::core::v1::{Namespace, Node, PersistentVolume, PersistentVolumeClaim, Pod};
use k8s_openapi::api::storage::v1::{CSIDriver, CSINode, CSIStorageCapacity, StorageClass};
use kube::{Api, Resource};
use kyarn::api::labels::SCHEDULER_NAME;
use kyarn::cluster::{Object, Write};
use kyarn::engine::Engine;
use kyarn::time::Time;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::case::{CASE_LABEL, Case};
use crate::support::{ControlPlane, block_on};

/// `None` if the pod may not run on the node. Otherwise the volumes and claims that are written to for its sake.
pub type Verdict = Option<BTreeSet<String>>;

pub fn of_kube_scheduler(plane: &ControlPlane, cases: &[Case]) -> Option<Vec<Verdict>> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut written: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for object in [
        plane.list("persistentvolume", ""),
        plane.list("persistentvolumeclaim", ""),
    ]
    .concat()
    {
        let metadata = &object["metadata"];
        if metadata["managedFields"]
            .as_array()
            .unwrap()
            .iter()
            .any(|fields| fields["manager"] == "kube-scheduler")
        {
            written
                .entry(text(&metadata["labels"][CASE_LABEL]))
                .or_default()
                .insert(text(&metadata["name"]));
        }
    }
    let pods: BTreeMap<_, _> = plane
        .list("pod", "")
        .into_iter()
        .map(|pod| (text(&pod["metadata"]["name"]), pod))
        .collect();
    let verdict = |case: &Case| {
        let pod = &pods[&case.name];
        match written.remove(&case.name) {
            Some(volumes) => Some(Some(volumes)),
            None if pod["spec"]["nodeName"] == case.node_name(0) => Some(Some(BTreeSet::new())),
            None => (pod["status"]["conditions"][0]["status"] == "False").then_some(None),
        }
    };
    cases.iter().map(verdict).collect()
}

pub fn stored<K>(plane: &ControlPlane) -> Vec<Object>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Into<Object>,
{
    let listed = block_on(async {
        Api::<K>::all(plane.client())
            .list(&Default::default())
            .await
    });
    listed.unwrap().into_iter().map(Into::into).collect()
}

fn snapshot(plane: &ControlPlane) -> impl Iterator<Item = Object> {
    let kinds = [
        stored::<Namespace>,
        stored::<Node>,
        stored::<StorageClass>,
        stored::<CSIDriver>,
        stored::<CSINode>,
        stored::<CSIStorageCapacity>,
        stored::<PersistentVolume>,
        stored::<PersistentVolumeClaim>,
        stored::<Pod>,
    ];
    kinds.into_iter().flat_map(|list| list(plane))
}

pub fn case_of(name: &str) -> String {
    name.split('-').next().unwrap().to_owned()
}

/// An engine that has been shown everything, with the unbound pods as its own.
pub fn engine_shown(plane: &ControlPlane, more: impl Iterator<Item = Object>, now: Time) -> Engine {
    let mut engine = Engine::default();
    for mut object in snapshot(plane).chain(more) {
        if let Object::Pod(pod) = &mut object
            && let Some(spec) = pod.spec.as_mut().filter(|spec| spec.node_name.is_none())
        {
            spec.scheduler_name = Some(SCHEDULER_NAME.into());
        }
        engine.observe(&object, now);
    }
    engine
}

/// Sees what the engine asks to have written.
pub fn of_kyarn(plane: &ControlPlane, cases: &[Case]) -> Vec<Verdict> {
    let now = Time::from(jiff::Timestamp::now());
    let mut engine = engine_shown(plane, std::iter::empty(), now);
    let mut verdicts: BTreeMap<String, BTreeSet<_>> = BTreeMap::new();
    loop {
        for request in engine.step(now) {
            match request.write {
                Write::Bind { pod, node, .. } => {
                    assert_eq!(node, format!("{}-n0", pod.name));
                    verdicts.entry(pod.name).or_default();
                }
                Write::Patch { object, .. } => {
                    _ = verdicts
                        .entry(case_of(&object.name))
                        .or_default()
                        .insert(object.name)
                }
                _ => {}
            }
        }
        if engine.next_deadline().is_none_or(|deadline| deadline > now) {
            return cases
                .iter()
                .map(|case| verdicts.remove(&case.name))
                .collect();
        }
    }
}
