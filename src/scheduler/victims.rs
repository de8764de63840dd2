//! Finds the victims whose going lets one pod start, at the least cost.
//!
//! A victim is tried out by marking it in the ledger, so the rules always read the totals as they would then be.

use std::cmp::Reverse;
use std::ops::Bound;

use rustc_hash::{FxHashMap, FxHashSet};

use super::apps::Ask;
use super::claims::Cause;
use super::ledger::{Plan, Pod};
use super::node_choice::Seeker;
use super::starvation::Standing;
use super::suspects::{Suspects, Walk};
use super::victim_rules::Victim;
use super::{AppId, FilterPlugin, NodeId, Partition, PodId, QueueId, Resources, Scheduler};
use crate::time::Time;

/// How many workable nodes are compared before the cheapest is taken.
const NODES_COMPARED: usize = 8;
/// How many pods, applications and queues the searches of one pass look at in strict order.
const EFFORT_IN_ORDER: u64 = 50_000;

pub type Taken = Vec<(Victim, Cause)>;

/// Lower is better.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Cost {
    masters: usize,
    guarded: bool,
    /// The emptiest of the applications that lose pods.
    fill: Reverse<u64>,
    work_lost: f64,
    pods: usize,
}

#[derive(Default)]
struct Found {
    seen: FxHashSet<NodeId>,
    best: Option<(Cost, NodeId, Taken)>,
    /// How many nodes could be cleared without taking a master.
    workable: usize,
}

