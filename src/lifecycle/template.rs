//! Makes a pod from a template.

use std::rc::Rc;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{
    Container, EnvVar, Pod, PodSpec, PodTemplateSpec, ResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{Resource, ResourceExt};

use super::facts::{Identity, PodFacts};
use crate::api::labels::{self, MASTER_ROLE};
use crate::api::{
    Amount, Application, ApplicationStatus, Labels, MEMORY, Quantity, Template, limits, name_digest,
};
use crate::cluster::PodDraft;
use crate::index::confinement::Confinement;
use crate::time::Time;

/// A run of a task always gets one name, so that to create its pod twice is to create it once. The scheme must never
/// change: the names are stored.
pub fn pod_name(application: &Application, role: &str, identity: Identity) -> String {
    let Identity {
        attempt,
        index,
        run,
        ..
    } = identity;
    let mut digest = name_digest(&format!("{}/{role}", application.uid().unwrap_or_default()));
    digest.truncate(6);
    let suffix = match role {
        MASTER_ROLE => format!("-{digest}-{attempt}"),
        _ => format!("-{digest}-{attempt}-{index}-{run}"),
    };
    // A pod's name is its host name, and that is one DNS label.
    let stem = format!("{}-{role}", application.name_any()).replace('.', "-");
    let stem: String = stem
        .chars()
        .take(limits::NAME_LENGTH.saturating_sub(suffix.len()))
        .collect();
    format!("{}{suffix}", stem.trim_end_matches('-'))
}

/// All that the pods of one role are made from.
pub struct PodBuilder<'a> {
    pub application: &'a Application,
    pub status: &'a ApplicationStatus,
    pub role: &'a str,
    pub template: &'a Template,
    pub part: Part<'a>,
    pub confinement: &'a dyn Fn(&PodTemplateSpec, bool) -> Confinement,
}

pub enum Part<'a> {
    Master {
        avoid_until: Time,
        /// A node that is not to blame, and is yet its last choice.
        last_choice: Option<&'a str>,
    },
    Worker {
        count: u32,
        master: Option<&'a PodFacts>,
        failed_on: &'a [Rc<str>],
    },
}

impl PodBuilder<'_> {
    pub fn draft(&self, name: &str, identity: Identity) -> PodDraft {
        const BYTES_PER_VARIABLE: usize = 64;
        let factor = self.application.spec.memory_growth_factor.unwrap_or(1.0);
        let growth = factor.powf(f64::from(identity.memory_kills));
        let (metadata, variables) = (self.metadata(name, identity), self.variables(identity));
        let (template, size) = (self.template.clone(), self.template.size());
        let confinement = (self.confinement)(template.outline(), self.role == MASTER_ROLE);
        PodDraft {
            namespace: self.application.namespace().unwrap_or_default(),
            bytes: size.bytes + size.all_containers() * variables.len() * BYTES_PER_VARIABLE,
            make: Arc::new(move || {
                let pod = pod(template.decode(), metadata.clone(), &variables, growth);
                confined(pod, confinement.clone())
            }),
        }
    }

    /// Without the template's labels and annotations.
    fn metadata(&self, name: &str, identity: Identity) -> ObjectMeta {
        let (mut labels, mut annotations) = (Labels::new(), Labels::new());
        labels.insert(labels::APPLICATION.into(), self.application.name_any());
        labels.insert(labels::ROLE.into(), self.role.into());
        labels.insert(labels::ATTEMPT.into(), identity.attempt.to_string());
        let mut annotate = |key: &str, value: String| annotations.insert(key.into(), value);
        annotate(labels::TRY, identity.run.to_string());
        match self.part {
            Part::Master { last_choice, .. } if self.status.avoided_nodes.is_empty() => {
                if let Some(node) = last_choice {
                    annotate(labels::AVOID_NODES, node.into());
                    annotate(labels::AVOID_UNTIL, Time::default().to_string());
                }
            }
            Part::Master { avoid_until, .. } => {
                annotate(labels::AVOID_NODES, self.status.avoided_nodes.join(","));
                annotate(labels::AVOID_UNTIL, avoid_until.to_string());
            }
            Part::Worker { failed_on, .. } => {
                // A broken node is always the emptiest, so it would get every retry. A task never waits for another.
                if identity.failures > 0 && !failed_on.is_empty() {
                    annotate(labels::AVOID_NODES, failed_on.join(","));
                    annotate(labels::AVOID_UNTIL, Time::default().to_string());
                }
                let group = self.application.spec.group(self.role);
                let topology = group.and_then(|it| it.topology.as_ref());
                if let Some(json) = topology.and_then(|it| serde_json::to_string(it).ok()) {
                    annotate(labels::TOPOLOGY, json);
                }
                annotate(labels::INDEX, identity.index.to_string());
                let history = [
                    (labels::FAILURES, identity.failures),
                    (labels::MEMORY_KILLS, identity.memory_kills),
                ];
                for (key, count) in history.into_iter().filter(|(_, count)| *count > 0) {
                    annotate(key, count.to_string());
                }
            }
        }
        ObjectMeta {
            name: Some(name.into()),
            namespace: self.application.namespace(),
            labels: Some(labels),
            annotations: Some(annotations),
            owner_references: self
                .application
                .controller_owner_ref(&())
                .map(|owner| vec![owner]),
            ..ObjectMeta::default()
        }
    }

    fn variables(&self, identity: Identity) -> Vec<EnvVar> {
        let mut variables = vec![
            ("APPLICATION", Some(self.application.name_any())),
            ("APPLICATION_ID", self.status.application_id.clone()),
            ("NAMESPACE", self.application.namespace()),
            ("QUEUE", self.status.queue.clone()),
            ("USER", self.application.spec.user.clone()),
            ("ROLE", Some(self.role.into())),
            ("ATTEMPT", Some(identity.attempt.to_string())),
            ("TRY", Some(identity.run.to_string())),
        ];
        if let Part::Worker { count, master, .. } = self.part {
            variables.extend([
                ("INDEX", Some(identity.index.to_string())),
                ("COUNT", Some(count.to_string())),
                ("MASTER_POD", master.map(|master| master.name.to_string())),
                (
                    "MASTER_IP",
                    master
                        .and_then(|master| master.address.as_deref())
                        .map(String::from),
                ),
            ]);
        }
        // The kubelet expands $(NAME) in a value.
        let variable = |name, value: String| EnvVar {
            name: format!("KYARN_{name}"),
            value: Some(value.replace('$', "$$")),
            value_from: None,
        };
        variables
            .into_iter()
            .filter_map(|(name, value)| Some(variable(name, value?)))
            .collect()
    }
}

