//! Rebuilds claims after a restart, from the warnings on their victims.

use std::collections::BTreeMap;

use super::claims::{Claim, Place, Warning};
use super::ledger::Plan;
use super::victims::Taken;
use super::{AppId, FilterPlugin, Phase, PodId, Role, Scheduler};

impl<N: FilterPlugin> Scheduler<N> {
    /// Takes over a warning from before a restart. The next pass reviews it like any other.
    pub fn restore_warning(&mut self, pod: PodId, warning: Warning) {
        self.warnings.insert(pod, warning);
        let Some((preemptor, node)) = warning.preemptor else {
            return;
        };
        let partition = self.nodes[node].spec.partition;
        let waits = self.pods[preemptor].spec.phase == Phase::Waiting
            && self.pods[preemptor].spec.shape.partition == partition;
        let Some(app) = self.app_of(preemptor).filter(|_| waits) else {
            return;
        };
        self.backdate_clocks(app, partition);
        if self.pods[preemptor].is_waiting() {
            self.set_plan(preemptor, Plan::Promised(node));
            self.claims.push(Claim {
                places: vec![Place {
                    pod: preemptor,
                    node,
                    taken: Taken::new(),
                }],
            });
        }
        self.paid_for
            .extend((!self.pods[pod].is_staying()).then_some(preemptor));
        if let Some(victim) = self.victim(pod, partition) {
            self.mark(&victim, Plan::Victim);
            let place = self
                .claims
                .iter_mut()
                .rev()
                .flat_map(|claim| &mut claim.places)
                .find(|place| place.pod == preemptor);
            place
                .into_iter()
                .for_each(|place| place.taken.push((victim.clone(), warning.cause)));
        }
    }

    /// After the last [`Scheduler::restore_warning`]. Victims name only the pods that they make room for, so the rest
    /// of each gang is given room that is free or emptying, and its claims become one again.
    pub fn restore_gangs(&mut self) {
        let mut claims: Vec<Claim> = Vec::new();
        let mut gangs = BTreeMap::new();
        for claim in std::mem::take(&mut self.claims) {
            let pod = claim.places.first().map(|place| &self.pods[place.pod].spec);
            match pod.and_then(|pod| Some((pod.app?, pod.role))) {
                Some(gang) if self.apps[gang.0].gang_size(gang.1) > 1 => {
                    gangs.entry(gang).or_insert_with(Vec::new).push(claim)
                }
                _ => claims.push(claim),
            }
        }
        for ((app, role), parts) in gangs {
            if self.apps[app].gang_shortfall(role) + parts.len() as i128 <= 1 {
                claims.extend(parts);
                continue;
            }
            let mut places: Vec<_> = parts.into_iter().flat_map(|part| part.places).collect();
            while self.apps[app].gang_shortfall(role) > 0
                && let Some(place) = self.place_for_next(app, role)
            {
                self.set_plan(place.pod, Plan::Promised(place.node));
                places.push(place);
            }
            claims.push(Claim { places });
        }
        self.claims = claims;
    }

    fn place_for_next(&mut self, app: AppId, role: Role) -> Option<Place> {
        let mut asks = self.apps[app].parts.iter().flat_map(|part| &part.asks);
        let &(_, pod) = asks.find(|(ask, _)| ask.role == role)?.1.first()?;
        let mut seeker = self.seeker(self.applicant(app, pod));
        Some(Place {
            pod,
            node: self.emptying_node(&mut seeker)?,
            taken: Taken::new(),
        })
    }
}
