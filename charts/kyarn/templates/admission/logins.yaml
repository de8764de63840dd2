{{- /*
The gateway submits in the name that a Login states, and the checks on Applications trust the gateway. So they are made
here instead. The policy also holds while the gateway is off, or a false Login could be left for the day it is turned on.
*/}}
{{- if or .Values.admission.enabled .Values.gateway.enabled }}
{{ include "kyarn.policy" (list $ "kyarn-logins") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # The CRD keeps the spec from changing.
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [logins], operations: [CREATE]}
  variables:
    - name: foreignGroups
      expression: object.spec.?groups.orValue([]).filter(group, !(group in request.userInfo.groups))
  validations:
    - expression: object.spec.user == request.userInfo.username
      reason: Forbidden
      messageExpression: >-
        'spec.user is "' + object.spec.user + '", but you are "' + request.userInfo.username + '"'
    - expression: size(variables.foreignGroups) == 0
      reason: Forbidden
      messageExpression: >-
        'spec.groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
    - expression: >-
        authorizer.group('kyarn.io').resource('applications').namespace(request.namespace).check('create').allowed() &&
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: a Login lets you run pods, so you need the rights to create Applications and Jobs in its namespace
{{- end }}
