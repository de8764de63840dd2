# A second queue takes its half from the first one's workers, and leaves its master.
apiVersion: v1
kind: Node
metadata: {name: n1}
status:
  allocatable: {cpu: 10, memory: 10Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: SchedulerPolicy
metadata: {name: default}
spec:
  preemption: {waitTimeBeforeKill: 1s}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root}
spec:
  fairSharePreemptionTimeout: 1s
  fairSharePreemptionThreshold: 1
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.east}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.west}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: east}
spec:
  queue: east
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
  workers:
  - name: tasks
    count: 9
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: west, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: west
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
  workers:
  - name: tasks
    count: 9
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