fn pod(
    template: PodTemplateSpec,
    mut metadata: ObjectMeta,
    variables: &[EnvVar],
    growth: f64,
) -> Pod {
    let stated = template.metadata.unwrap_or_default();
    metadata
        .labels
        .get_or_insert_default()
        .extend(permitted(stated.labels));
    metadata
        .annotations
        .get_or_insert_default()
        .extend(permitted(stated.annotations));
    let mut spec = PodSpec {
        scheduler_name: Some(labels::SCHEDULER_NAME.into()),
        restart_policy: Some("Never".into()),
        node_name: None,
        ephemeral_containers: None,
        ..template.spec.unwrap_or_default()
    };
    grow_memory(spec.resources.as_mut(), growth);
    for container in spec
        .containers
        .iter_mut()
        .chain(spec.init_containers.iter_mut().flatten())
    {
        grow_memory(container.resources.as_mut(), growth);
        prepend(variables, container);
    }
    Pod {
        metadata,
        spec: Some(spec),
        status: None,
    }
}

fn confined(mut pod: Pod, confinement: Confinement) -> Pod {
    let added = confinement.add_to(pod.spec.get_or_insert_default());
    if !added.is_empty() {
        let mark = serde_json::to_string(&added).unwrap_or_default();
        pod.annotations_mut()
            .insert(labels::CONFINEMENT.into(), mark);
    }
    pod
}

/// kyarn may state any user on a pod and the template's author may not, so of kyarn's keys only those about nodes pass.
fn permitted(stated: Option<Labels>) -> Labels {
    let mut permitted = stated.unwrap_or_default();
    let own = [labels::PARTITION, labels::TOPOLOGY];
    permitted.retain(|key, _| !key.starts_with(labels::PREFIX) || own.contains(&key.as_str()));
    permitted
}

/// Ours go first, so that the template's variables can refer to them.
fn prepend(variables: &[EnvVar], container: &mut Container) {
    let own = container.env.take().into_iter().flatten();
    let own = own.filter(|own| variables.iter().all(|variable| variable.name != own.name));
    container.env = Some(variables.iter().cloned().chain(own).collect());
}

fn grow_memory(resources: Option<&mut ResourceRequirements>, growth: f64) {
    const MEBIBYTE: f64 = 1_048_576.0;
    let (Some(resources), true) = (resources, growth > 1.0) else {
        return;
    };
    let amounts = [&mut resources.requests, &mut resources.limits];
    for text in amounts
        .into_iter()
        .filter_map(|amounts| amounts.as_mut()?.get_mut(MEMORY))
    {
        if let Ok(quantity) = text.0.parse::<Quantity>() {
            let bytes = (quantity.amount(MEMORY) as f64 * growth / MEBIBYTE).ceil() * MEBIBYTE;
            text.0 = Quantity::of(MEMORY, Amount::from(bytes as i64)).to_string();
        }
    }
}
