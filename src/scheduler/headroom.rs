//! Holds room under a limit for a large request, as `reservations` does on a node.
//!
//! Such a hold can idle a whole queue, so it is the last resort: it begins only once all that keeps the request out
//! are smaller pods that have overtaken it, and it lapses if they do not leave.

use std::time::Duration;

use super::apps::Ask;
use super::ledger::{Pod, Tally};
use super::limits::Applicant;
use super::{
    Amount, AppId, FilterPlugin, MASTER, PODS, Partition, PendingReason, PodId, QueueId, Resources,
    Scheduler,
};
use crate::time::Time;

/// How long a hold sees no pod leave before it lapses. It doubles each time.
const FIRST_PATIENCE: Duration = Duration::from_secs(600);
/// To tell who has overtaken whom takes a walk over all the pods under the limit.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// How far down a leaf's line a request is looked for.
const ASKS_TRIED: usize = 64;

/// A limit that pods share. The last two are those of the request's own leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quota {
    Maximum(QueueId),
    AmLimit,
    UserShare,
}

impl Quota {
    fn taken(self, tally: &Tally) -> Resources {
        if self == Quota::AmLimit {
            tally.masters_promised.clone()
        } else {
            tally.committed_all()
        }
    }
}

/// The request of a leaf that is next in line for room under a limit.
pub struct Headroom {
    pub app: AppId,
    pub ask: Ask,
    ceiling: Quota,
    requests: Resources,
    /// Pods that got their nodes after this have overtaken it.
    waits_since: Time,
    next_look: Time,
    patience: Duration,
    /// While room is held: the number of pods under the limit, and when it last fell.
    occupants: Option<(Amount, Time)>,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Whether a pod fits beside the room that is held under its limits and does not yield to it.
    pub(super) fn check_headroom(&self, applicant: Applicant) -> Result<(), PendingReason> {
        let holders = self.pools[applicant.partition].holding.iter();
        let mut holds =
            holders.filter_map(|leaf| self.account(*leaf, applicant.partition).headroom.as_ref());
        holds
            .find(|held| self.holds_back(held, applicant))
            .map_or(Ok(()), |held| {
                Err(PendingReason::QuotaReserved(held.app, held.ceiling))
            })
    }

    fn holds_back(&self, held: &Headroom, applicant: Applicant) -> bool {
        let (pod, partition) = (&self.pods[applicant.pod], applicant.partition);
        if !self.is_under_ceiling(held, applicant.app, pod)
            || !self.has_precedence(held.app, held.ask, applicant)
        {
            return false;
        }
        let tally = self.tally_under(held, partition);
        let mut taken = held.ceiling.taken(&tally);
        taken.add(&held.requests, 1);
        // Masters leave only once their workers have run.
        let frees_a_master = || {
            self.apps[applicant.app].parts[partition]
                .tally
                .masters
                .get(PODS)
                > 0
                && !self.ceiling_allows(held, partition, &held.requests, &tally.masters_promised)
        };
        !self.ceiling_allows(held, partition, pod.requests(), &taken) && !frees_a_master()
    }

    pub(super) fn update_headroom(
        &mut self,
        leaf: QueueId,
        partition: Partition,
        smallest: &Resources,
    ) {
        let old = self.queues[leaf].accounts[partition].headroom.take();
        let mut headroom = self.next_in_line(leaf, partition, old, smallest);
        headroom
            .iter_mut()
            .for_each(|headroom| self.review_headroom(headroom, partition));
        if headroom
            .as_ref()
            .is_some_and(|headroom| headroom.occupants.is_some())
        {
            self.pools[partition].holding.insert(leaf);
        } else {
            self.pools[partition].holding.remove(&leaf);
        }
        self.queues[leaf].accounts[partition].headroom = headroom;
    }

    /// The highest-ranking ask that a limit keeps out for now. One that has had its place keeps it until it starts,
    /// since it may yet need a node.
    fn next_in_line(
        &self,
        leaf: QueueId,
        partition: Partition,
        mut old: Option<Headroom>,
        smallest: &Resources,
    ) -> Option<Headroom> {
        let queue = &self.queues[leaf];
        let limits_workers = queue.spec.max_user_share.is_some()
            || queue
                .lineage
                .iter()
                .any(|queue| self.account(*queue, partition).max.iter().next().is_some());
        let apps = queue.accounts[partition]
            .contenders
            .iter()
            .map(|(_, app)| *app);
        let asks = apps.flat_map(|app| {
            self.apps[app].parts[partition]
                .asks
                .keys()
                .map(move |ask| (app, *ask))
        });
        let mut hopefuls = asks.take(ASKS_TRIED).filter(|(app, ask)| {
            (limits_workers || ask.role == MASTER) && self.deserves_reservation(*app, partition)
        });
        hopefuls.find_map(|(app, ask)| {
            let party = self.party(app, partition, ask).ok()?;
            let (first, requests) = (*party.first()?, self.total_requests(&party));
            let old = old.take_if(|old| (old.app, old.ask) == (app, ask));
            let ceiling = match self
                .ceiling_in_the_way(self.applicant(app, first), &requests)
                .ok()?
            {
                Some(ceiling)
                    if old.is_some() || !requests.fits(|resource| smallest.get(resource)) =>
                {
                    ceiling
                }
                _ => old.as_ref()?.ceiling,
            };
            let headroom = Headroom {
                ceiling,
                requests,
                ..old.unwrap_or_else(|| self.new_headroom(app, ask, first))
            };
            self.ceiling_allows(
                &headroom,
                partition,
                &headroom.requests,
                &Resources::default(),
            )
            .then_some(headroom)
        })
    }

