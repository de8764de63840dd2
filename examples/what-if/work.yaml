# The nightly load fills the cluster with long tasks. Two short queries arrive while it runs.
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: nightly}
spec:
  queue: etl
  completeWhen: WorkersFinish
  master:
    template:
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 4Gi}}}
  workers:
  - name: tasks
    count: 60
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 30m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 1, memory: 4Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: first-query, annotations: {sim.kyarn.io/at: 5m}}
spec:
  queue: analytics
  workers:
  - name: tasks
    count: 12
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 2m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 2, memory: 8Gi}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: second-query, annotations: {sim.kyarn.io/at: 40m}}
spec:
  queue: analytics
  workers:
  - name: tasks
    count: 18
    template:
      metadata:
        annotations: {sim.kyarn.io/runs-for: 2m}
      spec:
        containers:
        - {name: main, image: busybox, resources: {limits: {cpu: 2, memory: 8Gi}}}
