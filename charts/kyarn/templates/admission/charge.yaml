{{- /*
Creation needs no check: the annotation counts only if it holds the pod's UID, which nobody knows beforehand.
*/}}
{{- if .Values.admission.enabled }}
{{ include "kyarn.policy" (list $ "kyarn-charge") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
  matchConditions:
    - name: changes-the-charge
      expression: >-
        object.metadata.?annotations[?'kyarn.io/charge'].orValue('') !=
        oldObject.metadata.?annotations[?'kyarn.io/charge'].orValue('')
  validations:
    - expression: >-
        authorizer.group('').resource('pods').subresource('binding').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: only kyarn writes kyarn.io/charge; to move a pod to another queue, edit its Application's spec.queue
{{- end }}
