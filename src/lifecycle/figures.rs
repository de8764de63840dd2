//! The numbers in a status: what is held and for how long, how the pods ended, and who is being preempted.

use std::collections::BTreeSet;

use super::ending::Cause;
use super::history::keep_latest;
use super::pods::{Pods, TrackedPod};
use super::text::clip;
use crate::api::{Amounts, ApplicationStatus, CPU, PreemptedPod, WorkerStatus, limits};
use crate::time::Time;

/// The entry of a role. Pods that others make can name any number of roles, and only the first few are shown.
pub fn role_status<'a>(
    status: &'a mut ApplicationStatus,
    role: &str,
) -> Option<&'a mut WorkerStatus> {
    let workers = &mut status.workers;
    if workers.iter().all(|known| known.name != role) && workers.len() < 2 * limits::WORKER_GROUPS {
        workers.push(WorkerStatus {
            name: role.into(),
            ..WorkerStatus::default()
        });
    }
    workers.iter_mut().find(|known| known.name == role)
}

/// The time that resource-seconds are counted up to also tells a restart which ends have been counted.
pub fn count_ending(status: &mut ApplicationStatus, pod: &TrackedPod, cause: Cause, now: Time) {
    accrue_until(status, now);
    let add = |total: &mut u32, happened: bool| *total = total.saturating_add(u32::from(happened));
    add(&mut status.preempted_pods, cause == Cause::Preempted);
    if let Some(role) = (!pod.is_master())
        .then(|| role_status(status, &pod.member.role))
        .flatten()
    {
        add(&mut role.succeeded, cause == Cause::Success);
        add(&mut role.failed, cause.counts());
    }
}

/// Shows a pod's warning, its eviction, or that nothing came of the warning.
pub fn note_preemption(status: &mut ApplicationStatus, pod: &TrackedPod) {
    let evicted = pod
        .ending
        .as_ref()
        .map_or(pod.is_leaving(), |ending| ending.cause == Cause::Preempted);
    let notice = if evicted || pod.is_live() {
        pod.facts.notice.as_ref()
    } else {
        None
    };
    let list = &mut status.preemptions;
    let Some(notice) = notice else {
        return list.retain(|known| known.evicted || known.pod != *pod.facts.name);
    };
    let entry = PreemptedPod {
        pod: pod.facts.name.to_string(),
        evict_time: notice.evict_at,
        evicted,
        message: clip(&notice.explanation),
    };
    list.retain(|known| known.pod != entry.pod);
    list.push(entry);
    list.sort_by(|a, b| (a.evict_time, &a.pod).cmp(&(b.evict_time, &b.pod)));
    keep_latest(list, limits::PREEMPTIONS_KEPT);
}

/// Brings the totals up to the pods as they are. Nothing changes, not even a time, unless they have.
pub fn measure(status: &mut ApplicationStatus, pods: &Pods, now: Time) {
    let running = running_pods(status, pods);
    if status.allocated != pods.counts().allocated || status.running_pods != running {
        accrue_until(status, now);
        stamp(status, pods, now);
    }
}

/// An end with no running pods says that the totals are final, so it counts a pod whose binding is under way.
fn running_pods(status: &ApplicationStatus, pods: &Pods) -> u32 {
    let counts = pods.counts();
    match status.state.is_final() {
        true => counts.bound + counts.binding,
        false => counts.bound,
    }
}

fn accrue_until(status: &mut ApplicationStatus, now: Time) {
    if let Some(since) = status
        .resource_seconds_at
        .replace(now)
        .filter(|since| *since < now)
    {
        accrue(status, &status.allocated.clone(), since, now);
    }
}

/// Accounts for the time since the status was stored, as far as the pods that are left tell it.
pub fn catch_up(status: &mut ApplicationStatus, pods: &Pods, now: Time) {
    let names: BTreeSet<&str> = pods.all().map(|pod| &*pod.facts.name).collect();
    let is_missing =
        |warned: &PreemptedPod| !warned.evicted && !names.contains(warned.pod.as_str());
    status
        .preemptions
        .retain(|warned| !is_missing(warned) || warned.evict_time <= now);
    for warned in status
        .preemptions
        .iter_mut()
        .filter(|warned| is_missing(warned))
    {
        warned.evicted = true;
        status.preempted_pods = status.preempted_pods.saturating_add(1);
    }

    let since = status.resource_seconds_at.unwrap_or_default();
    let ended_since = |pod: &TrackedPod| {
        pod.ending
            .as_ref()
            .and_then(|ending| ending.at)
            .is_some_and(|at| at > since)
    };
    let holders = || {
        pods.all()
            .filter(|pod| pod.facts.node.is_some() && (pod.is_live() || ended_since(pod)))
    };
    let is_settled = status.state.is_final() && status.running_pods == 0;
    if !is_settled && holders().any(|pod| !pod.is_live())
        || status.allocated != pods.counts().allocated
    {
        // Sums are rounded as they grow, so the order must not be left to chance.
        let mut holders: Vec<_> = holders().collect();
        holders.sort_by_key(|pod| &pod.facts.uid);
        for pod in holders {
            let from = pod.facts.bound_at.unwrap_or(pod.facts.created).max(since);
            accrue(
                status,
                &pod.member.requests,
                from,
                if pod.is_live() { now } else { pod.ended_at },
            );
        }
        stamp(status, pods, now);
    }
}

fn stamp(status: &mut ApplicationStatus, pods: &Pods, now: Time) {
    status.allocated = pods.counts().allocated.clone();
    status.running_pods = running_pods(status, pods);
    status.resource_seconds_at = Some(now);
}

fn accrue(status: &mut ApplicationStatus, held: &Amounts, from: Time, to: Time) {
    let seconds = to.since(from).as_secs_f64();
    if seconds <= 0.0 {
        return;
    }
    for (resource, amount) in &held.0 {
        let units = if resource == CPU {
            *amount as f64 / 1000.0
        } else {
            *amount as f64
        };
        let total = status.resource_seconds.entry(resource.clone()).or_default();
        *total = ((*total + units * seconds) * 1000.0).round() / 1000.0;
    }
}
