//! A preemption that is due and possible happens.
//!
//! To pack pods is hard, and the scheduler does not try every set of victims. So a preemption counts as possible if it
//! makes the room whichever lawful victims are picked, in whichever order.

use std::collections::BTreeSet;
use std::time::Duration;

use kyarn::api::{Labels, labels, lineage};

use super::books::{Books, PARTITIONS, Pod, Stage};
use super::cluster::matches;
use super::coverage::{Coverage, Situation};
use super::grounds::{Claim, Favour, Victim, is_among};
use super::invariants::require;
use super::size::{End, Size};

/// The scheduler may wait a second for pods that are being made, and start times are in whole seconds.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this long a request's reservation keeps its free room from claims too, but from another leaf's
/// only until no pod has come or gone for as long.
const YIELDS_TO_CLAIMS_FOR: Duration = Duration::from_secs(300);

/// A stretch of time in which nothing happened.
pub struct Lull<'a> {
    pub books: &'a Books,
    pub until: Duration,
    /// The selectors of the disruption budgets.
    pub budgets: &'a [Labels],
}

impl<'a> Lull<'a> {
    pub fn check(&self, coverage: &mut Coverage) -> Result<(), String> {
        let books = self.books;
        if self.until < books.at + PATIENCE
            || books.preemption.enabled == Some(false)
            || books.pods.values().any(Pod::is_leaving)
        {
            return Ok(());
        }
        self.check_maximums(coverage)?;
        let mut roles = BTreeSet::new();
        for pod in books.pods.values().filter(|pod| pod.waits()) {
            if roles.insert((&pod.app, &pod.role)) && self.lacks_only_room(pod) {
                let until =
                    (self.may_be_kept_out_from(pod)).map_or(self.until, |it| it.min(self.until));
                if until >= books.at + PATIENCE {
                    Lull { until, ..*self }.check_claim(pod, coverage)?;
                }
            }
        }
        Ok(())
    }

    /// When a larger request will have waited long enough to keep from the pod a node's free room, or room under a limit.
    fn may_be_kept_out_from(&self, pod: &Pod) -> Option<Duration> {
        let (books, partition, app) = (self.books, pod.partition, &self.books.apps[&pod.app]);
        let has_free_room = books.open_nodes(partition).any(|(name, node)| {
            (books.total(|it| it.is_on(name)) + pod.size).fits(node.allocatable)
        });
        let vies_under = |rival: &Pod, limit: Size, covers: &dyn Fn(&Pod) -> bool| {
            let held = books.total(|it| !it.waits() && covers(it));
            covers(rival)
                && !books.capacity[partition].most.fits(limit)
                && !(held + rival.size * books.party(rival) as f64 + pod.size).fits(limit)
        };
        let vies_for_a_limit = |rival: &Pod| {
            let is_own_users =
                |it: &Pod| it.partition == partition && books.shares_user_limit(app, &it.app);
            vies_under(rival, books.user_limit(app, partition), &is_own_users)
                || lineage(&app.leaf).any(|queue| {
                    let limit = books.maximum(queue, partition, End::Least);
                    vies_under(rival, limit, &|it| books.is_in(it, queue, partition))
                })
        };
        let is_recent = self.until < books.at + YIELDS_TO_CLAIMS_FOR + PATIENCE;
        let rivals = books.pods.values().filter(|it| {
            it.waits()
                && it.app != pod.app
                && it.partition == partition
                && books
                    .apps
                    .get(&it.app)
                    .is_some_and(|rival| rival.leaf == app.leaf || is_recent)
                && (books.party(it) > 1 || !it.size.fits(pod.size))
                && (has_free_room || vies_for_a_limit(it))
        });
        rivals.map(|it| it.created + YIELDS_TO_CLAIMS_FOR).min()
    }

