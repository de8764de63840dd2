//! Why container counts differ. Each check looks for the signs of one tie, or of one row in the table of differences
//! in docs/migrating-from-yarn.md.

use kyarn::api::{DEFAULT_PREEMPTION_THRESHOLD, ROOT, SchedulingPolicy, WaitReason, lineage};

use super::moment::Side::{Kyarn, Yarn};
use super::moment::{Job, Moment, Side};
use super::recording::{Pair, State};
use super::replay::pair;

/// The first pods that kyarn makes for a group of workers.
const FIRST_BURST: u32 = 16;

/// In the order of the table of results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    NodeTie,
    OrderTie,
    VictimTie,
    Masters,
    Claims,
    Parents,
    Victims,
    Evictions,
    Reservations,
    Requests,
    Rounding,
    Policies,
    Weightless,
}

type Check = fn(&Moment) -> bool;

/// The first that holds is counted, so the narrower ones come first.
const CHECKS: [(Cause, Check); 20] = [
    (Cause::Reservations, matches_yarn_without_reservations),
    (Cause::Masters, first_master_runs_above_the_limit),
    (Cause::Masters, master_waits_for_workers_sake),
    (Cause::Rounding, rounding_decides_for_a_master),
    (Cause::OrderTie, last_container_goes_to_an_equal),
    (Cause::NodeTie, differs_only_once_nodes_fill),
    (Cause::VictimTie, same_gains_from_other_victims),
    (Cause::Evictions, yarn_killed_in_vain),
    (Cause::Claims, yarn_leaves_a_small_shortfall),
    (Cause::Victims, yarn_took_from_a_queue_that_is_due_it),
    (
        Cause::Victims,
        kyarn_took_from_an_application_below_its_share,
    ),
    (Cause::Claims, yarn_took_more_than_the_claim),
    (Cause::Claims, kyarn_meets_a_claim_that_yarn_leaves),
    (Cause::Victims, yarn_took_for_a_queue_that_has_its_share),
    (Cause::VictimTie, other_victims_leave_other_room),
    (Cause::Reservations, kyarn_holds_room_for_a_larger_pod),
    (Cause::Requests, room_went_before_the_woken_had_pods),
    (Cause::Requests, room_went_between_bursts),
    (Cause::Weightless, weightless_siblings_differ),
    (Cause::Parents, kyarn_meets_a_parents_minimum),
];

pub fn of_containers(moment: &Moment) -> Option<Cause> {
    CHECKS
        .iter()
        .find(|(_, holds)| holds(moment))
        .map(|(cause, _)| *cause)
}

/// YARN cannot make a `drf` queue below a `fair` one, and so rejects the application.
pub fn is_drf_below_fair(moment: &Moment, path: &str) -> bool {
    let is_made = !moment
        .imported
        .queues
        .iter()
        .any(|queue| queue.path() == path);
    is_made
        && moment.policy(path) == SchedulingPolicy::Drf
        && moment.parent_policy(path) == SchedulingPolicy::Fair
}

fn matches_yarn_without_reservations(moment: &Moment) -> bool {
    let unreserved = moment
        .recording
        .unreserved
        .as_ref()
        .map(|stages| &stages[moment.stage]);
    unreserved.is_some_and(|counts| {
        moment
            .jobs()
            .all(|job| job.kyarn.containers == counts[job.index])
    })
}

fn exceeds(amount: Pair, limit: Pair) -> bool {
    (0..2).any(|r| amount[r] > limit[r])
}

/// kyarn runs a master that alone is above its queue's limit in YARN, where it waits.
fn first_master_runs_above_the_limit(moment: &Moment) -> bool {
    moment
        .jobs()
        .filter(|job| job.kyarn.state == State::Running && job.yarn.state == State::Admitted)
        .any(|job| {
            let limit = moment.yarn().queues[job.leaf].am_limit;
            limit
                .zip(job.spec.master)
                .is_some_and(|(limit, master)| exceeds(master.pair(), limit))
        })
}

