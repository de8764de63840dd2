//! Whether a pod's volumes can be had on a node.

use std::collections::BTreeSet;

use super::assumed::Supply;
use super::facts::{Claim, Key, Mounts, Volume, driver};
use super::state::Storage;
use crate::scheduler::{FilterFailure, NodeTraits, PodId};

const NOT_READY: FilterFailure = FilterFailure("a volume claim that is not ready");
const NO_VOLUME: FilterFailure = FilterFailure("the lack of a volume for its claim");

/// A claim that a pod can use, with its volume unless that waits for the pod's node to be chosen.
type Usable<'a> = (&'a Claim, Option<&'a Volume>);

impl Storage {
    pub fn obstacle(&self, mounts: &Mounts) -> Option<String> {
        mounts.claims.iter().find_map(|(key, owner)| {
            let fault = self.usable(key, owner).err()?;
            Some(format!("the PersistentVolumeClaim {} {fault}", key.1))
        })
    }

    /// The error completes "the claim …".
    pub(super) fn usable(
        &self,
        key: &Key,
        owner: &Option<String>,
    ) -> Result<Usable<'_>, &'static str> {
        let absent = if owner.is_some() {
            "has yet to be made for the pod"
        } else {
            "does not exist"
        };
        let claim = self.claims.get(key).ok_or(absent)?;
        let waits = || {
            self.classes
                .get(&claim.terms.class)
                .is_some_and(|class| class.waits_for_pod)
        };
        match &claim.volume {
            _ if claim.lost => Err("has lost its volume"),
            _ if claim.deleting => Err("is being deleted"),
            _ if owner.is_some() && claim.owner != *owner => {
                Err("was not made for this pod's ephemeral volume")
            }
            Some(name) if claim.complete => Ok((
                claim,
                Some(
                    self.volumes
                        .get(name)
                        .ok_or("is bound to a volume that does not exist")?,
                ),
            )),
            None if waits() => Ok((claim, None)),
            _ => Err("is not bound to a volume yet"),
        }
    }

    pub fn check(
        &self,
        mounts: &Mounts,
        node: &NodeTraits,
        without: &[PodId],
    ) -> Result<(), FilterFailure> {
        for (key, owner) in &mounts.claims {
            let (claim, volume) = self.usable(key, owner).map_err(|_| NOT_READY)?;
            if claim.is_for_one_pod() && self.is_used(key, without) {
                return Err(FilterFailure(
                    "a ReadWriteOncePod claim that another pod uses",
                ));
            }
            volume.map_or(Ok(()), |volume| check_bound(volume, node))?;
        }
        self.plan(mounts, node, without).map(drop)
    }

    fn is_used(&self, claim: &Key, without: &[PodId]) -> bool {
        self.users
            .get(claim)
            .is_some_and(|users| users.iter().any(|user| !without.contains(user)))
    }

    /// Where each unbound claim would get its volume.
    pub(super) fn plan(
        &self,
        mounts: &Mounts,
        node: &NodeTraits,
        without: &[PodId],
    ) -> Result<Vec<(&Claim, Supply)>, FilterFailure> {
        let claims = mounts
            .claims
            .keys()
            .filter_map(|key| self.claims.get_key_value(key));
        let mut unbound: Vec<_> = claims.filter(|(_, claim)| claim.volume.is_none()).collect();
        unbound.sort_by_key(|(_, claim)| claim.size);
        let mut plan = Vec::new();
        for (key, claim) in unbound {
            let is_free = |name: &String| {
                !plan
                    .iter()
                    .any(|(_, supply)| matches!(supply, Supply::Existing(chosen) if chosen == name))
                    && !self
                        .assumed_claims
                        .get(name)
                        .is_some_and(|other| self.is_used(other, without))
            };
            let supply = match self.assumed.get(key).filter(|_| self.is_used(key, without)) {
                Some(assumed) => assumed.supply.clone(),
                None => match (
                    &claim.selected_node,
                    self.best_volume(key, claim, node, is_free),
                ) {
                    (None, Some(volume)) => Supply::Existing(volume.object.name.clone()),
                    (selected, _) => Supply::New {
                        node: selected.as_ref().unwrap_or(&node.name).clone(),
                    },
                },
            };
            self.check_supply(claim, &supply, node)?;
            plan.push((claim, supply));
        }
        Ok(plan)
    }

