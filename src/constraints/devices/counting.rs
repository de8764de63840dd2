//! What pods count for, and what nodes offer, in devices.
//!
//! A pod counts for its devices before it is placed, so that every limit sees them. Where the number or the class
//! depends on the node, the pod counts for one *variant* at a time, and only that is allocated for it.

use std::collections::BTreeSet;
use std::mem::take;
use std::rc::Rc;

use k8s_openapi::api::core::v1::PodSpec;

use super::claim::{ClaimKey, Entry};
use super::device::DeviceId;
use super::spec::{Ask, MOST_CHOICES, Spec, combinations, digits};
use super::state::Devices;
use super::user::{Terms, User, Variant};
use crate::api::Amounts;
use crate::index::node::Offer;
use crate::index::pod::template_requests;
use crate::scheduler::{NodeTraits, PodId};
use crate::time::Time;

const VARIANTS_KEPT: usize = 4096;

/// What has to be passed on.
#[derive(Default)]
pub struct Settled {
    /// Pods whose requests, obstacles or progress may have changed.
    pub pods: BTreeSet<PodId>,
    /// The nodes whose offers may have changed. `None` means all of them.
    pub nodes: Option<BTreeSet<String>>,
    /// The namespaces in which the requests of pods that have yet to be made may have changed, likewise.
    pub namespaces: Option<BTreeSet<String>>,
    pub has_freed_devices: bool,
}

impl Devices {
    pub fn has_changes(&self) -> bool {
        self.changed_inventory
            || !self.changed_templates.is_empty()
            || !self.changed_claims.is_empty()
            || !self.changed_pods.is_empty()
    }

    /// Works out what follows from all changes since the last call.
    pub(crate) fn settle(&mut self, nodes: &[Option<NodeTraits>]) -> Settled {
        let mut pods = take(&mut self.changed_pods);
        let classes = take(&mut self.changed_classes);
        if take(&mut self.changed_inventory) {
            self.variants.clear();
            self.surveys.get_mut().clear();
            pods.extend(&self.unbound);
        }
        if classes {
            pods.extend(self.users.keys());
        }
        for key in take(&mut self.changed_claims) {
            let payer = self.claims.get(&key).and_then(|it| self.payer(it));
            if let Some(entry) = self.claims.get_mut(&key) {
                entry.payer = payer;
                pods.extend(entry.users.keys());
                self.due.insert((Time::default(), key));
            }
        }
        pods.retain(|id| classes || self.users.get(id).is_some_and(|user| self.involves(user)));
        for id in &pods {
            self.set_terms(*id, nodes);
            self.recount(*id);
        }
        let inventory = &mut self.inventory;
        let changed = take(&mut inventory.changed_nodes);
        // Which node a device of several is counted on depends on the others.
        let all = take(&mut inventory.all_nodes_changed)
            || !changed.is_empty() && inventory.has_roaming_devices();
        Settled {
            pods,
            nodes: (!all).then_some(changed),
            namespaces: Some(take(&mut self.changed_templates)).filter(|_| !classes),
            has_freed_devices: take(&mut self.has_freed_devices),
        }
    }

    /// Has the offers of all nodes worked out again, if they depend on which partition each node is in.
    pub fn partitions_changed(&mut self) {
        if self.inventory.has_roaming_devices() {
            (self.changed_inventory, self.inventory.all_nodes_changed) = (true, true);
        }
    }

    /// The pod that the claim was first reserved for, of those that are left.
    fn payer(&self, entry: &Entry) -> Option<PodId> {
        let reserved = entry.shown.as_ref().map_or(&[][..], |it| &it.reserved_for);
        let firm = self.users_of(entry).filter(|(_, user)| user.is_firm());
        let first = firm.min_by_key(|(_, user)| {
            let position = reserved.iter().position(|it| it.uid == user.pod.object.uid);
            (position.unwrap_or(usize::MAX), user.standing.commitment)
        });
        first.map(|(id, _)| id)
    }