    fn check_maximums(&self, coverage: &mut Coverage) -> Result<(), String> {
        let books = self.books;
        for queue in books
            .queues
            .keys()
            .filter(|queue| books.evicts_above_max(queue))
        {
            for partition in PARTITIONS {
                let holds = |pod: &Pod| !pod.waits() && books.is_in(pod, queue, partition);
                if books
                    .total(holds)
                    .fits(books.maximum(queue, partition, End::Most))
                {
                    continue;
                }
                coverage.note(Situation::ExcessWithoutVictims);
                for pod in books.pods.values().filter(|pod| holds(pod)) {
                    require!(
                        !self.is_exposed(&self.victim(pod, &[]), Favour::Victim),
                        "evictAboveMax evicts while it can: {queue} keeps {}",
                        pod.name
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether no limit or rule that an eviction would not lift can hold the pod. The search knows one size of pod, so
    /// gangs that start with others are left out.
    fn lacks_only_room(&self, pod: &Pod) -> bool {
        let (books, partition) = (self.books, pod.partition);
        let Some(app) = books.apps.get(&pod.app) else {
            return false;
        };
        let running = || books.pods.values().filter(|it| !it.waits());
        let is_on_open_node = |it: &Pod| {
            it.node
                .as_ref()
                .and_then(|it| books.nodes.get(it))
                .is_some_and(|it| it.is_open)
        };
        let masters_allow = if pod.is_master() {
            app.roles.len() == 1 && !running().any(Pod::is_master)
        } else {
            !app.roles.contains_key(labels::MASTER_ROLE)
                || running().any(|it| it.app == pod.app && it.is_master() && is_on_open_node(it))
        };
        let fellows: Vec<_> = books
            .pods
            .values()
            .filter(|it| it.waits() && it.is_fellow(pod))
            .collect();
        let party = books.party(pod);
        let user_holds = books.total(|it| {
            !it.waits() && it.partition == partition && books.shares_user_limit(app, &it.app)
        });
        let threshold = books.preemption.utilization_threshold.unwrap_or(0.0);
        let used = books.total(|it| !it.waits() && books.is_in(it, "root", partition));
        app.has_slot.least
            && !books.is_paused(&app.leaf)
            && masters_allow
            && fellows.len() >= party
            && books.company(pod).is_empty()
            && fellows.iter().all(|it| !it.avoids_nodes)
            && (user_holds + pod.size * party as f64).fits(books.user_limit(app, partition))
            && (threshold == 0.0 || !used.fits(books.capacity[partition].most * (threshold + 1e-9)))
    }

    fn check_claim(&self, pod: &'a Pod, coverage: &mut Coverage) -> Result<(), String> {
        let (books, party) = (self.books, self.books.party(pod));
        let claim = |favour, elapsed| Claim {
            books,
            app: &books.apps[&pod.app],
            partition: pod.partition,
            wants: pod.size * party as f64,
            promised: Vec::new(),
            elapsed,
            favour,
        };
        let lull = |_: &_| self.until - books.at - PATIENCE;
        let search = Search {
            lull: self,
            pod,
            party,
            certain: claim(Favour::Victim, &lull),
            conceivable: claim(Favour::Claimant, &|_| Duration::MAX),
        };
        if search.certain.is_due()
            || search.certain.is_due_an_ancestors_minimum()
            || search.certain.is_due_its_capacity()
        {
            coverage.note(if party > 1 {
                Situation::GangDueWithoutVictims
            } else {
                Situation::DueWithoutVictims
            });
            require!(
                !search.always_succeeds(&[], &[], &mut BTreeSet::new()),
                "a preemption that is due and possible happens: not for {}, since {:?}",
                pod.name,
                books.at
            );
        }
        Ok(())
    }

    /// The pods that go if `lead` does, of those that are not `gone`.
    fn victim(&self, lead: &'a Pod, gone: &[&Pod]) -> Victim<'a> {
        let app = &self.books.apps[&lead.app];
        let own = self
            .books
            .pods
            .values()
            .filter(|it| it.app == lead.app && !it.waits() && !is_among(it, gone));
        let fellows: Vec<_> = own.clone().filter(|it| it.is_fellow(lead)).collect();
        let pods = if lead.is_master() && !app.keeps_workers {
            own.collect()
        } else if fellows.len() <= app.gang(&lead.role).most {
            fellows
        } else {
            vec![lead]
        };
        Victim { app, pods }
    }

    fn is_exposed(&self, victim: &Victim, favour: Favour) -> bool {
        let (leaf, is_strict) = (&victim.app.leaf, favour == Favour::Victim);
        let now = if is_strict {
            self.until - PATIENCE
        } else {
            self.until
        };
        let is_old = |pod: &&Pod| pod.started + self.books.min_runtime(leaf) <= now;
        let is_covered = |pod: &&Pod| {
            self.budgets
                .iter()
                .any(|selector| matches(selector, &pod.labels))
        };
        !self.books.is_protected(leaf)
            && victim.pods.iter().all(is_old)
            && !(is_strict && victim.pods.iter().any(is_covered))
    }
}

/// Plays out every way of making room for a pod or a gang.
struct Search<'a> {
    lull: &'a Lull<'a>,
    pod: &'a Pod,
    party: usize,
    certain: Claim<'a>,
    conceivable: Claim<'a>,
}

type Names<'a> = BTreeSet<&'a str>;

fn names<'a>(pods: &[&'a Pod]) -> Names<'a> {
    pods.iter().map(|pod| pod.name.as_str()).collect()
}

/// The ways in which picking victims for one node can end.
#[derive(Default)]
struct Outcomes<'a> {
    visited: BTreeSet<Names<'a>>,
    /// The pods that have gone, for each way that makes the room.
    successes: Vec<Vec<&'a Pod>>,
    may_fail: bool,
}

impl<'a> Search<'a> {
    /// `placed` has the nodes of the party's earlier pods, and `won` the states already known to succeed.
    fn always_succeeds(
        &self,
        gone: &[&'a Pod],
        placed: &[&'a str],
        won: &mut BTreeSet<(Names<'a>, Vec<&'a str>)>,
    ) -> bool {
        let mut state = (names(gone), placed.to_vec());
        state.1.sort_unstable();
        if placed.len() == self.party || won.contains(&state) {
            return true;
        }
        let mut nodes: Vec<_> = self
            .lull
            .books
            .open_nodes(self.pod.partition)
            .map(|(name, _)| name.as_str())
            .collect();
        if nodes.iter().any(|node| self.fits_node(node, gone, placed)) {
            nodes.retain(|node| self.fits_node(node, gone, placed));
        }
        let mut one_is_certain = false;
        for node in nodes {
            let mut outcomes = Outcomes::default();
            self.pick_victims(node, gone, placed, &mut outcomes);
            one_is_certain |= !outcomes.may_fail;
            let placed = [placed, &[node]].concat();
            if !outcomes
                .successes
                .iter()
                .all(|gone| self.always_succeeds(gone, &placed, won))
            {
                return false;
            }
        }
        one_is_certain && won.insert(state)
    }

    fn demand(&self, earlier_pods: usize, gone: &[&Pod], within: impl Fn(&Pod) -> bool) -> Size {
        let held = self
            .lull
            .books
            .total(|pod| pod.stage == Stage::Staying && within(pod) && !is_among(pod, gone));
        held + self.pod.size * (earlier_pods + 1) as f64
    }

    fn fits_node(&self, node: &str, gone: &[&Pod], placed: &[&str]) -> bool {
        let earlier_pods = placed.iter().filter(|it| **it == node).count();
        self.demand(earlier_pods, gone, |pod| pod.is_on(node))
            .fits(self.lull.books.nodes[node].allocatable)
    }

    fn pick_victims(
        &self,
        node: &str,
        gone: &[&'a Pod],
        placed: &[&str],
        outcomes: &mut Outcomes<'a>,
    ) {
        if !outcomes.visited.insert(names(gone)) {
            return;
        }
        let (books, partition) = (self.lull.books, self.pod.partition);
        let full_queue = lineage(&self.certain.app.leaf).find(|queue| {
            let demand = self.demand(placed.len(), gone, |pod| books.is_in(pod, queue, partition));
            !demand.fits(books.maximum(queue, partition, End::Least))
        });
        let fits_node = self.fits_node(node, gone, placed);
        if fits_node && full_queue.is_none() {
            return outcomes.successes.push(gone.to_vec());
        }
        let is_in_the_way = |pod: &Pod| match full_queue {
            Some(queue) if fits_node => books.is_in(pod, queue, partition),
            _ => pod.is_on(node),
        };
        let (mut kinds, mut can_go_on) = (BTreeSet::new(), false);
        for lead in books
            .pods
            .values()
            .filter(|it| !it.waits() && is_in_the_way(it) && !is_among(it, gone))
        {
            if lead.app == self.pod.app || !books.apps.contains_key(&lead.app) {
                continue;
            }
            let victim = self.lull.victim(lead, gone);
            let is_certain = self.may_take(&self.certain, &victim, gone);
            can_go_on |= is_certain;
            // Pods that are alike may still differ in whether they have had their minRuntime.
            let kind = (&lead.app, &lead.role, &lead.node, is_certain);
            if !kinds.contains(&kind) && self.may_take(&self.conceivable, &victim, gone) {
                kinds.insert(kind);
                self.pick_victims(node, &[gone, &victim.pods].concat(), placed, outcomes);
            }
        }
        outcomes.may_fail |= !can_go_on;
    }

    fn may_take(&self, claim: &Claim, victim: &Victim, gone: &[&Pod]) -> bool {
        let has_ground = if claim.books.is_capacity() {
            claim.by_capacity(victim, gone).is_ok()
                || claim.favour == Favour::Claimant
                    && (claim.by_queue_priority(victim).is_ok()
                        || claim.by_user_limit(victim, gone).is_ok()
                        || claim.by_priority(victim, gone).is_ok())
        } else {
            claim.by_min_share(victim, gone).is_ok() || claim.by_fair_share(victim, gone).is_ok()
        };
        has_ground && self.lull.is_exposed(victim, claim.favour)
    }
}
