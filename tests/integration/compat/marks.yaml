# A run in which kyarn writes each of its conditions, and each label and annotation that it puts on pods and queues.
apiVersion: v1
kind: Node
metadata: {name: node}
status: {allocatable: {cpu: 4, memory: 8Gi}}
---
apiVersion: kyarn.io/v1alpha1
kind: SchedulerPolicy
metadata: {name: default}
spec: {queueDefaults: {fairSharePreemptionTimeout: 1s, fairSharePreemptionThreshold: 1}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.first, annotations: {sim.kyarn.io/delete-at: 2m}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.second}
spec: {minResources: {cpu: 1}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.second.leaf}
spec: {minResources: {cpu: 2}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.stopped}
spec: {state: Stopped}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: endless}
spec:
  queue: first
  user: mira
  groups: [data]
  workers:
    - name: map
      count: 4
      template: {spec: {containers: [{name: main, image: job, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: endless, annotations: {sim.kyarn.io/at: 3m}}
spec:
  queue: stopped
  user: mira
  groups: [data]
  workers:
    - name: map
      count: 4
      template: {spec: {containers: [{name: main, image: job, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: retried, annotations: {sim.kyarn.io/at: 10s}}
spec:
  queue: second.leaf
  workers:
    - name: map
      count: 1
      maxRetries: 2
      template:
        metadata: {annotations: {sim.kyarn.io/runs-for: 5s, sim.kyarn.io/exit-codes: "1,OOM,0"}}
        spec: {containers: [{name: main, image: job, resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}}]}
---
apiVersion: kyarn.io/v1alpha1
kind: Application
metadata: {name: failing, annotations: {sim.kyarn.io/at: 10s}}
spec:
  queue: second.leaf
  maxAttempts: 2
  master:
    template:
      metadata: {annotations: {sim.kyarn.io/runs-for: 5s, sim.kyarn.io/exit-codes: "1"}}
      spec: {containers: [{name: main, image: job, resources: {requests: {cpu: 1}}}]}
