{{- /*
These refuse nothing. They say at `kubectl apply` what the Queue's condition Plausible says afterwards.
*/}}
{{- if .Values.admission.enabled }}
{{- $policies := dict
  "resources" (dict)
  "partitions" (dict "kind" "SchedulerPolicy" "ref" (dict "name" "default"))
  "parents" (dict "kind" "Queue" "ref" (dict "selector" (dict)))
}}
{{- range $name, $params := $policies }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "kyarn.metadata" (list $ (print "kyarn-queue-" $name)) }}
spec:
  policyName: kyarn-queue-{{ $name }}
  validationActions: [Warn]
  {{- with $params.ref }}
  paramRef: {{ merge (dict "parameterNotFoundAction" "Allow") . | toJson }}
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "kyarn.metadata" (list $ (print "kyarn-queue-" $name)) }}
spec:
  failurePolicy: Ignore
  {{- with $params.kind }}
  paramKind: {apiVersion: kyarn.io/v1alpha1, kind: {{ . }}}
  {{- end }}
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: kyarn.io/managed, operator: DoesNotExist}]
    resourceRules:
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [queues], operations: [CREATE{{ if ne $name "parents" }}, UPDATE{{ end }}]}
  {{- if eq $name "resources" }}
  variables:
    - name: maps
      expression: >-
        ([dyn(object.spec)] + (has(object.spec.partitions) ? object.spec.partitions.map(name, dyn(object.spec.partitions[name])) : []))
        .map(place, ['minResources', 'maxResources', 'maxChildResources', 'maxContainerAllocation', 'capacity', 'maxCapacity']
        .filter(field, field in place && type(place[field]) == map).map(field, place[field]))
    - name: strangers
      expression: >-
        variables.maps.map(maps, maps.map(amounts, amounts.filter(name,
        !(name in ['cpu', 'memory', 'ephemeral-storage', 'pods', '*']) && (!name.contains('/') || name == 'yarn.io/gpu') && !name.startsWith('hugepages-'))
        .join(', ')).filter(names, names != '').join(', ')).filter(names, names != '').join(', ')
  validations:
    - expression: >-
        !variables.maps.exists(maps, maps.exists(amounts, 'memory' in amounts && isQuantity(string(amounts.memory)) &&
        quantity(string(amounts.memory)).isGreaterThan(quantity('0')) && quantity(string(amounts.memory)).isLessThan(quantity('32Mi'))))
      message: an amount of memory is below 32Mi; a bare number is in bytes, so write a unit, such as 16384Mi
    - expression: variables.strangers == ''
      messageExpression: >-
        'no pod can request ' + variables.strangers + '; write the name that nodes have, such as cpu, memory or nvidia.com/gpu'
  {{- else if eq $name "partitions" }}
  variables:
    - name: strangers
      expression: >-
        ([object.spec.?defaultPartition.orValue('')] + (has(object.spec.partitions) ? object.spec.partitions.map(name, name) : []))
        .filter(name, name != '' && !params.spec.?partitions.orValue([]).exists(partition, partition.name == name))
  validations:
    - expression: size(variables.strangers) == 0
      messageExpression: "'the SchedulerPolicy has no partition ' + variables.strangers.join(', ')"
  {{- else }}
  matchConditions:
    - name: a-busy-leaf
      expression: >-
        params.?status.?type.orValue('') == 'Leaf' && params.status.?runningApps.orValue(0) + params.status.?pendingApps.orValue(0) > 0
  validations:
    - expression: >-
        ![object.spec.?path.orValue(object.metadata.name)].exists(path,
        (path.startsWith('root.') ? path : 'root.' + path).startsWith(params.status.path + '.'))
      messageExpression: >-
        params.status.path + ' has applications, and this queue makes it a parent, which takes no new ones'
  {{- end }}
{{- end }}
{{- end }}