/// A search on behalf of one pod.
pub struct Hunt<'a> {
    pub seeker: Seeker,
    pub standing: &'a Standing,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// A node for the pod, and the victims that it takes, who are left marked.
    pub(super) fn make_room(
        &mut self,
        hunt: &mut Hunt<'_>,
        suspects: &mut Suspects,
    ) -> Option<(NodeId, Taken)> {
        if let Some(node) = self.emptying_node(&mut hunt.seeker) {
            // No node needs clearing. If a maximum is in the way, victims anywhere below it will do.
            return self
                .clear_maximums(hunt, Vec::new(), node, suspects)
                .map(|taken| (node, taken));
        }
        let (node, taken) = self.cheapest_node(hunt, suspects)?;
        taken
            .iter()
            .for_each(|(victim, _)| self.mark(victim, Plan::Victim));
        Some((node, taken))
    }

    /// The best node that has room for the pod once those that are leaving have gone.
    pub(super) fn emptying_node(&mut self, seeker: &mut Seeker) -> Option<NodeId> {
        let applicant = seeker.applicant;
        self.flush_future_index(applicant.partition);
        let (index, requests) = (
            &self.pools[applicant.partition].future_index,
            self.pods[applicant.pod].requests(),
        );
        self.best_node(applicant.pod, index, requests, |node| {
            self.check_node(seeker, node).is_ok() && self.fits_node_later(seeker, node)
        })
    }

    /// Looks at the nodes of the youngest pods of the fullest applications first. In a large cluster most of those
    /// free too little to help, so once searches drag on, they first try pods that make the room by themselves.
    fn cheapest_node(
        &mut self,
        hunt: &mut Hunt<'_>,
        suspects: &mut Suspects,
    ) -> Option<(NodeId, Taken)> {
        let (mut found, mut in_order) = (Found::default(), Cursor::new(self, suspects));
        in_order.pause_at = EFFORT_IN_ORDER;
        self.compare_nodes(hunt, suspects, &mut in_order, &mut found);
        if suspects.effort >= std::mem::replace(&mut in_order.pause_at, u64::MAX)
            && found.workable == 0
        {
            let mut generous = Cursor::new(self, suspects);
            generous.walk.must_spare =
                Some(self.pods[hunt.seeker.applicant.pod].requests().clone());
            self.compare_nodes(hunt, suspects, &mut generous, &mut found);
            if found.workable == 0 {
                self.compare_nodes(hunt, suspects, &mut in_order, &mut found);
            }
        }
        found.best.map(|(_, node, taken)| (node, taken))
    }

    fn compare_nodes(
        &mut self,
        hunt: &mut Hunt<'_>,
        suspects: &mut Suspects,
        cursor: &mut Cursor,
        found: &mut Found,
    ) {
        let Found {
            seen,
            best,
            workable,
        } = found;
        while *workable < NODES_COMPARED
            && let Some((lead, _)) = self.next_victim(hunt, suspects, cursor, |_, pod| {
                pod.node().is_some_and(|node| !seen.contains(&node))
            })
        {
            let Some(node) = self.pods[lead.lead]
                .node()
                .filter(|node| seen.insert(*node))
            else {
                continue;
            };
            if self.check_node(&mut hunt.seeker, node).is_err() {
                continue;
            }
            suspects.effort += self.nodes[node].pods.len() as u64;
            if !self.could_clear(hunt, node) {
                continue;
            }
            let Some(taken) = self.clear_node(hunt, node, suspects) else {
                continue;
            };
            taken
                .iter()
                .for_each(|(victim, _)| self.mark(victim, Plan::None));
            let cost = self.cost(&taken, hunt.standing.partition);
            let is_ideal = cost.masters == 0
                && best.is_none()
                && matches!(&taken[..], [(only, _)] if only.pods[..] == [lead.lead]);
            *workable += if is_ideal {
                NODES_COMPARED
            } else {
                usize::from(cost.masters == 0)
            };
            if best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                *best = Some((cost, node, taken));
            }
        }
    }

    /// Whether the pod would fit if all went against whom it has a ground. This is far quicker than trying them out.
    fn could_clear(&self, hunt: &Hunt<'_>, id: NodeId) -> bool {
        let (applicant, node) = (hunt.seeker.applicant, &self.nodes[id]);
        let mut freed = Resources::default();
        for pod in node
            .pods
            .iter()
            .map(|pod| &self.pods[*pod])
            .filter(|pod| pod.is_staying())
        {
            if pod
                .spec
                .app
                .is_some_and(|app| self.ground(hunt.standing, applicant.app, app).is_some())
            {
                freed.add(pod.requests(), 1);
            }
        }
        self.pods[applicant.pod]
            .requests()
            .fits(|resource| node.future_room(resource) + freed.get(resource))
    }

    fn cost(&self, taken: &Taken, partition: Partition) -> Cost {
        let mut cost = Cost {
            fill: Reverse(u64::MAX),
            ..Cost::default()
        };
        for (victim, _) in taken {
            let suspect = self.suspect(victim.app, partition);
            let lost = |pod: &PodId| {
                self.size(*pod, partition)
                    * self.now.since(self.pods[*pod].spec.since).as_secs_f64()
            };
            cost.masters += usize::from(self.pods[victim.lead].is_master());
            cost.guarded |= suspect.guarded;
            cost.fill = cost.fill.max(suspect.fill);
            cost.work_lost += victim.pods.iter().map(lost).sum::<f64>();
            cost.pods += victim.pods.len();
        }
        cost
    }

    /// Marks victims until the pod fits the node and its queues. Taking the youngest first may use up what a side can
    /// spare on pods too small to help, so the largest are tried first if that fails.
    fn clear_node(
        &mut self,
        hunt: &Hunt<'_>,
        node: NodeId,
        suspects: &mut Suspects,
    ) -> Option<Taken> {
        let mut attempt = |largest_first| {
            let mut taken = Taken::new();
            while !self.fits_node_later(&hunt.seeker, node) {
                let Some((victim, cause)) = self.next_on_node(hunt, node, largest_first) else {
                    taken
                        .iter()
                        .for_each(|(victim, _)| self.mark(victim, Plan::None));
                    return None;
                };
                self.mark(&victim, Plan::Victim);
                taken.push((victim, cause));
            }
            self.clear_maximums(hunt, taken, node, suspects)
        };
        attempt(false).or_else(|| attempt(true))
    }

    fn next_on_node(
        &mut self,
        hunt: &Hunt<'_>,
        id: NodeId,
        largest_first: bool,
    ) -> Option<(Victim, Cause)> {
        let (applicant, node) = (hunt.seeker.applicant, &self.nodes[id]);
        let requests = self.pods[applicant.pod].requests();
        let lacking: Vec<_> = requests
            .iter()
            .filter(|(resource, amount)| *amount > node.future_room(*resource))
            .collect();
        let helpful = node
            .pods
            .iter()
            .map(|id| (*id, &self.pods[*id]))
            .filter(|(_, pod)| {
                pod.is_staying()
                    && (lacking.is_empty()
                        || lacking
                            .iter()
                            .any(|(resource, _)| pod.requests().get(*resource) > 0))
            });
        let mut suspects = FxHashMap::default();
        let ranked = helpful.filter_map(|(id, pod)| {
            let app = pod.spec.app?;
            let has_ground = || self.ground(hunt.standing, applicant.app, app).is_some();
            let suspect = (*suspects
                .entry(app)
                .or_insert_with(|| has_ground().then(|| self.suspect(app, applicant.partition))))?;
            let size = if largest_first {
                self.size(id, applicant.partition).to_bits()
            } else {
                0
            };
            let unwarned = !self.warnings.contains_key(&id);
            Some((
                pod.is_master(),
                Reverse(size),
                unwarned,
                suspect.guarded,
                suspect.fill,
                Reverse((pod.spec.since, id)),
            ))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        ranked
            .into_iter()
            .find_map(|(.., Reverse((_, pod)))| self.judge(hunt, pod))
    }

    /// The victim that `pod` leads, if the preemptor may take it now.
    pub(super) fn judge(&mut self, hunt: &Hunt<'_>, pod: PodId) -> Option<(Victim, Cause)> {
        let victim = self.victim(pod, hunt.standing.partition)?;
        let cause = self.ground_for(hunt.standing, hunt.seeker.applicant.app, &victim)?;
        self.is_exposed(&victim).then_some((victim, cause))
    }

    /// Adds to `taken`, which is marked, until no maximum is in the way; then drops what is not needed. On failure
    /// nothing is left marked.
    fn clear_maximums(
        &mut self,
        hunt: &Hunt<'_>,
        mut taken: Taken,
        node: NodeId,
        suspects: &mut Suspects,
    ) -> Option<Taken> {
        let applicant = hunt.seeker.applicant;
        let requests = self.pods[applicant.pod].requests().clone();
        while let Some(queue) =
            self.future_max_passed(applicant.leaf, applicant.partition, &requests)
        {
            let account = self.account(queue, applicant.partition);
            let lacks = |(resource, amount): &(usize, _)| {
                *amount
                    > account
                        .max
                        .room(*resource, account.tally.projected.get(*resource))
            };
            let lacking: Vec<_> = requests
                .iter()
                .filter(lacks)
                .map(|(resource, _)| resource)
                .collect();
            let mut find = |master: bool| {
                let mut cursor = Cursor::new(self, suspects);
                self.next_victim(hunt, suspects, &mut cursor, |scheduler, pod| {
                    pod.is_master() == master
                        && lacking
                            .iter()
                            .any(|resource| pod.requests().get(*resource) > 0)
                        && pod
                            .spec
                            .app
                            .is_some_and(|app| scheduler.is_below(app, queue))
                })
            };
            let Some((victim, cause)) = find(false).or_else(|| find(true)) else {
                taken
                    .iter()
                    .for_each(|(victim, _)| self.mark(victim, Plan::None));
                return None;
            };
            self.mark(&victim, Plan::Victim);
            taken.push((victim, cause));
        }
        self.drop_needless(&mut taken, |scheduler| {
            scheduler.fits_later(&hunt.seeker, node)
        });
        Some(taken)
    }

    pub(super) fn is_below(&self, app: AppId, queue: QueueId) -> bool {
        self.queues[self.apps[app].spec.queue]
            .lineage
            .contains(&queue)
    }

    /// Unmarks each victim, the last picked first, without whom `is_enough` still holds.
    pub(super) fn drop_needless(&mut self, taken: &mut Taken, is_enough: impl Fn(&Self) -> bool) {
        for position in (0..taken.len()).rev() {
            let (victim, _) = &taken[position];
            // A worker cannot stay once its master or its gang goes, though it was picked before them.
            let goes_anyway = taken[position + 1..]
                .iter()
                .any(|(later, _)| self.drags_along(later, victim));
            if goes_anyway {
                continue;
            }
            self.mark(victim, Plan::None);
            if is_enough(self) {
                taken.remove(position);
            } else {
                self.mark(victim, Plan::Victim);
            }
        }
    }

    fn drags_along(&self, later: &Victim, earlier: &Victim) -> bool {
        let (lead, role) = (&self.pods[later.lead], self.pods[earlier.lead].spec.role);
        later.app == earlier.app
            && if lead.is_master() {
                !self.apps[later.app].spec.workers_outlive_master
            } else {
                later.pods.len() > 1 && lead.spec.role == role
            }
    }

    pub(super) fn mark(&mut self, victim: &Victim, plan: Plan) {
        victim.pods.iter().for_each(|pod| self.set_plan(*pod, plan));
    }

    /// Whether the pod could start on the node once all who are leaving have gone.
    pub(super) fn fits_later(&self, seeker: &Seeker, node: NodeId) -> bool {
        let applicant = seeker.applicant;
        self.fits_node_later(seeker, node)
            && self
                .future_max_passed(
                    applicant.leaf,
                    applicant.partition,
                    self.pods[applicant.pod].requests(),
                )
                .is_none()
    }

    fn fits_node_later(&self, seeker: &Seeker, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let leaving = || {
            node.pods
                .iter()
                .copied()
                .filter(|pod| self.pods[*pod].is_leaving())
                .collect::<Vec<_>>()
        };
        self.pods[seeker.applicant.pod]
            .requests()
            .fits(|resource| node.future_room(resource))
            && (!seeker.entangled || self.gets_on(seeker, id, &leaving()))
    }

    fn frees(&self, pod: &Pod, needed: &Resources) -> bool {
        let room = |node: NodeId, resource| {
            self.nodes[node].future_room(resource) + pod.requests().get(resource)
        };
        pod.node()
            .is_some_and(|node| needed.fits(|resource| room(node, resource)))
    }

    /// The next victim that may be taken and whose lead passes `wanted`: by application, fullest first, and within
    /// one the youngest first.
    fn next_victim(
        &mut self,
        hunt: &Hunt<'_>,
        suspects: &mut Suspects,
        cursor: &mut Cursor,
        wanted: impl Fn(&Self, &Pod) -> bool,
    ) -> Option<(Victim, Cause)> {
        let partition = hunt.standing.partition;
        while suspects.effort < cursor.pause_at {
            suspects.effort += 1;
            let before = cursor.pod.map_or(Bound::Unbounded, Bound::Excluded);
            let staying = cursor
                .app
                .map(|app| &self.apps[app].parts[partition].staying);
            let Some(&(since, id)) =
                staying.and_then(|pods| pods.range((Bound::Unbounded, before)).next_back())
            else {
                let next = cursor.walk.next(self, suspects, hunt.standing)?;
                let has_ground = self
                    .ground(hunt.standing, hunt.seeker.applicant.app, next)
                    .is_some();
                (cursor.app, cursor.pod, cursor.too_large) =
                    (has_ground.then_some(next), None, None);
                continue;
            };
            cursor.pod = Some((since, id));
            let pod = &self.pods[id];
            let ask = Ask::of(pod);
            if cursor
                .walk
                .must_spare
                .as_ref()
                .is_some_and(|needed| !self.frees(pod, needed))
            {
                cursor.app = None;
                continue;
            }
            if cursor.too_large == Some(ask) || !wanted(self, pod) {
                continue;
            }
            let Some(victim) = self.victim(id, partition) else {
                continue;
            };
            match self.ground_for(hunt.standing, hunt.seeker.applicant.app, &victim) {
                Some(cause) if self.is_exposed(&victim) => return Some((victim, cause)),
                Some(_) => {}
                None => cursor.too_large = Some(ask),
            }
        }
        None
    }
}

/// How far a walk over the suspects' pods has come.
struct Cursor {
    walk: Walk,
    app: Option<AppId>,
    pod: Option<(Time, PodId)>,
    /// Pods of this application that its side cannot spare.
    too_large: Option<Ask>,
    /// It yields nothing while the effort of all searches is above this.
    pause_at: u64,
}

impl Cursor {
    fn new<N: FilterPlugin>(scheduler: &Scheduler<N>, suspects: &Suspects) -> Cursor {
        Cursor {
            walk: suspects.walk(scheduler.root),
            app: None,
            pod: None,
            too_large: None,
            pause_at: u64::MAX,
        }
    }
}
