{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "kyarn.metadata" (list $ "kyarn") }}
description: Lets kyarn's own pods start on a cluster that batch work has filled.
value: 1000000
{{- end }}
