{{- if .Values.admission.enabled }}
{{ include "kyarn.policy" (list $ "kyarn-applications") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [applications], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: not-kyarn
      expression: >-
        !({{ include "kyarn.byOperator" . }})
    # The garbage collector must be able to take off finalizers and owners.
    - name: changes-something
      expression: >-
        oldObject == null || object.?spec != oldObject.?spec ||
        object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?annotations != oldObject.metadata.?annotations
  variables:
    {{- include "kyarn.proxyVariable" . | nindent 4 }}
    - name: created
      expression: oldObject == null
    - name: ownUser
      expression: object.?spec.?user.orValue(request.userInfo.username) == request.userInfo.username
    - name: foreignGroups
      expression: object.?spec.?groups.orValue([]).filter(group, !(group in request.userInfo.groups))
    - name: templates
      expression: >-
        (object.?spec.?master.hasValue() ? [object.spec.master] : []) + object.?spec.?workers.orValue([])
  validations:
    - expression: "!variables.created || variables.ownUser || variables.proxy"
      reason: Forbidden
      messageExpression: >-
        'spec.user is "' + object.spec.user + '", but you are "' + request.userInfo.username +
        '"; only a proxy user may submit for another'
    - expression: "!variables.created || size(variables.foreignGroups) == 0 || variables.proxy"
      reason: Forbidden
      messageExpression: >-
        'spec.groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
    # The CRD keeps the user and groups from changing.
    # Without a user it is the groups that open queues, so an editor must be in them.
    - expression: >-
        variables.created || (object.?spec.?user.hasValue() ? variables.ownUser : size(variables.foreignGroups) == 0) ||
        authorizer.requestResource.check('administer').allowed() || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'only ' + (has(object.spec.user) ? 'its user, "' + object.spec.user + '",' : 'a member of its groups') +
        ' or an admin of the namespace may edit this Application'
    # A mover counts whenever spec.queue becomes the queue that they asked for, so only they may bring that about.
    - expression: >-
        !object.?spec.?movedBy.hasValue() ||
        !variables.created && object.spec.?movedBy == oldObject.?spec.?movedBy &&
        (object.spec.?queue == oldObject.?spec.?queue || object.spec.?queue.orValue('') != object.spec.movedBy.queue) ||
        object.spec.movedBy.user == request.userInfo.username &&
        object.spec.movedBy.?groups.orValue([]).all(group, group in request.userInfo.groups) || variables.proxy
      reason: Forbidden
      message: spec.movedBy must be your own user and groups; see kubectl auth whoami, or remove it
    - expression: "variables.created ? !object.?spec.?source.hasValue() : object.?spec.?source == oldObject.?spec.?source"
      reason: Forbidden
      message: only kyarn sets spec.source; give spec.master or spec.workers instead
    - expression: >-
        (variables.created ? !object.?spec.?yarn.hasValue() : object.?spec.?yarn == oldObject.?spec.?yarn) ||
        {{ include "kyarn.byGateway" . }}
      reason: Forbidden
      message: only the gateway sets spec.yarn; submit with a Hadoop client, or leave it out
    # The gateway may create pods, and needs no right to Jobs besides.
    - expression: >-
        size(variables.templates) == 0 || {{ include "kyarn.byGateway" . }} ||
        !variables.created && object.spec.?master == oldObject.?spec.?master &&
        object.spec.?workers.orValue([]).map(group, group.template) ==
        oldObject.?spec.?workers.orValue([]).map(group, group.template) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: an Application runs pods, so you need the right to create Jobs in its namespace
    # kyarn creates these pods, and may state any identity on a pod.
    - expression: >-
        !variables.templates.exists(part, {{ include "kyarn.statesIdentity" "part.?template.?metadata" }})
      reason: Forbidden
      message: a template in an Application may not state kyarn.io/user or kyarn.io/groups; set spec.user and spec.groups
{{- end }}
