//! Getting volumes for the claims that waited for their pod's node to be chosen.

use serde_json::json;

use super::assumed::{AssumedVolume, Supply};
use super::facts::{Claim, Key, Mounts, SELECTED_NODE};
use super::fit::check_bound;
use super::state::Storage;
use crate::cluster::{Kind, Write};
use crate::constraints::tables::remove_from_set;
use crate::scheduler::{NodeTraits, PodId};

/// What stands between a pod's placement and its binding.
#[derive(Debug)]
pub enum Volumes {
    Ready,
    /// The writes that are still to be made, if any; then the volume controller or a provisioner has to act.
    Binding(Vec<Write>),
    /// The volumes cannot be had on this node after all: place the pod afresh.
    Failed(String),
}

impl Storage {
    /// `node` is given for a pod that is not bound yet, whose unbound claims then have their volumes assumed.
    pub fn mount(&mut self, pod: PodId, mounts: &Mounts, node: Option<&NodeTraits>) {
        let plan = node
            .and_then(|node| self.plan(mounts, node, &[]).ok())
            .unwrap_or_default();
        let assumed = |(claim, supply): (&Claim, _)| {
            (
                claim.key(),
                AssumedVolume {
                    supply,
                    ordered: claim.selected_node.is_some(),
                },
            )
        };
        for (key, assumed) in plan.into_iter().map(assumed).collect::<Vec<_>>() {
            if let Supply::Existing(volume) = &assumed.supply {
                self.assumed_claims.insert(volume.clone(), key.clone());
            }
            self.assumed.entry(key).or_insert(assumed);
        }
        for key in mounts.claims.keys() {
            self.users.entry(key.clone()).or_default().insert(pod);
        }
    }

    pub fn unmount(&mut self, pod: PodId, mounts: &Mounts) {
        for key in mounts.claims.keys() {
            remove_from_set(&mut self.users, key, &pod);
            if !self.users.contains_key(key)
                && let Some(AssumedVolume {
                    supply: Supply::Existing(volume),
                    ..
                }) = self.assumed.remove(key)
            {
                self.assumed_claims.remove(&volume);
            }
        }
    }

    pub fn progress(&self, mounts: &Mounts, node: &NodeTraits) -> Volumes {
        let mut steps = Vec::new();
        for (key, owner) in &mounts.claims {
            match self.next_step(key, owner, node) {
                Ok(Step::Done) => {}
                Ok(Step::Wait) => steps.push(None),
                Ok(Step::Write(write)) => steps.push(Some(*write)),
                Err(fault) => {
                    return Volumes::Failed(format!("the PersistentVolumeClaim {} {fault}", key.1));
                }
            }
        }
        if steps.is_empty() {
            Volumes::Ready
        } else {
            Volumes::Binding(steps.into_iter().flatten().collect())
        }
    }

    /// The error completes "the claim …".
    fn next_step(
        &self,
        key: &Key,
        owner: &Option<String>,
        node: &NodeTraits,
    ) -> Result<Step, &'static str> {
        let assumed = self.assumed.get(key);
        // The controller binds in several writes, and the claim can be seen before its volume is.
        let is_binding = |claim: &Claim| claim.volume.is_some() && !claim.lost && !claim.deleting;
        let claim = match self.usable(key, owner) {
            Ok((_, Some(volume))) => {
                return check_bound(volume, node)
                    .map(|()| Step::Done)
                    .map_err(|_| "got a volume that is out of the node's reach");
            }
            Ok((claim, None)) => claim,
            Err(_) if assumed.is_some() && self.claims.get(key).is_some_and(is_binding) => {
                return Ok(Step::Wait);
            }
            Err(fault) => return Err(fault),
        };
        let assumed = assumed.ok_or("can no longer get a volume on that node")?;
        match (&assumed.supply, &claim.selected_node) {
            (Supply::Existing(volume), _) => self.reserve(volume, claim),
            (Supply::New { .. }, Some(selected)) if *selected == node.name => Ok(Step::Wait),
            (Supply::New { .. }, Some(_)) => Err("is getting a volume for another node"),
            (Supply::New { .. }, None) if assumed.ordered => {
                Err("was handed back by its provisioner")
            }
            (Supply::New { .. }, None) => Ok(Step::Write(Box::new(Write::Patch {
                kind: Kind::PersistentVolumeClaim,
                object: claim.object.clone(),
                version: claim.version.clone(),
                patch: json!({"metadata": {"annotations": {SELECTED_NODE: node.name}}}),
            }))),
        }
    }

    /// Names the claim on the volume, which has the volume controller bind the two.
    fn reserve(&self, volume: &String, claim: &Claim) -> Result<Step, &'static str> {
        let volume = self
            .volumes
            .get(volume)
            .filter(|volume| !volume.deleting)
            .ok_or("was to get a volume that is gone")?;
        match &volume.claim {
            Some(_) if !volume.is_kept_for(claim) => {
                Err("was to get a volume that another claim took")
            }
            Some(_) => Ok(Step::Wait),
            None => Ok(Step::Write(Box::new(Write::Patch {
                kind: Kind::PersistentVolume,
                object: volume.object.clone(),
                version: volume.version.clone(),
                patch: json!({
                    "metadata": {"annotations": {"pv.kubernetes.io/bound-by-controller": "yes"}},
                    "spec": {"claimRef": {
                        "apiVersion": "v1",
                        "kind": "PersistentVolumeClaim",
                        "namespace": claim.object.namespace,
                        "name": claim.object.name,
                        "uid": claim.object.uid,
                    }},
                }),
            }))),
        }
    }
}

enum Step {
    Done,
    Wait,
    Write(Box<Write>),
}
