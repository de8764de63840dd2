//! What matters of each kind of storage object, and of the volumes of a pod.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, PodSpec};
use k8s_openapi::api::storage::v1::{CSINode, CSIStorageCapacity, StorageClass};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::{Amount, Labels, Quantity};
use crate::cluster::ObjectRef;
use crate::constraints::selector::{Selector, anchor};
use crate::constraints::tables::Anchor;
use crate::index::pod::{amounts, node_term};
use crate::scheduler::{NodeTerm, NodeTraits, Test};

pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const OLD_CLASS: &str = "volume.beta.kubernetes.io/storage-class";
const STORAGE: &str = "storage";
/// Each label by which a volume may name its zones, with the label that stands in for it on a node.
const ZONE_LABELS: [(&str, &str); 4] = [
    ("topology.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    (
        "topology.kubernetes.io/region",
        "topology.kubernetes.io/region",
    ),
    (
        "failure-domain.beta.kubernetes.io/zone",
        "topology.kubernetes.io/zone",
    ),
    (
        "failure-domain.beta.kubernetes.io/region",
        "topology.kubernetes.io/region",
    ),
];

/// A namespace and a name.
pub type Key = (String, String);

/// A disk as a CSI driver counts it against a node's limit.
#[derive(PartialEq, Eq, Hash)]
pub struct Attachment {
    pub driver: String,
    pub handle: String,
}

/// The volume types that were once built in are attached by CSI drivers now. Pods and volumes spell them alike.
macro_rules! migrated_attachment {
    ($source:expr) => {
        [
            (
                "kubernetes.io/aws-ebs",
                $source
                    .aws_elastic_block_store
                    .as_ref()
                    .map(|disk| &disk.volume_id),
            ),
            (
                "kubernetes.io/gce-pd",
                $source
                    .gce_persistent_disk
                    .as_ref()
                    .map(|disk| &disk.pd_name),
            ),
            (
                "kubernetes.io/azure-disk",
                $source.azure_disk.as_ref().map(|disk| &disk.disk_uri),
            ),
            (
                "kubernetes.io/cinder",
                $source.cinder.as_ref().map(|disk| &disk.volume_id),
            ),
            (
                "kubernetes.io/portworx-volume",
                $source.portworx_volume.as_ref().map(|disk| &disk.volume_id),
            ),
        ]
        .into_iter()
        .find_map(|(plugin, handle)| {
            Some(Attachment {
                handle: handle?.clone(),
                driver: driver(plugin).into(),
            })
        })
    };
}

pub fn driver(provisioner: &str) -> &str {
    match provisioner {
        "kubernetes.io/aws-ebs" => "ebs.csi.aws.com",
        "kubernetes.io/gce-pd" => "pd.csi.storage.gke.io",
        "kubernetes.io/azure-disk" => "disk.csi.azure.com",
        "kubernetes.io/cinder" => "cinder.csi.openstack.org",
        "kubernetes.io/portworx-volume" => "pxd.portworx.com",
        driver => driver,
    }
}

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Mounts {
    /// Each claim, with the UID of the pod that must own it if it is a generic ephemeral volume's.
    pub claims: BTreeMap<Key, Option<String>>,
    pub inline: Vec<Attachment>,
}

impl Mounts {
    pub fn of(pod: &ObjectMeta, spec: &PodSpec) -> Mounts {
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        let mut mounts = Mounts::default();
        for volume in spec.volumes.iter().flatten() {
            if let Some(claim) = &volume.persistent_volume_claim {
                mounts
                    .claims
                    .entry((text(&pod.namespace), claim.claim_name.clone()))
                    .or_default();
            } else if volume.ephemeral.is_some() {
                let name = format!("{}-{}", text(&pod.name), volume.name);
                mounts
                    .claims
                    .insert((text(&pod.namespace), name), Some(text(&pod.uid)));
            } else if let Some(attachment) = migrated_attachment!(volume) {
                mounts.inline.push(attachment);
            }
        }
        mounts
    }

    pub fn is_empty(&self) -> bool {
        self.claims.is_empty() && self.inline.is_empty()
    }
}

/// What a claim and a volume must agree on.
#[derive(PartialEq)]
pub struct Terms {
    pub class: String,
    pub block: bool,
    pub attributes_class: String,
}