    fn set_terms(&mut self, id: PodId, nodes: &[Option<NodeTraits>]) {
        let Some(user) = self.users.get(&id) else {
            return;
        };
        let (mut terms, mut is_shared) = (Vec::new(), false);
        for (key, _) in user.pod.claims.iter().filter(|_| user.waits()) {
            let entry = (self.claims.get(key)).filter(|it| it.firm_allocation().is_none());
            let Some((entry, claim)) = entry.and_then(|it| Some((it, it.shown.as_ref()?))) else {
                continue;
            };
            let variants = match self.variants.get(&claim.spec.digest) {
                Some(known) => known.clone(),
                None => self.variants_of(&claim.spec, nodes).into(),
            };
            if self.variants.len() >= VARIANTS_KEPT {
                self.variants.clear();
            }
            self.variants.insert(claim.spec.digest, variants.clone());
            let old = user.terms(key);
            let kept = old.and_then(|old| variants.iter().position(|it| Some(it) == old.variant()));
            is_shared |= entry.users.len() > 1;
            terms.push(Terms {
                claim: key.clone(),
                picked: kept.unwrap_or(0),
                is_paid: entry.users.len() > 1 && old.is_some_and(|old| old.is_paid),
                variants,
            });
        }
        if is_shared || terms.iter().any(|it| it.variants.len() > 1) {
            self.flexible.insert(id);
        } else {
            self.flexible.remove(&id);
        }
        if let Some(user) = self.users.get_mut(&id) {
            user.standing.follows &= terms.iter().any(|it| it.is_paid);
            user.standing.terms = terms;
        }
    }

    /// Best first, and of the sizes that `All` comes to the smallest first.
    fn variants_of(&self, spec: &Spec, nodes: &[Option<NodeTraits>]) -> Vec<Variant> {
        let mut variants: Vec<Variant> = Vec::new();
        for choice in 0..spec.choices().min(MOST_CHOICES) {
            let asks = spec.chosen(choice);
            let count_on = |node: &NodeTraits, ask: &Ask| {
                let devices = self.inventory.within_reach(node);
                let all = || devices.filter(|it| self.inventory.suits(ask, it)).count();
                Some(ask.count.unwrap_or_else(all)).filter(|count| *count > 0)
            };
            let exact: Option<Vec<usize>> = asks.iter().map(|ask| ask.count).collect();
            let sizes: BTreeSet<Vec<usize>> = match exact {
                Some(counts) => [counts].into(),
                None => (nodes.iter().flatten())
                    .filter_map(|node| asks.iter().map(|ask| count_on(node, ask)).collect())
                    .collect(),
            };
            for counts in sizes {
                let classes = asks.iter().map(|ask| ask.class.as_str());
                let amounts = self.inventory.amounts(classes.zip(counts));
                match variants.last_mut().filter(|last| last.amounts == amounts) {
                    Some(last) => last.choices.end = choice + 1,
                    None => variants.push(Variant {
                        choices: choice..choice + 1,
                        amounts,
                    }),
                }
            }
        }
        variants
    }

    fn recount(&mut self, id: PodId) {
        let counted = self.users.get(&id).and_then(|user| self.count(id, user));
        if let Some((user, counted)) = self.users.get_mut(&id).zip(counted) {
            user.standing.counted = counted;
        }
    }

    /// `None` if a pod with a node has a claim with no devices. The watches are then out of step, and the last count stands.
    fn count(&self, id: PodId, user: &User) -> Option<Amounts> {
        let mut counted = Amounts::default();
        for (key, _) in &user.pod.claims {
            let entry = self.claims.get(key)?;
            match (entry.firm_allocation(), user.terms(key)) {
                (Some(allocation), _) if entry.payer.is_none_or(|payer| payer == id) => {
                    let classes = allocation.devices.iter().map(|it| (it.1.as_str(), 1));
                    counted.add(&self.inventory.amounts(classes), 1);
                }
                (None, _) if user.is_firm() => return None,
                (None, Some(terms)) if !terms.is_paid => {
                    if let Some(variant) = terms.variant() {
                        counted.add(&variant.amounts, 1);
                    }
                }
                _ => {}
            }
        }
        Some(counted)
    }

    /// All that the pod counts for, if devices have a part in that.
    pub fn requests(&self, id: PodId) -> Option<Amounts> {
        let user = self.users.get(&id)?;
        let mut requests = self.by_class_names(&user.pod.requests);
        requests.add(&user.standing.counted, 1);
        Some(requests)
    }

    /// The same for a pod that has yet to be made, as far as its claims' templates leave no choice.
    pub fn template_requests(&self, namespace: &str, pod: &PodSpec) -> Amounts {
        let mut requests = self.by_class_names(&template_requests(pod));
        let templates = (pod.resource_claims.iter().flatten()).filter_map(|claim| {
            let name = claim.resource_claim_template_name.clone()?;
            self.templates.get(&(namespace.into(), name))
        });
        requests.add(&self.certain(templates), 1);
        requests
    }