/// kyarn holds a master back that YARN runs: it says why, or YARN's masters leave their leaf no room for a worker.
fn master_waits_for_workers_sake(moment: &Moment) -> bool {
    let has_workers = |leaf, side| {
        moment
            .jobs()
            .any(|job| job.leaf == leaf && job.containers(side) > 1)
    };
    moment
        .jobs()
        .filter(|job| job.yarn.state == State::Running && job.kyarn.state == State::Admitted)
        .any(|job| {
            let deadlocks = has_workers(job.leaf, Kyarn)
                && !has_workers(job.leaf, Yarn)
                && !moment.has_evictions();
            deadlocks || job.kyarn.waits_for == Some(WaitReason::WorkersWouldNotFit)
        })
}

/// With small numbers of vcores, YARN runs a master that kyarn keeps out by the limit on CPU alone.
fn rounding_decides_for_a_master(moment: &Moment) -> bool {
    let kept_out = |job: &Job| {
        job.yarn.state == State::Running && job.kyarn.waits_for == Some(WaitReason::AMShareExceeded)
    };
    let fits_in_memory = |job: Job| {
        let limit = pair(
            moment.kyarn.queues[job.leaf]
                .figures
                .am_limit
                .as_ref()
                .unwrap(),
        );
        let masters = moment
            .jobs()
            .filter(|other| other.leaf == job.leaf && other.yarn.state == State::Running);
        masters.map(|other| other.spec.usage(1)[0]).sum::<f64>() <= limit[0]
    };
    moment.recording.scenario.core == 1
        && !moment.has_evictions()
        && moment.jobs().filter(kept_out).any(fits_in_memory)
}

/// One container goes to one of two queues that stand exactly level; YARN's 32-bit weights tip the balance.
fn last_container_goes_to_an_equal(moment: &Moment) -> bool {
    let differing: Vec<_> = moment.differing().collect();
    let [one, other] = differing[..] else {
        return false;
    };
    let cluster = moment.yarn().queues[ROOT].steady;
    let standing = |job: Job, rival: Job| {
        let side = lineage(job.leaf)
            .take_while(|path| lineage(rival.leaf).all(|above| above != *path))
            .last()?;
        let without = moment.queue_usage(side, if job.has_more_in(Yarn) { Kyarn } else { Yarn });
        let weighted = fill(without, cluster, moment.parent_policy(side))
            / moment.kyarn.queues[side].figures.weight?;
        (job.yarn.containers.abs_diff(job.kyarn.containers) == 1).then_some(weighted)
    };
    let is_level = standing(one, other)
        .zip(standing(other, one))
        .is_some_and(|(a, b)| (a - b).abs() < 1e-9);
    is_level && one.has_more_in(Yarn) != other.has_more_in(Yarn) && !moment.has_evictions()
}

/// Under `drf` YARN divides usage by the weight, and cannot order what comes of dividing by 0.
fn weightless_siblings_differ(moment: &Moment) -> bool {
    let is_weightless = |path: &&str| {
        moment.kyarn.queues[*path].figures.weight == Some(0.0)
            && moment.parent_policy(path) == SchedulingPolicy::Drf
    };
    let mut weightless = moment
        .jobs()
        .flat_map(|job| lineage(job.leaf))
        .filter(is_weightless);
    weightless.any(|path| moment.queue_usage(path, Yarn) != moment.queue_usage(path, Kyarn))
}

/// With several nodes and several sizes, what fits at the end depends on which node got what. Every application has,
/// to within one container that no node has room for, what it had in YARN when the first node was filling up.
fn differs_only_once_nodes_fill(moment: &Moment) -> bool {
    let reached = |job: Job| {
        job.kyarn.containers + u32::from(job.kyarn.waits_for == Some(WaitReason::NoRoom))
    };
    moment
        .yarn()
        .roomy
        .as_ref()
        .is_some_and(|counts| moment.jobs().all(|job| reached(job) >= counts[job.index]))
}

/// The largest part of its share that is in use, of the resources that the policy compares.
fn fill(usage: Pair, share: Pair, policy: SchedulingPolicy) -> f64 {
    let resources = if policy == SchedulingPolicy::Drf && share[1] > 0.0 {
        0..2
    } else {
        0..1
    };
    resources
        .map(|r| {
            if usage[r] == 0.0 && share[r] > 0.0 {
                0.0
            } else {
                usage[r].max(1.0) / share[r]
            }
        })
        .fold(0.0, f64::max)
}

