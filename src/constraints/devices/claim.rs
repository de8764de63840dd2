//! One ResourceClaim: what the watch shows of it, what it is assumed to get, and who uses it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use k8s_openapi::api::resource::v1::{
    AllocationResult, ResourceClaim, ResourceClaimConsumerReference,
};

use super::device::{Device, DeviceId, Reach};
use super::selector::Selectors;
use super::spec::Spec;
use crate::cluster::ObjectRef;
use crate::retry::{Retry, WrittenOver};
use crate::scheduler::PodId;

/// Keeps an allocated claim from being deleted, and has the claim controller deallocate it once no pod uses it.
pub const FINALIZER: &str = "resource.kubernetes.io/delete-protection";
/// The most pods that a claim can be reserved for.
pub const MOST_CONSUMERS: usize = 256;

/// A namespace and a name.
pub type ClaimKey = Rc<(String, String)>;

pub struct Claim {
    pub object: ObjectRef,
    pub version: String,
    pub spec: Rc<Spec>,
    /// The UID of its controller.
    pub owner: Option<String>,
    pub finalizers: Vec<String>,
    pub deleting: bool,
    pub allocation: Option<Allocation>,
    pub reserved_for: Vec<ResourceClaimConsumerReference>,
}

pub struct Allocation {
    /// Each with the class that it was asked for by. Devices that others may have at the same time are left out.
    pub devices: Vec<(DeviceId, String)>,
    pub reach: Reach,
}

/// The devices that have been chosen for a claim, from its pod's placement until the watch shows an allocation.
pub struct Assumed {
    pub spec: Rc<Spec>,
    pub choice: usize,
    /// Each with the position of its request.
    pub devices: Vec<(usize, Rc<Device>)>,
    pub allocation: Allocation,
}

#[derive(Default)]
pub struct Entry {
    pub shown: Option<Claim>,
    pub assumed: Option<Assumed>,
    /// The pods that name it, with their UIDs.
    pub users: BTreeMap<PodId, Rc<str>>,
    /// The one of them that counts for its devices, of those that have a node for good.
    pub payer: Option<PodId>,
    /// The UIDs of pods that have ended or gone, while the claim may still be reserved for them.
    pub departed: BTreeSet<Rc<str>>,
    pub written_over: WrittenOver,
    pub retry: Retry,
}

impl Claim {
    pub fn of(claim: &ResourceClaim, selectors: &mut Selectors) -> Claim {
        let devices = claim.spec.as_ref().and_then(|spec| spec.devices.as_ref());
        let (spec, status) = (Spec::of(devices, selectors), claim.status.as_ref());
        let metadata = &claim.metadata;
        let mut owners = metadata.owner_references.iter().flatten();
        Claim {
            object: ObjectRef::of(metadata),
            version: metadata.resource_version.clone().unwrap_or_default(),
            owner: (owners.find(|it| it.controller == Some(true))).map(|it| it.uid.clone()),
            finalizers: metadata.finalizers.clone().unwrap_or_default(),
            deleting: metadata.deletion_timestamp.is_some(),
            allocation: status.and_then(|it| Some(Allocation::of(it.allocation.as_ref()?, &spec))),
            reserved_for: (status.and_then(|it| it.reserved_for.clone())).unwrap_or_default(),
            spec: Rc::new(spec),
        }
    }

    pub fn is_protected(&self) -> bool {
        self.finalizers.iter().any(|it| it == FINALIZER)
    }

    pub fn is_reserved_for(&self, pod: &str) -> bool {
        self.reserved_for.iter().any(|it| it.uid == pod)
    }
}

impl Allocation {
    fn of(stated: &AllocationResult, spec: &Spec) -> Allocation {
        let results = stated.devices.iter().flat_map(|it| &it.results).flatten();
        let exclusive = results.filter(|it| it.admin_access != Some(true) && it.share_id.is_none());
        let devices = exclusive.map(|it| {
            let ask = spec.asks().find(|ask| ask.name == it.request);
            (
                Rc::new((it.driver.clone(), it.pool.clone(), it.device.clone())),
                ask.map(|ask| ask.class.clone()).unwrap_or_default(),
            )
        });
        Allocation {
            devices: devices.collect(),
            reach: Reach::of(None, stated.node_selector.as_ref()),
        }
    }
}

impl Entry {
    pub fn stored_allocation(&self) -> Option<&Allocation> {
        self.shown.as_ref()?.allocation.as_ref()
    }

    pub fn allocation(&self) -> Option<&Allocation> {
        let assumed = self.assumed.as_ref().map(|it| &it.allocation);
        self.stored_allocation().or(assumed)
    }

    /// An allocation that is stored or being written, as against one of a trial or a nomination.
    pub fn firm_allocation(&self) -> Option<&Allocation> {
        let committed = || self.allocation().filter(|_| self.payer.is_some());
        self.stored_allocation().or_else(committed)
    }

    pub fn devices(&self) -> impl Iterator<Item = &DeviceId> {
        let devices = self.allocation().into_iter().flat_map(|it| &it.devices);
        devices.map(|(id, _)| id)
    }
}
