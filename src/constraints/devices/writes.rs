//! Makes claims say what has been decided, and takes back what was written for a binding that did not come about.
//!
//! Each claim has one write in flight at a time, over the version that the watch shows. Nothing is remembered of what
//! was written: a claim that is reserved for a pod of kyarn's which has no node is released, whoever wrote that.

use k8s_openapi::api::resource::v1::ResourceClaimConsumerReference;
use serde_json::{Value, json};

use super::claim::{Claim, ClaimKey, Entry, FINALIZER};
use super::extended::claim_for;
use super::fit::Horizon;
use super::state::Devices;
use super::user::User;
use crate::cluster::{Kind, Outcome, Write};
use crate::scheduler::{NodeTraits, PodId};
use crate::time::Time;

/// What stands between a pod's placement and its binding.
#[derive(PartialEq)]
pub enum Allocating {
    Ready,
    Writing,
    /// The claim of a pod that has gone still has one of the devices.
    AwaitsRelease,
    /// The devices cannot be had on this node after all: place the pod afresh.
    Failed(String),
}

impl Devices {
    /// The pod has been given its node, so its devices are no longer a matter of trials.
    pub fn commit(&mut self, id: PodId) {
        if self.users.get(&id).is_some_and(|user| self.involves(user)) {
            self.commitments += 1;
            self.set_commitment(id, Some(self.commitments));
        }
    }

    /// The pod has lost its node.
    pub fn release(&mut self, id: PodId) {
        self.set_commitment(id, None);
    }

    fn set_commitment(&mut self, id: PodId, commitment: Option<u64>) {
        let Some(user) = self.users.get_mut(&id) else {
            return;
        };
        (user.standing.commitment, user.standing.refusal) = (commitment, None);
        for key in user.pod.keys().cloned().collect::<Vec<_>>() {
            self.touch(&key);
            self.drop_assumption_if_unused(&key);
        }
    }

    /// Asked of a placed pod until it is `Ready` or `Failed`, again each time that it is among the settled pods.
    pub fn progress(&self, id: PodId, node: &NodeTraits) -> Allocating {
        let user = self.users.get(&id);
        let Some(user) = user.filter(|user| user.standing.commitment.is_some()) else {
            return Allocating::Ready;
        };
        if let Some(why) = &user.standing.refusal {
            return Allocating::Failed(format!(
                "the API server refused a write to its claims: {why}"
            ));
        }
        if user.standing.lacks_devices {
            return Allocating::Failed(format!("its devices on {} were taken", node.name));
        }
        let mut progress = if user.pod.extended_status == user.standing.wanted_status {
            Allocating::Ready
        } else {
            Allocating::Writing
        };
        for key in needed_claims(user) {
            match self.claim_progress(key, user, node) {
                Ok(Allocating::Ready) => {}
                Ok(Allocating::Writing) if progress == Allocating::AwaitsRelease => {}
                Ok(step) => progress = step,
                Err(fault) => {
                    return Allocating::Failed(format!("the ResourceClaim {} {fault}", key.1));
                }
            }
        }
        progress
    }