impl Terms {
    fn new(
        metadata: &ObjectMeta,
        class: Option<String>,
        mode: Option<String>,
        attributes: Option<String>,
    ) -> Terms {
        Terms {
            class: annotation(metadata, OLD_CLASS)
                .or(class)
                .unwrap_or_default(),
            block: mode.as_deref() == Some("Block"),
            attributes_class: attributes.unwrap_or_default(),
        }
    }
}

#[derive(PartialEq)]
pub struct Claim {
    pub object: ObjectRef,
    pub version: String,
    pub terms: Terms,
    pub size: Amount,
    pub access_modes: Vec<String>,
    pub selector: Option<Selector>,
    /// The volume that it names, whether or not the binding is `complete`.
    pub volume: Option<String>,
    pub complete: bool,
    pub selected_node: Option<String>,
    /// The UID of its controller.
    pub owner: Option<String>,
    pub lost: bool,
    pub deleting: bool,
}

impl Claim {
    pub fn of(claim: &PersistentVolumeClaim) -> Claim {
        let (metadata, spec) = (&claim.metadata, claim.spec.clone().unwrap_or_default());
        let controller = metadata
            .owner_references
            .iter()
            .flatten()
            .find(|owner| owner.controller == Some(true));
        Claim {
            object: ObjectRef::of(metadata),
            version: metadata.resource_version.clone().unwrap_or_default(),
            terms: Terms::new(
                metadata,
                spec.storage_class_name,
                spec.volume_mode,
                spec.volume_attributes_class_name,
            ),
            size: amounts(
                spec.resources
                    .and_then(|resources| resources.requests)
                    .as_ref(),
            )
            .get(STORAGE),
            access_modes: spec.access_modes.unwrap_or_default(),
            selector: spec.selector.map(|selector| Selector::of(Some(&selector))),
            volume: spec.volume_name.filter(|name| !name.is_empty()),
            complete: annotation(metadata, BIND_COMPLETED).is_some(),
            selected_node: annotation(metadata, SELECTED_NODE),
            owner: controller.map(|owner| owner.uid.clone()),
            lost: claim
                .status
                .as_ref()
                .is_some_and(|status| status.phase.as_deref() == Some("Lost")),
            deleting: metadata.deletion_timestamp.is_some(),
        }
    }

    pub fn key(&self) -> Key {
        (self.object.namespace.clone(), self.object.name.clone())
    }

    pub fn is_for_one_pod(&self) -> bool {
        self.access_modes
            .iter()
            .any(|mode| mode == "ReadWriteOncePod")
    }
}

#[derive(PartialEq)]
pub struct Volume {
    pub object: ObjectRef,
    pub version: String,
    pub terms: Terms,
    pub size: Amount,
    pub access_modes: Vec<String>,
    pub labels: Labels,
    affinity: Option<Vec<NodeTerm>>,
    /// The claim that it is bound to or kept for; the UID may be empty.
    pub claim: Option<ObjectRef>,
    pub available: bool,
    pub deleting: bool,
    pub attachment: Option<Attachment>,
}

impl Volume {
    pub fn of(volume: &PersistentVolume) -> Volume {
        let (metadata, spec) = (&volume.metadata, volume.spec.clone().unwrap_or_default());
        let csi = spec.csi.as_ref().map(|csi| Attachment {
            driver: csi.driver.clone(),
            handle: csi.volume_handle.clone(),
        });
        let required = spec
            .node_affinity
            .as_ref()
            .and_then(|affinity| affinity.required.as_ref());
        let phase = volume
            .status
            .as_ref()
            .and_then(|status| status.phase.as_deref());
        Volume {
            object: ObjectRef::of(metadata),
            version: metadata.resource_version.clone().unwrap_or_default(),
            attachment: csi.or_else(|| migrated_attachment!(spec)),
            affinity: required
                .map(|required| required.node_selector_terms.iter().map(node_term).collect()),
            terms: Terms::new(
                metadata,
                spec.storage_class_name,
                spec.volume_mode,
                spec.volume_attributes_class_name,
            ),
            size: amounts(spec.capacity.as_ref()).get(STORAGE),
            access_modes: spec.access_modes.unwrap_or_default(),
            labels: metadata.labels.clone().unwrap_or_default(),
            claim: spec.claim_ref.map(|claim| ObjectRef {
                namespace: claim.namespace.unwrap_or_default(),
                name: claim.name.unwrap_or_default(),
                uid: claim.uid.unwrap_or_default(),
            }),
            available: phase.is_none_or(|phase| phase == "Available"),
            deleting: metadata.deletion_timestamp.is_some(),
        }
    }

