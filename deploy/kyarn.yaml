# Made from charts/kyarn by `make generate`. Apply crds/ with it.
apiVersion: v1
kind: Namespace
metadata:
  name: kyarn-system
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
description: Lets kyarn's own pods start on a cluster that batch work has filled.
value: 1000000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
  namespace: "kyarn-system"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kyarn
      app.kubernetes.io/component: operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
  namespace: "kyarn-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # A claim that waits for its first consumer is told the node, or given a volume, before the pod is bound.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get, list, watch, patch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities]
    verbs: [get, list, watch]
  # Devices are allocated in claims before the pod is bound. A claim is created for extended resources that a class backs.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceslices, resourceclaimtemplates]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status, resourceclaims/binding]
    verbs: [patch]
  # What makes an application's pods is read for its result and its queue. Without this, kyarn goes by the pods alone.
  - {apiGroups: [argoproj.io], resources: [workflows], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [get]}
  - {apiGroups: [spark.apache.org], resources: [sparkapplications], verbs: [get]}
  - {apiGroups: [sparkoperator.k8s.io], resources: [sparkapplications], verbs: [get]}
  - apiGroups: [kyarn.io]
    resources: [applications, queues]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [kyarn.io]
    resources: [schedulerpolicies]
    verbs: [get, list, watch]
  - apiGroups: [kyarn.io]
    resources: [applications/status, queues/status, schedulerpolicies/status]
    verbs: [patch]
  # Needed for owner references that block the owner's deletion.
  - apiGroups: [kyarn.io]
    resources: [applications/finalizers]
    verbs: [update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyarn-admin
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [kyarn.io]
    resources: [applications]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection, administer]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyarn-edit
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [kyarn.io]
    resources: [applications]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyarn-view
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [kyarn.io]
    resources: [applications]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyarn-queue-admin
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [kyarn.io]
    resources: [queues, schedulerpolicies]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection, administer]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kyarn-queue-view
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [kyarn.io]
    resources: [queues, schedulerpolicies]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyarn}
subjects:
  - {kind: ServiceAccount, name: kyarn, namespace: "kyarn-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kyarn-queue-view
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyarn-queue-view}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
  namespace: "kyarn-system"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kyarn]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
  namespace: "kyarn-system"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kyarn}
