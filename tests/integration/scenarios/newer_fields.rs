//! What Kubernetes 1.35 to 1.37 add. No API server of those versions is run: the objects are written from their types.

use k8s_openapi::api::core::v1::Pod;
use kyarn::cluster::Kind;
use kyarn::index::pod::requests;
use kyarn::simulate::Simulation;
use serde_json::{Value, json};

use super::build::*;

/// The node of each pod, or else why its application waits. The objects pass through what the operator's watch does.
fn outcomes(objects: impl IntoIterator<Item = Object>) -> Vec<String> {
    let watched = objects.into_iter().map(|object| match &object.json {
        pod if pod["kind"] == "Pod" => {
            let trimmed = kyarn::trim::trimmed(Kind::Pod, pod.to_string().as_bytes()).unwrap();
            serde_json::from_str(&trimmed).unwrap()
        }
        other => other.clone(),
    });
    let mut simulation = Simulation::of_objects(watched).unwrap();
    simulation.run();
    let wait = || {
        let mut statuses = simulation.store().applications().map(|it| json!(it.status));
        statuses.find_map(|it| it["waiting"]["message"].as_str().map(String::from))
    };
    let pods = simulation.store().pods();
    pods.map(|pod| {
        pod.spec
            .as_ref()
            .unwrap()
            .node_name
            .clone()
            .or_else(wait)
            .unwrap()
    })
    .collect()
}

#[test]
fn a_toleration_compares_numbers() {
    let tolerates = |operator: &str, bound: &str, value: &str| {
        let node = node("n1", 1).spec(&format!(
            "taints: [{{key: sla, value: '{value}', effect: NoSchedule}}]"
        ));
        let pod = pod("p", 1).spec(&format!(
            "tolerations: [{{key: sla, operator: {operator}, value: '{bound}'}}]"
        ));
        outcomes([node, pod]) == ["n1"]
    };
    assert!(tolerates("Gt", "900", "1000") && tolerates("Lt", "900", "95"));
    for (operator, value) in [
        ("Gt", "900"),
        ("Lt", "900"),
        ("Gt", "95"),
        ("Gt", "0950"),
        ("Lt", "low"),
        ("Near", "900"),
    ] {
        assert!(!tolerates(operator, "900", value), "{operator} {value}");
    }
}

#[test]
fn a_pod_goes_to_a_node_that_declares_the_features_that_it_needs() {
    let in_container = |text| pod("p", 1).merge("/spec/containers/0", fields(text));
    for (feature, pod) in [
        (
            "RestartAllContainersOnContainerExits",
            in_container("restartPolicyRules: [{action: RestartAllContainers}]"),
        ),
        (
            "VolumeBindMountOptions",
            in_container("volumeMounts: [{name: v, mountPath: /v, bindMountOptions: [noexec]}]"),
        ),
        (
            "UserNamespacesHostNetworkSupport",
            pod("p", 1).spec("hostNetwork: true, hostUsers: false"),
        ),
    ] {
        let with = |declared: Value| {
            let new = node("new", 1).merge("/status", json!({"declaredFeatures": declared}));
            outcomes([
                node("old", 64),
                resident("r", "new", "cpu: 0"),
                new,
                pod.clone(),
            ])
            .remove(0)
        };
        assert_eq!(with(json!([feature])), "new");
        assert!(with(json!(["Other"])).contains(feature));
        // No node declares anything, as before Kubernetes 1.36.
        assert!(["old", "new"].contains(&&*with(json!([]))));
    }
}

#[test]
fn a_driver_can_keep_pods_off_the_nodes_that_lack_it() {
    let placed = |prevents: bool, registered: &str| {
        let storage = |kind, name| object("storage.k8s.io/v1", kind, name);
        let bound = "annotations: {pv.kubernetes.io/bind-completed: 'yes'}";
        outcomes([
            node("n1", 1),
            storage("CSIDriver", "disks")
                .spec(&format!("preventPodSchedulingIfMissing: {prevents}")),
            storage("CSINode", "n1")
                .spec(&format!("drivers: [{{name: {registered}, nodeID: n1}}]")),
            object("v1", "PersistentVolume", "v").spec("csi: {driver: disks, volumeHandle: v}"),
            object("v1", "PersistentVolumeClaim", "c")
                .spec("volumeName: v")
                .metadata(bound),
            pod("p", 1).spec("volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"),
        ])
        .remove(0)
    };
    assert_eq!([placed(false, "other"), placed(true, "disks")], ["n1"; 2]);
    assert!(placed(true, "other").contains("CSI driver"));
}

#[test]
fn a_native_gang_is_refused_under_either_name() {
    for field in [
        "schedulingGroup: {podGroupName: ring}",
        "workloadRef: {name: job, podGroup: ring}",
    ] {
        assert!(
            outcomes([node("n1", 1), pod("p", 1).spec(field)])[0].contains("spec.schedulingGroup")
        );
    }
}

#[test]
fn a_pod_level_resize_counts_the_larger_size_unless_it_is_infeasible() {
    let resized = |from: u32, to: u32, reason: &str| {
        let pod = fields(&format!(
            "spec: {{containers: [], resources: {{requests: {{cpu: '{to}'}}}}, overhead: {{cpu: '1'}}}}, \
             status: {{allocatedResources: {{cpu: '{}'}}, conditions: [{{type: PodResizePending, status: 'True', reason: {reason}}}]}}",
            from + 1
        ));
        requests(&serde_json::from_value::<Pod>(pod).unwrap()).to_string()
    };
    assert_eq!(
        [
            resized(4, 2, "Deferred"),
            resized(4, 8, "Deferred"),
            resized(4, 8, "Infeasible")
        ],
        ["cpu 5", "cpu 9", "cpu 5"]
    );
}
