//! What keeps a pod with claims off every node.

use super::claim::ClaimKey;
use super::extended;
use super::spec::{Ask, MOST_CHOICES, Spec, combinations};
use super::state::Devices;
use super::user::User;
use crate::api::{WaitReason, Waiting};
use crate::scheduler::PodId;

const SURVEYS_KEPT: usize = 4096;

fn unready(message: String) -> Waiting {
    Waiting::new(WaitReason::DevicesNotReady, message)
}

fn refused(what: String) -> Waiting {
    let message = format!("kyarn does not evaluate {what}");
    Waiting::new(WaitReason::UnsupportedConstraint, message)
        .with_remedy("do without it, or leave the pod to another scheduler")
}

impl Devices {
    pub fn obstacle(&self, id: PodId) -> Option<Waiting> {
        let user = self.users.get(&id).filter(|user| user.waits())?;
        if let Some(template) = &user.pod.awaited_template {
            let key = (user.pod.object.namespace.clone(), template.clone());
            return Some(unready(if self.templates.contains_key(&key) {
                format!("its ResourceClaim has yet to be made from the template {template}")
            } else {
                format!("the ResourceClaimTemplate {template} does not exist")
            }));
        }
        let mut claims = user.pod.claims.iter();
        claims
            .find_map(|(key, is_made)| self.claim_obstacle(user, key, *is_made))
            .or_else(|| self.too_many_choices(user))
            .or_else(|| self.extended_obstacle(user))
    }

    fn claim_obstacle(&self, user: &User, key: &ClaimKey, is_made: bool) -> Option<Waiting> {
        let (name, uid) = (&key.1, &user.pod.object.uid);
        let fault = match self.claims.get(key).and_then(|it| it.shown.as_ref()) {
            None => "does not exist",
            Some(claim) if claim.deleting => "is being deleted",
            Some(claim) if is_made && claim.owner.as_ref() != Some(uid) => {
                "was not made for this pod"
            }
            Some(claim) if claim.is_reserved_for(uid) => {
                "is being released, after a binding that did not come about"
            }
            Some(claim) if claim.allocation.is_some() => return None,
            Some(claim) => {
                return match &claim.spec.refused {
                    Some(what) => Some(refused(format!("{what}, in the ResourceClaim {name}"))),
                    None => self.survey(&claim.spec),
                };
            }
        };
        Some(unready(format!("the ResourceClaim {name} {fault}")))
    }

    fn too_many_choices(&self, user: &User) -> Option<Waiting> {
        let claims = user.standing.terms.iter();
        let claims = claims.filter_map(|it| self.claims.get(&it.claim)?.shown.as_ref());
        (combinations(claims.map(|claim| claim.spec.choices())) > MOST_CHOICES).then(|| {
            refused(format!(
                "firstAvailable lists that combine in more than {MOST_CHOICES} ways"
            ))
        })
    }

    fn extended_obstacle(&self, user: &User) -> Option<Waiting> {
        let key = user.pod.extended_claim.as_ref()?;
        if self.claims.get(key)?.shown.is_some() {
            return Some(unready(format!(
                "the ResourceClaim {} is being removed, after a binding that did not come about",
                key.1
            )));
        }
        let class_of = |resource| {
            let class = self.inventory.class_behind(resource);
            class.filter(|_| !self.plugins.values().any(|it| it.contains(resource)))
        };
        self.survey(&extended::plan(&user.pod.extended, class_of)?.0)
    }

    /// Why no node could satisfy a spec, where a count of the nodes would not tell.
    fn survey(&self, spec: &Spec) -> Option<Waiting> {
        let mut surveys = self.surveys.borrow_mut();
        if surveys.len() >= SURVEYS_KEPT {
            surveys.clear();
        }
        let found = surveys.entry(spec.digest).or_insert_with(|| {
            let mut requests = spec.requests.iter();
            (spec.asks().find_map(|ask| self.class_obstacle(&ask.class)))
                .or_else(|| requests.find_map(|asks| self.survey_request(asks)))
        });
        found.clone()
    }

    fn class_obstacle(&self, name: &str) -> Option<Waiting> {
        let Some(class) = self.inventory.class(name) else {
            return Some(unready(format!("the DeviceClass {name} does not exist")));
        };
        let what = class.selectors.iter().find_map(|it| it.refusal())?;
        Some(refused(format!(
            "a selector with {what}, in the DeviceClass {name}"
        )))
    }

    fn survey_request(&self, asks: &[Ask]) -> Option<Waiting> {
        let (mut refusal, mut error) = (None, None);
        for ask in asks {
            for device in self.inventory.all() {
                match (self.inventory.judge(ask, device), device.refused) {
                    (Ok(true), None) => return None,
                    (Ok(true), Some(field)) => refusal = refusal.or(Some((ask, field))),
                    (Ok(false), _) => {}
                    (Err(why), _) => error = error.or(Some((ask, device, why))),
                }
            }
        }
        if let Some((Ask { class, .. }, field)) = refusal {
            return Some(refused(format!(
                "{field}, which the suitable devices of the class {class} have"
            )));
        }
        let (Ask { name, .. }, device, why) = error?;
        let (driver, pool, device) = &*device.id;
        let message = format!(
            "no device suits the request {name}, and a selector fails on {driver}/{pool}/{device}: {why}"
        );
        Some(
            unready(message).with_remedy("correct the selector, or guard the attribute with has()"),
        )
    }
}
