//! Finds the masters that nothing will ever free, and the cheapest to evict.
//!
//! In a trial, every pod that may end by itself is imagined gone. A master whose workers could then
//! start will end too, and so on. The masters that are left are deadlocked.

use ordered_float::OrderedFloat;
use rustc_hash::FxHashSet;

use crate::scheduler::model::{AppId, Cause, NodeId, PendingReason, Phase, PodGroup, PodId};
use crate::scheduler::placement::{am_deadlock, gang, is_uniform};
use crate::scheduler::policy::{PassContext, PendingPod, admission};
use crate::scheduler::preemption::victim::{Victim, VictimFilter};
use crate::scheduler::state::{ClusterState, Slot, Transaction};
use crate::time::Time;

/// How many ways out of a deadlock are compared before the cheapest is taken.
const REMEDIES_COMPARED: usize = 8;

/// Evictions that let one application go on.
pub struct Remedy {
    pub beneficiary: AppId,
    /// Each with whether its own application could not go on whatever else went.
    pub victims: Vec<(Victim, bool)>,
    /// Where the beneficiary's master must run, if it is in its own workers' way and is the victim.
    pub master_on: Option<NodeId>,
}

/// A master that runs while none of its workers does.
#[derive(Clone, Copy)]
struct Holder {
    app: AppId,
    master: PodId,
    node: NodeId,
    since: Time,
    work_lost: OrderedFloat<f64>,
    /// Whether the victim filter would let the master go.
    is_exposed: bool,
}

/// Who is helped, at whose cost.
struct Choice {
    beneficiary: AppId,
    victims: Vec<Holder>,
    master_on: Option<NodeId>,
}

pub struct Analysis<'a> {
    pub cx: PassContext<'a>,
    pub filter: &'a VictimFilter,
}

