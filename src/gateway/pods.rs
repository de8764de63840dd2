//! The pods that masters and containers run in.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::{
    Container, EmptyDirVolumeSource, EnvVar, EnvVarSource, HostAlias, NodeSelector,
    NodeSelectorRequirement, NodeSelectorTerm, ObjectFieldSelector,
    PersistentVolumeClaimVolumeSource, Pod, PodSchedulingGate, PodSpec, PodTemplateSpec,
    PreferredSchedulingTerm, SecretKeySelector, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::Resource;

use super::args::Args;
use super::job::{Allocation, Confines, PodOrder};
use super::surroundings::Site;
use crate::api::{Amounts, Application, CONTAINER_ROLE, labels};
use crate::index::pod::requirements;
use crate::launcher::volume;
use crate::view::{App, ZONE};

/// The label by which the gateway finds its pods. It is not one of kyarn's own, which a template may not state.
pub const MARK: (&str, &str) = ("app.kubernetes.io/managed-by", "kyarn-gateway");
/// The keys of an application's Secret.
pub const LAUNCH_TOKEN: &str = "token";
pub const MASTER_CONTEXT: &str = "context";

const ROOT: (&str, &str) = ("yarn", "/yarn");
/// YARN gives a container a quarter of a second.
const GRACE_PERIOD: i64 = 2;

/// The administrator's template, with the launcher in it.
pub struct PodMaker {
    template: PodTemplateSpec,
    has_agents: bool,
}

impl PodMaker {
    pub fn new(args: &Args) -> Result<PodMaker> {
        let mut template = match &args.pod_template {
            Some(path) => {
                let read =
                    || Ok::<_, anyhow::Error>(serde_saphyr::from_slice(&std::fs::read(path)?)?);
                read()
                    .with_context(|| format!("cannot read the pod template {}", path.display()))?
            }
            None => PodTemplateSpec::default(),
        };
        let marks = template
            .metadata
            .get_or_insert_default()
            .labels
            .get_or_insert_default();
        marks.insert(MARK.0.into(), MARK.1.into());
        let spec = template.spec.get_or_insert_default();
        spec.automount_service_account_token = Some(false);
        spec.enable_service_links.get_or_insert(false);
        spec.termination_grace_period_seconds
            .get_or_insert(GRACE_PERIOD);
        let volumes = spec.volumes.get_or_insert_default();
        if volumes.iter().all(|volume| volume.name != ROOT.0) {
            volumes.push(Volume {
                name: ROOT.0.into(),
                empty_dir: Some(EmptyDirVolumeSource::default()),
                ..Volume::default()
            });
        }
        if args.agent_port.is_some() {
            volumes.push(Volume {
                name: volume::CLAIM.into(),
                persistent_volume_claim: Some(PersistentVolumeClaimVolumeSource {
                    claim_name: volume::CLAIM.into(),
                    read_only: None,
                }),
                ..Volume::default()
            });
        }
        let launcher = launcher(spec);
        launcher.image = args.image.clone().or(launcher.image.take());
        if launcher.image.is_none() {
            bail!("the pod template's first container has no image: give it one, or pass --image");
        }
        if launcher.name.is_empty() {
            launcher.name = "yarn".into();
        }
        (launcher.command, launcher.args) = (Some(vec!["kyarn".into(), "launch".into()]), None);
        let mounts = launcher.volume_mounts.get_or_insert_default();
        mounts.retain(|mount| mount.mount_path != ROOT.1);
        mounts.push(VolumeMount {
            name: ROOT.0.into(),
            mount_path: ROOT.1.into(),
            ..VolumeMount::default()
        });
        launcher.env.get_or_insert_default().extend([
            plain("KYARN_GATEWAY", args.address()),
            plain("KYARN_LAUNCH_ROOT", ROOT.1.into()),
            from_field("KYARN_POD", "metadata.name"),
            from_field("KYARN_POD_UID", "metadata.uid"),
            from_field("KYARN_POD_IP", "status.podIP"),
        ]);
        let proxy = args
            .web_proxy
            .clone()
            .map(|it| plain("KYARN_WEB_PROXY", it));
        launcher.env.get_or_insert_default().extend(proxy);
        Ok(PodMaker {
            template,
            has_agents: args.agent_port.is_some(),
        })
    }

