{{- /*
Callers of the history overwrite one ConfigMap, and the history believes each version of it. So it must be its writer's
own, and may hold nothing else.
*/}}
{{- if .Values.history.enabled }}
{{ include "kyarn.policy" (list $ "kyarn-history-caller") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [kyarn-history-caller], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: not-the-empty-one-that-the-history-makes
      expression: request.operation != 'CREATE' || has(object.data)
  variables:
    - name: user
      expression: object.?data.?user.orValue('')
    - name: groups
      expression: object.?data.?groups.orValue('').split('\n')
  validations:
    - expression: variables.user == request.userInfo.username
      reason: Forbidden
      messageExpression: >-
        'data.user is "' + variables.user + '", but you are "' + request.userInfo.username + '"'
    - expression: >-
        size(variables.groups) <= size(request.userInfo.groups) && variables.groups.all(group, group in request.userInfo.groups)
      reason: Forbidden
      message: data.groups must be your own groups, one on each line; see kubectl auth whoami
    - expression: >-
        has(object.data) && size(object.data) == 3 && size(object.data.?digest.orValue('')) == 64 &&
        !has(object.binaryData) && !has(object.immutable) && !has(object.metadata.generateName) &&
        !has(object.metadata.labels) && !has(object.metadata.annotations) && !has(object.metadata.finalizers) &&
        !has(object.metadata.ownerReferences) && !has(object.metadata.managedFields)
      reason: Forbidden
      message: it may hold only a user, groups and a digest
{{- end }}
