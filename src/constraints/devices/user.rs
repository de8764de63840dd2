//! A pod that has claims, or that asks for an extended resource which may come to need one.

use std::ops::Range;
use std::rc::Rc;

use k8s_openapi::api::core::v1::{Pod, PodExtendedResourceClaimStatus};

use super::claim::ClaimKey;
use super::extended::{Extended, claim_name};
use crate::api::Amounts;
use crate::api::labels::SCHEDULER_NAME;
use crate::cluster::ObjectRef;
use crate::index::pod::{is_bound, requests};

pub struct User {
    pub pod: PodClaims,
    pub standing: Standing,
}

/// What the watch shows.
pub struct PodClaims {
    pub object: ObjectRef,
    pub version: String,
    pub is_ours: bool,
    pub bound: bool,
    pub deleting: bool,
    /// Its requests, claims aside.
    pub requests: Amounts,
    /// Each claim once, with whether it was made for this pod from a template.
    pub claims: Vec<(ClaimKey, bool)>,
    /// A template from which the claim controller has yet to make it a claim.
    pub awaited_template: Option<String>,
    /// Empty once it is bound.
    pub extended: Vec<Extended>,
    /// The claim that it has, or would have, for its extended resources.
    pub extended_claim: Option<ClaimKey>,
    pub extended_status: Option<PodExtendedResourceClaimStatus>,
}

/// What has been decided about it.
#[derive(Default)]
pub struct Standing {
    /// It has a node, if only in a trial or by a nomination.
    pub placed: bool,
    pub leaving: bool,
    /// No devices were found when it was placed.
    pub lacks_devices: bool,
    /// Set from the choice of its node until it is bound or loses the node. Earlier choices have lower numbers.
    pub commitment: Option<u64>,
    pub wanted_status: Option<PodExtendedResourceClaimStatus>,
    /// Why the API server refused a write that it waits for.
    pub refusal: Option<String>,
    /// For each of its claims that has no allocation.
    pub terms: Vec<Terms>,
    /// It counts on another pod of its gang to be placed first, and to have the claims that they share allocated.
    pub follows: bool,
    /// The devices that it counts for.
    pub counted: Amounts,
}

/// What a waiting pod counts for on account of one claim, and so what may be allocated for it.
pub struct Terms {
    pub claim: ClaimKey,
    pub variants: Rc<[Variant]>,
    pub picked: usize,
    /// Another pod of its gang counts for the claim.
    pub is_paid: bool,
}

/// Some neighbouring choices of a claim's alternatives, on nodes where they come to the same amounts.
#[derive(PartialEq, Hash)]
pub struct Variant {
    pub choices: Range<usize>,
    pub amounts: Amounts,
}

impl Terms {
    pub fn variant(&self) -> Option<&Variant> {
        self.variants.get(self.picked)
    }
}

impl PodClaims {
    /// `None` for a pod that has nothing to do with devices.
    pub fn of(pod: &Pod) -> Option<PodClaims> {
        let (spec, status) = (pod.spec.as_ref()?, pod.status.as_ref());
        let is_ours = spec.scheduler_name.as_deref() == Some(SCHEDULER_NAME);
        let bound = is_bound(pod);
        let extended = if is_ours && !bound {
            Extended::all_of(spec)
        } else {
            Vec::new()
        };
        let extended_status = status.and_then(|it| it.extended_resource_claim_status.clone());
        if spec.resource_claims.is_none() && extended.is_empty() && extended_status.is_none() {
            return None;
        }
        let object = ObjectRef::of(&pod.metadata);
        let key = |name: &String| Rc::new((object.namespace.clone(), name.clone()));
        let (mut claims, mut awaited_template) = (Vec::<(ClaimKey, bool)>::new(), None);
        for claim in spec.resource_claims.iter().flatten() {
            let mut made = (status.iter().flat_map(|it| &it.resource_claim_statuses)).flatten();
            let name = match (
                &claim.resource_claim_name,
                made.find(|it| it.name == claim.name),
            ) {
                (Some(name), _) => Some((key(name), false)),
                (None, Some(made)) => made.resource_claim_name.as_ref().map(|it| (key(it), true)),
                (None, None) => {
                    let template = claim.resource_claim_template_name.clone();
                    awaited_template.get_or_insert(template.unwrap_or_default());
                    None
                }
            };
            let name = name.filter(|(name, _)| claims.iter().all(|(known, _)| known != name));
            claims.extend(name);
        }
        let extended_claim = match &extended_status {
            _ if !extended.is_empty() => Some(key(&claim_name(&object))),
            stated => stated.as_ref().map(|it| key(&it.resource_claim_name)),
        };
        Some(PodClaims {
            version: pod.metadata.resource_version.clone().unwrap_or_default(),
            deleting: pod.metadata.deletion_timestamp.is_some(),
            requests: requests(pod),
            object,
            is_ours,
            bound,
            claims,
            awaited_template,
            extended,
            extended_claim,
            extended_status,
        })
    }

    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty() || self.awaited_template.is_some() || self.extended_status.is_some()
    }

    pub fn keys(&self) -> impl Iterator<Item = &ClaimKey> {
        let named = self.claims.iter().map(|(key, _)| key);
        named.chain(&self.extended_claim)
    }
}

impl User {
    /// It has its node for good, or will have unless a write fails.
    pub fn is_firm(&self) -> bool {
        self.pod.bound || self.standing.commitment.is_some()
    }

    /// It is kyarn's to place, and has no node yet.
    pub fn waits(&self) -> bool {
        self.pod.is_ours && !self.is_firm()
    }

    pub fn terms(&self, claim: &ClaimKey) -> Option<&Terms> {
        self.standing.terms.iter().find(|it| it.claim == *claim)
    }
}
