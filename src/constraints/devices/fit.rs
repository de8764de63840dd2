//! Whether a pod's claims can be satisfied on a node, and with which devices.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use k8s_openapi::api::core::v1::{
    ContainerExtendedResourceRequest, PodExtendedResourceClaimStatus,
};

use super::allocator::{Agreement, Need, solve};
use super::claim::{Assumed, ClaimKey, Entry, MOST_CONSUMERS};
use super::device::{Device, DeviceId};
use super::extended;
use super::spec::{Ask, MOST_CHOICES, MOST_DEVICES, Spec, combinations, digits};
use super::state::Devices;
use super::user::{User, Variant};
use crate::scheduler::{FilterFailure, NodeTraits, PodId};

const TOO_FEW: FilterFailure = FilterFailure("too few free devices that suit its claims");
const UNREADY: FilterFailure = FilterFailure("a resource claim that is not ready");

/// Whose devices count as free.
#[derive(Clone, Copy)]
pub enum Horizon<'a> {
    /// Nobody's.
    Untouched,
    /// Those of pods that have gone, whose claims are about to be deallocated, and those of these pods.
    Without(&'a [PodId]),
    /// Also those of pods that are leaving.
    Later,
    /// Also those of these pods, and of all that kyarn has started.
    Eventually(&'a [PodId]),
    /// Everybody's.
    Empty,
}

/// A claim that has yet to get devices.
pub(super) struct Pending<'a> {
    pub key: &'a ClaimKey,
    pub spec: Rc<Spec>,
    variant: Option<&'a Variant>,
}

/// The choice of alternatives for one claim, and each device with the position of its request.
type Found = (usize, Vec<(usize, Rc<Device>)>);

impl Devices {
    /// Whether the pod has, or on some node would need, a claim.
    pub(super) fn involves(&self, user: &User) -> bool {
        let mut extended = user.pod.extended.iter();
        user.pod.has_claims()
            || user.standing.commitment.is_some()
            || extended.any(|it| self.inventory.class_behind(&it.resource).is_some())
    }

    /// The same for pods that would get the same answers, once they count for the same.
    pub fn likeness(&self, id: PodId) -> Option<u64> {
        // Every pass asks this of every pod in every gang, also where all GPUs come from device plugins.
        if self.claimants == 0 && !self.inventory.has_classes() {
            return None;
        }
        let user = self.users.get(&id).filter(|it| self.involves(it))?;
        let mut hasher = DefaultHasher::new();
        for (key, _) in &user.pod.claims {
            let own = self.claims.get(key).filter(|it| it.users.len() == 1);
            match own.and_then(|it| it.shown.as_ref()) {
                Some(claim) if claim.allocation.is_none() => claim.spec.digest.hash(&mut hasher),
                _ => key.hash(&mut hasher),
            }
        }
        (&user.pod.extended, &user.pod.requests).hash(&mut hasher);
        Some(hasher.finish())
    }

