# A running application moves, and takes its master's charge to the new queue.
apiVersion: v1
kind: Node
metadata: {name: n1}
status:
  allocatable: {cpu: 8, memory: 8Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.a}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.b}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: mover}
spec:
  queue: a
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 3, memory: 3Gi}}}
  workers:
  - name: tasks
    count: 1
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: held, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: a
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 2, memory: 2Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: mover, annotations: {sim.kyarn.io/at: 2m}}
spec:
  queue: b
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 3, memory: 3Gi}}}
  workers:
  - name: tasks
    count: 1
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: mover, annotations: {sim.kyarn.io/at: 3m}}
spec:
  queue: b
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 3, memory: 3Gi}}}
  workers:
  - name: tasks
    count: 2
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
