use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::{CSIDriver, CSINode, CSIStorageCapacity, StorageClass};

use super::*;
use crate::cluster::Write;

const BOUND: &str = "annotations: {pv.kubernetes.io/bind-completed: 'yes'}";
const ON_N2: &str = "annotations: {volume.kubernetes.io/selected-node: n2}";

fn using(claim: &str) -> String {
    format!("volumes: [{{name: v, persistentVolumeClaim: {{claimName: {claim}}}}}]")
}

impl Cluster {
    fn with_class(provisioner: &str, more: &str) -> Cluster {
        let mut cluster = Cluster::new();
        cluster.show::<StorageClass>(&format!(
            "metadata: {{name: fast}}, provisioner: {provisioner}, volumeBindingMode: WaitForFirstConsumer, {more}"
        ));
        cluster
    }

    fn claim(&mut self, name: &str, metadata: &str, spec: &str) {
        self.show::<PersistentVolumeClaim>(&format!(
            "metadata: {{namespace: a, name: {name}, uid: uid-{name}, {metadata}}},
             spec: {{storageClassName: fast, resources: {{requests: {{storage: 2Gi}}}}, {spec}}}"
        ));
    }

    fn volume(&mut self, name: &str, size: &str, zone: &str, spec: &str) {
        let term =
            format!("{{matchExpressions: [{{key: zone, operator: In, values: ['{zone}']}}]}}");
        self.show::<PersistentVolume>(&format!(
            "metadata: {{name: {name}}},
             spec: {{storageClassName: fast, capacity: {{storage: {size}}}, csi: {{driver: disks, volumeHandle: {name}}},
                     nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}, {spec}}}"
        ));
    }

    fn progress(&self, pod: PodId) -> String {
        let patched = |write| match write {
            Write::Patch { object, .. } => object.name,
            other => panic!("{other:?}"),
        };
        match self.constraints.volumes(pod) {
            Volumes::Ready => "ready".into(),
            Volumes::Binding(writes) => format!(
                "patch {:?}",
                writes.into_iter().map(patched).collect::<Vec<_>>()
            ),
            Volumes::Failed(cause) => cause,
        }
    }
}

#[test]
fn a_claim_that_cannot_be_used_is_named() {
    let mut cluster = Cluster::new();
    let pod = cluster.add("", &using("data"));
    assert_eq!(
        cluster.obstacle(pod),
        "VolumeNotReady: the PersistentVolumeClaim data does not exist"
    );
    cluster.claim("data", "", "");
    assert!(
        cluster
            .obstacle(pod)
            .ends_with("is not bound to a volume yet")
            && cluster.open(pod).is_empty()
    );
    cluster.claim("data", BOUND, "volumeName: disk");
    assert!(
        cluster
            .obstacle(pod)
            .ends_with("a volume that does not exist")
    );
    cluster.volume("disk", "2Gi", "y", "");
    assert_eq!(
        (cluster.obstacle(pod), cluster.open(pod)),
        (String::new(), vec![2])
    );
}

#[test]
fn an_ephemeral_volume_needs_its_own_claim() {
    let mut cluster = Cluster::with_class("disks", "");
    let pod = cluster.add("name: p, uid: mine", "volumes: [{name: v, ephemeral: {}}]");
    for (owner, usable) in [("theirs", false), ("mine", true)] {
        let owners = format!(
            "ownerReferences: [{{apiVersion: v1, kind: Pod, name: p, uid: {owner}, controller: true}}]"
        );
        cluster.claim("p-v", &owners, "");
        assert_eq!(cluster.obstacle(pod).is_empty(), usable);
    }
}