    pub fn equivalence_key(&self, id: PodId) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        self.likeness(id)?.hash(&mut hasher);
        let standing = &self.users.get(&id)?.standing;
        for terms in &standing.terms {
            terms.picked.hash(&mut hasher);
        }
        standing.follows.hash(&mut hasher);
        Some(hasher.finish())
    }

    pub fn check(
        &self,
        id: PodId,
        node: &NodeTraits,
        horizon: Horizon<'_>,
    ) -> Result<(), FilterFailure> {
        let Some(user) = self.users.get(&id).filter(|it| self.involves(it)) else {
            return Ok(());
        };
        let pending = self.pending(user, node, horizon)?;
        self.allocate(&pending, node, horizon).map(drop)
    }

    /// Whether the node could satisfy the pod's claims if all its devices were free.
    pub fn could_satisfy(&self, id: PodId, node: &NodeTraits) -> bool {
        self.check(id, node, Horizon::Empty) != Err(TOO_FEW)
    }

    /// Assumes devices for the pod. The scheduler may be counting on other pods to leave, so it takes the devices that
    /// are free soonest.
    pub fn place(&mut self, id: PodId, node: Option<&NodeTraits>) {
        let Some(user) = self.users.get(&id) else {
            return;
        };
        let needs_devices = user.waits() && self.involves(user);
        let horizons = [
            Horizon::Untouched,
            Horizon::Without(&[]),
            Horizon::Later,
            Horizon::Eventually(&[]),
        ];
        let found = node.filter(|_| needs_devices).and_then(|node| {
            let mut tries = horizons.into_iter();
            let assumed = tries.find_map(|horizon| self.assume(user, node, horizon))?;
            Some((assumed, self.extended_status(user, node)))
        });
        let Some(standing) = self.users.get_mut(&id).map(|it| &mut it.standing) else {
            return;
        };
        standing.placed = true;
        if needs_devices {
            standing.lacks_devices = found.is_none();
            let (assumed, status) = found.unwrap_or_default();
            standing.wanted_status = status;
            for (key, assumed) in assumed {
                self.change_claim(&key, |entry| entry.assumed = Some(assumed));
            }
        }
    }

    pub fn unplace(&mut self, id: PodId) {
        let Some(user) = self.users.get_mut(&id) else {
            return;
        };
        user.standing.placed = false;
        for key in user.pod.keys().cloned().collect::<Vec<_>>() {
            self.drop_assumption_if_unused(&key);
        }
    }

    pub fn set_leaving(&mut self, id: PodId, leaving: bool) {
        if let Some(user) = self.users.get_mut(&id) {
            user.standing.leaving = leaving;
        }
    }

    fn assume(
        &self,
        user: &User,
        node: &NodeTraits,
        horizon: Horizon<'_>,
    ) -> Option<Vec<(ClaimKey, Assumed)>> {
        let pending = self.pending(user, node, horizon).ok()?;
        let found = self.allocate(&pending, node, horizon).ok()?;
        let assumed = pending.into_iter().zip(found).map(|(claim, found)| {
            let assumed = Assumed::new(claim.spec, found.0, found.1, &node.name);
            (claim.key.clone(), assumed)
        });
        Some(assumed.collect())
    }

    /// Checks the claims that have devices, and returns the others.
    pub(super) fn pending<'a>(
        &self,
        user: &'a User,
        node: &NodeTraits,
        horizon: Horizon<'_>,
    ) -> Result<Vec<Pending<'a>>, FilterFailure> {
        let mut pending = Vec::new();
        for (key, _) in &user.pod.claims {
            let entry = self.claims.get(key).ok_or(UNREADY)?;
            let claim = entry.shown.as_ref().ok_or(UNREADY)?;
            let Some(allocation) = entry.allocation() else {
                if user.standing.follows {
                    return Err(FilterFailure("a shared claim that its gang has yet to get"));
                }
                pending.push(Pending {
                    key,
                    spec: claim.spec.clone(),
                    variant: Some(user.terms(key).and_then(|it| it.variant()).ok_or(TOO_FEW)?),
                });
                continue;
            };
            if !allocation.reach.includes(node) {
                return Err(FilterFailure("the devices that its claim has elsewhere"));
            }
            if self.is_full(entry) {
                return Err(FilterFailure("the limit on the pods that share a claim"));
            }
            let is_free = |device| self.is_free(device, Some(key), horizon);
            if entry.payer.is_none() && !entry.devices().all(is_free) {
                return Err(TOO_FEW);
            }
        }
        if let Some(key) = &user.pod.extended_claim
            && let Some((spec, _)) = self.extended_plan(user, node)
        {
            pending.push(Pending {
                key,
                spec: Rc::new(spec),
                variant: None,
            });
        }
        Ok(pending)
    }

    fn is_full(&self, entry: &Entry) -> bool {
        let Some(claim) = &entry.shown else {
            return false;
        };
        let reserved = claim.reserved_for.len();
        let is_to_come = |(_, user): &(PodId, &User)| {
            user.standing.placed && !user.pod.bound && !claim.is_reserved_for(&user.pod.object.uid)
        };
        reserved + entry.users.len() > MOST_CONSUMERS
            && reserved + self.users_of(entry).filter(is_to_come).count() >= MOST_CONSUMERS
    }

    fn extended_plan(
        &self,
        user: &User,
        node: &NodeTraits,
    ) -> Option<(Spec, Vec<ContainerExtendedResourceRequest>)> {
        let plugins = self.plugins.get(&node.name);
        let class_of = |resource| {
            let class = self.inventory.class_behind(resource);
            class.filter(|_| plugins.is_none_or(|offered| !offered.contains(resource)))
        };
        extended::plan(&user.pod.extended, class_of)
    }

    fn extended_status(
        &self,
        user: &User,
        node: &NodeTraits,
    ) -> Option<PodExtendedResourceClaimStatus> {
        Some(PodExtendedResourceClaimStatus {
            resource_claim_name: user.pod.extended_claim.as_ref()?.1.clone(),
            request_mappings: self.extended_plan(user, node)?.1,
        })
    }

    pub(super) fn is_free(
        &self,
        device: &DeviceId,
        own: Option<&ClaimKey>,
        horizon: Horizon<'_>,
    ) -> bool {
        let holders = self.holders.get(device).into_iter().flatten();
        holders
            .filter(|holder| Some(*holder) != own)
            .filter_map(|holder| self.claims.get(holder))
            .all(|holder| self.lets_go(holder, horizon))
    }

    pub(super) fn lets_go(&self, entry: &Entry, horizon: Horizon<'_>) -> bool {
        match horizon {
            Horizon::Untouched => false,
            Horizon::Without(pods) => self.is_freed_by(entry, |id, _| pods.contains(&id)),
            Horizon::Later => self.is_freed_by(entry, |_, user| user.standing.leaving),
            Horizon::Eventually(pods) => self.is_freed_by(entry, |id, user| {
                user.pod.is_ours && user.is_firm() || pods.contains(&id)
            }),
            Horizon::Empty => true,
        }
    }

    /// The claim controller deallocates a claim when the last pod that it is reserved for has gone.
    fn is_freed_by(&self, entry: &Entry, goes: impl Fn(PodId, &User) -> bool) -> bool {
        let is_known = |uid: &str| {
            entry.departed.contains(uid) || entry.users.values().any(|user| **user == *uid)
        };
        let stored = entry.shown.as_ref().filter(|it| it.allocation.is_some());
        (self.users_of(entry)).all(|(id, user)| !user.standing.placed || goes(id, user))
            && stored.is_none_or(|claim| {
                claim.is_protected()
                    && !claim.reserved_for.is_empty()
                    && claim.reserved_for.iter().all(|it| is_known(&it.uid))
            })
    }

    /// Tries the alternatives in their order.
    fn allocate(
        &self,
        pending: &[Pending<'_>],
        node: &NodeTraits,
        horizon: Horizon<'_>,
    ) -> Result<Vec<Found>, FilterFailure> {
        self.allocate_among(pending, node, |it| self.is_free(&it.id, None, horizon))
    }

    pub(super) fn allocate_among(
        &self,
        pending: &[Pending<'_>],
        node: &NodeTraits,
        is_free: impl Fn(&Device) -> bool,
    ) -> Result<Vec<Found>, FilterFailure> {
        if pending.is_empty() {
            return Ok(Vec::new());
        }
        let devices: Vec<_> = self.inventory.within_reach(node).collect();
        let free: Vec<_> = devices.iter().map(|device| is_free(device)).collect();
        let ranges: Vec<_> = (pending.iter())
            .map(|claim| claim.variant.map_or(0..1, |it| it.choices.clone()))
            .collect();
        let sizes = || ranges.iter().map(ExactSizeIterator::len);
        let mut tries = (0..combinations(sizes()).min(MOST_CHOICES)).filter_map(|number| {
            let digits = digits(number, sizes()).into_iter().zip(&ranges);
            let choices: Vec<_> = digits.map(|(digit, range)| range.start + digit).collect();
            self.try_choices(pending, &choices, &devices, &free)
        });
        tries.next().ok_or(TOO_FEW)
    }

    fn try_choices(
        &self,
        pending: &[Pending<'_>],
        choices: &[usize],
        devices: &[&Rc<Device>],
        free: &[bool],
    ) -> Option<Vec<Found>> {
        let (mut needs, mut rules, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (claim, choice)) in pending.iter().zip(choices).enumerate() {
            let (asks, first) = (claim.spec.chosen(*choice), needs.len());
            for (request, ask) in asks.iter().enumerate() {
                needs.push(self.need(ask, devices, free)?);
                places.push((position, request));
            }
            let counts = || needs[first..].iter().map(|need| need.count);
            let amounts = || {
                let classes = asks.iter().map(|ask| ask.class.as_str());
                self.inventory.amounts(classes.zip(counts()))
            };
            if counts().sum::<usize>() > MOST_DEVICES
                || claim.variant.is_some_and(|it| it.amounts != amounts())
            {
                return None;
            }
            rules.extend(claim.spec.matches.iter().map(|rule| {
                let covered = (0..asks.len()).filter(|at| asks[*at].is_among(&rule.requests));
                Agreement {
                    attribute: &rule.attribute,
                    needs: covered.map(|at| first + at).collect(),
                }
            }));
        }
        let mut found: Vec<Found> = choices.iter().map(|it| (*it, Vec::new())).collect();
        for (device, owner) in devices.iter().zip(solve(devices, &needs, &rules)?) {
            if let Some((claim, request)) = owner.map(|need| places[need]) {
                found[claim].1.push((request, Rc::clone(device)));
            }
        }
        Some(found)
    }

    fn need(&self, ask: &Ask, devices: &[&Rc<Device>], free: &[bool]) -> Option<Need> {
        let inventory = &self.inventory;
        let suitable = || (0..devices.len()).filter(|at| inventory.suits(ask, devices[*at]));
        let candidates: Vec<_> = suitable()
            .filter(|at| free[*at] && inventory.is_tolerated(ask, devices[*at]))
            .collect();
        let count = match ask.count {
            Some(count) => count,
            None if devices.iter().any(|it| inventory.is_incomplete(it)) => return None,
            None => suitable().count().max(1),
        };
        (candidates.len() >= count).then_some(Need { candidates, count })
    }
}
