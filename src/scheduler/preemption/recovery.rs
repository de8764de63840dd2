//! Rebuilds nominations after a restart, from the warnings on their victims.

use std::collections::BTreeMap;

use super::nomination::{NominatedPod, Nomination};
use super::search::emptying_node;
use super::victim::{Candidate, VictimFilter, Victims};
use crate::scheduler::model::{AppId, Cause, Clock, NodeId, PodId, Role};
use crate::scheduler::placement::{CycleState, gang};
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::state::ClusterState;

/// Nominates the preemptor to its node if it is not yet, and gives it the victim that `pod` leads.
pub fn restore_victim(
    nominations: &mut Vec<Nomination>,
    state: &mut ClusterState,
    clock: &Clock,
    filter: &VictimFilter,
    (pod, cause): (PodId, Cause),
    (preemptor, node): (PodId, NodeId),
) {
    let mut trial = state.begin();
    if trial.pod(preemptor).is_waiting() {
        trial.nominate(preemptor, node);
        let pods = smallvec::smallvec![NominatedPod {
            id: preemptor,
            node,
            victims: Victims::default(),
        }];
        nominations.push(Nomination { pods });
    }
    let mut nominated = nominations
        .iter_mut()
        .rev()
        .flat_map(|nomination| &mut nomination.pods);
    if let Some(nominated) = nominated.find(|nominated| nominated.id == preemptor)
        && let Some(candidate) = Candidate::led_by(&trial, pod, trial.node(node).spec.partition)
        && let Some(victim) = filter.admit(&trial, clock, candidate, cause)
    {
        nominated.victims.push(&mut trial, victim);
    }
    trial.commit();
}

/// Victims name only the pods that they make room for. So the rest of each gang is given room that
/// is free or emptying, and the gang's nominations become one again.
pub fn restore_gangs(
    restored: Vec<Nomination>,
    state: &mut ClusterState,
    cx: PassContext<'_>,
) -> Vec<Nomination> {
    let mut nominations = Vec::new();
    let mut gangs = BTreeMap::<_, Vec<_>>::new();
    let mut trial = state.begin();
    // Which gangs are due shows only while none of their pods is nominated.
    let mut withdrawn = trial.begin();
    for nomination in &restored {
        nomination.withdraw(&mut withdrawn);
    }
    for nomination in restored {
        let first = nomination
            .pods
            .first()
            .map(|pod| &withdrawn.pod(pod.id).spec);
        let Some((app, spec)) = first.and_then(|spec| Some((spec.app?, spec))) else {
            continue;
        };
        match gang::roles_due(&withdrawn, cx.policy, app, spec.shape.partition, spec.role) {
            roles if matches!(roles[..], [(_, 1)]) => nominations.push(nomination),
            roles => gangs
                .entry((app, roles))
                .or_default()
                .extend(nomination.pods),
        }
    }
    drop(withdrawn);

    for ((app, roles), mut pods) in gangs {
        for (role, _) in roles {
            while trial.app(app).gang_shortfall(role) > 0
                && let Some(pod) = room_for_next(&mut trial, cx, app, role)
            {
                trial.nominate(pod.id, pod.node);
                pods.push(pod);
            }
        }
        nominations.push(Nomination { pods: pods.into() });
    }
    trial.commit();
    nominations
}

fn room_for_next(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    app: AppId,
    role: Role,
) -> Option<NominatedPod> {
    let (partition, ask) = state.app(app).asks().find(|(_, ask)| ask.role == role)?;
    let id = state.app_in(app, partition).first_pod(ask)?;
    let mut cycle = CycleState::new(state, cx, PendingPod::new(state, app, id));
    Some(NominatedPod {
        id,
        node: emptying_node(state, &mut cycle, &[])?,
        victims: Victims::default(),
    })
}