subjects:
  - {kind: ServiceAccount, name: kyarn, namespace: "kyarn-system"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
  namespace: "kyarn-system"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: kyarn
      app.kubernetes.io/component: operator
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kyarn
        app.kubernetes.io/component: operator
    spec:
      serviceAccountName: kyarn
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      priorityClassName: "kyarn"
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          # As a mere preference, it would put both replicas on whichever node of a full cluster has room.
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kyarn
              app.kubernetes.io/component: operator
      containers:
        - name: operator
          args:
            - operator
            - --listen=0.0.0.0:8080
            - --lease-namespace=kyarn-system
            - --lease-name=kyarn
          image: "kyarn:0.1.0"
          imagePullPolicy: IfNotPresent
          env:
            - {name: RUST_LOG, value: "info"}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
---
# A burst of bindings must not cost the leader its lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: kyarn-lease
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  matchingPrecedence: 210
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{"kind":"ServiceAccount","serviceAccount":{"name":"kyarn","namespace":"kyarn-system"}}]
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"], namespaces: ["kyarn-system"]}
---
# Tenants' own requests cannot crowd out the operator's, and those for one namespace cannot crowd out another's.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  matchingPrecedence: 810
  priorityLevelConfiguration: {name: kyarn}
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: [{"kind":"ServiceAccount","serviceAccount":{"name":"kyarn","namespace":"kyarn-system"}}]
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: kyarn
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 40
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-applications
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [applications], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: not-kyarn
      expression: >-
        !(request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn")
    # The garbage collector must be able to take off finalizers and owners.
    - name: changes-something
      expression: >-
        oldObject == null || object.?spec != oldObject.?spec ||
        object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?annotations != oldObject.metadata.?annotations
  variables:
    - name: proxy
      expression: >-
        authorizer.group('').resource('users').check('impersonate').allowed() &&
        authorizer.group('').resource('groups').check('impersonate').allowed()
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
        request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn-gateway"
      reason: Forbidden
      message: only the gateway sets spec.yarn; submit with a Hadoop client, or leave it out
    # The gateway may create pods, and needs no right to Jobs besides.
    - expression: >-
        size(variables.templates) == 0 || request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn-gateway" ||
        !variables.created && object.spec.?master == oldObject.?spec.?master &&
        object.spec.?workers.orValue([]).map(group, group.template) ==
        oldObject.?spec.?workers.orValue([]).map(group, group.template) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: an Application runs pods, so you need the right to create Jobs in its namespace
    # kyarn creates these pods, and may state any identity on a pod.
    - expression: >-
        !variables.templates.exists(part, ['kyarn.io/user', 'kyarn.io/groups'].exists(key, part.?template.?metadata.?labels[?key].hasValue() || part.?template.?metadata.?annotations[?key].hasValue()))
      reason: Forbidden
      message: a template in an Application may not state kyarn.io/user or kyarn.io/groups; set spec.user and spec.groups
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-charge
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-identity-of-pods
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: states-an-identity
      expression: >-
        ['kyarn.io/user', 'kyarn.io/groups'].exists(key, object.metadata.?labels[?key].hasValue() || object.metadata.?annotations[?key].hasValue()) ||
        oldObject != null && ['kyarn.io/user', 'kyarn.io/groups'].exists(key, oldObject.metadata.?labels[?key].hasValue() || oldObject.metadata.?annotations[?key].hasValue())
    - name: not-a-controller
      expression: >-
        !(request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn" ||
        request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller"])
  variables:
    - name: proxy
      expression: >-
        authorizer.group('').resource('users').check('impersonate').allowed() &&
        authorizer.group('').resource('groups').check('impersonate').allowed()
    - name: users
      expression: >-
        [object.metadata.?labels[?'kyarn.io/user'].orValue(''), object.metadata.?annotations[?'kyarn.io/user'].orValue('')].filter(value, value != '')
    - name: groupLists
      expression: >-
        [object.metadata.?labels[?'kyarn.io/groups'].orValue(''), object.metadata.?annotations[?'kyarn.io/groups'].orValue('')].filter(value, value != '')
    - name: unchanged
      expression: >-
        oldObject != null &&
        variables.users == [oldObject.metadata.?labels[?'kyarn.io/user'].orValue(''), oldObject.metadata.?annotations[?'kyarn.io/user'].orValue('')].filter(value, value != '') &&
        variables.groupLists == [oldObject.metadata.?labels[?'kyarn.io/groups'].orValue(''), oldObject.metadata.?annotations[?'kyarn.io/groups'].orValue('')].filter(value, value != '')
    - name: foreignUsers
      expression: variables.users.filter(user, user != request.userInfo.username)
    - name: foreignGroups
      expression: >-
        variables.groupLists.join(',').split(',').map(group, group.trim())
        .filter(group, group != '' && !(group in request.userInfo.groups))
  validations:
    - expression: oldObject == null || variables.unchanged || variables.proxy
      reason: Forbidden
      message: kyarn.io/user and kyarn.io/groups cannot change on a pod
    - expression: variables.unchanged || size(variables.foreignUsers) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/user is "' + variables.foreignUsers[0] + '", but you are "' + request.userInfo.username +
        '"; only a proxy user may submit for another'
    - expression: variables.unchanged || size(variables.foreignGroups) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-identity-of-namespaces
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: states-an-identity
      expression: >-
        ['kyarn.io/user', 'kyarn.io/groups'].exists(key, object.metadata.?labels[?key].hasValue() || object.metadata.?annotations[?key].hasValue()) ||
        oldObject != null && ['kyarn.io/user', 'kyarn.io/groups'].exists(key, oldObject.metadata.?labels[?key].hasValue() || oldObject.metadata.?annotations[?key].hasValue())
    - name: not-a-controller
      expression: >-
        !(request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn" ||
        request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller"])
  variables:
    - name: proxy
      expression: >-
        authorizer.group('').resource('users').check('impersonate').allowed() &&
        authorizer.group('').resource('groups').check('impersonate').allowed()
    - name: users
      expression: >-
        [object.metadata.?labels[?'kyarn.io/user'].orValue(''), object.metadata.?annotations[?'kyarn.io/user'].orValue('')].filter(value, value != '')
    - name: groupLists
      expression: >-
        [object.metadata.?labels[?'kyarn.io/groups'].orValue(''), object.metadata.?annotations[?'kyarn.io/groups'].orValue('')].filter(value, value != '')
    - name: unchanged
      expression: >-
        oldObject != null &&
        variables.users == [oldObject.metadata.?labels[?'kyarn.io/user'].orValue(''), oldObject.metadata.?annotations[?'kyarn.io/user'].orValue('')].filter(value, value != '') &&
        variables.groupLists == [oldObject.metadata.?labels[?'kyarn.io/groups'].orValue(''), oldObject.metadata.?annotations[?'kyarn.io/groups'].orValue('')].filter(value, value != '')
    - name: foreignUsers
      expression: variables.users.filter(user, user != request.userInfo.username)
    - name: foreignGroups
      expression: >-
        variables.groupLists.join(',').split(',').map(group, group.trim())
        .filter(group, group != '' && !(group in request.userInfo.groups))
  validations:
    - expression: variables.unchanged || size(variables.foreignUsers) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/user is "' + variables.foreignUsers[0] + '", but you are "' + request.userInfo.username +
        '"; only a proxy user may submit for another'
    - expression: variables.unchanged || size(variables.foreignGroups) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-identity-of-cronjobs
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: ["batch"], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: states-an-identity
      expression: >-
        ['kyarn.io/user', 'kyarn.io/groups'].exists(key, object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?key].hasValue() || object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations[?key].hasValue()) ||
        oldObject != null && ['kyarn.io/user', 'kyarn.io/groups'].exists(key, oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?key].hasValue() || oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?annotations[?key].hasValue())
    - name: not-a-controller
      expression: >-
        !(request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn" ||
        request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller"])
  variables:
    - name: proxy
      expression: >-
        authorizer.group('').resource('users').check('impersonate').allowed() &&
        authorizer.group('').resource('groups').check('impersonate').allowed()
    - name: users
      expression: >-
        [object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?'kyarn.io/user'].orValue(''), object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations[?'kyarn.io/user'].orValue('')].filter(value, value != '')
    - name: groupLists
      expression: >-
        [object.?spec.?jobTemplate.?spec.?template.?metadata.?labels[?'kyarn.io/groups'].orValue(''), object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations[?'kyarn.io/groups'].orValue('')].filter(value, value != '')
    - name: unchanged
      expression: >-
        oldObject != null &&
        object.?spec.?jobTemplate.?spec.?template == oldObject.?spec.?jobTemplate.?spec.?template
    - name: foreignUsers
      expression: variables.users.filter(user, user != request.userInfo.username)
    - name: foreignGroups
      expression: >-
        variables.groupLists.join(',').split(',').map(group, group.trim())
        .filter(group, group != '' && !(group in request.userInfo.groups))
  validations:
    - expression: variables.unchanged || size(variables.foreignUsers) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/user is "' + variables.foreignUsers[0] + '", but you are "' + request.userInfo.username +
        '"; only a proxy user may submit for another'
    - expression: variables.unchanged || size(variables.foreignGroups) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-identity-of-templates
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers], operations: [CREATE, UPDATE]}
      - {apiGroups: ["apps"], apiVersions: [v1], resources: [daemonsets, deployments, replicasets, statefulsets], operations: [CREATE, UPDATE]}
      - {apiGroups: ["batch"], apiVersions: [v1], resources: [jobs], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: states-an-identity
      expression: >-
        ['kyarn.io/user', 'kyarn.io/groups'].exists(key, object.?spec.?template.?metadata.?labels[?key].hasValue() || object.?spec.?template.?metadata.?annotations[?key].hasValue()) ||
        oldObject != null && ['kyarn.io/user', 'kyarn.io/groups'].exists(key, oldObject.?spec.?template.?metadata.?labels[?key].hasValue() || oldObject.?spec.?template.?metadata.?annotations[?key].hasValue())
    - name: not-a-controller
      expression: >-
        !(request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn" ||
        request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller"])
  variables:
    - name: proxy
      expression: >-
        authorizer.group('').resource('users').check('impersonate').allowed() &&
        authorizer.group('').resource('groups').check('impersonate').allowed()
    - name: users
      expression: >-
        [object.?spec.?template.?metadata.?labels[?'kyarn.io/user'].orValue(''), object.?spec.?template.?metadata.?annotations[?'kyarn.io/user'].orValue('')].filter(value, value != '')
    - name: groupLists
      expression: >-
        [object.?spec.?template.?metadata.?labels[?'kyarn.io/groups'].orValue(''), object.?spec.?template.?metadata.?annotations[?'kyarn.io/groups'].orValue('')].filter(value, value != '')
    - name: unchanged
      expression: >-
        oldObject != null &&
        object.?spec.?template == oldObject.?spec.?template
    - name: foreignUsers
      expression: variables.users.filter(user, user != request.userInfo.username)
    - name: foreignGroups
      expression: >-
        variables.groupLists.join(',').split(',').map(group, group.trim())
        .filter(group, group != '' && !(group in request.userInfo.groups))
  validations:
    - expression: variables.unchanged || size(variables.foreignUsers) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/user is "' + variables.foreignUsers[0] + '", but you are "' + request.userInfo.username +
        '"; only a proxy user may submit for another'
    - expression: variables.unchanged || size(variables.foreignGroups) == 0 || variables.proxy
      reason: Forbidden
      messageExpression: >-
        'kyarn.io/groups has "' + variables.foreignGroups[0] + '", which is not one of your groups; see kubectl auth whoami'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-logins
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-queues
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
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
        !(request.userInfo.username == "system:serviceaccount:kyarn-system:kyarn")
    - name: not-the-garbage-collector
      expression: request.userInfo.username != 'system:serviceaccount:kube-system:generic-garbage-collector'
  validations:
    - expression: authorizer.requestResource.check('administer').allowed()
      reason: Forbidden
      message: only cluster admins write Queues and the SchedulerPolicy; the ClusterRole kyarn-queue-admin grants that right alone
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-queue-parents
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: kyarn.io/v1alpha1, kind: Queue}
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: kyarn.io/managed, operator: DoesNotExist}]
    resourceRules:
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [queues], operations: [CREATE]}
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-queue-partitions
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: kyarn.io/v1alpha1, kind: SchedulerPolicy}
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: kyarn.io/managed, operator: DoesNotExist}]
    resourceRules:
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [queues], operations: [CREATE, UPDATE]}
  variables:
    - name: strangers
      expression: >-
        ([object.spec.?defaultPartition.orValue('')] + (has(object.spec.partitions) ? object.spec.partitions.map(name, name) : []))
        .filter(name, name != '' && !params.spec.?partitions.orValue([]).exists(partition, partition.name == name))
  validations:
    - expression: size(variables.strangers) == 0
      messageExpression: "'the SchedulerPolicy has no partition ' + variables.strangers.join(', ')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kyarn-queue-resources
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Ignore
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: kyarn.io/managed, operator: DoesNotExist}]
    resourceRules:
      - {apiGroups: [kyarn.io], apiVersions: ["*"], resources: [queues], operations: [CREATE, UPDATE]}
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-applications
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-applications
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-charge
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-charge
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-identity-of-pods
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-identity-of-pods
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-identity-of-namespaces
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-identity-of-namespaces
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-identity-of-cronjobs
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-identity-of-cronjobs
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-identity-of-templates
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-identity-of-templates
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-logins
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-logins
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-queues
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-queues
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-queue-parents
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-queue-parents
  validationActions: [Warn]
  paramRef: {"parameterNotFoundAction":"Allow","selector":{}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-queue-partitions
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-queue-partitions
  validationActions: [Warn]
  paramRef: {"name":"default","parameterNotFoundAction":"Allow"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kyarn-queue-resources
  labels:
    app.kubernetes.io/name: kyarn
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kyarn-queue-resources
  validationActions: [Warn]