fn app_fill(moment: &Moment, job: &Job, side: Side) -> f64 {
    fill(job.usage(side), job.yarn.share, moment.policy(job.leaf))
}

/// On whichever side it has fewer containers, it lost them to preemption and still has its share.
fn is_fair_game(moment: &Moment, job: &Job) -> bool {
    let side = if job.has_more_in(Yarn) { Kyarn } else { Yarn };
    moment.evictions(job, side) > 0 && app_fill(moment, job, side) >= 1.0
}

fn same_gains_from_other_victims(moment: &Moment) -> bool {
    moment.differing().all(|job| is_fair_game(moment, &job))
}

/// The victims differ in size, and what is left over goes to applications that have no claim either way.
fn other_victims_leave_other_room(moment: &Moment) -> bool {
    let (victims, others): (Vec<_>, Vec<_>) = moment
        .differing()
        .partition(|job| is_fair_game(moment, job));
    let is_content = |job: &Job| {
        [Yarn, Kyarn]
            .iter()
            .all(|side| shortfalls(moment, job, *side).next().is_none())
    };
    [Yarn, Kyarn]
        .iter()
        .all(|side| victims.iter().any(|job| job.has_more_in(*side)))
        && others.iter().all(is_content)
}

/// YARN killed containers of an application and then gave it others, or never stopped killing.
fn yarn_killed_in_vain(moment: &Moment) -> bool {
    let in_vain = |job: &Job, side| {
        moment.evictions(job, side).saturating_sub(
            moment
                .containers_before(job)
                .saturating_sub(job.containers(side)),
        )
    };
    moment.yarn().restless
        || moment
            .jobs()
            .any(|job| in_vain(&job, Yarn) > in_vain(&job, Kyarn))
}

/// How much memory is lacking for each claim that an application has: by its share, its leaf's, and its leaf's minimum.
fn shortfalls(moment: &Moment, job: &Job, side: Side) -> impl Iterator<Item = f64> {
    let threshold = moment.inherited(job.leaf, |queue| queue.fair_share_preemption_threshold);
    let has_timeout = moment
        .inherited(job.leaf, |queue| queue.fair_share_preemption_timeout)
        .is_some();
    let by_share = |usage: Pair, share: Pair, policy| {
        let target = share.map(|share| share * threshold.unwrap_or(DEFAULT_PREEMPTION_THRESHOLD));
        (has_timeout && fill(usage, target, policy) < 1.0).then_some(target[0] - usage[0])
    };
    let (minimum, held) = (moment.minimum(job.leaf), moment.queue_usage(job.leaf, side));
    let by_minimum = moment
        .inherited(job.leaf, |queue| queue.min_share_preemption_timeout)
        .filter(|_| (0..2).all(|r| held[r] < minimum[r]))
        .map(|_| minimum[0] - held[0]);
    let policy = match (moment.policy(job.leaf), side) {
        (SchedulingPolicy::Fifo, Kyarn) => SchedulingPolicy::Drf,
        (policy, _) => policy,
    };
    let by_own_share = by_share(job.usage(side), job.yarn.share, policy);
    [
        by_own_share,
        by_share(held, moment.share(job.leaf), moment.parent_policy(job.leaf)),
        by_minimum,
    ]
    .into_iter()
    .flatten()
}

/// The shortfalls that remain in YARN, of the applications to which kyarn, preempting, gave more.
fn claims_met_by_kyarn_alone<'a>(moment: &'a Moment) -> impl Iterator<Item = (Job<'a>, f64)> {
    let gainers = moment
        .gainers(Kyarn)
        .filter(|_| moment.all_evictions(Kyarn) > 0);
    gainers.flat_map(|job| {
        shortfalls(moment, &job, Yarn)
            .collect::<Vec<_>>()
            .into_iter()
            .map(move |short| (job, short))
    })
}

fn yarn_leaves_a_small_shortfall(moment: &Moment) -> bool {
    claims_met_by_kyarn_alone(moment)
        .any(|(job, short)| short < job.spec.next(job.yarn.containers).unwrap()[0])
}

fn kyarn_meets_a_claim_that_yarn_leaves(moment: &Moment) -> bool {
    claims_met_by_kyarn_alone(moment).next().is_some()
}

