//! Picks what waiting pods count for, where their claims leave a choice: of alternatives, of how many devices `All`
//! comes to, and of which pod of a gang counts for a claim that they share.

use std::iter::repeat_n;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scheduler_handle::SchedulerHandle;
use crate::scheduler::{Phase, PodId, Prospect};

/// One way in which a pod could count, and whether it could then start at once.
#[derive(Clone, Copy)]
struct Pick {
    option: usize,
    fits: bool,
}

/// Returns the pods whose requests may have changed.
pub fn pick_variants(scheduler: &mut SchedulerHandle) -> Vec<PodId> {
    let mut paid = FxHashSet::default();
    let groups = like_pods(scheduler);
    for pods in &groups {
        let (first, app) = (pods[0], scheduler.pod(pods[0]).app);
        let gang = scheduler.gang_shortfall(first);
        let shares = gang > 0 && !scheduler.devices().shared_claims(first).is_empty();
        let picks = if shares {
            picks_for(first, 1, 1, scheduler).repeat(pods.len())
        } else {
            picks_for(first, pods.len(), gang.clamp(1, pods.len()), scheduler)
        };
        for (id, Pick { option, fits }) in pods.iter().zip(picks) {
            let mut claims = scheduler.devices().shared_claims(*id);
            claims.retain(|claim| shares && !paid.insert((app, claim.clone())));
            scheduler.devices_mut().pick(*id, option, &claims, fits);
        }
    }
    groups.concat()
}

/// The waiting pods that have a choice, in the order of their arrival, with those that are alike together.
fn like_pods(scheduler: &SchedulerHandle) -> Vec<Vec<PodId>> {
    let flexible = scheduler.devices().flexible();
    let mut waiting: Vec<_> = flexible
        .filter(|id| scheduler.pod(*id).phase == Phase::Waiting)
        .collect();
    waiting.sort_by_key(|id| scheduler.pod(*id).position);
    let (mut groups, mut positions) = (Vec::<Vec<PodId>>::new(), FxHashMap::default());
    for id in waiting {
        let (pod, claims) = (scheduler.pod(id), scheduler.devices().likeness(id));
        let likeness = (pod.app, pod.role, &pod.shape.rules, claims);
        let position = *positions.entry(likeness).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(id);
    }
    groups
}

/// A pick for each of `pods` like `first`, of which `together` must start at once. They get the best options that have
/// room now. Those that find none wait, reserve and preempt for the best that could ever run.
fn picks_for(
    first: PodId,
    pods: usize,
    together: usize,
    scheduler: &mut SchedulerHandle,
) -> Vec<Pick> {
    let mut prospects: Vec<Prospect> = Vec::new();
    for option in 0..scheduler.devices().options(first) {
        scheduler.devices_mut().pick(first, option, &[], true);
        let requests = scheduler.devices().requests(first).unwrap_or_default();
        prospects.push(scheduler.prospect(first, requests, pods));
        if prospects[option].now >= pods {
            break;
        }
    }
    let fitting = |(option, prospect): (usize, &Prospect)| {
        repeat_n(Pick { option, fits: true }, prospect.now)
    };
    let options = || prospects.iter().enumerate();
    // A gang is of one kind where it can be, since the options may compete for the same room.
    let whole = options().filter(|(_, prospect)| prospect.now >= together);
    let mut picks: Vec<_> = whole.flat_map(fitting).collect();
    if picks.is_empty() && prospects.iter().map(|it| it.now).sum::<usize>() >= together {
        picks.extend(options().flat_map(fitting));
    }
    let could_hold = |least| prospects.iter().position(|it| it.ever >= least);
    let option = could_hold(together).or_else(|| could_hold(1)).unwrap_or(0);
    let fits = false;
    picks.resize(pods, Pick { option, fits });
    picks
}