    /// The volume that is kept for the claim, or else the smallest that suits it.
    fn best_volume(
        &self,
        key: &Key,
        claim: &Claim,
        node: &NodeTraits,
        is_free: impl Fn(&String) -> bool,
    ) -> Option<&Volume> {
        let can_hold = |volume: &&Volume| {
            volume.terms == claim.terms && volume.size >= claim.size && !volume.deleting
        };
        let kept = self
            .kept
            .get(key)
            .into_iter()
            .flatten()
            .filter_map(|name| self.volumes.get(name));
        if let Some(kept) = kept
            .filter(can_hold)
            .find(|volume| volume.is_kept_for(claim))
        {
            return Some(kept).filter(|kept| kept.reaches(node));
        }
        let suits = |volume: &&Volume| {
            volume.available
                && volume.reaches(node)
                && claim
                    .selector
                    .as_ref()
                    .is_none_or(|selector| selector.matches(&volume.labels))
                && claim
                    .access_modes
                    .iter()
                    .all(|mode| volume.access_modes.contains(mode))
                && is_free(&volume.object.name)
        };
        let smallest_of_each = self
            .unclaimed
            .get(&claim.terms.class)?
            .candidates(node.labels.iter())
            .filter_map(|set| {
                let large_enough = set.range((claim.size, String::new())..);
                large_enough
                    .filter_map(|(_, name)| self.volumes.get(name))
                    .filter(can_hold)
                    .find(suits)
            });
        smallest_of_each.min_by_key(|volume| volume.size)
    }

    fn check_supply(
        &self,
        claim: &Claim,
        supply: &Supply,
        node: &NodeTraits,
    ) -> Result<(), FilterFailure> {
        let chosen = match supply {
            Supply::Existing(name) => {
                return self
                    .volumes
                    .get(name)
                    .filter(|volume| volume.reaches(node))
                    .map(drop)
                    .ok_or(NO_VOLUME);
            }
            Supply::New { node } => node,
        };
        if *chosen != node.name {
            return Err(FilterFailure(
                "a volume that is being made for another node",
            ));
        }
        let class = self
            .classes
            .get(&claim.terms.class)
            .filter(|class| class.can_provision_on(node))
            .ok_or(NO_VOLUME)?;
        if self.metered_drivers.contains(&class.provisioner) && !self.has_capacity(claim, node) {
            return Err(FilterFailure("too little storage capacity"));
        }
        Ok(())
    }

    fn has_capacity(&self, claim: &Claim, node: &NodeTraits) -> bool {
        self.capacity_index
            .get(&claim.terms.class)
            .is_some_and(|index| {
                let mut near = index
                    .candidates(node.labels.iter())
                    .flatten()
                    .filter_map(|key| self.capacities.get(key));
                near.any(|capacity| {
                    capacity.largest >= claim.size && capacity.nodes.matches(&node.labels)
                })
            })
    }

    /// `beside` are the mounts of the node's other pods. A disk that is attached there already costs nothing.
    pub fn check_limits<'a>(
        &'a self,
        mounts: &'a Mounts,
        node: &String,
        beside: impl Iterator<Item = &'a Mounts>,
    ) -> Result<(), FilterFailure> {
        if mounts.is_empty() {
            return Ok(());
        }
        let limits = self.limits.get(node);
        let is_missing = |driver: &str| {
            self.required_drivers.contains(driver)
                && limits.is_none_or(|it| !it.contains_key(driver))
        };
        if !self.required_drivers.is_empty() && self.disks(mounts).any(|disk| is_missing(disk.0)) {
            return Err(FilterFailure("the lack of its volume's CSI driver"));
        }
        let Some(limits) = limits else {
            return Ok(());
        };
        let mut wanted = self
            .disks(mounts)
            .filter(|disk| limits.get(disk.0).is_some_and(|limit| *limit < usize::MAX))
            .peekable();
        if wanted.peek().is_none() {
            return Ok(());
        }
        let mut attached: BTreeSet<_> = beside.flat_map(|mounts| self.disks(mounts)).collect();
        for disk in wanted {
            let is_new = attached.insert(disk);
            let count = attached.iter().filter(|other| other.0 == disk.0).count();
            if is_new && limits.get(disk.0).is_some_and(|limit| count > *limit) {
                return Err(FilterFailure("the limit on attached volumes"));
            }
        }
        Ok(())
    }

    /// Each disk's driver, and either its handle or the claim that it will be made for.
    fn disks<'a>(
        &'a self,
        mounts: &'a Mounts,
    ) -> impl Iterator<Item = (&'a str, Result<&'a str, &'a Key>)> {
        let claimed = mounts.claims.keys().filter_map(|key| {
            let claim = self.claims.get(key)?;
            Some(
                match claim
                    .volume
                    .as_ref()
                    .and_then(|name| self.volumes.get(name))
                {
                    Some(volume) => volume
                        .attachment
                        .as_ref()
                        .map(|disk| (&*disk.driver, Ok(&*disk.handle)))?,
                    None => (
                        driver(&self.classes.get(&claim.terms.class)?.provisioner),
                        Err(key),
                    ),
                },
            )
        });
        claimed.chain(
            mounts
                .inline
                .iter()
                .map(|disk| (&*disk.driver, Ok(&*disk.handle))),
        )
    }
}

pub fn check_bound(volume: &Volume, node: &NodeTraits) -> Result<(), FilterFailure> {
    if !volume.reaches(node) {
        Err(FilterFailure("a volume's node affinity"))
    } else if !volume.shares_zone(node) {
        Err(FilterFailure("a volume's zone"))
    } else {
        Ok(())
    }
}
