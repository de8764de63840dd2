//! Cases about storage.

use serde_json::{Value, json};

use super::case::{Case, NAMESPACES, push};

const ZONE: &str = "topology.kubernetes.io/zone";
const OLD_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";
/// Stands for the probe's UID, which is known only once it exists.
pub const PROBE_UID: &str = "uid-of-the-probe";

fn class<'a>(case: &'a mut Case, provisioner: &str) -> &'a mut Value {
    let fields = json!({"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"});
    case.add("StorageClass", &case.own("class"), fields)
}

fn claim<'a>(case: &'a mut Case, name: &str) -> &'a mut Value {
    let resources = json!({"requests": {"storage": "2Gi"}});
    let spec = json!({"storageClassName": case.own("class"), "accessModes": ["ReadWriteOnce"], "resources": resources});
    case.add(
        "PersistentVolumeClaim",
        &case.own(name),
        json!({"spec": spec}),
    )
}

fn volume<'a>(case: &'a mut Case, name: &str) -> &'a mut Value {
    let spec = json!({
        "storageClassName": case.own("class"), "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "2Gi"},
        "csi": {"driver": case.own("driver"), "volumeHandle": name},
    });
    case.add(
        "PersistentVolume",
        &case.own(name),
        json!({"spec": spec, "status": {"phase": "Available"}}),
    )
}