    /// The same with the claims that it names, whichever pod will count for them.
    pub fn template_needs(&self, namespace: &str, pod: &PodSpec) -> Amounts {
        let mut needs = self.template_requests(namespace, pod);
        let named = (pod.resource_claims.iter().flatten()).filter_map(|claim| {
            self.spec_of(&Rc::new((
                namespace.into(),
                claim.resource_claim_name.clone()?,
            )))
        });
        needs.add(&self.certain(named), 1);
        needs
    }

    /// The devices that a pod is certain to need, whichever pod counts for them.
    pub fn needs(&self, id: PodId) -> Amounts {
        self.certain(self.claims_of(id).filter_map(|key| self.spec_of(key)))
    }

    /// The devices that the pod counts for on account of its claims.
    pub fn counted(&self, id: PodId) -> Option<&Amounts> {
        Some(&self.users.get(&id)?.standing.counted)
    }

    pub(super) fn claims_of(&self, id: PodId) -> impl Iterator<Item = &ClaimKey> {
        let claims = self
            .users
            .get(&id)
            .into_iter()
            .flat_map(|it| &it.pod.claims);
        claims.map(|(key, _)| key)
    }

    pub(super) fn terms_of(&self, id: PodId) -> &[Terms] {
        self.users.get(&id).map_or(&[], |it| &it.standing.terms)
    }

    pub(super) fn spec_of(&self, claim: &ClaimKey) -> Option<&Spec> {
        Some(&self.claims.get(claim)?.shown.as_ref()?.spec)
    }

    /// What the claims come to, as far as they leave no choice.
    fn certain<'a>(&self, claims: impl Iterator<Item = &'a Spec>) -> Amounts {
        let certain = claims.flat_map(|it| &it.requests).filter_map(|asks| {
            let (first, others) = asks.split_first()?;
            let least = asks.iter().map(|ask| ask.count.unwrap_or(1)).min()?;
            let is_one_class = others.iter().all(|ask| ask.class == first.class);
            is_one_class.then_some((first.class.as_str(), least))
        });
        self.inventory.amounts(certain)
    }

    /// A class can be asked for by two names, and counts under one.
    fn by_class_names(&self, requests: &Amounts) -> Amounts {
        let mut renamed = Amounts::default();
        for (resource, amount) in &requests.0 {
            let class = self.inventory.class_behind(resource);
            let name = class.map_or_else(|| resource.clone(), |it| self.inventory.resource_of(it));
            *renamed.0.entry(name).or_default() += amount;
        }
        renamed
    }

    /// `is_first` is asked once for each device that other nodes may reach too.
    pub fn offer(&self, node: &NodeTraits, is_first: impl FnMut(&DeviceId) -> bool) -> Offer {
        self.inventory.offer(node, is_first)
    }

    /// The pods for which there is something to pick, but for those that are nominated to a node.
    pub fn flexible(&self) -> impl Iterator<Item = PodId> {
        let is_unplaced = |id: &PodId| self.users.get(id).is_some_and(|it| !it.standing.placed);
        self.flexible.iter().copied().filter(is_unplaced)
    }

    /// In how many ways the variants of the pod's claims combine. Lower options are better.
    pub fn options(&self, id: PodId) -> usize {
        let terms = self.terms_of(id);
        combinations(terms.iter().map(|it| it.variants.len())).clamp(1, MOST_CHOICES)
    }

    /// The pod's claims that have yet to be allocated, and that other pods name too.
    pub fn shared_claims(&self, id: PodId) -> Vec<ClaimKey> {
        let terms = self.terms_of(id);
        let is_shared = |key: &ClaimKey| self.claims.get(key).is_some_and(|it| it.users.len() > 1);
        let claims = terms.iter().map(|it| it.claim.clone());
        claims.filter(is_shared).collect()
    }

    /// Has the pod count for one option, less the claims that are `paid` by another. Unless it `may_lead`, it then
    /// fits only where that other pod has been placed.
    pub fn pick(&mut self, id: PodId, option: usize, paid: &[ClaimKey], may_lead: bool) {
        if let Some(standing) = self.users.get_mut(&id).map(|it| &mut it.standing) {
            let picks = digits(option, standing.terms.iter().map(|it| it.variants.len()));
            for (terms, picked) in standing.terms.iter_mut().zip(picks) {
                (terms.picked, terms.is_paid) = (picked, paid.contains(&terms.claim));
            }
            standing.follows = !paid.is_empty() && !may_lead;
        }
        self.recount(id);
    }
}
