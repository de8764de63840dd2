# Masters that are retried, that run out of attempts, and that only a broken node could hold.
apiVersion: v1
kind: Node
metadata: {name: bad, annotations: {sim.kyarn.io/broken: "true"}}
status:
  allocatable: {cpu: 8, memory: 8Gi}
---
apiVersion: v1
kind: Node
metadata: {name: good, labels: {state: good}}
status:
  allocatable: {cpu: 1, memory: 1Gi}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.q}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: retried}
spec:
  queue: q
  master:
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 1s, sim.kyarn.io/exit-codes: "1,0"}
      spec:
        nodeSelector: {state: good}
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: crashes, annotations: {sim.kyarn.io/at: 1m}}
spec:
  queue: q
  master:
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 1s, sim.kyarn.io/exit-codes: "3"}
      spec:
        nodeSelector: {state: good}
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 1Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: large, annotations: {sim.kyarn.io/at: 2m}}
spec:
  queue: q
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 2, memory: 2Gi}}}
