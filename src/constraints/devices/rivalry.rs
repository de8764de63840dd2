//! Pods that want the same devices, or have them together.

use super::claim::Entry;
use super::device::Device;
use super::fit::{Horizon, Pending};
use super::state::Devices;
use crate::scheduler::{NodeTraits, PodId};

const NOW: Horizon<'static> = Horizon::Without(&[]);

impl Devices {
    /// Whether a claim that the pod waits for has a selector or a constraint.
    pub fn selects(&self, id: PodId) -> bool {
        let mut specs = (self.terms_of(id).iter()).filter_map(|it| self.spec_of(&it.claim));
        specs.any(|spec| !spec.matches.is_empty() || spec.asks().any(|it| !it.selectors.is_empty()))
    }

    pub fn could_roam(&self, id: PodId) -> bool {
        self.inventory.has_roaming_devices()
            && self.users.get(&id).is_some_and(|it| self.involves(it))
    }

    /// Whether a pod would have, on its node, a device that the `waiting` pods could use on theirs, and leave them too few.
    /// To join a claim is to keep its devices from coming free.
    pub fn takes_from(
        &self,
        (id, node): (PodId, &NodeTraits),
        (waiting, theirs): (&[PodId], &NodeTraits),
    ) -> bool {
        let is_free = |device: &Device| self.is_free(&device.id, None, NOW);
        let found = self.allocate_among(&self.unallocated(&[id], node), node, is_free);
        let new = found
            .iter()
            .flatten()
            .flat_map(|it| &it.1)
            .map(|(_, device)| &device.id);
        let joined = self.claims_of(id).filter_map(|key| self.claims.get(key));
        let taken: Vec<_> = new.chain(joined.flat_map(Entry::devices)).collect();

        let wanted = self.unallocated(waiting, theirs);
        let mut contested =
            (self.inventory.within_reach(theirs)).filter(|it| taken.contains(&&it.id));
        let asks = || wanted.iter().flat_map(|claim| claim.spec.asks());
        let is_left = |device: &Device| is_free(device) && !taken.contains(&&device.id);
        contested.any(|device| asks().any(|ask| self.inventory.suits(ask, device)))
            && self.allocate_among(&wanted, theirs, is_left).is_err()
    }

    /// The pods' claims that have yet to get devices, each once.
    fn unallocated(&self, pods: &[PodId], node: &NodeTraits) -> Vec<Pending<'_>> {
        let users = pods.iter().filter_map(|id| self.users.get(id));
        let claims = users.flat_map(|user| self.pending(user, node, NOW).unwrap_or_default());
        let mut claims: Vec<_> = claims.collect();
        claims.sort_by_key(|claim| claim.key);
        claims.dedup_by_key(|claim| claim.key);
        claims
    }

    /// The other pods that have a node, and a claim in common with this one.
    pub fn sharers(&self, id: PodId) -> Vec<PodId> {
        if self.claimants == 0 {
            return Vec::new();
        }
        let entries = self.claims_of(id).filter_map(|key| self.claims.get(key));
        let users = entries.flat_map(|entry| self.users_of(entry));
        let others = users.filter(|(other, user)| *other != id && user.standing.placed);
        others.map(|(other, _)| other).collect()
    }
}
