//! Two devices on each node, and books on who has them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::resource::v1::ResourceClaim;
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::faults::witness::{has_ended, node};
use crate::faults::work::{full_name, spawn, text};
use crate::support::ControlPlane;

pub const TEMPLATE: &str = "one-device";
const DRIVER: &str = "gpu.example.com";

pub struct Devices {
    record: Arc<Mutex<Record>>,
    follower: JoinHandle<()>,
}

#[derive(Default)]
struct Record {
    /// The pool and the device that each claim has now, by the claim's UID.
    held: BTreeMap<String, String>,
    ever_allocated: BTreeSet<String>,
    violations: BTreeSet<String>,
}

impl Devices {
    pub fn start(plane: &ControlPlane, namespaces: [&str; 2]) -> Devices {
        plane.create(
            "deviceclass",
            &json!({"metadata": {"name": DRIVER}, "spec": {}}),
        );
        let claim = json!({"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": DRIVER}}]}});
        for namespace in namespaces {
            let template = json!({"metadata": {"namespace": namespace, "name": TEMPLATE}, "spec": {"spec": claim}});
            plane.create("resourceclaimtemplate", &template);
        }
        let record = Arc::<Mutex<Record>>::default();
        let follower = spawn(follow(plane.client(), record.clone()));
        Devices { record, follower }
    }

    pub fn allocations(&self) -> usize {
        self.record.lock().unwrap().ever_allocated.len()
    }

    /// Fails if a device was ever in two claims, or if a pod of this list has a node but no device of that node.
    pub fn testify(&self, plane: &ControlPlane, pod_list: &Value) {
        let violations = self.record.lock().unwrap().violations.clone();
        assert!(violations.is_empty(), "{violations:#?}");
        let version = text(pod_list, "/metadata/resourceVersion");
        let path = format!(
            "/apis/resource.k8s.io/v1/resourceclaims?resourceVersion={version}&resourceVersionMatch=Exact"
        );
        let claims = plane
            .request(http::Method::GET, &path, &Value::Null)
            .unwrap();
        let claims = claims["items"].as_array().unwrap();
        for pod in pod_list["items"].as_array().unwrap() {
            if node(pod).is_empty() || has_ended(pod) || pod["spec"]["resourceClaims"].is_null() {
                continue;
            }
            let is_its = |claim: &Value| {
                claim["status"]["reservedFor"][0]["uid"] == pod["metadata"]["uid"]
                    && text(claim, "/status/allocation/devices/results/0/pool") == node(pod)
            };
            assert!(
                claims.iter().any(is_its),
                "{} has no device on its node",
                full_name(pod)
            );
        }
    }
}

impl Drop for Devices {
    fn drop(&mut self) {
        self.follower.abort();
    }
}

pub fn publish(plane: &ControlPlane, node: &str) {
    let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
    let slice = json!({"driver": DRIVER, "nodeName": node, "pool": pool, "devices": [{"name": "d0"}, {"name": "d1"}]});
    plane.create(
        "resourceslice",
        &json!({"metadata": {"name": node}, "spec": slice}),
    );
}

async fn follow(client: kube::Client, record: Arc<Mutex<Record>>) {
    let claims =
        kube::Api::<DynamicObject>::all_with(client, &ApiResource::erase::<ResourceClaim>(&()));
    let mut events = watcher::watcher(claims, watcher::Config::default()).boxed();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => record.lock().unwrap().held.clear(),
            Ok(Event::InitDone) => {}
            Ok(Event::Apply(claim) | Event::InitApply(claim)) => {
                record.lock().unwrap().see(&json!(claim), true)
            }
            Ok(Event::Delete(claim)) => record.lock().unwrap().see(&json!(claim), false),
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

impl Record {
    fn see(&mut self, claim: &Value, exists: bool) {
        let uid = text(claim, "/metadata/uid");
        self.held.remove(uid);
        let Some(result) = claim
            .pointer("/status/allocation/devices/results/0")
            .filter(|_| exists)
        else {
            return;
        };
        let device = format!("{}/{}", text(result, "/pool"), text(result, "/device"));
        if self.held.values().any(|other| *other == device) {
            (self.violations).insert(format!(
                "{} got {device}, which another claim had",
                full_name(claim)
            ));
        }
        self.held.insert(uid.into(), device);
        self.ever_allocated.insert(uid.into());
    }
}

#[test]
fn it_notices_a_device_in_two_claims() {
    let mut record = Record::default();
    for (name, exists) in [
        ("a", true),
        ("a", true),
        ("a", false),
        ("b", true),
        ("c", true),
    ] {
        let allocation = json!({"devices": {"results": [{"pool": "one", "device": "d0"}]}});
        record.see(
            &json!({"metadata": {"name": name, "uid": name}, "status": {"allocation": allocation}}),
            exists,
        );
    }
    assert_eq!(
        Vec::from_iter(record.violations),
        ["/c got one/d0, which another claim had"]
    );
}