    /// For a pod of the Application with this name, which is also that of its Secret, and this user.
    pub fn template(
        &self,
        (name, user): (&str, &str),
        size: &Amounts,
        confines: &Confines,
        preferred: &[Site],
    ) -> PodTemplateSpec {
        let mut template = self.template.clone();
        if !confines.partition.is_empty() {
            let annotations = &mut template.metadata.get_or_insert_default().annotations;
            let partition = confines.partition.clone();
            (annotations.get_or_insert_default()).insert(labels::PARTITION.into(), partition);
        }
        let spec = template.spec.get_or_insert_default();
        steer(spec, confines, preferred);
        let launcher = launcher(spec);
        if self.has_agents {
            let parts = [
                (volume::APP_MOUNT, volume::APPS, name),
                (volume::CACHE_MOUNT, volume::CACHES, &volume::digest(user)),
            ];
            let mounts = parts.map(|(mount, folder, own)| VolumeMount {
                name: volume::CLAIM.into(),
                mount_path: format!("{}/{mount}", ROOT.1),
                sub_path: Some(format!("{folder}/{own}")),
                ..VolumeMount::default()
            });
            launcher
                .volume_mounts
                .get_or_insert_default()
                .extend(mounts);
        }
        // The template may add what YARN does not ask for, such as disk.
        let (asked, stated) = (
            requirements(size),
            launcher.resources.get_or_insert_default(),
        );
        for (stated, asked) in [
            (&mut stated.requests, asked.requests),
            (&mut stated.limits, asked.limits),
        ] {
            stated
                .get_or_insert_default()
                .extend(asked.unwrap_or_default());
        }
        let token = SecretKeySelector {
            name: name.into(),
            key: LAUNCH_TOKEN.into(),
            optional: None,
        };
        let source = EnvVarSource {
            secret_key_ref: Some(token),
            ..EnvVarSource::default()
        };
        (launcher.env.get_or_insert_default()).push(sourced("KYARN_LAUNCH_TOKEN", source));
        template
    }

    pub fn container(&self, (attempt, number): (u32, u64), order: &PodOrder) -> Pod {
        let (app, owned_by) = (&order.app, (order.app.name.as_str(), order.app.user()));
        let template = self.template(owned_by, &order.size, &order.confines, &order.preferred);
        let (mut metadata, mut spec) = (
            template.metadata.unwrap_or_default(),
            template.spec.unwrap_or_default(),
        );
        metadata.name = Some(format!("{}-{attempt}-{number}", app.name));
        metadata.owner_references = Some(vec![owner(app)]);
        metadata.labels.get_or_insert_default().extend([
            (labels::APPLICATION.into(), app.name.clone()),
            (labels::ROLE.into(), CONTAINER_ROLE.into()),
            (labels::ATTEMPT.into(), attempt.to_string()),
        ]);
        let annotations = metadata.annotations.get_or_insert_default();
        annotations.insert(labels::CONTAINER.into(), number.to_string());
        annotations.extend(annotation(&order.allocation));
        spec.scheduler_name = Some(labels::SCHEDULER_NAME.into());
        (spec.restart_policy, spec.node_name) = (Some("Never".into()), None);
        if order.is_gated {
            let name = labels::SELECTORS_GATE.into();
            (spec.scheduling_gates.get_or_insert_default()).push(PodSchedulingGate { name });
        }
        // Spark's and Tez's masters tell their containers their host name.
        if let Some(master) = &order.master {
            spec.host_aliases.get_or_insert_default().push(HostAlias {
                ip: master.address.clone().unwrap_or_default(),
                hostnames: Some(vec![master.name.clone()]),
            });
        }
        Pod {
            metadata,
            spec: Some(spec),
            status: None,
        }
    }
}

