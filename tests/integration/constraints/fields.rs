//! Every field of what a pod asks for, and of what devices offer, has been looked at by somebody.
//!
//! When this fails after an update of `k8s-openapi`, read the new field's documentation and its KEP. Evaluate it, or
//! refuse it by name, or list it as having no bearing on where a pod may run.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::resource::v1 as resource;
use k8s_openapi::api::storage::v1::CSIDriverSpec;
use schemars::{JsonSchema, schema_for};

struct Classified {
    evaluated: &'static str,
    refused: &'static str,
    no_bearing: &'static str,
}

/// The fields that the type has and the lists lack, or the other way round.
fn differences<T: JsonSchema>(classified: &Classified) -> Vec<String> {
    let lists = [
        classified.evaluated,
        classified.refused,
        classified.no_bearing,
    ];
    let listed: BTreeSet<_> = lists.into_iter().flat_map(str::split_whitespace).collect();
    let schema = schema_for!(T).to_value();
    let fields: BTreeSet<_> = schema["properties"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    let differences = fields.symmetric_difference(&listed);
    differences
        .map(|field| format!("{}.{field}", T::schema_name()))
        .collect()
}

macro_rules! classified {
    ($($type:ty { evaluated: $evaluated:literal $(, refused: $refused:literal)? $(, no_bearing: $no_bearing:literal)? })*) => {
        [$(differences::<$type>(&Classified {
            evaluated: $evaluated,
            refused: concat!($($refused)?),
            no_bearing: concat!($($no_bearing)?),
        })),*].concat()
    };
}

#[test]
fn every_field_of_a_pod_is_classified() {
    let unclassified = classified! {
        core::PodSpec {
            evaluated: "activeDeadlineSeconds affinity containers hostNetwork hostUsers initContainers nodeName nodeSelector os
                overhead preemptionPolicy priority priorityClassName resourceClaims resources restartPolicy schedulerName
                schedulingGates terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes",
            refused: "schedulingGroup",
            no_bearing: "automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks ephemeralContainers
                evictionResponders hostAliases hostIPC hostPID hostname hostnameOverride imagePullSecrets readinessGates
                runtimeClassName securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace
                subdomain"
        }
        core::Container {
            evaluated: "name ports resources restartPolicy restartPolicyRules volumeMounts",
            no_bearing: "args command env envFrom image imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy
                securityContext startupProbe stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices
                workingDir"
        }
        core::ContainerPort { evaluated: "containerPort hostIP hostPort protocol", no_bearing: "name" }
        core::ResourceRequirements { evaluated: "limits requests", no_bearing: "claims" }
        core::VolumeMount {
            evaluated: "bindMountOptions",
            no_bearing: "mountPath mountPropagation name readOnly recursiveReadOnly subPath subPathExpr"
        }
        core::Volume {
            evaluated: "awsElasticBlockStore azureDisk cinder ephemeral gcePersistentDisk iscsi name persistentVolumeClaim
                portworxVolume rbd",
            no_bearing: "azureFile cephfs configMap csi downwardAPI emptyDir fc flexVolume flocker gitRepo glusterfs hostPath
                image nfs photonPersistentDisk projected quobyte scaleIO secret storageos vsphereVolume"
        }
        core::Affinity { evaluated: "nodeAffinity podAffinity podAntiAffinity" }
        core::NodeAffinity {
            evaluated: "preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution"
        }
        core::PodAffinity {
            evaluated: "preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution"
        }
        core::PodAntiAffinity {
            evaluated: "preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution"
        }
        core::NodeSelectorTerm { evaluated: "matchExpressions matchFields" }
        core::PodAffinityTerm {
            evaluated: "labelSelector matchLabelKeys mismatchLabelKeys namespaceSelector namespaces topologyKey"
        }
        core::TopologySpreadConstraint {
            evaluated: "labelSelector matchLabelKeys maxSkew minDomains nodeAffinityPolicy nodeTaintsPolicy topologyKey
                whenUnsatisfiable"
        }
        core::Toleration { evaluated: "effect key operator value", no_bearing: "tolerationSeconds" }
        core::PodResourceClaim { evaluated: "name resourceClaimName resourceClaimTemplateName" }
        CSIDriverSpec {
            evaluated: "preventPodSchedulingIfMissing storageCapacity",
            no_bearing: "attachRequired fsGroupPolicy nodeAllocatableUpdatePeriodSeconds podInfoOnMount requiresRepublish
                seLinuxMount serviceAccountTokenInSecrets tokenRequests volumeLifecycleModes"
        }
    };
    assert_eq!(unclassified, [""; 0]);
}

#[test]
fn every_field_of_a_claim_and_a_device_is_classified() {
    let unclassified = classified! {
        resource::DeviceClaim { evaluated: "config constraints requests" }
        resource::DeviceRequest { evaluated: "exactly firstAvailable name" }
        resource::ExactDeviceRequest {
            evaluated: "allocationMode count deviceClassName selectors tolerations",
            refused: "adminAccess capacity derivedAttributes"
        }
        resource::DeviceSubRequest {
            evaluated: "allocationMode count deviceClassName name selectors tolerations",
            refused: "capacity derivedAttributes"
        }
        resource::DeviceConstraint { evaluated: "matchAttribute requests", refused: "distinctAttribute" }
        resource::DeviceSelector { evaluated: "cel" }
        resource::DeviceClassSpec { evaluated: "config extendedResourceName selectors" }
        resource::DeviceTaintSelector { evaluated: "device driver pool" }
        resource::DeviceAttribute { evaluated: "bool bools int ints string strings version versions" }
        resource::ResourceSliceSpec {
            evaluated: "allNodes devices driver nodeName nodeSelector perDeviceNodeSelection pool",
            refused: "skipNodeOperations",
            no_bearing: "partitionTypeAttribute sharedCounters"
        }
        resource::Device {
            evaluated: "allNodes attributes bindsToNode capacity name nodeName nodeSelector taints",
            refused: "allowMultipleAllocations bindingConditions consumesCounters nodeAllocatableResources",
            no_bearing: "bindingFailureConditions"
        }
    };
    assert_eq!(unclassified, [""; 0]);
}

#[test]
fn a_field_that_is_not_listed_is_found() {
    let unclassified = classified! { core::Toleration { evaluated: "effect key operator value" } };
    assert_eq!(
        unclassified,
        ["io.k8s.api.core.v1.Toleration.tolerationSeconds"]
    );
}