/// A claim and a volume of one name, bound to each other.
fn bound_pair<'a>(case: &'a mut Case, name: &str) -> [&'a mut Value; 2] {
    let full_name = case.own(name);
    claim(case, name);
    volume(case, name);
    let [claim, volume] = case.objects.last_chunk_mut().unwrap();
    claim["spec"]["volumeName"] = full_name.clone().into();
    claim["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] = "yes".into();
    volume["spec"]["claimRef"] = json!({"namespace": NAMESPACES[0].0, "name": full_name});
    volume["status"]["phase"] = "Bound".into();
    [claim, volume]
}

/// Has the probe, or another pod, use a claim.
fn mount(case: &mut Case, pod: Option<usize>, name: &str) {
    let volume = json!({"name": name, "persistentVolumeClaim": {"claimName": case.own(name)}});
    push(
        &mut pod.map_or(&mut case.probe, |pod| &mut case.objects[pod])["spec"]["volumes"],
        volume,
    );
}

fn put_in_zone(case: &mut Case) {
    case.nodes[0]["metadata"]["labels"][ZONE] = "a".into();
}

fn zone_affinity(case: &mut Case) -> Value {
    let terms = case.several(1..=2, |case| {
        let (operator, zone) = (
            case.pick(&["In", "In", "In", "NotIn"]),
            case.pick(&["a", "b", "c"]),
        );
        json!({"matchExpressions": [{"key": ZONE, "operator": operator, "values": [zone]}]})
    });
    json!({"required": {"nodeSelectorTerms": terms}})
}

pub fn node_affinity(case: &mut Case) {
    put_in_zone(case);
    let affinity = zone_affinity(case);
    bound_pair(case, "data")[1]["spec"]["nodeAffinity"] = affinity;
    mount(case, None, "data");
}

pub fn zone_labels(case: &mut Case) {
    if case.chance(85) {
        let key = case.pick(&[ZONE, ZONE, ZONE, OLD_ZONE, "topology.kubernetes.io/region"]);
        case.nodes[0]["metadata"]["labels"][key] = "a".into();
    }
    let (key, zones) = (
        case.pick(&[ZONE, OLD_ZONE]),
        case.pick(&["a", "b", "b__a", "b__c"]),
    );
    bound_pair(case, "data")[1]["metadata"]["labels"][key] = zones.into();
    mount(case, None, "data");
}

pub fn claim_state(case: &mut Case) {
    let flaw = case.number(0..=10);
    let [claim, volume] = bound_pair(case, "data");
    match flaw {
        0 => {
            claim["metadata"]["name"] =
                format!("{}-other", claim["metadata"]["name"].as_str().unwrap()).into()
        }
        1 => claim["metadata"]["annotations"] = Value::Null,
        2 => claim["status"] = json!({"phase": "Lost"}),
        3 => claim["spec"]["volumeName"] = "missing".into(),
        4 => claim["spec"]["volumeName"] = Value::Null,
        5 => {
            claim["metadata"]["finalizers"] = json!(["kubernetes.io/pvc-protection"]);
            claim["metadata"]["deletionTimestamp"] = "soon".into();
        }
        6 => volume["spec"]["capacity"]["storage"] = "1Gi".into(),
        _ => {}
    }
    mount(case, None, "data");
}

pub fn static_binding(case: &mut Case) {
    put_in_zone(case);
    class(case, NO_PROVISIONER);
    let claims = case.pick(&[1, 1, 2]);
    for name in &["one", "two"][..claims] {
        let selector = case
            .chance(20)
            .then(|| json!({"matchLabels": {"tier": "gold"}}));
        claim(case, name)["spec"]["selector"] = json!(selector);
        mount(case, None, name);
    }
    for number in 0..claims + case.number(0..=1) {
        let (flaw, affinity, tier) = (
            case.number(0..=17),
            zone_affinity(case),
            case.pick(&["gold", "tin"]),
        );
        let (size, own_claim) = (2 + (number + 1) % 3, case.own("one"));
        let volume = volume(case, &format!("v{number}"));
        volume["metadata"]["labels"]["tier"] = tier.into();
        volume["spec"]["capacity"]["storage"] = format!("{size}Gi").into();
        match flaw {
            0 => volume["spec"]["capacity"]["storage"] = "1Gi".into(),
            1 => volume["spec"]["accessModes"] = json!(["ReadOnlyMany"]),
            2 => volume["spec"]["volumeMode"] = "Block".into(),
            3 => volume["spec"]["storageClassName"] = "other".into(),
            4 => volume["status"]["phase"] = "Released".into(),
            5 => {
                volume["spec"]["claimRef"] =
                    json!({"namespace": NAMESPACES[1].0, "name": own_claim})
            }
            6 => volume["spec"]["volumeAttributesClassName"] = "other".into(),
            7..=9 => volume["spec"]["nodeAffinity"] = affinity,
            _ => {}
        }
    }
}

pub fn provisioning(case: &mut Case) {
    put_in_zone(case);
    let provisioner = if case.chance(90) {
        case.own("driver")
    } else {
        NO_PROVISIONER.into()
    };
    let topologies = case.several(
        0..=1,
        |case| json!({"matchLabelExpressions": [{"key": ZONE, "values": case.pick(&[["a", "b"], ["b", "c"]])}]}),
    );
    class(case, &provisioner)["allowedTopologies"] = topologies;
    let elsewhere = case
        .chance(15)
        .then(|| json!({"volume.kubernetes.io/selected-node": case.node_name(1)}));
    claim(case, "data")["metadata"]["annotations"] = json!(elsewhere);
    mount(case, None, "data");
}

pub fn storage_capacity(case: &mut Case) {
    put_in_zone(case);
    let (driver, published) = (case.own("driver"), case.chance(85));
    class(case, &driver);
    case.add(
        "CSIDriver",
        &driver,
        json!({"spec": {"storageCapacity": published}}),
    );
    for number in 0..case.number(1..=2) {
        let zone = |zone| json!({"matchLabels": {ZONE: zone}});
        let fields = json!({
            "storageClassName": case.own("class"),
            "nodeTopology": case.pick(&[zone("a"), zone("a"), zone("b"), json!({}), Value::Null]),
            "capacity": case.pick(&[None, Some("1Gi"), Some("2Gi"), Some("9Gi")]),
            "maximumVolumeSize": case.pick(&[None, None, Some("1Gi"), Some("2Gi")]),
        });
        case.add("CSIStorageCapacity", &case.own(&number.to_string()), fields);
    }
    claim(case, "data");
    mount(case, None, "data");
}

pub fn ephemeral(case: &mut Case) {
    class(case, &case.own("driver"));
    let owner = |uid, controls| json!([{"apiVersion": "v1", "kind": "Pod", "name": case.name, "uid": uid, "controller": controls}]);
    let owners = [
        owner(PROBE_UID, true),
        owner(PROBE_UID, false),
        owner("another", true),
        Value::Null,
    ];
    let owners = owners[case.pick(&[0, 0, 0, 1, 2, 3])].clone();
    let claim = claim(case, "scratch");
    claim["metadata"]["ownerReferences"] = owners;
    let template = json!({"spec": claim["spec"]});
    case.probe["spec"]["volumes"] =
        json!([{"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}}]);
}

pub fn read_write_once_pod(case: &mut Case) {
    case.add_node();
    let mode = case.pick(&[
        "ReadWriteOncePod",
        "ReadWriteOncePod",
        "ReadWriteOncePod",
        "ReadWriteOnce",
    ]);
    bound_pair(case, "data")[0]["spec"]["accessModes"] = json!([mode]);
    let node = case.number(0..=1);
    let user = case.add_pod(node);
    mount(case, Some(user), "data");
    mount(case, None, "data");
    match case.number(0..=6) {
        0 => case.objects[user]["status"] = json!({"phase": "Failed"}),
        1 => case.objects[user]["metadata"]["namespace"] = NAMESPACES[1].0.into(),
        2 => case.objects[user]["metadata"]["deletionTimestamp"] = "soon".into(),
        _ => {}
    }
}

pub fn inline_disks(case: &mut Case) {
    let kind = case.number(0..=3);
    let disk = |case: &mut Case| {
        let (id, read_only) = (
            case.pick(&["one", "one", "one", "one", "one", "two"]),
            case.chance(50),
        );
        let monitors = case.pick(&[["m1", "m2"], ["m2", "m3"], ["m3", "m4"]]);
        let iqn = format!("iqn.2026-01.com.example:{id}");
        let (source, mut fields) = match kind {
            0 => ("gcePersistentDisk", json!({"pdName": id})),
            1 => ("awsElasticBlockStore", json!({"volumeID": id})),
            2 => (
                "iscsi",
                json!({"iqn": iqn, "targetPortal": "portal.invalid", "lun": 0}),
            ),
            _ => ("rbd", json!({"image": id, "monitors": monitors})),
        };
        fields["readOnly"] = read_only.into();
        json!([{"name": "disk", source: fields}])
    };
    let neighbour = case.add_pod(0);
    case.objects[neighbour]["spec"]["volumes"] = disk(case);
    case.probe["spec"]["volumes"] = disk(case);
}

pub fn attachment_limit(case: &mut Case) {
    let driver = case.own("driver");
    let limit = case
        .chance(90)
        .then(|| json!({"count": case.pick(&[1, 1, 1, 2, 2, 3])}));
    let drivers = json!([{"name": driver, "nodeID": "id", "allocatable": limit}]);
    case.add(
        "CSINode",
        &case.node_name(0),
        json!({"spec": {"drivers": drivers}}),
    );
    class(case, &driver);
    let users = [None, Some(case.add_pod(0)), Some(case.add_pod(0))];
    for name in ["one", "two", "three"] {
        match case.number(0..=7) {
            0 | 1 => _ = claim(case, name),
            2 => bound_pair(case, name)[1]["spec"]["csi"]["driver"] = "other".into(),
            _ => _ = bound_pair(case, name),
        }
        for user in users {
            if (user.is_none() && name == "one") || case.chance(40) {
                mount(case, user, name);
            }
        }
    }
}
