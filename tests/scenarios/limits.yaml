# Limits hold applications back, until they are raised.
apiVersion: v1
kind: Node
metadata: {name: n1}
status:
  allocatable: {cpu: 16, memory: 16Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.q}
spec:
  maxRunningApps: 1
  maxResources: {cpu: 4}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: wide}
spec:
  queue: q
  workers:
  - name: tasks
    count: 6
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: next, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: q
  workers:
  - name: tasks
    count: 2
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.q, annotations: {sim.kyarn.io/at: 2m}}
spec:
  maxRunningApps: 2
  maxResources: {cpu: 8}
