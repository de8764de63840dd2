apiVersion: v1
kind: ServiceAccount
{{ include "kyarn.namespacedMetadata" (list $ "kyarn") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "kyarn.metadata" (list $ "kyarn") }}
rules:
  - apiGroups: [""]
    resources: [nodes, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # A claim that waits for its first consumer is told the node, or given a volume, before the pod is bound.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get, list, watch, patch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities]
    verbs: [get, list, watch]
  # Devices are allocated in claims before the pod is bound. A claim is created for extended resources that a class backs.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceslices, resourceclaimtemplates]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status, resourceclaims/binding]
    verbs: [patch]
  # What makes an application's pods is read for its result and its queue. Without this, kyarn goes by the pods alone.
  {{- range $group, $resource := dict "batch" "jobs" "jobset.x-k8s.io" "jobsets" "argoproj.io" "workflows" "ray.io" "rayjobs"
    "sparkoperator.k8s.io" "sparkapplications" "spark.apache.org" "sparkapplications" }}
  - {apiGroups: [{{ $group }}], resources: [{{ $resource }}], verbs: [get]}
  {{- end }}
  - apiGroups: [kyarn.io]
    resources: [applications, queues]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [kyarn.io]
    resources: [schedulerpolicies]
    verbs: [get, list, watch]
  - apiGroups: [kyarn.io]
    resources: [applications/status, queues/status, schedulerpolicies/status]
    verbs: [patch]
  # Needed for owner references that block the owner's deletion.
  - apiGroups: [kyarn.io]
    resources: [applications/finalizers]
    verbs: [update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "kyarn.metadata" (list $ "kyarn") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyarn}
subjects:
  - {kind: ServiceAccount, name: kyarn, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "kyarn.namespacedMetadata" (list $ "kyarn") }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kyarn]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "kyarn.namespacedMetadata" (list $ "kyarn") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kyarn}
subjects:
  - {kind: ServiceAccount, name: kyarn, namespace: {{ .Release.Namespace | quote }}}
