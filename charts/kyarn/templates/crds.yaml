{{- /* Helm never upgrades a chart's crds/ folder, so the CRDs are templates, kept when the release goes. */}}
{{- if .Values.crds.install }}
{{- $files := .Files.Glob "definitions/*.yaml" }}
{{- if not $files }}
{{- fail "the chart has no CRDs: charts/kyarn/definitions must be a link to crds/, or a copy of it" }}
{{- end }}
{{- range $path, $_ := $files }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false")) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