/// Every application that has more in kyarn is below a parent that YARN leaves under its minimum, and that kyarn takes
/// no further above it than one container. Every application that has less lost just what was preempted.
fn kyarn_meets_a_parents_minimum(moment: &Moment) -> bool {
    let is_owed = |job: &Job| {
        let size = job.spec.worker.pair();
        let has_timeout = moment
            .inherited(job.leaf, |queue| queue.min_share_preemption_timeout)
            .is_some();
        has_timeout
            && lineage(job.leaf)
                .skip(1)
                .filter(|path| *path != ROOT)
                .any(|path| {
                    let minimum = moment.minimum(path);
                    let (yarn, kyarn) = (
                        moment.queue_usage(path, Yarn),
                        moment.queue_usage(path, Kyarn),
                    );
                    (0..2).all(|r| yarn[r] < minimum[r] && kyarn[r] < minimum[r] + size[r])
                })
    };
    moment.differing().all(|job| {
        if job.has_more_in(Kyarn) {
            is_owed(&job)
        } else {
            job.yarn.containers - job.kyarn.containers <= moment.evictions(&job, Kyarn)
        }
    })
}

/// YARN killed more in a queue than kyarn did, and left it or a queue above it under its share or its minimum.
fn yarn_took_from_a_queue_that_is_due_it(moment: &Moment) -> bool {
    let is_short = |path: &str| {
        let (held, minimum) = (moment.queue_usage(path, Yarn), moment.minimum(path));
        held != moment.queue_usage(path, Kyarn)
            && (fill(held, moment.share(path), moment.parent_policy(path)) < 1.0
                || (0..2).all(|r| held[r] < minimum[r]))
    };
    let mut victims = moment
        .jobs()
        .filter(|job| job.has_more_in(Kyarn) && moment.evictions(job, Yarn) > 0);
    victims.any(|job| lineage(job.leaf).filter(|path| *path != ROOT).any(is_short))
}

/// kyarn took from an application that YARN spares, since it would end below its own share.
fn kyarn_took_from_an_application_below_its_share(moment: &Moment) -> bool {
    let mut victims = moment
        .jobs()
        .filter(|job| job.has_more_in(Yarn) && moment.evictions(job, Kyarn) > 0);
    victims.any(|job| app_fill(moment, &job, Kyarn) < 1.0)
}

/// The applications to which YARN, preempting more than kyarn, gave more.
fn served_by_yarn_alone<'a>(moment: &'a Moment) -> impl Iterator<Item = Job<'a>> {
    moment
        .gainers(Yarn)
        .filter(|_| moment.all_evictions(Yarn) > moment.all_evictions(Kyarn))
}

/// What the application has in kyarn leaves it no claim.
fn yarn_took_more_than_the_claim(moment: &Moment) -> bool {
    served_by_yarn_alone(moment).any(|job| shortfalls(moment, &job, Kyarn).next().is_none())
}

/// The application has a claim in kyarn, but its leaf or a queue above that is not below its share.
fn yarn_took_for_a_queue_that_has_its_share(moment: &Moment) -> bool {
    let is_full = |path| {
        fill(
            moment.queue_usage(path, Kyarn),
            moment.share(path),
            moment.parent_policy(path),
        ) >= 1.0
    };
    served_by_yarn_alone(moment)
        .any(|job| lineage(job.leaf).filter(|path| *path != ROOT).any(is_full))
}

/// An application that a limit held back until this stage has less in kyarn.
fn room_went_before_the_woken_had_pods(moment: &Moment) -> bool {
    let was_held = |job: &Job| {
        moment
            .earlier
            .is_some_and(|earlier| earlier.apps[job.index].state == State::Held)
    };
    moment.gainers(Yarn).any(|job| was_held(&job))
}

/// An application that began in this stage got its whole first burst in kyarn, and more in YARN.
fn room_went_between_bursts(moment: &Moment) -> bool {
    moment
        .gainers(Yarn)
        .any(|job| moment.containers_before(&job) == 0 && job.kyarn.containers >= FIRST_BURST)
}

fn kyarn_holds_room_for_a_larger_pod(moment: &Moment) -> bool {
    moment
        .jobs()
        .any(|job| job.has_more_in(Yarn) && job.kyarn.waits_for == Some(WaitReason::RoomReserved))
}
