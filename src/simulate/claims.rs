//! The claim controller: it makes pods their ResourceClaims from templates, and releases the claims of pods that are over.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::{Pod, PodResourceClaim, PodResourceClaimStatus};
use k8s_openapi::api::resource::v1::ResourceClaim;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::{Resource, ResourceExt};

use super::pods;
use super::store::{Change, Key, Store};
use crate::api::name_digest;
use crate::cluster::{Kind, Object};
use crate::time::Time;

const FINALIZER: &str = "resource.kubernetes.io/delete-protection";

#[derive(Default)]
pub struct ClaimController {
    /// Pods that name a template which does not exist.
    lacking_template: BTreeSet<Key>,
    /// The claims that each pod has had a part in.
    claims_of: BTreeMap<Key, BTreeSet<Key>>,
}

impl ClaimController {
    pub fn observe(&mut self, change: &Change, store: &mut Store, now: Time) {
        match &*change.object {
            Object::Pod(pod) if change.deleted || pods::has_ended(pod) => {
                let claims = self.claims_of.remove(&Key::of(&change.object));
                for claim in claims.into_iter().flatten() {
                    self.tend(&claim, store);
                }
            }
            Object::Pod(pod) if stated_claims(pod).next().is_some() => {
                self.make_claims(Key::of(&change.object), store, now)
            }
            Object::ResourceClaimTemplate(_) => {
                for pod in std::mem::take(&mut self.lacking_template) {
                    self.make_claims(pod, store, now);
                }
            }
            Object::ResourceClaim(_) => self.tend(&Key::of(&change.object), store),
            _ => {}
        }
    }

    fn make_claims(&mut self, key: Key, store: &mut Store, now: Time) {
        let Some(pod) = store.pod(&key).filter(|pod| !pods::has_ended(pod)) else {
            return;
        };
        let statuses = pod.status.iter().flat_map(|it| &it.resource_claim_statuses);
        let made: Vec<_> = statuses.flatten().map(|it| &it.name).collect();
        let mut new = Vec::new();
        for stated in stated_claims(pod).filter(|it| !made.contains(&&it.name)) {
            let Some(template) = &stated.resource_claim_template_name else {
                continue;
            };
            let template = Key::new(Kind::ResourceClaimTemplate, &key.namespace, template);
            let Some(Object::ResourceClaimTemplate(template)) = store.get(&template) else {
                self.lacking_template.insert(key.clone());
                continue;
            };
            let digest = name_digest(&pod.uid().unwrap_or_default());
            let claim = ResourceClaim {
                metadata: ObjectMeta {
                    namespace: Some(key.namespace.clone()),
                    name: Some(format!("{}-{}-{digest}", key.name, stated.name)),
                    owner_references: pod.controller_owner_ref(&()).map(|it| vec![it]),
                    ..ObjectMeta::default()
                },
                spec: template.spec.as_ref().and_then(|it| it.spec.clone()),
                status: None,
            };
            new.push((stated.name.clone(), claim));
        }
        for (name, claim) in new {
            let status = PodResourceClaimStatus {
                name,
                resource_claim_name: Some(store.insert(claim.into(), now).name),
            };
            store.update_pod(&key, |pod| {
                let statuses = &mut pod.status.get_or_insert_default().resource_claim_statuses;
                statuses.get_or_insert_default().push(status);
            });
        }
    }

    /// Takes the pods that are over off a claim. It is deallocated with the last, and goes with its owner.
    fn tend(&mut self, key: &Key, store: &mut Store) {
        let Some(Object::ResourceClaim(claim)) = store.get(key) else {
            return;
        };
        let mut is_live = |name: &str, uid: &String| {
            let pod = Key::new(Kind::Pod, &key.namespace, name);
            let is_live = (store.pod(&pod))
                .is_some_and(|it| it.metadata.uid.as_ref() == Some(uid) && !pods::has_ended(it));
            if is_live {
                self.claims_of.entry(pod).or_default().insert(key.clone());
            }
            is_live
        };
        let is_over = |it: &OwnerReference| it.kind == "Pod" && !is_live(&it.name, &it.uid);
        if claim.owner_references().iter().any(is_over) {
            store.remove(key);
            return;
        }
        let before = claim.status.clone().unwrap_or_default();
        let mut status = before.clone();
        if let Some(reserved) = &mut status.reserved_for {
            reserved.retain(|it| it.resource != "pods" || is_live(&it.name, &it.uid));
        }
        if status == before {
            return;
        }
        if status.reserved_for.as_ref().is_some_and(Vec::is_empty)
            && claim.finalizers().iter().any(|it| it == FINALIZER)
        {
            status = Default::default();
        }
        store.update(key, |stored| {
            if let Object::ResourceClaim(claim) = stored {
                claim.status = Some(status);
            }
            true
        });
    }
}

fn stated_claims(pod: &Pod) -> impl Iterator<Item = &PodResourceClaim> {
    pod.spec.iter().flat_map(|it| &it.resource_claims).flatten()
}
