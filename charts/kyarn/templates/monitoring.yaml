{{- define "kyarn.monitoringMetadata" -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels:
    {{- merge (dict) (last .).labels (include "kyarn.labels" (first .) | fromYaml) | toYaml | nindent 4 }}
{{- end }}

{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
apiVersion: v1
kind: Service
{{ include "kyarn.monitoringMetadata" (list $ "kyarn-metrics" (dict "labels" (include "kyarn.selector" "operator" | fromYaml))) }}
spec:
  clusterIP: None
  selector:
    {{- include "kyarn.selector" "operator" | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "kyarn.monitoringMetadata" (list $ "kyarn" .) }}
spec:
  selector:
    matchLabels:
      {{- include "kyarn.selector" "operator" | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .interval | quote }}}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "kyarn.monitoringMetadata" (list $ "kyarn" .) }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "kyarn.monitoringMetadata" (list $ "kyarn-dashboard" .) }}
data:
  kyarn.json: |
    {{- $.Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