    pub fn is_kept_for(&self, claim: &Claim) -> bool {
        self.claim.as_ref().is_some_and(|kept| {
            (&kept.namespace, &kept.name) == (&claim.object.namespace, &claim.object.name)
                && (kept.uid.is_empty() || kept.uid == claim.object.uid)
        })
    }

    pub fn reaches(&self, node: &NodeTraits) -> bool {
        self.affinity
            .as_ref()
            .is_none_or(|terms| terms.iter().any(|term| term.matches(node)))
    }

    /// A node that names no zone or region at all is taken to be in the only one.
    pub fn shares_zone(&self, node: &NodeTraits) -> bool {
        let agrees = |(key, successor): &(&str, &str)| {
            let here = node
                .labels
                .get(*key)
                .or_else(|| node.labels.get(*successor));
            let zones = self.labels.get(*key).map(|zones| zones.split("__"));
            zones.is_none_or(|mut zones| {
                zones.any(|zone| zone.is_empty() || here.is_some_and(|here| here == zone))
            })
        };
        ZONE_LABELS.iter().all(agrees)
            || !ZONE_LABELS
                .iter()
                .any(|(key, _)| node.labels.contains_key(*key))
    }

    pub fn anchor(&self) -> Anchor<'_> {
        match self.affinity.as_deref()? {
            [only] => anchor(&only.labels),
            _ => None,
        }
    }
}

#[derive(PartialEq)]
pub struct Class {
    pub provisioner: String,
    pub waits_for_pod: bool,
    /// If there are any, one must match the node.
    topologies: Vec<NodeTerm>,
}

impl Class {
    pub fn of(class: &StorageClass) -> Class {
        let topologies = class.allowed_topologies.iter().flatten().map(|term| {
            let rules = term.match_label_expressions.iter().flatten();
            NodeTerm {
                labels: rules
                    .map(|rule| (rule.key.clone(), Test::In(rule.values.clone())))
                    .collect(),
                name: vec![],
            }
        });
        Class {
            provisioner: class.provisioner.clone(),
            waits_for_pod: class.volume_binding_mode.as_deref() == Some("WaitForFirstConsumer"),
            topologies: topologies.collect(),
        }
    }

    pub fn can_provision_on(&self, node: &NodeTraits) -> bool {
        self.provisioner != "kubernetes.io/no-provisioner"
            && (self.topologies.is_empty() || self.topologies.iter().any(|term| term.matches(node)))
    }
}

/// The largest volume of a class that its driver can still make for some nodes.
#[derive(PartialEq)]
pub struct Capacity {
    pub class: String,
    pub nodes: Selector,
    pub largest: Amount,
}

impl Capacity {
    pub fn of(capacity: &CSIStorageCapacity) -> Capacity {
        let largest = capacity
            .maximum_volume_size
            .as_ref()
            .or(capacity.capacity.as_ref());
        Capacity {
            class: capacity.storage_class_name.clone(),
            nodes: Selector::of(capacity.node_topology.as_ref()),
            largest: largest
                .and_then(|size| size.0.parse::<Quantity>().ok())
                .map_or(0, |size| size.amount(STORAGE)),
        }
    }
}

/// The drivers of a node, and how many volumes each can attach to it.
pub fn attachment_limits(node: &CSINode) -> BTreeMap<String, usize> {
    let limits = node.spec.drivers.iter().map(|driver| {
        let limit = || usize::try_from(driver.allocatable.as_ref()?.count?).ok();
        (driver.name.clone(), limit().unwrap_or(usize::MAX))
    });
    limits.collect()
}

fn annotation(metadata: &ObjectMeta, key: &str) -> Option<String> {
    metadata.annotations.as_ref()?.get(key).cloned()
}