#[test]
fn a_volume_is_promised_to_one_claim_until_its_pod_is_unplaced() {
    let mut cluster = Cluster::with_class("kubernetes.io/no-provisioner", "");
    for (name, size, zone) in [
        ("tiny", "1Gi", "y"),
        ("large", "9Gi", "x"),
        ("small", "3Gi", "x"),
    ] {
        cluster.volume(name, size, zone, "");
    }
    let [one, two, three] = ["one", "two", "three"].map(|name| {
        cluster.claim(name, "", "");
        cluster.add("", &using(name))
    });
    assert_eq!(cluster.open(three), [0, 1]);
    cluster.constraints.place(one, NodeId(0));
    cluster.constraints.place(two, NodeId(1));
    assert_eq!(
        [one, two].map(|pod| cluster.progress(pod)),
        [r#"patch ["small"]"#, r#"patch ["large"]"#]
    );
    assert_eq!(
        (cluster.open(three), cluster.open_without(three, &[one])),
        (vec![], vec![0, 1])
    );
    cluster.constraints.unplace(two, NodeId(1));
    assert_eq!(cluster.open(three), [0, 1]);

    cluster.volume(
        "small",
        "3Gi",
        "x",
        "claimRef: {namespace: a, name: one, uid: uid-one}",
    );
    assert_eq!(cluster.progress(one), "patch []");
    cluster.claim("one", BOUND, "volumeName: small");
    assert_eq!(cluster.progress(one), "ready");
    cluster.constraints.place(three, NodeId(1));
    cluster.volume("large", "9Gi", "x", "claimRef: {namespace: b, name: thief}");
    assert!(cluster.progress(three).ends_with("another claim took"));
}

#[test]
fn provisioning_holds_a_claim_to_one_node_and_can_fail() {
    let mut cluster = Cluster::with_class(
        "disks",
        "allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [x, 'y']}]}]",
    );
    cluster.claim("data", "", "");
    let (first, second) = (
        cluster.add("", &using("data")),
        cluster.add("", &using("data")),
    );
    assert_eq!(cluster.open(first), [0, 1, 2]);
    cluster.constraints.place(first, NodeId(2));
    assert_eq!(
        (cluster.progress(first), cluster.open(second)),
        (r#"patch ["data"]"#.into(), vec![2])
    );
    cluster.claim("data", ON_N2, "");
    assert_eq!(cluster.progress(first), "patch []");
    cluster.claim("data", "", "");
    assert!(
        cluster
            .progress(first)
            .ends_with("handed back by its provisioner")
    );
    cluster.claim("data", BOUND, "volumeName: made");
    assert_eq!(cluster.progress(first), "patch []");
    cluster.volume("made", "2Gi", "x", "");
    assert!(cluster.progress(first).ends_with("out of the node's reach"));
}

#[test]
fn published_capacity_limits_provisioning() {
    let mut cluster = Cluster::with_class("disks", "");
    cluster.claim("data", "", "");
    let pod = cluster.add("", &using("data"));
    for (zone, size) in [("x", "1Gi"), ("y", "2Gi")] {
        cluster.show::<CSIStorageCapacity>(&format!(
            "metadata: {{name: in-{zone}}}, storageClassName: fast, capacity: {size}, nodeTopology: {{matchLabels: {{zone: '{zone}'}}}}"
        ));
    }
    assert_eq!(cluster.open(pod), [0, 1, 2, 3]);
    assert!(cluster.show::<CSIDriver>("metadata: {name: disks}, spec: {storageCapacity: true}"));
    assert_eq!(cluster.open(pod), [2]);
}

#[test]
fn a_read_write_once_pod_claim_is_free_once_its_user_is_gone() {
    let mut cluster = Cluster::new();
    cluster.volume("disk", "2Gi", "x", "");
    cluster.claim(
        "data",
        BOUND,
        "volumeName: disk, accessModes: [ReadWriteOncePod]",
    );
    let (user, next) = (
        cluster.run(0, "", &using("data")),
        cluster.add("", &using("data")),
    );
    assert_eq!(
        (cluster.open(next), cluster.open_without(next, &[user])),
        (vec![], vec![0, 1])
    );
}

#[test]
fn a_disk_counts_once_against_the_limit() {
    let mut cluster = Cluster::with_class("disks", "");
    cluster
        .show::<CSINode>("metadata: {name: n0}, spec: {drivers: [{name: disks, nodeID: n0, allocatable: {count: 1}}]}");
    cluster.volume("disk", "2Gi", "x", "claimRef: {namespace: a, name: old}");
    cluster.claim("old", BOUND, "volumeName: disk");
    cluster.claim("new", "", "");
    let user = cluster.run(0, "", &using("old"));
    let (same, other) = (
        cluster.add("", &using("old")),
        cluster.add("", &using("new")),
    );
    assert_eq!(
        (cluster.open(same), cluster.open(other)),
        (vec![0, 1], vec![1, 2, 3])
    );
    assert_eq!(cluster.open_without(other, &[user]), [0, 1, 2, 3]);
}

#[test]
fn only_readers_share_an_inline_disk() {
    let mut cluster = Cluster::new();
    let disk = |read_only| {
        format!("volumes: [{{name: v, gcePersistentDisk: {{pdName: d, readOnly: {read_only}}}}}]")
    };
    cluster.run(0, "", &disk(true));
    cluster.run(1, "", &disk(false));
    let (reader, writer) = (cluster.add("", &disk(true)), cluster.add("", &disk(false)));
    assert_eq!(
        (cluster.open(reader), cluster.open(writer)),
        (vec![0, 2, 3], vec![2, 3])
    );
}