pub fn annotation(allocation: &Allocation) -> BTreeMap<String, String> {
    // Only maps with keys that are not strings fail to encode.
    let json = serde_json::to_string(allocation).unwrap_or_default();
    [(labels::ALLOCATION.into(), json)].into()
}

/// Not as its controller: those pods are the ones that the operator makes, and retries.
pub fn owner(app: &App) -> OwnerReference {
    OwnerReference {
        api_version: Application::api_version(&()).into(),
        kind: Application::kind(&()).into(),
        name: app.name.clone(),
        uid: app.uid.clone(),
        ..OwnerReference::default()
    }
}

fn launcher(spec: &mut PodSpec) -> &mut Container {
    if spec.containers.is_empty() {
        spec.containers.push(Container::default());
    }
    &mut spec.containers[0]
}

fn plain(name: &str, value: String) -> EnvVar {
    EnvVar {
        name: name.into(),
        value: Some(value),
        value_from: None,
    }
}

fn sourced(name: &str, source: EnvVarSource) -> EnvVar {
    EnvVar {
        name: name.into(),
        value: None,
        value_from: Some(source),
    }
}

fn from_field(name: &str, path: &str) -> EnvVar {
    let field = ObjectFieldSelector {
        api_version: None,
        field_path: path.into(),
    };
    let source = EnvVarSource {
        field_ref: Some(field),
        ..EnvVarSource::default()
    };
    sourced(name, source)
}

/// Adds a master's wishes to the template's own node affinity.
fn steer(spec: &mut PodSpec, confines: &Confines, preferred: &[Site]) {
    if confines.only.is_none() && confines.never.is_empty() && preferred.is_empty() {
        return;
    }
    let affinity = spec.affinity.get_or_insert_default();
    let affinity = affinity.node_affinity.get_or_insert_default();
    let wishes = preferred.iter().map(|site| PreferredSchedulingTerm {
        weight: if matches!(site, Site::Node(_)) {
            100
        } else {
            50
        },
        preference: narrowed(NodeSelectorTerm::default(), site, true),
    });
    let stated = &mut affinity.preferred_during_scheduling_ignored_during_execution;
    stated.get_or_insert_default().extend(wishes);
    if confines.only.is_none() && confines.never.is_empty() {
        return;
    }
    let required = &mut affinity.required_during_scheduling_ignored_during_execution;
    let stated = required.take().map(|it| it.node_selector_terms);
    let mut terms = stated.unwrap_or_else(|| vec![NodeSelectorTerm::default()]);
    match &confines.only {
        // Repeating the blacklist in each term would square it. It is checked again before a grant.
        Some(only) => {
            let each = |term: &NodeSelectorTerm| {
                let within = |site| narrowed(term.clone(), site, true);
                only.iter().map(within).collect::<Vec<_>>()
            };
            terms = terms.iter().flat_map(each).collect();
        }
        None => {
            let avoiding =
                |term| (confines.never.iter()).fold(term, |term, it| narrowed(term, it, false));
            terms = terms.into_iter().map(avoiding).collect();
        }
    }
    *required = Some(NodeSelector {
        node_selector_terms: terms,
    });
}

/// The term, for nodes that are also `within` the site, or also outside it.
fn narrowed(mut term: NodeSelectorTerm, site: &Site, within: bool) -> NodeSelectorTerm {
    let (list, key, value) = match site {
        Site::Node(name) => (&mut term.match_fields, "metadata.name", Some(name)),
        Site::Zone(zone) => (&mut term.match_expressions, ZONE, zone.as_ref()),
    };
    let operator = match (value, within) {
        (Some(_), true) => "In",
        (Some(_), false) => "NotIn",
        (None, true) => "DoesNotExist",
        (None, false) => "Exists",
    };
    list.get_or_insert_default().push(NodeSelectorRequirement {
        key: key.into(),
        operator: operator.into(),
        values: value.map(|value| vec![value.clone()]),
    });
    term
}
