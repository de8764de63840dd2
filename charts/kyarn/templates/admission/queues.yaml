{{- if .Values.admission.enabled }}
{{ include "kyarn.policy" (list $ "kyarn-queues") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [kyarn.io]
        apiVersions: ["*"]
        resources: [queues, schedulerpolicies]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: not-kyarn
      expression: >-
        !({{ include "kyarn.byOperator" . }})
    - name: not-the-garbage-collector
      expression: request.userInfo.username != 'system:serviceaccount:kube-system:generic-garbage-collector'
  validations:
    - expression: authorizer.requestResource.check('administer').allowed()
      reason: Forbidden
      message: only cluster admins write Queues and the SchedulerPolicy; the ClusterRole kyarn-queue-admin grants that right alone
{{- end }}
