{{/* A cluster has one kyarn, so object names do not depend on the release's. */}}
{{- define "kyarn.labels" -}}
app.kubernetes.io/name: kyarn
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Takes the component's name. */}}
{{- define "kyarn.selector" -}}
app.kubernetes.io/name: kyarn
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The `metadata` of a cluster-scoped object. Takes (list $ name). */}}
{{- define "kyarn.metadata" -}}
metadata:
  name: {{ index . 1 }}
  labels:
    {{- include "kyarn.labels" (first .) | nindent 4 }}
{{- end }}

{{/* The same, in the release's namespace. */}}
{{- define "kyarn.namespacedMetadata" -}}
{{ include "kyarn.metadata" . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{/* The `metadata` of a pod template. Takes (list $ component). */}}
{{- define "kyarn.podMetadata" -}}
{{- $values := (first .).Values -}}
labels:
  {{- include "kyarn.selector" (last .) | nindent 2 }}
  {{- with $values.podLabels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with $values.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "kyarn.podSettings" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
priorityClassName: {{ .Values.priorityClassName | default "kyarn" | quote }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kyarn.containerSettings" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
env:
  - {name: RUST_LOG, value: {{ .Values.logLevel | quote }}}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
