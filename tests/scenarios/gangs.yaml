# A gang waits whole, and starts when the gang before it is killed.
apiVersion: v1
kind: Node
metadata: {name: n1}
status:
  allocatable: {cpu: 2, memory: 2Gi}
---
apiVersion: v1
kind: Node
metadata: {name: n2}
status:
  allocatable: {cpu: 2, memory: 2Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.q}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: first}
spec:
  queue: q
  workers:
  - name: tasks
    count: 3
    minAvailable: 3
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: second, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: q
  workers:
  - name: tasks
    count: 3
    minAvailable: 3
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: first, annotations: {sim.kyarn.io/at: 2m}}
spec:
  queue: q
  kill: true
  workers:
  - name: tasks
    count: 3
    minAvailable: 3
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
