# A queue for each user, made on demand and capped, beside a declared queue that only one group may use.
#
#   kyarn simulate examples/people.yaml
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: 32, memory: 128Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: SchedulerPolicy
metadata: {name: default}
spec:
  placementRules:
  - {name: specified, create: false}
  - {name: user, parent: {name: default, queue: root.people}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root}
spec:
  aclSubmitApps: {}  # nobody, so that the queues below decide
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.production}
spec:
  weight: 3
  aclSubmitApps: {groups: [ops]}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.people}
spec:
  type: Parent
  aclSubmitApps: {users: ["*"]}
  maxChildResources: {"*": 25%}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: notebook}
spec:
  queue: default
  user: mira
  workers:
  - name: tasks
    count: 12
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 10m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 4Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: billing, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: production
  user: omar
  groups: [ops]
  workers:
  - name: tasks
    count: 20
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 10m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 4Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: intruder, annotations: {sim.kyarn.io/at: 2m}}
spec:
  queue: production
  user: mira
  workers:
  - name: tasks
    count: 1
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 10m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 4Gi}}}