    /// The error completes "the claim …".
    fn claim_progress(
        &self,
        key: &ClaimKey,
        user: &User,
        node: &NodeTraits,
    ) -> Result<Allocating, &'static str> {
        let entry = self.claims.get(key).ok_or("is gone")?;
        let allocation = entry.allocation().ok_or("was deallocated or deleted")?;
        let claim = entry.shown.as_ref();
        if claim.is_some_and(|claim| claim.deleting) {
            return Err("is being deleted");
        }
        if !allocation.reach.includes(node) {
            return Err("got devices that are out of the node's reach");
        }
        let mut progress = Allocating::Ready;
        for rival in self.rivals(key, entry) {
            if !self.lets_go(rival, Horizon::Without(&[])) {
                return Err("was to get a device that another claim took");
            }
            progress = Allocating::AwaitsRelease;
        }
        let is_reserved = claim.is_some_and(|it| it.is_reserved_for(&user.pod.object.uid));
        Ok(match progress {
            Allocating::Ready if !is_reserved => Allocating::Writing,
            progress => progress,
        })
    }

    /// The other claims that the watch shows with any of this one's devices.
    fn rivals<'a>(
        &'a self,
        key: &'a ClaimKey,
        entry: &'a Entry,
    ) -> impl Iterator<Item = &'a Entry> {
        let holders = entry.devices().filter_map(|it| self.holders.get(it));
        let others = holders.flatten().filter(move |holder| *holder != key);
        let others = others.filter_map(|holder| self.claims.get(holder));
        others.filter(|other| other.stored_allocation().is_some())
    }

    pub fn next_write_at(&self) -> Option<Time> {
        self.due.first().map(|(time, _)| *time)
    }

    /// The outcome of each is for `complete`.
    pub fn take_writes(&mut self, now: Time) -> Vec<(ClaimKey, Write)> {
        let mut writes = Vec::new();
        while self.next_write_at().is_some_and(|time| time <= now)
            && let Some((_, key)) = self.due.pop_first()
        {
            let entry = self.claims.get(&key).filter(|it| !it.retry.in_flight);
            let Some(write) = entry.and_then(|entry| self.next_write(&key, entry)) else {
                continue;
            };
            let (basis, Some(entry)) = (basis(&write), self.claims.get_mut(&key)) else {
                continue;
            };
            let ready_at = entry.written_over.ready_at(&basis, &entry.retry);
            if let Some(later) = ready_at.filter(|time| *time > now) {
                self.due.insert((later, key));
            } else {
                entry.written_over.sent(&basis, &mut entry.retry);
                writes.push((key, write));
            }
        }
        writes
    }

    pub fn complete(&mut self, key: &ClaimKey, outcome: &Outcome, now: Time) {
        let mut again = now;
        self.change_claim(key, |entry| match outcome {
            Outcome::Refused(_) | Outcome::Unknown(_) => again = entry.retry.failed(now),
            _ => entry.written_over.answered(&mut entry.retry, now),
        });
        self.due.insert((again, key.clone()));
        if let (Outcome::Refused(why), Some(entry)) = (outcome, self.claims.get(key)) {
            for id in entry.users.keys() {
                if let Some(user) = self.users.get_mut(id) {
                    user.standing.refusal = Some(why.clone());
                    self.changed_pods.insert(*id);
                }
            }
        }
    }

    fn next_write(&self, key: &ClaimKey, entry: &Entry) -> Option<Write> {
        let mut users = self.users_of(entry).map(|(_, user)| user);
        let owner = users.find(|user| user.pod.extended_claim.as_ref() == Some(key));
        let Some(owner) = owner.filter(|user| user.pod.is_ours && !user.pod.bound) else {
            return self.reserve(key, entry, entry.shown.as_ref()?);
        };
        let (pod, wanted) = (&owner.pod, &owner.standing.wanted_status);
        let is_wanted = !owner.waits() && wanted.is_some();
        let write = match &entry.shown {
            Some(claim) if is_wanted => self.reserve(key, entry, claim),
            Some(claim) if claim.owner.as_ref() == Some(&pod.object.uid) => remove(claim),
            None if is_wanted => {
                let claim = claim_for(&pod.object, &entry.assumed.as_ref()?.spec, FINALIZER);
                Some(Write::Create(claim.into()))
            }
            _ => None,
        };
        write.or_else(|| {
            (!owner.waits() && pod.extended_status != *wanted).then(|| Write::PatchStatus {
                kind: Kind::Pod,
                object: pod.object.clone(),
                version: pod.version.clone(),
                status: json!({"extendedResourceClaimStatus": wanted}),
            })
        })
    }

    /// Has the claim allocated, and reserved for exactly those of kyarn's unbound pods that have been given a node.
    fn reserve(&self, key: &ClaimKey, entry: &Entry, claim: &Claim) -> Option<Write> {
        let users = || self.users_of(entry).map(|(_, user)| user);
        let mut reserved = claim.reserved_for.clone();
        for user in users().filter(|user| user.waits()) {
            reserved.retain(|it| it.uid != user.pod.object.uid);
        }
        let mut new: Vec<_> = users()
            .filter(|user| user.standing.commitment.is_some())
            .filter(|user| !claim.is_reserved_for(&user.pod.object.uid))
            .collect();
        if claim.deleting || self.rivals(key, entry).next().is_some() {
            new.clear();
        }
        if new.is_empty() && reserved.len() == claim.reserved_for.len() {
            return None;
        }
        new.sort_by_key(|user| user.standing.commitment);
        reserved.extend(new.iter().map(|user| ResourceClaimConsumerReference {
            api_group: None,
            resource: "pods".into(),
            name: user.pod.object.name.clone(),
            uid: user.pod.object.uid.clone(),
        }));
        let mut status = json!({"reservedFor": reserved});
        if claim.allocation.is_none() {
            status["allocation"] = json!(entry.assumed.as_ref()?.result(&self.inventory));
            if !claim.is_protected() {
                let finalizers = claim.finalizers.iter().map(String::as_str);
                return Some(set_finalizers(claim, finalizers.chain([FINALIZER])));
            }
        } else if reserved.is_empty() && claim.is_protected() {
            status["allocation"] = Value::Null;
        }
        Some(set_status(claim, status))
    }
}

/// On a node whose device plugins offer its extended resources, a pod needs no claim for them.
fn needed_claims(user: &User) -> impl Iterator<Item = &ClaimKey> {
    let (named, extended) = (user.pod.claims.iter(), user.pod.extended_claim.as_ref());
    let extended = extended.filter(|_| user.standing.wanted_status.is_some());
    named.map(|(key, _)| key).chain(extended)
}

/// What the watch is to replace after a write.
fn basis(write: &Write) -> String {
    match write {
        Write::Patch { kind, version, .. } | Write::PatchStatus { kind, version, .. } => {
            format!("{kind:?} {version}")
        }
        Write::Delete {
            object, version, ..
        } => format!("{} {version:?}", object.uid),
        _ => "absent".into(),
    }
}

/// The next step in removing a claim for extended resources, whose requests may not suit the pod's next node.
fn remove(claim: &Claim) -> Option<Write> {
    if claim.allocation.is_some() {
        let status = json!({"allocation": null, "reservedFor": null});
        Some(set_status(claim, status))
    } else if claim.is_protected() {
        let finalizers = claim.finalizers.iter().map(String::as_str);
        Some(set_finalizers(
            claim,
            finalizers.filter(|it| *it != FINALIZER),
        ))
    } else {
        (!claim.deleting).then(|| Write::Delete {
            kind: Kind::ResourceClaim,
            object: claim.object.clone(),
            version: Some(claim.version.clone()),
        })
    }
}

fn set_finalizers<'a>(claim: &Claim, finalizers: impl Iterator<Item = &'a str>) -> Write {
    Write::Patch {
        kind: Kind::ResourceClaim,
        object: claim.object.clone(),
        version: claim.version.clone(),
        patch: json!({"metadata": {"finalizers": finalizers.collect::<Vec<_>>()}}),
    }
}

fn set_status(claim: &Claim, status: Value) -> Write {
    Write::PatchStatus {
        kind: Kind::ResourceClaim,
        object: claim.object.clone(),
        version: claim.version.clone(),
        status,
    }
}