    fn new_headroom(&self, app: AppId, ask: Ask, first: PodId) -> Headroom {
        Headroom {
            app,
            ask,
            ceiling: Quota::AmLimit,
            requests: Resources::default(),
            waits_since: self.pods[first].spec.since,
            next_look: Time::default(),
            patience: FIRST_PATIENCE,
            occupants: None,
        }
    }

    /// An error is a block that no room would lift.
    fn ceiling_in_the_way(
        &self,
        applicant: Applicant,
        requests: &Resources,
    ) -> Result<Option<Quota>, PendingReason> {
        let Applicant {
            app,
            leaf,
            partition,
            ..
        } = applicant;
        match self.check_fixed_limits(applicant) {
            Err(PendingReason::AmShare) => return Ok(Some(Quota::AmLimit)),
            Ok(()) | Err(PendingReason::UserShare) => {}
            Err(block) => return Err(block),
        }
        let is_full = self
            .user_share(app, partition)
            .is_some_and(|(limit, held)| !limit.allows(requests, &held));
        Ok(is_full.then_some(Quota::UserShare).or(self
            .future_max_passed(leaf, partition, requests)
            .map(Quota::Maximum)))
    }

    fn review_headroom(&mut self, headroom: &mut Headroom, partition: Partition) {
        let taken = headroom
            .ceiling
            .taken(&self.tally_under(headroom, partition));
        let now_there = taken.get(PODS);
        let since = match headroom.occupants {
            Some((before, since)) if now_there >= before => since,
            Some(_) => self.now,
            None if self.now < headroom.next_look => return,
            None if self.ceiling_allows(headroom, partition, &headroom.requests, &taken) => return,
            None if self.is_overtaken(headroom, partition) => self.now,
            None => return headroom.next_look = self.now + BETWEEN_LOOKS,
        };
        headroom.occupants = Some((now_there, since));
        if self.has_come(since + headroom.patience) {
            // Those that are left may never end, so from now on they count as having been there first.
            (headroom.occupants, headroom.waits_since) = (None, self.now);
            headroom.patience = headroom.patience.saturating_mul(2);
            headroom.next_look = self.now + headroom.patience;
        }
    }

    /// Whether the request could start but for smaller pods of other applications that came after it.
    fn is_overtaken(&self, headroom: &Headroom, partition: Partition) -> bool {
        let mut queues = vec![self.queue_of(headroom)];
        let mut rightful = Resources::default();
        while let Some(queue) = queues.pop() {
            queues.extend(&self.queues[queue].children);
            for (_, app) in &self.account(queue, partition).members {
                let staying = self.apps[*app].parts[partition]
                    .staying
                    .iter()
                    .map(|(_, pod)| &self.pods[*pod]);
                let overtook = |pod: &Pod| {
                    pod.spec.since > headroom.waits_since
                        && *app != headroom.app
                        && !headroom
                            .requests
                            .fits(|resource| pod.requests().get(resource))
                };
                for pod in staying
                    .filter(|pod| self.is_under_ceiling(headroom, *app, pod) && !overtook(pod))
                {
                    rightful.add(pod.requests(), 1);
                }
            }
        }
        let first = self.apps[headroom.app].parts[partition].first_pod(headroom.ask);
        self.ceiling_allows(headroom, partition, &headroom.requests, &rightful)
            && first
                .is_some_and(|pod| self.could_ever_run(self.applicant(headroom.app, pod), |_| true))
    }

    fn queue_of(&self, headroom: &Headroom) -> QueueId {
        if let Quota::Maximum(queue) = headroom.ceiling {
            queue
        } else {
            self.apps[headroom.app].spec.queue
        }
    }

    fn is_under_ceiling(&self, headroom: &Headroom, app: AppId, pod: &Pod) -> bool {
        self.is_below(app, self.queue_of(headroom))
            && match headroom.ceiling {
                Quota::Maximum(_) => true,
                Quota::AmLimit => pod.is_master(),
                Quota::UserShare => self.apps[app].spec.user == self.apps[headroom.app].spec.user,
            }
    }

    fn tally_under(&self, headroom: &Headroom, partition: Partition) -> Tally {
        let account = self.account(self.queue_of(headroom), partition);
        match (headroom.ceiling, &self.apps[headroom.app].spec.user) {
            (Quota::UserShare, Some(user)) => account.users.get(user).cloned().unwrap_or_default(),
            _ => account.tally.clone(),
        }
    }

    fn ceiling_allows(
        &self,
        headroom: &Headroom,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        let queue = self.queue_of(headroom);
        match headroom.ceiling {
            Quota::Maximum(_) => self.account(queue, partition).max.allows(requests, held),
            Quota::AmLimit => self.am_share_allows(queue, partition, requests, held),
            Quota::UserShare => self
                .user_share(headroom.app, partition)
                .is_none_or(|(limit, _)| limit.allows(requests, held)),
        }
    }
}
