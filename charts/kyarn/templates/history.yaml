{{- if .Values.history.enabled }}
{{- $history := .Values.history }}
apiVersion: v1
kind: ServiceAccount
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history") }}
  {{- with $history.serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
# It changes nothing outside its own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "kyarn.metadata" (list $ "kyarn-history-server") }}
rules:
  - {apiGroups: [kyarn.io], resources: [applications, queues], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log, namespaces], verbs: [get]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "kyarn.metadata" (list $ "kyarn-history-server") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyarn-history-server}
subjects:
  - {kind: ServiceAccount, name: kyarn-history, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history-server") }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, delete]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kyarn-history-caller], verbs: [get, watch, create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kyarn-history], verbs: [create, patch]}
---
# The operator leaves it what is deleted, and reads how far it has got.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history-handover") }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [create, list, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kyarn-history], verbs: [get]}
{{- range $role, $account := dict "kyarn-history-server" "kyarn-history" "kyarn-history-handover" "kyarn" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "kyarn.namespacedMetadata" (list $ $role) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
---
# Commands find the history by reading this role, which no tenant can forge.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "kyarn.metadata" (list $ "kyarn-history") }}
  annotations:
    kyarn.io/history: {{ .Release.Namespace }}/kyarn-history:http
rules:
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [kyarn-history], verbs: [get]}
---
# What it takes to ask. Each answer goes by the caller's rights to applications, pods and logs.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history") }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kyarn-history-caller], verbs: [update]}
  - {apiGroups: [""], resources: [services/proxy], resourceNames: ["kyarn-history:http"], verbs: [create]}
{{- range $kind, $metadata := dict "ClusterRole" "kyarn.metadata" "Role" "kyarn.namespacedMetadata" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include $metadata (list $ "kyarn-history") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: kyarn-history}
subjects:
  {{- range $history.callers }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
  {{- if $.Values.gateway.enabled }}
  - {kind: ServiceAccount, name: kyarn-gateway, namespace: {{ $.Release.Namespace | quote }}}
  {{- end }}
{{- end }}
{{- if not $history.volume.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history") }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $history.volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $history.volume.size | quote }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history") }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "kyarn.selector" "history" | nindent 6 }}
  template:
    metadata:
      {{- include "kyarn.podMetadata" (list $ "history") | nindent 6 }}
    spec:
      serviceAccountName: kyarn-history
      {{- $volumeOwner := dict "securityContext" (dict "fsGroup" 65532 "fsGroupChangePolicy" "OnRootMismatch") }}
      {{- include "kyarn.podSettings" . | fromYaml | merge $volumeOwner | toYaml | nindent 6 }}
      containers:
        - name: history
          args:
            - history
            - --data=/data
            - --listen=0.0.0.0:8188
            - --namespace={{ .Release.Namespace }}
            - --keep-records={{ $history.keepRecords }}
            - --keep-logs={{ $history.keepLogs }}
            - --log-size={{ $history.logSize }}
            - --all-logs-size={{ $history.allLogsSize }}
            {{- with $history.logs }}
            - {{ print "--logs=" . | quote }}
            {{- end }}
            {{- range $history.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- include "kyarn.containerSettings" . | nindent 10 }}
          {{- with $history.secret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: 8188}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /data}
          resources:
            {{- toYaml $history.resources | nindent 12 }}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ $history.volume.existingClaim | default "kyarn-history" | quote }}}
---
apiVersion: v1
kind: Service
{{ include "kyarn.namespacedMetadata" (list $ "kyarn-history") }}
spec:
  selector:
    {{- include "kyarn.selector" "history" | nindent 4 }}
  ports:
    - {name: http, port: 8188, targetPort: http}
{{- end }}