impl Analysis<'_> {
    /// `stalled` have had only a master running for long enough, and `idle` nothing at all.
    pub fn run(&self, state: &mut ClusterState, stalled: &[AppId], idle: &[AppId]) -> Vec<Remedy> {
        let holders: Vec<_> = stalled
            .iter()
            .filter_map(|app| self.holder(state, *app))
            .collect();
        if !self.may_be_stuck(state, &holders) {
            return Vec::new();
        }
        let (choices, helpable) = self.choose_all(&mut state.begin(), holders, idle);

        let remedy = |Choice {
                          beneficiary,
                          victims,
                          master_on,
                      }| {
            let victim = |holder: &Holder| {
                Some((
                    self.victim(state, holder.master, beneficiary)?,
                    !helpable.contains(&holder.app),
                ))
            };
            Some(Remedy {
                beneficiary,
                victims: victims.iter().map(victim).collect::<Option<_>>()?,
                master_on,
            })
        };
        choices.into_iter().filter_map(remedy).collect()
    }

    pub fn victim(
        &self,
        state: &ClusterState,
        master: PodId,
        beneficiary: AppId,
    ) -> Option<Victim> {
        self.filter
            .admit_led_by(state, self.cx.clock, master, Cause::Deadlock(beneficiary))
    }

    fn holder(&self, state: &ClusterState, app: AppId) -> Option<Holder> {
        let master = state.app(app).staying().next()?;
        let (pod, since) = (state.pod(master), state.pod(master).spec.since);
        let size = state.dominant_share(master, state.partition_of(pod));
        let holder = Holder {
            app,
            master,
            node: pod.node()?,
            since,
            work_lost: OrderedFloat(size * self.cx.now().since(since).as_secs_f64()),
            is_exposed: self.victim(state, master, app).is_some(),
        };
        (!state.app(app).has_nominated_pods()).then_some(holder)
    }

    /// A trial takes time for every pod in the cluster. Sums can tell at once that plain workers will
    /// get their room, which is nearly always so.
    fn may_be_stuck(&self, state: &ClusterState, holders: &[Holder]) -> bool {
        let stuck = FxHashSet::from_iter(am_deadlock::stuck_apps(state, self.cx.policy));
        holders.iter().any(|Holder { app, .. }| {
            let is_plain = |group: &PodGroup| {
                let mut roles = group.iter().map(|pod| state.pod(*pod).spec.role);
                let first = roles.next();
                let pods = PendingPod::group(state, *app, group);
                roles.all(|role| Some(role) == first)
                    && is_uniform(state, &pods)
                    && pods.iter().all(|pod| !pod.has_topology)
            };
            stuck.contains(app) || !self.groups(state, *app).iter().any(is_plain)
        })
    }

    /// Also returns the applications that some eviction could have helped.
    fn choose_all(
        &self,
        trial: &mut Transaction<'_>,
        mut holders: Vec<Holder>,
        idle: &[AppId],
    ) -> (Vec<Choice>, FxHashSet<AppId>) {
        let stays: FxHashSet<_> = holders.iter().map(|holder| holder.master).collect();
        let may_end = trial.pods().filter(|(id, pod)| {
            pod.spec.app.is_some()
                && pod.node().is_some()
                && !matches!(pod.spec.phase, Phase::Stuck(_))
                && !stays.contains(id)
        });
        for pod in may_end.map(|(id, _)| id).collect::<Vec<_>>() {
            trial.vacate(pod);
        }
        holders.sort_by_key(|holder| {
            let partition = trial.node(holder.node).spec.partition;
            let rank = trial.rank_across_queues(holder.app, partition);
            (holder.work_lost, std::cmp::Reverse(rank))
        });

        let (mut choices, mut helpable, mut idle) =
            (Vec::new(), FxHashSet::default(), idle.to_vec());
        loop {
            self.let_finish(trial, &mut holders);
            // A master that runs already is helped first, so that every eviction lets a worker start.
            let choice = self
                .help_a_holder(trial, &holders, &mut helpable)
                .or_else(|| self.help_the_idle(trial, &holders, &mut idle));
            let Some(choice) = choice else {
                return (choices, helpable);
            };
            for victim in &choice.victims {
                trial.vacate(victim.master);
            }
            holders.retain(|holder| trial.pod(holder.master).node().is_some());
            choices.push(choice);
        }
    }

    /// Takes out the holders whose workers can start, until only deadlocked ones are left.
    fn let_finish(&self, trial: &mut Transaction<'_>, holders: &mut Vec<Holder>) {
        loop {
            let before = holders.len();
            for holder in std::mem::take(holders) {
                if self.can_start(trial, holder.app) {
                    trial.vacate(holder.master);
                } else {
                    holders.push(holder);
                }
            }
            if holders.len() == before {
                return;
            }
        }
    }

    fn help_a_holder(
        &self,
        state: &mut ClusterState,
        holders: &[Holder],
        helpable: &mut FxHashSet<AppId>,
    ) -> Option<Choice> {
        let mut cleared = without_exposed(state, holders);
        let mut choices = Vec::new();
        // The holder with most to lose is the likeliest to be helped at least cost.
        for holder in holders.iter().rev() {
            let mut trial = cleared.begin();
            trial.place(holder.master, holder.node, holder.since);
            let choice = if self.can_start(&mut trial, holder.app) {
                (choices.len() < REMEDIES_COMPARED)
                    .then(|| self.spare_the_rest(&mut trial, holders, holder.app))
            } else if holder.is_exposed
                && let Some(node) = self.better_node(&mut trial, holder)
            {
                Some(Choice {
                    beneficiary: holder.app,
                    victims: vec![*holder],
                    master_on: Some(node),
                })
            } else {
                continue;
            };
            helpable.insert(holder.app);
            if let Some(choice) = choice {
                choices.push(choice);
            }
        }
        let work_lost = |choice: &Choice| {
            choice
                .victims
                .iter()
                .map(|victim| victim.work_lost)
                .sum::<OrderedFloat<f64>>()
        };
        choices
            .into_iter()
            .min_by_key(|choice| (work_lost(choice), choice.victims.len()))
    }

    /// Helps the first application that runs nothing, and that the holders keep from a node or a slot.
    /// Those that it has looked at are taken out of `idle`.
    fn help_the_idle(
        &self,
        state: &mut ClusterState,
        holders: &[Holder],
        idle: &mut Vec<AppId>,
    ) -> Option<Choice> {
        while holders.iter().any(|holder| holder.is_exposed) && !idle.is_empty() {
            let app = idle.remove(0);
            if let Err(reason) = admission::check(state, app) {
                if let Some(victim) = slot_to_free(state, holders, app, reason) {
                    return Some(Choice {
                        beneficiary: app,
                        victims: vec![victim],
                        master_on: None,
                    });
                }
            } else if !self.can_start(state, app) {
                let mut cleared = without_exposed(state, holders);
                if self.can_start(&mut cleared, app) {
                    return Some(self.spare_the_rest(&mut cleared, holders, app));
                }
            }
        }
        None
    }

    /// With every exposed holder gone, puts back each that the beneficiary can start beside, those
    /// with most to lose first.
    fn spare_the_rest(
        &self,
        cleared: &mut Transaction<'_>,
        holders: &[Holder],
        beneficiary: AppId,
    ) -> Choice {
        let mut victims = Vec::new();
        for holder in holders
            .iter()
            .rev()
            .filter(|holder| holder.is_exposed && holder.app != beneficiary)
        {
            cleared.place(holder.master, holder.node, holder.since);
            if !self.can_start(cleared, beneficiary) {
                cleared.undo_last();
                victims.push(*holder);
            }
        }
        Choice {
            beneficiary,
            victims,
            master_on: None,
        }
    }

    /// A node on which the holder's master would leave room for its workers.
    fn better_node(&self, trial: &mut Transaction<'_>, holder: &Holder) -> Option<NodeId> {
        trial.vacate(holder.master);
        let master = PendingPod {
            under_am_rules: false,
            ..PendingPod::new(trial, holder.app, holder.master)
        };
        self.groups(trial, holder.app).iter().find_map(|workers| {
            let mut group = PendingPod::group(trial, holder.app, workers);
            group.insert(0, master);
            let placed = gang::place(trial, self.cx, &group, gang::find_unreserved).ok()?;
            placed
                .pod(holder.master)
                .node()
                .filter(|node| *node != holder.node)
        })
    }

    fn groups(&self, state: &ClusterState, app: AppId) -> Vec<PodGroup> {
        let group = |(partition, ask)| {
            let group = gang::next_group(state, self.cx.policy, app, partition, ask).ok()?;
            gang::leads(state, ask, &group).then_some(group)
        };
        state.app(app).asks().filter_map(group).collect()
    }

    /// Whether any waiting pod or gang of the application fits, reservations aside.
    fn can_start(&self, state: &mut ClusterState, app: AppId) -> bool {
        self.groups(state, app).iter().any(|group| {
            let group = PendingPod::group(state, app, group);
            gang::place(state, self.cx, &group, gang::find_unreserved).is_ok()
        })
    }
}

fn without_exposed<'s>(state: &'s mut ClusterState, holders: &[Holder]) -> Transaction<'s> {
    let mut trial = state.begin();
    for holder in holders.iter().filter(|holder| holder.is_exposed) {
        trial.vacate(holder.master);
    }
    trial
}

/// The cheapest holder under the limit that keeps the application out, if they have all its slots.
fn slot_to_free(
    state: &ClusterState,
    holders: &[Holder],
    app: AppId,
    reason: PendingReason,
) -> Option<Holder> {
    let shares_limit = |other: AppId| match reason {
        PendingReason::RunningApps(queue) => state.is_below(other, queue),
        _ => state.app(other).spec.user == state.app(app).spec.user,
    };
    let taken = match reason {
        PendingReason::RunningApps(queue) => state.queue(queue).running,
        PendingReason::UserRunningApps { running, .. } => running,
        _ => return None,
    };
    let mut stuck = holders
        .iter()
        .filter(|holder| state.app(holder.app).slot == Slot::Held && shares_limit(holder.app));
    if stuck.clone().count() < taken as usize {
        return None;
    }
    stuck.find(|holder| holder.is_exposed).copied()
}
