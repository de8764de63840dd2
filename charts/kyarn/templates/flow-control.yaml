{{- if .Values.flowControl.enabled }}
{{- $subject := dict "kind" "ServiceAccount" "serviceAccount" (dict "name" "kyarn" "namespace" .Release.Namespace) }}
# A burst of bindings must not cost the leader its lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "kyarn.metadata" (list $ "kyarn-lease") }}
spec:
  matchingPrecedence: 210
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{{ toJson $subject }}]
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"], namespaces: [{{ .Release.Namespace | quote }}]}
---
# Tenants' own requests cannot crowd out the operator's, and those for one namespace cannot crowd out another's.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "kyarn.metadata" (list $ "kyarn") }}
spec:
  matchingPrecedence: 810
  priorityLevelConfiguration: {name: kyarn}
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: [{{ toJson $subject }}]
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
{{ include "kyarn.metadata" (list $ "kyarn") }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: {{ .Values.flowControl.concurrencyShares }}
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
{{- end }}
