//! Extended resources that a DeviceClass backs. The scheduler makes one claim for all that a pod asks for of them.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{ContainerExtendedResourceRequest, PodSpec};
use k8s_openapi::api::resource::v1::{
    DeviceClaim, DeviceRequest, ExactDeviceRequest, ResourceClaim, ResourceClaimSpec,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};

use super::spec::{Ask, Spec, digest};
use crate::api::name_digest;
use crate::cluster::ObjectRef;
use crate::index::pod::{declared, is_sidecar};

const MARK: &str = "resource.kubernetes.io/extended-resource-claim";

/// What one container asks for of one extended resource.
#[derive(Hash)]
pub struct Extended {
    container: String,
    /// An init container that ends before the next one starts.
    is_brief: bool,
    pub resource: String,
    count: usize,
}

pub fn is_extended(resource: &str) -> bool {
    resource.contains('/')
}

impl Extended {
    /// In the order in which the containers start.
    pub fn all_of(spec: &PodSpec) -> Vec<Extended> {
        let first = (spec.init_containers.iter().flatten()).map(|it| (it, !is_sidecar(it)));
        let containers = first.chain(spec.containers.iter().map(|it| (it, false)));
        let mut all = Vec::new();
        for (container, is_brief) in containers {
            let resources = container.resources.as_ref().filter(|it| {
                let mut named = it.requests.iter().chain(&it.limits).flatten();
                named.any(|(name, _)| is_extended(name))
            });
            for (resource, amount) in declared(resources).0 {
                if is_extended(&resource) && amount > 0 {
                    all.push(Extended {
                        container: container.name.clone(),
                        is_brief,
                        resource,
                        count: usize::try_from(amount).unwrap_or(usize::MAX),
                    });
                }
            }
        }
        all
    }
}

/// The claim's requests, and which container gets the devices of which. `class_of` gives `None` for a resource that
/// needs no claim.
///
/// An init container borrows the devices of containers that start after it, so that the claim has as many as the pod
/// counts for. Each container has a range of the devices, and a request ends wherever a range does.
pub fn plan<'a>(
    wanted: &'a [Extended],
    class_of: impl Fn(&'a str) -> Option<&'a str>,
) -> Option<(Spec, Vec<ContainerExtendedResourceRequest>)> {
    let (mut spec, mut mappings) = (Spec::default(), Vec::new());
    let resources: BTreeSet<_> = wanted.iter().map(|it| it.resource.as_str()).collect();
    for resource in resources {
        let Some(class) = class_of(resource) else {
            continue;
        };
        let (mut ranges, mut lasting) = (Vec::new(), 0_usize);
        for wanted in wanted.iter().filter(|it| it.resource == resource) {
            let devices = lasting..lasting.saturating_add(wanted.count);
            if !wanted.is_brief {
                lasting = devices.end;
            }
            ranges.push((&wanted.container, devices));
        }
        let ends: BTreeSet<_> = ranges.iter().map(|(_, devices)| devices.end).collect();
        for (start, end) in [&0].into_iter().chain(&ends).zip(&ends) {
            let name = format!("request-{}", spec.requests.len());
            let users = ranges.iter().filter(|(_, devices)| devices.contains(start));
            mappings.extend(
                users.map(|(container, _)| ContainerExtendedResourceRequest {
                    container_name: container.to_string(),
                    request_name: name.clone(),
                    resource_name: resource.into(),
                }),
            );
            spec.requests.push(vec![Ask {
                name,
                class: class.into(),
                count: Some(end - start),
                ..Ask::default()
            }]);
        }
    }
    spec.digest = digest(spec.asks().map(|it| &it.class).collect::<Vec<_>>());
    (!mappings.is_empty()).then_some((spec, mappings))
}

/// Always the same for one pod, so that to create the claim twice is to create it once.
pub fn claim_name(pod: &ObjectRef) -> String {
    let stem: String = pod.name.chars().take(200).collect();
    let stem = stem.trim_end_matches(['-', '.']);
    format!("{stem}-extended-resources-{}", name_digest(&pod.uid))
}

pub fn claim_for(pod: &ObjectRef, spec: &Spec, finalizer: &str) -> ResourceClaim {
    let requests = spec.asks().map(|ask| DeviceRequest {
        name: ask.name.clone(),
        exactly: Some(ExactDeviceRequest {
            device_class_name: ask.class.clone(),
            allocation_mode: Some("ExactCount".into()),
            count: ask.count.and_then(|it| i64::try_from(it).ok()),
            ..Default::default()
        }),
        first_available: None,
    });
    let owner = OwnerReference {
        api_version: "v1".into(),
        kind: "Pod".into(),
        name: pod.name.clone(),
        uid: pod.uid.clone(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    ResourceClaim {
        metadata: ObjectMeta {
            namespace: Some(pod.namespace.clone()),
            name: Some(claim_name(pod)),
            annotations: Some([(MARK.into(), "true".into())].into()),
            finalizers: Some(vec![finalizer.into()]),
            owner_references: Some(vec![owner]),
            ..ObjectMeta::default()
        },
        spec: Some(ResourceClaimSpec {
            devices: Some(DeviceClaim {
                requests: Some(requests.collect()),
                ..Default::default()
            }),
        }),
        status: None,
    }
}
