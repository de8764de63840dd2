{{- with .Values.admission.requireSchedulerIn }}
{{- if has $.Release.Namespace . }}
{{- fail "admission.requireSchedulerIn lists the release's own namespace, but kyarn cannot schedule itself" }}
{{- end }}
{{ include "kyarn.policy" (list $ "kyarn-scheduler-name") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  validations:
    - expression: object.spec.?schedulerName.orValue('') == 'kyarn'
      reason: Forbidden
      message: pods in this namespace go through kyarn's queues; set spec.schedulerName to kyarn
    - expression: object.spec.?nodeName.orValue('') == ''
      reason: Forbidden
      message: pods in this namespace go through kyarn's queues; use a nodeSelector in place of spec.nodeName
{{- end }}
