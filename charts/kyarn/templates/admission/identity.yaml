{{- /*
The user and groups stated on a pod must be its creator's. Kubernetes' own controllers are trusted to copy them from a
template, so templates are checked in the same way when they are written, and so are the defaults on a namespace.
*/}}
{{- if .Values.admission.enabled }}
{{- $controllers := list "system:kube-controller-manager" }}
{{- range list "cronjob" "daemon-set" "deployment" "job" "replicaset" "replication" "statefulset" }}
{{- $controllers = append $controllers (printf "system:serviceaccount:kube-system:%s-controller" .) }}
{{- end }}
{{- $subjects := list
  (dict "name" "pods" "metadata" ".metadata" "fixed" true "resources" (dict "" (list "pods")))
  (dict "name" "namespaces" "metadata" ".metadata" "resources" (dict "" (list "namespaces")))
  (dict "name" "cronjobs" "template" ".?spec.?jobTemplate.?spec.?template" "resources" (dict "batch" (list "cronjobs")))
  (dict "name" "templates" "template" ".?spec.?template" "resources" (dict
    "" (list "replicationcontrollers") "batch" (list "jobs") "apps" (list "daemonsets" "deployments" "replicasets" "statefulsets")))
}}
{{- range $subjects }}
{{- $new := print "object" (.metadata | default (print .template ".?metadata")) }}
{{- $old := print "oldObject" (trimPrefix "object" $new) }}
---
{{ include "kyarn.policy" (list $ (print "kyarn-identity-of-" .name)) }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      {{- range $group, $resources := .resources }}
      - {apiGroups: [{{ quote $group }}], apiVersions: [v1], resources: [{{ join ", " $resources }}], operations: [CREATE, UPDATE]}
      {{- end }}
  matchConditions:
    - name: states-an-identity
      expression: >-
        {{ include "kyarn.statesIdentity" $new }} ||
        oldObject != null && {{ include "kyarn.statesIdentity" $old }}
    - name: not-a-controller
      expression: >-
        !({{ include "kyarn.byOperator" $ }} ||
        request.userInfo.username in {{ toJson $controllers }})
  variables:
    {{- include "kyarn.proxyVariable" $ | nindent 4 }}
    - name: users
      expression: >-
        {{ include "kyarn.stated" (list $new "kyarn.io/user") }}
    - name: groupLists
      expression: >-
        {{ include "kyarn.stated" (list $new "kyarn.io/groups") }}
    - name: unchanged
      expression: >-
        oldObject != null &&
        {{- if .template }}
        object{{ .template }} == oldObject{{ .template }}
        {{- else }}
        variables.users == {{ include "kyarn.stated" (list $old "kyarn.io/user") }} &&
        variables.groupLists == {{ include "kyarn.stated" (list $old "kyarn.io/groups") }}
        {{- end }}
    - name: foreignUsers
      expression: variables.users.filter(user, user != request.userInfo.username)
    - name: foreignGroups
      expression: >-
        variables.groupLists.join(',').split(',').map(group, group.trim())
        .filter(group, group != '' && !(group in request.userInfo.groups))
  validations:
    {{- if .fixed }}
    - expression: oldObject == null || variables.unchanged || variables.proxy
      reason: Forbidden
      message: kyarn.io/user and kyarn.io/groups cannot change on a pod
    {{- end }}
    - expression: variables.unchanged || size(variables.foreignUsers) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/user is "' + variables.foreignUsers[0] + '", but you are "' + request.userInfo.username +
        '"; only a proxy user may submit for another'
    - expression: variables.unchanged || size(variables.foreignGroups) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
{{- end }}
{{- end }}
