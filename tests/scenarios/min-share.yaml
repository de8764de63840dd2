# One large task makes way for a short job that is owed a minimum, and then comes back.
apiVersion: v1
kind: Node
metadata: {name: n1}
status:
  allocatable: {cpu: 8, memory: 8Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: SchedulerPolicy
metadata: {name: default}
spec:
  preemption: {waitTimeBeforeKill: 1s}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.long}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.short}
spec:
  minResources: {cpu: 2}
  minSharePreemptionTimeout: 1s
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: long}
spec:
  queue: long
  workers:
  - name: tasks
    count: 3
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 4, memory: 4Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: short, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: short
  workers:
  - name: tasks
    count: 1
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 1s}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 2, memory: 2Gi}}}
